import * as z from 'zod';
import { CATALOGUE } from '../../attributes/catalogue.ts';
import { DAY, HOUR, isoTime } from '../../base/clock.ts';
import { groupedBy } from '../../base/grouped.ts';
import { dig, type Raw, rawText } from '../../base/json.ts';
import { answerAs, googlePage, RECORD } from '../../io/answers.ts';
import { call } from '../../io/call.ts';
import { type Access, causeOf, isRateLimit, statusOf } from '../../io/failure.ts';
import { googleAuth } from '../../io/google-auth.ts';
import type { Run } from '../../io/run.ts';
import { Unreadable } from '../../model/blind-spot.ts';
import type { ChangedBy, Finding } from '../../model/finding.ts';
import { clusterId, lastSegment, parseClusterPath, projectInLink, projectOf } from '../../model/ids.ts';

const LOOK_BACK = 30 * DAY;
const MOST_CLUSTERS_NAMED = 100;
const PROJECTS_A_CALL = 100;
const MOST_PAGES = 10;

/** The quota is 60 calls a minute for the caller, whichever projects they are about. */
const MOST_CALLS = 50;

/** Words of a request that show a change to an attribute, where they are not the attribute's own last word. */
const REQUEST_WORDS: Record<string, string> = {
  node_count: 'SetNodePoolSize',
  node_locations: 'locations',
  version: 'nodeVersion',
  'node_config.guest_accelerator': 'accelerators',
  'node_config.taint': 'taints',
  'release_channel.channel': 'releaseChannel',
};

const PAGE = googlePage('entries', { entries: z.array(RECORD) });

export function logAccess(project: string): Access {
  const service = 'logging.googleapis.com';
  return { service, permission: 'logging.logEntries.list', role: 'roles/logging.viewer', resource: project };
}

/** One page, newest first. It is not retried, because of the quota. An empty page with a token is an unfinished search. */
export async function queryLog(
  run: Run,
  projects: string[],
  clusterNames: string[],
  pageToken?: string,
): Promise<{ entries: Raw[]; nextPageToken: string }> {
  const resourceNames = projects.map((project) => `projects/${project}`);
  const logs = resourceNames.map((name) => JSON.stringify(`${name}/logs/cloudaudit.googleapis.com%2Factivity`));
  const named = clusterNames.map((name) => JSON.stringify(`/clusters/${name}`));
  const filter = [
    `logName=(${logs.join(' OR ')})`,
    'resource.type=("gke_cluster" OR "gke_nodepool")',
    'protoPayload.serviceName="container.googleapis.com"',
    `timestamp>="${isoTime(run.startedAt - LOOK_BACK)}"`,
    ...(named.length > 0 && named.length <= MOST_CLUSTERS_NAMED
      ? [`protoPayload.resourceName:(${named.join(' OR ')})`]
      : []),
  ].join(' AND ');
  const auth = await googleAuth(run.settings);
  const url = `${run.settings.endpoints.logging?.origin ?? 'https://logging.googleapis.com'}/v2/entries:list`;
  const data = { resourceNames, filter, orderBy: 'timestamp desc', pageSize: 500, pageToken };
  const request = (signal: AbortSignal) => auth.request({ url, method: 'POST', data, signal, retry: false });
  const answer = (await call(run, 'logging', request, { pause: () => undefined })).data;
  const { entries = [], nextPageToken = '' } = answerAs(PAGE, answer, 'a list of log entries');
  return { entries, nextPageToken };
}

interface LoggedChange extends Omit<ChangedBy, 'certain' | 'others'> {
  cluster: string;
  pool: string | null;
  /** The method and the request's field names, in lower case. */
  words: string[];
  /** The request names a setting that the catalogue has. Worked out at first need. */
  isAboutSettings?: boolean;
}

function fieldNames(request: unknown): string[] {
  return [...JSON.stringify(request ?? {}).matchAll(/"(?:desired)?(\w+)":/g)].map(([, name = '']) => name);
}

/** The resource's name may hold the project's number. The log's name always holds its id. */
function changesIn(entries: Raw[], onlyProject?: string): LoggedChange[] {
  const operationOf = (entry: Raw): string => rawText(dig(entry, ['operation', 'id']));
  const hasFailed = (entry: Raw): boolean => Boolean(dig(entry, ['protoPayload', 'status', 'code']));
  // A change logs twice. The first entry has the caller, and the last one the outcome.
  const failed = new Set(entries.filter(hasFailed).map(operationOf).filter(Boolean));
  const changes = entries.flatMap((entry): LoggedChange[] => {
    const payload = (...keys: string[]): unknown => dig(entry, ['protoPayload', ...keys]);
    const resource = rawText(payload('resourceName'));
    const cluster = parseClusterPath(resource);
    const principal = rawText(
      payload('authenticationInfo', 'principalEmail') ?? payload('authenticationInfo', 'principalSubject'),
    );
    const at = Date.parse(rawText(entry.timestamp));
    if (!cluster || !principal || Number.isNaN(at) || hasFailed(entry) || failed.has(operationOf(entry))) return [];
    const method = rawText(payload('methodName')).split('.').at(-1) ?? '';
    const pool =
      /\/nodePools\/([^/]+)/.exec(resource)?.[1] ??
      rawText(payload('request', 'update', 'desiredNodePoolId') ?? payload('request', 'nodePool', 'name'));
    const words = [method, ...fieldNames(payload('request'))].map((word) => word.toLowerCase());
    const id = clusterId({ ...cluster, project: onlyProject ?? projectInLink(entry.logName) ?? cluster.project });
    return [{ principal, at: isoTime(at), method, cluster: id, pool: pool || null, words }];
  });
  return changes.sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

function hasWord({ words }: LoggedChange, name: string): boolean {
  const word = name.replaceAll('_', '').toLowerCase();
  return words.some((found) => [word, `nodepool${word}`, `setnodepool${word}`].includes(found));
}

/** The parts of an attribute's path. The first is what a request sets as a whole. */
function partsOf(path: string): string[] {
  return path.replace(/^node_config\./, '').split('.');
}

function sets(change: LoggedChange, path: string): boolean {
  const [block = '', ...inside] = partsOf(path);
  const wanted = [REQUEST_WORDS[path] ?? block, ...(block === 'addons_config' ? inside.slice(0, 1) : [])];
  return !change.method.startsWith('Create') && wanted.every((word) => hasWord(change, word));
}

function explains(change: LoggedChange, { kind, attribute, pool }: Finding): boolean {
  if (kind === 'divergence') return sets(change, attribute ?? '');
  return change.method === `${kind === 'missing' ? 'Delete' : 'Create'}${pool ? 'NodePool' : 'Cluster'}`;
}

/** A call that plainly sets other settings, and has no word of this one, did not change it. */
function mayExplain(change: LoggedChange, finding: Finding): boolean {
  if (explains(change, finding) || partsOf(finding.attribute ?? '').some((part) => hasWord(change, part))) return true;
  if (/^(?:Create|Delete)/.test(change.method)) return true;
  change.isAboutSettings ??= Object.values(CATALOGUE).some(({ attributes }) =>
    attributes.some(({ path, derived }) => !derived && sets(change, path)),
  );
  return !change.isAboutSettings;
}

/** A call sets all of a map, a list or a block, so the last call need not be the one that changed this part of it. */
function hasParts({ attribute, live, state }: Finding): boolean {
  return partsOf(attribute ?? '').length > 1 || [live, state].some((value) => value && typeof value === 'object');
}

/** `changes` are those of the finding's cluster. */
function changedBy(finding: Finding, changes: LoggedChange[], lastClean: number): ChangedBy | undefined {
  const here = changes.filter((each) => (each.pool === finding.pool || !each.pool) && mayExplain(each, finding));
  // An entry from before the last run can hardly be what made this finding, and only one about the attribute is named.
  const recent = here.filter(({ at }) => Date.parse(at) > lastClean - HOUR);
  const isAboutIt = (change: LoggedChange): boolean => change.pool === finding.pool && explains(change, finding);
  const tied = recent.filter(isAboutIt);
  const change = tied[0] ?? recent.find(({ pool }) => pool === finding.pool) ?? here.find(isAboutIt) ?? recent[0];
  if (!change) return undefined;
  const { principal, at, method } = change;
  const rivals = tied.filter((each) => each.principal !== principal && Date.parse(each.at) > lastClean);
  return rivals.length > 0 && hasParts(finding)
    ? { principal, at, method, certain: false, others: [...new Set(rivals.map((each) => each.principal))] }
    : { principal, at, method, certain: change === tied[0] };
}

/** Who made each change, by finding id. One query serves a hundred projects, and a failure costs only the names. */
export async function whoChanged(run: Run, findings: Finding[], lastRun = 0): Promise<Map<string, ChangedBy>> {
  const found = new Map<string, ChangedBy>();
  const byProject = groupedBy(findings, ({ cluster }) => projectOf(cluster ?? ''));

  const readPages = async (projects: string[]): Promise<void> => {
    const wanted = projects.flatMap((project) => byProject.get(project) ?? []);
    const names = [...new Set(wanted.map(({ cluster }) => lastSegment(cluster ?? '')))];
    const entries: Raw[] = [];
    let pageToken: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      if (++run.spent.logReads > MOST_CALLS)
        throw new Unreadable('rate-limited', 'One run may not query the log more often.', '');
      const page = await queryLog(run, projects, names, pageToken);
      entries.push(...page.entries);
      const changes = changesIn(entries, projects.length === 1 ? projects[0] : undefined);
      const byCluster = groupedBy(changes, ({ cluster }) => cluster);
      for (const finding of wanted) {
        const change = changedBy(finding, byCluster.get(finding.cluster ?? '') ?? [], lastRun);
        if (change) found.set(finding.id, change);
      }
      pageToken = page.nextPageToken;
      if (!pageToken || wanted.every(({ id }) => found.get(id)?.certain)) return;
    }
  };

  const lookUp = async (projects: string[]): Promise<void> => {
    try {
      await readPages(projects);
    } catch (error) {
      const [project = ''] = projects;
      const { reason } = causeOf(error, logAccess(project));
      // One project that refuses fails the whole query, so the others are asked without it, half at a time.
      if (projects.length > 1 && [403, 404].includes(statusOf(error) ?? 0) && !isRateLimit(error)) {
        const half = Math.ceil(projects.length / 2);
        await Promise.all([lookUp(projects.slice(0, half)), lookUp(projects.slice(half))]);
      } else {
        const fields = { project, projects: projects.length };
        run.log('INFO', 'audit-log-unread', `Alerts will not say who made a change. ${reason}`, fields);
      }
    }
  };

  const projects = [...byProject.keys()];
  const batches = Array.from({ length: Math.ceil(projects.length / PROJECTS_A_CALL) }, (_item, at) =>
    projects.slice(at * PROJECTS_A_CALL, (at + 1) * PROJECTS_A_CALL),
  );
  await Promise.all(batches.map(lookUp));
  return found;
}

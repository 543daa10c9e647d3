// HCP Terraform and Terraform Enterprise: tfe://HOST/ORGANISATION/WORKSPACE, where the workspace may be a glob.
import picomatch from 'picomatch';
import * as z from 'zod';
import { dig, type Raw, rawText } from '../../../base/json.ts';
import { answerAs, NAME, RECORD } from '../../../io/answers.ts';
import { call } from '../../../io/call.ts';
import { downloadTimeout } from '../../../io/inputs.ts';
import type { Run } from '../../../io/run.ts';
import { parseJson } from '../../../io/text-file.ts';
import { type Cause, Unreadable } from '../../../model/blind-spot.ts';
import type { StateLock } from '../../../model/terraform.ts';
import type { ListedState, RemoteBackend } from './backend.ts';
import { bytesOf, get, headerVariable, linkedUrl, requestCause, requireOk } from './request.ts';

const ONE = z.object({ data: RECORD });
const WORKSPACE = z.looseObject({ id: NAME, attributes: z.looseObject({ name: NAME }) });
const PAGE = z.object({
  data: z.array(WORKSPACE),
  meta: z.object({ pagination: z.object({ 'next-page': z.int().positive().nullable() }) }),
});

type Workspace = z.infer<typeof WORKSPACE>;

/** The new state becomes current only when the run unlocks the workspace, which is after its post-apply tasks. */
const APPLYING = ['applying', 'post_apply_running', 'post_apply_completed', 'applied'];

const NEVER_APPLIED: Cause = {
  code: 'passed-over',
  reason: 'The workspace has no state, since it was never applied.',
  advice: 'Apply it once, or list it under terraform.exclude.',
};

interface Server {
  run: Run;
  host: string;
  base: URL;
  headers: Record<string, string>;
}

function partsOf(address: string): { host: string; organization: string; glob: string } {
  const [host = '', organization = '', glob = ''] = address.slice('tfe://'.length).split('/');
  return { host: host.toLowerCase(), organization, glob };
}

function tokenVariable(host: string): string {
  return `TF_TOKEN_${host.replace(/:\d+$/, '').replaceAll('-', '__').replaceAll('.', '_')}`;
}

function serverAt(run: Run, host: string): Server {
  const { settings } = run;
  const wanted = tokenVariable(host);
  // Terraform also takes a hyphen or a dot as it is, and any letter case.
  const name = Object.keys(settings.terraformVariables).find(
    (each) => each.startsWith('TF_TOKEN_') && tokenVariable(each.slice('TF_TOKEN_'.length).toLowerCase()) === wanted,
  );
  const token = name && headerVariable(settings, name);
  if (!token)
    throw new Unreadable('no-credentials', `There is no token for ${host}.`, `Set ${wanted} to an API token.`);
  const base = settings.endpoints.tfe ?? new URL(`https://${host}`);
  return { run, host, base, headers: { authorization: `Bearer ${token}` } };
}

function getJson<Answer>({ run, base, headers }: Server, path: string, schema: z.ZodType<Answer>): Promise<Answer> {
  return call(run, 'tfe', async (signal) => {
    const response = await requireOk(await get(new URL(`/api/v2/${path}`, base), headers, signal));
    return answerAs(schema, parseJson(await response.text()), 'one that HCP Terraform gives');
  });
}

async function listWorkspaces(server: Server, organization: string, glob: string): Promise<Workspace[]> {
  const query = new URLSearchParams({ 'page[size]': '100' });
  // The server can narrow the list by a name with a star at either end. Other globs are matched here alone.
  if (/^\*?[\w-]+\*?$/.test(glob)) query.set('search[wildcard-name]', glob);
  const workspaces: Workspace[] = [];
  for (let page: number | null = 1; page !== null; ) {
    query.set('page[number]', String(page));
    const answer = await getJson(server, `organizations/${organization}/workspaces?${query.toString()}`, PAGE);
    workspaces.push(...answer.data);
    page = answer.meta.pagination['next-page'];
  }
  const matches = picomatch(glob, { nocase: true });
  return workspaces.filter(({ attributes }) => matches(attributes.name));
}

/** A workspace's lock says only who holds it. If that is a run, the run's status tells an apply from a plan. */
async function lockOf(server: Server, workspace: Raw): Promise<StateLock | undefined> {
  if (dig(workspace, ['attributes', 'locked']) !== true) return undefined;
  const holder = dig(workspace, ['relationships', 'locked-by', 'data']);
  const who = rawText(dig(holder, ['id']));
  const lock = (operation: string, since: unknown): StateLock | undefined => {
    const created = Date.parse(rawText(since));
    return Number.isNaN(created) ? undefined : { operation, created, ...(who && { who }) };
  };
  // In local execution mode an apply has no run, and its lock cannot be told from a plan's.
  const withoutRun =
    dig(workspace, ['attributes', 'execution-mode']) === 'local' ? 'OperationTypeApply' : 'workspace-lock';
  if (dig(holder, ['type']) !== 'runs') return lock(withoutRun, dig(workspace, ['attributes', 'updated-at']));
  const run = dig(await getJson(server, `runs/${encodeURIComponent(who)}`, ONE), ['data', 'attributes']);
  return APPLYING.includes(rawText(dig(run, ['status'])))
    ? lock('OperationTypeApply', dig(run, ['status-timestamps', 'applying-at']) ?? dig(run, ['created-at']))
    : lock('OperationTypePlan', dig(run, ['created-at']));
}

function opener(server: Server, workspaceId: string): ListedState['open'] {
  const { run, host, base, headers } = server;
  return async (consume, heldVersion) => {
    const { data } = await getJson(server, `workspaces/${encodeURIComponent(workspaceId)}/current-state-version`, ONE);
    const version = rawText(dig(data, ['id'])) || undefined;
    if (version && version === heldVersion) return 'unchanged';
    const link = linkedUrl(rawText(dig(data, ['attributes', 'hosted-state-download-url'])), base);
    const isOwn = link.origin === base.origin || link.origin === `https://${host}`;
    const url = isOwn ? new URL(base.origin + link.pathname + link.search) : link;
    const timeout = downloadTimeout(run, Number(dig(data, ['attributes', 'size'])) || 0);
    const download = async (signal: AbortSignal) =>
      consume(bytesOf(await requireOk(await get(url, isOwn ? headers : {}, signal))));
    return { result: await call(run, 'tfe', download, { timeout }), version };
  };
}

function currentVersion(workspace: Raw): unknown {
  return dig(workspace, ['relationships', 'current-state-version', 'data']);
}

function wasNeverApplied(workspace: Raw): boolean {
  return currentVersion(workspace) === null && !dig(workspace, ['attributes', 'resource-count']);
}

function workspaceMistake(address: string): string | undefined {
  const [, host] = /^tfe:\/\/([\w.-]+(?::\d+)?)\/[\w-]+\/[^/]+$/.exec(address) ?? [];
  return host && URL.canParse(`https://${host}`)
    ? undefined
    : 'must be tfe://HOST/ORGANISATION/WORKSPACE, where only the workspace may be a glob';
}

export const tfe: RemoteBackend = {
  schemes: ['tfe'],
  mistakeIn: workspaceMistake,

  async list(run, { glob: address }) {
    const { host, organization, glob } = partsOf(address);
    const server = serverAt(run, host);
    const workspaces = await listWorkspaces(server, organization, glob);
    if (workspaces.length === 0) {
      const advice = "Correct the glob, or give the token's team access to the workspaces.";
      throw new Unreadable('no-match', 'No workspace that the token can see matches it.', advice);
    }
    if (workspaces.every(wasNeverApplied))
      throw new Unreadable('no-match', 'No workspace that matches it has a state yet.', 'Apply once, or remove it.');
    return workspaces.map((workspace) => ({
      source: `tfe://${host}/${organization}/${workspace.attributes.name}`,
      version: rawText(dig(currentVersion(workspace), ['id'])) || undefined,
      ...(wasNeverApplied(workspace) && { size: 0, whyEmpty: NEVER_APPLIED }),
      readLock: () => lockOf(server, workspace),
      open: opener(server, workspace.id),
    }));
  },

  causeOf(error, address) {
    const { host } = partsOf(address);
    const grant = "give the token's team permission to read the workspace's state versions.";
    return requestCause(error, host, {
      401: {
        code: 'no-credentials',
        reason: `${host} refused the token.`,
        advice: `Set ${tokenVariable(host)} to a valid API token.`,
      },
      403: {
        code: 'permission-denied',
        reason: `${host} refused access to it.`,
        advice: `Check the name, and ${grant}`,
      },
      404: {
        code: 'not-found',
        reason: `${host} does not have it, or hides it from this token.`,
        advice: `Check the name, and ${grant}`,
      },
    });
  },
};

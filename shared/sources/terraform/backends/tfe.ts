// HCP Terraform and Terraform Enterprise: tfe://HOST/ORGANISATION/WORKSPACE, where the workspace may be a glob.
import picomatch from 'picomatch';
import { dig, isRecord, type Raw, rawRecords, rawText } from '../../../base/json.ts';
import { call } from '../../../io/call.ts';
import { downloadTimeout } from '../../../io/inputs.ts';
import type { Run } from '../../../io/run.ts';
import { parseJson } from '../../../io/text-file.ts';
import { Unreadable } from '../../../model/blind-spot.ts';
import type { StateLock } from '../../../model/terraform.ts';
import type { ListedState, RemoteBackend } from './backend.ts';
import { bytesOf, get, headerVariable, linkedUrl, requestCause, requireOk } from './request.ts';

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

function getJson({ run, host, base, headers }: Server, path: string): Promise<Raw> {
  return call(run, 'tfe', async (signal) => {
    const response = await requireOk(await get(new URL(`/api/v2/${path}`, base), headers, signal));
    const answer = parseJson(await response.text());
    if (isRecord(answer) && answer.data) return answer;
    throw new Unreadable(
      'unreadable',
      `${host} did not answer as HCP Terraform does.`,
      'Check the host and any proxy.',
    );
  });
}

async function listWorkspaces(server: Server, organization: string, glob: string): Promise<Raw[]> {
  const query = new URLSearchParams({ 'page[size]': '100' });
  // The server can narrow the list by a name with a star at either end. Other globs are matched here alone.
  if (/^\*?[\w-]+\*?$/.test(glob)) query.set('search[wildcard-name]', glob);
  const workspaces: Raw[] = [];
  for (let page: unknown = 1; typeof page === 'number'; ) {
    query.set('page[number]', String(page));
    const answer = await getJson(server, `organizations/${organization}/workspaces?${query.toString()}`);
    workspaces.push(...rawRecords(answer.data));
    page = dig(answer, ['meta', 'pagination', 'next-page']);
  }
  const matches = picomatch(glob, { nocase: true });
  return workspaces.filter((workspace) => matches(rawText(dig(workspace, ['attributes', 'name']))));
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
  if (dig(holder, ['type']) !== 'runs') return lock('workspace-lock', dig(workspace, ['attributes', 'updated-at']));
  const run = dig(await getJson(server, `runs/${encodeURIComponent(who)}`), ['data', 'attributes']);
  return dig(run, ['status']) === 'applying'
    ? lock('OperationTypeApply', dig(run, ['status-timestamps', 'applying-at']) ?? dig(run, ['created-at']))
    : lock('OperationTypePlan', dig(run, ['created-at']));
}

function opener(server: Server, workspaceId: string): ListedState['open'] {
  const { run, host, base, headers } = server;
  return async (consume, heldVersion) => {
    const { data } = await getJson(server, `workspaces/${encodeURIComponent(workspaceId)}/current-state-version`);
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
    return workspaces
      .filter((workspace) => !wasNeverApplied(workspace))
      .map((workspace) => ({
        source: `tfe://${host}/${organization}/${rawText(dig(workspace, ['attributes', 'name']))}`,
        version: rawText(dig(currentVersion(workspace), ['id'])) || undefined,
        readLock: () => lockOf(server, workspace),
        open: opener(server, rawText(workspace.id)),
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

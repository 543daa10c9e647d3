// Tries everything that a run needs, one thing at a time.
import { entriesOf, type Entry, mistakeInSecret } from '../alerts/destinations/index.ts';
import { defaultChannel } from '../alerts/routes.ts';
import { callSlack } from '../alerts/slack/client.ts';
import { messageOf } from '../base/errors.ts';
import { counted, listed } from '../base/text.ts';
import { shownAddress } from '../io/addresses.ts';
import { call } from '../io/call.ts';
import { causeOf, NO_CREDENTIALS } from '../io/failure.ts';
import { googleAuth } from '../io/google-auth.ts';
import type { Run } from '../io/run.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { Discovery } from '../model/discovery.ts';
import type { ClusterRef } from '../model/ids.ts';
import { logAccess, queryLog } from '../sources/google/audit-log.ts';
import { usualDatasets } from '../sources/google/datasets.ts';
import { type Dataset, failureOf } from '../sources/google/dataset.ts';
import { listClusters } from '../sources/google/gke.ts';
import type { LoadedMatrix } from '../sources/matrix-file.ts';
import { liveProjects, scopeOf } from '../sources/scope.ts';
import { readStates } from '../sources/terraform/states.ts';
import { checkLedger, readLedger } from '../store/lease.ts';
import { openStore, overwrite } from '../store/store.ts';
import { patterns, type Sources, wantedFor } from './audit.ts';
import { discover } from './discover.ts';

export interface Checkup {
  subject: string;
  /** An audit does without what is `limited`, and says so. */
  health: 'ok' | 'limited' | 'failing';
  finding: string;
  fix?: string;
}

function outcome(subject: string, cause: Omit<Cause, 'code'> | undefined, ok: string, without?: string): Checkup {
  if (!cause) return { subject, health: 'ok', finding: ok };
  return {
    subject,
    health: without ? 'limited' : 'failing',
    finding: [cause.reason, without].filter(Boolean).join(' '),
    fix: cause.advice,
  };
}

async function credentials(run: Run): Promise<Checkup> {
  const token = await googleAuth(run.settings)
    .then((auth) => call(run, 'container', () => auth.getAccessToken()))
    .catch(() => undefined);
  return outcome('credentials', token ? undefined : NO_CREDENTIALS, 'Application Default Credentials give a token.');
}

async function project(run: Run, id: string, datasets: Dataset[]): Promise<Checkup[]> {
  const subject = `project ${id}`;
  const [listing, ...optional] = await Promise.all([
    listClusters(run, id),
    ...datasets.map(async (dataset) =>
      outcome(subject, await failureOf(dataset, id, dataset.probe(run, id)), '', dataset.lostWithout),
    ),
    queryLog(run, [id], []).then(
      () => outcome(subject, undefined, ''),
      (error: unknown) => outcome(subject, causeOf(error, logAccess(id)), '', 'Alerts will not say who made a change.'),
    ),
  ]);
  return [
    outcome(
      subject,
      listing.blindSpot,
      `${counted(listing.clusters.length, 'cluster')}.${optional.every(({ health }) => health === 'ok') ? ' Compute and the audit log can be read too.' : ''}`,
    ),
    ...optional.filter(({ health }) => health !== 'ok'),
  ];
}

/** An organisation has too many projects to try every permission in each, and grants them on a folder anyway. */
const PROJECTS_TRIED_IN_FULL = 3;

async function discovered(run: Run, discovery: Discovery, named: string[], datasets: Dataset[]): Promise<Checkup[]> {
  const { projects, parents, blindSpots } = await discover(run, discovery);
  const listings = await Promise.all(
    projects.filter(({ id }) => !named.includes(id)).map((found) => listClusters(run, found.id, found)),
  );
  const withClusters = listings.filter(({ clusters, blindSpot }) => clusters.length > 0 && !blindSpot);
  const tried = await Promise.all(
    withClusters.slice(0, PROJECTS_TRIED_IN_FULL).map((listing) => project(run, listing.project, datasets)),
  );
  const summary = `${counted(projects.length, 'project')} in ${counted(parents, 'folder')}.`;
  return [
    ...blindSpots.map((spot) => outcome(spot.source, spot, '')),
    ...(projects.length > 0 ? [outcome('discovery', undefined, summary)] : []),
    ...listings.flatMap(({ blindSpot: spot }) => (spot ? [outcome(spot.source, spot, '')] : [])),
    ...tried.flat(),
  ];
}

async function store(run: Run, location: string | undefined, { matrix }: LoadedMatrix): Promise<Checkup> {
  if (location === undefined)
    return outcome(
      'store',
      { reason: 'None is set.', advice: 'Set GKE_PARITY_STORE, or pass --store.' },
      '',
      'There will be no alerts or history.',
    );
  try {
    const opened = openStore(location);
    checkLedger((await readLedger(run, opened)).ledger, run, opened, matrix);
    // Twice, because replacing an object takes a permission that creating one does not.
    for (const attempt of [1, 2])
      await overwrite(run, opened, 'doctor.json', JSON.stringify({ attempt, at: run.startedAt }));
    return outcome('store', undefined, `${location} can be read and written.`);
  } catch (error) {
    return { subject: 'store', health: 'failing', finding: messageOf(error) };
  }
}

async function slack(run: Run, { matrix }: LoadedMatrix): Promise<Checkup | []> {
  const channel = defaultChannel(matrix);
  if (!channel && entriesOf(matrix).length > 0) return [];
  if (!run.settings.slackToken && !channel) {
    return outcome(
      'Slack',
      {
        reason: 'It is not set up.',
        advice: 'Set SLACK_BOT_TOKEN, and `slack` in the matrix. Or name a destination under `notify`.',
      },
      '',
      'There will be no alerts.',
    );
  }
  try {
    const { user, team, response_metadata: metadata } = await callSlack(run, true, (client) => client.auth.test());
    const lacksScope = metadata?.scopes?.includes('chat:write') === false;
    if (lacksScope)
      return outcome(
        'Slack',
        { reason: 'The token lacks the scope chat:write.', advice: 'Add the scope to the app, and install it again.' },
        '',
      );
    if (!channel)
      return outcome(
        'Slack',
        { reason: 'The matrix names no channel.', advice: 'Add a line such as: slack: "#infra"' },
        '',
        'There will be no alerts.',
      );
    const channels = new Set([
      channel,
      ...Object.values(matrix.groups ?? {}).flatMap((group) => group.slack?.channel ?? []),
      ...(matrix.slack?.routes ?? []).flatMap((route) => route.channel ?? []),
    ]);
    const invitation = `Only a post can show that the bot is in ${listed([...channels], 10)}: run /invite @${user} there.`;
    if (metadata?.scopes?.includes('reactions:read') === false)
      return outcome(
        'Slack',
        {
          reason: 'The token lacks the scope reactions:read.',
          advice: 'Add the scope to the app, and install it again.',
        },
        '',
        `Alerts work, but a :zzz: reaction will not pause reminders. ${invitation}`,
      );
    return outcome('Slack', undefined, `The token is @${user}'s in ${team}. ${invitation}`);
  } catch (error) {
    return { subject: 'Slack', health: 'failing', finding: messageOf(error) };
  }
}

/** Nothing is sent, since even a test would page someone. */
function destination({ settings }: Run, entry: Entry): Checkup {
  const reason = mistakeInSecret(entry, settings);
  const advice = `Set ${entry.variable}. For the module, name its secret in \`notify.secrets\`.`;
  const ok = `${entry.variable} is set. Only an alert can show that ${entry.type.title} accepts it.`;
  return outcome(`notify.${entry.receiver}`, reason === undefined ? undefined : { reason, advice }, ok);
}

export async function examine(
  run: Run,
  loaded: LoadedMatrix,
  sources: Sources,
  storeLocation?: string,
): Promise<Checkup[]> {
  const access = await credentials(run);
  const checkups = [access];
  const inStates: ClusterRef[] = [];
  const addresses = [...loaded.states, ...patterns(sources.states)];
  for (const pattern of addresses) {
    const { read, blindSpots } = await readStates(run, [pattern], loaded.exclude, addresses);
    const resources = read.flatMap((state) => state.resources);
    for (const { cluster } of resources) inStates.push(cluster);
    if (read.length > 0)
      checkups.push(
        outcome(
          shownAddress(pattern.glob),
          undefined,
          `${counted(read.length, 'state')} with ${counted(resources.length, 'GKE resource')}.`,
        ),
      );
    checkups.push(...blindSpots.map((spot) => outcome(spot.source, spot, '')));
  }
  const scope = scopeOf(loaded.matrix, sources);
  const projects = access.health === 'ok' ? liveProjects(scope, inStates) : [];
  const datasets = usualDatasets(wantedFor(loaded.matrix).datasets);
  const rest = await Promise.all([
    access.health === 'ok' && scope.discovery ? discovered(run, scope.discovery, projects, datasets) : [],
    ...projects.map((id) => project(run, id, datasets)),
    store(run, storeLocation, loaded),
    slack(run, loaded),
  ]);
  return [...checkups, ...rest.flat(), ...entriesOf(loaded.matrix).map((entry) => destination(run, entry))];
}

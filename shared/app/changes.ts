// Answers "what changed?", from a store or from two saved fleets.
import { attributeNames, findAttributes, shortName } from '../attributes/catalogue.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import { DAY, isoTime } from '../base/clock.ts';
import { BadQuery, RunError, UsageError } from '../base/errors.ts';
import { clipped, counted, inert, listed } from '../base/text.ts';
import { type Day, readDay, recordedDays } from '../history/change-days.ts';
import { pastOf, readIndex } from '../history/history-index.ts';
import { readLatest } from '../history/history.ts';
import { advance, unknownFleet } from '../history/known-fleet.ts';
import { replay, snapshotTimes } from '../history/replay.ts';
import type { Run } from '../io/run.ts';
import { timesMeant } from '../matrix/dates.ts';
import { suggestion } from '../matrix/nearest.ts';
import { durationOf, Invalid } from '../matrix/parts.ts';
import type { Change, ChangeLog } from '../model/change.ts';
import { overdueAfter } from '../report/overdue.ts';
import { directoryOf } from '../report/overview.ts';
import { type Directory, type Narrowing, select } from '../report/selection.ts';
import type { LoadedMatrix } from '../sources/matrix-file.ts';
import type { Store } from '../store/store.ts';
import { type Audit, audit } from './audit.ts';

export interface ChangeQuery extends Narrowing {
  since?: string;
  until?: string;
  attribute?: string;
}

/** The store has recorded nothing yet. */
export class NoHistory extends UsageError {}

const LEVELS: Level[] = ['pool', 'cluster'];
const NOBODY: Directory = { names: {}, groups: [], clusters: [] };

/** A date alone means its start for `since`, and its end for `until`. */
function timeOf(name: 'since' | 'until', text: string, now: number): string {
  const [time, other] = timesMeant(text);
  const quoted = `"${inert(clipped(text, 60))}"`;
  if (other !== undefined) throw new BadQuery(`${name} ${quoted} could mean two dates; write it as YYYY-MM-DD`);
  if (time !== undefined) return isoTime(name === 'until' && !/:|\dT\d/.test(text) ? time + DAY - 1 : time);
  try {
    return isoTime(Math.max(0, now - durationOf(text)));
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    throw new BadQuery(`${name} must be a duration such as 7d, or a time such as 2027-01-04T09:00Z, not ${quoted}`);
  }
}

/** The history holds settings, so a derived attribute stands for the settings that it follows from. */
function settingsNamed(name: string): Attribute[] {
  const named = LEVELS.flatMap((level) => findAttributes(level, name));
  const quoted = `"${inert(clipped(name, 100))}"`;
  if (named.length === 0)
    throw new BadQuery(`unknown attribute ${quoted}${suggestion(shortName(name), LEVELS.flatMap(attributeNames))}`);
  const settings = named.flatMap(
    (each) => each.derived?.from.flatMap((path) => findAttributes(each.level, path)) ?? each,
  );
  if (settings.length === 0) throw new BadQuery(`${quoted} follows from no setting, so it has no history`);
  return settings;
}

function attributeFilter(name: string | undefined): (change: Change) => boolean {
  if (name === undefined) return () => true;
  const settings = settingsNamed(name);
  return ({ pool, attribute, keys }) =>
    settings.some(
      ({ level, path, entry }) =>
        (level === 'pool') === (pool !== null) &&
        (entry ? entry.of.path === attribute && keys?.includes(entry.key) : path === attribute),
    );
}

/** `past` adds the clusters that have since been deleted, or have left their group. */
function inSelection(changes: Change[], query: Narrowing, now: Directory, past: Directory['groups']): Change[] {
  if (query.group === undefined && query.cluster === undefined) return changes;
  const clusters = [...new Set([...now.clusters, ...changes.map(({ cluster }) => cluster)])];
  const selected = select({ names: now.names, groups: [...now.groups, ...past], clusters }, query).clusters;
  return changes.filter(({ cluster }) => selected.has(cluster));
}

function membersIn({ groups }: Day): Directory['groups'] {
  return Object.entries(groups).flatMap(([cluster, names]) => names.map((name) => ({ name, clusters: [cluster] })));
}

async function latestDirectory(run: Run, store: Store, { group, cluster }: Narrowing): Promise<Directory> {
  const latest = group === undefined && cluster === undefined ? undefined : await readLatest(run, store);
  return latest ? directoryOf(latest.overview(), latest.report) : NOBODY;
}

function periodOf({ since, until }: ChangeQuery, now: number): { since: string; until: string } {
  const period = {
    since: since === undefined ? '' : timeOf('since', since, now),
    until: until === undefined ? '9999' : timeOf('until', until, now),
  };
  if (period.since > period.until) throw new BadQuery(`since (${period.since}) is after until (${period.until})`);
  return period;
}

export async function changesInStore(run: Run, store: Store, query: ChangeQuery): Promise<ChangeLog> {
  const { since, until } = periodOf(query, run.startedAt);
  const hasAttribute = attributeFilter(query.attribute);
  const [{ index }, days] = await Promise.all([readIndex(run, store), recordedDays(run, store)]);
  const recordedFrom = index?.begins ?? (days[0] ? `${days[0]}T00:00:00.000Z` : '9999');
  const wanted = days.filter((day) => day >= since.slice(0, 10) && day <= until);
  const [recorded, snapshots] = await Promise.all([
    Promise.all(wanted.map((day) => readDay(run, store, day))),
    since > recordedFrom ? [] : snapshotTimes(run, store),
  ]);
  const older = snapshots.filter((time) => time < recordedFrom);
  const begins = older[0] ?? recordedFrom;
  const ends = index?.runs.at(-1) ?? snapshots.at(-1) ?? (days.at(-1) && `${days.at(-1)}T00:00:00.000Z`);
  if (!ends)
    throw new NoHistory(`${store.location} has no history yet. It begins with the first audit that is stored there.`);
  if (until < begins)
    throw new BadQuery(`The history begins at ${begins}, so nothing is known of the time until ${until}.`);

  const replayed = older.some((time) => time >= since)
    ? await replay(
        run,
        store,
        older.filter((time) => time <= until),
        since,
      )
    : { changes: [], unreadable: [] };
  const all = [...replayed.changes, ...recorded.flatMap(({ changes }) => changes)];
  const directory = index?.directory ?? (await latestDirectory(run, store, query));
  const changes = inSelection(
    all,
    query,
    directory,
    query.group === undefined ? [] : recorded.flatMap(membersIn),
  ).filter((change) => change.at >= since && change.at <= until && hasAttribute(change));
  const unread = until >= ends ? (index?.unread ?? []) : [];
  const isOverdue = until > ends && run.startedAt - Date.parse(ends) > overdueAfter(index && pastOf(index));
  const caveats = [
    since !== '' && since < begins && `The history begins at ${begins}. Earlier changes are not known.`,
    (since > ends || isOverdue) && `No audit has been stored since ${ends}. Later changes are not known.`,
    unread.length > 0 && `The last audit could not read ${listed(unread, 5)}. Changes there will show once it can.`,
    replayed.unreadable.length > 0 &&
      `${counted(replayed.unreadable.length, 'snapshot')} could not be read: ${listed(replayed.unreadable)}.`,
  ];
  return { version: 1, begins, ends, changes, caveats: caveats.filter((caveat) => caveat !== false) };
}

/** Each file is audited, without states, since that is what tells which clusters a group has. */
async function savedFleet(run: Run, loaded: LoadedMatrix, file: string): Promise<Audit> {
  const result = await audit(run, { ...loaded, states: [] }, { live: [file] });
  const { clusters, listedWhole, blindSpots } = result.checked.snapshot;
  const [spot] = blindSpots;
  if (!spot || clusters.length + listedWhole.length > 0) return result;
  const Failure = spot.scope.projects ? RunError : UsageError;
  throw new Failure(inert(`No cluster could be read from ${file}. ${spot.reason} ${spot.advice}`));
}

export async function changesBetween(
  run: Run,
  loaded: LoadedMatrix,
  files: [string, string],
  query: ChangeQuery,
): Promise<ChangeLog> {
  if (query.since !== undefined || query.until !== undefined)
    throw new BadQuery('--since and --until are for the store. Two snapshots have their own times.');
  const hasAttribute = attributeFilter(query.attribute);
  const [earlier, later] = [await savedFleet(run, loaded, files[0]), await savedFleet(run, loaded, files[1])];
  const [begins = '', ends = ''] = [earlier, later].map(({ report }) => report.observed_at ?? report.audited_at);
  const [before, after] = [earlier.checked.snapshot, later.checked.snapshot];
  const known = unknownFleet();
  advance(known, before, begins);
  const all = advance(known, after, ends);
  const [was, is] = [directoryOf(earlier.overview(), earlier.report), directoryOf(later.overview(), later.report)];
  const changes = inSelection(all, query, is, was.groups).filter(hasAttribute);
  const unread = [...new Set([...before.projects, ...after.projects])].filter(
    (project) => !before.listedWhole.includes(project) || !after.listedWhole.includes(project),
  );
  const caveats =
    unread.length > 0
      ? [`One of the files does not list all of ${listed(unread, 5)}, so changes there may be missing.`]
      : [];
  return { version: 1, begins, ends, changes, caveats };
}

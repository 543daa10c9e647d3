// Answers "what changed?", from a store or from two saved fleets.
import { DAY, HOUR, isoTime, MINUTE } from '../base/clock.ts';
import { BadQuery, RunError, UsageError } from '../base/errors.ts';
import { groupedBy } from '../base/grouped.ts';
import { clipped, counted, inert, listed } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import { type Day, readDay, recordedDays } from '../history/change-days.ts';
import { PlaceFilter, subjectFilter } from '../history/change-filter.ts';
import { pastOf, readIndex } from '../history/history-index.ts';
import { readLatest } from '../history/history.ts';
import { advance, unknownFleet } from '../history/known-fleet.ts';
import { pageOf, type Paging, type Part } from '../history/pages.ts';
import { replay, snapshotTimes } from '../history/replay.ts';
import type { Run } from '../io/run.ts';
import { timesMeant } from '../matrix/dates.ts';
import { durationOf, Invalid } from '../matrix/parts.ts';
import type { Change, ChangeLog, Gap, Pause } from '../model/change.ts';
import type { Snapshot } from '../model/fleet.ts';
import { overdueAfter } from '../report/overdue.ts';
import { directoryOf } from '../report/overview.ts';
import { type Directory, groupsByCluster, type Narrowing } from '../report/selection.ts';
import type { LoadedMatrix } from '../sources/matrix-file.ts';
import { withAllHidden } from '../sources/secrets.ts';
import type { Store } from '../store/store.ts';
import { type Audit, audit } from './audit.ts';

export interface ChangeQuery extends Narrowing, Paging {
  since?: string;
  until?: string;
  attribute?: string;
  /** False leaves out GKE's own upgrades. */
  upgrades?: boolean;
}

/** The store has recorded nothing yet. */
export class NoHistory extends UsageError {}

const NOBODY: Directory = { names: {}, groups: [], clusters: [] };

/** A time stands for all of its last unit, so `until` takes in the changes that are dated with that day or minute. */
function unitOf(text: string): number {
  const [, clock] =
    /\d[T ](\d\d(?::?\d\d)*(?:[.,]\d+)?)(?:Z|[+-][\d:]+)?$/i.exec(/^\d{4}/.test(text) ? text : '') ?? [];
  return clock === undefined ? DAY : ({ 2: HOUR, 4: MINUTE, 6: 1000 }[clock.replaceAll(':', '').length] ?? 1);
}

function timeOf(name: 'since' | 'until', given: string, now: number): string {
  // Pages and messages write " UTC" after a time.
  const text = given.trim().replace(/\s*UTC$/i, '');
  if (text.toLowerCase() === 'now') return isoTime(now);
  const [time, other] = timesMeant(text);
  const quoted = `"${inert(clipped(given, 60))}"`;
  if (other !== undefined) throw new BadQuery(`${name} ${quoted} could mean two dates; write it as YYYY-MM-DD`);
  if (time !== undefined) return isoTime(name === 'until' ? time + unitOf(text) - 1 : time);
  try {
    return isoTime(Math.max(0, now - durationOf(text)));
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    throw new BadQuery(`${name} must be a duration such as 7d, or a time such as 2027-01-04T09:00Z, not ${quoted}`);
  }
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

function gapText({ from, to, clusters }: Gap): string {
  const what = `Changes${clusters ? ` to ${listed(clusters, 5)}` : ''} ${from ? `between ${from} and` : 'just before'} ${to}`;
  return `${what} may be missing, since history/fleet.jsonl was gone or damaged.`;
}

/** A pause inside the period only dates its changes late, which is worth saying once it lasts a day. */
function pausesText(
  what: string,
  pauses: (Pause & { projects?: string[] })[],
  since: string,
  until: string,
): string | false {
  const spans = pauses
    .filter(({ from, to }) => to > since && from < until)
    .filter(({ from, to }) => from < since || to > until || Date.parse(to) - Date.parse(from) >= DAY)
    .map(
      ({ from, to, projects }) =>
        `${projects ? `${listed(projects, 5)} ` : ''}from ${timeText(from)} to ${timeText(to)}`,
    );
  return (
    spans.length > 0 &&
    `No audit ${what} ${listed(spans.reverse())}. A change in such a time is dated at its end, and one that was undone is not known.`
  );
}

export async function changesInStore(run: Run, store: Store, query: ChangeQuery): Promise<ChangeLog> {
  const { since, until } = periodOf(query, run.startedAt);
  const isAbout = subjectFilter(query);
  const [{ index }, days] = await Promise.all([readIndex(run, store), recordedDays(run, store)]);
  const recordedFrom = index?.begins ?? (days[0] ? `${days[0]}T00:00:00.000Z` : '9999');
  const snapshots = since > recordedFrom ? [] : await snapshotTimes(run, store);
  const older = snapshots.filter((time) => time < recordedFrom);
  const begins = older[0] ?? recordedFrom;
  const ends = index?.runs.at(-1) ?? snapshots.at(-1) ?? (days.at(-1) && `${days.at(-1)}T00:00:00.000Z`);
  if (!ends)
    throw new NoHistory(`${store.location} has no history yet. It begins with the first audit that is stored there.`);
  if (until < begins)
    throw new BadQuery(`The history begins at ${begins}, so nothing is known of the time until ${until}.`);

  const isInPeriod = (day: string): boolean => day >= since.slice(0, 10) && day <= until;
  // From the start of the day, so that a change has the same place in it whatever `since` is.
  const replayed = older.some((time) => time >= since)
    ? await replay(
        run,
        store,
        older.filter((time) => time <= until),
        since.slice(0, 10),
      )
    : { changes: [], unreadable: [] };
  const parts: Part[] = [
    ...[...groupedBy(replayed.changes, ({ at }) => at.slice(0, 10))].map(([name, changes]) => ({
      name,
      read: () => Promise.resolve({ changes, groups: {} }),
    })),
    ...days.filter(isInPeriod).map((day) => ({ name: `${day}r`, read: () => readDay(run, store, day) })),
  ];
  const places = new PlaceFilter(index?.directory ?? (await latestDirectory(run, store, query)), query);
  const filterFor = (day: Day): ((change: Change) => boolean) => {
    const isInPlace = places.on(day);
    return (change) => change.at >= since && change.at <= until && isInPlace(change) && isAbout(change);
  };
  const { changes, next_page } = await pageOf(parts, filterFor, query);
  if (changes.length === 0 && query.page === undefined) places.refuseUnknown();
  const unread = until >= ends ? (index?.unread ?? []) : [];
  const unreadTimes = (index?.unread_times ?? []).filter(
    ({ to, projects }) => to < ends || projects.some((project) => !unread.includes(project)),
  );
  const isOverdue = until > ends && run.startedAt - Date.parse(ends) > overdueAfter(index && pastOf(index));
  const gaps = (index?.gaps ?? []).filter(({ from = '', to }) => to >= since && from < until);
  const ahead = index ? changes.filter(({ at }) => at > ends).length : 0;
  const caveats = [
    since !== '' && since < begins && `The history begins at ${begins}. Earlier changes are not known.`,
    (since > ends || isOverdue) && `No audit has been stored since ${ends}. Later changes are not known.`,
    unread.length > 0 && `The last audit could not read ${listed(unread, 5)}. Changes there will show once it can.`,
    replayed.unreadable.length > 0 &&
      `${counted(replayed.unreadable.length, 'snapshot')} could not be read: ${listed(replayed.unreadable)}.`,
    pausesText('ran', index?.pauses ?? [], since, until),
    pausesText('could read', unreadTimes, since, until),
    ...gaps.map(gapText),
    ahead > 0 &&
      `${counted(ahead, 'change is', 'changes are')} dated after the last audit, by a run that did not finish or whose clock was ahead.`,
    next_page !== undefined &&
      !query.newestFirst &&
      `There are more changes than these ${changes.length}. Ask for the page ${next_page}.`,
  ];
  return { version: 1, begins, ends, changes, caveats: caveats.filter((caveat) => caveat !== false), next_page };
}

/** Each file is audited, since that tells which clusters a group has, and the states tell what is sensitive. */
async function savedFleet(run: Run, loaded: LoadedMatrix, file: string): Promise<Audit> {
  const result = await audit(run, loaded, { live: [file] });
  const { clusters, listedWhole, blindSpots } = result.checked.snapshot;
  const [spot] = blindSpots;
  if (!spot || clusters.length + listedWhole.length > 0) return result;
  const Failure = spot.scope.projects ? RunError : UsageError;
  throw new Failure(inert(`No cluster could be read from ${file}. ${spot.reason} ${spot.advice}`));
}

export function limitOf(text: string, most = Infinity): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new BadQuery(`limit must be a whole number from 1${most < Infinity ? ` to ${most}` : ' up'}`);
}

export async function changesBetween(
  run: Run,
  loaded: LoadedMatrix,
  files: [string, string],
  query: ChangeQuery,
): Promise<ChangeLog> {
  if ([query.since, query.until, query.limit, query.page].some((each) => each !== undefined))
    throw new BadQuery('--since, --until, --limit and --page are for the store. Two snapshots have their own times.');
  const isAbout = subjectFilter(query);
  const [earlier, later] = [await savedFleet(run, loaded, files[0]), await savedFleet(run, loaded, files[1])];
  const [begins = '', ends = ''] = [earlier, later].map(({ report }) => report.observed_at ?? report.audited_at);
  const [before, after] = [earlier, later].map(({ checked: { snapshot, states } }) =>
    states.blindSpots.length > 0 ? withAllHidden(snapshot) : snapshot,
  ) as [Snapshot, Snapshot];
  const known = unknownFleet();
  advance(known, before, begins);
  const all = advance(known, after, ends);
  const [was, is] = [directoryOf(earlier.overview(), earlier.report), directoryOf(later.overview(), later.report)];
  const places = new PlaceFilter(is, query);
  const changes = all
    .filter(places.on({ changes: all, groups: Object.fromEntries(groupsByCluster(was.groups)) }))
    .filter(isAbout);
  if (changes.length === 0)
    new PlaceFilter(
      { ...is, groups: [...is.groups, ...was.groups], clusters: [...is.clusters, ...was.clusters] },
      query,
    ).refuseUnknown();
  const unread = [...new Set([...before.projects, ...after.projects])].filter(
    (project) => !before.listedWhole.includes(project) || !after.listedWhole.includes(project),
  );
  const caveats =
    unread.length > 0
      ? [`One of the files does not list all of ${listed(unread, 5)}, so changes there may be missing.`]
      : [];
  return { version: 1, begins, ends, changes, caveats };
}

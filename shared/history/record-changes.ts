// Adds one run to the history.
import { isDeepStrictEqual } from 'node:util';
import { listed } from '../base/text.ts';
import type { Run } from '../io/run.ts';
import type { Change } from '../model/change.ts';
import type { Snapshot } from '../model/fleet.ts';
import type { Memory } from '../model/memory.ts';
import type { Report } from '../report/report.ts';
import { type Directory, groupsByCluster } from '../report/selection.ts';
import type { Turn } from '../store/lease.ts';
import { ABSENT, type Store } from '../store/store.ts';
import { digestOfMarks, fileChanges, hideMarked, recordedDays, withoutMarked } from './change-days.ts';
import { type HistoryIndex, INDEX, nextIndex, readIndex } from './history-index.ts';
import { advance, knownFleetText, parseKnownFleet, type StoredFleet, unknownFleet } from './known-fleet.ts';
import { LATEST_SNAPSHOT, replay, snapshotIn, snapshotTimes } from './replay.ts';
import { lifeEvent } from './sightings.ts';

export const KNOWN_FLEET = 'history/fleet.jsonl';

export interface Sighted extends Pick<Turn, 'previousAudit'> {
  report: Report;
  snapshot: Snapshot;
  directory: Directory;
  memory: Memory;
  /** Their changes are left for a later run. */
  withheld: ReadonlySet<string>;
  /** Adds who made each change, where that can be found. They were all made after `lastRun`. */
  withAuthors: (changes: Change[], lastRun?: string) => Promise<Change[]>;
}

interface Start extends StoredFleet {
  lastRun?: string;
  /** The store has `known` as it is. */
  isStored?: true;
}

/** A store that has only snapshots goes on from its last, so that no change is lost at the upgrade. */
async function startFromSnapshots(run: Run, store: Store, now: string): Promise<Start> {
  const times = (await snapshotTimes(run, store)).filter((time) => time < now);
  return {
    known: (await replay(run, store, times, now)).known,
    changes: [],
    gaps: [],
    revision: 0,
    lastRun: times.at(-1),
  };
}

/** Only the last recorded run's own snapshot will do. Against an older one, changes would be recorded a second time. */
async function startAgain(run: Run, store: Store, now: string, index?: HistoryIndex): Promise<Start> {
  const known = unknownFleet();
  const lastRun = index?.runs.at(-1);
  const snapshot = snapshotIn((await store.read(run, LATEST_SNAPSHOT))?.text ?? '');
  const isLastRuns = snapshot !== undefined && snapshot.observedAt === lastRun;
  if (isLastRuns) advance(known, snapshot, now);
  const isWhole = isLastRuns && index?.unread.length === 0;
  const loss = isWhole ? `It is made anew from ${LATEST_SNAPSHOT}.` : 'Changes since the last run may be missing.';
  run.log('WARNING', 'history-damaged', `${store.location}/${KNOWN_FLEET} is gone, damaged or an older copy. ${loss}`);
  return {
    known,
    changes: [],
    revision: index?.revision ?? 0,
    gaps: [...(index?.gaps ?? []), ...(isWhole ? [] : [{ from: lastRun, to: now }])],
  };
}

/** The index takes a run's changes last, in their order. So those after its newest are the ones that may not be filed. */
function notInIndex(changes: Change[], index?: HistoryIndex): Change[] {
  const newest = JSON.stringify(index?.changes.at(-1));
  return changes.slice(changes.findLastIndex((change) => JSON.stringify(change) === newest) + 1);
}

/** Returns the changes that are still to be filed, and whether anything about the fleet is new. */
async function updateKnownFleet(
  run: Run,
  store: Store,
  { report: { audited_at: now }, snapshot, withAuthors, previousAudit, memory, withheld }: Sighted,
  index: HistoryIndex | undefined,
  hasHistory: boolean,
): Promise<StoredFleet & { isNew: boolean }> {
  const stored = await store.read(run, KNOWN_FLEET);
  const parsed = stored && parseKnownFleet(stored.text, `${store.location}/${KNOWN_FLEET}`);
  const start: Start =
    parsed && parsed.revision >= (index?.revision ?? 0)
      ? { ...parsed, isStored: true }
      : await (stored || hasHistory ? startAgain(run, store, now, index) : startFromSnapshots(run, store, now));
  const { known } = start;
  const before = { clusters: new Map(known.clusters), projects: new Map(known.projects) };
  const damaged: string[] = [];
  const found = advance(known, snapshot, now, (cluster) => damaged.push(cluster), withheld);
  const hidden = withoutMarked(start.changes, memory.marks);
  const unfiled = notInIndex(hidden, index);
  const left = memory.roster.departures
    .filter(({ at, labels }) => !labels && (at === now || at > (index?.runs.at(-1) ?? '')))
    .map(({ at, cluster, group }): Change => ({ at, ...lifeEvent('left'), cluster, ...(group && { group }) }))
    .filter((change) => !hidden.some((other) => isDeepStrictEqual(change, other)));
  const isNew = !start.isStored || left.length > 0 || !isDeepStrictEqual([before, start.changes], [known, hidden]);
  // A run that is not in the index may still be about to write. Writing first makes that fail, even if nothing is new.
  if (!isNew && index?.runs.at(-1) === previousAudit) return { ...start, changes: unfiled, isNew };
  const lastRun = index?.runs.findLast((time) => time <= now) ?? start.lastRun;
  const gaps = damaged.length > 0 ? [...start.gaps, { from: lastRun, to: now, clusters: damaged }] : start.gaps;
  if (damaged.length > 0)
    run.log(
      'WARNING',
      'history-damaged',
      `${store.location}/${KNOWN_FLEET} is damaged, so changes to ${listed(damaged)} since the last run are not known.`,
    );
  const next = {
    known,
    changes: [...unfiled, ...(await withAuthors(found, lastRun)), ...left],
    gaps,
    revision: start.revision + 1,
  };
  await store.write(run, KNOWN_FLEET, knownFleetText(next), stored?.generation ?? ABSENT);
  return { ...next, isNew };
}

/**
 * Writes the known fleet with its changes, then files them under their day, and last notes the run in the index.
 * Wherever a run dies, the next one finishes its work, and no change is lost or recorded twice.
 */
export async function recordChanges(
  run: Run,
  store: Store,
  sighted: Sighted,
): Promise<{ index: HistoryIndex; isFleetNew: boolean }> {
  const { report, snapshot, directory, memory } = sighted;
  const { index: stored, generation } = await readIndex(run, store);
  const marks = digestOfMarks(memory.marks);
  if (marks !== undefined && marks !== stored?.marks) await hideMarked(run, store, memory.marks);
  const earlier = stored && { ...stored, changes: withoutMarked(stored.changes, memory.marks) };
  const [firstDay] = earlier ? [] : await recordedDays(run, store);
  const { changes, gaps, revision, isNew } = await updateKnownFleet(
    run,
    store,
    sighted,
    earlier,
    Boolean(earlier ?? firstDay),
  );
  if (changes.length > 0) {
    const groups = groupsByCluster([...(earlier?.directory.groups ?? []), ...directory.groups]);
    await fileChanges(run, store, changes, (cluster) => groups.get(cluster) ?? []);
  }
  const whole = new Set(snapshot.listedWhole);
  const begins = earlier?.begins ?? (firstDay ? `${firstDay}T00:00:00.000Z` : changes[0]?.at);
  const index = nextIndex(earlier, report, changes, {
    begins: begins !== undefined && begins < report.audited_at ? begins : report.audited_at,
    unread: snapshot.projects.filter((project) => !whole.has(project)),
    directory,
    gaps,
    revision,
    marks,
  });
  await store.write(run, INDEX, JSON.stringify({ version: 1, ...index }), generation);
  return { index, isFleetNew: isNew };
}

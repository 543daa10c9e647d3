// Adds one run to the history.
import { isDeepStrictEqual } from 'node:util';
import type { Run } from '../io/run.ts';
import type { Change } from '../model/change.ts';
import type { Snapshot } from '../model/fleet.ts';
import type { Report } from '../report/report.ts';
import { type Directory, groupsByCluster } from '../report/selection.ts';
import { ABSENT, type Store } from '../store/store.ts';
import { fileChanges, recordedDays } from './change-days.ts';
import { type HistoryIndex, INDEX, nextIndex, readIndex } from './history-index.ts';
import { advance, type KnownFleet, knownFleetText, parseKnownFleet, unknownFleet } from './known-fleet.ts';
import { replay, snapshotTimes } from './replay.ts';

const KNOWN_FLEET = 'history/fleet.jsonl';

export interface Sighted {
  report: Report;
  snapshot: Snapshot;
  directory: Directory;
  /** Adds who made each change, where that can be found. They were all made after `lastRun`. */
  withAuthors: (changes: Change[], lastRun?: string) => Promise<Change[]>;
}

interface Start {
  known: KnownFleet;
  /** The changes of an earlier run that may not be filed yet. */
  changes: Change[];
  lastRun?: string;
  /** The store has `known` as it is. */
  isStored?: true;
}

/** A store that has only snapshots goes on from its last, so that no change is lost at the upgrade. */
async function startFromSnapshots(run: Run, store: Store, now: string): Promise<Start> {
  const times = (await snapshotTimes(run, store)).filter((time) => time < now);
  return { known: (await replay(run, store, times, now)).known, changes: [], lastRun: times.at(-1) };
}

function startFromText(run: Run, text: string, where: string): Start {
  const start = parseKnownFleet(text, where);
  if (!start)
    run.log('WARNING', 'history-damaged', `${where} is damaged, so changes since the last run are not known.`);
  return start ? { ...start, isStored: true } : { known: unknownFleet(), changes: [] };
}

/** Returns the changes that are still to be filed, and whether anything about the fleet is new. */
async function updateKnownFleet(
  run: Run,
  store: Store,
  { report, snapshot, withAuthors }: Sighted,
  lastRun: string,
): Promise<{ changes: Change[]; isNew: boolean }> {
  const stored = await store.read(run, KNOWN_FLEET);
  const start = stored
    ? startFromText(run, stored.text, `${store.location}/${KNOWN_FLEET}`)
    : await startFromSnapshots(run, store, report.audited_at);
  const before = { clusters: new Map(start.known.clusters), projects: new Map(start.known.projects) };
  const found = advance(start.known, snapshot, report.audited_at, (cluster) =>
    run.log(
      'WARNING',
      'history-damaged',
      `${store.location}/${KNOWN_FLEET} is damaged, so changes to ${cluster} since the last run are not known.`,
    ),
  );
  const unfiled = start.changes.filter(({ at }) => at > lastRun);
  if (start.isStored && isDeepStrictEqual(before, start.known)) return { changes: unfiled, isNew: false };
  const changes = [...unfiled, ...(await withAuthors(found, lastRun || start.lastRun))];
  await store.write(run, KNOWN_FLEET, knownFleetText(start.known, changes), stored?.generation ?? ABSENT);
  return { changes, isNew: true };
}

/**
 * Writes the known fleet with its changes, then files them under their day, and last notes the run in the index.
 * Wherever a run dies, the next one finishes its work, and no change is lost or recorded twice.
 */
export async function recordChanges(
  run: Run,
  store: Store,
  sighted: Sighted,
): Promise<{ index: HistoryIndex; isFleetNew: boolean } | 'overtaken'> {
  const { report, snapshot, directory } = sighted;
  const { index: earlier, generation } = await readIndex(run, store);
  const lastRun = earlier?.runs.at(-1) ?? '';
  // No lease is held here, so a run that began later may have finished first. Its picture of the fleet is the newer one.
  if (lastRun > report.audited_at && Date.parse(lastRun) <= run.clock.now()) return 'overtaken';
  const { changes, isNew } = await updateKnownFleet(run, store, sighted, lastRun);
  const [firstDay] = earlier ? [] : await recordedDays(run, store);
  if (changes.length > 0) {
    const groups = groupsByCluster([...(earlier?.directory.groups ?? []), ...directory.groups]);
    await fileChanges(run, store, changes, (cluster) => groups.get(cluster) ?? []);
  }
  const whole = new Set(snapshot.listedWhole);
  const index = nextIndex(earlier, report, changes, {
    begins: earlier?.begins ?? (firstDay ? `${firstDay}T00:00:00.000Z` : (changes[0]?.at ?? report.audited_at)),
    unread: snapshot.projects.filter((project) => !whole.has(project)),
    directory,
  });
  await store.write(run, INDEX, JSON.stringify({ version: 1, ...index }), generation);
  return { index, isFleetNew: isNew };
}

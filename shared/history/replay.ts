// Works changes out from stored snapshots, for the time before a store recorded them.
import pLimit from 'p-limit';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import { Unreadable } from '../model/blind-spot.ts';
import type { Change } from '../model/change.ts';
import type { Snapshot } from '../model/fleet.ts';
import { isSnapshot, snapshotOf } from '../sources/snapshot-file.ts';
import type { Store } from '../store/store.ts';
import { advance, type KnownFleet, unknownFleet } from './known-fleet.ts';

export const LATEST_SNAPSHOT = 'latest-snapshot.json';

/** How far to go back for a project that the snapshots since could not read. */
const MOST_STEPS_BACK = 96;

/** Snapshots are downloaded several at a time, up to about this much text. */
const READ_AHEAD = 32e6;

export interface Replay {
  known: KnownFleet;
  changes: Change[];
  /** The times of the snapshots that are damaged, or of a newer format. */
  unreadable: string[];
}

/** Windows allows no colon in a file name. */
export function datedName(folder: 'snapshots' | 'reports', time: string, ending = 'json'): string {
  return `${folder}/${time.replaceAll(':', '-')}.${ending}`;
}

/** Oldest first. */
export async function snapshotTimes(run: Run, store: Store): Promise<string[]> {
  const names = (await store.list(run, 'snapshots/')).filter((name) => /^[\d-]{10}T[\d-]{8}\.\d{3}Z\.json$/.test(name));
  return names.map((name) => name.replace(/T(\d\d)-(\d\d)-/, 'T$1:$2:').replace(/\.json$/, '')).sort();
}

async function textAt(run: Run, store: Store, time: string): Promise<string> {
  return (await store.read(run, datedName('snapshots', time)))?.text ?? '';
}

export function snapshotIn(text: string): Snapshot | undefined {
  const document = parseJson(text);
  try {
    return isSnapshot(document) ? snapshotOf(document) : undefined;
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** The latest of `times` from which on every project of the last one was listed whole at least once. */
async function startOf(run: Run, store: Store, times: string[]): Promise<string | undefined> {
  const candidates = times.slice(-MOST_STEPS_BACK);
  let unread: Set<string> | undefined;
  for (const time of candidates.toReversed()) {
    const snapshot = snapshotIn(await textAt(run, store, time));
    if (!snapshot) continue;
    unread ??= new Set(snapshot.projects);
    for (const project of snapshot.listedWhole) unread.delete(project);
    if (unread.size === 0) return time;
  }
  return candidates[0];
}

/** The changes that the snapshots of these times show from `since` on, and the fleet after the last. */
export async function replay(run: Run, store: Store, times: string[], since: string): Promise<Replay> {
  const earlier = times.filter((time) => time < since);
  const start = (await startOf(run, store, earlier)) ?? since;
  const waiting = times.filter((time) => time >= start);
  const result: Replay = { known: unknownFleet(), changes: [], unreadable: [] };
  let last: string | undefined;
  while (waiting.length > 0) {
    const batch = waiting.splice(0, last ? Math.ceil(READ_AHEAD / last.length) : 1);
    const texts = await pLimit(16).map(batch, (time) => textAt(run, store, time));
    for (const [at, time] of batch.entries()) {
      // Most snapshots differ from the one before only in their time, and need no parsing.
      const text = texts[at] ?? '';
      const timeless = text.replace(time, '');
      if (timeless === last) continue;
      const snapshot = snapshotIn(text);
      if (!snapshot) {
        result.unreadable.push(time);
        continue;
      }
      last = timeless;
      for (const change of advance(result.known, snapshot, time)) if (time >= since) result.changes.push(change);
    }
  }
  return result;
}

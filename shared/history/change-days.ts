// The recorded changes: one file for each day that had any, so that a month is a few dozen small reads.
import * as z from 'zod';
import { RunError } from '../base/errors.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import type { Change } from '../model/change.ts';
import { storedChange } from '../store/stored-shapes.ts';
import { ABSENT, type Store } from '../store/store.ts';
import { versioned } from '../store/versioned.ts';

const FOLDER = 'history/changes/';

const dayFile = z.object({
  changes: z.array(storedChange),
  /** The groups of each cluster that changed. By the time that someone asks, it may have left them or be gone. */
  groups: z.record(z.string(), z.array(z.string())),
});

export type Day = z.infer<typeof dayFile>;

/** As `2027-01-04`, oldest first. */
export async function recordedDays(run: Run, store: Store): Promise<string[]> {
  return (await store.list(run, FOLDER)).flatMap((name) => /^(\d{4}-\d\d-\d\d)\.json$/.exec(name)?.[1] ?? []).sort();
}

export async function readDay(run: Run, store: Store, day: string): Promise<Day & { generation: string }> {
  const stored = await store.read(run, `${FOLDER}${day}.json`);
  if (!stored) return { changes: [], groups: {}, generation: ABSENT };
  const where = `${store.location}/${FOLDER}${day}.json`;
  const content = versioned(dayFile, parseJson(stored.text), where);
  if (!content) throw new RunError(`${where} is damaged. Restore it, or delete it and lose that day's changes.`);
  return { ...content, generation: stored.generation };
}

/** Filing a change a second time, as a run does after one that died, adds nothing. */
export async function fileChanges(
  run: Run,
  store: Store,
  changes: Change[],
  groupsOf: (cluster: string) => string[],
): Promise<void> {
  for (const [day, ofDay] of groupedBy(changes, ({ at }) => at.slice(0, 10))) {
    const { changes: filed, groups, generation } = await readDay(run, store, day);
    const texts = new Set(filed.map((change) => JSON.stringify(change)));
    const added = ofDay.filter((change) => !texts.has(JSON.stringify(change)));
    for (const cluster of new Set(added.map((change) => change.cluster)))
      groups[cluster] = [...new Set([...(groups[cluster] ?? []), ...groupsOf(cluster)])];
    const text = JSON.stringify({ version: 1, changes: [...filed, ...added], groups });
    await store.write(run, `${FOLDER}${day}.json`, text, generation);
  }
}

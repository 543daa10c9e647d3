// The recorded changes: one file for each day that had any, so that a month is a few dozen small reads.
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import * as z from 'zod';
import { findAttribute } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { RunError } from '../base/errors.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import type { Change } from '../model/change.ts';
import type { Shown } from '../model/finding.ts';
import { stableId } from '../model/ids.ts';
import type { Marks } from '../model/memory.ts';
import { Secrets } from '../sources/secrets.ts';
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

/** A change may have been recorded before Terraform marked its value. */
export function withoutMarked(changes: Change[], marks: Marks): Change[] {
  const secrets = new Secrets(marks);
  return changes.map((change) => {
    const { cluster, pool, attribute: path } = change;
    const attribute = findAttribute(pool === null ? 'cluster' : 'pool', path ?? '');
    const hidden = (value: Shown): Shown =>
      attribute && value ? shown(attribute, secrets.value(value, attribute.path, cluster, pool ?? undefined)) : value;
    return attribute ? { ...change, before: hidden(change.before), after: hidden(change.after) } : change;
  });
}

export function digestOfMarks(marks: Marks): string | undefined {
  const places = Object.keys(marks).sort();
  return places.length > 0 ? stableId(JSON.stringify(places.map((place) => [place, marks[place]]))) : undefined;
}

/** Rewrites each day that shows a marked value. */
export async function hideMarked(run: Run, store: Store, marks: Marks): Promise<void> {
  await pLimit(8).map(await recordedDays(run, store), async (day) => {
    const stored = await store.read(run, `${FOLDER}${day}.json`);
    // A damaged day is shown to nobody, and must not keep new changes from being recorded.
    const { changes: filed = [], groups } = versioned(dayFile, parseJson(stored?.text ?? ''), day) ?? {};
    const changes = withoutMarked(filed, marks);
    if (!isDeepStrictEqual(changes, filed))
      await store.write(
        run,
        `${FOLDER}${day}.json`,
        JSON.stringify({ version: 1, changes, groups }),
        stored?.generation ?? ABSENT,
      );
  });
}

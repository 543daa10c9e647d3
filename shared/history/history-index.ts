// The small file that sums up the history: the time that it covers, open findings over time, and the latest changes.
import * as z from 'zod';
import { DAY } from '../base/clock.ts';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import type { Change, Past, Pause, TrendPoint } from '../model/change.ts';
import { overdueAfter } from '../report/overdue.ts';
import type { Report } from '../report/report.ts';
import { storedChange, storedGaps } from '../store/stored-shapes.ts';
import { ABSENT, type Store } from '../store/store.ts';
import { versioned } from '../store/versioned.ts';

export const INDEX = 'history/index.json';

const TREND_SPAN = 30 * DAY;
const RECENT_CHANGES = 200;
const RECENT_RUNS = 9;
const MOST_PAUSES = 500;
const MOST_UNREAD_TIMES = 200;

/** A longer time between two runs is a pause, whatever the schedule. */
const LONGEST_INTERVAL = 1.5 * DAY;

const texts = z.array(z.string());
const times = z.array(z.iso.datetime());
const count = z.number();

const historyIndex = z.object({
  /** The first run that recorded its changes. Earlier ones can be worked out from snapshots. */
  begins: z.iso.datetime(),
  /** The latest runs, oldest first. */
  runs: times.min(1),
  pauses: z.array(z.object({ from: z.iso.datetime(), to: z.iso.datetime() })).default([]),
  /** The projects that the last run could not list whole. */
  unread: texts,
  /** The times in which projects went unread: from the last run that listed them to the next. */
  unread_times: z.array(z.object({ from: z.iso.datetime(), to: z.iso.datetime(), projects: texts })).default([]),
  directory: z.object({
    names: z.record(z.string(), z.string()),
    groups: z.array(z.object({ name: z.string(), clusters: texts })),
    clusters: texts,
  }),
  trend: z.array(z.object({ at: z.iso.datetime(), critical: count, warning: count, info: count, blind_spots: count })),
  changes: z.array(storedChange),
  more_changes: z.boolean(),
  gaps: storedGaps,
  /** That of the known fleet, by which an older copy of it is told. */
  revision: z.number().default(0),
  /** A digest of the marks that the recorded changes are known to respect. */
  marks: z.string().optional(),
});

export type HistoryIndex = z.infer<typeof historyIndex>;

/** A damaged index counts as absent. The changes themselves are in other files, and the next run writes a new one. */
export async function readIndex(run: Run, store: Store): Promise<{ index?: HistoryIndex; generation: string }> {
  const stored = await store.read(run, INDEX);
  if (!stored) return { generation: ABSENT };
  const where = `${store.location}/${INDEX}`;
  const index = versioned(historyIndex, parseJson(stored.text), where);
  if (!index) run.log('WARNING', 'history-damaged', `${where} is damaged, so the chart of findings starts anew.`);
  return { index, generation: stored.generation };
}

/** A point is added only when a count changes. The one before the span stays, since it says how the span began. */
function nextTrend(trend: TrendPoint[], { audited_at: at, counts, blind_spots }: Report): TrendPoint[] {
  const [last, point] = [trend.at(-1), { at, ...counts, blind_spots: blind_spots.length }];
  const isSame = (['critical', 'warning', 'info', 'blind_spots'] as const).every((key) => last?.[key] === point[key]);
  const points = isSame ? trend : [...trend, point];
  const first = points.findLastIndex((each) => Date.parse(at) - Date.parse(each.at) > TREND_SPAN);
  return points.slice(Math.max(first, 0));
}

function intervalsOf(runs: string[]): (Pause & { length: number })[] {
  return runs.slice(1).map((to, at) => {
    const from = runs[at] ?? to;
    return { from, to, length: Date.parse(to) - Date.parse(from) };
  });
}

/** The median, so that a retry or a run by hand is not taken for the schedule. */
function usualInterval(runs: string[]): number | undefined {
  const lengths = intervalsOf(runs).map(({ length }) => length);
  return lengths.length >= 2 ? lengths.sort((a, b) => a - b)[Math.floor(lengths.length / 2)] : undefined;
}

/** All the latest runs are looked at each time, since a pause among the first shows only once the schedule is known. */
function withPausesIn(runs: string[], known: Pause[] = []): Pause[] {
  const interval = usualInterval(runs);
  const longest = Math.min(interval === undefined ? Infinity : overdueAfter({ interval }), LONGEST_INTERVAL);
  const found = intervalsOf(runs).flatMap(({ length, ...pause }) =>
    length > longest && !known.some(({ to }) => to === pause.to) ? [pause] : [],
  );
  // A run with its clock ahead leaves a pause that never was.
  return [...known, ...found].filter(({ to }) => to <= (runs.at(-1) ?? '')).slice(-MOST_PAUSES);
}

function nextUnreadTimes(
  earlier: HistoryIndex | undefined,
  runs: string[],
  unread: string[],
): HistoryIndex['unread_times'] {
  const [from = '', to = from] = runs.slice(-2);
  const known = (earlier?.unread_times ?? []).filter((each) => each.to <= to);
  const [last, projects] = [known.at(-1), [...new Set([...(earlier?.unread ?? []), ...unread])].sort()];
  if (projects.length === 0) return known;
  if (last?.to === from && last.projects.join() === projects.join()) return known.with(-1, { ...last, to });
  return [...known, { from, to, projects }].slice(-MOST_UNREAD_TIMES);
}

export function nextIndex(
  earlier: HistoryIndex | undefined,
  report: Report,
  added: Change[],
  now: Pick<HistoryIndex, 'begins' | 'unread' | 'directory' | 'gaps' | 'revision' | 'marks'>,
): HistoryIndex {
  const changes = [...(earlier?.changes ?? []), ...added];
  // A run with its clock ahead leaves times that are still to come.
  const runs = [...(earlier?.runs ?? []).filter((time) => time <= report.audited_at), report.audited_at];
  return {
    ...now,
    runs: runs.slice(-RECENT_RUNS),
    pauses: withPausesIn(runs, earlier?.pauses),
    unread_times: nextUnreadTimes(earlier, runs, now.unread),
    trend: nextTrend(
      (earlier?.trend ?? []).filter(({ at }) => at <= report.audited_at),
      report,
    ),
    changes: changes.slice(-RECENT_CHANGES),
    more_changes: earlier?.more_changes === true || changes.length > RECENT_CHANGES,
  };
}

export function pastOf({ begins, runs, pauses, trend, changes, more_changes }: HistoryIndex): Past {
  return { begins, trend, pauses, changes, moreChanges: more_changes, interval: usualInterval(runs) };
}

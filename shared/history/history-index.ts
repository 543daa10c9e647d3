// The small file that sums up the history: the time that it covers, open findings over time, and the latest changes.
import * as z from 'zod';
import { DAY } from '../base/clock.ts';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import type { Change, Past, TrendPoint } from '../model/change.ts';
import type { Report } from '../report/report.ts';
import { storedChange, storedGaps } from '../store/stored-shapes.ts';
import { ABSENT, type Store } from '../store/store.ts';
import { versioned } from '../store/versioned.ts';

export const INDEX = 'history/index.json';

const TREND_SPAN = 30 * DAY;
const RECENT_CHANGES = 200;
const RECENT_RUNS = 9;

const texts = z.array(z.string());
const times = z.array(z.iso.datetime());
const count = z.number();

const historyIndex = z.object({
  /** The first run that recorded its changes. Earlier ones can be worked out from snapshots. */
  begins: z.iso.datetime(),
  /** The latest runs, oldest first. */
  runs: times.min(1),
  /** The projects that the last run could not list whole. */
  unread: texts,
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

export function nextIndex(
  earlier: HistoryIndex | undefined,
  report: Report,
  added: Change[],
  now: Pick<HistoryIndex, 'begins' | 'unread' | 'directory' | 'gaps' | 'revision' | 'marks'>,
): HistoryIndex {
  const changes = [...(earlier?.changes ?? []), ...added];
  return {
    ...now,
    // A run with its clock ahead leaves times that are still to come.
    runs: [...(earlier?.runs ?? []).filter((time) => time <= report.audited_at), report.audited_at].slice(-RECENT_RUNS),
    trend: nextTrend(
      (earlier?.trend ?? []).filter(({ at }) => at <= report.audited_at),
      report,
    ),
    changes: changes.slice(-RECENT_CHANGES),
    more_changes: earlier?.more_changes === true || changes.length > RECENT_CHANGES,
  };
}

export function pastOf({ begins, runs, trend, changes, more_changes }: HistoryIndex): Past {
  const gaps = runs.slice(1).map((time, at) => Date.parse(time) - Date.parse(runs[at] ?? time));
  // The median, so that a retry or a run by hand is not taken for the schedule.
  const interval = gaps.length >= 2 ? gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)] : undefined;
  return { begins, trend, changes, moreChanges: more_changes, interval };
}

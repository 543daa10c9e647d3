// What a run leaves in the store besides the ledger: the newest report and snapshot, dated copies, and the history.
import * as z from 'zod';
import { DAY } from '../base/clock.ts';
import { RunError } from '../base/errors.ts';
import { type Content, contentOf, hashOf, jsonPieces } from '../io/json-pieces.ts';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import type { Past } from '../model/change.ts';
import { directoryOf, type Overview } from '../report/overview.ts';
import { type Presentable, render } from '../report/render.ts';
import type { Report } from '../report/report.ts';
import { snapshotPieces } from '../sources/snapshot-file.ts';
import { despiteConflicts, inTurn, Overtaken } from '../store/in-turn.ts';
import type { Turn } from '../store/lease.ts';
import { ABSENT, overwrite, type Store } from '../store/store.ts';
import { versioned } from '../store/versioned.ts';
import { pastOf } from './history-index.ts';
import { latestShape } from './latest-shape.ts';
import { recordChanges, type Sighted } from './record-changes.ts';
import { datedName, LATEST_SNAPSHOT } from './replay.ts';

const LATEST = 'latest.json';
const COPIES = 'history/copies.json';

/** Slack links here. Retention never deletes it, and its address is known before it is written. */
export const LATEST_PAGE = 'latest.html';

/** Snapshots and pages are nearly all of a store's size, so this bounds it however busy the fleet is. */
const MOST_COPIES_A_DAY = 4;

interface Latest {
  version: 1;
  report: Report;
  overview: Overview;
  past?: Past;
}

const copiesFile = z.object({
  /** The digest of the last dated report, without its time. */
  report: z.string(),
  /** When the snapshot and the page were last copied. */
  times: z.array(z.iso.datetime()),
  /** Something has changed since then. */
  due: z.boolean(),
});

type Copies = z.infer<typeof copiesFile>;

/** A run that saw nothing new gets no dated copies. One that is over the day's limit leaves them to a later run. */
function planCopies(
  last: Copies | undefined,
  report: Report,
  isFleetNew: boolean,
): { json: boolean; all: boolean; next: Copies } {
  const digest = hashOf(contentOf(jsonPieces({ ...report, audited_at: undefined }, 2)), 'sha256').toString('hex');
  const isNew = isFleetNew || digest !== last?.report;
  const times = (last?.times ?? []).filter(
    (time) => time <= report.audited_at && Date.parse(report.audited_at) - Date.parse(time) < DAY,
  );
  const due = isNew || last?.due === true;
  const all = due && times.length < MOST_COPIES_A_DAY;
  return {
    json: isNew || all,
    all,
    next: { report: digest, times: all ? [...times, report.audited_at] : times, due: due && !all },
  };
}

async function saveCopies(
  run: Run,
  store: Store,
  report: Report,
  isFleetNew: boolean,
  texts: Record<'snapshot' | 'page', () => Content>,
): Promise<void> {
  const stored = await store.read(run, COPIES);
  const last = versioned(copiesFile, parseJson(stored?.text ?? ''), `${store.location}/${COPIES}`);
  const { json, all, next } = planCopies(last, report, isFleetNew);
  if (!json) return;
  const time = report.audited_at;
  await overwrite(run, store, datedName('reports', time), contentOf(jsonPieces(report, 2), '\n'));
  if (all) await overwrite(run, store, datedName('reports', time, 'html'), texts.page());
  if (all) await overwrite(run, store, datedName('snapshots', time), texts.snapshot());
  await store.write(run, COPIES, JSON.stringify({ version: 1, ...next }), stored?.generation ?? ABSENT);
}

/** Returns what could not be stored. One failure stops no other part. The parts go in turn, so that few large texts exist at once. */
export async function saveRun(
  run: Run,
  anyTime: Store,
  result: Presentable,
  { isOvertaken, ...seen }: Omit<Sighted, 'report' | 'directory'> & Turn,
): Promise<RunError[]> {
  const store = inTurn(anyTime, isOvertaken);
  const failures: RunError[] = [];
  let isLatest = true;
  const attempt = async <Result>(part: () => Promise<Result>): Promise<Result | undefined> => {
    try {
      return isLatest ? await despiteConflicts(part) : undefined;
    } catch (error) {
      const bug = `A bug in gke-parity stopped a part of the run from being stored. ${(error as Error).stack}`;
      if (error instanceof Overtaken) isLatest = false;
      else failures.push(error instanceof RunError ? error : new RunError(bug));
      return undefined;
    }
  };
  const { report } = result;
  const overview = result.overview();
  const sighted = { ...seen, report, directory: directoryOf(overview, report) };
  const recorded = await attempt(() => recordChanges(run, store, sighted));
  const past = recorded && pastOf(recorded.index);
  const where = { location: store.location, latestPage: store.link(LATEST_PAGE) };
  const page = (home: 'stored' | 'dated'): string =>
    render({ report, overview: () => overview, past, home, store: where }, 'html');
  const texts = {
    snapshot: () => contentOf(snapshotPieces(seen.snapshot, report.audited_at)),
    page: () => page('dated'),
  };
  const latest: Latest = { version: 1, report, overview, past };
  await attempt(() => overwrite(run, store, LATEST_PAGE, page('stored')));
  await attempt(() => overwrite(run, store, LATEST, contentOf(jsonPieces(latest, 3))));
  await attempt(() => overwrite(run, store, LATEST_SNAPSHOT, texts.snapshot()));
  await attempt(() => saveCopies(run, store, report, recorded?.isFleetNew ?? true, texts));
  return failures;
}

export async function readLatest(run: Run, store: Store): Promise<Presentable | undefined> {
  const stored = await store.read(run, LATEST);
  if (!stored) return undefined;
  const latest = parseJson(stored.text);
  if (!latestShape.safeParse(latest).success)
    throw new RunError(`${LATEST} in the store is damaged or from a newer release. The next run replaces it.`);
  const { report, overview, past } = latest as Latest;
  return { report, overview: () => overview, past };
}

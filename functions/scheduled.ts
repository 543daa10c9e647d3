import type { Request } from '@google-cloud/functions-framework';
import { auditorFor, withNarrowingChecked } from '../shared/app/auditor.ts';
import { NETWORK, whyMute } from '../shared/app/destinations.ts';
import { loadMatrix } from '../shared/app/matrix.ts';
import { announceBrokenMatrix, auditAndNotify } from '../shared/app/notify.ts';
import { RunError } from '../shared/base/errors.ts';
import type { Run } from '../shared/io/run.ts';
import { MatrixError } from '../shared/matrix/parse.ts';
import { MEDIA_TYPES, type Presentable, render } from '../shared/report/render.ts';
import { verdict } from '../shared/report/report.ts';
import type { Narrowing } from '../shared/report/selection.ts';
import { type Answer, matrixSource, Refusal, requiredStore } from './serve.ts';

/** A function's answer may have 32 MB. This leaves room for indentation and for the report's other parts. */
const MOST_BYTES_OF_FINDINGS = 25e6;

/** Audits, stores and notifies. The status is 200 only once the alerts are out. */
export async function runAsScheduled(
  run: Run,
  delivery?: string,
  narrowing: Narrowing = {},
): Promise<{ status: number; result: Presentable }> {
  const options = { store: requiredStore(run), delivery, transports: NETWORK };
  const loaded = await loadMatrix(run, matrixSource(run)).catch(async (error: unknown) => {
    if (error instanceof MatrixError) await announceBrokenMatrix(run, error, options);
    throw error;
  });
  const { result, failures } = await auditAndNotify(
    run,
    withNarrowingChecked(auditorFor(run, loaded), narrowing),
    options,
  );
  // A run with no way to raise an alert must not look healthy for as long as the fleet happens to be clean.
  const lacking = whyMute(loaded.matrix, run.settings);
  if (failures.length === 0 && lacking) failures.push(new RunError(`Alerts need ${lacking}.`));
  const { status, counts, coverage, blind_spots } = result.report;
  const fields = {
    status,
    counts,
    coverage,
    blind_spots: blind_spots.length,
    milliseconds: run.clock.now() - run.startedAt,
  };
  for (const { source, code, reason } of blind_spots.slice(0, 20))
    run.log('WARNING', 'blind-spot', reason, { source, code });
  if (failures.length > 0)
    run.log('ERROR', 'run-failed', [...new Set(failures.map(({ message }) => message))].join(' '), fields);
  else run.log('INFO', 'heartbeat', verdict(result.report), fields);
  return { status: failures.length > 0 ? 503 : 200, result };
}

/** An answer of over 32 MB would make a good run count as failed, so a report that long leaves out its findings. */
function bodyOf(result: Presentable): string {
  let size = 0;
  const { findings, waived, ...summary } = result.report;
  const isTooLong = [...findings, ...waived].some(
    (finding) => (size += Buffer.byteLength(JSON.stringify(finding, null, 2))) > MOST_BYTES_OF_FINDINGS,
  );
  if (!isTooLong) return render(result, 'json');
  return `${JSON.stringify({ ...summary, omitted: 'The findings are too many to send. latest.json in the store has them.' }, null, 2)}\n`;
}

export async function answerSchedule(request: Request, run: Run): Promise<Answer> {
  if (request.method !== 'POST') throw new Refusal(405, 'The scheduled audit takes a POST.', { Allow: 'POST' });
  const time = request.get('X-CloudScheduler-ScheduleTime');
  const { status, result } = await runAsScheduled(run, time && `${request.get('X-CloudScheduler-JobName')} ${time}`);
  return { status, type: MEDIA_TYPES.json, body: bodyOf(result) };
}

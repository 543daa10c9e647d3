import type { Request } from '@google-cloud/functions-framework';
import * as z from 'zod';
import { auditorFor } from '../shared/app/auditor.ts';
import { asOfNow } from '../shared/app/as-of-now.ts';
import { loadMatrix } from '../shared/app/matrix.ts';
import { auditReadOnly } from '../shared/app/notify.ts';
import { readLatest } from '../shared/history/history.ts';
import type { Run } from '../shared/io/run.ts';
import { SEVERITIES } from '../shared/model/fleet.ts';
import { narrowed } from '../shared/report/narrow.ts';
import { type Format, MEDIA_TYPES, type Presentable, render } from '../shared/report/render.ts';
import { failsOn } from '../shared/report/report.ts';
import type { Narrowing } from '../shared/report/selection.ts';
import { openStore } from '../shared/store/store.ts';
import { answerAck } from './ack.ts';
import { answerChanges } from './changes.ts';
import { acceptedFormat, allowMethods, queryOf } from './query.ts';
import { runAsScheduled } from './scheduled.ts';
import { type Answer, matrixSource, Refusal, requiredStore, routeOf } from './serve.ts';

const FORMATS = Object.keys(MEDIA_TYPES) as Format[];

const parameters = z
  .strictObject({
    format: z.enum(FORMATS),
    group: z.string().min(1),
    cluster: z.string().min(1),
    fail_on: z.enum(SEVERITIES),
    notify: z.enum(['true', 'false']),
  })
  .partial();

async function auditNow(run: Run): Promise<Presentable> {
  const store = run.settings.store === undefined ? undefined : openStore(run.settings.store);
  return auditReadOnly(run, auditorFor(run, await loadMatrix(run, matrixSource(run))), store);
}

async function resultFor(
  request: Request,
  run: Run,
  notify: boolean,
  narrowing: Narrowing,
): Promise<{ status: number; result: Presentable }> {
  const isLatest = routeOf(request) === '/latest';
  if (!isLatest && request.path !== '/') throw new Refusal(404, 'The routes are /, /ack, /latest and /changes.');
  allowMethods(request, isLatest ? ['GET', 'HEAD'] : ['GET', 'HEAD', 'POST']);
  if (notify && request.method !== 'POST')
    throw new Refusal(400, 'notify=true needs POST /, since a GET changes nothing.');
  if (notify) return runAsScheduled(run, undefined, narrowing);
  if (!isLatest) return { status: 200, result: await auditNow(run) };
  const result = await readLatest(run, requiredStore(run));
  if (!result) throw new Refusal(404, 'No report has been stored yet.');
  const report = await asOfNow(run, requiredStore(run), result);
  return { status: 200, result: { ...result, report, home: 'latest' } };
}

export async function answerOnDemand(request: Request, run: Run): Promise<Answer> {
  if (routeOf(request) === '/ack') return answerAck(request, run);
  if (routeOf(request) === '/changes') return answerChanges(request, run);
  const {
    format = acceptedFormat(request, MEDIA_TYPES),
    fail_on: threshold,
    notify,
    ...narrowing
  } = queryOf(request, parameters);
  const outcome = await resultFor(request, run, notify === 'true', narrowing);
  const result = narrowed<Presentable>({ home: 'live', ...outcome.result, now: run.startedAt }, narrowing);
  let { status } = outcome;
  // A pipeline that asks to fail on findings must not pass on a blind spot, or on an old report.
  if (threshold && status === 200 && (result.report.status === 'incomplete' || result.report.out_of_date)) status = 503;
  if (threshold && outcome.status === 200 && failsOn(result.report, threshold)) status = 409;
  return { status, type: MEDIA_TYPES[format], body: render(result, format), headers: { Vary: 'Accept' } };
}

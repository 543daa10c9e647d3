// POST /ack on the on-demand function, from a script or from the page's form.
import type { Request } from '@google-cloud/functions-framework';
import * as z from 'zod';
import { acknowledge } from '../shared/app/ack.ts';
import { UsageError } from '../shared/base/errors.ts';
import { dig, rawText } from '../shared/base/json.ts';
import type { Run } from '../shared/io/run.ts';
import { parseJson } from '../shared/io/text-file.ts';
import { renderAckPage } from '../shared/report/html/ack-page.ts';
import { MEDIA_TYPES } from '../shared/report/render.ts';
import { allowMethods, queryOf } from './query.ts';
import { type Answer, Refusal, requiredStore, wantsPage } from './serve.ts';

const name = z.string().optional();
const parameters = z.strictObject({ id: name, cluster: name, group: name, for: z.string(), reason: z.string() });

/** Cloud Run has checked the token, and has cut off its signature. Given both headers, it checks only the first of these. */
function callerOf(request: Request): string | undefined {
  const [, claims = ''] = (request.get('X-Serverless-Authorization') ?? request.get('Authorization') ?? '').split('.');
  return rawText(dig(parseJson(Buffer.from(claims, 'base64url').toString()), ['email'])) || undefined;
}

/** The matrix is not loaded, so that the incident of a broken matrix can be acknowledged too. */
export async function answerAck(request: Request, run: Run): Promise<Answer> {
  allowMethods(request, ['POST']);
  const query = { ...queryOf(request, parameters), by: callerOf(request) };
  const result = await acknowledge(run, requiredStore(run), undefined, query).catch((failure: unknown) => {
    throw failure instanceof UsageError ? new Refusal(400, failure.message) : failure;
  });
  if (!wantsPage(request)) return { status: 200, type: MEDIA_TYPES.json, body: `${JSON.stringify(result, null, 2)}\n` };
  const { id, cluster, group = '' } = query;
  const view =
    id === undefined ? new URLSearchParams(cluster ? { cluster } : { group }).toString() : encodeURIComponent(id);
  const back = `/latest#${view}`;
  const remarks = [
    ...result.remarks,
    ...(result.findings.length > 0 ? [] : ['It covers no finding of the last run. New alerts will wait until then.']),
  ];
  const page = { type: MEDIA_TYPES.html, body: renderAckPage(result, remarks, back) };
  return remarks.length > 0 ? { ...page, status: 200 } : { ...page, status: 303, headers: { Location: back } };
}

// POST /ack?id=&for=&reason= on the on-demand function.
import type { Request } from '@google-cloud/functions-framework';
import * as z from 'zod';
import { acknowledge } from '../shared/app/ack.ts';
import { UsageError } from '../shared/base/errors.ts';
import type { Run } from '../shared/io/run.ts';
import { MEDIA_TYPES } from '../shared/report/render.ts';
import { allowMethods, queryOf } from './query.ts';
import { type Answer, Refusal, requiredStore } from './serve.ts';

const once = z.string('must be given once');
const parameters = z.strictObject({ id: once, for: once, reason: once });

/** The matrix is not loaded, so that the incident of a broken matrix can be acknowledged too. */
export async function answerAck(request: Request, run: Run): Promise<Answer> {
  allowMethods(request, ['POST']);
  const query = queryOf(request, parameters);
  const result = await acknowledge(run, requiredStore(run), undefined, query).catch((failure: unknown) => {
    throw failure instanceof UsageError ? new Refusal(400, failure.message) : failure;
  });
  return { status: 200, type: MEDIA_TYPES.json, body: `${JSON.stringify(result, null, 2)}\n` };
}

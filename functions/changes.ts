import type { Request } from '@google-cloud/functions-framework';
import * as z from 'zod';
import { changesInStore, NoHistory } from '../shared/app/changes.ts';
import type { Run } from '../shared/io/run.ts';
import { renderChanges } from '../shared/report/changes.ts';
import { renderChangesPage } from '../shared/report/html/changes-page.ts';
import { MEDIA_TYPES } from '../shared/report/render.ts';
import { acceptedFormat, allowMethods, queryOf } from './query.ts';
import { type Answer, Refusal, requiredStore } from './serve.ts';

const TYPES = { json: MEDIA_TYPES.json, html: MEDIA_TYPES.html, text: MEDIA_TYPES.text, csv: 'text/csv' };

/** A form sends its empty fields too. */
const field = z.string().transform((text) => text.trim() || undefined);

const parameters = z
  .strictObject({
    format: z.enum(Object.keys(TYPES) as (keyof typeof TYPES)[]),
    since: field,
    until: field,
    group: field,
    cluster: field,
    attribute: field,
  })
  .partial();

export async function answerChanges(request: Request, run: Run): Promise<Answer> {
  allowMethods(request, ['GET', 'HEAD']);
  const { format = acceptedFormat(request, TYPES), ...query } = queryOf(request, parameters);
  const log = await changesInStore(run, requiredStore(run), query).catch((error: unknown) => {
    throw error instanceof NoHistory ? new Refusal(404, error.message) : error;
  });
  const body = format === 'html' ? renderChangesPage(log, query) : renderChanges(log, format);
  return { status: 200, type: TYPES[format], body, headers: { Vary: 'Accept' } };
}

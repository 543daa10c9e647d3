import type { Request } from '@google-cloud/functions-framework';
import * as z from 'zod';
import { changesInStore, limitOf, NoHistory } from '../shared/app/changes.ts';
import type { Run } from '../shared/io/run.ts';
import { renderChanges } from '../shared/report/changes.ts';
import { changesAddress, renderChangesPage } from '../shared/report/html/changes-page.ts';
import { MEDIA_TYPES } from '../shared/report/render.ts';
import { acceptedFormat, allowMethods, queryOf } from './query.ts';
import { type Answer, Refusal, requiredStore } from './serve.ts';

const TYPES = { json: MEDIA_TYPES.json, html: MEDIA_TYPES.html, text: MEDIA_TYPES.text, csv: 'text/csv' };

/** A function may answer 32 MB. Indentation, and characters of several bytes, make a page up to four times its length. */
const PAGE = { changes: 20_000, characters: 6e6, inBrowser: 2000 };

/** A form sends its empty fields too, and shows "any" in them. */
const field = z.string().transform((text) => (/^(?:any)?$/i.test(text.trim()) ? undefined : text.trim()));

const parameters = z
  .strictObject({
    format: z.enum(Object.keys(TYPES) as (keyof typeof TYPES)[]),
    since: field,
    until: field,
    group: field,
    cluster: field,
    attribute: field,
    upgrades: z.enum(['true', 'false']),
    limit: field,
    page: field,
  })
  .partial();

export async function answerChanges(request: Request, run: Run): Promise<Answer> {
  allowMethods(request, ['GET', 'HEAD']);
  const { format = acceptedFormat(request, TYPES), limit, page, ...question } = queryOf(request, parameters);
  const newestFirst = format === 'html';
  const most = newestFirst ? PAGE.inBrowser : PAGE.changes;
  const paging = {
    page,
    newestFirst,
    limit: limit === undefined ? most : limitOf(limit, most),
    mostCharacters: PAGE.characters,
  };
  const log = await changesInStore(run, requiredStore(run), {
    ...question,
    ...paging,
    upgrades: question.upgrades !== 'false',
  }).catch((error: unknown) => {
    throw error instanceof NoHistory ? new Refusal(404, error.message) : error;
  });
  const body = format === 'html' ? renderChangesPage(log, question) : renderChanges(log, format, log.caveats);
  const next = log.next_page && changesAddress({ ...question, format, limit, page: log.next_page });
  return {
    status: 200,
    type: TYPES[format],
    body,
    headers: { Vary: 'Accept', ...(next && { Link: `<${next}>; rel="next"` }) },
  };
}

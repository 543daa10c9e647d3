// What both functions do around a request: start the run, send the answer, and turn failures into statuses.
import type { HttpFunction, Request } from '@google-cloud/functions-framework';
import { BadQuery, messageOf, RunError, UsageError } from '../shared/base/errors.ts';
import { structuredLog } from '../shared/io/log.ts';
import { type Run, startRun } from '../shared/io/run.ts';
import { readSettings, type Settings } from '../shared/io/settings.ts';
import { renderErrorPage } from '../shared/report/html/error-page.ts';
import { MEDIA_TYPES } from '../shared/report/render.ts';
import { Busy } from '../shared/store/lease.ts';
import { openStore, type Store } from '../shared/store/store.ts';

export interface Answer {
  status: number;
  type: string;
  body: string;
  headers?: Record<string, string>;
}

/** The caller's mistake, as against the deployment's. */
export class Refusal extends Error {
  readonly status: number;
  readonly headers?: Record<string, string>;

  constructor(status: number, message: string, headers?: Record<string, string>) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

/** Read once, so that a warm instance keeps its clients. */
let settings: Settings | undefined;

export function matrixSource({ settings: { matrix } }: Run): string {
  if (!matrix) throw new RunError('GKE_PARITY_MATRIX is not set.');
  return matrix;
}

export function requiredStore({ settings: { store } }: Run): Store {
  if (!store) throw new RunError('GKE_PARITY_STORE is not set.');
  return openStore(store);
}

/**
 * `gcloud run services proxy` adds the user's identity to whatever reaches its port, so another site's form could act as them.
 * It also rewrites `Host`, so for a browser without `Sec-Fetch-Site` a loopback origin counts as ours. Scripts send neither header.
 */
function isFromAnotherSite(request: Request): boolean {
  const [site, origin] = [request.get('Sec-Fetch-Site'), request.get('Origin')];
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  if (origin === undefined) return false;
  const from = URL.parse(origin);
  return !from || (from.host !== request.get('Host') && !['localhost', '127.0.0.1', '[::1]'].includes(from.hostname));
}

export function routeOf({ path }: Request): string {
  return path.replace(/\/$/, '');
}

function isForm(request: Request): boolean {
  return Boolean(request.is('urlencoded'));
}

/** Those of the address and, for /ack, those of the page's form. */
export function parametersOf(request: Request): Record<string, unknown> {
  return { ...(routeOf(request) === '/ack' && isForm(request) && (request.body as object)), ...request.query };
}

export function wantsPage(request: Request): boolean {
  const { format } = request.query;
  return format === undefined
    ? request.accepts([MEDIA_TYPES.json, MEDIA_TYPES.html]) === MEDIA_TYPES.html
    : format === 'html';
}

function failure(request: Request, error: unknown): Answer {
  const isPage = wantsPage(request);
  const answer = (status: number, message: string, headers?: Record<string, string>): Answer => ({
    status,
    type: isPage ? MEDIA_TYPES.html : MEDIA_TYPES.json,
    body: isPage
      ? renderErrorPage(status, message, routeOf(request), parametersOf(request))
      : `${JSON.stringify({ error: message })}\n`,
    // A screen that shows /latest must come back by itself after a failure.
    headers: {
      Vary: 'Accept',
      ...(isPage && routeOf(request) === '/latest' && status > 400 && { Refresh: '300' }),
      ...headers,
    },
  });
  if (error instanceof Refusal) return answer(error.status, error.message, error.headers);
  if (error instanceof BadQuery) return answer(400, error.message);
  if (error instanceof Busy) {
    structuredLog('WARNING', 'run-skipped', error.message);
    return answer(503, error.message, { 'Retry-After': '60' });
  }
  const isExplained = error instanceof RunError || error instanceof UsageError;
  structuredLog('ERROR', 'run-failed', messageOf(error), isExplained ? {} : { stack_trace: (error as Error).stack });
  return answer(500, isExplained ? error.message : 'The run failed on a bug in gke-parity. Its log has the stack.');
}

export function serve(handle: (request: Request, run: Run) => Promise<Answer>): HttpFunction {
  const start = async (request: Request): Promise<Answer> => {
    if (!['GET', 'HEAD'].includes(request.method) && isFromAnotherSite(request))
      throw new Refusal(403, 'This request came from another site, so nothing was done.');
    settings ??= readSettings();
    return handle(request, startRun(settings, structuredLog));
  };
  return async (request, response) => {
    const { status, type, body, headers } = await start(request).catch((error: unknown) => failure(request, error));
    response.status(status).set({
      'Content-Type': `${type}; charset=utf-8`,
      'Cache-Control': 'no-store',
      'X-Content-Type-Options': 'nosniff',
      // A page's own policy cannot say this. In a frame, another site could have the user press its buttons.
      'Content-Security-Policy': "frame-ancestors 'self'",
      ...headers,
    });
    // Not `send`, which would answer 304 to a caller that has seen the same report.
    response.end(body);
  };
}

// HTTP for the backends outside Google. Credentials go only to the origin they are given for, and no answer is quoted.
import { Readable } from 'node:stream';
import { isBug } from '../../../base/errors.ts';
import { dig, rawText } from '../../../base/json.ts';
import { isSecure } from '../../../io/addresses.ts';
import { deadlineCause, DeadlinePassed, isTimeout, statusOf } from '../../../io/failure.ts';
import type { Settings } from '../../../io/settings.ts';
import { bugCause, type Cause, Unreadable } from '../../../model/blind-spot.ts';

const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** An answer with an error status. `call` reads `response` to decide whether and when to try again. */
class HttpError extends Error {
  readonly response: Pick<Response, 'status' | 'headers'>;

  constructor({ status, headers }: Response) {
    super(`HTTP ${status}`);
    this.response = { status, headers };
  }
}

/** A variable that goes into a header. Node's own complaint about a bad one would quote it. */
export function headerVariable({ terraformVariables }: Settings, name: string): string | undefined {
  const value = terraformVariables[name]?.trim() || undefined;
  if (value === undefined || /^[!-~]+$/.test(value)) return value;
  throw new Unreadable(
    'no-credentials',
    `${name} holds a space, a line break or a special character.`,
    'Set it again.',
  );
}

export function requireSecure(url: URL): URL {
  if (isSecure(url)) return url;
  throw new Unreadable('unreadable', `Reading it would take unencrypted HTTP to ${url.host}.`, 'Use https://.');
}

/** A GET that follows redirects. Once one leaves the first origin, the headers are no longer sent. */
export async function get(start: URL, headers: Record<string, string>, signal: AbortSignal): Promise<Response> {
  let url = start;
  let hasLeft = false;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    hasLeft ||= url.origin !== start.origin;
    const response = await fetch(requireSecure(url), { headers: hasLeft ? {} : headers, redirect: 'manual', signal });
    const location = response.headers.get('location');
    if (!location || !REDIRECTS.includes(response.status)) return response;
    await response.body?.cancel();
    url = linkedUrl(location, url);
  }
  throw new Unreadable('unreadable', `It redirects more than ${MOST_REDIRECTS} times.`, 'Check the address.');
}

/** An address that a server gave. Such a link is often a secret itself, so it appears in no message. */
export function linkedUrl(link: string, base: URL): URL {
  const url = link && URL.canParse(link, base.href) ? new URL(link, base) : undefined;
  if (url && !url.username && !url.password) return url;
  throw new Unreadable('unreadable', `${base.host} gave no usable link to it.`, 'Check the address and any proxy.');
}

export async function requireOk(response: Response): Promise<Response> {
  if (response.ok) return response;
  await response.body?.cancel();
  throw new HttpError(response);
}

export function bytesOf({ body }: Response): Readable {
  return body ? Readable.fromWeb(body) : Readable.from([]);
}

/** Why a request failed. `refusals` are the backend's own explanations, by status. */
export function requestCause(error: unknown, host: string, refusals: Record<number, Cause>): Cause {
  if (error instanceof Unreadable) return error.why;
  if (isBug(error)) return bugCause(error);
  const later = `Try again. If it lasts, check ${host} and the network.`;
  if (error instanceof DeadlinePassed) return deadlineCause(host);
  if (isTimeout(error)) {
    const advice = `${later} For a large state, raise GKE_PARITY_TIMEOUT.`;
    return { code: 'timeout', reason: `${host} did not answer in time.`, advice };
  }
  const status = statusOf(error);
  if (status === 429)
    return { code: 'rate-limited', reason: `${host} is limiting the rate of requests.`, advice: 'Audit less often.' };
  if (status)
    return refusals[status] ?? { code: 'unavailable', reason: `${host} answered HTTP ${status}.`, advice: later };
  const code = rawText(dig(error, ['cause', 'code'])) || rawText(dig(error, ['name']));
  const advice = /CERT|SIGNATURE/.test(code) ? 'For a private certificate authority, set NODE_EXTRA_CA_CERTS.' : later;
  return { code: 'unavailable', reason: `${host} gave no usable answer (${code}).`, advice };
}

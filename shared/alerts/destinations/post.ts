// One POST to a destination. The address or the body holds a secret, so an error repeats neither of them, nor the answer.
import { unescape } from 'node:querystring';
import { dig, rawText } from '../../base/json.ts';
import { backoff, call } from '../../io/call.ts';
import { DeadlinePassed, isTimeout, statusOf } from '../../io/failure.ts';
import type { Run } from '../../io/run.ts';
import { DeliveryError } from '../destination.ts';
import type { Post } from './type.ts';

/** These are about one body, and the next may do better. */
const ABOUT_THE_BODY = [400, 413, 422];
const NEVER_CONNECTED = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN)$|CERT/;

function codeOf(error: unknown): string {
  return /^[A-Z_]+$/.exec(rawText(dig(error, ['cause', 'code'])))?.[0] ?? '';
}

function whatHappened(error: unknown, variable: string): string {
  const status = statusOf(error);
  if (isTimeout(error) || error instanceof DeadlinePassed) return 'It did not answer in time.';
  if (status === undefined) return `It gave no answer${codeOf(error) && ` (${codeOf(error)})`}.`;
  if (status < 400)
    return `It answered HTTP ${status}, and a redirect is not followed. Put the final address in ${variable}.`;
  return `It answered HTTP ${status}.${status < 500 && status !== 429 ? ` Check ${variable}.` : ''}`;
}

export interface Addressee {
  name: string;
  variable: string;
  isIdempotent: boolean;
}

export async function post(run: Run, { name, variable, isIdempotent }: Addressee, { url, body }: Post): Promise<void> {
  const address = Object.assign(new URL(url), { username: '', password: '' });
  const signIn =
    url.username + url.password && Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const headers = {
    'Content-Type': 'application/json',
    'User-Agent': 'gke-parity',
    ...(signIn && { Authorization: `Basic ${signIn}` }),
  };
  const attempt = async (signal: AbortSignal): Promise<void> => {
    const response = await fetch(address, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
      redirect: 'manual',
      signal,
    });
    await response.body?.cancel();
    if (!response.ok) throw Object.assign(new Error('Refused'), { response });
  };
  let mayHaveArrived = false;
  const pause = (error: unknown, attempts: number): number | undefined => {
    const status = statusOf(error);
    const isUnanswered = status === undefined && !NEVER_CONNECTED.test(codeOf(error));
    mayHaveArrived ||= isUnanswered || (status ?? 0) >= 500;
    return isUnanswered && !isIdempotent ? undefined : backoff(error, attempts);
  };
  try {
    await call(run, name, attempt, { pause });
  } catch (error) {
    const failure = new DeliveryError(
      `An alert did not reach ${name}. ${whatHappened(error, variable)} The next run tries again.`,
    );
    throw Object.assign(failure, {
      mayHaveArrived,
      holdsUp: ABOUT_THE_BODY.includes(statusOf(error) ?? 0) ? undefined : 'all',
    });
  }
}

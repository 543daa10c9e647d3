import pLimit, { type LimitFunction } from 'p-limit';
import pRetry from 'p-retry';
import { SECOND } from '../base/clock.ts';
import { DeadlinePassed, isPassing, isRateLimit, isTimeout, retryAfter, TimedOut } from './failure.ts';
import { type Run, timeLeft } from './run.ts';

export interface CallOptions {
  /** In place of the usual time for one attempt. */
  timeout?: number;
  /** How long to wait before trying again, or undefined when that cannot help. */
  pause?: (error: unknown, attempt: number) => number | undefined;
}

/** Calls under way at once, by service. A run makes a few per project, which is far below each API's quota for a minute. */
const CONCURRENCY: Record<string, number> = {
  container: 32,
  compute: 32,
  storage: 32,
  resourceManager: 16,
  s3: 16,
  cloudquotas: 8,
  logging: 8,
};
const USUAL_CONCURRENCY = 4;

const queues = new Map<string, LimitFunction>();

function queueFor(service: string): LimitFunction {
  const queue = queues.get(service) ?? pLimit(CONCURRENCY[service] ?? USUAL_CONCURRENCY);
  queues.set(service, queue);
  return queue;
}

const ATTEMPTS = 4;

/** Quotas are counted by the minute, and the waits between these attempts add up to more than one. */
const RATE_LIMITED_ATTEMPTS = 7;

/** How long to wait before the next attempt, or undefined to give up. */
export function backoff(error: unknown, attempt: number): number | undefined {
  const attempts = isRateLimit(error) ? RATE_LIMITED_ATTEMPTS : ATTEMPTS;
  if (!isPassing(error) || attempt >= (isTimeout(error) ? 2 : attempts)) return undefined;
  // Cloud Storage takes one write a second to an object.
  const first = isRateLimit(error) ? SECOND : 200;
  return Math.max(first * 2 ** (attempt - 1), retryAfter(error)) * (1 + Math.random() / 4);
}

/** Not every client honours a timeout or a signal, so the wait is ended here. */
async function once<Result>(
  run: Run,
  timeout: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const left = timeLeft(run);
  if (left <= 0) throw new DeadlinePassed();
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_resolve, reject) => {
    const expire = (): void => {
      reject(left <= timeout ? new DeadlinePassed() : new TimedOut());
      controller.abort();
    };
    timer = setTimeout(expire, Math.min(left, timeout));
  });
  try {
    return await Promise.race([work(controller.signal), expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** One call to a service: queued, timed, and tried again where that can help, all inside the run's deadline. */
export function call<Result>(
  run: Run,
  service: string,
  work: (signal: AbortSignal) => Promise<Result>,
  { timeout = run.settings.timeout, pause = backoff }: CallOptions = {},
): Promise<Result> {
  const attempt = (): Promise<Result> => once(run, timeout, work);
  return pRetry(service === 'slack' ? attempt : () => queueFor(service)(attempt), {
    retries: Infinity,
    minTimeout: 0,
    // The run's clock does the waiting, so that a wait counts against its deadline.
    onFailedAttempt: async ({ error, attemptNumber }) => {
      const wait = pause(error, attemptNumber);
      if (wait === undefined || wait >= timeLeft(run)) throw error;
      await run.clock.sleep(wait);
    },
  });
}

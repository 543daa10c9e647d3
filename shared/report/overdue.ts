import { HOUR, MINUTE } from '../base/clock.ts';
import type { Past } from '../model/change.ts';

/** How long after the last run it is fair to say that audits have stopped. Two missed runs are not enough. */
export function overdueAfter(past?: Pick<Past, 'interval'>): number {
  return past?.interval === undefined ? 2 * HOUR : Math.max(3 * past.interval, 15 * MINUTE);
}

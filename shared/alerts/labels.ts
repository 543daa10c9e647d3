// The short phrases that alerts share.
import { DAY, HOUR, MINUTE } from '../base/clock.ts';
import { counted } from '../base/text.ts';
import type { Finding } from '../model/finding.ts';
import { heading, placeText } from '../report/finding-text.ts';

/** Such as "spot differs in acme/us-east1/web, pool main". */
export function labelOf(finding: Finding): string {
  return finding.cluster === null && finding.group === null
    ? heading(finding)
    : `${heading(finding)} in ${placeText(finding)}`;
}

/** Such as "45 minutes", "3 hours" or "14 days". */
export function durationText(milliseconds: number): string {
  if (milliseconds >= 2 * DAY) return counted(Math.floor(milliseconds / DAY), 'day');
  if (milliseconds >= 2 * HOUR) return counted(Math.floor(milliseconds / HOUR), 'hour');
  return counted(Math.floor(milliseconds / MINUTE), 'minute');
}

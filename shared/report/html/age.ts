// How old a report is. The page's script keeps this up to date, and a served page starts with it for readers without scripts.
import { Duration } from 'luxon';
import { DAY, HOUR } from '../../base/clock.ts';
import { overdueAfter } from '../overdue.ts';
import type { Presentable } from '../presentable.ts';
import { html, type Markup } from './markup.ts';
import { prose } from './parts.ts';

export function lengthText(milliseconds: number): string {
  const unit = (milliseconds >= 2 * DAY && 'days') || (milliseconds >= 2 * HOUR && 'hours') || 'minutes';
  const count = Math.round(Duration.fromMillis(milliseconds).as(unit));
  return `${count} ${count === 1 ? 'minute' : unit}`;
}

function staleAfter({ past, home }: Presentable): number {
  return home === 'latest' || home === 'stored' ? overdueAfter(past) : DAY;
}

function staleAdvice({ past, home, store }: Presentable): Markup {
  // A page from a bucket ends on an address that opens only itself, and only for a while.
  const newest = html`<a href="${store?.latestPage ?? (home === 'dated' ? '../latest.html' : 'latest.html')}">Open the newest report.</a>`;
  if (home !== 'latest' && home !== 'stored')
    return html`The fleet may have changed since. ${home === 'dated' && newest}`;
  const schedule = past?.interval === undefined ? '' : ` They ran every ${lengthText(past.interval)}.`;
  return html`${home === 'stored' ? html`${newest} If that is this one, audits` : 'Audits'} seem to have stopped.${schedule} Check the scheduled function's log.`;
}

/** The age in words, and the warning that shows once the report is too old to trust. */
export function ageOf(result: Presentable, at: string): { words: Markup; warning: Markup } {
  const { out_of_date: known } = result.report;
  const [age, limit] = [(result.now ?? 0) - Date.parse(at), known ? -Infinity : staleAfter(result)];
  const words = html`<span data-age>${age >= 0 && `${lengthText(age)} ago`}</span>`;
  const warning = html`
    <p class="notice critical" id="stale" role="alert" data-at="${at}" data-limit-ms="${limit}"${age <= limit && html` hidden`}>
      ${known ? html`<b>▲ ${prose(known)}</b>` : html`<b>▲ This report is out of date: it is from ${words}.</b> ${staleAdvice(result)}`}
    </p>`;
  return { words, warning };
}

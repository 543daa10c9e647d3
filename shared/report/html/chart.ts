// Open findings over time, as stacked bars.
import { DAY, isoTime } from '../../base/clock.ts';
import { counted } from '../../base/text.ts';
import { timeText } from '../../base/time-text.ts';
import type { Past, TrendPoint } from '../../model/change.ts';
import { html, type Markup } from './markup.ts';

const BARS = 60;
const HEIGHT = 60;
const LONGEST_SPAN = 30 * DAY;
const STACK = ['critical', 'warning', 'info'] as const;

/** A bar that is this many times the usual one is cut off, so that a spike leaves the others legible. */
const MOST_TIMES_USUAL = 4;

interface Bar extends TrendPoint {
  isAudited: boolean;
}

function total({ critical, warning, info }: TrendPoint): number {
  return critical + warning + info;
}

/** Each bar has the worst moment of its period, so that a short incident is not lost. */
function barsOf({ trend, pauses = [] }: Past, start: number, end: number): Bar[] {
  const times = trend.map(({ at }) => Date.parse(at));
  const edge = (index: number): number => start + ((end - start) * index) / BARS;
  return Array.from({ length: BARS }, (_bar, index) => {
    const [from, to] = [edge(index), edge(index + 1)];
    const during = trend.filter((_point, at) => (times[at] ?? 0) <= to && (times[at + 1] ?? Infinity) > from);
    const worst = during.reduce((a, b) => ((b.critical - a.critical || total(b) - total(a)) > 0 ? b : a));
    return {
      ...worst,
      at: isoTime(from),
      blind_spots: Math.max(...during.map(({ blind_spots }) => blind_spots)),
      isAudited: !pauses.some((pause) => Date.parse(pause.from) < from && Date.parse(pause.to) > to),
    };
  });
}

function barText({ at, critical, warning, info, blind_spots, isAudited }: Bar): string {
  const counts = `${critical} critical, ${counted(warning, 'warning')}, ${counted(info, 'note')}`;
  const known = blind_spots > 0 ? `at least ${counts}; not everything was read` : counts;
  return `${timeText(at)}: ${isAudited ? known : 'no audit'}`;
}

function barShape(bar: Bar, index: number, ceiling: number): Markup {
  const rectangle = (tone: string, y: number, height: number): Markup =>
    html`<rect class="${tone}" x="${index * 10}" y="${y.toFixed(1)}" width="8" height="${height.toFixed(1)}"/>`;
  const title = html`<title>${barText(bar)}</title>`;
  if (!bar.isAudited) return html`<g>${title}${rectangle('unaudited', 0, HEIGHT + 6)}</g>`;
  let top = HEIGHT;
  const stack = STACK.filter((tone) => bar[tone] > 0).map((tone) => {
    const height = Math.min(top, Math.max(2, (bar[tone] / Math.max(ceiling, total(bar))) * HEIGHT));
    top -= height;
    return rectangle(tone, top, height);
  });
  // What was not read may have had any number of findings, so the room above the bar is not left empty.
  const isBlind = bar.blind_spots > 0;
  return html`<g>${title}${isBlind && rectangle('unread', 0, HEIGHT)}${stack}${total(bar) > ceiling && rectangle('cut', 6, 3)}${rectangle(isBlind ? 'incomplete' : 'base', HEIGHT + 2, 4)}</g>`;
}

export function chartOf(past: Past, until: string): Markup | false {
  const end = Date.parse(until);
  const start = Math.max(Date.parse(past.trend[0]?.at ?? until), end - LONGEST_SPAN);
  if (start >= end) return false;
  const bars = barsOf(past, start, end);
  const totals = bars.flatMap((bar) => (bar.isAudited && total(bar)) || []).sort((a, b) => a - b);
  const most = totals.at(-1) ?? 0;
  const ceiling = Math.min(most, Math.max(10, MOST_TIMES_USUAL * (totals[Math.floor(totals.length / 2)] ?? 0)));
  const notes = [
    bars.some(({ blind_spots }) => blind_spots > 0) && ['unread', 'partly read, so maybe more'],
    bars.some(({ isAudited }) => !isAudited) && ['unaudited', 'no audit'],
  ].filter((note) => note !== false);
  const key = [...STACK.map((tone) => [tone, tone === 'info' ? 'note' : tone]), ...notes];
  const scale = `peak ${most}${ceiling < most ? `; bars are cut at ${ceiling}` : ''}`;
  const label = [`Open findings over time, ${scale}`, ...notes.map(([, words]) => `some periods: ${words}`)].join('; ');
  return html`
    <figure class="chart">
      <figcaption><span><b>Open findings</b>, ${scale}</span><span>${key.map(([tone, word]) => html`<span><i class="${tone}"></i>${word}</span>`)}</span></figcaption>
      <svg viewBox="0 0 ${BARS * 10 - 2} ${HEIGHT + 6}" preserveAspectRatio="none" role="img" aria-label="${label}">${bars.map((bar, index) => barShape(bar, index, ceiling))}</svg>
      <p><span>${timeText(isoTime(start))}</span><span>${timeText(until)}</span></p>
    </figure>`;
}

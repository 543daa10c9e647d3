// Open findings over time, as stacked bars.
import { DAY, isoTime } from '../../base/clock.ts';
import { counted } from '../../base/text.ts';
import { timeText } from '../../base/time-text.ts';
import type { TrendPoint } from '../../model/change.ts';
import { html, type Markup } from './markup.ts';

const BARS = 60;
const HEIGHT = 60;
const LONGEST_SPAN = 30 * DAY;
const STACK = ['critical', 'warning', 'info'] as const;

function total({ critical, warning, info }: TrendPoint): number {
  return critical + warning + info;
}

/** Each bar has the worst moment of its period, so that a short incident is not lost. */
function barsOf(trend: TrendPoint[], start: number, end: number): TrendPoint[] {
  const times = trend.map(({ at }) => Date.parse(at));
  const edge = (index: number): number => start + ((end - start) * index) / BARS;
  return Array.from({ length: BARS }, (_bar, index) => {
    const during = trend.filter(
      (_point, at) => (times[at] ?? 0) <= edge(index + 1) && (times[at + 1] ?? Infinity) > edge(index),
    );
    const worst = during.reduce((a, b) => ((b.critical - a.critical || total(b) - total(a)) > 0 ? b : a));
    return {
      ...worst,
      at: isoTime(edge(index)),
      blind_spots: Math.max(...during.map(({ blind_spots }) => blind_spots)),
    };
  });
}

function barText({ at, critical, warning, info, blind_spots }: TrendPoint): string {
  return `${timeText(at)}: ${critical} critical, ${counted(warning, 'warning')}, ${counted(info, 'note')}${blind_spots > 0 ? ', incomplete' : ''}`;
}

export function chartOf(trend: TrendPoint[], until: string): Markup | false {
  const end = Date.parse(until);
  const start = Math.max(Date.parse(trend[0]?.at ?? until), end - LONGEST_SPAN);
  if (start >= end) return false;
  const bars = barsOf(trend, start, end);
  const most = Math.max(...bars.map(total));
  const shapes = bars.map((bar, index) => {
    let top = HEIGHT;
    const rectangle = (tone: string, y: number, height: number): Markup =>
      html`<rect class="${tone}" x="${index * 10}" y="${y.toFixed(1)}" width="8" height="${height.toFixed(1)}"/>`;
    const stack = STACK.filter((tone) => bar[tone] > 0).map((tone) => {
      const height = (bar[tone] / most) * HEIGHT;
      top -= height;
      return rectangle(tone, top, height);
    });
    return html`<g><title>${barText(bar)}</title>${stack}${rectangle(bar.blind_spots > 0 ? 'incomplete' : 'base', HEIGHT + 2, 4)}</g>`;
  });
  const key = [...STACK.map((tone) => [tone, tone === 'info' ? 'note' : tone]), ['incomplete', 'blind spot']];
  return html`
    <figure class="chart" data-views="overview">
      <figcaption><span><b>Open findings</b>, at most ${most}</span><span>${key.map(([tone, word]) => html`<i class="${tone}"></i>${word}`)}</span></figcaption>
      <svg viewBox="0 0 ${BARS * 10 - 2} ${HEIGHT + 6}" preserveAspectRatio="none" role="img" aria-label="Open findings over time, at most ${most}">${shapes}</svg>
      <p><span>${timeText(isoTime(start))}</span><span>${timeText(until)}</span></p>
    </figure>`;
}

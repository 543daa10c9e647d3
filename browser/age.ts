// Keeps the report's age true while the page is open, and reloads /latest.
import { all, one } from './dom.ts';

const MINUTE = 60_000;
const RELOAD_AFTER = 5 * MINUTE;

/** How long after the last key, click or scroll a reload waits. It would lose a reason that is being typed. */
const PATIENCE = { reading: MINUTE / 2, typing: 10 * MINUTE };

function showAge(mayWarn: boolean): void {
  const stale = one('#stale');
  const age = Date.now() - Date.parse(stale.dataset.at ?? '');
  if (age < 0) return;
  const minutes = age / MINUTE;
  const [length, unit] =
    minutes >= 2880 ? [1440, 'day' as const] : minutes >= 120 ? [60, 'hour' as const] : [1, 'minute' as const];
  const words = new Intl.RelativeTimeFormat('en').format(-Math.round(minutes / length), unit);
  for (const part of all('[data-age]')) part.textContent = words;
  if (mayWarn) stale.hidden = age <= Number(stale.dataset.limitMs);
  if (!stale.hidden && !document.title.startsWith('Out of date')) document.title = `Out of date. ${document.title}`;
}

export function watchAge(reload?: () => void): void {
  const loaded = Date.now();
  let touched = 0;
  for (const type of ['keydown', 'pointerdown', 'wheel', 'input'])
    addEventListener(type, () => (touched = Date.now()), { passive: true });
  showAge(true);
  setInterval(() => {
    // A page that reloads is old because it has not done so yet, which says nothing of the audits.
    showAge(!reload);
    const isTyping = all<HTMLInputElement>('[name=reason]').some(({ value }) => value);
    const isIdle = Date.now() - touched >= PATIENCE[isTyping ? 'typing' : 'reading'];
    if (Date.now() - loaded >= RELOAD_AFTER && isIdle) reload?.();
  }, MINUTE / 2);
}

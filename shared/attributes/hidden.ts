import { createHash } from 'node:crypto';
import { mapOf, type Reading } from '../model/fleet.ts';
import { maskings, type Named } from './own-names.ts';

const PREFIX = 'hidden:';

/** How much of a digest a report shows: enough to notice a change, and too little to confirm a guess at a strong secret. */
export const PINNED_DIGITS = 4;

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

/** Replaces a possible secret by short digests. The first is of the text, and the rest are of it with own names masked. */
export function hide(text: string, named?: Named): string {
  const texts = new Set([text, ...(named ? maskings(text, named) : [])]);
  return PREFIX + [...texts].map(digest).join(',');
}

export function isHidden(text: string): boolean {
  return text.startsWith(PREFIX);
}

export function digestsOf(hidden: string): string[] {
  return hidden.slice(PREFIX.length).split(',');
}

/** Whether two texts are the same, when either or both may be hidden. A waiver has only the start of a digest. */
export function isSameOrHidden(a: string, b: string): boolean {
  if (a === b || !(isHidden(a) || isHidden(b))) return a === b;
  const [left = '', right = ''] = [a, b].map((text) => (isHidden(text) ? digestsOf(text)[0] : digest(text)));
  const digits = Math.min(left.length, right.length);
  return digits >= PINNED_DIGITS && left.slice(0, digits) === right.slice(0, digits);
}

/** Kept beside the model, and not in it, so that nothing can print or store them. */
const plainMaps = new WeakMap<object, Record<string, string>>();

export function keepPlain(hidden: object, plain: Record<string, string>): void {
  plainMaps.set(hidden, plain);
}

/** The labels as they were read, for selectors to match. In a snapshot, hidden values stay hidden. */
export function plainLabels(labels: Reading): Record<string, string> {
  return plainMaps.get(mapOf(labels)) ?? mapOf(labels);
}

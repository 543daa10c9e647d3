import { closest, distance } from 'fastest-levenshtein';
import { listed } from '../base/text.ts';

/** The end of a message about a name that is not among the valid ones. */
export function suggestion(name: string, valid: string[]): string {
  if (valid.length === 0) return '';
  const typed = name.slice(0, 100).toLowerCase();
  const nearest = closest(typed, valid);
  const isClose = distance(typed, nearest) <= Math.max(2, typed.length / 3);
  const longer = valid.filter((each) => each.includes(typed)).sort((a, b) => a.length - b.length)[0];
  if (!isClose && valid.length <= 14) return `; valid here: ${listed(valid, 14)}`;
  return `; did you mean "${isClose ? nearest : (longer ?? nearest)}"?`;
}

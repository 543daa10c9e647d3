// A part of a file that has the wrong type would read as empty or as off, and could pass a rule. These refuse it.
import { isRecord, type Raw } from '../base/json.ts';
import { Unreadable } from '../model/blind-spot.ts';

export function wrongShape(what: string, shape: string): Unreadable {
  return new Unreadable('unreadable', `${what} is not ${shape}.`, 'Save it again, without editing it.');
}

/** A list that is left out is empty. */
export function recordsIn(raw: unknown, what: string): Raw[] {
  const items = raw ?? [];
  if (Array.isArray(items) && items.every(isRecord)) return items;
  throw wrongShape(what, 'a list of objects');
}

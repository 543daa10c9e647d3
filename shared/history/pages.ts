// Reads the history a day at a time, and stops when a page of the answer is full.
import { BadQuery } from '../base/errors.ts';
import type { Change } from '../model/change.ts';
import type { Day } from './change-days.ts';

const READ_AHEAD = 16;

export interface Part {
  /** Parts are in the order of their names. Changes are only ever added to the end of one. */
  name: string;
  read(): Promise<Day>;
}

export interface Paging {
  /** An earlier answer's `next_page`. */
  page?: string;
  limit?: number;
  /** Of the changes as compact JSON. */
  mostCharacters?: number;
  /** Fill the page from the newest change back. It is still given oldest first. */
  newestFirst?: boolean;
}

function positionOf(page: string): [part: string, at: number] {
  const [, part, at] = /^(\d{4}-\d\d-\d\d[a-z]?)_(\d+)$/.exec(page) ?? [];
  if (part === undefined) throw new BadQuery('page must be the `next_page` of an earlier answer');
  return [part, Number(at)];
}

export async function pageOf(
  all: Part[],
  filterFor: (day: Day) => (change: Change) => boolean,
  { page, limit = Infinity, mostCharacters = Infinity, newestFirst }: Paging,
): Promise<{ changes: Change[]; next_page?: string }> {
  const [firstPart, firstAt] = page === undefined ? [] : positionOf(page);
  const inOrder = <Item>(items: Item[]): Item[] => (newestFirst ? items.toReversed() : items);
  const isPassed = <Place extends string | number>(place: Place, first?: Place): boolean =>
    first !== undefined && (newestFirst ? place > first : place < first);
  const parts = inOrder(all).filter(({ name }) => !isPassed(name, firstPart));
  const changes: Change[] = [];
  let characters = 0;
  while (parts.length > 0) {
    const batch = parts.splice(0, READ_AHEAD);
    for (const [name, day] of await Promise.all(batch.map(async (part) => [part.name, await part.read()] as const))) {
      const isWanted = filterFor(day);
      for (const [at, change] of inOrder([...day.changes.entries()])) {
        if ((name === firstPart && isPassed(at, firstAt)) || !isWanted(change)) continue;
        if (changes.length >= limit || characters >= mostCharacters)
          return { changes: inOrder(changes), next_page: `${name}_${at}` };
        changes.push(change);
        if (mostCharacters < Infinity) characters += JSON.stringify(change).length;
      }
    }
  }
  return { changes: inOrder(changes) };
}

// Sorts cells into classes in which every two agree. Agreement is not transitive: `build` may be a constant or an own
// name, and a pool without GPUs agrees with GPU pools that differ in GKE's taint. So a cell can be in several classes.
import { identical, withoutOwnNames } from '../attributes/compare.ts';
import { inOwnNames } from '../attributes/own-names.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { taintsOfHardware } from '../gke/hardware.ts';
import { resourceOf } from '../model/fleet.ts';
import { agree, type Cell, isUniform } from './cells.ts';
import type { Member } from './members.ts';

export interface Class {
  cells: Cell[];
  /** The clusters that have a voting cell in it. */
  voters: Set<Member>;
  /** Cells that stand for all of them, voters first. */
  witnesses: Cell[];
}

/** These keep the work in step with the number of cells. Up to six cells, and sixteen values, they leave nothing out. */
const MOST_GROWN = 16;
const MOST_WITNESSES = 24;
const MOST_WITNESSES_OF_A_FORM = 6;

/** Cells with the same form agree. */
function formOf(attribute: Attribute, { value, peer }: Cell): unknown {
  const masked = withoutOwnNames(attribute, value, peer.place);
  return typeof masked === 'object' ? JSON.stringify(masked) : masked;
}

/** Cells with the same text agree with the same others, own names apart. */
function textOf({ addedFor }: Attribute, { value, peer }: Cell): string {
  return JSON.stringify([value, addedFor && taintsOfHardware(resourceOf(peer.place).values)]);
}

/** The form, with each cell of the other forms that agrees with all that are in by then. */
function grown(attribute: Attribute, seed: Cell[], others: Cell[][]): Omit<Class, 'voters'> {
  const cells: Cell[] = [];
  const witnesses: Cell[] = [];
  for (const form of [seed, ...others.filter((each) => each !== seed)]) {
    const earlier = form === seed ? [] : [...witnesses];
    const texts = new Set<string>();
    for (const cell of form) {
      if (!earlier.every((witness) => agree(attribute, cell, witness))) continue;
      cells.push(cell);
      if (texts.size === MOST_WITNESSES_OF_A_FORM || witnesses.length === MOST_WITNESSES) continue;
      const text = textOf(attribute, cell);
      if (!texts.has(text) || cells.length <= MOST_WITNESSES_OF_A_FORM) witnesses.push(cell);
      texts.add(text);
    }
  }
  return { cells, witnesses };
}

/** Most voters first, and then most cells. */
export function classesOf(attribute: Attribute, cells: Cell[], isVoter: (cell: Cell) => boolean): Class[] {
  const votersOf = (some: Cell[]): Set<Member> => new Set(some.filter(isVoter).map(({ peer }) => peer.member));
  const strongest = (a: Omit<Class, 'witnesses'>, b: Omit<Class, 'witnesses'>): number =>
    b.voters.size - a.voters.size || b.cells.length - a.cells.length;
  const forms = [...groupedBy(cells, (cell) => formOf(attribute, cell)).values()]
    .map((same) => ({ cells: same, voters: votersOf(same) }))
    .sort(strongest)
    .map((form) => form.cells);
  const classes: Class[] = [];
  const placed = new Set<Cell>();
  for (const form of forms) {
    if (form.every((cell) => placed.has(cell))) continue;
    const found = grown(attribute, form, classes.length < MOST_GROWN ? forms : []);
    for (const cell of forms.length > 1 ? found.cells : []) placed.add(cell);
    classes.push({ ...found, voters: votersOf(found.cells) });
  }
  return classes.sort(strongest);
}

export function areOneClass(attribute: Attribute, cells: Cell[]): boolean {
  const [first] = cells as [Cell];
  const isRenamed = ({ value, peer }: Cell): boolean =>
    identical(value, inOwnNames(first.value, first.peer.place, peer.place));
  if (isUniform(cells) || (attribute.holdsNames && cells.every(isRenamed))) return true;
  return cells.every((cell) => agree(attribute, cell, first)) && classesOf(attribute, cells, () => false).length === 1;
}

/** The votes by which the first class leads. One that has the same voters and fewer cells is no rival. */
export function leadOf([first, ...others]: Class[]): number {
  if (!first) return 0;
  const isWithin = ({ cells, voters }: Class): boolean =>
    cells.length < first.cells.length && [...voters].every((member) => first.voters.has(member));
  return first.voters.size - (others.find((other) => !isWithin(other))?.voters.size ?? 0);
}

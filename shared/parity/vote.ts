// The standard of a column is its settled value, or else the references', or else the commonest, among the cells that have no flaw.
import type { Attribute } from '../attributes/types.ts';
import { agree, type Cell, type Flaw, isOpen, type Outcome, type Standard, UNKNOWN_VALUE } from './cells.ts';
import { areOneClass, type Class, classesOf, leadOf } from './classes.ts';
import { clusterCount } from './peers.ts';

export interface Ballot {
  attribute: Attribute;
  /** Every cell of the column. The open ones are judged. */
  cells: Cell[];
  /** How many clusters may have a cell that was not seen. */
  unread: number;
  /** The reference may be among them. */
  isReferenceUnread: boolean;
  flawOf: (cell: Cell) => Flaw | undefined;
  /** For a reference that was changed by hand, its cell as its state has it. */
  recorded?: (cell: Cell) => Cell | undefined;
  /** Asked only where the open cells disagree. */
  recall?: (open: Cell[]) => Recollection | undefined;
}

export interface Recollection {
  /** The settled value. */
  cell: Cell;
  /** The cells whose value a promotion has brought. */
  promoted: Set<Cell>;
}

const UNKNOWN_PEERS: Outcome = { is: 'unknown', cause: 'its peers' };

export function isReference({ peer }: Cell): boolean {
  return peer.member.isReference;
}

function mark(cells: Cell[], outcome: Outcome): void {
  for (const cell of cells) cell.outcome = outcome;
}

function standardOf({ cells, unread, isReferenceUnread }: Ballot, agreeing: Cell[], lead: number): Standard {
  const references = agreeing.filter(isReference);
  const isOfReferences = references.length > 0;
  const lacksReference = isReferenceUnread || cells.some((cell) => isReference(cell) && cell.outcome === UNKNOWN_VALUE);
  return {
    cells: isOfReferences ? [...references, ...agreeing.filter((cell) => !isReference(cell))] : agreeing,
    votes: clusterCount((isOfReferences ? references : agreeing).map(({ peer }) => peer)),
    isOfReferences,
    isCertain: isOfReferences || (!lacksReference && lead > unread),
  };
}

/** To agree with a standard that may be the wrong one proves nothing. */
function agreement(standard: Standard): Outcome {
  return standard.isCertain ? { is: 'agrees', standard } : UNKNOWN_PEERS;
}

/** Each cell is on one side only: that of its largest class. */
function sidesOf(attribute: Attribute, cells: Cell[]): Cell[][] {
  const left = new Set(cells);
  return classesOf(attribute, cells, () => true)
    .map((each) => each.cells.filter((cell) => left.delete(cell)))
    .filter(({ length }) => length > 0);
}

function flawsIn({ flawOf, recorded }: Ballot, cells: Cell[]): Map<Cell, Flaw> {
  const flaws = new Map<Cell, Flaw>();
  for (const cell of cells) {
    const flaw = flawOf(cell);
    const before = flaw === 'drift' && isReference(cell) ? recorded?.(cell) : undefined;
    if (before) Object.assign(cell, before);
    else if (flaw) flaws.set(cell, flaw);
  }
  return flaws;
}

function holdTo(standard: Standard, { witnesses }: Class, attribute: Attribute, open: Cell[]): void {
  const agrees = agreement(standard);
  mark(standard.cells, agrees);
  const [model] = standard.cells as [Cell];
  for (const cell of open.filter(isOpen)) {
    const from = [model, ...witnesses].find((each) => !agree(attribute, cell, each));
    cell.outcome = from ? { is: 'differs', standard, from } : agrees;
  }
}

function decide(ballot: Ballot, open: Cell[]): void {
  const { attribute } = ballot;
  const past = ballot.recall?.(open);
  const flaws = flawsIn(ballot, open);
  const sound = open.filter((cell) => !flaws.has(cell));
  if (past) {
    mark(
      sound.filter((cell) => past.promoted.has(cell)),
      { is: 'promoted' },
    );
    const holders = sound.filter((cell) => isOpen(cell) && agree(attribute, cell, past.cell));
    const [first] = classesOf(attribute, holders.length > 0 ? holders : [past.cell], () => true) as [Class];
    const votes = holders.length > 0 ? first.voters.size : 0;
    return holdTo(
      { cells: first.cells, votes, isOfReferences: false, isSettled: true, isCertain: true },
      first,
      attribute,
      open,
    );
  }
  const classes = classesOf(attribute, sound, sound.some(isReference) ? isReference : () => true);
  const [first] = classes;
  const objects = (cell: Cell): boolean => first?.witnesses.some((each) => !agree(attribute, cell, each)) ?? false;
  const held = open.filter((cell) => flaws.get(cell) === 'waived tie');
  // A value that no side of a waived tie has is one more side, and no standard.
  const isNewSide = held.length > 0 && !first?.cells.some(isReference) && held.every(objects);
  const lead = leadOf(classes);
  if (first && lead > 0 && !isNewSide) return holdTo(standardOf(ballot, first.cells, lead), first, attribute, open);
  for (const [cell, by] of flaws) cell.outcome = { is: 'governed', by };
  const sides = sidesOf(attribute, [...sound, ...held]);
  if (sides.length > 1) mark(sides.flat(), { is: 'tied', sides });
}

/** Gives each of the `open` cells its outcome. */
export function vote(ballot: Ballot, open = ballot.cells.filter(isOpen)): void {
  const clusters = clusterCount(open.map(({ peer }) => peer));
  if (clusters < 2) {
    if (ballot.unread > 0 || ballot.cells.some(({ outcome }) => outcome === UNKNOWN_VALUE)) mark(open, UNKNOWN_PEERS);
  } else if (areOneClass(ballot.attribute, open)) {
    mark(open, agreement(standardOf(ballot, open, clusters)));
  } else {
    decide(ballot, open);
  }
}

// Puts sets of pools together, at most one pool of a cluster to a row, so that the fewest settings differ in all.
import { munkres } from 'munkres';
import { CATALOGUE } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { agree, attributesThatVary, type Cell, isOpen, readColumns } from './cells.ts';
import type { Member } from './members.ts';
import type { Comparison, Peer } from './peers.ts';
import type { Rollouts } from './rollouts.ts';

export type Distance = (a: Peer, b: Peer) => number;

/** More than any two pools differ by, so that a pair is always better than none. */
const FAR = 1000;

/** A derived value follows from settings that are counted, or not compared. It only decides between equal choices. */
const DERIVED = 1 / 64;

/** A pool is measured against this many of a row's. */
const SAMPLE = 4;

const ALL_OF_POOLS: Comparison = {
  same: 'all',
  attributes: new Map(CATALOGUE.pool.attributes.flatMap((each) => (each.betweenPeers ? [[each.path, each]] : []))),
  exceptions: new Map(),
};

/** How many compared settings two of these pools differ in. Nothing is read until it is asked. */
export function distanceAmong(rollouts: Rollouts, peers: Peer[]): Distance {
  // A role with no `same` still needs rows, for `expect: reference`.
  const measured = new Map(
    peers.map((peer) => [peer, peer.comparison.same ? peer : { ...peer, comparison: ALL_OF_POOLS }]),
  );
  const all = [...measured.values()];
  let columns: { attribute: Attribute; cellOf: Map<Peer, Cell> }[] | undefined;
  return (a, b) => {
    columns ??= attributesThatVary(all)
      .flatMap((attribute) => readColumns(rollouts, all, attribute))
      .map(({ attribute, cells }) => ({
        attribute,
        cellOf: new Map(cells.filter(isOpen).map((cell) => [cell.peer, cell])),
      }));
    let distance = 0;
    for (const { attribute, cellOf } of columns) {
      const [left, right] = [a, b].map((peer) => cellOf.get(measured.get(peer) as Peer));
      if (left && right && !agree(attribute, left, right)) distance += attribute.derived ? DERIVED : 1;
    }
    return distance;
  };
}

type Forming = Map<Member, Peer>;

/** Zero where the set cannot join the row. Between equal choices, the fuller row gains a little more. */
function gain(set: Peer[], row: Forming, distance: Distance): number {
  if (set.some(({ member }) => row.has(member))) return 0;
  const distances: number[] = [];
  for (const other of row.values()) {
    for (const peer of set.slice(0, SAMPLE)) distances.push(distance(peer, other));
    if (distances.length >= SAMPLE) break;
  }
  const finite = distances.filter(Number.isFinite);
  if (finite.length === 0) return 0;
  return set.length * (FAR - finite.reduce((sum, each) => sum + each) / finite.length) + row.size / FAR ** 2;
}

/**
 * Each cluster's sets get the best assignment to the rows of those before it, and then once more to the rows of all the
 * others. For two clusters that is exact. A set's first pool says whose it is, so the sets must come in a fixed order.
 */
export function paired(sets: Peer[][], distance: Distance): Peer[][] {
  if (sets.length < 2) return sets;
  const turns = [...groupedBy(sets, ([first]) => first?.member).values()];
  const rows = new Set<Forming>();
  const rowOf = new Map<Peer[], Forming>();
  const seat = (own: Peer[][]): void => {
    for (const set of own) {
      const row = rowOf.get(set);
      for (const { member } of set) row?.delete(member);
      if (row?.size === 0) rows.delete(row);
    }
    const offered = [...rows];
    const gains = own.map((set) => offered.map((row) => gain(set, row, distance)));
    const chosen = new Map(munkres(gains.map((each) => each.map((amount) => -amount))));
    for (const [at, set] of own.entries()) {
      const choice = chosen.get(at) ?? -1;
      const row = (gains[at]?.[choice] && offered[choice]) || new Map<Member, Peer>();
      for (const peer of set) row.set(peer.member, peer);
      rows.add(row);
      rowOf.set(set, row);
    }
  };
  turns.forEach(seat);
  if (rows.size > 1 && turns.length > 2) turns.forEach(seat);
  return [...groupedBy(sets, (set) => rowOf.get(set)).values()].map((same) => same.flat());
}

// The table's columns and cells. A cell is read once: the value in effect, as it will be after any rollout.
import { entryOf, POOLS, read } from '../attributes/catalogue.ts';
import { alike, betweenPeers, identical, pathsThatVary } from '../attributes/compare.ts';
import { anonymous } from '../attributes/own-names.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import type { RuleRef } from '../matrix/types.ts';
import { mapOf, type Reading, resourceOf, UNKNOWN, type Value } from '../model/fleet.ts';
import { compares, type Peer, type Row } from './peers.ts';
import { afterRollouts } from './rollout-values.ts';
import type { Rollouts } from './rollouts.ts';
import { columnFor, comparedWindow, WINDOW, WINDOW_SETTINGS, windowSettings } from './window.ts';

/** Why a value cannot be the standard. Each has a finding, or a waiver, of its own. */
export type Flaw = 'drift' | 'expect' | 'waiver' | 'waived tie';

export interface Standard {
  /** The cells that have the standard's value: a reference first, if one decides. */
  cells: Cell[];
  /** The references with that value or, where none decides, the clusters. */
  votes: number;
  isOfReferences: boolean;
  /** It is the last value that all agreed on. With no `votes`, its one cell is as it was then. */
  isSettled?: true;
  /** What was not read could not make another value the standard. */
  isCertain: boolean;
}

export type Outcome =
  | { is: 'agrees'; standard: Standard }
  | { is: 'differs'; standard: Standard; from: Cell }
  /** It has the new value of a promotion, which is the finding. */
  | { is: 'promoted' }
  | { is: 'tied'; sides: Cell[][] }
  /** With no line, no rule asks for it to be compared. */
  | { is: 'excepted'; by?: RuleRef }
  /** Another finding stands for it: about its switch, a missing or unmanaged pool, or a flaw. */
  | { is: 'governed'; by: Flaw | 'switch' | 'pool' }
  | { is: 'unknown'; cause: 'its value' | 'its peers' }
  | { is: 'alone' };

export interface Cell {
  peer: Peer;
  value: Value | undefined;
  /** What reports show, where `value` is only a part of it: the map, the window's settings, or all the pools. */
  whole?: Value;
  /** Set if `value` is the one that the peer will have after this rollout. */
  rollout?: Rollout;
  outcome: Outcome;
}

/** An attribute of a row. A map has one more column for each key that varies, and `pools` one for each row of pools. */
export interface Column {
  attribute: Attribute;
  key?: string;
  /** For `pools`, the row whose presence it is about. */
  ofRow?: Row;
  cells: Cell[];
}

/** What a cell is until a vote has judged it. */
export const ALONE: Outcome = { is: 'alone' };
export const UNKNOWN_VALUE: Outcome = { is: 'unknown', cause: 'its value' };
const NOT_ASKED: Outcome = { is: 'excepted' };

export function excepted({ comparison: { exceptions } }: Peer, path: string): Outcome {
  return exceptions.has(path) ? { is: 'excepted', by: exceptions.get(path) } : NOT_ASKED;
}

export function agree(attribute: Attribute, a: Cell, b: Cell): boolean {
  return a.value === b.value || alike(attribute, a.value, b.value, betweenPeers(a.peer.place, b.peer.place));
}

/** The settings that a column is read from. */
export function settingsOf(attribute: Attribute): Attribute[] {
  return attribute === WINDOW ? WINDOW_SETTINGS : [attribute];
}

/** The cell that the peer has if its settings read like this. */
export function cellOf(peer: Peer, attribute: Attribute, readSetting: (setting: Attribute) => Reading): Cell {
  const whole = attribute === WINDOW ? windowSettings(readSetting) : readSetting(attribute);
  if (whole === UNKNOWN) return { peer, value: undefined, outcome: UNKNOWN_VALUE };
  return { peer, whole, value: attribute === WINDOW ? comparedWindow(peer, mapOf(whole)) : whole, outcome: ALONE };
}

function cellAfterRollouts(rollouts: Rollouts, peer: Peer, attribute: Attribute): Cell {
  let rollout: Rollout | undefined;
  const cell = cellOf(peer, attribute, (setting) => {
    const moved = afterRollouts(rollouts, peer.place, setting);
    rollout ??= moved?.rollout;
    return moved ? moved.value : read(peer.place, setting);
  });
  return { ...cell, rollout };
}

export function isUniform(cells: Cell[]): boolean {
  return cells.every(({ value }) => identical(value, cells[0]?.value));
}

export function isOpen({ outcome }: Cell): boolean {
  return outcome === ALONE;
}

function cellsOf(rollouts: Rollouts, peers: Peer[], attribute: Attribute): Cell[] {
  const cells = peers.map((peer): Cell => {
    if (settingsOf(attribute).some((setting) => compares(peer, setting)))
      return cellOf(peer, attribute, (setting) => read(peer.place, setting));
    return { peer, value: undefined, outcome: excepted(peer, attribute.path) };
  });
  if (rollouts.rolloutsOn.size === 0 || isUniform(cells.filter(isOpen))) return cells;
  return cells.map((cell) =>
    isOpen(cell) && rollouts.rolloutsOn.has(resourceOf(cell.peer.place))
      ? cellAfterRollouts(rollouts, cell.peer, attribute)
      : cell,
  );
}

/** One key of a map's cell, as a map of its own. That keeps the rules on keys with own names, and on those that GKE adds. */
export function keyCell(rollouts: Rollouts, { peer, whole, rollout }: Cell, attribute: Attribute, key: string): Cell {
  const [map, path] = [mapOf(whole), `${attribute.path}.${key}`];
  return {
    peer,
    whole,
    value: Object.hasOwn(map, key) ? { [key]: map[key] as string } : undefined,
    rollout: rollout && afterRollouts(rollouts, peer.place, entryOf(attribute, key))?.rollout,
    outcome: peer.comparison.exceptions.has(path) ? excepted(peer, path) : ALONE,
  };
}

/** Keys that differ only by own names share a column, unless one map has two of them. */
function keyColumns(rollouts: Rollouts, attribute: Attribute, cells: Cell[]): Column[] {
  const holders = new Map<string, Cell[]>();
  for (const cell of cells)
    for (const key in mapOf(cell.whole)) if (!holders.get(key)?.push(cell)) holders.set(key, [cell]);
  const maskedName = ([key, having]: [string, Cell[]]): string =>
    attribute.holdsNames && having.length < cells.length ? anonymous(key, (having[0] as Cell).peer.place) : key;
  const sets = [...groupedBy([...holders], maskedName).values()].flatMap((same) => {
    const all = same.flatMap(([, having]) => having);
    return same.length === 1 || new Set(all).size === all.length ? [same] : same.map((each) => [each]);
  });
  return sets.flatMap((same) => {
    const [[key, having]] = same as [[string, Cell[]]];
    const usual = mapOf(having[0]?.whole)[key];
    if (having.length === cells.length && having.every(({ whole }) => mapOf(whole)[key] === usual)) return [];
    const own = new Map(same.slice(1).flatMap(([other, theirs]) => theirs.map((cell) => [cell, other])));
    return [{ attribute, key, cells: cells.map((cell) => keyCell(rollouts, cell, attribute, own.get(cell) ?? key)) }];
  });
}

/** The attribute's columns, before any vote. */
export function readColumns(rollouts: Rollouts, peers: Peer[], attribute: Attribute): [Column, ...Column[]] {
  const cells = cellsOf(rollouts, peers, attribute);
  if (attribute.type !== 'map') return [{ attribute, cells }];
  const ofKeys = keyColumns(rollouts, attribute, cells.filter(isOpen));
  // What is left of the map is the same in all.
  for (const cell of cells) cell.value = undefined;
  return [{ attribute, cells }, ...ofKeys];
}

/** The compared attributes that are not plainly known and the same in all peers. */
export function attributesThatVary(peers: Peer[]): Attribute[] {
  const resources = peers.map(({ place }) => resourceOf(place));
  const [first] = peers as [Peer];
  const varying = new Set([...new Set(resources.map(({ unknown }) => unknown))].flatMap((paths) => [...paths]));
  for (const { values } of resources)
    for (const path of pathsThatVary(values, resourceOf(first.place).values)) varying.add(path);
  const varies = (attribute: Attribute): boolean => {
    if (settingsOf(columnFor(attribute.entry?.of ?? attribute)).some(({ path }) => varying.has(path))) return true;
    if (!attribute.derived && !attribute.inEffect) return false;
    const usual = read(first.place, attribute);
    return usual === UNKNOWN || peers.some(({ place }) => read(place, attribute) !== usual);
  };
  const comparisons = new Set(peers.map(({ comparison }) => comparison));
  const compared = new Map([...comparisons].flatMap(({ attributes }) => [...attributes]));
  return [...new Set([...compared.values()].filter((each) => each !== POOLS && varies(each)).map(columnFor))];
}

export function keyOf({ key }: Column, { value }: Cell): string | undefined {
  return key === undefined ? undefined : (Object.keys(mapOf(value))[0] ?? key);
}

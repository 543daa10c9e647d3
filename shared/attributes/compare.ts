import parseDuration from 'parse-duration';
import { isRecord, rawText } from '../base/json.ts';
import { compareVersions } from '../gke/versions.ts';
import { mapOf, type Place, recordsOf, resourceOf, stringsOf, type Value, type Values } from '../model/fleet.ts';
import { lastSegment } from '../model/ids.ts';
import { digestsOf, hide, isHidden, isSameOrHidden } from './hidden.ts';
import { anonymous, maskings, type Named, renamed } from './own-names.ts';
import type { Field } from './types.ts';

type Maybe = Value | undefined;

/** What a comparison overlooks, beyond order and letter case. */
export interface Lenience {
  /** The second value comes from a state, so only what GKE has added since is overlooked. */
  recorded?: boolean;
  /** Where the two values are from, between peers. Against the matrix there is only the first. */
  places?: [Place, Place?];
  /** Against an `expect`, the parts of a maintenance window that are expected with the second value. */
  beside?: Values;
  /** Whether two texts that differ are to count as equal. */
  sameText?: (a: string, b: string) => boolean;
  /** The same, but only in fields that hold names. */
  sameName?: (a: string, b: string) => boolean;
}

/** For comparing two peers, which may each use their own names. */
export function betweenPeers(a: Place, b: Place): Lenience {
  return {
    places: [a, b],
    sameName: (left, right) => {
      if (renamed(right, b, a) === left) return true;
      const readings = (text: string, named: Named): string[] => {
        if (isHidden(text)) return digestsOf(text);
        return isHidden(left) || isHidden(right) ? digestsOf(hide(text, named)) : maskings(text, named);
      };
      const theirs = readings(right, b);
      return readings(left, a).some((reading) => theirs.includes(reading));
    },
  };
}

/** For comparing a place's value with one that the matrix gives, or with that of the reference. */
export function againstMatrix(place: Place, reference?: Place): Lenience {
  return { places: [place, reference] };
}

/** Whether a value is empty, or is an enum's word for "not set". */
export function isUnset(field: Field, value: Maybe): boolean {
  if (!value) return true;
  if (typeof value === 'object') return Object.keys(value).length === 0;
  if (typeof value !== 'string' || field.type !== 'word') return value === field.unset;
  return value.toUpperCase() === field.unset || value.toUpperCase().endsWith('UNSPECIFIED');
}

/** Whether a value says no more than leaving the field out would. */
function meansUnset(field: Field, value: Maybe): boolean {
  if (isUnset(field, value)) return true;
  const word = typeof value === 'string' && field.type === 'word' ? value.toUpperCase() : value;
  return field.defaults?.some((usual) => usual === value || usual === word) ?? false;
}

function sameText({ holdsNames }: Field, a: string, b: string, how: Lenience): boolean {
  if (isSameOrHidden(a, b)) return true;
  return Boolean(how.sameText?.(a, b) || (holdsNames && how.sameName?.(a, b)));
}

function sameLink(field: Field, a: string, b: string, how: Lenience): boolean {
  if (!a.includes('/') || !b.includes('/')) return sameText(field, lastSegment(a), lastSegment(b), how);
  const path = (link: string): string => link.replace(/^https:\/\/.*?\/(?=projects\/)/, '');
  return sameText(field, path(a), path(b), how);
}

function sameScalar(field: Field, a: string, b: string, how: Lenience): boolean {
  switch (field.type) {
    case 'word':
      if (isHidden(a) || isHidden(b)) return sameText(field, a, b, how);
      if (field.synonyms?.includes(a) && field.synonyms.includes(b)) return true;
      return sameText(field, a.toLowerCase(), b.toLowerCase(), how);
    case 'link':
      return sameLink(field, a, b, how);
    case 'duration':
      return parseDuration(a) !== null && parseDuration(a) === parseDuration(b);
    case 'time':
      return Date.parse(a) === Date.parse(b);
    case 'version':
      return compareVersions(a, b) === 0;
    default:
      return sameText(field, a, b, how);
  }
}

/** The items of each list that have no partner in the other. */
function unpaired<Item>(a: Item[], b: Item[], same: (left: Item, right: Item) => boolean): [Item[], Item[]] {
  const right = [...b];
  const left = a.filter((item) => {
    const at = right.findIndex((other) => same(item, other));
    if (at >= 0) right.splice(at, 1);
    return at < 0;
  });
  return [left, right];
}

/**
 * Whether an entry that only one side has is GKE's doing, and so no difference. `side` is 0 for the first value and 1
 * for the second.
 */
function isGkeAddition(field: Field, entry: Values, side: 0 | 1, { recorded, places }: Lenience): boolean {
  const key = rawText(entry.key);
  if (field.gkeOwns?.(key)) return true;
  if ((recorded && side === 1) || !field.gkeAdds?.(key, entry.value)) return false;
  const { addedFor } = field;
  if (!addedFor || !places) return true;
  // The hardware explains it only if the other side's hardware would not have got it too.
  const hasReason = (place?: Place): boolean => place !== undefined && addedFor(entry, resourceOf(place).values);
  return hasReason(places[side]) && !hasReason(places[1 - side]);
}

/** The keys under which two maps differ. */
export function differingKeys(field: Field, a: Maybe, b: Maybe, how: Lenience = {}): string[] {
  const [onlyLeft, onlyRight] = unpaired(
    Object.entries(mapOf(a)),
    Object.entries(mapOf(b)),
    ([key, value], [otherKey, other]) =>
      (key === otherKey || sameText(field, key, otherKey, how)) && sameText(field, value, other, how),
  );
  const entries = [
    ...onlyLeft.filter(([key, value]) => !isGkeAddition(field, { key, value }, 0, how)),
    ...onlyRight.filter(([key, value]) => !isGkeAddition(field, { key, value }, 1, how)),
  ];
  return [...new Set(entries.map(([key]) => key))].sort();
}

/** Compares two items of a block. A key that either lacks was unknown to its source, and is not compared. */
export function sameRecord(field: Field, a: Values | undefined, b: Values | undefined, how: Lenience = {}): boolean {
  return field.children.every((child) => {
    const isKnown = (record?: Values): boolean => !record || child.key in record;
    return !isKnown(a) || !isKnown(b) || alike(child, a?.[child.key], b?.[child.key], how);
  });
}

function sameBlocks(field: Field, a: Values[], b: Values[], how: Lenience): boolean {
  if (field.ordered) return a.length === b.length && a.every((item, at) => sameRecord(field, item, b[at], how));
  const [onlyLeft, onlyRight] = unpaired(a, b, (left, right) => sameRecord(field, left, right, how));
  return (
    onlyLeft.every((item) => isGkeAddition(field, item, 0, how)) &&
    onlyRight.every((item) => isGkeAddition(field, item, 1, how))
  );
}

function identicalLists(a: Value[], b: Maybe): boolean {
  return Array.isArray(b) && a.length === b.length && a.every((item, at) => identical(item, b[at]));
}

/** Exactly equal. The readers sort lists and maps, so this cheap test settles nearly every comparison. */
export function identical(a: Maybe, b: Maybe): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  if (Array.isArray(a)) return identicalLists(a, b);
  if (Array.isArray(b)) return false;
  for (const key in a) if (!identical(a[key], b[key])) return false;
  for (const key in b) if (!(key in a)) return false;
  return true;
}

/** The attributes that are not identical in both, and so need a closer look. */
export function pathsThatVary(a: Values, b: Values): string[] {
  const paths: string[] = [];
  for (const path in a) if (!identical(a[path], b[path])) paths.push(path);
  for (const path in b) if (a[path] === undefined) paths.push(path);
  return paths;
}

function sameValue(field: Field, a: Maybe, b: Maybe, how: Lenience): boolean {
  // Where GKE picks one of several numbers, peers may get different ones. A state or the matrix names one of them.
  const namesOne = how.recorded || (how.places && !how.places[1]);
  if (namesOne && typeof a === 'number' && typeof b === 'number') return false;
  if (meansUnset(field, a) && meansUnset(field, b)) return true;
  const [left, right] = [a, b].map((value) => (isUnset(field, value) && !how.recorded ? field.whenUnset : value));
  if (typeof left === 'string' && typeof right === 'string') return sameScalar(field, left, right, how);
  return left === right;
}

function sameInAnotherSpelling(field: Field, a: Maybe, b: Maybe, { places, beside }: Lenience): boolean {
  if (!places) return false;
  const [place, other] = places;
  // `equals: null` in the matrix asks that the setting be left out, whatever is then in effect.
  if (field.inEffect && !other && b === undefined) return isUnset(field, resourceOf(place).values[field.path]);
  return field.spelling?.same({ value: a, place }, { value: b, place: other, beside }) ?? false;
}

/** Whether two values of a field mean the same, whatever their order and spelling. */
export function alike(field: Field, a: Maybe, b: Maybe, how: Lenience = {}): boolean {
  if (identical(a, b) || sameInAnotherSpelling(field, a, b, how)) return true;
  switch (field.type) {
    case 'map':
      return differingKeys(field, a, b, how).length === 0;
    case 'list':
    case 'scopes':
      return unpaired(stringsOf(a), stringsOf(b), (x, y) => sameText(field, x, y, how)).every(
        (rest) => rest.length === 0,
      );
    case 'blocks':
      return sameBlocks(field, recordsOf(a), recordsOf(b), how);
    case 'block':
      return sameRecord(field, recordsOf(a)[0], recordsOf(b)[0], how);
    default:
      return sameValue(field, a, b, how);
  }
}

/** The value with own names masked wherever the field holds names. Peers with equal results are alike. */
export function withoutOwnNames(field: Field, value: Maybe, named: Named): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutOwnNames(field, item, named));
  if (isRecord(value)) {
    const fieldAt = (key: string): Field => field.children.find((child) => child.key === key) ?? field;
    return Object.entries(value).map(([key, item]) => [key, withoutOwnNames(fieldAt(key), item, named)]);
  }
  if (typeof value !== 'string' || !field.holdsNames) return value;
  return isHidden(value) ? digestsOf(value).slice(0, 2).at(-1) : anonymous(value, named);
}

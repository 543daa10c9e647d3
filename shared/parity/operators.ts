// Whether a value meets the operators of an `expect`.
import parseDuration from 'parse-duration';
import { againstMatrix, alike, sameRecord } from '../attributes/compare.ts';
import { isHidden, isSameOrHidden } from '../attributes/hidden.ts';
import { shown } from '../attributes/shown.ts';
import { textsOf } from '../attributes/spellings.ts';
import type { Attribute } from '../attributes/types.ts';
import { rawText } from '../base/json.ts';
import { compareVersions } from '../gke/versions.ts';
import { matchesGlob } from '../matrix/select.ts';
import { type Operand, REFERENCE, type Test } from '../matrix/types.ts';
import type { Shown } from '../model/finding.ts';
import { mapOf, type Place, recordsOf, stringsOf, type Value, type Values } from '../model/fleet.ts';
import { lastSegment } from '../model/ids.ts';

type Maybe = Value | undefined;

/** The attribute under test, and the value that the operand `reference` stands for. */
export interface Target {
  attribute: Attribute;
  reference: Maybe;
  /** Whose value is tested, and whose the reference's is. They tell what GKE added, and other spellings. */
  place?: Place;
  referencePlace?: Place;
  /** The parts of a maintenance window that are expected of the same place. */
  beside?: Values;
}

function resolved({ reference }: Target, operand: Operand): Maybe {
  return operand === REFERENCE ? reference : operand;
}

function equals(target: Target, value: Maybe, operand: Operand, isNegated: boolean): boolean {
  const { attribute, place, referencePlace } = target;
  if (isNegated && attribute.spelling?.others?.(value, place, true).some((text) => text === operand)) return true;
  const how = place && againstMatrix(place, operand === REFERENCE ? referencePlace : undefined);
  // A forbidden value is no part of the window that is expected.
  const beside = (isNegated ? undefined : target.beside) ?? {};
  return alike(attribute, value, resolved(target, operand), { ...how, beside });
}

function order({ type, defaults }: Attribute, a: Maybe, b: Maybe): number {
  if (type === 'version' || type === 'date') return compareVersions(rawText(a), rawText(b));
  const amount = (value: Maybe): number =>
    type === 'duration' ? (parseDuration(rawText(value)) ?? 0) : Number(value ?? defaults?.[0] ?? 0);
  return amount(a) - amount(b);
}

function includes(attribute: Attribute, value: Maybe, wanted: Maybe): boolean {
  if (attribute.type === 'map') {
    const entry = { ...attribute, type: 'text' } as const;
    return Object.entries(mapOf(wanted)).every(
      ([key, item]) => Object.hasOwn(mapOf(value), key) && alike(entry, mapOf(value)[key], item),
    );
  }
  if (attribute.type !== 'blocks')
    return stringsOf(wanted).every((item) => stringsOf(value).some((each) => isSameOrHidden(each, item)));
  return recordsOf(wanted).every((item) => recordsOf(value).some((record) => sameRecord(attribute, record, item)));
}

/** A scope may be matched by its address, or by the last part of it. */
function matchesItem({ type }: Attribute, glob: string, item: string): boolean {
  return matchesGlob(glob, item) || (type === 'scopes' && matchesGlob(glob, lastSegment(item)));
}

/** Each item of a list, or each entry of a map, as a list or map of its own. */
function partsOf(value: Maybe): Value[] {
  if (Array.isArray(value)) return value.map((item) => [item]);
  return Object.entries(mapOf(value)).map(([key, item]) => ({ [key]: item }));
}

/**
 * On a list, `matches` asks that every item matches, and `includes` that every wanted item is there. Under `not` they
 * ask that none does, so there one item is enough for the inner test to hold.
 */
export function holds(target: Target, test: Test, value: Maybe, isNegated = false): boolean {
  const { attribute } = target;
  switch (test.operator) {
    case 'equals':
      return equals(target, value, test.operand, isNegated);
    case 'min':
      return order(attribute, value, resolved(target, test.operand)) >= 0;
    case 'max':
      return order(attribute, value, resolved(target, test.operand)) <= 0;
    case 'includes':
      return isNegated
        ? partsOf(resolved(target, test.operand)).some((part) => includes(attribute, value, part))
        : includes(attribute, value, resolved(target, test.operand));
    case 'one_of':
      return test.operands.some((operand) => equals(target, value, operand, isNegated));
    case 'matches':
      if (attribute.type !== 'list' && attribute.type !== 'scopes')
        return textsOf(attribute, value, target.place, isNegated).some((text) => matchesGlob(test.glob, text));
      // A list that is not set has nothing that matches, so it fails `matches` and passes its `not`.
      return (
        value !== undefined &&
        stringsOf(value)[isNegated ? 'some' : 'every']((item) => matchesItem(attribute, test.glob, item))
      );
    default:
      return !test.tests.every((inner) => holds(target, inner, value, !isNegated));
  }
}

/** A glob cannot be tried on a value that is only known by its digest. */
export function matchesHidden(test: Test, value: Maybe): boolean {
  if (test.operator === 'not') return test.tests.some((inner) => matchesHidden(inner, value));
  return test.operator === 'matches' && [value].flat().some((item) => isHidden(rawText(item)));
}

/** The tests as reports show them: a plain value for equality alone, and otherwise the operators. */
export function declared(target: Target, tests: Test[], live: Maybe): Shown {
  const show = (operand: Operand): Shown => shown(target.attribute, resolved(target, operand), live);
  const entries = tests.map((test): [string, unknown] => {
    if (test.operator === 'not') return ['not', declared(target, test.tests, live)];
    if (test.operator === 'one_of') return ['one_of', test.operands.map(show)];
    return [test.operator, test.operator === 'matches' ? test.glob : show(test.operand)];
  });
  return (entries.length === 1 && entries[0]?.[0] === 'equals' ? entries[0][1] : Object.fromEntries(entries)) as Shown;
}

export function usesReference(test: Test): boolean {
  if (test.operator === 'not') return test.tests.some(usesReference);
  return test.operator === 'one_of'
    ? test.operands.includes(REFERENCE)
    : 'operand' in test && test.operand === REFERENCE;
}

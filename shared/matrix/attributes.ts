// The parts of the matrix that name attributes: `expect`, `same` and `except`.
import type * as z from 'zod';
import { attributeNames, CATALOGUE, findAttribute, findAttributes, POOLS, shortName } from '../attributes/catalogue.ts';
import { isHidden } from '../attributes/hidden.ts';
import { NOT_COMPARED } from '../attributes/not-compared.ts';
import { covers } from '../attributes/traits.ts';
import type { Attribute, Level, Type } from '../attributes/types.ts';
import { isRecord } from '../base/json.ts';
import { suggestion } from './nearest.ts';
import { operandOf, secretOr } from './operands.ts';
import {
  attempt,
  type Complain,
  custom,
  Invalid,
  type JsonSchema,
  nameOf,
  type Path,
  STRING,
  textOf,
} from './parts.ts';
import { attributesInSet, SETS } from './sets.ts';
import { type Expectation, type Operand, REFERENCE, type Test } from './types.ts';

export const OPERATORS = ['equals', 'min', 'max', 'one_of', 'not', 'matches', 'includes'];

const ORDERED: Type[] = ['number', 'bytes', 'cores', 'version', 'duration', 'date'];
const COLLECTIONS: Type[] = ['list', 'scopes', 'map', 'blocks'];
const TEXTS: Type[] = ['word', 'text', 'link', 'version', 'date', 'list', 'scopes'];

function unknownAttribute(name: string, levels: Level[]): Invalid {
  const [level = 'pool'] = levels;
  const isOmitted = (paths: string[] = []): boolean => paths.some((path) => covers(shortName(path), shortName(name)));
  const other = level === 'pool' ? 'cluster' : 'pool';
  if (levels.length === 1 && findAttributes(other, name).length > 0) {
    const where = other === 'pool' ? 'put it in a role under `pools`' : 'put it on the group';
    return new Invalid(`"${name}" is an attribute of ${other}s; ${where}`);
  }
  const omission = NOT_COMPARED.find(({ paths }) => isOmitted(paths[level]));
  if (omission) return new Invalid(`"${name}" is not compared. ${omission.why}`);
  return new Invalid(
    `unknown attribute "${name}"${suggestion(shortName(name), [...levels.flatMap(attributeNames), ...Object.keys(SETS)])}`,
  );
}

/** What a name stands for: an attribute, a block of them, or a key of a map. */
export function attributesNamed(raw: unknown, levels: Level[]): Attribute[] {
  const found = levels.flatMap((level) => findAttributes(level, nameOf(raw)));
  if (found.length === 0) throw unknownAttribute(nameOf(raw), levels);
  return found;
}

export function valueFor(attribute: Attribute, raw: unknown): Operand {
  if (raw === null) return undefined;
  if (raw === 'reference') return REFERENCE;
  return attribute.entry ? secretOr(attribute.entry.of, attribute.entry.key, textOf(raw)) : operandOf(attribute, raw);
}

function hasOperators(raw: unknown): raw is Record<string, unknown> {
  return isRecord(raw) && Object.keys(raw).some((key) => OPERATORS.includes(key));
}

/** What `not` forbids. Plain values are each forbidden: as the whole value or, in a list or a map, as one of its items. */
function forbidden({ type }: Attribute, raw: unknown): unknown {
  if (!COLLECTIONS.includes(type)) return Array.isArray(raw) ? { one_of: raw } : raw;
  const isItem = (each: unknown): boolean => each !== null && each !== 'reference' && typeof each !== 'object';
  const choices = isRecord(raw) && Object.keys(raw).length === 1 ? raw.one_of : undefined;
  if (type !== 'map' && Array.isArray(choices) && choices.length > 0 && choices.every(isItem))
    return { includes: choices };
  if (hasOperators(raw) || (isRecord(raw) && type !== 'map' && type !== 'blocks')) return raw;
  const hasItems = typeof raw === 'object' ? Object.keys(raw ?? {}).length > 0 : isItem(raw);
  return hasItems ? { includes: raw } : raw;
}

function testOf(attribute: Attribute, operator: string, raw: unknown): Test {
  const onlyFor = (types: Type[], what: string): void => {
    if (!types.includes(attribute.type))
      throw new Invalid(`"${operator}" needs ${what}, which ${shortName(attribute.path)} is not`);
  };
  switch (operator) {
    case 'equals':
      return { operator, operand: valueFor(attribute, raw) };
    case 'min':
    case 'max':
      onlyFor(ORDERED, 'a number, a quantity or a version');
      return { operator, operand: valueFor(attribute, textOf(raw)) };
    case 'includes':
      onlyFor(COLLECTIONS, 'a list or a map');
      return { operator, operand: valueFor(attribute, raw ?? textOf(raw)) };
    case 'one_of':
      if (!Array.isArray(raw) || raw.length === 0) throw new Invalid('"one_of" needs a list of values');
      return { operator, operands: raw.map((item) => valueFor(attribute, item)) };
    case 'matches':
      onlyFor(TEXTS, 'text');
      if (attribute.entry && isHidden(secretOr(attribute.entry.of, attribute.entry.key, ''))) {
        throw new Invalid('this value is hidden, so it can be compared but not matched');
      }
      return { operator, glob: nameOf(raw) };
    case 'not':
      return { operator, tests: testsOf(attribute, forbidden(attribute, raw)) };
    default:
      throw new Invalid(`unknown operator "${operator}"${suggestion(operator, OPERATORS)}`);
  }
}

function testsOf(attribute: Attribute, raw: unknown): Test[] {
  const takesMap = attribute.type === 'map' || attribute.type === 'blocks';
  if (!isRecord(raw) || (takesMap && !hasOperators(raw))) return [testOf(attribute, 'equals', raw)];
  if (Object.keys(raw).length === 0) throw new Invalid('expects nothing; give a value or an operator');
  return Object.entries(raw).map(([operator, operand]) => testOf(attribute, operator, operand));
}

interface ExpectContext {
  level: Level;
  inOverride: boolean;
  complain: Complain;
}

export function expectationsOf(raw: unknown, reading: ExpectContext, path: Path = []): Expectation[] {
  if (!isRecord(raw)) throw new Invalid('must be a map of attributes and their values');
  return Object.entries(raw).flatMap(([key, value]) => {
    const here = [...path, key];
    const name = here.join('.');
    return attempt(reading.complain, here, (): Expectation[] => {
      const attribute = findAttribute(reading.level, name);
      const inside = attributesNamed(name, [reading.level]).filter((each) => each !== attribute && !each.entry);
      // A block may be written as Terraform nests it.
      if (inside.length > 0 && isRecord(value) && !hasOperators(value)) return expectationsOf(value, reading, here);
      if (!attribute)
        throw new Invalid(`is a block; name what is in it, such as "${shortName(inside[0]?.path ?? '')}"`);
      if (value === null && !reading.inOverride)
        throw new Invalid('has no value; to expect none, write { equals: null }');
      return [{ attribute, keys: here, tests: value === null ? null : testsOf(attribute, value) }];
    }).flat();
  });
}

export function expectSchema(level: Level, inOverride: boolean): z.ZodType<Expectation[]> {
  return custom({ $ref: `#/$defs/${level}Expectations` }, (raw, complain) =>
    expectationsOf(raw, { level, inOverride, complain }),
  );
}

function attributeList(
  raw: unknown,
  levels: Level[],
  complain: Complain,
  inSet: (name: string) => Attribute[] | undefined,
): Attribute[] {
  const names = Array.isArray(raw) ? (raw as unknown[]) : [raw];
  return names.flatMap((name, at) =>
    attempt(complain, [at], () => inSet(nameOf(name)) ?? attributesNamed(name, levels)).flat(),
  );
}

function namesSchema(levels: Level[]): JsonSchema {
  const attributes = levels.map((level) => ({ $ref: `#/$defs/${level}Attribute` }));
  return { type: 'array', items: { anyOf: [{ enum: Object.keys(SETS) }, ...attributes] } };
}

/** A set is the part of `same: all` with that theme, so on a group it covers the pools too. */
export function sameSchema(level: Level): z.ZodType<'all' | Attribute[]> {
  const inSet = (name: string): Attribute[] | undefined =>
    attributesInSet(name, level === 'pool' ? ['pool'] : ['cluster', 'pool'])?.filter(
      ({ betweenPeers }) => betweenPeers,
    );
  return custom({ anyOf: [{ const: 'all' }, namesSchema([level])] }, (raw, complain) =>
    typeof raw === 'string' && raw.toLowerCase() === 'all' ? 'all' : attributeList(raw, [level], complain, inSet),
  );
}

/** A role may except `pools` too, which is about its own. */
export function exceptSchema(levels: Level[]): z.ZodType<Attribute[]> {
  return custom(namesSchema(levels), (raw, complain) =>
    attributeList(raw, levels, complain, (name) => (name === POOLS.path ? [POOLS] : attributesInSet(name, levels))),
  );
}

/** The definitions that the schemas above refer to. */
export function attributeDefinitions(level: Level): Record<string, JsonSchema> {
  const described = CATALOGUE[level].attributes.map(({ path, type, severity, derived }) => [
    shortName(path),
    { description: `${derived?.meaning ?? `${path}.`} Type ${type}, ${severity}.`, $ref: '#/$defs/expectation' },
  ]);
  return {
    [`${level}Attribute`]: { anyOf: [{ enum: attributeNames(level) }, STRING] },
    [`${level}Expectations`]: { type: 'object', properties: Object.fromEntries(described) as JsonSchema },
  };
}

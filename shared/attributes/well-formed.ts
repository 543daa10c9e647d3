// Whether values that were read back from a file still have the shapes that the comparisons rely on.
import { isRecord } from '../base/json.ts';
import type { Value, Values } from '../model/fleet.ts';
import { CATALOGUE } from './catalogue.ts';
import type { Field, Level } from './types.ts';

/** Far more than any attribute has. */
const DEEPEST = 20;

export function isValue(raw: unknown, depth = 0): raw is Value {
  if (typeof raw !== 'object') return raw !== undefined;
  return raw !== null && depth < DEEPEST && Object.values(raw).every((inner) => isValue(inner, depth + 1));
}

function isText(raw: unknown): boolean {
  return typeof raw === 'string';
}

function isItemOf({ children }: Field, item: unknown): boolean {
  return isRecord(item) && children.every((child) => item[child.key] === undefined || suits(child, item[child.key]));
}

function suits(field: Field, raw: unknown): boolean {
  switch (field.type) {
    case 'flag':
      return typeof raw === 'boolean';
    case 'number':
      return typeof raw === 'number';
    case 'list':
    case 'scopes':
      return Array.isArray(raw) && raw.every(isText);
    case 'map':
      return isRecord(raw) && Object.values(raw).every(isText);
    case 'block':
    case 'blocks':
      return Array.isArray(raw) ? raw.every((item) => isItemOf(field, item)) : field.type === 'block' && raw === true;
    default:
      return isText(raw);
  }
}

function byPath(fields: Field[]): [string, Field][] {
  return fields.flatMap((field) => [[field.path, field], ...(field.type === 'block' ? byPath(field.children) : [])]);
}

/** A path that this release does not know may hold any value. */
export function valuesTest(level: Level): (raw: unknown) => raw is Values {
  const fields = new Map(byPath(CATALOGUE[level].fields));
  return (raw): raw is Values =>
    isRecord(raw) &&
    Object.entries(raw).every(([path, value]) => {
      const field = fields.get(path);
      return isValue(value) && (!field || suits(field, value));
    });
}

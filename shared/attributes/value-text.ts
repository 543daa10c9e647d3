import { isRecord } from '../base/json.ts';
import type { Shown } from '../model/finding.ts';
import type { Value } from '../model/fleet.ts';

function isBlank(value: Value): boolean {
  return typeof value === 'object' ? Object.values(value).every(isBlank) : !value;
}

function inShort(value: Value): string {
  if (typeof value !== 'object') return String(value).replace('https://www.googleapis.com/auth/', '');
  if (Array.isArray(value)) {
    return value
      .map((item) => (isRecord(item) && !('effect' in item) ? `{${inShort(item)}}` : inShort(item)))
      .join(', ');
  }
  const { key, value: taintValue, effect } = value;
  if (typeof key === 'string' && typeof effect === 'string') {
    return `${key}${taintValue ? `=${inShort(taintValue)}` : ''}:${effect}`;
  }
  const entries = Object.entries(value).filter(([, item]) => typeof item === 'string' || !isBlank(item));
  return entries.map(([name, item]) => `${name}=${inShort(item)}`).join(', ');
}

const OPERATOR_WORDS: Record<string, string> = {
  equals: '',
  min: 'at least ',
  max: 'at most ',
  one_of: 'one of ',
  not: 'not ',
  matches: 'like ',
  includes: 'with ',
};

/** A value for people to read. Of a map, only `keys` when they are given. */
export function valueText(value: Shown, keys?: string[]): string {
  const picked =
    keys && isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => keys.includes(key))) : value;
  if (picked === null || picked === '') return 'unset';
  return inShort(picked) || 'none';
}

/** What the matrix asks for: a value, or operators. */
export function declaredText(declared: Shown, keys?: string[]): string {
  const entries = isRecord(declared) ? Object.entries(declared) : [];
  if (entries.length === 0 || !entries.every(([name]) => Object.hasOwn(OPERATOR_WORDS, name)))
    return valueText(declared, keys);
  return entries.map(([name, operand]) => OPERATOR_WORDS[name] + valueText(operand)).join(' and ');
}

import { isRecord } from '../base/json.ts';
import { formatBytes } from '../base/quantities.ts';
import type { Shown } from '../model/finding.ts';
import type { Resource, Value, Values } from '../model/fleet.ts';
import { alike } from './compare.ts';
import { isHidden } from './hidden.ts';
import type { Attribute, Field } from './types.ts';

/** What a state writes for a field that is not set. */
export function zeroOf(field: Field): Value {
  if (field.type === 'flag') return false;
  if (field.type === 'map') return {};
  if (['number', 'bytes', 'cores'].includes(field.type)) return 0;
  return ['list', 'scopes', 'blocks', 'block'].includes(field.type) ? [] : (field.unset ?? '');
}

function withHiddenLabelled(field: Field, value: Value, live: unknown): Value {
  if (typeof value === 'string') {
    if (!isHidden(value)) return value;
    const differs = typeof live === 'string' && !alike({ ...field, type: 'text' }, value, live);
    return differs ? '(hidden, not the live value)' : '(hidden)';
  }
  if (Array.isArray(value)) return value.map((item) => withHiddenLabelled(field, item, undefined));
  if (typeof value !== 'object') return value;
  const beside = isRecord(live) ? live : {};
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, withHiddenLabelled(field, item, beside[key])]),
  );
}

/** A value as reports spell it. A hidden value says whether it is the same as `live`. */
export function shown(attribute: Attribute, value: Value | undefined, live?: Value): Shown {
  if (value === undefined) return attribute.entry ? null : zeroOf(attribute);
  if (attribute.type === 'bytes' && typeof value === 'number') return formatBytes(value);
  return withHiddenLabelled(attribute, value, live);
}

/** A switched block as reports spell it: false, or what is set in it. */
export function shownBlock(attribute: Attribute, { values }: Resource): Shown {
  if (!values[attribute.path]) return false;
  const prefix = `${attribute.path}.`;
  const block: Values = {};
  for (const [path, value] of Object.entries(values))
    if (path.startsWith(prefix)) block[path.slice(prefix.length)] = value;
  return Object.keys(block).length > 0 ? block : true;
}

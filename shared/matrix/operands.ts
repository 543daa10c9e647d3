// Reads a value written in the matrix as a value of an attribute.
import { hide } from '../attributes/hidden.ts';
import type { Field } from '../attributes/types.ts';
import { isRecord } from '../base/json.ts';
import { canonicalArchitecture } from '../gke/machines.ts';
import { fullScope } from '../gke/scopes.ts';
import type { Value, Values } from '../model/fleet.ts';
import { suggestion } from './nearest.ts';
import { bytesOf, coresOf, durationOf, flagOf, Invalid, nameOf, numberOf, quoted, textOf } from './parts.ts';
import type { Toleration } from './types.ts';

const EFFECTS = ['NO_SCHEDULE', 'PREFER_NO_SCHEDULE', 'NO_EXECUTE'];

/** Kubernetes writes NoSchedule, and GKE writes NO_SCHEDULE. */
function effectOf(raw: unknown): string {
  const letters = (effect: string): string => effect.replaceAll('_', '').toUpperCase();
  const effect = EFFECTS.find((each) => letters(each) === letters(nameOf(raw)));
  if (!effect) throw new Invalid(`${quoted(raw)} is not NoSchedule, PreferNoSchedule or NoExecute`);
  return effect;
}

/** `key`, `key=value` or `key=value:Effect`, or a map as Kubernetes writes it. */
export function taintOf(raw: unknown): Toleration {
  if (!isRecord(raw)) {
    const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?(?::(.+))?$/.exec(nameOf(raw)) ?? [];
    if (!key) throw new Invalid(`must be written key=value:Effect, not ${quoted(raw)}`);
    return taintOf({ key, value, effect });
  }
  const valid = ['key', 'operator', 'value', 'effect', 'tolerationSeconds'];
  const unknown = Object.keys(raw).find((name) => !valid.includes(name));
  if (unknown) throw new Invalid(`has an unknown key "${unknown}"${suggestion(unknown, valid)}`);
  const operator = nameOf(raw.operator ?? (raw.value === undefined ? 'Exists' : 'Equal')).toLowerCase();
  if (operator !== 'exists' && operator !== 'equal') throw new Invalid('operator must be Equal or Exists');
  return {
    ...(raw.key !== undefined && { key: textOf(raw.key) }),
    ...(operator === 'equal' && { value: textOf(raw.value ?? '') }),
    ...(raw.effect !== undefined && { effect: effectOf(raw.effect) }),
  };
}

export function architectureOf(raw: unknown): string {
  const architecture = canonicalArchitecture(nameOf(raw));
  if (!architecture) throw new Invalid(`must be amd64 or arm64, not ${quoted(raw)}`);
  return architecture;
}

export function secretOr({ hiddenExcept }: Field, key: string, text: string): string {
  return hiddenExcept?.includes(key) === false ? hide(text) : text;
}

/** Keys that are left out may have any value. */
function recordOf(field: Field, raw: unknown): Values {
  if (field.key === 'taint') return taintOf(raw) as Values;
  const valid = field.children.map(({ key }) => key);
  if (!isRecord(raw)) throw new Invalid(`must be a map with any of ${valid.join(', ')}`);
  const entries = Object.entries(raw).map(([key, inner]) => {
    const child = field.children.find((each) => each.key === key);
    if (!child) throw new Invalid(`has an unknown key "${key}"${suggestion(key, valid)}`);
    return [key, operandOf(child, inner)];
  });
  return Object.fromEntries(entries) as Values;
}

export function operandOf(field: Field, raw: unknown): Value {
  const items = Array.isArray(raw) ? (raw as unknown[]) : [raw];
  switch (field.type) {
    case 'flag':
      return flagOf(raw);
    case 'number':
      return numberOf(raw);
    case 'cores':
      return coresOf(raw);
    case 'bytes':
      return bytesOf(raw);
    case 'list':
      return items.map((item) => secretOr(field, '', nameOf(item))).sort();
    case 'scopes':
      return items.map((item) => fullScope(nameOf(item))).sort();
    case 'block':
    case 'blocks':
      return items.map((item) => recordOf(field, item));
    case 'map':
      if (!isRecord(raw)) throw new Invalid('must be a map of keys and values');
      return Object.fromEntries(Object.entries(raw).map(([key, item]) => [key, secretOr(field, key, textOf(item))]));
    case 'version':
      if (!/^v?\d+\.\d+/.test(nameOf(raw))) throw new Invalid(`must be a version such as 1.34, not ${quoted(raw)}`);
      return nameOf(raw).replace(/^v/, '');
    case 'date':
      if (!/^\d{4}-\d\d-\d\d$/.test(nameOf(raw)))
        throw new Invalid(`must be a day such as 2027-06-30, not ${quoted(raw)}`);
      return nameOf(raw);
    case 'duration':
      return `${durationOf(raw) / 1000}s`;
    default:
      if (field.type !== 'text' && textOf(raw).includes('*'))
        throw new Invalid(`${quoted(raw)} is a glob; write { matches: ${quoted(raw)} }`);
      return field.path === 'architecture' ? architectureOf(raw) : textOf(raw);
  }
}

/** Whether a waiver's value is a digest that stands for one. */
export function isDigestPin(pin: unknown): boolean {
  return typeof pin === 'string' && /^digest:[0-9a-f]{12}$/.test(pin);
}

import { CREATED_ON, IN_EFFECT } from '../../attributes/in-effect.ts';
import type { Named } from '../../attributes/own-names.ts';
import type { Field, Level } from '../../attributes/types.ts';
import { dig, isRecord, type Raw, rawText } from '../../base/json.ts';
import type { Values } from '../../model/fleet.ts';
import { wrongShape } from '../shapes.ts';
import { type Dialect, fieldName, valueOf } from '../values.ts';

/** How a field is read, worked out once for all clusters. */
interface Step {
  field: Field;
  /** The API's name for it, or else how to find it. */
  source: string | ((block: Raw) => unknown);
  inner: Step[];
}

function camelCase(key: string): string {
  return key.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase());
}

function sourceOf({ api, key }: Field): Step['source'] {
  if (typeof api === 'function') return api;
  const path = api === '' ? [] : (api ?? camelCase(key)).split('.');
  return path.length === 1 ? path.join() : (block) => dig(block, path);
}

const steps = new Map<Field, Step>();

function stepFor(field: Field): Step {
  let step = steps.get(field);
  if (!step) {
    step = { field, source: sourceOf(field), inner: field.children.map(stepFor) };
    steps.set(field, step);
  }
  return step;
}

function pick({ source }: Step, block: Raw): unknown {
  return typeof source === 'string' ? block[source] : source(block);
}

const API: Dialect = { spellsOutEverything: false, pick: (field, block) => pick(stepFor(field), block) };

function walk(route: Step[], block: Raw, named: Named, values: Values): Values {
  for (const step of route) {
    const raw = pick(step, block);
    if (!raw) continue;
    const { field, inner } = step;
    if (field.type !== 'block') {
      const value = valueOf(field, raw, API, named);
      if (value !== undefined) values[field.path] = value;
    } else if (isRecord(raw)) {
      const isOff = field.switchedBy !== undefined && raw[field.switchedBy] !== true;
      if (field.switchedBy && !isOff) values[field.path] = true;
      walk(isOff ? inner.filter((child) => !child.field.dormantWhenOff) : inner, raw, named, values);
    } else if (typeof field.api !== 'function') {
      throw wrongShape(fieldName(field, named), 'an object');
    }
  }
  return values;
}

/** A reader of these fields from an answer of the GKE API, in its canonical JSON. */
export function apiReader(fields: Field[]): (block: Raw, named: Named) => Values {
  const route = fields.map(stepFor);
  // An object that was built key by key is a hash table. Its copy takes a fifth of the memory.
  return (block, named) => ({ ...walk(route, block, named, {}) });
}

/** What a cluster or pool of the API says about the settings that it leaves without a value. */
export function reportedBy(resource: Raw, level: Level): Values {
  const reported: Values = {};
  for (const path in IN_EFFECT[level]) {
    const value = IN_EFFECT[level][path]?.api?.(resource);
    if (value !== undefined) reported[path] = value;
  }
  if (resource.initialClusterVersion) reported[CREATED_ON] = rawText(resource.initialClusterVersion);
  return reported;
}

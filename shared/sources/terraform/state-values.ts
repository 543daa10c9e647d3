import { CATALOGUE } from '../../attributes/catalogue.ts';
import type { Named } from '../../attributes/own-names.ts';
import { covers } from '../../attributes/traits.ts';
import type { Field, Level } from '../../attributes/types.ts';
import { onlyBlock, type Raw } from '../../base/json.ts';
import type { Resource, Values } from '../../model/fleet.ts';
import { wrongShape } from '../shapes.ts';
import { type Dialect, fieldName, valueOf } from '../values.ts';

const STATE: Dialect = {
  spellsOutEverything: true,
  pick: (field, block) => (field.state ? field.state(block) : block[field.key]),
};

/** A state has a key for every field that its provider knew, so the ones that it lacks go to `absent`. */
function walk(fields: Field[], block: Raw, named: Named, values: Values, absent: string[]): void {
  for (const field of fields) {
    const raw = STATE.pick(field, block);
    if (raw === undefined) {
      absent.push(field.path);
    } else if (field.type !== 'block') {
      const value = valueOf(field, raw, STATE, named);
      if (value !== undefined) values[field.path] = value;
    } else {
      const inner = onlyBlock(raw);
      if (!inner && (Array.isArray(raw) ? raw[0] : raw)) throw wrongShape(fieldName(field, named), 'a block');
      if (!inner) continue;
      const isOff = field.switchedBy !== undefined && 'enabled' in inner && inner.enabled !== true;
      if (field.switchedBy && !isOff) values[field.path] = true;
      walk(
        isOff ? field.children.filter((child) => !child.dormantWhenOff) : field.children,
        inner,
        named,
        values,
        absent,
      );
    }
  }
}

/** One provider version leaves the same fields out of thousands of resources, which share one set. */
const unknownSets = new Map<string, ReadonlySet<string>>();

function unknownSet(level: Level, absent: string[]): ReadonlySet<string> {
  const key = `${level} ${absent.join(' ')}`;
  let unknown = unknownSets.get(key);
  if (!unknown) {
    const paths = CATALOGUE[level].attributes.map(({ path }) => path);
    unknown = new Set(paths.filter((path) => absent.some((block) => covers(block, path))));
    unknownSets.set(key, unknown);
  }
  return unknown;
}

/** The audited attributes of a resource in a state or a plan. Nothing else of it is kept. */
export function stateResource(attributes: Raw, named: Named): Resource {
  const level = named.pool ? 'pool' : 'cluster';
  const values: Values = {};
  const absent: string[] = [];
  walk(CATALOGUE[level].fields, attributes, named, values, absent);
  // An object that was built key by key is a hash table. Its copy takes a fifth of the memory.
  return { values: { ...values }, unknown: unknownSet(level, absent) };
}

// A provider that is newer than the catalogue has settings that nothing compares. The report names them.
import { CATALOGUE } from '../../attributes/catalogue.ts';
import { ALIASES, NOT_COMPARED } from '../../attributes/not-compared.ts';
import type { Field, Level } from '../../attributes/types.ts';
import { type Raw, rawRecords } from '../../base/json.ts';

/** The keys that a block may have, each with the keys of its own block if it is one. */
type Keys = Map<string, Keys | undefined>;

function keysOf(fields: Field[]): Keys {
  return new Map(fields.map(({ key, children }) => [key, children.length > 0 ? keysOf(children) : undefined]));
}

function knownKeys(level: Level): Keys {
  const known = keysOf(CATALOGUE[level].fields);
  for (const path of [...Object.keys(ALIASES[level]), ...NOT_COMPARED.flatMap(({ paths }) => paths[level] ?? [])]) {
    const keys = path.split('.');
    const last = keys.pop() ?? '';
    let block = known;
    for (const key of keys) block = block.get(key) ?? (block.set(key, new Map()).get(key) as Keys);
    block.set(last, undefined);
  }
  return known;
}

const KNOWN: Record<Level, Keys> = { cluster: knownKeys('cluster'), pool: knownKeys('pool') };

function isSet(value: unknown): boolean {
  return typeof value === 'object' ? Object.values(value ?? {}).some(isSet) : Boolean(value);
}

function collect(known: Keys, block: Raw, prefix: string, found: string[]): string[] {
  for (const key in block) {
    const inner = known.get(key);
    if (inner) for (const item of rawRecords(block[key])) collect(inner, item, `${prefix}${key}.`, found);
    else if (!known.has(key) && isSet(block[key])) found.push(prefix + key);
  }
  return found;
}

/** The paths that are set in a resource, and are neither an attribute nor listed as not compared. */
export function unknownSettings(attributes: Raw, level: Level): string[] | undefined {
  const found = collect(KNOWN[level], attributes, '', []);
  return found.length > 0 ? found : undefined;
}

import type { Range } from '../base/quantities.ts';
import { type Cluster, mapOf, type Place, type Reading, resourceOf, UNKNOWN } from '../model/fleet.ts';
import { CLUSTER_DERIVED } from './cluster-derived.ts';
import { CLUSTER_EXCEPTIONS } from './cluster-exceptions.ts';
import { CLUSTER_SHAPE } from './cluster-shape.ts';
import { isUnset } from './compare.ts';
import { IN_EFFECT, WHEN_UNSET } from './in-effect.ts';
import { ALIASES } from './not-compared.ts';
import { POOL_CAPACITY } from './pool-capacity.ts';
import { POOL_DERIVED } from './pool-derived.ts';
import { POOL_EXCEPTIONS } from './pool-exceptions.ts';
import { POOL_SHAPE } from './pool-shape.ts';
import { SPELLINGS } from './spellings.ts';
import {
  CHANGES_IN_PLACE,
  CHOSEN_BY_AUTOPILOT,
  covers,
  HOLD_NAMES,
  NOT_BETWEEN_PEERS,
  RECREATES_NODES,
  SEVERITY_ROWS,
  WORK_WHILE_OFF,
} from './traits.ts';
import type { Attribute, Derived, Exception, Field, Level, Shape } from './types.ts';

export interface Catalogue {
  /** The schema as a tree, which the readers of the API and of states walk. */
  fields: Field[];
  /** Settings first, then derived attributes. */
  attributes: Attribute[];
  byPath: Map<string, Attribute>;
}

function fieldsOf(shape: Shape, exceptions: Record<string, Exception>, prefix = '', silent?: Field['silent']): Field[] {
  return Object.entries(shape).map(([key, inner]): Field => {
    const path = prefix + key;
    const common = {
      key,
      path,
      holdsNames: inner === 'link' || HOLD_NAMES.includes(path),
      whenUnset: WHEN_UNSET[path],
      spelling: SPELLINGS[path],
      silent,
      ...exceptions[path],
    };
    if (typeof inner === 'string') return { ...common, type: inner, children: [] };
    const children = fieldsOf(Array.isArray(inner) ? inner[0] : inner, exceptions, `${path}.`, common.silent);
    return { ...common, type: Array.isArray(inner) ? 'blocks' : 'block', children };
  });
}

function withTraits(field: Field, level: Level): Attribute {
  const listedIn = (blocks: string[]): boolean => blocks.some((block) => covers(block, field.path));
  return {
    ...field,
    level,
    severity: SEVERITY_ROWS.find(([, blocks]) => listedIn(blocks))?.[0] ?? 'warning',
    recreatesNodes: listedIn(RECREATES_NODES) && !listedIn(CHANGES_IN_PLACE),
    betweenPeers: !listedIn(NOT_BETWEEN_PEERS),
    inEffect: IN_EFFECT[level][field.path],
  };
}

function attributesOf(fields: Field[], level: Level, within?: string): Attribute[] {
  return fields.flatMap((field) => {
    if (field.type !== 'block') {
      const governedBy = WORK_WHILE_OFF.includes(field.path) ? undefined : within;
      return [{ ...withTraits(field, level), within, governedBy }];
    }
    if (!field.switchedBy) return attributesOf(field.children, level, within);
    return [withTraits({ ...field, type: 'flag' }, level), ...attributesOf(field.children, level, field.path)];
  });
}

function build(
  level: Level,
  shape: Shape,
  exceptions: Record<string, Exception>,
  derived: Record<string, Derived>,
): Catalogue {
  const fields = fieldsOf(shape, exceptions);
  const attributes = [
    ...attributesOf(fields, level),
    ...Object.entries(derived).map(([path, how]) => ({
      ...withTraits({ key: path, path, type: how.type, children: [], holdsNames: HOLD_NAMES.includes(path) }, level),
      derived: how,
      governedBy: how.from.find((input) => exceptions[input]?.switchedBy),
    })),
  ];
  return { fields, attributes, byPath: new Map(attributes.map((attribute) => [attribute.path, attribute])) };
}

export const CATALOGUE: Record<Level, Catalogue> = {
  pool: build('pool', POOL_SHAPE, POOL_EXCEPTIONS, { ...POOL_DERIVED, ...POOL_CAPACITY }),
  cluster: build('cluster', CLUSTER_SHAPE, CLUSTER_EXCEPTIONS, CLUSTER_DERIVED),
};

/** The attribute at a path that is written in the code. An unknown path is a bug, so this throws. */
export function attributeAt(level: Level, path: string): Attribute {
  const attribute = CATALOGUE[level].byPath.get(path);
  if (!attribute) throw new Error(`the catalogue has no ${level} attribute ${path}`);
  return attribute;
}

export const POOLS = attributeAt('cluster', 'pools');

export function shortName(path: string): string {
  return path.replace(/^node_config\./, '');
}

export function entryOf(map: Attribute, key: string): Attribute {
  const { level, severity, recreatesNodes, betweenPeers, holdsNames } = map;
  const traits = { level, severity, recreatesNodes, betweenPeers, holdsNames };
  return { ...traits, key, path: `${map.path}.${key}`, type: 'text', children: [], entry: { of: map, key } };
}

function fullNames(level: Level, name: string): string[] {
  if (level === 'pool') return [name, `node_config.${name}`];
  return [name, name.replace(/^labels(?=\.|$)/, 'resource_labels')];
}

/** An attribute by any name that the matrix accepts: `node_config.` may be left out, and `labels.KEY` is one key. */
export function findAttribute(level: Level, name: string): Attribute | undefined {
  const { byPath, attributes } = CATALOGUE[level];
  for (const full of fullNames(level, name)) {
    const exact = byPath.get(Object.hasOwn(ALIASES[level], full) ? (ALIASES[level][full] ?? full) : full);
    if (exact) return exact;
    const map = attributes.find(({ type, path }) => type === 'map' && full.startsWith(`${path}.`));
    if (map && full.length > map.path.length + 1) return entryOf(map, full.slice(map.path.length + 1));
  }
  return undefined;
}

/** The attribute of that name, and every attribute in the block of that name. */
export function findAttributes(level: Level, name: string): Attribute[] {
  const exact = findAttribute(level, name);
  const blocks = exact ? [exact.path] : fullNames(level, name);
  const inside = CATALOGUE[level].attributes.filter(({ path }) => blocks.some((block) => path.startsWith(`${block}.`)));
  return exact ? [exact, ...inside] : inside;
}

/** The settings that a derived attribute follows from, or else the attribute itself. */
export function settingsOf(attribute: Attribute): Attribute[] {
  const { derived, level } = attribute;
  if (!derived) return [attribute];
  const inPools = derived.fromPools?.flatMap((path) => findAttributes('pool', path).flatMap(settingsOf)) ?? [];
  return [...derived.from.flatMap((path) => findAttributes(level, path)), ...inPools];
}

/** Every name to offer in a suggestion or an editor. */
export function attributeNames(level: Level): string[] {
  return CATALOGUE[level].attributes.map(({ path }) => shortName(path));
}

/** Whether `same: all` compares the attribute in this cluster. */
export function isBetweenPeers({ betweenPeers, path }: Attribute, cluster: Cluster): boolean {
  return betweenPeers && !(CHOSEN_BY_AUTOPILOT.includes(path) && cluster.values.enable_autopilot);
}

/** Whether a plan leaves open something that a derived attribute is calculated from. */
function lacksPlannedInput(place: Place, { from }: Derived): boolean {
  if ((place.pool?.address ?? place.cluster.address) === undefined) return false;
  const { values, unknown } = resourceOf(place);
  // An autoscaled pool's limits do not depend on its size.
  const matters = (path: string): boolean => path !== 'node_count' || !values.autoscaling;
  return from.some((path) => unknown.has(path) && values[path] === undefined && matters(path));
}

function readPool(place: Place, path: string): Reading {
  return read(place, attributeAt('pool', path));
}

/** The value as the cluster or pool has it written, which is what a state can be compared with. */
export function readAsWritten(place: Place, attribute: Attribute): Reading {
  const { derived } = attribute;
  if (derived) return lacksPlannedInput(place, derived) ? UNKNOWN : derived.read(place, readPool);
  const { values, unknown } = resourceOf(place);
  const { entry, path } = attribute;
  if (unknown.has(entry?.of.path ?? path)) return UNKNOWN;
  if (!entry) return values[path];
  const map = mapOf(values[entry.of.path]);
  return Object.hasOwn(map, entry.key) ? map[entry.key] : undefined;
}

/** The value in effect: the one that is written, or else what GKE uses in its place. */
export function read(place: Place, attribute: Attribute): Reading {
  const written = readAsWritten(place, attribute);
  const { inEffect, whenUnset, path } = attribute;
  if (written === UNKNOWN || (!inEffect && whenUnset === undefined) || !isUnset(attribute, written)) return written;
  return inEffect ? inEffect.read(place, resourceOf(place).reported?.[path]) : whenUnset;
}

/** The range that a number lies in, where its exact value cannot be told. */
export function rangeOf(place: Place, attribute: Attribute): Range | undefined {
  if (attribute.derived) return attribute.derived.range?.(place);
  const chosenByGke = attribute.type === 'number' ? attribute.defaults?.map(Number) : undefined;
  if (!chosenByGke || read(place, attribute) !== undefined) return undefined;
  return { low: Math.min(...chosenByGke), high: Math.max(...chosenByGke) };
}

// How a live cluster or pool differs from its record in a state.
import { attributeAt, CATALOGUE, readAsWritten } from '../attributes/catalogue.ts';
import { MOVED_BLOCKS } from '../attributes/cluster-exceptions.ts';
import { alike, type Lenience, pathsThatVary } from '../attributes/compare.ts';
import { covers } from '../attributes/traits.ts';
import type { Attribute } from '../attributes/types.ts';
import { type Place, type Pool, type Reading, type Resource, resourceOf, UNKNOWN } from '../model/fleet.ts';
import type { Recorded } from '../model/terraform.ts';

/** The record that a state has of a live cluster or pool. */
export interface Owner {
  record: Recorded;
  /** The attributes in which live differs from the record. */
  drifted: Attribute[];
}

const SIZE = attributeAt('pool', 'node_count');

/** How to compare live with its record. A state may name the project by its number where GKE gives its id. */
export function asRecord({ cluster: { project, projectNumber } }: Place): Lenience {
  const byId = (text: string): string =>
    text.replace(/\d{6,}/g, (digits) => (digits === projectNumber ? project : digits));
  return { recorded: true, sameText: projectNumber ? (a, b) => byId(a) === byId(b) : undefined };
}

/** The live settings as the state's provider would have read them. Providers before 6.49 read some from older API fields. */
function liveFor(place: Place, record: Recorded): Resource {
  const { olderValues, values, unknown } = place.cluster;
  if (place.pool || !olderValues || !record.unknown.has('control_plane_endpoints_config.ip_endpoints_config.enabled')) {
    return resourceOf(place);
  }
  const unmoved = Object.entries(values).filter(([path]) => !MOVED_BLOCKS.some((block) => covers(block, path)));
  return { values: { ...Object.fromEntries(unmoved), ...olderValues }, unknown };
}

/** Whether the pool's real size is known: its instance groups were read, and GKE is not changing it. */
export function measuresSize(pool: Pool): boolean {
  return pool.nodesByZone !== undefined && !pool.changing;
}

function wasResized(pool: Pool, { values: state, unknown }: Recorded): boolean {
  if (pool.values.autoscaling || state.autoscaling) return false;
  const size = state.node_count ?? 0;
  if (measuresSize(pool) && !unknown.has(SIZE.path))
    return Object.values(pool.nodesByZone ?? {}).some((nodes) => nodes !== size);
  const initial = pool.values.initial_node_count ?? 0;
  return !unknown.has('initial_node_count') && initial !== (state.initial_node_count ?? 0) && initial !== size;
}

export function driftOf(place: Place, record: Recorded): Attribute[] {
  if (record.ownsOnly) return [];
  const live = liveFor(place, record);
  const { byPath } = CATALOGUE[place.pool ? 'pool' : 'cluster'];
  const how = asRecord(place);
  const drifted = pathsThatVary(live.values, record.values).flatMap((path) => {
    const attribute = byPath.get(path);
    if (!attribute || record.unknown.has(path) || live.unknown.has(path)) return [];
    if (attribute.within && live.values[attribute.within] !== record.values[attribute.within]) return [];
    return alike(attribute, live.values[path], record.values[path], how) || attribute.silent?.(live, record)
      ? []
      : [attribute];
  });
  if (place.pool && wasResized(place.pool, record)) drifted.push(SIZE);
  return drifted;
}

const undoneWith = new Map<Attribute, string[]>();

/** The settings that go back when the attribute does: those in its block and, for a switch, the pool's size. */
function pathsUndoneWith(attribute: Attribute): string[] {
  const paths =
    undoneWith.get(attribute) ??
    CATALOGUE[attribute.level].attributes
      .map(({ path }) => path)
      .filter((path) => covers(attribute.path, path) || (attribute.switchedBy && path === SIZE.path));
  undoneWith.set(attribute, paths);
  return paths;
}

/** The cluster or pool as it would be without its drift. Changes that GKE made by itself are not drift, so they stay. */
export function undone(place: Place, { record, drifted }: Owner): Place {
  if (drifted.length === 0) return place;
  const values = { ...resourceOf(place).values };
  for (const path of drifted.flatMap(pathsUndoneWith)) {
    const recorded = record.values[path];
    if (recorded === undefined) delete values[path];
    else values[path] = recorded;
  }
  if (!place.pool) return { ...place, cluster: { ...place.cluster, values } };
  return { ...place, pool: { ...place.pool, values, nodesByZone: undefined } };
}

/** What the state says of an attribute, derived ones included. */
export function readRecorded(place: Place, attribute: Attribute, owned: Owner | undefined): Reading {
  if (!owned || owned.record.ownsOnly) return UNKNOWN;
  // A state does not hold the size that the autoscaler chose.
  if (attribute.derived?.needs === 'instance groups' && owned.record.values.autoscaling) return UNKNOWN;
  // `undone` keeps an upgrade that GKE made, so a version is read from the record itself.
  if (attribute.derived && attribute.type !== 'version')
    return attribute.derived.from.length > 0 ? readAsWritten(undone(place, owned), attribute) : UNKNOWN;
  const { values, unknown } = owned.record;
  const recorded = place.pool
    ? { pool: { ...place.pool, values, unknown } }
    : { cluster: { ...place.cluster, values, unknown } };
  return readAsWritten({ ...place, ...recorded }, attribute);
}

/** Whether a change by hand has altered this attribute, directly or through one that it derives from. */
export function breaksState(place: Place, attribute: Attribute, owned: Owner | undefined): boolean {
  if (!owned || owned.drifted.length === 0) return false;
  const setting = (attribute.entry?.of ?? attribute).path;
  if (!attribute.derived && !owned.drifted.some((each) => pathsUndoneWith(each).includes(setting))) return false;
  const now = readAsWritten(place, attribute);
  const before = readAsWritten(undone(place, owned), attribute);
  return now !== UNKNOWN && before !== UNKNOWN && !alike(attribute, now, before);
}

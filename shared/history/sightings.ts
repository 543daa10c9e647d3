// What changed in a cluster between two sightings of it.
import { attributeAt, CATALOGUE, read } from '../attributes/catalogue.ts';
import { hasPoolDefaults } from '../attributes/cluster-exceptions.ts';
import { alike, differingKeys, pathsThatVary } from '../attributes/compare.ts';
import { hide, isHidden } from '../attributes/hidden.ts';
import { shown, zeroOf } from '../attributes/shown.ts';
import { covers, POOL_DEFAULTS } from '../attributes/traits.ts';
import type { Level } from '../attributes/types.ts';
import { isRecord } from '../base/json.ts';
import type { Change } from '../model/change.ts';
import {
  type Cluster,
  type Compute,
  mapOf,
  type Place,
  type Pool,
  type Resource,
  UNKNOWN,
  type Value,
  type Values,
} from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';

interface SightedSettings {
  values: Values;
  /** Attributes that the source did not know. They have not changed, whatever the other sighting has. */
  unknown?: string[];
  /** The known values of the settings that can change in effect while `values` stays the same. */
  inEffect?: Values;
}

/** The nodes in each zone of a pool without autoscaling. An autoscaler's own resizing is not a change. */
interface FixedSize {
  /** GKE's `initialNodeCount`, which a resize of the whole pool rewrites. */
  initial: number;
  /** From its instance groups, when they were read. By zone if the zones differ. */
  measured?: number | Record<string, number>;
}

interface PoolSighting extends SightedSettings {
  name: string;
  size?: FixedSize;
}

/** As much of a cluster as the history follows. */
export interface Sighting extends SightedSettings {
  pools: PoolSighting[];
}

export type UndatedChange = Omit<Change, 'at' | 'cluster'>;

const SINCE_RECORDED = { recorded: true };

function settingsOf({ values, unknown }: Resource): SightedSettings {
  return { values, unknown: unknown.size > 0 ? [...unknown] : undefined };
}

const NO_COMPUTE: Compute = { zones: {}, machineTypes: {}, machineTypeZones: [] };

/** A pool that only follows its cluster has not changed itself, so inherited settings are not among these. */
const FOLLOWED_IN_EFFECT = [
  'kubelet_config.cpu_cfs_quota',
  'kubelet_config.insecure_kubelet_readonly_port_enabled',
  'linux_node_config.cgroup_mode',
].map((name) => attributeAt('pool', `node_config.${name}`));

function inEffectOf(place: Place): Values {
  const known = FOLLOWED_IN_EFFECT.flatMap((attribute) => {
    const value = read(place, attribute) ?? zeroOf(attribute);
    return value === UNKNOWN ? [] : [[attribute.path, value]];
  });
  return Object.fromEntries(known) as Values;
}

function sizeOf({ values, nodesByZone }: Pool): FixedSize | undefined {
  if (values.autoscaling) return undefined;
  const sizes = [...new Set(Object.values(nodesByZone ?? {}))];
  return { initial: Number(values.initial_node_count ?? 0), measured: sizes.length > 1 ? nodesByZone : sizes[0] };
}

function poolSighting(cluster: Cluster, pool: Pool): PoolSighting {
  const { node_count: _count, initial_node_count: _initial, ...values } = pool.values;
  return {
    name: pool.name,
    ...settingsOf({ values, unknown: pool.unknown }),
    inEffect: inEffectOf({ cluster, pool, compute: NO_COMPUTE }),
    size: sizeOf(pool),
  };
}

/** GKE creates and deletes its own pools all day, so they are left out. */
export function sightingOf(cluster: Cluster): Sighting {
  return {
    ...settingsOf(cluster),
    pools: cluster.pools.filter(({ gkeOwned }) => !gkeOwned).map((pool) => poolSighting(cluster, pool)),
  };
}

/** The cluster with the settings of a sighting of it. */
export function asSighted(cluster: Cluster, { values, unknown, pools }: Sighting): Cluster {
  const poolOf = ({ name, size, ...own }: PoolSighting): Pool => {
    const { initial = 0, measured = initial } = size ?? {};
    return {
      name,
      values: {
        ...own.values,
        initial_node_count: initial,
        node_count: typeof measured === 'number' ? measured : initial,
      },
      unknown: new Set(own.unknown),
      reported: cluster.pools.find((pool) => baseName(pool.name) === baseName(name))?.reported,
      nodesByZone: typeof measured === 'number' ? undefined : measured,
      changing: false,
      gkeOwned: false,
    };
  };
  return { ...cluster, values, unknown: new Set(unknown), pools: pools.map(poolOf) };
}

export function lifeEvent(event: 'created' | 'deleted' | 'left', pool: string | null = null): UndatedChange {
  return { event, pool, attribute: null, before: null, after: null };
}

/** The settings, with the value in effect wherever both sightings know it. */
function inEffectBeside(settings: SightedSettings, other: SightedSettings): SightedSettings {
  const known = Object.entries(settings.inEffect ?? {}).filter(([path]) => other.inEffect?.[path] !== undefined);
  return { ...settings, values: { ...settings.values, ...Object.fromEntries(known) } };
}

/** A value is hidden only once it is marked. If either sighting hid it, the history does. */
function hiddenLike(value: Value | undefined, other: Value | undefined): Value | undefined {
  if (typeof value === 'string')
    return typeof other === 'string' && isHidden(other) && !isHidden(value) ? hide(value) : value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(mapOf(value)).map(([key, item]) => [key, hiddenLike(item, mapOf(other)[key]) ?? item]),
  );
}

function settingDifferences(
  level: Level,
  pool: string | null,
  earlier: SightedSettings,
  later: SightedSettings,
): UndatedChange[] {
  return pathsThatVary(earlier.values, later.values)
    .sort()
    .flatMap((path): UndatedChange[] => {
      const attribute = CATALOGUE[level].byPath.get(path);
      if (!attribute || earlier.unknown?.includes(path) || later.unknown?.includes(path)) return [];
      if (covers(POOL_DEFAULTS, path) && !(hasPoolDefaults(earlier) && hasPoolDefaults(later))) return [];
      const [before, after] = [earlier.values[path], later.values[path]];
      if (alike(attribute, after, before, SINCE_RECORDED)) return [];
      const values = {
        before: shown(attribute, hiddenLike(before, after)),
        after: shown(attribute, hiddenLike(after, before)),
      };
      const keys = attribute.type === 'map' && { keys: differingKeys(attribute, after, before, SINCE_RECORDED) };
      return [{ event: 'changed', pool, attribute: path, ...values, ...keys }];
    });
}

/** Sizes are compared only when both were taken in the same way, so that an outage of Compute resizes nothing. */
function resize({ size: earlier }: PoolSighting, { size: later, name }: PoolSighting): UndatedChange[] {
  if (!earlier || !later) return [];
  const [before, after] =
    earlier.measured !== undefined && later.measured !== undefined
      ? [earlier.measured, later.measured]
      : [earlier.initial, later.initial];
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  return [{ event: 'changed', pool: name, attribute: 'node_count', before, after }];
}

function poolsByName({ pools }: Sighting): Map<string, PoolSighting> {
  return new Map(pools.map((pool) => [pool.name, pool]));
}

export function differencesBetween(earlier: Sighting, later: Sighting): UndatedChange[] {
  const [before, after] = [poolsByName(earlier), poolsByName(later)];
  const ofPools = [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((name) => {
    const [was, is] = [before.get(name), after.get(name)];
    if (!was || !is) return [lifeEvent(is ? 'created' : 'deleted', name)];
    return [...settingDifferences('pool', name, inEffectBeside(was, is), inEffectBeside(is, was)), ...resize(was, is)];
  });
  return [...settingDifferences('cluster', null, earlier, later), ...ofPools];
}

/** The later sighting, with the earlier one's measured sizes where it has none. A resize during an outage then shows after it. */
export function withLastSizes(earlier: Sighting, later: Sighting): Sighting {
  const before = poolsByName(earlier);
  const pools = later.pools.map((pool) => {
    const last = before.get(pool.name)?.size;
    const isUnmeasured = pool.size && pool.size.measured === undefined && pool.size.initial === last?.initial;
    return isUnmeasured ? { ...pool, size: last } : pool;
  });
  return { ...later, pools };
}

/** A sighting from a release that did not have these attributes yet. */
export function withUnknown(sighting: Sighting, added: Record<Level, string[]>): Sighting {
  const marked = <Item extends SightedSettings>(item: Item, level: Level): Item => ({
    ...item,
    unknown: [...(item.unknown ?? []), ...added[level]],
  });
  return { ...marked(sighting, 'cluster'), pools: sighting.pools.map((pool) => marked(pool, 'pool')) };
}

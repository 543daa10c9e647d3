// Hides what Terraform marks as sensitive, and passwords in registry addresses, on both sides of every comparison.
// This happens before any check runs, so that no report, alert or stored file can hold the value.
import { CATALOGUE } from '../attributes/catalogue.ts';
import { hide, isHidden, keepPlain } from '../attributes/hidden.ts';
import type { Named } from '../attributes/own-names.ts';
import { covers } from '../attributes/traits.ts';
import type { Field, Level } from '../attributes/types.ts';
import { rawText } from '../base/json.ts';
import { placeName } from '../model/finding-key.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { type Cluster, mapOf, type Resource, type Snapshot, type Value, type Values } from '../model/fleet.ts';
import type { ClusterRef } from '../model/ids.ts';
import type { Marks } from '../model/memory.ts';
import type { PlannedChange, Recorded, States } from '../model/terraform.ts';
import { isComplete } from './terraform/resource.ts';

/** Besides maps and text, these hold whatever the user likes. Other values are GKE's own words, or names of resources. */
const FREE_FORM = ['node_config.tags', 'master_authorized_networks_config.cidr_blocks.cidr_block'];

const REGISTRY_LISTS: Record<Level, string> = {
  pool: 'node_config.containerd_config.registry_hosts',
  cluster: 'node_pool_defaults.node_config_defaults.containerd_config.registry_hosts',
};

const mapsOf = (level: Level): string[] =>
  CATALOGUE[level].attributes.flatMap(({ type, path }) => (type === 'map' ? path : []));

export const MAPS = { cluster: mapsOf('cluster'), pool: mapsOf('pool') };

export interface Read {
  snapshot: Snapshot;
  states: States;
  changes: PlannedChange[];
}

function isGkeEntry({ gkeAdds, gkeOwns }: Field, key: string, value: unknown): boolean {
  return gkeOwns?.(key) === true || gkeAdds?.(key, value) === true;
}

function isSecret({ path, type }: Field, text: string, isMarked: (path: string) => boolean): boolean {
  if (/registry_hosts\.(?:server|hosts\.host)$/.test(path) && text.includes('@')) return true;
  // A taint's key stays, as a map's keys do.
  return (type === 'text' ? !path.endsWith('.key') : FREE_FORM.includes(path)) && isMarked(path);
}

function hidden(field: Field, value: Value, named: Named, isMarked: (path: string) => boolean): Value {
  const hideText = (text: string): string => (text === '' || isHidden(text) ? text : hide(text, named));
  if (Array.isArray(value)) return value.map((item) => hidden(field, item, named, isMarked));
  if (typeof value === 'string') return isSecret(field, value, isMarked) ? hideText(value) : value;
  if (typeof value !== 'object' || isGkeEntry(field, rawText(value.key), value.value)) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    const child = field.children.find((each) => each.key === key);
    if (child) return [key, hidden(child, item, named, isMarked)];
    const isSecretEntry = isMarked(`${field.path}.${key}`) && !isGkeEntry(field, key, item);
    return [key, isSecretEntry ? hideText(rawText(item)) : item];
  });
  const result = Object.fromEntries(entries) as Values;
  if (field.type === 'map') keepPlain(result, mapOf(value));
  return result;
}

/** Hides what the marks cover. A mark on one key of a map holds in the whole fleet, since peers share keys. */
export class Secrets {
  readonly marks: Marks;
  readonly #everywhere = { cluster: new Set<string>(), pool: new Set<string>() };
  readonly #unsure: ReadonlyMap<string, string[]>;

  /** `unsure` are more paths to hide, each in its own place alone. */
  constructor(marks: Marks, unsure: ReadonlyMap<string, string[]> = new Map()) {
    this.marks = marks;
    this.#unsure = unsure;
    for (const [place, paths] of Object.entries(marks)) {
      const level = place.split('/').length > 3 ? 'pool' : 'cluster';
      for (const mark of paths)
        if (MAPS[level].some((path) => mark.startsWith(`${path}.`))) this.#everywhere[level].add(mark);
    }
  }

  values(values: Values, id: string, pool?: string): Values {
    const [level, place] = [pool === undefined ? 'cluster' : 'pool', placeName(id, pool)] as const;
    const marks = [...this.#everywhere[level], ...(this.marks[place] ?? []), ...(this.#unsure.get(place) ?? [])];
    if (marks.length === 0 && !values[REGISTRY_LISTS[level]]) return values;
    const [project = '', location = '', name = ''] = id.split('/');
    const named = { cluster: { project, location, name }, pool: pool === undefined ? undefined : { name: pool } };
    const isMarked = (path: string): boolean => marks.some((mark) => mark === '' || covers(mark, path));
    const entries = Object.entries(values).map(([path, value]) => {
      const attribute = CATALOGUE[level].byPath.get(path);
      return [path, attribute ? hidden(attribute, value, named, isMarked) : value];
    });
    return Object.fromEntries(entries) as Values;
  }

  /** For a value that was stored before it was marked. */
  value(value: Value | undefined, path: string, id: string, pool?: string): Value | undefined {
    return value && this.values({ [path]: value }, id, pool)[path];
  }

  resource<Kept extends Resource>(resource: Kept, id: string, pool?: string): Kept {
    const values = this.values(resource.values, id, pool);
    const { olderValues } = resource as { olderValues?: Values };
    if (values === resource.values) return resource;
    return { ...resource, values, ...(olderValues && { olderValues: this.values(olderValues, id) }) };
  }

  cluster(cluster: Cluster): Cluster {
    const pools = cluster.pools.map((pool) => this.resource(pool, cluster.id, pool.name));
    return { ...this.resource(cluster, cluster.id), pools };
  }
}

/** A plan may not know yet where a new cluster will be. */
export function plannedId(fleet: FleetIndex, cluster: Partial<ClusterRef>): string {
  return isComplete(cluster) ? fleet.idOf(cluster) : `?/?/${cluster.name ?? '?'}`;
}

export function withoutSecrets({ snapshot, states, changes }: Read, secrets: Secrets): Read {
  const fleet = new FleetIndex(snapshot);
  const cleaned = (record: Recorded): Recorded => {
    const result = secrets.resource(record, fleet.idOf(record.cluster), record.pool);
    return record.inlinePools?.length ? { ...result, inlinePools: record.inlinePools.map(cleaned) } : result;
  };
  return {
    snapshot: { ...snapshot, clusters: snapshot.clusters.map((cluster) => secrets.cluster(cluster)) },
    states: { ...states, read: states.read.map((state) => ({ ...state, resources: state.resources.map(cleaned) })) },
    changes: changes.map((change) => {
      const version = (resource?: Resource): Resource | undefined =>
        resource && secrets.resource(resource, plannedId(fleet, change.cluster), change.poolAfter ?? change.poolBefore);
      return {
        ...change,
        recorded: version(change.recorded),
        before: version(change.before),
        after: version(change.after),
      };
    }),
  };
}

/** As if Terraform had marked everything. */
export function withAllHidden(snapshot: Snapshot): Snapshot {
  const places = snapshot.clusters.flatMap(({ id, pools }) => [id, ...pools.map(({ name }) => placeName(id, name))]);
  const secrets = new Secrets(Object.fromEntries(places.map((place) => [place, ['']])));
  return { ...snapshot, clusters: snapshot.clusters.map((cluster) => secrets.cluster(cluster)) };
}

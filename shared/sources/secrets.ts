// Hides what Terraform marks as sensitive, and passwords in registry addresses, on both sides of every comparison.
// This happens before any check runs, so that no report, alert or stored file can hold the value.
import { CATALOGUE } from '../attributes/catalogue.ts';
import { hide, isHidden, keepPlain } from '../attributes/hidden.ts';
import type { Named } from '../attributes/own-names.ts';
import { covers } from '../attributes/traits.ts';
import type { Field, Level } from '../attributes/types.ts';
import { rawText } from '../base/json.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { mapOf, type Resource, type Snapshot, type Value, type Values } from '../model/fleet.ts';
import type { ClusterRef } from '../model/ids.ts';
import type { KeptResource, PlannedChange, Recorded, States } from '../model/terraform.ts';
import { isComplete } from './terraform/resource.ts';

/** Besides maps and text, these hold whatever the user likes. Other values are GKE's own words, or names of resources. */
const FREE_FORM = ['node_config.tags', 'master_authorized_networks_config.cidr_blocks.cidr_block'];

const REGISTRY_LISTS: Record<Level, string> = {
  pool: 'node_config.containerd_config.registry_hosts',
  cluster: 'node_pool_defaults.node_config_defaults.containerd_config.registry_hosts',
};

interface Read {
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

function withHiddenValues<Kept extends Resource>(resource: Kept, named: Named, marks: string[]): Kept {
  const level = named.pool ? 'pool' : 'cluster';
  if (marks.length === 0 && !resource.values[REGISTRY_LISTS[level]]) return resource;
  const isMarked = (path: string): boolean => marks.some((mark) => mark === '' || covers(mark, path));
  const convert = (values: Values): Values => {
    const entries = Object.entries(values).map(([path, value]) => {
      const attribute = CATALOGUE[level].byPath.get(path);
      return [path, attribute ? hidden(attribute, value, named, isMarked) : value];
    });
    return Object.fromEntries(entries) as Values;
  };
  const { olderValues } = resource as { olderValues?: Values };
  return { ...resource, values: convert(resource.values), ...(olderValues && { olderValues: convert(olderValues) }) };
}

/** Finds the marks for a cluster or pool. A mark on one key of a map holds in the whole fleet, since peers share keys. */
function markFinder({ snapshot, states, changes }: Read, kept: KeptResource[]): (named: Named) => string[] {
  const fleet = new FleetIndex(snapshot);
  const keyOf = (cluster: ClusterRef, pool?: string): string => `${fleet.idOf(cluster)}/${pool ?? ''}`;
  const own = new Map<string, string[]>();
  const everywhere = { cluster: new Set<string>(), pool: new Set<string>() };
  const add = (cluster: ClusterRef, pool: string | undefined, marks: string[] = []): void => {
    if (marks.length === 0) return;
    const level = pool === undefined ? 'cluster' : 'pool';
    own.set(keyOf(cluster, pool), [...(own.get(keyOf(cluster, pool)) ?? []), ...marks]);
    const maps = CATALOGUE[level].attributes.filter(({ type }) => type === 'map');
    for (const mark of marks) if (maps.some(({ path }) => mark.startsWith(`${path}.`))) everywhere[level].add(mark);
  };
  for (const record of states.read.flatMap(({ resources }) => resources))
    for (const { cluster, pool, sensitive } of [record, ...(record.inlinePools ?? [])]) add(cluster, pool, sensitive);
  for (const { cluster, poolBefore, poolAfter, sensitive } of changes)
    for (const pool of new Set([poolBefore ?? poolAfter, poolAfter ?? poolBefore]))
      add(planned(cluster), pool, sensitive);
  for (const { cluster, pool, sensitive } of kept) add(cluster, pool, sensitive);
  const shared = { cluster: [...everywhere.cluster], pool: [...everywhere.pool] };
  return ({ cluster, pool }) =>
    own.size === 0 ? [] : [...shared[pool ? 'pool' : 'cluster'], ...(own.get(keyOf(cluster, pool?.name)) ?? [])];
}

/** A plan may not know yet where a new cluster will be. */
function planned(cluster: Partial<ClusterRef>): ClusterRef {
  return isComplete(cluster) ? cluster : { project: '?', location: '?', name: cluster.name ?? '?' };
}

/** `kept` brings the marks of the resources that a plan leaves as they are. */
export function withoutSecrets(read: Read, kept: KeptResource[] = []): Read {
  const marksOf = markFinder(read, kept);
  const cleaned = <Kept extends Resource>(resource: Kept, cluster: ClusterRef, pool?: string): Kept => {
    const named = { cluster, pool: pool === undefined ? undefined : { name: pool } };
    return withHiddenValues(resource, named, marksOf(named));
  };
  const cleanedRecord = (record: Recorded): Recorded => {
    const result = cleaned(record, record.cluster, record.pool);
    return record.inlinePools?.length ? { ...result, inlinePools: record.inlinePools.map(cleanedRecord) } : result;
  };
  const clusters = read.snapshot.clusters.map((cluster) => ({
    ...cleaned(cluster, cluster),
    pools: cluster.pools.map((pool) => cleaned(pool, cluster, pool.name)),
  }));
  const states = read.states.read.map((state) => ({ ...state, resources: state.resources.map(cleanedRecord) }));
  const changes = read.changes.map((change) => {
    const version = (resource?: Resource): Resource | undefined =>
      resource && cleaned(resource, planned(change.cluster), change.poolAfter ?? change.poolBefore);
    return {
      ...change,
      recorded: version(change.recorded),
      before: version(change.before),
      after: version(change.after),
    };
  });
  return { snapshot: { ...read.snapshot, clusters }, states: { ...read.states, read: states }, changes };
}

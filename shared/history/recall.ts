// What the store can tell an audit of the time before it: the memory, the fleet as last seen, and the changes before that.
import { CATALOGUE } from '../attributes/catalogue.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Change } from '../model/change.ts';
import type { Shown } from '../model/finding.ts';
import type { Cluster, Resource } from '../model/fleet.ts';
import type { Earlier, Held, Memory } from '../model/memory.ts';
import { Secrets } from '../sources/secrets.ts';
import { type KnownFleet, lastSighting } from './known-fleet.ts';

export interface Recalled {
  memory?: Memory;
  known?: KnownFleet;
  /** Oldest first. */
  changes?: Change[];
}

const NOTHING_KNOWN = new Set(CATALOGUE.pool.byPath.keys());

function before<Changed extends Resource>(resource: Changed, path: string, value: Shown): Changed {
  const { [path]: _after, ...others } = resource.values;
  const isLost = JSON.stringify(value).includes('(hidden') || (path === 'node_count' && typeof value === 'object');
  if (isLost) return { ...resource, values: others, unknown: new Set([...resource.unknown, path]) };
  const values = value ? { ...others, [path]: value } : others;
  return { ...resource, values, ...(path === 'node_count' && { nodesByZone: undefined }) };
}

/** The history does not say what a deleted pool was like. */
function undone(cluster: Cluster, { event, pool: name, attribute, before: value }: Change): Cluster | undefined {
  if (name === null) return attribute === null ? undefined : before(cluster, attribute, value);
  const pools = cluster.pools.flatMap((pool) => {
    if (pool.name !== name) return pool;
    return attribute === null ? [] : before(pool, attribute, value);
  });
  if (event === 'deleted') pools.push({ name, values: {}, unknown: NOTHING_KNOWN, changing: false, gkeOwned: false });
  return { ...cluster, pools };
}

function earlierFleets(known: KnownFleet, changes: Change[], secrets: Secrets): Earlier {
  const numbered = changes.flatMap((change, at) => (change.event === 'left' ? [] : { ...change, position: at }));
  const byCluster = groupedBy(numbered, ({ cluster }) => cluster);
  const seen = new Map<Cluster, Cluster | undefined>();
  const lastSeen = (cluster: Cluster): Cluster | undefined => {
    if (!seen.has(cluster)) {
      const last = lastSighting(known, cluster);
      seen.set(cluster, last === cluster ? last : last && secrets.cluster(last));
    }
    return seen.get(cluster);
  };
  return function* (now, bearsOn) {
    const clusters = new Map(now.flatMap((cluster) => lastSeen(cluster) ?? []).map((each) => [each.id, each]));
    yield { clusters };
    const own = now
      .flatMap(({ id }) => byCluster.get(id) ?? [])
      .filter(({ attribute }) => attribute === null || bearsOn(attribute))
      .sort((a, b) => b.position - a.position);
    for (const [until, ofRun] of groupedBy(own, ({ at }) => at)) {
      for (const change of ofRun) {
        const later = clusters.get(change.cluster);
        const cluster = later && undone(later, change);
        if (cluster) clusters.set(cluster.id, secrets.cluster(cluster));
        else clusters.delete(change.cluster);
      }
      yield { clusters, until };
    }
  };
}

/** A value may have been stored before Terraform marked it. */
export function withoutStoredSecrets(
  { memory, known, changes = [] }: Recalled,
  secrets: Secrets,
): { memory?: Memory; earlier?: Earlier } {
  const settled = (memory?.settled ?? []).map((each) => {
    const cleaned = <Kept extends Held>(held: Kept): Kept => ({
      ...held,
      value: secrets.value(held.value, each.attribute, held.cluster, held.pool),
    });
    return { ...cleaned(each), steps: each.steps.map(cleaned) };
  });
  return { memory: memory && { ...memory, settled }, earlier: known && earlierFleets(known, changes, secrets) };
}

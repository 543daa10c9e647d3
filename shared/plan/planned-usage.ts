// Quota and pod range usage as they would be after a plan. Without this, a pool's old nodes would count against its new ones.
import { isDeepStrictEqual } from 'node:util';
import { hasPrivateNodes } from '../attributes/pool-capacity.ts';
import { mapValues } from '../base/map-values.ts';
import { podRangeOf, rangeIdOf } from '../gke/pod-ranges.ts';
import { drawsOf, isGap } from '../gke/quotas.ts';
import { nodesNow } from '../gke/usage.ts';
import { type Cluster, type Compute, type Place, type Pool, type Snapshot, stringsOf } from '../model/fleet.ts';
import type { Quota } from '../model/quota.ts';

/** The nodes that a pool starts with: a fixed pool its size, and an autoscaled one at least its minimum. */
function startingNodes({ values }: Pool): number {
  const zones = stringsOf(values.node_locations).length;
  const eachZone = values.autoscaling ? values['autoscaling.min_node_count'] : values.node_count;
  return Number(values['autoscaling.total_min_node_count'] ?? Number(eachZone ?? 0) * zones);
}

function drawsAt(place: Place): ReturnType<typeof drawsOf> {
  return drawsOf(place, hasPrivateNodes(place));
}

/** Gives a pool that the plan creates or changes the nodes that the new usage counts for it. */
function withNodes(planned: Place & { pool: Pool }, old: Cluster | undefined): Pool {
  const { pool, compute } = planned;
  const live = old?.pools.find(({ name }) => name === pool.name);
  if (pool.values === live?.values || (live && !live.nodesByZone)) return pool;
  // Nodes that run already, and take what they took, need not fit into a quota again.
  const staysAsItIs =
    old &&
    live &&
    pool.nodesByZone &&
    isDeepStrictEqual(drawsAt(planned), drawsAt({ cluster: old, pool: live, compute }));
  if (staysAsItIs) return pool;
  return { ...pool, plannedNodes: pool.nodesByZone ? nodesNow(pool).least : startingNodes(pool) };
}

/** What changes in usage, by quota and by pod range. */
type Growth = Map<Quota | string, number>;

function count(growth: Growth, cluster: Cluster | undefined, compute: Compute, sign: 1 | -1): void {
  if (!cluster) return;
  const add = (key: Quota | string, amount: number): void => void growth.set(key, (growth.get(key) ?? 0) + amount);
  for (const pool of cluster.pools) {
    const nodes = sign * nodesNow(pool).least;
    const range = podRangeOf(cluster, pool);
    if (range) add(`${cluster.id} ${range.cidr}`, (nodes * range.perNode) / range.addresses);
    for (const draw of drawsAt({ cluster, pool, compute })) if (!isGap(draw)) add(draw.quota, nodes * draw.perNode);
  }
}

function rangeKeyOf(cluster: Cluster, pool: Pool): string | undefined {
  const range = podRangeOf(cluster, pool);
  return range && (rangeIdOf(cluster, pool, range) ?? `${cluster.id} ${range.cidr}`);
}

/** GKE gives a range's usage with each pool on it, so a new pool takes the figure from the others. */
function usageByRange({ clusters }: Snapshot): Map<string | undefined, number> {
  const usage = new Map<string | undefined, number>();
  for (const cluster of clusters) {
    for (const pool of cluster.pools) {
      const key = pool.podRangeUsage === undefined ? undefined : rangeKeyOf(cluster, pool);
      if (key) usage.set(key, pool.podRangeUsage ?? 0);
    }
  }
  return usage;
}

function withRangeUsage(cluster: Cluster, today: Map<string | undefined, number>, growth: Growth): Cluster {
  const pools = cluster.pools.map((pool) => {
    const usage = pool.podRangeUsage ?? today.get(rangeKeyOf(cluster, pool));
    const more = growth.get(`${cluster.id} ${podRangeOf(cluster, pool)?.cidr}`) ?? 0;
    return usage === undefined || usage + more === pool.podRangeUsage ? pool : { ...pool, podRangeUsage: usage + more };
  });
  return { ...cluster, pools };
}

export function withPlannedUsage(live: Snapshot, planned: Snapshot): Snapshot {
  const { compute } = live;
  const before = new Map(live.clusters.map((cluster) => [cluster.id, cluster]));
  const rangeUsage = usageByRange(live);
  const growth: Growth = new Map();
  const clusters = planned.clusters.map((cluster) => {
    const old = before.get(cluster.id);
    before.delete(cluster.id);
    if (cluster === old) return cluster;
    const sized = { ...cluster, pools: cluster.pools.map((pool) => withNodes({ cluster, pool, compute }, old)) };
    count(growth, old, compute, -1);
    count(growth, sized, compute, 1);
    return withRangeUsage(sized, rangeUsage, growth);
  });
  for (const destroyed of before.values()) count(growth, destroyed, compute, -1);

  const grown = (quota: Quota): Quota =>
    quota.usage === undefined ? quota : { ...quota, usage: Math.max(0, quota.usage + (growth.get(quota) ?? 0)) };
  const quotas = compute.quotas && mapValues(compute.quotas, (ofRegion) => mapValues(ofRegion, grown));
  return { ...planned, clusters, compute: { ...planned.compute, quotas } };
}

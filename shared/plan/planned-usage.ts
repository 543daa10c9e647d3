// Usage as they would be after a plan. Without this, a pool's old nodes would count against its new ones.
import { isDeepStrictEqual } from 'node:util';
import { hasPrivateNodes } from '../attributes/pool-capacity.ts';
import { type Draw, isGap, type PoolPlace } from '../gke/draw.ts';
import { LIMITS } from '../gke/limits.ts';
import { addressesIn, podRangeName, podRangeOf, subnetOf } from '../gke/pod-ranges.ts';
import { nodesNow, withFleet } from '../gke/usage.ts';
import { type Cluster, type Compute, type Pool, type Snapshot, stringsOf } from '../model/fleet.ts';

/** The nodes that a pool starts with: a fixed pool its size, and an autoscaled one at least its minimum. */
function startingNodes({ values }: Pool): number {
  const zones = stringsOf(values.node_locations).length;
  const eachZone = values.autoscaling ? values['autoscaling.min_node_count'] : values.node_count;
  return Number(values['autoscaling.total_min_node_count'] ?? Number(eachZone ?? 0) * zones);
}

function drawsAt(place: PoolPlace): Draw[] {
  return LIMITS.flatMap((kind) => kind.drawsOf(place, hasPrivateNodes(place))).filter(
    (draw): draw is Draw => !isGap(draw),
  );
}

function takenAt(place: PoolPlace): unknown {
  return drawsAt(place).map(({ id, perNode }) => [id, perNode]);
}

/** Gives a pool that the plan creates or changes the nodes that the new usage counts for it. */
function withNodes(planned: PoolPlace, old: Cluster | undefined): Pool {
  const { pool, compute } = planned;
  const live = old?.pools.find(({ name }) => name === pool.name);
  if (pool.values === live?.values || (live && !live.nodesByZone)) return pool;
  // Nodes that run already, and take what they took, need not fit into a quota again.
  const staysAsItIs =
    old &&
    live &&
    pool.nodesByZone &&
    isDeepStrictEqual(takenAt(planned), takenAt({ cluster: old, pool: live, compute }));
  if (staysAsItIs) return pool;
  if (pool.nodesByZone) return { ...pool, plannedNodes: nodesNow(pool).least };
  return { ...pool, creating: undefined, plannedNodes: startingNodes(pool) };
}

/** Today's subnets, with those that the plan makes or changes for these clusters. */
function withPlannedSubnets(compute: Compute, clusters: Cluster[]): Compute {
  const subnets = { ...compute.subnets };
  for (const link of new Set(
    clusters.flatMap((cluster) => cluster.pools.flatMap((pool) => subnetOf(cluster, pool) ?? [])),
  )) {
    const [, project, , region, , name] = link.split('/');
    const made = compute.planned?.subnets.find(
      (each) => each.name === name && (each.project || project) === project && (each.region || region) === region,
    );
    const { cidr, free } = subnets[link] ?? {};
    const added = made && cidr ? addressesIn(made.cidr) - addressesIn(cidr) : 0;
    if (made) subnets[link] = { ...made, free: free === undefined ? undefined : free + added };
  }
  return { ...compute, subnets };
}

/** A plan may name a pod range and leave its block to the apply. The subnet has it. */
function withRange({ cluster, pool, compute }: PoolPlace): Pool {
  if (podRangeOf(cluster, pool)) return pool;
  const cidr = compute.subnets?.[subnetOf(cluster, pool) ?? '']?.ranges[podRangeName(cluster, pool)];
  return cidr ? { ...pool, values: { ...pool.values, 'network_config.pod_ipv4_cidr_block': cidr } } : pool;
}

export function withPlannedUsage(live: Snapshot, planned: Snapshot): Snapshot {
  const compute = withPlannedSubnets(live.compute, planned.clusters);
  const before = new Map(live.clusters.map((cluster) => [cluster.id, cluster]));
  const growth = new Map<string, number>();
  const count = (cluster: Cluster | undefined, sign: 1 | -1): void => {
    for (const pool of cluster?.pools ?? [])
      for (const { id, perNode } of drawsAt({ cluster: cluster as Cluster, pool, compute }))
        growth.set(id, (growth.get(id) ?? 0) + sign * nodesNow(pool).least * perNode);
  };
  const clusters = planned.clusters.map((cluster) => {
    const old = before.get(cluster.id);
    before.delete(cluster.id);
    if (cluster === old) return cluster;
    const pools = cluster.pools.map((pool) =>
      withNodes({ cluster, pool: withRange({ cluster, pool, compute }), compute }, old),
    );
    count(old, -1);
    count({ ...cluster, pools }, 1);
    return { ...cluster, pools };
  });
  for (const destroyed of before.values()) count(destroyed, -1);

  // GKE gives a range's usage with each pool on it, so a new pool takes the figure from today's.
  const plannedUse: Record<string, number> = {};
  for (const cluster of new Set([...live.clusters, ...clusters]))
    for (const { id, used } of cluster.pools.flatMap((pool) => drawsAt({ cluster, pool, compute })))
      if (used !== undefined && growth.has(id)) plannedUse[id] = Math.max(0, used + (growth.get(id) ?? 0));
  return withFleet({ ...planned, clusters, compute: { ...compute, plannedUse } });
}

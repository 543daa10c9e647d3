// Clusters and pools that a rule or a state covers, and that had nothing to be compared with. They fail nothing.
import { groupedBy } from '../base/grouped.ts';
import { listed } from '../base/text.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import { type Place, resourceOf } from '../model/fleet.ts';
import { usesReference } from '../parity/operators.ts';
import { clusterCount, type Peer } from '../parity/peer-sets.ts';
import type { AuditedGroup, Facts } from './check.ts';

const MOST_NAMED = 40;

function passedOver(source: string, places: Place[], reason: (names: string) => string, advice: string): BlindSpot[] {
  if (places.length === 0) return [];
  const names = places.map(({ cluster, pool }) => (pool ? `${cluster.id}/${pool.name}` : cluster.id));
  const clusters = [...new Set(places.map(({ cluster }) => cluster.id))];
  const cause = { code: 'passed-over', reason: reason(listed([...new Set(names)], MOST_NAMED)), advice } as const;
  return [blindSpot(source, { clusters }, cause)];
}

/** A missing reference has a finding of its own. A waiver may accept that, and the peers then still have no standard. */
function peersWithoutReference({ groups, expectations }: Facts): BlindSpot[] {
  const peers = groups
    .flatMap(({ peerSets }) => peerSets)
    .flatMap((set) => (set.lacksReference && set.unread === 0 ? set.peers : []))
    .filter(({ comparison }) => comparison.attributes.size > 0);
  const whole = new Set(groups.flatMap(({ name, unread }) => (unread === 0 ? name : [])));
  const expecting = expectations.filter(
    ({ origin, tests, references }) => !references && whole.has(origin.group ?? '') && tests?.some(usesReference),
  );
  return passedOver(
    'peers with no reference',
    [...peers, ...expecting].map(({ place }) => place),
    (names) => `The reference, or its pool in the role, is missing, so these were not compared with it: ${names}.`,
    'Choose another reference until it is back.',
  );
}

/** A list under `same` does not compare the sets of pools, so no finding says that a pool has no counterpart. */
function poolsWithoutPeers(groups: AuditedGroup[]): BlindSpot[] {
  const alone = groups
    .flatMap(({ peerSets, members, unread }) => (unread === 0 && members.length > 1 ? peerSets : []))
    .flatMap(({ peers }) => (clusterCount(peers) === 1 ? peers : []))
    .filter(({ comparison, origin }) => !origin.role && !comparison.all && comparison.attributes.size > 0);
  return passedOver(
    'pools with no peer',
    alone.map(({ place }) => place),
    (names) => `No other cluster of the group has a pool with the same role or base name as ${names}.`,
    'Give the pools that do one job a role, with a `match`.',
  );
}

const MACHINE_TYPE = 'node_config.machine_type';

function machineTypeCount(peers: Peer[]): number {
  return new Set(peers.map(({ place }) => resourceOf(place).values[MACHINE_TYPE])).size;
}

/** The pools of each cluster that has fewer of them, or fewer machine types, than most references or else most peers. */
function withFewerPools(peers: Peer[]): Peer[] {
  const byCluster = [...groupedBy(peers, ({ place }) => place.cluster).values()];
  const references = byCluster.filter(([first]) => first?.isReference);
  const below = (count: (pools: Peer[]) => number): Peer[][] => {
    const counts = (references.length > 0 ? references : byCluster).map(count).sort((a, b) => a - b);
    const usual = counts[Math.floor(counts.length / 2)] ?? 0;
    return byCluster.filter((pools) => count(pools) < usual);
  };
  const lessVaried = below(machineTypeCount).filter(([first]) => first?.comparison.attributes.has(MACHINE_TYPE));
  return [...new Set([...below(({ length }) => length), ...lessVaried])].flat();
}

/** In a role, or under a list, the number of pools is not compared. A rollout may have old and new ones side by side. */
function clustersWithFewerPools({ groups, rolloutsOn }: Facts): BlindSpot[] {
  const fewer = groups
    .flatMap(({ peerSets }) => peerSets)
    .filter(({ peers }) => peers.length > clusterCount(peers))
    .filter(({ peers }) => !peers.some(({ place }) => rolloutsOn.has(resourceOf(place))))
    .flatMap(({ peers }) => withFewerPools(peers))
    .filter(({ comparison, origin }) => (origin.role ?? !comparison.all) && comparison.attributes.size > 0);
  return passedOver(
    'numbers of pools',
    fewer.map(({ place }) => place),
    (names) =>
      `Peers have more pools, or more kinds of pool, with the role or base name of ${names}. That number is not compared.`,
    'To require every kind of pool, give each its own role.',
  );
}

/** What is live and in a state, and was not compared with it. */
function recordsNotCompared({ fleet: { snapshot }, owners, claims, plan }: Facts): BlindSpot[] {
  const places = (plan ? [] : snapshot.clusters).flatMap((cluster) => {
    const isInState = (name: string): boolean => claims.get(cluster.id)?.pools.has(name) === true;
    const pools = cluster.pools.filter((pool) =>
      pool.gkeOwned ? isInState(pool.name) : owners.get(pool)?.record.ownsOnly,
    );
    const place = { cluster, compute: snapshot.compute };
    return [...(owners.get(cluster)?.record.ownsOnly ? [place] : []), ...pools.map((pool) => ({ ...place, pool }))];
  });
  return passedOver(
    'resources not compared with state',
    places,
    (names) => `The state has no settled record of these, or GKE now manages them as auto-provisioned pools: ${names}.`,
    'Run `terraform plan` to see how they differ.',
  );
}

export function placesNotCompared(facts: Facts): BlindSpot[] {
  return [
    ...peersWithoutReference(facts),
    ...poolsWithoutPeers(facts.groups),
    ...clustersWithFewerPools(facts),
    ...recordsNotCompared(facts),
  ];
}

// Pairs live clusters and pools with their records in the states, and finds what is left over on either side.
import { type Cluster, type Place, type Resource, resourceOf, type Snapshot } from '../model/fleet.ts';
import type { Recorded } from '../model/terraform.ts';
import { type Claim, type Claims, currentClaims } from './claims.ts';
import { driftOf, type Owner } from './drift.ts';
import type { FleetFacts } from './fleet-facts.ts';

/** The cluster, and each pool that Terraform could manage. Autopilot and auto-provisioned pools are GKE's. */
export function managedPlaces(cluster: Cluster, { compute }: Snapshot): Place[] {
  const pools = cluster.values.enable_autopilot ? [] : cluster.pools.filter(({ gkeOwned }) => !gkeOwned);
  return [{ cluster, compute }, ...pools.map((pool) => ({ cluster, pool, compute }))];
}

export function claimsOn({ cluster, pool }: Place, claims: ReadonlyMap<string, Claims>): Claim[] {
  const ofCluster = claims.get(cluster.id);
  return (pool ? ofCluster?.pools.get(pool.name) : ofCluster?.cluster) ?? [];
}

/** If several states claim a place, the one closest to live is its owner, so that a conflict is not also drift. */
function ownerOf(place: Place, claims: Claim[], isPlanned: boolean): Owner | undefined {
  const current = currentClaims(claims);
  return (current.length > 0 ? current : claims)
    .map(({ record }) => ({ record, drifted: isPlanned ? [] : driftOf(place, record) }))
    .sort((a, b) => a.drifted.length - b.drifted.length)[0];
}

export function ownersOf(
  snapshot: Snapshot,
  claims: ReadonlyMap<string, Claims>,
  isPlanned: boolean,
): Map<Resource, Owner> {
  const owners = new Map<Resource, Owner>();
  for (const place of snapshot.clusters.flatMap((cluster) => managedPlaces(cluster, snapshot))) {
    const owned = ownerOf(place, claimsOn(place, claims), isPlanned);
    if (owned) owners.set(resourceOf(place), owned);
  }
  return owners;
}

/** What is live and in no state. That can be told only when every state was read. */
export function unmanagedPlaces({ fleet, states, plan, owners, claims }: FleetFacts, cluster: Cluster): Place[] {
  if (!states.given || states.blindSpots.length > 0 || plan || claims.get(cluster.id)?.byComposer) return [];
  const places = managedPlaces(cluster, fleet.snapshot);
  // If the cluster itself is in no state, its one finding covers its pools too.
  return owners.has(cluster) ? places.filter((place) => !owners.has(resourceOf(place))) : places.slice(0, 1);
}

/** The records of this cluster's pools that a state has, and that are not live. */
export function missingPools({ claims, plan }: FleetFacts, cluster: Cluster): Recorded[] {
  if (plan || cluster.values.enable_autopilot) return [];
  return [...(claims.get(cluster.id)?.pools ?? [])]
    .filter(([name]) => !cluster.pools.some((pool) => pool.name === name))
    .flatMap(([, ofPool]) => currentClaims(ofPool)[0]?.record ?? []);
}

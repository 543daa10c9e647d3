// Which states have a record of each cluster and pool. Such a record is a claim to own it.
import type { FleetIndex } from '../model/fleet-index.ts';
import type { Recorded, State, States } from '../model/terraform.ts';

export interface Claim {
  record: Recorded;
  state: State;
  /** From a cluster's `node_pool` list. */
  inline: boolean;
}

export interface Claims {
  cluster: Claim[];
  pools: Map<string, Claim[]>;
  /** A Composer environment in a state made the cluster, and manages all of it. */
  byComposer?: true;
}

/** Leaves out deposed and half-created resources, whose records do not say what the settings should be. */
export function currentClaims(claims: Claim[]): Claim[] {
  return claims.filter(({ record }) => !record.ownsOnly);
}

function addPool({ pools }: Claims, claim: Claim): void {
  const name = claim.record.pool ?? '';
  pools.set(name, [...(pools.get(name) ?? []), claim]);
}

/** A cluster's `node_pool` list also repeats pools that have their own resources, and those copies go stale. */
function addInlinePools(claims: Claims, allStatesRead: boolean): void {
  const ownResources = new Set(claims.pools.keys());
  for (const { record: cluster, state } of claims.cluster) {
    const poolsAreElsewhere = ownResources.size > 0 || (cluster.removesDefaultPool && !allStatesRead);
    for (const record of cluster.values.enable_autopilot ? [] : (cluster.inlinePools ?? [])) {
      const name = record.pool ?? '';
      const counts = name === 'default-pool' ? !cluster.removesDefaultPool : !poolsAreElsewhere;
      // A state does not mark auto-provisioned pools, which GKE deletes at will. Their names do.
      if (counts && !ownResources.has(name) && !name.startsWith('nap-'))
        addPool(claims, { record, state, inline: true });
    }
  }
}

/** By cluster id. Resources outside the watched projects are passed over. */
export function claimsOf(states: States, fleet: FleetIndex): Map<string, Claims> {
  const byCluster = new Map<string, Claims>();
  for (const state of states.read) {
    for (const record of state.resources) {
      const id = fleet.idOf(record.cluster);
      if (fleet.presence(id) === 'unwatched') continue;
      const claims: Claims = byCluster.get(id) ?? { cluster: [], pools: new Map() };
      byCluster.set(id, claims);
      if (record.pool === undefined) claims.cluster.push({ record, state, inline: false });
      else addPool(claims, { record, state, inline: false });
    }
  }
  for (const id of states.read.flatMap(({ composerClusters = [] }) => composerClusters.map((ref) => fleet.idOf(ref))))
    if (fleet.get(id)) byCluster.set(id, { cluster: [], pools: new Map(), ...byCluster.get(id), byComposer: true });
  for (const claims of byCluster.values()) addInlinePools(claims, states.blindSpots.length === 0);
  return byCluster;
}

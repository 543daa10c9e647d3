// Which states have a record of each cluster and pool. Such a record is a claim to own it.
import { rawText } from '../base/json.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import { isProjectNumber } from '../model/ids.ts';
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

/**
 * A membership registers a cluster after the cluster's record is written, so the membership says which fleet it is in.
 * GKE may name the fleet's project by its number, which tells the project only if the audit has seen it.
 */
function withMembership(record: Recorded, host: string, fleet: FleetIndex): Recorded {
  const { projectIds, clusters } = fleet.snapshot;
  const written = rawText(fleet.get(fleet.idOf(record.cluster))?.values['fleet.project']);
  const [live = '', wanted = ''] = [written, host].map((project) =>
    isProjectNumber(project)
      ? (projectIds[project] ?? clusters.find(({ projectNumber }) => projectNumber === project)?.project ?? project)
      : project,
  );
  const canTell = !live || isProjectNumber(live) === isProjectNumber(wanted);
  const expected = canTell ? host : (record.values['fleet.project'] ?? written);
  return { ...record, values: { ...record.values, 'fleet.project': live === wanted ? written : expected } };
}

/** By cluster id. Resources outside the watched projects are passed over. */
export function claimsOf(states: States, fleet: FleetIndex): Map<string, Claims> {
  const byCluster = new Map<string, Claims>();
  const memberships = states.read.flatMap((state) => state.memberships ?? []);
  const hosts = new Map(memberships.map(({ cluster, project }) => [fleet.idOf(cluster), project]));
  for (const state of states.read) {
    for (const record of state.resources) {
      const id = fleet.idOf(record.cluster);
      if (fleet.presence(id) === 'unwatched') continue;
      const claims: Claims = byCluster.get(id) ?? { cluster: [], pools: new Map() };
      byCluster.set(id, claims);
      const host = hosts.get(id);
      if (record.pool !== undefined) addPool(claims, { record, state, inline: false });
      else claims.cluster.push({ record: host ? withMembership(record, host, fleet) : record, state, inline: false });
    }
  }
  for (const id of states.read.flatMap(({ composerClusters = [] }) => composerClusters.map((ref) => fleet.idOf(ref))))
    if (fleet.get(id)) byCluster.set(id, { cluster: [], pools: new Map(), ...byCluster.get(id), byComposer: true });
  for (const claims of byCluster.values()) addInlinePools(claims, states.blindSpots.length === 0);
  return byCluster;
}

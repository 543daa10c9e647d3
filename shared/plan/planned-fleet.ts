// The fleet as a plan would leave it.
import { CREATED_ON } from '../attributes/in-effect.ts';
import { changedBy } from '../attributes/planned.ts';
import { groupedBy } from '../base/grouped.ts';
import { rawText } from '../base/json.ts';
import { clusterDefaults } from '../gke/defaults.ts';
import { compareVersions } from '../gke/versions.ts';
import { clusterZones } from '../gke/zones.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { type Cluster, type Compute, type Snapshot, UNKNOWN } from '../model/fleet.ts';
import { byText, type ClusterRef, parseClusterId, projectOf } from '../model/ids.ts';
import { DEFAULT_POOL, type PlacedChange, type PlannedChange } from '../model/terraform.ts';
import { inZones, newPool, putVersion, updatedPool } from './planned-pool.ts';
import { fillIn, isLeftOut, put, requested, updated } from './planned-settings.ts';

/** The earliest version that GKE still builds. The defaults that go by a cluster's age changed before it. */
const OLDEST_NEW_CLUSTER = '1.32';

function newCluster(id: string, change: PlannedChange, compute: Compute): Cluster {
  const { leastVersion, address, after } = change;
  const cluster = {
    ...(parseClusterId(id) as ClusterRef),
    ...requested(change),
    id,
    address,
    changing: false,
    pools: [],
  };
  const leftOut = after?.unknown ?? [];
  const defaults = cluster.values.enable_autopilot
    ? Object.fromEntries([...leftOut].map((path) => [path, UNKNOWN] as const))
    : clusterDefaults(cluster, compute, leastVersion !== undefined);
  fillIn(cluster, change, leftOut, defaults);
  if (leastVersion) putVersion(cluster, 'master_version', leastVersion);
  return {
    ...cluster,
    reported: { ...cluster.reported, [CREATED_ON]: cluster.values.master_version ?? OLDEST_NEW_CLUSTER },
  };
}

/** Whether a `min_master_version` is above the control plane's, so that the provider upgrades it. */
function upgrades({ leastVersion }: PlannedChange, { values }: Cluster): boolean {
  if (leastVersion === undefined) return false;
  return !/^\d/.test(leastVersion) || compareVersions(leastVersion, rawText(values.master_version)) > 0;
}

function updatedCluster(live: Cluster, change: PlannedChange): Cluster {
  const cluster = { ...updated(live, change), address: change.address };
  const paths = changedBy(change).map(({ path }) => path);
  // What the code leaves out of a block that is sent whole stays as it is.
  for (const path of paths.filter((each) => isLeftOut(change, each))) put(cluster, path, live.values[path]);
  if (upgrades(change, live)) putVersion(cluster, 'master_version', change.leastVersion ?? '');
  const isUnknown = change.computedLater.includes('node_locations');
  if (!isUnknown && !paths.includes('node_locations')) return cluster;
  // GKE moves every pool to the cluster's new zones, even a pool that has zones of its own.
  const zones = isUnknown ? UNKNOWN : clusterZones(cluster);
  return { ...cluster, pools: cluster.pools.map((pool) => inZones(pool, zones)) };
}

function isUpdate({ before, after, replaces }: PlannedChange): boolean {
  return before !== undefined && after !== undefined && !replaces;
}

/** Pools are deleted before any is made, since a shifted `count` passes names from one address to the next. */
function withPools(cluster: Cluster, changes: PlannedChange[]): Cluster {
  const pools = new Map(cluster.pools.map((pool) => [pool.name, pool]));
  for (const change of changes) if (!isUpdate(change)) pools.delete(change.poolBefore ?? '');
  for (const change of changes.filter(({ after }) => after)) {
    const name = change.poolAfter ?? '';
    const live = pools.get(name);
    // A cluster has a `node_config` in its state even if it has no default pool.
    if (isUpdate(change) && !live && name === DEFAULT_POOL) continue;
    if (isUpdate(change)) pools.set(name, live ? updatedPool(live, change, cluster) : newPool(change, cluster));
    // Two new pools may go by one prefix.
    else pools.set(live?.address ? `${name} ${change.address}` : name, newPool(change, cluster));
  }
  return { ...cluster, pools: [...pools.values()].sort((a, b) => byText(a.name, b.name)) };
}

function afterChanges(id: string, changes: PlannedChange[], live: FleetIndex): Cluster | undefined {
  const own = changes.filter(({ level }) => level === 'cluster');
  const change = own.find(({ after }) => after) ?? own[0];
  const ofPools = changes.filter(({ level }) => level === 'pool');
  const cluster = live.get(id);
  if (!change) return cluster && withPools(cluster, ofPools);
  if (!change.after) return undefined;
  if (isUpdate(change)) return cluster && withPools(updatedCluster(cluster, change), ofPools);
  // A replaced cluster takes all its pools with it, also those that Terraform believes to stay.
  const made = ofPools.filter((each) => !isUpdate(each));
  return withPools(newCluster(id, change, live.snapshot.compute), made);
}

function unplaced({ address, source, poolAfter }: PlannedChange): BlindSpot {
  return blindSpot(
    `${poolAfter ? `pool ${poolAfter}, ` : ''}${address} in ${source}`,
    {},
    {
      code: 'cannot-evaluate',
      reason: 'Its cluster is not known until the apply, or is neither live nor in the plan.',
      advice: 'Set project, location and cluster on the resource to values that are known at plan time.',
    },
  );
}

/** The changes whose cluster cannot be told, or is not there. An unread project is a blind spot already. */
export function unplacedIn(planned: Snapshot, changes: PlacedChange[]): BlindSpot[] {
  const fleet = new FleetIndex(planned);
  const isNowhere = (id: string): boolean =>
    fleet.presence(id) === 'absent' || (fleet.presence(id) === 'unread' && !fleet.hasBlindSpot(projectOf(id)));
  return changes.filter(({ clusterId, after }) => !clusterId || (after && isNowhere(clusterId))).map(unplaced);
}

export function plannedFleet(live: FleetIndex, changes: PlacedChange[]): Snapshot {
  const clusters = new Map(live.snapshot.clusters.map((cluster) => [cluster.id, cluster]));
  for (const [id, ofCluster] of groupedBy(changes, ({ clusterId }) => clusterId)) {
    if (!id || live.presence(id) === 'unwatched') continue;
    const cluster = afterChanges(id, ofCluster, live);
    if (cluster) clusters.set(id, cluster);
    else clusters.delete(id);
  }
  return { ...live.snapshot, clusters: [...clusters.values()].sort((a, b) => byText(a.id, b.id)) };
}

// A pool after the apply, with what GKE does to it by itself.
import { changedBy } from '../attributes/planned.ts';
import { rawText } from '../base/json.ts';
import { locationPolicyFor, poolDefaults, withDefaultDriver } from '../gke/defaults.ts';
import { GKE_TAINTS } from '../gke/hardware.ts';
import { compareVersions } from '../gke/versions.ts';
import { type Cluster, type Pool, type Reading, recordsOf, UNKNOWN, type Values } from '../model/fleet.ts';
import type { PlannedChange } from '../model/terraform.ts';
import { copyOf, fillIn, type Planned, put, requested, updated } from './planned-settings.ts';

const TAINTS = 'node_config.taint';
const CFS_QUOTA = 'node_config.kubelet_config.cpu_cfs_quota';
const PORT = 'node_config.kubelet_config.insecure_kubelet_readonly_port_enabled';
const PORT_OF_NEW_POOLS = 'node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled';
const HARDWARE = ['machine_type', 'guest_accelerator', 'image_type'].map((key) => `node_config.${key}`);
const GPUS = 'node_config.guest_accelerator';
const LABELS = 'node_config.resource_labels';
const POLICY = 'autoscaling.location_policy';
const COUNTS = ['node_count', 'initial_node_count'];

/** GKE taints a pool for its GPUs, its Arm machines and the like. `old` is the pool whose taints are carried over. */
function addGkeTaints(pool: Planned, change: PlannedChange, old?: Values): void {
  if (HARDWARE.some((path) => change.computedLater.includes(path))) put(pool, TAINTS, UNKNOWN);
  if (pool.unknown.has(TAINTS)) return;
  let taints = recordsOf(pool.values[TAINTS]);
  for (const [key, { value, isFor }] of GKE_TAINTS) {
    const [had, has] = [old !== undefined && isFor(old), isFor(pool.values)];
    // GKE does not say whether its taint goes when the hardware does.
    if (had && !has) return put(pool, TAINTS, UNKNOWN);
    if (has && !had && !taints.some((taint) => taint.key === key))
      taints = [...taints, { key, value, effect: 'NO_SCHEDULE' }];
  }
  put(pool, TAINTS, taints.length > 0 ? taints : undefined);
}

/** Fills in what the code leaves out of a block that it has. `sent` limits that to the blocks that an update sends. */
function completeBlocks(pool: Planned, sent?: string[]): void {
  const { values, unknown } = pool;
  const has = (path: string): boolean => values[path] !== undefined && (sent?.includes(path) ?? true);
  if (has('autoscaling') && !values[POLICY] && !unknown.has(POLICY)) put(pool, POLICY, locationPolicyFor(values));
  if (has(GPUS)) put(pool, GPUS, recordsOf(values[GPUS]).map(withDefaultDriver));
}

/** A version such as 1.35 gives the minor version, and leaves the patch to GKE. So the value is kept, and unknown too. */
export function putVersion(resource: Planned, path: string, version: string): void {
  put(resource, path, /^\d+\.\d+/.test(version) ? version : UNKNOWN);
  if (!version.includes('-gke.')) resource.unknown.add(path);
}

export function inZones(live: Pool, zones: Reading): Pool {
  const pool = copyOf(live);
  put(pool, 'node_locations', zones);
  return { ...pool, nodesByZone: undefined };
}

export function newPool(change: PlannedChange, cluster: Cluster): Pool {
  const pool = requested(change);
  const { values } = pool;
  const version = rawText(values.version ?? (pool.unknown.has('version') ? '' : cluster.values.master_version));
  fillIn(pool, change, change.after?.unknown ?? [], poolDefaults(pool, cluster));
  putVersion(pool, 'version', version);
  completeBlocks(pool);
  const count = COUNTS.some((path) => pool.unknown.has(path))
    ? UNKNOWN
    : (values.node_count ?? values.initial_node_count);
  for (const path of COUNTS) put(pool, path, count);
  if (change.after?.unknown.has(PORT) && !pool.unknown.has(PORT)) {
    put(pool, PORT, cluster.values[PORT_OF_NEW_POOLS]);
    if (cluster.reported?.[PORT_OF_NEW_POOLS]) pool.reported = { ...pool.reported, [PORT]: true };
  }
  addGkeTaints(pool, change);
  return { ...pool, name: change.poolAfter ?? '', changing: false, gkeOwned: false, address: change.address };
}

export function updatedPool(live: Pool, change: PlannedChange, cluster: Cluster): Pool {
  const pool = updated(live, change);
  const paths = changedBy(change).map(({ path }) => path);
  fillIn(pool, change, paths, poolDefaults(pool, cluster));
  completeBlocks(pool, paths);
  if (paths.includes('version')) putVersion(pool, 'version', rawText(pool.values.version));
  if (pool.values.version && compareVersions(rawText(pool.values.version), rawText(live.values.version)) === 0)
    put(pool, 'version', live.values.version);
  // The kubelet's settings are sent whole. Unless the quota is on in them, provider 7 leaves it out and others send off.
  const sendsKubelet = paths.some((path) => path.startsWith('node_config.kubelet_config.'));
  if (sendsKubelet && !pool.values[CFS_QUOTA]) put(pool, CFS_QUOTA, UNKNOWN);
  // `node_locations = []` plans to remove every zone. An empty list is sent as none, and the pool stays where it is.
  if (!pool.values.node_locations && !pool.unknown.has('node_locations'))
    put(pool, 'node_locations', live.values.node_locations);
  // Provider 5 sends nothing when the last label goes.
  if (paths.includes(LABELS) && !change.after?.values[LABELS]) put(pool, LABELS, UNKNOWN);
  // A change to the taints replaces them all, those added by hand too.
  addGkeTaints(pool, change, paths.includes(TAINTS) ? undefined : live.values);
  const keepsSize = ['node_count', 'node_locations'].every((path) => pool.values[path] === live.values[path]);
  return { ...pool, address: change.address, ...(!keepsSize && { nodesByZone: undefined }) };
}

// What GKE gives a new cluster or pool whose request leaves a setting out. A setting that is not named here stays unset.
import { rawText } from '../base/json.ts';
import {
  type Cluster,
  type Compute,
  type Reading,
  recordsOf,
  type Resource,
  UNKNOWN,
  type Values,
} from '../model/fleet.ts';
import { isZone } from './locations.ts';
import { familyOf } from './machines.ts';
import { fullScope } from './scopes.ts';
import { clusterZones, regionZones } from './zones.ts';

/** By attribute path, or by the path of a block for all that is in it. Unknown where GKE documents no one value. */
export type Defaults = Record<string, Reading>;

export const DEFAULT_MACHINE_TYPE = 'e2-medium';

const MACHINE_TYPE = 'node_config.machine_type';
export const SCOPES = ['storage-ro', 'logging-write', 'monitoring', 'service-management', 'service-control', 'trace']
  .map(fullScope)
  .sort();

function settingOf({ values, unknown }: Resource, path: string): Reading {
  return unknown.has(path) ? UNKNOWN : values[path];
}

/** Machines from the fourth generation on take only Hyperdisk. In the third it depends on the series. */
export function bootDiskFor(machineType: string): Reading {
  const family = familyOf(machineType);
  if (/^[a-z][12][a-z]?$/.test(family) || ['c3', 'c3d'].includes(family)) return 'pd-balanced';
  return /^[a-z]4[a-z]?$/.test(family) ? 'hyperdisk-balanced' : UNKNOWN;
}

export function locationPolicyFor(pool: Values): string {
  return pool['node_config.spot'] || pool['node_config.preemptible'] ? 'ANY' : 'BALANCED';
}

/** Since 1.30.1, GKE installs its default driver where the request names none. */
export function withDefaultDriver(gpu: Values): Values {
  const isNamed = recordsOf(gpu.gpu_driver_installation_config).length > 0;
  return isNamed ? gpu : { ...gpu, gpu_driver_installation_config: [{ gpu_driver_version: 'DEFAULT' }] };
}

/** `pool` has what the request does set, and as unknown what it sets to a value that is not known yet. */
export function poolDefaults(pool: Resource, cluster: Cluster): Defaults {
  const { values } = pool;
  const ofCluster = (path: string): Reading => settingOf(cluster, path);
  const machineType = pool.unknown.has(MACHINE_TYPE)
    ? ''
    : rawText(values[MACHINE_TYPE] ?? DEFAULT_MACHINE_TYPE).toLowerCase();
  const workloadPool = ofCluster('workload_identity_config.workload_pool');
  const hasOwnRange = settingOf(pool, 'network_config.pod_range') !== undefined;
  const ofSameRange = cluster.pools.find(
    (other) => other.values['network_config.pod_range'] === values['network_config.pod_range'],
  );
  const strategy = values['upgrade_settings.strategy'];
  return {
    [MACHINE_TYPE]: DEFAULT_MACHINE_TYPE,
    'node_config.disk_size_gb': 100,
    'node_config.disk_type': bootDiskFor(machineType),
    'node_config.image_type': 'COS_CONTAINERD',
    'node_config.service_account': 'default',
    'node_config.oauth_scopes': SCOPES,
    'node_config.metadata': { 'disable-legacy-endpoints': 'true' },
    'node_config.shielded_instance_config.enable_integrity_monitoring': true,
    'node_config.workload_metadata_config.mode': workloadPool === UNKNOWN ? UNKNOWN : workloadPool && 'GKE_METADATA',
    // GKE lists the GPUs that come with the A and G series by itself.
    'node_config.guest_accelerator': /^[ag]\d/.test(machineType) && machineType !== 'g1-small' ? UNKNOWN : undefined,
    'management.auto_repair': true,
    'management.auto_upgrade': true,
    'upgrade_settings.max_surge': strategy ? undefined : 1,
    'upgrade_settings.strategy': 'SURGE',
    'upgrade_settings.blue_green_settings': strategy === 'BLUE_GREEN' ? UNKNOWN : undefined,
    node_locations: cluster.unknown.has('node_locations') ? UNKNOWN : clusterZones(cluster),
    version: ofCluster('master_version'),
    max_pods_per_node: ofCluster('default_max_pods_per_node') ?? 110,
    'network_config.subnetwork': ofCluster('subnetwork'),
    'network_config.pod_range': ofCluster('ip_allocation_policy.cluster_secondary_range_name'),
    'network_config.pod_ipv4_cidr_block': hasOwnRange
      ? (ofSameRange?.values['network_config.pod_ipv4_cidr_block'] ?? UNKNOWN)
      : ofCluster('cluster_ipv4_cidr'),
  };
}

/** GKE chooses these, or has changed their defaults from one version to the next. */
const CHOSEN_BY_GKE = [
  'master_version',
  'subnetwork',
  'cluster_ipv4_cidr',
  ...['cluster', 'services'].flatMap((range) => [
    `ip_allocation_policy.${range}_ipv4_cidr_block`,
    `ip_allocation_policy.${range}_secondary_range_name`,
  ]),
  'addons_config.dns_cache_config',
  'anonymous_authentication_config',
  'monitoring_config.enable_components',
  'node_creation_config',
  'pod_autoscaling',
];

/** A regional cluster gets three zones, so they are known only where the region has no more. */
function zonesOfNewCluster(location: string, compute: Compute): Reading {
  if (isZone(location)) return undefined;
  const zones = regionZones(location, compute);
  return zones?.length === 3 ? zones : UNKNOWN;
}

/** For a Standard cluster. Autopilot has defaults of its own for nearly everything. */
export function clusterDefaults({ location, values }: Cluster, compute: Compute, namesVersion: boolean): Defaults {
  return {
    ...Object.fromEntries(CHOSEN_BY_GKE.map((path) => [path, UNKNOWN])),
    node_locations: zonesOfNewCluster(location, compute),
    // With a version and no channel, GKE picks a channel that has the version.
    'release_channel.channel': namesVersion ? UNKNOWN : 'REGULAR',
    'addons_config.gce_persistent_disk_csi_driver_config.enabled': true,
    'addons_config.network_policy_config.disabled': true,
    'cluster_autoscaling.auto_provisioning_defaults': values.cluster_autoscaling ? UNKNOWN : undefined,
    'control_plane_endpoints_config.ip_endpoints_config.enabled': true,
    default_max_pods_per_node: 110,
    'logging_config.enable_components': ['SYSTEM_COMPONENTS', 'WORKLOADS'],
    logging_service: 'logging.googleapis.com/kubernetes',
    'master_authorized_networks_config.gcp_public_cidrs_access_enabled': values.master_authorized_networks_config
      ? UNKNOWN
      : undefined,
    'monitoring_config.managed_prometheus.enabled': true,
    monitoring_service: 'monitoring.googleapis.com/kubernetes',
    networking_mode: 'VPC_NATIVE',
    'rbac_binding_config.enable_insecure_binding_system_authenticated': true,
    'rbac_binding_config.enable_insecure_binding_system_unauthenticated': true,
    'security_posture_config.mode': 'BASIC',
  };
}

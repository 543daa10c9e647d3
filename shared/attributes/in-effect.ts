// What is in effect where a setting is left out. The matrix and peers are held against that, and a state never is.
import { dig, type Raw, rawText } from '../base/json.ts';
import { SCOPES } from '../gke/defaults.ts';
import { threadsPerCore } from '../gke/hardware.ts';
import { compareVersions } from '../gke/versions.ts';
import {
  type Cluster,
  type Place,
  type Reading,
  resourceOf,
  UNKNOWN,
  type Value,
  type Values,
} from '../model/fleet.ts';
import { hasPoolDefaults } from './cluster-exceptions.ts';
import { POOL_DEFAULTS } from './traits.ts';
import type { InEffect, Level } from './types.ts';

/** The key under which a cluster's `reported` has the version that it was created on. */
export const CREATED_ON = 'initial_cluster_version';

const PORT_CLOSED_SINCE = '1.32';
const CGROUP_V2_SINCE = '1.26';
const PORT = 'insecure_kubelet_readonly_port_enabled';
const NODE_DEFAULTS = 'node_pool_defaults.node_config_defaults';
const PRIVATE_NODES = 'private_cluster_config.enable_private_nodes';

/** Undefined where the version is not known. */
function isAtLeast(version: Value | undefined, least: string): boolean | undefined {
  return /^\d+\.\d+/.test(rawText(version)) ? compareVersions(rawText(version), least) >= 0 : undefined;
}

export function wasCreatedSince({ reported }: Cluster, version: string): boolean | undefined {
  return isAtLeast(reported?.[CREATED_ON], version);
}

/**
 * A setting that is off when the API has the field at `api` with nothing switched on, and `otherwise` when the API
 * leaves that field out.
 */
function unlessStated(api: string, why: string, otherwise: (place: Place) => Reading): InEffect {
  const keys = api.split('.');
  return {
    why,
    api: (resource) => ((dig(resource, keys) ?? undefined) === undefined ? undefined : true),
    read: (place, isStated) => {
      if (isStated) return undefined;
      const value = otherwise(place);
      // Without `reported` the setting may have been switched off or left out, which matters unless both mean off.
      return resourceOf(place).reported || value === undefined ? value : UNKNOWN;
    },
  };
}

function inherited(
  api: string,
  inherits: string,
  ofCluster = ({ cluster }: Place): Reading => (cluster.unknown.has(inherits) ? UNKNOWN : cluster.values[inherits]),
): InEffect {
  return { ...unlessStated(api, `Left out, it is the cluster's \`${inherits}\`.`, ofCluster), inherits };
}

function addOn(api: string): InEffect {
  return unlessStated(`addonsConfig.${api}`, 'Left out, the add-on is disabled.', () => true);
}

function portOfNewPools({ cluster }: Place): Reading {
  const isClosed = wasCreatedSince(cluster, PORT_CLOSED_SINCE);
  if (isClosed === undefined) return UNKNOWN;
  return isClosed ? undefined : 'TRUE';
}

function portOfPool({ cluster, pool }: Place): Reading {
  if (isAtLeast(pool?.values.version, PORT_CLOSED_SINCE) === false) return 'TRUE';
  return wasCreatedSince(cluster, PORT_CLOSED_SINCE) ? undefined : UNKNOWN;
}

const CLUSTER_PRIVATE_NODES = unlessStated(
  'networkConfig.defaultEnablePrivateNodes',
  'Where the newer API field is left out, the older one counts.',
  ({ cluster }) => cluster.olderValues?.[PRIVATE_NODES],
);

function clusterHasPrivateNodes({ cluster, compute }: Place): Reading {
  if (cluster.unknown.has(PRIVATE_NODES)) return UNKNOWN;
  const place = { cluster, compute };
  return cluster.values[PRIVATE_NODES] ?? CLUSTER_PRIVATE_NODES.read(place, cluster.reported?.[PRIVATE_NODES]);
}

function cgroupModeInUse(pool: Raw): string | undefined {
  return /CGROUP_MODE_V\d$/.exec(rawText(dig(pool, ['config', 'effectiveCgroupMode'])))?.[0];
}

const CONTAINERD_PARTS = {
  'private_registry_access_config.enabled': 'privateRegistryAccessConfig',
  'private_registry_access_config.certificate_authority_domain_config': 'privateRegistryAccessConfig',
  registry_hosts: 'registryHosts',
  'writable_cgroups.enabled': 'writableCgroups',
};

const OF_POOLS: Record<string, InEffect> = {
  'node_config.kubelet_config.cpu_cfs_quota': unlessStated(
    'config.kubeletConfig.cpuCfsQuota',
    'Left out, it is true.',
    () => true,
  ),
  [`node_config.kubelet_config.${PORT}`]: unlessStated(
    'config.kubeletConfig.insecureKubeletReadonlyPortEnabled',
    `Left out, the port is open before ${PORT_CLOSED_SINCE}, closed in a cluster that was created on it or later, and unknown after an upgrade to it.`,
    portOfPool,
  ),
  'node_config.linux_node_config.cgroup_mode': {
    why: `Left out, it is GKE's \`effectiveCgroupMode\`, or else v2 in a cluster that was created on ${CGROUP_V2_SINCE} or later.`,
    api: cgroupModeInUse,
    read: ({ cluster }, inUse) => inUse ?? (wasCreatedSince(cluster, CGROUP_V2_SINCE) ? 'CGROUP_MODE_V2' : UNKNOWN),
  },
  'node_config.advanced_machine_features.threads_per_core': {
    why: 'Left out, it is all that the machine has, and two pools that leave it out are equal.',
    read: (place) => threadsPerCore(rawText(resourceOf(place).values['node_config.machine_type']).toLowerCase()),
  },
  'network_config.enable_private_nodes': inherited(
    'networkConfig.enablePrivateNodes',
    PRIVATE_NODES,
    clusterHasPrivateNodes,
  ),
  'network_config.network_performance_config.total_egress_bandwidth_tier': inherited(
    'networkConfig.networkPerformanceConfig',
    'network_performance_config.total_egress_bandwidth_tier',
  ),
  'network_config.pod_cidr_overprovision_config.disabled': inherited(
    'networkConfig.podCidrOverprovisionConfig',
    'ip_allocation_policy.pod_cidr_overprovision_config.disabled',
  ),
  'node_config.confidential_nodes.enabled': inherited('config.confidentialNodes', 'confidential_nodes.enabled'),
  'node_config.gcfs_config.enabled': inherited('config.gcfsConfig', `${NODE_DEFAULTS}.gcfs_config.enabled`),
  'node_config.logging_variant': inherited(
    'config.loggingConfig.variantConfig.variant',
    `${NODE_DEFAULTS}.logging_variant`,
  ),
  ...Object.fromEntries(
    Object.entries(CONTAINERD_PARTS).map(([part, api]) => [
      `node_config.containerd_config.${part}`,
      inherited(`config.containerdConfig.${api}`, `${NODE_DEFAULTS}.containerd_config.${part}`),
    ]),
  ),
};

const OPEN_IN_OLDER_CLUSTERS = `Left out, the port is open in a cluster that was created before ${PORT_CLOSED_SINCE}`;

const INSECURE_BINDINGS = unlessStated('rbacBindingConfig', 'Unknown where GKE leaves the block out.', () => UNKNOWN);

const USUAL_POOL_DEFAULTS: Values = {
  image_type: 'COS_CONTAINERD',
  oauth_scopes: SCOPES,
  'management.auto_repair': true,
  'management.auto_upgrade': true,
};

function poolDefault([key, usual]: [string, Value]): [string, InEffect] {
  const why = "Where GKE gives none of these defaults, it is a new pool's usual one.";
  return [`${POOL_DEFAULTS}.${key}`, { why, read: ({ cluster }) => (hasPoolDefaults(cluster) ? undefined : usual) }];
}

const OF_CLUSTERS: Record<string, InEffect> = {
  ...Object.fromEntries(Object.entries(USUAL_POOL_DEFAULTS).map(poolDefault)),
  [PRIVATE_NODES]: CLUSTER_PRIVATE_NODES,
  'addons_config.cloudrun_config.disabled': addOn('cloudRunConfig'),
  'addons_config.network_policy_config.disabled': addOn('networkPolicyConfig'),
  'control_plane_endpoints_config.ip_endpoints_config.enabled': unlessStated(
    'controlPlaneEndpointsConfig.ipEndpointsConfig',
    'It is true where GKE leaves the block out.',
    () => true,
  ),
  [`${NODE_DEFAULTS}.${PORT}`]: unlessStated(
    'nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled',
    `${OPEN_IN_OLDER_CLUSTERS}.`,
    portOfNewPools,
  ),
  [`node_pool_auto_config.node_kubelet_config.${PORT}`]: unlessStated(
    'nodePoolAutoConfig.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled',
    `${OPEN_IN_OLDER_CLUSTERS} and makes its own pools.`,
    (place) => {
      const { enable_autopilot, cluster_autoscaling } = place.cluster.values;
      return enable_autopilot || cluster_autoscaling ? portOfNewPools(place) : undefined;
    },
  ),
  'rbac_binding_config.enable_insecure_binding_system_authenticated': INSECURE_BINDINGS,
  'rbac_binding_config.enable_insecure_binding_system_unauthenticated': INSECURE_BINDINGS,
  'dns_config.cluster_dns_scope': {
    why: 'Left out, Cloud DNS has `CLUSTER_SCOPE`.',
    read: ({ cluster }) => (cluster.values['dns_config.cluster_dns'] === 'CLOUD_DNS' ? 'CLUSTER_SCOPE' : undefined),
  },
};

export const IN_EFFECT: Record<Level, Record<string, InEffect>> = { pool: OF_POOLS, cluster: OF_CLUSTERS };

const KUBELET = 'node_config.kubelet_config';
const LINUX = 'node_config.linux_node_config';
const BATCH_SOAK = 'upgrade_settings.blue_green_settings.standard_rollout_policy.batch_soak_duration';

/** The settings whose default is one fixed value, which GKE does not write out. */
export const WHEN_UNSET: Record<string, Value> = {
  [`${KUBELET}.container_log_max_files`]: 5,
  [`${KUBELET}.container_log_max_size`]: '10Mi',
  [`${KUBELET}.cpu_cfs_quota_period`]: '100ms',
  [`${KUBELET}.crash_loop_back_off.max_container_restart_period`]: '300s',
  [`${KUBELET}.image_gc_high_threshold_percent`]: 85,
  [`${KUBELET}.image_gc_low_threshold_percent`]: 80,
  [`${KUBELET}.image_maximum_gc_age`]: '0s',
  [`${KUBELET}.image_minimum_gc_age`]: '120s',
  [`${KUBELET}.memory_manager.policy`]: 'None',
  [`${KUBELET}.topology_manager.policy`]: 'none',
  [`${KUBELET}.topology_manager.scope`]: 'container',
  [`${LINUX}.transparent_hugepage_defrag`]: 'TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE',
  [`${LINUX}.transparent_hugepage_enabled`]: 'TRANSPARENT_HUGEPAGE_ENABLED_MADVISE',
  'node_config.containerd_config.registry_hosts.hosts.dial_timeout': '30s',
  'node_config.local_ssd_encryption_mode': 'STANDARD_ENCRYPTION',
  'node_config.min_cpu_platform': 'AUTOMATIC',
  'node_config.reservation_affinity.consume_reservation_type': 'ANY_RESERVATION',
  'node_config.taint_config.architecture_taint_behavior': 'ARM',
  'node_config.workload_metadata_config.mode': 'GCE_METADATA',
  [BATCH_SOAK]: '0s',
  [`cluster_autoscaling.auto_provisioning_defaults.${BATCH_SOAK}`]: '0s',
  'cluster_autoscaling.auto_provisioning_defaults.disk_size': 100,
  [`${NODE_DEFAULTS}.containerd_config.registry_hosts.hosts.dial_timeout`]: '30s',
  private_ipv6_google_access: 'PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED',
  'secret_manager_config.rotation_config.rotation_interval': '120s',
  'secret_sync_config.rotation_config.rotation_interval': '120s',
};

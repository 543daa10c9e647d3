// Lists of the attributes that have each trait. A block's path stands for everything in the block.
import type { Severity } from '../model/fleet.ts';

function inNodeConfig(...keys: string[]): string[] {
  return keys.map((key) => `node_config.${key}`);
}

export const POOL_DEFAULTS = 'cluster_autoscaling.auto_provisioning_defaults';

const AT_MAXIMUM = ['reachable_nodes', 'nodes_after_zone_loss', 'max_vcpus_total', 'max_memory_total'];

const CAPACITY = [
  ...AT_MAXIMUM,
  ...inNodeConfig('machine_type', 'disk_size_gb', 'disk_type', 'boot_disk', 'spot', 'preemptible', 'flex_start'),
  ...inNodeConfig('guest_accelerator', 'local_ssd_count', 'ephemeral_storage_local_ssd_config', 'max_run_duration'),
  ...inNodeConfig('local_nvme_ssd_block_config', 'advanced_machine_features.threads_per_core', 'reservation_affinity'),
  'autoscaling',
  'node_count',
  'initial_node_count',
  'max_pods_per_node',
  'cluster_autoscaling',
  'pools',
  'min_nodes_total',
  'max_nodes_total',
  'nodes_total',
  'vcpus',
  'memory',
  'allocatable_cpu',
  'allocatable_memory',
  'disk_iops',
  'disk_iops_per_vcpu',
  'on_demand_vcpus',
];

const PLACEMENT = [
  ...inNodeConfig('taint', 'sole_tenant_config', 'node_group'),
  'node_locations',
  'placement_policy',
  'architecture',
  'location',
  'region',
  'location_type',
  'zone_count',
  'region_zone_count',
  'unused_zones',
];

const SECURITY = [
  ...inNodeConfig('service_account', 'oauth_scopes', 'shielded_instance_config', 'workload_metadata_config'),
  ...inNodeConfig('boot_disk_kms_key', 'confidential_nodes', 'enable_confidential_storage', 'sandbox_config'),
  ...inNodeConfig('kubelet_config.insecure_kubelet_readonly_port_enabled', 'local_ssd_encryption_mode'),
  'network_config.enable_private_nodes',
  'private_cluster_config',
  'master_authorized_networks_config',
  'control_plane_endpoints_config',
  'workload_identity_config',
  'enable_legacy_abac',
  'enable_shielded_nodes',
  'binary_authorization',
  'enable_binary_authorization',
  'database_encryption',
  'network_policy',
  'anonymous_authentication_config',
  'authenticator_groups_config',
  'rbac_binding_config',
  'confidential_nodes',
  'user_managed_keys_config',
  'in_transit_encryption_config',
  'allow_net_admin',
  'autopilot_privileged_admission',
];

/** The first row that covers an attribute gives its severity; with none it is a warning. */
export const SEVERITY_ROWS: [Severity, string[]][] = [
  ['warning', ['autoscaling.location_policy', 'cluster_autoscaling.autoscaling_profile']],
  ['critical', [...CAPACITY, ...PLACEMENT, ...SECURITY]],
];

/** A change replaces the pool, or makes GKE replace its nodes. */
export const RECREATES_NODES = [
  'node_config',
  'version',
  'max_pods_per_node',
  'placement_policy',
  'queued_provisioning',
  'network_config',
  'enable_shielded_nodes',
  'network_policy',
  'enable_intranode_visibility',
];

export const CHANGES_IN_PLACE = inNodeConfig('labels', 'taint', 'tags', 'resource_manager_tags');

/** `same: all` leaves these out. Each either has to differ between clusters, or follows from another attribute. */
export const NOT_BETWEEN_PEERS = [
  'location',
  'region',
  'node_locations',
  'cluster_autoscaling.auto_provisioning_locations',
  'description',
  'network',
  'subnetwork',
  'cluster_ipv4_cidr',
  'fleet.project',
  ...inNodeConfig('node_group', 'storage_pools', 'linux_node_config.custom_node_init.init_script.gcs_generation'),
  ...['pod_range', 'pod_ipv4_cidr_block', 'subnetwork'].map((key) => `network_config.${key}`),
  ...['node', 'pod'].map((kind) => `network_config.additional_${kind}_network_configs`),
  ...['cluster', 'services'].flatMap((range) => [
    `ip_allocation_policy.${range}_ipv4_cidr_block`,
    `ip_allocation_policy.${range}_secondary_range_name`,
  ]),
  ...['ip', 'pod'].map((kind) => `ip_allocation_policy.additional_${kind}_ranges_config`),
  ...['master_ipv4_cidr_block', 'private_endpoint_subnetwork'].map((key) => `private_cluster_config.${key}`),
  'node_count',
  'initial_node_count',
  'nodes_total',
  'version',
  'master_version',
  ...['min', 'max', 'total_min', 'total_max'].map((limit) => `autoscaling.${limit}_node_count`),
  'vcpus',
  'memory',
  'allocatable_cpu',
  'allocatable_memory',
  'architecture',
  'disk_iops',
  'disk_iops_per_vcpu',
  ...AT_MAXIMUM,
  'region_zone_count',
  'unused_zones',
  'on_demand_vcpus',
  'end_of_support',
  'logging_service',
  'monitoring_service',
  'enable_binary_authorization',
  'monitoring_config.advanced_datapath_observability_config.relay_mode',
];

const NAMES_IN_CONTAINERD = [
  'private_registry_access_config.certificate_authority_domain_config.fqdns',
  ...['server', 'hosts.host', 'hosts.header.value'].map((part) => `registry_hosts.${part}`),
];

/**
 * Values that people make up, often from the name of the cluster, pool, project or region. Peers may differ in them by
 * those names. Every link is such a value too. A machine type, a zone or an enum never is.
 */
export const HOLD_NAMES = [
  ...inNodeConfig('labels', 'tags', 'metadata', 'resource_labels', 'resource_manager_tags', 'service_account'),
  ...inNodeConfig('taint.key', 'taint.value', 'reservation_affinity.values', 'sole_tenant_config.node_affinity.values'),
  ...inNodeConfig('storage_pools', 'linux_node_config.custom_node_init.init_script.gcs_uri'),
  ...inNodeConfig('node_image_config.image_project'),
  ...['node_config', 'node_pool_defaults.node_config_defaults'].flatMap((block) =>
    NAMES_IN_CONTAINERD.map((part) => `${block}.containerd_config.${part}`),
  ),
  'network_config.pod_range',
  'network_config.additional_pod_network_configs.secondary_pod_range',
  'resource_labels',
  'description',
  'pools',
  'authenticator_groups_config.security_group',
  'cluster_autoscaling.auto_provisioning_defaults.service_account',
  'dns_config.additive_vpc_scope_dns_domain',
  'dns_config.cluster_dns_domain',
  'fleet.project',
  'ip_allocation_policy.additional_ip_ranges_config.pod_ipv4_range_names',
  'ip_allocation_policy.additional_pod_ranges_config.pod_range_names',
  'ip_allocation_policy.cluster_secondary_range_name',
  'ip_allocation_policy.services_secondary_range_name',
  'maintenance_policy.maintenance_exclusion.exclusion_name',
  'master_authorized_networks_config.cidr_blocks.display_name',
  'node_pool_auto_config.network_tags.tags',
  'node_pool_auto_config.resource_manager_tags',
  'resource_usage_export_config.bigquery_destination.dataset_id',
  'user_managed_keys_config.service_account_signing_keys',
  'user_managed_keys_config.service_account_verification_keys',
  'workload_identity_config.workload_pool',
];

/** These are in a switched block, and apply whether it is on or off. */
export const WORK_WHILE_OFF = ['autoscaling_profile', 'default_compute_class_enabled'].map(
  (key) => `cluster_autoscaling.${key}`,
);

/** What a pool that GKE makes takes from auto-provisioning's defaults, by the path of each default. */
export const FROM_DEFAULTS = new Map(
  [
    ...inNodeConfig('service_account', 'oauth_scopes', 'image_type'),
    ...inNodeConfig(
      'shielded_instance_config.enable_secure_boot',
      'shielded_instance_config.enable_integrity_monitoring',
    ),
    'management.auto_repair',
    'management.auto_upgrade',
  ].map((path) => [`${POOL_DEFAULTS}.${path.replace('node_config.', '')}`, path]),
);

/** GKE chooses these in an Autopilot cluster, so `same: all` leaves them out there. */
export const CHOSEN_BY_AUTOPILOT = ['cluster_autoscaling.resource_limits', 'zone_count', 'pools'];

/** Whether `path` is `block` itself, or something in it. */
export function covers(block: string, path: string): boolean {
  return path.startsWith(block) && (path.length === block.length || path[block.length] === '.');
}

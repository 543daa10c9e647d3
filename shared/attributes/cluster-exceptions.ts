import { dig, isRecord, onlyBlock, type Raw } from '../base/json.ts';
import { DAILY_START, RECURRING_BLOCK, RECURRING_START } from '../gke/maintenance-windows.ts';
import type { Resource } from '../model/fleet.ts';
import {
  byDefault,
  filledIn,
  GOOGLE_LABELS,
  inApiAs,
  LOGGING_VARIANT,
  readonlyPort,
  registryHosts,
} from './exception-kinds.ts';
import { covers, POOL_DEFAULTS } from './traits.ts';
import type { Exception } from './types.ts';

function inNetworkConfig(name: string): Exception {
  return { api: `networkConfig.${name}`, why: 'The API has it under `networkConfig`.' };
}

function ipEndpoints(cluster: Raw): Raw | undefined {
  return onlyBlock(dig(cluster, ['controlPlaneEndpointsConfig', 'ipEndpointsConfig']));
}

/** A setting that GKE moved to `controlPlaneEndpointsConfig`, and still repeats in its older place. */
function moved(read: (endpoints: Raw, cluster: Raw) => unknown, olderApi: string): Exception {
  return {
    api: (cluster) => {
      const endpoints = ipEndpoints(cluster);
      return endpoints ? read(endpoints, cluster) : dig(cluster, olderApi.split('.'));
    },
    why: 'Providers before 6.49 read an older field, which can differ.',
  };
}

function olderSpellingOf(path: string): Exception {
  return {
    silent: (live, state) =>
      !state.unknown.has(path) && JSON.stringify(live.values[path]) !== JSON.stringify(state.values[path]),
    why: `An older spelling of \`${path}\`; silent when that reports the change.`,
  };
}

function exclusions(policy: Raw): Raw[] {
  const byName = dig(policy, ['window', 'maintenanceExclusions']);
  return Object.entries(isRecord(byName) ? byName : {}).map(([exclusionName, window]) => {
    const exclusion = onlyBlock(window) ?? {};
    const endsWithSupport = dig(exclusion, ['maintenanceExclusionOptions', 'endTimeBehavior']);
    return { ...exclusion, exclusionName, endTime: endsWithSupport ? undefined : exclusion.endTime };
  });
}

function hasOlderFormOfWindow({ values }: Resource): boolean {
  return Boolean(values[DAILY_START] ?? values[RECURRING_START]);
}

export function hasPoolDefaults({ values }: Pick<Resource, 'values'>): boolean {
  return Boolean(values.cluster_autoscaling) || Object.keys(values).some((path) => covers(POOL_DEFAULTS, path));
}

function lacksPoolDefaults(_live: Resource, state: Resource): boolean {
  return !hasPoolDefaults(state);
}

const DISRUPTION_BUDGET: Exception = {
  silent: (live, state) => !hasOlderFormOfWindow(live) && !hasOlderFormOfWindow(state),
  why: 'The provider stores it only beside `daily_maintenance_window` or `recurring_window`, so without one it is silent.',
};

const EITHER_BINARY_AUTHORIZATION: Exception = {
  silent: ({ values: live }, { values: state }) =>
    !live.enable_binary_authorization === !(state.enable_binary_authorization ?? state['binary_authorization.enabled']),
  why: 'Providers 3 and 4 have `enable_binary_authorization`, and 4 fills in only the spelling in use.',
};

/** The blocks whose settings GKE moved to `controlPlaneEndpointsConfig`. */
export const MOVED_BLOCKS = ['master_authorized_networks_config', 'private_cluster_config'];

const DORMANT: Exception = { dormantWhenOff: true, why: 'Has no effect while its block is switched off.' };
const RELAY = 'monitoring_config.advanced_datapath_observability_config';
const NODE_DEFAULTS = 'node_pool_defaults.node_config_defaults';

export const CLUSTER_EXCEPTIONS: Record<string, Exception> = {
  node_locations: {
    api: ({ locations, location }) => (Array.isArray(locations) ? locations.filter((zone) => zone !== location) : []),
    why: "State leaves out a zonal cluster's own zone.",
  },
  master_version: {
    api: 'currentMasterVersion',
    silent: () => true,
    why: 'GKE upgrades every control plane, so it never differs from state, even after an upgrade by hand.',
  },
  resource_labels: {
    ...GOOGLE_LABELS,
    state: (cluster) => cluster.effective_labels ?? cluster.resource_labels,
    why: `Read from \`effective_labels\`, which shows labels added by hand. ${GOOGLE_LABELS.why}`,
  },
  'release_channel.channel': filledIn('UNSPECIFIED'),

  'addons_config.cloudrun_config': inApiAs('cloudRunConfig'),
  'addons_config.cloudrun_config.load_balancer_type': byDefault('LOAD_BALANCER_TYPE_EXTERNAL'),
  'anonymous_authentication_config.mode': byDefault('ENABLED'),
  allow_net_admin: inApiAs('autopilot.workloadPolicyConfig.allowNetAdmin'),
  autopilot_cluster_policy_config: inApiAs('autopilot.clusterPolicyConfig'),
  autopilot_privileged_admission: inApiAs('autopilot.privilegedAdmissionConfig.allowlistPaths'),
  enable_autopilot: inApiAs('autopilot.enabled'),
  enable_legacy_abac: inApiAs('legacyAbac.enabled'),
  enable_shielded_nodes: inApiAs('shieldedNodes.enabled'),
  enable_binary_authorization: { ...EITHER_BINARY_AUTHORIZATION, api: 'binaryAuthorization.enabled' },
  'binary_authorization.enabled': EITHER_BINARY_AUTHORIZATION,
  'binary_authorization.evaluation_mode': byDefault('DISABLED'),
  'database_encryption.state': {
    defaults: ['DECRYPTED'],
    synonyms: ['ENCRYPTED', 'ALL_OBJECTS_ENCRYPTION_ENABLED'],
    why: 'GKE answers `ENCRYPTED` or `ALL_OBJECTS_ENCRYPTION_ENABLED` by version, so a change between them is silent.',
  },
  default_max_pods_per_node: inApiAs('defaultMaxPodsConstraint.maxPodsPerNode'),
  'enterprise_config.desired_tier': byDefault('STANDARD'),
  'node_creation_config.node_creation_mode': byDefault('VIA_KUBELET'),
  'pod_autoscaling.hpa_profile': filledIn('HPA_PROFILE_UNSPECIFIED'),
  'resource_usage_export_config.enable_resource_consumption_metering': inApiAs('consumptionMeteringConfig.enabled'),
  'security_posture_config.mode': byDefault('DISABLED'),
  'security_posture_config.vulnerability_mode': byDefault('VULNERABILITY_DISABLED'),
  'workload_identity_config.workload_pool': {
    state: (config) =>
      config.workload_pool || config.identity_namespace || (config.workload_pool ?? config.identity_namespace),
    why: 'Provider 3 may have it as `identity_namespace`.',
  },

  cluster_autoscaling: {
    api: 'autoscaling',
    switchedBy: 'enableNodeAutoprovisioning',
    why: 'Node auto-provisioning switched on or off is one change, whatever comes with it.',
  },
  'cluster_autoscaling.auto_provisioning_defaults': {
    api: 'autoprovisioningNodePoolDefaults',
    silent: lacksPoolDefaults,
    why: 'Compute classes use them while auto-provisioning is off. Providers before 7 then store none, which is silent.',
  },
  'cluster_autoscaling.auto_provisioning_defaults.disk_size': inApiAs('diskSizeGb'),
  'cluster_autoscaling.auto_provisioning_defaults.service_account': byDefault('default'),
  'cluster_autoscaling.auto_provisioning_defaults.upgrade_settings.strategy': byDefault('SURGE'),
  'cluster_autoscaling.auto_provisioning_locations': { ...DORMANT, api: 'autoprovisioningLocations' },
  'cluster_autoscaling.autoscaling_profile': byDefault('BALANCED'),
  'cluster_autoscaling.default_compute_class_enabled': inApiAs('defaultComputeClassConfig.enabled'),
  'cluster_autoscaling.resource_limits': {
    silent: ({ values: live }, { values: state }) =>
      live.enable_autopilot === true || !(live.cluster_autoscaling || state['cluster_autoscaling.resource_limits']),
    why: 'Autopilot writes its own, and providers before 7 store none while auto-provisioning is off.',
  },

  network: inNetworkConfig('network'),
  subnetwork: inNetworkConfig('subnetwork'),
  datapath_provider: { ...inNetworkConfig('datapathProvider'), defaults: ['LEGACY_DATAPATH'] },
  dataplane_optimization_mode: inNetworkConfig('dataplaneV2Config.scalabilityMode'),
  default_snat_status: inNetworkConfig('defaultSnatStatus'),
  disable_l4_lb_firewall_reconciliation: inNetworkConfig('disableL4LbFirewallReconciliation'),
  dns_config: inNetworkConfig('dnsConfig'),
  'dns_config.cluster_dns': byDefault('PLATFORM_DEFAULT'),
  enable_cilium_clusterwide_network_policy: inNetworkConfig('enableCiliumClusterwideNetworkPolicy'),
  enable_fqdn_network_policy: inNetworkConfig('enableFqdnNetworkPolicy'),
  enable_intranode_visibility: inNetworkConfig('enableIntraNodeVisibility'),
  enable_l4_ilb_subsetting: inNetworkConfig('enableL4ilbSubsetting'),
  enable_multi_networking: inNetworkConfig('enableMultiNetworking'),
  gateway_api_config: inNetworkConfig('gatewayApiConfig'),
  'gateway_api_config.channel': byDefault('CHANNEL_DISABLED'),
  in_transit_encryption_config: {
    ...inNetworkConfig('inTransitEncryptionConfig'),
    defaults: ['IN_TRANSIT_ENCRYPTION_DISABLED'],
  },
  network_performance_config: inNetworkConfig('networkPerformanceConfig'),
  private_ipv6_google_access: inNetworkConfig('privateIpv6GoogleAccess'),
  service_external_ips_config: inNetworkConfig('serviceExternalIpsConfig'),
  'network_policy.provider': filledIn('PROVIDER_UNSPECIFIED'),
  networking_mode: {
    api: (cluster) => (dig(cluster, ['ipAllocationPolicy', 'useIpAliases']) ? 'VPC_NATIVE' : 'ROUTES'),
    why: 'Follows from `ipAllocationPolicy.useIpAliases`.',
  },
  ip_allocation_policy: {
    api: ({ ipAllocationPolicy: policy }) => (dig(policy, ['useIpAliases']) ? policy : undefined),
    why: 'State has none for a routes-based cluster.',
  },
  'ip_allocation_policy.additional_ip_ranges_config': inApiAs('additionalIpRangesConfigs'),
  'ip_allocation_policy.additional_ip_ranges_config.status': byDefault('ACTIVE'),
  'ip_allocation_policy.network_tier_config.network_tier': byDefault('NETWORK_TIER_DEFAULT'),
  'ip_allocation_policy.pod_cidr_overprovision_config.disabled': inApiAs('disable'),
  'ip_allocation_policy.stack_type': filledIn('IPV4'),

  master_authorized_networks_config: {
    ...moved((endpoints) => endpoints.authorizedNetworksConfig, 'masterAuthorizedNetworksConfig'),
    switchedBy: 'enabled',
  },
  'master_authorized_networks_config.cidr_blocks': DORMANT,
  'master_authorized_networks_config.gcp_public_cidrs_access_enabled': DORMANT,
  'master_authorized_networks_config.private_endpoint_enforcement_enabled': DORMANT,
  private_cluster_config: { api: '', why: 'Put together from several parts of the cluster.' },
  'private_cluster_config.enable_private_endpoint': moved(
    (endpoints) => !endpoints.enablePublicEndpoint,
    'privateClusterConfig.enablePrivateEndpoint',
  ),
  'private_cluster_config.enable_private_nodes': moved(
    (_endpoints, cluster) => dig(cluster, ['networkConfig', 'defaultEnablePrivateNodes']),
    'privateClusterConfig.enablePrivateNodes',
  ),
  'private_cluster_config.master_global_access_config': moved(
    (endpoints) => ({ enabled: endpoints.globalAccess }),
    'privateClusterConfig.masterGlobalAccessConfig',
  ),
  'private_cluster_config.master_ipv4_cidr_block': inApiAs('privateClusterConfig.masterIpv4CidrBlock'),
  'private_cluster_config.private_endpoint_subnetwork': moved(
    (endpoints) => endpoints.privateEndpointSubnetwork,
    'privateClusterConfig.privateEndpointSubnetwork',
  ),

  'logging_config.enable_components': inApiAs('componentConfig.enableComponents'),
  logging_service: olderSpellingOf('logging_config.enable_components'),
  'monitoring_config.enable_components': inApiAs('componentConfig.enableComponents'),
  monitoring_service: olderSpellingOf('monitoring_config.enable_components'),
  'monitoring_config.managed_prometheus': inApiAs('managedPrometheusConfig'),
  [`${RELAY}.relay_mode`]: {
    defaults: ['DISABLED'],
    silent: (live, state) =>
      live.values[`${RELAY}.enable_relay`] === true && !state.unknown.has(`${RELAY}.enable_relay`),
    why: 'Providers 4 and 5 only, and 5 leaves it empty once `enable_relay` is on.',
  },

  'maintenance_policy.daily_maintenance_window': inApiAs('window.dailyMaintenanceWindow'),
  [RECURRING_BLOCK]: inApiAs('window.recurringMaintenanceWindow'),
  'maintenance_policy.recurring_window': inApiAs('window.recurringWindow'),
  'maintenance_policy.recurring_window.start_time': inApiAs('window.startTime'),
  'maintenance_policy.recurring_window.end_time': inApiAs('window.endTime'),
  'maintenance_policy.disruption_budget.minor_version_disruption_interval': DISRUPTION_BUDGET,
  'maintenance_policy.disruption_budget.patch_version_disruption_interval': DISRUPTION_BUDGET,
  'maintenance_policy.maintenance_exclusion': {
    api: exclusions,
    silent: (live, state) =>
      !hasOlderFormOfWindow(live) && !hasOlderFormOfWindow(state) && !state.values[RECURRING_BLOCK],
    why: 'A map by name in the API. The provider stores it only beside a maintenance window, so without one it is silent.',
  },
  'maintenance_policy.maintenance_exclusion.exclusion_options': inApiAs('maintenanceExclusionOptions'),
  'maintenance_policy.maintenance_exclusion.exclusion_options.scope': filledIn('NO_UPGRADES'),

  'node_pool_auto_config.node_kubelet_config.insecure_kubelet_readonly_port_enabled': readonlyPort(),
  'node_pool_auto_config.resource_manager_tags': inApiAs('resourceManagerTags.tags'),
  [`${NODE_DEFAULTS}.insecure_kubelet_readonly_port_enabled`]: readonlyPort('nodeKubeletConfig'),
  [`${NODE_DEFAULTS}.logging_variant`]: LOGGING_VARIANT,
  ...registryHosts(`${NODE_DEFAULTS}.containerd_config`),
};

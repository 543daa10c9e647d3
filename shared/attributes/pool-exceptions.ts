import { dig, rawText } from '../base/json.ts';
import { GKE_TAINTS, isSandboxed } from '../gke/hardware.ts';
import { compareVersions } from '../gke/versions.ts';
import { byDefault, GOOGLE_LABELS, inApiAs, LOGGING_VARIANT, readonlyPort, registryHosts } from './exception-kinds.ts';
import type { Exception } from './types.ts';

const HARMLESS_METADATA = [
  'block-project-ssh-keys',
  'cluster_name',
  'disable-legacy-endpoints',
  'enable-guest-attributes',
  'enable-osconfig',
  'enable-oslogin',
  'enable-oslogin-2fa',
  'google-compute-enable-virtio-rng',
  'node_pool',
  'serial-port-enable',
  'serial-port-logging-enable',
];

/** GKE names its own image in every pool, and changes it with each upgrade. */
function ifCustomImage(imageType: unknown, image: unknown): unknown {
  return /^custom/i.test(rawText(imageType)) ? image : image && [];
}

const NODE_METADATA_MODES: Record<string, string> = { GKE_METADATA_SERVER: 'GKE_METADATA', EXPOSE: 'GCE_METADATA' };

const PER_ZONE_OR_TOTAL: Exception = { dormantWhenOff: true, why: 'GKE may keep it while autoscaling is off.' };

export const POOL_EXCEPTIONS: Record<string, Exception> = {
  autoscaling: { switchedBy: 'enabled', why: 'State has no `enabled` key: the block is there or not.' },
  'autoscaling.min_node_count': PER_ZONE_OR_TOTAL,
  'autoscaling.max_node_count': PER_ZONE_OR_TOTAL,
  'autoscaling.total_min_node_count': PER_ZONE_OR_TOTAL,
  'autoscaling.total_max_node_count': PER_ZONE_OR_TOTAL,
  'autoscaling.location_policy': { ...byDefault('BALANCED'), dormantWhenOff: true },
  node_count: {
    api: 'initialNodeCount',
    silent: () => true,
    why: "Only a fixed pool's size is compared: zone by zone through its instance groups, else through `initial_node_count`. Silent under `ignore_node_count_changes`, which freezes it in state.",
  },
  initial_node_count: { silent: () => true, why: 'A resize rewrites it, and is reported as `node_count`.' },
  version: {
    silent: (live, state) =>
      live.values['management.auto_upgrade'] === true &&
      compareVersions(rawText(live.values.version), rawText(state.values.version)) > 0,
    why: 'Silent when it rose under auto-upgrade, so an upgrade by hand is silent there too.',
  },
  max_pods_per_node: inApiAs('maxPodsConstraint.maxPodsPerNode'),
  node_locations: inApiAs('locations'),
  'network_config.additional_node_network_configs': { ordered: true, why: 'The order numbers the interfaces.' },
  'network_config.additional_pod_network_configs.max_pods_per_node': inApiAs('maxPodsPerNode.maxPodsPerNode'),
  'network_config.pod_cidr_overprovision_config.disabled': inApiAs('disable'),
  'network_config.subnetwork': {
    silent: (_live, state) => !state.values['network_config.subnetwork'],
    why: 'Fixed at creation; GKE began to report it for existing pools.',
  },
  'upgrade_settings.strategy': byDefault('SURGE'),

  node_config: inApiAs('config'),
  'node_config.disk_size_gb': {
    api: (config) => config.diskSizeGb || dig(config, ['bootDisk', 'sizeGb']),
    why: '`boot_disk.size_gb` repeats it.',
  },
  'node_config.disk_type': {
    api: (config) => config.diskType || dig(config, ['bootDisk', 'diskType']),
    why: '`boot_disk.disk_type` repeats it.',
  },
  'node_config.taint': {
    api: 'taints',
    state: (config) => config.effective_taints ?? config.taint,
    gkeAdds: (key, value) => GKE_TAINTS.has(key) && GKE_TAINTS.get(key)?.value === value,
    addedFor: ({ key, effect }, pool) => effect === 'NO_SCHEDULE' && GKE_TAINTS.get(rawText(key))?.isFor(pool) === true,
    why: `Read from \`effective_taints\`, which shows taints added by hand. GKE adds its own (${[...GKE_TAINTS.keys()].join(', ')}), so adding one of those by hand is silent against state. Against the matrix and peers one counts unless the hardware explains it.`,
  },
  'node_config.labels': {
    gkeAdds: (key) => key === 'sandbox.gke.io/runtime' || key === 'cloud.google.com/gke-smt-disabled',
    addedFor: (_label, pool) => isSandboxed(pool),
    why: 'GKE labels sandboxed pools by itself.',
  },
  'node_config.metadata': {
    hiddenExcept: HARMLESS_METADATA,
    gkeAdds: (key, value) => key === 'disable-legacy-endpoints' && value === 'true',
    why: `Values are compared by digest and never shown, except for ${HARMLESS_METADATA.join(', ')}. GKE adds \`disable-legacy-endpoints\`.`,
  },
  'node_config.resource_labels': GOOGLE_LABELS,
  'node_config.resource_manager_tags': inApiAs('resourceManagerTags.tags'),
  'node_config.service_account': byDefault('default'),
  'node_config.logging_variant': LOGGING_VARIANT,
  'node_config.guest_accelerator': inApiAs('accelerators'),
  'node_config.guest_accelerator.type': inApiAs('acceleratorType'),
  'node_config.guest_accelerator.count': inApiAs('acceleratorCount'),
  'node_config.gpudirect_strategy': inApiAs('gpuDirectConfig.gpuDirectStrategy'),
  'node_config.node_image_config': {
    api: (config) => ifCustomImage(config.imageType, config.nodeImageConfig),
    state: (config) => ifCustomImage(config.image_type, config.node_image_config),
    why: "Read only for a custom `image_type`. GKE's own image changes with every upgrade.",
  },
  'node_config.kubelet_config.cpu_cfs_quota': {
    why: 'State cannot tell unset from false, so switching it off where it was never set is silent against state.',
  },
  'node_config.kubelet_config.cpu_manager_policy': byDefault('none'),
  'node_config.kubelet_config.insecure_kubelet_readonly_port_enabled': readonlyPort(),
  'node_config.kubelet_config.max_parallel_image_pulls': {
    defaults: [2, 3],
    why: 'GKE fills in 2 or 3, so setting one of those by hand is silent, and peers may have either.',
  },
  'node_config.linux_node_config.hugepages_config': inApiAs('hugepages'),
  'node_config.sandbox_config.type': {
    state: (sandbox) => sandbox.type || sandbox.sandbox_type || sandbox.type,
    why: 'google-beta may have it as `sandbox_type`.',
  },
  'node_config.sole_tenant_config.node_affinity': inApiAs('nodeAffinities'),
  'node_config.windows_node_config.osversion': inApiAs('osVersion'),
  'node_config.workload_metadata_config.mode': {
    state: (config) => config.mode || NODE_METADATA_MODES[rawText(config.node_metadata)] || config.mode,
    why: 'Provider 3 may have it as `node_metadata`.',
  },
  ...registryHosts('node_config.containerd_config'),
};

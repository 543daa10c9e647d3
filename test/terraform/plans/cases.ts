// Changes to Terraform code. A case is the code of one cluster before and after, in a project of its own.
import { merge, VERSION } from '../../support/clusters.ts';
import { VERSIONS } from '../../support/stand-in/gke-new.ts';
import { expression, map } from './code.ts';

const [OLDER, , NEWER] = VERSIONS;
const zones = (letters) => letters.split('').map((letter) => `us-east1-${letter}`);
const config = (settings) => ({ node_config: settings });
const TAINT = { key: 'dedicated', value: 'web', effect: 'NO_SCHEDULE' };

const POOL = { name: 'web', initial_node_count: 2, node_config: { machine_type: 'n2-standard-8' } };
const CLUSTER = { initial_node_count: 1, remove_default_node_pool: true, deletion_protection: false };
const KEEPS_DEFAULT_POOL = {
  ...CLUSTER,
  remove_default_node_pool: undefined,
  ...config({ machine_type: 'n2-standard-8' }),
};

const POOL_SETTINGS = {
  'machine type': config({ machine_type: 'n2-highmem-8' }),
  'no machine type': config({ machine_type: undefined, disk_size_gb: 100 }),
  'Arm machine': config({ machine_type: 't2a-standard-8' }),
  'Hyperdisk machine': config({ machine_type: 'n4-standard-8' }),
  GPU: config({ machine_type: 'n1-standard-8', guest_accelerator: { type: 'nvidia-tesla-t4', count: 1 } }),
  'disk size': config({ disk_size_gb: 200 }),
  'disk type': config({ disk_type: 'pd-ssd' }),
  image: config({ image_type: 'ubuntu_containerd' }),
  spot: { ...config({ spot: true }), autoscaling: { min_node_count: 0, max_node_count: 3 } },
  labels: config({ labels: map({ team: 'web' }) }),
  'resource labels': config({ resource_labels: map({ cost: 'web' }) }),
  metadata: config({ metadata: map({ 'disable-legacy-endpoints': 'true', 'enable-oslogin': 'true' }) }),
  tags: config({ tags: ['edge', 'ssh'] }),
  taint: config({ taint: [TAINT] }),
  account: config({ service_account: 'nodes@acme.iam.gserviceaccount.com', oauth_scopes: ['cloud-platform'] }),
  'local SSD': config({ local_ssd_count: 1 }),
  'secure boot': config({ shielded_instance_config: { enable_secure_boot: true } }),
  'metadata server': config({ workload_metadata_config: { mode: 'GCE_METADATA' } }),
  kubelet: config({ kubelet_config: { cpu_manager_policy: 'static', cpu_cfs_quota: true, pod_pids_limit: 4096 } }),
  sysctls: config({ linux_node_config: { sysctls: map({ 'net.core.somaxconn': '4096' }) } }),
  'image streaming': config({ gcfs_config: { enabled: true } }),
  gVNIC: config({ gvnic: { enabled: true } }),
  logging: config({ logging_variant: 'MAX_THROUGHPUT' }),
  autoscaling: { autoscaling: { min_node_count: 1, max_node_count: 6 } },
  'total limits': { autoscaling: { total_min_node_count: 2, total_max_node_count: 20, location_policy: 'ANY' } },
  zones: { node_locations: zones('bc') },
  size: { node_count: 5, initial_node_count: undefined },
  version: { version: OLDER, management: { auto_upgrade: false } },
  'no repair': { management: { auto_repair: false } },
  surge: { upgrade_settings: { max_surge: 3, max_unavailable: 1 } },
  pods: { max_pods_per_node: 32 },
  'private nodes': { network_config: { enable_private_nodes: true } },
};

const CLUSTER_SETTINGS = {
  zones: { node_locations: zones('bc') },
  version: { min_master_version: NEWER },
  channel: { release_channel: { channel: 'STABLE' } },
  labels: { resource_labels: map({ team: 'web' }) },
  'add-ons': { addons_config: { http_load_balancing: { disabled: true }, dns_cache_config: { enabled: true } } },
  'Workload Identity': { workload_identity_config: { workload_pool: 'acme.svc.id.goog' } },
  'authorized networks': { master_authorized_networks_config: { cidr_blocks: [{ cidr_block: '10.0.0.0/8' }] } },
  window: { maintenance_policy: { daily_maintenance_window: { start_time: '03:00' } } },
  'unshielded nodes': { enable_shielded_nodes: false },
  'vertical scaling': { vertical_pod_autoscaling: { enabled: true } },
  'autoscaling profile': { cluster_autoscaling: { autoscaling_profile: 'OPTIMIZE_UTILIZATION' } },
  logs: { logging_config: { enable_components: ['SYSTEM_COMPONENTS'] } },
};

const pool = (changes = {}) => ({ pools: { web: merge(POOL, changes) } });
const withCluster = (changes = {}, pools = pool()) => ({ cluster: merge(CLUSTER, changes), ...pools });
const defaultPool = (changes = {}) => ({ cluster: merge(KEEPS_DEFAULT_POOL, changes) });
const inline = (...pools) => ({
  cluster: { deletion_protection: false, node_pool: pools.map((each) => merge(POOL, each)) },
});
const REPLACED = { name: undefined, name_prefix: 'web-' };
const counted = (names) =>
  pool({ count: expression(String(names.length)), name: expression(`${JSON.stringify(names)}[count.index]`) });
const ignoring = (changes, what = '[node_config]') =>
  pool({ ...changes, lifecycle: { ignore_changes: expression(what) } });
const moved = (changes) => ({
  pools: { other: merge(POOL, changes) },
  more: 'moved {\nfrom = POOL_web\nto = POOL_other\n}',
});

/** The value of a resource that the same plan creates. */
const later = (value) => ({ later: value });
const LATER = expression('terraform_data.LATER.output');

const CPU_MANAGER = config({ kubelet_config: { cpu_manager_policy: 'static' } });
const CFS_QUOTA = { 'kubelet_config.cpu_cfs_quota': [] };
const TOTALS = ['min_nodes_total', 'max_nodes_total'];

/** What GKE chooses for a new cluster. */
const NEW_CLUSTER = {
  master_version: ['minor_version'],
  version: ['minor_version'],
  'release_channel.channel': [],
  'addons_config.dns_cache_config.enabled': [],
  'anonymous_authentication_config.mode': [],
  'master_authorized_networks_config.gcp_public_cidrs_access_enabled': [],
  'monitoring_config.enable_components': [],
  'node_creation_config.node_creation_mode': [],
  'pod_autoscaling.hpa_profile': [],
};

const byHand = (change) => (cluster) => change(cluster.nodePools[0], cluster);

/** What no table gives. `blind` lists the only attributes that the check may say it cannot judge. */
const OTHERS = {
  'a pool is added': [pool(), { pools: { ...pool().pools, more: merge(POOL, { name: 'web-more' }) } }],
  'a pool is deleted': [pool(), { pools: {} }],
  'a boot disk grows in its newer spelling': [pool(), pool(config({ boot_disk: { size_gb: 200 } })), { since: 6 }],
  'a new pool has its boot disk in the newer spelling': [
    pool(),
    pool({ ...REPLACED, ...config({ boot_disk: { disk_type: 'pd-ssd' } }) }),
    { since: 6 },
  ],
  'a kubelet setting is given without the CFS quota': [pool(), pool(CPU_MANAGER), { blind: CFS_QUOTA }],
  'a new pool has a kubelet setting without the CFS quota': [pool(), pool({ ...REPLACED, ...CPU_MANAGER })],
  'the CFS quota is switched off': [
    pool(POOL_SETTINGS.kubelet),
    pool(merge(POOL_SETTINGS.kubelet, config({ kubelet_config: { cpu_cfs_quota: false } }))),
    { blind: CFS_QUOTA },
  ],
  'a new pool has GPUs built in': [
    pool(),
    pool({ ...REPLACED, ...config({ machine_type: 'g2-standard-8' }) }),
    { blind: { guest_accelerator: [] } },
  ],
  'a pool is renamed': [pool(), pool({ name: 'web-two' })],
  'a pool is replaced before it is destroyed': [
    pool({ ...REPLACED, lifecycle: { create_before_destroy: true } }),
    pool({ ...REPLACED, ...config({ spot: true }), lifecycle: { create_before_destroy: true } }),
  ],
  'a count shifts': [counted(['web-a', 'web-b', 'web-c']), counted(['web-b', 'web-c'])],
  'a pool gets a random name': [
    pool(),
    { ...pool({ name: expression('"web-${terraform_data.LATER.output}"') }), ...later('7f3a') },
  ],
  'a fixed pool is resized': [pool(POOL_SETTINGS.size), pool({ ...POOL_SETTINGS.size, node_count: 7 })],
  'a fixed pool is emptied': [pool(POOL_SETTINGS.size), pool({ ...POOL_SETTINGS.size, node_count: 0 })],
  'a pool is upgraded': [pool(POOL_SETTINGS.version), pool({ ...POOL_SETTINGS.version, version: VERSION })],
  'a limit is raised': [
    pool(POOL_SETTINGS.autoscaling),
    pool({ autoscaling: { min_node_count: 1, max_node_count: 9 } }),
  ],
  'limits become totals': [pool(POOL_SETTINGS.autoscaling), pool(POOL_SETTINGS['total limits'])],
  'a null leaves a new pool to GKE': [
    pool(),
    pool({ ...REPLACED, ...config({ disk_type: null, min_cpu_platform: '' }) }),
  ],
  'a change is ignored': [
    ignoring({}),
    ignoring(config({ machine_type: 'n2-highmem-8' })),
    { ignores: 'node_config.machine_type' },
  ],
  'a pool is moved': [pool(), moved({}), { layout: 'flat' }],
  'a pool is moved and changed': [pool(), moved(POOL_SETTINGS['disk size']), { layout: 'flat' }],
  'a pool is removed and left running': [
    pool(),
    { more: 'removed {\nfrom = POOL_web\nlifecycle { destroy = false }\n}' },
    { layout: 'flat' },
  ],
  'a taint changes beside one added by hand': [
    pool(POOL_SETTINGS.taint),
    pool(config({ taint: [{ ...TAINT, value: 'api' }] })),
    { byHand: byHand(({ config }) => config.taints.push({ ...TAINT, key: 'by-hand' })) },
  ],
  'a disk grows beside a taint added by hand': [
    pool(),
    pool(POOL_SETTINGS['disk size']),
    { byHand: byHand(({ config }) => (config.taints = [TAINT])) },
  ],
  'a taint is added to a GPU pool': [pool(POOL_SETTINGS.GPU), pool(merge(POOL_SETTINGS.GPU, POOL_SETTINGS.taint))],
  'a change by hand is undone': [
    pool(),
    pool(),
    { byHand: byHand(({ config }) => (config.machineType = 'e2-medium')) },
  ],
  'a label changes beside one added by hand': [
    withCluster(CLUSTER_SETTINGS.labels),
    withCluster({ resource_labels: map({ team: 'api' }) }),
    { byHand: byHand((_pool, cluster) => (cluster.resourceLabels.by_hand = 'yes')) },
  ],
  'a machine type is computed later': [
    pool(),
    { ...pool(config({ machine_type: LATER })), ...later('n2-highmem-8') },
    { blind: { machine_type: ['memory', 'api'], taint: ['api'] } },
  ],
  "a new pool's disk is computed later": [
    pool(),
    { ...pool({ ...REPLACED, ...config({ disk_type: LATER }) }), ...later('pd-ssd') },
    { blind: { disk_type: [] } },
  ],
  'a limit is computed later': [
    pool(POOL_SETTINGS['total limits']),
    { ...pool(merge(POOL_SETTINGS['total limits'], { autoscaling: { total_max_node_count: LATER } })), ...later(7) },
    { blind: { autoscaling: TOTALS, 'autoscaling.total_max_node_count': TOTALS } },
  ],
  "a taint's value is computed later": [
    pool(POOL_SETTINGS.taint),
    { ...pool(config({ taint: [{ ...TAINT, value: LATER }] })), ...later('api') },
    { blind: { taint: ['api'] } },
  ],
  'zones change under a pool that has its own': [
    withCluster({}, pool({ node_locations: zones('b') })),
    withCluster(CLUSTER_SETTINGS.zones, pool({ node_locations: zones('b') })),
  ],
  'zones change, and a pool is added': [withCluster({}, {}), withCluster(CLUSTER_SETTINGS.zones)],
  'the control plane is raised to a minor, and a pool is added': [
    withCluster({}, {}),
    withCluster({ min_master_version: '1.35' }),
  ],
  'the least version is lowered': [
    withCluster({ min_master_version: VERSION }),
    withCluster({ min_master_version: OLDER }),
  ],
  'a pool is added under Workload Identity': [
    withCluster(CLUSTER_SETTINGS['Workload Identity']),
    withCluster(CLUSTER_SETTINGS['Workload Identity'], pool(REPLACED)),
  ],
  'a cluster is destroyed': [withCluster(), {}, { isGone: true }],
  'default-pool gets another machine': [
    defaultPool(),
    defaultPool(POOL_SETTINGS['machine type']),
    { inProvider5: { ignores: 'node_config.machine_type' } },
  ],
  'default-pool gets labels and tags': [
    defaultPool(),
    defaultPool(merge(POOL_SETTINGS.labels, POOL_SETTINGS.tags)),
    { inProvider5: { blind: NEW_CLUSTER } },
  ],
  'default-pool is removed': [defaultPool(), defaultPool({ remove_default_node_pool: true })],
  'default-pool is upgraded': [
    defaultPool({ min_master_version: OLDER, node_version: OLDER }),
    defaultPool({ min_master_version: VERSION, node_version: VERSION }),
  ],
  'an inline pool changes': [inline({}, { name: 'web-two' }), inline(POOL_SETTINGS.autoscaling, { name: 'web-two' })],
  'an inline pool is added': [
    inline({}),
    inline({}, { name: 'web-two', ...POOL_SETTINGS.spot }),
    { blind: NEW_CLUSTER },
  ],
  'a cluster is created': [{}, withCluster({ min_master_version: VERSION }), { isNew: true, blind: NEW_CLUSTER }],
  'a cluster is created with its default pool': [
    {},
    defaultPool(CLUSTER_SETTINGS.zones),
    { isNew: true, blind: NEW_CLUSTER },
  ],
  'a cluster is created with many settings': [
    {},
    withCluster(Object.values(CLUSTER_SETTINGS).reduce(merge)),
    { isNew: true, blind: NEW_CLUSTER },
  ],
  'a cluster is replaced': [
    withCluster(),
    withCluster({ default_max_pods_per_node: 64, ip_allocation_policy: {} }),
    { blind: NEW_CLUSTER },
  ],
};

/** GKE does not say whether its taint goes with the hardware, and not every provider sends the removal of the last label. */
const BLIND_WHEN_LOST = {
  'Arm machine': { taint: ['api'] },
  GPU: { taint: ['api'] },
  'resource labels': { resource_labels: [] },
};

/** What the second plan must show when each setting is given under `ignore_changes = all`. One plan may show less. */
const HIDDEN = {
  GPU: ['node_config.machine_type', 'node_config.guest_accelerator'],
  'disk size': ['node_config.disk_size_gb'],
  labels: ['node_config.labels'],
  taint: ['node_config.taint'],
  account: ['node_config.service_account', 'node_config.oauth_scopes'],
  'secure boot': ['node_config.shielded_instance_config.enable_secure_boot'],
  'no repair': ['management.auto_repair'],
  zones: ['node_locations'],
  size: [],
};

export function allCases(provider) {
  const cases = [
    ...Object.entries(POOL_SETTINGS).flatMap(([name, setting]) => [
      [`a pool is given ${name}`, [pool(), pool(setting)]],
      [`a pool loses ${name}`, [pool(setting), pool(), { blind: BLIND_WHEN_LOST[name] }]],
      [`a pool is replaced by one with ${name}`, [pool(), pool({ ...setting, ...REPLACED })]],
    ]),
    ...Object.entries(CLUSTER_SETTINGS).flatMap(([name, setting]) => [
      [`a cluster is given ${name}`, [defaultPool(), defaultPool(setting)]],
      [`a cluster loses ${name}`, [defaultPool(setting), defaultPool()]],
    ]),
    ...Object.entries(OTHERS),
    ...Object.entries(HIDDEN).map(([name, hides]) => [
      `a pool ignores ${name}`,
      [ignoring({}, 'all'), ignoring(POOL_SETTINGS[name], 'all'), { hides }],
    ]),
  ];
  const known = cases.filter(([, [, , options]]) => Number.parseInt(provider, 10) >= (options?.since ?? 0));
  return known.map(([label, [before, after, options]], at) => ({
    label,
    project: `case-${at}`,
    before,
    after,
    ...options,
    ...(provider.startsWith('5.') && options?.inProvider5),
  }));
}

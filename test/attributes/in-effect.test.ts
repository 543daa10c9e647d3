import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { differencesBetween, sightingOf } from '../../shared/history/sightings.ts';
import { clusterOf } from '../../shared/sources/google/cluster.ts';
import { snapshotText } from '../../shared/sources/snapshot-file.ts';
import { auditOf, gistOf, reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { A, B, between, config, verdictOn } from '../support/pairs.ts';
import { stateOf } from '../support/states.ts';

const kubelet = (kubeletConfig) => config({ kubeletConfig });
const CFS = 'kubelet_config.cpu_cfs_quota';
const PORT = 'kubelet_config.insecure_kubelet_readonly_port_enabled';
const CGROUP = 'linux_node_config.cgroup_mode';
const PRIVATE = 'network_config.enable_private_nodes';
const portOn = (version, initialClusterVersion, insecureKubeletReadonlyPortEnabled) => ({
  initialClusterVersion,
  currentMasterVersion: version,
  pools: { main: { version, config: { kubeletConfig: { insecureKubeletReadonlyPortEnabled } } } },
});
const privateCluster = (enablePrivateNodes) => ({
  networkConfig: { defaultEnablePrivateNodes: true },
  pools: { main: { networkConfig: { enablePrivateNodes } } },
});
const STREAMING = { nodePoolDefaults: { nodeConfigDefaults: { gcfsConfig: { enabled: true } } } };

test.each([
  [`${CFS}: true`, {}, 'pass'],
  [`${CFS}: false`, {}, 'fail'],
  [`${CFS}: false`, kubelet({ cpuCfsQuota: false }), 'pass'],
  [`${CFS}: { equals: null }`, {}, 'pass'],
  [`${CFS}: { equals: null }`, kubelet({ cpuCfsQuota: true }), 'fail'],
  [`${PORT}: "FALSE"`, portOn('1.31.9', '1.30.1'), 'fail'],
  [`${PORT}: "FALSE"`, portOn('1.31.9', '1.30.1', false), 'pass'],
  [`${PORT}: "FALSE"`, portOn('1.33.1', '1.32.1'), 'pass'],
  [`${PORT}: "FALSE"`, portOn('1.33.1', '1.30.1'), 'unknown'],
  [`${CGROUP}: CGROUP_MODE_V2`, {}, 'pass'],
  [`${CGROUP}: { not: CGROUP_MODE_V1 }`, config({ effectiveCgroupMode: 'EFFECTIVE_CGROUP_MODE_V1' }), 'fail'],
  [
    `${CGROUP}: CGROUP_MODE_V2`,
    { initialClusterVersion: '1.25.1', ...config({ effectiveCgroupMode: undefined }) },
    'unknown',
  ],
  [`${PRIVATE}: true`, privateCluster(), 'pass'],
  [`${PRIVATE}: true`, privateCluster(false), 'fail'],
  [`${PRIVATE}: true`, { privateClusterConfig: { enablePrivateNodes: true } }, 'pass'],
  [`${PRIVATE}: true`, {}, 'fail'],
  ['gcfs_config.enabled: true', STREAMING, 'pass'],
  ['gcfs_config.enabled: true', { ...STREAMING, ...config({ gcfsConfig: {} }) }, 'fail'],
  ['kubelet_config.image_gc_high_threshold_percent: { max: 70 }', {}, 'fail'],
  ['kubelet_config.image_gc_high_threshold_percent: 85', {}, 'pass'],
  ['kubelet_config.image_gc_high_threshold_percent: { equals: null }', {}, 'pass'],
  ['advanced_machine_features.threads_per_core: { max: 1 }', {}, 'fail'],
  ['workload_metadata_config.mode: { not: GCE_METADATA }', config({ workloadMetadataConfig: undefined }), 'fail'],
  ['upgrade_settings.strategy: { matches: "SUR*" }', { pools: { main: { upgradeSettings: undefined } } }, 'pass'],
  ['kubelet_config.max_parallel_image_pulls: 3', {}, 'fail'],
  ['kubelet_config.max_parallel_image_pulls: 3', kubelet({ maxParallelImagePulls: undefined }), 'unknown'],
])('expect %s of %j: %s', async (rule, changes, verdict) => {
  expect(await verdictOn(changes, { role: `expect: { ${rule} }` })).toBe(verdict);
});

test.each([
  ['addons_config.cloudrun_config.disabled: true', {}, 'pass'],
  ['addons_config.cloudrun_config.disabled: true', { addonsConfig: { cloudRunConfig: {} } }, 'fail'],
  ['rbac_binding_config.enable_insecure_binding_system_authenticated: false', {}, 'unknown'],
  ['rbac_binding_config.enable_insecure_binding_system_authenticated: false', { rbacBindingConfig: {} }, 'pass'],
  [
    'node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled: "FALSE"',
    { initialClusterVersion: '1.29.1' },
    'fail',
  ],
])('expect %s of %j: %s', async (rule, changes, verdict) => {
  expect(await verdictOn(changes, { group: `expect: { ${rule} }` })).toBe(verdict);
});

test.each([
  [{}, kubelet({ cpuCfsQuota: false }), [CFS]],
  [{}, kubelet({ cpuCfsQuota: true }), []],
  [{}, kubelet({ imageMinimumGcAge: '2m0s', containerLogMaxFiles: 5, topologyManager: { policy: 'none' } }), []],
  [{}, kubelet({ containerLogMaxFiles: 6 }), ['kubelet_config.container_log_max_files']],
  [portOn('1.31.9', '1.30.1', false), portOn('1.31.9', '1.30.1'), [PORT]],
  [{}, config({ effectiveCgroupMode: 'EFFECTIVE_CGROUP_MODE_V1' }), [CGROUP]],
  [{}, config({ linuxNodeConfig: { cgroupMode: 'CGROUP_MODE_V2' } }), []],
  [privateCluster(true), privateCluster(), []],
  [privateCluster(), privateCluster(false), [PRIVATE]],
  [{}, config({ machineType: 't2d-standard-8' }), ['machine_type']],
])('peers with %j and %j differ in %j', async (a, b, attributes) => {
  expect(await between(a, b)).toEqual(attributes.map((name) => `divergence b/main ${name} (peers)`));
});

test('a rule that names a setting says so when its value in effect cannot be told', async () => {
  const rules = `pools: { main: { same: [${PORT}] } }`;
  expect(await between({}, portOn('1.34.1', '1.30.1'), rules)).toEqual(['blind cannot-evaluate']);
});

describe('against state', () => {
  const states = stateOf(cluster(A));

  test('what a state cannot tell is no drift', async () => {
    const changes = config({ kubeletConfig: { cpuCfsQuota: false }, effectiveCgroupMode: 'EFFECTIVE_CGROUP_MODE_V1' });
    expect(await gistOf({ live: [cluster(A, changes)], states })).toEqual([]);
  });

  test('a default that is written out by hand is drift, and shows what the state holds', async () => {
    const { findings } = await reportOf({ live: [cluster(A, kubelet({ containerLogMaxFiles: 5 }))], states });
    expect(findings).toMatchObject([{ against: ['state'], live: 5, state: 0 }]);
  });

  test('a reference that writes out a default by hand does not put its peers in the wrong', async () => {
    const matrix = `groups: { g: { clusters: [${A}, ${B}], reference: ${A}, same: all } }`;
    const live = [cluster(A, kubelet({ cpuCfsQuota: true })), cluster(B)];
    expect(await gistOf({ live, states: stateOf(live), matrix })).toEqual([`divergence a/main ${CFS} (state)`]);
  });
});

describe('in a snapshot', () => {
  const matrix = (rule) => `groups: { g: { select: {}, pools: { main: { expect: { ${rule} } } } } }`;

  test('the value in effect is kept', async () => {
    const { checked } = await auditOf({ live: [cluster(A, kubelet({ cpuCfsQuota: false })), cluster(B)] });
    const snapshot = JSON.parse(snapshotText(checked.snapshot, '2027-01-04T09:00:00Z'));
    expect(await gistOf({ dumps: { snapshot }, matrix: matrix(`${CFS}: true`) })).toEqual([
      `divergence a/main ${CFS} (matrix)`,
    ]);
  });

  test.each([
    [`${CFS}: false`, ['blind cannot-evaluate']],
    [`${CGROUP}: CGROUP_MODE_V2`, ['blind cannot-evaluate']],
    [`${PRIVATE}: false`, []],
  ])('of the first release, %s gives %j', async (rule, gist) => {
    const file = new URL('../fixtures/store-v1/snapshots/2027-01-04T09-00-00.000Z.json', import.meta.url);
    const snapshot = JSON.parse(readFileSync(file, 'utf8'));
    expect(await gistOf({ dumps: { snapshot }, matrix: matrix(rule) })).toEqual(gist);
  });
});

test('`same: all` lists a value that it cannot tell as not checked', async () => {
  const live = [cluster(A), cluster(B, portOn('1.34.1', '1.34.1')), cluster('acme/us-east4/c')];
  const matrix = 'groups: { g: { select: {}, same: all } }';
  expect((await reportOf({ live, matrix })).skipped[0].source).toMatch(/^rbac_binding_config/);
  for (const each of live) each.rbacBindingConfig = {};
  expect((await reportOf({ live, matrix })).skipped).toEqual([]);
  live[1].initialClusterVersion = '1.30.1';
  live[1].nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig = { insecureKubeletReadonlyPortEnabled: false };
  expect(await reportOf({ live, matrix })).toMatchObject({
    status: 'clean',
    skipped: [{ source: `${PORT} between peers`, scope: { clusters: [B] } }],
  });
});

test.each([
  [kubelet({ cpuCfsQuota: false }), [{ attribute: `node_config.${CFS}`, before: true, after: false }]],
  [kubelet({ cpuCfsQuota: true }), []],
  [
    config({ effectiveCgroupMode: 'EFFECTIVE_CGROUP_MODE_V1' }),
    [{ before: 'CGROUP_MODE_V2', after: 'CGROUP_MODE_V1' }],
  ],
])('the history records %j as %j', (changes, recorded) => {
  const [earlier, later] = [{}, changes].map((each) => sightingOf(clusterOf(cluster(A, each))));
  expect(differencesBetween(earlier, later)).toMatchObject(recorded);
});

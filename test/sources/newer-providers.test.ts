// Providers after 7.33 cannot be installed here, so these states are edited to what the providers' source writes.
import { expect, test } from 'vitest';
import { gist, gistOf, reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { instanceGroupsOf } from '../support/compute.ts';
import { A, B, between, config } from '../support/pairs.ts';
import { recordedState, stateOf } from '../support/states.ts';

function edited({ ofCluster = {}, ofPool = {}, ofConfig = {} }, applied = cluster(A)) {
  const state = stateOf(applied);
  const [inCluster, inPool] = state.resources.map(({ instances }) => instances[0].attributes);
  Object.assign(inCluster, ofCluster);
  Object.assign(inPool, ofPool);
  Object.assign(inPool.node_config[0], ofConfig);
  return state;
}

const WINDOW = { windowStartTime: { hours: 2 }, windowDuration: '28800s', recurrence: 'FREQ=DAILY' };
const withWindow = (recurringMaintenanceWindow) => ({
  maintenancePolicy: { window: { dailyMaintenanceWindow: undefined, recurringMaintenanceWindow } },
});

test.each([
  [WINDOW, []],
  [{ ...WINDOW, windowStartTime: {} }, ['divergence a maintenance_policy.recurring_maintenance_window (state)']],
  [undefined, ['divergence a maintenance_policy.recurring_maintenance_window (state)']],
])('a recurring_maintenance_window that is %j when live', async (window, found) => {
  const start = [{ hours: 2, minutes: 0, seconds: 0 }];
  const recorded = { delay_until: [], window_start_time: start, window_duration: '28800s', recurrence: 'FREQ=DAILY' };
  const others = {
    daily_maintenance_window: [],
    recurring_window: [],
    maintenance_exclusion: [],
    disruption_budget: [],
  };
  const states = edited({
    ofCluster: { maintenance_policy: [{ ...others, recurring_maintenance_window: [recorded] }] },
  });
  expect(await gistOf({ live: [cluster(A, withWindow(window))], states })).toEqual(found);
});

const pool = (changes) => ({ pools: { main: changes } });

test.each([
  [
    'gpudirect_strategy',
    { ofConfig: { gpudirect_strategy: 'RDMA' } },
    config({ gpuDirectConfig: { gpuDirectStrategy: 'RDMA' } }),
  ],
  [
    'taint_config.architecture_taint_behavior',
    { ofConfig: { taint_config: [{ architecture_taint_behavior: 'NONE' }] } },
    config({ taintConfig: { architectureTaintBehavior: 'NONE' } }),
  ],
  [
    'linux_node_config.custom_node_init.init_script.gcs_uri',
    { ofConfig: { linux_node_config: [{ custom_node_init: [{ init_script: [{ gcs_uri: 'gs://x/y' }] }] }] } },
    config({ linuxNodeConfig: { customNodeInit: { initScript: { gcsUri: 'gs://x/y' } } } }),
  ],
  [
    'kubelet_config.shutdown_grace_period_seconds',
    { ofConfig: { kubelet_config: [{ shutdown_grace_period_seconds: 30 }] } },
    config({ kubeletConfig: { shutdownGracePeriodSeconds: 30 } }),
  ],
  [
    'node_drain_config.pdb_timeout_duration',
    { ofPool: { node_drain_config: [{ pdb_timeout_duration: '60s' }] } },
    pool({ nodeDrainConfig: { pdbTimeoutDuration: '60s' } }),
  ],
  [
    'maintenance_policy.exclusion_until_end_of_support.enabled',
    {
      ofPool: {
        maintenance_policy: [{ exclusion_until_end_of_support: [{ enabled: true, end_time: '2027-06-01T00:00:00Z' }] }],
      },
    },
    pool({ maintenancePolicy: { exclusionUntilEndOfSupport: { enabled: true } } }),
  ],
  [
    'dataplane_optimization_mode',
    { ofCluster: { dataplane_optimization_mode: 'SCALE_OPTIMIZED' } },
    { networkConfig: { dataplaneV2Config: { scalabilityMode: 'SCALE_OPTIMIZED' } } },
  ],
  [
    'node_creation_config.node_creation_mode',
    { ofCluster: { node_creation_config: [{ node_creation_mode: 'VIA_CONTROL_PLANE' }] } },
    { nodeCreationConfig: { nodeCreationMode: 'VIA_CONTROL_PLANE' } },
  ],
])('%s is drift from state, and a difference under `same: all`', async (name, inState, live) => {
  const states = edited(inState);
  const unchanged = await reportOf({ live: [cluster(A, live)], states });
  expect([unchanged.findings, unchanged.skipped]).toEqual([[], []]);
  expect(await gistOf({ live: [cluster(A)], states })).toEqual([
    `divergence ${live.pools ? 'a/main' : 'a'} ${name} (state)`,
  ]);
  const matrix = `groups: { g: { clusters: [${A}, ${B}], same: all } }`;
  const { findings } = await reportOf({ live: [cluster(A), cluster(B, live)], matrix });
  expect(findings).toMatchObject([{ severity: 'warning', attribute: expect.stringContaining(name) }]);
});

test('a newer setting that a rule names has its own severity', async () => {
  const [a, b] = [withWindow(WINDOW), withWindow()];
  expect(await between(a, b, 'same: [maintenance_policy.recurring_maintenance_window]')).toHaveLength(1);
});

test.each([
  ['COS_CONTAINERD', []],
  ['CUSTOM_CONTAINERD', ['divergence a/main node_image_config.image (state)']],
])('another image of type %s gives %j', async (imageType, found) => {
  const applied = cluster(A, config({ imageType }));
  const states = edited({ ofConfig: { node_image_config: [{ image: 'old', image_project: 'images' }] } }, applied);
  const live = cluster(A, config({ imageType, nodeImageConfig: { image: 'new', imageProject: 'images' } }));
  expect(await gistOf({ live: [live], states })).toEqual(found);
});

test.each([
  [false, ['divergence a/main node_count (state)']],
  [true, []],
])('a resize with ignore_node_count_changes %s gives %j', async (ignore_node_count_changes, found) => {
  const fixed = cluster(A, pool({ autoscaling: undefined }));
  const states = edited({ ofPool: { ignore_node_count_changes } }, fixed);
  expect(await gistOf({ live: [fixed], states, dumps: { groups: instanceGroupsOf([fixed], { main: 5 }) } })).toEqual(
    found,
  );
});

test('with skip_node_pool_refresh a cluster still owns its default pool, and no other', async () => {
  const states = edited({ ofCluster: { skip_node_pool_refresh: true, node_pool: [] } });
  const live = cluster(A, { pools: { main: {}, 'default-pool': {}, stray: {} } });
  expect(await gistOf({ live: [live], states })).toEqual(['unmanaged a/stray']);
  expect(await gistOf({ live: [cluster(A)], states })).toEqual([]);
});

test('settings that the catalogue does not know are named, without their values, and fail nothing', async () => {
  const states = edited({
    ofCluster: { warp: [{ token: 's3cret' }], unused: [{ on: false }] },
    ofConfig: { turbo: true },
  });
  const report = await reportOf({ live: [cluster(A)], states });
  expect([report.status, gist(report)]).toEqual(['clean', []]);
  expect(report.skipped).toMatchObject([
    { reason: 'Set in Terraform state and not compared: node_config.turbo (pool) and warp (cluster).' },
  ]);
});

test.each([3, 4, 5, 6, 7])('a state of provider %i has no such setting', async (provider) => {
  expect((await reportOf({ live: [cluster(A)], states: recordedState(provider) })).skipped).toEqual([]);
});

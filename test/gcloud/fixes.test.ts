// Each fix is run by the real gcloud, through a shell. The next audit must then find nothing.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { gist, reportOf, useStandIn } from '../support/audits.ts';
import { cluster, FIXED, VERSION, withPool } from '../support/clusters.ts';
import { shellFor } from '../support/gcloud.ts';
import { scratch } from '../support/processes.ts';
import { acceptChanges } from '../support/stand-in/gcloud.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const [EAST, WEST] = ['acme-a/us-east1/east', 'acme-b/us-west1/west'];
const PEERS = `groups: { edge: { clusters: [${EAST}, ${WEST}], reference: ${EAST}, same: all } }`;
const expecting = (rules) => `groups: { edge: { clusters: [${WEST}], pools: { main: { expect: ${rules} } } } }`;
const taint = (key, value, effect = 'NO_SCHEDULE') => ({ key, value, effect });
const SANDBOX = 'sandbox.gke.io/runtime';
const TOTAL = { minNodeCount: undefined, maxNodeCount: undefined, totalMinNodeCount: 2, totalMaxNodeCount: 20 };

/** Runs every fix of one audit, and returns the attributes that they were for. */
async function fixAll(clusters, inputs) {
  standIn.clusters = structuredClone(clusters);
  acceptChanges(standIn);
  const audit = () => reportOf({ ...inputs, env: standIn.env });
  const { findings } = await audit();
  expect(findings.filter(({ fix }) => !fix?.gcloud).map(({ message }) => message)).toEqual([]);
  const [shell, folder] = [shellFor(standIn), scratch()];
  for (const command of new Set(findings.map(({ fix }) => fix.gcloud))) await shell(command, folder);
  const after = await audit();
  expect([...gist(after), ...after.findings.map(({ message }) => message)]).toEqual([]);
  expect(readdirSync(folder)).toEqual([]);
  return findings.map(({ attribute }) => attribute.replace('node_config.', '')).sort();
}

test('a pool that differs from its peer in every setting that gcloud can change', async () => {
  const reference = withPool(EAST, {
    config: {
      machineType: 'n2-highmem-8',
      diskType: 'pd-ssd',
      diskSizeGb: 250,
      imageType: 'UBUNTU_CONTAINERD',
      labels: { tier: 'web', home: 'east' },
      resourceLabels: { team: 'edge' },
      taints: [taint('dedicated', 'web'), taint('spare', undefined, 'PREFER_NO_SCHEDULE')],
      tags: ['web', 'east-nodes'],
      gvnic: { enabled: true },
      loggingConfig: { variantConfig: { variant: 'MAX_THROUGHPUT' } },
    },
    autoscaling: { minNodeCount: 2, maxNodeCount: 9, locationPolicy: 'ANY' },
    upgradeSettings: { maxSurge: 3, maxUnavailable: 1 },
  });
  const other = withPool(WEST, {
    config: { labels: { debug: 'yes' }, tags: ['old'], workloadMetadataConfig: { mode: 'GCE_METADATA' } },
    management: { autoRepair: undefined, autoUpgrade: undefined },
    version: '1.34.1-gke.1000000',
  });
  expect(await fixAll([reference, other], { matrix: PEERS })).toHaveLength(18);
  const [pool] = standIn.projects.get('acme-b')[0].nodePools;
  // A new image must not bring an upgrade with it, and the peer's own name must not be copied.
  expect(pool.version).toBe('1.34.1-gke.1000000');
  expect(pool.config).toMatchObject({ labels: { tier: 'web', home: 'west' }, tags: ['west-nodes', 'web'] });
});

test('a cluster that differs from its peer', async () => {
  const reference = cluster(EAST, {
    resourceLabels: { env: 'prod', team: 'edge' },
    releaseChannel: { channel: 'STABLE' },
    autoscaling: { autoscalingProfile: 'OPTIMIZE_UTILIZATION' },
    verticalPodAutoscaling: { enabled: true },
    costManagementConfig: { enabled: true },
  });
  const other = cluster(WEST, { resourceLabels: { env: 'prod', debug: 'yes' }, shieldedNodes: { enabled: false } });
  expect(await fixAll([reference, other], { matrix: PEERS })).toHaveLength(6);
});

test('changes by hand are put back, down to no labels, taints or tags at all', async () => {
  const config = { labels: { a: 'b' }, taints: [taint('a', 'b')], tags: ['a'], resourceLabels: { a: 'b' } };
  const live = withPool(
    WEST,
    { config, locations: ['us-west1-a'], autoscaling: TOTAL, management: { autoUpgrade: undefined } },
    { resourceLabels: { a: 'b' }, releaseChannel: { channel: 'RAPID' } },
  );
  expect(await fixAll([live], { states: [stateOf(cluster(WEST))] })).toEqual(
    expect.arrayContaining(['labels', 'taint', 'tags', 'node_locations', 'autoscaling.total_max_node_count']),
  );
});

test.each([
  ['autoscaling that was switched off', FIXED, {}],
  ['autoscaling that was switched on', {}, FIXED],
  ['a fixed pool that was resized', { ...FIXED, initialNodeCount: 4 }, FIXED],
  ['a downgrade', { version: '1.33.5-gke.1100000' }, { version: VERSION }],
])('%s is put back', async (_name, live, recorded) => {
  expect(await fixAll([withPool(WEST, live)], { states: [stateOf(withPool(WEST, recorded))] })).toHaveLength(1);
});

test('a total that the zones do not divide becomes a total limit, and a text stays a text in the shell', async () => {
  const text = `it's $(touch made) "x" ; \`touch made\` > made`;
  const matrix = expecting(JSON.stringify({ max_nodes_total: 20, 'labels.note': text, 'labels.tier': 'web' }));
  expect(await fixAll([cluster(WEST)], { matrix })).toEqual(['labels.note', 'labels.tier', 'max_nodes_total']);
  const [{ autoscaling, config }] = standIn.projects.get('acme-b')[0].nodePools;
  expect(config.labels).toEqual({ note: text, tier: 'web' });
  expect([autoscaling.totalMinNodeCount, autoscaling.totalMaxNodeCount, autoscaling.maxNodeCount || 0]).toEqual([
    3, 20, 0,
  ]);
});

test('a sandboxed pool, a blue-green pool, and a machine that needs another disk', async () => {
  const sandboxed = (labels) => ({
    sandboxConfig: { type: 'GVISOR' },
    taints: [taint(SANDBOX, 'gvisor')],
    labels: { ...labels, [SANDBOX]: 'gvisor' },
  });
  const reference = withPool(EAST, {
    config: { ...sandboxed({ tier: 'web' }), machineType: 'n4-standard-8', diskType: 'hyperdisk-balanced' },
  });
  const other = withPool(WEST, {
    config: { ...sandboxed({}), taints: [taint(SANDBOX, 'gvisor'), taint('old', 'yes')] },
    upgradeSettings: { strategy: 'BLUE_GREEN', maxSurge: undefined },
  });
  expect(await fixAll([reference, other], { matrix: PEERS })).toEqual(
    expect.arrayContaining(['disk_type', 'labels', 'machine_type', 'taint', 'upgrade_settings.strategy']),
  );
});

test.each([
  ['{ machine_type: n4-standard-8 }', '--machine-type=n4-standard-8', /cannot be used by/],
  ['{ machine_type: n2-highmem-16 }', '--machine-type=n2-highmem-16', /not in every zone/],
  ['{ management.auto_upgrade: false }', '--no-enable-autoupgrade', /cannot be false/],
  [`{ labels.${SANDBOX}: gvisor }`, `--node-labels=${SANDBOX}=gvisor`, /managed by GKE/],
])('%s gets no command, and the plain one is refused', async (rules, flag, refusal) => {
  standIn.clusters = [cluster(WEST)];
  standIn.machineTypes = standIn.machineTypes.filter(({ name, zone }) => name + zone !== 'n2-highmem-16us-west1-b');
  acceptChanges(standIn);
  const { findings } = await reportOf({ matrix: expecting(rules), env: standIn.env });
  expect(findings.filter(({ kind }) => kind === 'divergence').map(({ fix }) => fix.gcloud)).toEqual([undefined]);
  const command = `gcloud container node-pools update main --cluster=west --location=us-west1 --project=acme-b ${flag}`;
  await expect(shellFor(standIn)(command, scratch())).rejects.toThrow(refusal);
});

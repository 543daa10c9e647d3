import { describe, expect, test } from 'vitest';
import { gistOf, reportOf } from '../support/audits.ts';
import { cluster, FIXED, withConfig, withPool } from '../support/clusters.ts';
import { instanceGroupsOf, MACHINE_TYPES, zone, ZONES } from '../support/compute.ts';
import { stateOf } from '../support/states.ts';

const WEB = 'acme/us-central1/web';
const group = (rules) => `groups:\n  g: { clusters: [${WEB}], ${rules} }`;
const role = (rules) => group(`pools: { main: { ${rules} } }`);

const RICH = withPool(
  WEB,
  {
    version: '1.30.4-gke.100',
    config: {
      labels: { team: 'web', 'example.com/tier': '1' },
      tags: ['ssh', 'web'],
      taints: [{ key: 'dedicated', value: 'web', effect: 'NO_SCHEDULE' }],
      metadata: { token: 'hunter2' },
      accelerators: [{ acceleratorType: 'nvidia-l4', acceleratorCount: '2' }],
    },
  },
  { currentMasterVersion: '1.31.1-gke.100' },
);

test.each([
  ['machine_type', 'N2-Standard-8', 'n2-standard-4'],
  ['node_config.machine_type', '{ matches: "n2-*" }', '{ matches: "n1-*" }'],
  ['machine_type', '{ one_of: [e2-medium, n2-standard-8] }', '{ one_of: [e2-medium] }'],
  ['machine_type', '{ not: [e2-medium, n1-standard-8] }', '{ not: { matches: "n2*" } }'],
  ['spot', 'no', 'true'],
  ['disk_size_gb', '{ min: 100, max: 100 }', '{ min: 50, max: 99 }'],
  ['boot_disk.size_gb', '100', '200'],
  ['minor_version', '1.30', '1.3'],
  ['version', '{ min: 1.9, max: 1.30 }', '{ min: 1.30.5 }'],
  ['autoscaling', 'true', 'false'],
  ['autoscaling', '{ max_node_count: 6 }', '{ max_node_count: 7 }'],
  ['labels', '{ includes: { team: web } }', '{ team: web }'],
  ['labels.example.com/tier', '1', '2'],
  ['labels.gone', '{ equals: null }', '{ not: null }'],
  ['resource_labels', '{}', '{ a: b }'],
  ['tags', '[web, ssh]', '{ includes: [web, db] }'],
  ['taint', '["dedicated=web:NoSchedule"]', '{ includes: "dedicated=db" }'],
  ['oauth_scopes', '[cloud-platform]', '[storage-ro]'],
  ['metadata.token', 'hunter2', 'hunter3'],
  ['guest_accelerator', '{ includes: { type: nvidia-l4 } }', '[{ type: nvidia-l4, count: 1 }]'],
  ['zone_count', '3', '4'],
  ['min_nodes_total', '3', '1'],
  ['vcpus', '8', '{ min: 16 }'],
  ['memory', '32Gi', '32G'],
  ['allocatable_cpu', '{ min: 7900m }', '{ min: 8 }'],
  ['allocatable_memory', '{ min: 27Gi }', '{ min: 28Gi }'],
  ['architecture', 'x86_64', 'arm64'],
  ['disk_iops_per_vcpu', '450', '{ min: 451 }'],
])('%s: %s holds and %s does not', async (name, holds, fails) => {
  expect(await gistOf({ live: [RICH], matrix: role(`expect: { ${name}: ${holds} }`) })).toEqual([]);
  expect(await gistOf({ live: [RICH], matrix: role(`expect: { ${name}: ${fails} }`) })).toEqual([
    expect.stringMatching(/^divergence web\/main .* \(matrix\)$/),
  ]);
});

test('a total is counted from the zones of the pool, and shows its sum', async () => {
  const live = [withPool(WEB, { autoscaling: { maxNodeCount: 2 } })];
  const [finding] = (await reportOf({ live, matrix: role('expect: { max_nodes_total: 8 }') })).findings;
  expect(finding.message).toBe('max_nodes_total is 6 (2 per zone x 3 zones = 6); the matrix declares 8.');
});

test("a fixed pool's limits are its size", async () => {
  const live = [withPool(WEB, FIXED)];
  const matrix = role('expect: { min_nodes_total: 5, max_nodes_total: 5, nodes_total: 5 }');
  expect(
    await gistOf({ live, matrix, dumps: { groups: instanceGroupsOf(live, { 'main/us-central1-a': 3 }) } }),
  ).toEqual([]);
});

test('a limit can be the value of the reference', async () => {
  const other = 'acme/us-east1/other';
  const matrix = `groups:\n  g: { clusters: [${WEB}, ${other}], reference: ${WEB}, pools: { main: { expect: { memory: { min: reference } } } } }`;
  const { findings } = await reportOf({
    live: [cluster(WEB), withConfig(other, { machineType: 'n2-standard-4' })],
    matrix,
  });
  expect(findings).toMatchObject([{ cluster: other, live: '16Gi', declared: { min: '32Gi' } }]);
});

test.each([
  ['expect: { vcpus: 8 }', cluster(WEB), {}],
  ['fits: { api: { cpu: 1 } }', cluster(WEB), {}],
  ['expect: { nodes_total: 3 }', cluster(WEB), undefined],
  [
    'expect: { disk_iops: 3000 }',
    withConfig(WEB, { machineType: 'n4-standard-8', diskType: 'hyperdisk-balanced' }),
    undefined,
  ],
  ['match: { address: "*" }', cluster(WEB), undefined],
])('%s without its data is a blind spot, not a pass', async (rules, live, dumps) => {
  expect(await gistOf({ live: [live], matrix: role(rules), dumps })).toEqual(['blind cannot-evaluate']);
});

test('a changed label that the matrix also expects is one finding', async () => {
  const labelled = (team) => withConfig(WEB, { labels: { team } });
  const found = await gistOf({
    live: [labelled('db')],
    states: stateOf(labelled('web')),
    matrix: role('expect: { labels.team: web }'),
  });
  expect(found).toEqual(['divergence web/main labels.team (matrix state)']);
});

test('a severity on a group or a role overrules the attribute', async () => {
  const matrix = group(
    'severity: info, expect: { zone_count: 2 }, pools: { main: { severity: critical, expect: { image_type: x } } }',
  );
  expect((await reportOf({ live: [cluster(WEB)], matrix })).counts).toEqual({ critical: 1, warning: 0, info: 1 });
});

describe('matching', () => {
  const live = [cluster(WEB, { pools: { 'main-1f3c': {}, gpu: { config: { labels: { job: 'train' } } } } })];

  test.each([
    ['main: {', 'main-1f3c'],
    ['r: { match: "g*",', 'gpu'],
    ['r: { match: { labels: { job: train } },', 'gpu'],
    ['r: { match: { address: \'module.*.google_container_node_pool.this["gpu"]\' },', 'gpu'],
  ])('%s ... picks %s', async (start, pool) => {
    const matrix = group(`pools: { ${start} expect: { spot: true } } }`);
    expect(await gistOf({ live, states: stateOf(live), matrix })).toEqual([`divergence web/${pool} spot (matrix)`]);
  });

  test.each([
    [group('pools: { db: { expect: { spot: true } } }'), 'missing web db'],
    [group('pools: { db: { optional: true } }'), 'missing group:g db'],
    [
      'groups:\n  g: { clusters: [acme/us-east1/gone], expect: { zone_count: 3 }, pools: { main: {} } }',
      'missing gone',
    ],
    ['projects: [acme]\ngroups:\n  g: { select: { names: ["edge-*"] }, same: all }', 'missing group:g'],
    [
      'projects: [acme]\ngroups:\n  g: { select: {}, overrides: { "db-*": { severity: info } } }',
      'missing group:g db-*',
    ],
  ])('a rule that matches nothing is a finding: %s', async (matrix, found) =>
    expect(await gistOf({ live, matrix })).toEqual([found]),
  );
});

describe('fits', () => {
  const GPU_TAINT = { key: 'nvidia.com/gpu', value: 'present', effect: 'NO_SCHEDULE' };
  const tainted = {
    taints: [
      { key: 'team', value: 'ml', effect: 'NO_SCHEDULE' },
      { key: 'soft', effect: 'PREFER_NO_SCHEDULE' },
    ],
  };

  test.each([
    ['cpu: 7610m', {}, undefined],
    ['cpu: 7611m', {}, 'an estimated 7.91 allocatable - 0.3 overhead = 7.61'],
    ['memory: 28Gi', {}, 'an estimated 27.66Gi to 27.78Gi allocatable - 1.5Gi overhead = 26.16Gi to 26.28Gi'],
    ['memory: 27Gi, overhead: { memory: 256Mi }', {}, undefined],
    ['memory: 50Gi', { machineType: 'n2-custom-8-65536' }, undefined],
    ['gpu: 1', {}, 'it needs 1 GPU, and a node has 0'],
    ['gpu: 1', { machineType: 'g2-standard-8', taints: [GPU_TAINT] }, undefined],
    ['cpu: 1', { machineType: 'g2-standard-8', taints: [GPU_TAINT] }, 'does not tolerate nvidia.com/gpu'],
    ['architecture: amd64', { machineType: 't2a-standard-8' }, 'it needs amd64, and the nodes are arm64'],
    ['tolerations: [team=db]', tainted, 'does not tolerate team=ml:NO_SCHEDULE.'],
    ['tolerations: [{ key: team, operator: Exists, effect: NoSchedule }]', tainted, undefined],
  ])('%s on %j', async (workload, config, obstacle) => {
    const { findings } = await reportOf({
      live: [withConfig(WEB, config)],
      matrix: role(`fits: { job: { ${workload} } }`),
    });
    const unfit = { kind: 'fit', subject: 'job', message: expect.stringContaining(obstacle ?? '') };
    expect(findings).toMatchObject(obstacle ? [unfit] : []);
  });

  test('holds if any pool of the role has room, and can have a node', async () => {
    const withBig = (changes) => [
      cluster(WEB, { pools: { small: {}, big: { config: { machineType: 'n2-highmem-8' }, ...changes } } }),
    ];
    const matrix = role('match: "*", fits: { job: { memory: 40Gi } }');
    expect(await gistOf({ live: withBig({}), matrix })).toEqual([]);
    expect(await gistOf({ live: withBig({ ...FIXED, initialNodeCount: 0 }), matrix })).toEqual(['fit web job']);
  });
});

describe('zones', () => {
  test("the region's zones are counted live, without AI zones", async () => {
    const { findings } = await reportOf({
      live: [cluster(WEB)],
      matrix: group('expect: { region_zone_count: 4, unused_zones: [] }'),
    });
    expect(findings).toMatchObject([{ attribute: 'unused_zones', live: ['us-central1-f'] }]);
  });

  test('only a zone in use is reported as down', async () => {
    const zones = ZONES.map(({ name }) => zone(name, /central1-[bf]/.test(name) ? 'DOWN' : 'UP'));
    expect(await gistOf({ live: [cluster(WEB)], dumps: { zones }, matrix: 'checks: {}' })).toEqual([
      'zones web us-central1-b',
    ]);
  });

  test.each([
    [/central1-b/, "2 of the cluster's 3 zones remain."],
    [/central1-[ab]/, "1 of the cluster's 3 zones remains."],
    [/central1/, "none of the cluster's 3 zones remains."],
  ])('with %s down, the message counts the zones that are up', async (down, words) => {
    const zones = ZONES.map(({ name }) => zone(name, down.test(name) ? 'DOWN' : 'UP'));
    const { findings } = await reportOf({ live: [cluster(WEB)], dumps: { zones } });
    expect(findings[0].message).toContain(words);
  });

  test('a declared machine type must be offered in every zone of the pool', async () => {
    const machines = MACHINE_TYPES.filter(
      ({ name, zone: where }) => !(name === 'n2-standard-8' && where === 'us-central1-c'),
    );
    const found = await gistOf({
      live: [cluster(WEB)],
      matrix: role('expect: { machine_type: n2-standard-8 }'),
      dumps: { machines },
    });
    expect(found).toEqual(['zones web/main machine_type us-central1-c']);
  });
});

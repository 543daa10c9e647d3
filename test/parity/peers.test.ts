import { describe, expect, test } from 'vitest';
import { gist, gistOf, reportOf } from '../support/audits.ts';
import { cluster, FIXED, merge, REGIONS, withConfig, withPool } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';

const [A, B, C] = ['acme/us-east1/a', 'acme/us-west1/b', 'acme/us-east4/c'];
const group = (rules, clusters = [A, B, C]) => `groups:\n  g: { clusters: [${clusters.join(', ')}], ${rules} }`;
const SPOT = { spot: true };

/** What one module makes of a region: its own names everywhere, and a generated suffix. */
function built(region, at, changes = {}) {
  const [project, name] = [`edge-${at % 3}x`, `edge-${region}`];
  const config = {
    labels: { cluster_name: name, region, role: 'edge-us-east1' },
    tags: [`gke-${name}`, `gke-${name}-serving`],
    metadata: { 'startup-note': `joins ${name} in ${project}` },
    serviceAccount: `${name}@${project}.iam.gserviceaccount.com`,
  };
  const totals = { minNodeCount: undefined, maxNodeCount: undefined, totalMinNodeCount: 3, totalMaxNodeCount: 18 };
  const pool = {
    version: `1.34.${at}-gke.1`,
    ...(at % 2 && { autoscaling: totals }),
    ...changes,
    config: merge(config, changes.config ?? {}),
  };
  return cluster(`${project}/${region}/${name}`, {
    resourceLabels: { fleet: 'edge' },
    pools: { [`serving-c${100 + at}`]: pool },
  });
}

describe('twelve regions from one module', () => {
  const matrix =
    'projects: [edge-0x, edge-1x, edge-2x]\ngroups:\n  edge: { select: { labels: { fleet: edge } }, count: 12, same: all }';
  const fleet = (changes) => Object.keys(REGIONS).map((region, at) => built(region, at, at === 4 ? changes : {}));

  test('are silent', async () => expect(await gistOf({ live: fleet(), matrix })).toEqual([]));

  test.each([
    ['labels', { config: { labels: { cluster_name: 'edge-us-east4' } } }],
    ['tags', { config: { tags: ['gke-edge-us-west2', 'allow-ssh'] } }],
    ['metadata', { config: { metadata: { 'startup-note': 'leaves edge-us-west2 in edge-1x' } } }],
    ['service_account', { config: { serviceAccount: 'admin@edge-1x.iam.gserviceaccount.com' } }],
    ['max_nodes_total', { autoscaling: { maxNodeCount: 7 } }],
    ['autoscaling', FIXED],
  ])('still show a real difference in %s', async (attribute, changes) => {
    expect(await gistOf({ live: fleet(changes), matrix })).toEqual([
      `divergence edge-us-west2/serving-c104 ${attribute} (peers)`,
    ]);
  });

  test.each([
    ['1.33.1-gke.1', 'info'],
    ['1.32.1-gke.1', 'warning'],
  ])('at %s the skew is %s', async (version, severity) => {
    expect((await reportOf({ live: fleet({ version }), matrix })).findings).toMatchObject([
      { attribute: 'minor_version', severity, peers: '1.34' },
    ]);
  });

  test('are counted', async () => {
    expect(await gistOf({ live: fleet().slice(1), matrix })).toEqual(['missing group:edge']);
    expect(await gistOf({ live: fleet(), matrix: matrix.replace('12', '11') })).toEqual([
      'divergence group:edge count (matrix)',
    ]);
  });

  test('are not counted short while a project is unread', async () => {
    expect(await gistOf({ live: fleet().filter(({ selfLink }) => !selfLink.includes('edge-2x')), matrix })).toEqual([
      'blind no-data',
    ]);
  });
});

test('the reference is the standard, even against a majority', async () => {
  const live = [withConfig(A, SPOT), cluster(B), cluster(C)];
  expect(await gistOf({ live, matrix: group(`same: all, reference: ${A}`) })).toEqual([
    'divergence b/main spot (peers)',
    'divergence c/main spot (peers)',
  ]);
  expect(await gistOf({ live, matrix: group('same: all') })).toEqual(['divergence a/main spot (peers)']);
});

test('a tie is one finding for the group', async () => {
  const { findings } = await reportOf({ live: [withConfig(A, SPOT), cluster(B)], matrix: group('same: all', [A, B]) });
  expect(findings).toMatchObject([
    {
      cluster: null,
      group: 'g',
      attribute: 'node_config.spot',
      message: `spot of main has no majority: true in ${A}; false in ${B}.`,
    },
  ]);
});

test('a reference changed by hand does not put its peers in the wrong', async () => {
  const applied = [cluster(A), cluster(B), cluster(C)];
  const live = [withPool(A, { config: SPOT, autoscaling: { maxNodeCount: 9 } }), cluster(B), cluster(C)];
  expect(await gistOf({ live, states: stateOf(applied), matrix: group(`same: all, reference: ${A}`) })).toEqual([
    'divergence a/main autoscaling.max_node_count (state)',
    'divergence a/main spot (state)',
  ]);
});

test('a majority that breaks the matrix is no standard', async () => {
  const matrix = group('same: all, pools: { main: { expect: { spot: false } } }');
  expect(await gistOf({ live: [withConfig(A, SPOT), withConfig(B, SPOT), cluster(C)], matrix })).toEqual([
    'divergence a/main spot (matrix peers)',
    'divergence b/main spot (matrix peers)',
  ]);
});

test.each([
  ['the reference', 'reference: unread/us-east1/d', [], false],
  ['a member that could tie the vote', '', [], false],
  ['a member that could not', '', ['acme/us-west2/e'], true],
])(
  'a difference is reported while %s is unread, with a fix only if the blame is certain',
  async (_what, rules, more, hasFix) => {
    const live = [withConfig(A, SPOT), ...[B, C, ...more].map((id) => cluster(id))];
    const report = await reportOf({
      live,
      matrix: group(`same: all, ${rules}`, [A, B, C, 'unread/us-east1/d', ...more]),
    });
    expect(gist(report)).toEqual(['divergence a/main spot (peers)', 'blind no-data']);
    expect('fix' in report.findings[0]).toBe(hasFix);
  },
);

test.each([
  [
    'a dataset with underscores',
    { resourceUsageExportConfig: { bigqueryDestination: { datasetId: 'use_kiln_east' } } },
    'use_kiln_west',
    'use_kiln_north',
  ],
  [
    "a pool's own zone",
    { pools: { main: { locations: ['us-east1-b'], config: { tags: ['l4-us-east1-b'] } } } },
    'l4-us-west1-a',
    'l4-us-west1-c',
  ],
])('%s is an own name, and a fix writes it so', async (_what, east, own, other) => {
  const west = (text) =>
    JSON.parse(
      JSON.stringify(east)
        .replace(/use_kiln_east|l4-us-east1-b/, text)
        .replace('us-east1-b', 'us-west1-a'),
    );
  const ids = ['acme/us-east1/kiln-east', 'acme/us-west1/kiln-west'];
  const audit = (text) =>
    reportOf({
      live: [cluster(ids[0], east), cluster(ids[1], west(text))],
      matrix: group(`same: all, reference: ${ids[0]}`, ids),
    });
  expect((await audit(own)).findings).toEqual([]);
  expect((await audit(other)).findings).toMatchObject([{ fix: { terraform: expect.stringContaining(own) } }]);
});

test('any fleet will do, and none will not', async () => {
  const live = (fleet) => [cluster(A, { fleet: { project: 'hub' } }), cluster(B, { fleet })];
  const matrix = group(`same: all, reference: ${A}`, [A, B]);
  expect(await gistOf({ live: live({ project: 'other' }), matrix })).toEqual([]);
  expect(await gistOf({ live: live(undefined), matrix })).toEqual(['divergence b in_fleet (peers)']);
});

test('a switch that is tied hides nothing on either side of it', async () => {
  const ids = [A, B, C, 'acme/us-west2/d'];
  const live = [{}, { autoscaling: { maxNodeCount: 60 } }, FIXED, FIXED].map((changes, at) =>
    withPool(ids[at], changes),
  );
  expect(await gistOf({ live, matrix: group('same: all', ids) })).toEqual([
    'divergence group:g autoscaling main (peers)',
    'divergence group:g max_nodes_total main (peers)',
  ]);
});

test.each([
  ['an attribute', 'spot', { config: SPOT }],
  ['a block', 'kubelet_config', { config: { kubeletConfig: { podPidsLimit: '2048' } } }],
  ['one key of a map', 'labels.env', { config: { labels: { env: 'staging' } } }],
  ['a per-zone limit, and so the total', 'autoscaling.max_node_count', { autoscaling: { maxNodeCount: 2 } }],
])('except takes %s', async (_case, name, changes) => {
  const live = [withPool(A, changes), cluster(B), cluster(C)];
  expect(await gistOf({ live, matrix: group('same: all') })).toHaveLength(1);
  expect(await gistOf({ live, matrix: group(`same: all, except: [${name}]`) })).toEqual([]);
});

test('staging may be smaller than production, by just as much as its override says', async () => {
  const matrix = group(
    `same: all, reference: ${A}, overrides: { ${B}: { pools: { main: { expect: { machine_type: n2-standard-4 } } } } }, pools: { main: {} }`,
    [A, B],
  );
  expect(await gistOf({ live: [cluster(A), withConfig(B, { machineType: 'n2-standard-4' })], matrix })).toEqual([]);
  expect(await gistOf({ live: [cluster(A), withConfig(B, { machineType: 'e2-medium', ...SPOT })], matrix })).toEqual([
    'divergence b/main machine_type (matrix)',
    'divergence b/main spot (peers)',
  ]);
});

test("a role's own `same` wins over the group's", async () => {
  const live = [withConfig(A, { ...SPOT, diskSizeGb: 50 }), cluster(B), cluster(C)];
  expect(await gistOf({ live, matrix: group('same: all, pools: { main: { same: [disk_size_gb] } }') })).toEqual([
    'divergence a/main disk_size_gb (peers)',
  ]);
});

test('a pool that one cluster lacks is one finding, whichever rule sees it', async () => {
  const full = (id) => cluster(id, { pools: { main: {}, gpu: {} } });
  const live = [cluster(A), full(B), full(C)];
  expect(await gistOf({ live, matrix: group('same: all') })).toEqual(['divergence a pools (peers)']);
  expect(await gistOf({ live, matrix: group('same: all, pools: { gpu: {} }') })).toEqual(['missing a gpu']);
  expect(
    await gistOf({ live, matrix: group('same: all, pools: { gpu: {} }'), states: stateOf([A, B, C].map(full)) }),
  ).toEqual(['missing a/gpu']);
  expect(await gistOf({ live, matrix: group('same: all, pools: { gpu: { optional: true } }') })).toEqual([]);
});

test('pools that are named after their cluster pair up', async () => {
  const live = [A, B, C].map((id) =>
    cluster(id, { pools: { [`${id.at(-1)}-nodes`]: id === B ? { config: SPOT } : {} } }),
  );
  expect(await gistOf({ live, matrix: group('same: all') })).toEqual(['divergence b/b-nodes spot (peers)']);
});

test('several pools in one role are compared with their namesakes', async () => {
  const pair = (id, big = 'n2-highmem-8') =>
    cluster(id, { pools: { 'w-small': {}, 'w-big': { config: { machineType: big } } } });
  const matrix = group('pools: { workers: { match: "w-*", same: all } }');
  expect(await gistOf({ live: [pair(A), pair(B), pair(C)], matrix })).toEqual([]);
  expect(await gistOf({ live: [pair(A), pair(B), pair(C, 'n2-standard-8')], matrix })).toEqual([
    'divergence c/w-big machine_type (peers)',
  ]);
});

test('one change that breaks state, matrix and peers is one finding', async () => {
  const matrix = group(`reference: ${A}, pools: { main: { same: all, expect: { machine_type: n2-standard-8 } } }`, [
    A,
    B,
  ]);
  const live = [cluster(A), withConfig(B, { machineType: 'n1-standard-8' })];
  const values = { live: 'n1-standard-8', declared: 'n2-standard-8', peers: 'n2-standard-8' };
  const byHand = await reportOf({ live, matrix, states: stateOf([cluster(A), cluster(B)]) });
  expect(byHand.findings).toMatchObject([
    { ...values, state: 'n2-standard-8', against: ['matrix', 'peers', 'state'], role: 'main' },
  ]);
  const inCode = await reportOf({ live, matrix, states: stateOf(live) });
  expect(inCode.findings).toMatchObject([
    {
      ...values,
      state: 'n1-standard-8',
      against: ['matrix', 'peers'],
      advice: expect.stringContaining('ignore_changes'),
    },
  ]);
});

test('a waiver for one key of a map does not excuse the others', async () => {
  const live = [
    withConfig(A, { labels: { env: 'prod', team: 'x' } }),
    withConfig(B, { labels: { env: 'test', team: 'y' } }),
  ];
  const waivers = '\nwaivers: [{ cluster: "*", attribute: labels.env, reason: Meant }]';
  expect((await reportOf({ live, matrix: group('same: all', [A, B]) + waivers })).findings[0]).toMatchObject({
    cluster: null,
    keys: ['team'],
  });
  const matrix =
    group(`same: all, reference: ${A}, pools: { main: { expect: { labels.env: test } } }`, [A, B]) + waivers;
  expect((await reportOf({ live, matrix })).findings).toMatchObject([{ cluster: B, keys: ['team'] }]);
});

test('an unmanaged pool is no difference in `pools`, and hides none', async () => {
  const withPools = (id, ...names) => cluster(id, { pools: Object.fromEntries(names.map((name) => [name, {}])) });
  const found = (...applied) =>
    gistOf({
      live: [withPools(A, 'main', 'gpu'), withPools(B, 'debug', ...applied)],
      states: stateOf([withPools(A, 'main', 'gpu'), withPools(B, ...applied)]),
      matrix: group(`same: all, reference: ${A}`, [A, B]),
    });
  expect(await found('main', 'gpu')).toEqual(['unmanaged b/debug']);
  expect(await found('main')).toEqual(['divergence b pools (peers)', 'unmanaged b/debug']);
});

test('what GKE chooses for Autopilot, for encryption and for the mesh is no difference', async () => {
  const autopilot = (id, maximum, state, locations) => {
    const number = /-(\d+)\./.exec(cluster(id).controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint)[1];
    const autoscaling = { enableNodeAutoprovisioning: true, resourceLimits: [{ resourceType: 'cpu', maximum }] };
    return cluster(id, {
      autopilot: { enabled: true },
      autoscaling,
      locations,
      databaseEncryption: { state },
      resourceLabels: { mesh_id: `proj-${number}` },
    });
  };
  const other = 'other/us-west1/b';
  const live = [
    autopilot(A, '10', 'ENCRYPTED', ['us-east1-b']),
    autopilot(other, '20', 'ALL_OBJECTS_ENCRYPTION_ENABLED', ['us-west1-a', 'us-west1-b']),
  ];
  expect(await gistOf({ live, matrix: group('same: all', [A, other]) })).toEqual([]);
});

test('a selector over descriptions of single clusters is a blind spot', async () => {
  expect(
    await gistOf({ dumps: { a: cluster(A), b: cluster(B) }, matrix: 'groups:\n  g: { select: {}, count: 12 }' }),
  ).toEqual(['blind no-data']);
});

test('a comparison with a reference that has no such pool is a blind spot', async () => {
  const matrix = group(`reference: ${A}, pools: { gpu: { optional: true, expect: { vcpus: { min: reference } } } }`, [
    A,
    B,
  ]);
  expect(await gistOf({ live: [cluster(A), cluster(B, { pools: { gpu: {} } })], matrix })).toEqual([
    'blind cannot-evaluate',
  ]);
});

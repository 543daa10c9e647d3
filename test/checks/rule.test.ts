import { describe, expect, test } from 'vitest';
import { gist, gistOf, reportOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { cli, scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';

const [A, B] = ['acme/us-east1/a', 'acme/us-west1/b'];
const PAIR = [cluster(A), cluster(B)];
const group = (rules) => `groups:\n  g: { select: {}, ${rules} }`;
const role = (rules) => group(`pools: { main: { ${rules} } }`);
const ruleFindings = async (matrix, live = PAIR) =>
  (await reportOf({ live, matrix, dumps: {} })).findings
    .filter(({ kind }) => kind === 'rule')
    .map(({ severity, message }) => `${severity}: ${message}`);

describe('a rule that can never fail', () => {
  test.each([
    [role('expect: { workload_metadata_config.mode: { not: GCE_METADTA } }'), 'nearest real value is GCE_METADATA'],
    [group('expect: { release_channel.channel: { not: [RAPID, EXTNDED] } }'), 'is EXTENDED'],
    [group('expect: { release_channel.channel: { not: { matches: "RAPD*" } } }'), 'is RAPID'],
    [group('expect: { logging_config.enable_components: { not: [workloads] } }'), 'is WORKLOADS'],
    [group('expect: { location_type: { not: zone } }'), 'is zonal'],
    [role('expect: { linux_node_config.cgroup_mode: { not: V1 } }'), 'is CGROUP_MODE_V1'],
    [role('expect: { disk_type: { not: pd-standrd } }'), 'is pd-standard'],
    [role('expect: { machine_type: { not: n1-standrd-8 } }'), 'is n1-standard-8'],
    [role('expect: { guest_accelerator: { not: { gpu_sharing_config: { gpu_sharing_strategy: MSP } } } }'), 'is MPS'],
    ['baseline: { expect: { datapath_provider: { not: LEGACY } } }', 'is LEGACY_DATAPATH'],
    [role('overrides: { b: { expect: { image_type: { not: UBUNTU_CONTAINRD } } } }'), 'is UBUNTU_CONTAINERD'],
    [role('expect: { min_nodes_total: { min: 0 } }'), 'at least 0'],
    [role('expect: { spot: { one_of: [true, false] } }'), 'both true and false'],
    [role('expect: { tags: { includes: [] } }'), 'asks for nothing'],
    [role('expect: { machine_type: { matches: "*" } }'), 'always has a value'],
    [role('expect: { service_account: { matches: "**" } }'), 'always has a value'],
    [role('expect: { architecture: { not: { matches: "aarch*" } } }'), 'is a(rm|md)64'],
    [role('same: [disk_size_gb, spot], except: [spot]'), 'names spot'],
    [role('same: [kubelet_config], except: [kubelet_config]'), 'takes them out again'],
    [role('same: [labels.env], except: [labels.env]'), 'names labels.env'],
    [group('except: [spot], pools: { main: { same: [spot] } }'), 'names spot'],
  ])('%s', async (matrix, words) => {
    expect(await ruleFindings(matrix)).toEqual([expect.stringMatching(new RegExp(`^warning: .*${words}`))]);
  });

  test.each([
    group('expect: { release_channel.channel: { not: [rapid, UNSPECIFIED] } }'),
    role('expect: { disk_type: { not: hyperdisk-future }, machine_type: { not: [e2-micro, n2-custom-4-8192] } }'),
    role('expect: { labels.disk_type: { not: pd-standrd }, min_nodes_total: { min: 0, max: 9 } }'),
    role('same: [kubelet_config], except: [kubelet_config.pod_pids_limit]'),
    role('same: [autoscaling], except: [autoscaling.location_policy]'),
    group('same: [machines], except: [spot]'),
    role('expect: { architecture: { not: arm }, machine_type: { matches: "n2-*" } }'),
    role('expect: { labels.team: { matches: "*" }, boot_disk_kms_key: { matches: "*" }, tags: { matches: "*" } }'),
    group('same: all, except: [spot], overrides: { b: { except: [size] } }'),
  ])('is not: %s', async (matrix) => expect(await ruleFindings(matrix)).toEqual([]));

  test.each([
    ['architecture: { not: arm }', 'architecture'],
    ['labels.team: { matches: "*" }', 'labels.team'],
  ])('%s can fail', async (rule, name) => {
    const live = [withConfig(A, { machineType: 't2a-standard-8' })];
    expect(await gistOf({ live, matrix: role(`expect: { ${rule} }`), dumps: {} })).toEqual([
      `divergence a/main ${name} (matrix)`,
    ]);
  });

  test('a value that a live cluster has is real, however new', async () => {
    const live = [cluster(A, { releaseChannel: { channel: 'GLACIAL' } })];
    const matrix = group('expect: { release_channel.channel: { not: GLACIAL } }');
    expect(await gistOf({ live, matrix })).toEqual(['divergence a release_channel.channel (matrix)']);
  });

  test('to allow an impossible value hides nothing, so that is a note', async () => {
    expect(await ruleFindings(group('expect: { release_channel.channel: { one_of: [REGULAR, STABEL] } }'))).toEqual([
      'info: release_channel.channel can never be STABEL. The nearest real value is STABLE.',
    ]);
  });

  test('can be waived, which uses the waiver', async () => {
    const waiver = 'waivers: [{ kind: rule, subject: GLACIAL, reason: New }]';
    const matrix = `${group('expect: { release_channel.channel: { not: GLACIAL } }')}\n${waiver}`;
    expect(await reportOf({ live: PAIR, matrix })).toMatchObject({ findings: [], waived: [{ kind: 'rule' }] });
  });

  test('is listed by validate, and the matrix still loads', async () => {
    const cwd = scratch({ 'parity.yaml': `version: 1\n${role('expect: { disk_type: { not: pd-sdd } }')}` });
    const { exit, stdout } = await cli(['validate'], { cwd });
    expect(exit).toBe(0);
    expect(stdout).toMatch(/^parity.yaml: warning: group g, role main: .* is pd-ssd\.\nparity.yaml is valid/);
  });
});

describe('a rule that compared nothing gets a note', () => {
  const other = [cluster(A), cluster(B, { pools: { batch: {} } })];
  test.each([
    [group('same: all'), [cluster(A)], "the group's only cluster"],
    [role('same: all'), [cluster(A)], "the group's only cluster"],
    [group('same: []'), PAIR, 'names no attribute'],
    [role('same: [spot, disk_type], overrides: { b: { except: [spot] } }'), PAIR, 'did not compare spot:'],
    [role('expect: { spot: false }, overrides: { "*": { expect: { spot: null } } }'), PAIR, 'applied to no pool'],
  ])('%s', async (matrix, live, words) => {
    expect(await ruleFindings(matrix, live)).toEqual([expect.stringMatching(new RegExp(`^info: .*${words}`))]);
  });

  test.each([role('same: all, optional: true'), group('same: all, except: [pools]'), group('same: [machines]')])(
    'and a warning where no two pools could be paired: %s',
    async (matrix) =>
      expect(await ruleFindings(matrix, other)).toEqual([expect.stringMatching(/^warning: .*no two could be paired/)]),
  );

  test('but not for the lone cluster of a `per` group that declares a count of one, which hides nothing else', async () => {
    const live = [cluster(A, { resourceLabels: { app: 'web' } })];
    expect(await ruleFindings(group('per: app, same: all'), live)).toEqual([expect.stringContaining('only cluster')]);
    expect(await ruleFindings(group('per: app, same: all, count: 1'), live)).toEqual([]);
    const strict = group('per: app, same: all, count: 1, expect: { location_type: zonal }');
    expect(await gistOf({ live, matrix: strict })).toEqual([expect.stringContaining('location_type')]);
  });

  test('but not when the other member is missing, which is a finding of its own', async () => {
    expect(await ruleFindings(`groups: { g: { clusters: [${A}, ${B}], same: all } }`, [cluster(A)])).toEqual([]);
  });
});

describe('`not` on a list or a map forbids each item', () => {
  const live = [withConfig(A, { tags: ['allow-ssh', 'web'], labels: { debug: 'true', team: 'web' } })];
  test.each([
    ['tags: { not: { matches: "allow-*" } }', true],
    ['tags: { not: allow-ssh }', true],
    ['tags: { not: [allow-ssh, allow-rdp] }', true],
    ['tags: { not: { one_of: [allow-ssh, allow-rdp] } }', true],
    ['tags: { not: { includes: [allow-ssh, allow-rdp] } }', true],
    ['labels: { not: { debug: "true" } }', true],
    ['tags: { not: { not: { matches: "allow-*" } } }', true],
    ['tags: { not: { matches: "deny-*" } }', false],
    ['tags: { not: { equals: [web] } }', false],
    ['tags: { not: [] }', false],
    ['labels: { not: { debug: "false" } }', false],
  ])('%s', async (rule, fails) => {
    expect(await gistOf({ live, matrix: role(`expect: { ${rule} }`), dumps: {} })).toHaveLength(Number(fails));
  });
});

test.each([
  ['select: { labels: { app: shop } }', 'g'],
  ['select: { labels: { app: "*" } }, per: app', 'g/shop'],
  ['select: { labels: { app: pay } }', null],
])("a deleted cluster keeps its group through its state's labels: %s", async (rules, name) => {
  const [shop, pay] = [cluster(A, { resourceLabels: { app: 'shop' } }), cluster(B, { resourceLabels: { app: 'pay' } })];
  const { findings } = await reportOf({
    live: [pay],
    states: stateOf([shop, pay]),
    matrix: `groups: { g: { ${rules} } }`,
  });
  expect(findings.find((finding) => finding.cluster === A)).toMatchObject({ kind: 'missing', group: name });
});

test('a reference that is not live is told the nearest id', async () => {
  const report = await reportOf({ live: PAIR, matrix: group('same: all, reference: acme/us-east4/a') });
  expect(gist(report)).toEqual(['missing a']);
  expect(report.findings[0].advice).toContain(`The nearest live id is ${A}.`);
});

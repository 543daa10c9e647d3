// Rules that come close to checking nothing, each beside one that rightly passes.
import { describe, expect, test } from 'vitest';
import { config } from '../support/pairs.ts';
import { stateOf } from '../support/states.ts';
import { BIG, fleet, group, IDS, pools, role, said, SMALL } from '../support/trio.ts';

const [A] = IDS;

test.each([
  [500, []],
  [50, ['divergence c/main disk_size_gb (matrix)']],
])('with tied references, a pool of %i GB', async (diskSizeGb, found) => {
  const sized = (size, env) => ({ ...config({ diskSizeGb: size }), resourceLabels: { env } });
  const live = fleet(sized(500, 'prod'), sized(100, 'prod'), sized(diskSizeGb, 'staging'));
  const matrix = group('reference: env=prod, pools: { main: { expect: { disk_size_gb: { min: reference } } } }');
  // The smaller reference itself passes against only one of the two.
  expect(await said(live, matrix)).toEqual([...found, 'rule g/main/disk_size_gb']);
});

describe('what had nothing to be compared with is said', () => {
  test.each([
    ['same: all', 'divergence group:g machine_type main (peers)'],
    ['expect: { machine_type: reference }', 'peers with no reference'],
  ])('%s, with the reference waived', async (rule, found) => {
    const waiver = `waivers: [{ cluster: ${A}, role: main, kind: missing, reason: Migrates next week }]`;
    const matrix = group(`reference: ${A}, pools: { main: { ${rule} } }`, waiver);
    expect(await said(fleet(pools({ old: {} }), config(BIG), config(SMALL)), matrix)).toEqual([found]);
  });

  test('a renamed pool under a set', async () => {
    const live = (name) => fleet(pools({ system: {}, web: BIG }), pools({ system: {}, [name]: BIG }));
    expect(await said(live('web-v2'), group('same: [machines]'))).toEqual(['pools with no peer']);
    expect(await said(live('web'), group('same: [machines]'))).toEqual([]);
  });

  test.each([
    [group('overrides: { b: { same: all } }'), ['note rule same']],
    [role('overrides: { b: { same: [spot] } }'), ['note rule same']],
    [role('overrides: { "*": { same: [spot] } }'), []],
    [role('same: all, overrides: { b: { same: [spot] } }'), []],
  ])("an override's own same: %s", async (matrix, found) => {
    expect(await said(fleet({}, {}), matrix)).toEqual(found);
  });

  test("a state's pool that was handed to auto-provisioning, or that is only deposed", async () => {
    const state = stateOf(fleet({}));
    const handedOver = fleet({ pools: { main: { autoscaling: { autoprovisioned: true, maxNodeCount: 1000 } } } });
    expect(await said(handedOver, undefined, [state])).toEqual(['resources not compared with state']);
    expect(await said(handedOver, undefined, [stateOf(fleet({}), { inline: true })])).toHaveLength(1);
    expect(await said(fleet({}), undefined, [state])).toEqual([]);
    state.resources[1].instances[0].deposed = 'abcd1234';
    expect(await said(fleet(config(BIG)), undefined, [state])).toEqual(['resources not compared with state']);
  });

  test('a forbidden network, where authorized networks are off', async () => {
    const rule = 'master_authorized_networks_config.cidr_blocks: { not: [{ cidr_block: 0.0.0.0/0 }] }';
    expect(await said(fleet({}), group(`expect: { ${rule} }`))).toEqual(['note rule not']);
  });
});

test.each([
  ['tags: { not: ["allow-*"] }', ['rule group:g tags allow-*']],
  ['labels: { not: { mode: "debug-*" } }', ['rule group:g labels debug-*']],
  ['labels.mode: { not: "debug-*" }', ['rule group:g labels.mode debug-*']],
  ['metadata.cluster_name: { not: "*" }', []],
  ['oauth_scopes: { not: { matches: "cloud-*" } }', ['divergence a/main oauth_scopes (matrix)']],
  ['oauth_scopes: { not: { matches: "devstorage.*" } }', []],
])('a forbidden glob: %s', async (rule, found) => {
  const live = fleet(config({ tags: ['allow-ssh'], labels: { mode: 'debug-1' } }));
  expect(await said(live, role(`expect: { ${rule} }`))).toEqual(found);
});

test.each([
  ['max: 1', ['divergence a/main kubelet_config.max_parallel_image_pulls (matrix)']],
  ['max: 2', ['blind cannot-evaluate']],
  ['min: 2, max: 3', []],
])('a number that GKE picks is not 0 where it is left out: %s', async (rule, found) => {
  const live = fleet(config({ kubeletConfig: { maxParallelImagePulls: undefined } }));
  expect(await said(live, role(`expect: { kubelet_config.max_parallel_image_pulls: { ${rule} } }`))).toEqual(found);
});

test.each([
  ['env=prd', ['note rule expect']],
  ['env=prod', []],
])("a baseline's override for %s", async (key, found) => {
  const matrix = `baseline: { overrides: { ${key}: { expect: { zone_count: 3, location_type: null } } } }`;
  expect(await said(fleet({ resourceLabels: { env: 'prod' } }), matrix)).toEqual(found);
});

test('an override of something else keeps both rules on an attribute that is named in two ways', async () => {
  const rules = 'expect: { disk_size_gb: { min: 200 }, node_config.disk_size_gb: { max: 500 } }';
  const matrix = role(`${rules}, overrides: { a: { expect: { spot: false } } }`);
  expect(await said(fleet({}), matrix)).toEqual(['divergence a/main disk_size_gb (matrix)']);
});

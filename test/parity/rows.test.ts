// How pools are put in rows, and what it means to lack one.
import { describe, expect, test } from 'vitest';
import { reportOf } from '../support/audits.ts';
import { BIG, fleet, group, IDS, pools, said, SMALL } from '../support/trio.ts';

const [A] = IDS;

const POOLS_OF_B = 'divergence b pools (peers)';
const ALONE = 'pools with no peer';
const CHEAP = { ...SMALL, diskSizeGb: 50, spot: true };
const MIXED = { ...BIG, diskSizeGb: 50, spot: true };

describe("a pool with a role's name that does not fill it", () => {
  const labelled = { labels: { job: 'gpu' } };
  const matrix = group(
    `reference: ${A}, same: all, pools: { gpu: { optional: true, match: { labels: { job: gpu } } } }`,
  );

  test.each([
    [{ main: {}, gpu: {} }, [POOLS_OF_B, ALONE]],
    [{ main: {}, gpu: {}, other: labelled }, [POOLS_OF_B, ALONE]],
    [{ main: {}, other: labelled }, []],
    [{ main: {} }, [ALONE]],
  ])('%j', async (own, found) => {
    expect(await said(fleet(pools({ main: {}, gpu: labelled }), pools(own)), matrix)).toEqual(found);
  });
});

describe('in a role, what names leave over is paired by its settings', () => {
  const matrix = (more = '') => group(`same: all, pools: { w: { match: "w*", ${more} } }`);
  const usual = [pools({ w1: BIG, w2: CHEAP }), pools({ w3: CHEAP, w4: BIG })];
  const POOLS_OF_C = 'divergence c pools (peers)';

  test.each([
    [{ w5: CHEAP, w6: BIG }, []],
    [{ w5: CHEAP }, [POOLS_OF_C]],
    [{ w5: MIXED }, [POOLS_OF_C, 'divergence c/w5 machine_type (peers)']],
    [{ w5: BIG, w6: BIG, w7: CHEAP }, [POOLS_OF_C, ALONE]],
    [{ w5: BIG, w6: CHEAP, w7: MIXED }, [POOLS_OF_C, ALONE]],
    [{ w5: { ...BIG, diskSizeGb: 70 }, w6: CHEAP }, ['divergence c/w5 disk_size_gb (peers)']],
  ])('%j', async (own, found) => {
    expect(await said(fleet(...usual, pools(own)), matrix())).toEqual(found);
  });

  test('an attribute that it may differ in does not count', async () => {
    const override = 'overrides: { c: { except: [machine_type] } }';
    expect(await said(fleet(...usual, pools({ w5: MIXED, w6: SMALL })), matrix(override))).toEqual([]);
  });

  test('pools that differ only in size are paired by it', async () => {
    const sized = (small, large) => ({ pools: { [small]: {}, [large]: { autoscaling: { maxNodeCount: 50 } } } });
    expect(await said(fleet(sized('w1', 'w2'), sized('w4', 'w3')), matrix())).toEqual([]);
  });

  test('two clusters with their machines swapped are a tie in each row', async () => {
    const { findings } = await reportOf({ live: fleet(usual[0], pools({ w3: MIXED, w4: SMALL })), matrix: matrix() });
    expect(findings.map(({ cluster, row }) => [cluster, row]).sort()).toEqual([
      [null, 'w/w1'],
      [null, 'w/w2'],
    ]);
    expect(findings[0].id).not.toBe(findings[1].id);
  });

  test('a finding names the pool that is lacking', async () => {
    const { findings } = await reportOf({ live: fleet(...usual, pools({ w5: CHEAP })), matrix: matrix() });
    expect(findings).toMatchObject([{ live: ['w/w5'], peers: ['w/w1', 'w/w5'] }]);
  });

  test.each([
    [{ w5: CHEAP }, []],
    [{ w5: MIXED }, ['divergence c/w5 machine_type (peers)']],
    [{ w5: CHEAP, w6: BIG, other: {} }, [POOLS_OF_C, ALONE]],
  ])('`except: [pools]` on the role lifts only its own rows: %j', async (own, found) => {
    expect(await said(fleet(...usual, pools(own)), matrix('except: [pools]'))).toEqual(found);
  });

  test('a role that compares a list must have its rows too', async () => {
    const live = fleet(...usual, pools({ w5: BIG }));
    expect(await said(live, group('pools: { w: { match: "w*", same: [machine_type] } }'))).toEqual([POOLS_OF_C]);
  });
});

test.each([
  ['web-5f1c0ab', 'web-d9347e2', []],
  ['web-5f1c0ab', 'api-5f1c0ab', ['divergence group:g pools (peers)', ALONE]],
  ['web-5f1c0a', 'web-d9347e', ['divergence group:g pools (peers)', ALONE]],
  ['a-web', 'b-web', []],
])('outside a role only names pair: %s and %s', async (left, right, found) => {
  expect(await said(fleet(pools({ [left]: {} }), pools({ [right]: {} })), group('same: all'))).toEqual(found);
});

describe('during a rollout', () => {
  const moves = 'from: { machine_type: n2-standard-4 }, to: { machine_type: n2-standard-16 }, by: 2027-06-01';
  const matrix = group(
    'same: all, pools: { w: { match: "w*" } }',
    `rollouts: [{ name: r, group: g, role: w, ${moves} }]`,
  );

  test.each([
    [BIG, []],
    [{ ...BIG, spot: true }, [POOLS_OF_B, ALONE]],
    [SMALL, expect.arrayContaining([expect.stringMatching(/ pools /)])],
  ])('a second pool must differ in nothing but what the rollout changes: %j', async (second, found) => {
    const live = fleet(pools({ w2: BIG }), pools({ w1: SMALL, w2: second }), pools({ w1: SMALL }));
    expect((await said(live, matrix)).filter((line) => line !== 'note rollout r')).toEqual(found);
  });
});

describe('a role with several pools', () => {
  const LARGE = { ...BIG, diskSizeGb: 500 };
  const usual = pools({ 'w-small': SMALL, 'w-big': LARGE });
  const matrix = (rules, ofRole = '') => group(`${rules}, pools: { w: { match: "w-*", ${ofRole} } }`);
  const REFERENCE = `reference: ${A}`;

  test.each([`${REFERENCE}, same: all`, 'same: all'])(
    'pairs names first, though a third cluster has another: %s',
    async (rules) => {
      const live = (big) =>
        fleet(
          ...[{ 'w-big': BIG }, { 'w-big': big }, { 'w-large': BIG }].map((own) => pools({ 'w-small': SMALL, ...own })),
        );
      expect(await said(live(SMALL), matrix(rules))).toEqual(['divergence b/w-big machine_type (peers)']);
      expect(await said(live(BIG), matrix(rules))).toEqual([]);
    },
  );

  test('`reference` in an `expect` stands for the pool of the same row, whatever it is called', async () => {
    const rule = matrix(REFERENCE, 'expect: { disk_size_gb: { min: reference } }');
    const live = fleet(usual, pools({ 'w-one': BIG, 'w-two': SMALL }));
    expect(await said(live, rule)).toEqual(['divergence b/w-one disk_size_gb (matrix)']);
  });

  test("`reference` in an `expect` stands for the pool's namesake", async () => {
    const rule = matrix(REFERENCE, 'expect: { disk_size_gb: { min: reference } }');
    const live = (own) => fleet(pools({ 'w-small': { diskSizeGb: 50 }, 'w-big': LARGE }), pools(own));
    expect(await said(live({ 'w-big': { diskSizeGb: 50 } }), rule)).toEqual([
      'divergence b/w-big disk_size_gb (matrix)',
    ]);
    expect(await said(live({ 'w-small': { diskSizeGb: 50 } }), rule)).toEqual([]);
  });

  test('the wanted value is that of the closest pool', async () => {
    const live = fleet(usual, pools({ 'w-one': SMALL, 'w-two': { ...LARGE, diskSizeGb: 400 } }));
    const { findings } = await reportOf({ live, matrix: matrix(`${REFERENCE}, same: all`) });
    expect(findings).toMatchObject([{ pool: 'w-two', peers: 500, fix: { gcloud: expect.stringContaining('=500') } }]);
  });

  test('among several references, one with mixed pools differs', async () => {
    const mixed = pools({ 'w-one': { ...SMALL, diskSizeGb: 500 }, 'w-two': LARGE });
    const live = fleet(...[usual, usual, mixed].map((each) => ({ ...each, resourceLabels: { env: 'prod' } })));
    expect(await said(live, matrix('reference: env=prod, same: all'))).toEqual([
      expect.stringMatching(/^divergence c\/w-one /),
    ]);
  });
});

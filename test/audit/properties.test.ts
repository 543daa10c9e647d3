import fc from 'fast-check';
import { expect, test } from 'vitest';
import { auditOf, gistOf, useStandIn } from '../support/audits.ts';
import { cluster, idOf, REGIONS } from '../support/clusters.ts';
import { instanceGroupsOf, MACHINE_TYPES, ZONES } from '../support/compute.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const SEEDED = { seed: 20_270_104, numRuns: 30 };

const word = fc.stringMatching(/^[a-z][a-z0-9]{0,5}$/);
const words = fc.dictionary(word, word, { maxKeys: 3, noNullPrototype: true });
const pool = fc.record({
  config: fc.record({
    machineType: fc.constantFrom('e2-medium', 'n2-highmem-8', 'custom-4-8192'),
    diskSizeGb: fc.integer({ min: 10, max: 500 }),
    spot: fc.boolean(),
    labels: words,
    metadata: words,
    tags: fc.uniqueArray(word, { maxLength: 3 }),
    taints: fc.uniqueArray(
      fc.record({ key: word, value: word, effect: fc.constantFrom('NO_SCHEDULE', 'NO_EXECUTE') }),
      { maxLength: 3, selector: ({ key }) => key },
    ),
  }),
  autoscaling: fc.option(fc.record({ minNodeCount: fc.nat(2), maxNodeCount: fc.integer({ min: 2, max: 9 }) }), {
    nil: undefined,
  }),
  initialNodeCount: fc.nat(4),
});
const pools = fc.dictionary(word, pool, { minKeys: 1, maxKeys: 3, noNullPrototype: true });
const regions = fc.subarray(Object.keys(REGIONS), { minLength: 2, maxLength: 4 });
const fleet = fc
  .tuple(regions, fc.array(pools, { minLength: 4, maxLength: 4 }))
  .map(([where, each]) => where.map((region, at) => cluster(`acme/${region}/c${at}`, { pools: each[at] })));
const matrixFor = (live) =>
  `groups:\n  g: { clusters: [${live.map(idOf).join(', ')}], same: all, pools: { any: { match: "*", fits: { job: { cpu: 2 } } } } }`;

/** The same document with every list and map turned round, and an enum in lower case. */
function respelled(value) {
  if (Array.isArray(value)) return value.map(respelled).reverse();
  if (typeof value !== 'object' || value === null) return value === 'COS_CONTAINERD' ? value.toLowerCase() : value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, inner]) => [key, respelled(inner)])
      .reverse(),
  );
}

test('a fleet never differs from its own state', async () => {
  await fc.assert(
    fc.asyncProperty(fleet, async (live) => {
      expect(await gistOf({ live, states: stateOf(live), dumps: { groups: instanceGroupsOf(live) } })).toEqual([]);
    }),
    SEEDED,
  );
});

test('copies of one cluster never differ from each other', async () => {
  await fc.assert(
    fc.asyncProperty(regions, pools, async (where, same) => {
      const live = where.map((region, at) => cluster(`acme-${at}/${region}/copy-${at}`, { pools: same }));
      expect(await gistOf({ live, matrix: 'groups:\n  g: { select: {}, same: all }', dumps: {} })).toEqual([]);
    }),
    SEEDED,
  );
});

test('order and spelling change nothing', async () => {
  await fc.assert(
    fc.asyncProperty(fleet, fleet, async (live, applied) => {
      const inputs = { states: stateOf(applied), matrix: matrixFor(live) };
      expect(await gistOf({ ...inputs, live: respelled(live) })).toEqual(await gistOf({ ...inputs, live }));
    }),
    SEEDED,
  );
});

test('the API and saved files give the same model and the same findings', async () => {
  await fc.assert(
    fc.asyncProperty(fleet, async (live) => {
      standIn.clusters = live;
      const matrix = matrixFor(live).replace('fits:', 'expect: { nodes_total: { max: 6 } }, fits:');
      const fromApi = await auditOf({ matrix, env: standIn.env });
      const fromFiles = await auditOf({
        matrix,
        live,
        dumps: { ZONES, MACHINE_TYPES, groups: instanceGroupsOf(live) },
      });
      expect(fromApi.checked.snapshot.clusters).toEqual(fromFiles.checked.snapshot.clusters);
      expect(fromApi.report).toEqual(fromFiles.report);
    }),
    SEEDED,
  );
});

// A finding that a later run no longer has is fixed only if that run checked it again.
import { expect, test } from 'vitest';
import { auditOf } from '../support/audits.ts';
import { cluster, FIXED, withConfig, withPool } from '../support/clusters.ts';
import { instanceGroupsOf, zone, ZONES } from '../support/compute.ts';
import { stateOf } from '../support/states.ts';

const [A, B] = ['acme/us-east1/a', 'acme/us-west1/b'];
const group = (rules) => `groups:\n  g: { clusters: [${A}, ${B}], ${rules} }`;
const ALIKE = [cluster(A), cluster(B)];
const SMALL_B = [cluster(A), withConfig(B, { machineType: 'n2-standard-4' })];
const FIXED_A = [withPool(A, FIXED), cluster(B)];
const twins = (...names) => [cluster(A, { pools: Object.fromEntries(names.map((name) => [name, {}])) })];

const TIE = { live: SMALL_B, matrix: group('pools: { main: { same: [memory] } }') };
const ODD = { live: SMALL_B, matrix: group(`reference: ${A}, pools: { main: { same: [vcpus] } }`) };
const UNFIT = { live: SMALL_B, matrix: group('pools: { main: { fits: { job: { cpu: 6 } } } }') };
const RESIZED = { live: FIXED_A, states: stateOf(FIXED_A), dumps: { groups: instanceGroupsOf(FIXED_A, { main: 0 }) } };
const TOO_FEW = {
  ...RESIZED,
  states: [],
  matrix: `groups:\n  g: { clusters: [${A}], pools: { main: { expect: { nodes_total: 3 } } } }`,
};
const DOWN = {
  live: ALIKE,
  dumps: { zones: ZONES.map(({ name }) => zone(name, name === 'us-east1-b' ? 'DOWN' : 'UP')) },
};
const GONE = { live: twins('main-bbbb'), states: stateOf(twins('main-aaaa', 'main-bbbb')) };
const UNMANAGED = { live: ALIKE, states: stateOf(cluster(A)) };
const RETIRING = {
  live: twins('old'),
  states: stateOf(twins('old')),
  matrix: 'retire: [{ pool: { address: "*old*" } }]',
};

test.each([
  ['a tie', 'they agree', TIE, { live: ALIKE }, 'fixed'],
  ['a tie', 'machine types are unread', TIE, { dumps: {} }, 'unread'],
  ['a tie', 'one of the two is gone', TIE, { live: [cluster(A)] }, 'no longer audited'],
  [
    'a tie',
    'a reference settles it',
    TIE,
    { matrix: group(`reference: ${A}, pools: { main: { same: [memory] } }`) },
    'moved',
  ],
  [
    'a difference',
    "the reference's value is unknown",
    ODD,
    { live: [withConfig(A, { machineType: 'z9-unheard-of' }), SMALL_B[1]] },
    'unread',
  ],
  ['a difference', 'it becomes a tie', ODD, { matrix: group('pools: { main: { same: [vcpus] } }') }, 'moved'],
  ['a workload', 'it fits', UNFIT, { live: ALIKE }, 'fixed'],
  ['a workload', 'machine types are unread', UNFIT, { dumps: {} }, 'unread'],
  ['a resize', 'instance groups are unread', RESIZED, { dumps: {} }, 'unread'],
  ['a resize', 'it is taken back', RESIZED, { dumps: { groups: instanceGroupsOf(FIXED_A) } }, 'fixed'],
  ['too few nodes', 'instance groups are unread', TOO_FEW, { dumps: {} }, 'unread'],
  ['a zone', 'zones are unread', DOWN, { dumps: {} }, 'unread'],
  ['a zone', 'it is up', DOWN, { dumps: { ZONES } }, 'fixed'],
  ['a missing pool', 'its state is unread', GONE, { states: '{' }, 'unread'],
  ['a missing pool', 'it is back', GONE, { live: twins('main-aaaa', 'main-bbbb') }, 'fixed'],
  ['an unmanaged cluster', 'a state is unread', UNMANAGED, { states: [stateOf(cluster(A)), '{'] }, 'unread'],
  ['an unmanaged cluster', 'it is imported', UNMANAGED, { states: stateOf(ALIKE) }, 'fixed'],
  ['an unmanaged cluster', 'it is deleted', UNMANAGED, { live: [cluster(A)] }, 'deleted'],
  ['a retirement by address', 'its state is unread', RETIRING, { states: '{' }, 'unread'],
])('%s, once %s', async (_what, _then, before, changes, resolution) => {
  const [finding] = (await auditOf(before)).report.findings;
  const { report, checked } = await auditOf({ ...before, ...changes });
  expect(report.findings.map(({ id }) => id)).not.toContain(finding.id);
  expect(checked.resolution(finding)).toBe(resolution);
});

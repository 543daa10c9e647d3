// A first matrix for an application with one production cluster, whose dev and staging are both smaller.
import { expect, test } from 'vitest';
import { gist, reportOf } from '../support/audits.ts';
import { cluster, FIXED } from '../support/clusters.ts';
import { MACHINE_TYPES } from '../support/compute.ts';
import { init } from '../support/init.ts';
import { organisation } from '../support/organisation.ts';
import { stateOf } from '../support/states.ts';

const PROD = 'pay-prod/us-east1/pay';
const CUT = { cluster: PROD, group: 'pay', attribute: 'on_demand_vcpus', severity: 'critical' };
const dumps = { machines: [...MACHINE_TYPES, { ...MACHINE_TYPES[0], name: 'n2-standard-16', guestCpus: 16 }] };
const sized = (maxNodeCount, config = {}) => ({
  autoscaling: { minNodeCount: 0, maxNodeCount },
  config: { machineType: 'n2-standard-8', ...config },
});
const SMALL = sized(2, { machineType: 'e2-standard-4', spot: true });

/** Dev and staging have small pools of the same names. */
function fleet(pools, channel = 'REGULAR') {
  const small = Object.fromEntries(Object.keys(pools).map((name) => [name, SMALL]));
  return [
    ...['dev', 'staging'].map((env) =>
      cluster(`pay-${env}/us-east1/pay`, { pools: small, releaseChannel: { channel: 'RAPID' } }),
    ),
    cluster(PROD, { pools, releaseChannel: { channel } }),
  ];
}

const WEB = { web: sized(10) };
const drafted = (live, managed = []) => init(live, [], { dumps, managed });
const alarms = ({ findings }) => findings.filter(({ severity }) => severity !== 'info');

test.each([
  ['a cut', WEB, { web: sized(1) }],
  ['smaller machines', WEB, { web: sized(10, { machineType: 'e2-standard-4' }) }],
  ['a move to spot', WEB, { web: sized(10, { spot: true }) }],
  [
    'a cut in the larger of two pools',
    { 'web-1': sized(10), 'web-2': sized(1) },
    { 'web-1': sized(1), 'web-2': sized(1) },
  ],
  ['a smaller successor', { 'web-v1': sized(10) }, { 'web-v2': sized(3) }],
])('%s is one finding, in its own group', async (_change, before, after) => {
  const { report, waivers } = await drafted(fleet(before));
  const { findings, blind_spots } = await report(fleet(before));
  expect([waivers, findings, blind_spots]).toEqual([undefined, [], []]);
  expect(alarms(await report(fleet(after)))).toMatchObject([CUT]);
});

test('a cut in a fixed pool is seen, though its peers scale', async () => {
  const fixed = (initialNodeCount) => fleet({ web: { ...sized(1), ...FIXED, initialNodeCount } });
  expect(alarms(await (await drafted(fixed(5))).report(fixed(1)))).toMatchObject([CUT]);
});

test.each([
  ['growth', WEB, { web: sized(20) }],
  ['a small new pool', WEB, { ...WEB, webhooks: sized(1) }],
  ['a successor of the same size', { 'web-v1': sized(10) }, { 'web-v2': sized(10) }],
  ['half as many nodes of twice the size', WEB, { web: sized(5, { machineType: 'n2-highmem-16' }) }],
])('%s meets the floor', async (_change, before, after) => {
  const { text, audit } = await drafted(fleet(before));
  expect(text).toContain('on_demand_vcpus: { min: 240 }');
  expect((await audit(fleet(after))).filter((line) => /on_demand_vcpus|^blind/.test(line))).toEqual([]);
});

test('its release channel is held', async () => {
  const { audit } = await drafted(fleet(WEB));
  expect(await audit(fleet(WEB, 'RAPID'))).toEqual(['divergence pay release_channel.channel (matrix)']);
});

test('a cut through Terraform is not put down to a rise by hand in another pool', async () => {
  const { report } = await drafted(fleet({ ...WEB, batch: sized(10) }));
  const states = [stateOf(fleet({ web: sized(1), batch: sized(10) }))];
  const { findings } = await report(fleet({ web: sized(1), batch: sized(11) }), undefined, { states });
  expect(
    findings.map(({ group, attribute, caused_by }) => `${group} ${attribute} ${caused_by ?? 'alone'}`).sort(),
  ).toEqual(['pay autoscaling.max_node_count alone', 'pay on_demand_vcpus alone']);
});

test('the floor follows it to another region', async () => {
  const { report } = await drafted(fleet(WEB));
  const moved = 'pay-prod/us-west1/pay';
  const live = [...fleet(WEB).slice(0, 2), cluster(moved, { pools: { web: sized(2) } })];
  expect((await report(live)).findings).toContainEqual(expect.objectContaining({ ...CUT, cluster: moved }));
});

test('where it is in no release channel, joining one is seen', async () => {
  const { audit } = await drafted(fleet(WEB, 'UNSPECIFIED'));
  expect(await audit(fleet(WEB, 'UNSPECIFIED'))).toEqual([]);
  expect(await audit(fleet(WEB, 'RAPID'))).toEqual(['divergence pay release_channel.channel (matrix)']);
});

test('what was added or raised by hand is not in the floor', async () => {
  const [dev, staging] = fleet(WEB);
  const withDebug = [dev, staging, fleet({ ...WEB, debug: sized(3) })[2]];
  expect((await drafted(withDebug, fleet(WEB))).baseline.overrides['pay-prod/*/pay'].expect.on_demand_vcpus).toEqual({
    min: 240,
  });
  const { text } = await drafted(fleet({ web: sized(20) }), fleet(WEB));
  expect(text).not.toContain('on_demand_vcpus:');
  expect(text).toContain(`# A cut in ${PROD} would pass`);
});

test('a machine type that is not known is said, and never passed', async () => {
  const { report } = await drafted(fleet(WEB));
  const after = await report(fleet({ web: sized(10, { machineType: 'z9-standard-8' }) }));
  expect(gist(after)).toEqual(['blind cannot-evaluate']);
  expect(after.blind_spots[0].reason).toContain('z9-standard-8');
});

test.each([true, false])('with labels %s, six such applications take under 40 lines', async (labelled) => {
  const { text } = await drafted(organisation({ labelled }).filter(({ location }) => location.startsWith('us-east1')));
  expect(text.match(/on_demand_vcpus/g)).toHaveLength(6);
  expect(text.split('\n').length).toBeLessThan(40);
});

test('production clusters that have each other get no floor', async () => {
  expect((await drafted(organisation())).text).not.toContain('on_demand_vcpus');
});

test('a comment says in what it has no peer, and the `expect` that it advises works', async () => {
  const shop = 'acme-shop-prod/us-east1/shop';
  const live = (serving = {}) =>
    organisation({ changes: { [shop]: { pools: { serving } } } }).filter(
      ({ name, location }) => name === 'ads' || (name === 'shop' && location.startsWith('us-east1')),
    );
  const { text } = await init(live());
  expect(text).toContain(`# No peer has the max_nodes_total, machine_type of serving of ${shop}: `);
  expect((await init(organisation())).text).not.toContain('No peer has');
  const matrix = text
    .replace(/^version.*/, '')
    .replace(
      '\n    overrides:\n',
      `$&      ${shop}: { pools: { serving: { expect: { max_nodes_total: { min: 18 } } } } }\n`,
    );
  expect(gist(await reportOf({ live: live(), matrix }))).toEqual([]);
  const cut = live({ autoscaling: { maxNodeCount: 1 } });
  expect(gist(await reportOf({ live: cut, matrix }))).toEqual([expect.stringContaining('max_nodes_total')]);
});

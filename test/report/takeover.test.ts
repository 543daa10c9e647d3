import { expect, test } from 'vitest';
import { auditOf, useStandIn } from '../support/audits.ts';
import { cluster, FIXED } from '../support/clusters.ts';
import { cli, ROOT } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';

const standIn = useStandIn();
const [EAST, WEST] = ['acme/us-east1/east', 'acme/us-west1/west'];
const machine = (machineType, rest) => ({ config: { machineType }, ...rest });
const upTo = (maxNodeCount) => ({ autoscaling: { maxNodeCount } });
const config = (settings) => ({ main: { config: settings } });
const FITS = (memory) => `, pools: { main: { fits: { db: { memory: ${memory} } } } }`;

let last;

/** East runs three nodes in each pool, and can grow to 18. */
async function answers({
  east = { main: {} },
  west = east,
  quotas,
  rules = '',
  checks = 'checks: { headroom: info }',
  rest,
  eastRest,
}) {
  standIn.clusters = [cluster(EAST, { pools: east, ...eastRest }), cluster(WEST, { pools: west, ...rest })];
  standIn.quotas = { 'acme/us-west1': quotas };
  const matrix = `groups: { g: { clusters: [${EAST}, ${WEST}], reference: ${EAST}${rules} } }\n${checks}`;
  [last] = (await auditOf({ matrix, env: standIn.env })).overview().groups[0].takeovers;
  const { now, grown } = last;
  return `${now.verdict}, ${grown.verdict}: ${grown.reason ?? ''}`;
}

test.each([
  ['a twin', {}, /^yes, yes/],
  ['a twin under another name', { west: { other: {} } }, /^yes, yes/],
  ['half as many nodes, twice as large', { west: { main: machine('n2-highmem-16', upTo(3)) } }, /^yes, yes/],
  [
    'one node too few of those',
    {
      west: {
        main: machine('n2-highmem-16', { autoscaling: { minNodeCount: 0, maxNodeCount: 0, totalMaxNodeCount: 8 } }),
      },
    },
    /^yes, no.*144 vCPUs.*128 vCPUs/,
  ],
  [
    'enough CPUs, and too little memory',
    { east: { main: machine('n2-highmem-8') }, west: { main: {} }, rules: FITS('4Gi') },
    /^yes, no.*1152Gi.*576Gi/,
  ],
  ['no GPUs', { east: { main: machine('g2-standard-8') }, west: { main: {} } }, /^no, no.*18 GPUs/],
  [
    'a standby cut to one node',
    { west: { main: { ...FIXED, locations: ['us-west1-a'] } } },
    /^no, no.*can reach 1 node.*settings/,
  ],
  ['a quota', { quotas: { N2_CPUS: [96, 24] } }, /^yes, no.*N2_CPUS is 96/],
  [
    'a quota for each pool, and not for both',
    { east: { a: {}, b: {} }, quotas: { N2_CPUS: [200, 48] } },
    /^yes, no.*152 free.*240 more/,
  ],
  ['the tighter of two rows', { east: { a: {}, b: {} }, west: { a: upTo(5), b: upTo(2) } }, /^yes, no: For b/],
  ['a pool that it lacks', { east: { a: {}, b: {} }, west: { a: {} } }, /^no, no.*no pool for b/],
  ['a broken pool', { west: { main: { status: 'ERROR' } } }, /^no, no.*ERROR/],
  ['a degraded cluster', { rest: { status: 'DEGRADED' } }, /^no, no.*DEGRADED/],
  ['smaller nodes', { west: { main: machine('n2-standard-4', upTo(20)) } }, /^cannot tell, cannot tell.*`fits`/],
  [
    'another taint',
    { west: { main: { config: { taints: [{ key: 'a', effect: 'NO_SCHEDULE' }] } } } },
    /^cannot tell, cannot tell.*`taint` \(.*a.*NO_SCHEDULE/,
  ],
  ['a cluster that is being deleted', { rest: { status: 'STOPPING' } }, /^no, no: west is STOPPING/],
  ['a pool that is being created', { west: { main: { status: 'PROVISIONING' } } }, /^no, no.*PROVISIONING/],
  ['a cluster that GKE is working on', { rest: { status: 'RECONCILING' } }, /^cannot tell, cannot tell.*RECONCILING/],
  [
    'own names in labels and taints, and one label more',
    Object.fromEntries(
      [['east'], ['west', { more: 'x' }]].map(([name, more]) => [
        name,
        config({
          labels: { site: name === 'east' ? 'east-main' : 'west-main', ...more },
          taints: [{ key: 'for', value: name, effect: 'NO_SCHEDULE' }],
        }),
      ]),
    ),
    /^yes, yes/,
  ],
  ['on demand for Spot', { east: config({ spot: true }), west: config({}) }, /^yes, yes/],
  [
    'pools that GKE may yet make',
    { eastRest: { autoscaling: { enableNodeAutoprovisioning: true } } },
    /^yes, cannot tell: GKE makes/,
  ],
  [
    'a primary above its maximum',
    { east: { main: { initialNodeCount: 8 } }, west: { main: {} } },
    /^no, no.*needs 24 nodes/,
  ],
  ['Spot nodes that fit', { west: config({ spot: true }), rules: FITS('4Gi') }, /^cannot tell, cannot tell.*`spot`/],
  ['smaller nodes that fit', { west: { main: machine('n2-standard-4', upTo(20)) }, rules: FITS('4Gi') }, /^yes, yes/],
  [
    'smaller nodes that do not',
    { west: { main: machine('n2-standard-4', upTo(20)) }, rules: FITS('20Gi') },
    /^no, no.*db does not fit/,
  ],
  ['quotas that were not read', { checks: '' }, /^yes, cannot tell.*checks\.headroom/],
  ['pools that GKE makes', { east: { main: { autoscaling: { autoprovisioned: true } } } }, /^cannot tell, cannot tell/],
])('%s', async (_name, inputs, expected) => expect(await answers(inputs)).toMatch(expected));

test.each([
  ['image_type', config({}), config({ imageType: 'WINDOWS_LTSC_CONTAINERD' })],
  ['max_pods_per_node', config({}), { main: { maxPodsConstraint: { maxPodsPerNode: '8' } } }],
  ['local_ssd_count', config({ localSsdCount: 2 }), config({})],
  ['sandbox_config.type', config({}), config({ sandboxConfig: { type: 'GVISOR' } })],
  ['spot', config({}), config({ spot: true })],
  ['labels', config({ labels: { role: 'web' } }), config({})],
  ['labels', config({ labels: { role: 'web' } }), config({ labels: { role: 'db' } })],
])('nodes that differ in %s are never a yes', async (setting, east, west) =>
  expect(await answers({ east, west })).toContain(`cannot tell, cannot tell: The main nodes differ in \`${setting}\``),
);

test('a no that rests on an unread size says so', async () => {
  standIn.fail(/instanceGroupManagers/, googleError(403, 'Denied', 'forbidden'));
  await answers({ east: { a: {}, b: {} }, west: { a: {} } });
  expect(last.now.reason).toBe(
    'east may run no nodes for b, as its size was not read. If it runs any: west has no pool for b.',
  );
});

test.each([
  [/subnetworks/, /^yes, cannot tell.*subnet/],
  [/instanceGroupManagers/, /^yes, yes/],
])('with %s refused', async (path, expected) => {
  standIn.fail(path, googleError(403, 'Denied', 'forbidden'));
  expect(await answers({})).toMatch(expected);
});

test('compare asks for the file of quotas, and not for a setting that only an audit reads', async () => {
  const live = ['acme-edge', 'instance-groups', 'machine-types'].flatMap((name) => ['--live', `live/${name}.json`]);
  const { stdout } = await cli(['compare', 'primary', 'standby', ...live], { cwd: `${ROOT}/examples/fleet` });
  expect(stdout).toMatch(/At full size: +Cannot tell.*Add that to the files in --live/);
  expect(stdout).not.toContain('checks.headroom');
});

test('a limit without its usage is never a yes', async () => {
  standIn.familyLimits = { N4: 5000 };
  expect(await answers({ east: { main: machine('n4-standard-8') } })).toMatch(/^yes, cannot tell/);
});

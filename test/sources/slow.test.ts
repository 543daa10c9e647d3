// Projects and states that stall or answer late, on the real clock.
import { setTimeout as sleep } from 'node:timers/promises';
import { test as base, beforeAll } from 'vitest';
import { audit } from '../../shared/app/audit.ts';
import { loadMatrix } from '../../shared/app/matrix.ts';
import { systemClock } from '../../shared/base/clock.ts';
import { gist, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { MACHINE_TYPES } from '../support/compute.ts';
import { googleError } from '../support/stand-in/http.ts';
import { StandIn } from '../support/stand-in/index.ts';
import { stateOf } from '../support/states.ts';

const shared = useStandIn();
const [WEB, DB] = ['acme/us-central1/web', 'acme-db/us-east1/db'];
const STALL = { stall: true };
const SIZED = `projects: [acme, acme-db]
groups:
  g: { select: {}, expect: { region_zone_count: { min: 9 } }, pools: { main: { expect: { vcpus: 16 } } } }`;

const verdictsOn = (name) => [
  `divergence ${name} region_zone_count (matrix)`,
  `divergence ${name}/main vcpus (matrix)`,
];

const FLEET = [withConfig(WEB, { spot: true }), cluster(DB)];

// Loading the clients must not count against the short deadline.
beforeAll(() => reportOf({ matrix: SIZED, env: Object.assign(shared, { clusters: FLEET }).env }));

/** These tests mostly wait, so they run side by side, each with a stand-in of its own. */
const test = base.extend({
  standIn: async ({ task: _task }, use) => {
    const standIn = await Object.assign(new StandIn(), { clusters: FLEET }).start();
    await use(standIn);
    standIn.stop();
  },
}).concurrent;

/** Reading gets 4.2 s of it. */
async function withinSixSeconds(standIn, matrix) {
  const run = { ...runAt(Date.now(), { ...standIn.env, GKE_PARITY_DEADLINE: '6s' }), clock: systemClock };
  standIn.buckets.put('gs://parity/parity.yaml', `version: 1\n${matrix}`);
  return (await audit(run, await loadMatrix(run, 'gs://parity/parity.yaml'))).report;
}

test('while one project stalls, another that answers late is judged in full', async ({ standIn, expect }) => {
  standIn.fail(/projects\/acme\//, STALL);
  standIn.fail(/acme-db\/locations/, () => sleep(1200));
  const report = await withinSixSeconds(standIn, SIZED);
  expect(gist(report)).toEqual([...verdictsOn('db'), 'blind deadline']);
  expect(report.blind_spots).toMatchObject([{ source: 'project acme' }]);
});

test("while one project stalls, another's refusal keeps its cause", async ({ standIn, expect }) => {
  standIn.fail(/projects\/acme\/locations/, STALL);
  standIn.fail(/\/compute\//, googleError(403, 'Denied', 'forbidden'));
  expect((await withinSixSeconds(standIn, SIZED)).skipped).toMatchObject([
    { code: 'permission-denied', source: 'instance groups of project acme-db' },
    { code: 'permission-denied', source: 'machine types of project acme-db' },
    { code: 'permission-denied', source: 'zones of project acme-db' },
  ]);
});

test("where one project's Compute stalls, another's is asked", async ({ standIn, expect }) => {
  standIn.fail(/compute\/v1\/projects\/acme\//, STALL);
  // Only its own instance groups cannot be had from another project.
  expect(gist(await withinSixSeconds(standIn, SIZED)).sort()).toEqual([
    'blind deadline',
    ...verdictsOn('db'),
    ...verdictsOn('web'),
  ]);
});

test('a slow answer from Compute is used when there is no quicker one', async ({ standIn, expect }) => {
  standIn.fail(/compute\/v1\/projects\/acme\//, () => sleep(2200));
  standIn.fail(/compute\/v1\/projects\/acme-db\//, googleError(403, 'Denied', 'forbidden'));
  expect(gist(await withinSixSeconds(standIn, SIZED)).sort()).toEqual([...verdictsOn('db'), ...verdictsOn('web')]);
});

test('a zone that an earlier query did not cover is not said to lack a machine type', async ({ standIn, expect }) => {
  standIn.clusters = [
    cluster(WEB, { pools: { main: {}, small: { config: { machineType: 'e2-medium' } } } }),
    cluster(DB),
  ];
  const machineTypes = MACHINE_TYPES.filter(({ name, zone }) => name === 'n2-standard-8' && zone === 'us-east1-b');
  standIn.fail(/acme-db\/aggregated\/machineTypes/, { body: { items: { 'zones/us-east1-b': { machineTypes } } } });
  standIn.fail(/projects\/acme\/locations/, () => sleep(1500));
  const declared = `projects: [acme, acme-db]
groups:
  g: { clusters: [${WEB}], pools: { main: { expect: { machine_type: n2-standard-8 } } } }`;
  expect(gist(await withinSixSeconds(standIn, declared))).toEqual([]);
  expect(standIn.count(/acme-db\/aggregated\/machineTypes/)).toBe(1);
});

test('a state that stalls leaves time for the projects that the others name', async ({ standIn, expect }) => {
  standIn.buckets.put('gs://tf/web.tfstate', stateOf(cluster(WEB)));
  standIn.buckets.put('gs://tf/db.tfstate', stateOf(cluster(DB)));
  standIn.fail(/db\.tfstate.*alt=media/, STALL);
  expect(gist(await withinSixSeconds(standIn, 'terraform: { states: "gs://tf/*.tfstate" }'))).toEqual([
    'divergence web/main spot (state)',
    'blind deadline',
  ]);
});

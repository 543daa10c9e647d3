import { beforeEach, expect, test } from 'vitest';
import { examine } from '../../shared/app/doctor.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { findProjects } from '../../shared/sources/google/discovery.ts';
import { auditOf, gist, gistOf, NOW, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { scratch, startFunction } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { apiDisabled } from '../support/stand-in/organization.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const [WEB, DB, PLAY] = ['acme-web/us-central1/web', 'acme-db/us-east1/db', 'acme-sandbox/us-east1/play'];
const RULE = 'groups: { all: { select: {}, pools: { main: { expect: { spot: false } } } } }';
const DENIED = googleError(403, 'Denied', 'forbidden');
const spot = (name) => `divergence ${name}/main spot (matrix)`;
const discovering = (discover, more = RULE) => ({ matrix: `discover: ${discover}\n${more}`, env: standIn.env });

beforeEach(() => {
  const { organization } = standIn;
  organization.folder('folders/10', 'organizations/1');
  organization.folder('folders/11', 'folders/10');
  organization.project('acme-dns', 'folders/10', { gke: false });
  organization.project('acme-web', 'folders/10', { labels: { env: 'prod' } });
  organization.project('acme-db', 'folders/11', { labels: { env: 'prod-eu' } });
  organization.project('acme-sandbox', 'organizations/1');
  standIn.clusters = [WEB, DB, PLAY].map((id) => withConfig(id, { spot: true }));
  standIn.pageSize = 500;
});

test.each([
  ['{ under: organizations/1 }', ['db', 'play', 'web']],
  ['folders/10', ['db', 'web']],
  ['{ under: [folders/11, folders/10] }', ['db', 'web']],
  ['{ under: organizations/1, projects: "acme-*", exclude: "*-sandbox" }', ['db', 'web']],
  ['{ under: organizations/1, projects: ["*-db"] }', ['db']],
  ['{ under: organizations/1, labels: { env: prod } }', ['web']],
])('discover: %s', async (discover, names) => {
  expect(await gistOf(discovering(discover))).toEqual(names.map(spot));
  expect(standIn.count(/acme-db\/locations\/-/)).toBe(names.includes('db') ? 1 : 0);
});

test('pages are followed, and a named project is audited although the filters leave it out', async () => {
  standIn.pageSize = 1;
  const inputs = discovering(
    '{ under: folders/10, exclude: [acme-db, acme-sandbox] }',
    `projects: acme-sandbox\n${RULE}`,
  );
  expect(await gistOf(inputs)).toEqual([spot('play'), spot('web')]);
});

test("only a discovered project's own disabled API means that it has no clusters", async () => {
  const states = stateOf(cluster('acme-dns/us-east1/gone'));
  expect(await gistOf({ ...discovering('folders/10', ''), states })).toContain('missing gone');
  expect(await gistOf(discovering('folders/10', 'projects: acme-dns'))).toEqual(['blind api-disabled']);
  standIn.fail(/acme-db\/locations/, apiDisabled(42));
  expect(await gistOf(discovering('folders/10', ''))).toEqual(['blind api-disabled']);
});

test.each([
  [/projects\?parent=folders\/11/, DENIED, 'folder 11', 'gcloud resource-manager folders add-iam-policy-binding 11'],
  [/folders\?parent=folders\/10/, DENIED, 'folder 10', 'resourcemanager.folders.list'],
  [/projects\?parent=folders\/11/, { body: '<html>Sign in</html>' }, 'folder 11', 'proxy'],
])('what is under an unreadable folder is neither missing nor deleted (%#)', async (pattern, fault, source, advice) => {
  const inputs = {
    ...discovering('folders/10', RULE.replace('select', 'count: 2, select')),
    states: stateOf(standIn.projects.get('acme-db')),
  };
  const earlier = (await reportOf(inputs)).findings.find((finding) => finding.cluster === DB);
  standIn.fail(pattern, fault);
  const { report, checked } = await auditOf(inputs);
  expect(report.blind_spots).toMatchObject([{ source, advice: expect.stringContaining(advice) }]);
  expect(gist(report).filter((line) => /missing|spot/.test(line))).toEqual([spot('web')]);
  expect(checked.resolution(earlier)).toBe('unread');
});

test('finding no project is not a clean fleet', async () => {
  expect(await gistOf(discovering('{ under: folders/10, projects: "acne-*" }', 'projects: acme-web'))).toEqual([
    'blind no-match',
  ]);
});

test('with saved files, their projects are the discovered ones, and Google is not asked', async () => {
  const live = [WEB, DB, PLAY].map((id) => withConfig(id, { spot: true }));
  const matrix = `discover: { under: folders/10, exclude: "*-sandbox" }\nclusters: { web: ${WEB} }\n${RULE}`;
  expect(await gistOf({ live, matrix })).toEqual([spot('db'), spot('web')]);
});

test.each(['', 'projects: [acme-web]'])('filters that leave no saved project are named: %j', async (named) => {
  const matrix = `discover: { under: folders/10, projects: "acne-*" }\n${named}`;
  const { report } = await auditOf({ live: [WEB, DB].map((id) => withConfig(id, {})), matrix });
  expect(report.blind_spots).toMatchObject([
    { source: 'discovery', code: 'no-match', reason: expect.stringMatching(/filters .* acme-db and acme-web/) },
  ]);
});

test("a large organisation is searched within Resource Manager's quota", async () => {
  for (let at = 100; at < 420; at++) standIn.organization.folder(`folders/${at}`, 'folders/11');
  const run = runAt(NOW, standIn.env);
  let beforeWaiting;
  const { sleep } = run.clock;
  run.clock.sleep = async (milliseconds) => {
    // Lets the calls that were allowed arrive.
    while (standIn.requests.length < 540) await new Promise((resolve) => setTimeout(resolve, 10));
    beforeWaiting ??= standIn.requests.length;
    await sleep(milliseconds - (run.clock.time - NOW));
  };
  expect(await findProjects(run, ['folders/10'])).toMatchObject({ parents: 322, blindSpots: [] });
  expect([beforeWaiting, standIn.requests.length, run.clock.time - NOW]).toEqual([540, 644, 60_000]);
});

test('doctor sums up the discovered projects, and names those that fail', async () => {
  standIn.fail(/acme-db\/locations/, DENIED);
  const checkups = await examine(runAt(NOW, standIn.env), NO_MATRIX, { folders: ['10', '99'] });
  expect(checkups.slice(1, -2).map(({ subject, health }) => `${health} ${subject}`)).toEqual([
    'failing folder 99',
    'ok discovery',
    'failing project acme-db',
    'ok project acme-web',
  ]);
});

test.each([
  ['{ projects: "a-*" }', 'under: is required'],
  ['{ under: [] }', 'names no folder'],
  ['{ under: 123 }', 'must be folders/ID or organizations/ID'],
])('discover: %s is a mistake', (discover, mistake) => {
  expect(() => parseMatrix(`version: 1\ndiscover: ${discover}`, 'm.yaml')).toThrow(mistake);
});

test('the command takes --folder and --organization', async () => {
  const run = (...args) => command(args, { env: standIn.env });
  const [snapshot, init, bad] = await Promise.all([
    run('snapshot', '--organization', '1'),
    run('init', '--folder', 'folders/11', '--output', '-'),
    run('audit', '--folder', 'platform'),
  ]);
  expect(JSON.parse(snapshot.stdout).listedWhole).toEqual(['acme-db', 'acme-dns', 'acme-sandbox', 'acme-web']);
  expect([init.exit, init.stderr]).toEqual([0, expect.stringContaining('1 cluster')]);
  expect([bad.exit, bad.stderr]).toEqual([2, expect.stringContaining('--folder must be a number')]);
});

test('a warm function audits a new project at its next run', async () => {
  const folder = scratch({ 'parity.yaml': `version: 1\ndiscover: folders/11\n${RULE}` });
  const served = await startFunction('onDemandAudit', { ...standIn.env, GKE_PARITY_MATRIX: `${folder}/parity.yaml` });
  try {
    const audit = async () => gist(await (await fetch(served.url)).json());
    expect(await audit()).toEqual([spot('db')]);
    standIn.organization.project('acme-web', 'folders/11');
    expect(await audit()).toEqual([spot('db'), spot('web')]);
  } finally {
    served.stop();
  }
});

test('a discovered project without billing is listed as not checked, and a cluster that a state has there is missing', async () => {
  const unbilled = (consumer) => ({
    status: 403,
    body: { error: { code: 403, details: [{ reason: 'BILLING_DISABLED', metadata: { consumer } }] } },
  });
  standIn.fail(/acme-db\/locations/, unbilled('projects/acme-db'));
  const report = await reportOf(discovering('folders/10', 'checks: {}'));
  expect([gist(report), report.skipped]).toMatchObject([[], [{ source: 'project acme-db' }]]);
  expect(await gistOf({ ...discovering('folders/11', ''), states: stateOf(cluster(DB)) })).toEqual(['missing db']);
  expect(await gistOf(discovering('folders/10', 'projects: acme-db'))).toEqual(['blind permission-denied']);
  // Billing that is off in the caller's project says nothing about this one.
  standIn.fail(/acme-web\/locations/, unbilled('projects/42'));
  expect(await gistOf(discovering('folders/10', ''))).toEqual(['blind permission-denied']);
});

test("Apps Script's projects cost no call, and are listed once as not checked", async () => {
  const scripts = [1, 2, 3].map((at) => `sys-${String(at).repeat(26)}`);
  for (const id of [...scripts, 'sys-admin']) standIn.organization.project(id, 'folders/11');
  standIn.clusters = [scripts[0], 'sys-admin'].map((id, at) => withConfig(`${id}/us-east1/c${at}`, { spot: true }));
  const report = await reportOf(discovering('folders/11'));
  expect([gist(report), standIn.count(/sys-\d/)]).toEqual([[spot('c1')], 0]);
  expect(report.skipped).toContainEqual(expect.objectContaining({ reason: expect.stringMatching(/^3 projects/) }));
  expect(await gistOf(discovering('folders/11', `projects: ${scripts[0]}\n${RULE}`))).toEqual([spot('c0'), spot('c1')]);
});

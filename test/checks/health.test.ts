import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { snapshotText } from '../../shared/sources/snapshot-file.ts';
import { auditOf, gist, gistOf, NOW, reportOf, useStandIn } from '../support/audits.ts';
import { cluster, withPool } from '../support/clusters.ts';
import { instanceGroupsOf } from '../support/compute.ts';
import { googleError } from '../support/stand-in/http.ts';

const WEB = 'acme/us-west1/web';
const ON = 'checks: { health: warning }';
const UNSET = 'checks: {}';
const STOCKOUT = {
  status: 'RUNNING_WITH_ERROR',
  conditions: [{ code: 'GCE_STOCKOUT', canonicalCode: 'UNAVAILABLE', message: 'Zone us-west1-b has no machines.' }],
};
const ending = (time) => ({
  status: 'RECONCILING',
  updateInfo: { blueGreenInfo: { phase: 'NODE_POOL_SOAKING', bluePoolDeletionStartTime: time } },
});

test("a pool in error has GKE's condition in its message, and is a warning unless the matrix says otherwise", async () => {
  const live = [withPool(WEB, STOCKOUT)];
  const message = 'The pool is RUNNING_WITH_ERROR. GCE_STOCKOUT: Zone us-west1-b has no machines.';
  expect(await reportOf({ live, matrix: UNSET })).toMatchObject({
    status: 'diverged',
    findings: [{ severity: 'warning', message }],
  });
  expect(await gistOf({ live, matrix: 'checks: { health: info }' })).toEqual([]);
  expect(await gistOf({ live, matrix: ON })).toEqual(['health web/main']);
  expect(await gistOf({ live, matrix: `groups: { g: { clusters: [${WEB}], ${ON} } }` })).toEqual(['health web/main']);
});

test.each([
  [cluster(WEB, { status: 'DEGRADED', statusMessage: 'The key is disabled.' }), ['health web']],
  [cluster(WEB, { status: 'ERROR' }), ['health web']],
  [cluster(WEB, { status: 'RECONCILING' }), []],
  [withPool(WEB, { status: 'PROVISIONING' }), []],
  [withPool(WEB, { status: 'ERROR', autoscaling: { autoprovisioned: true } }), ['health web/main']],
  [withPool(WEB, STOCKOUT, { autopilot: { enabled: true } }), ['health web/main']],
  [withPool(WEB, {}, { autopilot: { enabled: true } }), []],
  [withPool(WEB, ending('2027-01-03T08:59:00Z')), ['health web/main blue-green upgrade']],
  [withPool(WEB, ending('2027-01-03T09:01:00Z')), []],
  [withPool(WEB, { status: undefined }), ['blind cannot-evaluate']],
])('case %#', async (live, expected) => expect(await gistOf({ live: [live], matrix: ON })).toEqual(expected));

test('a snapshot keeps the status, and one from the first release is not taken for healthy', async () => {
  const { checked, report } = await auditOf({ live: [withPool(WEB, STOCKOUT)], matrix: ON });
  const snapshot = snapshotText(checked.snapshot, report.audited_at);
  expect(await gistOf({ dumps: { snapshot }, matrix: ON })).toEqual(['health web/main']);

  const folder = new URL('../fixtures/store-v1/snapshots/', import.meta.url);
  const dumps = { released: readFileSync(new URL(readdirSync(folder)[0], folder), 'utf8') };
  expect(new Set(await gistOf({ dumps, matrix: ON }))).toEqual(new Set(['blind cannot-evaluate']));
  expect(await gistOf({ dumps, matrix: UNSET })).toEqual([]);
});

test('a finding is fixed only by a status that was read and is settled', async () => {
  const [finding] = (await reportOf({ live: [withPool(WEB, STOCKOUT)], matrix: ON })).findings;
  const after = async (status) =>
    (await auditOf({ live: [withPool(WEB, { status })], matrix: ON })).checked.resolution(finding);
  expect([await after('RUNNING'), await after('RECONCILING'), await after(undefined)]).toEqual([
    'fixed',
    'unread',
    'unread',
  ]);
});

test('a suggested waiver for an overdue blue-green upgrade does not cover the next one', async () => {
  const [first, next] = ['2026-12-01T09:00:00Z', '2026-12-20T09:00:00Z'].map((time) => [withPool(WEB, ending(time))]);
  const { findings } = await reportOf({ live: first, matrix: ON });
  const matrix = `${ON}\nwaivers:\n  ${waiverLine(waiverFor(findings), NOW, 'Meant')}`;
  expect(await gistOf({ live: first, matrix })).toEqual([]);
  expect(await gistOf({ live: next, matrix })).toEqual(['health web/main blue-green upgrade']);
});

test('a certificate authority is reported from 60 days before it expires, and a scrubbed one is not checked', async () => {
  const on = (day) => gistOf({ live: [cluster(WEB)], matrix: UNSET, now: Date.parse(day) });
  expect([await on('2054-03-18'), await on('2054-03-20'), await on('2055-01-01')]).toEqual([
    [],
    ['health web certificate authority'],
    ['health web certificate authority'],
  ]);
  const scrubbed = cluster(WEB, { masterAuth: { clusterCaCertificate: 'REDACTED' } });
  expect(await reportOf({ live: [scrubbed] })).toMatchObject({
    findings: [],
    skipped: [{ source: 'certificate authority' }],
  });
});

test.each([
  ['1.32.9-gke.1', []],
  ['1.31.9-gke.1', ['health web/main version skew']],
])('a pool on %s under 1.34', async (version, expected) => {
  const [live, pinned] = [[withPool(WEB, { version })], [withPool(WEB, { version, management: undefined })]];
  expect([await gistOf({ live, matrix: ON }), await gistOf({ live: pinned, matrix: UNSET })]).toEqual([
    expected,
    expected,
  ]);
});

describe('from Google', () => {
  const standIn = useStandIn();
  const audit = (matrix = `projects: [acme]\n${UNSET}`) => auditOf({ matrix, env: standIn.env });
  const REFUSED = googleError(403, 'Permission denied', 'forbidden');
  const failure = (timestamp, action = 'CREATING') => ({
    timestamp,
    error: { code: 'ZONE_RESOURCE_POOL_EXHAUSTED', message: 'No machines.' },
    instanceActionDetails: { action },
  });
  const growing = (errors) => {
    standIn.clusters = [cluster(WEB)];
    Object.assign(standIn, {
      sizes: { main: 4 },
      creating: { 'main/us-west1-b': 3 },
      groupErrors: { 'us-west1-b': errors },
    });
  };

  test("nodes that never came have Compute's error, wait an hour, and outlast a snapshot", async () => {
    growing([failure('2027-01-04T00:55:00.000-08:00')]);
    const rule = `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { nodes_total: { min: 12 } } } } } }`;
    const { report, checked } = await audit(rule);
    const message = 'Compute keeps failing to create 3 nodes in us-west1-b. ZONE_RESOURCE_POOL_EXHAUSTED: No machines.';
    expect(report.findings).toMatchObject([
      { attribute: 'nodes_total', live: 9 },
      { severity: 'warning', message },
    ]);
    for (const finding of report.findings)
      expect(checked.explanations(finding)).toEqual([{ by: 'operation', isVersionOrSize: false }]);
    expect(standIn.count(/listErrors/)).toBe(1);
    const dumps = { snapshot: snapshotText(checked.snapshot, report.audited_at) };
    expect((await reportOf({ dumps, now: Date.parse('2027-02-01') })).findings).toMatchObject([{ message }]);

    standIn.groupErrors = {};
    expect((await audit()).checked.resolution(report.findings[1])).toBe('unread');
    standIn.creating = {};
    expect((await audit()).checked.resolution(report.findings[1])).toBe('fixed');
  });

  test.each([[[]], [[failure('2027-01-03T09:00:00Z')]], [[failure('2027-01-04T08:59:00Z', 'DELETING')]]])(
    'a scale-up with the errors %j is no finding',
    async (errors) => {
      growing(errors);
      expect((await audit()).report.findings).toEqual([]);
    },
  );

  test('where the errors are refused it waits, and in saved files it is a note until they are there', async () => {
    growing([]);
    standIn.fail(/listErrors/, REFUSED);
    expect((await audit()).report.findings).toMatchObject([
      { severity: 'warning', explained_by: 'operation', advice: expect.stringContaining('instanceGroupManagers.get') },
    ]);
    const live = [cluster(WEB)];
    const groups = instanceGroupsOf(live, { main: 4 }, standIn.creating);
    expect((await reportOf({ live, dumps: { groups } })).findings).toMatchObject([{ severity: 'info' }]);
    const instance = groups[1].selfLink.replace('instanceGroupManagers', 'instances').replace(/grp$/, 'x7k2');
    const errors = [{ ...failure('2027-01-04T08:59:00Z'), instanceActionDetails: { action: 'CREATING', instance } }];
    expect(await gistOf({ live, dumps: { groups, errors }, matrix: UNSET })).toEqual([
      'health web/main nodes not created',
    ]);
  });

  test('the end of support takes one call for each minor version, and follows the channel', async () => {
    const old = (name, rest) => cluster(`acme/us-west1/${name}`, { currentMasterVersion: '1.33.1-gke.1', ...rest });
    standIn.clusters = [cluster(WEB), old('a'), old('b', { releaseChannel: { channel: 'EXTENDED' } })];
    standIn.supportEnds = { 1.33: ['2027-02-28', '2027-12-31T00:00:00Z'] };
    const rule = 'projects: [acme]\nbaseline: { expect: { end_of_support: { min: 2028-01-01 } } }';
    expect(gist((await audit()).report)).toEqual(['health a end of support']);
    expect(standIn.count(/UpgradeInfo/)).toBe(2);
    const { findings } = (await audit(rule)).report;
    expect(findings.flatMap(({ attribute, live }) => (attribute ? live : []))).toEqual(['2027-02-28', '2027-12-31']);

    standIn.fail(/UpgradeInfo/, REFUSED);
    expect((await audit()).report).toMatchObject({
      status: 'clean',
      skipped: expect.arrayContaining([expect.objectContaining({ source: 'support dates of project acme' })]),
    });
    expect(gist((await audit(rule)).report)).toEqual(['blind cannot-evaluate']);
  });
});

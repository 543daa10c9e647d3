import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { snapshotText } from '../../shared/sources/snapshot-file.ts';
import { auditOf, gistOf, NOW, reportOf } from '../support/audits.ts';
import { cluster, withPool } from '../support/clusters.ts';

const WEB = 'acme/us-west1/web';
const ON = 'checks: { health: warning }';
const STOCKOUT = {
  status: 'RUNNING_WITH_ERROR',
  conditions: [{ code: 'GCE_STOCKOUT', canonicalCode: 'UNAVAILABLE', message: 'Zone us-west1-b has no machines.' }],
};
const ending = (time) => ({
  status: 'RECONCILING',
  updateInfo: { blueGreenInfo: { phase: 'NODE_POOL_SOAKING', bluePoolDeletionStartTime: time } },
});

test("a pool in error has GKE's condition in its message, and is a note until the matrix asks for more", async () => {
  const live = [withPool(WEB, STOCKOUT)];
  const message = 'The pool is RUNNING_WITH_ERROR. GCE_STOCKOUT: Zone us-west1-b has no machines.';
  expect(await reportOf({ live })).toMatchObject({ status: 'clean', findings: [{ severity: 'info', message }] });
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
  expect(await gistOf({ dumps })).toEqual([]);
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

// How calls to Google are retried, and what a refusal is said to mean.
import { expect, test } from 'vitest';
import { audit } from '../../shared/app/audit.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { gist, NOW, runAt, useStandIn } from '../support/audits.ts';
import { FIXED, withPool } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { apiDisabled } from '../support/stand-in/organization.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const CALLS = [/locations\/-\/clusters/, /instanceGroupManagers/, /\/o\?/, /alt=media/];

async function auditWith(pattern, fault, times) {
  const live = withPool('acme/us-central1/web', FIXED);
  standIn.clusters = [live];
  standIn.buckets.put('gs://tf/web.tfstate', stateOf(live));
  const run = runAt(NOW, standIn.env);
  standIn.fail(pattern, typeof fault === 'function' ? () => fault(run.clock.time - NOW) : fault, times);
  const { report } = await audit(run, NO_MATRIX, { projects: ['acme'], states: ['gs://tf/'] });
  return { report, waited: run.clock.time - NOW };
}

test.each(CALLS)('%s waits as long as Retry-After says', async (pattern) => {
  const { report, waited } = await auditWith(
    pattern,
    { ...googleError(503, 'Busy'), headers: { 'retry-after': 30 } },
    1,
  );
  expect(gist(report)).toEqual([]);
  expect(waited).toBeGreaterThanOrEqual(30_000);
});

test('a Retry-After beyond the deadline is not waited for', async () => {
  const { report, waited } = await auditWith(CALLS[0], { ...googleError(429, 'No'), headers: { 'retry-after': 3600 } });
  expect([gist(report), waited]).toEqual([['blind rate-limited'], 0]);
});

test("a minute's quota is waited out", async () => {
  const { report } = await auditWith(CALLS[0], (elapsed) => elapsed < 60_000 && googleError(429, 'Quota'));
  expect(gist(report)).toEqual([]);
});

test('a download that is closed early is tried again at once', async () => {
  const cut = { headers: { 'content-length': 9999, connection: 'close' }, body: '{"version":' };
  const { report } = await auditWith(/alt=media/, cut, 3);
  // One that only timed out would have been given up after two attempts.
  expect([gist(report), standIn.count(/alt=media/)]).toEqual([[], 4]);
});

test.each([
  ['ACCESS_TOKEN_SCOPE_INSUFFICIENT', 'scope'],
  ['SECURITY_POLICY_VIOLATED', 'perimeter'],
  ['USER_PROJECT_DENIED', 'set-quota-project'],
  ['BILLING_DISABLED', 'billing account'],
])('a 403 for %s is not answered with a role', async (reason, advice) => {
  const refusal = { status: 403, body: { error: { code: 403, message: 'No', details: [{ reason }] } } };
  const { report } = await auditWith(/locations\/-|alt=media|\/zones/, refusal);
  expect(report.blind_spots).toMatchObject([
    { advice: expect.stringContaining(advice) },
    { advice: expect.stringContaining(advice) },
  ]);
});

test("an API that is off in Google's own project means that the credentials lack a quota project", async () => {
  const { report } = await auditWith(CALLS[0], apiDisabled(764086051850));
  expect(report.blind_spots).toMatchObject([{ advice: expect.stringContaining('set-quota-project') }]);
  expect(JSON.stringify(report)).not.toContain('764086051850');
});

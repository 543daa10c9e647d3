import { expect, test } from 'vitest';
import { whoChanged } from '../../shared/sources/google/audit-log.ts';
import { NOW, runAt, useStandIn } from '../support/audits.ts';
import { googleError } from '../support/stand-in/http.ts';

const standIn = useStandIn();
const QUERY = /entries:list/;

/** Every project has a cluster of the same name, which its own admin deleted. */
async function namesFor(count) {
  const projects = Array.from({ length: count }, (_item, at) => `p${at}`);
  for (const project of projects) {
    const protoPayload = {
      methodName: 'google.container.v1.ClusterManager.DeleteCluster',
      resourceName: 'projects/123/zones/us-east1/clusters/web',
      authenticationInfo: { principalEmail: `admin@${project}` },
    };
    const logName = `projects/${project}/logs/cloudaudit.googleapis.com%2Factivity`;
    standIn.auditLog[project] = [{ timestamp: '2027-01-04T08:00:00Z', logName, protoPayload }];
  }
  const findings = projects.map((id) => ({ id, kind: 'missing', cluster: `${id}/us-east1/web`, pool: null }));
  const found = await whoChanged(runAt(NOW, standIn.env), findings);
  return [...found].filter(([project, { principal }]) => principal === `admin@${project}`).length;
}

test('250 projects take three calls', async () => {
  expect([await namesFor(250), standIn.count(QUERY)]).toEqual([250, 3]);
});

test('pages are followed, past an empty one', async () => {
  standIn.pageSize = 2;
  standIn.fail(QUERY, { body: { nextPageToken: '0' } }, 1);
  expect([await namesFor(3), standIn.count(QUERY)]).toEqual([3, 3]);
});

test('a project that refuses costs only its own names', async () => {
  standIn.fail(QUERY, ({ body }) => body.includes('"projects/p7"') && googleError(403, 'Denied'));
  expect(await namesFor(100)).toBe(99);
});

test('refusals everywhere stay within the quota', async () => {
  standIn.fail(QUERY, googleError(403, 'Denied'));
  expect([await namesFor(200), standIn.count(QUERY)]).toEqual([0, 50]);
});

const LABELS = { attribute: 'node_config.labels', live: { a: '1' } };
const MACHINE = { attribute: 'node_config.machine_type', live: 'n1-standard-8' };

// Each call is `[who, minutes after the last run, request]`, newest first.
test.each([
  [
    'two people set one map',
    LABELS,
    [
      ['bob', 9, { labels: {} }],
      ['ann', 5, { labels: {} }],
    ],
    ['bob', false, ['ann']],
  ],
  [
    'one of them before the last run',
    LABELS,
    [
      ['bob', 9, { labels: {} }],
      ['ann', -5, { labels: {} }],
    ],
    ['bob', true],
  ],
  [
    'one person twice',
    LABELS,
    [
      ['bob', 9, { labels: {} }],
      ['bob', 5, { labels: {} }],
    ],
    ['bob', true],
  ],
  [
    'the later of two sets a word',
    MACHINE,
    [
      ['bob', 9, { machineType: 'b' }],
      ['ann', 5, { machineType: 'a' }],
    ],
    ['bob', true],
  ],
  ['a call that sets something else', MACHINE, [['bob', 9, { name: 'main', labels: {} }]], []],
  [
    'behind it, a call that does not say',
    MACHINE,
    [
      ['bob', 9, { tags: {} }],
      ['ann', 5, { name: 'main' }],
    ],
    ['ann', false],
  ],
])('who is credited: %s', async (_name, about, calls, credited) => {
  const lastRun = NOW - 900_000;
  standIn.auditLog.acme = calls.map(([principalEmail, minutes, request]) => ({
    timestamp: new Date(lastRun + minutes * 60_000).toISOString(),
    protoPayload: {
      methodName: 'google.container.v1.ClusterManager.UpdateNodePool',
      resourceName: 'projects/123/zones/us-east1/clusters/web/nodePools/main',
      authenticationInfo: { principalEmail },
      request,
    },
  }));
  const finding = { id: 'f', kind: 'divergence', cluster: 'acme/us-east1/web', pool: 'main', ...about };
  const found = (await whoChanged(runAt(NOW, standIn.env), [finding], lastRun)).get('f');
  expect([found?.principal, found?.certain, found?.others].filter((part) => part !== undefined)).toEqual(credited);
});

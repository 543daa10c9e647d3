// No answer with status 200 passes for a list unless it is one, whichever page it stands in for.
import { chmodSync } from 'node:fs';
import { beforeEach, describe, expect, test } from 'vitest';
import { auditorFor } from '../../shared/app/auditor.ts';
import { queryLog } from '../../shared/sources/google/audit-log.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { readStates } from '../../shared/sources/terraform/states.ts';
import { gistOf, NOW, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { FIXED, withPool } from '../support/clusters.ts';
import { scratch } from '../support/processes.ts';
import { AWS_KEY, TFE_TOKEN } from '../support/stand-in/backends.ts';
import { googleError } from '../support/stand-in/http.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const FLEET = ['a', 'b'].map((name) => withPool(`acme-${name}/us-central1/${name}`, FIXED));
const env = () => ({ ...standIn.env, ...AWS_KEY, TF_TOKEN_tfe_test: TFE_TOKEN });
const states = (address) => `projects: [acme-a, acme-b]\nterraform: { states: "${address}" }`;

beforeEach(() => {
  Object.assign(standIn, { clusters: FLEET, pageSize: 1 });
  for (const each of FLEET) {
    standIn.organization.project(`acme-${each.name}`, 'folders/1');
    standIn.organization.folder(`folders/${each.name.charCodeAt(0)}`, 'folders/1');
    standIn.buckets.put(`gs://tf/${each.name}.tfstate`, stateOf(each));
    standIn.backends.s3Objects.set(`tf/${each.name}.tfstate`, stateOf(each));
    standIn.backends.workspaces.set(each.name, { state: stateOf(each) });
  }
});

const NOT_LISTS = [
  { error: { code: 500, message: 'Internal' } },
  { message: 'Sign in' },
  '<html><body>Sign in</body></html>',
  '{"items":[{"name":"a"},',
  '',
  'null',
  [],
];
const s3Page = (inner) => `<ListBucketResult><Contents><Key>b.tfstate</Key><Size>9</Size></Contents>${inner}`;
const HEADROOM = 'projects: acme-a\nchecks: { headroom: warning }';

describe.each([
  ['projects', 'discover: folders/1', /v3\/projects.*pageToken/, [{ projects: [{}] }, { projects: 'none' }]],
  ['folders', 'discover: folders/1', /v3\/folders.*pageToken/, [{ folders: [null] }, { nextPageToken: 2 }]],
  [
    'clusters',
    'projects: acme-a',
    /locations\/-\/clusters/,
    [{ missingZones: 'us-east1-b' }, { clusters: [], nextPageToken: 'more' }, { clusters: [], error: {} }],
  ],
  ['objects in Cloud Storage', states('gs://tf/'), /\/o\?.*pageToken/, [{ items: [{}] }, { kind: 'Status' }]],
  [
    'objects in S3',
    states('s3://tf/'),
    /continuation-token/,
    [
      s3Page('<IsTruncated>true</IsTruncated></ListBucketResult>'),
      s3Page(''),
      s3Page('<Contents><Key>c.tfs'),
      '<Error><Code>InternalError</Code></Error>',
    ],
  ],
  [
    'workspaces',
    states('tfe://tfe.test/acme/*'),
    /page\[number\]=2/,
    [{ data: [] }, { data: {} }, { data: [{}], meta: { pagination: { 'next-page': null } } }],
  ],
  ['zones', 'projects: acme-a', /\/zones\?.*pageToken/, []],
  ['instance groups', 'projects: acme-a', /instanceGroupManagers.*pageToken/, []],
  ['machine types', HEADROOM, /machineTypes.*pageToken/, []],
  ['regions', HEADROOM, /regions.*pageToken/, []],
])('a later page of %s', (_what, matrix, pattern, own) => {
  const blindSpots = async () =>
    (
      await reportOf({ matrix: matrix.includes('checks') ? matrix : `${matrix}\nchecks: {}`, env: env() })
    ).blind_spots.map(({ code }) => code);

  test('is read', async () => {
    expect([await blindSpots(), standIn.count(pattern) > 0]).toEqual([[], true]);
  });

  test.each([...NOT_LISTS, ...own].map((body) => [body]))('is a blind spot as %j', async (body) => {
    standIn.fail(pattern, { body });
    expect(await blindSpots()).toContainEqual(expect.stringMatching(/^(?:unreadable|unavailable)$/));
  });
});

test('an object that is described wrongly is not taken for one that never changes', async () => {
  standIn.fail(/a\.tfstate\??$/, { body: { message: 'Sign in' } });
  expect(await gistOf({ matrix: states('gs://tf/a.tfstate'), env: env() })).toEqual(['blind unreadable']);
});

test('a folder that cannot be opened is not one without states', async () => {
  const from = scratch({ 'a/a.tfstate': stateOf(FLEET[0]), 'b/b.tfstate': stateOf(FLEET[1]) });
  const read = () => readStates(runAt(), [{ glob: '**/*.tfstate', from }], []);
  expect((await read()).read).toHaveLength(2);
  const user = process.geteuid();
  for (const folder of [`${from}/..`, from]) chmodSync(folder, 0o755);
  chmodSync(`${from}/b`, 0);
  // No folder is closed to root.
  process.seteuid(user || 65_534);
  try {
    expect((await read()).blindSpots).toMatchObject([{ reason: expect.stringContaining(`${from}/b`) }]);
  } finally {
    process.seteuid(user);
    chmodSync(`${from}/b`, 0o755);
  }
});

test.each(NOT_LISTS.map((body) => [body]))('%j is not a page of the audit log', async (body) => {
  standIn.fail(/entries:list/, { body });
  await expect(queryLog(runAt(NOW, env()), ['acme-a'], [])).rejects.toThrow('not a list of log entries');
});

test("all of a run's look-ups in the audit log share one budget", async () => {
  standIn.fail(/entries:list/, googleError(403, 'Denied'));
  const findings = Array.from({ length: 200 }, (_item, at) => ({ id: `${at}`, cluster: `p${at}/us-east1/web` }));
  const auditor = auditorFor(runAt(NOW, env()), NO_MATRIX);
  await auditor.whoChanged(findings);
  await auditor.whoChanged(findings);
  expect(standIn.count(/entries:list/)).toBe(50);
});

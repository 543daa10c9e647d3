import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { gist, gistOf, reportOf, useStandIn } from '../support/audits.ts';
import { cluster, FIXED, withConfig, withPool } from '../support/clusters.ts';
import { cli } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const [WEB, DB] = ['acme/us-central1/web', 'acme-db/us-east1/db'];
const DRIFT = 'divergence web/main spot (state)';
const DB_CLUSTERS = /projects\/acme-db\/locations/;

function auditBoth(env = {}) {
  standIn.clusters = [withConfig(WEB, { spot: true }), cluster(DB)];
  return reportOf({ states: stateOf([cluster(WEB), cluster(DB)]), env: { ...standIn.env, ...env } });
}

const disabled = {
  status: 403,
  body: {
    error: {
      code: 403,
      message: 'Off',
      details: [{ reason: 'SERVICE_DISABLED', metadata: { consumer: 'projects/42' } }],
    },
  },
};

test.each([
  [
    'permission-denied',
    googleError(403, 'Denied', 'forbidden'),
    1,
    'grant container.clusters.list: gcloud projects add-iam-policy-binding acme-db',
  ],
  ['api-disabled', disabled, 1, 'gcloud services enable container.googleapis.com --project=42'],
  ['no-credentials', googleError(401, 'Expired', 'authError'), 1, 'gcloud auth application-default login'],
  ['rate-limited', googleError(403, 'Slow down', 'rateLimitExceeded'), 7, 'quota'],
  ['unavailable', { status: 502, body: '<html>Bad gateway</html>' }, 4, 'Try again'],
  ['unavailable', { reset: true }, 4, 'Try again'],
  ['unreadable', { body: '<html>Sign in to the proxy</html>' }, 1, 'proxy'],
  ['unreadable', { body: '{"error":{"code":500}}' }, 1, 'proxy'],
  ['unreadable', { body: '{"message":"Sign in"}' }, 1, 'proxy'],
  ['unreadable', { body: '{"clusters":"none"}' }, 1, 'proxy'],
  ['timeout', { stall: true }, 2, 'Try again'],
  ['timeout', { stall: true, after: '{"clusters":[' }, 2, 'Try again'],
  ['unavailable', { reset: true, after: '{"clusters":[' }, 4, 'Try again'],
])('a project that is %s is a blind spot, and the rest is audited (%#)', async (code, fault, calls, advice) => {
  standIn.fail(DB_CLUSTERS, fault);
  const report = await auditBoth(fault.stall && { GKE_PARITY_TIMEOUT: '2s' });
  expect(gist(report)).toEqual([DRIFT, `blind ${code}`]);
  expect(report.blind_spots[0]).toMatchObject({
    scope: { projects: ['acme-db'] },
    advice: expect.stringContaining(advice),
  });
  expect(standIn.count(DB_CLUSTERS)).toBe(calls);
});

test('a passing failure is tried again', async () => {
  standIn.fail(DB_CLUSTERS, googleError(503, 'Busy'), 2);
  standIn.fail(/\/zones/, googleError(429, 'Busy'), 1);
  expect(gist(await auditBoth())).toEqual([DRIFT]);
});

test('a partial listing calls nothing missing', async () => {
  standIn.missingZones.acme = ['us-east1-b'];
  standIn.clusters = [cluster(WEB)];
  expect(await gistOf({ states: stateOf([cluster(WEB), cluster('acme/us-east1/far')]), env: standIn.env })).toEqual([
    'blind partial-listing',
  ]);
});

test('missing credentials give a short message', async () => {
  const { exit, stdout, stderr } = await cli([
    'audit',
    '--project',
    'acme',
    '--project',
    'acme-db',
    '--state',
    'gs://tf/*.tfstate',
  ]);
  expect(exit).toBe(3);
  expect(stdout.match(/gcloud auth application-default login/g)).toHaveLength(1);
  expect(stdout + stderr).not.toMatch(/\n\s+at /);
});

describe('Compute', () => {
  const matrix = `groups:\n  g: { clusters: [${WEB}], expect: { region_zone_count: 4 }, pools: { main: { expect: { vcpus: 8, nodes_total: 5 } } } }`;

  test('is read page by page', async () => {
    Object.assign(standIn, { clusters: [cluster(WEB)], pageSize: 2, sizes: { 'main/us-central1-c': 3 } });
    expect(await gistOf({ matrix, env: standIn.env })).toEqual([]);
    expect(standIn.count(/instanceGroupManagers.*pageToken/)).toBe(1);
  });

  test("names each page's own project in its routing header", async () => {
    Object.assign(standIn, { clusters: [withPool(WEB, FIXED), withPool(DB, FIXED)], pageSize: 1 });
    await reportOf({ matrix: 'projects: [acme, acme-db]', env: standIn.env });
    const pages = standIn.requests.filter(({ path }) => path.startsWith('/compute/'));
    expect(pages.length).toBeGreaterThan(6);
    for (const { path, headers } of pages)
      expect(headers['x-goog-request-params']).toBe(`project=${path.split('/')[4]}`);
  });

  test('may be denied, which blinds only the rules that need it', async () => {
    standIn.fail(/\/compute\//, googleError(403, 'Denied', 'forbidden'));
    expect(await auditBoth()).toMatchObject({
      status: 'diverged',
      skipped: ['instance groups', 'zones'].flatMap((name) =>
        ['acme', 'acme-db'].map((id) => ({ source: `${name} of project ${id}` })),
      ),
    });
    const { blind_spots } = await reportOf({ matrix, env: standIn.env });
    expect(blind_spots.map(({ advice }) => /compute\.\w+\.list/.exec(advice)[0])).toEqual([
      'compute.instanceGroupManagers.list',
      'compute.machineTypes.list',
      'compute.zones.list',
    ]);
  });

  test('is asked in projects far apart, since neighbours may all refuse', async () => {
    const projects = ['a', 'b', 'c', 'd', 'e', 'f'];
    standIn.clusters = projects.map((project) => cluster(`${project}/us-east1/web`));
    standIn.fail(/compute\/v1\/projects\/[a-d]\//, googleError(403, 'Denied', 'forbidden'));
    const sized = `projects: [${projects.join()}]\ngroups:\n  g: { select: {}, pools: { main: { expect: { vcpus: 8 } } } }`;
    expect(await reportOf({ matrix: sized, env: standIn.env })).toMatchObject({
      status: 'clean',
      skipped: projects.slice(0, 4).map(() => ({ dataset: 'instance groups' })),
    });
  });

  test('gives a size although the pool lists a link that is no zonal group', async () => {
    const live = withPool(WEB, FIXED);
    const listed = structuredClone(live);
    listed.nodePools[0].instanceGroupUrls.push('');
    Object.assign(standIn, { clusters: [live], sizes: { main: 9 } });
    standIn.fail(/locations\/-/, { body: { clusters: [listed] } });
    expect(await gistOf({ states: stateOf(live), env: standIn.env })).toEqual([
      'divergence web/main node_count (state)',
    ]);
  });

  test('that fails is a blind spot, since a resize could hide there', async () => {
    standIn.clusters = [withPool(WEB, FIXED)];
    standIn.fail(/instanceGroupManagers/, googleError(500, 'Broken'));
    expect(await gistOf({ states: stateOf(withPool(WEB, FIXED)), env: standIn.env })).toEqual(['blind unavailable']);
  });

  test('calls grow with projects, and not with clusters or pools', async () => {
    standIn.clusters = ['a', 'b', 'c'].flatMap((project) =>
      Array.from({ length: 20 }, (_item, at) => cluster(`${project}/us-east1/c${at}`, { pools: { x: FIXED, y: {} } })),
    );
    const everyPool =
      'projects: [a, b, c]\ngroups:\n  g: { select: {}, same: all, pools: { x: { fits: { job: { cpu: 1 } } } } }';
    expect(await gistOf({ matrix: everyPool, env: standIn.env })).toEqual([]);
    expect(standIn.requests).toHaveLength(3 * 2 + 3);
  });
});

describe('states in a bucket', () => {
  const fromBucket = (states, exclude = '') =>
    reportOf({ matrix: `terraform: { states: [${states}], exclude: [${exclude}] }`, env: standIn.env });

  test('are found by glob across workspaces and Terragrunt folders, without locks', async () => {
    Object.assign(standIn, { clusters: [withConfig(WEB, { spot: true }), cluster(DB)], pageSize: 2 });
    standIn.buckets.put('gs://tf/live/web/prod.tfstate', stateOf(cluster(WEB)));
    standIn.buckets.put('gs://tf/live/web/prod.tflock', { ID: 'a lock' });
    standIn.buckets.put('gs://tf/live/us-east1/db/terraform.tfstate/default.tfstate', stateOf(cluster(DB)));
    standIn.buckets.put('gs://tf/live/archive/default.tfstate', 'damaged');
    for (const glob of ['"gs://tf/**/*.tfstate"', '"gs://tf/live/**"', 'gs://tf/live/']) {
      const report = await fromBucket(glob, '"gs://tf/live/archive/**"');
      expect([gist(report), report.coverage.states]).toEqual([[DRIFT], 2]);
    }
  });

  test('are downloaded again only when their generation changes', async () => {
    standIn.clusters = [withConfig(WEB, { spot: true })];
    standIn.buckets.put('gs://tf/default.tfstate', stateOf(cluster(WEB)));
    for (const _run of [1, 2]) expect(gist(await fromBucket('gs://tf/default.tfstate'))).toEqual([DRIFT]);
    expect(standIn.count(/alt=media/)).toBe(1);
    standIn.buckets.put('gs://tf/default.tfstate', stateOf(withConfig(WEB, { spot: true })));
    expect(gist(await fromBucket('gs://tf/default.tfstate'))).toEqual([]);
  });

  test.each([
    [/\/o\?/, googleError(403, 'Denied', 'forbidden'), 'permission-denied', 'storage.objects.list'],
    [/alt=media/, googleError(403, 'Denied', 'forbidden'), 'permission-denied', 'storage.objects.get'],
    [
      /alt=media/,
      googleError(
        400,
        'The target object is encrypted by a customer-supplied encryption key.',
        'resourceIsEncryptedWithCustomerEncryptionKey',
      ),
      'encrypted',
      'state pull',
    ],
    [/alt=media/, { reset: true }, 'unavailable', 'Try again'],
  ])('that cannot be read say why (%#)', async (pattern, fault, code, advice) => {
    standIn.buckets.put('gs://tf/default.tfstate', stateOf(cluster(WEB)));
    standIn.fail(pattern, fault);
    expect((await fromBucket('"gs://tf/*.tfstate"')).blind_spots).toMatchObject([
      { code, advice: expect.stringContaining(advice) },
    ]);
  });

  test('that answer only after the timeout are a blind spot, and the late answer does no harm', async () => {
    standIn.buckets.put('gs://tf/default.tfstate', stateOf(cluster(WEB)));
    standIn.fail(/alt=media/, () => sleep(1300));
    const env = { ...standIn.env, GKE_PARITY_TIMEOUT: '1s' };
    expect(await gistOf({ matrix: 'terraform: { states: gs://tf/default.tfstate }', env })).toEqual(['blind timeout']);
    await sleep(600);
  });

  test('that hold no GKE resource are not a clean fleet', async () => {
    standIn.buckets.put('gs://tf/default.tfstate', { version: 4, resources: [] });
    expect(gist(await fromBucket('gs://tf/default.tfstate'))).toEqual(['blind no-data']);
  });
});

test('an error that Compute sends with status 200 is a blind spot, and not a region without zones', async () => {
  standIn.fail(/\/zones(?:\?|$)/, { body: '{"error":{"code":500}}' });
  expect(gist(await auditBoth())).toEqual(expect.arrayContaining([DRIFT, 'blind unreadable']));
});

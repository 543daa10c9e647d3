import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { examine } from '../../shared/app/doctor.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { readStates } from '../../shared/sources/terraform/states.ts';
import { gist, NOW, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { cli } from '../support/processes.ts';
import { AWS_KEY, HTTP_USER, TFE_TOKEN } from '../support/stand-in/backends.ts';
import { StandIn } from '../support/stand-in/index.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const otherHost = new StandIn();
beforeAll(() => otherHost.start());
afterAll(() => otherHost.stop());

const WEB = 'acme/us-central1/web';
const DRIFT = 'divergence web/main spot (state)';
const CREDENTIALS = { TF_TOKEN_tfe_my__acme_test: TFE_TOKEN, ...HTTP_USER, ...AWS_KEY };
const TFE = 'tfe://tfe.my-acme.test/acme/gke-*';
const S3 = 's3://tf/gke/**/*.tfstate';
const gitlab = (name, { origin } = standIn) => `${origin}/api/v4/projects/7/terraform/state/${name}`;

const BACKENDS = {
  tfe: {
    address: () => TFE,
    put: (state) => standIn.backends.workspaces.set('gke-web', { state }),
    download: /hosted_state/,
  },
  http: { address: () => gitlab('web'), put: (state) => standIn.backends.httpStates.set('web', state), download: /v4/ },
  s3: {
    address: () => S3,
    put: (state) => standIn.backends.s3Objects.set('tf/gke/env:/a b+c/web.tfstate', state),
    download: /web\.tfstate/,
  },
};

let serial = 0;
beforeEach(() => {
  otherHost.reset();
  standIn.clusters = [withConfig(WEB, { spot: true })];
  // A new serial, so that no test finds the state of the one before in the cache.
  for (const { put } of Object.values(BACKENDS)) put({ ...stateOf(cluster(WEB)), serial: ++serial });
});

const envWith = (changes) => ({ ...standIn.env, ...CREDENTIALS, ...changes });

async function auditOf(addresses, changes, exclude = []) {
  const matrix = `terraform: ${JSON.stringify({ states: addresses, exclude })}`;
  const report = await reportOf({ matrix, env: envWith(changes) });
  expect(JSON.stringify(report)).not.toContain('secret');
  return report;
}

const read = (glob, run = runAt(NOW, envWith())) => readStates(run, [{ glob, from: '.' }], []);
const spot = (code, advice) => [{ code, advice: expect.stringContaining(advice) }];

describe.each(Object.entries(BACKENDS))('%s', (_name, { address, put, download }) => {
  test('shows drift, and a state is parsed again only when it has changed', async () => {
    expect(gist(await auditOf(address()))).toEqual([DRIFT]);
    const [first, second] = [await read(address()), await read(address())];
    expect(second.read[0]).toBe(first.read[0]);
    put(stateOf(withConfig(WEB, { spot: true })));
    expect(gist(await auditOf(address()))).toEqual([]);
  });

  test('a download that breaks off is tried again', async () => {
    standIn.fail(download, { headers: { 'content-length': 9999, connection: 'close' }, body: '{"version":' }, 1);
    expect(gist(await auditOf(address()))).toEqual([DRIFT]);
  });

  test('a redirect to another host takes no credentials along', async () => {
    standIn.fail(download, { status: 307, headers: { location: `${otherHost.origin}/signed` } });
    otherHost.fail(/signed/, { body: stateOf(cluster(WEB)) });
    expect(gist(await auditOf(address()))).toEqual([DRIFT]);
    expect(otherHost.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test('an error page that repeats the credentials is not quoted', async () => {
    standIn.fail(download, ({ headers }) => ({ status: 500, body: `secret ${headers.authorization}` }));
    expect((await auditOf(address())).blind_spots).toMatchObject(spot('unavailable', 'Try again'));
  });

  test('doctor tries it', async () => {
    const checkups = await examine(runAt(NOW, envWith()), NO_MATRIX, { states: [address()] });
    expect(checkups).toContainEqual({ subject: address(), health: 'ok', finding: '1 state with 2 GKE resources.' });
  });
});

test.each([
  [
    TFE,
    { TF_TOKEN_tfe_my__acme_test: '', TF_TOKEN_app_terraform_io: TFE_TOKEN },
    'no-credentials',
    'TF_TOKEN_tfe_my__acme_test',
  ],
  [TFE, { TF_TOKEN_tfe_my__acme_test: 'secret-expired' }, 'no-credentials', 'valid API token'],
  [TFE, { TF_TOKEN_tfe_my__acme_test: 'secret\nsecret' }, 'no-credentials', 'Set it again'],
  ['tfe://tfe.my-acme.test/acme/eks-*', {}, 'no-match', 'Correct the glob'],
  ['tfe://tfe.my-acme.test/other/*', {}, 'not-found', 'state versions'],
  [S3, { AWS_ACCESS_KEY_ID: '' }, 'no-credentials', 'AWS_ROLE_ARN'],
  [S3, { AWS_ACCESS_KEY_ID: 'AKIAOLD' }, 'no-credentials', 'Renew'],
  [S3, { AWS_ACCESS_KEY_ID: '', AWS_ROLE_ARN: 'arn:aws:iam::1:role/other' }, 'permission-denied', 'trust policy'],
  ['s3://tf/eks/', {}, 'no-match', 'Correct the path'],
])('%s with %j is a blind spot with the fix', async (address, changes, code, advice) => {
  expect((await auditOf(address, changes)).blind_spots).toMatchObject(spot(code, advice));
});

describe('HCP Terraform', () => {
  test('is listed page by page, less what is excluded or was never applied, and once for unchanged states', async () => {
    standIn.pageSize = 1;
    for (const name of ['network', 'gke-old']) standIn.backends.workspaces.set(name, { state: 'damaged' });
    standIn.backends.workspaces.set('gke-new', {}).set('gke-z', { state: { version: 4, resources: [] } });
    for (const _run of [1, 2]) {
      const report = await auditOf(TFE, {}, ['tfe://tfe.my-acme.test/acme/*-old']);
      expect([gist(report), report.coverage.states]).toEqual([[DRIFT], 2]);
    }
    expect(standIn.count(/state-version/)).toBe(4);
  });

  test('a workspace that was never applied is listed as not checked, unless it is excluded', async () => {
    standIn.backends.workspaces.set('gke-new', {}).set('gke-later', {});
    const report = await auditOf(TFE, {}, ['tfe://tfe.my-acme.test/acme/*-later']);
    expect([gist(report), report.skipped]).toMatchObject([
      [DRIFT],
      [{ source: 'tfe://tfe.my-acme.test/acme/gke-new', reason: expect.stringContaining('never applied') }],
    ]);
  });

  test.each([
    ['local', 'OperationTypeApply'],
    ['remote', 'workspace-lock'],
  ])('in %s execution mode, a lock that no run holds is %s', async (mode, operation) => {
    const attributes = { locked: true, 'execution-mode': mode, 'updated-at': '2027-01-04T09:00:00Z' };
    standIn.backends.workspaces.get('gke-web').attributes = attributes;
    expect((await read(TFE)).read[0].lock).toEqual({ operation, created: NOW });
  });

  test('a download link to another host gets no token', async () => {
    const attributes = { 'hosted-state-download-url': `${otherHost.origin}/archive` };
    standIn.fail(/current-state-version/, { body: { data: { id: 'sv-1', attributes } } });
    otherHost.fail(/archive/, { body: stateOf(cluster(WEB)) });
    expect(gist(await auditOf(TFE))).toEqual([DRIFT]);
    expect(otherHost.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test.each([
    ['applying', 'OperationTypeApply', NOW],
    ['post_apply_running', 'OperationTypeApply', NOW],
    ['post_apply_completed', 'OperationTypeApply', NOW],
    ['planning', 'OperationTypePlan', NOW - 3_600_000],
  ])('a run that is %s holds the lock', async (status, operation, created) => {
    const times = {
      'created-at': '2027-01-04T08:00:00Z',
      'status-timestamps': { 'applying-at': '2027-01-04T09:00:00Z' },
    };
    standIn.backends.workspaces.get('gke-web').run = { status, ...times };
    expect((await read(TFE)).read[0].lock).toEqual({ operation, created, who: 'run-gke-web' });
  });
});

describe('the http backend', () => {
  test('an empty answer, an unknown name and a wrong password are blind spots', async () => {
    standIn.backends.httpStates.set('new', '');
    expect(gist(await auditOf([gitlab('new'), gitlab('typo')]))).toEqual(['blind not-found', 'blind not-found']);
    const { blind_spots } = await auditOf(gitlab('web'), { TF_HTTP_PASSWORD: 'secret-old' });
    expect(blind_spots).toMatchObject(spot('no-credentials', 'TF_HTTP_PASSWORD'));
  });

  test('with states on two hosts, the password goes only where TF_HTTP_ADDRESS says', async () => {
    const both = [gitlab('web'), gitlab('db', otherHost)];
    expect(gist(await auditOf(both))).toEqual(['blind no-credentials', 'blind no-credentials']);
    expect(gist(await auditOf(both, { TF_HTTP_ADDRESS: gitlab('any') }))).toEqual([DRIFT, 'blind no-credentials']);
    await examine(runAt(NOW, envWith()), NO_MATRIX, { states: both });
    expect(otherHost.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined, undefined]);
  });

  test('a query is sent, and never shown', async () => {
    const report = await auditOf([`${gitlab('web')}?token=secret`, `${gitlab('typo')}?token=secret`]);
    expect([gist(report), standIn.count(/token=secret/)]).toEqual([[DRIFT, 'blind not-found'], 2]);
  });

  test('a refusal asks for no more than the scope that reads', async () => {
    standIn.fail(/v4/, { status: 403 });
    expect((await auditOf(gitlab('web'))).blind_spots).toMatchObject(spot('permission-denied', '`read_api`'));
  });

  test('redirects in a circle end', async () => {
    standIn.fail(/v4/, { status: 302, headers: { location: gitlab('web') } });
    expect(gist(await auditOf(gitlab('web')))).toEqual(['blind unreadable']);
  });
});

describe('S3', () => {
  test("is read in the bucket's own region, in full pages, with its locks", async () => {
    Object.assign(standIn, { pageSize: 1000 }).backends.s3Region = 'eu-west-1';
    for (let at = 0; at < 1500; at++) standIn.backends.s3Objects.set(`tf/gke/${at}.log`, '');
    const lock = { Operation: 'OperationTypeApply', Created: '2027-01-04T09:00:00Z' };
    standIn.backends.s3Objects.set('tf/gke/env:/a b+c/web.tfstate.tflock', lock);
    expect((await read(S3)).read).toMatchObject([
      { source: 's3://tf/gke/env:/a b+c/web.tfstate', lock: { operation: 'OperationTypeApply', created: NOW } },
    ]);
  });

  test.each([
    ['s3://tf/./web.tfstate', './web.tfstate'],
    ['s3://tf/./*.tfstate', './web.tfstate'],
    ['s3://tf/**/web.tfstate', './web.tfstate'],
    ['s3://tf/a/', 'a/../web.tfstate'],
  ])('%s reads the key %s as it is written', async (address, key) => {
    standIn.backends.s3Objects = new Map([
      [`tf/${key}`, { ...stateOf(cluster(WEB)), serial: ++serial }],
      ['tf/web.tfstate', 'another object'],
    ]);
    expect(gist(await auditOf(address, {}, ['s3://tf/web.tfstate']))).toEqual([DRIFT]);
  });

  test('STS is asked again when it could not reach Google', async () => {
    const body = '<ErrorResponse><Error><Code>IDPCommunicationError</Code></Error></ErrorResponse>';
    const role = { AWS_ACCESS_KEY_ID: '', AWS_ROLE_ARN: 'arn:aws:iam::1:role/parity' };
    standIn.fail(/api\/sts/, { status: 400, body }, 2);
    expect(gist(await auditOf(S3, role))).toEqual([DRIFT]);
    standIn.fail(/api\/sts/, { status: 400, body });
    expect((await auditOf(S3, role)).blind_spots).toMatchObject(spot('unavailable', 'Try again'));
  });

  test("a role is assumed with Google's ID token, and again before it expires", async () => {
    const run = runAt(NOW, { ...standIn.env, AWS_ROLE_ARN: 'arn:aws:iam::1:role/parity', GKE_PARITY_DEADLINE: '2h' });
    for (const [minutes, exchanges] of [
      [0, 1],
      [10, 1],
      [45, 2],
    ]) {
      run.clock.time = NOW + minutes * 60_000;
      expect([(await read(S3, run)).read.length, standIn.count(/sts/)]).toEqual([1, exchanges]);
    }
  });
});

test.each([
  ['azurerm://acme/tf', 'unknown scheme'],
  ['gs://Acme-tf/a.tfstate', 'one bucket'],
  ['gs://acme-*/a.tfstate', 'one bucket'],
  ['s3:///a.tfstate', 'one bucket'],
  ['tfe://tfe.my-acme.test/gke-*', 'HOST/ORGANISATION/WORKSPACE'],
  ['http://gitlab.acme.test/state', 'must be https'],
  ['https://me:secret@gitlab.acme.test/state', 'TF_HTTP_PASSWORD'],
  ['https://me:secret/secret@gitlab.acme.test/state', 'not a valid URL'],
  ['https://me:12/secret@gitlab.acme.test/state', 'must not hold credentials'],
  ['s3://KEY:secret/secret@acme-tf/a.tfstate', 'one bucket'],
  ['https://gitlab.acme.test/state/*', 'cannot be a glob'],
])('%s is a mistake in the matrix, with its line', (address, mistake) => {
  const parse = () => parseMatrix(`version: 1\nterraform:\n  states:\n    - a.tfstate\n    - "${address}"`, 'm.yaml');
  expect(parse).toThrow(new RegExp(`^m.yaml:5: (?!.*secret).*${mistake}`));
});

test('a bad address is bad usage on the command line', async () => {
  const { exit, stderr } = await cli(['audit', '--project', 'acme', '--state', 'gs://Acme-tf/x'], { env: standIn.env });
  expect([exit, stderr]).toEqual([2, expect.stringMatching(/^--state gs:\/\/Acme-tf\/x must name one bucket.*\n$/)]);
});

// A secret in a state's address reaches no message, report, log or stored file.
import { expect, test } from 'vitest';
import { examine } from '../../shared/app/doctor.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { addressMistake } from '../../shared/sources/terraform/backends/index.ts';
import { gist, NOW, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { scratch, startFunction } from '../support/processes.ts';
import { AWS_KEY, HTTP_USER, TFE_TOKEN } from '../support/stand-in/backends.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const WEB = cluster('acme/us-central1/web');
const env = () => ({ ...standIn.env, ...AWS_KEY, ...HTTP_USER, TF_TOKEN_tfe_test: TFE_TOKEN });
const matrixOf = (states) => `version: 1\nprojects: acme\nslack: "#infra"\nterraform: ${JSON.stringify({ states })}`;

const REFUSED = [
  'postgres://host/db?password=hunter2',
  'postgres://host/db?password=a@hunter2',
  'postgres://me:hunter2?x@host/db',
  'jdbc:postgresql://host/db?password=hunter2',
  'git::https://me:hunter2@host/repo',
  'sqlserver://host;password=hunter2',
  'HTTPS://host/state#hunter2',
  'https://hunter2@host/state',
  'https://me:/hunter2@host/state',
  'http://host/state?hunter2',
  'gs://tf?hunter2',
  'tfe://host/acme?token=hunter2',
];
const tried = () => [
  'gs://tf/web.tfstate?X-Goog-Signature=hunter2',
  's3://tf/web.tfstate?X-Amz-Credential=a/hunter2&X-Amz-Signature=hunter2',
  's3://tf/web.tfstate?hunter2',
  'tfe://tfe.test/acme/web?token=hunter2',
  `${standIn.origin}/state#token=hunter2`,
  'host/db?password=hunter2',
  'me:hunter2@host/db',
  'me:hunter2?a=b@host/db',
  'host=db user=me password=hunter2',
];

test.each(REFUSED)('%s is refused without its secret', (address) => {
  expect(addressMistake(address)).toMatch(/^(?!.*hunter2)./);
  expect(() => parseMatrix(matrixOf([address]), 'm.yaml')).toThrow(/^m.yaml:4: (?!.*hunter2)/);
});

test('doctor shows no secret of an address that it tries', async () => {
  const checkups = await examine(runAt(NOW, env()), NO_MATRIX, { states: tried() });
  expect(checkups.filter(({ health }) => health === 'failing')).toHaveLength(tried().length);
  expect(JSON.stringify(checkups)).not.toContain('hunter2');
});

test.each([
  ['refused', () => REFUSED, 'unknown scheme'],
  ['tried', tried, 'No file matches'],
])('the function tells of addresses that are %s, and of no secret in them', async (_how, addresses, words) => {
  standIn.clusters = [WEB];
  const folder = scratch({ 'parity.yaml': matrixOf(addresses()) });
  const settings = { GKE_PARITY_MATRIX: `${folder}/parity.yaml`, GKE_PARITY_STORE: 'gs://store' };
  const served = await startFunction('scheduledAudit', { ...env(), ...settings });
  try {
    const answer = await (await fetch(served.url, { method: 'POST' })).text();
    await expect.poll(() => served.logs().length).toBeGreaterThan(0);
    const sent = standIn.requests.filter(({ line }) => line.startsWith('POST')).map(({ body }) => body.toString());
    const told = [answer, JSON.stringify(served.logs()), ...sent].join('\n');
    expect(told).toContain(words);
    expect(told).not.toContain('hunter2');
  } finally {
    served.stop();
  }
});

test('? is still a glob in a bucket, in states and in exclude, and is shown as one', async () => {
  standIn.clusters = [WEB];
  standIn.buckets.put('gs://tf/v1-env=prod/web.tfstate', stateOf(WEB));
  standIn.buckets.put('gs://tf/v2-env=test/web.tfstate', 'damaged');
  const terraform = { states: ['gs://tf/v?-env=*/web.tfstate', 'gs://tf/eu-?/k=v/'], exclude: 'gs://tf/v?-env=test' };
  const report = await reportOf({ matrix: `terraform: ${JSON.stringify(terraform)}`, env: env() });
  expect([report.coverage.states, report.blind_spots]).toMatchObject([1, [{ source: 'gs://tf/eu-?/k=v/' }]]);
});

test('an address with a query can be excluded', async () => {
  const [kept, excluded] = ['a', 'b'].map(
    (name) => `${standIn.origin}/api/v4/projects/7/terraform/state/web?v=${name}`,
  );
  standIn.clusters = [WEB];
  standIn.backends.httpStates.set('web', stateOf(WEB));
  const matrix = `terraform: ${JSON.stringify({ states: [kept, excluded], exclude: excluded })}`;
  expect([gist(await reportOf({ matrix, env: env() })), standIn.count(/v=b/)]).toEqual([['blind no-match'], 0]);
});

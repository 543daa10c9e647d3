// Real Terraform writes states to MinIO and to an http backend, and the built command reads them back.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { AwsClient } from 'aws4fetch';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { readStates } from '../../shared/sources/terraform/states.ts';
import { gist, runAt, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { cli, freePort, ROOT, scratch, stopServer } from '../support/processes.ts';
import { HTTP_USER } from '../support/stand-in/backends.ts';
import { Workspace } from '../support/terraform.ts';

const standIn = useStandIn();
const WEB = 'acme/us-central1/web';
const DRIFT = 'divergence web/main disk_size_gb (state)';
const KEY = { accessKeyId: 'parity', secretAccessKey: 'minio-secret' };
const SOON = { timeout: 120_000, interval: 200 };

let minio;
let aws;

beforeAll(async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const env = {
    HOME: scratch(),
    MINIO_ROOT_USER: KEY.accessKeyId,
    MINIO_ROOT_PASSWORD: KEY.secretAccessKey,
    // It would otherwise look for a newer release, and open a console on every interface.
    MINIO_UPDATE: 'off',
    MINIO_BROWSER: 'off',
  };
  minio = spawn(join(ROOT, '.tools/minio/bin/minio'), ['server', '--address', address, scratch()], {
    env,
    stdio: 'ignore',
  });
  const client = new AwsClient({ ...KEY, service: 's3', retries: 0 });
  const createBucket = () => client.fetch(`http://${address}/acme-tf`, { method: 'PUT' });
  await vi.waitFor(async () => assert.ok((await createBucket()).ok), SOON);
  aws = {
    AWS_ACCESS_KEY_ID: KEY.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEY.secretAccessKey,
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL_S3: `http://${address}`,
  };
});
afterAll(() => stopServer(minio));

const s3Backend = (key) => `terraform {
  backend "s3" {
    bucket                      = "acme-tf"
    key                         = "${key}"
    use_lockfile                = true
    use_path_style              = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
}`;

/** Imports the cluster into a state in this backend, and then changes the live one. */
async function applyAndDrift(backend, env) {
  standIn.clusters = [cluster(WEB)];
  const workspace = new Workspace(standIn);
  Object.assign(workspace.env, env);
  await workspace.apply([cluster(WEB)], backend);
  standIn.clusters = [withConfig(WEB, { diskSizeGb: 50 })];
}

async function audit(address, env) {
  const { stdout } = await cli(['audit', '--state', address, '--format', 'json'], { env: { ...standIn.env, ...env } });
  return gist(JSON.parse(stdout));
}

test('a state in S3, under a key that needs escaping', async () => {
  await applyAndDrift(s3Backend("gke/it's a+b=c (ü)/web.tfstate"), aws);
  expect(await audit('s3://acme-tf/gke/**/*.tfstate', aws)).toEqual([DRIFT]);
  expect(await audit('s3://acme-tf/gke/', { ...aws, AWS_SECRET_ACCESS_KEY: 'wrong' })).toEqual([
    'blind no-credentials',
  ]);
  expect(await audit('s3://other-tf/', aws)).toEqual(['blind not-found']);
});

test("a workspace's lock in S3 is seen while an apply waits for approval", async () => {
  const workspace = new Workspace(standIn);
  Object.assign(workspace.env, aws);
  await workspace.configure(`${s3Backend('waiting.tfstate')}\nresource "terraform_data" "any" {}`);
  await workspace.run('workspace', 'new', 'prod');
  const address = { glob: 's3://acme-tf/env:/prod/waiting.tfstate', from: '.' };
  const read = async () => (await readStates(runAt(Date.now(), aws), [address], [])).read;
  const apply = spawn(Workspace.binary, ['apply'], { cwd: workspace.folder, env: workspace.env });
  const ended = once(apply, 'exit');
  try {
    await vi.waitFor(
      async () => expect(await read()).toMatchObject([{ lock: { operation: 'OperationTypeApply' } }]),
      SOON,
    );
  } finally {
    apply.stdin.end('no\n');
    await ended;
  }
  expect((await read()).map(({ lock }) => lock)).toEqual([undefined]);
});

test('a state in an http backend', async () => {
  const address = `${standIn.origin}/api/v4/projects/7/terraform/state/gke`;
  await applyAndDrift('terraform {\n  backend "http" {}\n}', { ...HTTP_USER, TF_HTTP_ADDRESS: address });
  expect(await audit(address, HTTP_USER)).toEqual([DRIFT]);
});

// What the module does when it is really applied. The tests mostly wait for the provider, so they run side by side.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { succeed } from '../package/support.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { execute, ROOT, scratch, startFunction } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';
import { ORGANIZATION } from './cloud.ts';
import { Deployment } from './deployment.ts';

const BUCKET = 'acme-ops-gke-parity';
const RUNTIME = 'serviceAccount:gke-parity-runtime@acme-ops.iam.gserviceaccount.com';
const INVOKER = 'group:platform@example.com';
const PAGER = 'projects/acme-ops/notificationChannels/7';
// The provider takes some seconds to confirm a grant. The stand-in's delay is longer, so only a wait can outlast it.
const SLOW_GRANTS = { grantDelay: 20_000 };
const WAIT = { grant_wait_seconds: 20 };

const functionNamed = (cloud, name) => cloud.all('functions').find((each) => each.name.endsWith(name));

/** Builds the archive that was uploaded for a function, and serves it with the variables that it was given. */
async function serveAsDeployed({ cloud, standIn }, { buildConfig, serviceConfig }) {
  const { bucket, object } = buildConfig.source.storageSource;
  const cwd = scratch({ 'source.zip': cloud.objects.get(`gs://${bucket}/${object}`) });
  await succeed(execute('python3', ['-m', 'zipfile', '--extract', 'source.zip', '.'], { cwd }));
  // test/package/archive.test.ts installs the libraries as Google's buildpack does.
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  await succeed(execute('npm', ['run', 'build'], { cwd, env: { npm_config_update_notifier: 'false' } }));

  for (const [uri, bytes] of cloud.objects) standIn.buckets.put(uri, bytes);
  const { SLACK_BOT_TOKEN, ...endpoints } = standIn.env;
  const secretManager = { 'gke-parity-slack-token': SLACK_BOT_TOKEN };
  const secrets = serviceConfig.secretEnvironmentVariables.map(({ key, secret }) => [key, secretManager[secret]]);
  const env = { ...endpoints, ...serviceConfig.environmentVariables, ...Object.fromEntries(secrets) };
  return startFunction(buildConfig.entryPoint, env, { cwd, node: join(ROOT, '.tools/node24/bin/node') });
}

/** The example matrix's fleet, in which someone changed one pool by hand. */
function addFleet(standIn) {
  const [build, trusted] = ['acme-ci/us-central1/build', 'acme-ci-trusted/us-central1/trusted'];
  const workers = (id, machineType) => cluster(id, { pools: { pool1: { config: { machineType } } } });
  const edge = ['us', 'eu'].map((area) =>
    withConfig(`acme-edge-${area}/us-east1/edge`, {}, { resourceLabels: { fleet: 'edge' } }),
  );
  const applied = [workers(build, 'n2-highmem-8'), workers(trusted, 'n2-highmem-8'), ...edge];
  for (const [at, each] of applied.entries()) standIn.buckets.put(`gs://acme-tf/${at}/default.tfstate`, stateOf(each));
  standIn.clusters = applied.with(1, workers(trusted, 'n1-standard-8'));
}

test.concurrent('the example applies at the first try, alerts Slack, and leaves only its bucket when destroyed', async ({
  expect,
  onTestFinished,
}) => {
  const deployment = await Deployment.start(onTestFinished, SLOW_GRANTS);
  const { cloud, standIn } = deployment;
  await deployment.useCurrent({ ...WAIT, paging: { channels: [PAGER] } });
  await deployment.apply();
  expect(cloud.refusals).toEqual([]);
  expect(await deployment.plan()).toEqual([]);

  addFleet(standIn);
  const served = await serveAsDeployed(deployment, functionNamed(cloud, 'scheduled'));
  onTestFinished(() => void served.stop());
  const answer = await fetch(served.url, { method: 'POST' });
  const report = await answer.json();
  expect([answer.status, report]).toMatchObject([200, { status: 'diverged', blind_spots: [] }]);
  expect(standIn.slack.incidents).toMatchObject([{ channel: '#infra', all: expect.stringContaining('n1-standard-8') }]);

  // The page that Slack links to must be one that the invokers may read.
  const [, page] = new RegExp(`/${BUCKET}/([\\w./-]+)`).exec(standIn.slack.incidents[0].all);
  const readable = cloud.policies.get(`b/${BUCKET}`).bindings.filter(({ members }) => members.includes(INVOKER));
  expect(readable.map(({ condition }) => condition.expression)).toContain(
    `resource.name == "projects/_/buckets/${BUCKET}/objects/${page}"`,
  );

  // Each alert must ask only for fields and values that the function really logs.
  const logged = async (event) => {
    await expect.poll(() => served.logs().map((entry) => entry.event)).toContain(event);
    return served.logs().find((entry) => entry.event === event);
  };
  const askedBy = (filter) =>
    Object.fromEntries([...filter.matchAll(/jsonPayload\.(\w+)="([^"]+)"/g)].map(([, field, value]) => [field, value]));
  expect(await logged('heartbeat')).toMatchObject(askedBy(cloud.all('metrics')[0].filter));
  const paging = cloud.all('alertPolicies').find((policy) => policy.notificationChannels.includes(PAGER));
  const { filter, labelExtractors } = paging.conditions[0].conditionMatchedLog;
  expect(askedBy(filter)).toEqual({ event: 'finding-announced', finding_severity: 'critical' });
  const announced = await logged('finding-announced');
  expect(announced).toMatchObject(askedBy(filter));
  expect(Object.keys(announced)).toEqual(expect.arrayContaining(Object.keys(labelExtractors)));
  expect(report.findings.map(({ id }) => id)).toContain(announced.finding_id);

  // A change of the matrix needs no wait and no build.
  deployment.write('parity.yaml', deployment.read('parity.yaml').replace('#infra', '#platform'));
  expect(await deployment.plan()).toEqual([expect.stringContaining(' google_storage_bucket_object.matrix')]);

  const stored = standIn.buckets.names(`gs://${BUCKET}/`).filter((uri) => !uri.includes('/deploy/'));
  expect(stored).toContain(`gs://${BUCKET}/ledger.json`);
  for (const uri of stored) cloud.putObject(BUCKET, uri.replace(`gs://${BUCKET}/`, ''), Buffer.from('stored'));
  await deployment.apply('-destroy');
  expect([...cloud.resources.keys()].filter((name) => !name.includes('/o/'))).toEqual([`b/${BUCKET}`]);
  expect([...cloud.objects.keys()]).toEqual(stored);
  expect([cloud.grants, deployment.terraform.state.resources]).toEqual([[], []]);

  // The manual's way to deploy again.
  await deployment.terraform.run('import', 'module.gke_parity.google_storage_bucket.store', `acme-ops/${BUCKET}`);
  expect(await deployment.plan()).not.toContainEqual(
    expect.stringMatching(/^(create|replace) google_storage_bucket\./),
  );
});

test.concurrent('the released module needs a second apply, and upgrades without losing anything', async ({
  expect,
  onTestFinished,
}) => {
  const deployment = await Deployment.start(onTestFinished);
  const { cloud } = deployment;
  await deployment.useReleased();
  await expect(deployment.apply()).rejects.toThrow('Could not create bucket gcf-v2-sources');
  await deployment.apply();
  const before = { grants: cloud.grants, outputs: deployment.terraform.state.outputs };

  await deployment.useCurrent({ grant_wait_seconds: 0 });
  cloud.writes = [];
  // As in every update, a new source archive takes the old one's place.
  const isAboutArchive = (change) => /\.source$|\/deploy\/source-/.test(change);
  const planned = (await deployment.plan()).filter((change) => !isAboutArchive(change));
  expect(planned.filter((change) => !/^(move|update) /.test(change))).toEqual([
    'create google_cloud_run_v2_service_iam_binding.invokers_look_up[0]',
    'create google_storage_bucket_iam_binding.invokers_read_latest[0]',
    'create time_sleep.function_grants',
    'create time_sleep.scheduler_grant',
  ]);
  await deployment.apply();
  expect(cloud.writes.filter((write) => !write.startsWith('PATCH') && !isAboutArchive(write))).toEqual([]);
  expect(cloud.grants).toEqual(expect.arrayContaining(before.grants));
  expect(deployment.terraform.state.outputs).toMatchObject(before.outputs);
  expect(await deployment.plan()).toEqual([]);
});

const ORGANISATION_MATRIX = `version: 1
discover: { under: [folders/123, ${ORGANIZATION}] }
terraform:
  states:
    - tfe://app.terraform.io/acme/gke-*
    - https://gitlab.example.com/state/gke
    - s3://acme-tf/**/*.tfstate
    - gs://tf-uniform/gke/**/*.tfstate
    - gs://tf-acls/gke/**/*.tfstate
checks: { headroom: warning }
groups:
  apps: { select: { labels: { app: "*" } }, reference: env=prod, same: all }
slack: "#infra"
`;

test.concurrent('an organisation with strict policies deploys with every optional input, and can delete it all', async ({
  expect,
  onTestFinished,
}) => {
  const deployment = await Deployment.start(onTestFinished, { strict: true });
  const { cloud } = deployment;
  const location = 'projects/acme-base/locations/us-central1';
  await deployment.useCurrent({
    backends: {
      aws: { role_arn: 'arn:aws:iam::111122223333:role/gke-parity', region: 'eu-west-1' },
      http_address: 'https://gitlab.example.com',
      secrets: { TF_TOKEN_app_terraform_io: 'hcp', TF_HTTP_PASSWORD: 'projects/acme-vault/secrets/gitlab/versions/3' },
    },
    build_worker_pool: `${location}/workerPools/private`,
    grant_wait_seconds: 0,
    ingress: 'ALLOW_INTERNAL_ONLY',
    invokers: [],
    kms_key: `${location}/keyRings/ops/cryptoKeys/parity`,
    paging: { channels: [PAGER], min_severity: 'warning' },
    store: { force_destroy: true, soft_delete_days: 7 },
    vpc: { connector: `${location}/connectors/serverless`, egress: 'ALL_TRAFFIC' },
  });
  deployment.write('parity.yaml', ORGANISATION_MATRIX);
  for (const [name, enabled] of Object.entries({ 'tf-uniform': true, 'tf-acls': false }))
    cloud.resources.set(`b/${name}`, { name, id: name, iamConfiguration: { uniformBucketLevelAccess: { enabled } } });
  expect(await deployment.apply()).not.toContain('will be blind spots');
  expect(cloud.refusals).toEqual([]);
  expect(await deployment.plan()).toEqual([]);

  const granted = cloud.grants.filter(({ member }) => member === RUNTIME);
  expect(new Set(granted.map(({ resource }) => resource))).toEqual(
    new Set([
      `b/${BUCKET}`,
      'b/tf-uniform',
      'b/tf-acls',
      'folders/123',
      ORGANIZATION,
      'projects/acme-ops/secrets/gke-parity-slack-token',
      'projects/acme-ops/secrets/hcp',
      'projects/acme-vault/secrets/gitlab',
    ]),
  );
  expect(cloud.resources.get(granted.find(({ resource }) => resource === 'folders/123').role)).toMatchObject({
    name: expect.stringContaining(`${ORGANIZATION}/roles/`),
    includedPermissions: expect.arrayContaining(['resourcemanager.projects.list', 'cloudquotas.quotas.get']),
  });
  expect(cloud.policies.get('b/tf-uniform').bindings[0].condition.expression).toContain('tf-uniform/objects/gke/"');
  expect([...cloud.enabled]).toContain('cloudquotas');
  expect([...cloud.policies.keys()].filter((resource) => resource.endsWith('on-demand'))).toEqual([]);
  expect(functionNamed(cloud, 'on-demand').serviceConfig).toMatchObject({
    environmentVariables: {
      TF_HTTP_ADDRESS: 'https://gitlab.example.com',
      AWS_REGION: 'eu-west-1',
      AWS_ROLE_ARN: 'arn:aws:iam::111122223333:role/gke-parity',
    },
    secretEnvironmentVariables: [
      { key: 'SLACK_BOT_TOKEN' },
      { key: 'TF_HTTP_PASSWORD', projectId: 'acme-vault', secret: 'gitlab', version: '3' },
      { key: 'TF_TOKEN_app_terraform_io', projectId: 'acme-ops', secret: 'hcp', version: 'latest' },
    ],
  });

  cloud.putObject(BUCKET, 'ledger.json', Buffer.from('{}'));
  await deployment.apply('-destroy');
  expect([[...cloud.resources.keys()], cloud.grants]).toEqual([['b/tf-uniform', 'b/tf-acls'], []]);
});

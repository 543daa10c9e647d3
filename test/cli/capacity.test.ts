// The commands besides `audit` read quotas when they need them, and only then.
import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { scratch } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';

const standIn = useStandIn();

function run(args, checks = '') {
  standIn.clusters = [cluster('acme/us-west1/web')];
  standIn.quotas = { 'acme/us-west1': { N2_CPUS: [96, 24] } };
  return command(args, {
    cwd: scratch({ 'parity.yaml': `version: 1\nprojects: [acme]\n${checks}` }),
    env: standIn.env,
  });
}

test('doctor tries the quotas of a matrix that needs them', async () => {
  standIn.fail(/\/regions|quotaInfos/, googleError(403, 'Denied', 'forbidden'));
  expect((await run(['doctor'])).stdout).not.toContain('compute.regions.list');
  const { stdout } = await run(['doctor'], 'checks: { headroom: warning }');
  for (const words of ['compute.regions.list', 'cloudquotas.quotas.get', 'roles/cloudquotas.viewer'])
    expect(stdout).toContain(words);
});

test('snapshot saves them for such a matrix', async () => {
  expect((await run(['snapshot'])).stdout).not.toContain('N2_CPUS');
  const { stdout } = await run(['snapshot'], 'checks: { headroom: info }');
  expect(Object.keys(JSON.parse(stdout).compute.quotas)).toEqual(['acme/us-west1']);
});

test('list reads them for reachable_nodes', async () => {
  const { stdout } = await run(['list', 'pools', '--columns=reachable_nodes', '--format=json']);
  expect(JSON.parse(stdout)).toMatchObject([{ pool: 'main', reachable_nodes: 12 }]);
});

test('list says when support ends, and doctor passes its probes for what is not there', async () => {
  const { stdout } = await run(['list', 'clusters', '--columns=end_of_support', '--format=json']);
  expect(JSON.parse(stdout)).toMatchObject([{ end_of_support: '2040-01-31' }]);
  expect((await run(['doctor'], 'checks: { headroom: warning }')).stdout).toContain('can be read too');
  standIn.fail(
    /listErrors|UpgradeInfo|subnetworks|compute\/v1\/projects\/acme(?:\?|$)/,
    googleError(403, 'Denied', 'forbidden'),
  );
  const refused = (await run(['doctor'], 'checks: { headroom: warning }')).stdout;
  for (const permission of ['instanceGroupManagers.get', 'clusters.get', 'subnetworks.list', 'projects.get'])
    expect(refused).toContain(permission);
});

test('compare and the demo end with whether the second could take over', async () => {
  standIn.clusters = ['web', 'api'].map((name, at) => cluster(`acme/${['us-east1', 'us-west1'][at]}/${name}`));
  standIn.quotas = { 'acme/us-west1': { N2_CPUS: [96, 24] } };
  const { stdout } = await command(['compare', 'acme/us-east1/web', 'acme/us-west1/api'], {
    cwd: scratch(),
    env: standIn.env,
  });
  expect(stdout).toMatch(/Could api take over from web\?\n.*Yes\.\n.*No\. .*18 nodes.*12 nodes.*N2_CPUS is 96/);
  expect((await command(['demo'])).stdout).toMatch(
    /Could standby take over from primary\?\n.*Yes\.\n.*No\. .*N2_CPUS is 96/,
  );
});

import { describe, expect, test } from 'vitest';
import { auditOf, gist, reportOf, useStandIn } from '../support/audits.ts';
import { cluster, withConfig, withPool } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { planOf } from '../support/states.ts';

const WEB = 'acme/us-west1/web';
const ON = 'projects: [acme]\nchecks: { headroom: warning }';
const NINETY = { autoscaling: { maxNodeCount: 30 } };
const big = () => withPool(WEB, NINETY);

describe('quotas from Google', () => {
  const standIn = useStandIn();
  const audit = (matrix) => reportOf({ matrix, env: standIn.env });

  test('quotas take one call a project, and only when they are asked for', async () => {
    standIn.clusters = [big(), withConfig('acme/us-east1/new', { machineType: 'n4-standard-8' })];
    standIn.quotas = { 'acme/us-west1': { N2_CPUS: [96, 24] } };
    standIn.familyLimits = { N4: 24 };
    await audit('projects: [acme]');
    await audit('projects: [acme]\nchecks: { headroom: "off", health: warning }');
    expect(standIn.count(/regions|quotaInfos|subnetworks|machineTypes/)).toBe(0);
    expect(gist(await audit(ON))).toEqual(['headroom new/main CPUS_PER_VM_FAMILY', 'headroom web/main N2_CPUS']);
    expect([standIn.count(/\/regions/), standIn.count(/quotaInfos/)]).toEqual([1, 1]);
  });

  test.each([
    [/\/regions/, 'compute.regions.list'],
    [/quotaInfos/, 'cloudquotas.quotas.get'],
  ])('a refusal of %s is a blind spot that names the permission', async (path, permission) => {
    standIn.clusters = [withConfig(WEB, { machineType: 'n4-standard-8' })];
    standIn.fail(path, googleError(403, 'Permission denied', 'forbidden'));
    const { blind_spots: spots } = await audit(ON);
    expect(spots).toHaveLength(1);
    expect(JSON.stringify(spots)).toContain(permission);
  });

  test("a plan's new cluster is judged by the quotas of its own region", async () => {
    standIn.clusters = [cluster(WEB)];
    standIn.quotas = { 'acme/us-east1': { N2_CPUS: 96 } };
    const plans = [planOf(undefined, withPool('acme/us-east1/standby', NINETY))];
    const { findings } = await reportOf({ matrix: ON, plans, env: standIn.env });
    expect(findings.filter(({ kind }) => kind !== 'plan')).toMatchObject([
      { kind: 'headroom', introduced: true, reachable: 12 },
    ]);
  });

  test('a finding is fixed when the quota is raised, and not when it cannot be read', async () => {
    standIn.clusters = [big()];
    standIn.quotas = { 'acme/us-west1': { N2_CPUS: [96, 24] } };
    const [finding] = (await audit(ON)).findings;
    const resolution = async () => (await auditOf({ matrix: ON, env: standIn.env })).checked.resolution(finding);
    standIn.quotas = {};
    expect(await resolution()).toBe('fixed');
    standIn.fail(/\/regions/, googleError(403, 'Permission denied', 'forbidden'));
    expect(await resolution()).toBe('unread');
    const unasked = await auditOf({ matrix: 'projects: [acme]', env: standIn.env });
    expect(unasked.checked.resolution(finding)).toBe('no longer audited');
  });
});

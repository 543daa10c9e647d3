import { describe, expect, test } from 'vitest';
import { gist, gistOf, reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { A, B } from '../support/pairs.ts';
import { stateOf } from '../support/states.ts';
import { group } from '../support/trio.ts';

describe("auto-provisioning's defaults", () => {
  const DEFAULTS = 'cluster_autoscaling.auto_provisioning_defaults';
  const USUAL = {
    imageType: 'COS_CONTAINERD',
    management: { autoRepair: true, autoUpgrade: true },
    oauthScopes: [
      'devstorage.read_only',
      'logging.write',
      'monitoring',
      'service.management.readonly',
      'servicecontrol',
      'trace.append',
    ],
  };
  const giving = (serviceAccount) => ({
    autoscaling: { autoprovisioningNodePoolDefaults: { ...USUAL, serviceAccount } },
  });

  test.each([
    [giving('default'), []],
    [giving('nodes@acme.iam.gserviceaccount.com'), [`divergence b ${DEFAULTS}.service_account (peers)`]],
  ])('are compared while it is off, and none are the usual ones: %#', async (changes, found) => {
    const live = [cluster(A), cluster(B, changes)];
    expect(await gistOf({ live, states: stateOf(live), matrix: group(`same: all, reference: ${A}`) })).toEqual(found);
  });

  test.each([
    [`expect: { ${DEFAULTS}.service_account: { not: default } }`, ['divergence a/nap-1 service_account (matrix)']],
    ['pools: { expect: { service_account: { not: default } } }', ['divergence a/nap-1 service_account (matrix)']],
    ['pools: { expect: { spot: false } }', []],
  ])('reach the pools that GKE made with them: %s', async (rules, found) => {
    const made = { autoscaling: { autoprovisioned: true }, config: { serviceAccount: 'default', spot: true } };
    const live = [cluster(A, { ...giving('nodes@acme.iam.gserviceaccount.com'), pools: { 'nap-1': made } })];
    const report = await reportOf({ live, matrix: `baseline: { ${rules} }` });
    expect([gist(report), report.findings.filter(({ fix }) => fix)]).toEqual([found, []]);
  });
});

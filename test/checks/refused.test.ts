import { expect, test } from 'vitest';
import { gistOf } from '../support/audits.ts';
import { cluster, withConfig, withPool } from '../support/clusters.ts';
import { planOf } from '../support/states.ts';

const WEB = 'acme/us-west1/web';
const N4 = { machineType: 'n4-standard-8' };
const OFF = { management: { autoUpgrade: undefined } };
const NO_CHANNEL = { releaseChannel: undefined };
const planned = (before, after, edit = () => {}) => {
  const plan = planOf(before, after);
  edit(plan.resource_changes.find(({ type }) => type === 'google_container_cluster').change);
  return gistOf({ live: [before], plans: [plan], matrix: 'projects: [acme]' });
};

test.each([
  [cluster(WEB), withConfig(WEB, N4), 'boot disk'],
  [cluster(WEB), withConfig(WEB, { ...N4, diskType: 'hyperdisk-balanced' })],
  [cluster(WEB), withPool(WEB, { version: '1.35.0-gke.100' }), 'version'],
  [cluster(WEB), withPool(WEB, { version: '1.32.0-gke.100' })],
  [cluster(WEB), withPool(WEB, OFF), 'auto-upgrade'],
  [cluster(WEB, NO_CHANNEL), withPool(WEB, OFF, NO_CHANNEL)],
  [withConfig(WEB, N4), withConfig(WEB, { ...N4, diskSizeGb: 200 })],
])('case %#', async (before, after, subject) => {
  expect(await planned(before, after)).toEqual(subject ? [`refused web/main ${subject}`] : []);
});

test('a control plane cannot skip a minor version, or leave a pool too far behind', async () => {
  const upgraded = (live, version) =>
    planned(live, live, (change) => {
      change.actions = ['update'];
      change.after = { ...change.after, min_master_version: version };
    });
  expect(await upgraded(cluster(WEB), '1.35')).toEqual([]);
  expect(await upgraded(cluster(WEB), '1.36')).toEqual(['refused web version']);
  expect(await upgraded(withPool(WEB, { version: '1.32.1-gke.1' }), '1.35')).toEqual(['refused web/main version']);
});

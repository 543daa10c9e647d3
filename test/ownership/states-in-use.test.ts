import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { audit } from '../../shared/app/audit.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { gist, gistOf, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const [A, B, ELSEWHERE] = ['acme/us-east1/a', 'acme/us-west1/b', 'other/us-west1/c'];
const copy = (serial, ...clusters) => stateOf(clusters, { lineage: 'one', serial });
const passedOver = ({ skipped }) => skipped.filter(({ code }) => code === 'passed-over');

describe('states of one lineage', () => {
  test('the half of a split state that has the lower serial still owns its cluster', async () => {
    const report = await reportOf({
      live: [withConfig(A, { spot: true }), cluster(B)],
      states: [copy(1, cluster(A)), copy(2, cluster(B))],
    });
    expect(gist(report)).toEqual(['divergence a/main spot (state)']);
    expect(report).toMatchObject({ coverage: { states: 2 }, skipped: [] });
  });

  test('a backup neither excuses drift nor has missing resources, and is named', async () => {
    const drifted = withConfig(A, { spot: true });
    const report = await reportOf({ live: [drifted], states: [copy(1, drifted, cluster(B)), copy(2, cluster(A))] });
    expect(gist(report)).toEqual(['divergence a/main spot (state)']);
    expect(passedOver(report)).toMatchObject([
      { source: expect.stringMatching(/0\.json$/), reason: expect.stringContaining(B) },
    ]);
  });

  test('of two older copies the newer counts', async () => {
    const drifted = withConfig(A, { spot: true });
    const states = [copy(1, drifted), copy(2, cluster(A)), copy(3, cluster(B))];
    expect(await gistOf({ live: [drifted, cluster(B)], states })).toEqual(['divergence a/main spot (state)']);
  });

  test('a backup does not conflict with the state that a cluster has moved to', async () => {
    const states = [copy(1, cluster(A), cluster(B)), copy(2, cluster(B)), stateOf(cluster(A))];
    expect(await gistOf({ live: [cluster(A), cluster(B)], states })).toEqual([]);
  });

  test.each([
    ['is audited while its cluster is live', withConfig(ELSEWHERE, { spot: true }), ['divergence c/main spot (state)']],
    ['is left out once it is not', cluster('other/us-west1/unrelated'), []],
  ])('a project that only an older copy names %s', async (_case, there, found) => {
    standIn.clusters = [cluster(A), there];
    expect(await gistOf({ states: [copy(1, cluster(ELSEWHERE)), copy(2, cluster(A))], env: standIn.env })).toEqual(
      found,
    );
  });
});

test('a cluster outside the watched projects is named', async () => {
  const report = await reportOf({
    live: [cluster(A)],
    states: stateOf([cluster(A), cluster(ELSEWHERE)]),
    projects: ['acme'],
  });
  expect(report).toMatchObject({ status: 'clean', skipped: [{ source: `cluster ${ELSEWHERE}`, code: 'passed-over' }] });
});

test.each([
  ['among other states is passed over', '*.tfstate', 'clean', 1],
  ['that is named alone is a blind spot', 'empty.tfstate', 'incomplete', 0],
])('an empty file %s', async (_case, glob, status, named) => {
  const folder = scratch({ 'empty.tfstate': '', 'gke.tfstate': stateOf(cluster(A)), 'live.json': [cluster(A)] });
  const { report } = await audit(runAt(), NO_MATRIX, {
    states: [join(folder, glob)],
    live: [join(folder, 'live.json')],
  });
  expect([report.status, passedOver(report).length]).toEqual([status, named]);
});

test.each([
  ['managed', ['unmanaged b']],
  ['data', ['unmanaged a', 'unmanaged b']],
])("Composer's %s resource leaves unmanaged only %j", async (mode, found) => {
  const attributes = { config: [{ gke_cluster: 'projects/acme/locations/us-east1/clusters/a' }] };
  const resources = [{ mode, type: 'google_composer_environment', name: 'etl', instances: [{ attributes }] }];
  expect(await gistOf({ live: [cluster(A), cluster(B)], states: stateOf([], { resources }) })).toEqual(found);
});

test('after an upgrade by GKE, a finding shows the version that the state holds', async () => {
  const live = [cluster(A, { currentMasterVersion: '1.35.0-gke.5' })];
  const matrix = 'groups: { g: { select: {}, expect: { minor_version: 1.34 } } }';
  const { findings } = await reportOf({ live, states: stateOf(cluster(A)), matrix });
  expect(findings).toMatchObject([{ live: '1.35', state: '1.34', advice: expect.stringContaining('upgraded after') }]);
});

// google_gke_hub_membership registers a cluster to a fleet without a change to the cluster's own record.
import { expect, test } from 'vitest';
import { gistOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';

const WEB = 'acme/us-central1/web';
const DRIFT = ['divergence web fleet.project (state)'];
const inFleet = (project, more) =>
  cluster(WEB, { ...(project && { fleet: { project, preRegistered: true } }), ...more });

function membership(project, { name = 'web', mode = 'managed', deposed } = {}) {
  const resource_link = `//container.googleapis.com/projects/acme/locations/us-central1/clusters/${name}`;
  const attributes = { project, endpoint: [{ gke_cluster: [{ resource_link }] }] };
  return { mode, type: 'google_gke_hub_membership', name, instances: [{ attributes, deposed }] };
}

function stateWith(recorded, ...resources) {
  const state = stateOf(inFleet());
  state.resources[0].instances[0].attributes.fleet = recorded ? [{ project: recorded, membership_type: '' }] : [];
  return { ...state, resources: [...state.resources, ...resources] };
}

test.each([
  ['registered by its membership', undefined, membership('hub'), 'hub', []],
  ['moved by its membership', 'old-hub', membership('hub'), 'hub', []],
  ['registered by its membership, with a number that tells no project', undefined, membership('hub'), '987654321', []],
  ['registered by hand', undefined, undefined, 'hub', DRIFT],
  ["registered by hand, beside another's membership", undefined, membership('hub', { name: 'db' }), 'hub', DRIFT],
  ['registered by hand, and read by a data source', undefined, membership('hub', { mode: 'data' }), 'hub', DRIFT],
  ['registered by hand, with a deposed membership', undefined, membership('hub', { deposed: 'a1' }), 'hub', DRIFT],
  ['unregistered by hand', undefined, membership('hub'), undefined, DRIFT],
  ['unregistered by hand after a refresh', 'hub', membership('hub'), undefined, DRIFT],
  ['moved by hand', undefined, membership('hub'), 'other', DRIFT],
  ['moved by hand from one number to another', '987654321', membership('hub'), '123456789', DRIFT],
])('a cluster that was %s', async (_how, recorded, resource, live, expected) => {
  const states = stateWith(recorded, ...(resource ? [resource] : []));
  expect(await gistOf({ live: [inFleet(live)], states })).toEqual(expected);
});

test('a number that the audit knows is held to the membership', async () => {
  const live = [
    inFleet('555555555', {
      selfLink: 'https://container.googleapis.com/v1/projects/555555555/locations/us-central1/clusters/web',
    }),
  ];
  expect(await gistOf({ live, states: stateWith(undefined, membership('acme')) })).toEqual([]);
  expect(await gistOf({ live, states: stateWith(undefined, membership('hub')) })).toEqual(DRIFT);
});

test('a membership in another state counts, and excuses no other setting', async () => {
  const states = [stateWith(), { version: 4, lineage: 'hub', resources: [membership('hub')] }];
  const live = [inFleet('hub', { legacyAbac: { enabled: true } })];
  expect(await gistOf({ live, states })).toEqual(['divergence web enable_legacy_abac (state)']);
});

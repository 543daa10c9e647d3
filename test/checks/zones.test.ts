import { expect, test } from 'vitest';
import { reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';

const names = ['a', 'b', 'c', 'f'].map((letter) => `us-central1-${letter}`);
const resource = (module, mode, type, attributes) => ({ module, mode, type, name: 'all', instances: [{ attributes }] });

test.each([
  ['module.web', names, 0],
  ['module.web', ['other'], 1],
  ['module.other', names, 1],
])('a list of zones, where %s shuffles %j', async (module, input, notes) => {
  const live = cluster('acme/us-central1/web');
  const states = stateOf(live);
  states.resources.push(
    resource('module.web', 'data', 'google_compute_zones', { names }),
    resource(module, 'managed', 'random_shuffle', { input }),
  );
  const { findings } = await reportOf({ live: [live], states });
  expect(findings.filter(({ kind }) => kind === 'zones')).toHaveLength(notes);
});

// The product's table against a plain model of it, on made-up fleets. FLEETS=20000 tries more.
import { expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { runChecks } from '../../shared/audit/run-checks.ts';
import { divergence } from '../../shared/checks/divergence/index.ts';
import { NOW } from '../support/audits.ts';
import { seeds } from '../support/seeded.ts';
import { clustersOf, madeUp, recordsOf, rulesOf, SETTINGS, uniformly } from './fleets.ts';
import { outcomesOf } from './model.ts';

const FLEETS = seeds(SETTINGS.length / 2);
const IN_ONE_AUDIT = 100;

const turned = (items) => items.toReversed();

/** Each fleet's findings against peers, waived or not. */
function audit(fleets, { order = (items) => items, settled, ...options } = {}) {
  const rules = fleets.map((fleet) => rulesOf(fleet, options));
  const groups = Object.assign({}, ...rules.map((each) => each.groups));
  for (const group of Object.values(groups)) group.clusters = order(group.clusters);
  const matrix = {
    version: 1,
    groups,
    baseline: { overrides: Object.assign({}, ...rules.map(({ forbidden }) => forbidden)) },
    rollouts: order(rules.flatMap(({ rollouts }) => rollouts)),
    waivers: order(rules.flatMap(({ waivers }) => waivers)),
  };
  const clusters = order(fleets.flatMap(clustersOf)).map((cluster) => ({ ...cluster, pools: order(cluster.pools) }));
  const snapshot = {
    projects: fleets.flatMap((fleet) => fleet.clusters.map(({ id }) => id.split('/')[0])),
    listedWhole: clusters.map(({ project }) => project),
    projectIds: {},
    clusters,
    compute: { zones: {}, machineTypes: {}, machineTypeZones: [] },
    blindSpots: [],
    skipped: [],
  };
  const states = { given: true, read: [{ source: 'state', resources: fleets.flatMap(recordsOf) }], blindSpots: [] };
  const inputs = { snapshot, states, matrix: parseMatrix(JSON.stringify(matrix), 'parity.json'), now: NOW };
  const before =
    settled && new Map(fleets.flatMap((fleet) => clustersOf(uniformly(fleet, settled))).map((each) => [each.id, each]));
  const { findings, waived } = runChecks([divergence], {
    ...inputs,
    earlier: before && (() => [{ clusters: before }]),
  });
  const found = [...findings, ...waived].filter(({ against }) => against.includes('peers'));
  return fleets.map(({ seed }) => found.filter(({ group }) => group === `f${seed}`));
}

/** The findings in the model's words. */
function worded(fleet, findings, expected = []) {
  const kindOf = (id, name) =>
    fleet.clusters.find((each) => each.id === id).pools.find((pool) => pool.name.startsWith(name)).kind;
  const lines = findings.flatMap(({ cluster, pool, subject, attribute, keys, values, message, against }) => {
    const level = (cluster ? pool : subject) ? 'pool' : 'cluster';
    let columns = keys?.map((key) => `${level}:${attribute}.${key}`) ?? [`${level}:${attribute}`];
    if (/maintenance_policy\.(?:daily|recurring)/.test(attribute)) columns = ['cluster:window'];
    if (attribute === 'pools') columns = ['pools'];
    if (!cluster) {
      const [project, location, name, base] = Object.keys(values)[0].split('/');
      return columns.map((column) => `tied ${base ? kindOf(`${project}/${location}/${name}`, base) : ''} ${column}`);
    }
    const doubt = message.includes('of what was read') && !/^pools$|\.[ab]$/.test(columns[0]) ? ' ?' : '';
    const said = columns.map(
      (column) => `differs ${cluster.split('/')[2]}/${pool ? kindOf(cluster, pool) : ''} ${column}${doubt}`,
    );
    // A finding's keys have those that drifted too. Only `a` ever drifts.
    const mayBeDrift = (line) => said.length > 1 && against.includes('state') && line.endsWith('.a');
    return said.filter((line) => !mayBeDrift(line) || expected.includes(line));
  });
  return [...new Set(lines)].sort();
}

function* batches(count, options) {
  for (let first = 1; first <= count; first += IN_ONE_AUDIT)
    yield Array.from({ length: IN_ONE_AUDIT }, (_item, at) => madeUp(first + at, options));
}

test('the product and the model agree, in any order of the input', () => {
  const told = { differs: 0, tied: 0 };
  for (const fleets of batches(FLEETS)) {
    const [found, reversed] = [audit(fleets), audit(fleets, { order: turned })];
    for (const [at, fleet] of fleets.entries()) {
      const expected = outcomesOf(fleet);
      for (const line of expected) told[line.split(' ')[0]]++;
      // A finding on a map has one message for all its keys, so the model's doubt about one key cannot be seen in it.
      const withoutDoubtOfKeys = expected.map((line) => line.replace(/(?<=\.[ab]) \?$/, ''));
      expect(worded(fleet, found[at], withoutDoubtOfKeys), `seed ${fleet.seed}`).toEqual(withoutDoubtOfKeys.sort());
      expect(reversed[at], `seed ${fleet.seed}`).toEqual(found[at]);
      for (const { message, fix } of found[at].filter(({ against }) => against.join() === 'peers'))
        expect(message.includes('of what was read') && fix, `seed ${fleet.seed}`).toBeFalsy();
    }
  }
  expect(Math.min(told.differs, told.tied)).toBeGreaterThan(FLEETS / 2);
});

test('while a settled value is known, only whoever has left it is blamed', () => {
  let unlikeTheVote = 0;
  for (const fleets of batches(FLEETS / 2)) {
    const found = audit(fleets, { settled: 'v0' });
    for (const [at, fleet] of fleets.entries()) {
      const expected = outcomesOf(fleet, 'v0').map((line) => line.replace(/(?<=\.[ab]) \?$/, ''));
      if (String(outcomesOf(fleet)) !== String(outcomesOf(fleet, 'v0'))) unlikeTheVote++;
      expect(worded(fleet, found[at], expected), `seed ${fleet.seed}`).toEqual(expected.sort());
    }
  }
  expect(unlikeTheVote).toBeGreaterThan(FLEETS / 8);
});

test('a role never makes an audit weaker than no role', () => {
  for (const fleets of batches(FLEETS / 2, { rolesMayPair: false })) {
    const [plain, inRole] = [audit(fleets), audit(fleets, { hasRole: true })];
    for (const [at, fleet] of fleets.entries()) {
      const [without, within] = [plain[at], inRole[at]].map((findings) => worded(fleet, findings));
      // A role may pair two pools that names leave over. What told them apart is then found in their settings.
      const hasPaired = within.some((line) => line.includes('resource_manager_tags.team'));
      expect(hasPaired ? [] : without.filter((line) => !within.includes(line)), `seed ${fleet.seed}`).toEqual([]);
    }
  }
});

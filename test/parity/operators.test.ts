// For every attribute and every operator that it takes, some fleet breaks the rule, and `not` gives the opposite verdict.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CATALOGUE } from '../../shared/attributes/catalogue.ts';
import { holds } from '../../shared/parity/operators.ts';
import { knownValuesOf } from '../../shared/gke/known-values.ts';
import { expectationsOf, OPERATORS } from '../../shared/matrix/attributes.ts';
import { gistOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';

const GIB = 2 ** 30;
const SEEDED = { seed: 20_270_104, numRuns: 4 };
const twoNumbers = fc.tuple(fc.integer({ min: 11, max: 40 }), fc.integer({ min: 41, max: 90 }));

/** The value number `n` of a field, as the model holds it and as the matrix writes it. Larger numbers give larger values. */
function sample(field, n, isSecond) {
  const same = (value) => ({ held: value, written: value });
  const words = knownValuesOf(field)?.values.filter((word) => !/UNSPECIFIED|UNKNOWN|^ALL_OBJECTS/.test(word));
  switch (field.type) {
    case 'flag':
      return { held: isSecond || undefined, written: isSecond };
    case 'number':
    case 'cores':
      return same(n);
    case 'bytes':
      return { held: n * GIB, written: `${n}Gi` };
    case 'duration':
      return { held: `${n * 60}s`, written: `${n}m` };
    case 'version':
      return same(`1.${n}`);
    case 'date':
      return same(`20${n}-01-01`);
    case 'time':
      return same(new Date(Date.UTC(2027, 0, 1, 0, n)).toISOString());
    case 'list':
      return same([`item-${n}`]);
    case 'scopes':
      return same([`https://www.googleapis.com/auth/scope-${n}`]);
    case 'map':
      return same({ [field.hiddenExcept?.[0] ?? 'key']: `value-${n}` });
    case 'block':
    case 'blocks': {
      const child = field.children.find(({ type }) => type !== 'flag') ?? field.children[0];
      const { held = false, written } = sample(child, n, isSecond);
      return { held: [{ [child.key]: held }], written: [{ [child.key]: written }] };
    }
    default:
      if (field.path === 'architecture') return same(isSecond ? 'arm64' : 'amd64');
      return same(words?.length > 1 ? words[Number(isSecond)] : `word-${n}`);
  }
}

/** Undefined if the attribute does not take the operator. */
function verdict(attribute, rule, value) {
  const mistakes = [];
  const reading = { level: attribute.level, inOverride: false, complain: (message) => mistakes.push(message) };
  const [expectation] = expectationsOf({ [attribute.path]: rule }, reading);
  if (mistakes.length === 0) return expectation.tests.every((each) => holds({ attribute }, each, value));
  expect(mistakes[0]).toMatch(/^"\w+" needs .* which .* is not$/);
  return undefined;
}

/** Each rule with a value that meets it, and one that breaks it. */
function casesFor(low, high) {
  const glob = `${[low.written].flat()[0]}`.replace(/.$/, '[$&]');
  return {
    equals: [{ equals: low.written }, low, high],
    min: [{ min: high.written }, high, low],
    max: [{ max: low.written }, low, high],
    one_of: [{ one_of: [low.written] }, low, high],
    not: [{ not: low.written }, high, low],
    matches: [{ matches: glob }, low, high],
    includes: [{ includes: low.written }, low, high],
  };
}

test('every operator can fail on every attribute, and `not` gives the opposite verdict', () => {
  const tried = new Set();
  fc.assert(
    fc.property(twoNumbers, ([a, b]) => {
      for (const attribute of [...CATALOGUE.cluster.attributes, ...CATALOGUE.pool.attributes]) {
        const cases = casesFor(sample(attribute, a, false), sample(attribute, b, true));
        for (const operator of OPERATORS) {
          const [rule, good, bad] = cases[operator];
          if (verdict(attribute, rule, good.held) === undefined) continue;
          const verdicts = [rule, { not: rule }].flatMap((each) =>
            [good, bad].map(({ held }) => verdict(attribute, each, held)),
          );
          expect(verdicts, `${attribute.path} ${JSON.stringify(rule)}`).toEqual([true, false, false, true]);
          tried.add(operator);
        }
      }
    }),
    SEEDED,
  );
  expect([...tried].sort()).toEqual(OPERATORS.toSorted());
});

/** One attribute of each type that a pool has, with the API's form of a value. */
const THROUGH_AN_AUDIT = {
  spot: (n) => [{ config: { spot: n > 40 } }, n > 40],
  disk_size_gb: (n) => [{ config: { diskSizeGb: n } }, n],
  min_cpu_platform: (n) => [{ config: { minCpuPlatform: `cpu-${n}` } }, `cpu-${n}`],
  'labels.team': (n) => [{ config: { labels: { team: `team-${n}` } } }, `team-${n}`],
  node_group: (n) => [{ config: { nodeGroup: `group-${n}` } }, `group-${n}`],
  max_run_duration: (n) => [{ config: { maxRunDuration: `${n * 60}s` } }, `${n}m`],
  version: (n) => [{ version: `1.${n}` }, `1.${n}`],
  memory: (n) => [{ config: { machineType: `custom-16-${n * 1024}` } }, `${n}Gi`],
  tags: (n) => [{ config: { tags: [`tag-${n}`] } }, [`tag-${n}`]],
  oauth_scopes: (n) => [{ config: { oauthScopes: [`s${n}`] } }, [`https://www.googleapis.com/auth/s${n}`]],
  labels: (n) => [{ config: { labels: { team: `team-${n}` } } }, { team: `team-${n}` }],
  taint: (n) => [{ config: { taints: [{ key: `key-${n}`, effect: 'NO_SCHEDULE' }] } }, [`key-${n}:NoSchedule`]],
};

test.each(Object.keys(THROUGH_AN_AUDIT))('an audit gives those verdicts for %s', async (name) => {
  const [[a, b]] = fc.sample(twoNumbers, { ...SEEDED, numRuns: 1 });
  const [low, high] = [a, b].map((n) => {
    const [changes, written] = THROUGH_AN_AUDIT[name](n);
    return { changes, written };
  });
  const takes = (rule) => {
    const mistakes = [];
    expectationsOf({ [name]: rule }, { level: 'pool', complain: (message) => mistakes.push(message) });
    return mistakes.length === 0;
  };
  // Each rule gets a role, with a pool that meets it and a pool that breaks it. Its `not` gets another.
  const [pools, roles, breaking] = [{}, {}, []];
  for (const [operator, [rule, good, bad]] of Object.entries(casesFor(low, high)).filter(([, [each]]) => takes(each))) {
    const plain = operator.replace('_', '');
    Object.assign(pools, { [`${plain}-good`]: good.changes, [`${plain}-bad`]: bad.changes });
    Object.assign(pools, { [`no${plain}-good`]: good.changes, [`no${plain}-bad`]: bad.changes });
    roles[plain] = { match: `${plain}-*`, expect: { [name]: rule } };
    roles[`no${plain}`] = { match: `no${plain}-*`, expect: { [name]: { not: rule } } };
    breaking.push(`${plain}-bad`, `no${plain}-good`);
  }
  const matrix = `checks: { health: info }\ngroups: { g: { select: {}, pools: ${JSON.stringify(roles)} } }`;
  const found = await gistOf({ live: [cluster('acme/us-east1/web', { pools })], matrix, dumps: {} });
  expect(found).toEqual(breaking.map((pool) => `divergence web/${pool} ${name} (matrix)`).sort());
});

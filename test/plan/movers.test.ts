// A plan shows who moves, with no store.
import { expect, test } from 'vitest';
import { gist, reportOf } from '../support/audits.ts';
import { withConfig } from '../support/clusters.ts';
import { planOf } from '../support/states.ts';

const NAMES = ['dev', 'staging', 'east', 'west'];
const TYPES = { A: 'n2-standard-8', B: 'n2-highmem-8', C: 'e2-medium' };
const PROMOTION = 'promotion: { order: [dev, staging] }';

/** Each letter is one cluster's machine type. */
function judged(before, after, rules = '') {
  const [was, willBe] = [before, after].map((letters) =>
    Array.from(letters, (letter, at) => withConfig(`acme/us-east1/${NAMES[at]}`, { machineType: TYPES[letter] })),
  );
  const plans = was.flatMap((each, at) => (before[at] === after[at] ? [] : planOf(each, willBe[at])));
  return reportOf({ live: was, plans, matrix: `groups: { g: { select: {}, same: all, ${rules} } }` });
}

const failing = async (...plan) =>
  gist(await judged(...plan)).map((line) => line.split(/[ /]/, 2).join(' ').replace('divergence ', ''));

test.each([
  ['AAAA', 'BBBA', ['dev', 'east', 'staging']],
  ['AA', 'AB', ['staging']],
  ['BAA', 'BBA', ['staging']],
  ['BBA', 'BBB', []],
])('from %s to %s, it is %j that differ', async (before, after, blamed) => {
  expect(await failing(before, after)).toEqual(blamed);
});

test.each([
  ['AAAA', 'BAAA', []],
  ['BAAA', 'BBAA', []],
  ['BBAA', 'BBBA', []],
  ['BBBA', 'BBBB', []],
  ['BBAA', 'CBAA', []],
  ['CBAA', 'CBBA', []],
  ['BBAA', 'BAAA', []],
  ['AAAA', 'ABAA', ['staging']],
  ['BAAA', 'BCAA', ['staging']],
  ['BAAA', 'BABA', ['rollout group:g']],
])('with a promotion, from %s to %s fails on %j', async (before, after, blamed) => {
  expect(await failing(before, after, PROMOTION)).toEqual(blamed);
});

test.each([
  ['a tie', 'AB', 'AC', ''],
  ['a reference', 'AA', 'BA', 'reference: acme/us-east1/dev'],
])('the finding for %s names the resource that the plan changes', async (_case, before, after, rules) => {
  const { findings } = await judged(before, after, rules);
  expect(findings.filter(({ kind }) => kind === 'divergence')).toMatchObject([
    {
      introduced: true,
      terraform: { address: 'google_container_node_pool.main', source: expect.stringContaining('plans/0') },
    },
  ]);
});

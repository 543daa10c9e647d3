// What fails a plan, what it resolves, and how the comment says so.
import { describe, expect, test } from 'vitest';
import { renderMarkdown } from '../../shared/report/markdown.ts';
import { narrowed } from '../../shared/report/narrow.ts';
import { render } from '../../shared/report/render.ts';
import { auditOf, gist, gistOf, reportOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { planOf, stateOf } from '../support/states.ts';
import { planFor, POOL, poolChange, WEB } from './support.ts';

const IDS = ['acme/us-central1/canary', 'acme/us-east1/east', 'acme/us-west1/west'];
const BIG = { machineType: 'n2-highmem-8' };
const EXPECTS =
  'groups: { g: { select: { names: "*" }, pools: { main: { match: "*", expect: { machine_type: n2-standard-8 } } } } }';

describe('a member of a group', () => {
  const live = IDS.map((id) => cluster(id, { resourceLabels: { fleet: 'edge' } }));
  const matrix = 'groups: { edge: { select: { labels: { fleet: edge } } } }';
  const waivers = (id) => `${matrix}\nwaivers: [{ kind: missing, cluster: ${id}, reason: Decommissioned }]`;

  test('that is destroyed is missing, unless a waiver names it', async () => {
    const plans = planFor([live[2], undefined]);
    expect(await gistOf({ live, plans, matrix })).toEqual(['missing west']);
    expect(await gistOf({ live, plans, matrix: waivers(IDS[2]) })).toEqual([]);
    expect(await gistOf({ live, plans, matrix: waivers(IDS[1]) })).toEqual(['missing west']);
  });

  test('that is destroyed can be waived by its label', async () => {
    expect(await gistOf({ live, plans: planFor([live[2], undefined]), matrix: waivers('fleet=edge') })).toEqual([]);
  });

  test('that is destroyed counts in each of its groups', async () => {
    const three = 'groups: { quiet: { select: {}, severity: info }, edge: { select: {} }, prod: { select: {} } }';
    const audit = await auditOf({ live, plans: planFor([live[2], undefined]), matrix: three });
    expect(gist(narrowed(audit, { group: 'prod' }).report)).toEqual(['missing west']);
  });

  test('that a shifted count builds again is replaced, and the one that it passes over is deleted', async () => {
    const plans = planFor([live[1], undefined], [live[2], undefined]);
    const [east, west] = plans.resource_changes.filter(({ type }) => type !== POOL);
    Object.assign(east.change, { actions: ['delete', 'create'], after: west.change.before });
    const { findings } = await reportOf({ live, plans });
    expect(findings.filter((each) => 'nodes' in each).map(({ cluster: id, subject }) => [id, subject])).toEqual([
      [IDS[1], 'deletes the cluster'],
      [IDS[2], 'replaces the cluster'],
    ]);
  });

  test('that loses its label is noted', async () => {
    const { findings } = await reportOf({ live, plans: planFor([live[2], cluster(IDS[2])]), matrix });
    expect(findings).toMatchObject([{ kind: 'plan', cluster: IDS[2], subject: 'takes a cluster out of its group' }]);
  });
});

describe('a rollout', () => {
  const matrix = `groups: { edge: { select: { names: "*" }, same: all } }
rollouts:
  - { name: bigger, group: edge, pool: main, from: { machine_type: n2-standard-8 }, to: { machine_type: n2-highmem-8 },
      order: [canary, "*"], by: 2027-01-15 }`;
  const LATE = Date.parse('2027-02-01');

  test.each([
    ['the first wave', [], 0, undefined, 'clean'],
    ['the second wave after the first', [0], 1, undefined, 'clean'],
    ['the second wave before the first', [], 1, undefined, 'diverged'],
    ['the first wave, after another has gone ahead', [1], 0, undefined, 'clean'],
    ['one more ahead of its turn', [1], 2, undefined, 'diverged'],
    ['the first wave, overdue', [], 0, LATE, 'clean'],
    ['the second wave before the first, overdue', [], 1, LATE, 'diverged'],
  ])('%s', async (_case, done, moved, now, status) => {
    const live = IDS.map((id, at) => withConfig(id, done.includes(at) ? BIG : {}));
    const plans = planFor([live[moved], withConfig(IDS[moved], BIG)]);
    expect((await reportOf({ live, plans, matrix, now })).status).toBe(status);
  });

  test('taking a cluster back in an overdue one fails', async () => {
    const live = IDS.map((id, at) => withConfig(id, at < 2 ? BIG : {}));
    expect(await gistOf({ live, plans: planFor([live[1], cluster(IDS[1])]), matrix, now: LATE })).toEqual([
      'rollout group:edge bigger',
    ]);
  });
});

test('a second pool with an old mistake is a new mistake, and a pool under a new address is not', async () => {
  const wrong = { config: BIG };
  const live = cluster(WEB, { pools: { 'main-1a2b': wrong } });
  const judged = (pools) => gistOf({ live: [live], plans: planFor([live, cluster(WEB, { pools })]), matrix: EXPECTS });
  expect(await judged({ 'main-1a2b': wrong, 'main-0f0f': wrong })).toEqual([
    'divergence web/main-0f0f machine_type (matrix)',
  ]);
  expect(await judged({ 'main-0f0f': wrong })).toEqual([]);
});

test("a cluster's node_config changes its default pool, if it has one, even where the plan lists no pools", async () => {
  async function judged(pools) {
    const live = cluster(WEB, { pools });
    const plans = planFor([live, live]);
    const { change } = plans.resource_changes[0];
    change.actions = ['update'];
    change.after.node_config[0].machine_type = 'n2-highmem-8';
    return gistOf({ live: [live], plans, matrix: EXPECTS });
  }
  expect(await judged({ 'default-pool': {} })).toEqual(['divergence web/default-pool machine_type (matrix)']);
  expect(await judged({ main: {} })).toEqual([]);
});

test('the comment has the verdict, then what is introduced, what is resolved and which nodes go', async () => {
  const live = [cluster(IDS[0]), withConfig(IDS[1], BIG), withConfig(IDS[2], BIG)];
  const plans = planFor([live[0], withConfig(IDS[0], BIG)], [live[1], cluster(IDS[1])]);
  const audit = await auditOf({ live, plans, matrix: EXPECTS });
  const { report } = audit;
  for (const format of ['text', 'html'])
    expect(render(audit, format)).toMatch(/Resolved by this plan.*machine_type differs.*east/is);
  expect(report.resolved).toMatchObject([
    { cluster: IDS[1], attribute: 'node_config.machine_type', severity: 'critical' },
  ]);
  expect(renderMarkdown(report).match(/^(?:### |<details><summary>There).*/gm)).toEqual([
    '### GKE parity: The plan breaks parity: 1 critical, 3 notes, 1 resolved.',
    '### What this plan introduces (1)',
    '### What it resolves (1)',
    '### Nodes that it recreates or deletes (2)',
    '<details><summary>There before this plan (1)</summary>',
  ]);
});

test('a long comment keeps every part within 32,000 characters, and says what it left out', async () => {
  const report = await reportOf({
    live: [cluster(WEB)],
    plans: planFor([cluster(WEB), withConfig(WEB, BIG)]),
    matrix: EXPECTS,
  });
  const many = (finding) =>
    Array.from({ length: 500 }, (_item, at) => ({ ...finding, id: `${at}`, group: `g${at}`, pool: 'é'.repeat(300) }));
  const comment = renderMarkdown({
    ...report,
    findings: report.findings.flatMap(many),
    resolved: many(report.findings[0]),
  });
  expect(Buffer.byteLength(comment)).toBeLessThanOrEqual(32_000);
  expect(comment).toMatch(/introduces \(500\).*Critical.*did not fit.*resolves \(500\)\n\n- .*deletes \(500\)\n\n- /s);
});

describe('a file', () => {
  const plans = planFor([cluster(WEB), withConfig(WEB, BIG)]);
  const other = {
    planned_values: {},
    resource_changes: [{ address: 'a.b', mode: 'managed', type: 'a', change: { actions: ['create'] } }],
  };
  const judged = (file) => reportOf({ live: [cluster(WEB)], plans: file, matrix: EXPECTS });

  test.each([
    ['small', other],
    ['streamed', { ...other, padding: 'x'.repeat(17 * 2 ** 20) }],
  ])('with one plan to a line is read whole: %s', async (_case, first) => {
    const report = await judged(`\ufeff${JSON.stringify(first)}\r\n\r\n${JSON.stringify(plans)}\r\n`);
    expect(gist(report)).toEqual(['divergence web/main machine_type (matrix)']);
    expect(report.findings[0].terraform.source).toMatch(/json, plan 2$/);
  });

  test.each([
    ['a state', stateOf(cluster(WEB)), 'It is a state, not a plan.'],
    ['a shown state', { format_version: '1.0', values: {} }, 'It is a state, not a plan.'],
    ['a binary plan', 'PK\x03\x04', 'such as a binary plan'],
    ['a plan that errored', { ...plans, errored: true }, 'Terraform could not finish this plan.'],
    ['a log', '{"@level":"info"}\n{"@level":"info"}\n', '`terraform plan -json`'],
    ['two plans, the second cut short', `${JSON.stringify(other)}\n{"planned_values":`, 'cut short'],
  ])('that is %s is refused with the cause', async (_case, file, reason) =>
    expect(await judged(file)).toMatchObject({
      status: 'incomplete',
      blind_spots: [{ reason: expect.stringContaining(reason) }],
    }),
  );

  test('that cannot be read does not hide the next', async () =>
    expect(gist(await judged(['PK', plans]))).toEqual([
      'divergence web/main machine_type (matrix)',
      'blind unreadable',
    ]));
});

test('a cluster that is ahead of its wave may go back, and no further', async () => {
  const matrix = `groups: { edge: { select: {} } }
rollouts:
  - { name: r, group: edge, pool: main, order: [canary, "*"], by: 2027-01-15,
      from: { machine_type: n2-standard-8, spot: false }, to: { machine_type: n2-highmem-8, spot: true } }`;
  const statusOf = async (before, after) => {
    const live = [cluster(IDS[0]), withConfig(IDS[1], before)];
    return (await reportOf({ live, matrix, plans: planFor([live[1], withConfig(IDS[1], after)]) })).status;
  };
  expect(await statusOf(BIG, { ...BIG, spot: true })).toBe('diverged');
  expect(await statusOf({ ...BIG, spot: true }, BIG)).toBe('clean');
});

describe('a finding that the fleet has already', () => {
  const statusOf = async (matrix, before, after) => {
    const [live, planned] = [before, after].map((configs) => configs.map((each, at) => withConfig(IDS[at], each)));
    return (await reportOf({ live, matrix, plans: planFor(...live.map((each, at) => [each, planned[at]])) })).status;
  };
  const SAME = 'groups: { g: { select: {}, same: all } }';
  const labels = (...all) => all.map((each) => ({ labels: each }));
  const tags = (...all) => all.map((each) => ({ tags: each }));
  const disks = (...all) => all.map((diskSizeGb) => ({ diskSizeGb }));

  test.each([
    [labels({}, {}, { x: '1' }), labels({ a: '1' }, { a: '1' }, { a: '1', x: '1' }), 'clean'],
    [labels({}, {}, { x: '1' }), labels({ a: '1' }, { a: '1' }, { x: '1' }), 'diverged'],
    [labels({}, {}, { x: '1' }), labels({}, {}, { x: '2' }), 'diverged'],
    [labels({}, {}, { x: '1', y: '1' }), labels({}, {}, { x: '1' }), 'clean'],
    [labels({}, {}, { x: '1', y: '1' }), labels({}, {}, { x: '1', z: '1' }), 'diverged'],
    [tags([], [], ['x', 'y']), tags([], [], ['x']), 'clean'],
    [tags([], [], ['x']), tags(['a'], ['a'], ['a', 'x']), 'clean'],
    [tags([], [], ['x']), tags(['a'], ['a'], ['x']), 'diverged'],
    [disks(100, 100, 50), disks(200, 200, 50), 'clean'],
    [disks(100, 100, 50), disks(100, 100, 60), 'diverged'],
  ])('%j to %j is %s', async (before, after, status) => {
    expect(await statusOf(SAME, before, after)).toBe(status);
  });

  test('fails the plan if a workload then misses for other reasons', async () => {
    const matrix = 'groups: { g: { select: {}, pools: { main: { fits: { w: { cpu: 4, memory: 60Gi } } } } } }';
    expect(await statusOf(matrix, [{}], [{ machineType: 'n2-standard-4' }])).toBe('diverged');
    expect(await statusOf(matrix, [{}], [{ spot: true }])).toBe('clean');
  });

  test('passes a plan that removes one reason why a workload misses, and adds none', async () => {
    const matrix = 'groups: { g: { select: {}, pools: { main: { fits: { w: { memory: 40Gi } } } } } }';
    const taints = [{ key: 'team', value: 'ml', effect: 'NO_SCHEDULE' }];
    expect(await statusOf(matrix, [{ taints }], [{ taints, machineType: 'n2-highmem-8' }])).toBe('clean');
    expect(await statusOf(matrix, [{}], [{ taints }])).toBe('diverged');
  });
});

describe('`moved` and `removed` blocks', () => {
  const live = [cluster(WEB, { pools: { main: {}, system: {} } })];
  const states = stateOf(live);
  const byAddress = 'groups: { g: { select: {}, pools: { w: { match: { address: "*main*" } } } } }';
  const withAction = (action) => {
    const plans = planOf(live[0], live[0]);
    plans.resource_changes.find(({ type }) => type === POOL).address = `module.web.${POOL}.this["main"]`;
    Object.assign(poolChange(plans), { actions: [action] }, action === 'forget' && { after: null });
    return plans;
  };

  test('a pool that moves out of its role leaves the role empty', async () => {
    const plans = withAction('no-op');
    expect(await gistOf({ live, states, plans, matrix: byAddress })).toEqual([]);
    const pool = plans.resource_changes.find(({ type }) => type === POOL);
    Object.assign(pool, { previous_address: pool.address, address: `${POOL}.other` });
    expect(await gistOf({ live, states, plans, matrix: byAddress })).toEqual([expect.stringMatching(/^missing web/)]);
  });

  test('a pool that is forgotten is unmanaged, unless another plan takes it over or no state is audited', async () => {
    const plans = withAction('forget');
    expect(await gistOf({ live, states, plans })).toEqual(['unmanaged web/main']);
    expect(await gistOf({ live, states, plans, matrix: byAddress })).toContainEqual(expect.stringMatching(/^missing/));
    expect(await gistOf({ live, states, plans: [plans, withAction('no-op')] })).toEqual([]);
    expect(await gistOf({ live, plans })).toEqual([]);
  });

  test('so is one that is moved as it is forgotten', async () => {
    const plans = withAction('forget');
    const pool = plans.resource_changes.find(({ type }) => type === POOL);
    Object.assign(pool, { previous_address: pool.address, address: `${POOL}.other` });
    expect(await gistOf({ live, states, plans })).toEqual(['unmanaged web/main']);
  });

  test("an import in the same plan takes it over, and its cluster's `node_pool` list in another plan does not", async () => {
    const plans = withAction('forget');
    const ofCluster = planOf(live[0], live[0]);
    const imported = ofCluster.resource_changes.find(({ type }) => type === POOL);
    ofCluster.resource_changes = ofCluster.resource_changes.filter(({ type }) => type !== POOL);
    for (const side of ['before', 'after'])
      ofCluster.resource_changes[0].change[side].node_pool = [imported.change[side]];
    expect(await gistOf({ live, states, plans: [plans, ofCluster] })).toEqual(['unmanaged web/main']);
    plans.resource_changes.push({ ...imported, address: `${POOL}.imported` });
    expect(await gistOf({ live, states, plans })).toEqual([]);
  });
});

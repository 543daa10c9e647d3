import { describe, expect, test } from 'vitest';
import { waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { constant, POOL, poolChange, references, WEB, withCode } from '../plan/support.ts';
import { NOW, reportOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { cli, scratch } from '../support/processes.ts';

const inConfig = (settings) => ({ node_config: [settings] });
const HIGHMEM = constant('n2-highmem-8');
const FROM_VARIABLE = inConfig({ machine_type: references('var.machine') });

async function ignoredIn(plans, live = cluster(WEB)) {
  const { findings } = await reportOf({ live: [live], plans });
  return findings.filter(({ kind }) => kind === 'ignored_code').map(({ attribute, declared }) => [attribute, declared]);
}

test('it is a warning from the plan alone, with no matrix, no live data and no credentials', async () => {
  const cwd = scratch({ 'plan.json': withCode({ code: FROM_VARIABLE, inputs: { machine: HIGHMEM } }) });
  const { exit, stdout } = await cli(['audit', '--plan', 'plan.json', '--format', 'json'], { cwd });
  expect(exit).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    skipped: [
      { source: 'the matrix' },
      { source: 'what ignore_changes hides', reason: expect.stringContaining('There is no second plan.') },
    ],
    findings: [
      {
        kind: 'ignored_code',
        severity: 'warning',
        cluster: WEB,
        pool: 'main',
        live: 'n2-standard-8',
        declared: 'n2-highmem-8',
        terraform: { address: `module.web.${POOL}.main` },
        message: 'The code sets machine_type to n2-highmem-8 (from var.machine), and the plan keeps n2-standard-8.',
      },
    ],
  });
});

test.each([
  ['critical', 'diverged', 1],
  ['info', 'clean', 1],
  ['off', 'clean', 0],
])('`checks` sets it to %s', async (setting, status, count) => {
  const plans = withCode({ code: inConfig({ machine_type: HIGHMEM }) });
  const report = await reportOf({
    live: [cluster(WEB)],
    plans,
    matrix: `projects: [acme]\nchecks: { ignored_code: ${setting} }`,
  });
  expect([report.status, report.findings.length]).toEqual([status, count]);
});

test.each([
  ["a variable's default", { module: { variables: { machine: { default: 'n2-highmem-8' } } } }],
  ['a root variable', { inputs: { machine: references('var.big') }, variables: { big: { value: 'n2-highmem-8' } } }],
  [
    "an object's attribute",
    {
      code: inConfig({ machine_type: references('var.pools[0].type', 'var.pools[0]', 'var.pools') }),
      inputs: { pools: constant([{ type: 'n2-highmem-8' }]) },
    },
  ],
])('it follows %s', async (_case, parts) =>
  expect(await ignoredIn(withCode({ code: FROM_VARIABLE, ...parts }))).toEqual([
    ['node_config.machine_type', 'n2-highmem-8'],
  ]),
);

test('it follows for_each, by the key of each instance', async () => {
  const plan = withCode({
    code: inConfig({ machine_type: references('each.value.type', 'each.value') }),
    resource: { for_each_expression: references('var.pools') },
    inputs: { pools: constant({ 'a.b': { type: 'n2-highmem-8' }, other: { type: 'e2-medium' } }) },
  });
  plan.resource_changes[1].address += '["a.b"]';
  expect(await ignoredIn(plan)).toEqual([['node_config.machine_type', 'n2-highmem-8']]);
});

test('it finds numbers, flags, maps, taints and limits', async () => {
  const taint = [{ key: constant('only'), value: constant('web'), effect: constant('NO_SCHEDULE') }];
  const settings = {
    disk_size_gb: constant(200),
    spot: references('var.spot'),
    labels: constant({ team: 'web' }),
    taint,
  };
  const code = { ...inConfig(settings), autoscaling: [{ max_node_count: constant(9) }] };
  const found = await ignoredIn(withCode({ code, inputs: { spot: constant(true) } }));
  expect(found.map(([attribute]) => attribute)).toEqual([
    'autoscaling.max_node_count',
    ...['disk_size_gb', 'spot', 'taint', 'labels'].map((key) => `node_config.${key}`),
  ]);
});

test.each([
  ['a part of a template', FROM_VARIABLE, { machine: constant('n2') }],
  ['a condition', FROM_VARIABLE, { machine: constant('prod') }],
  ['a local', FROM_VARIABLE, { machine: references('local.machine') }],
  ['one of two references', inConfig({ machine_type: references('var.a', 'var.b') }), { a: HIGHMEM, b: HIGHMEM }],
  ['a flag that may be negated', inConfig({ spot: references('var.on_demand') }), { on_demand: constant(true) }],
  ['a map that the code adds to', inConfig({ labels: references('var.labels') }), { labels: constant({ a: '1' }) }],
  ['a list whose items the code wraps', inConfig({ tags: references('var.tags') }), { tags: constant(['web']) }],
  [
    'another spelling',
    inConfig({ image_type: constant('cos_containerd'), oauth_scopes: constant(['cloud-platform']) }),
  ],
  ['an empty value', inConfig({ disk_type: constant(''), machine_type: constant(null), disk_size_gb: constant(0) })],
  [
    'a node count or a version',
    { node_count: constant(9), initial_node_count: constant(9), version: constant('1.30.1') },
  ],
])('%s is no finding', async (_case, code, inputs) => {
  const live = withConfig(WEB, { labels: { a: '1', b: '2' }, tags: ['gke-web'] });
  expect(await ignoredIn(withCode({ code, inputs, live }), live)).toEqual([]);
});

test('a value that the plan changes is not ignored, whatever the reference gave', async () => {
  const code = inConfig({ disk_size_gb: references('var.half') });
  expect(
    await ignoredIn(withCode({ code, inputs: { half: constant(150) }, after: withConfig(WEB, { diskSizeGb: 300 }) })),
  ).toEqual([]);
});

test('a sensitive value is never shown', async () => {
  const code = inConfig({ labels: references('var.labels') });
  const inputs = { labels: constant({ token: 'hunter2' }) };
  const byVariable = withCode({ code, inputs, module: { variables: { labels: { sensitive: true } } } });
  const live = withConfig(WEB, { labels: { token: 'hunter2' } });
  const byMark = withCode({ code: inConfig({ labels: constant({ a: 'b' }) }), after: live });
  poolChange(byMark).after_sensitive = { node_config: [{ labels: { token: true } }] };
  const matrix = `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { labels: { token: other } } } } } }`;
  for (const plans of [byVariable, byMark])
    expect(JSON.stringify(await reportOf({ live: [cluster(WEB)], plans, matrix }))).not.toContain('hunter2');
});

test('a waiver accepts it, and an audit does not call that waiver unused', async () => {
  const matrix =
    'projects: [acme]\nchecks: { ignored_code: warning }\nwaivers: [{ kind: ignored_code, pool: main, reason: Meant }]';
  const plans = withCode({ code: inConfig({ machine_type: HIGHMEM }) });
  expect(await reportOf({ live: [cluster(WEB)], plans, matrix })).toMatchObject({
    findings: [],
    waived: [{ kind: 'ignored_code' }],
  });
  expect((await reportOf({ live: [cluster(WEB)], matrix })).findings).toEqual([]);
});

test.each([
  [{ tags: constant([]) }, { tags: ['open'] }, ['node_config.tags']],
  [{ tags: constant([]) }, { tags: [] }, []],
  [{ boot_disk: [{ size_gb: constant(200) }] }, { diskSizeGb: 100 }, ['node_config.disk_size_gb']],
  [{ boot_disk: [{ size_gb: constant(200) }] }, { diskSizeGb: 200 }, []],
])('%j, where the pool keeps %j', async (settings, config, paths) => {
  const live = withConfig(WEB, config);
  expect((await ignoredIn(withCode({ code: inConfig(settings), live }), live)).map(([path]) => path)).toEqual(paths);
});

test.each([
  ['old', 1],
  ['new', 0],
])('a label that stays %s while another changes', async (a, count) => {
  const [live, after] = ['1', '2'].map((b) => withConfig(WEB, { labels: { a, b } }));
  const code = inConfig({ labels: constant({ a: 'new', b: '2' }) });
  expect(await ignoredIn(withCode({ code, live, after }), live)).toHaveLength(count);
});

test.each([
  [constant(0), 5, 1],
  [constant(0), 0, 0],
  [references('var.least'), 5, 0],
])('a count of 0 from %j, where the pool keeps %i', async (least, minNodeCount, count) => {
  const live = cluster(WEB, { pools: { main: { autoscaling: { enabled: true, minNodeCount, maxNodeCount: 9 } } } });
  const code = { autoscaling: [{ min_node_count: least }] };
  expect(await ignoredIn(withCode({ code, inputs: { least: constant(0) }, live }), live)).toHaveLength(count);
});

test('a suggested waiver covers one attribute, even where another has the same value', async () => {
  const plans = withCode({
    code: inConfig({ machine_type: HIGHMEM, spot: constant(true), preemptible: constant(true) }),
  });
  const audit = (waivers) => reportOf({ live: [cluster(WEB)], plans, matrix: `projects: [acme]\n${waivers}` });
  const { findings } = await audit('');
  expect(findings).toHaveLength(3);
  for (const finding of findings) {
    const waiver = waiverFor([finding]);
    expect(waiver.value).toBeDefined();
    expect((await audit(`waivers:\n  ${waiverLine(waiver, NOW, 'Meant')}`)).waived).toMatchObject([{ id: finding.id }]);
  }
});

test.each([
  ['a critical constant', { disk_size_gb: constant(200) }, 'warning'],
  ['a number through a reference', { disk_size_gb: references('var.size') }, 'info'],
  ['an attribute that is not critical', { labels: constant({ team: 'web' }) }, 'info'],
  ['taints straight from an input', { taint: references('var.taints') }, 'warning'],
])('by default, %s has its severity', async (_case, settings, severity) => {
  const inputs = { size: constant(200), taints: constant([{ key: 'only', value: 'web', effect: 'NO_SCHEDULE' }]) };
  const { findings } = await reportOf({ live: [cluster(WEB)], plans: withCode({ code: inConfig(settings), inputs }) });
  expect(findings).toMatchObject([{ kind: 'ignored_code', severity }]);
});

test.each([
  ['no nodes', { node_count: 0, autoscaling: [] }, 'info'],
  ['nodes', { node_count: 1, autoscaling: [] }, 'warning'],
  ['no nodes, and limits', { node_count: 0, autoscaling: [{ max_node_count: 3 }] }, 'warning'],
])("a pool in its cluster's block with %s", async (_case, size, severity) => {
  const node_pool = [{ name: constant('main'), ...inConfig({ machine_type: HIGHMEM }) }];
  const plans = withCode({ code: { node_pool }, resource: { address: 'google_container_cluster.this' } });
  const [{ change }, pool] = plans.resource_changes;
  for (const side of [change.before, change.after]) side.node_pool = [{ ...pool.change.after, ...size }];
  expect((await reportOf({ live: [cluster(WEB)], plans })).findings).toMatchObject([{ pool: 'main', severity }]);
});

describe('with a second plan', () => {
  const LOCAL = references('local.any');
  function replaced(config, id = WEB) {
    const plan = withCode({ live: cluster(id), after: withConfig(id, config) });
    poolChange(plan).actions = ['delete', 'create'];
    return plan;
  }
  const judged = (settings, asWritten, { live = cluster(WEB), inputs } = {}) =>
    reportOf({ live: [live], plans: withCode({ code: inConfig(settings), live, inputs }), asWritten });

  test('a number through a local is a warning, and the replacement is not shown', async () => {
    expect(await judged({ disk_size_gb: LOCAL }, { ...replaced({ diskSizeGb: 300 }), errored: true })).toMatchObject({
      findings: [{ kind: 'ignored_code', severity: 'warning', declared: 300 }],
      skipped: [{ source: 'the matrix' }],
    });
  });

  test('it overrules what a reference seems to say', async () => {
    const inputs = { half: constant(50) };
    expect((await judged({ disk_size_gb: references('var.half') }, replaced({}), { inputs })).findings).toEqual([]);
  });

  test("a provider's default is not the code's", async () => {
    const live = withConfig(WEB, { spot: true });
    expect((await judged({ machine_type: LOCAL }, replaced({}), { live })).findings).toEqual([]);
    expect((await judged({ spot: LOCAL }, replaced({}), { live })).findings).toMatchObject([{ declared: false }]);
  });

  test('one of two taints that the code has dropped is seen', async () => {
    const taints = ['a', 'b'].map((key) => ({ key, value: 'x', effect: 'NO_SCHEDULE' }));
    const { findings } = await judged({}, replaced({ taints: taints.slice(1) }), { live: withConfig(WEB, { taints }) });
    expect(findings).toMatchObject([{ attribute: 'node_config.taint' }]);
  });

  test('a value that only it marks as sensitive is never shown', async () => {
    const second = replaced({ labels: { token: 'hunter2' } });
    poolChange(second).after_sensitive = { node_config: [{ labels: { token: true } }] };
    expect(JSON.stringify(await judged({ labels: LOCAL }, second))).not.toContain('hunter2');
  });

  test('one of another cluster at the same address shows nothing, and the report says so', async () => {
    expect(
      await judged({ machine_type: LOCAL }, replaced({ machineType: 'e2-medium' }, 'other/us-east1/web')),
    ).toMatchObject({
      findings: [],
      skipped: [{ source: 'the matrix' }, { reason: expect.stringMatching(/does not replace them.*web\/main/) }],
    });
  });

  test('one that cannot be read is a blind spot', async () =>
    expect((await judged({ machine_type: LOCAL }, '{"resource_changes":')).status).toBe('incomplete'));
});

// What a plan leaves open, and which blind spots bear on it.
import { describe, expect, test } from 'vitest';
import { gist, reportOf, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { stateOf } from '../support/states.ts';
import { constant, makeUnknown, planFor, POOL, poolChange, references, WEB, withCode } from './support.ts';

const standIn = useStandIn();
const [EAST, LAKE] = ['acme-b/us-east1/east', 'data/us-east1/lake'];
const PEERS = `groups: { g: { clusters: [${WEB}, ${EAST}], same: all } }`;

describe('a setting that a new pool does not have yet', () => {
  const matrix = `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { disk_type: pd-ssd } } } } }`;
  async function judged(disk_type, { inputs, pending = 'module.web.random_id.disk' } = {}) {
    const plans = withCode({ code: { node_config: [{ disk_type }] }, inputs });
    poolChange(plans).actions = ['delete', 'create'];
    makeUnknown(poolChange(plans), 'disk_type');
    plans.resource_changes.push({
      address: pending,
      mode: 'managed',
      type: pending.replace(/^module\.\w+\./, '').split('.')[0],
      change: { actions: ['create'] },
    });
    const { findings, blind_spots } = await reportOf({
      live: [withConfig(WEB, { diskType: 'pd-ssd' })],
      plans,
      matrix,
    });
    return blind_spots.length > 0 ? 'unknown' : findings[0].live;
  }

  test.each([
    ['left out', 'pd-balanced', undefined],
    ['a variable that is null', 'pd-balanced', references('var.disk'), { inputs: { disk: constant(null) } }],
    ['a resource that stays', 'pd-balanced', references('random_id.other.hex', 'random_id.other')],
    [
      'a local, while only another module changes',
      'pd-balanced',
      references('local.disk'),
      { pending: 'module.db.random_id.x' },
    ],
    ['a new resource', 'unknown', references('random_id.disk.hex', 'random_id.disk')],
    ['a local beside a new resource', 'unknown', references('local.disk'), { pending: 'module.web.terraform_data.x' }],
    ['a local beside a new random name', 'pd-balanced', references('local.disk')],
    [
      'a new resource, through an input',
      'unknown',
      references('var.disk'),
      {
        inputs: { disk: references('random_id.x[0].hex', 'random_id.x[0]', 'random_id.x') },
        pending: 'random_id.x[0]',
      },
    ],
  ])('%s: %s', async (_case, expected, expression, options) =>
    expect(await judged(expression, options)).toBe(expected),
  );
});

test('each pool with an unknown value is a blind spot with its name and address, under `same: all` too', async () => {
  const live = [cluster(WEB), cluster(EAST)];
  const plans = planFor(...live.map((each) => [each, each]));
  for (const { change } of plans.resource_changes.filter((each) => each.type === POOL)) {
    change.actions = ['update'];
    makeUnknown(change, 'disk_type');
  }
  const { blind_spots } = await reportOf({ live, plans, matrix: PEERS });
  expect(blind_spots.map(({ source }) => source)).toEqual(
    ['east', 'web'].map((name) => `rule g/same for module.${name}.${POOL}.main, pool main`),
  );
  expect(blind_spots[0].reason).toBe(
    `The plan does not know disk_type of pool main in ${EAST} (module.east.${POOL}.main) until the apply.`,
  );
  expect(
    gist(await reportOf({ live, plans, matrix: PEERS.replace('same: all', 'same: all, except: [disk_type]') })),
  ).toEqual([]);
});

test('labels that decide the groups of a cluster, and are not known yet, are a blind spot', async () => {
  const plans = planFor([cluster(WEB), cluster(WEB)]);
  const { change } = plans.resource_changes[0];
  Object.assign(change, { actions: ['update'], after_unknown: { resource_labels: true } });
  delete change.after.resource_labels;
  const live = [cluster(WEB), cluster(EAST, { resourceLabels: { fleet: 'edge' } })];
  const { blind_spots } = await reportOf({
    live,
    plans,
    matrix: 'groups: { g: { select: { labels: { fleet: edge } } } }',
  });
  expect(blind_spots).toMatchObject([{ source: 'which rules apply for module.web.google_container_cluster.this' }]);
});

describe('against the API', () => {
  const plans = planFor([cluster(WEB), withConfig(WEB, { machineType: 'n2-highmem-8' })]);
  function audit(matrix, denied, more) {
    standIn.clusters = [WEB, EAST, LAKE].map((id) => cluster(id));
    standIn.fail(new RegExp(`/v1/projects/${denied}/locations`), googleError(403, 'Denied', 'forbidden'));
    return reportOf({ env: standIn.env, plans, matrix, ...more });
  }
  const groups = (ours) => `projects: [acme, acme-b, data]\ngroups: { g: { ${ours} }, lake: { clusters: [${LAKE}] } }`;

  test.each([
    ["another group's project", `clusters: [${WEB}, ${EAST}]`, 'data', 'skipped'],
    ['a project that the selector leaves out', 'select: { projects: ["acme*"] }', 'data', 'skipped'],
    ["the plan's own project", `clusters: [${EAST}]`, 'acme', 'blind_spots'],
    ["a peer's project", `clusters: [${WEB}, ${EAST}]`, 'acme-b', 'blind_spots'],
    ['a project that the selector could pick from', 'select: { names: "*" }', 'data', 'blind_spots'],
  ])('%s is unreadable: %s', async (_case, ours, denied, where) => {
    const report = await audit(groups(ours), denied);
    expect(report[where].map(({ scope }) => scope.projects)).toContainEqual([denied]);
    expect(report.status).toBe(where === 'skipped' ? 'clean' : 'incomplete');
  });

  test('peers that only a state names are read', async () => {
    const matrix = `groups: { g: { select: { names: [web, east, lake] }, same: all } }`;
    const report = await audit(matrix, 'none', { states: [stateOf(cluster(EAST)), stateOf(cluster(LAKE))] });
    expect(gist(report)).toEqual(['divergence web/main machine_type (peers)']);
  });

  test('the size of a machine type that only the plan names is looked up', async () => {
    const matrix = `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { memory: { max: 32Gi } } } } } }`;
    expect(gist(await audit(matrix, 'none'))).toEqual(['divergence web/main memory (matrix)']);
  });
});

test.each([
  ['a retiring pool', 'autoscaling', `retire: [{ cluster: ${WEB}, pool: main }]`],
  [
    'a GPU workload',
    'guest_accelerator',
    `groups: { g: { clusters: [${WEB}], pools: { main: { fits: { train: { gpu: 1 } } } } } }`,
  ],
  [
    'a derived value',
    'advanced_machine_features',
    `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { allocatable_cpu: { min: 7 } } } } } }`,
  ],
])('%s is not judged while %s is unknown', async (_case, key, matrix) => {
  const plans = planFor([cluster(WEB), cluster(WEB)]);
  const change = Object.assign(poolChange(plans), { actions: ['update'] });
  if (key === 'autoscaling')
    Object.assign(change, { after: { ...change.after, autoscaling: undefined }, after_unknown: { autoscaling: true } });
  else makeUnknown(change, key);
  const report = await reportOf({ live: [cluster(WEB)], plans, matrix });
  expect(gist(report)).toEqual(['blind cannot-evaluate']);
  expect(report.blind_spots[0].source).toContain(`module.web.${POOL}.main, pool main`);
});

test("a new pool finds its new cluster through a module's output, whatever the provider's project", async () => {
  const plans = planFor([undefined, withConfig(WEB, { machineType: 'e2-medium' })], [undefined, cluster(EAST)]);
  const [, pool] = plans.resource_changes;
  pool.address = `${POOL}.main`;
  Object.assign(pool.change.after, {
    project: 'other',
    id: undefined,
    cluster: undefined,
    location: undefined,
    instance_group_urls: undefined,
  });
  const output = { expression: references('google_container_cluster.this.id', 'google_container_cluster.this') };
  const root_module = {
    resources: [{ address: pool.address, expressions: { cluster: references('module.web.id', 'module.web') } }],
    module_calls: { web: { module: { outputs: { id: output } } } },
  };
  const matrix = `groups: { g: { clusters: [${WEB}, ${EAST}], pools: { main: { expect: { machine_type: n2-standard-8 } } } } }`;
  const live = [cluster('acme/us-east1/old'), cluster('acme-b/us-east1/old')];
  expect(gist(await reportOf({ live, plans: { ...plans, configuration: { root_module } }, matrix }))).toEqual([
    'divergence web/main machine_type (matrix)',
  ]);
  expect(gist(await reportOf({ live, plans, matrix }))).toContain('blind cannot-evaluate');
});

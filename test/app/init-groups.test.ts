// Which clusters `init` takes for peers.
import { expect, test } from 'vitest';
import { cluster } from '../support/clusters.ts';
import { init } from '../support/init.ts';

test('clusters from one module are peers, whatever their pools are numbered, and the next pool is judged', async () => {
  const big = { config: { machineType: 'n2-highmem-8' } };
  const open = cluster('mill/us-east1/build', { pools: { pool3: big, cache: {} } });
  const sealed = (pools) => cluster('mill-sec/us-east1/trusted', { pools });
  const sandbox = cluster('mill/us-west1/play', { pools: { pool3: big, cache: {} } });
  const live = [open, sealed({ 'trusted-pool1': big }), sandbox];
  const { groups, text, waivers, audit } = await init(live, [], { managed: live.slice(0, 2) });
  expect(groups).toMatchObject({
    mill: { clusters: [expect.anything(), expect.anything()], pools: { pool: { match: ['pool*', 'trusted-pool*'] } } },
  });
  expect([groups.mill.reference, text]).toEqual([
    undefined,
    expect.stringMatching(/no evident peer.*\n# +mill\/us-west1\/play\n/),
  ]);
  expect(waivers.filter(({ id }) => id)).toEqual([]);
  expect(await audit([open, sealed({ 'trusted-pool2': {} }), sandbox])).toContain(
    'divergence group:mill machine_type pool (peers)',
  );
});

test.each([
  ['an owner', ['a/us-east1/kafka', 'b/us-east1/airflow'], () => ({ main: {} }), false],
  ['a module and its default pool', ['a/us-east1/kafka', 'b/us-east1/airflow'], () => ({ 'default-pool': {} }), true],
  [
    'one default pool of two',
    ['a/us-east1/x', 'b/us-east1/y'],
    (at) => ({ 'default-pool': {}, [['db', 'jobs'][at]]: {} }),
    true,
  ],
  ['a default name', ['play/us-east1/cluster-1', 'hr/us-east1/cluster-1'], () => ({ 'default-pool': {} }), true],
  ['a longer one', ['a/us-east1/my-first-cluster-1', 'b/us-east1/my-first-cluster-1'], () => ({ main: {} }), false],
  ['a project', ['hr/us-east1/cluster-1', 'hr/us-east1/cluster-2'], () => ({ 'default-pool': {} }), true],
])('clusters that share only %s are no peers', async (_what, ids, pools, isManaged) => {
  const live = ids.map((id, at) => cluster(id, { resourceLabels: { team: 'data' }, pools: pools(at) }));
  const { groups, text } = await init(live, [], { managed: isManaged ? live : [] });
  expect(groups).toBeUndefined();
  expect(text).toContain(`#   ${ids.toSorted().join(', ')}\n`);
});

test('neither a default name nor an owner selects a group, since a stranger would join it', async () => {
  const live = ['prod-hr', 'test-hr', 'dev-hr'].map((project) =>
    cluster(`${project}/us-east1/cluster-1`, { resourceLabels: { cost_centre: 'c7' } }),
  );
  expect((await init(live)).groups['hr-cluster-1'].clusters).toHaveLength(3);
});

test.each([
  ['cluster', (env) => `acme/us-east1/api-${env}`],
  ['project', (env) => `acme-${env}/us-east1/api`],
])('pre-prod and non-prod in the name of a %s are stages before production', async (_where, idFor) => {
  const fleet = (changes = {}) =>
    ['prod', 'pre-prod', 'non-prod'].map((env, at) =>
      cluster(idFor(env), { pools: { main: { autoscaling: { maxNodeCount: 9 - at }, ...changes[env] } } }),
    );
  const { groups, waivers, audit } = await init(fleet());
  expect([Object.keys(groups), groups.api.reference, waivers]).toEqual([['api'], idFor('prod'), undefined]);
  expect(groups.api.promotion.order.join()).toMatch(/non-prod.*pre-prod.*-prod/);
  expect(await audit(fleet())).toEqual([]);
  expect(await audit(fleet({ 'pre-prod': { config: { diskSizeGb: 50 } } }))).toHaveLength(1);
});

test('two spellings of production are one reference', async () => {
  const fleet = (machineType) =>
    ['dev', 'staging', 'prod', 'prod', 'production'].map((env, at) =>
      cluster(`acme/us-east1/shop-${at}`, {
        resourceLabels: { env },
        pools: { main: { config: { machineType: at < 2 ? machineType : 'n2-standard-8' } } },
      }),
    );
  const { groups, waivers, audit } = await init(fleet('n2-standard-8'));
  expect([groups.shop.reference, groups.shop.promotion.order.at(-1), waivers]).toEqual([
    'env={prod,production}',
    'env={prod,production}',
    undefined,
  ]);
  expect(await audit(fleet('n2-standard-8'))).toEqual([]);
  expect(await audit(fleet('e2-medium'))).toHaveLength(2);
});

const member = (app, env, { name = `${app}-${env}`, machineType = 'n2-standard-8' } = {}) =>
  cluster(`acme/us-east1/${name}`, { resourceLabels: { app, env }, pools: { main: { config: { machineType } } } });
const appsOf = (...apps) => apps.flatMap((app) => [member(app, 'prod'), member(app, 'staging')]);

test.each([
  ['one other', ['shop']],
  ['several others', ['shop', 'pay']],
])('beside %s, applications with one cluster are no peers, and a second cluster is compared', async (_case, apps) => {
  const live = [...appsOf(...apps), member('wiki', 'prod'), member('lab', 'dev', { machineType: 'e2-medium' })];
  const { waivers, report, audit, text } = await init(live, [], { managed: live });
  expect([waivers, (await report(live)).findings]).toEqual([undefined, []]);
  expect(text).toContain('#   acme/us-east1/lab-dev, acme/us-east1/wiki-prod\n');
  expect(await audit([...live, member('wiki', 'dev')])).toEqual(['divergence group:lone-apps/wiki count (matrix)']);
  for (const second of [member('wiki', 'dev', { machineType: 'e2-medium' }), member('lab', 'prod')])
    expect(await audit([...live, second])).toContainEqual(expect.stringContaining('machine_type'));
});

test('an application without production is grouped by its label, whatever its names', async () => {
  const fleet = (machineType) => [
    ...appsOf('shop', 'pay'),
    member('lab', 'dev', { name: 'oak' }),
    member('lab', 'staging', { name: 'ash', machineType }),
  ];
  const { groups, audit } = await init(fleet());
  expect([groups.lab.select, await audit(fleet())]).toEqual([{ labels: { app: 'lab' } }, []]);
  expect(await audit(fleet('e2-medium'))).toEqual([expect.stringContaining('machine_type')]);
});

test.each([
  [['web'], 'trial', 'acme/us-east1/web-prod'],
  [['web', 'pay'], 'trial', '*-prod'],
  [['web', 'pay'], 'copy-prod', undefined],
])("among %j, the unmanaged %s with production's labels is no reference", async (apps, name, reference) => {
  const managed = appsOf(...apps);
  const fleet = (machineType) => [...managed, member('web', 'prod', { name, machineType })];
  const { groups, audit } = await init(fleet(), [], { managed });
  expect(Object.values(groups).map((each) => each.reference)).toEqual([reference]);
  expect(await audit(fleet('e2-medium'))).toEqual([`divergence ${name}/main machine_type (peers)`]);
});

test.each([
  [{ vault: 'secrets', training: 'highmem' }, 0],
  [{ 'ci-open': 'workers', 'ci-sealed': 'runners' }, 1],
  [{ build: 'workers3', trusted: 'runners1' }, 1],
])('the clusters and pools %j from like modules make %i groups', async (pools, count) => {
  const live = Object.entries(pools).map(([name, pool]) => cluster(`acme/us-east1/${name}`, { pools: { [pool]: {} } }));
  const { groups = {} } = await init(live, [], { managed: live });
  expect(Object.keys(groups)).toHaveLength(count);
});

// Whatever excuses a difference hides nothing else, and what was not compared is said.
import { describe, expect, test } from 'vitest';
import { waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { narrowed } from '../../shared/report/narrow.ts';
import { auditOf, gist, gistOf, NOW, reportOf } from '../support/audits.ts';
import { cluster, FIXED } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';

const IDS = ['acme-a/us-east1/a', 'acme-b/us-west1/b', 'acme-c/us-east4/c', 'acme-d/us-west2/d'];
const [A] = IDS;
const PROJECTS = 'projects: [acme-a, acme-b, acme-c, acme-d]';
const fleet = (...changes) => changes.map((each, at) => cluster(IDS[at], each));
const pool = (main) => ({ pools: { main } });
const config = (settings) => pool({ config: settings });
const group = (rules, rest = '') => `groups:\n  g: { select: {}, ${rules} }\n${rest}`;
const role = (rules, rest) => group(`pools: { main: { ${rules} } }`, rest);
const notesOf = async (live, matrix) =>
  (await reportOf({ live, matrix })).findings.map(({ severity, message }) => `${severity}: ${message}`);

describe('peers that each agree with the standard, and not with each other', () => {
  const gpu = { accelerators: [{ acceleratorCount: '1', acceleratorType: 'nvidia-tesla-t4' }] };
  const tainted = config({ ...gpu, taints: [{ key: 'nvidia.com/gpu', value: 'present', effect: 'NO_SCHEDULE' }] });

  test.each([`reference: ${A}, `, ''])("differ in a GPU's taint (%s)", async (reference) => {
    const matrix = group(`${reference}pools: { main: { same: [taint] } }`, PROJECTS);
    expect(await gistOf({ live: fleet({}, tainted, tainted, config(gpu)), matrix })).toEqual([
      'divergence d/main taint (peers)',
    ]);
    expect(await gistOf({ live: fleet({}, tainted, tainted, {}), matrix })).toEqual([]);
  });

  test('differ in a label that only the reference is excused from, beside another outlier', async () => {
    const labels = (x, rest) => config({ labels: { x, ...rest } });
    const live = fleet(labels('0'), labels('1'), labels('2'), labels('1', { y: '1' }));
    const matrix = group(`reference: ${A}, same: all, overrides: { a: { except: [labels.x] } }`, PROJECTS);
    expect(await gistOf({ live, matrix })).toEqual([
      'divergence c/main labels (peers)',
      'divergence d/main labels (peers)',
    ]);
  });

  test("differ when one copies the reference's account and the rest have their own", async () => {
    const live = fleet({}, {}, {}, config({ serviceAccount: 'gke-nodes@acme-a.iam.gserviceaccount.com' }));
    expect(await gistOf({ live, matrix: group(`reference: ${A}, same: all`, PROJECTS) })).toEqual([
      'divergence d/main service_account (peers)',
    ]);
  });
});

describe('an exception for what a total follows from', () => {
  const limited = fleet({}, {}, pool({ autoscaling: { maxNodeCount: 2 } }));
  const sized = fleet(pool(FIXED), pool(FIXED), pool({ ...FIXED, initialNodeCount: 9 }));
  const MAXIMUM = 'divergence c/main max_nodes_total (peers)';

  test.each([
    ['node_count', limited, [MAXIMUM]],
    ['node_count', sized, []],
    ['autoscaling.max_node_count', limited, []],
    ['autoscaling.max_node_count', sized, [MAXIMUM]],
  ])('%s holds only in the pools that use it', async (name, live, found) => {
    expect(await gistOf({ live, matrix: role(`same: [max_nodes_total], except: [${name}]`) })).toEqual(found);
  });
});

describe('an expect of some keys of a map', () => {
  const live = fleet(...[{ x: '1' }, { x: '1' }, { y: '1' }].map((labels) => config({ labels })));

  test('excuses no other key from its peers', async () => {
    const own = (rule) => role(`same: all, overrides: { c: { expect: { labels: ${rule} } } }`);
    expect(await gistOf({ live, matrix: own('{ includes: { y: "1" } }') })).toEqual([
      'divergence c/main labels (peers)',
    ]);
    expect(await gistOf({ live, matrix: own('{ includes: { y: "1" }, not: { x: "1" } }') })).toEqual([]);
  });

  test("overrules only the baseline's rule on those keys", async () => {
    const baseline = 'baseline: { pools: { expect: { labels.x: "1" } } }';
    const own = (rule) => role(`expect: { labels: ${rule} }`, baseline);
    expect(await gistOf({ live, matrix: own('{ not: { z: "1" } }') })).toEqual(['divergence c/main labels.x (matrix)']);
    expect(await gistOf({ live, matrix: own('{ not: { x: "2" } }') })).toEqual([]);
  });
});

test.each([
  ['2027-01-09', []],
  [
    '2027-06-01',
    ['end', 'start'].map((part) => `divergence c maintenance_policy.recurring_window.${part}_time (peers)`),
  ],
])('a window from %s against one that has begun', async (first, found) => {
  const from = (date) => {
    const window = { startTime: `${date}T02:00:00Z`, endTime: `${date}T08:00:00Z` };
    const recurringWindow = { window, recurrence: 'FREQ=DAILY' };
    return { maintenancePolicy: { window: { dailyMaintenanceWindow: undefined, recurringWindow } } };
  };
  const live = fleet(from('2025-01-01'), from('2026-01-01'), from(first));
  expect(await gistOf({ live, matrix: group('same: all') })).toEqual(found);
});

describe('what was not compared is said', () => {
  const inAll = (totalMaxNodeCount) =>
    pool({ autoscaling: { minNodeCount: undefined, maxNodeCount: undefined, totalMaxNodeCount } });
  const totals = fleet(inAll(9), inAll(900));

  test.each([
    [role('expect: { autoscaling.max_node_count: { max: 10 } }'), totals, 'limits nothing in acme-a'],
    [role('same: [autoscaling.max_node_count]'), totals, 'max_node_count, which no peer sets'],
    [role('expect: { autoscaling.max_node_count: { min: 0, max: 10 } }'), totals, 'limits nothing in acme-a'],
    [group('same: all'), fleet({ pools: {} }, { pools: {} }), 'no cluster has any'],
    [role('same: [labels.taem]'), totals, 'labels.taem, which no peer sets'],
  ])('%s', async (matrix, live, words) => {
    expect(await notesOf(live, matrix)).toEqual([expect.stringMatching(new RegExp(`^info: .*${words}`))]);
  });

  test.each([role('same: [autoscaling]'), role('expect: { autoscaling.max_node_count: { max: 10 } }')])(
    'and nothing for %s where the limit is set',
    async (matrix) => expect(await notesOf(fleet({}, {}), matrix)).toEqual([]),
  );

  test('a cluster that lost its label, and not one that is labelled otherwise or excluded', async () => {
    const live = fleet(
      { resourceLabels: { app: 'x' } },
      { resourceLabels: { app: 'y' } },
      { resourceLabels: { app: '' } },
      {},
    );
    const matrix = 'groups:\n  g: { select: { labels: { app: x }, exclude: { names: [d] } } }';
    expect((await reportOf({ live, matrix })).skipped).toMatchObject([
      { source: 'clusters in no group', scope: { clusters: [IDS[2]] } },
    ]);
  });

  test('a version that the dump lacks', async () => {
    const report = await reportOf({
      live: fleet({}, {}, { currentMasterVersion: undefined }),
      matrix: group('same: all'),
    });
    expect(report.skipped[0]).toMatchObject({ source: 'minor_version between peers', scope: { clusters: [IDS[2]] } });
  });
});

test.each([{ group: 'g' }, { group: 'g/x' }, { cluster: 'a' }])(
  'narrowing to %o keeps the overdue rollout of a per entry',
  async (narrowing) => {
    const rollout = '{ name: r, group: g, pool: main, from: { spot: false }, to: { spot: true }, by: 2026-01-01 }';
    const live = fleet({ resourceLabels: { app: 'x' } }, { resourceLabels: { app: 'y' } });
    const whole = await auditOf({ live, matrix: group('per: app', `rollouts: [${rollout}]`) });
    expect(gist(narrowed(whole, narrowing).report)).toEqual(['rollout group:g r']);
  },
);

test('a waiver with a list holds for a tie of those values only', async () => {
  const matrix = group('same: all', 'waivers: [{ group: g, attribute: disk_size_gb, value: [100, 200], reason: x }]');
  const sized = (diskSizeGb) => fleet({}, config({ diskSizeGb }));
  expect(await gistOf({ live: sized(200), matrix })).toEqual([]);
  expect(await gistOf({ live: sized(20), matrix })).toEqual(['divergence group:g disk_size_gb main (peers)']);
});

describe('the suggested waiver for a tie holds each cluster to its own value', () => {
  const sized = (...sizes) => fleet(...sizes.map((diskSizeGb) => config({ diskSizeGb })));
  const TIE = ['divergence group:g disk_size_gb main (peers)'];

  test.each([
    [[100, 200, 300], []],
    [[200, 100, 300], TIE],
    [[200, 200, 300], TIE],
    [[100, 200, 300, 100], []],
    [[100, 200, 300, 400], TIE],
    [[100, 200, 50, 100], ['divergence c/main disk_size_gb (peers)']],
  ])('%j', async (sizes, found) => {
    const { findings } = await reportOf({ live: sized(100, 200, 300), matrix: group('same: all') });
    const matrix = group('same: all', `waivers:\n  ${waiverLine(waiverFor(findings), NOW, 'Meant')}`);
    expect(await gistOf({ live: sized(...sizes), matrix })).toEqual(found);
  });
});

test('the suggested waiver for a tie between on and off pins the settings of the block', async () => {
  const allowing = (cidrBlock) => {
    const networks = { enabled: true, cidrBlocks: [{ cidrBlock }] };
    const controlPlaneEndpointsConfig = { ipEndpointsConfig: { authorizedNetworksConfig: networks } };
    return fleet({}, { controlPlaneEndpointsConfig, masterAuthorizedNetworksConfig: networks });
  };
  const { findings } = await reportOf({ live: allowing('10.0.0.0/8'), matrix: group('same: all') });
  const matrix = group('same: all', `waivers:\n  ${waiverLine(waiverFor(findings), NOW, 'Meant')}`);
  expect(await gistOf({ live: allowing('10.0.0.0/8'), matrix })).toEqual([]);
  expect(await gistOf({ live: allowing('0.0.0.0/0'), matrix })).toEqual([
    'divergence group:g master_authorized_networks_config (peers)',
  ]);
});

test('narrowing keeps a rule of the baseline that can never fail', async () => {
  const whole = await auditOf({
    live: fleet({}),
    matrix: 'baseline: { expect: { release_channel.channel: { not: RAPDI } } }',
  });
  expect(narrowed(whole, { cluster: 'a' }).report.findings).toMatchObject([{ kind: 'rule', severity: 'warning' }]);
});

test('copies of a state with one serial are a conflict only if their values differ', async () => {
  const [live, other] = [fleet({}), fleet(config({ spot: true }))];
  const copy = (clusters) => stateOf(clusters, { lineage: 'one', serial: 2 });
  expect(await gistOf({ live, states: [copy(live), copy(live)] })).toEqual([]);
  expect(await gistOf({ live, states: [copy(live), copy(other)] })).toEqual(['conflict a/main']);
  const inline = [live, other].map((each) => stateOf(each, { lineage: 'one', serial: 2, inline: true }));
  expect(await gistOf({ live, states: inline })).toEqual(['conflict a']);
});

test.each([
  ['labels', config({ labels: { team: 'web', debug: '1' } }), config({ labels: { team: 'oops' } }), 'b/main labels'],
  ['pools', { pools: { main: {}, gpu: {}, debug: {} } }, pool({}), 'b pools'],
])("a waiver of all of the reference's %s hides no difference in a peer", async (attribute, reference, peer, found) => {
  const matrix = group(
    `same: all, reference: ${A}`,
    `projects: [acme-a, acme-b]\nwaivers: [{ cluster: ${A}, attribute: ${attribute}, reason: Debugging }]`,
  );
  expect(await gistOf({ live: fleet(reference, peer), matrix })).toEqual([`divergence ${found} (peers)`]);
});

test("a tie's waiver holds when members join both sides, and not for a third value or a swap", async () => {
  const values = `{ ${IDS[0]}/main: 100, ${IDS[1]}/main: 200 }`;
  const matrix = role(
    'same: [disk_size_gb]',
    `${PROJECTS}\nwaivers: [{ group: g, attribute: disk_size_gb, values: ${values}, reason: Trial }]`,
  );
  const count = async (...sizes) =>
    (await gistOf({ live: fleet(...sizes.map((diskSizeGb) => config({ diskSizeGb }))), matrix })).length;
  expect([await count(100, 200, 200, 100), await count(100, 200, 300, 400), await count(200, 100, 200, 100)]).toEqual([
    0, 1, 1,
  ]);
});

test("an exception for a window's start lets it be staggered, and hides no other length", async () => {
  const open = (start, end) => {
    const window = { startTime: `2026-01-03T${start}:00:00Z`, endTime: `2026-01-03T${end}:00:00Z` };
    const recurringWindow = { window, recurrence: 'FREQ=DAILY' };
    return { maintenancePolicy: { window: { dailyMaintenanceWindow: undefined, recurringWindow } } };
  };
  const matrix = group('same: all, except: [maintenance_policy.recurring_window.start_time]');
  const found = async (last) =>
    (await reportOf({ live: fleet(open('02', '10'), open('02', '10'), last), matrix })).findings;
  expect(await found(open('14', '22'))).toEqual([]);
  expect((await found(open('14', '20'))).map(({ attribute, fix }) => [attribute, fix])).toEqual([
    ['maintenance_policy.recurring_window.end_time', undefined],
  ]);
});

// The page never says the opposite of what the audit found.
import { beforeAll, describe, expect, test } from 'vitest';
import { auditOf, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';
import { DB, STORE, Timeline, WEB } from '../support/timeline.ts';
import { ADDRESS, having, open, shows, useBrowser } from './browser.ts';
import { ago, blindFleet, BUILD, change, EAST, HOUR, smallFleet, TRUSTED, WEST } from './fleets.ts';

useBrowser();
const standIn = useStandIn();
let small;
beforeAll(async () => {
  small = await smallFleet();
});

const [A, B, C] = ['acme/us-central1/a', 'acme/us-east1/b', 'acme/us-west1/c'];
const withPast = (past) => ({ ...small, past: { ...small.past, ...past } });

describe('a project', () => {
  test('has its own badges, whichever view came before', async () => {
    const { page, seen } = await open(small, '#cluster=reports');
    expect(await seen('#scope-state')).toEqual(['? partly compared']);
    await page.getByText('← Whole report').click();
    await page.locator('#clusters').getByText('acme-ci').first().click();
    const critical = small.report.findings.filter((each) => each.cluster === TRUSTED && each.severity === 'critical');
    await shows(() => seen('#scope-state')).toEqual([having(RegExp(`^▲ ${critical.length} critical.* 2 clusters$`))]);
  });

  test('warns that the report is old', async () => {
    const { seen } = await open({ ...small, home: 'stored' }, '#project=acme-ci', { now: Date.parse(ago(-48)) });
    expect(await seen('#stale')).toEqual([having('2 days ago')]);
  });

  test('that was not read is named above any fold, and has a view that says why', async () => {
    const projects = Array.from({ length: 30 }, (_item, at) => `dark-${at}`);
    const { page, seen } = await open(await auditOf({ live: [cluster(A)], matrix: `projects: [acme, ${projects}]` }));
    expect((await seen('#unread a')).sort()).toEqual(projects.sort());
    await page.locator('#unread').getByText('dark-9').click();
    await shows(() => seen('#scope-state')).toEqual(['? not read Its clusters are not known.']);
    expect([await seen('#filtered'), (await seen('#blind-spots li'))[0]]).toEqual([[], having('dark-9')]);
    await page.goto(`${ADDRESS}#cluster=dark-9/us-east1/web`);
    await shows(() => seen('#filtered')).toEqual([having('project dark-9 could not be read')]);
  });
});

describe('"Differences only"', () => {
  test('keeps values that differ with no finding, and says why they may', async () => {
    const { page, seen } = await open(small, '#group=shop');
    expect(await seen('.grid th[scope=row]')).toContain('disk_type');
    await page.getByLabel('Differences only').check();
    expect(await seen('.grid th[scope=row]')).toEqual([
      'machine_type rollout bigger-nodes',
      'zone_count',
      'min_nodes_total',
      'max_nodes_total',
    ]);
  });

  test('shows what a rollout moves, and what a rule lets differ, in a large group too', async () => {
    const live = [1, 2, 3, 4, 5, 6].map((n) =>
      withConfig(`acme/us-east1/c${n}`, { diskSizeGb: n === 1 ? 50 : 100, tags: [n === 2 ? 'new' : 'old'] }),
    );
    const matrix = `groups: { all: { select: {}, same: all, except: [disk_size_gb] } }
rollouts: [{ name: retag, group: all, pool: main, from: { tags: [old] }, to: { tags: [new] }, by: 2027-02-01 }]`;
    const { seen } = await open(await auditOf({ live, matrix }), '#group=all&differences=1');
    expect(await seen('.grid tr[data-row]')).toEqual([
      'disk_size_gb may differ, by line 2 of the matrix 100 × 5 50 × 1',
      'tags rollout retag old × 5 new × 1',
    ]);
  });

  test('shows what a promotion moves', async () => {
    const timeline = new Timeline(standIn);
    timeline.matrix = `version: 1\nslack: "#infra"\nterraform: { states: ["gs://tf/*.tfstate"] }
groups: { g: { clusters: [${WEB}, ${DB}], same: all, promotion: { order: [${WEB}, ${DB}], within: 14d } } }`;
    await timeline.run();
    timeline.byHand({ tags: ['new'] });
    standIn.buckets.put('gs://tf/web.tfstate', stateOf(withConfig(WEB, { tags: ['new'] })));
    await timeline.run();
    const { seen } = await open(standIn.buckets.text(`${STORE}/latest.html`), '#group=g&differences=1');
    expect([await seen('.grid th[scope=row]'), await seen('.waves li')]).toEqual([
      ['tags being promoted'],
      ['Wave 1 done web', 'Wave 2 next db'],
    ]);
  });

  test('keeps what was not read, and drops what is the same', async () => {
    const blind = await open(await blindFleet(), '#differences=1');
    expect(await blind.seen('#groups li a')).toEqual(['web', 'remote']);
    await blind.page.goto(`${ADDRESS}#group=db&differences=1`);
    await shows(() => blind.seen('#pools article')).toEqual([having('zones not read')]);
    const same = await auditOf({
      live: [A, B].map((id) => cluster(id)),
      matrix: 'groups: { g: { select: {}, pools: { main: { same: [spot] } } } }',
    });
    const { seen } = await open(same, '#group=g&differences=1');
    expect([await seen('[data-row]'), await seen('#filtered')]).toEqual([[], [having('Nothing in group g matches')]]);
  });
});

test.each([
  ['whose peer was not read', `[${A}, dark/us-east1/far], pools: { main: { same: [spot] } }`, '? peers not read'],
  ['with no peer', `[${A}], pools: { main: { same: [spot] } }`, '? no peer'],
  ['with a value that is not known', `[${A}, ${C}], same: all`, '? partly compared'],
  ['in a tie', `[${A}, ${B}], pools: { main: { same: [spot] } }`, "▲ in its group's finding"],
  ['that agrees with its peer', `[${A}, ${C}], pools: { main: { same: [spot] } }`, '✓ no findings'],
])('a cluster %s says so', async (_name, group, state) => {
  const live = [cluster(A), withConfig(B, { spot: true }), cluster(C)];
  const { seen } = await open(await auditOf({ live, matrix: `groups: { g: { clusters: ${group} } }` }), '#cluster=a');
  expect(await seen('#scope-state')).toEqual([state]);
});

describe('the search', () => {
  test.each([
    ['spot', '.grid th[scope=row]'],
    ['pd-balanced', '.grid td'],
    ['pd-balanced', '#pools td'],
  ])('finds %s in %s', async (word, selector) => {
    const { page, seen } = await open(small);
    await page.getByLabel('Search').fill(word);
    expect([await seen(selector), await seen('#filtered')]).toEqual([
      expect.arrayContaining([having(word)]),
      [expect.not.stringContaining('Nothing')],
    ]);
  });

  test('goes beyond the view', async () => {
    const { page, seen } = await open(small, '#group=ci');
    await page.getByLabel('Search').fill('warehouse');
    expect([await seen('#clusters tbody th'), await seen('#filtered')]).toEqual([
      ['warehouse'],
      [having('Nothing in group ci matches, so this is from the whole report')],
    ]);
    await page.getByLabel('Search').fill('n2-standard-8');
    expect(await seen('#scope h2')).toEqual(['Group ci']);
    await page.getByText('more in the whole report').click();
    await shows(() => seen('#clusters tbody th')).toContain('warehouse');
    await page.getByLabel('Search').fill('no-such-thing');
    expect(await seen('#filtered')).toEqual([having('Nothing on this page matches')]);
  });
});

describe('changes', () => {
  test("one with no known author does not pass for its neighbour's", async () => {
    const changes = [
      change(5, BUILD, 'workers', 'node_config.spot', false, true),
      change(5, BUILD, 'workers', 'node_config.disk_size_gb', 100, 50, 'ann@acme.example'),
    ];
    const { seen } = await open(withPast({ changes }));
    expect(await seen('#changes .by')).toEqual([having(/spot.* author not known$/), having(/disk_size_gb.* by ann@/)]);
  });

  test('a cluster that left says what it left', async () => {
    const left = (id, group) => ({ ...change(5, id, null, null, null, null), event: 'left', group });
    const { seen } = await open(withPast({ changes: [left(EAST, 'shop'), left(BUILD)] }));
    expect(await seen('#changes .by')).toEqual(['cluster left the audit', 'cluster left group shop']);
  });

  test("a cluster's view says how far back the page goes, and where the rest is", async () => {
    const changes = [change(5, EAST, 'serving', 'node_config.spot', false, true)];
    const result = withPast({ changes, moreChanges: true });
    const stored = await open({ ...result, home: 'stored', store: { location: 'gs://acme/p' } }, '#cluster=build');
    expect(await stored.seen('#changes')).toEqual([
      having(RegExp(`None to show.*from 2027-01-04 04:00 UTC on.*changes --store gs://acme/p --cluster '${BUILD}'$`)),
    ]);
    const { page } = await open({ ...result, home: 'latest' }, '#group=ci');
    expect(await page.getByText('Search the earlier ones').evaluate(({ search }) => search)).toBe('?group=ci');
  });

  test("GKE's upgrades can be left out, and one that somebody asked for stays", async () => {
    const changes = [
      change(7, EAST, 'serving', 'version', '1.33.1', '1.33.2'),
      change(7, EAST, 'serving', 'node_config.spot', false, true),
      change(6, WEST, null, 'master_version', '1.33.1', '1.34.0', 'ann@acme.example'),
      change(
        5,
        BUILD,
        null,
        'master_version',
        '1.33.1',
        '1.33.2',
        'service-1@container-engine-robot.iam.gserviceaccount.com',
      ),
    ];
    const { page, seen } = await open(withPast({ changes }));
    expect(await seen('#changes ins')).toHaveLength(4);
    await page.getByLabel("Leave out GKE's upgrades").check();
    expect(await seen('#changes ins')).toEqual(['1.34.0', 'true']);
  });
});

test('the chart marks days without an audit and unread projects, and a spike leaves the rest legible', async () => {
  const trend = [
    [240, 6, 0],
    [200, 500, 0],
    [196, 6, 0],
    [60, 1, 3],
    [40, 6, 0],
  ].map(([hours, critical, blind_spots]) => ({ at: ago(hours), critical, warning: 0, info: 0, blind_spots }));
  const { page, seen, snap } = await open(withPast({ trend, pauses: [{ from: ago(150), to: ago(100) }] }));
  await snap('chart', false);
  const barAt = (hours) =>
    page
      .locator('.chart g')
      .nth(Math.floor((240 - hours) / 4))
      .evaluate((bar) => ({
        title: bar.textContent,
        ...Object.fromEntries([...bar.querySelectorAll('rect')].map((each) => [each.classList, each.getBBox().height])),
      }));
  expect(await barAt(120)).toEqual({ title: having('no audit'), unaudited: 66 });
  expect(await barAt(50)).toMatchObject({ title: having('at least 1 critical'), unread: 60 });
  expect([await barAt(198), await barAt(20)]).toMatchObject([{ critical: 60, cut: 3 }, { critical: 15 }]);
  expect(await seen('.chart figcaption')).toEqual([having(/peak 500; bars are cut at 24.*maybe more.*no audit/)]);
});

describe('/latest', () => {
  const loads = async (options) => {
    const opened = await open({ ...small, home: 'latest' }, '#cluster=trusted', options);
    const counter = { ...opened, count: 0 };
    opened.page.on('request', () => counter.count++);
    return counter;
  };

  test('reloads while it has the focus', async () => {
    const tab = await loads();
    expect(await tab.page.evaluate(() => document.hasFocus())).toBe(true);
    await tab.page.clock.fastForward(HOUR / 10);
    await shows(() => tab.count).toBe(1);
    await shows(() => tab.seen('#scope h2')).toEqual(['Cluster trusted']);
  });

  test('waits for a reason that is being typed, and does not blame the audits meanwhile', async () => {
    const tab = await loads({ now: Date.parse(ago(-0.7)) });
    await tab.page.locator('summary:visible', { hasText: 'Acknowledge…' }).first().click();
    await tab.page.locator('[name=reason]:visible').fill('Half a thou');
    await tab.page.clock.fastForward(HOUR / 10);
    expect([tab.count, await tab.seen('#stale'), await tab.seen('.summary [data-age]')]).toEqual([
      0,
      [],
      ['48 minutes ago'],
    ]);
    await tab.page.clock.fastForward(HOUR / 10);
    await shows(() => tab.count).toBe(1);
  });
});

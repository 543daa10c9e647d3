// Finding one's way around the page, and acting on what it says.
import { beforeAll, describe, expect, test } from 'vitest';
import { auditOf, useStandIn } from '../support/audits.ts';
import { cluster, withConfig, withPool } from '../support/clusters.ts';
import { cli, execute } from '../support/processes.ts';
import { LEDGER, STORE, Timeline } from '../support/timeline.ts';
import { ADDRESS, having, open, shows, useBrowser } from './browser.ts';
import { HOUR, largeFleet, smallFleet, TRUSTED, WEST } from './fleets.ts';

useBrowser();
const standIn = useStandIn();
const CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };
const pasted = (page) => page.evaluate(() => navigator.clipboard.readText());
let small;
let large;
beforeAll(async () => {
  [small, large] = [await smallFleet(), await largeFleet()];
});

test('a rollout names the clusters that are done, next and waiting, by wave', async () => {
  const live = ['alfa', 'bravo', 'golf', 'hotel'].map((name, at) =>
    withConfig(`acme/us-east1/${name}`, { diskSizeGb: at < 2 ? 200 : 100 }),
  );
  const matrix = `groups: { web: { select: {}, same: all } }
rollouts:
  - { name: disks, group: web, pool: main, from: { disk_size_gb: 100 }, to: { disk_size_gb: 200 }, by: 2027-02-01,
      order: [acme/us-east1/alfa, [acme/us-east1/bravo, acme/us-east1/golf], acme/us-east1/hotel] }`;
  const { page, seen, snap } = await open(await auditOf({ live, matrix }));
  await snap('rollout', false);
  expect(await seen('.waves li')).toEqual(['Wave 1 done alfa', 'Wave 2 done bravo next golf', 'Wave 3 waiting hotel']);
  await page.locator('.waves').getByText('golf').click();
  await shows(() => seen('#scope h2')).toEqual(['Cluster acme/us-east1/golf']);
});

test('zones are written by name, and on a phone each value of a pool has its heading', async () => {
  const { page, seen, snap } = await open(small, `#cluster=${WEST}`, { width: 375 });
  await snap('cluster-375');
  expect(await seen('#pools .zone')).toEqual(['us-west1-a', 'us-west1-b', 'not in us-west1-c']);
  const headings = (cells) => cells.map((cell) => JSON.parse(getComputedStyle(cell, '::before').content));
  expect(await page.locator('#pools td:visible').evaluateAll(headings)).toEqual([
    'Zones',
    'Machine',
    'Nodes',
    'Disk',
    'Version',
  ]);
});

test('Back returns to the place in a long list', async () => {
  const { page, seen } = await open(large);
  await page.getByText('Show 185 more').click();
  const link = page.locator('#clusters').getByText('edge-88', { exact: true });
  await link.scrollIntoViewIfNeeded();
  const before = await link.boundingBox();
  expect(await page.evaluate(() => scrollY)).toBeGreaterThan(1000);
  await link.click();
  await shows(() => seen('#scope h2')).toEqual([having('edge-88')]);
  await page.goBack();
  await shows(() => link.boundingBox()).toEqual(before);
});

test('opening a group keeps the filters, and the search that found it hides nothing of it', async () => {
  const { page, seen } = await open(small, '#q=shop&severity=critical');
  await page.locator('#groups').getByText('shop').click();
  await shows(() => seen('#scope h2')).toEqual(['Group shop']);
  expect([new URL(page.url()).hash, await seen('#clusters tbody th')]).toEqual([
    '#group=shop&q=shop&severity=critical',
    ['shop-west'],
  ]);
});

test('an exact match comes first, and the order returns afterwards', async () => {
  const { page, seen } = await open(large);
  const before = await seen('#clusters tbody th');
  await page.getByLabel('Search').fill('edge-19');
  expect((await seen('#clusters tbody th')).slice(0, 2)).toEqual(['edge-19', 'edge-199']);
  await page.getByLabel('Search').fill('');
  expect(await seen('#clusters tbody th')).toEqual(before);
});

test('the start of an id opens its finding', async () => {
  const { id } = small.report.findings.find(({ cluster }) => cluster === TRUSTED);
  const { page, seen } = await open(small, `#${id.slice(0, 6).toUpperCase()}`);
  expect([await seen('#scope h2'), await seen('.current')]).toEqual([[`Cluster ${TRUSTED}`], [having(id)]]);
  await page.goto(`${ADDRESS}#000000`);
  await shows(() => seen('#filtered')).toEqual([having('Finding 000000 is not on this page')]);
});

test('"Copied" goes back to "Copy"', async () => {
  const { page } = await open(small, '#cluster=trusted', CLIPBOARD);
  const button = page.locator('.fix button:visible').first();
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 30_000));
  await button.click();
  await shows(() => button.innerText()).toBe('Copied');
  expect(await pasted(page)).toMatch(/^gcloud container node-pools update workers /);
  await page.clock.runFor(3000);
  expect(await button.innerText()).toBe('Copy');
});

describe('a page in the bucket', () => {
  const NEWEST = 'https://storage.cloud.google.com/parity/store/latest.html';
  async function stored() {
    const timeline = new Timeline(standIn);
    standIn.buckets.throttleBy = undefined;
    timeline.byHand({ diskSizeGb: 50 });
    const [finding] = (await timeline.run()).report.findings;
    return { timeline, finding };
  }

  test('gives a command that acknowledges, and a waiver that waives', async () => {
    const { timeline, finding } = await stored();
    const { page, seen, snap } = await open(standIn.buckets.text(`${STORE}/latest.html`), `#${finding.id}`, CLIPBOARD);
    for (const title of ['Acknowledge…', 'Accept it…']) await page.locator('.current').getByText(title).click();
    await snap('bucket', false);
    const [ack, waive, waiver] = await seen('.current .act pre');
    const words = (await execute('sh', ['-c', `printf '%s\\n' ${ack}`])).stdout.trim().split('\n');
    expect(
      (
        await cli(
          words.slice(1).map((word) => word.replace('SAY WHY', 'On it')),
          { env: timeline.env },
        )
      ).exit,
    ).toBe(0);
    expect(JSON.parse(standIn.buckets.text(LEDGER)).open[finding.id].ack.reason).toBe('On it');
    expect([waive, await page.locator('form[method=post]').count()]).toEqual([having(`waive ${finding.id} --for`), 0]);
    timeline.matrix = { more: `waivers:\n  ${waiver.replace('SAY WHY', 'Smaller on purpose')}` };
    expect((await timeline.run()).report.waived).toMatchObject([{ id: finding.id }]);
  });

  test('has no relative link, and gives an address that opens for others', async () => {
    await stored();
    const dated = standIn.buckets.names(`${STORE}/reports/`).find((name) => name.endsWith('.html'));
    for (const name of [`reports/${dated.split('/').at(-1)}`, 'latest.html']) {
      const { page } = await open(standIn.buckets.text(`${STORE}/${name}`), '#group=web', CLIPBOARD);
      await page.clock.fastForward(48 * HOUR);
      const links = await page
        .locator('a:not([href^="#"])')
        .evaluateAll((all) => all.map((a) => a.getAttribute('href')));
      expect(links).toEqual([NEWEST]);
      if (name !== 'latest.html') continue;
      await page.getByText('Copy a link to this view').click();
      await shows(() => pasted(page)).toBe(`${NEWEST}#group=web`);
    }
  });
});

test("a group's view says whether each member could take over, those that could not first", async () => {
  const live = [
    cluster('acme/us-east1/main'),
    cluster('acme/us-west1/ready'),
    withPool('acme/us-west2/small', { autoscaling: { minNodeCount: 1, maxNodeCount: 2 } }),
    cluster('other/us-east1/a'),
    cluster('other/us-east1/b'),
  ];
  const matrix = `groups:
  dr: { select: { projects: [acme] }, reference: acme/us-east1/main, same: [machines] }
  other: { select: { projects: [other] }, reference: other/us-east1/a }`;
  const { seen, snap } = await open(await auditOf({ live, matrix }), '#group=dr');
  await snap('takeover', false);
  expect(await seen('#takeovers b')).toEqual(['Could small take over from main?', 'Could ready take over from main?']);
  expect((await seen('#takeovers li'))[0]).toMatch(
    /At full size ◆ no For main, main needs 18 nodes.*can reach at most 6 nodes/,
  );
});

// The pages in headless Chromium. With SCREENSHOTS set to a folder, it saves what it sees there.
// docs/report.png is small-light-top.png.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { narrowed } from '../../shared/report/narrow.ts';
import { render } from '../../shared/report/render.ts';
import { readLatest } from '../../shared/history/history.ts';
import { openStore } from '../../shared/store/store.ts';
import { NOW, runAt, useStandIn } from '../support/audits.ts';
import { ROOT, startFunction } from '../support/processes.ts';
import { Timeline } from '../support/timeline.ts';
import { blindFleet, HOUR, largeFleet, smallFleet, TRUSTED, WEST } from './fleets.ts';

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
);
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
/** The test answers this address itself, so nothing listens there. */
const ADDRESS = 'http://127.0.0.1/report.html';

const standIn = useStandIn();
let browser;
let small;
let large;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync), args: QUIET });
  [small, large] = [await smallFleet(), await largeFleet(20)];
});
afterAll(() => browser.close());

async function newPage({ width = 1280, now = NOW + HOUR / 10, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width, height: 940 }, ...options });
  page.setDefaultTimeout(30_000);
  await page.clock.install({ time: now });
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  return {
    page,
    problems,
    seen: (selector) => page.locator(`${selector}:visible`).allInnerTexts(),
    snap: (name, fullPage = true) =>
      process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage }),
  };
}

/** Opens a report as a file is opened. Any other request is refused, and counts as a problem. */
async function open(result, fragment = '', options = {}) {
  const opened = await newPage(options);
  await opened.page.route('**', (route) => {
    if (route.request().url() === ADDRESS)
      return route.fulfill({ contentType: 'text/html', body: render(result, 'html') });
    opened.problems.push(route.request().url());
    return route.abort();
  });
  await opened.page.goto(ADDRESS + fragment);
  return opened;
}

const shows = (read) => expect.poll(read, { timeout: 20_000 });

/** The lowest WCAG contrast of any text against what is behind it. */
function lowestContrast() {
  const luminance = (colour) => {
    const [red, green, blue] = colour
      .match(/[\d.]+/g)
      .map((part) => (part / 255 <= 0.04045 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) =>
    getComputedStyle(element).backgroundColor === 'rgba(0, 0, 0, 0)'
      ? behind(element.parentElement)
      : getComputedStyle(element).backgroundColor;
  const texts = [...document.querySelectorAll('body *')].filter((element) =>
    [...element.childNodes].some(({ nodeType }) => nodeType === 3),
  );
  const pairs = texts.map((element) => [luminance(getComputedStyle(element).color), luminance(behind(element))]);
  return Math.min(...pairs.map((pair) => Math.max(...pair) / Math.min(...pair)));
}

/** Whatever sticks out of the window, or hides content in a box that scrolls. */
function outOfSight() {
  const scrolls = (element) => /auto|scroll/.test(getComputedStyle(element).overflow);
  return [...document.querySelectorAll('body *')]
    .filter((element) => element.getBoundingClientRect().right > innerWidth || scrolls(element))
    .map((element) => element.outerHTML.slice(0, 80));
}

describe('a report', () => {
  test.each(['light', 'dark'])('in %s it is legible, and loads nothing', async (colorScheme) => {
    const { page, problems, snap } = await open(small, '', { colorScheme });
    await snap(`small-${colorScheme}`);
    await snap(`small-${colorScheme}-top`, false);
    expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
    expect(problems).toEqual([]);
  });

  test('its policy stops any script, style or request that is not its own', async () => {
    const { page } = await open(small);
    await page.evaluate(() => {
      window.stopped = [];
      addEventListener('securitypolicyviolation', ({ effectiveDirective }) => stopped.push(effectiveDirective));
      document.body.insertAdjacentHTML('beforeend', '<style>main { display: none }</style><img src="/picture.png">');
      document.body.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
    });
    await shows(() => page.evaluate(() => stopped.toSorted())).toEqual([
      'img-src',
      'script-src-elem',
      'style-src-elem',
    ]);
    expect([await page.evaluate(() => window.ran), await page.locator('#filters').isVisible()]).toEqual([
      undefined,
      true,
    ]);
  });

  test('the overview has the groups, a rollout, headroom, what waits, the changes and the chart', async () => {
    const { page, seen } = await open(small);
    expect(await seen('#groups li a')).toEqual(expect.arrayContaining(['ci', 'shop', 'data']));
    expect(await seen('#rollouts .bar')).toEqual(['1 of 2 clusters done']);
    expect(await seen('#headroom .bar')).toEqual([expect.stringMatching(/^\d+ of 1500 nodes/)]);
    expect((await seen('#waiting li')).join()).toContain('GKE is changing it');
    expect((await seen('#changes li'))[0]).toMatch(/n2-standard-8 → n1-standard-8\s+by oncall@acme.example/);
    expect(await page.locator('.chart rect.critical').count()).toBeGreaterThan(10);
  });

  test('a marked cell says so in words, and leads to its finding, which has its own advice and fix', async () => {
    const { page, seen, snap } = await open(small, '#group=ci');
    await snap('group');
    const cell = page.locator('.grid tr:visible', { hasText: 'machine_type' }).locator('.odd');
    expect((await cell.innerText()).split(/\s+/).join(' ')).toBe(
      '▲ critical live n1-standard-8 state n2-standard-8 peers n2-standard-8',
    );
    await cell.click();
    await shows(() => seen('#scope h2')).toEqual([`Cluster ${TRUSTED}`]);
    expect((await seen('.current'))[0]).toMatch(/Changed outside Terraform.*gcloud container node-pools update/s);
    await snap('cluster');
    await page.goBack();
    await shows(() => seen('#scope h2')).toEqual(['Group ci']);
  });

  test('one cause is one item, with what follows from it', async () => {
    const { seen } = await open(small, `#cluster=${WEST}`);
    expect(await seen('#findings h3')).toEqual([expect.stringContaining('zone_count differs')]);
    expect((await seen('#findings .effects li')).join()).toContain('max_nodes_total');
  });

  test("Slack's link lands on its incident, says so, and has a way back", async () => {
    const { page, seen } = await open(small, '#group=shop');
    // One entry of what was not checked names the clusters of every group that it is about.
    const findings = (await seen('.finding')).filter((text) => !text.includes('What was read does not say'));
    expect([await seen('#scope h2'), findings.join()]).toEqual([
      ['Group shop'],
      expect.not.stringContaining('acme-ci'),
    ]);
    await page.getByText('← Whole report').click();
    await shows(async () => (await seen('.finding')).join()).toContain('acme-ci');
    await page.goto(`${ADDRESS}#project=acme-ci`);
    await shows(() => seen('#clusters tbody th')).toEqual(['trusted', 'build']);
    await page.goto(`${ADDRESS}#group=gone`);
    await shows(() => seen('#filtered')).toEqual([expect.stringContaining('no group gone')]);
  });

  test('two hundred clusters have an index and a search, and a filter can be shared', async () => {
    const { page, seen, snap } = await open(large);
    await snap('large');
    expect((await seen('#clusters tbody th')).slice(0, 2)).toEqual(['edge-150', 'edge-199']);
    await page.getByText('Show 185 more').click();
    expect(await seen('#clusters tbody th')).toHaveLength(200);
    await page.keyboard.press('/');
    await page.keyboard.type('edge-7 europe');
    const found = await seen('#clusters tbody th');
    expect(found).toEqual(expect.arrayContaining(['edge-7', 'edge-77']));
    expect(found).not.toContain('edge-70');
    const shared = await open(large, new URL(page.url()).hash);
    expect([await shared.seen('#clusters tbody th'), await shared.page.getByLabel('Search').inputValue()]).toEqual([
      found,
      'edge-7 europe',
    ]);
    await shared.page.getByText('Clear the filters').click();
    await shows(() => shared.seen('#clusters tbody th')).toHaveLength(15);
  });

  test('its size follows the findings, and not groups times clusters', async () => {
    const [few, many] = [render(large, 'html').length, render(await largeFleet(500), 'html').length];
    expect(many).toBeLessThan(Math.min(2 * few, 600_000));
  });

  test('a narrowed report says so, and opens at its group', async () => {
    const { seen } = await open(narrowed(small, { group: 'ci' }));
    expect([await seen('#narrowed'), await seen('#scope h2')]).toEqual([
      [expect.stringContaining('narrowed to group ci')],
      ['Group ci'],
    ]);
  });

  test('it shows its age, and that audits have stopped, also while it is left open', async () => {
    const { page, seen, snap } = await open({ ...small, home: 'stored' });
    expect([await seen('.summary [data-age]'), await seen('#stale')]).toEqual([['6 minutes ago'], []]);
    await page.clock.fastForward(3 * HOUR);
    expect(await seen('#stale')).toEqual([
      expect.stringMatching(/3 hours ago.*seem to have stopped.*every 15 minutes/),
    ]);
    await snap('stale', false);
  });

  test('what was not read is called so, in the grid and in the zones', async () => {
    const { page, seen, snap } = await open(await blindFleet());
    await snap('blind');
    await page.goto(`${ADDRESS}#group=web`);
    await shows(() => seen('.grid .title td')).toEqual(['', 'not read', 'main', 'not read']);
    expect([await seen('#pools .legend'), await seen('#pools article')]).toEqual([
      [expect.stringContaining('the pool uses this zone')],
      [expect.stringContaining('Only the zones in use are shown')],
    ]);
    await snap('blind-group');
  });

  test('"Differences only" keeps groups that were not read, and drops zone maps without a difference', async () => {
    const blind = await open(await blindFleet(), '#differences=1');
    expect([await blind.seen('#groups li a'), await blind.seen('#blind-spots li')]).toEqual([
      ['web', 'remote'],
      [expect.stringContaining('unread')],
    ]);
    const { page, seen } = await open(small, '#group=shop');
    expect(await seen('#pools h3')).toHaveLength(2);
    await page.getByLabel('Differences only').check();
    expect(await seen('#pools h3')).toEqual([expect.stringContaining('shop-west')]);
    expect(await seen('.grid th[scope=row]')).toEqual(['zone_count', 'min_nodes_total', 'max_nodes_total']);
  });

  test.each([1280, 800, 375])(
    'at %i pixels nothing is out of sight, however many the clusters or long the names',
    async (width) => {
      const name = `"><img src=x onerror=alert(1)></script>${'long'.repeat(40)}`;
      for (const [label, result, group] of [
        ['large', large, 'edge'],
        ['small', small, 'ci'],
        ['long', await blindFleet(name), name],
      ]) {
        const { page, problems, seen, snap } = await open(result, '', { width });
        expect(await page.evaluate(outOfSight)).toEqual([]);
        await page.locator('#groups').getByText(group, { exact: true }).click();
        await shows(() => seen('#scope h2')).toEqual([`Group ${group}`]);
        await snap(`${label}-group-${width}`);
        expect((await seen('.odd')).length).toBeGreaterThan(0);
        expect([await page.evaluate(outOfSight), await page.locator('img').count(), problems]).toEqual([[], 0, []]);
      }
    },
  );

  test('the keyboard focus can be seen wherever it goes', async () => {
    const { page } = await open(small);
    const outlines = new Set();
    for (let step = 0; step < 30; step++) {
      await page.keyboard.press('Tab');
      outlines.add(
        await page.evaluate(() => getComputedStyle(document.activeElement).outline.replace(/rgb\(.*\) ?/, '')),
      );
    }
    expect([...outlines]).toEqual(['solid 3px']);
  });

  test('without scripts it shows everything', async () => {
    const { seen } = await open(small, '', { javaScriptEnabled: false });
    expect([await seen('#pools article'), await seen('#filters')]).toEqual([
      expect.objectContaining({ length: 6 }),
      [],
    ]);
  });

  test("the first release's latest.json has its grid and its zones", async () => {
    const { problems, seen } = await open(
      await readLatest(runAt(), openStore(join(ROOT, 'test/fixtures/store-v1'))),
      '#group=web',
    );
    expect([await seen('.odd'), await seen('#pools article .zone'), problems]).toEqual([
      [expect.stringContaining('critical')],
      ['a', 'b', 'c', 'f'],
      [],
    ]);
  });
});

test('the function serves its reports, its changes and its errors as pages that lead to each other', async () => {
  const timeline = new Timeline(standIn);
  timeline.clock.time = Date.now() - 5 * 24 * HOUR;
  for (const web of [{}, { spot: true }, { spot: true, diskSizeGb: 50 }]) {
    timeline.byHand(web);
    await timeline.run();
  }
  const served = await startFunction('onDemandAudit', timeline.env);
  try {
    const { page, problems, seen, snap } = await newPage({ now: Date.now() });
    expect((await page.goto(`${served.url}/latest?group=wbe`)).status()).toBe(400);
    expect(await seen('[role=alert]')).toEqual([expect.stringContaining('did you mean "web"')]);
    await snap('error', false);
    await page.goto(`${served.url}/latest?group=db`);
    expect(await seen('#stale')).toEqual([expect.stringMatching(/5 days ago.*seem to have stopped/)]);
    await page.getByText('Show the whole fleet').click();
    await shows(() => seen('#groups li a')).toEqual(['web', 'db']);
    await page.getByRole('link', { name: 'Changes' }).click();
    await shows(() => seen('.timeline b')).toEqual(['disk_size_gb', 'spot']);
    await snap('changes', false);
    await page.getByLabel('attribute').fill('spot');
    await page.keyboard.press('Enter');
    await shows(() => seen('.timeline b')).toEqual(['spot']);
    expect([page.url(), problems]).toEqual([expect.stringContaining('attribute=spot'), []]);
  } finally {
    served.stop();
  }
});

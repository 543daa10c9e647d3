// The report's page as a whole. docs/report.png is small-light-top.png.
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { readLatest } from '../../shared/history/history.ts';
import { narrowed } from '../../shared/report/narrow.ts';
import { render } from '../../shared/report/render.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt } from '../support/audits.ts';
import { ROOT } from '../support/processes.ts';
import { ADDRESS, open, shows, useBrowser } from './browser.ts';
import { blindFleet, HOUR, largeFleet, smallFleet, TRUSTED, WEST } from './fleets.ts';

useBrowser();
let small;
let large;
beforeAll(async () => {
  [small, large] = [await smallFleet(), await largeFleet(20)];
});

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
    const { page, snap } = await open({ ...small, home: 'latest' }, '', { colorScheme });
    await snap(`small-${colorScheme}`);
    await page.setViewportSize({ width: 1280, height: 1080 });
    await snap(`small-${colorScheme}-top`, false);
    expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
    await (await open(large, '', { colorScheme })).snap(`large-${colorScheme}`);
  });

  test('its policy stops any script, style or request that is not its own', async () => {
    const { page, problems } = await open(small);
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
    expect(problems.splice(0)).toEqual(Array(3).fill(expect.stringContaining('Content Security Policy')));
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

  test("a cluster's view leaves out what was not checked in others, and its pools' badge is its finding's", async () => {
    const spot = (id) => ({ id, source: `skip ${id}`, reason: id, advice: '', scope: { clusters: [id] } });
    const findings = small.report.findings.map((finding) => ({ ...finding, severity: 'info' }));
    const report = { ...small.report, findings, skipped: [WEST, TRUSTED].map(spot) };
    const { page, seen } = await open({ ...small, report }, `#cluster=${WEST}`);
    expect(await seen('#not-checked .place')).toEqual([`skip ${WEST}`]);
    expect(await seen('#pools h3 .badge.info')).toEqual([expect.stringMatching(/zone.* differs/)]);
    await page.getByText('← Whole report').click();
    await shows(() => seen('#not-checked .place')).toHaveLength(2);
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
    const { page, seen } = await open(large);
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
    expect(await seen('#pools article')).toEqual([expect.stringContaining('Only the zones in use are shown')]);
    await snap('blind-group');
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
        const { page, seen, snap } = await open(result, '', { width });
        await snap(`${label}-${width}`);
        expect(await page.evaluate(outOfSight)).toEqual([]);
        await page.locator('#groups').getByText(group, { exact: true }).click();
        await shows(() => seen('#scope h2')).toEqual([`Group ${group}`]);
        await snap(`${label}-group-${width}`);
        expect((await seen('.odd')).length).toBeGreaterThan(0);
        expect([await page.evaluate(outOfSight), await page.locator('img').count()]).toEqual([[], 0]);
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
    const { seen } = await open(
      await readLatest(runAt(), openStore(join(ROOT, 'test/fixtures/store-v1'))),
      '#group=web',
    );
    expect([await seen('.odd'), await seen('#pools article .zone')]).toEqual([
      [expect.stringContaining('critical')],
      ['us-central1-a', 'us-central1-b', 'us-central1-c', 'not in us-central1-f'],
    ]);
  });
});

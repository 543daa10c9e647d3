// The on-demand function's pages, through a proxy that does what `gcloud run services proxy` does.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster, withPool } from '../support/clusters.ts';
import { startFunction } from '../support/processes.ts';
import { DB, deploy, LEDGER, MINUTES, STORE, Timeline, WEB } from '../support/timeline.ts';
import { having, newPage, shows, useBrowser } from './browser.ts';
import { HOUR } from './fleets.ts';

useBrowser();
const standIn = useStandIn();
const TOKEN = `e30.${Buffer.from('{"email":"ann@acme.example"}').toString('base64url')}.SIGNATURE_REMOVED_BY_GOOGLE`;
let served;
let proxy;
let site;

async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, stop: () => server.close().closeAllConnections() };
}

beforeAll(async () => {
  served = await startFunction('onDemandAudit', deploy(standIn));
  proxy = await listen((incoming, response) => {
    const headers = {
      ...incoming.headers,
      host: 'parity.run.example',
      'x-serverless-authorization': `Bearer ${TOKEN}`,
    };
    const forwarded = request(served.url + incoming.url, { method: incoming.method, headers });
    incoming.pipe(
      forwarded.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))),
    );
  });
  site = `http://localhost:${proxy.port}`;
});
afterAll(() => [served, proxy].map((each) => each.stop()));

const visit = async (path, options) => {
  const opened = await newPage({ now: Date.now(), ...options });
  return { ...opened, answer: await opened.page.goto(site + path) };
};

/** One run for each of these settings of WEB's pool, the first of them so many hours ago. */
async function runs(hours, ...settings) {
  const timeline = new Timeline(standIn);
  // The function writes by the real clock.
  standIn.buckets.throttleBy = undefined;
  timeline.clock.time = Math.floor((Date.now() - hours * HOUR) / MINUTES) * MINUTES + 20_000;
  for (const web of settings) {
    timeline.byHand(web);
    await timeline.run();
  }
  return timeline;
}

const minuteOf = (time) => `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
const acks = () => Object.values(JSON.parse(standIn.buckets.text(LEDGER)).open).flatMap(({ ack }) => ack ?? []);

test('reports, changes and errors lead to each other', async () => {
  await runs(5 * 24, {}, { spot: true }, { spot: true, diskSizeGb: 50 });
  const { page, answer, seen, snap } = await visit('/latest?group=wbe');
  expect([answer.status(), await seen('[role=alert]')]).toEqual([400, [having('did you mean "web"')]]);
  await page.goto(`${site}/latest?group=db`);
  expect(await seen('#stale')).toEqual([having(/5 days ago.*seem to have stopped/)]);
  await page.getByText('Show the whole fleet').click();
  await shows(() => seen('#groups li a')).toEqual(['web', 'db']);
  await page.getByRole('link', { name: 'Changes' }).click();
  await shows(() => seen('.timeline b')).toEqual(['disk_size_gb', 'spot']);
  await snap('changes', false);
  await page.getByLabel('attribute').fill('spot');
  await page.keyboard.press('Enter');
  await shows(() => seen('.timeline b')).toEqual(['spot']);
  expect(page.url()).toContain('attribute=spot');
});

describe('acknowledging', () => {
  /** The pool has lost a zone, and its totals follow from that. */
  async function withEffects() {
    const timeline = await runs(0.5);
    timeline.matrix = `version: 1\nslack: "#infra"
groups: { web: { clusters: [${WEB}, ${DB}], reference: ${DB}, same: all } }`;
    standIn.clusters = [withPool(WEB, { locations: ['us-central1-a'] }), cluster(DB)];
    const { findings } = (await timeline.run()).report;
    const effect = findings.find(({ caused_by }) => caused_by);
    return { effect, cause: findings.find(({ id }) => id === effect.caused_by) };
  }

  async function send(page, within, reason, length = '2h') {
    const form = page.locator(within).locator('details:has(form)').last();
    await form.getByText(/^Acknowledge.*…$/).click();
    await form.getByLabel('For').fill(length);
    await form.getByLabel('Reason').fill(reason);
    await Promise.all([page.waitForEvent('load'), form.getByRole('button').click()]);
  }

  test.each([true, false])('shows at once with who and until when, with scripts %s', async (javaScriptEnabled) => {
    const { cause, effect } = await withEffects();
    const { page, seen, snap } = await visit('/latest', { javaScriptEnabled });
    await send(page, `[id="${cause.id}"]`, 'Adding <the> zones');
    expect(page.url()).toBe(`${site}/latest#${cause.id}`);
    const text = having(
      RegExp(`^Acknowledged by ann@acme.example until ${minuteOf(acks()[0].until)}: Adding <the> zones`),
    );
    expect(await seen(`[id="${cause.id}"] > div > .acknowledged`)).toEqual([text]);
    expect(await seen(`[id="${effect.id}"] .acknowledged`)).toEqual([text]);
    await snap(`acknowledged-${javaScriptEnabled}`, false);
  });

  test('a finding that is listed under another has its own form', async () => {
    const { effect } = await withEffects();
    const { page, seen } = await visit('/latest');
    await send(page, `[id="${effect.id}"]`, 'Only this');
    expect([await seen('.acknowledged'), await seen(`[id="${effect.id}"] .acknowledged`)]).toEqual(
      Array(2).fill([having('Only this')]),
    );
  });

  test.each(['cluster=web', 'group=web'])('the view #%s acknowledges all that it has', async (view) => {
    await withEffects();
    const { page, seen } = await visit(`/latest#${view}`);
    await send(page, '#scope', 'Moving it');
    await shows(() => seen('#scope h2')).toEqual([having(/web$/)]);
    expect((await seen('#findings .acknowledged')).length).toBe((await seen('#findings .id')).length);
    expect(await seen('#acks li')).toEqual([having(/^New alerts in .*web wait.*Moving it/s)]);
    expect(acks().length).toBeGreaterThan(1);
  });

  test('one made in advance is confirmed, and so is one that shortens it', async () => {
    await runs(0.5, {});
    const { page, seen } = await visit('/latest#cluster=db');
    await send(page, '#scope', 'Resizing tonight', '1d');
    expect(await seen('main p')).toEqual([
      having('by ann@acme.example until'),
      having('will wait'),
      'Back to the report',
    ]);
    await page.getByText('Back to the report').click();
    await send(page, '#scope', 'Done early', '1m');
    expect(await seen('.notice')).toContainEqual(having(/This shortens.*Resizing tonight/));
  });

  test.each([true, false])(
    'a page with very many findings has few forms, and works with scripts %s',
    async (javaScriptEnabled) => {
      const timeline = await runs(0.5);
      timeline.matrix =
        'version: 1\nprojects: [acme]\nslack: "#infra"\ngroups: { g: { select: {}, expect: { zone_count: 1 } } }';
      standIn.clusters = Array.from({ length: 201 }, (_item, at) => cluster(`acme/us-east1/c${at}`));
      const [{ id }] = (await timeline.run()).report.findings;
      const { page, seen } = await visit(`/latest#${id}`, { javaScriptEnabled });
      expect(await page.locator('form, details').count()).toBeLessThan(5);
      if (javaScriptEnabled) await page.locator('.current').getByText('Acknowledge…').click();
      else await page.getByLabel("Finding's id").fill(id);
      await page.locator('[name=reason]:visible').fill('One of many');
      await page.keyboard.press('Enter');
      await shows(() => seen(`[id="${id}"] .acknowledged`)).toEqual([having('One of many')]);
    },
  );

  test('a refusal keeps what was typed', async () => {
    const { cause } = await withEffects();
    const { page, seen } = await visit('/latest');
    await send(page, `[id="${cause.id}"]`, 'A long story', '1y');
    expect([await seen('[role=alert]'), await page.getByLabel('Reason').inputValue()]).toEqual([
      [having('for')],
      'A long story',
    ]);
    await page.getByLabel('For').fill('1d');
    await page.keyboard.press('Enter');
    await shows(() => seen('.acknowledged')).toContainEqual(having('A long story'));
  });

  test.each(['localhost', '127.0.0.1'])(
    "a form on another of this machine's sites, at %s, is refused",
    async (host) => {
      const { cause } = await withEffects();
      const actions = [`/ack?id=${cause.id}&for=1h&reason=x`, '/?notify=true'];
      const forms = actions.map((action) => `<form method="post" action="${site}${action}"><button>Go</button></form>`);
      const other = await listen((_request, response) =>
        response.setHeader('content-type', 'text/html').end(forms.join('')),
      );
      onTestFinished(other.stop);
      const [{ page, seen }, ledger] = [await newPage(), standIn.buckets.text(LEDGER)];
      for (const at of actions.keys()) {
        await page.goto(`http://${host}:${other.port}/`);
        await page.getByText('Go').nth(at).click();
        await shows(() => seen('[role=alert]')).toEqual([having('another site')]);
        expect(await seen('form')).toEqual([]);
      }
      expect(standIn.buckets.text(LEDGER)).toBe(ledger);
    },
  );
});

describe('/changes', () => {
  const ask = async (page, fields) => {
    for (const [name, value] of Object.entries(fields)) await page.getByLabel(name, { exact: true }).fill(value);
    await Promise.all([page.waitForEvent('load'), page.getByText('Show changes').click()]);
  };

  test('takes its own placeholders, and a time copied from the page at either end', async () => {
    await runs(0.8, {}, { spot: true }, { spot: true, diskSizeGb: 50 });
    const { page, seen } = await visit('/changes');
    const placeholders = (inputs) => Object.fromEntries(inputs.map(({ name, placeholder }) => [name, placeholder]));
    await ask(page, await page.locator('[placeholder]').evaluateAll(placeholders));
    expect(await seen('.timeline b')).toEqual(['disk_size_gb', 'spot']);
    const [, time] = await seen('.timeline time');
    await ask(page, { since: time, until: time });
    expect(await seen('.timeline b')).toEqual(['spot']);
  });

  test('says that no audit ran, on the page, in the CSV and on the chart', async () => {
    const timeline = await runs(6 * 24, {}, { spot: true }, {}, {});
    await timeline.run({ after: 5 * 24 * HOUR });
    const { page, seen } = await visit('/changes?since=4d&until=2d');
    expect([await seen('.notice'), await seen('h2')]).toEqual([
      [having('No audit ran from')],
      [having(/^Nothing is recorded, but/)],
    ]);
    const csv = await page.request.get(site + (await page.getByText('CSV').getAttribute('href')));
    expect(await csv.text()).toMatch(/\n,caveat,,,,,"No audit ran from/);
    await page.goto(`${site}/latest`);
    expect(await page.locator('.chart rect.unaudited').count()).toBeGreaterThan(55);
  });

  test('names the label that was added, and can leave out upgrades', async () => {
    const timeline = await runs(0.8, { labels: { team: 'a' } }, { labels: { team: 'a', x: 'y' } });
    standIn.projects.get('acme')[0].nodePools[0].version = '1.99.0-gke.1';
    await timeline.run();
    const { page, seen } = await visit('/changes');
    expect(await seen('.timeline .by')).toEqual([having('1.99.0'), 'pool main labels x unset → x=y']);
    await page.getByLabel("Leave out GKE's upgrades").check();
    await ask(page, {});
    expect(await seen('.timeline b')).toEqual(['labels']);
    expect(
      await (await page.request.get(site + (await page.getByText('CSV').getAttribute('href')))).text(),
    ).not.toContain('1.99');
  });

  test('credits two people with one map, and nobody with what their call did not set', async () => {
    const timeline = await runs(0.6, {});
    const entry = (who, minutes) => ({
      timestamp: new Date(timeline.clock.time + minutes * MINUTES).toISOString(),
      protoPayload: {
        methodName: 'google.container.v1.ClusterManager.UpdateNodePool',
        resourceName: 'projects/acme/zones/us-central1/clusters/web/nodePools/main',
        authenticationInfo: { principalEmail: who },
        request: { name: 'main', labels: {} },
      },
    });
    standIn.auditLog.acme = [entry('bob', 6), entry('ann', 3)];
    timeline.byHand({ labels: { a: '1', b: '2' }, machineType: 'n1-standard-8' });
    await timeline.run();
    const { seen } = await visit('/changes');
    expect(await seen('.timeline .by')).toEqual([
      having(/labels .* probably by bob .*; ann set it too/),
      having(/machine_type .* author not known$/),
    ]);
  });

  test('its error page has the form, as it was filled in', async () => {
    await runs(0.6, {}, { spot: true });
    const { page, seen, snap } = await visit('/changes');
    await ask(page, { since: 'whenever', cluster: 'web' });
    await snap('error', false);
    expect([await seen('[role=alert]'), await page.getByLabel('cluster').inputValue()]).toEqual([
      [having('whenever')],
      'web',
    ]);
    await ask(page, { since: '1d' });
    expect(await seen('.timeline b')).toEqual(['spot']);
  });
});

test.each([
  ['/changes?sinse=1d', /^This route does not take "sinse". It takes format, since,/],
  ['/changes?since=1d&since=2d', /^since must be given once.$/],
  ['/latest?fail_on=bad', /^fail_on must be one of info, warning, critical.$/],
  ['/latest?group=', /^group needs a value.$/],
])('%s is refused in plain words', async (path, words) => {
  expect(await (await visit(path)).seen('[role=alert]')).toEqual([having(words)]);
});

test.each([
  ['/latest', 'latest.json', 'The stored report cannot be read', '300'],
  ['/changes', `history/changes/2020-01-01.json`, 'The history cannot be read', undefined],
])("a store's failure on %s does not blame the audit", async (path, name, title, refresh) => {
  await runs(0.6, {});
  standIn.buckets.put(`${STORE}/${name}`, 'damaged');
  const { answer, seen } = await visit(path);
  expect([await seen('h2'), answer.headers().refresh]).toEqual([[`${title} HTTP 500`], refresh]);
});

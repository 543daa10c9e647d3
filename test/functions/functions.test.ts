// Both functions, built, under the real Functions Framework.
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { startFunction } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { DB, deploy, HOURS, LEDGER, STORE, Timeline, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
let scheduled;
let onDemand;

beforeAll(async () => {
  [scheduled, onDemand] = await Promise.all(
    ['scheduledAudit', 'onDemandAudit'].map((target) => startFunction(target, deploy(standIn))),
  );
});
afterAll(() => [scheduled, onDemand].map((served) => served.stop()));
beforeEach(() => {
  deploy(standIn);
  standIn.clusters = [withConfig(WEB, { machineType: 'n1-standard-8' }), cluster(DB)];
});

const tick = (served = scheduled) => fetch(served.url, { method: 'POST' });
const ask = (path, options) => fetch(onDemand.url + path, options);
const lastLog = (served, wanted) => vi.waitFor(() => expect(served.logs().at(-1)).toMatchObject(wanted), 10_000);

describe('scheduledAudit', () => {
  test('audits, stores, tells Slack, and logs a heartbeat', async () => {
    const answer = await tick();
    expect([answer.status, (await answer.json()).status]).toEqual([200, 'diverged']);
    expect(standIn.slack.messages).toMatchObject([
      { channel: '#infra', text: expect.stringContaining('machine_type is n1-standard-8; state has n2-standard-8') },
    ]);
    expect(standIn.buckets.names(`${STORE}/snapshots/`)).toHaveLength(1);
    await lastLog(scheduled, { severity: 'INFO', event: 'heartbeat', counts: { critical: 1 } });
    expect((await tick()).status).toBe(200);
    expect(standIn.slack.history).toHaveLength(1);
  });

  test('answers 503 while Slack is not told', async () => {
    standIn.slack.token = 'another';
    expect((await tick()).status).toBe(503);
    await lastLog(scheduled, {
      severity: 'ERROR',
      event: 'run-failed',
      message: expect.stringContaining('SLACK_BOT_TOKEN'),
    });
  });

  test('fails on a broken matrix, and refuses a GET', async () => {
    standIn.buckets.put('gs://parity/parity.yaml', 'version: 1\nprojets: []');
    const answer = await tick();
    expect([answer.status, await answer.json()]).toEqual([500, { error: expect.stringContaining('parity.yaml:2') }]);
    expect((await fetch(scheduled.url)).status).toBe(405);
  });

  test('a stray error ends the request with 500, and the instance with it', async () => {
    const thrower = "process.on('SIGUSR2', () => { throw new Error('stray'); })";
    const NODE_OPTIONS = `--import data:text/javascript,${encodeURIComponent(thrower)}`;
    const doomed = await startFunction('scheduledAudit', { ...deploy(standIn), NODE_OPTIONS });
    standIn.fail(/\/clusters/, () => ({ stall: doomed.child.kill('SIGUSR2') }), 1);
    expect((await tick(doomed)).status).toBe(500);
    await vi.waitFor(() => expect(doomed.child.exitCode).toBeGreaterThan(0), 10_000);
  });

  test('killed as it posts, it leaves a lease that turns the next run away', async () => {
    const doomed = await startFunction('scheduledAudit', deploy(standIn));
    standIn.clusters = [withConfig(WEB, { spot: true }), cluster(DB)];
    standIn.slack.onChange = doomed.stop;
    standIn.fail(/chat\.postMessage/, { applied: true, stall: true });
    await expect(tick(doomed)).rejects.toThrow('fetch failed');
    expect((await tick()).status).toBe(503);
    expect(Object.values(JSON.parse(standIn.buckets.text(LEDGER)).receipts).filter(({ slack }) => slack)).toEqual([]);
  });
});

describe('onDemandAudit', () => {
  test('GET / audits now and changes nothing', async () => {
    expect(await (await ask('/')).json()).toMatchObject({
      version: 1,
      status: 'diverged',
      coverage: { projects: 2, clusters: 2, pools: 2, states: 2 },
    });
    expect(standIn.count(/^POST/)).toBe(0);
  });

  test('POST /?notify=true does what the schedule does, and GET /latest serves its report', async () => {
    expect((await ask('/latest')).status).toBe(404);
    const report = await (await ask('/?notify=true', { method: 'POST' })).json();
    expect(standIn.slack.messages).toHaveLength(1);
    expect(await (await ask('/latest')).json()).toEqual(report);
    expect(await (await ask('/latest?format=html&group=web')).text()).toContain('n1-standard-8');
    expect((await (await ask('/')).json()).findings[0].first_seen).toBe(report.audited_at);
  });

  test.each([
    ['/', 'text/html,application/xhtml+xml,*/*;q=0.8', 'text/html'],
    ['/', 'text/plain', 'text/plain'],
    ['/?format=markdown', 'text/html', 'text/markdown'],
    ['/', '*/*', 'application/json'],
  ])('%s with Accept: %s is %s', async (path, accept, type) => {
    expect((await ask(path, { headers: { accept } })).headers.get('content-type')).toBe(`${type}; charset=utf-8`);
  });

  test.each([
    ['/?fail_on=critical', 409],
    ['/?fail_on=warning&group=db', 200],
    [`/?fail_on=warning&cluster=${WEB}`, 409],
    ['/?fail_on=warning&cluster=db', 200],
    ['/?group=nope', 400],
    ['/?cluster=nope', 400],
    ['/?group=web&cluster=db&fail_on=warning', 400],
    ['/changes', 404],
    ['/changes?since=whenever', 400],
    ['/changes?fail_on=warning', 400],
    ['/?format=xml', 400],
    ['/?format=json&format=text', 400],
    ['/?project=elsewhere', 400],
    ['/?notify=true', 400],
    ['/elsewhere', 404],
  ])('GET %s is %i', async (path, status) => expect((await ask(path)).status).toBe(status));

  test('an error is a page for a browser, and JSON for everything else', async () => {
    const typeFor = async (path, accept) =>
      (await ask(path, { headers: { accept } })).headers.get('content-type').split(';')[0];
    const browser = 'text/html,*/*;q=0.8';
    expect([
      await typeFor('/nope', browser),
      await typeFor('/nope', '*/*'),
      await typeFor('/nope?format=json', browser),
    ]).toEqual(['text/html', 'application/json', 'application/json']);
  });

  test.each([
    [{}, 200],
    [{ 'sec-fetch-site': 'same-origin', origin: 'http://localhost:8080' }, 200],
    [{ origin: 'http://localhost:8080' }, 200],
    [{ 'sec-fetch-site': 'cross-site', origin: 'https://elsewhere.example' }, 403],
    [{ 'sec-fetch-site': 'same-site', origin: 'http://localhost:3000' }, 403],
    [{ origin: 'http://localhost.elsewhere.example:8080' }, 403],
    [{ origin: 'null' }, 403],
  ])('a POST with the headers %j is %i', async (headers, status) => {
    const [{ id }] = (await (await ask('/')).json()).findings;
    const post = async (path) => (await ask(path, { method: 'POST', headers })).status;
    expect([await post('/?notify=true'), await post(`/ack?id=${id}&for=1h&reason=mine`)]).toEqual([status, status]);
    expect(standIn.slack.messages).toHaveLength(status === 200 ? 1 : 0);
    expect((await ask('/', { headers })).status).toBe(200);
  });

  test('POST /ack names the caller by the token that Cloud Run checked, and /latest has it at once', async () => {
    const bearer = (email) => `Bearer e30.${Buffer.from(JSON.stringify({ email })).toString('base64url')}.`;
    const ack = async (query, headers) =>
      (await (await ask(`/ack?${query}&reason=mine`, { method: 'POST', headers })).json()).by;
    const latest = async () => (await (await ask('/latest')).json()).findings[0].acknowledged;
    await tick();
    expect([await latest(), await ack('cluster=web&for=1h', { authorization: 'Bearer opaque' })]).toEqual([
      undefined,
      undefined,
    ]);
    expect(await ack('group=web&for=2h', { authorization: bearer('ci@acme.example') })).toBe('ci@acme.example');
    const both = {
      authorization: bearer('unchecked@acme.example'),
      'x-serverless-authorization': bearer('ann@acme.example'),
    };
    await ack(`cluster=${WEB}&for=3h`, both);
    expect(await latest()).toMatchObject({ by: 'ann@acme.example', reason: 'mine' });
    expect((await ask('/ack?cluster=web&for=1h&reason=x&by=another', { method: 'POST' })).status).toBe(400);
  });

  test('GET /latest serves its report although the ledger cannot be read', async () => {
    await tick();
    standIn.buckets.put(LEDGER, 'damaged');
    expect((await ask('/latest')).status).toBe(200);
    await lastLog(onDemand, { event: 'ledger-unread' });
  });

  test('GET /latest does not pass for current once a later run has failed, or none has come', async () => {
    const latest = async (format) => {
      const answer = await ask(`/latest?fail_on=warning&format=${format}`);
      return [answer.status, await answer.text()];
    };
    const timeline = new Timeline(standIn);
    standIn.buckets.throttleBy = undefined;
    timeline.clock.time = Date.now() - 19.5 * HOURS;
    await timeline.run();
    for (const format of ['text', 'markdown', 'json', 'html'])
      expect(await latest(format)).toEqual([503, expect.stringContaining('19 hours ago. Audits seem to have stopped')]);
    await timeline.run({ after: 19 * HOURS });
    expect(await latest('text')).toEqual([200, expect.stringMatching(/^Clean/)]);
    timeline.matrix = 'projets: []';
    await timeline.run({ after: 60_000 });
    expect(await latest('html')).toEqual([503, expect.stringMatching(/<title>Out of date.*the matrix does not load/s)]);
  });

  test('GET / offers to acknowledge only a value that a stored run has seen', async () => {
    const hasForm = async () => (await (await ask('/?format=html')).text()).includes('type="hidden" name="id"');
    const before = await hasForm();
    await tick();
    const seen = await hasForm();
    standIn.clusters = [withConfig(WEB, { machineType: 'n1-standard-4' }), cluster(DB)];
    expect([before, seen, await hasForm()]).toEqual([false, true, false]);
  });

  test('a wrong group is refused before any alert, and the lease is given back', async () => {
    expect((await ask('/?notify=true&group=typo', { method: 'POST' })).status).toBe(400);
    expect([standIn.slack.history, JSON.parse(standIn.buckets.text(LEDGER)).lease]).toEqual([[], undefined]);
  });

  test('GET /changes has what changed between two runs', async () => {
    await tick();
    standIn.clusters = [cluster(WEB), cluster(DB)];
    await tick();
    expect((await (await ask('/changes?since=1h&group=web&attribute=')).json()).changes).toMatchObject([
      { cluster: WEB, attribute: 'node_config.machine_type', before: 'n1-standard-8', after: 'n2-standard-8' },
    ]);
  });

  test('fail_on does not pass a blind spot', async () => {
    standIn.fail(/projects\/acme\/locations/, googleError(403, 'Denied', 'forbidden'));
    expect([(await ask('/')).status, (await ask('/?fail_on=warning')).status]).toEqual([200, 503]);
  });
});

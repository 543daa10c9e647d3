import { describe, expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { readSettings } from '../../shared/io/settings.ts';
import { useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { scratch, startFunction } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { ROUTING_KEY } from '../support/stand-in/receivers.ts';
import { stateOf } from '../support/states.ts';
import { HOURS, LEDGER, matrixWith, Timeline } from '../support/timeline.ts';
import { Edge, edgeMatrix, withMachine, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const SPOT = { spot: true };
const [HOOK, PAGER] = [/api\/hook/, /v2\/enqueue/];
const BOTH = 'notify:\n  oncall: { type: pagerduty, min_severity: critical }\n  tickets: { type: webhook }';
const secrets = () => ({
  GKE_PARITY_NOTIFY_ONCALL: ROUTING_KEY,
  GKE_PARITY_NOTIFY_TICKETS: `${standIn.origin}/api/hook/s3cr3t-path?token=s3cr3t`,
});
const deployed = (more = BOTH, env = {}) => new Timeline(standIn, { more }, { ...secrets(), ...env });
const withoutSlack = (more) => matrixWith({ more }).replace('slack: "#infra"\n', '');

/** One run, and what each destination got in it. */
async function heard(timeline, options) {
  const { status, said, error } = await timeline.run(options);
  const { hooked, events } = standIn.receivers;
  const alertText = (alert) => `${alert.status} ${alert.labels.attribute?.split('.').at(-1) ?? alert.labels.kind}`;
  return {
    status: status ?? error.message,
    slack: said.filter((line) => !line.startsWith('edit')).length,
    hook: hooked
      .splice(0)
      .map((body) => `${body.status} ${body.groupLabels.incident}: ${body.alerts.map(alertText).join(', ')}`),
    pager: events.splice(0).map(({ event_action, payload }) => payload?.summary ?? event_action),
  };
}

const QUIET = { status: 200, slack: 0, hook: [], pager: [] };

test('an incident fires, changes and resolves in each destination, by its own threshold', async () => {
  const timeline = deployed();
  timeline.byHand({ imageType: 'X' });
  expect(await heard(timeline)).toEqual({ ...QUIET, slack: 1, hook: ['firing group web: firing image_type'] });
  timeline.byHand({ imageType: 'X', ...SPOT });
  expect(await heard(timeline)).toMatchObject({
    hook: ['firing group web: firing spot, firing image_type'],
    pager: [like(/^1 finding in group web, 1 critical. spot differs in acme/)],
  });
  expect([await heard(timeline), await heard(timeline, { after: 24 * HOURS })]).toEqual([
    QUIET,
    { ...QUIET, slack: 1 },
  ]);
  timeline.byHand({ imageType: 'X' });
  expect(await heard(timeline)).toMatchObject({
    hook: ['firing group web: firing image_type, resolved spot'],
    pager: ['resolve'],
  });
  timeline.byHand();
  expect(await heard(timeline)).toMatchObject({ hook: ['resolved group web: resolved image_type'], pager: [] });
  expect([await heard(timeline), JSON.parse(standIn.buckets.text(LEDGER)).receipts]).toEqual([QUIET, {}]);
});

test('a page is resolved by the key that opened it, which no other incident has, and good news alone pages nobody', async () => {
  const timeline = deployed();
  for (const [web, db] of [
    [{ ...SPOT, diskSizeGb: 20 }, SPOT],
    [SPOT, SPOT],
    [{}, SPOT],
  ]) {
    timeline.byHand(web, db);
    await timeline.run();
  }
  const [web, db, ...rest] = standIn.receivers.events;
  expect(rest).toEqual([{ routing_key: ROUTING_KEY, event_action: 'resolve', dedup_key: web.dedup_key }]);
  expect([web.payload.group, web.dedup_key === db.dedup_key]).toEqual(['group web', false]);
});

describe('faults', () => {
  test.each([
    ['Slack', /chat\./, 'slack'],
    ['the webhook', HOOK, 'hook'],
    ['PagerDuty', PAGER, 'pager'],
  ])('while %s is down the others are told, and afterwards only it is', async (_name, pattern, down) => {
    const timeline = deployed();
    const all = { status: 200, slack: 1, hook: [like(/^firing/)], pager: [like(/spot/)] };
    standIn.fail(pattern, { status: 503 });
    timeline.byHand(SPOT);
    expect(await heard(timeline)).toEqual({ ...all, status: 503, [down]: QUIET[down] });
    standIn.faults = [];
    expect([await heard(timeline), await heard(timeline)]).toEqual([{ ...QUIET, [down]: all[down] }, QUIET]);
  });

  test('one that does not answer holds up no other', async () => {
    const timeline = deployed(BOTH, { GKE_PARITY_TIMEOUT: '2s' });
    let isHookTold;
    standIn.fail(/chat\./, async () => {
      await expect.poll(() => standIn.receivers.hooked).toHaveLength(1);
      isHookTold = true;
      return { stall: true };
    });
    timeline.byHand(SPOT);
    expect([await heard(timeline), isHookTold]).toMatchObject([{ status: 503, pager: [like(/spot/)] }, true]);
  });

  test('a rate limit and a passing 5xx are retried in the same run', async () => {
    const timeline = deployed();
    standIn.fail(PAGER, { status: 429, headers: { 'retry-after': '5' } }, 2);
    standIn.fail(HOOK, { status: 502 }, 1);
    timeline.byHand(SPOT);
    expect(await heard(timeline)).toEqual({ status: 200, slack: 1, hook: [like(/^firing/)], pager: [like(/spot/)] });
  });

  test('what arrived without an answer is resolved later, and what never arrived is not', async () => {
    const timeline = deployed();
    standIn.fail(HOOK, { applied: true, reset: true }, 1);
    standIn.fail(PAGER, { status: 403 }, 1);
    timeline.byHand(SPOT);
    expect(await heard(timeline)).toMatchObject({ status: 503, hook: [like(/^firing/)], pager: [] });
    timeline.byHand();
    expect(await heard(timeline)).toMatchObject({ status: 200, hook: [like(/^resolved/)], pager: [] });
  });

  test('a page whose end may have arrived is opened again if the finding comes back, even after a blind spot', async () => {
    const timeline = deployed();
    timeline.byHand(SPOT);
    await heard(timeline);
    standIn.fail(PAGER, { applied: true, reset: true });
    timeline.byHand();
    await heard(timeline);
    standIn.faults = [];
    standIn.fail(/projects\/acme\/locations/, googleError(403, 'Denied'), 1);
    expect(await heard(timeline)).toEqual(QUIET);
    timeline.byHand(SPOT);
    expect((await heard(timeline)).pager).toEqual([like(/spot/)]);
  });

  test('a body that is refused holds up no other incident', async () => {
    const timeline = deployed();
    standIn.fail(HOOK, ({ body }) => body.includes('group db') && { status: 400 });
    timeline.byHand(SPOT, SPOT);
    expect(await heard(timeline)).toMatchObject({ status: 503, hook: [like(/group web/)] });
  });

  test('a redirect is not followed, and no secret reaches the log, the report or the store', async () => {
    const timeline = deployed(BOTH, { GKE_PARITY_NOTIFY_ONCALL: 's3cr3t' });
    timeline.byHand(SPOT);
    const reports = [];
    for (const fault of [
      { status: 307, headers: { location: '/api/hook/s3cr3t-other' } },
      { reset: true },
      { status: 404, body: 's3cr3t' },
    ]) {
      standIn.faults = [];
      standIn.fail(/s3cr3t-path/, fault);
      reports.push((await timeline.run()).report);
    }
    expect([standIn.count(/s3cr3t-other/), timeline.logs.find(({ event }) => event === 'run-failed').message]).toEqual([
      0,
      like(/PagerDuty "oncall". It answered HTTP 400.*redirect is not followed.*GKE_PARITY_NOTIFY_TICKETS/),
    ]);
    const stored = standIn.buckets.names('gs://parity/').map((name) => standIn.buckets.text(name));
    expect(JSON.stringify([timeline.logs, reports, stored])).not.toContain('s3cr3t');
  });

  test("an address's user and password are sent as Basic authentication", async () => {
    const timeline = deployed(BOTH, {
      GKE_PARITY_NOTIFY_TICKETS: `${standIn.origin.replace('//', '//me:p%40ss@')}/api/hook/x`,
    });
    timeline.byHand(SPOT);
    await timeline.run();
    expect(standIn.requests.find(({ line }) => HOOK.test(line)).headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test.each([
    [{ GKE_PARITY_NOTIFY_TICKETS: ' ' }, 'notify.tickets needs GKE_PARITY_NOTIFY_TICKETS'],
    [
      { GKE_PARITY_NOTIFY_TICKETS: 'http://hook.test/s3cr3t' },
      'GKE_PARITY_NOTIFY_TICKETS must hold an https:// address',
    ],
    [{ GKE_PARITY_NOTIFY_ONCALL: 'https://s3cr3t' }, 'GKE_PARITY_NOTIFY_ONCALL must hold the routing key'],
  ])('with %o nothing is sent', async (env, words) => {
    const timeline = deployed(BOTH, env);
    timeline.byHand(SPOT);
    const outcome = await heard(timeline);
    expect(outcome).toEqual({ ...QUIET, status: expect.stringContaining(words) });
    expect(outcome.status).not.toContain('s3cr3t');
  });

  test.each([
    ['{ a: { type: pagerdty } }', 'did you mean "pagerduty"'],
    ['{ a: { min_severity: critical } }', 'type'],
    ['{ a: { type: webhook, url: "https://x" } }', 'url'],
    ['{ "a b": webhook }', 'letters, digits'],
    ['{ on-call: webhook, on_call: webhook }', 'would share GKE_PARITY_NOTIFY_ON_CALL'],
  ])('notify: %s is refused', (notify, words) => {
    expect(() => parseMatrix(`version: 1\nnotify: ${notify}`, 'parity.yaml')).toThrow(words);
  });
});

describe('without Slack', () => {
  test('a run is healthy, and a lone pager hears of a blind spot and of a broken matrix', async () => {
    const timeline = deployed('', { SLACK_BOT_TOKEN: '' });
    const matrix = withoutSlack(
      'notify: { oncall: { type: pagerduty, min_severity: critical, select: { names: [db] } } }',
    );
    timeline.matrix = matrix;
    standIn.fail(/projects\/acme-db\/locations/, googleError(403, 'Denied'), 2);
    expect([await heard(timeline), await heard(timeline)]).toEqual([
      QUIET,
      { ...QUIET, pager: [like(/1 blind spot/)] },
    ]);
    timeline.matrix = 'grops: {}';
    expect((await heard(timeline)).pager).toEqual([like(/^Nothing is being audited/)]);
    timeline.matrix = matrix;
    expect([await heard(timeline), standIn.count(/chat\./)]).toEqual([{ ...QUIET, pager: ['resolve', 'resolve'] }, 0]);
  });

  test('the command, its dry run, doctor and both functions know the destinations', async () => {
    const timeline = deployed('', { SLACK_BOT_TOKEN: '' });
    const { env } = timeline;
    standIn.buckets.throttleBy = undefined;
    timeline.matrix = withoutSlack(BOTH);
    timeline.byHand(SPOT);
    const dry = await command(['audit', '--notify', '--dry-run'], { env });
    expect(dry.stdout + dry.stderr).toMatch(
      /Would send to PagerDuty "oncall".*trigger.*Would send to the webhook "tickets"/s,
    );
    const doctor = await command(['doctor'], { env: { ...env, GKE_PARITY_NOTIFY_ONCALL: '' } });
    expect(doctor.stdout).toMatch(/notify.oncall needs GKE_PARITY_NOTIFY_ONCALL.*\nok +notify.tickets/s);
    expect(JSON.stringify([dry, doctor])).not.toMatch(new RegExp(`s3cr3t|${ROUTING_KEY}|Slack`));
    expect(await command(['audit', '--notify'], { env: { ...env, GKE_PARITY_NOTIFY_ONCALL: '' } })).toMatchObject({
      exit: 2,
      stdout: '',
    });
    expect(standIn.count(HOOK) + standIn.count(PAGER)).toBe(0);

    expect((await command(['audit', '--notify', '--store', scratch()], { env })).exit).toBe(1);
    for (const [target, query] of Object.entries({ scheduledAudit: '', onDemandAudit: '?notify=true' })) {
      timeline.byHand(query ? {} : SPOT);
      const served = await startFunction(target, env);
      expect((await fetch(`${served.url}/${query}`, { method: 'POST' }).finally(served.stop)).status).toBe(200);
    }
    expect(standIn.receivers.events.map(({ event_action }) => event_action)).toEqual(['trigger', 'trigger', 'resolve']);
    expect(standIn.receivers.hooked.map(({ status }) => status)).toEqual(['firing', 'firing', 'resolved']);
  });
});

test('beside Slack, a blind spot pages nobody who asked for critical findings', async () => {
  const timeline = deployed();
  standIn.fail(/projects\/acme-db\/locations/, googleError(403, 'Denied'));
  await timeline.run();
  expect(await heard(timeline)).toEqual({ ...QUIET, slack: 1, hook: ['firing blind spots: firing blind-spot'] });
});

test('a destination that joins is told what is open, and one that leaves is named in the log', async () => {
  const timeline = deployed('');
  timeline.byHand(SPOT);
  await timeline.run();
  timeline.matrix = { more: BOTH };
  expect(await heard(timeline)).toEqual({ ...QUIET, hook: [like(/^firing/)], pager: [like(/spot/)] });
  timeline.matrix = { more: 'notify: { tickets: webhook }' };
  expect(await heard(timeline)).toEqual(QUIET);
  expect(timeline.logs.filter(({ event }) => event === 'destination-removed')).toMatchObject([
    { message: like(/oncall.*1 open incident/) },
  ]);
});

test('`select` takes its clusters, and a tie that any of them is in; a move of the majority pages no second time', async () => {
  const more = 'notify: { oncall: { type: pagerduty, select: { labels: { env: prod } } } }';
  const edge = new Edge(standIn, { more });
  edge.settings = readSettings({ ...edge.env, ...secrets() });
  for (const name of ['east', 'west', 'south']) edge.apply(name, { resourceLabels: { env: 'prod' } });
  const pages = async (name, change) => {
    edge.apply(name, change);
    return (await heard(edge)).pager;
  };
  const BIG = withMachine('n2-highmem-8');
  expect([
    await pages('canary', BIG),
    await pages('east', BIG),
    await pages('west', BIG),
    await pages('south', BIG),
  ]).toEqual([[], [like(/machine_type differs in group edge/)], [], ['resolve']]);
  edge.matrix = edgeMatrix({ more });
  expect(await pages('east', withMain({ config: SPOT }))).toEqual([like(/spot differs in acme\/us-east1\/east/)]);
});

test('many incidents go out in one run, and the log has one entry for each', async () => {
  const timeline = deployed();
  const ids = Array.from({ length: 30 }, (_item, at) => `p${at}/us-east1/c`);
  timeline.matrix = `version: 1\nterraform: { states: gs://tf/all.tfstate }\nslack: "#infra"\n${BOTH}`;
  standIn.buckets.put('gs://tf/all.tfstate', stateOf(ids.map((id) => cluster(id))));
  standIn.clusters = ids.map((id) => withConfig(id, { ...SPOT, diskSizeGb: 20, imageType: 'X' }));
  const { status, slack, hook, pager } = await heard(timeline);
  const logged = timeline.logs.filter(({ event }) => event === 'finding-announced');
  expect([status, slack, hook.length, pager.length, logged.length]).toEqual([200, 10, 30, 30, 30]);
  expect(logged[0]).toMatchObject({
    findings: 3,
    finding_severity: 'critical',
    message: like(/^3 findings in project p0, 2 critical/),
  });
  expect(await heard(timeline)).toEqual({ ...QUIET, slack: 10 });
});

import { describe, expect, test } from 'vitest';
import { runAsScheduled } from '../../functions/scheduled.ts';
import { startRun } from '../../shared/io/run.ts';
import { useStandIn } from '../support/audits.ts';
import { googleError } from '../support/stand-in/http.ts';
import { HOURS, LEDGER, MINUTES, STORE, Timeline } from '../support/timeline.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const SPOT = { spot: true };
const WEB_OPENED = 'post #infra: 1 finding in group web, 1 critical';
const POST = /chat\.postMessage/;
const LEDGER_WRITE = /upload.*ledger/;
const rateLimit = (seconds) => ({
  status: 429,
  headers: { 'retry-after': String(seconds) },
  body: { ok: false, error: 'ratelimited' },
});

function drifted(matrix, env) {
  const timeline = new Timeline(standIn, matrix, env);
  timeline.byHand(SPOT);
  return timeline;
}

describe('Slack', () => {
  test('a rate limit is waited out', async () => {
    const timeline = drifted();
    standIn.fail(POST, rateLimit(30), 2);
    const start = timeline.clock.time;
    expect(await timeline.run({ after: 0 })).toMatchObject({ status: 200, said: [WEB_OPENED] });
    expect(timeline.clock.time - start).toBeGreaterThanOrEqual(60_000);
  });

  test.each([
    ['a rate limit past the deadline', rateLimit(600)],
    ['an outage', { status: 503 }],
    ['a revoked token', { body: { ok: false, error: 'token_revoked' } }],
    ['a bot that is not in the channel', { body: { ok: false, error: 'not_in_channel' } }],
  ])('after %s the run fails without a heartbeat, and the next one delivers', async (_case, fault) => {
    const timeline = drifted();
    standIn.fail(POST, fault, 1);
    expect(await timeline.run()).toMatchObject({ status: 503, said: [] });
    expect(timeline.logs.map(({ event }) => event)).toEqual(['finding-announced', 'run-failed']);
    expect(await timeline.run({ after: MINUTES })).toMatchObject({ status: 200, said: [WEB_OPENED] });
  });

  test('a post that gets no answer is not tried again in the same run', async () => {
    const timeline = drifted();
    standIn.fail(POST, { applied: true, reset: true }, 1);
    expect([await timeline.said(), await timeline.said(), await timeline.said()]).toEqual([
      [WEB_OPENED],
      [WEB_OPENED],
      [],
    ]);
  });

  test('a post that got no answer is followed by Resolved, should the finding be gone by then', async () => {
    const timeline = drifted();
    standIn.fail(POST, { applied: true, reset: true }, 1);
    await timeline.run();
    timeline.byHand();
    expect([await timeline.said(), await timeline.said()]).toEqual([['post #infra: Resolved: group web'], []]);
  });

  test.each([
    ['internal_error', { body: { ok: false, error: 'internal_error' } }],
    ['fatal_error', { body: { ok: false, error: 'fatal_error' } }],
    ['a 502', { status: 502 }],
  ])('a post that was answered with %s may be there, so its end is announced', async (_case, fault) => {
    const timeline = drifted();
    standIn.fail(POST, { applied: true, ...fault }, 1);
    expect(await timeline.run()).toMatchObject({ status: 503, said: [WEB_OPENED] });
    timeline.byHand();
    expect(await timeline.said()).toEqual(['post #infra: Resolved: group web']);
  });

  test('an edit that is refused for an unlisted reason posts no second message, and is tried again', async () => {
    const timeline = drifted();
    await timeline.run();
    timeline.byHand();
    standIn.fail(/chat\.update/, { body: { ok: false, error: 'brand_new_refusal' } }, 2);
    expect(await timeline.run()).toMatchObject({ status: 503, said: [like(/^reply .*Resolved/)] });
    expect([await timeline.said(), await timeline.said(), await timeline.said()]).toEqual([
      [],
      ['edit #infra: Resolved: group web'],
      [],
    ]);
  });

  test('a refusal that nobody has listed blocks only its own channel', async () => {
    const timeline = drifted({ db: 'slack: "#db"' });
    timeline.byHand(SPOT, SPOT);
    standIn.fail(
      POST,
      ({ body }) => body.includes('channel=%23db') && { body: { ok: false, error: 'brand_new_refusal' } },
    );
    expect(await timeline.said()).toHaveLength(2);
  });

  test('an edit that arrived without an answer is put right, and the end of what it added is said', async () => {
    const timeline = drifted();
    await timeline.run();
    timeline.byHand({ ...SPOT, diskSizeGb: 20 });
    standIn.fail(/chat\.update/, { applied: true, reset: true }, 4);
    await timeline.run();
    timeline.byHand(SPOT);
    expect(await timeline.said()).toEqual([WEB_OPENED.replace('post', 'edit'), like(/^reply.*Fixed: disk_size_gb/s)]);
  });

  test('a failing channel blocks no other, and falls back to the default', async () => {
    const timeline = drifted({ db: 'slack: "#db"' });
    timeline.byHand(SPOT, SPOT);
    standIn.slack.closed.add('#db');
    expect(await timeline.run()).toMatchObject({ status: 200, said: [WEB_OPENED.replace('web', 'db'), WEB_OPENED] });
    expect(standIn.slack.incidents[0].all).toContain('This belongs in #db');
    expect(await timeline.said()).toEqual([]);
  });

  test('a deleted message is started afresh', async () => {
    const timeline = drifted();
    await timeline.run();
    standIn.slack.messages = [];
    timeline.byHand({ ...SPOT, imageType: 'X' });
    expect(await timeline.said()).toEqual(['post #infra: 2 findings in group web, 1 critical']);
  });

  test('a layout that is refused goes out as text', async () => {
    const timeline = drifted();
    standIn.fail(POST, { body: { ok: false, error: 'invalid_blocks' } }, 1);
    expect(await timeline.said()).toEqual([like(/^post .*spot is true/)]);
  });
});

describe('the store', () => {
  test('of two runs at once, one speaks and the other is turned away', async () => {
    const timeline = drifted();
    const runs = await Promise.all([timeline.run(), timeline.run({ after: 0 })]);
    expect(
      runs.map(({ status, error }) => status ?? error.constructor.name).sort((a, b) => String(a).localeCompare(b)),
    ).toEqual([200, 'Busy']);
    expect(standIn.slack.messages).toHaveLength(1);
  });

  test("a dead run's lease holds others off, and then expires", async () => {
    const timeline = drifted();
    standIn.fail(LEDGER_WRITE, () => standIn.slack.messages.length > 0 && googleError(403, 'Gone', 'forbidden'));
    expect(await timeline.run()).toMatchObject({ status: 503, said: [WEB_OPENED] });
    standIn.faults = [];
    expect((await timeline.run({ after: MINUTES })).error.message).toContain('holds the lease');
    expect([await timeline.said({ after: 5 * MINUTES }), await timeline.said()]).toEqual([[WEB_OPENED], []]);
  });

  test('one run with a clock far ahead, even if it kept the lease, blocks no later run and loses nothing', async () => {
    const timeline = drifted();
    await timeline.run();
    const today = timeline.clock.time;
    timeline.byHand(SPOT, SPOT);
    await timeline.run({ after: 9000 * HOURS });
    const ledger = JSON.parse(standIn.buckets.text(LEDGER));
    standIn.buckets.put(LEDGER, { ...ledger, lease: { holder: 'dead', until: ledger.audited_at } });
    standIn.buckets.throttleBy = undefined;
    timeline.clock.time = today;
    const { status, said, report } = await timeline.run();
    expect([status, said, report.findings.map(({ first_seen }) => first_seen.slice(0, 13))]).toEqual([
      200,
      [],
      ['2027-01-04T09', '2027-01-04T09'],
    ]);
    expect((await timeline.said({ after: 24 * HOURS })).filter((line) => line.includes('Reminder'))).toHaveLength(2);
  });

  test('after several such runs only the system clock is trusted, since --now may be the mistake', async () => {
    const timeline = drifted();
    timeline.clock.time = Date.now() + 9000 * HOURS;
    await timeline.run();
    await timeline.run();
    standIn.buckets.throttleBy = undefined;
    timeline.clock.time = Date.now();
    expect((await timeline.run()).error.message).toContain('A run without --now repairs');
    expect((await runAsScheduled(startRun(timeline.settings, () => {}))).status).toBe(200);
    expect(standIn.slack.messages).toHaveLength(1);
  });

  test('a write whose answer was lost is recognised as its own', async () => {
    const timeline = drifted();
    standIn.buckets.throttleBy = undefined;
    standIn.fail(LEDGER_WRITE, { applied: true, status: 503 }, 3);
    expect(await timeline.run()).toMatchObject({ status: 200, said: [WEB_OPENED] });
    expect(JSON.parse(standIn.buckets.text(LEDGER)).lease).toBeUndefined();
  });

  test('history that cannot be stored does not hold up the alert', async () => {
    const timeline = drifted();
    standIn.fail(/upload.*snapshots/, googleError(403, 'Denied', 'forbidden'));
    expect(await timeline.run()).toMatchObject({ status: 503, said: [WEB_OPENED] });
  });

  test.each([
    ['cut short', (text) => text.slice(0, 50), 'is damaged'],
    ['emptied', () => '', 'is damaged'],
    ['of another shape', () => '{"version": 1}', 'is damaged'],
    ['from a newer release', (text) => text.replace('"version":2', '"version":3'), 'newer release'],
    ['of another matrix', (text) => text.replace('{', '{"name":"other",'), 'belongs to the matrix "other"'],
    [
      'some hours ahead',
      (text) => text.replace('"audited_at":"2027-01-04T09', '"audited_at":"2027-01-04T15'),
      "ahead of this run's time",
    ],
  ])('a ledger that is %s is an error, and is left alone', async (_case, damage, words) => {
    const timeline = drifted();
    await timeline.run();
    const damaged = damage(standIn.buckets.text(LEDGER));
    standIn.buckets.put(LEDGER, damaged);
    expect(await timeline.run()).toMatchObject({ said: [], error: { message: expect.stringContaining(words) } });
    expect(standIn.buckets.text(LEDGER)).toBe(damaged);
  });

  test('snapshots and reports are kept by time', async () => {
    await drifted().run();
    const names = standIn.buckets.names(STORE).map((name) => name.slice(STORE.length + 1));
    expect(names.filter((name) => name.includes('2027'))).toEqual([
      'reports/2027-01-04T09-15-00.000Z.html',
      'reports/2027-01-04T09-15-00.000Z.json',
      'snapshots/2027-01-04T09-15-00.000Z.json',
    ]);
  });
});

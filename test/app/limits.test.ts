// An audit that outgrows its memory or its deadline says so, keeps what the ledger knows, and is never clean.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { FIXED_BYTES, OverLimit } from '../../shared/io/audit-size.ts';
import { StandIn } from '../support/stand-in/index.ts';
import { LEDGER, MINUTES, Timeline } from '../support/timeline.ts';

const standIn = new StandIn();
let timeline;
beforeAll(async () => void Object.assign(process.env, (await standIn.start()).env));
afterAll(() => standIn.stop());
beforeEach(() => {
  standIn.reset();
  timeline = new Timeline(standIn);
});

const ledger = () => JSON.parse(standIn.buckets.text(LEDGER));

test('a fleet that is too large is announced once, closes nothing, and is resolved when it fits', async () => {
  timeline.byHand({ spot: true });
  await timeline.run();
  const { heap } = timeline.settings;
  timeline.settings.heap = FIXED_BYTES + 1000;
  timeline.byHand();

  const { error, said } = await timeline.run();
  expect(error).toBeInstanceOf(OverLimit);
  expect(said).toEqual(['post #infra: Nothing is being audited']);
  expect(standIn.slack.incidents.at(-1).all).toMatch(/too large for a heap of.*`memory`/);
  expect([ledger().lease, Object.keys(ledger().receipts).filter((key) => key.startsWith('slack'))]).toEqual([
    undefined,
    ['slack|group web', 'slack|audit over its limit'],
  ]);
  expect(await timeline.said()).toEqual([]);

  timeline.settings.heap = heap;
  expect(await timeline.said()).toEqual(
    expect.arrayContaining(['edit #infra: Resolved: audit over its limit', 'edit #infra: Resolved: group web']),
  );
});

test('findings count towards the size, even in a first run', async () => {
  timeline.settings.heap = FIXED_BYTES + 45_000;
  const labels = { a: 'b' };
  const changed = { spot: true, diskSizeGb: 50, diskType: 'pd-ssd', imageType: 'X', labels, tags: ['x'] };
  timeline.byHand(changed, changed);
  const { error, said } = await timeline.run();
  expect([error.message, said]).toEqual([
    expect.stringMatching(/\d findings/),
    ['post #infra: Nothing is being audited'],
  ]);
  timeline.byHand();
  expect((await timeline.run()).report.status).toBe('clean');
});

test('checks that are still running near the deadline stop, and the cause that is named is the checks', async () => {
  // Each look at the clock from inside the checks finds that half a minute has gone.
  const { clock } = timeline;
  clock.now = () =>
    new Error().stack.includes('AuditSize.check') && !standIn.slack.history.length
      ? (clock.time += MINUTES / 2)
      : clock.time;
  const { error, said } = await timeline.run();
  expect(error.message).toMatch(/^The checks could not finish before the deadline.*`deadline_seconds`/);
  expect(said).toEqual(['post #infra: Nothing is being audited']);
  expect(standIn.slack.incidents[0].all).toContain('The checks could not finish');
  expect(ledger().lease).toBeUndefined();
});

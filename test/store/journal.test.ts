// A large ledger is written whole three times a run. Between those writes, its journal records each message.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { contentOf, jsonPieces } from '../../shared/io/json-pieces.ts';
import { StandIn } from '../support/stand-in/index.ts';
import { LEDGER, MINUTES, STORE, Timeline } from '../support/timeline.ts';

const standIn = new StandIn();
let timeline;
beforeAll(async () => void Object.assign(process.env, (await standIn.start()).env));
afterAll(() => standIn.stop());
beforeEach(() => {
  standIn.reset();
  timeline = new Timeline(standIn);
  timeline.settings.journalFrom = 0;
  timeline.byHand({ spot: true }, { spot: true });
});

const LEDGER_WRITE = /^POST .*ledger\.json/;
const posted = () =>
  Object.entries(JSON.parse(standIn.buckets.text(LEDGER)).receipts).flatMap(([key, { slack }]) => (slack ? key : []));

test('the ledger is written three times, however many messages there are, and twice if there are none', async () => {
  standIn.buckets.throttleBy = undefined;
  expect(await timeline.said()).toHaveLength(2);
  expect(standIn.count(LEDGER_WRITE)).toBe(3);
  expect(posted()).toEqual(['slack|group db', 'slack|group web']);
  await timeline.run();
  expect(standIn.count(LEDGER_WRITE)).toBe(5);
});

test('what a run recorded only in its journal is not said again, and old entries are not replayed', async () => {
  standIn.fail(LEDGER_WRITE, () => standIn.slack.history.length > 0 && { status: 403 });
  expect(await timeline.said()).toHaveLength(2);
  expect(posted()).toEqual([]);
  standIn.faults = [];
  expect(await timeline.said()).toEqual([]);

  timeline.byHand();
  expect((await timeline.said()).filter((line) => line.includes('Resolved'))).toHaveLength(4);
  const ledger = JSON.parse(standIn.buckets.text(LEDGER));
  standIn.buckets.put(LEDGER, { ...ledger, lease: { holder: 'dead', until: ledger.audited_at } });
  expect(await timeline.said()).toEqual([]);
});

test('the lease is given back before anything else is stored, and a run that is overtaken then stores nothing', async () => {
  await timeline.run();
  let later;
  standIn.fail(/^GET .*index\.json/, async () => {
    // The audit reads the history too, under its lease.
    if (JSON.parse(standIn.buckets.text(LEDGER)).lease) return;
    standIn.faults = [];
    timeline.byHand();
    later = await timeline.run({ after: MINUTES });
  });
  expect((await timeline.run()).report.status).toBe('diverged');
  expect(later.status).toBe(200);
  expect(JSON.parse(standIn.buckets.text(`${STORE}/latest.json`)).report.status).toBe('clean');
});

test('JSON in pieces is the JSON of the whole, and a long one becomes bytes', () => {
  const value = { a: undefined, 'b"': [1, undefined, { c: null, d: [] }], e: {}, long: Array(100_000).fill('é→') };
  expect(Buffer.concat(contentOf(jsonPieces(value, 2))).toString()).toBe(JSON.stringify(value));
});

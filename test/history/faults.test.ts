// The history after slow runs, wrong clocks and lost files.
import { expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { googleError } from '../support/stand-in/http.ts';
import { HOURS, MINUTES, STORE, Timeline, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const FLEET = `${STORE}/history/fleet.jsonl`;
const latest = () => JSON.parse(standIn.buckets.text(`${STORE}/latest.json`));
const moves = ({ changes }) => changes.map(({ before, after }) => `${before}>${after}`);
const logOf = ({ clock, env }, query = {}) => changesInStore(runAt(clock.time, env), openStore(STORE), query);

async function after(...sizes) {
  const timeline = new Timeline(standIn);
  standIn.buckets.throttleBy = undefined;
  timeline.see = (diskSizeGb, options) => {
    timeline.byHand({ diskSizeGb });
    return timeline.run(options);
  };
  for (const size of sizes) await timeline.see(size);
  return timeline;
}

test.each([
  ['reading the known fleet', /^GET .*fleet\.jsonl/],
  ['writing the index', /^POST .*index\.json/],
  ['writing latest.json', /^POST .*latest\.json/],
])('a run that is slow in %s undoes nothing of a later one', async (_step, pattern) => {
  const timeline = await after(6);
  let later;
  standIn.fail(pattern, async () => {
    // The audit reads the history too, under its lease.
    if (JSON.parse(standIn.buckets.text(`${STORE}/ledger.json`)).lease) return;
    standIn.faults = [];
    later = await timeline.see(7, { after: MINUTES });
  });
  expect([(await timeline.see(6)).status, later.status, latest().report.audited_at]).toEqual([
    200,
    200,
    later.report.audited_at,
  ]);
  await timeline.see(7);
  expect([moves(await logOf(timeline)), moves(latest().past)]).toEqual([['6>7'], ['6>7']]);
});

const LOSSES = [
  ['deleted', () => standIn.buckets.objects.delete(FLEET)],
  ['cut short', () => standIn.buckets.put(FLEET, standIn.buckets.text(FLEET).slice(0, 500))],
];

test.each(LOSSES)(
  'with the known fleet %s, no change is made up or lost, though the dated snapshots are stale',
  async (_case, lose) => {
    const timeline = await after(1, 2, 3, 4, 5, 6);
    lose();
    await timeline.see(6);
    lose();
    await timeline.see(7);
    const log = await logOf(timeline);
    expect([moves(log), log.caveats]).toEqual([['1>2', '2>3', '3>4', '4>5', '5>6', '6>7'], []]);
  },
);

test.each(LOSSES)(
  'with it %s and no snapshot of the last run, questions about that time say so',
  async (_case, lose) => {
    const timeline = await after(5);
    standIn.fail(/^POST .*latest-snapshot/, googleError(403, 'Denied'), 1);
    await timeline.see(6);
    lose();
    await timeline.see(7);
    await timeline.see(8);
    const log = await logOf(timeline);
    expect([moves(log), log.caveats]).toEqual([
      ['5>6', '7>8'],
      [like(/between 2027-01-04T09:30.* and 2027-01-04T09:45.* may be missing/)],
    ]);
    expect((await logOf(timeline, { since: '2027-01-04T09:50Z' })).caveats).toEqual([]);
  },
);

test('an older copy of it that is put back makes up no change', async () => {
  const timeline = await after(4);
  const copy = standIn.buckets.text(FLEET);
  for (const size of [5, 6]) await timeline.see(size);
  standIn.buckets.put(FLEET, copy);
  await timeline.see(7);
  expect(moves(await logOf(timeline))).toEqual(['4>5', '5>6', '6>7']);
});

test("questions say so when one cluster's line is damaged", async () => {
  const timeline = await after(6);
  standIn.buckets.put(
    FLEET,
    standIn.buckets.text(FLEET).replace('"node_config.disk_size_gb":6', '"node_config.disk_size_gb":'),
  );
  await timeline.see(7);
  expect(await logOf(timeline)).toMatchObject({
    changes: [],
    caveats: [expect.stringContaining(`Changes to ${WEB} between`)],
  });
});

test('the change that a run with its clock ahead saw is kept once', async () => {
  const timeline = await after(6);
  const today = timeline.clock.time;
  await timeline.see(7, { after: 9000 * HOURS });
  timeline.clock.time = today;
  for (const size of [7, 7, 8, 8]) await timeline.see(size);
  const { past, report } = latest();
  expect([moves(past), past.trend.filter(({ at }) => at > report.audited_at)]).toEqual([['6>7', '7>8'], []]);
  const log = await logOf(timeline);
  expect([moves(log).sort(), log.caveats]).toEqual([['6>7', '7>8'], [like(/1 change is dated after the last audit/)]]);
});

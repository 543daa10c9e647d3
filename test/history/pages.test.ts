import { expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { command } from '../support/commands.ts';
import { startFunction } from '../support/processes.ts';
import { DB, HOURS, STORE, Timeline, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
const DAYS = 25;
const A_DAY = 1000;

/** Each change has its number as `after`. Every hundredth is in DB. */
function longHistory() {
  const { env } = new Timeline(standIn);
  for (let day = 0; day < DAYS; day++) {
    const date = `2026-11-${String(day + 1).padStart(2, '0')}`;
    const changes = Array.from({ length: A_DAY }, (_item, at) => ({
      at: `${date}T00:00:00.000Z`,
      event: 'changed',
      cluster: at % 100 === 0 ? DB : WEB,
      pool: 'main',
      attribute: 'node_count',
      before: 0,
      after: day * A_DAY + at,
    }));
    standIn.buckets.put(`${STORE}/history/changes/${date}.json`, { version: 1, changes, groups: { [DB]: ['db'] } });
  }
  return env;
}

const numbers = ({ changes }) => changes.map(({ after }) => after);
const every = (step) => Array.from({ length: (DAYS * A_DAY) / step }, (_item, at) => at * step);

test('GET /changes answers in pages that join up, and reads no further than it must', async () => {
  const served = await startFunction('onDemandAudit', longHistory());
  const pagesOf = async (path) => {
    const response = await fetch(served.url + path);
    const [, next] = /<(.*)>; rel="next"/.exec(response.headers.get('link')) ?? [];
    return [await response.json(), ...(next ? await pagesOf(next) : [])];
  };
  try {
    const pages = await pagesOf('/changes');
    expect(
      pages.map(({ changes, caveats }) => [changes.length, caveats.some((caveat) => caveat.includes('more changes'))]),
    ).toEqual([
      [20_000, true],
      [5000, false],
    ]);
    expect(pages.flatMap(numbers)).toEqual(every(1));
    for (const query of ['cluster=db', 'group=db'])
      expect((await pagesOf(`/changes?${query}&limit=77`)).flatMap(numbers)).toEqual(every(100));

    standIn.requests = [];
    const page = await (await fetch(`${served.url}/changes?format=html`)).text();
    expect([page.includes('24999'), page.includes('Earlier changes'), standIn.count(/2026-11-0/)]).toEqual([
      true,
      true,
      0,
    ]);
    for (const query of ['limit=0', 'limit=20001', 'page=2'])
      expect((await fetch(`${served.url}/changes?${query}`)).status).toBe(400);
  } finally {
    served.stop();
  }
});

test('the command gives all of them, or pages', async () => {
  const env = longHistory();
  const ask = async (...args) => JSON.parse((await command(['changes', '--format', 'json', ...args], { env })).stdout);
  const first = await ask('--limit', '2');
  expect([numbers(first), numbers(await ask('--page', first.next_page))]).toEqual([[0, 1], every(1).slice(2)]);
});

test.each([
  ['2027-01-04 09:30 UTC', 1],
  ['2027-01-04T0930Z', 1],
  ['2027-01-04T10:30+01:00', 1],
  ['2027-01-04T09:30:20Z', 1],
  ['2027-01-04T09:30:19Z', 0],
  ['2027-01-04 09:29', 0],
  ['4 Jan 2027', 1],
  ['now', 1],
])('until %s has %i of the changes at 09:30:20.5', async (until, count) => {
  const timeline = new Timeline(standIn);
  await timeline.run();
  timeline.byHand({ spot: true });
  timeline.clock.time = Date.parse('2027-01-04T09:30:20.500Z');
  await timeline.run({ after: 0 });
  const log = await changesInStore(runAt(timeline.clock.time, timeline.env), openStore(STORE), { until });
  expect(log.changes).toHaveLength(count);
});

test.each([
  ['a daily schedule has none', [24, 24, 24, 24], []],
  ['one among the first runs shows once the schedule is known', [0.25, 5, 0.25, 0.25], [5]],
  ['one stays when its runs are no longer the latest', [0.25, 0.25, 2, ...Array(10).fill(0.25)], [2]],
  ['days are one, whatever the schedule', [72], [72]],
])('pauses: %s', async (_name, intervals, lengths) => {
  const timeline = new Timeline(standIn);
  for (const hours of [0, ...intervals]) await timeline.run({ after: hours * HOURS });
  const { pauses } = JSON.parse(standIn.buckets.text(`${STORE}/latest.json`)).past;
  expect(pauses.map(({ from, to }) => Math.round((Date.parse(to) - Date.parse(from)) / HOURS))).toEqual(lengths);
});

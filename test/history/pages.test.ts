import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cli, startFunction } from '../support/processes.ts';
import { DB, STORE, Timeline, WEB } from '../support/timeline.ts';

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
  const ask = async (...args) => JSON.parse((await cli(['changes', '--format', 'json', ...args], { env })).stdout);
  const first = await ask('--limit', '2');
  expect([numbers(first), numbers(await ask('--page', first.next_page))]).toEqual([[0, 1], every(1).slice(2)]);
});

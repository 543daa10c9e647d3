// test/fixtures/store-v1-interrupted is a store with a history, an acknowledgement and a journal, without its pages and
// dated snapshots. Its last run died after telling Slack about group db, which only the journal records.
// It must open in every release: never rewrite it. The journal names the ledger by a digest of its exact bytes.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { render } from '../../shared/report/render.ts';
import { readLatest } from '../../shared/history/history.ts';
import { openStore } from '../../shared/store/store.ts';
import { gistOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { ROOT, scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';
import { DB, HOURS, Timeline, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
const STORED = join(ROOT, 'test/fixtures/store-v1-interrupted');
const stored = (name) => JSON.parse(readFileSync(join(STORED, name), 'utf8'));

test('the next run repeats nothing, keeps the acknowledgement and the history, and goes on in the same threads', async () => {
  const store = scratch({});
  cpSync(STORED, store, { recursive: true });
  const timeline = new Timeline(standIn, { more: 'name: acme' }, { GKE_PARITY_STORE: store });
  for (const ts of ['1800000000.000001', '1800000000.000003']) standIn.slack.messages.push({ channel: '#infra', ts });
  timeline.byHand({ spot: true }, { spot: true });
  expect(await timeline.run({ after: 2 * HOURS })).toMatchObject({
    status: 200,
    said: [],
    report: {
      findings: [
        { cluster: DB, first_seen: '2027-01-04T10:00:00.000Z' },
        { cluster: WEB, first_seen: '2027-01-04T09:30:00.000Z', acknowledged: { reason: 'Reverting it tonight' } },
      ],
    },
  });
  const { changes } = await changesInStore(runAt(timeline.clock.time), openStore(store), {});
  expect(changes).toMatchObject([
    { at: '2027-01-04T09:30:00.000Z', cluster: WEB, attribute: 'node_config.spot', after: true },
    { at: '2027-01-04T11:00:00.000Z', cluster: DB, attribute: 'node_config.spot', after: true },
  ]);
  timeline.byHand();
  expect((await timeline.said()).filter((line) => line.startsWith('edit'))).toEqual([
    'edit #infra: Resolved: group db',
    'edit #infra: Resolved: group web',
  ]);
});

test('its latest report can be shown in every format', async () => {
  const latest = await readLatest(runAt(), openStore(STORED));
  expect(JSON.parse(render(latest, 'json'))).toEqual(stored('reports/2027-01-04T09-45-00.000Z.json'));
  for (const format of ['text', 'markdown', 'html']) expect(render(latest, format)).toContain('spot differs');
});

test('its latest snapshot can be audited', async () => {
  const inputs = { dumps: { snapshot: stored('latest-snapshot.json') }, states: stateOf([cluster(WEB), cluster(DB)]) };
  expect(await gistOf(inputs)).toEqual(['divergence web/main spot (state)']);
});

// test/fixtures/store-v1 is a store as version 1 of each format has it. It must open in every release: never rewrite it.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { render } from '../../shared/report/render.ts';
import { readLatest } from '../../shared/history/history.ts';
import { openStore } from '../../shared/store/store.ts';
import { gistOf, runAt, useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { cli, ROOT, scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const STORED = join(ROOT, 'test/fixtures/store-v1');
const TIME = '2027-01-04T09-00-00.000Z';
const stored = (name) => JSON.parse(readFileSync(join(STORED, name), 'utf8'));
const STATE = stateOf(cluster('acme/us-central1/web'));

test('its snapshot gives its report again, and its ledger knows that Slack was told', async () => {
  const cwd = scratch({ 'a.tfstate': STATE });
  cpSync(STORED, cwd, { recursive: true });
  const args = [
    '--live',
    `snapshots/${TIME}.json`,
    '--state',
    'a.tfstate',
    '--now',
    '2027-01-04T10:00:00Z',
    '--format',
    'json',
  ];
  const { stdout, exit } = await cli(['audit', ...args, '--notify', '--store', '.'], { cwd, env: standIn.env });
  const { id, live, state, first_seen } = stored(`reports/${TIME}.json`).findings[0];
  expect([exit, JSON.parse(stdout).findings]).toMatchObject([1, [{ id, live, state, first_seen }]]);
  expect(standIn.count(/postMessage/)).toBe(0);
});

test('its latest report can be shown in every format', async () => {
  const latest = await readLatest(runAt(), openStore(STORED));
  expect(JSON.parse(render(latest, 'json'))).toEqual(stored(`reports/${TIME}.json`));
  for (const format of ['text', 'markdown', 'html']) expect(render(latest, format)).toContain('spot differs');
});

test('an attribute that a snapshot did not have yet is unknown, and a newer snapshot is refused', async () => {
  const snapshot = stored(`snapshots/${TIME}.json`);
  expect(await gistOf({ dumps: { snapshot: { ...snapshot, version: 2 } } })).toEqual(['blind unsupported-format']);
  snapshot.attributes.pool = snapshot.attributes.pool.filter((path) => path !== 'node_config.disk_type');
  delete snapshot.clusters[0].pools[0].values['node_config.disk_type'];
  expect(await gistOf({ dumps: { snapshot }, states: STATE })).toEqual(['divergence web/main spot (state)']);
});

test('version 1 of the history is answered from, and a later run adds to it', async () => {
  const cwd = scratch({ 'live.json': [cluster('acme/us-central1/web')] });
  cpSync(join(ROOT, 'test/fixtures/history-v1'), join(cwd, 'history'), { recursive: true });
  await cli(['audit', '--live', 'live.json', '--store', '.', '--now', '2027-01-05'], { cwd });
  const { begins, changes } = await changesInStore(runAt(), openStore(cwd), {});
  expect([begins, ...changes.map(({ attribute, after }) => `${attribute} ${JSON.stringify(after)}`)]).toEqual([
    '2027-01-04T09:00:00.000Z',
    'node_config.spot true',
    'node_config.spot false',
  ]);
});

// A damaged file in the store gives a result or a named error, in the next run and in all that reads the store.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { auditAndNotify } from '../../shared/app/notify.ts';
import { renderChanges } from '../../shared/report/changes.ts';
import { renderChangesPage } from '../../shared/report/html/changes-page.ts';
import { readLatest } from '../../shared/history/history.ts';
import { readLedger } from '../../shared/store/lease.ts';
import { NOW, runAt } from '../support/audits.ts';
import { ROOT } from '../support/processes.ts';
import { HOURS } from '../support/timeline.ts';
import { api, fleetFolder, present, web } from './files.ts';
import { fuzz, isNamed, TIME_LIMIT } from './mutate.ts';

const LATER = NOW + 5 * HOURS;

function storeOf(files) {
  return {
    location: 'store',
    read: async (_run, name) => (files.has(name) ? { text: files.get(name), generation: '1' } : undefined),
    generation: async () => '1',
    list: async (_run, folder) =>
      [...files.keys()].flatMap((name) => (name.startsWith(folder) ? name.slice(folder.length) : [])),
    write: async (_run, name, content) => files.set(name, [content].flat().join('')) && '1',
    link: () => undefined,
  };
}

const slack = {
  post: async (_run, channel) => ({ channel, ts: '1.0' }),
  edit: async () => {},
  hasReaction: async () => false,
};

const transports = { slack };

const stored = new Map();
let nextAuditor;

beforeAll(async () => {
  const folder = fleetFolder();
  const audit = async (now) => {
    const run = runAt(now);
    await auditAndNotify(run, await folder.auditor(run), { store: storeOf(stored), transports });
  };
  await audit(NOW);
  folder.write('clusters.json', JSON.stringify([web({ spot: true, labels: { a: 'b' } }), api({ imageType: 'X' })]));
  await audit(NOW + 3 * HOURS);
  folder.write('clusters.json', JSON.stringify([web({ diskSizeGb: 50 }), api({ imageType: 'X' })]));
  const auditor = await folder.auditor(runAt(LATER));
  const result = await auditor.audit();
  nextAuditor = { ...auditor, audit: async () => result };
});

async function showLatest(store) {
  const latest = await readLatest(runAt(LATER), store);
  present({ ...latest, home: 'latest', now: LATER });
}

async function showChanges(store) {
  for (const query of [{}, { group: 'edge', attribute: 'labels.a' }]) {
    const log = await changesInStore(runAt(LATER), store, query);
    renderChangesPage(log, query);
    for (const format of ['text', 'csv', 'json']) renderChanges(log, format);
  }
}

async function runAgain(store) {
  const { result, failures } = await auditAndNotify(runAt(LATER), nextAuditor, { store, transports });
  const bug = failures.find((failure) => !isNamed(failure));
  if (bug) throw bug;
  present(result);
}

test('a journal entry', TIME_LIMIT, async () => {
  const interrupted = (name) => readFileSync(join(ROOT, 'test/fixtures/store-v1-interrupted', name), 'utf8');
  const ledger = JSON.stringify({ ...JSON.parse(interrupted('ledger.json')), name: 'acme' });
  const entry = interrupted('journal/0.jsonl').replace(/"follows":"\w+"/, '"follows":"1"');
  const storeWith = (text) => storeOf(new Map(stored).set('ledger.json', ledger).set('journal/0.jsonl', text));
  expect((await readLedger(runAt(LATER), storeWith(entry))).ledger.receipts).toHaveProperty([
    'slack|group db',
    'slack',
  ]);
  expect(await fuzz('0.jsonl', entry, (text) => runAgain(storeWith(text)))).toEqual([]);
});

test('a ledger of version 1', TIME_LIMIT, async () => {
  const ledger = readFileSync(join(ROOT, 'test/fixtures/store-v1-interrupted/ledger.json'), 'utf8');
  expect(
    await fuzz('ledger.json', ledger, (text) => runAgain(storeOf(new Map(stored).set('ledger.json', text)))),
  ).toEqual([]);
});

test.for([
  ['ledger.json', [runAgain]],
  ['latest.json', [showLatest]],
  ['history/index.json', [showChanges, runAgain]],
  ['history/fleet.jsonl', [runAgain, showChanges]],
  ['history/changes/2027-01-04.json', [showChanges, runAgain]],
  ['history/copies.json', [runAgain]],
])('%s', TIME_LIMIT, async ([name, steps]) => {
  const crashes = await fuzz(name, stored.get(name), async (text) => {
    const store = storeOf(new Map(stored).set(name, text));
    for (const step of steps) await step(store);
  });
  expect(crashes).toEqual([]);
});

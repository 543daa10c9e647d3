// What the ledger may hold: only what can be read back, and no more as time goes by.
import { expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { readSettings } from '../../shared/io/settings.ts';
import { readLedger, withLease } from '../../shared/store/lease.ts';
import { openStore } from '../../shared/store/store.ts';
import { atVersion, Edge } from '../alerts/edge.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { scratch } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { HOURS, LEDGER, Timeline } from '../support/timeline.ts';

const standIn = useStandIn();

test.each(['upgrade_grace', 'for', 'remind'])('%s has a limit', (setting) => {
  const withDays = (days) => parseMatrix(`version: 1\nslack: { ${setting}: ${days}d }`, 'parity.yaml');
  expect(() => withDays(9_999_999)).toThrow('must be at most 36500d');
  expect(withDays(36_500).slack[setting]).toBe(36_500 * 24 * HOURS);
});

test("so has a run's deadline, which its lease follows", () => {
  expect(() => readSettings({ GKE_PARITY_DEADLINE: '99999999h' })).toThrow('at most 12h');
});

test('a ledger that already has a wait until the year 29406 opens', async () => {
  const edge = new Edge(standIn);
  edge.change('east', atVersion('1.35.1-gke.100'));
  await edge.run();
  const stored = standIn.buckets.text(LEDGER);
  expect(stored).toContain('"until":"2027');
  standIn.buckets.put(LEDGER, stored.replaceAll('"until":"2027', '"until":"+029406'));
  expect(await edge.run()).toMatchObject({ status: 200, said: [] });
  expect(standIn.buckets.text(LEDGER)).not.toContain('029406');
});

test('a ledger that could not be read back is not stored, and the lease is given back', async () => {
  const store = openStore(scratch());
  const work = (leased) => {
    leased.ledger = { ...leased.ledger, closed: { a: { how: 'fixed', at: 'never' } } };
    return leased.save();
  };
  await expect(withLease(runAt(), store, undefined, work)).rejects.toThrow('could not be read back');
  const { ledger } = await readLedger(runAt(), store);
  expect([ledger.closed, ledger.lease]).toEqual([{}, undefined]);
});

test('a rule that cannot be evaluated is stored and announced as a blind spot', async () => {
  const timeline = new Timeline(standIn, { more: 'baseline: { pools: { expect: { vcpus: { min: 2 } } } }' });
  standIn.fail(/machineTypes/, googleError(403, 'Denied'));
  timeline.byHand({ machineType: 'z9-unheard-of' });
  expect([await timeline.run(), await timeline.run()]).toMatchObject([
    {
      status: 200,
      report: {
        blind_spots: expect.arrayContaining([expect.objectContaining({ source: expect.stringContaining('vcpus') })]),
      },
    },
    { status: 200, said: [expect.stringContaining('blind spot')] },
  ]);
});

test('an incident that stays open counts what it has closed, and does not keep it', async () => {
  const timeline = new Timeline(standIn);
  timeline.matrix = 'version: 1\nprojects: [acme]\nbaseline: { pools: { expect: { spot: false } } }\nslack: "#infra"';
  const sizes = [];
  for (let month = 0; month < 6; month++) {
    const passing = Array.from({ length: 60 }, (_item, at) => `acme/us-east1/c${month}-${at}`);
    standIn.clusters = ['acme/us-east1/stays', ...passing].map((id) => withConfig(id, { spot: true }));
    await timeline.run({ after: 31 * 24 * HOURS });
    sizes.push(standIn.buckets.text(LEDGER).length);
  }
  expect(sizes[5] - sizes[3]).toBeLessThan(20);
  standIn.clusters = [cluster('acme/us-east1/stays')];
  await timeline.run();
  expect(standIn.slack.incidents.at(-1).text).toContain('Resolved: project acme (360 deleted, 1 fixed)');
});

// A month of scheduled runs for 100 clusters: how large the store gets, and how long `changes` takes.
import assert from 'node:assert/strict';
import { auditorFor } from '../shared/app/auditor.ts';
import { NETWORK } from '../shared/app/destinations.ts';
import { loadMatrix } from '../shared/app/matrix.ts';
import { auditAndNotify } from '../shared/app/notify.ts';
import { DAY, HOUR, isoTime, MINUTE } from '../shared/base/clock.ts';
import { startRun } from '../shared/io/run.ts';
import { readSettings } from '../shared/io/settings.ts';
import { openStore } from '../shared/store/store.ts';
import { instanceGroupsOf, MACHINE_TYPES, ZONES } from '../test/support/compute.ts';
import { cli, startFunction } from '../test/support/processes.ts';
import { StandIn } from '../test/support/stand-in/index.ts';
import { matrixOf, projectAt } from './fleet.ts';
import { heapFor, type Row, timed, usageOf, WITH_PEAK } from './measure.ts';

const SIZE = { projects: 10, clustersEach: 10 };
const STORE = 'gs://parity/store';
const START = Date.parse('2027-01-01T00:00:00Z');
const CHANGES_A_DAY = 6;
const CHANGES = 30 * CHANGES_A_DAY;

export async function benchHistory(row: Row): Promise<void> {
  const standIn = await new StandIn().start();
  const env = { ...standIn.env, GKE_PARITY_MATRIX: 'gs://parity/parity.yaml', GKE_PARITY_STORE: STORE };
  Object.assign(process.env, env);
  const settings = readSettings(env);
  const { buckets } = standIn;
  buckets.put('gs://parity/parity.yaml', matrixOf(SIZE));
  const projects = Array.from({ length: SIZE.projects }, (_item, at) => projectAt(SIZE, at));
  for (const { project, state } of projects) buckets.put(`gs://tf/${project}/default.tfstate`, state);
  const clusters = projects.flatMap(({ live }) => live);
  const dumps = { zones: ZONES, machines: MACHINE_TYPES, groups: instanceGroupsOf(clusters) };
  for (const [name, dump] of Object.entries(dumps)) buckets.put(`gs://live/${name}.json`, dump);
  const runAt = async (time: number): Promise<void> => {
    buckets.put('gs://live/clusters.json', clusters);
    const run = startRun(settings, () => {}, time);
    const auditor = auditorFor(run, await loadMatrix(run, env.GKE_PARITY_MATRIX), { live: ['gs://live/*'] });
    const { result, failures } = await auditAndNotify(run, auditor, { store: openStore(STORE), transports: NETWORK });
    assert.deepEqual([failures, result.report.blind_spots], [[], []]);
    standIn.requests = [];
  };

  // One label is set by hand and removed again, in one cluster after another. Each opens or closes a finding.
  await runAt(START);
  for (let at = 0; at < CHANGES; at++) {
    const { labels } = clusters[Math.floor(at / 2)].nodePools[1].config;
    if (at % 2 === 0) labels.debug = 'on';
    else delete labels.debug;
    const time = START + HOUR + (at * DAY) / CHANGES_A_DAY;
    await runAt(time);
    // The runs between changes add no object. One a day shows it, and the other 2,670 are left out.
    if (at % CHANGES_A_DAY !== 0) continue;
    const names = buckets.names(STORE);
    await runAt(time + 15 * MINUTE);
    assert.deepEqual(buckets.names(STORE), names);
  }
  const bytes = buckets.names(STORE).reduce((sum, uri) => sum + buckets.objects.get(uri).bytes.length, 0);

  standIn.latency = 50;
  const ask = async (work: string, rounds: number, changes: number, answer: () => Promise<string>, remark = '') => {
    const { seconds, result } = await timed(rounds, answer, async () => void (standIn.requests = []));
    assert.equal(JSON.parse(result).changes.length, changes);
    row(work, { seconds, requests: standIn.requests.length }, remark);
  };
  const command = (store: string) => async () =>
    (await cli(['changes', '--store', store, '--since', isoTime(START), '--format', 'json'], { env })).stdout;
  await ask(
    '`changes` over 30 days, a new process',
    5,
    CHANGES,
    command(STORE),
    `the store holds ${Math.round(bytes / 1e6)} MB`,
  );
  const served = await startFunction('onDemandAudit', env);
  await ask('`GET /changes` over 30 days, a warm function', 9, CHANGES, async () =>
    (await fetch(`${served.url}/changes`)).text(),
  );
  served.stop();

  const snapshot = JSON.parse(buckets.text(`${STORE}/latest-snapshot.json`));
  for (let at = 0; at < 96; at++) {
    if (at % 16 === 8) snapshot.clusters[at].pools[0].values['node_config.disk_size_gb']++;
    const takenAt = isoTime(START + at * 15 * MINUTE);
    buckets.put(`gs://parity/older/snapshots/${takenAt.replaceAll(':', '-')}.json`, { ...snapshot, takenAt });
  }
  await ask('`changes` over one day of a store with only snapshots', 3, 6, command('gs://parity/older'));
  standIn.stop();
}

/** A year in which each of 5,000 clusters upgrades itself and its five pools every week. */
export async function benchLongHistory(row: Row): Promise<void> {
  const standIn = await new StandIn().start();
  const env = { ...standIn.env, GKE_PARITY_STORE: STORE, NODE_OPTIONS: `${WITH_PEAK} ${heapFor(1)}` };
  // A process inherits the peak memory of the one that starts it, so these start while this one is small.
  const instances = [await startFunction('onDemandAudit', env), await startFunction('onDemandAudit', env)];
  for (let day = 0; day < 364; day++) {
    const at = isoTime(START + day * DAY);
    const changes = Array.from({ length: 715 * 6 }, (_item, index) => ({
      at,
      event: 'changed',
      cluster: `acme/us-east1/edge-${(day % 7) * 715 + Math.floor(index / 6)}`,
      pool: `pool-${index % 6}`,
      attribute: 'version',
      before: `1.34.${day - 7}-gke.1200000`,
      after: `1.34.${day}-gke.1200000`,
    }));
    standIn.buckets.put(`${STORE}/history/changes/${at.slice(0, 10)}.json`, { version: 1, changes, groups: {} });
  }
  standIn.latency = 50;
  for (const [query, count] of Object.entries({ '': 20_000, '?cluster=edge-7': 52 * 6 })) {
    const served = instances.pop();
    const { seconds, result } = await timed(1, async () => (await fetch(`${served.url}/changes${query}`)).text());
    assert.equal(JSON.parse(result).changes.length, count);
    const measured = { seconds, ...(await usageOf(served)), requests: standIn.requests.splice(0).length };
    row(
      `\`GET /changes${query}\` over a year of 1.6 million changes`,
      measured,
      `${(result.length / 1e6).toFixed(1)} MB`,
    );
    served.stop();
  }
  standIn.stop();
}

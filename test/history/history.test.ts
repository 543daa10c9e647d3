// Successive scheduled runs, and what the store can then say about them.
import { describe, expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { hide } from '../../shared/attributes/hidden.ts';
import { differencesBetween } from '../../shared/history/sightings.ts';
import { readLatest } from '../../shared/history/history.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { cluster, FIXED, withConfig, withPool } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { DB, HOURS, STORE, Timeline, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
const DENIED = googleError(403, 'Denied', 'forbidden');
const stored = (folder) => standIn.buckets.names(`${STORE}/${folder}`);
const remove = (folder) => stored(folder).map((uri) => standIn.buckets.objects.delete(uri));
const runOf = ({ clock, env, settings }) => ({ ...runAt(clock.time, env), settings });
const logOf = (timeline, query = {}) => changesInStore(runOf(timeline), openStore(STORE), query);

async function changesOf(timeline, query) {
  return (await logOf(timeline, query)).changes.map(({ at, event, cluster: id, pool, attribute, before, after }) =>
    [at.slice(11, 16), id.split('/')[2], pool, attribute ? `${attribute} ${JSON.stringify([before, after])}` : event]
      .filter(Boolean)
      .join(' '),
  );
}

async function started(matrix) {
  const timeline = new Timeline(standIn, matrix);
  await timeline.run();
  return timeline;
}

const SPOT_ON = '09:30 web main node_config.spot [false,true]';

describe('the changes', () => {
  test('one that was undone is still there, and is answered without opening a snapshot', async () => {
    const timeline = await started();
    timeline.byHand({ spot: true });
    await timeline.run();
    timeline.byHand();
    await timeline.run({ after: 24 * HOURS });
    standIn.requests = [];
    expect(await changesOf(timeline)).toEqual([SPOT_ON, '09:30 web main node_config.spot [true,false]']);
    expect(standIn.count(/\/o\/.*snapshots/)).toBe(0);
    expect(await changesOf(timeline, { until: '2027-01-04' })).toEqual([SPOT_ON]);
    expect(await changesOf(timeline, { since: '1h' })).toEqual(['09:30 web main node_config.spot [true,false]']);
  });

  test('clusters and pools come and go, and a deleted cluster still counts for the group that selected it', async () => {
    const timeline = await started({ more: 'projects: [acme]' });
    timeline.matrix =
      'version: 1\nprojects: [acme, acme-db]\ngroups: { new: { select: { names: [new] } } }\nslack: "#infra"';
    standIn.clusters = [cluster(WEB, { pools: { gpu: {} } }), cluster('acme/us-east1/new'), cluster(DB)];
    await timeline.run();
    standIn.clusters = [cluster(WEB, { pools: { gpu: {} } }), cluster(DB)];
    await timeline.run();
    const ofNew = ['09:30 new created', '09:45 new deleted'];
    expect(await changesOf(timeline)).toEqual(['09:30 web gpu created', '09:30 web main deleted', ...ofNew]);
    expect(await changesOf(timeline, { group: 'new' })).toEqual(ofNew);
    expect(await changesOf(timeline, { cluster: 'new' })).toEqual(ofNew);
  });

  test('an unread project changed nothing, and what happened meanwhile shows afterwards', async () => {
    const timeline = await started();
    timeline.byHand({ spot: true });
    standIn.fail(/projects\/acme\/locations/, DENIED, 1);
    await timeline.run();
    expect(await logOf(timeline)).toMatchObject({
      changes: [],
      caveats: [expect.stringContaining('could not read acme')],
    });
    await timeline.run();
    expect(await changesOf(timeline)).toEqual(['09:45 web main node_config.spot [false,true]']);
  });

  test('a project that joins or leaves the audit creates and deletes nothing', async () => {
    const timeline = new Timeline(standIn);
    for (const projects of ['acme', 'acme, acme-db', 'acme-db']) {
      timeline.matrix = `version: 1\nprojects: [${projects}]\nslack: "#infra"`;
      await timeline.run();
    }
    expect(await changesOf(timeline)).toEqual([]);
  });

  test("an autoscaler's resizing and an outage of Compute are no change, and a fixed pool's resize is one", async () => {
    const timeline = new Timeline(standIn);
    const fleet = (nodes) => [withPool(WEB, FIXED), withPool(DB, { initialNodeCount: nodes })];
    const resize = (size) => (standIn.sizes.main = size);
    standIn.clusters = fleet(1);
    resize(4);
    await timeline.run();
    standIn.clusters = fleet(5);
    standIn.fail(/instanceGroupManagers/, DENIED, 1);
    await timeline.run();
    resize(6);
    await timeline.run();
    expect(await changesOf(timeline)).toEqual(['09:45 web main node_count [4,6]']);
  });

  test('an attribute that an upgrade adds is no change, and hides no other', async () => {
    const timeline = await started();
    const uri = `${STORE}/history/fleet.jsonl`;
    const older = standIn.buckets
      .text(uri)
      .replaceAll('"node_config.disk_type":"pd-balanced",', '')
      .replace('"node_config.disk_type",', '');
    expect(older).not.toContain('node_config.disk_type');
    standIn.buckets.put(uri, older);
    timeline.byHand({ spot: true });
    await timeline.run();
    expect(await changesOf(timeline)).toEqual([SPOT_ON]);
  });

  test('a value that either run hid stays hidden', () => {
    const labelled = (token) => ({ values: { resource_labels: { token } }, pools: [] });
    expect(differencesBetween(labelled('first-secret'), labelled(hide('second-secret')))).toMatchObject([
      { before: { token: '(hidden)' }, after: { token: '(hidden)' }, keys: ['token'] },
    ]);
    expect(differencesBetween(labelled('first-secret'), labelled(hide('first-secret')))).toEqual([]);
  });

  test('each is put down to whoever made it, and never to the author of an earlier one', async () => {
    const timeline = await started();
    const entry = (who, time) => ({
      timestamp: `2027-01-04T${time}:00Z`,
      protoPayload: {
        methodName: 'google.container.v1.ClusterManager.UpdateNodePool',
        resourceName: 'projects/acme/locations/us-central1/clusters/web/nodePools/main',
        authenticationInfo: { principalEmail: who },
        request: { diskType: 'x' },
      },
    });
    for (const [diskType, log, after] of [
      ['pd-ssd', [entry('oncall', '09:20')]],
      ['pd-balanced', [entry('deployer', '09:40'), entry('oncall', '09:20')]],
      ['pd-balanced', [], 5 * HOURS],
      ['pd-ssd', [entry('deployer', '09:40'), entry('oncall', '09:20')]],
    ]) {
      standIn.auditLog.acme = log;
      timeline.byHand({ diskType });
      await timeline.run({ after });
    }
    const { changes } = await logOf(timeline);
    expect(changes.map(({ changed_by }) => changed_by?.principal)).toEqual(['oncall', 'deployer', undefined]);
  });

  test.each(['fleet.jsonl', 'changes/', 'index.json'])(
    'a run that cannot write %s loses no change, and repeats none',
    async (name) => {
      const timeline = await started();
      timeline.byHand({ spot: true });
      standIn.fail(new RegExp(`upload.*history/${name}`), DENIED, 1);
      expect(await timeline.run()).toMatchObject({ status: 503, said: [expect.stringContaining('post')] });
      expect((await readLatest(runOf(timeline), openStore(STORE))).report.status).toBe('diverged');
      expect((await timeline.run()).status).toBe(200);
      expect(await changesOf(timeline)).toEqual([expect.stringContaining('spot [false,true]')]);
    },
  );

  test('a damaged index is started anew with the changes kept, and a newer one is left alone', async () => {
    const timeline = await started();
    timeline.byHand({ spot: true });
    await timeline.run();
    standIn.buckets.put(`${STORE}/history/index.json`, '{"vers');
    expect((await timeline.run()).status).toBe(200);
    expect(await changesOf(timeline)).toEqual([SPOT_ON]);
    standIn.buckets.put(`${STORE}/history/index.json`, '{"version":2}');
    expect([(await timeline.run()).status, standIn.buckets.text(`${STORE}/history/index.json`)]).toEqual([
      503,
      '{"version":2}',
    ]);
  });

  test('a store with only snapshots has a history too, which later runs continue', async () => {
    const timeline = await started();
    timeline.byHand({ spot: true });
    standIn.fail(/projects\/acme-db\/locations/, DENIED, 1);
    await timeline.run();
    remove('history/');
    expect(await changesOf(timeline, { group: 'web' })).toEqual([SPOT_ON]);
    expect(await changesOf(timeline, { since: '2027-01-04T09:20Z' })).toEqual([SPOT_ON]);
    timeline.byHand({ spot: true }, { diskSizeGb: 50 });
    await timeline.run();
    expect(await changesOf(timeline)).toEqual([SPOT_ON, '09:45 db main node_config.disk_size_gb [100,50]']);
  });

  test('a question is narrowed by attribute, and one without an answer says why', async () => {
    const timeline = new Timeline(standIn);
    await expect(logOf(timeline)).rejects.toThrow('has no history yet');
    await timeline.run();
    standIn.clusters = [
      withPool(WEB, { config: { labels: { a: '1' } }, autoscaling: { maxNodeCount: 9 } }),
      withConfig(DB, {}),
    ];
    await timeline.run();
    const found = async (attribute) => (await logOf(timeline, { attribute })).changes.map((change) => change.attribute);
    expect(await Promise.all(['labels.a', 'labels.b', 'autoscaling', 'max_nodes_total'].map(found))).toEqual([
      ['node_config.labels'],
      [],
      ['autoscaling.max_node_count'],
      ['autoscaling.max_node_count'],
    ]);
    expect((await logOf(timeline, { since: '30d' })).caveats).toEqual([
      expect.stringContaining('begins at 2027-01-04T09:15'),
    ]);
    timeline.clock.time += 3 * HOURS;
    expect((await logOf(timeline)).caveats).toEqual([expect.stringContaining('No audit has been stored since')]);
    for (const [query, words] of [
      [{ until: '2027-01-01' }, 'begins at 2027-01-04T09:15'],
      [{ since: 'tuesday' }, 'such as 7d'],
      [{ since: '1/2/2027' }, 'two dates'],
      [{ since: '1h', until: '2h' }, 'is after until'],
      [{ attribute: 'machine_typ' }, 'did you mean "machine_type"'],
      [{ group: 'wbe' }, 'did you mean "web"'],
      [{ group: 'web', cluster: 'db' }, 'is not in group'],
    ])
      await expect(logOf(timeline, query)).rejects.toThrow(words);
  });
});

describe('the rest of the store', () => {
  test('a run that sees nothing new adds nothing, and dated snapshots are limited to four a day', async () => {
    const timeline = await started();
    const first = stored('');
    await timeline.run();
    expect(stored('')).toEqual(first);
    for (const diskSizeGb of [1, 2, 3, 4, 5]) {
      timeline.byHand({ diskSizeGb });
      await timeline.run();
    }
    expect([stored('snapshots/').length, stored('reports/').length]).toEqual([4, 4 + 6]);
    await timeline.run({ after: 24 * HOURS });
    expect(standIn.buckets.text(stored('snapshots/')[4])).toContain('"node_config.disk_size_gb":5');
  });

  test("retention takes neither the newest snapshot, nor the changes, nor the page of Slack's link", async () => {
    const timeline = await started();
    timeline.byHand({ spot: true });
    await timeline.run();
    remove('snapshots/');
    remove('reports/');
    const [, linked] = /storage\.cloud\.google\.com\/([^#|]+)/.exec(standIn.slack.incidents[0].all);
    expect(standIn.buckets.text(`gs://${linked}`)).toContain('spot differs');
    expect(standIn.buckets.text(`${STORE}/latest-snapshot.json`)).toContain('"node_config.spot":true');
    expect(await changesOf(timeline)).toEqual([SPOT_ON]);
  });

  test('alerts go out before anything but the ledger is written', async () => {
    const timeline = new Timeline(standIn);
    timeline.byHand({ spot: true });
    await timeline.run();
    const lines = standIn.requests.map(({ line }) => line);
    const before = lines.slice(
      0,
      lines.findLastIndex((line) => line.includes('chat.postMessage')),
    );
    expect(
      before.filter((line) => /^POST .*store\//.test(line)).map((line) => /store\/([\w.]+)/.exec(line)[1]),
    ).toSatisfy((names) => names.length > 0 && names.every((name) => name === 'ledger.json'));
  });

  test('the trend has a point wherever a count changed, and the schedule is learnt', async () => {
    const timeline = await started();
    for (const config of [{}, { spot: true }, { spot: true }, {}]) {
      timeline.byHand(config);
      await timeline.run();
    }
    const { past } = await readLatest(runOf(timeline), openStore(STORE));
    expect(past.trend.map(({ at, critical }) => `${at.slice(11, 16)} ${critical}`)).toEqual([
      '09:15 0',
      '09:45 1',
      '10:15 0',
    ]);
    expect(Math.round(past.interval / 60_000)).toBe(15);
  });
});

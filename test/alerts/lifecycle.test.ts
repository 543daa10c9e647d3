import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster, withConfig, withPool } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { stateOf } from '../support/states.ts';
import { DB, HOURS, MINUTES, Timeline, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const SPOT = { spot: true };
const OPENED = 'post #infra: 1 finding in group web, 1 critical';
const RESOLVED = 'edit #infra: Resolved: group web';

async function opened(matrix) {
  const timeline = new Timeline(standIn, matrix);
  timeline.byHand(SPOT);
  expect(await timeline.said()).toEqual([OPENED]);
  return timeline;
}

test('an incident is opened, added to, changed, resolved and opened anew', async () => {
  const timeline = new Timeline(standIn);
  expect(await timeline.said()).toEqual([]);
  timeline.byHand(SPOT);
  const first = await timeline.run();
  expect(first.said).toEqual([OPENED]);
  expect(await timeline.run()).toMatchObject({
    said: [],
    report: { findings: [{ first_seen: first.report.audited_at }] },
  });

  timeline.byHand({ ...SPOT, imageType: 'UBUNTU_CONTAINERD' });
  expect(await timeline.said()).toEqual([
    'edit #infra: 2 findings in group web, 1 critical',
    like(/^reply .*New, warning: image_type/s),
  ]);
  timeline.byHand({ imageType: 'WINDOWS', diskSizeGb: 20 });
  expect(await timeline.said()).toEqual([
    like(/^edit/),
    like(/^broadcast .*New, critical: disk_size_gb.*Changed: image_type.*Fixed: spot/s),
  ]);
  timeline.byHand({ imageType: 'WINDOWS', diskSizeGb: 20, ...SPOT });
  expect(await timeline.said()).toEqual([like(/^edit/), like(/^broadcast .*Reopened, critical: spot/s)]);

  timeline.byHand();
  expect(await timeline.said()).toEqual([RESOLVED, like(/^reply .*Resolved/)]);
  expect(await timeline.said()).toEqual([]);
  timeline.byHand(SPOT);
  expect(await timeline.said()).toEqual([OPENED]);
  expect(standIn.slack.incidents).toHaveLength(2);
});

test('a reminder is broadcast once a day', async () => {
  const timeline = await opened();
  expect(await timeline.said({ after: 23 * HOURS })).toEqual([]);
  expect(await timeline.said({ after: HOURS })).toEqual([
    like(/^edit/),
    like(/^broadcast .*Reminder.*still open since 2027-01-04.*spot differs in acme\/us-central1\/web/s),
  ]);
  expect(await timeline.said()).toEqual([]);
});

test('the waiver in the message can be pasted, closes the finding as waived, and expires', async () => {
  const timeline = await opened();
  const [waiver] = /- \{ cluster.*? \}/.exec(standIn.slack.incidents[0].all);
  timeline.matrix = { more: `waivers:\n  ${waiver.replace('SAY WHY', 'Meant')}` };
  expect(await timeline.said()).toEqual([RESOLVED, like(/Waived: spot/)]);
  expect(await timeline.said({ after: 31 * 24 * HOURS })).toEqual(['post #infra: 2 findings in group web, 1 critical']);
  expect(standIn.slack.incidents[1].all).toContain('expired on 2027-02-03');
});

test('a finding is announced once it has lasted `for`', async () => {
  const timeline = new Timeline(standIn, { slack: '{ channel: "#infra", for: 25m }' });
  timeline.byHand(SPOT);
  expect(await timeline.said()).toEqual([]);
  timeline.byHand();
  expect(await timeline.said()).toEqual([]);
  timeline.byHand(SPOT);
  expect([await timeline.said(), await timeline.said(), await timeline.said()]).toEqual([[], [], [OPENED]]);
});

test('a pool that GKE is changing gets an hour to settle', async () => {
  const timeline = new Timeline(standIn);
  standIn.clusters = [withPool(WEB, { status: 'RECONCILING', config: SPOT }), cluster(DB)];
  expect([await timeline.said(), await timeline.said({ after: 55 * MINUTES }), await timeline.said()]).toEqual([
    [],
    [],
    [OPENED],
  ]);
});

test('groups have their own channel and threshold', async () => {
  const timeline = new Timeline(standIn, { db: 'slack: { channel: "#db", min_severity: critical }' });
  timeline.byHand({ imageType: 'X' }, { imageType: 'X' });
  expect(await timeline.said()).toEqual(['post #infra: 1 finding in group web']);
  timeline.byHand({ imageType: 'X' }, SPOT);
  expect(await timeline.said()).toEqual(['post #db: 1 finding in group db, 1 critical']);
});

test('a changed channel starts a fresh message, and the old one says so', async () => {
  const timeline = await opened();
  timeline.matrix = { slack: '"#platform"' };
  expect(await timeline.said()).toEqual([OPENED.replace('#infra', '#platform'), like(/^edit #infra: .*continues/)]);
});

test.each([
  ['its project', /projects\/acme\/locations/],
  ['its state', /web\.tfstate\?alt=media/],
])(
  'while %s is unread a finding stays, and the blind spot is an incident from its second run',
  async (_case, pattern) => {
    const timeline = await opened();
    timeline.byHand();
    standIn.buckets.put('gs://tf/web.tfstate', stateOf(cluster(WEB)));
    standIn.fail(pattern, googleError(403, 'Denied', 'forbidden'));
    expect(await timeline.run({ delivery: 'nine' })).toMatchObject({ status: 200, said: [] });
    expect(await timeline.said({ delivery: 'nine', after: MINUTES })).toEqual([]);
    expect(await timeline.said()).toEqual(['post #infra: The audit has 1 blind spot']);
    standIn.faults = [];
    expect((await timeline.said()).filter((line) => line.startsWith('edit'))).toEqual([
      'edit #infra: Resolved: blind spots',
      RESOLVED,
    ]);
  },
);

test('a finding closes as deleted when its pool is gone from live and state', async () => {
  const timeline = await opened();
  const without = cluster(WEB, { pools: { other: {} } });
  standIn.clusters = [without, cluster(DB)];
  standIn.buckets.put('gs://tf/web.tfstate', stateOf(without));
  expect(await timeline.said()).toEqual([RESOLVED, like(/Deleted: spot/)]);
});

test('a finding whose rule is taken away is not called fixed', async () => {
  const timeline = new Timeline(standIn, { db: 'pools: { main: { expect: { spot: true } } }' });
  await timeline.run();
  timeline.matrix = {};
  expect(await timeline.said()).toEqual(['edit #infra: No longer audited: group db', like(/No longer audited: spot/)]);
  expect(JSON.stringify(standIn.slack.messages)).not.toMatch(/Resolved|white_check_mark/);
});

test.each([
  ['deleted', () => standIn.buckets.objects.delete('gs://tf/web.tfstate')],
  ['emptied', () => standIn.buckets.put('gs://tf/web.tfstate', stateOf([]))],
])('a project with an open finding stays in the audit when the state that named it is %s', async (_case, lose) => {
  const timeline = new Timeline(standIn);
  timeline.matrix = 'version: 1\nterraform: { states: ["gs://tf/*.tfstate"] }\nslack: "#infra"';
  timeline.byHand(SPOT);
  await timeline.run();
  lose();
  const { said, report } = await timeline.run();
  expect(said).toEqual([
    like(/^edit #infra: 1 finding in project acme/),
    like(/New.*cluster in no state.*No longer audited: spot/s),
  ]);
  expect([report.status, (await timeline.run()).report.status]).toEqual(['diverged', 'diverged']);
});

test('a finding is logged when it is announced, and not again', async () => {
  const timeline = new Timeline(standIn, { more: 'name: acme' });
  timeline.byHand(SPOT);
  const [{ id }] = (await timeline.run()).report.findings;
  await timeline.run({ after: 24 * HOURS });
  expect(timeline.logs.filter(({ event }) => event === 'finding-announced')).toEqual([
    {
      severity: 'WARNING',
      event: 'finding-announced',
      message: like(/spot is true/),
      incident: 'group web',
      findings: 1,
      finding_id: id,
      finding_severity: 'critical',
      kind: 'divergence',
      group: 'web',
      cluster: WEB,
      pool: 'main',
      attribute: 'node_config.spot',
      name: 'acme',
    },
  ]);
});

test('findings are logged while Slack is down, once each, and not again when it is back', async () => {
  const timeline = new Timeline(standIn);
  const logged = () => timeline.logs.filter(({ event }) => event === 'finding-announced').map(({ group }) => group);
  standIn.fail(/postMessage/, { status: 503 });
  timeline.byHand(SPOT, SPOT);
  expect(await timeline.run()).toMatchObject({ status: 503, said: [] });
  expect(logged()).toEqual(['db', 'web']);
  await timeline.run();
  standIn.faults = [];
  expect(await timeline.said()).toHaveLength(2);
  await timeline.run();
  expect(logged()).toEqual(['db', 'web']);
});

test('a finding against peers stays while the reference is unread', async () => {
  const timeline = new Timeline(standIn);
  timeline.matrix = `version: 1\ngroups:\n  all: { clusters: [${WEB}, ${DB}], reference: ${DB}, same: all }\nslack: "#infra"`;
  timeline.byHand(SPOT);
  expect(await timeline.said()).toHaveLength(1);
  standIn.fail(/projects\/acme-db\/locations/, googleError(403, 'Denied', 'forbidden'));
  expect(await timeline.said()).toEqual([]);
});

test('a finding keeps its thread when a second pool of its base name changes its id', async () => {
  const timeline = new Timeline(standIn, { db: 'pools: { main: { expect: { spot: true } } }' });
  timeline.matrix = `version: 1\ngroups:\n  db: { clusters: [${DB}], pools: { main: { expect: { spot: true } } } }\nslack: "#infra"`;
  standIn.clusters = [cluster(DB, { pools: { 'main-1f3c': {} } })];
  await timeline.run();
  standIn.clusters = [cluster(DB, { pools: { 'main-1f3c': {}, 'main-9be0': {} } })];
  const [, reply] = await timeline.said();
  expect(reply).toMatch(/New.*main-9be0/);
  expect(reply).not.toContain('main-1f3c');
});

test('a matrix that no longer loads is an incident in the last known channel, and all else stays', async () => {
  const timeline = await opened();
  timeline.matrix = 'version: 1\ngrops: {}';
  const broken = await timeline.run();
  expect(broken).toMatchObject({
    error: { message: like(/parity\.yaml:2/) },
    said: ['post #infra: Nothing is being audited'],
  });
  expect(await timeline.said()).toEqual([]);
  timeline.matrix = {};
  expect(await timeline.said()).toEqual(['edit #infra: Resolved: broken matrix', like(/^reply/)]);
  expect(timeline.logs.filter(({ event }) => event === 'heartbeat')).toHaveLength(2);
});

test('a run opens ten incidents, worst first, and the rest follow', async () => {
  const timeline = new Timeline(standIn);
  const ids = Array.from({ length: 12 }, (_item, at) => `p${at}/us-east1/c`);
  timeline.matrix = 'version: 1\nterraform: { states: gs://tf/all.tfstate }\nslack: "#infra"';
  standIn.buckets.put('gs://tf/all.tfstate', stateOf(ids.map((id) => cluster(id))));
  standIn.clusters = ids.map((id, at) => withConfig(id, at < 2 ? { imageType: 'X' } : SPOT));
  const first = await timeline.said();
  expect(first).toEqual(Array(10).fill(like(/1 critical$/)));
  expect(standIn.slack.incidents[9].all).toContain('2 more incidents will follow');
  expect(await timeline.said()).toEqual([
    'post #infra: 1 finding in project p0',
    'post #infra: 1 finding in project p1',
  ]);
});

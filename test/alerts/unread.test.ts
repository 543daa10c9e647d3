// What alerts, acknowledgements, fixes and the history make of a project that goes unread for a while.
import { expect, test } from 'vitest';
import { acknowledge } from '../../shared/app/ack.ts';
import { changesInStore } from '../../shared/app/changes.ts';
import { narrowed } from '../../shared/report/narrow.ts';
import { render } from '../../shared/report/render.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { withConfig } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { stateOf } from '../support/states.ts';
import { HOURS, STORE, Timeline } from '../support/timeline.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const idOf = (at) => `acme-${at}/us-east1/c${at}`;
const deny = (at) => standIn.fail(new RegExp(`/acme-${at}/locations`), googleError(403, 'Denied', 'forbidden'));
const STATES = 'terraform: { states: ["gs://tf/c*.tfstate"] }';
const record = (at, diskSizeGb) =>
  standIn.buckets.put(`gs://tf/c${at}.tfstate`, stateOf(withConfig(idOf(at), { diskSizeGb })));

/** One cluster for each digit, in a project of its own. The digit is its disk's size in hundreds. */
function setDisks(sizes) {
  standIn.clusters = sizes.split('').map((size, at) => withConfig(idOf(at), { diskSizeGb: 100 * size }));
}

function fleet(sizes, group = '', more = '') {
  const timeline = new Timeline(standIn);
  standIn.buckets.throttleBy = undefined;
  setDisks(sizes);
  const projects = sizes.split('').map((_size, at) => `acme-${at}`);
  timeline.matrix = `version: 1\nprojects: [${projects.join()}]\nslack: "#infra"\ngroups: { all: { select: {}, same: all, ${group} } }\n${more}`;
  const asking = () => [runAt(timeline.clock.time, timeline.env), openStore(STORE)];
  return {
    run: (after) => timeline.run({ after }),
    ack: (what) => acknowledge(...asking(), undefined, { ...what, for: '1d', reason: 'Known' }),
    caveats: async (query) => (await changesInStore(...asking(), query)).caveats,
  };
}

const news = ({ said }) => said.filter((line) => !/^edit|blind spot/.test(line));

test.each([
  ['123', ''],
  ['1122', ''],
  ['123', `reference: ${idOf(0)}`],
  ['11223', `reference: ${idOf(0)}`],
])('disks %s with {%s} stay acknowledged and are no news while the first is unread', async (sizes, group) => {
  const { run, ack } = fleet(sizes, group);
  for (const { id } of (await run()).report.findings) await ack({ id });
  deny(0);
  const runs = [await run(), await run()];
  standIn.faults = [];
  runs.push(await run());
  expect(runs.flatMap(news)).toEqual([]);
  expect(runs.flatMap(({ report }) => report.findings.filter(({ acknowledged }) => !acknowledged))).toEqual([]);
});

test.each(['', `reference: ${idOf(0)}`])('with {%s}, a new value is news although a peer is unread', async (group) => {
  const { run } = fleet('1122', group);
  await run();
  deny(0);
  setDisks('1322');
  expect(news(await run())).toEqual([like(/disk_size_gb is 300/)]);
});

test('the report keeps an unread finding and every acknowledgement in sight, and the history the time', async () => {
  const { run, ack, caveats } = fleet('211');
  const [{ id }] = (await run()).report.findings;
  await ack({ id });
  deny(0);
  await run();
  expect((await ack({ cluster: 'c1' })).remarks).toEqual([like(/does not cover: cannot check project acme-0/)]);
  const { result, report } = await run(HOURS);
  expect(report).toMatchObject({ still_open: [{ id }], acks: [{ cluster: idOf(1) }, { cluster: idOf(0) }] });
  expect(render(result, 'html')).toMatch(new RegExp(`Still open.*<li id="${id}".*New alerts in ${idOf(1)}`, 's'));
  standIn.faults = [];
  await run();
  await run();
  expect(await caveats({ since: '1h', until: '40m' })).toContainEqual(like(/^No audit could read acme-0 from/));
  expect(await caveats({ since: '10m' })).toEqual([]);
});

test.each([
  ['112', { gcloud: like(/--disk-size=100/) }],
  ['132', { note: like(/set it back to the value in the state/) }],
])('with disks %s, drift has a way back while a peer is unread', async (sizes, fix) => {
  const { run } = fleet(sizes, '', STATES);
  record(2, 100);
  deny(0);
  expect((await run()).report.findings.find(({ against }) => against.includes('peers')).fix).toMatchObject(fix);
});

test("a cluster's acknowledgement covers a promotion in which it is late, and names one in which it is not", async () => {
  const { run, ack } = fleet('11', 'promotion: { order: [c0, c1], within: 1d }', STATES);
  for (const at of [0, 1]) record(at, 100);
  await run();
  setDisks('21');
  record(0, 200);
  await run();
  const [{ id }] = (await run(48 * HOURS)).report.findings;
  expect(await ack({ cluster: 'c0' })).toMatchObject({ findings: [], remarks: [like(id)] });
  expect(await ack({ cluster: 'c1' })).toMatchObject({ findings: [{ id }], remarks: [] });
});

test('a page that is narrowed to one cluster does not call its group clean', async () => {
  const page = render(narrowed((await fleet('112').run()).result, { cluster: 'c0' }), 'html');
  expect(page).toMatch(/data-partial.*1 cluster, 2 more left out.*partly shown/s);
  expect(page).not.toContain('✓ clean');
});

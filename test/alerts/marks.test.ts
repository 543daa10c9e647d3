// A value that Terraform marks as sensitive stays out of Slack and the store, whatever one run can see.
import { expect, test } from 'vitest';
import { acknowledge } from '../../shared/app/ack.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { command } from '../support/commands.ts';
import { STORE } from '../support/timeline.ts';
import { Edge, edgeMatrix, idOf } from './edge.ts';

const standIn = useStandIn();
const NAMES = ['a', 'b', 'c'];
const token = (value) => ({ resourceLabels: { token: value } });
const MATRIX = edgeMatrix().replace('[minor_version]', '[resource_labels]');

function applyMarked(edge, name, value) {
  edge.apply(name, token(value));
  const state = JSON.parse(standIn.buckets.text(`gs://tf/edge/${name}.tfstate`));
  state.resources[0].instances[0].sensitive_attributes = [
    [
      { type: 'get_attr', value: 'resource_labels' },
      { type: 'index', value: { value: 'token', type: 'string' } },
    ],
  ];
  standIn.buckets.put(`gs://tf/edge/${name}.tfstate`, state);
}

/** Where a secret is, among Slack and those objects of the store that `names` matches. */
function leaks(names = /./) {
  const stored = [...standIn.buckets.objects.keys()].filter((name) => name.startsWith(STORE) && names.test(name));
  const texts = {
    slack: JSON.stringify(standIn.slack.history),
    ...Object.fromEntries(stored.map((name) => [name, standIn.buckets.text(name)])),
  };
  return Object.keys(texts).filter((name) => texts[name].includes('hunter'));
}

function fleet(matrix = MATRIX) {
  const edge = new Edge(standIn, {}, NAMES);
  edge.matrix = matrix;
  return edge;
}

test('a run that cannot read the states shows nothing, announces nothing and keeps the acknowledgement', async () => {
  const edge = fleet();
  for (const name of NAMES) applyMarked(edge, name, name === 'c' ? 'hunter3' : 'hunter2');
  const [{ id }] = (await edge.run()).report.findings;
  standIn.buckets.throttleBy = undefined;
  await acknowledge(runAt(edge.clock.time, edge.env), openStore(STORE), undefined, { id, for: '3d', reason: 'On it' });
  standIn.fail(/b\/tf\/o/, { status: 403 });
  expect(await edge.posts()).toEqual([]);
  standIn.faults = [];
  expect(await edge.posts()).toEqual([]);
  expect([(await edge.run()).report.findings[0].acknowledged.reason, leaks()]).toEqual(['On it', []]);
});

test('a new value of a map is not published while an apply explains it, and is in the history after', async () => {
  const edge = fleet();
  await edge.run();
  for (const name of ['a', 'b']) edge.lock(name);
  edge.change('a', token('hunter2'));
  edge.change('b', { resourceLabels: { team: 'web' } });
  await edge.run();
  // An apply that has died has not written its marks either.
  await edge.run({ after: 3 * 3_600_000 });
  applyMarked(edge, 'a', 'hunter2');
  edge.apply('b');
  for (const name of ['a', 'b']) edge.unlock(name);
  await edge.run();
  expect([leaks(), standIn.buckets.text(`${STORE}/history/changes/2027-01-04.json`)]).toEqual([
    [],
    expect.stringContaining('"team":"web"'),
  ]);
});

test('an announced difference is no news when an apply hides it for a while', async () => {
  const edge = fleet();
  edge.change('a', { resourceLabels: { team: 'web' } });
  await edge.run();
  edge.lock('a');
  expect(await edge.posts()).toEqual([]);
  edge.unlock('a');
  expect(await edge.posts()).toEqual([]);
});

test('a value that was recorded before it was marked leaves the history, the ledger and the page', async () => {
  const edge = fleet(MATRIX.replace('"#infra"', '{ channel: "#infra", for: 1h }'));
  await edge.run();
  for (const name of NAMES) edge.change(name, token('hunter2'));
  await edge.run();
  expect(leaks(/history\/changes/)).toHaveLength(1);
  for (const name of NAMES) applyMarked(edge, name, name === 'c' ? 'hunter2' : `hunter-${name}1`);
  await edge.run();
  expect(leaks(/history|latest|ledger/)).toEqual([]);
});

test('`per` keeps groups apart by a marked label, and does not name them after it', async () => {
  const edge = fleet(MATRIX.replace('select: {},', 'select: {}, per: token,'));
  for (const name of NAMES) applyMarked(edge, name, name === 'c' ? 'hunter3' : 'hunter2');
  const { result } = await edge.run();
  expect([result.checked.groups.map(({ members }) => members.length).sort(), leaks()]).toEqual([[1, 2], []]);
});

test("`compare` takes the marks from the matrix's states, and hides all free text without them", async () => {
  const edge = fleet();
  applyMarked(edge, 'a', 'hunter2');
  applyMarked(edge, 'b', 'hunter3');
  const compare = () => command(['compare', idOf('a'), idOf('b')], { env: edge.env });
  const hidden = { exit: 1, stdout: expect.stringMatching(/token=\(hidden\)(?![^]*hunter)/) };
  expect(await compare()).toMatchObject(hidden);
  standIn.fail(/b\/tf\/o/, { status: 403 });
  expect(await compare()).toMatchObject({ ...hidden, stderr: expect.stringContaining('could not be read') });
});

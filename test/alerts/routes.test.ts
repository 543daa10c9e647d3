import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { HOURS } from '../support/timeline.ts';
import { Edge, edgeMatrix, NAMES, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const SPOT = withMain({ config: { spot: true } });
const slack = `
  channel: "#infra"
  routes:
    - { select: { labels: { team: pay } }, channel: "#pay" }
    - { select: { names: [east, west] }, channel: "#coast" }`;
const opened = (channel, topic = 'group edge') => `post ${channel}: 1 finding in ${topic}, 1 critical`;

function drifted(matrix) {
  const edge = new Edge(standIn, matrix);
  edge.apply('east', { resourceLabels: { team: 'pay' } });
  for (const name of ['east', 'west', 'south']) edge.change(name, SPOT);
  return edge;
}

test("each cluster's findings go to the first route that matches it, and the rest to the default channel", async () => {
  const edge = drifted({ slack });
  expect((await edge.said()).sort()).toEqual(['#coast', '#infra', '#pay'].map((channel) => opened(channel)));
  edge.change('east', withMain({ config: { spot: undefined } }));
  expect(await edge.posts()).toEqual([like(/^reply #pay.*Resolved: group edge/)]);
});

test('the log names a routed incident by its topic and channel', async () => {
  const edge = drifted({ slack });
  await edge.said();
  expect(edge.logs.find(({ event }) => event === 'alerts-sent').message).toContain('group edge in #pay');
});

test("a group's own channel wins", async () => {
  expect(await drifted({ slack, group: 'slack: "#edge"' }).said()).toEqual([like(/^post #edge: 3 findings/)]);
});

test('the groups that `per` makes have an incident each, with the settings of their entry', async () => {
  const edge = new Edge(standIn, { slack, group: 'per: team, slack: "#apps"' });
  for (const name of NAMES) edge.apply(name, { resourceLabels: { team: name.endsWith('st') ? 'pay' : 'shop' } });
  for (const name of ['east', 'south']) edge.change(name, SPOT);
  expect(await edge.said()).toEqual([opened('#apps', 'group edge/pay'), opened('#apps', 'group edge/shop')]);
  expect(edge.message).toContain('#group=edge%2Fshop|');
});

test('a cluster in no group is routed too, and its link opens the report at its project', async () => {
  const edge = drifted();
  edge.matrix = `version: 1\nterraform: { states: ["gs://tf/edge/*.tfstate"] }\nslack: ${slack}`;
  expect(await edge.said()).toContain(opened('#pay', 'project acme'));
  expect(edge.message).toContain('#project=acme|Full report');
});

test('a new route moves a finding, and the old message does not call it resolved', async () => {
  const edge = new Edge(standIn);
  edge.change('west', SPOT);
  await edge.run();
  edge.matrix = edgeMatrix({ slack });
  expect(await edge.said()).toEqual([opened('#coast'), 'edit #infra: Closed: group edge', like(/Moved: spot/)]);
});

test('a tie follows a route that has all of the group, and a deleted cluster goes by the labels in its state', async () => {
  const edge = new Edge(standIn, { slack });
  for (const name of NAMES) edge.apply(name, { resourceLabels: { team: 'pay' } });
  for (const name of ['east', 'west']) edge.apply(name, SPOT);
  expect(await edge.said()).toEqual([opened('#pay')]);
  edge.delete('south');
  expect(await edge.posts()).toEqual([like(/^broadcast #pay.*missing cluster/s)]);
});

test("a route takes every setting, with or without a channel, and a group's own win", async () => {
  const routes = `
  channel: "#infra"
  routes:
    - { select: { names: [east] }, channel: "#east", for: 30m, remind: 2h }
    - { select: { names: [west] }, min_severity: critical }`;
  const edge = new Edge(standIn, { slack: routes });
  for (const name of ['east', 'west', 'south']) edge.change(name, withMain({ config: { imageType: 'X' } }));
  expect([await edge.posts(), await edge.posts(), await edge.posts(), await edge.posts(2 * HOURS)]).toEqual([
    ['post #infra: 1 finding in group edge'],
    [],
    ['post #east: 1 finding in group edge'],
    [like(/^broadcast #east.*Reminder/)],
  ]);
  edge.matrix = edgeMatrix({ slack: routes, group: 'slack: { min_severity: warning }' });
  expect(await edge.posts()).toEqual([
    like(/^broadcast #infra.*New, warning: image_type differs in acme\/us-east1\/west/s),
  ]);
});

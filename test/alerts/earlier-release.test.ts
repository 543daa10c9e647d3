// The ledger in test/fixtures/store-v1 was written by the first release, and has announced one finding.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stableId } from '../../shared/model/ids.ts';
import { useStandIn } from '../support/audits.ts';
import { withConfig } from '../support/clusters.ts';
import { ROOT } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { HOURS, LEDGER, Timeline, WEB } from '../support/timeline.ts';
import { atVersion, Edge, withMachine, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const stored = (name) => readFileSync(join(ROOT, 'test/fixtures/store-v1', name), 'utf8');

/** `shown` stands for the first release having shown that finding otherwise. */
function upgraded(config, shown = {}) {
  const timeline = new Timeline(standIn);
  timeline.matrix = `version: 1\nname: acme\nterraform: { states: gs://tf/web.tfstate }\ngroups: { web: { clusters: [${WEB}] } }\nslack: "#infra"`;
  const ledger = JSON.parse(stored('ledger.json'));
  const [[id, { finding }]] = Object.entries(ledger.open);
  Object.assign(finding, shown);
  const { message, told } = ledger.incidents['group web'];
  told[id].fingerprint = stableId(JSON.stringify(finding.live));
  standIn.buckets.put(LEDGER, ledger);
  standIn.slack.messages.push({ channel: '#infra', ts: message.ts });
  standIn.clusters = [withConfig(WEB, config)];
  return timeline;
}

test.each([
  ['as it is shown today', {}],
  ['in another way', { live: null, message: 'spot is not set.' }],
])('a finding that was shown %s is not announced anew, and its thread goes on', async (_case, shown) => {
  const timeline = upgraded({ spot: true }, shown);
  expect([await timeline.said(), await timeline.said()]).toEqual([[], []]);
  expect(await timeline.said({ after: 24 * HOURS })).toEqual([like(/^edit/), like(/^broadcast .*Reminder/)]);
  timeline.byHand();
  expect(await timeline.said()).toEqual(['edit #infra: Resolved: group web', like(/Fixed: spot/)]);
});

test('real news in the first run is announced', async () => {
  expect(await upgraded({ spot: true, diskSizeGb: 20 }).said()).toEqual([
    like(/^edit/),
    like(/New, critical: disk_size_gb/),
  ]);
});

test('so is a setting that has changed since the last run of the earlier release', async () => {
  const timeline = upgraded({ machineType: 'e2-small' }, { attribute: 'node_config.machine_type', live: 'e2-medium' });
  const id = stableId('divergence', WEB, 'main', 'node_config.machine_type', null);
  standIn.buckets.put(LEDGER, standIn.buckets.text(LEDGER).replaceAll('5988d4d88935', id));
  expect(await timeline.said()).toEqual([like(/^edit/), like(/Changed: machine_type/)]);
});

// test/fixtures/store-v1-routed is the last form of version 1 of the ledger, with a route, a rollout, a blind spot, an acknowledgement, waits,
// a notice and a majority that has moved. Slack was down in its last run, which logged the tags. Never rewrite it.
test('an upgrade sends only what was still owed, and keeps acknowledgements, waits and threads', async () => {
  const fixture = (name) => readFileSync(join(ROOT, 'test/fixtures/store-v1-routed', name), 'utf8');
  const edge = new Edge(standIn);
  edge.matrix = fixture('parity.yaml');
  standIn.buckets.put(LEDGER, fixture('ledger.json'));
  for (const { route, message } of Object.values(JSON.parse(fixture('ledger.json')).incidents))
    standIn.slack.messages.push({ channel: route, ts: message.ts });
  standIn.fail(/acme-closed/, googleError(403, 'Denied'));
  edge.change('canary', withMain({ config: { imageType: 'X' } }));
  edge.change('west', withMain({ config: { spot: true } }));
  edge.change('east', atVersion('1.35.1-gke.100'));
  for (const name of ['east', 'south']) edge.apply(name, withMachine('n2-highmem-8'));
  edge.change('south', withMain({ config: { tags: ['x'] } }));

  const { said, report } = await edge.run({ after: 2 * HOURS });
  expect(said).toEqual([
    like(/^edit #infra: 2 findings in group edge/),
    like(/^reply #infra[^•]*• New, warning: tags[^•]*$/),
  ]);
  expect(edge.logs.map(({ event }) => event)).not.toContain('finding-announced');
  expect(report.findings.flatMap(({ acknowledged, waits_until }) => acknowledged?.reason ?? waits_until ?? [])).toEqual(
    ['Reverting it', '2027-01-18T09:15:00.000Z'],
  );
  expect([await edge.said(), JSON.parse(standIn.buckets.text(LEDGER)).version]).toEqual([[], 2]);
  edge.change('west', withMain({ config: { spot: undefined } }));
  expect(await edge.said()).toEqual(['edit #west: Resolved: group edge', like(/Fixed: spot/)]);
});

// test/fixtures/store-v1-tie has one acknowledged tie for two keys of a map, which are now a finding each. Never rewrite it.
test('a tie that is now several findings is no news, and stays acknowledged', async () => {
  const edge = new Edge(standIn, {}, ['east', 'west', 'south']);
  standIn.buckets.put(LEDGER, readFileSync(join(ROOT, 'test/fixtures/store-v1-tie/ledger.json'), 'utf8'));
  standIn.slack.messages.push({ channel: '#infra', ts: '1800000000.000001' });
  const labels = { east: { x: '1', y: '1' }, west: { x: '2', y: '1' }, south: { x: '1', y: '2' } };
  for (const name of Object.keys(labels)) edge.apply(name, withMain({ config: { labels: labels[name] } }));
  expect([await edge.said({ after: HOURS }), await edge.said({ after: 25 * HOURS })]).toEqual([
    ['edit #infra: 2 findings in group edge'],
    [],
  ]);
});

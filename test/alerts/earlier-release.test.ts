// The ledger in test/fixtures/store-v1 was written by the first release, and has announced one finding.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stableId } from '../../shared/model/ids.ts';
import { useStandIn } from '../support/audits.ts';
import { withConfig } from '../support/clusters.ts';
import { ROOT } from '../support/processes.ts';
import { HOURS, LEDGER, Timeline, WEB } from '../support/timeline.ts';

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

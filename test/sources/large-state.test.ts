// A large state is reduced one resource at a time. It must give what the same state gives when it is parsed whole.
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { FIXED_BYTES } from '../../shared/io/audit-size.ts';
import { parseDocument } from '../../shared/sources/terraform/document.ts';
import { stateOf as parsed, reducer } from '../../shared/sources/terraform/state.ts';
import { useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';
import { LEDGER, Timeline } from '../support/timeline.ts';

const standIn = useStandIn();
const large = (document) => Buffer.from(JSON.stringify(document) + ' '.repeat(17 * 2 ** 20));
const state = () =>
  stateOf(['a', 'b', 'c'].map((name) => cluster(`acme/us-east1/${name}`, { pools: { main: {}, gpu: {} } })));

function shown({ resources }) {
  const all = resources.flatMap(({ mode, type, instances }, at) =>
    instances.map(({ attributes }, key) => ({ address: `${type}.r${at}[${key}]`, values: attributes, mode, type })),
  );
  return {
    format_version: '1.0',
    values: { root_module: { resources: all.slice(0, 2), child_modules: [{ resources: all.slice(2) }] } },
  };
}

function withSecret() {
  const document = state();
  const [instance] = document.resources.find(({ type }) => type === 'google_container_cluster').instances;
  instance.attributes.resource_labels = { token: 'hunter2' };
  instance.sensitive_attributes = [[{ type: 'get_attr', value: 'resource_labels' }]];
  return document;
}

test.each([
  ['a state', state, 9],
  ['what `terraform show -json` prints', () => shown(state()), 9],
  ['one with a sensitive value', withSecret, 9],
  [
    'one whose pools are only inline',
    () => ({ ...state(), resources: state().resources.filter(({ type }) => type === 'google_container_cluster') }),
    3,
  ],
  [
    'one with each type after its instances',
    () => ({ ...state(), resources: state().resources.map((each) => ({ instances: each.instances, ...each })) }),
    0,
  ],
])('%s', async (_case, make, records) => {
  let count = 0;
  const document = await parseDocument(
    Readable.from([large(make())]),
    reducer('s', () => count++),
  );
  expect(parsed(document, 's')).toEqual(parsed(JSON.parse(JSON.stringify(make())), 's'));
  expect([count, JSON.stringify(document).includes('node_config')]).toEqual([records, records === 0]);
});

test('one that outgrows the memory is given up while it is read, announced, and downloaded once', async () => {
  const timeline = new Timeline(standIn);
  timeline.matrix = 'version: 1\nterraform: { states: gs://tf/all.tfstate }\nslack: "#infra"';
  timeline.settings.heap = FIXED_BYTES + 10_000;
  // It is cut short, so only a count during the reading can find it too large.
  standIn.buckets.put('gs://tf/all.tfstate', large(state()).toString().replace(/\}\s/, ' '));
  expect(await timeline.said()).toEqual(['post #infra: Nothing is being audited']);
  expect([JSON.parse(standIn.buckets.text(LEDGER)).lease, standIn.count(/all\.tfstate\?.*alt=media/)]).toEqual([
    undefined,
    1,
  ]);
});

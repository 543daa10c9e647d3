// Which fix a finding gets. test/gcloud runs the commands.
import { expect, test } from 'vitest';
import { renderMarkdown } from '../../shared/report/markdown.ts';
import { renderText } from '../../shared/report/text.ts';
import { reportOf } from '../support/audits.ts';
import { cluster, FIXED, withConfig, withPool } from '../support/clusters.ts';
import { MACHINE_TYPES } from '../support/compute.ts';
import { planOf, stateOf } from '../support/states.ts';

const [EAST, WEST] = ['acme-a/us-east1/east', 'acme-b/us-west1/west'];
const UPDATE = 'gcloud container node-pools update main --cluster=west --location=us-west1 --project=acme-b';
const expecting = (rules) => `groups: { g: { clusters: [${WEST}], pools: { main: { expect: ${rules} } } } }`;
const peers = (more = `reference: ${EAST}`) => `groups: { g: { clusters: [${EAST}, ${WEST}], same: all, ${more} } }`;
const fixes = async (inputs) =>
  (await reportOf(inputs)).findings.filter(({ kind }) => kind === 'divergence').map(({ fix }) => fix);

test('drift has two ways out, in the report for programs and in those for people', async () => {
  const report = await reportOf({ live: [withConfig(WEST, { diskSizeGb: 200 })], states: [stateOf(cluster(WEST))] });
  const [gcloud, keep] = [`${UPDATE} --disk-size=100GB`, 'disk_size_gb = 200 # in node_config'];
  expect(report.findings[0].fix).toEqual({ gcloud, terraform: keep, keep, disruption: 'replaces nodes' });
  expect(renderText(report)).toContain(`put back   ${gcloud}\n    or keep    ${keep}\n`);
  for (const part of [gcloud, keep, 'replaces the nodes']) expect(renderMarkdown(report)).toContain(part);
});

test('where state agrees with live, the fix warns that the command alone is drift', async () => {
  const inputs = { live: [cluster(WEST)], matrix: expecting('{ machine_type: N2-HighMem-8 }') };
  const fix = {
    gcloud: `${UPDATE} --machine-type=n2-highmem-8`,
    terraform: 'machine_type = "n2-highmem-8" # in node_config',
  };
  expect(await fixes(inputs)).toEqual([{ ...fix, disruption: 'replaces nodes' }]);
  expect(await fixes({ ...inputs, states: [stateOf(cluster(WEST))] })).toMatchObject([
    { ...fix, note: expect.stringContaining('drift') },
  ]);
});

test.each([
  ['{ disk_size_gb: { min: 200 } }'],
  ['{ machine_type: { one_of: [n2-highmem-8, n2-highmem-16] } }'],
  ['{ machine_type: { not: n2-standard-8 } }'],
  ['{ vcpus: 16 }'],
  ['{ metadata.token: secret }'],
])('%s names no value that can be set, and gets no fix', async (rules) => {
  expect(await fixes({ live: [cluster(WEST)], matrix: expecting(rules) })).toEqual([undefined]);
});

test('a tie and a hidden value get none', async () => {
  expect(await fixes({ live: [cluster(EAST), withConfig(WEST, { diskSizeGb: 200 })], matrix: peers('') })).toEqual([
    undefined,
  ]);
  const secret = withConfig(WEST, { metadata: { token: 'hunter2' } });
  const drift = await fixes({
    live: [secret],
    states: [stateOf(withConfig(WEST, { metadata: { token: 'hunter1' } }))],
  });
  expect(drift).toEqual([undefined]);
});

test('a change by hand is not put back to a value that breaks a rule', async () => {
  const keep = 'disk_size_gb = 200 # in node_config';
  const [live, states] = [withConfig(WEST, { diskSizeGb: 200 }), [stateOf(cluster(WEST))]];
  expect(await fixes({ live: [live], states, matrix: expecting('{ disk_size_gb: { min: 150 } }') })).toEqual([
    { terraform: keep, keep },
  ]);
  expect(await fixes({ live: [withConfig(EAST, { diskSizeGb: 200 }), live], states, matrix: peers() })).toEqual([
    { terraform: keep, keep },
  ]);
});

test("a peer's account becomes this project's, and needs a new pool", async () => {
  const live = [cluster(EAST), withConfig(WEST, { serviceAccount: 'other@acme-b.iam.gserviceaccount.com' })];
  expect(await fixes({ live, matrix: peers() })).toEqual([
    {
      terraform: 'service_account = "gke-nodes@acme-b.iam.gserviceaccount.com" # in node_config',
      disruption: 'needs a new pool',
    },
  ]);
});

test('a command for one key keeps the other keys, and `includes` keeps the other items', async () => {
  const live = [
    withConfig(WEST, { labels: { team: 'edge' }, taints: [{ key: 'a', value: 'b', effect: 'NO_EXECUTE' }] }),
  ];
  const matrix = expecting('{ labels.tier: web, taint: { includes: ["c=d:NoSchedule"] } }');
  const [labels, taints] = (await fixes({ live, matrix })).sort((a, b) => a.gcloud.localeCompare(b.gcloud));
  expect(labels.gcloud).toBe(`${UPDATE} --node-labels=team=edge,tier=web`);
  expect(taints.gcloud).toBe(`${UPDATE} --node-taints=a=b:NoExecute,c=d:NoSchedule`);
  expect(taints.terraform).toMatch(
    /^taint \{ # in node_config\n {2}key = "a"\n {2}value = "b"\n {2}effect = "NO_EXECUTE"\n\}\ntaint/,
  );
});

test("users' text stays text, and what gcloud would misread gets no command", async () => {
  const fixOf = async (text) =>
    (await fixes({ live: [cluster(WEST)], matrix: expecting(JSON.stringify({ 'labels.a': text })) }))[0];
  expect(await fixOf('${file("x")} $(id)')).toEqual({
    gcloud: `${UPDATE} '--node-labels=a=\${file("x")} $(id)'`,
    terraform: 'labels = { "a" = "$${file(\\"x\\")} $(id)" } # in node_config',
  });
  for (const text of ['x,b=y', 'x\u001b[2J', 'x\ny']) expect((await fixOf(text)).gcloud).toBeUndefined();
});

test('totals that differ because a zone is missing get no new limits', async () => {
  const live = [cluster(EAST), withPool(WEST, { locations: ['us-west1-a'] })];
  expect(new Set(await fixes({ live, matrix: peers() }))).toEqual(new Set([undefined]));
});

test('a plan is mended in the code', async () => {
  const plans = [planOf(cluster(WEST), withConfig(WEST, { diskSizeGb: 50 }))];
  expect(await fixes({ live: [cluster(WEST)], plans, matrix: expecting('{ disk_size_gb: 100 }') })).toEqual([
    { terraform: 'disk_size_gb = 100 # in node_config', disruption: 'replaces nodes' },
  ]);
});

test('a command leaves alone what a waiver accepts', async () => {
  const live = [
    cluster(EAST),
    withConfig(WEST, { machineType: 'n2-highmem-8', diskSizeGb: 50, labels: { a: '1', b: '2' } }),
  ];
  const commands = async (...waivers) => {
    const matrix = `${peers()}\nwaivers: ${JSON.stringify(waivers.map((waiver) => ({ ...waiver, reason: 'Meant' })))}`;
    return (await fixes({ live, matrix })).map(({ gcloud }) => gcloud.replace(`${UPDATE} `, '')).sort();
  };
  const expected = ['--disk-size=100GB', '--node-labels=a=1'];
  expect(await commands({ group: 'g', attribute: 'machine_type' }, { cluster: WEST, attribute: 'labels.a' })).toEqual(
    expected,
  );
  const { findings } = await reportOf({ live, matrix: peers() });
  const { id } = findings.find(({ attribute }) => attribute === 'node_config.machine_type');
  expect(await commands({ id })).toEqual(['--disk-size=100GB', '--node-labels=']);
});

test('a retiring pool is not set to grow again', async () => {
  const inputs = {
    live: [withPool(WEST, FIXED)],
    states: [stateOf(cluster(WEST))],
    matrix: 'retire: [{ pool: main }]',
  };
  const keep = '# Remove the autoscaling block.';
  expect(await fixes(inputs)).toEqual([{ terraform: keep, keep }]);
});

test.each([
  ['{ node_count: 1 }', { ...FIXED, initialNodeCount: 3 }, /drains and deletes nodes/],
  ['{ max_nodes_total: 3 }', { ...FIXED, initialNodeCount: 3 }, /drains and deletes nodes/],
  ['{ node_count: 4 }', { ...FIXED, initialNodeCount: 3 }],
  ['{ max_nodes_total: 6 }', {}, /above the new maximum/],
  ['{ max_nodes_total: 60 }', {}],
  ['{ node_locations: [us-west1-a] }', {}, /deletes the nodes in us-west1-b and us-west1-c/],
  ['{ node_locations: [us-west1-a, us-west1-b] }', { locations: ['us-west1-a'] }],
  ['{ taint: ["a=b:NoExecute"] }', {}, /evicts every running pod that does not tolerate a=b/],
  ['{ taint: { includes: ["c=d:NoSchedule"] } }', { config: { taints: [{ key: 'a', effect: 'NO_EXECUTE' }] } }],
  ['{ tags: [web] }', { config: { tags: ['ssh'] } }, /drops ssh .* firewall rules/],
  ['{ tags: { includes: [web] } }', { config: { tags: ['ssh'] } }],
  ['{ labels.tier: web }', { config: { labels: { tier: 'db' } } }, /drops or changes tier/],
  ['{ labels.tier: web }', { config: { labels: { team: 'db' } } }],
  ['{ machine_type: c3-standard-8 }', {}, /First check that c3-standard-8 is offered/],
])('the fix for %s on %j says what it does to workloads, and only then', async (rules, pool, caution) => {
  const [{ gcloud, note }] = await fixes({ live: [withPool(WEST, pool)], matrix: expecting(rules) });
  expect(gcloud).toContain('gcloud');
  expect(note ?? '').toMatch(caution ?? /^$/);
});

test.each([
  ['{ machine_type: n4-standard-8 }', {}, 'N4 machines cannot boot from pd-balanced'],
  ['{ disk_type: hyperdisk-balanced }', {}, 'N2 machines cannot boot from hyperdisk-balanced'],
  ['{ machine_type: e2-standard-4 }', { config: { localSsdCount: 1 } }, 'cannot have local SSDs'],
  [
    '{ machine_type: n2-standard-8 }',
    {
      config: {
        machineType: 'n1-standard-8',
        accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '1' }],
      },
    },
    'cannot have GPUs',
  ],
  ['{ version: 1.35.1-gke.100 }', {}, 'cannot be newer'],
  ['{ version: 1.31.1-gke.100 }', {}, '3 minor versions behind'],
  ['{ management.auto_upgrade: false }', {}, 'in a release channel'],
])('%s gets the reason in place of a fix', async (rules, pool, reason) => {
  expect(await fixes({ live: [withPool(WEST, pool)], matrix: expecting(rules) })).toEqual([
    { note: expect.stringContaining(reason) },
  ]);
});

test('a refused setting is left out of the command that it shares, and takes with it what needs it', async () => {
  const machines = MACHINE_TYPES.filter(({ name, zone }) => name !== 'n4-standard-8' || zone !== 'us-west1-b');
  const n4 = { machineType: 'n4-standard-8', diskType: 'hyperdisk-balanced', diskSizeGb: 200 };
  const found = await fixes({ live: [withConfig(EAST, n4), cluster(WEST)], matrix: peers(), dumps: { machines } });
  expect(found.flatMap(({ gcloud }) => gcloud ?? [])).toEqual([`${UPDATE} --disk-size=200GB`]);
  expect(found.map(({ note }) => note).join()).toMatch(/boot from hyperdisk.*not offered in us-west1-b/);
});

test('leaving the release channels has no command, and from their end no code either', async () => {
  const inputs = { live: [cluster(EAST, { releaseChannel: undefined }), cluster(WEST)], matrix: peers() };
  const [[before], [after]] = [await fixes(inputs), await fixes({ ...inputs, now: Date.parse('2027-06-14') })];
  expect(before?.gcloud).toBeUndefined();
  expect(after).toEqual({ note: expect.stringContaining('every cluster is in a release channel') });
});

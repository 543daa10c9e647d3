// Where a finding is in the code, and when there is no patch. Real Terraform judges the patches themselves.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderDiff } from '../../shared/report/diff.ts';
import { renderSarif } from '../../shared/report/sarif.ts';
import { auditOf, gist, reportOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { scratch } from '../support/processes.ts';
import { constant, makeUnknown, planFor, POOL, poolChange, references, WEB, withCode } from './support.ts';

const EAST = 'acme/us-east1/east';
const rule = (expected) => `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { ${expected} } } } } }`;
const site = (settings, more = '') => `variable "machine" { default = "e2-medium" }
resource "google_container_cluster" "this" {}
resource "${POOL}" "main" {
  node_config {
    ${settings}
  }
  ${more}
}`;
const SITE = site('machine_type = var.machine');
const call = (input = '', name = 'web', source = './site') =>
  `module "${name}" {\n  source = "${source}"\n  ${input}\n}\n`;

function audited(
  files,
  {
    config = { machineType: 'e2-medium' },
    matrix = rule('machine_type: n2-standard-8'),
    hasEast,
    variables = {},
    change,
  } = {},
) {
  const live = [cluster(WEB), ...(hasEast ? [cluster(EAST)] : [])];
  const plans = planFor([live[0], withConfig(WEB, config)], ...live.slice(1).map((each) => [each, each]));
  Object.assign(poolChange(plans), change);
  plans.variables = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, { value }]));
  const all = Object.entries({ 'site/main.tf': SITE, ...files }).map(([path, text]) => [join('root', path), text]);
  return auditOf({ live, plans, matrix, code: join(scratch({ '.git': '', ...Object.fromEntries(all) }), 'root') });
}

async function placeIn(...inputs) {
  const { file, line, input, unset, reaches, patch } = (await audited(...inputs)).report.findings[0].fix.code;
  return [`${file.replace('root/', '')}:${line} ${input}`, unset && 'unset', reaches, patch && `-> ${patch.new}`]
    .flat()
    .filter(Boolean)
    .join('; ');
}

const GIVEN = call('machine = "e2-medium"');
const PATCHED = '-> "n2-standard-8"';
const FROM_ROOT = { 'main.tf': `variable "size" {}\n${call('machine = var.size')}` };
const [SIZE, VARIABLES] = ['size = "e2-medium"\n', { variables: { size: 'e2-medium' } }];
const INSTALLED = { '.terraform/modules/modules.json': { Modules: [{ Key: 'web', Dir: '.terraform/modules/web' }] } };

test.each([
  ['an input', { 'main.tf': GIVEN }, `main.tf:3 machine; ${PATCHED}`],
  ['a default that only this cluster has', { 'main.tf': call() }, `site/main.tf:1 machine; ${PATCHED}`],
  [
    'a default that another has too',
    { 'main.tf': call() + call('', 'east') },
    'main.tf:1 machine; unset',
    { hasEast: true },
  ],
  [
    'an override',
    { 'main.tf': GIVEN, 'a_override.tf': 'module "web" { machine = "e2-medium" }' },
    `a_override.tf:1 machine; ${PATCHED}`,
  ],
  [
    'a computed value',
    { 'main.tf': `locals { a = "E2-medium" }\n${call('machine = lower(local.a)')}` },
    'main.tf:1 local.a',
  ],
  [
    'either of two literals',
    { 'main.tf': call('machine = path.module == "" ? "e2-medium" : "e2-medium"') },
    'main.tf:3 machine',
  ],
  ['code that has changed since', { 'main.tf': call('machine = "e2-small"') }, 'main.tf:3 machine'],
  [
    'references in a circle',
    { 'main.tf': `locals { a = local.a }\n${call('machine = local.a')}` },
    `site/main.tf:3 ${POOL}.main`,
  ],
  [
    "a downloaded module's literal",
    {
      'main.tf': call('', 'web', 'acme/site/google'),
      ...INSTALLED,
      '.terraform/modules/web/main.tf': site('machine_type = "e2-medium"'),
    },
    'main.tf:1 module.web',
  ],
  [
    'a module outside the root',
    { 'main.tf': call('', 'web', '../site'), '../site/main.tf': site('machine_type = "e2-medium"') },
    'site/main.tf:5 node_config.machine_type; whatever else uses this file',
  ],
  [
    "a literal that another cluster gets through this one's output",
    {
      'main.tf': GIVEN + call('machine = module.web.it', 'east'),
      'site/out.tf': `output "it" { value = ${POOL}.main.node_config[0].machine_type }`,
    },
    `main.tf:3 machine; ${EAST}`,
    { hasEast: true },
  ],
  [
    'a literal beside a cluster whose code is unread',
    { 'main.tf': GIVEN, 'east.tf': 'module "east" {' },
    `main.tf:3 machine; ${EAST}`,
    { hasEast: true },
  ],
  [
    'the file that fits the plan',
    { ...FROM_ROOT, 'env/a.tfvars': SIZE, 'env/b.tfvars': 'size = "x"' },
    `env/a.tfvars:1 size; ${PATCHED}`,
    VARIABLES,
  ],
  ...['terraform.tfvars.json', 'z.auto.tfvars.json'].map((json) => [
    `a file that ${json} overrides`,
    { ...FROM_ROOT, 'terraform.tfvars': SIZE, [json]: { size: 'e2-medium' } },
    `site/main.tf:3 ${POOL}.main`,
    VARIABLES,
  ]),
  [
    'a file that overrides one in JSON',
    { ...FROM_ROOT, 'a.auto.tfvars.json': { size: 'x' }, 'b.auto.tfvars': SIZE, 'c.auto.tfvars.json': { other: 1 } },
    `b.auto.tfvars:1 size; ${PATCHED}`,
    VARIABLES,
  ],
  [
    'one of two files that fit',
    { ...FROM_ROOT, 'a.tfvars': SIZE, 'b.tfvars': SIZE },
    `site/main.tf:3 ${POOL}.main`,
    VARIABLES,
  ],
  [
    'code that other variables use',
    { 'main.tf': GIVEN, 'b.tfvars': 'size = "x"' },
    'main.tf:3 machine; the plans made with b.tfvars',
  ],
  [
    'code that other workspaces use',
    { 'main.tf': GIVEN, 'site/main.tf': site('machine_type = var.machine', 'cluster = terraform.workspace') },
    'main.tf:3 machine; the plans made with other variables or in other workspaces',
  ],
  [
    'an ignored setting',
    {
      'main.tf': GIVEN,
      'site/main.tf': site(
        'machine_type = var.machine',
        'lifecycle { ignore_changes = [node_config[0].machine_type] }',
      ),
    },
    'main.tf:3 machine',
  ],
  [
    'a sensitive value',
    { 'main.tf': GIVEN },
    'main.tf:3 machine',
    { change: { after_sensitive: { node_config: [{ machine_type: true }] } } },
  ],
  [
    'the line beside a secret',
    {
      ...FROM_ROOT,
      'token.tf': 'variable "token" { sensitive = true }',
      'terraform.tfvars': `${SIZE}token = "hunter2"`,
    },
    'terraform.tfvars:1 size',
    VARIABLES,
  ],
  ['the line beside a control character', { 'main.tf': call('machine = "e2-medium" # \x1b[2J') }, 'main.tf:3 machine'],
])('%s', async (_case, files, expected, options) => expect(await placeIn(files, options)).toBe(expected));

test('a literal that another pool of the cluster has for the same setting has no patch', async () => {
  const two = (machineType) =>
    cluster(WEB, { pools: { main: { config: { machineType } }, other: { config: { machineType } } } });
  const code = scratch({
    'main.tf': GIVEN,
    'site/main.tf': SITE,
    'site/other.tf': `resource "${POOL}" "other" {\nnode_config { machine_type = var.machine }\n}`,
  });
  const live = two('n2-standard-8');
  const { findings } = await reportOf({
    live: [live],
    plans: planFor([live, two('e2-medium')]),
    matrix: rule('machine_type: n2-standard-8'),
    code,
  });
  expect(findings[0].fix.code).toEqual({ file: 'main.tf', line: 3, input: 'machine', reaches: ['pool other'] });
});

test('a changed reference gives its line, and no patch, to the finding in a peer that the plan does not have', async () => {
  const plans = planFor([cluster(WEB), withConfig(WEB, { machineType: 'e2-medium' })]);
  const matrix = `groups: { g: { clusters: [${WEB}, ${EAST}], reference: ${WEB}, same: all } }`;
  const code = scratch({ 'main.tf': GIVEN, 'site/main.tf': SITE });
  const [{ cluster: id, fix }] = (await reportOf({ live: [cluster(WEB), cluster(EAST)], plans, matrix, code }))
    .findings;
  expect([id, fix.code]).toEqual([EAST, { file: 'main.tf', line: 3, input: 'machine' }]);
});

test.each([{}, { labels: { a: 'b' } }])(
  'a changed reference is named, with its own address and line, beside %j',
  async (config) => {
    const live = [cluster(WEB), cluster(EAST)];
    const plans = planFor(
      [live[0], withConfig(WEB, { machineType: 'e2-medium' })],
      [live[1], withConfig(EAST, config)],
    );
    const matrix = `groups: { g: { clusters: [${WEB}, ${EAST}], reference: ${WEB}, pools: { main: { same: [machine_type] } } } }`;
    const code = scratch({ 'main.tf': GIVEN + call('machine = "n2-standard-8"', 'east'), 'site/main.tf': SITE });
    const [{ terraform, fix, advice }] = (await reportOf({ live, plans, matrix, code })).findings;
    expect([terraform.address, fix]).toEqual([
      `module.web.${POOL}.main`,
      { code: { file: 'main.tf', line: 3, input: 'machine' } },
    ]);
    expect(advice).toContain(`This plan changes the reference ${WEB}`);
  },
);

test('a file that does not parse costs only its lines, and is named', async () => {
  const files = { 'main.tf': GIVEN, 'broken.tf': 'resource "a" {{' };
  expect(await placeIn(files)).toBe(`main.tf:3 machine; ${PATCHED}`);
  expect((await audited(files)).report.skipped).toMatchObject([{ reason: 'root/broken.tf could not be read as HCL.' }]);
});

test("users' text stays text in a patch and in SARIF", async () => {
  const wanted = '${file("x")} [a](b) {0}\n+evil';
  const files = { 'a #1.tf': call(), 'site/main.tf': site('labels = { team = "cart", other = "x" }') };
  const matrix = rule(`labels.team: ${JSON.stringify(wanted)}`);
  const audit = await audited(files, { config: { labels: { team: 'cart', other: 'x' } }, matrix });
  expect(renderDiff(audit).match(/^\+ .*/gm)).toEqual([
    '+    labels = { team = "$${file(\\"x\\")} [a](b) {0}\\n+evil", other = "x" }',
  ]);
  const withBlindSpot = { ...audit.report, blind_spots: [{ id: '1', source: 's', reason: 'r', advice: 'a' }] };
  const [{ tool, results }] = JSON.parse(renderSarif({ ...audit, report: withBlindSpot })).runs;
  expect(results[0].message.text).toContain('\\[a\\](b) {{0}}');
  expect(
    results.map(({ locations: [{ physicalLocation: at }] }) => `${at.artifactLocation.uri}:${at.region.startLine}`),
  ).toEqual(['root/site/main.tf:5', 'root/a%20%231.tf:1']);
  expect(tool.driver.rules.map(({ id }) => id)).toEqual(results.map(({ ruleId }) => ruleId));
});

describe('beside a resource that the apply will create', () => {
  async function judged(diskType, code) {
    const plans = withCode({ code: { node_config: [{ disk_type: references('local.disk') }] } });
    poolChange(plans).actions = ['delete', 'create'];
    makeUnknown(poolChange(plans), 'disk_type');
    const change = { actions: ['create'], after: { input: null }, after_unknown: { output: true } };
    plans.resource_changes.push({ address: 'module.web.terraform_data.x', type: 'terraform_data', change });
    const more = `resource "terraform_data" "x" {}\nlocals { disk = ${diskType} }`;
    const files = { 'main.tf': call(), 'site/main.tf': site('disk_type = local.disk'), 'site/more.tf': more };
    return gist(
      await reportOf({
        live: [cluster(WEB)],
        plans,
        matrix: rule('disk_type: pd-balanced'),
        code: code ? scratch(files) : undefined,
      }),
    );
  }

  test.each([
    ['null', false, ['blind cannot-evaluate']],
    ['null', true, []],
    ['terraform_data.x.input', true, []],
    ['terraform_data.x.output', true, ['blind cannot-evaluate']],
    ['terraform_data.x.output == "" ? null : "pd-ssd"', true, ['blind cannot-evaluate']],
    ['uuid()', true, ['blind cannot-evaluate']],
    ['{{', true, ['blind cannot-evaluate']],
  ])('a local that is %s, with the code: %s', async (diskType, code, expected) =>
    expect(await judged(diskType, code)).toEqual(expected),
  );
});

test.each([
  ['main-', ['divergence web/main- machine_type (matrix)']],
  [null, ['blind cannot-evaluate']],
])('a new pool whose name is a random_id with the prefix %s', async (prefix, expected) => {
  const name = references('random_id.name.hex', 'random_id.name');
  const plans = withCode({ code: { name }, after: withConfig(WEB, { machineType: 'e2-medium' }) });
  const change = Object.assign(poolChange(plans), { actions: ['create'], before: null, after_unknown: { name: true } });
  delete change.after.name;
  plans.resource_changes.push({
    address: 'module.web.random_id.name',
    type: 'random_id',
    change: { actions: ['create'], after: { prefix } },
  });
  const live = [{ ...cluster(WEB), nodePools: [] }];
  const found = gist(await reportOf({ live, plans, matrix: rule('machine_type: n2-standard-8') }));
  expect(found).toEqual(expected);
});

test('one unknown field leaves the rest of its block known', async () => {
  const live = cluster(WEB);
  const plans = withCode({
    code: { autoscaling: [{ max_node_count: constant(20), location_policy: references('terraform_data.x.output') }] },
    after: cluster(WEB, { pools: { main: { autoscaling: { maxNodeCount: 20 } } } }),
  });
  plans.resource_changes.push({ address: 'module.web.terraform_data.x', change: { actions: ['create'] } });
  delete poolChange(plans).after.autoscaling[0].location_policy;
  poolChange(plans).after_unknown = { autoscaling: [{ location_policy: true }] };
  const judged = async (expected) => gist(await reportOf({ live: [live], plans, matrix: rule(expected) }));
  expect(await judged('max_nodes_total: { max: 50 }')).toEqual(['divergence web/main max_nodes_total (matrix)']);
  expect(await judged('autoscaling.location_policy: ANY')).toEqual(['blind cannot-evaluate']);
});

test('a pool whose code has an empty list of zones stays in its own', async () => {
  const plans = withCode({ after: cluster(WEB, { pools: { main: { autoscaling: { maxNodeCount: 20 } } } }) });
  poolChange(plans).after.node_locations = [];
  const { findings } = await reportOf({ live: [cluster(WEB)], plans, matrix: rule('max_nodes_total: { max: 50 }') });
  expect(findings).toMatchObject([{ attribute: 'max_nodes_total', live: 60 }]);
});

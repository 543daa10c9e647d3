// `gke-parity plan` with real Terraform and real OpenTofu.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gist, useStandIn } from '../support/audits.ts';
import { cli, scratch } from '../support/processes.ts';
import { gkeChange } from '../support/stand-in/gke-changes.ts';
import { Workspace } from '../support/terraform.ts';
import { TOOLS, withRandom } from './plans/tools.ts';

const standIn = useStandIn();

/** OpenTofu would look for the providers in its own registry, under which the mirror does not have them. */
const site = (label, more = '') => `
terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
    random = { source = "registry.terraform.io/hashicorp/random" }
  }
}
variable "pools" {}
locals {
  pools = { for pool in var.pools : pool.name => pool }
}
resource "google_container_cluster" "this" {
  project                  = "acme"
  name                     = "web"
  location                 = "us-east1"
  initial_node_count       = 1
  remove_default_node_pool = true
  lifecycle { prevent_destroy = true }
}
resource "random_id" "suffix" {
  for_each    = local.pools
  byte_length = 2
}
resource "google_container_node_pool" "${label}" {
  for_each       = local.pools
  name           = "\${each.key}-\${random_id.suffix[each.key].hex}"
  cluster        = google_container_cluster.this.id
  node_count     = 1
  node_locations = lookup(each.value, "zones", null)
  node_config {
    machine_type = each.value.machine
    labels       = lookup(each.value, "labels", null)
  }
  lifecycle {
    ignore_changes  = [node_config]
    prevent_destroy = true
  }
}
${more}`;
const pools = (...all) =>
  `pools = [\n${all.map(([name, type]) => `  { name = "${name}", machine = "${type}" },\n`).join('')}]\n`;
const MATRIX = `version: 1
terraform: { states: [terraform.tfstate] }
groups:
  web:
    clusters: [acme/us-east1/web]
    pools:
      jobs: { optional: true, expect: { zone_count: 3, labels.team: { equals: null }, machine_type: e2-medium } }
      moved: { optional: true, match: { address: "*.renamed*" }, expect: { spot: true } }
`;

async function applied(binary) {
  standIn.fail(/ \/v1\/projects\//, (request) => gkeChange(standIn, request));
  const files = { 'main.tf': site('this'), 'prod.tfvars': pools(['serving', 'n1-standard-8']), 'parity.yaml': MATRIX };
  const { workspace, run } = withRandom(new Workspace(standIn, undefined, scratch(files)), binary);
  const TMPDIR = scratch();
  const { folder: cwd } = workspace;
  const plan = async (changed = {}) => {
    for (const [name, text] of Object.entries({ ...files, ...changed })) writeFileSync(join(cwd, name), text);
    const args = ['plan', '--terraform', binary, '--format', 'json', '--', '-var-file', 'prod.tfvars'];
    const result = await cli(args, {
      cwd,
      env: { ...workspace.env, ...standIn.env, TMPDIR, NO_PROXY: '127.0.0.1' },
    });
    expect(readdirSync(TMPDIR).filter((name) => name.startsWith('gke-parity'))).toEqual([]);
    return { ...result, report: result.stdout && JSON.parse(result.stdout) };
  };
  const uninitialised = await plan();
  await run('init');
  await run('apply', '-auto-approve', '-var-file=prod.tfvars');
  return { cwd, plan, uninitialised };
}

test.each([
  ['Terraform', Workspace.binary],
  ['OpenTofu', join(TOOLS, 'bin/tofu')],
])(
  '%s shows what is ignored through a local and under prevent_destroy, and nothing is changed or left',
  async (_name, binary) => {
    const { cwd, plan, uninitialised } = await applied(binary);
    expect(uninitialised).toMatchObject({
      exit: 3,
      stdout: '',
      stderr: expect.stringMatching(/Error: .* init.*Initialise the folder/s),
    });
    const left = () => [
      readdirSync(cwd),
      readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'),
      standIn.count(/^(?!GET|POST \/v2)/),
    ];
    const before = left();
    const { exit, report } = await plan({ 'prod.tfvars': pools(['serving', 'n1-highmem-8']) });
    expect(left()).toEqual(before);
    expect(exit).toBe(1);
    expect(report.findings.filter(({ introduced }) => introduced)).toMatchObject([
      {
        kind: 'ignored_code',
        declared: 'n1-highmem-8',
        fix: { code: { file: 'prod.tfvars', line: 2, input: 'pools[0].machine' } },
      },
    ]);
    expect(report.skipped.map(({ source }) => source)).not.toContain('what ignore_changes hides');
  },
);

test('it judges a pool with a random suffix, a moved one and a removed one, and passes on an error', async () => {
  const { plan } = await applied(Workspace.binary);
  const added = await plan({ 'prod.tfvars': pools(['serving', 'n1-standard-8'], ['jobs', 'e2-small']) });
  expect(added).toMatchObject({ exit: 1 });
  expect(gist(added.report)).toEqual(['divergence web/jobs- machine_type (matrix)']);
  expect(added.report.findings[0].fix.code.patch).toEqual({ column: 30, old: '"e2-small"', new: '"e2-medium"' });

  const from = 'from = google_container_node_pool.this';
  const moved = await plan({
    'main.tf': site('renamed', `moved {\n${from}\nto = google_container_node_pool.renamed\n}`),
  });
  expect(gist(moved.report)).toEqual([expect.stringMatching(/^divergence web\/serving-\w{4} spot \(matrix\)$/)]);
  const without = site('this').replace(/resource "google_container_node_pool".*/s, '');
  const removed = await plan({ 'main.tf': `${without}removed {\n${from}\nlifecycle { destroy = false }\n}` });
  expect(removed.report.findings.filter(({ introduced }) => introduced)).toMatchObject([{ kind: 'unmanaged' }]);

  const failed = await plan({ 'prod.tfvars': 'pools = [{ name = "serving" }]' });
  expect(failed).toMatchObject({
    exit: 3,
    stdout: '',
    stderr: expect.stringContaining('Error: Unsupported attribute'),
  });
});

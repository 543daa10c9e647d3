// The pull request check on a plan that changes one pool in every cluster, with a finding for every second change.
import assert from 'node:assert/strict';
import { cluster, REGIONS } from '../test/support/clusters.ts';
import { cli, scratch } from '../test/support/processes.ts';
import { planOf } from '../test/support/states.ts';
import { growth, type Measured, type Row, timedCommand } from './measure.ts';

const MATRIX = `version: 1
groups:
  edge:
    select: { names: ["edge-*"] }
    same: all
    pools: { main: { expect: { machine_type: n2-standard-8 } } }
`;

const MODULE = `variable "site" {}
locals {
  pools = { for pool in var.site.pools : pool.name => merge({ machine = "e2-medium", disk = 100 }, pool) }
}
resource "google_container_node_pool" "main" {
  name     = "main"
  project  = var.site.project
  location = var.site.region
  cluster  = var.site.name
  node_config {
    machine_type = local.pools.main.machine
    disk_size_gb = lookup(local.pools.main, "disk", null)
  }
}
`;

/** One call of the module for each cluster, each with its own entry in one map. */
function rootFor(ids: string[]): string {
  const sites = ids.map((id, at) => {
    const [project, region, name] = id.split('/');
    const pool = `{ name = "main", machine = "n2-${at % 2 === 1 ? 'highmem' : 'standard'}-8", disk = 200 }`;
    return `    "${at}" = { project = "${project}", region = "${region}", name = "${name}", pools = [${pool}] }`;
  });
  return `locals {\n  sites = {\n${sites.join('\n')}\n  }\n}\nmodule "edge" {\n  source = "./site"\n  for_each = local.sites\n  site = each.value\n}\n`;
}

function filesFor(changes: number) {
  const regions = Object.keys(REGIONS);
  const ids = Array.from(
    { length: changes },
    (_item, at) => `acme-${at % 50}/${regions[at % regions.length]}/edge-${at}`,
  );
  const resource_changes = ids.flatMap((id, at) => {
    const config = { diskSizeGb: 200, ...(at % 2 === 1 && { machineType: 'n2-highmem-8' }) };
    return planOf(cluster(id), cluster(id, { pools: { main: { config } } }))
      .resource_changes.filter(({ type }) => type === 'google_container_node_pool')
      .map((change: { address: string }) => ({ ...change, address: `module.edge["${at}"].${change.address}` }));
  });
  return {
    'main.tf': rootFor(ids),
    'site/main.tf': MODULE,
    'parity.yaml': MATRIX,
    'live.json': ids.map((id) => cluster(id)),
    'plan.json': { resource_changes },
  };
}

export async function benchPlan(row: Row): Promise<void> {
  let smaller: Measured | undefined;
  for (const changes of [200, 2000]) {
    const cwd = scratch(filesFor(changes));
    const args = ['audit', '--live', 'live.json', '--plan', 'plan.json', '--format', 'markdown'];
    const [measured, withCode] = [
      await timedCommand(3, args, cwd),
      await timedCommand(3, [...args, '--code', '.'], cwd),
    ];
    for (const { result } of [measured, withCode])
      assert.match(result.stdout, new RegExp(`^### GKE parity: The plan breaks parity: ${changes / 2} critical`));
    const { stdout } = await cli([...args, '--code', '.', '--format', 'diff'], { cwd });
    assert.equal(stdout.match(/^\+ .*"n2-standard-8"/gm)?.length, changes / 2);
    const work = `\`--plan\`, ${changes.toLocaleString('en')} changes`;
    row(`${work}, from saved files`, measured, growth(measured, smaller));
    row(`${work}, with \`--code\``, withCode, `${growth(withCode, measured)} of the row above`);
    smaller = measured;
  }
}

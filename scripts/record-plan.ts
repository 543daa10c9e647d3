// Has real Terraform write the plans of examples/plan; run .ci/tools first.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../test/support/processes.ts';
import { gkeChange } from '../test/support/stand-in/gke-changes.ts';
import { StandIn } from '../test/support/stand-in/index.ts';
import { Workspace } from '../test/support/terraform.ts';

const EXAMPLE = join(ROOT, 'examples/plan');
const standIn = await new StandIn().start();
standIn.fail(/ \/v1\/projects\//, (request) => gkeChange(standIn, request));
const workspace = new Workspace(standIn);
const save = (name, content) => writeFileSync(join(EXAMPLE, name), `${JSON.stringify(content)}\n`);

async function plan(name, ...args) {
  await workspace.run('plan', '-out=plan.tfplan', ...args);
  // The rest repeats these.
  const {
    planned_values: _planned,
    prior_state: _prior,
    ...kept
  } = JSON.parse(await workspace.run('show', '-json', 'plan.tfplan'));
  save(name, kept);
  return kept;
}

cpSync(EXAMPLE, workspace.folder, { recursive: true });
const earlier = readFileSync(join(EXAMPLE, 'terraform.tfvars'), 'utf8')
  .replace('highmem', 'standard')
  .replace('= 2 ', '= 20 ');
writeFileSync(join(workspace.folder, 'earlier.tfvars'), earlier);
await workspace.run('init');
await workspace.run('apply', '-auto-approve', '-var-file=earlier.tfvars');
save('live.json', [...standIn.projects.values()].flat());
const { resource_changes } = await plan('plan.json');
await plan('as-written.json', '-refresh=false', ...resource_changes.map(({ address }) => `-replace=${address}`));
standIn.stop();

// The Terraform code in a fix, for every attribute, as the real provider judges it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CATALOGUE } from '../../shared/attributes/catalogue.ts';
import { terraformCode } from '../../shared/fixes/terraform.ts';
import { useStandIn } from '../support/audits.ts';
import { Workspace } from '../support/terraform.ts';

const standIn = useStandIn();
const TYPES = { pool: 'google_container_node_pool', cluster: 'google_container_cluster' };
const AWKWARD = 'a "b" \\ ${c} %{d} $${e}\n\u202e';

/** The samples are not valid values, and a block lacks its other settings. Only the names and the syntax are judged. */
const MISTAKES =
  /Unsupported|unconfigurable|Computed|Incorrect attribute value type|Invalid (?:ref|expr|char|block|multi|escape)/;

/** Arguments and blocks that came with providers later than the one that is installed. */
const LATER = `agent_sandbox_config crash_loop_back_off custom_node_init dataplane_optimization_mode gpudirect_strategy
  grace_termination_duration high_scale_checkpointing_config node_creation_config node_image_config node_readiness_config
  pdb_timeout_duration recurring_maintenance_window shutdown_grace_period_critical_pods_seconds shutdown_grace_period_seconds
  slurm_operator_config taint_config exclusion_until_end_of_support`.split(/\s+/);
const isOfLaterProvider = (path) => path.split('.').some((name) => LATER.includes(name));

function sample({ type, children }) {
  if (children.length > 0) return [Object.fromEntries(children.map((child) => [child.key, sample(child)]))];
  return { flag: true, number: 1, list: ['a'], scopes: ['a'], map: { 'a/b': 'c' } }[type] ?? 'a';
}

/** A resource with the code in the block that its comment names. */
function resourceWith(attribute, code, at) {
  const blocks = / # in (\S+)/.exec(code)?.[1].split('.') ?? [];
  const body = blocks.reduceRight((inner, name) => `${name} {\n${inner}\n}`, code);
  return `resource "${TYPES[attribute.level]}" "r${at}" {\nname = "a"\n${attribute.level === 'pool' ? 'cluster = "a"\n' : ''}${body}\n}`;
}

test('every line names an argument that the provider takes', async () => {
  const settings = Object.values(CATALOGUE).flatMap(({ attributes }) =>
    attributes.filter(({ derived, path }) => !derived && !isOfLaterProvider(path)),
  );
  const resources = settings.flatMap((attribute, at) => {
    const values = {
      'autoscaling.max_node_count': 3,
      [attribute.path]: attribute.switchedBy ? true : sample(attribute),
    };
    const code = terraformCode(attribute, values);
    return code ? [resourceWith(attribute, code, at)] : [];
  });
  expect(resources.length).toBeGreaterThan(250);
  const workspace = new Workspace(standIn);
  await workspace.configure('');
  writeFileSync(join(workspace.folder, 'fixes.tf'), resources.join('\n'));
  const { diagnostics } = JSON.parse(await workspace.run('validate', '-json').catch(({ stdout }) => stdout));
  const mistakes = diagnostics.filter(({ summary }) => MISTAKES.test(summary));
  expect(mistakes.map(({ summary, snippet }) => `${summary}: ${snippet?.code}`)).toEqual([]);
});

test('a text means the same to Terraform', async () => {
  const attribute = CATALOGUE.cluster.byPath.get('description');
  const workspace = new Workspace(standIn);
  const code = terraformCode(attribute, { description: AWKWARD });
  await workspace.configure(`locals {\n${code}\n}\noutput "text" { value = local.description }`);
  await workspace.run('apply', '-auto-approve');
  expect(JSON.parse(await workspace.run('output', '-json', 'text'))).toBe(AWKWARD);
});

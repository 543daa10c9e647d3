// Takes many cases through one real plan and one real apply, and keeps the fleet from before and after.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gkeChange } from '../../support/stand-in/gke-changes.ts';
import { Workspace } from '../../support/terraform.ts';
import { expression, LAYOUTS } from './code.ts';

export const LOCATION = 'us-east1';

/** Providers before 7 pause between their calls. */
const MANY_AT_ONCE = '-parallelism=50';

function resourcesOf(project, { cluster, pools = {}, later }) {
  const label = project.replace('-', '_');
  const place = { project, location: LOCATION };
  const owner = cluster
    ? { cluster: expression(`google_container_cluster.${label}.id`) }
    : { ...place, cluster: 'main' };
  return [
    cluster && {
      type: 'google_container_cluster',
      label,
      settings: { ...place, name: 'main', ...cluster },
      isFixed: true,
    },
    later && { type: 'terraform_data', label, settings: { input: later }, isFixed: true },
    ...Object.entries(pools).map(([key, settings]) => ({
      type: 'google_container_node_pool',
      label: `${label}_${key}`,
      settings: { ...owner, ...settings },
      isFixed: 'count' in settings,
    })),
  ].filter(Boolean);
}

async function configure(workspace, cases, side) {
  const roots = cases.map(({ project, layout, [side]: code }) => {
    const { root, module } = LAYOUTS[layout](project, resourcesOf(project, code));
    const named = (text) => text.replaceAll('LATER', project.replace('-', '_'));
    if (module !== undefined) {
      mkdirSync(join(workspace.folder, project), { recursive: true });
      writeFileSync(join(workspace.folder, project, 'main.tf'), named(module));
    }
    return named(root + (code.more ?? '').replaceAll('POOL', `google_container_node_pool.LATER`));
  });
  await workspace.configure(roots.join('\n'));
}

/** A cluster that this code does not manage. */
function create(standIn, project, name) {
  const call = (line, body = {}) => gkeChange(standIn, { line, body: Buffer.from(JSON.stringify(body)) });
  const clusters = `/v1/projects/${project}/locations/${LOCATION}/clusters`;
  call(`POST ${clusters}`, { cluster: { name } });
  if (name === 'main') call(`DELETE ${clusters}/main/nodePools/default-pool`);
}

const renamed = (cluster) =>
  JSON.parse(
    JSON.stringify({ ...cluster, name: 'peer' })
      .replaceAll('clusters/main', 'clusters/peer')
      .replaceAll('-grp', '-peer'),
  );

/** Each project has the cluster `main`, and `peer`, which stays as `main` was. */
export async function planAndApply(standIn, version, cases) {
  const workspace = new Workspace(standIn, version);
  standIn.fail(/\/v1\/projects\//, (request) => gkeChange(standIn, request));
  const fleet = () => structuredClone([...standIn.projects.values()].flat());
  for (const { project, before, isNew } of cases)
    if (!before.cluster) create(standIn, project, isNew ? 'peer' : 'main');
  await configure(workspace, cases, 'before');
  await workspace.run('apply', '-auto-approve', MANY_AT_ONCE);
  for (const { project, byHand, isNew } of cases) {
    const clusters = standIn.projects.get(project);
    if (!isNew) clusters.push(renamed(clusters[0]));
    byHand?.(clusters[0]);
  }
  const before = fleet();

  await configure(workspace, cases, 'after');
  await workspace.run('plan', '-out=plan.tfplan');
  const plan = JSON.parse(await workspace.run('show', '-json', 'plan.tfplan'));
  const replacing = plan.resource_changes
    .filter(({ type, change }) => type.startsWith('google_container') && /^(?:no-op|update)$/.test(change.actions))
    .map(({ address }) => `-replace=${address}`);
  await workspace.run('plan', '-refresh=false', '-out=second.tfplan', ...replacing);
  const asWritten = JSON.parse(await workspace.run('show', '-json', 'second.tfplan'));
  await workspace.run('apply', MANY_AT_ONCE, 'plan.tfplan');
  return { before, plan, asWritten, code: workspace.folder, after: fleet() };
}

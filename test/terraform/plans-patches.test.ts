// Terraform is the oracle for patches: apply what is printed, plan again, and see what changed.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { cli, execute, scratch } from '../support/processes.ts';
import { Workspace } from '../support/terraform.ts';
import { TRAIL, writeTrail } from './plans/trails.ts';

const standIn = useStandIn();
const trails = fc.sample(TRAIL, {
  seed: Number(process.env.FIRST_SEED ?? 1),
  numRuns: Number(process.env.TRAILS ?? 60),
});
const nameOf = (at) => `trail${at}`;

async function git(cwd, args, input) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  expect(await execute('git', [...identity, ...args], { cwd, input })).toMatchObject({ exit: 0 });
}

test('each patch ends its finding and changes no other cluster, and a shared value has none', async () => {
  const [files, remote, repository] = [{}, {}, scratch()];
  for (const [at, trail] of trails.entries()) writeTrail(nameOf(at), trail, files, remote, pathToFileURL(repository));
  const modules = scratch(remote);
  await git(repository, ['init']);
  await git(repository, [`--work-tree=${modules}`, 'add', '.']);
  await git(repository, ['commit', '-m', 'Modules']);
  // As editors on Windows save them.
  const saved = Object.entries(files).map(([path, text], at) => [
    `live/${path}`,
    at % 3 ? text : `\ufeff${text.replaceAll('\n', '\r\n')}`,
  ]);
  const top = scratch(Object.fromEntries(saved));
  await git(top, ['init']);
  const groups = trails.map(
    ({ setting }, at) =>
      `  ${nameOf(at)}: { clusters: [${nameOf(at)}/us-east1/x], pools: { web: { expect: { ${setting.rule} } } } }`,
  );
  const projects = trails.map((_trail, at) => nameOf(at));
  writeFileSync(join(top, 'parity.yaml'), `version: 1\nprojects: [${projects}]\ngroups:\n${groups.join('\n')}`);
  standIn.clusters = projects.flatMap((project) => ['x', 'y'].map((name) => cluster(`${project}/us-east1/${name}`)));
  const workspace = new Workspace(standIn, undefined, join(top, 'live'));
  workspace.env.PATH = process.env.PATH;
  await workspace.configure('');

  const options = { cwd: top, env: { ...workspace.env, ...standIn.env, NO_PROXY: '127.0.0.1' } };
  async function planned() {
    await workspace.run('plan', '-out=plan.tfplan');
    const text = await workspace.run('show', '-json', 'plan.tfplan');
    const args = ['audit', '--plan', '-', '--code', 'live', '--format', 'json'];
    const { findings, blind_spots } = JSON.parse((await cli(args, { ...options, input: text })).stdout);
    expect(blind_spots).toEqual([]);
    return {
      pools: Object.fromEntries(
        JSON.parse(text).resource_changes.map(({ change: { after } }) => [`${after.project}/${after.cluster}`, after]),
      ),
      findings: findings.filter(({ kind }) => kind === 'divergence'),
    };
  }
  const before = await planned();
  const { exit, stdout } = await cli(['plan', 'live', '--terraform', Workspace.binary, '--format', 'diff'], options);
  expect(exit).toBe(1);
  await git(top, ['apply'], stdout);
  const after = await planned();

  for (const [at, { setting, ...trail }] of trails.entries()) {
    const name = nameOf(at);
    const [found, left] = [before, after].map(({ findings }) => findings.filter(({ group }) => group === name));
    const [was, is] = [before, after].map(({ pools }) => ({
      x: setting.read(pools[`${name}/x`]),
      y: pools[`${name}/y`],
    }));
    const isShared = trail.sharing !== 'none';
    const isDownloaded = trail.isRemote && trail.sharing === 'in the module';
    const { file, reaches } = found[0].fix.code;
    expect({ name, trail, findings: [found.length, left.length], ...is, file, reaches }).toEqual({
      name,
      trail,
      findings: [1, Number(isShared)],
      x: isShared ? was.x : setting.right,
      y: was.y,
      file: expect.not.stringContaining('.terraform'),
      reaches: isShared && !isDownloaded ? [`${name}/us-east1/y`] : undefined,
    });
  }
});

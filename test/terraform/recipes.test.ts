// The recipes in docs/pull-requests.md, run in a shell as each service would, on the founding case of an ignored machine type.
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { COMMAND, execute, ROOT, scratch } from '../support/processes.ts';
import { gkeChange } from '../support/stand-in/gke-changes.ts';
import { Workspace } from '../support/terraform.ts';
import { TOOLS } from './plans/tools.ts';

const standIn = useStandIn();
const page = readFileSync(join(ROOT, 'docs/pull-requests.md'), 'utf8');
const recipes = [...page.matchAll(/```yml\r?\n(.*?)```/gs)].map(([, text]) => text);
const [github, gitlab, atlantis] = recipes.map((text) => parse(text));

const MODULE = `variable "machine_type" {}
locals { machine_type = var.machine_type }
resource "google_container_node_pool" "this" {
  cluster    = "projects/acme/locations/us-east1/clusters/web"
  name       = "workers"
  node_count = 1
  node_config { machine_type = local.machine_type }
  lifecycle { ignore_changes = [node_config] }
}`;
const given = (machineType) => `module "workers" {\n  source = "./pool"\n  machine_type = "${machineType}"\n}`;
const FOUND = /The code sets machine_type to n1-highmem-8, and the plan keeps n1-standard-8.*main.tf:4, machine_type/s;

/** A checkout of a pull request. */
async function checkout() {
  standIn.clusters = [cluster('acme/us-east1/web')];
  standIn.fail(/ \/v1\/projects\//, (request) => gkeChange(standIn, request));
  const workspace = new Workspace(standIn);
  const { folder } = workspace;
  mkdirSync(join(folder, 'pool'));
  writeFileSync(join(folder, 'pool/main.tf'), MODULE);
  writeFileSync(join(folder, 'parity.yaml'), 'version: 1\nprojects: [acme]\n');
  await workspace.configure(given('n1-standard-8'));
  await workspace.run('apply', '-auto-approve');
  await workspace.configure(given('n1-highmem-8'));
  const bin = scratch({ 'gke-parity': `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"` });
  chmodSync(join(bin, 'gke-parity'), 0o755);
  const PATH = [bin, dirname(Workspace.binary), join(TOOLS, 'bin'), process.env.PATH].join(':');
  const common = { ...workspace.env, ...standIn.env, NO_PROXY: '127.0.0.1', PATH };
  const shell = (script, env) => execute('bash', ['-e', '-c', script], { cwd: folder, env: { ...common, ...env } });
  return { folder, shell };
}

test('GitHub Actions', async () => {
  const { folder, shell } = await checkout();
  writeFileSync(join(folder, 'workflow.yml'), recipes[0]);
  expect(await shell('actionlint workflow.yml')).toEqual({ exit: 0, stdout: '', stderr: '' });
  const [, check, comment] = github.jobs.parity.steps;
  expect((await shell(check.run)).exit).toBe(1);

  const api = `${standIn.origin}/api/v3`;
  const made = (id, type, body) => ({ url: `${api}/comments/${id}`, user: { type }, body });
  const comments = [made(1, 'User', comment.env.MARKER)];
  standIn.fail(/ \/api\/v3\//, ({ line }) => ({ body: line.startsWith('GET') ? comments : {} }));
  const env = {
    ...comment.env,
    GH_TOKEN: 'token',
    GH_NO_UPDATE_NOTIFIER: '1',
    DO_NOT_TRACK: '1',
    GITHUB_API_URL: api,
    GITHUB_REPOSITORY: 'acme/infra',
    GITHUB_STEP_SUMMARY: join(folder, 'summary'),
    PULL_REQUEST: '7',
  };
  async function sent() {
    expect(await shell(comment.run, env)).toMatchObject({ exit: 0 });
    const { line, body } = standIn.requests.at(-1);
    return [line, JSON.parse(body).body];
  }
  const [line, body] = await sent();
  expect([line, body]).toEqual(['POST /api/v3/repos/acme/infra/issues/7/comments', expect.stringMatching(FOUND)]);
  comments.push(made(2, 'Bot', body), made(3, 'Bot', "Another workflow's"));
  rmSync(join(folder, 'parity.md'));
  expect(await sent()).toEqual(['PATCH /api/v3/comments/2', expect.stringContaining('did not run')]);
});

test('GitLab CI', async () => {
  const { shell } = await checkout();
  standIn.fail(/^POST \/api\/v4\//, { status: 201 });
  const { script, after_script } = gitlab['gke-parity'];
  expect((await shell(script.join('\n'))).exit).toBe(1);
  const env = {
    CI_API_V4_URL: `${standIn.origin}/api/v4`,
    CI_PROJECT_ID: '3',
    CI_MERGE_REQUEST_IID: '7',
    PARITY_TOKEN: 'token',
  };
  expect((await shell(after_script.join('\n'), env)).exit).toBe(0);
  const { path, headers, body } = standIn.requests.at(-1);
  expect([path, headers['private-token']]).toEqual(['/api/v4/projects/3/merge_requests/7/notes', 'token']);
  expect(new URLSearchParams(body.toString()).get('body')).toMatch(FOUND);
});

test('Atlantis', async () => {
  const { folder, shell } = await checkout();
  const builtIn = { init: 'terraform init', plan: 'terraform plan -out="$PLANFILE" && test -f "$PLANFILE"' };
  const script = atlantis.workflows.default.plan.steps.map((step) => step.run ?? builtIn[step]).join('\n');
  const { exit, stdout } = await shell(script, { PLANFILE: 'default.tfplan' });
  expect([exit, existsSync(join(folder, 'default.tfplan'))]).toEqual([1, false]);
  expect(stdout).toMatch(FOUND);
});

// `gke-parity plan` with a script in Terraform's place, for what the real one cannot be made to do on cue.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cli, COMMAND, execute, ROOT, scratch, SEALED } from '../support/processes.ts';

const EXAMPLE = join(ROOT, 'examples/plan');

/** The script saves the example's JSON as its plan, after `first` or `second` has run. */
function checkout({ first = '', second = '' } = {}) {
  const script = `#!/bin/sh
echo "$*" >> calls
for last; do :; done
out=\${last#-out=}
case "$*" in
  show*) cat "$last" ;;
  *-replace=*) cp as-written.json "$out"; ${second || ':'} ;;
  *) cp plan.json "$out"; ${first || ':'} ;;
esac`;
  const [cwd, TMPDIR] = [scratch({ 'fake-terraform': script }), scratch()];
  cpSync(EXAMPLE, cwd, { recursive: true });
  chmodSync(join(cwd, 'fake-terraform'), 0o755);
  const args = ['plan', '--terraform', './fake-terraform', '--live', 'live.json'];
  return {
    cwd,
    TMPDIR,
    args,
    plan: (...more) => cli([...args, ...more], { cwd, env: { TMPDIR } }),
    calls: () =>
      readFileSync(join(cwd, 'calls'), 'utf8')
        .split('\n')
        .filter((line) => line.startsWith('plan')),
    left: () => readdirSync(TMPDIR).filter((name) => name.startsWith('gke-parity')),
  };
}

test('the example in the manual gives the line that the manual shows', async () => {
  const page = readFileSync(join(ROOT, 'docs/pull-requests.md'), 'utf8');
  const { exit, stdout } = await cli(/^npx gke-parity (.*)/m.exec(page)[1].split(' '), { cwd: EXAMPLE });
  expect(exit).toBe(1);
  expect(stdout).toContain(/^ +edit +examples\/plan\/(.*)/m.exec(page)[1]);
  expect(stdout).toContain('The code sets machine_type to n2-highmem-8, and the plan keeps n2-standard-8.');
});

test("both plans get the user's arguments, the second takes no lock, and their folder is private and then gone", async () => {
  const { cwd, plan, calls, left } = checkout({ second: 'ls -ld "$(dirname "$out")" > mode' });
  const { exit, stdout } = await plan('--', '-lock=true', '-var', 'a=b c');
  expect([exit, left()]).toEqual([1, []]);
  expect(stdout).not.toMatch(/replaces|gke-parity-plan/);
  expect(readFileSync(join(cwd, 'mode'), 'utf8')).toMatch(/^drwx------/);
  expect(calls()).toEqual([
    expect.stringMatching(/^plan -lock=true -var a=b c -input=false/),
    expect.stringMatching(/^plan -lock=true -var a=b c -refresh=false -lock=false( -replace=\S+){4} -input=false/),
  ]);
});

test("the matrix is looked for in the code's folder too, and the report says when there is none", async () => {
  const { cwd, plan } = checkout();
  const args = ['plan', cwd, '--terraform', join(cwd, 'fake-terraform'), '--live', join(cwd, 'live.json')];
  expect((await cli(args, { cwd: scratch() })).stdout).toContain('max_nodes_total differs');
  rmSync(join(cwd, 'parity.yaml'));
  const { stdout, stderr } = await plan();
  expect(stdout).toContain('No matrix was found');
  expect(stdout).toContain(`in the plan of ${basename(cwd)}\n`);
  expect(stderr).toContain(`${basename(cwd)}.\n`);
});

test.each([
  [
    'a pool that leaves a list',
    [/.*most = 2 .*\n/, ''],
    ({ pool }) => Object.assign(pool, { actions: ['delete'], after: null }),
    /pools differs[^→]*standby"\].google_container_node_pool.*\n +edit +terraform.tfvars:10, sites.standby.pools\n/,
  ],
  [
    'a cluster that moves',
    ['us-east1', 'us-west1'],
    ({ cluster, pool }) => {
      for (const each of [cluster, pool]) {
        each.actions = ['delete', 'create'];
        each.after = JSON.parse(JSON.stringify(each.after).replaceAll('us-east1', 'us-west1'));
      }
    },
    /missing cluster[^→]*edit +terraform.tfvars:9, sites.standby.region\n[^]*adds a cluster[^→]*sites.standby\n/,
  ],
  [
    'a reference that shrinks',
    [/most = 20([^]*)most = 2/, 'most = 2$1most = 20'],
    ({ pool, reference }) =>
      ([pool.after.autoscaling, reference.after.autoscaling, reference.actions] = [
        reference.after.autoscaling,
        pool.after.autoscaling,
        ['update'],
      ]),
    /"primary"\].*\n +edit +terraform.tfvars:5, sites.primary.pools\[0\].most\n +→ This plan changes the reference/,
  ],
])('%s is found at its own input', async (_name, [old, text], change, expected) => {
  const { cwd, plan } = checkout();
  const edit = (file, how) => writeFileSync(join(cwd, file), how(readFileSync(join(cwd, file), 'utf8')));
  edit('terraform.tfvars', (all) => all.replace(old, text));
  edit('plan.json', (all) => {
    const json = JSON.parse(all);
    const [, reference, cluster, pool] = json.resource_changes.map((each) => each.change);
    const { primary, standby } = json.variables.sites.value;
    change({ reference, cluster, pool });
    standby.region = cluster.after.location;
    primary.pools[0].most = reference.after.autoscaling[0].max_node_count;
    standby.pools = pool.after ? [{ ...standby.pools[0], most: pool.after.autoscaling[0].max_node_count }] : [];
    return JSON.stringify(json);
  });
  expect((await plan()).stdout).toMatch(expected);
});

test('a value from a flag has no patch, even if a file has it too', async () => {
  const { plan } = checkout();
  expect((await plan('--format', 'diff')).stdout).toContain(
    '+      { name = "serving", machine = "n2-standard-8", most = 20 },',
  );
  expect(await plan('--format', 'diff', '--', '-var=sites={}')).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('no safe patch'),
  });
});

test('git applies the patch from a folder below the top of the repository', async () => {
  const top = scratch();
  const cwd = join(top, 'a b/é');
  cpSync(EXAMPLE, cwd, { recursive: true });
  await execute('git', ['init'], { cwd: top });
  const { stdout } = await cli(
    ['audit', '--live', 'live.json', '--plan', 'plan.json', '--code', '.', '--format', 'diff'],
    { cwd },
  );
  expect((await execute('git', ['apply'], { cwd, input: stdout })).exit).toBe(0);
  expect(readFileSync(join(cwd, 'terraform.tfvars'), 'utf8').match(/most = \d+/g)).toEqual(['most = 20', 'most = 20']);
});

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
  'after %s, Terraform has been stopped and the second plan is gone',
  async (signal) => {
    const second = `trap 'touch stopped; exit 1' INT; touch waiting; while :; do sleep 0.1; done`;
    const { cwd, TMPDIR, args, left } = checkout({ second });
    const child = spawn(process.execPath, [COMMAND, ...args], {
      cwd,
      env: { ...SEALED, PATH: process.env.PATH, TMPDIR },
    });
    await vi.waitUntil(() => existsSync(join(cwd, 'waiting')), 60_000);
    expect(left()).toHaveLength(1);
    child.kill(signal);
    expect([...(await once(child, 'exit')), left(), existsSync(join(cwd, 'stopped'))]).toEqual([130, null, [], true]);
  },
);

test('a second plan that fails is tried once, and the report says what went unseen', async () => {
  const { plan, calls } = checkout({
    second: `rm "$out"; printf 'Error: Invalid count\\n\\n  token = "hunter2"\\n' >&2; exit 1`,
  });
  const { stdout, stderr } = await plan();
  expect(stdout).toMatch(
    /NOT CHECKED {2}what ignore_changes hides\n {2}The second plan failed: Invalid count\..*primary\/serving/,
  );
  expect([calls().length, `${stdout}${stderr}`.includes('hunter2')]).toEqual([2, false]);
});

test('a plan on HCP Terraform gets no second one', async () => {
  const { cwd, plan, calls } = checkout();
  const saved = join(cwd, 'plan.json');
  writeFileSync(saved, readFileSync(saved, 'utf8').replace('{', '{"remote_plan_format":1,'));
  expect((await plan()).stdout).toContain('The plan ran on HCP Terraform');
  expect(calls()).toHaveLength(1);
});

test.each([
  ['a failed plan', { first: `printf 'Error: No \\033[2Jway\\n' >&2; exit 1` }, [], 3, 'Error: No \\u001b[2Jway\n'],
  ['a wrapper that prints more than JSON', { first: 'echo "::debug::" >> "$out"' }, [], 3, 'Cannot read what'],
  ['a missing program', {}, ['--terraform', 'no-such-terraform'], 2, 'Cannot run no-such-terraform'],
  ['a missing folder', {}, ['nowhere'], 2, 'nowhere is not a folder'],
  ['a plan to keep', {}, ['--', '-out=mine'], 2, 'keeps no plan'],
])('%s is told, and nothing is left', async (_case, script, more, exit, words) => {
  const { plan, left } = checkout(script);
  expect(await plan(...more)).toEqual({ exit, stdout: '', stderr: expect.stringContaining(words) });
  expect(left()).toEqual([]);
});

test.each([
  [['--code', '.'], 'go with --plan'],
  [['--plan', 'plan.json', '--format', 'sarif'], 'needs --plan and --code'],
  [['--plan', 'plan.json', '--code', '..'], 'has no .tf file'],
  [['--plan', 'plan.json', '--plan', 'plan.json', '--code', '.'], 'goes with one plan'],
])('audit refuses %j', async (args, words) =>
  expect(await cli(['audit', '--live', 'live.json', ...args], { cwd: EXAMPLE })).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining(words),
  }),
);

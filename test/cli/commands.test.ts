import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster, FIXED, withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { cli, COMMAND, execute, scratch, SEALED } from '../support/processes.ts';
import { googleError } from '../support/stand-in/http.ts';
import { stateOf } from '../support/states.ts';
import { DB, deploy, WEB } from '../support/timeline.ts';

const standIn = useStandIn();
const NOW = ['--now', '2027-01-04T09:00:00Z'];
const MATRIX = `version: 1\nterraform: { states: a.tfstate }\ngroups:\n  g: { clusters: [${WEB}], pools: { main: { fits: { job: { cpu: 1 } } } } }\nslack: "#infra"`;

function project(config = { imageType: 'UBUNTU_CONTAINERD' }, applied = cluster(WEB)) {
  standIn.clusters = [withConfig(WEB, config)];
  return { cwd: scratch({ 'parity.yaml': MATRIX, 'a.tfstate': stateOf(applied) }), env: standIn.env };
}

test('demo shows its incidents and the next step, with no credentials', async () => {
  const { exit, stdout, stderr } = await cli(['demo']);
  expect([exit, stderr]).toEqual([0, '']);
  for (const words of [
    'triage does not fit',
    'ignore_changes',
    'next apply will probably undo',
    '2 per zone x 3 zones = 6',
    'It can reach 12 of its 90 nodes',
    'Would post to #infra',
    'gke-parity init',
  ]) {
    expect(stdout).toContain(words);
  }
  expect(JSON.stringify(JSON.parse((await command(['demo', '--format', 'json'])).stdout))).not.toContain(
    'logging_variant',
  );
});

describe('audit', () => {
  test.each([
    [[], 1],
    [['--fail-on', 'critical'], 0],
    [['--project', 'acme-db', '--state', 'nowhere.tfstate'], 3],
  ])('%j exits %i', async (args, exit) => expect((await cli(['audit', ...args], project())).exit).toBe(exit));

  test.each([
    [['--format', 'xml'], 'Allowed choices'],
    [['--now', 'soon'], '--now must be a time'],
    [['--project', 'Not An Id'], 'must be a project id'],
    [['--matrix', 'nowhere.yaml'], 'nowhere.yaml: There is no such file'],
    [['--plan', 'plan.json', '--notify'], 'cannot be used with'],
    [['--dry-run'], 'goes with --notify'],
    [['--notify'], 'needs --store'],
    [['--output', 'no/such/folder/report.txt'], 'Cannot write'],
  ])('%j is bad usage', async (args, words) => {
    expect(await command(['audit', ...args], project())).toEqual({
      exit: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    });
  });

  test('with nothing to read it says what to give', async () => {
    expect(await cli(['audit'])).toMatchObject({ exit: 2, stderr: expect.stringContaining('--project or --state') });
  });

  test('a snapshot audited later gives the same report, and says when it was taken', async () => {
    const options = project({ machineType: 'e2-medium' }, cluster(WEB, { pools: { main: {}, gone: FIXED } }));
    const direct = await command(['audit', '--format', 'json', ...NOW], options);
    expect((await command(['snapshot', '--output', 'snapshot.json'], options)).exit).toBe(0);
    const later = await command(['audit', '--live', 'snapshot.json', '--format', 'json', ...NOW], { cwd: options.cwd });
    expect(later).toMatchObject({ exit: direct.exit, stderr: direct.stderr });
    expect(JSON.parse(later.stdout)).toEqual({ ...JSON.parse(direct.stdout), observed_at: expect.any(String) });
    expect(JSON.parse(direct.stdout).findings).toHaveLength(3);
  });

  test('--notify --dry-run prints what would be sent, and records nothing', async () => {
    const options = project();
    const { stdout, stderr } = await command(
      ['audit', '--notify', '--dry-run', '--store', 'store', '--format', 'json'],
      options,
    );
    expect([JSON.parse(stdout).status, stderr]).toEqual(['diverged', expect.stringContaining('Would post to #infra')]);
    expect([standIn.slack.messages, existsSync(join(options.cwd, 'store'))]).toEqual([[], false]);
  });

  test('--notify with a folder as its store says each thing once, even from two processes at once', async () => {
    const options = project();
    const notify = () => cli(['audit', '--notify', '--store', 'store'], options);
    await Promise.all([notify(), notify()]);
    expect((await notify()).exit).toBe(1);
    expect(standIn.slack.history).toHaveLength(1);
  });

  test('--notify says what it sent without repeating the report, which shows since when', async () => {
    const { stdout, stderr } = await command(['audit', '--notify', '--store', 'store'], project());
    expect(stdout).toMatch(/since +\d{4}-\d\d-\d\d \d\d:\d\d UTC\n/);
    expect(stderr).toContain('Slack was told about');
    expect(stderr).not.toContain('differs');
  });

  test('an undelivered alert exits 3, and the report is still printed', async () => {
    const options = project();
    standIn.slack.closed.add('#infra');
    expect(await command(['audit', '--notify', '--store', 'store'], options)).toEqual({
      exit: 3,
      stdout: expect.stringContaining('image_type differs'),
      stderr: expect.stringContaining('/invite'),
    });
  });

  test('Ctrl-C gives the lease back and leaves no file half written', async () => {
    const { cwd, env } = project();
    standIn.fail(/locations/, { stall: true });
    const child = spawn(
      process.execPath,
      [COMMAND, 'audit', '--notify', '--store', 'store', '--output', 'report.txt'],
      { cwd, env: { ...SEALED, ...env } },
    );
    await vi.waitFor(() => expect(standIn.count(/locations/)).toBe(1), 60_000);
    child.kill('SIGINT');
    expect((await once(child, 'exit'))[0]).toBe(130);
    expect(JSON.parse(readFileSync(join(cwd, 'store/ledger.json'), 'utf8')).lease).toBeUndefined();
    expect(readdirSync(cwd, { recursive: true }).sort()).toEqual([
      'a.tfstate',
      'parity.yaml',
      'store',
      'store/ledger.json',
    ]);
  });

  test('a long report arrives whole through a slow pipe, without colour', async () => {
    const live = Array.from({ length: 400 }, (_item, at) => cluster(`acme/us-east1/c${at}`));
    const cwd = scratch({ 'live.json': live, 'a.tfstate': { version: 4 } });
    const line = `"${process.execPath}" "${COMMAND}" audit --live live.json --state a.tfstate | (sleep 1; cat)`;
    const { stdout } = await execute('sh', ['-c', line], { cwd, env: { FORCE_COLOR: '1' } });
    expect(stdout.length).toBeGreaterThan(65_536);
    expect(stdout).toMatch(/^Diverged: 400 warnings\..*\n$/m);
    expect(stdout).not.toContain('\x1b');
  });

  test('no planted secret reaches a report, a snapshot, the store, an error or Slack', async () => {
    const header = {
      registryHosts: [
        { server: 'a', hosts: [{ host: 'b', header: [{ key: 'Authorization', value: ['PLANTED-header'] }] }] },
      ],
    };
    const applied = stateOf(withConfig(WEB, { metadata: { 'startup-script': 'PLANTED-old' } }));
    applied.outputs = { password: { value: 'PLANTED-output' } };
    applied.resources[0].instances[0].attributes.master_auth[0].client_key = 'PLANTED-key';
    standIn.clusters = [
      withConfig(
        WEB,
        { metadata: { 'startup-script': 'PLANTED-new' }, containerdConfig: header },
        { masterAuth: { clientKey: 'PLANTED-live' } },
      ),
      cluster(DB),
    ];
    const cwd = scratch({
      'parity.yaml': MATRIX,
      'a.tfstate': applied,
      'b.tfstate': '{"version": 4, "x": PLANTED-broken',
    });
    const commands = [
      ...['text', 'json', 'markdown', 'html'].map((format) => ['audit', '--state', 'b.tfstate', '--format', format]),
      ['audit', '--notify', '--store', 'store'],
      ['compare', WEB, DB, '--all'],
      ['init', '--state', 'a.tfstate', '--output', '-'],
      ['snapshot'],
    ];
    const outputs = await Promise.all(commands.map((args) => command(args, { cwd, env: standIn.env })));
    const stored = readdirSync(join(cwd, 'store'), { recursive: true }).filter((name) => /\.\w+$/.test(name));
    const everything = JSON.stringify([
      outputs,
      stored.map((name) => readFileSync(join(cwd, 'store', name), 'utf8')),
      standIn.slack.history,
    ]);
    expect(stored).toEqual(
      expect.arrayContaining(['ledger.json', 'latest.json', 'latest.html', 'latest-snapshot.json']),
    );
    expect(new Set(stored.map(dirname))).toEqual(new Set(['.', 'snapshots', 'reports', 'history']));
    expect(outputs[0].stdout).toContain('startup-script=(hidden, not the live value)');
    expect(everything).not.toContain('PLANTED');
  });
});

test('validate passes a good matrix and places the mistakes of a bad one', async () => {
  expect(await command(['validate'], project())).toMatchObject({
    exit: 0,
    stdout: 'parity.yaml is valid: 1 group, 0 retirements, 0 waivers.\n',
  });
  const cwd = scratch({ 'bad.yaml': 'version: 1\nprojets: []', 'huge.yaml': '#'.repeat(2 ** 20 + 1) });
  expect(await cli(['validate', 'bad.yaml'], { cwd })).toMatchObject({
    exit: 2,
    stderr: expect.stringMatching(/^bad\.yaml:2: /),
  });
  expect(await command(['validate', 'huge.yaml'], { cwd })).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining('limit of 1 MiB'),
  });
});

test('compare shows what differs between two clusters, and not their own names', async () => {
  standIn.clusters = [cluster(WEB), cluster(DB, { pools: { storage: { config: { diskType: 'pd-ssd' } } } })];
  const { exit, stdout } = await command(['compare', WEB, DB], { env: standIn.env });
  expect(exit).toBe(1);
  expect(stdout).toMatch(/≠ pool +main +storage\n≠ disk_type +pd-balanced +pd-ssd\n\n2 differences\./);
  expect(await command(['compare', WEB, 'acme/us-central1/wbe'], { env: standIn.env })).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining(WEB),
  });
});

describe('doctor', () => {
  test('passes a working set-up, and posts nothing', async () => {
    const { exit, stdout } = await command(['doctor'], { env: deploy(standIn) });
    expect([exit, stdout.match(/^ok/gm).length, standIn.slack.history]).toEqual([0, 6, []]);
  });

  test('says how to mend each failure', async () => {
    const env = deploy(standIn);
    standIn.fail(/acme-db\/locations|entries:list|upload|tf\/o\?/, googleError(403, 'Denied', 'forbidden'));
    standIn.slack.scopes = 'channels:read';
    const { exit, stdout } = await command(['doctor'], { env });
    expect(exit).toBe(3);
    for (const fix of [
      'roles/container.clusterViewer',
      'roles/logging.viewer',
      'roles/storage.objectViewer',
      'roles/storage.objectUser',
      'chat:write',
    ]) {
      expect(stdout).toContain(fix);
    }
  });

  test('without credentials gives the login command', async () => {
    expect(await cli(['doctor', '--project', 'acme'])).toMatchObject({
      exit: 3,
      stdout: expect.stringContaining('application-default login'),
    });
  });
});

// The command as users get it: installed by npm, away from the checkout and its dev dependencies.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { globSync } from 'tinyglobby';
import { beforeAll, describe, expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { execute, scratch } from '../support/processes.ts';
import { DB, deploy, WEB } from '../support/timeline.ts';
import { copyOfRepository, npm, pathWith, succeed } from './support.ts';

const standIn = useStandIn();
let repository;
let gitUrl;
let tarball;

beforeAll(async () => {
  repository = await copyOfRepository();
  gitUrl = `git+${pathToFileURL(repository).href}`;
  const git = (...args) => succeed(execute('git', args, { cwd: repository }));
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--message', 'Copy');

  // Packing the URL is what a failed global install advises, and it packs a fresh clone.
  const cwd = scratch();
  tarball = join(cwd, (await succeed(npm(['pack', '--silent', gitUrl], { cwd }))).stdout.trim());
});

test('the tarball holds the built code, the example fleet, the schema and the README, and nothing else', async () => {
  const { stdout } = await succeed(execute('tar', ['-tzf', tarball]));
  const inRepository = (pattern) => globSync(pattern, { cwd: repository });
  const wanted = [
    ...inRepository('{functions,shared}/**/*.ts').map((name) => `dist/${name.replace(/\.ts$/, '.js')}`),
    'dist/cli/main.js',
    'dist/cli/LICENSES.txt',
    'dist/cli/hcl.wasm',
    ...inRepository('examples/fleet/**'),
    'README.md',
    'package.json',
    'parity.schema.json',
  ];
  const isChunk = (name) => /^package\/dist\/cli\/[a-z]+-[A-Z0-9]{8}\.js$/.test(name);
  const packed = stdout
    .trim()
    .split('\n')
    .filter((name) => !isChunk(name));
  expect(packed.toSorted()).toEqual(wanted.map((name) => `package/${name}`).toSorted());
});

describe.each([
  { from: 'the tarball, globally', args: () => ['--global', tarball], bin: 'bin' },
  { from: 'a git URL, into a project', args: () => [gitUrl], bin: 'node_modules/.bin' },
])('installed from $from', ({ args, bin }) => {
  let prefix;
  let installation;
  const command = (words, env = {}) =>
    execute(join(prefix, bin, 'gke-parity'), words, { env: { ...env, PATH: pathWith(process.execPath) } });

  beforeAll(async () => {
    prefix = realpathSync(scratch({ 'package.json': { private: true } }));
    const where = bin === 'bin' ? ['--prefix', prefix] : [];
    installation = await succeed(npm(['install', '--loglevel=warn', ...where, ...args()], { cwd: prefix }));
  });

  // The lockfile does not ship, so this sees the versions that users get today.
  test(`npm has no engine warning on Node ${process.versions.node}`, () => {
    expect(installation.stderr).not.toContain('EBADENGINE');
  });

  test('demo audits the fleet that was installed with it', async () => {
    const { exit, stdout, stderr } = await command(['demo']);
    expect([exit, stderr]).toEqual([0, '']);
    expect(stdout).toContain(`example fleet in ${prefix}`);
    expect(stdout).toContain('Would post to #infra');
  });

  test('audit finds a machine type that was changed by hand', async () => {
    const { GKE_PARITY_MATRIX } = deploy(standIn);
    standIn.clusters = [withConfig(WEB, { machineType: 'n1-standard-8' }), cluster(DB)];
    const words = ['audit', '--matrix', GKE_PARITY_MATRIX, '--format', 'json'];
    const { exit, stdout, stderr } = await command(words, standIn.env);
    expect([exit, stderr]).toEqual([1, '']);
    expect(JSON.parse(stdout)).toMatchObject({
      findings: [{ cluster: WEB, attribute: 'node_config.machine_type' }],
      blind_spots: [],
    });
  });
});

test('a global install straight from a git URL fails, and says what to run instead', async () => {
  const { exit, stderr } = await npm(['install', '--global', '--prefix', scratch(), gitUrl]);
  expect([exit, stderr]).toEqual([1, expect.stringContaining('npm pack --silent')]);
});

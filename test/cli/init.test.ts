import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cluster, REGIONS, withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';

const edge = (changes = {}) =>
  [0, 1, 2].flatMap((ring) =>
    Object.keys(REGIONS).map((region) =>
      cluster(`edge-${ring}/${region}/edge-${region}`, {
        resourceLabels: { fleet: 'edge' },
        pools: { serving: changes[`${ring} ${region}`] ?? {} },
      }),
    ),
  );
const OTHERS = [
  cluster('acme-ci/us-central1/build', { pools: { pool3: { config: { machineType: 'n2-highmem-8' } } } }),
  cluster('acme-ci/us-central1/trusted', { pools: { 'trusted-pool1': { config: { machineType: 'n1-standard-8' } } } }),
  cluster('ml/us-east1/train', { pools: { gpu: { config: { machineType: 'g2-standard-8' } }, system: {}, cache: {} } }),
  cluster('tools/us-east1/auto', { autopilot: { enabled: true } }),
];
const FLEET = [...edge({ '1 us-west1': { config: { spot: true } } }), ...OTHERS];
const AT = ['--live', 'live.json', '--now', '2027-01-04'];

test('forty clusters become a short matrix whose first audit is clean, and whose later ones are not blind', async () => {
  const cwd = scratch({
    'live.json': FLEET,
    'later.json': [
      ...edge({ '1 us-west1': { config: { spot: true } }, '2 us-east1': { config: { spot: true } } }),
      ...OTHERS,
    ],
  });
  expect((await command(['init', ...AT], { cwd })).exit).toBe(0);
  const text = readFileSync(join(cwd, 'parity.yaml'), 'utf8');
  const { groups, waivers } = parse(text);
  expect(text.split('\n').length).toBeLessThan(60);
  expect(text).toMatch(/^# checks: .* # add it when it can be judged: .*(?:quota|not read)/im);
  expect(groups.edge).toEqual({ select: { labels: { fleet: 'edge' } }, count: 36, same: 'all' });
  expect(text).toMatch(/no evident peer.*\n#.*acme-ci\/us-central1\/build, .*tools\/us-east1\/auto\n/);
  expect(waivers).toMatchObject([
    { cluster: 'edge-1/us-west1/edge-us-west1', attribute: 'spot', value: true, until: '2027-02-03' },
  ]);
  expect(await command(['audit', ...AT], { cwd })).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining('Clean: 1 waived,'),
  });
  expect((await command(['audit', '--live', 'later.json', '--now', '2027-01-04'], { cwd })).exit).toBe(1);
});

test("today's drift is waived too, and states are named from where the matrix is", async () => {
  const web = 'acme/us-east1/web';
  const cwd = scratch({
    'live.json': [
      withConfig(web, { labels: { a: 'b' } }),
      cluster('acme/us-west1/by-hand', { pools: { x: {}, y: {}, z: {} } }),
    ],
    'tf/a.tfstate': stateOf(cluster(web, { pools: { main: {}, gone: {} } })),
    'config/.keep': '',
  });
  await command(['init', '--state', 'tf/*.tfstate', '--output', 'config/parity.yaml', ...AT], { cwd });
  expect(await command(['audit', '--matrix', 'config/parity.yaml', ...AT], { cwd })).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining('Clean: 3 waived'),
  });
});

test('it never overwrites a file unasked', async () => {
  const cwd = scratch({ 'live.json': OTHERS, 'parity.yaml': 'mine' });
  expect((await command(['init', ...AT], { cwd })).exit).toBe(2);
  expect(readFileSync(join(cwd, 'parity.yaml'), 'utf8')).toBe('mine');
  expect((await command(['init', '--force', ...AT], { cwd })).exit).toBe(0);
});

test('it writes nothing for a fleet that it cannot read whole', async () => {
  expect(await command(['init', '--project', 'acme', '--output', '-'])).toMatchObject({ exit: 3, stdout: '' });
});

test('its waivers accept what differs today, and no other value or cluster', async () => {
  const fleet = (extra, odd = 4) =>
    Object.keys(REGIONS).map((region, at) =>
      cluster(`acme/${region}/edge-${at}`, {
        resourceLabels: { ring: at === 11 ? extra : 'main' },
        pools: { [`main-${region}`]: {}, ...(at < odd && { [extra]: {} }) },
      }),
    );
  const cwd = scratch({ 'live.json': fleet('debug'), 'value.json': fleet('miner'), 'cluster.json': fleet('debug', 5) });
  await command(['init', ...AT], { cwd });
  expect(readFileSync(join(cwd, 'parity.yaml'), 'utf8')).not.toContain('nodes: { match');
  const counts = async (file) =>
    JSON.parse((await command(['audit', '--live', file, '--now', '2027-01-04', '--format', 'json'], { cwd })).stdout)
      .counts;
  expect(await counts('live.json')).toEqual({ critical: 0, warning: 0, info: 0 });
  expect(await counts('value.json')).toMatchObject({ critical: 4, warning: 1 });
  expect(await counts('cluster.json')).toMatchObject({ critical: 1 });
});

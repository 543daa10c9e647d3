import { expect, test } from 'vitest';
import { cluster, withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { MACHINE_TYPES } from '../support/compute.ts';
import { scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';

const [EAST, WEST, EUROPE] = ['acme/us-east1/east', 'acme/us-west1/west', 'acme/europe-west1/europe'];
const MATRIX = `version: 1
clusters: { west: ${WEST}, east: ${EAST} }
groups:
  edge:
    clusters: [east, west, ${EUROPE}]
    reference: east
    pools:
      main:
        same: all
        expect:
          spot: false
          disk_size_gb: { max: 150 }
        overrides:
          east: { expect: { disk_size_gb: { max: 120 } } }
`;

const before = [cluster(EAST), cluster(WEST), cluster(EUROPE)];
const after = [before[0], withConfig(WEST, { diskSizeGb: 200 }), withConfig(EUROPE, { tags: ['x'] })];
const cwd = scratch({
  'parity.yaml': MATRIX,
  'before.json': before,
  'after.json': after,
  'all.tfstate': stateOf(before),
});
const run = (...args) => command([...args, '--state=all.tfstate'], { cwd });
const NOW = ['--live=after.json', '--now=2027-01-04T09:00Z'];

test('it shows the rule, the peers, the state, the history, the fix and a waiver', async () => {
  await run('audit', '--live=before.json', '--store=store', '--now=2027-01-03T09:00Z');
  const { findings } = JSON.parse((await run('audit', ...NOW, '--store=store', '--format=json')).stdout);
  const { id } = findings.find(({ attribute }) => attribute === 'node_config.disk_size_gb');

  const { exit, stdout } = await run('explain', `[${id.slice(0, 6).toUpperCase()}`, ...NOW, '--store=store');
  expect(exit).toBe(0);
  for (const part of [
    'parity.yaml:12  groups.edge.pools.main.expect.disk_size_gb\n    disk_size_gb: { max: 150 }',
    'parity.yaml:9  groups.edge.pools.main.same',
    /east, pool main +100 {2}\(the reference, excepted on line 14\)\n.*europe, pool main +100\n.*west, pool main +200 {2}\(this one\)\n/,
    'module.west.google_container_node_pool.this["main"] in all.tfstate',
    '2027-01-04 09:00  acme/us-west1/west, pool main  node_config.disk_size_gb: 100 → 200',
    '--disk-size=100GB',
    /- \{ cluster: .*west, pool: main, attribute: disk_size_gb, value: 200, until: 2027-02-03/,
  ])
    expect(stdout).toMatch(part);
  // Another attribute's rule, and another cluster's override.
  expect(stdout).not.toMatch(/parity.yaml:(?:11|14)/);

  const json = JSON.parse((await run('explain', id, ...NOW, '--format=json')).stdout);
  expect(json).toMatchObject({ version: 1, finding: { id }, changes: null });
});

test('an unknown id is bad usage, unless a blind spot may hide it', async () => {
  expect(await run('explain', 'zzz', ...NOW)).toMatchObject({ exit: 2, stderr: expect.stringContaining('No finding') });
  expect(await run('explain', 'zzz', ...NOW, '--state=gone.tfstate')).toMatchObject({
    exit: 3,
    stderr: expect.stringContaining('blind spot'),
  });
});

test('it shows the line of a rule that is itself at fault', async () => {
  const matrix = `version: 1
clusters: { west: ${WEST} }
baseline:
  pools:
    expect:
      machine_type: { not: n2-standrd-8 }
groups:
  edge:
    select: { names: [east, europe] }
    count: 2
    reference: env=prod
    same: all
    overrides:
      env=stagign: { except: [size] }
      east: { pools: { main: { expect: { machine_type: { not: n1-higmem-8 } } } } }
    pools:
      main:
        same: [spot]
        except: [spot]
        expect: { machine_type: { not: e2-micro } }
        overrides:
          west: { optional: true }
  empty:
    select: { names: [none] }
`;
  const folder = scratch({ 'parity.yaml': matrix, 'live.json': before });
  const json = async (...args) =>
    JSON.parse((await command([...args, '--live=live.json', '--format=json'], { cwd: folder })).stdout);
  const lines = {};
  for (const { id, subject, group } of (await json('audit')).findings)
    lines[subject ?? group] = (await json('explain', id)).rules.map(({ line }) => line);
  expect(lines).toMatchObject({
    'n2-standrd-8': [6],
    'env=prod': [11],
    'env=stagign': [14],
    'n1-higmem-8': [15],
    except: [18, 19],
    [WEST]: [22],
    empty: [24],
  });
});

test("a cluster's capacity leads to the pool that was cut, and so does `changes`", async () => {
  const upTo = (maxNodeCount, diskSizeGb) => [
    cluster(EAST, {
      pools: { web: { autoscaling: { maxNodeCount }, config: { machineType: 'n2-standard-8', diskSizeGb } } },
    }),
  ];
  const folder = scratch({
    'parity.yaml': 'version: 1\nprojects: [acme]\nbaseline: { expect: { on_demand_vcpus: { min: 240 } } }',
    'before.json': upTo(10, 100),
    'after.json': upTo(4, 200),
    'machines.json': MACHINE_TYPES,
  });
  const stored = (...args) => command([...args, '--store=store'], { cwd: folder });
  const later = [...NOW, '--live=machines.json'];
  expect((await stored('audit', '--live=before.json', '--live=machines.json', '--now=2027-01-03T09:00Z')).exit).toBe(0);
  const { findings } = JSON.parse((await stored('audit', ...later, '--format=json')).stdout);
  expect(findings).toMatchObject([{ attribute: 'on_demand_vcpus', live: 96 }]);

  for (const args of [
    ['explain', findings[0].id, ...later],
    ['changes', '--attribute=on_demand_vcpus', NOW[1]],
  ]) {
    const { stdout } = await stored(...args);
    expect(stdout).toMatch(/pool web\s+autoscaling.max_node_count: 10 → 4/);
    expect(stdout).not.toContain('disk_size_gb');
  }
});

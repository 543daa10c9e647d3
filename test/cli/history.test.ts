// `changes`, `list` and a narrowed `audit`, as the built command.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { ROOT, scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';

const standIn = useStandIn();
const [WEB, DB] = ['acme/us-central1/web', 'acme/us-east1/db'];
const folder = () =>
  scratch({
    'parity.yaml': `version: 1\nterraform: { states: [a.tfstate] }\nclusters: { shop: ${WEB} }\ngroups: { web: { clusters: [shop] }, db: { clusters: [${DB}] } }\nslack: "#infra"`,
    'a.tfstate': stateOf([cluster(WEB), cluster(DB)]),
    'old.json': [cluster(WEB), cluster(DB)],
    'new.json': [withConfig(WEB, { machineType: 'n1-standard-8' }), cluster(DB)],
  });
const run = (cwd, line) => command(line.split(' '), { cwd, env: standIn.env });

test('changes compares two files, and list says where a value is used', async () => {
  const cwd = folder();
  const [between, missing, listed] = await Promise.all([
    run(cwd, 'changes old.json new.json --cluster shop'),
    run(cwd, 'changes old.json none.json'),
    run(cwd, 'list pools --live new.json --where machine_type=n1-* --columns machine_type,spot --format csv'),
  ]);
  expect(between).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining('machine_type: n2-standard-8 → n1-standard-8'),
  });
  expect(missing).toMatchObject({ exit: 2, stdout: '', stderr: expect.stringContaining('none.json') });
  expect(listed).toMatchObject({
    exit: 0,
    stdout: `cluster,pool,node_config.machine_type,node_config.spot\n${WEB},main,n1-standard-8,false\n`,
  });
});

test('the first run on a released store records only what really changed since its last snapshot', async () => {
  const cwd = scratch({
    'live.json': [withConfig(WEB, { spot: true, diskSizeGb: 50 })],
    'a.tfstate': stateOf(cluster(WEB)),
  });
  cpSync(join(ROOT, 'test/fixtures/store-v1'), cwd, { recursive: true });
  await run(cwd, 'audit --live live.json --store . --now 2027-01-05');
  expect(JSON.parse((await run(cwd, 'changes --store . --format json --now 2027-01-05')).stdout)).toEqual({
    version: 1,
    begins: '2027-01-04T09:00:00.000Z',
    ends: '2027-01-05T00:00:00.000Z',
    changes: [
      {
        at: '2027-01-05T00:00:00.000Z',
        event: 'changed',
        cluster: WEB,
        pool: 'main',
        attribute: 'node_config.disk_size_gb',
        before: 100,
        after: 50,
      },
    ],
    caveats: [],
  });
});

test('--group and --cluster narrow the report and the exit status, and a wrong one is refused before any alert', async () => {
  const cwd = folder();
  const [db, shop, outside] = await Promise.all(
    ['--group db', '--cluster shop', '--group db --cluster shop --notify --store store'].map((flags) =>
      run(cwd, `audit --live new.json ${flags}`),
    ),
  );
  expect(db).toMatchObject({ exit: 0, stdout: expect.stringContaining('Clean. Narrowed to group db.') });
  expect(shop).toMatchObject({ exit: 1, stdout: expect.stringContaining('machine_type differs') });
  expect(outside).toMatchObject({ exit: 2, stdout: '', stderr: 'cluster "shop" is not in group "db"\n' });
  expect(standIn.slack.history).toEqual([]);
});

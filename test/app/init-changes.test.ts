// What a first matrix notices, in fleets whose own pattern could hide it.
import { expect, test } from 'vitest';
import { cluster, merge, REGIONS } from '../support/clusters.ts';
import { init } from '../support/init.ts';

const machine = (machineType) => ({ config: { machineType } });
const regions = Object.keys(REGIONS);
const inPool = (pool, changes) => ({ pools: { [pool]: changes } });
const SMALL = machine('e2-medium');

/** Drafts a matrix for the clusters, and returns a function from changes by cluster id to what an audit then finds. */
async function drafted(fleet) {
  const live = (changes = {}) =>
    Object.entries({ ...changes, ...fleet }).map(([id, own]) => cluster(id, merge(own, changes[id] ?? {})));
  const { audit, report, waivers } = await init(live());
  expect([waivers, (await report(live())).findings]).toEqual([undefined, []]);
  return (changes) => audit(live(changes));
}

test('what differs throughout in one pool is still compared in the others', async () => {
  const ids = regions.slice(0, 6).map((region) => `acme/${region}/edge`);
  const sized = (at) => ({ pools: { serving: {}, cache: { config: { diskSizeGb: 200 + at } } } });
  const after = await drafted(Object.fromEntries(ids.map((id, at) => [id, sized(at)])));
  const disk = { config: { diskSizeGb: 50 } };
  expect(await after({ [ids[0]]: inPool('cache', disk) })).toEqual([]);
  expect(await after({ [ids[0]]: inPool('serving', disk) })).toEqual(['divergence edge/serving disk_size_gb (peers)']);
});

test("one application's own pool is excepted there alone, and must stay", async () => {
  const member = (app, at) => [
    `acme/${regions[at]}/${app}`,
    {
      resourceLabels: { app },
      pools: { system: {}, ...(app === 'pay' && { ledger: { config: { diskSizeGb: 200 + at } } }) },
    },
  ];
  const fleet = ['pay', 'pay', 'pay', 'pay', 'pay', 'shop', 'shop', 'ads', 'ads'].map((app, at) => member(app, at % 7));
  const [after, [[id]]] = [await drafted(Object.fromEntries(fleet)), fleet];
  expect(await after({ [id]: inPool('system', { config: { diskSizeGb: 50 } }) })).toEqual([
    'divergence pay/system disk_size_gb (peers)',
  ]);
  expect(await after({ [id]: inPool('ledger', undefined) })).toEqual(['missing pay ledger']);
});

test('a staging without one pool must have the others, like production', async () => {
  const member = (env) => ({
    resourceLabels: { env },
    pools: { system: {}, ...(env === 'prod' ? { serving: {}, gpu: {} } : { serving: SMALL }) },
  });
  const [prod, staging] = ['prod', 'staging'].map((env) => regions.slice(0, 2).map((each) => `${env}-x/${each}/web`));
  const after = await drafted(
    Object.fromEntries([...prod.map((id) => [id, member('prod')]), ...staging.map((id) => [id, member('staging')])]),
  );
  expect(await after({ [staging[0]]: inPool('serving', undefined) })).toEqual(['missing web serving']);
  expect(await after({ [staging[0]]: inPool('system', SMALL) })).toEqual([
    'divergence web/system machine_type (peers)',
  ]);
  expect(await after({ [prod[0]]: inPool('gpu', undefined) })).toEqual(['missing web gpu']);
});

test('a protection that only production has is in the baseline, and is not opened to all', async () => {
  const networks = (...cidrBlocks) => {
    const authorizedNetworksConfig = { enabled: cidrBlocks.length > 0, cidrBlocks };
    return { controlPlaneEndpointsConfig: { ipEndpointsConfig: { authorizedNetworksConfig } } };
  };
  const members = ['shop', 'pay'].flatMap((app) =>
    ['prod', 'staging', 'dev'].map((env) => [
      `${app}-${env}/us-east1/${app}`,
      { resourceLabels: { app, env }, ...(env === 'prod' && networks({ cidrBlock: '10.0.0.0/8' })) },
    ]),
  );
  const after = await drafted(Object.fromEntries(members));
  const everywhere = (change) => ({ 'shop-prod/us-east1/shop': change, 'pay-prod/us-east1/pay': change });
  for (const change of [networks(), networks({ cidrBlock: '0.0.0.0/0', displayName: 'anyone' })])
    expect(await after(everywhere(change))).toEqual(
      ['pay', 'shop'].map((app) => expect.stringMatching(`${app} master_authorized_networks_config.* .matrix`)),
    );
});

test('regions in short, and pools with a date, hide no peer, and a new cluster joins a pair', async () => {
  const after = await drafted({
    'acme/us-east1/ci-use1': { pools: { 'workers-20260301': {} } },
    'acme/europe-west1/ci-ew1': { pools: { 'workers-2026-09-15': {} } },
  });
  const rotated = (pool) => ({ pools: { 'workers-20260301': undefined, 'workers-20261201': pool } });
  expect(await after({ 'acme/us-east1/ci-use1': rotated({}) })).toEqual([]);
  expect(await after({ 'acme/us-east1/ci-use1': rotated(SMALL) })).toEqual([expect.stringContaining('machine_type')]);
  expect(await after({ 'acme/us-west1/ci-usw1': inPool('workers-20261201', SMALL) })).toContain(
    'divergence ci-usw1/workers-20261201 machine_type (peers)',
  );
});

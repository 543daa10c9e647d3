// The matrix that `init` writes for an organisation, and what it finds afterwards.
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { NOW } from '../support/audits.ts';
import { cluster, idOf, merge, REGIONS, withConfig } from '../support/clusters.ts';
import { MACHINE_TYPES } from '../support/compute.ts';
import { init } from '../support/init.ts';
import { organisation } from '../support/organisation.ts';
import { seeded, seeds } from '../support/seeded.ts';
import { region } from '../support/stand-in/quotas.ts';

const TWO_MONTHS_ON = NOW + 61 * 86_400_000;
const inPool = (pool, changes) => ({ pools: { [pool]: changes } });
const STAGING = ['machine_type', 'max_nodes_total', 'release_channel.channel'];
const UBUNTU = inPool('serving', { config: { imageType: 'UBUNTU_CONTAINERD' } });

describe('an organisation with labels', () => {
  const OUTLIERS = {
    'acme-pay-prod/europe-west1/pay': inPool('ledger', { config: { diskSizeGb: 500 } }),
    'acme-ads-staging/us-east1/ads': inPool('system', { management: { autoRepair: false } }),
  };

  test('gets under 40 lines, with exceptions for what is systematic and waivers for the outliers alone', async () => {
    const { text, discover, baseline, groups, waivers } = await init(organisation({ changes: OUTLIERS }), [
      'folders/7',
    ]);
    expect(text.split('\n').length).toBeLessThan(40);
    expect(discover).toEqual({ under: ['folders/7'] });
    expect(baseline.pools.expect).toMatchObject({ 'management.auto_repair': true, image_type: 'COS_CONTAINERD' });
    expect(baseline.expect).not.toHaveProperty(['release_channel.channel']);
    expect(groups).toEqual({
      apps: {
        select: { labels: { app: '*' } },
        per: 'app',
        reference: 'env=prod',
        same: 'all',
        varies_by: ['env'],
        promotion: { order: ['env=dev', 'env=staging', 'env=prod'], within: '14d' },
        overrides: {
          'env=staging': { except: STAGING },
          'env=dev': { except: [...STAGING, 'location_type', 'min_nodes_total', 'spot', 'zone_count'].sort() },
        },
      },
    });
    expect(waivers).toMatchObject([
      { cluster: 'acme-pay-prod/europe-west1/pay', attribute: 'disk_size_gb', value: 500 },
      { cluster: 'acme-ads-staging/us-east1/ads', attribute: 'management.auto_repair', value: false },
    ]);
    const { slack } = parse(text.slice(text.indexOf('# slack')).replace(/^# /gm, ''));
    expect(slack.routes.slice(0, 2)).toMatchObject([
      { select: { labels: { env: 'dev' } }, min_severity: 'critical' },
      { channel: '#commerce' },
    ]);
  });

  test('is clean two months later, its outliers apart, and sees one changed image as one finding', async () => {
    const { audit } = await init(organisation({ changes: OUTLIERS }), ['folders/7']);
    expect(await audit(organisation({ changes: OUTLIERS }))).toEqual([]);
    const later = await audit(organisation({ changes: OUTLIERS }), TWO_MONTHS_ON);
    expect(later.filter((line) => !line.startsWith('waiver'))).toHaveLength(2);
    expect(await audit(organisation({ changes: { ...OUTLIERS, 'acme-shop-staging/us-east1/shop': UBUNTU } }))).toEqual([
      'divergence shop/serving image_type (matrix peers)',
    ]);
  });

  test.each([
    ['in the baseline', UBUNTU, 'image_type'],
    ['outside it', inPool('serving', { upgradeSettings: { maxSurge: 9 } }), 'upgrade_settings.max_surge'],
  ])(
    'a sole production cluster that is the outlier %s is waived, and is no standard',
    async (_where, change, attribute) => {
      const odd = 'acme-shop-prod/us-east1/shop';
      const fleet = organisation({ changes: { [odd]: change } }).filter(({ location }) =>
        location.startsWith('us-east1'),
      );
      expect((await init(fleet)).waivers).toMatchObject([{ cluster: odd, attribute }]);
    },
  );

  const only = (apps, changes) => organisation({ changes }).filter(({ name }) => apps.includes(name));
  test.each([
    ['production', { spot: true }, ['shop-prod/us-west1/shop', 'ads-prod/us-west1/ads'], 'pay-prod/us-east1/pay'],
    ['staging', { diskType: 'pd-standard' }, ['shop-staging/us-east1/shop'], 'ads-staging/us-east1/ads'],
  ])('a minority of %s is waived, and earns the rest no exception', async (_where, config, odd, next) => {
    const fleet = (ids) =>
      only(['shop', 'ads', 'pay'], Object.fromEntries(ids.map((id) => [`acme-${id}`, inPool('serving', { config })])));
    const { waivers, audit } = await init(fleet(odd));
    expect([waivers.length, await audit(fleet(odd))]).toEqual([odd.length, []]);
    expect(await audit(fleet([...odd, next]))).toHaveLength(1);
  });

  test('an application without production is left out of the groups that need one', async () => {
    const fleet = organisation().filter(({ selfLink }) => !selfLink.includes('acme-mail-prod'));
    const { groups, waivers, audit } = await init(fleet);
    expect(groups.apps.select.exclude).toEqual({ labels: { app: 'mail' } });
    expect(groups.mail).toBeDefined();
    expect([waivers, await audit(fleet)]).toEqual([undefined, []]);
  });
});

test('an organisation without labels is grouped by its names', async () => {
  const { groups, waivers, audit, text } = await init(organisation({ labelled: false }));
  expect(text.split('\n').length).toBeLessThan(40);
  expect(Object.keys(groups).sort()).toEqual(['ads', 'mail', 'pay', 'risk', 'search', 'shop']);
  expect([groups.shop.reference, groups.shop.overrides['*-staging/*'], groups.shop.pools.serving]).toMatchObject([
    '*-prod/*',
    { except: ['max_nodes_total', 'release_channel.channel'] },
    { overrides: { '*-staging/*': { except: ['machine_type'] } } },
  ]);
  expect(waivers).toBeUndefined();
  expect(
    await audit(organisation({ labelled: false, changes: { 'acme-shop-staging/us-east1/shop': UBUNTU } })),
  ).toHaveLength(1);
});

test('what differs throughout one application is excepted there alone', async () => {
  const fleet = (odd) =>
    Object.keys(REGIONS)
      .slice(0, 7)
      .map((region, at) => {
        const app = at < 5 ? 'web' : 'api';
        return withConfig(
          `acme/${region}/${app}`,
          { diskSizeGb: at < 5 || at === odd ? 200 + at : 100 },
          { resourceLabels: { app } },
        );
      });
  const { groups, waivers, audit } = await init(fleet());
  expect([groups.apps.overrides, waivers]).toEqual([{ 'app=web': { except: ['disk_size_gb'] } }, undefined]);
  expect([await audit(fleet()), await audit(fleet(6))]).toEqual([[], [expect.stringContaining('disk_size_gb')]]);
});

test('a standby may idle small, and must be able to grow as far as production', async () => {
  const sized = (minNodeCount, maxNodeCount) => ({
    pools: { serving: { autoscaling: { minNodeCount, maxNodeCount } } },
  });
  const live = (most) => [
    cluster('acme/us-east1/web', sized(5, 10)),
    cluster('acme/us-west1/web-standby', sized(1, most)),
  ];
  const dumps = (limit) => ({
    machines: MACHINE_TYPES,
    regions: [region('acme', 'us-east1', { N2_CPUS: 2400 }), region('acme', 'us-west1', { N2_CPUS: limit })],
  });
  const { groups, waivers, audit } = await init(live(10), [], { dumps: dumps(2400) });
  expect([groups.web.overrides['*-standby'].except, waivers]).toEqual([['min_nodes_total'], undefined]);
  expect(await audit(live(10), NOW, { dumps: dumps(2400) })).toEqual([]);
  expect(await audit(live(1), NOW, { dumps: dumps(2400) })).toContainEqual(expect.stringContaining('max_nodes_total'));
  expect(await audit(live(10), NOW, { dumps: dumps(24) })).toContainEqual(expect.stringContaining('reachable_nodes'));
  // Without quotas that rule could not be judged.
  expect(await (await init(live(10))).audit(live(10))).toEqual([]);
});

test.each([
  ['three strays', (id) => /^acme-(?:ads|pay|mail)-staging/.test(id)],
  ['all of dev', (id) => id.includes('-dev/')],
])('a protection that is lacking only in %s is in the baseline', async (_case, lacks) => {
  const on = { authorizedNetworksConfig: { enabled: true } };
  const guarded = {
    masterAuthorizedNetworksConfig: on.authorizedNetworksConfig,
    controlPlaneEndpointsConfig: { ipEndpointsConfig: on },
  };
  const fleet = organisation().map((each) => (lacks(idOf(each)) ? each : merge(each, guarded)));
  const { audit } = await init(fleet);
  expect(await audit(fleet)).toEqual([]);
  expect((await audit(organisation())).filter((line) => line.includes('authorized'))).toHaveLength(
    fleet.filter((each) => !lacks(idOf(each))).length,
  );
});

test('a label whose value is in other names is an own name, and an application with one cluster causes no note', async () => {
  const cell = (app, name, region) =>
    withConfig(
      `acme/${region}/${app}`,
      { tags: [`fw-${name}`], labels: { cell: name } },
      { resourceLabels: { app, cell: name } },
    );
  const fleet = [
    cell('web', 'oak', 'us-east1'),
    cell('web', 'ash', 'us-west1'),
    cell('api', 'oak', 'us-east1'),
    cell('api', 'ash', 'us-west1'),
    cell('solo', 'oak', 'us-east1'),
  ];
  const { groups, waivers, report, text } = await init(fleet);
  expect([groups.apps.varies_by, waivers, (await report(fleet)).findings]).toEqual([['cell'], undefined, []]);
  expect(text).toContain('#   acme/us-east1/solo');
});

test('over untidy organisations, the first audit is clean and any one later change is reported', {
  timeout: 120_000,
}, async () => {
  const CHANGES = [
    (pool) => inPool(pool, { config: { diskSizeGb: 321 } }),
    (pool) => inPool(pool, { config: { diskType: 'pd-ssd' } }),
    (pool) => inPool(pool, { config: { imageType: 'UBUNTU_CONTAINERD' } }),
    (pool) => inPool(pool, { config: { taints: [{ key: 'a', value: 'b', effect: 'NO_SCHEDULE' }] } }),
    (pool) => inPool(pool, { autoscaling: { minNodeCount: 2 } }),
    (pool) => inPool(pool, { management: { autoRepair: false } }),
    (pool) => inPool(pool, undefined),
    () => inPool('extra', {}),
    () => ({ legacyAbac: { enabled: true } }),
    () => ({ resourceLabels: { debug: 'on' } }),
  ];
  for (let seed = 1; seed <= seeds(4); seed++) {
    const random = seeded(seed);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const [labelled, ids] = [seed % 2 === 1, organisation().map(idOf)];
    // Half of the fleets have one oddity three times, which is still no pattern, so it is also the first later change.
    const shared = seed % 4 < 2 ? pick(CHANGES) : undefined;
    const changes = Object.fromEntries([1, 2, 3].map(() => [pick(ids), (shared ?? pick(CHANGES))('system')]));
    const { audit, text, waivers } = await init(organisation({ labelled, changes }));
    expect(await audit(organisation({ labelled, changes })), `seed ${seed}\n${text}`).toEqual([]);
    expect(waivers.length, `seed ${seed}\n${text}`).toBeLessThanOrEqual(6);
    for (let count = 0; count < 5; count++) {
      const change = ((count === 0 && shared) || pick(CHANGES))('system');
      // A smaller dev is the fleet's own pattern.
      const id = pick(
        ids.filter((each) => !changes[each] && !(change.pools?.system?.autoscaling && each.includes('-dev/'))),
      );
      const found = await audit(organisation({ labelled, changes: { ...changes, [id]: change } }));
      expect(found, `seed ${seed}: ${id} ${JSON.stringify(change)}\n${text}`).not.toEqual([]);
    }
  }
});

test('a label that every cluster has its own value of is excepted, and the other labels are not', async () => {
  const fleet = (tier) =>
    Object.keys(REGIONS).map((region, at) =>
      cluster(`acme/${region}/edge-${at}`, { resourceLabels: { cost: `centre${at}`, tier: at === 0 ? tier : 'gold' } }),
    );
  const { groups, audit } = await init(fleet('gold'));
  expect(groups.edge.except).toEqual(['resource_labels.cost']);
  expect(await audit(fleet('tin'))).toEqual(['divergence edge-0 resource_labels (peers)']);
});

test.each(['two\nlines', '# "quoted": [x]', "it's\r\n- a: b", '*star', '\u2028\u0007'])(
  'any text in a value survives: %j',
  async (text) => {
    const fleet = [0, 1, 2].map((at) =>
      withConfig(`acme/us-east1/web-${at}`, { labels: { note: at === 0 ? text : 'plain' } }, { description: text }),
    );
    const { waivers, audit } = await init(fleet);
    expect(waivers).toHaveLength(1);
    expect(await audit(fleet)).toEqual([]);
  },
);

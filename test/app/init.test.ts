// The matrix that `init` writes for an organisation, and what it finds afterwards.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readFleet } from '../../shared/app/audit.ts';
import { firstMatrix } from '../../shared/app/init/first-matrix.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { gistOf, NOW, runAt } from '../support/audits.ts';
import { cluster, REGIONS, withConfig } from '../support/clusters.ts';
import { organisation } from '../support/organisation.ts';
import { scratch } from '../support/processes.ts';

const TWO_MONTHS_ON = NOW + 61 * 86_400_000;
const inPool = (pool, changes) => ({ pools: { [pool]: changes } });
const UBUNTU = inPool('serving', { config: { imageType: 'UBUNTU_CONTAINERD' } });

async function init(live, under = []) {
  const sources = { live: [join(scratch({ 'live.json': live }), 'live.json')] };
  const { snapshot, states } = await readFleet(runAt(), NO_MATRIX, sources);
  const { text } = firstMatrix({ snapshot, states, now: NOW, under, projects: [], statePatterns: [] });
  const audit = (fleet, now) => gistOf({ live: fleet, matrix: text.replace(/^version.*/, ''), now });
  return { text, audit, ...parse(text) };
}

describe('an organisation with labels', () => {
  const OUTLIERS = {
    'acme-pay-prod/europe-west1/pay': inPool('ledger', { config: { diskSizeGb: 500 } }),
    'acme-ads-staging/us-east1/ads': inPool('system', { management: { autoRepair: false } }),
  };

  test('gets under 40 lines, with sets for what is systematic and waivers for the outliers alone', async () => {
    const { text, discover, baseline, groups, waivers } = await init(organisation({ changes: OUTLIERS }), [
      'folders/7',
    ]);
    expect(text.split('\n').length).toBeLessThan(40);
    expect(discover).toEqual({ under: ['folders/7'] });
    expect(baseline.pools.expect).toMatchObject({ 'management.auto_repair': true, image_type: 'COS_CONTAINERD' });
    expect(baseline.expect).not.toHaveProperty(['release_channel.channel']);
    const sets = { except: ['machines', 'size', 'versions'] };
    expect(groups).toEqual({
      apps: {
        select: { labels: { app: '*' } },
        per: 'app',
        reference: 'env=prod',
        same: 'all',
        varies_by: ['env'],
        overrides: { 'env=staging': sets, 'env=dev': sets },
      },
    });
    expect(waivers).toMatchObject([
      { cluster: 'acme-pay-prod/europe-west1/pay', attribute: 'disk_size_gb', value: 500 },
      { cluster: 'acme-ads-staging/us-east1/ads', attribute: 'management.auto_repair', value: false },
    ]);
    expect(text).toContain('{ select: { labels: { team: payments } }, channel: "#payments" }');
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

  test('an application without production is left out of the groups that need one', async () => {
    const fleet = organisation().filter(({ selfLink }) => !selfLink.includes('acme-mail-prod'));
    const { groups, waivers, audit } = await init(fleet);
    expect(groups.apps.select.exclude).toEqual({ labels: { app: 'mail' } });
    expect(groups.mail).toBeDefined();
    expect([waivers, await audit(fleet)]).toEqual([undefined, []]);
  });
});

test('an organisation without labels is grouped by its names', async () => {
  const { groups, waivers, audit } = await init(organisation({ labelled: false }));
  expect(Object.keys(groups).sort()).toEqual(['ads', 'mail', 'pay', 'risk', 'search', 'shop']);
  expect(groups.shop.overrides['*-staging/*']).toEqual({ except: ['machines', 'size', 'versions'] });
  expect(waivers).toBeUndefined();
  expect(
    await audit(organisation({ labelled: false, changes: { 'acme-shop-staging/us-east1/shop': UBUNTU } })),
  ).toHaveLength(1);
});

test('of two clusters that differ, the one like the rest of the fleet is the reference', async () => {
  const others = ['a', 'b', 'c'].map((name) =>
    cluster(`acme/us-west1/${name}`, { pools: { [`only-${name}`]: {}, [name]: {} } }),
  );
  const { groups } = await init([
    withConfig('acme/us-east1/web-1', { spot: true }),
    cluster('acme/us-east1/web-2'),
    ...others,
  ]);
  expect(groups.web.reference).toBe('acme/us-east1/web-2');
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

// One short matrix for many applications: `per`, KEY=VALUE, `varies_by`, the sets and the baseline.
import { describe, expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { auditOf, gistOf, reportOf } from '../support/audits.ts';
import { cluster, merge, withPool } from '../support/clusters.ts';
import { organisation } from '../support/organisation.ts';

const APPS = `groups:
  apps:
    select: { labels: { app: "*" }, exclude: { names: ["*-trial"] } }
    per: app
    reference: env=prod
    same: all
    varies_by: [env]
    overrides:
      env=staging: { except: [size, machines, versions] }
      env=dev: { except: [size, machines, versions] }
`;
const [PROD, STAGING] = ['acme-shop-prod/us-east1/shop', 'acme-shop-staging/us-east1/shop'];
const serving = (id, changes) => organisation({ changes: { [id]: { pools: { serving: changes } } } });
const without = (text, fleet = organisation()) => fleet.filter(({ selfLink }) => !selfLink.includes(text));
const where = async (inputs) =>
  (await reportOf(inputs)).findings
    .filter(({ severity }) => severity !== 'info')
    .map(({ group, cluster: id }) => [group, id]);

describe('a group for each application', () => {
  test('is clean where staging is only smaller, cheaper and newer, and leaves out what is excluded', async () => {
    const trial = cluster('acme-shop-prod/us-east1/shop-trial', { resourceLabels: { app: 'shop', env: 'prod' } });
    expect(await gistOf({ live: [...organisation(), trial], matrix: APPS })).toEqual([]);
    expect(await gistOf({ live: [...organisation(), trial], matrix: APPS.replace('*-trial', 'x') })).not.toEqual([]);
  });

  test.each([
    [{ config: { imageType: 'UBUNTU_CONTAINERD' } }],
    [{ config: { labels: { env: 'prod-like' } } }],
    [{ config: { tags: ['pay-staging'] } }],
    [{ config: { serviceAccount: 'default' } }],
    [{ autoscaling: undefined }],
    [{ management: { autoUpgrade: false } }],
    [{ maxPodsConstraint: { maxPodsPerNode: '32' } }],
  ])('the sets and `varies_by` do not hide %j', async (change) => {
    const live = organisation().map((each) =>
      each.selfLink.includes('shop-staging')
        ? { ...each, nodePools: [each.nodePools[0], merge(each.nodePools[1], change)] }
        : each,
    );
    expect(await where({ live, matrix: APPS })).toEqual([['apps/shop', STAGING]]);
  });

  test('several references are a standard by their majority', async () => {
    const live = serving(PROD, { config: { imageType: 'UBUNTU_CONTAINERD' } });
    expect(await where({ live, matrix: APPS })).toEqual([['apps/shop', PROD]]);
    const expecting = APPS.replace(
      'same: all',
      'same: [pools]\n    pools: { system: { expect: { image_type: reference } } }',
    );
    const odd = organisation({
      changes: { [PROD]: { pools: { system: { config: { imageType: 'UBUNTU_CONTAINERD' } } } } },
    });
    expect(await where({ live: odd, matrix: expecting })).toEqual([['apps/shop', PROD]]);
  });

  test('a glob picks references as a label does', async () => {
    const matrix = APPS.replace('env=prod', '"*-prod/*"');
    const live = serving(PROD, { config: { imageType: 'UBUNTU_CONTAINERD' } });
    expect(await where({ live, matrix })).toEqual([['apps/shop', PROD]]);
    expect(await gistOf({ live: without('mail-prod'), matrix })).toEqual(['missing group:apps/mail *-prod/*']);
  });

  test('no reference is a finding, and no staging is none', async () => {
    expect(await gistOf({ live: without('mail-prod'), matrix: APPS })).toEqual(['missing group:apps/mail env=prod']);
    expect(await gistOf({ live: without('mail-staging'), matrix: APPS })).toEqual([]);
    expect(await gistOf({ live: without('-staging'), matrix: APPS })).toEqual(['missing group:apps env=staging']);
  });

  test("a group's finding stays open while all its clusters are unread", async () => {
    const [finding] = (await reportOf({ live: without('mail-prod'), matrix: APPS })).findings;
    const projects = ['acme-mail-staging', 'acme-shop-prod', 'acme-shop-staging'];
    expect((await auditOf({ live: without('mail'), matrix: APPS, projects })).checked.resolution(finding)).toBe(
      'unread',
    );
  });

  test.each(['group: apps', 'group: apps/shop', 'cluster: env=staging'])('a waiver may say %s', async (selector) => {
    const live = serving(STAGING, { config: { imageType: 'UBUNTU_CONTAINERD' } });
    const matrix = (text) => `${APPS}waivers: [{ ${text}, attribute: image_type, reason: x }]`;
    expect(await gistOf({ live, matrix: matrix(selector) })).toEqual([]);
    expect(
      await gistOf({ live, matrix: matrix(selector.replace(/apps.*/, 'apps/pay').replace('staging', 'dev')) }),
    ).toHaveLength(1);
  });

  test("a set in a group's `same` covers the pools too", async () => {
    const matrix = 'groups:\n  g: { select: { projects: acme-shop-prod }, same: [machines] }';
    expect(
      await gistOf({ live: serving(PROD, { config: { spot: true, imageType: 'UBUNTU_CONTAINERD' } }), matrix }),
    ).toEqual(['divergence shop/serving spot (peers)']);
  });
});

describe('the baseline', () => {
  const BROKEN = { management: { autoRepair: false } };
  const live = [
    withPool('acme/us-east1/a', BROKEN),
    withPool('acme/us-east1/b', BROKEN, { resourceLabels: { env: 'dev' } }),
  ];
  const baseline = (more = '') => `baseline: { pools: { expect: { management.auto_repair: true } }, ${more} }\n`;

  test("holds everywhere, and its findings belong to the cluster's own group", async () => {
    expect(await where({ live, matrix: `${baseline()}groups: { g: { clusters: acme/us-east1/b } }` })).toEqual([
      ['g', 'acme/us-east1/b'],
      [null, 'acme/us-east1/a'],
    ]);
  });

  test.each([
    [
      `${baseline()}groups: { g: { clusters: acme/us-east1/b, pools: { main: { expect: { management.auto_repair: false } } } } }`,
    ],
    [baseline('overrides: { env=dev: { pools: { expect: { management.auto_repair: null } } } }')],
    [baseline('overrides: { b: { severity: info } }')],
  ])('gives way in one cluster alone: %s', async (matrix) =>
    expect(await gistOf({ live, matrix })).toEqual(['divergence a/main management.auto_repair (matrix)']),
  );

  test('is a blind spot where it cannot be evaluated', async () => {
    const { blind_spots } = await reportOf({
      live,
      dumps: {},
      matrix: 'baseline: { pools: { expect: { vcpus: 8 } } }',
    });
    expect(blind_spots).toMatchObject([{ source: 'rule baseline/vcpus' }]);
  });
});

test.each([
  ['groups: { g: { select: { names: a }, per: app, reference: acme/us-east1/a } }', 'must be KEY=VALUE'],
  ['groups: { g: { select: { names: a }, reference: "env = prod" } }', 'with no spaces'],
  ['groups: { g: { select: { names: a, exclude: {} } } }', 'would leave out every cluster'],
  ['groups: { g: { select: { names: a }, same: all, except: [machine] } }', 'did you mean "machines"'],
  ['baseline: { pools: { expect: { image_type: reference } } }', 'only a group has'],
])('%s is refused', (text, words) => expect(() => parseMatrix(`version: 1\n${text}`, 'parity.yaml')).toThrow(words));

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { WaiverIndex } from '../../shared/waivers/waiver-index.ts';
import { byPinnedValue, flowYaml, waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { FleetIndex } from '../../shared/model/fleet-index.ts';
import { gist, gistOf, NOW, reportOf } from '../support/audits.ts';
import { cluster, FIXED, withConfig, withPool } from '../support/clusters.ts';

const [A, B, C] = ['acme/us-east1/a', 'acme/us-west1/b', 'acme/us-west2/c'];
const SAME = 'groups:\n  g: { select: {}, same: all }';
const networks = (id, ...cidrs) => {
  const authorizedNetworksConfig = { enabled: cidrs.length > 0, cidrBlocks: cidrs.map((cidrBlock) => ({ cidrBlock })) };
  return cluster(id, { controlPlaneEndpointsConfig: { ipEndpointsConfig: { authorizedNetworksConfig } } });
};
const many = Array.from({ length: 20 }, (_item, at) => `10.${at}.0.0/16`);
const taint = (value) => ({ taints: [{ key: 'team', value, effect: 'NO_SCHEDULE' }] });

describe('a suggested waiver accepts the value of today, and no other', () => {
  const usual = [cluster(A), cluster(B)];
  const office = [networks(A, '10.0.0.0/8'), networks(B, '10.0.0.0/8')];
  const config = (now, later) => [usual, withConfig(C, now), withConfig(C, later)];
  test.each([
    ['a list of blocks', office, networks(C, '10.0.0.0/8', '192.0.2.0/24'), networks(C, '10.0.0.0/8', '0.0.0.0/0')],
    ['a long list', office, networks(C, ...many), networks(C, ...many.slice(1), '0.0.0.0/0')],
    ['a block that is switched on', usual, networks(C, '192.0.2.0/24'), networks(C, '0.0.0.0/0')],
    ['a taint', ...config(taint('x'), taint('y'))],
    ['a list', ...config({ tags: ['x', 'y'] }, { tags: ['x, y'] })],
    ['two keys of a map', ...config({ labels: { x: '1', y: '1' } }, { labels: { x: '1', y: '2' } })],
    ['an empty label', ...config({ labels: { x: '' } }, { labels: { x: '1' } })],
    ['letter case', ...config({ labels: { x: 'on' } }, { labels: { x: 'ON' } })],
    ['a hidden value', ...config({ metadata: { script: 'one' } }, { metadata: { script: 'two' } })],
    ['two hidden values', ...config({ metadata: { x: '1', y: '1' } }, { metadata: { x: '1', y: '2' } })],
    ['two lines', ...config({ labels: { x: 'one\n`two`: #' } }, { labels: { x: 'one `two`: #' } })],
    ['a word that looks like a glob', ...config({ minCpuPlatform: 'Intel*' }, { minCpuPlatform: 'AMD*' })],
    ['a tie', [cluster(A)], withConfig(C, { diskSizeGb: 200 }), withConfig(C, { diskSizeGb: 10 })],
    [
      'a tie of hidden values',
      [withConfig(A, { metadata: { x: '1' } })],
      withConfig(C, { metadata: { x: '2' } }),
      withConfig(C, { metadata: { x: '3' } }),
    ],
  ])('%s', async (_case, peers, now, later) => {
    const audit = (odd, matrix) => reportOf({ live: [...peers, odd], matrix, dumps: {} });
    const { findings } = await audit(now, SAME);
    expect(findings).toHaveLength(1);
    const line = waiverLine(waiverFor(findings), NOW, 'Meant');
    expect(line).toMatch(/^[^\n`]{1,400}$/);
    const matrix = `${SAME}\nwaivers:\n  ${line}`;
    expect(await audit(now, matrix)).toMatchObject({ findings: [], waived: [{ id: findings[0].id }] });
    expect(gist(await audit(later, matrix))).toEqual(gist({ findings, blind_spots: [] }));
  });

  test('places with different values get a waiver each', async () => {
    const live = [A, B, C].map((id) => withConfig(id, { diskSizeGb: id === C ? 20 : 10 }));
    const matrix = 'groups: { g: { select: {}, pools: { main: { expect: { disk_size_gb: 100 } } } } }';
    const { findings } = await reportOf({ live, matrix });
    expect(byPinnedValue(findings).map(waiverFor)).toMatchObject([
      { cluster: `{${A},${B}}`, value: 10 },
      { cluster: C, value: 20 },
    ]);
  });

  test('any text survives as one line', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: fc.constantFrom(...' \n\t`"\'\\#:,-<1'.split('')) }),
    );
    fc.assert(
      fc.property(text, text, (key, value) => {
        const line = flowYaml({ [key]: [value] });
        expect(line).not.toMatch(/[\n\r`]/);
        expect(parse(line, { merge: true })).toEqual({ [key]: [value] });
      }),
      { seed: 20_270_104, numRuns: 300 },
    );
  });
});

test.each([
  ['"2027-01-04T09:00:00Z"', false],
  ['"2027-01-04T09:01:00Z"', true],
  ['2027-01-04 08:30', false],
  ['"2027-01-04T17:00:00+09:00"', false],
  ['2027-01-04', true],
])('at nine in UTC, a waiver until %s is in force: %s', async (until, isInForce) => {
  const matrix = `${SAME}\nwaivers: [{ attribute: spot, until: ${until}, reason: Trying }]`;
  const { waived } = await reportOf({ live: [cluster(A), cluster(B), withConfig(C, { spot: true })], matrix });
  expect(waived).toHaveLength(Number(isInForce));
});

test('a retirement with a time of day is overdue from then', async () => {
  const live = [withPool(A, { autoscaling: undefined })];
  expect(await gistOf({ live, matrix: 'retire: [{ pool: main, by: "2027-01-04T06:00:00Z" }]' })).toEqual([
    'retirement a/main',
  ]);
});

test.each([
  ['cluster: env=test', ['b']],
  ['cluster: "env=t*"', ['b']],
  ['cluster: "{a,b}"', ['a', 'b']],
  ['cluster: "acme/us-west*"', ['b']],
  ['cluster: "*/us-east1/*"', ['a']],
  ['group: g', ['a', 'b']],
  ['group: g/prod', ['a']],
  ['attribute: spot, pool: MAIN', ['a', 'b']],
  ['cluster: env=dev', []],
])('a waiver with %s covers %j', async (selectors, names) => {
  const live = [A, B].map((id) =>
    withConfig(id, { spot: true }, { resourceLabels: { env: id === A ? 'prod' : 'test' } }),
  );
  const group = 'groups: { g: { select: {}, per: env, pools: { main: { expect: { spot: false } } } } }';
  const { waived } = await reportOf({
    live,
    matrix: `${group}\nwaivers: [{ ${selectors}, reason: Trying }]`,
    dumps: {},
  });
  expect(waived.map((finding) => finding.cluster.at(-1))).toEqual(names);
});

test('of many waivers, a finding is tried against its own', () => {
  const ids = Array.from({ length: 100 }, (_item, at) => `p${at}/us-east1/c${at}`);
  const selectors = (id, at) => [id, `"{${id},x/us-east1/y}"`, `"p${at}/*"`, `team=t${at}`];
  const lines = ids.flatMap(selectors).map((each) => `  - { cluster: ${each}, attribute: spot, reason: Trying }`);
  const matrix = parseMatrix(`version: 1\nwaivers:\n${lines.join('\n')}`, 'parity.yaml');
  const clusters = ids.map((id, at) => ({ id, values: { resource_labels: { team: `t${at}` } } }));
  const index = new WaiverIndex({ matrix, fleet: new FleetIndex({ clusters, blindSpots: [] }) });
  expect(index.candidates({ cluster: ids[7], attribute: 'node_config.spot' })).toEqual(matrix.waivers.slice(28, 32));
  expect(index.candidates({ cluster: ids[7], attribute: 'node_config.disk_type' })).toEqual([]);
});

test('a waiver of a switch does not hide that the waived peers differ in what it governs', async () => {
  const upTo = (maxNodeCount) => ({ autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount } });
  const audit = (second, pins) => {
    const live = [withPool(A, upTo(6)), withPool(B, upTo(second)), withPool(C, FIXED)];
    const waivers = pins.map(
      (pin, at) => `{ cluster: ${[A, B][at]}, attribute: autoscaling, value: ${pin}, reason: Busy }`,
    );
    return gistOf({
      live,
      matrix: `groups: { g: { select: {}, same: all, reference: ${C} } }\nwaivers: [${waivers.join()}]`,
    });
  };
  expect(await audit(6, [true, true])).toEqual([]);
  expect(await audit(30, [true, true])).toEqual([expect.stringMatching(/^divergence group:g .*max.* \(peers\)$/)]);
  const blocks = [6, 30].map((most) => `{ min_node_count: 1, max_node_count: ${most}, location_policy: BALANCED }`);
  expect(await audit(30, blocks)).toEqual([]);
});

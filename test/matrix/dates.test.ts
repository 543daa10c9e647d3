import { describe, expect, test } from 'vitest';
import { gist, gistOf, reportOf } from '../support/audits.ts';
import { cluster, FIXED, withConfig } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';

const WEB = 'acme/us-central1/web';

describe('a migration', () => {
  const matrix = `groups:
  g: { clusters: [${WEB}], pools: { workers: { match: "pool*", expect: { machine_type: n2-highmem-8 } } } }
retire:
  - { cluster: ${WEB}, pool: "pool2-*", by: 2027-01-15, owner: ci, reason: Replaced }`;
  const during = (old) => [
    cluster(WEB, { pools: { 'pool2-1f3c': old, 'pool3-9be0': { config: { machineType: 'n2-highmem-8' } } } }),
  ];

  test('is on track to the end of its last day, in UTC', async () => {
    expect(await gistOf({ live: during(FIXED), matrix, now: Date.parse('2027-01-15T23:59:00Z') })).toEqual([]);
    expect(await gistOf({ live: during(FIXED), matrix, now: Date.parse('2027-01-16T00:00:00Z') })).toEqual([
      'retirement web/pool2-1f3c',
    ]);
  });

  test('is reported while the old pool can grow', async () => {
    expect(await gistOf({ live: during({}), matrix })).toEqual(['retirement web/pool2-1f3c']);
  });

  test('still compares the old pool with its state', async () => {
    expect(await gistOf({ live: during(FIXED), states: stateOf(during({})), matrix })).toEqual([
      'divergence web/pool2-1f3c autoscaling (state)',
    ]);
  });

  test('does not let the old pool fill the role', async () => {
    expect(await gistOf({ live: [cluster(WEB, { pools: { 'pool2-1f3c': FIXED } })], matrix })).toEqual([
      'missing web workers',
    ]);
  });

  test('leaves a note once it is over', async () => {
    const report = await reportOf({
      live: [cluster(WEB, { pools: { pool3: { config: { machineType: 'n2-highmem-8' } } } })],
      matrix,
    });
    expect(report).toMatchObject({ status: 'clean', findings: [{ kind: 'retirement', severity: 'info' }] });
  });
});

describe('a waiver', () => {
  const live = [withConfig(WEB, { spot: true, labels: { a: '1', b: '2' } })];
  const withWaivers = (...waivers) =>
    reportOf({
      live,
      states: stateOf(cluster(WEB)),
      matrix: `clusters: { web: ${WEB} }\nwaivers:\n${waivers.map((each) => `  - { ${each}, reason: Trying }`).join('\n')}`,
    });
  const waivedBy = async (...waivers) =>
    (await withWaivers(...waivers)).waived.map(({ attribute }) => attribute.replace('node_config.', ''));

  test.each([
    [['cluster: web'], ['spot', 'labels']],
    [['cluster: "acme/*", pool: "m*", attribute: spot, value: true, until: 2027-01-04'], ['spot']],
    [['attribute: spot, value: false'], []],
    [['attribute: spot, pool: other'], []],
    [['kind: unmanaged'], []],
    [['attribute: labels.a'], []],
    [['attribute: labels.a, value: 1', 'attribute: labels.b'], ['labels']],
    [['attribute: node_config'], ['spot', 'labels']],
  ])('%j covers %j', async (waivers, covered) => expect(await waivedBy(...waivers)).toEqual(covered));

  test('can name a finding by its id', async () => {
    const [{ id }] = (await withWaivers('kind: fit')).findings;
    expect(await waivedBy(`id: ${id}`)).toEqual(['spot']);
  });

  test('that has expired brings its finding back, and is named', async () => {
    const report = await withWaivers('attribute: spot, until: 2027-01-03, owner: ci', 'attribute: labels');
    expect(gist(report)).toEqual(['divergence web/main spot (state)', 'waiver web spot']);
    expect(report.findings[1].message).toBe(
      'The waiver for spot (Trying; owner: ci) expired on 2027-01-03, with 1 finding still open.',
    );
  });

  test('that matches nothing is a note', async () => {
    expect(await withWaivers('cluster: web', 'attribute: disk_type')).toMatchObject({
      status: 'clean',
      findings: [{ kind: 'waiver', severity: 'info' }],
    });
  });

  test('for one of two clusters settles their tie', async () => {
    const other = 'acme/us-east1/other';
    const matrix = `groups:\n  g: { clusters: [${WEB}, ${other}], same: all }\nwaivers:\n  - { cluster: ${WEB}, attribute: spot, reason: Trying }`;
    const report = await reportOf({ live: [withConfig(WEB, { spot: true }), cluster(other)], matrix });
    expect(report).toMatchObject({
      findings: [],
      waived: [{ cluster: WEB, waiver: { reason: 'Trying', until: null } }],
    });
  });
});

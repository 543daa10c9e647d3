import { describe, expect, test } from 'vitest';
import { waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { snapshotText } from '../../shared/sources/snapshot-file.ts';
import { auditOf, gistOf, NOW, reportOf } from '../support/audits.ts';
import { cluster, FIXED, merge, withConfig, withPool } from '../support/clusters.ts';
import { instanceGroupsOf, MACHINE_TYPES, ZONES } from '../support/compute.ts';
import { projectInfo, quotaInfo, region, subnet } from '../support/stand-in/quotas.ts';
import { planOf } from '../support/states.ts';

const WEB = 'acme/us-west1/web';
const ON = 'projects: [acme]\nchecks: { headroom: warning }';
const UNSET = 'projects: [acme]\nchecks: {}';
const NINETY = { autoscaling: { maxNodeCount: 30 } };
const big = (changes = {}, rest = {}) => withPool(WEB, merge(NINETY, changes), rest);
const expecting = (rules) => `groups: { g: { clusters: [${WEB}], pools: { main: { expect: ${rules} } } } }`;
const T4 = {
  machineType: 'n1-standard-8',
  accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '2' }],
};

const OPTIONAL = { subnets: [subnet('acme', 'us-west1')], project: projectInfo('acme') };

/** Each pool has one node in each of its three zones. */
function saved(clusters, quotas, { matrix = ON, more = {}, ...rest } = {}) {
  const live = [clusters].flat();
  const regions = [region('acme', 'us-west1', quotas)];
  const dumps = {
    zones: ZONES,
    machines: MACHINE_TYPES,
    groups: instanceGroupsOf(live),
    regions,
    ...OPTIONAL,
    ...more,
  };
  return { live, dumps, matrix, ...rest };
}

const shortfalls = async (inputs) => {
  const { findings, blind_spots } = await reportOf(inputs);
  return [
    ...findings.map(({ subject, reachable }) => `${subject} ${reachable}`),
    ...blind_spots.map(({ reason }) => reason),
  ];
};

test.each([
  ['N2 has its own CPUs', {}, { N2_CPUS: [96, 24], CPUS: 8 }, 'N2_CPUS 12'],
  ['what others use is not free', {}, { N2_CPUS: [720, 32] }, 'N2_CPUS 89'],
  ['a quota that is just enough', {}, { N2_CPUS: [720, 24] }],
  ['a quota without a limit', {}, { N2_CPUS: [-1, 24] }],
  ['a quota lowered below its usage', {}, { N2_CPUS: [8, 24] }, 'N2_CPUS 3'],
  ['E2 uses the general CPUs', { config: { machineType: 'e2-standard-4' } }, { CPUS: [100, 12] }, 'CPUS 25'],
  ['a custom machine', { config: { machineType: 'n2-custom-6-8192' } }, { N2_CPUS: [60, 18] }, 'N2_CPUS 10'],
  ['spot without spot quota', { config: { spot: true } }, { N2_CPUS: [96, 24] }, 'N2_CPUS 12'],
  ['spot with it', { config: { spot: true } }, { N2_CPUS: 8, PREEMPTIBLE_CPUS: [80, 24] }, 'PREEMPTIBLE_CPUS 10'],
  ['balanced disks are SSD', {}, { SSD_TOTAL_GB: [500, 300], DISKS_TOTAL_GB: 0 }, 'SSD_TOTAL_GB 5'],
  ['standard disks', { config: { diskType: 'pd-standard' } }, { DISKS_TOTAL_GB: [4096, 300] }, 'DISKS_TOTAL_GB 40'],
  ['public nodes', {}, { IN_USE_ADDRESSES: [69, 3] }, 'IN_USE_ADDRESSES 69'],
  ['private nodes', { networkConfig: { enablePrivateNodes: true } }, { IN_USE_ADDRESSES: 0 }],
  ['attached GPUs', { config: T4 }, { NVIDIA_T4_GPUS: [16, 6] }, 'NVIDIA_T4_GPUS 8'],
  [
    'G2 needs no CPU quota',
    { config: { machineType: 'g2-standard-8' } },
    { CPUS: 0, NVIDIA_L4_GPUS: [8, 3] },
    'NVIDIA_L4_GPUS 8',
  ],
  ['a small pod range', { networkConfig: { podIpv4CidrBlock: '10.8.0.0/20' } }, {}, 'pod range 16'],
  [
    'fewer pods need less of it',
    { networkConfig: { podIpv4CidrBlock: '10.8.0.0/20' }, maxPodsConstraint: { maxPodsPerNode: '17' } },
    {},
    'pod range 64',
  ],
  [
    'no overprovisioning',
    { networkConfig: { podIpv4CidrBlock: '10.8.0.0/20', podCidrOverprovisionConfig: { disable: true } } },
    {},
    'pod range 32',
  ],
  [
    'another cluster on the range',
    { networkConfig: { podIpv4CidrBlock: '10.8.0.0/17', podIpv4RangeUtilization: 0.4922 } },
    {},
    'pod range 68',
  ],
  ['the tightest of two', { networkConfig: { podIpv4CidrBlock: '10.8.0.0/20' } }, { N2_CPUS: [96, 24] }, 'N2_CPUS 12'],
  ['a fixed pool has its nodes', FIXED, { N2_CPUS: [24, 24] }],
])('%s', async (_name, changes, quotas, expected) => {
  const live = 'autoscaling' in changes ? withPool(WEB, changes) : big(changes);
  expect(await shortfalls(saved(live, quotas))).toEqual([expected ?? []].flat());
});

test('the message shows the sum, and the next limit', async () => {
  const { findings } = await reportOf(saved(big(), { N2_CPUS: [100, 32], IN_USE_ADDRESSES: [69, 3] }));
  expect(findings).toMatchObject([{ kind: 'headroom', severity: 'warning', pool: 'main', declared: 90 }]);
  expect(findings[0].message).toBe(
    'It can reach 11 of its 90 nodes. N2_CPUS is 100, others use 8, and a node takes 8: (100 - 8) / 8 = 11. After that, IN_USE_ADDRESSES stops it at 69.',
  );
});

describe('clusters that share a pod range, where GKE gives no figure for its use', () => {
  const SHARED = { podIpv4CidrBlock: '10.0.0.0/17', podRange: 'shared' };
  const pair = (nodes, range) => [
    big({ networkConfig: SHARED }),
    withPool('acme/us-west1/api', { ...FIXED, initialNodeCount: nodes / 3, networkConfig: { ...SHARED, ...range } }),
  ];

  test.each([ON, UNSET])('count against each other: %s', async (matrix) => {
    const more = matrix === ON ? {} : { regions: [] };
    expect(await shortfalls(saved(pair(60), {}, { matrix, more }))).toEqual(['pod range 68']);
    expect(await shortfalls(saved(pair(36), {}, { matrix, more }))).toEqual([]);
  });

  test('but not the same addresses in another subnet', async () => {
    const subnetwork = 'projects/acme/regions/us-west1/subnetworks/other';
    expect(await shortfalls(saved(pair(60, { subnetwork }), {}))).toEqual([]);
  });

  test('get one note if they cannot grow together', async () => {
    const live = [WEB, 'acme/us-west1/api'].map((id) => withPool(id, { ...NINETY, networkConfig: SHARED }));
    const { findings } = await reportOf(saved(live, {}));
    expect(findings).toMatchObject([{ pool: null, message: expect.stringContaining('pod range 10.0.0.0/17') }]);
  });

  test('are counted again from a snapshot', async () => {
    const { checked } = await auditOf(saved(pair(60), {}));
    const snapshot = snapshotText(checked.snapshot, '2027-01-04T09:00:00Z');
    expect(snapshot).not.toContain('"fleet": [');
    expect(await shortfalls({ dumps: { snapshot }, matrix: ON })).toEqual(['pod range 68']);
  });
});

test('a suggested waiver outlasts a small change in usage, and not a large one', async () => {
  const audit = (usage, matrix) => reportOf(saved(big(), { N2_CPUS: [160, usage] }, { matrix }));
  const waiver = waiverFor((await audit(24)).findings);
  expect(waiver).toMatchObject({ kind: 'headroom', subject: 'N2_CPUS', value: { min: 15 } });
  const isWaived = async (usage, value = waiver.value) =>
    (await audit(usage, `${ON}\nwaivers:\n  ${waiverLine({ ...waiver, value }, NOW, 'Meant')}`)).waived.length === 1;
  expect([await isWaived(24), await isWaived(64), await isWaived(72)]).toEqual([true, true, false]);
  expect([await isWaived(24, 20), await isWaived(32, 20)]).toEqual([true, false]);
});

test('a pool takes private nodes from its cluster, unless it says otherwise', async () => {
  const isPrivate = { networkConfig: { defaultEnablePrivateNodes: true } };
  const quotas = { IN_USE_ADDRESSES: [8, 3] };
  expect(await shortfalls(saved(big({}, isPrivate), quotas))).toEqual([]);
  expect(await shortfalls(saved(big({ networkConfig: { enablePrivateNodes: false } }, isPrivate), quotas))).toEqual([
    'IN_USE_ADDRESSES 8',
  ]);
});

test('pools that fit alone and not together get one note for the region', async () => {
  const live = [big(), withPool('acme/us-west1-a/batch', { autoscaling: { maxNodeCount: 20 } })];
  const { findings, status } = await reportOf(saved(live, { N2_CPUS: [800, 32], IN_USE_ADDRESSES: [100, 4] }));
  expect(findings).toMatchObject([{ kind: 'headroom', severity: 'info', subject: 'us-west1', pool: null }]);
  expect(findings[0].message).toMatch(/need 848 more N2_CPUS, and 768 are free.*106 more IN_USE_ADDRESSES, and 96/);
  expect(status).toBe('clean');
  expect(await shortfalls(saved(live, { N2_CPUS: [880, 32] }))).toEqual([]);
});

describe('what is not known is not roomy', () => {
  const failedOpen = { ...region('acme', 'us-west1'), quotaStatusWarning: { code: 'QUOTA_INFO_UNAVAILABLE' } };
  test.each([
    ['an answer that failed open', { regions: [failedOpen] }],
    ["another project's quotas", { regions: [region('other', 'us-west1')] }],
    ['no machine types', { machines: [] }],
  ])('%s', async (_name, more) => {
    expect(await gistOf(saved(big(), {}, { more }))).toEqual(['blind cannot-evaluate']);
    expect(await gistOf(saved(big(), {}, { more, matrix: expecting('{ reachable_nodes: { min: 10 } }') }))).toEqual([
      'blind cannot-evaluate',
    ]);
    expect(await gistOf(saved(big(), {}, { more, matrix: UNSET }))).toEqual([]);
  });

  test('without pool sizes, only a clear answer counts', async () => {
    const without = (quotas) => gistOf(saved(big(), quotas, { more: { groups: [] } }));
    expect(await without({ N2_CPUS: [800, 24] })).toEqual([]);
    expect(await without({ N2_CPUS: [96, 24] })).toEqual(['headroom web/main N2_CPUS']);
    expect(await without({ N2_CPUS: [720, 24] })).toEqual(['blind cannot-evaluate']);
  });

  test('a limit without its usage proves a shortfall, and never a pass', async () => {
    const live = big({ config: { machineType: 'n4-standard-8' } });
    const number = /-(\d+)\./.exec(live.controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint)[1];
    const limited = (limits) =>
      saved(live, { CPUS: 0 }, { more: { n4: quotaInfo(number, 'CPUS-PER-VM-FAMILY-per-project-region', limits) } });
    expect(await shortfalls(limited({ 'N4/us-west1': 200, N4: 5000 }))).toEqual(['CPUS_PER_VM_FAMILY 25']);
    expect(await reportOf(limited({ N4: 5000, 'N4/us-east1': 0 }))).toMatchObject({
      status: 'clean',
      skipped: [{ reason: expect.stringContaining('not its usage') }],
    });
    expect(await shortfalls(limited({ C4: 5000 }))).toEqual(['CPUS_PER_VM_FAMILY 3']);
    expect(await gistOf(saved(live, {}))).toEqual(['blind cannot-evaluate']);
  });

  test('a snapshot keeps the quotas', async () => {
    const { checked } = await auditOf(saved(big(), { N2_CPUS: [96, 24] }));
    const dumps = { snapshot: snapshotText(checked.snapshot, '2027-01-04T09:00:00Z') };
    expect(await shortfalls({ dumps, matrix: ON })).toEqual(['N2_CPUS 12']);
  });
});

describe('a fixed pool whose instance groups were not read', () => {
  const live = withPool(WEB, { ...FIXED, initialNodeCount: 10 });
  const unsized = (quotas, more, matrix) => saved(live, quotas, { more: { groups: [], ...more }, matrix });

  test('passes where every limit has room for it', async () => {
    expect(await reportOf(unsized({ N2_CPUS: [800, 240] }))).toMatchObject({ status: 'clean', skipped: [] });
  });

  test.each([
    ['no quotas', {}, { regions: [] }],
    ['a quota that it may be using up', { N2_CPUS: [240, 240] }, {}],
  ])('is not checked with %s, and a rule on it is a blind spot', async (_name, quotas, more) => {
    expect(await reportOf(unsized(quotas, more))).toMatchObject({
      status: 'clean',
      skipped: [{ advice: expect.stringContaining('instance-groups managed list') }],
    });
    expect(await gistOf(unsized(quotas, more, expecting('{ reachable_nodes: { min: 30 } }')))).toEqual([
      'blind cannot-evaluate',
    ]);
    expect(await reportOf(unsized(quotas, more, UNSET))).toMatchObject({ findings: [], skipped: [] });
  });

  test('is a blind spot where a limit is too low for its first size, since it may have shrunk', async () => {
    expect(await shortfalls(unsized({ N2_CPUS: [96, 96] }))).toEqual([
      expect.stringMatching(/created with 30 nodes, and N2_CPUS allows 12/),
    ]);
  });

  test('keeps an earlier finding open', async () => {
    const [finding] = (await reportOf(saved(live, { N2_CPUS: [96, 96] }))).findings;
    expect((await auditOf(unsized({}, { regions: [] }))).checked.resolution(finding)).toBe('unread');
  });
});

test('with `checks` unset a small pod range is a note, and with `off` nothing', async () => {
  const live = [big({ networkConfig: { podIpv4CidrBlock: '10.8.0.0/20' } })];
  expect(await reportOf({ live, matrix: UNSET })).toMatchObject({
    status: 'clean',
    findings: [{ subject: 'pod range', severity: 'info' }],
  });
  expect((await reportOf({ live, matrix: 'checks: { headroom: "off" }' })).findings).toEqual([]);
});

test.each([
  ['reachable_nodes', {}, 12],
  ['nodes_after_zone_loss', {}, 60],
  ['nodes_after_zone_loss', { locations: ['us-west1-a'] }, 0],
  ['nodes_after_zone_loss', { autoscaling: { minNodeCount: 0, maxNodeCount: 0, totalMaxNodeCount: 20 } }, 20],
  ['max_vcpus_total', {}, 720],
  ['max_memory_total', {}, '2880Gi'],
])('%s of %j is %s', async (attribute, changes, live) => {
  const { findings } = await reportOf(
    saved(
      big(changes),
      { N2_CPUS: [96, 24] },
      { matrix: expecting(`{ ${attribute}: ${typeof live === 'string' ? '1Gi' : 1} }`) },
    ),
  );
  expect(findings.filter(({ kind }) => kind === 'divergence')).toMatchObject([{ attribute, live }]);
});

test('`same: all` does not compare capacity', async () => {
  const live = [big(), withPool('acme/us-east1/api', NINETY)];
  const regions = [region('acme', 'us-west1', { N2_CPUS: [96, 24] }), region('acme', 'us-east1')];
  const matrix = 'groups: { g: { select: { names: ["*"] }, same: all } }';
  expect(await gistOf(saved(live, {}, { matrix, more: { regions } }))).toEqual([]);
});

describe('a plan', () => {
  const planned = (before, after, N2_CPUS) =>
    shortfalls(saved(before, { N2_CPUS }, { plans: [planOf(before, after)] }));
  const only = (lines) => lines.filter((line) => /CPUS|known/.test(line));

  test('that raises a maximum past the quota fails', async () => {
    const report = await reportOf(
      saved(cluster(WEB), { N2_CPUS: [200, 24] }, { plans: [planOf(cluster(WEB), big())] }),
    );
    expect(report.findings).toMatchObject([{ kind: 'headroom', introduced: true, severity: 'warning', reachable: 25 }]);
  });

  test.each([
    ['takes more of the quota', { config: { machineType: 'n2-highmem-16' } }, true],
    ['raises the maximum', { autoscaling: { maxNodeCount: 40 } }, true],
    ['lowers the maximum', { autoscaling: { maxNodeCount: 10 } }, false],
  ])('for a pool that falls short already: it %s', async (_what, change, introduced) => {
    const { findings } = await reportOf(saved(big(), { N2_CPUS: [96, 24] }, { plans: [planOf(big(), big(change))] }));
    expect(findings.filter(({ kind }) => kind === 'headroom')).toMatchObject([{ introduced }]);
  });

  test('that leaves running nodes as they are passes, even under a lowered quota', async () => {
    const withChange = (config) => withPool(WEB, { ...FIXED, initialNodeCount: 1, config });
    expect(only(await planned(withChange({}), withChange({ labels: { a: 'b' } }), [8, 24]))).toEqual([]);
    expect(only(await planned(withChange({}), withChange({ machineType: 'n2-highmem-16' }), [8, 24]))).not.toEqual([]);
  });

  test("gives a new pool GKE's figure for the use of its range", async () => {
    const range = { podIpv4CidrBlock: '10.8.0.0/18' };
    const main = { networkConfig: { ...range, podIpv4RangeUtilization: 50 / 64 }, autoscaling: { maxNodeCount: 1 } };
    const [before, after] = [{ main }, { main, more: { networkConfig: range } }].map((pools) =>
      cluster(WEB, { pools }),
    );
    expect(await planned(before, after, 9000)).toContain('pod range 14');
  });

  test('is judged by the usage after the apply', async () => {
    const larger = withConfig(WEB, { machineType: 'n2-highmem-16' });
    expect(only(await planned(cluster(WEB), larger, [280, 24]))).toEqual(['N2_CPUS 17']);
    // The old pool's 24 CPUs are free for the one that replaces it.
    expect(only(await planned(cluster(WEB), cluster(WEB, { pools: { next: {} } }), [144, 24]))).toEqual([]);
    const [small, resized] = [1, 5].map((initialNodeCount) => withPool(WEB, { ...FIXED, initialNodeCount }));
    expect(only(await planned(small, resized, [100, 24]))).toEqual(['N2_CPUS 12']);
  });
});

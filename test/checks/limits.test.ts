// The limits beyond regional quotas and the pod range, as Google gives them. test/gke has their arithmetic.
import { expect, test } from 'vitest';
import { snapshotText } from '../../shared/sources/snapshot-file.ts';
import { auditOf, gist, reportOf, useStandIn } from '../support/audits.ts';
import { cluster, merge, withPool } from '../support/clusters.ts';
import { googleError } from '../support/stand-in/http.ts';
import { planOf } from '../support/states.ts';

const standIn = useStandIn();
const WEB = 'acme/us-west1/web';
const ON = 'projects: [acme]\nchecks: { headroom: warning }';
const RULE = `groups: { g: { clusters: [${WEB}], pools: { main: { expect: { reachable_nodes: { min: 10 } } } } } }`;
const REFUSED = googleError(403, 'Permission denied', 'forbidden');
const big = (changes = {}, rest = {}) => withPool(WEB, merge({ autoscaling: { maxNodeCount: 30 } }, changes), rest);
const limited = (resourceType, maximum) => ({
  autoscaling: { enableNodeAutoprovisioning: true, resourceLimits: [{ resourceType, maximum }] },
});
const audit = (matrix = ON, plans) => auditOf({ matrix, plans, env: standIn.env });
const shortfalls = ({ findings }) =>
  findings.filter(({ kind }) => kind === 'headroom').map(({ subject, reachable }) => `${subject} ${reachable}`);
const onSubnet = (changes) => ({ subnets: { 'acme/us-west1': { ipCidrRange: '10.0.0.0/27', ...changes } } });

test.each([
  ['node subnet 28', big(), onSubnet()],
  [
    'node subnet 8',
    big(),
    onSubnet({
      utilizationDetails: { ipv4Utilizations: [{ rangeName: 'pods', totalFreeIp: '900' }, { totalFreeIp: '5' }] },
    }),
  ],
  ['CPUS_ALL_REGIONS 4', big(), { globalQuotas: { acme: { CPUS_ALL_REGIONS: [32, 24] } } }],
  [
    'GPUS_ALL_REGIONS 4',
    big({ config: { machineType: 'g2-standard-8' } }),
    { globalQuotas: { acme: { GPUS_ALL_REGIONS: [4, 3], CPUS_ALL_REGIONS: [0, 0] } } },
  ],
  ["cluster's memory limit 10", big({}, limited('memory', '320')), {}],
  ["cluster's nvidia-l4 limit 5", big({ config: { machineType: 'g2-standard-8' } }, limited('nvidia-l4', '5')), {}],
  [
    'LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY 8',
    big({ config: { localNvmeSsdBlockConfig: { localSsdCount: 2 } } }),
    { familyLimits: { N2: 6000 } },
  ],
])('%s, live and from a snapshot', async (expected, live, google) => {
  Object.assign(standIn, { clusters: [live] }, google);
  const { report, checked } = await audit();
  expect(shortfalls(report)).toEqual([expected]);
  const dumps = { snapshot: snapshotText(checked.snapshot, report.audited_at) };
  expect(shortfalls(await reportOf({ dumps, matrix: ON }))).toEqual([expected]);
});

test.each([/subnetworks/, /compute\/v1\/projects\/acme(?:\?|$)/])(
  'a refusal of %s is not checked, and a blind spot for a rule',
  async (path) => {
    Object.assign(standIn, { clusters: [big()], globalQuotas: { acme: { CPUS_ALL_REGIONS: [9000, 24] } } });
    standIn.fail(path, REFUSED);
    const { report } = await audit();
    expect([report.status, report.skipped.at(-1).source]).toEqual([
      'clean',
      expect.stringContaining('of project acme'),
    ]);
    expect(gist((await audit(RULE)).report)).toEqual(['blind cannot-evaluate']);
  },
);

test("a Shared VPC's host is asked once, and its finding is not fixed by a refusal", async () => {
  const networkConfig = { subnetwork: 'projects/host/regions/us-west1/subnetworks/us-west1' };
  standIn.clusters = [WEB, 'shop/us-west1/api'].map((id) =>
    withPool(id, { autoscaling: { maxNodeCount: 9 } }, { networkConfig }),
  );
  standIn.subnets = { 'host/us-west1': { ipCidrRange: '10.0.0.0/27' } };
  const matrix = ON.replace('acme', 'acme, shop');
  const { report } = await audit(matrix);
  expect([shortfalls(report), standIn.count(/subnetworks/)]).toEqual([['node subnet 25', 'node subnet 25'], 1]);
  standIn.fail(/subnetworks/, REFUSED);
  expect((await audit(matrix)).checked.resolution(report.findings[0])).toBe('unread');
});

test.each([
  [[{}, { vm_family: 'N4' }], 20],
  [[{ region: 'us-west1' }, { vm_family: 'N4' }], 10],
  [[{ vm_family: 'N4', region: 'us-west1' }, { region: 'us-west1' }], 10],
  [[{}, { vm_family: 'C4' }], 10],
])('of the entries %j, the one for %d nodes counts', async (entries, nodes) => {
  standIn.clusters = [big({ config: { machineType: 'n4-standard-8' } })];
  const dimensionsInfos = entries.map((dimensions, at) => ({
    dimensions,
    details: { value: String(80 * (at + 1)) },
    applicableLocations: ['us-west1'],
  }));
  standIn.fail(/quotaInfos/, { body: { name: 'quotaInfos/CPUS-PER-VM-FAMILY-per-project-region', dimensionsInfos } });
  expect(shortfalls((await audit()).report)).toEqual([`CPUS_PER_VM_FAMILY ${nodes}`]);
});

test('the pools that GKE manages are reported once a limit is used up, and not before', async () => {
  const managed = (podIpv4RangeUtilization, rest) =>
    big(
      {
        autoscaling: { autoprovisioned: true },
        networkConfig: { podIpv4CidrBlock: '10.8.0.0/20', podIpv4RangeUtilization },
      },
      rest,
    );
  const found = async (live) => {
    standIn.clusters = [live];
    return audit();
  };
  const { report } = await found(managed(1));
  expect(gist(report)).toEqual(['headroom web pod range']);
  const roomy = await found(managed(0.9375));
  expect([roomy.report.findings, roomy.checked.resolution(report.findings[0])]).toEqual([[], 'fixed']);
  const more = { ipAllocationPolicy: { additionalPodRangesConfig: { podRangeNames: ['more'] } } };
  expect(gist((await found(managed(1, more))).report)).toEqual([]);
  expect(gist((await found(managed(0.5, limited('cpu', '30')))).report)).toEqual(["headroom web cluster's cpu limit"]);
});

test("a plan counts a new cluster's first pool", async () => {
  standIn.clusters = [cluster(WEB)];
  const planned = async (node_config) => {
    const plan = planOf(undefined, withPool('acme/us-east1/new', { config: { diskType: 'pd-standard' } }));
    const { change } = plan.resource_changes.find(({ type }) => type === 'google_container_cluster');
    Object.assign(change.after, { remove_default_node_pool: true, initial_node_count: 1, node_config });
    return shortfalls((await audit(ON, [plan])).report);
  };
  standIn.quotas = { 'acme/us-east1': { SSD_TOTAL_GB: 250 } };
  expect([await planned([]), await planned([{ disk_size_gb: 50 }])]).toEqual([['SSD_TOTAL_GB 2'], []]);
});

test.each([
  ['10.0.0.0/24', '10.64.0.0/16', []],
  ['10.0.0.0/24', '10.64.0.0/21', ['pod range 8']],
  ['10.0.0.0/28', '10.64.0.0/16', ['node subnet 12']],
])('a plan that makes the subnet %s with the range %s', async (primary, pods, expected) => {
  standIn.clusters = [cluster(WEB)];
  const fresh = cluster('acme/us-east1/new', {
    clusterIpv4Cidr: undefined,
    ipAllocationPolicy: { clusterIpv4CidrBlock: undefined, clusterSecondaryRangeName: 'pods' },
    networkConfig: { subnetwork: 'made' },
  });
  const plan = planOf(undefined, fresh);
  const after = {
    name: 'made',
    ip_cidr_range: primary,
    secondary_ip_range: [{ range_name: 'pods', ip_cidr_range: pods }],
  };
  plan.resource_changes.push({
    address: 'google_compute_subnetwork.a',
    type: 'google_compute_subnetwork',
    change: { actions: ['create'], after },
  });
  const { report } = await audit(ON, [plan]);
  expect([shortfalls(report), report.blind_spots]).toEqual([expected, []]);
});

// The arithmetic, against a project in which nodes are added one at a time until something runs out.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { attributeAt, read } from '../../shared/attributes/catalogue.ts';
import { headroomAt } from '../../shared/attributes/pool-capacity.ts';
import { clusterOf } from '../../shared/sources/google/cluster.ts';
import { cluster } from '../support/clusters.ts';

const ZONE = 'us-west1-a';
const SUBNET = 'projects/acme/regions/us-west1/subnetworks/us-west1';
const BLOCKS = { 8: 16, 32: 64, 110: 256 };
const REGIONAL = ['N2_CPUS', 'SSD_TOTAL_GB', 'IN_USE_ADDRESSES'];

const pools = fc.record({
  nodes: fc.nat(4),
  growth: fc.integer({ min: 1, max: 40 }),
  vcpus: fc.constantFrom(2, 6, 16),
  gib: fc.constantFrom(7.5, 32),
  disk: fc.constantFrom(30, 100),
  pods: fc.constantFrom(8, 32, 110),
  ssds: fc.constantFrom(0, 0, 0, 2),
});
const upTo = (most) => fc.oneof(fc.nat(most), fc.constant(most * 10));
const worlds = fc.record({
  own: pools,
  sibling: pools,
  // A pool of another cluster on the same subnet, with a pod range of its own.
  neighbour: pools,
  free: fc.record({
    N2_CPUS: upTo(300),
    SSD_TOTAL_GB: upTo(3000),
    IN_USE_ADDRESSES: upTo(40),
    CPUS_ALL_REGIONS: upTo(300),
    localSsd: upTo(20_000),
    cpu: upTo(300),
    memory: upTo(900),
  }),
  podPrefix: fc.integer({ min: 17, max: 19 }),
  subnetPrefix: fc.integer({ min: 24, max: 28 }),
  isRoutesBased: fc.boolean(),
});

const costOf = ({ vcpus, gib, disk, pods, ssds }) => ({
  N2_CPUS: vcpus,
  SSD_TOTAL_GB: disk,
  IN_USE_ADDRESSES: 1,
  CPUS_ALL_REGIONS: vcpus,
  localSsd: ssds * 375,
  cpu: vcpus,
  memory: gib,
  pods: BLOCKS[pods],
  subnet: 1,
});

function usageOf({ own, sibling, neighbour }, what) {
  const users = ['cpu', 'memory', 'pods'].includes(what) ? [own, sibling] : [own, sibling, neighbour];
  return users.reduce((sum, pool) => sum + pool.nodes * costOf(pool)[what], 0);
}

const limitOf = (world, what) => Math.ceil(usageOf(world, what)) + world.free[what] + 1;

/** The nodes that the pool ends with, and what stopped it. */
function grown(world) {
  const { own, free, podPrefix, subnetPrefix, isRoutesBased } = world;
  const sizes = {
    ...Object.fromEntries(Object.keys(free).map((what) => [what, limitOf(world, what)])),
    pods: 2 ** (32 - podPrefix) - (isRoutesBased ? 2 ** 12 : 0),
    subnet: 2 ** (32 - subnetPrefix) - 4,
  };
  for (let nodes = own.nodes; nodes < own.nodes + own.growth; nodes++) {
    const next = { ...world, own: { ...own, nodes: nodes + 1 } };
    const full = Object.keys(sizes).find((what) => usageOf(next, what) > sizes[what]);
    if (full) return { nodes, full };
  }
  return { nodes: own.nodes + own.growth, full: 'maximum' };
}

function placeIn(world, { withSizes }) {
  const settings = (name, podIpv4CidrBlock) => {
    const { nodes, growth, vcpus, gib, disk, pods, ssds } = world[name];
    const config = { machineType: `n2-custom-${vcpus}-${gib * 1024}`, diskSizeGb: disk, localSsdCount: ssds };
    const maxPodsConstraint = { maxPodsPerNode: String(pods) };
    return {
      [name]: {
        config,
        autoscaling: { maxNodeCount: nodes + growth },
        maxPodsConstraint,
        networkConfig: { podIpv4CidrBlock },
      },
    };
  };
  const range = `10.8.0.0/${world.podPrefix}`;
  const resourceLimits = ['cpu', 'memory'].map((resourceType) => ({
    resourceType,
    maximum: String(limitOf(world, resourceType)),
  }));
  const fleet = [
    cluster(`acme/${ZONE}/web`, {
      pools: { ...settings('own', range), ...settings('sibling', range) },
      autoscaling: { enableNodeAutoprovisioning: true, resourceLimits },
      ipAllocationPolicy: { useIpAliases: !world.isRoutesBased },
    }),
    cluster(`acme/${ZONE}/api`, { pools: settings('neighbour', '10.64.0.0/14') }),
  ].map((raw) => clusterOf(raw));
  for (const pool of withSizes ? fleet.flatMap((each) => each.pools) : [])
    pool.nodesByZone = { [ZONE]: world[pool.name].nodes };
  const quotas = (metrics) =>
    Object.fromEntries(
      metrics.map((metric) => [metric, { limit: limitOf(world, metric), usage: usageOf(world, metric) }]),
    );
  const compute = {
    fleet,
    machineTypes: {},
    quotas: { 'acme/us-west1': { ...quotas(REGIONAL), INSTANCES: { limit: -1 } } },
    globalQuotas: { acme: quotas(['CPUS_ALL_REGIONS']) },
    familyQuotas: { 'acme/us-west1': { 'LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY:N2': { limit: limitOf(world, 'localSsd') } } },
    subnets: { [SUBNET]: { cidr: `10.0.0.0/${world.subnetPrefix}`, ranges: {} } },
  };
  return { cluster: fleet[0], pool: fleet[0].pools[0], compute };
}

test('growth stops exactly at reachable_nodes, and between its bounds when the pool sizes are not known', () => {
  const stops = new Set();
  const property = fc.property(worlds, (world) => {
    const { nodes, full } = grown(world);
    stops.add(full);
    const place = placeIn(world, { withSizes: true });
    // Google does not say what else uses local SSDs, so for those the figure is only the most.
    expect(world.own.ssds ? headroomAt(place).most : read(place, attributeAt('pool', 'reachable_nodes'))).toBe(nodes);
    const { least, most } = headroomAt(placeIn(world, { withSizes: false }));
    expect(least).toBeLessThanOrEqual(nodes);
    expect(most).toBeGreaterThanOrEqual(nodes);
  });
  fc.assert(property, { seed: 17, numRuns: 600 });
  expect([...stops].sort()).toEqual([...Object.keys(costOf({})), 'maximum'].sort());
});

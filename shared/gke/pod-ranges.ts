// Each node takes a block of its pool's pod range, so the range limits the nodes.
import { rawText } from '../base/json.ts';
import type { Cluster, Pool } from '../model/fleet.ts';
import { regionOf } from './locations.ts';

const DEFAULT_PODS_PER_NODE = 110;

export interface PodRange {
  cidr: string;
  addresses: number;
  /** The addresses that one node takes. */
  perNode: number;
}

/** A routes-based cluster keeps the last /20 of its range for Services. */
const FOR_SERVICES = 4096;

export function addressesIn(cidr: string): number {
  return 2 ** (32 - Number(/\/(\d+)$/.exec(cidr)?.[1]));
}

/** A node gets twice its pods, rounded up to a power of two, unless overprovisioning is switched off. */
function addressesPerNode({ values: ofCluster }: Cluster, { values }: Pool): number {
  const pods = Number(values.max_pods_per_node ?? ofCluster.default_max_pods_per_node ?? DEFAULT_PODS_PER_NODE);
  const isExact =
    values['network_config.pod_cidr_overprovision_config.disabled'] ??
    ofCluster['ip_allocation_policy.pod_cidr_overprovision_config.disabled'];
  return 2 ** Math.ceil(Math.log2(pods)) * (isExact ? 1 : 2);
}

/** A planned pool may name its range and leave the block to the apply. Another pool on that range has it. */
function cidrOf({ values: ofCluster, pools }: Cluster, { values }: Pool): unknown {
  const [block, name] = ['network_config.pod_ipv4_cidr_block', 'network_config.pod_range'];
  if (values[block]) return values[block];
  if (!values[name] || values[name] === ofCluster['ip_allocation_policy.cluster_secondary_range_name'])
    return ofCluster['ip_allocation_policy.cluster_ipv4_cidr_block'] ?? ofCluster.cluster_ipv4_cidr;
  return pools.find((other) => other.values[name] === values[name] && other.values[block])?.values[block];
}

export function podRangeOf(cluster: Cluster, pool: Pool): PodRange | undefined {
  const cidr = rawText(cidrOf(cluster, pool));
  const addresses = addressesIn(cidr) - (cluster.values.networking_mode === 'ROUTES' ? FOR_SERVICES : 0);
  return addresses > 0 ? { cidr, addresses, perNode: addressesPerNode(cluster, pool) } : undefined;
}

export function podRangeName({ values: ofCluster }: Cluster, { values }: Pool): string {
  return rawText(values['network_config.pod_range'] || ofCluster['ip_allocation_policy.cluster_secondary_range_name']);
}

/** Its link, from `projects/` on. In a plan, a bare name is of the cluster's own project and region. */
export function subnetOf({ values: ofCluster, project, location }: Cluster, { values }: Pool): string | undefined {
  const subnet = rawText(values['network_config.subnetwork'] || ofCluster.subnetwork);
  if (subnet.includes('/')) return /projects\/.+/.exec(subnet)?.[0];
  return subnet ? `projects/${project}/regions/${regionOf(location)}/subnetworks/${subnet}` : undefined;
}

/** Tells a range from every other in the fleet, since networks may reuse addresses. */
export function rangeIdOf(cluster: Cluster, pool: Pool, { cidr }: PodRange): string {
  return `${podRangeName(cluster, pool)} ${cidr} ${subnetOf(cluster, pool) ?? cluster.id}`;
}

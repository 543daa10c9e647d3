// Every limit that can stop a pool. The next one is one more record in `LIMITS`.
import { rawText } from '../base/json.ts';
import { type Place, type Pool, type Reading, recordsOf } from '../model/fleet.ts';
import { lastSegment } from '../model/ids.ts';
import type { Draw, Gap, PoolPlace } from './draw.ts';
import { regionOf } from './locations.ts';
import { findMachine, gpusOf } from './machines.ts';
import { addressesIn, podRangeOf, rangeIdOf, subnetOf } from './pod-ranges.ts';
import { globalDrawsOf, regionalDrawsOf } from './quotas.ts';

export const POD_RANGE = 'pod range';
export const NODE_SUBNET = 'node subnet';

/** A subnet's first two and last two addresses. */
const KEPT_BY_GOOGLE = 4;

export interface LimitKind {
  /** `isPrivate` is whether the nodes do without an external address, by their own setting or the cluster's. */
  drawsOf(place: PoolPlace, isPrivate: Reading): (Draw | Gap)[];
  /** It cannot shrink under running nodes, and Google's figure for its use is rounded and may lag. */
  isRange?: true;
  /** What is outside the audit commonly draws on it too, so without Google's figure the rest is not known to be free. */
  isOpen?: true;
  /** Only the autoscaler keeps to it, though every pool counts. */
  bindsAutoscaler?: true;
  advice(place: Place, name: string): string;
}

function podRange({ cluster, pool }: PoolPlace): (Draw | Gap)[] {
  const range = podRangeOf(cluster, pool);
  if (!range) return [{ reason: 'Its pod range is not known.', lacks: 'settings' }];
  const { cidr, addresses, perNode } = range;
  const used = pool.podRangeUsage && pool.podRangeUsage * addressesIn(cidr);
  const id = rangeIdOf(cluster, pool, range);
  return [{ name: POD_RANGE, id, title: `The pod range ${cidr}`, size: addresses, perNode, used }];
}

function nodeSubnet({ cluster, pool, compute }: PoolPlace): (Draw | Gap)[] {
  const id = subnetOf(cluster, pool) ?? '';
  const subnet = compute.subnets?.[id];
  if (!subnet)
    return [
      {
        reason: `The range of subnet ${id || 'for its nodes'} is not known.`,
        lacks: 'subnets',
        isLeftOut: subnet !== null,
      },
    ];
  const size = addressesIn(subnet.cidr) - KEPT_BY_GOOGLE;
  const used = subnet.free === undefined ? undefined : Math.max(0, size - subnet.free);
  return [{ name: NODE_SUBNET, id, title: `The subnet ${lastSegment(id)} (${subnet.cidr})`, size, perNode: 1, used }];
}

/** Auto-provisioning's limits cap all of a cluster's pools. Memory is in GiB. Autopilot's are a billion. */
function resourceLimits({ cluster, pool, compute }: PoolPlace): (Draw | Gap)[] {
  const limits = recordsOf(cluster.values['cluster_autoscaling.resource_limits']).filter(({ maximum }) => maximum);
  if (limits.length === 0 || !cluster.values.cluster_autoscaling || cluster.values.enable_autopilot) return [];
  const typeOf = ({ values }: Pool): string => rawText(values['node_config.machine_type']).toLowerCase();
  const machine = findMachine(typeOf(pool), compute);
  const unread = cluster.pools.find((each) => !findMachine(typeOf(each), compute));
  const gaps: Gap[] = unread ? [{ reason: `The size of ${typeOf(unread)} was not read.`, lacks: 'machine types' }] : [];
  if (!machine) return gaps;
  const takes = new Map<unknown, number>([
    ['cpu', machine.vcpus],
    ['memory', machine.memoryMib / 1024],
    ...gpusOf(pool.values, machine).map(({ type, count }) => [type, count] as const),
  ]);
  const draws = limits.flatMap(({ resource_type: type, maximum }): Draw[] => {
    const [name, perNode] = [`cluster's ${rawText(type)} limit`, takes.get(type)];
    return perNode ? [{ name, id: `${cluster.id} ${name}`, title: `The ${name}`, size: Number(maximum), perNode }] : [];
  });
  return [...draws, ...gaps];
}

function askForQuota(where: (place: Place) => string): LimitKind['advice'] {
  return (place, name) => {
    const orPrivate = name === 'IN_USE_ADDRESSES' ? ' make the nodes private,' : '';
    return `Ask Google for more ${name} in ${where(place)}project ${place.cluster.project},${orPrivate} or lower the pool's maximum.`;
  };
}

export const LIMITS: LimitKind[] = [
  {
    drawsOf: podRange,
    isRange: true,
    advice: () =>
      "A pool's range is fixed. Replace the pool with one that has a larger range or fewer pods for each node, or lower its maximum.",
  },
  {
    drawsOf: nodeSubnet,
    isRange: true,
    advice: () =>
      "Widen the subnet with `gcloud compute networks subnets expand-ip-range`, or lower the pool's maximum.",
  },
  {
    drawsOf: resourceLimits,
    bindsAutoscaler: true,
    advice: () => "Raise it in the cluster's `cluster_autoscaling.resource_limits`, or lower the pool's maximum.",
  },
  { drawsOf: regionalDrawsOf, isOpen: true, advice: askForQuota(({ cluster }) => `${regionOf(cluster.location)} of `) },
  { drawsOf: globalDrawsOf, isOpen: true, advice: askForQuota(() => '') },
];

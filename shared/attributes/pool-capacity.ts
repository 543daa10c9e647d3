// What a pool can really grow to. These build on `max_nodes_total`, which is only what its settings allow.
import { formatBytes, MIB } from '../base/quantities.ts';
import { counted } from '../base/text.ts';
import type { PoolPlace } from '../gke/draw.ts';
import { type Headroom, headroomOf } from '../gke/headroom.ts';
import { type MachineType, type Place, type Reading, resourceOf, stringsOf, UNKNOWN } from '../model/fleet.ts';
import { IN_EFFECT } from './in-effect.ts';
import { machineOf, nodeLimit, POOL_DERIVED } from './pool-derived.ts';
import type { Derived } from './types.ts';

const PRIVATE_NODES = 'network_config.enable_private_nodes';
const MOST_NODES = POOL_DERIVED.max_nodes_total as Derived;

export function mostNodes(place: Place): number | undefined {
  return nodeLimit(place, 'max')?.total;
}

export function hasPrivateNodes(place: Place): Reading {
  const { values, unknown, reported } = resourceOf(place);
  if (unknown.has(PRIVATE_NODES)) return UNKNOWN;
  return values[PRIVATE_NODES] ?? IN_EFFECT.pool[PRIVATE_NODES]?.read(place, reported?.[PRIVATE_NODES]);
}

/** Undefined where the pool's maximum is not known. */
export function headroomAt(place: Place): (Headroom & { maximum: number }) | undefined {
  const maximum = mostNodes(place);
  if (maximum === undefined || !place.pool) return undefined;
  return { ...headroomOf(place as PoolPlace, maximum, hasPrivateNodes(place)), maximum };
}

function reachableNodes(place: Place): Reading {
  const headroom = headroomAt(place);
  return headroom && headroom.least === headroom.most ? headroom.most : UNKNOWN;
}

function afterZoneLoss(place: Place): { nodes: number; sum: string } | undefined {
  const { values } = resourceOf(place);
  const zones = stringsOf(values.node_locations).length;
  const most = mostNodes(place);
  if (most === undefined || zones === 0) return undefined;
  if (zones > 1 && values['autoscaling.total_max_node_count'])
    return { nodes: most, sum: 'a total limit can be reached in the other zones' };
  const sizes = values.autoscaling ? [] : Object.values(place.pool?.nodesByZone ?? {});
  const lost = Math.max(most / zones, ...sizes);
  return { nodes: most - lost, sum: `${most} in ${counted(zones, 'zone')} - ${lost} = ${most - lost}` };
}

function atMaximum(
  type: Derived['type'],
  meaning: string,
  ofNode: (machine: MachineType) => number,
  show: (amount: number) => string,
): Derived {
  return {
    type,
    meaning,
    from: [...MOST_NODES.from, 'node_config.machine_type'],
    needs: 'machine types',
    read: (place) => {
      const [machine, nodes] = [machineOf(place), mostNodes(place)];
      return machine && nodes !== undefined ? nodes * ofNode(machine) : UNKNOWN;
    },
    explain: (place) => {
      const [machine, nodes] = [machineOf(place), mostNodes(place)];
      return machine && nodes !== undefined ? `${counted(nodes, 'node')} x ${show(ofNode(machine))}` : undefined;
    },
  };
}

export const POOL_CAPACITY: Record<string, Derived> = {
  reachable_nodes: {
    type: 'number',
    meaning:
      "The least of `max_nodes_total` and what each quota, range of addresses and limit of the cluster allows, if this pool alone grows from today's usage.",
    from: MOST_NODES.from,
    needs: 'quotas',
    read: reachableNodes,
    explain: (place) => headroomAt(place)?.binding[0]?.sum() ?? 'its maximum',
    advice: (place) => {
      const tightest = headroomAt(place)?.binding[0];
      return tightest?.kind.advice(place, tightest.name);
    },
  },
  nodes_after_zone_loss: {
    type: 'number',
    meaning: 'What is left of `max_nodes_total` without its largest zone. Quotas do not count here.',
    from: MOST_NODES.from,
    read: (place) => afterZoneLoss(place)?.nodes ?? UNKNOWN,
    explain: (place) => afterZoneLoss(place)?.sum,
  },
  max_vcpus_total: atMaximum('number', '`max_nodes_total` times `vcpus`.', ({ vcpus }) => vcpus, String),
  max_memory_total: atMaximum(
    'bytes',
    '`max_nodes_total` times `memory`.',
    ({ memoryMib }) => memoryMib * MIB,
    formatBytes,
  ),
};

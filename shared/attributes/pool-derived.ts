import { rawText } from '../base/json.ts';
import { MIB } from '../base/quantities.ts';
import { diskIops, IOPS_FAMILIES } from '../gke/disks.ts';
import { architectureOfFamily, findMachine } from '../gke/machines.ts';
import { minorVersion } from '../gke/versions.ts';
import {
  type MachineType,
  type Place,
  type Reading,
  resourceOf,
  stringsOf,
  UNKNOWN,
  type Values,
} from '../model/fleet.ts';
import { ALLOCATABLE_CPU, ALLOCATABLE_MEMORY } from './estimates.ts';
import type { Derived } from './types.ts';

const MACHINE = 'node_config.machine_type';
const DISK = ['node_config.disk_type', 'node_config.disk_size_gb', 'node_config.boot_disk.provisioned_iops'] as const;

function machineName(place: Place): string {
  return rawText(resourceOf(place).values[MACHINE]).toLowerCase();
}

export function machineOf(place: Place): MachineType | undefined {
  return findMachine(machineName(place), place.compute);
}

function ofMachine(
  described: Pick<Derived, 'type' | 'meaning' | 'explain'> & { from?: readonly string[] },
  read: (machine: MachineType, values: Values, place: Place) => number | undefined,
): Derived {
  return {
    ...described,
    from: [MACHINE, ...(described.from ?? [])],
    needs: 'machine types',
    read: (place) => {
      const machine = machineOf(place);
      return (machine && read(machine, resourceOf(place).values, place)) ?? UNKNOWN;
    },
  };
}

function iops(machine: MachineType, values: Values, place: Place): number | undefined {
  const [type, size, provisioned] = DISK.map((path) => values[path]);
  if (typeof provisioned === 'number') return provisioned;
  return typeof size === 'number'
    ? diskIops(machineName(place), machine, rawText(type).toLowerCase(), size)
    : undefined;
}

function explainIops(place: Place): string | undefined {
  const machine = machineOf(place);
  const { values } = resourceOf(place);
  if (!machine) return undefined;
  const disk = `${Number(values[DISK[1]])} GB of ${rawText(values[DISK[0]])}`;
  return `${disk} gives an estimated ${iops(machine, values, place)} IOPS for ${machine.vcpus} vCPUs`;
}

interface Count {
  total: number;
  sum?: () => string;
}

function perZone(place: Place, path: string): Count | undefined {
  const { values, unknown } = resourceOf(place);
  const zones = stringsOf(values.node_locations).length;
  if (zones === 0 || unknown.has(path)) return undefined;
  const each = Number(values[path] ?? 0);
  return {
    total: each * zones,
    sum: () => `${each} per zone x ${zones} ${zones === 1 ? 'zone' : 'zones'} = ${each * zones}`,
  };
}

function currentSize(place: Place): Count | undefined {
  const sizes = Object.values(place.pool?.nodesByZone ?? {});
  if (sizes.length === 0) return resourceOf(place).values.autoscaling ? undefined : perZone(place, 'node_count');
  const total = sizes.reduce((sum, size) => sum + size, 0);
  return new Set(sizes).size > 1
    ? { total, sum: () => `${sizes.join(' + ')} = ${total}` }
    : perZone(place, 'node_count');
}

function existingNodes(place: Place): Count | undefined {
  const [asked, short] = [currentSize(place), place.pool?.creating?.short];
  if (!asked || !short) return asked;
  const total = Math.max(0, asked.total - short);
  return { total, sum: () => `${asked.total} asked for - ${short} not created = ${total}` };
}

const LIMITS = {
  min: ['autoscaling.min_node_count', 'autoscaling.total_min_node_count'],
  max: ['autoscaling.max_node_count', 'autoscaling.total_max_node_count'],
} as const;

export function nodeLimit(place: Place, end: 'min' | 'max'): Count | undefined {
  const [eachZone, inAll] = LIMITS[end];
  const { values, unknown } = resourceOf(place);
  if (unknown.has('autoscaling')) return undefined;
  if (!values.autoscaling) return currentSize(place);
  if (!values['autoscaling.total_max_node_count']) return perZone(place, eachZone);
  return { total: Number(values[inAll] ?? 0) };
}

function counted(meaning: string, from: string[], count: (place: Place) => Count | undefined): Derived {
  return {
    type: 'number',
    meaning,
    from: ['node_count', 'node_locations', ...from],
    read: (place) => count(place)?.total ?? UNKNOWN,
    explain: (place) => count(place)?.sum?.(),
  };
}

function totalLimit(end: 'min' | 'max', meaning: string): Derived {
  return counted(meaning, ['autoscaling', ...LIMITS[end]], (place) => nodeLimit(place, end));
}

export function minorVersionOf(path: string): Derived {
  const read = (place: Place): Reading => minorVersion(rawText(resourceOf(place).values[path])) || UNKNOWN;
  return { type: 'version', meaning: 'The Kubernetes version, such as 1.34.', from: [path], read };
}

export const POOL_DERIVED: Record<string, Derived> = {
  zone_count: {
    type: 'number',
    meaning: "The number of the pool's own zones.",
    from: ['node_locations'],
    read: (place) => stringsOf(resourceOf(place).values.node_locations).length || UNKNOWN,
    explain: (place) => stringsOf(resourceOf(place).values.node_locations).join(', '),
  },
  min_nodes_total: totalLimit(
    'min',
    "The fewest nodes over all zones, however the limit is written; a fixed pool's size.",
  ),
  max_nodes_total: totalLimit(
    'max',
    "The most nodes over all zones, however the limit is written; a fixed pool's size.",
  ),
  nodes_total: {
    ...counted('The nodes that exist now, without those that Compute has yet to create.', [], existingNodes),
    needs: 'instance groups',
    advice: ({ pool }) =>
      pool?.creating?.short
        ? 'Unless the pool is growing just now, look at the errors of its instance groups.'
        : undefined,
  },
  vcpus: ofMachine({ type: 'number', meaning: 'vCPUs of one node.' }, (machine) => machine.vcpus),
  memory: ofMachine({ type: 'bytes', meaning: 'Memory of one node.' }, (machine) => machine.memoryMib * MIB),
  allocatable_cpu: ALLOCATABLE_CPU,
  allocatable_memory: ALLOCATABLE_MEMORY,
  architecture: {
    type: 'word',
    meaning: '`amd64` or `arm64`.',
    from: [MACHINE],
    read: (place) =>
      machineOf(place)?.architecture ?? (machineName(place) ? architectureOfFamily(machineName(place)) : UNKNOWN),
  },
  disk_iops: ofMachine(
    {
      type: 'number',
      meaning: `Read IOPS of the boot disk. An estimate from Google's tables for ${IOPS_FAMILIES.join(', ')}; for Hyperdisk, what is provisioned.`,
      from: DISK,
      explain: explainIops,
    },
    iops,
  ),
  disk_iops_per_vcpu: ofMachine(
    { type: 'number', meaning: '`disk_iops` divided by `vcpus`. An estimate.', from: DISK, explain: explainIops },
    (machine, values, place) => {
      const total = iops(machine, values, place);
      return total && Math.floor(total / machine.vcpus);
    },
  ),
  minor_version: minorVersionOf('version'),
};

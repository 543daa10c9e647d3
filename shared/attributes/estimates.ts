// The derived attributes that can only be given as a range.
import { rawText } from '../base/json.ts';
import { formatBytes, GIB, MIB, type Range, rangeText } from '../base/quantities.ts';
import { allocatableCpu, allocatableMemory, CAPPED_SINCE, type Node } from '../gke/allocatable.ts';
import { threadsPerCore } from '../gke/hardware.ts';
import { familyOf, findMachine } from '../gke/machines.ts';
import { compareVersions } from '../gke/versions.ts';
import { type Place, resourceOf, UNKNOWN } from '../model/fleet.ts';
import { IN_EFFECT, wasCreatedSince } from './in-effect.ts';
import type { Derived } from './types.ts';

const MACHINE = 'node_config.machine_type';
const THREADS = 'node_config.advanced_machine_features.threads_per_core';
const STREAMING = 'node_config.gcfs_config.enabled';
const CONFIDENTIAL = 'node_config.confidential_nodes.enabled';
const CONFIDENTIAL_TYPE = 'node_config.confidential_nodes.confidential_instance_type';
const PAGES_2M = 'node_config.linux_node_config.hugepages_config.hugepage_size_2m';
const PAGES_1G = 'node_config.linux_node_config.hugepages_config.hugepage_size_1g';
const DEFAULT_MAX_PODS = 110;

function cappedOf({ cluster, pool }: Place): Node['capped'] {
  const version = rawText(pool?.values.version ?? cluster.values.master_version);
  const isWindows = /^windows/i.test(rawText(pool?.values['node_config.image_type']));
  if (isWindows || compareVersions(version, CAPPED_SINCE) < 0) return 'no';
  return wasCreatedSince(cluster, CAPPED_SINCE) ? 'yes' : 'maybe';
}

function nodeOf(place: Place): Node | undefined {
  const { values, reported } = resourceOf(place);
  const name = rawText(values[MACHINE]).toLowerCase();
  const machine = findMachine(name, place.compute);
  if (!machine) return undefined;
  const isHalved = values[THREADS] === 1 && threadsPerCore(name) === 2;
  return {
    vcpus: isHalved ? Math.ceil(machine.vcpus / 2) : machine.vcpus,
    isSharedCoreE2: machine.sharedCore && familyOf(name) === 'e2',
    memory: machine.memoryMib * MIB,
    hugePages: Number(values[PAGES_2M] ?? 0) * 2 * MIB + Number(values[PAGES_1G] ?? 0) * GIB,
    maxPods: Number(values.max_pods_per_node ?? place.cluster.values.default_max_pods_per_node ?? DEFAULT_MAX_PODS),
    isUbuntu: /^ubuntu/i.test(rawText(values['node_config.image_type'])),
    isConfidential: Boolean(
      values[CONFIDENTIAL] ?? values[CONFIDENTIAL_TYPE] ?? place.cluster.values['confidential_nodes.enabled'],
    ),
    streamsImages: (values[STREAMING] ?? IN_EFFECT.pool[STREAMING]?.read(place, reported?.[STREAMING])) === true,
    capped: cappedOf(place),
  };
}

function estimated(estimate: (node: Node) => Range): Pick<Derived, 'needs' | 'range' | 'read'> {
  const range = (place: Place): Range | undefined => {
    const node = nodeOf(place);
    return node && estimate(node);
  };
  return { needs: 'machine types', range, read: (place) => range(place)?.low ?? UNKNOWN };
}

export const ALLOCATABLE_CPU: Derived = {
  type: 'cores',
  meaning: "CPU left for pods after GKE's reservation. An estimate.",
  from: [MACHINE, THREADS, 'max_pods_per_node'],
  ...estimated(allocatableCpu),
};

export const ALLOCATABLE_MEMORY: Derived = {
  type: 'bytes',
  meaning: "Memory left for pods after the kernel, GKE's reservation, image streaming and huge pages. An estimate.",
  from: [MACHINE, CONFIDENTIAL, PAGES_2M, PAGES_1G],
  ...estimated(allocatableMemory),
  explain: (place) => {
    const node = nodeOf(place);
    return node && `an estimated ${rangeText(allocatableMemory(node), formatBytes)}`;
  },
};

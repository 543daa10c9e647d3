// What a node has left for pods. The API does not say, so this follows the figures in GKE's own autoscaler.
import { GIB, MIB, type Range, rounded } from '../base/quantities.ts';

/** The share that GKE reserves of each band, as [upper end, share]. */
type Bands = readonly (readonly [number, number])[];

const CPU_BANDS: Bands = [
  [1, 0.06],
  [2, 0.01],
  [4, 0.005],
  [Infinity, 0.0025],
];
/** GKE counts 1,000 MiB to the GB here. */
const MEMORY_BANDS: Bands = [
  [4000 * MIB, 0.25],
  [8000 * MIB, 0.2],
  [16_000 * MIB, 0.1],
  [128_000 * MIB, 0.06],
  [Infinity, 0.02],
];
const SHARED_CORE_E2_RESERVED_CPU = 1.06;
const DENSE = { abovePods: 110, cpu: 0.4 };
const SMALL_MACHINE_RESERVED_MEMORY = 255 * MIB;
const EVICTION_THRESHOLD = 100 * MIB;

/** Image streaming reserves a further 4% of what the memory bands do. */
const IMAGE_STREAMING_SHARE = 0.04;

/** Pools that were created on this version or later have a cap on what is reserved. Upgraded pools and Windows pools do not. */
export const CAPPED_SINCE = '1.37';
const CAP = { cpu: 1, memoryPerPod: 15 * MIB, memoryOnCos: 500 * MIB, memoryOnUbuntu: 700 * MIB };

export interface Node {
  vcpus: number;
  isSharedCoreE2: boolean;
  /** The machine's memory, in bytes. */
  memory: number;
  /** The bytes that are set aside as huge pages. */
  hugePages: number;
  maxPods: number;
  isUbuntu: boolean;
  isConfidential: boolean;
  streamsImages: boolean;
  /** Whether the reservation is capped. GKE does not say on which version a pool was created, hence `maybe`. */
  capped: 'yes' | 'no' | 'maybe';
}

function reserved(amount: number, bands: Bands): number {
  let total = 0;
  let lower = 0;
  for (const [upper, share] of bands) {
    total += Math.max(0, Math.min(amount, upper) - lower) * share;
    lower = upper;
  }
  return total;
}

export function allocatableCpu({ vcpus, isSharedCoreE2, maxPods, capped }: Node): Range {
  const forPods = maxPods > DENSE.abovePods ? DENSE.cpu : 0;
  const left = (cap: number): number =>
    rounded(
      vcpus -
        (isSharedCoreE2 ? SHARED_CORE_E2_RESERVED_CPU + forPods : Math.min(cap, reserved(vcpus, CPU_BANDS) + forPods)),
      3,
    );
  return { low: left(capped === 'yes' ? CAP.cpu : Infinity), high: left(capped === 'no' ? Infinity : CAP.cpu) };
}

function memoryLeft(node: Node, takenByKernel: number, isCapped: boolean): number {
  const capacity = node.memory - takenByKernel;
  const isSmall = node.memory <= 1000 * MIB;
  const byBands = isSmall ? SMALL_MACHINE_RESERVED_MEMORY : reserved(node.memory, MEMORY_BANDS);
  const cap = node.maxPods * CAP.memoryPerPod + (node.isUbuntu ? CAP.memoryOnUbuntu : CAP.memoryOnCos);
  const forSystem = isCapped ? Math.min(byBands, cap) : byBands;
  const forStreaming = node.streamsImages && !isSmall ? byBands * IMAGE_STREAMING_SHARE : 0;
  return Math.max(0, Math.floor(capacity - forSystem - forStreaming - EVICTION_THRESHOLD - node.hugePages));
}

/**
 * The kernel keeps 1/64 of the machine's memory for its table of pages, and a little more that varies with the image.
 * These ends hold every figure that GKE publishes from 1.30 on. A confidential node also keeps a buffer for its devices.
 */
export function allocatableMemory(node: Node): Range {
  const { memory, isConfidential } = node;
  const fixed = memory / 64 + (isConfidential ? Math.min(memory * 0.06, GIB) : 0);
  const [least, most] = [(memory < 3.5 * GIB ? 30 : isConfidential ? 70 : 100) * MIB, 131 * MIB + memory * 0.003];
  return {
    low: memoryLeft(node, fixed + most, node.capped === 'yes'),
    high: memoryLeft(node, fixed + least, node.capped !== 'no'),
  };
}

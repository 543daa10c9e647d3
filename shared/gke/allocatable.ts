// What a node has left for pods. The API does not say, so this follows Google's page on planning node sizes.
import { GIB, MIB, type Range, rounded } from '../base/quantities.ts';

/** The share that GKE reserves of each band, as [upper end, share]. */
type Bands = readonly (readonly [number, number])[];

const CPU_BANDS: Bands = [
  [1, 0.06],
  [2, 0.01],
  [4, 0.005],
  [Infinity, 0.0025],
];
const MEMORY_BANDS: Bands = [
  [4 * GIB, 0.25],
  [8 * GIB, 0.2],
  [16 * GIB, 0.1],
  [128 * GIB, 0.06],
  [Infinity, 0.02],
];
const SHARED_CORE_E2_RESERVED_CPU = 1.06;
const SMALL_MACHINE_RESERVED_MEMORY = 255 * MIB;
const EVICTION_THRESHOLD = 100 * MIB;

/** Image streaming reserves a further 4% of what the memory bands do. */
const IMAGE_STREAMING_SHARE = 0.04;

/** Pools that were created on this version or later have a cap on what is reserved. Upgraded pools do not. */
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

export function allocatableCpu({ vcpus, isSharedCoreE2, capped }: Node): Range {
  const left = (cap: number): number =>
    rounded(vcpus - (isSharedCoreE2 ? SHARED_CORE_E2_RESERVED_CPU : Math.min(cap, reserved(vcpus, CPU_BANDS))), 3);
  return { low: left(capped === 'yes' ? CAP.cpu : Infinity), high: left(capped === 'no' ? Infinity : CAP.cpu) };
}

function memoryLeft(node: Node, takenByKernel: number, isCapped: boolean): number {
  const capacity = node.memory - takenByKernel;
  const isSmall = node.memory < GIB;
  const byBands = isSmall ? SMALL_MACHINE_RESERVED_MEMORY : reserved(capacity, MEMORY_BANDS);
  const cap = node.maxPods * CAP.memoryPerPod + (node.isUbuntu ? CAP.memoryOnUbuntu : CAP.memoryOnCos);
  const forSystem = isCapped ? Math.min(byBands, cap) : byBands;
  const forStreaming = node.streamsImages && !isSmall ? byBands * IMAGE_STREAMING_SHARE : 0;
  return Math.max(0, Math.floor(capacity - forSystem - forStreaming - EVICTION_THRESHOLD - node.hugePages));
}

/**
 * The kernel keeps part of the machine's memory before GKE reserves any. That is at least 1/64, for its table of
 * pages, and on measured nodes no more than 2% and 100 MiB.
 */
export function allocatableMemory(node: Node): Range {
  return {
    low: memoryLeft(node, node.memory * 0.02 + 100 * MIB, node.capped === 'yes'),
    high: memoryLeft(node, node.memory / 64, node.capped !== 'no'),
  };
}

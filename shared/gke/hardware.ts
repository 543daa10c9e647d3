// What GKE does to a pool because of its hardware, its image or its sandbox.
import { rawText } from '../base/json.ts';
import { recordsOf, type Values } from '../model/fleet.ts';
import { architectureOfFamily, familyOf } from './machines.ts';

function wordAt(pool: Values, key: string): string {
  return rawText(pool[`node_config.${key}`]).toLowerCase();
}

function hasGpu(pool: Values): boolean {
  const isBuiltIn = /^[ag]\dx?$/.test(familyOf(wordAt(pool, 'machine_type')));
  return isBuiltIn || recordsOf(pool['node_config.guest_accelerator']).length > 0;
}

/** The key of the label and the taint on sandboxed nodes. GKE keeps both, and refuses a request that names either. */
export const SANDBOX_KEY = 'sandbox.gke.io/runtime';

export const LOCAL_SSDS = [
  'local_ssd_count',
  'ephemeral_storage_local_ssd_config.local_ssd_count',
  'ephemeral_storage_local_ssd_config.data_cache_count',
  'local_nvme_ssd_block_config.local_ssd_count',
].map((key) => `node_config.${key}`);

export function localSsdsOf(pool: Values): number {
  return LOCAL_SSDS.reduce((sum, path) => sum + Number(pool[path] ?? 0), 0);
}

export function isSandboxed(pool: Values): boolean {
  return wordAt(pool, 'sandbox_config.type') === 'gvisor';
}

export interface GkeTaint {
  value: string;
  /** Whether GKE puts it on a pool with these values. The effect is always NO_SCHEDULE. */
  isFor: (pool: Values) => boolean;
}

/** The taints that GKE adds by itself, by key. */
export const GKE_TAINTS = new Map<string, GkeTaint>([
  ['cloud.google.com/gke-queued', { value: 'true', isFor: (pool) => pool['queued_provisioning.enabled'] === true }],
  ['google.com/tpu', { value: 'present', isFor: (pool) => /^(?:ct\d|tpu)/.test(wordAt(pool, 'machine_type')) }],
  [
    'kubernetes.io/arch',
    { value: 'arm64', isFor: (pool) => architectureOfFamily(wordAt(pool, 'machine_type')) === 'arm64' },
  ],
  ['node.kubernetes.io/os', { value: 'windows', isFor: (pool) => wordAt(pool, 'image_type').startsWith('windows') }],
  ['nvidia.com/gpu', { value: 'present', isFor: hasGpu }],
  [SANDBOX_KEY, { value: 'gvisor', isFor: isSandboxed }],
]);

/** The taints that GKE puts on a pool's nodes, whether or not the pool lists them. Not every GPU pool gets its own. */
export function certainTaints(pool: Values): Values[] {
  const keys = ['node.kubernetes.io/os', SANDBOX_KEY];
  if (wordAt(pool, 'taint_config.architecture_taint_behavior') !== 'none') keys.push('kubernetes.io/arch');
  return [...GKE_TAINTS]
    .filter(([key, { isFor }]) => keys.includes(key) && isFor(pool))
    .map(([key, { value }]) => ({ key, value, effect: 'NO_SCHEDULE' }));
}

/** Arm machines and a few others have one thread on each core, and the rest have two. */
export function threadsPerCore(machineType: string): number {
  return architectureOfFamily(machineType) === 'arm64' || ['t2d', 'h3', 'h4d'].includes(familyOf(machineType)) ? 1 : 2;
}

/** How many of a node's GPUs of one type a single container may ask for. Sharing lowers that, with one exception. */
export function gpusForOneContainer(accelerator: Values): number {
  const count = Number(accelerator.count ?? 0);
  const [sharing] = recordsOf(accelerator.gpu_sharing_config);
  const strategy = rawText(sharing?.gpu_sharing_strategy).toUpperCase();
  // Under MPS, a container may take several shares of a node's only GPU.
  if (strategy === 'MPS' && count === 1) return Number(sharing?.max_shared_clients_per_gpu) || 1;
  return strategy === 'MPS' || strategy === 'TIME_SHARING' ? Math.min(count, 1) : count;
}

/** The keys of the taints that GKE has a reason to put on the pool. */
export function taintsOfHardware(pool: Values): string[] {
  return [...GKE_TAINTS].flatMap(([key, { isFor }]) => (isFor(pool) ? key : []));
}

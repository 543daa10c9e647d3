import { rawText } from '../base/json.ts';
import { type Compute, type MachineType, recordsOf, type Values } from '../model/fleet.ts';

const CUSTOM = /^(?:([a-z0-9]+)-)?custom-(\d+|micro|small|medium)-(\d+)(?:-ext)?$/;

export function familyOf(machineType: string): string {
  return machineType.startsWith('custom-') ? 'n1' : (machineType.split('-')[0] ?? '');
}

/** The names of Arm families end in an A (t2a, c4a, n4a), apart from a4x. */
export function architectureOfFamily(machineType: string): string {
  return /^(?:[a-z]\da|a4x)$/.test(familyOf(machineType)) ? 'arm64' : 'amd64';
}

export function canonicalArchitecture(spelling: string): string | undefined {
  if (/^(?:arm64|aarch64|arm)$/i.test(spelling)) return 'arm64';
  return /^(?:amd64|x86[-_]64|x86)$/i.test(spelling) ? 'amd64' : undefined;
}

export function isCustomType(machineType: string): boolean {
  return CUSTOM.test(machineType);
}

/** A custom type has its size in its name. Any other is looked up in Compute's data. */
export function findMachine(name: string, compute: Compute): MachineType | undefined {
  const [, , cpus, memory] = CUSTOM.exec(name) ?? [];
  if (!cpus) return Object.hasOwn(compute.machineTypes, name) ? compute.machineTypes[name] : undefined;
  const sharedCore = Number.isNaN(Number(cpus));
  const architecture = architectureOfFamily(name);
  return { vcpus: sharedCore ? 2 : Number(cpus), memoryMib: Number(memory), sharedCore, architecture, zones: [] };
}

/** The GPUs of one node: those that are attached, or else those that come with the machine. */
export function gpusOf(pool: Values, machine: MachineType | undefined): { type: string; count: number }[] {
  const attached = recordsOf(pool['node_config.guest_accelerator']);
  if (attached.length === 0) return machine?.gpus ?? [];
  return attached.map(({ type, count }) => ({ type: rawText(type), count: Number(count) }));
}

/** The flags of a pool whose nodes Google may take away. */
export const REVOCABLE = ['spot', 'preemptible', 'flex_start'].map((key) => `node_config.${key}`);

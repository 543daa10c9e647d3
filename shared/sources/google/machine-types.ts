// The size of each machine type, and the zones that offer it.
import * as z from 'zod';
import { type Raw, rawRecords, rawText } from '../../base/json.ts';
import { architectureOfFamily, canonicalArchitecture, findMachine } from '../../gke/machines.ts';
import type { Run } from '../../io/run.ts';
import type { Compute, Pool } from '../../model/fleet.ts';
import { lastSegment } from '../../model/ids.ts';
import { numberIn } from '../numbers.ts';
import { fetchFromAnyProject, type Query } from './any-project.ts';
import { computeLister, PAGE_FIELDS } from './compute-client.ts';
import { type Dataset, failureOf, type LiveRead, noCompute } from './dataset.ts';
import type { Listing } from './gke.ts';

const list = computeLister(
  async () => (await import('@google-cloud/compute/build/src/v1/machine_types_client.js')).MachineTypesClient,
  {
    MachineTypes: ['AggregatedList'],
    AggregatedListMachineTypesRequest: 'all',
    MachineTypeAggregatedList: PAGE_FIELDS,
    MachineTypesScopedList: 'all',
    MachineType: ['name', 'guestCpus', 'memoryMb', 'isSharedCpu', 'architecture', 'accelerators'],
    Accelerators: 'all',
    Warning: ['code'],
  },
);

/** The machine types that one query named, and the zones that its answer covered. */
interface Coverage {
  names: string[];
  zones: string[];
}

function addListedZone({ machineTypeZones }: Compute, zone: string): void {
  if (zone && !machineTypeZones.includes(zone)) machineTypeZones.push(zone);
}

function addMachineType(compute: Compute, raw: Raw, zone = lastSegment(rawText(raw.zone))): void {
  const name = rawText(raw.name);
  if (!raw.guestCpus || !raw.memoryMb || name in Object.prototype) return;
  const gpus = rawRecords(raw.accelerators).map((gpu) => ({
    type: rawText(gpu.guestAcceleratorType),
    count: numberIn(gpu.guestAcceleratorCount ?? 0, `The GPU count of ${name}`),
  }));
  const machine = compute.machineTypes[name] ?? {
    vcpus: numberIn(raw.guestCpus, `guestCpus of ${name}`),
    memoryMib: numberIn(raw.memoryMb, `memoryMb of ${name}`),
    sharedCore: raw.isSharedCpu === true,
    architecture: canonicalArchitecture(rawText(raw.architecture)) ?? architectureOfFamily(name),
    ...(gpus.length > 0 && { gpus }),
    zones: [],
  };
  compute.machineTypes[name] = machine;
  if (zone && !machine.zones.includes(zone)) machine.zones.push(zone);
  addListedZone(compute, zone);
}

async function fetchTypes(run: Run, project: string, names: string[], into: Compute): Promise<void> {
  const filter = names.map((name) => `(name = ${JSON.stringify(name)})`).join(' OR ');
  const byZone = await list(run, (client, options) =>
    client.aggregatedListAsync({ project, filter, returnPartialSuccess: true }, options),
  );
  for (const [scope, { machineTypes: items, warning }] of byZone) {
    if (warning?.code === 'NO_RESULTS_ON_PAGE') addListedZone(into, lastSegment(scope));
    for (const item of items ?? []) addMachineType(into, item as Raw, lastSegment(scope));
  }
}

function typesOf(pools: Pool[]): string[] {
  return pools.flatMap(({ values }) => rawText(values['node_config.machine_type']).toLowerCase() || []);
}

function queryFor({ run, wanted }: LiveRead, listed: Listing[], found: Compute, coverages: Coverage[]): Query {
  const inUse = listed.flatMap(({ clusters }) => clusters.flatMap(({ pools }) => typesOf(pools)));
  // A custom machine type has its size in its name, and needs no lookup.
  const names = [...new Set([...inUse, ...wanted.machineTypes])]
    .filter((name) => !findMachine(name, noCompute()))
    .sort();
  const isUnknown = (name: string): boolean => !findMachine(name, found);
  const isAnswered = (): boolean => coverages.some(({ zones }) => zones.length > 0);
  return {
    key: names.join(),
    // Compute may not list the types of the pools that GKE manages, so one answer settles those.
    isLacking: ({ pools }) =>
      typesOf(pools.filter(({ gkeOwned }) => !gkeOwned)).some(isUnknown) ||
      (!isAnswered() && [...wanted.machineTypes, ...typesOf(pools)].some(isUnknown)),
    send(project) {
      const zones: string[] = [];
      coverages.push({ names, zones });
      return failureOf(machineTypes, project, fetchTypes(run, project, names, { ...found, machineTypeZones: zones }));
    },
  };
}

/** A zone is known to lack a type only if it was covered by a query that named every type. */
function zonesListedWhole(found: Compute, coverages: Coverage[]): string[] {
  const types = coverages.flatMap(({ names }) => names).filter((name) => findMachine(name, found));
  const whole = coverages.filter(({ names }) => types.every((type) => names.includes(type)));
  return [...new Set(whole.flatMap(({ zones }) => zones))];
}

const storedType = z.object({
  vcpus: z.number(),
  memoryMib: z.number(),
  sharedCore: z.boolean(),
  architecture: z.string(),
  gpus: z.array(z.object({ type: z.string(), count: z.number() })).optional(),
  zones: z.array(z.string()),
});

export const machineTypes: Dataset = {
  name: 'machine types',
  permission: 'compute.machineTypes.list',
  role: 'roles/compute.viewer',
  lostWithout: 'Rules about capacity will be blind spots.',
  probe: (run, project) => fetchTypes(run, project, ['e2-medium'], noCompute()),

  async fetchForFleet(read) {
    if (!read.wanted.datasets.includes(machineTypes.name) && !read.wanted.forPlan) return [];
    const found = noCompute();
    const coverages: Coverage[] = [];
    const failures = await fetchFromAnyProject(read, (listed) => queryFor(read, listed, found, coverages));
    // A copy, so that a late answer cannot change what is being audited.
    read.compute.machineTypes = structuredClone(found.machineTypes);
    read.compute.machineTypeZones = zonesListedWhole(found, coverages);
    return failures;
  },

  isInDump: (item) => item.kind === 'compute#machineType' || 'guestCpus' in item,
  dumpReader: ({ compute }) => ({ add: (item) => addMachineType(compute, item) }),
  snapshotFields: { machineTypes: z.record(z.string(), storedType), machineTypeZones: z.array(z.string()) },
};

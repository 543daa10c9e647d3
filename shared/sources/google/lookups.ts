// Zones and machine types are the same in nearly every project, so a few projects answer for all.
import type { BlindSpot } from '../../fleet/blind-spot.ts';
import { rawText } from '../../fleet/catalogue/raw.ts';
import { findMachine } from '../../fleet/machines.ts';
import type { Cluster, Compute } from '../../fleet/model.ts';
import { clusterZones } from '../../fleet/zones.ts';
import { type Run, withShare } from '../../platform/run.ts';
import { listMachineTypes, listZones } from './compute.ts';
import { noCompute } from './compute-data.ts';
import type { Listing } from './gke.ts';

const MOST_PROJECTS_ASKED = 4;

type Failure = BlindSpot | undefined;

/** Asks the projects that still lack something, one after another. Returns the failures if something is still lacking. */
async function askUntilKnown(
  listings: Listing[],
  lacks: (cluster: Cluster) => boolean,
  ask: (project: string) => Promise<Failure>,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const { project, clusters } of listings) {
    if (failures.length < MOST_PROJECTS_ASKED && clusters.some(lacks)) failures.push(await ask(project));
  }
  return listings.some(({ clusters }) => clusters.some(lacks)) ? failures : [];
}

function typesOf({ pools }: Cluster): string[] {
  return pools.flatMap((pool) =>
    pool.gkeOwned ? [] : rawText(pool.values['node_config.machine_type']).toLowerCase() || [],
  );
}

export class Lookups {
  readonly compute: Compute = noCompute();
  readonly #runForOne: () => Run;
  readonly #declaredTypes?: string[];
  readonly #zonesAsked = new Map<string, Promise<Failure>>();

  /** Begins with the first project's zones, which need no listing. Without `declaredTypes`, looks up no machine type. */
  constructor(run: Run, [first, second]: string[], declaredTypes?: string[]) {
    // A project that stalls must leave time to ask the next.
    this.#runForOne = () => (second ? withShare(run, 0.5) : run);
    this.#declaredTypes = declaredTypes;
    if (first) void this.#askZones(first);
  }

  #askZones(project: string): Promise<Failure> {
    const asked = this.#zonesAsked.get(project) ?? listZones(this.#runForOne(), project, this.compute);
    this.#zonesAsked.set(project, asked);
    return asked;
  }

  /** Looks up what these clusters still lack, and returns the failures that leave something lacking. */
  async complete(listings: Listing[]): Promise<Failure[]> {
    return (await Promise.all([this.#zones(listings), this.#machineTypes(listings)])).flat();
  }

  async #zones(listings: Listing[]): Promise<Failure[]> {
    await Promise.all(this.#zonesAsked.values());
    const lacks = (cluster: Cluster): boolean => !clusterZones(cluster).some((zone) => zone in this.compute.zones);
    return askUntilKnown(listings, lacks, (project) => this.#askZones(project));
  }

  async #machineTypes(listings: Listing[]): Promise<Failure[]> {
    const { compute } = this;
    const declared = this.#declaredTypes;
    if (!declared) return [];
    const isUnknown = (name: string): boolean => !findMachine(name, compute);
    const names = [...new Set([...listings.flatMap(({ clusters }) => clusters.flatMap(typesOf)), ...declared])].sort();
    const lacks = (cluster: Cluster): boolean =>
      typesOf(cluster).some(isUnknown) || (compute.machineTypeZones.length === 0 && declared.some(isUnknown));
    return askUntilKnown(listings, lacks, (project) =>
      listMachineTypes(this.#runForOne(), project, names.filter(isUnknown), compute),
    );
  }
}

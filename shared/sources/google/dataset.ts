// A dataset is one kind of data that an audit reads from Google, beside the clusters themselves.
import type * as z from 'zod';
import type { Raw } from '../../base/json.ts';
import { causeOf, statusOf } from '../../io/failure.ts';
import type { Run } from '../../io/run.ts';
import { type BlindSpot, blindSpot } from '../../model/blind-spot.ts';
import type { Compute, Snapshot } from '../../model/fleet.ts';
import type { Listing } from './gke.ts';

/** What an audit needs beyond clusters, zones and instance groups, which are always read. */
export interface Wanted {
  /** By name. */
  datasets: string[];
  /** With 'machine types', the types to look up besides those in use. */
  machineTypes: string[];
  /** A plan may add clusters anywhere, so the quotas of every region are kept. */
  forPlan?: boolean;
}

/** A read of the live fleet that is under way. Datasets add what they fetch to `compute`. */
export interface LiveRead {
  run: Run;
  wanted: Wanted;
  /** Each project's clusters, as they arrive. */
  listings: Map<string, Promise<Listing>>;
  compute: Compute;
}

export interface DumpReader {
  add(item: Raw): void;
  /** Called once every saved file is read. */
  finish?(): void;
}

export interface Dataset {
  /** As messages name it, such as "zones". */
  name: string;
  /** Its API, where that is not Compute Engine. */
  service?: string;
  permission: string;
  /** A predefined role that has the permission. */
  role: string;
  /** `doctor` and `snapshot` leave it alone too, unless the matrix needs it. */
  onRequest?: true;
  /** What `doctor` says is lost when it cannot be read. */
  lostWithout: string;
  /** The smallest call that proves the permission, for `doctor`. */
  probe(run: Run, project: string): Promise<unknown>;
  /** For data that differs by project. What it throws becomes that project's blind spot. */
  fetchForProject?(read: LiveRead, listing: Listing): Promise<void>;
  /** For data that is the same in every project. Returns the failures. */
  fetchForFleet?(read: LiveRead): Promise<BlindSpot[]>;
  /** Whether an item of a gcloud dump belongs to this dataset. */
  isInDump(item: Raw): boolean;
  dumpReader(into: Snapshot): DumpReader;
  /** Its fields under `compute` in a snapshot file. A new one is optional, so that older snapshots still open. */
  snapshotFields: Partial<Record<keyof Compute, z.ZodType>>;
}

export function noCompute(): Compute {
  return { zones: {}, machineTypes: {}, machineTypeZones: [] };
}

/** A probe that asks for something which is not there proves the permission by its 404. */
export async function unlessAbsent(probing: Promise<unknown>): Promise<void> {
  await probing.catch((error: unknown) => {
    if (statusOf(error) !== 404) throw error;
  });
}

/** Waits for a dataset's call to a project, and gives its failure as a blind spot. */
export async function failureOf(
  { name, service = 'compute.googleapis.com', permission, role }: Dataset,
  project: string,
  fetching: Promise<unknown> | undefined,
): Promise<BlindSpot | undefined> {
  try {
    await fetching;
    return undefined;
  } catch (error) {
    const access = { service, permission, role, resource: project };
    return {
      ...blindSpot(`${name} of project ${project}`, { projects: [project] }, causeOf(error, access)),
      dataset: name,
    };
  }
}

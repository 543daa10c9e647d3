import type { Run } from '../../io/run.ts';
import type { BlindSpot } from '../../model/blind-spot.ts';
import type { FoundProject } from '../../model/discovery.ts';
import type { Snapshot } from '../../model/fleet.ts';
import { byText, isProjectNumber } from '../../model/ids.ts';
import { DATASETS } from './datasets.ts';
import { failureOf, type LiveRead, noCompute, type Wanted } from './dataset.ts';
import { listClusters, type Listing } from './gke.ts';

/** Datasets are optional. One that is refused is only noted, until a rule needs it. */
const REFUSALS = ['permission-denied', 'api-disabled', 'not-found'];

/** Fetches every dataset, and returns the failures. */
async function fetchDatasets(read: LiveRead): Promise<BlindSpot[]> {
  let done = 0;
  const forProject = async (pending: Promise<Listing>): Promise<(BlindSpot | undefined)[]> => {
    const listing = await pending;
    const failures = await Promise.all(
      DATASETS.map((dataset) => failureOf(dataset, listing.project, dataset.fetchForProject?.(read, listing))),
    );
    read.run.progress?.('projects', ++done, read.listings.size);
    return failures;
  };
  const failures = await Promise.all([
    ...[...read.listings.values()].map(forProject),
    ...DATASETS.map(async (dataset) => dataset.fetchForFleet?.(read)),
  ]);
  return failures.flat().filter((failure) => failure !== undefined);
}

/** Reads the fleet from Google: one or two calls a project, and a few for all of them. */
export async function readLive(
  run: Run,
  named: string[],
  wanted: Wanted,
  discovered: FoundProject[] = [],
): Promise<Snapshot> {
  const onlyDiscovered = new Map(discovered.map((project) => [project.id, project]));
  for (const project of named) onlyDiscovered.delete(project);
  const projects = [...named, ...onlyDiscovered.keys()].sort();
  const pending = new Map(
    projects.map((project) => [project, listClusters(run, project, onlyDiscovered.get(project))]),
  );
  const compute = noCompute();
  const failures = await fetchDatasets({ run, wanted, listings: pending, compute });
  const listings = await Promise.all(pending.values());
  const clusters = new Map(listings.flatMap((listing) => listing.clusters).map((cluster) => [cluster.id, cluster]));
  const askedByNumber = projects.flatMap((asked, at) =>
    isProjectNumber(asked) ? [[asked, listings[at]?.project]] : [],
  );
  return {
    projects: [...new Set(listings.map(({ project }) => project))].sort(),
    listedWhole: listings.flatMap(({ project, blindSpot }) => (blindSpot ? [] : [project])),
    projectIds: Object.fromEntries([...askedByNumber, ...discovered.map(({ id, number }) => [number, id])]) as Record<
      string,
      string
    >,
    clusters: [...clusters.values()].sort((a, b) => byText(a.id, b.id)),
    compute,
    blindSpots: [
      ...listings.flatMap(({ blindSpot }) => blindSpot ?? []),
      ...failures.filter(({ code }) => !REFUSALS.includes(code)),
    ],
    skipped: [
      ...listings.flatMap(({ skipped }) => skipped ?? []),
      ...failures.filter(({ code }) => REFUSALS.includes(code)),
    ],
  };
}

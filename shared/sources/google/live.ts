import type { BlindSpot } from '../../fleet/blind-spot.ts';
import { byText, isProjectNumber } from '../../fleet/ids.ts';
import type { Snapshot } from '../../fleet/model.ts';
import { type Run, timeLeft } from '../../platform/run.ts';
import { listInstanceGroups } from './compute.ts';
import { attachSizes, type GroupSizes } from './compute-data.ts';
import { type Listing, listClusters } from './gke.ts';
import { Lookups } from './lookups.ts';

/** What to read beyond clusters, zones and the sizes of fixed pools. */
export interface Wanted {
  /** The machine types to look up besides those in use. Left out, none are looked up. */
  machineTypes?: string[];
  sizesOfAllPools: boolean;
}

const REFUSALS = ['permission-denied', 'api-disabled', 'not-found'];

/** After this share of the time, the lookups go ahead for the projects that have answered. */
const WAIT_FOR_ALL = 0.25;

async function readSizes(run: Run, { project, clusters }: Listing, wanted: Wanted): Promise<BlindSpot | undefined> {
  const pools = clusters.flatMap((cluster) => cluster.pools).filter((pool) => !pool.gkeOwned);
  const sizes: GroupSizes = new Map();
  const needsSizes = pools.some((pool) => wanted.sizesOfAllPools || !pool.values.autoscaling);
  const failure = needsSizes ? await listInstanceGroups(run, project, sizes) : undefined;
  attachSizes(clusters, sizes);
  return failure;
}

/** Waits for every listing, so that one lookup serves them all, but lets no slow project use up the others' time. */
async function lookUp(run: Run, lookups: Lookups, pending: Promise<Listing>[]): Promise<(BlindSpot | undefined)[]> {
  const answered: Listing[] = [];
  let early: Promise<unknown> | undefined;
  const timer = setTimeout(() => (early = lookups.complete([...answered])), timeLeft(run) * WAIT_FOR_ALL);
  await Promise.all(pending.map(async (listing) => answered.push(await listing)));
  clearTimeout(timer);
  await early;
  return lookups.complete(await Promise.all(pending));
}

/** Reads the fleet from Google: one or two calls a project, and a few for all of them. */
export async function readLive(run: Run, projects: string[], wanted: Wanted): Promise<Snapshot> {
  const pending = projects.map((project) => listClusters(run, project));
  const lookups = new Lookups(run, projects, wanted.machineTypes);
  let done = 0;
  const sizing = pending.map(async (listing) => {
    const failure = await readSizes(run, await listing, wanted);
    run.progress?.('projects', ++done, projects.length);
    return failure;
  });
  const outcomes = await Promise.all([...sizing, lookUp(run, lookups, pending)]);
  const failures = outcomes.flat().filter((spot) => spot !== undefined);
  const listings = await Promise.all(pending);
  const clusters = new Map(listings.flatMap((listing) => listing.clusters).map((cluster) => [cluster.id, cluster]));
  const askedByNumber = projects.flatMap((asked, at) =>
    isProjectNumber(asked) ? [[asked, listings[at]?.project]] : [],
  );
  return {
    projects: [...new Set(listings.map(({ project }) => project))].sort(),
    listedWhole: listings.flatMap(({ project, blindSpot }) => (blindSpot ? [] : [project])),
    projectIds: Object.fromEntries(askedByNumber) as Record<string, string>,
    clusters: [...clusters.values()].sort((a, b) => byText(a.id, b.id)),
    compute: lookups.compute,
    blindSpots: [
      ...listings.flatMap(({ blindSpot }) => blindSpot ?? []),
      ...failures.filter(({ code }) => !REFUSALS.includes(code)),
    ],
    skipped: failures.filter(({ code }) => REFUSALS.includes(code)),
  };
}

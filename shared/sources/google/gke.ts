import * as z from 'zod';
import type { Raw } from '../../base/json.ts';
import { listed } from '../../base/text.ts';
import { answerAs, googlePage, RECORD } from '../../io/answers.ts';
import { type Access, causeOf, disabledIn, googleSays, unbilledIn } from '../../io/failure.ts';
import type { Run } from '../../io/run.ts';
import { decode, parseJson } from '../../io/text-file.ts';
import { type BlindSpot, blindSpot, type Cause } from '../../model/blind-spot.ts';
import type { FoundProject } from '../../model/discovery.ts';
import { type Cluster, resourceCount } from '../../model/fleet.ts';
import { getFromGke } from './clients.ts';
import { clusterOf } from './cluster.ts';

export interface Listing {
  /** The project's id, even when it was asked for by number. */
  project: string;
  clusters: Cluster[];
  /** Set when the listing failed or is partial. */
  blindSpot?: BlindSpot;
  /** Set when the project is taken to have no clusters, although GKE did not say so. */
  skipped?: BlindSpot;
}

export function projectSource(project: string): string {
  return `project ${project}`;
}

export function partialListing(project: string, { missingZones }: Raw): BlindSpot | undefined {
  if (!Array.isArray(missingZones) || missingZones.length === 0) return undefined;
  return blindSpot(
    projectSource(project),
    { projects: [project] },
    {
      code: 'partial-listing',
      reason: `GKE could not reach ${listed(missingZones.map(String))}, so the list of clusters may be incomplete.`,
      advice: 'Try again later. Until then no cluster of this project is called missing.',
    },
  );
}

export function clusterAccess(project: string): Access {
  const service = 'container.googleapis.com';
  return { service, permission: 'container.clusters.list', role: 'roles/container.clusterViewer', resource: project };
}

/** Google gives the same refusal when the API is off in the caller's project, which says nothing about this one. */
function hasApiOff({ id, number }: FoundProject, error: unknown): boolean {
  const project = disabledIn(error);
  if (project) return project === id || project === number;
  return googleSays(error).includes('Kubernetes Engine API is not enabled for this project');
}

const UNBILLED: Cause = {
  code: 'passed-over',
  reason: 'Billing is off in it, so it can run no cluster.',
  advice: "If it should run one, link a billing account. Otherwise add it to `exclude` in the matrix's `discover`.",
};

/** GKE lists all of a project's clusters at once, so an answer that points to another page is not whole. */
const LISTING = googlePage('clusters', { clusters: z.array(RECORD), missingZones: z.array(z.string()) }).refine(
  ({ nextPageToken }) => !nextPageToken,
);

/** Every cluster of a project with its pools, in one call. A discovered project that does not use GKE has none. */
export async function listClusters(run: Run, askedFor: string, discovered?: FoundProject): Promise<Listing> {
  try {
    const chunks = await getFromGke(run, `projects/${askedFor}/locations/-/clusters?prettyPrint=false`);
    // `splice` empties the array, so that the call's promises do not keep the bytes in memory.
    const answer = answerAs(LISTING, parseJson(decode(Buffer.concat(chunks.splice(0)))), 'a list of clusters');
    const clusters = (answer.clusters ?? []).map((raw) => clusterOf(raw, askedFor));
    // Past the limit this throws, which drops the clusters. The audit then stops once everything has answered.
    run.auditSize?.add('clusters and pools in GKE', resourceCount(clusters));
    const project = clusters[0]?.project ?? askedFor;
    return { project, clusters, blindSpot: partialListing(project, answer) };
  } catch (error) {
    const none = { project: askedFor, clusters: [] };
    const spot = (cause: Cause): BlindSpot => blindSpot(projectSource(askedFor), { projects: [askedFor] }, cause);
    if (discovered && hasApiOff(discovered, error)) return none;
    if (discovered && [discovered.id, discovered.number].includes(unbilledIn(error) ?? ''))
      return { ...none, skipped: spot(UNBILLED) };
    return { ...none, blindSpot: spot(causeOf(error, clusterAccess(askedFor))) };
  }
}

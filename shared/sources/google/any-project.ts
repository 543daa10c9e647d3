// Fetches data that is the same in every project, such as the list of zones, from whichever project answers.
// A slow project is not waited for: the next one is asked as well. With default settings, a project whose Compute API
// stalls then delays the audit by about 20 s, where waiting for its timeouts would take 40 s.
import { settlesWithin } from '../../base/clock.ts';
import { timeLeft } from '../../io/run.ts';
import type { BlindSpot } from '../../model/blind-spot.ts';
import type { Cluster } from '../../model/fleet.ts';
import type { LiveRead } from './dataset.ts';
import type { Listing } from './gke.ts';

/** The share of the reading time after which a slow project is no longer waited for. */
const PATIENCE = 1 / 8;

/** Where in the list the projects to ask are. Neighbours by name tend to share their permissions and their faults. */
const POSITIONS = [0, 1, 0.5, 0.25];

export interface Query {
  /** A project is asked again only when this has changed. */
  key: string;
  /** Whether the data for this cluster has still to be fetched. */
  isLacking: (cluster: Cluster) => boolean;
  /** Returns the failure, if there is one. */
  send: (project: string) => Promise<BlindSpot | undefined>;
}

interface Attempt {
  failure: Promise<BlindSpot | undefined>;
  /** Settles with the answer, or when it is time to try the next project. */
  waited: Promise<unknown>;
}

/**
 * Asks up to four projects in turn, and returns their failures if data is still lacking. `queryFor` is given the projects
 * that have been listed so far. With `startAtOnce`, the first project is asked before its clusters are known.
 */
export async function fetchFromAnyProject(
  { run, listings }: LiveRead,
  queryFor: (listed: Listing[]) => Query,
  { startAtOnce = false } = {},
): Promise<BlindSpot[]> {
  const patience = timeLeft(run) * PATIENCE;
  const attempts = new Map<string, Attempt>();
  const attempt = (project: string, { key, send }: Query): Attempt => {
    const earlier = attempts.get(`${project} ${key}`);
    if (earlier) return earlier;
    const failure = send(project);
    const started = { failure, waited: settlesWithin(failure, patience) };
    attempts.set(`${project} ${key}`, started);
    return started;
  };
  const askInTurn = async (listed: Listing[], query: Query): Promise<Attempt[]> => {
    await Promise.all([...attempts.values()].map(({ waited }) => waited));
    const asked = new Map<string, Attempt>();
    for (const position of POSITIONS) {
      const lacking = listed.filter(({ project, clusters }) => !asked.has(project) && clusters.some(query.isLacking));
      const next = lacking[Math.round(position * (lacking.length - 1))];
      if (!next) break;
      const started = attempt(next.project, query);
      asked.set(next.project, started);
      await started.waited;
    }
    return [...asked.values()];
  };

  const [first] = listings.keys();
  if (first && startAtOnce) attempt(first, queryFor([]));

  // One query after the last listing serves every project. While a listing stalls, the others are served without it.
  const arrived: Listing[] = [];
  const all = Promise.all([...listings.values()].map(async (listing, at) => (arrived[at] = await listing)));
  while (!(await settlesWithin(all, patience))) {
    const listed = arrived.filter(Boolean);
    await askInTurn(listed, queryFor(listed));
  }
  const listed = await all;
  const query = queryFor(listed);
  const asked = await askInTurn(listed, query);
  const isLacking = (): boolean => listed.some(({ clusters }) => clusters.some(query.isLacking));
  // A project that was too slow for its turn may still answer.
  const failures = isLacking() ? await Promise.all(asked.map(({ failure }) => failure)) : [];
  return isLacking() ? failures.filter((failure) => failure !== undefined) : [];
}

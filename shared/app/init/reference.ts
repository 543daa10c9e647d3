// The pattern that picks a group's production clusters, for its `reference`.
import type { Checked } from '../../audit/run-checks.ts';
import { groupedBy } from '../../base/grouped.ts';
import { isLabelPattern, picksCluster } from '../../matrix/select.ts';
import type { Cluster } from '../../model/fleet.ts';
import { type Environment, environmentOf, labelsOf } from './naming.ts';

interface Members {
  clusters: Cluster[];
  per?: string;
  environments: ReadonlyMap<string, Environment>;
  holdsStandbys: boolean;
}

/** A copy made by hand often has production's labels. */
function unmanagedAmongManaged({ clusters, per }: Members, claims: Checked['claims']): Cluster[] {
  const isManaged = ({ id }: Cluster): boolean => Boolean(claims.get(id)?.cluster.length);
  return [...groupedBy(clusters, (cluster) => labelsOf(cluster)[per ?? '']).values()]
    .filter((part) => part.some(isManaged))
    .flatMap((part) => part.filter((cluster) => !isManaged(cluster)));
}

export function referenceFor(group: Members, claims: Checked['claims']): string | undefined {
  const { clusters, per, environments, holdsStandbys } = group;
  // What a standby stands by for need not say that it is production.
  const isProduction = ({ id }: Cluster): boolean =>
    environments.has(id) ? environments.get(id)?.stage === 'production' : holdsStandbys;
  const unfit = new Set(unmanagedAmongManaged(group, claims));
  const production = clusters.filter((cluster) => isProduction(cluster) && !unfit.has(cluster));
  const picked = (pattern: string): Cluster[] => clusters.filter((cluster) => picksCluster(pattern, cluster));
  const shared = (of: (cluster: Cluster) => Environment | undefined): string[] => {
    const [pattern, ...others] = new Set(production.map((cluster) => of(cluster)?.pattern));
    return pattern && others.length === 0 ? [pattern] : [];
  };
  const patterns = shared(({ id }) => environments.get(id));
  const exact = [...patterns, ...shared((cluster) => environmentOf(cluster))].filter(
    (pattern) => picked(pattern).length === production.length,
  );
  const only = production.length === 1 && !per ? production.map(({ id }) => id) : [];
  const partsOf = (some: Cluster[]): number => groupedBy(some, (cluster) => labelsOf(cluster)[per ?? '']).size;
  if (partsOf(production) < partsOf(clusters.filter(isProduction))) return undefined;
  return [...exact.filter(isLabelPattern), ...only, ...exact, ...patterns.filter(isLabelPattern)].find(
    (pattern) => !picked(pattern).some((cluster) => unfit.has(cluster)),
  );
}

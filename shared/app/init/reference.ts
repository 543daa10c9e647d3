// The pattern that picks a group's production clusters, for its `reference`.
import type { Checked } from '../../audit/run-checks.ts';
import { isLabelPattern, picksCluster } from '../../matrix/select.ts';
import type { Cluster } from '../../model/fleet.ts';
import { type Environment, environmentOf, partsOf } from './naming.ts';

interface Members {
  clusters: Cluster[];
  per?: string;
  environments: ReadonlyMap<string, Environment>;
  holdsStandbys: boolean;
}

/** A copy made by hand often has production's labels. */
function unmanagedAmongManaged({ clusters, per }: Members, claims: Checked['claims']): Cluster[] {
  const isManaged = ({ id }: Cluster): boolean => Boolean(claims.get(id)?.cluster.length);
  return [...partsOf(clusters, per).values()]
    .filter((part) => part.some(isManaged))
    .flatMap((part) => part.filter((cluster) => !isManaged(cluster)));
}

export function referenceFor(group: Members, claims: Checked['claims']): string | undefined {
  const { clusters, per, environments, holdsStandbys } = group;
  // What a standby stands by for need not say that it is production.
  const isProduction = ({ id }: Cluster): boolean =>
    environments.has(id) ? environments.get(id)?.stage === 'production' : holdsStandbys;
  const unmanaged = new Set(unmanagedAmongManaged(group, claims));
  const production = clusters.filter((cluster) => isProduction(cluster) && !unmanaged.has(cluster));
  // An application whose only production is unmanaged would be left with no reference, which is a finding.
  if (partsOf(production, per).size < partsOf(clusters.filter(isProduction), per).size) return undefined;

  const picked = (pattern: string): Cluster[] => clusters.filter((cluster) => picksCluster(pattern, cluster));
  const sharedPattern = (of: (cluster: Cluster) => Environment | undefined): string[] => {
    const [pattern, ...others] = new Set(production.map((cluster) => of(cluster)?.pattern));
    return pattern && others.length === 0 ? [pattern] : [];
  };
  const ofEnvironment = sharedPattern(({ id }) => environments.get(id));
  const ofNames = sharedPattern((cluster) => environmentOf(cluster));
  const exact = [...ofEnvironment, ...ofNames].filter((pattern) => picked(pattern).length === production.length);
  const soleId = production.length === 1 && !per ? production.map(({ id }) => id) : [];
  // In order of preference. The last may pick a standby too, which often has production's label.
  const candidates = [...exact.filter(isLabelPattern), ...soleId, ...exact, ...ofEnvironment.filter(isLabelPattern)];
  return candidates.find((pattern) => !picked(pattern).some((cluster) => unmanaged.has(cluster)));
}

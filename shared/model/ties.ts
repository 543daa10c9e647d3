import type { Finding, Shown } from './finding.ts';

export interface TieSide {
  value: Shown;
  clusters: string[];
}

/** Its own cluster, or those of its tie. */
export function clustersIn(finding: Finding): string[] {
  return finding.cluster === null ? sidesOfTie(finding).flatMap(({ clusters }) => clusters) : [finding.cluster];
}

/** Where peers differ and no value has a majority, each value with its clusters. For any other finding, nothing. */
export function sidesOfTie({ kind, cluster, peers }: Pick<Finding, 'cluster' | 'peers'> & { kind: string }): TieSide[] {
  return kind === 'divergence' && cluster === null && Array.isArray(peers) ? (peers as unknown as TieSide[]) : [];
}

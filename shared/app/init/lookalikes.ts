// Finds clusters that look as if they were meant to match, though no label or name says so.
import { baseName } from '../../gke/generated-names.ts';
import type { Cluster, Compute } from '../../model/fleet.ts';
import { byBaseName } from '../../parity/peer-sets.ts';
import { type Pair, poolPairs, rowsOf } from '../../parity/side-by-side.ts';
import { layoutOf } from './naming.ts';

/** Lookalikes differ in no more attributes than this, for the cluster and for each pool that they share. */
const DIFFERENCES_ALLOWED = { cluster: 2, pool: 5 };

function isRenamed([a, b]: Pair): boolean {
  return a !== undefined && b !== undefined && byBaseName([{ place: a }, { place: b }]).size > 1;
}

function wordsOf({ project, name }: Cluster): string[] {
  return `${project}-${name}`.split('-').slice(1);
}

/** Infinite for clusters that have too little in common. */
function distance(a: Cluster, b: Cluster, compute: Compute): number {
  if (a.values.enable_autopilot !== b.values.enable_autopilot) return Infinity;
  const pairs = poolPairs(a, b, compute);
  const shared = pairs.filter(([left, right]) => left && right);
  // Pools with different names count as the same pool only if the clusters' names are alike.
  const areKin =
    shared.some((pair) => !isRenamed(pair)) ||
    pairs.length === 0 ||
    wordsOf(a).some((word) => wordsOf(b).includes(word));
  if (!areKin || 2 * shared.length < pairs.length) return Infinity;
  const places: Pair[] = [
    [
      { cluster: a, compute },
      { cluster: b, compute },
    ],
    ...shared,
  ];
  const differing = places
    .flatMap(([left, right]) => (left && right ? rowsOf(left, right) : []))
    .filter(({ differs }) => differs);
  const total = differing.length + pairs.length - shared.length;
  return total <= DIFFERENCES_ALLOWED.cluster + DIFFERENCES_ALLOWED.pool * shared.length ? total : Infinity;
}

/** A cluster is set beside this many groups at most, so that the work grows in step with the fleet. */
const MOST_GROUPS_TRIED = 6;

/** Every cluster is in one list, perhaps alone. */
export function lookalikes(clusters: Cluster[], compute: Compute): Cluster[][] {
  const groups: [Cluster, ...Cluster[]][] = [];
  const byClue = new Map<string, typeof groups>();
  for (const cluster of clusters) {
    const clues = [...layoutOf(cluster).map((name) => `pool ${name}`), ...wordsOf(cluster)];
    const candidates = [...new Set(clues.flatMap((clue) => byClue.get(clue) ?? []))].slice(0, MOST_GROUPS_TRIED);
    const [nearest] = candidates
      .map((group) => ({ group, away: distance(group[0], cluster, compute) }))
      .filter(({ away }) => away < Infinity)
      .sort((a, b) => a.away - b.away);
    if (nearest) {
      nearest.group.push(cluster);
      continue;
    }
    const group: [Cluster] = [cluster];
    groups.push(group);
    for (const clue of clues) byClue.set(clue, [...(byClue.get(clue) ?? []), group].slice(0, MOST_GROUPS_TRIED));
  }
  return groups;
}

/** Base names that are one pool under several names. */
export function renamedPools([first, ...others]: Cluster[], compute: Compute): string[] {
  const renamed = others.flatMap((other) =>
    poolPairs(first as Cluster, other, compute)
      .filter(isRenamed)
      .flat(),
  );
  return [...new Set(renamed.map((place) => baseName(place?.pool?.name ?? '')))];
}

// Finds clusters that look as if they were meant to match, though no label or name says so.
import type { Cluster, Snapshot } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import { type Pair, sideBySide } from '../../parity/side-by-side.ts';
import { layoutOf } from './naming.ts';

export interface Seen {
  snapshot: Snapshot;
  now: number;
}

/** Lookalikes differ in no more attributes than this, for the cluster and for each pool that they share. */
const DIFFERENCES_ALLOWED = { cluster: 2, pool: 5 };

function wordsOf({ project, name }: Cluster): string[] {
  return `${project}-${name}`.split('-').slice(1);
}

/** Infinite for clusters that have too little in common. */
function distance(a: Cluster, b: Cluster, { snapshot, now }: Seen): number {
  if (a.values.enable_autopilot !== b.values.enable_autopilot) return Infinity;
  const [ofClusters, ...pairs] = sideBySide(snapshot, [a, b], now) as [Pair, ...Pair[]];
  const shared = pairs.filter(({ places }) => !places.includes(undefined));
  // Pools with different names count as the same pool only if the clusters' names are alike.
  const areKin =
    shared.some(({ isRenamed }) => !isRenamed) ||
    pairs.length === 0 ||
    wordsOf(a).some((word) => wordsOf(b).includes(word));
  if (!areKin || 2 * shared.length < pairs.length) return Infinity;
  const differing = [ofClusters, ...shared].flatMap(({ lines }) => lines()).filter(({ differs }) => differs);
  const total = differing.length + pairs.length - shared.length;
  return total <= DIFFERENCES_ALLOWED.cluster + DIFFERENCES_ALLOWED.pool * shared.length ? total : Infinity;
}

/** A cluster is set beside this many groups at most, so that the work grows in step with the fleet. */
const MOST_GROUPS_TRIED = 6;

/** Every cluster is in one list, perhaps alone. */
export function lookalikes(clusters: Cluster[], seen: Seen): Cluster[][] {
  const groups: [Cluster, ...Cluster[]][] = [];
  const byClue = new Map<string, typeof groups>();
  for (const cluster of clusters) {
    const clues = [...layoutOf(cluster).map((name) => `pool ${name}`), ...wordsOf(cluster)];
    const candidates = [...new Set(clues.flatMap((clue) => byClue.get(clue) ?? []))].slice(0, MOST_GROUPS_TRIED);
    const [nearest] = candidates
      .map((group) => ({ group, away: distance(group[0], cluster, seen) }))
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
export function renamedPools([first, ...others]: Cluster[], { snapshot, now }: Seen): string[] {
  const pairs = others.flatMap((other) => sideBySide(snapshot, [first as Cluster, other], now));
  const renamed = pairs.flatMap(({ isRenamed, places }) => (isRenamed ? places : []));
  return [...new Set(renamed.map((place) => baseName(place?.pool?.name ?? '')))];
}

// Where a role has several kinds of pool in each cluster, an attribute has several values that pass. A pool could then
// pass with the machine of one kind and the disk of another, so its values are also judged together.
import type { Attribute } from '../../attributes/types.ts';
import { groupedBy } from '../../base/grouped.ts';
import { clusterCount, type Peer, type PeerSet } from '../../parity/peer-sets.ts';
import { agree, type Vote } from './value-groups.ts';

/** An attribute in which any of several values passes. */
export interface Choice {
  attribute: Attribute;
  standards: Vote[];
  /** The votes that passed. */
  votes: Vote[];
}

/** Pools that have the same standard in every choice. */
interface PoolKind {
  peers: Peer[];
  /** Those of them that set the standard: the references' pools, or all if there is no reference. */
  voters: Peer[];
  /** For each choice, the position of that standard, or `NONE` if the pool is excused from it or already differs in it. */
  picks: number[];
}

export interface Mismatch {
  attribute: Attribute;
  vote: Vote;
  closest: Vote;
}

const NONE = -1;

/** The positions of the choices in which two kinds differ. */
function choicesBetween(a: PoolKind, b: PoolKind): number[] {
  return a.picks.flatMap((pick, at) => (pick === b.picks[at] || pick === NONE || b.picks[at] === NONE ? [] : at));
}

/** The kinds that most of the voting clusters have. A cluster that was not read may have any kind. */
function usualAmong(kinds: PoolKind[], unread: number): PoolKind[] {
  const clustersWith = (some: PoolKind[]): number => clusterCount(some.flatMap(({ voters }) => voters));
  const all = clustersWith(kinds) + unread;
  return kinds.filter(
    (kind) => 2 * (clustersWith(kinds.filter((other) => choicesBetween(kind, other).length === 0)) + unread) > all,
  );
}

/** How each pool of an unusual kind differs from the closest kind in another cluster, a usual one if there is any. */
export function mismatchesOfMixedPools({ peers, unread }: PeerSet, choices: Choice[]): Mismatch[] {
  if (choices.length < 2) return [];
  const voteOf = choices.map(({ votes }) => new Map(votes.map((vote) => [vote.peer, vote])));
  const picksOf = (peer: Peer): number[] =>
    choices.map(({ attribute, standards }, at) => {
      const vote = voteOf[at]?.get(peer);
      return vote ? standards.findIndex((standard) => agree(attribute, vote, standard)) : NONE;
    });
  const hasReference = peers.some(({ isReference }) => isReference);
  const kinds = [...groupedBy(peers, (peer) => picksOf(peer).join()).values()].map(
    (same): PoolKind => ({
      peers: same,
      voters: same.filter(({ isReference }) => isReference === hasReference),
      picks: picksOf(same[0] as Peer),
    }),
  );
  const usual = usualAmong(kinds, hasReference ? 0 : unread);

  return kinds
    .filter((kind) => !usual.includes(kind))
    .flatMap((kind) => {
      const byDistance = (usual.length > 0 ? usual : kinds)
        .map((other) => ({ other, differing: choicesBetween(kind, other) }))
        .filter(({ differing }) => differing.length > 0)
        .sort((a, b) => a.differing.length - b.differing.length);
      return kind.peers
        .filter(({ judged }) => judged)
        .flatMap((peer) => {
          const isElsewhere = ({ place }: Peer): boolean => place.cluster !== peer.place.cluster;
          const nearest = byDistance.find(({ other }) => other.voters.some(isElsewhere));
          const counterpart = nearest?.other.voters.find(isElsewhere) as Peer;
          return (nearest?.differing ?? []).map((at) => ({
            attribute: (choices[at] as Choice).attribute,
            vote: voteOf[at]?.get(peer) as Vote,
            closest: voteOf[at]?.get(counterpart) as Vote,
          }));
        });
    });
}

// Which value is right among peers that disagree: the reference's, or the majority's.
import { shortName } from '../../attributes/catalogue.ts';
import { differingKeys } from '../../attributes/compare.ts';
import { shown, shownBlock } from '../../attributes/shown.ts';
import type { Attribute } from '../../attributes/types.ts';
import { valueText } from '../../attributes/value-text.ts';
import type { Facts } from '../../audit/check.ts';
import { at } from '../../audit/result.ts';
import { counted, listed } from '../../base/text.ts';
import { windowInPlaceOf } from '../../gke/maintenance-windows.ts';
import type { Draft } from '../../model/finding.ts';
import { type Resource, resourceOf, UNKNOWN, type Value } from '../../model/fleet.ts';
import { breaksState, readRecorded } from '../../ownership/drift.ts';
import { clusterCount, type PeerSet } from '../../parity/peer-sets.ts';
import { waivedHere } from '../../waivers/matching.ts';
import { withDigests } from '../../waivers/pins.ts';
import {
  isOneMinorApart,
  keysBetween,
  type ValueGroup,
  valueGroupsOf,
  type Vote,
  withoutKeys,
} from './value-groups.ts';

export interface PeerFacts extends Facts {
  /** The attributes in which each cluster or pool breaks an `expect`. */
  breaksMatrix: ReadonlyMap<Resource, Attribute[]>;
}

export interface Standard {
  /** The values that pass. Empty if no value is the standard. */
  votes: Vote[];
  /** The start of a sentence, such as "3 peers have". */
  whose: string;
  /** The group's finding, if its values are split with no majority. */
  tie?: Draft<'divergence'>;
}

/**
 * The part of a value that cannot be the standard, because it breaks the matrix, has drifted or is waived: all of it, or
 * some keys of its map. A value with no flaw has an empty list.
 */
type Flaw = 'all' | string[];

function together(flaws: Flaw[]): Flaw {
  return flaws.includes('all') ? 'all' : (flaws.flat() as string[]);
}

function againstMatrix({ breaksMatrix }: PeerFacts, { peer }: Vote, attribute: Attribute): Flaw {
  const broken = breaksMatrix.get(resourceOf(peer.place)) ?? [];
  return together(
    broken.map(({ path, entry }) => (path === attribute.path ? 'all' : entry?.of === attribute ? [entry.key] : [])),
  );
}

function againstState({ owners }: PeerFacts, { peer: { place }, value, rollout }: Vote, attribute: Attribute): Flaw {
  const owned = owners.get(resourceOf(place));
  // A rollout's values are right for peers, however a cluster came by them.
  if ((rollout !== undefined && attribute.type !== 'map') || !breaksState(place, attribute, owned)) return [];
  return attribute.type === 'map' ? differingKeys(attribute, value, owned?.record.values[attribute.path]) : 'all';
}

function flawOf(facts: PeerFacts, vote: Vote, attribute: Attribute): Flaw {
  const waived = waivedHere(facts, { ...at(vote.peer.place), ...vote.peer.origin }, attribute, vote.value);
  return together([againstMatrix(facts, vote, attribute), againstState(facts, vote, attribute), waived]);
}

function byReference(facts: PeerFacts, attribute: Attribute, references: Vote[]): Standard {
  const votes = references
    .filter((vote) => againstMatrix(facts, vote, attribute).length === 0)
    .flatMap((vote): Vote[] => {
      if (againstState(facts, vote, attribute).length === 0) return [vote];
      // If the reference was changed by hand, the value in its state is the standard.
      const recorded = readRecorded(vote.peer.place, attribute, facts.owners.get(resourceOf(vote.peer.place)));
      // A state cannot tell a setting that is off from one that is left out.
      return recorded === UNKNOWN || (attribute.inEffect && recorded === undefined)
        ? []
        : [{ ...vote, value: recorded }];
    });
  return { votes, whose: `the reference ${(votes[0] ?? references[0])?.peer.place.cluster.name} has` };
}

/** A tie between on and off stands for the block's settings too, so a waiver must pin them. */
function blocksOf(attribute: Attribute, valueGroups: ValueGroup[]): Value {
  const blocks = valueGroups.flatMap(({ votes }) =>
    votes.map(({ peer }) => shownBlock(attribute, resourceOf(peer.place))),
  );
  return [...new Map(blocks.map((block) => [JSON.stringify(block), (block ?? false) as Value])).values()].map(
    (block) => withDigests(block) ?? block,
  );
}

/** A tie with a window in another form stands for that window too, so a waiver must pin it. */
function windowsOf({ path }: Attribute, valueGroups: ValueGroup[]): Value | undefined {
  const votes = valueGroups.flatMap((group) => group.votes);
  const others = votes.map(({ peer }) => windowInPlaceOf(path, peer.place.cluster.values));
  if (!others.some(Boolean)) return undefined;
  const values = votes.map(({ value }, index) => others[index] ?? value ?? '');
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

function noMajority(
  { label, peers }: PeerSet,
  attribute: Attribute,
  valueGroups: [ValueGroup, ...ValueGroup[]],
): Draft<'divergence'> {
  const [first, ...others] = valueGroups;
  const { origin, comparison } = first.standard.peer;
  const sides = valueGroups.map(({ standard, votes }) => ({
    value: shown(attribute, standard.value),
    clusters: [...new Set(votes.map(({ peer }) => peer.place.cluster.id))],
  }));
  const keys =
    attribute.type === 'map'
      ? [...new Set(others.flatMap(({ standard }) => keysBetween(attribute, standard, first.standard) ?? []))]
      : undefined;
  const described = sides.slice(0, 4).map(({ value, clusters }) => `${valueText(value, keys)} in ${listed(clusters)}`);
  const isSmallSkew = valueGroups.every((a) =>
    valueGroups.every((b) => isOneMinorApart(attribute, a.standard, b.standard)),
  );
  const isNote = comparison.all && (attribute.noteBetweenPeers || isSmallSkew);
  return {
    severity: isNote ? 'info' : (origin.severity ?? attribute.severity),
    against: ['peers'],
    group: origin.group,
    role: origin.role,
    attribute: attribute.path,
    subject: label,
    peers: sides as never,
    live_digests: attribute.switchedBy
      ? blocksOf(attribute, valueGroups)
      : (windowsOf(attribute, valueGroups) ?? withDigests(valueGroups.map(({ standard }) => standard.value ?? ''))),
    keys,
    message: `${shortName(attribute.path)}${label ? ` of ${label}` : ''} has no majority: ${described.join('; ')}${sides.length > 4 ? '; and more' : ''}.`,
    advice: peers.some(({ isReference }) => isReference)
      ? 'The reference does not settle this. Make them match, say which is right with an `expect`, or list the attribute under `except`.'
      : 'Make them match, name a `reference` or an `expect` to say which is right, or list the attribute under `except`.',
  };
}

function byMajority(peerSet: PeerSet, attribute: Attribute, eligible: Vote[]): Standard {
  const valueGroups = valueGroupsOf(attribute, eligible);
  const [first, ...others] = valueGroups;
  const clusters = clusterCount(eligible.map(({ peer }) => peer));
  // If a role has several pools in each cluster, several values can each be in most clusters, and all of them pass.
  const inMost = valueGroups.filter((each) => 2 * each.clusters > clusters + peerSet.unread);
  const leads = first && first.clusters - (others[0]?.clusters ?? 0) > peerSet.unread;
  const winners = inMost.length === 0 && leads ? [first] : inMost;
  const count = winners[0]?.clusters ?? 0;
  return {
    votes: winners.map(({ standard }) => standard),
    whose: `${counted(count, 'peer')} ${count === 1 ? 'has' : 'have'}`,
    tie: winners.length === 0 && first ? noMajority(peerSet, attribute, [first, ...others]) : undefined,
  };
}

/** The standard, and the votes to compare with it. Keys that are flawed in every map are left out of both. */
export function standardFor(
  facts: PeerFacts,
  peerSet: PeerSet,
  attribute: Attribute,
  votes: Vote[],
): [Standard, Vote[]] {
  const isReference = ({ peer }: Vote): boolean => peer.isReference;
  const ofReference = byReference(facts, attribute, votes.filter(isReference));
  if (clusterCount(ofReference.votes.map(({ peer }) => peer)) > 1) {
    // Several references are a standard by their majority, among those that were read.
    const standard = byMajority({ ...peerSet, unread: 0 }, attribute, ofReference.votes);
    return [{ ...standard, whose: standard.whose.replace('peer', 'reference') }, votes];
  }
  if (ofReference.votes.length > 0) return [ofReference, votes];

  const flaws = new Map(votes.map((vote) => [vote, flawOf(facts, vote, attribute)]));
  const flawless = votes.filter((vote) => flaws.get(vote)?.length === 0);
  const keys = new Set([...flaws.values()].flatMap((flaw) => (flaw === 'all' ? [] : flaw)));
  const isReferenceUsable = votes.some((vote) => isReference(vote) && flaws.get(vote) !== 'all');
  if (keys.size === 0 || (flawless.length > 0 && !isReferenceUsable))
    return [byMajority(peerSet, attribute, flawless), votes];

  // A flaw in one key of every map must not excuse all the other keys.
  const trimmed = votes.map((vote) => ({ ...vote, value: withoutKeys(vote.value, keys) }));
  const usable = trimmed.filter((_vote, index) => flaws.get(votes[index] as Vote) !== 'all');
  const standard = isReferenceUsable
    ? { ...ofReference, votes: usable.filter(isReference) }
    : byMajority(peerSet, attribute, usable);
  return [standard, trimmed];
}

// Groups peers by equal values, in time that grows with their number and not with its square.
import { alike, betweenPeers, differingKeys, withoutOwnNames } from '../../attributes/compare.ts';
import type { Attribute } from '../../attributes/types.ts';
import { groupedBy } from '../../base/grouped.ts';
import { rawText } from '../../base/json.ts';
import { minorSkew } from '../../gke/versions.ts';
import type { Value } from '../../model/fleet.ts';
import type { Peer } from '../../parity/peer-sets.ts';

/** The value that one peer has. */
export interface Vote {
  peer: Peer;
  value: Value | undefined;
  /** Set if `value` is the one that the peer will have after this rollout. */
  rollout?: string;
}

/** Peers whose values are equal. */
export interface ValueGroup {
  /** The vote that stands for them all. */
  standard: Vote;
  votes: Vote[];
  clusters: number;
}

/** A value is tried against this many of the largest groups. A smaller one could not be the majority anyway. */
const MOST_GROUPS_TRIED = 16;

export function withoutKeys(value: Value | undefined, keys: ReadonlySet<string>): Value | undefined {
  return keys.size > 0 && value ? Object.fromEntries(Object.entries(value).filter(([key]) => !keys.has(key))) : value;
}

function exceptedKeys(path: string, { peer }: Vote): string[] {
  return peer.comparison.exceptKeys.get(path) ?? [];
}

/** The two values without the keys that either may differ in. */
function comparable({ path }: Attribute, a: Vote, b: Vote): [Value | undefined, Value | undefined] {
  if (a.peer.comparison.exceptKeys.size + b.peer.comparison.exceptKeys.size === 0) return [a.value, b.value];
  const keys = new Set([...exceptedKeys(path, a), ...exceptedKeys(path, b)]);
  return [withoutKeys(a.value, keys), withoutKeys(b.value, keys)];
}

export function agree(attribute: Attribute, a: Vote, b: Vote): boolean {
  if (a.value === b.value) return true;
  const [left, right] = comparable(attribute, a, b);
  return alike(attribute, left, right, betweenPeers(a.peer.place, b.peer.place));
}

export function keysBetween(attribute: Attribute, a: Vote, b: Vote): string[] | undefined {
  if (attribute.type !== 'map') return undefined;
  return differingKeys(attribute, ...comparable(attribute, a, b), betweenPeers(a.peer.place, b.peer.place));
}

export function isOneMinorApart({ path }: Attribute, a: Vote, b: Vote): boolean {
  return path === 'minor_version' && minorSkew(rawText(a.value), rawText(b.value)) <= 1;
}

/** The value as text with own names masked, so that most equal values have the same text. */
function anonymousForm(attribute: Attribute, vote: Vote): string {
  const value = withoutKeys(vote.value, new Set(exceptedKeys(attribute.path, vote)));
  return JSON.stringify(withoutOwnNames(attribute, value, vote.peer.place) ?? null);
}

function byForm(attribute: Attribute, votes: Vote[]): Vote[][] {
  return [...groupedBy(votes, (vote) => anonymousForm(attribute, vote)).values()].sort((a, b) => b.length - a.length);
}

/** One vote for each of the most usual ways in which the value is written. */
export function distinctVotes(attribute: Attribute, votes: Vote[]): Vote[] {
  return byForm(attribute, votes)
    .slice(0, MOST_GROUPS_TRIED)
    .flatMap((same) => same.slice(0, 1));
}

/** Largest first. */
export function valueGroupsOf(attribute: Attribute, votes: Vote[]): ValueGroup[] {
  const groups: Omit<ValueGroup, 'clusters'>[] = [];
  for (const same of byForm(attribute, votes)) {
    const standard = same[0] as Vote;
    const group = groups.slice(0, MOST_GROUPS_TRIED).find((each) => agree(attribute, standard, each.standard));
    if (group) for (const vote of same) group.votes.push(vote);
    else groups.push({ standard, votes: same });
  }
  return groups
    .map((group) => ({ ...group, clusters: new Set(group.votes.map(({ peer }) => peer.place.cluster)).size }))
    .sort((a, b) => b.clusters - a.clusters);
}

// The rules that reach each cluster and pool, for code that starts from a finding and not from a group.
import type { Expectation } from '../matrix/types.ts';
import { type Place, type Resource, resourceOf, type Values } from '../model/fleet.ts';
import type { Peer, PeerSet } from '../parity/peer-sets.ts';
import type { Facts } from './check.ts';

export interface RulesOn {
  /** Each with the places that `reference` stands for. */
  expectations: (Expectation & { references: Place[]; beside?: Values })[];
  peerSets: { peerSet: PeerSet; self: Peer }[];
}

/** Indexes only `wanted`, so that an audit with few findings does little work. */
export function rulesOn({ groups, expectations }: Facts, wanted: Iterable<Resource>): Map<Resource, RulesOn> {
  const index = new Map<Resource, RulesOn>();
  for (const resource of wanted) index.set(resource, { expectations: [], peerSets: [] });
  if (index.size === 0) return index;
  for (const each of expectations)
    index.get(resourceOf(each.place))?.expectations.push({ ...each, references: each.references ?? [] });
  for (const { peerSets } of groups) {
    for (const peerSet of peerSets)
      for (const self of peerSet.peers) index.get(resourceOf(self.place))?.peerSets.push({ peerSet, self });
  }
  return index;
}

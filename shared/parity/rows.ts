// The table's rows. A group's clusters are one, and its pools are put in rows by one matching.
import { anonymous } from '../attributes/own-names.ts';
import { groupedBy } from '../base/grouped.ts';
import { baseName } from '../model/generated-names.ts';
import { byText } from '../model/ids.ts';
import { Generations } from './generations.ts';
import { type Membership, nameWithoutRole } from './members.ts';
import { type Distance, distanceAmong, paired } from './pairing.ts';
import { clusterCount, type Peer, peerMaker, type Row } from './peers.ts';
import type { Rollouts } from './rollouts.ts';

export interface AuditedGroup extends Membership {
  rows: [clusters: Row, ...pools: Row[]];
}

function baseOf({ place }: Peer): string {
  return baseName(place.pool?.name ?? '');
}

function maskedOf(peer: Peer): string {
  return anonymous(baseOf(peer), { ...peer.place, pool: { ...peer.place.pool, name: '' } });
}

function inOrder(a: Peer, b: Peer): number {
  return (
    Number(b.member.isReference) - Number(a.member.isReference) ||
    byText(a.place.cluster.id, b.place.cluster.id) ||
    byText(a.place.pool?.name ?? '', b.place.pool?.name ?? '')
  );
}

function sorted(sets: Peer[][]): Peer[][] {
  return sets.map((set) => set.sort(inOrder)).sort(([a], [b]) => inOrder(a as Peer, b as Peer));
}

/** Pairs by the base name, and then by the name with own names masked. Where a cluster has two of a name, settings decide. */
function byName(peers: Peer[], clusters: number, distance: Distance): Peer[][] {
  const ofBaseName = (same: Peer[]): Peer[][] =>
    clusterCount(same) === same.length
      ? [same]
      : paired([...groupedBy(same, ({ place }) => place.pool?.name).values()], distance);
  const maskedName = (set: Peer[]): unknown => {
    if (set.length === clusters) return set;
    const own = set.find((peer) => maskedOf(peer) !== baseOf(peer));
    return own ? maskedOf(own) : set;
  };
  const sets = sorted([...groupedBy(peers, baseOf).values()].flatMap(ofBaseName));
  return [...groupedBy(sets, maskedName).values()].flatMap((same) => paired(same, distance));
}

/** The pools of one role, or those of none. */
function matched(rollouts: Rollouts, peers: Peer[], clusters: number, isRole: boolean): Peer[][] {
  if (isRole && clusterCount(peers) === peers.length) return peers.length > 0 ? [peers] : [];
  const distance = distanceAmong(rollouts, peers);
  const generations = new Generations(rollouts, peers);
  const sets = byName(peers, clusters, distance).flatMap((set) => {
    const loose = new Set(
      set.length < clusters ? set.filter((peer) => generations.isBesideOld(peer, set, distance)) : [],
    );
    return [set.filter((peer) => !loose.has(peer)), ...[...loose].map((peer) => [peer])].filter(([first]) => first);
  });
  // Outside a role, two names are one pool only if a rollout has built the one in place of the other.
  const mayPair = (set: Peer[]): boolean =>
    set.length < clusters && (isRole || set.some((peer) => generations.isInRollout(peer)));
  const apart: Distance = (a, b) =>
    isRole || generations.areOldAndNew(a, b) || baseOf(a) === baseOf(b) || maskedOf(a) === maskedOf(b)
      ? distance(a, b)
      : Infinity;
  const rows = [...sets.filter((set) => !mayPair(set)), ...paired(sorted(sets.filter(mayPair)), apart)];
  return sorted(generations.folded(rows, clusters, distance));
}

/** The name that the pools share, with own names masked if they have to be. */
function sharedName(peers: Peer[]): string {
  const [first] = peers as [Peer];
  const other = peers.find((peer) => baseOf(peer) !== baseOf(first));
  return other && maskedOf(other) === maskedOf(first) ? maskedOf(first) : baseOf(first);
}

function namesOf(rows: Peer[][]): string[] {
  const uses = new Map<string, number>();
  return rows.map(sharedName).map((name) => {
    const count = (uses.get(name) ?? 0) + 1;
    uses.set(name, count);
    return count > 1 ? `${name} (${count})` : name;
  });
}

/** What the cluster's `pools` shows for this pool. */
export function poolNameIn({ role, name }: Row, peer: Peer): string {
  if (role === undefined) return nameWithoutRole(baseOf(peer), peer.member.roles);
  return name === role ? role : `${role}/${baseOf(peer)}`;
}

export function withRows(rollouts: Rollouts, membership: Membership): AuditedGroup {
  const { members, references, group } = membership;
  const peerOf = peerMaker(membership);
  const rowFor = (peers: Peer[], role?: string): Row => {
    const unsure = role === undefined ? [] : members.filter(({ roles }) => roles.get(role)?.uncertain);
    const hasNoReference = group.reference !== undefined && references.length === 0 && membership.unread > 0;
    const isReferenceUnread = hasNoReference || unsure.some(({ isReference }) => isReference);
    return { role, peers, unread: membership.unread + unsure.length, isReferenceUnread };
  };
  const rowsOf = (role?: string): Row[] => {
    const peers = members.flatMap((member) =>
      (role === undefined ? member.others : (member.roles.get(role)?.places ?? [])).map((place) =>
        peerOf(member, place, role),
      ),
    );
    const rows = matched(rollouts, peers.sort(inOrder), clusterCount(peers), role !== undefined);
    return namesOf(rows).map((name, at) => ({
      ...rowFor(rows[at] as Peer[], role),
      label: role ?? name,
      name: role === undefined ? name : rows.length > 1 ? `${role}/${name}` : role,
    }));
  };
  const clusters = rowFor(members.map((member) => peerOf(member, member.place)).sort(inOrder));
  return { ...membership, rows: [clusters, ...[...Object.keys(group.pools ?? {}), undefined].flatMap(rowsOf)] };
}

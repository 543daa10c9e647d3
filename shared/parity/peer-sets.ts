// Which clusters and pools are compared with each other, and in what.
import { CATALOGUE } from '../attributes/catalogue.ts';
import { anonymous } from '../attributes/own-names.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { baseName } from '../gke/generated-names.ts';
import type { Role, Rules } from '../matrix/types.ts';
import type { Place } from '../model/fleet.ts';
import { type Member, type Membership, type Origin, originOf } from './members.ts';
import { counterparts } from './namesakes.ts';

/** The attributes in which a peer must match the others. */
export interface Comparison {
  attributes: Map<string, Attribute>;
  /** Keys that may differ, by the path of their map. */
  exceptKeys: Map<string, string[]>;
  /** It comes from `same: all`, and not from a list. */
  all: boolean;
}

export interface Peer {
  place: Place;
  comparison: Comparison;
  origin: Origin;
  isReference: boolean;
  /** The roles of its group. */
  roles: Record<string, Role>;
  /** False if it only counts towards the majority here, and gets its findings in another peer set. */
  judged: boolean;
}

/** Clusters, or pools of one role or base name, that should match. */
export interface PeerSet {
  /** The role or base name; none for clusters. */
  label?: string;
  peers: Peer[];
  /** How many clusters may have peers that were not seen. */
  unread: number;
  /** The group has a reference, and it is unread, absent or without this role. */
  lacksReference: boolean;
}

/** A pool's totals come from its limits if it is autoscaled, and from its node count if it is not. */
function followsFrom({ derived }: Attribute, path: string, isAutoscaled: boolean): boolean {
  if (!derived?.from.includes(path) || path === 'node_locations') return false;
  if (!derived.from.includes('autoscaling')) return true;
  return isAutoscaled ? path !== 'node_count' : !path.startsWith('autoscaling.');
}

/**
 * An exception for a setting is one for what follows from it too, such as the total for a per-zone limit. Without
 * `isAutoscaled`, it must hold for both kinds of pool.
 */
export function isExcepted(attribute: Attribute, except: Attribute[], isAutoscaled?: boolean): boolean {
  if (isAutoscaled === undefined) return isExcepted(attribute, except, true) && isExcepted(attribute, except, false);
  return except.some(
    ({ level, path }) =>
      level === attribute.level && (path === attribute.path || followsFrom(attribute, path, isAutoscaled)),
  );
}

function comparisonOf(level: Level, same: Rules['same'], except: Attribute[], isAutoscaled: boolean): Comparison {
  const all = same === 'all';
  const wanted = all ? CATALOGUE[level].attributes.filter(({ betweenPeers }) => betweenPeers) : (same ?? []);
  const exceptKeys = new Map<string, string[]>();
  for (const { entry } of except) {
    if (entry?.of.level === level) exceptKeys.set(entry.of.path, [...(exceptKeys.get(entry.of.path) ?? []), entry.key]);
  }
  const kept = wanted.filter((attribute) => !isExcepted(attribute, except, isAutoscaled));
  return { attributes: new Map(kept.map((attribute) => [attribute.path, attribute])), exceptKeys, all };
}

/** Makes each distinct comparison once, since most members have the same rules. */
function comparisons(): (place: Place, group: Rules, role?: Rules) => Comparison {
  const made = new Map<string, Comparison>();
  return ({ pool }, group, role) => {
    const level = pool ? 'pool' : 'cluster';
    const isAutoscaled = Boolean(pool?.values.autoscaling);
    // A set in a group's `same`, such as `machines`, has attributes of pools too.
    const same = role?.same ?? (group.same === 'all' ? 'all' : group.same?.filter((each) => each.level === level));
    const except = [...(group.except ?? []), ...(role?.except ?? [])];
    const paths = (list: Attribute[] = []): string => list.map((attribute) => attribute.level + attribute.path).join();
    const key = `${level} ${isAutoscaled} ${same === 'all' ? same : paths(same)} ${paths(except)}`;
    const comparison = made.get(key) ?? comparisonOf(level, same, except, isAutoscaled);
    made.set(key, comparison);
    return comparison;
  };
}

export function clusterCount(peers: Peer[]): number {
  return new Set(peers.map(({ place }) => place.cluster)).size;
}

/** Pools by base name. Pools named after their own clusters, such as web-pool and db-pool, go together. */
export function byBaseName<Item extends { place: Place }>(items: Item[]): Map<string, Item[]> {
  const baseOf = ({ place }: Item): string => place.replaces ?? baseName(place.pool?.name ?? '');
  const plain = groupedBy(items, baseOf);
  const isShared = (item: Item): boolean =>
    plain.get(baseOf(item))?.some(({ place }) => place.cluster !== item.place.cluster) ?? false;
  const masked = (item: Item): string =>
    anonymous(baseOf(item), { cluster: item.place.cluster, variesBy: item.place.variesBy });
  const alone = new Set(items.filter((item) => !isShared(item)).map(masked));
  const byName =
    alone.size === 0 ? plain : groupedBy(items, (item) => (alone.has(masked(item)) ? masked(item) : baseOf(item)));
  return new Map(
    [...byName].flatMap(([name, namesakes]) =>
      counterparts(namesakes).map((set, at): [string, Item[]] => [at === 0 ? name : `${name} (${at + 1})`, set]),
    ),
  );
}

/** If a role has the same set of pools in every cluster, compare pools that share a name. */
function splitRole(peers: Peer[]): Peer[][] {
  const clusters = clusterCount(peers);
  if (peers.length === clusters) return [peers];
  const everywhere = [...byBaseName(peers).values()].filter((named) => clusterCount(named) === clusters);
  if (everywhere.length < 2) return [peers];
  const paired = new Set(everywhere.flat());
  const rest = peers.map((peer) => ({ ...peer, judged: !paired.has(peer) }));
  return paired.size === peers.length ? everywhere : [...everywhere, rest];
}

export function peerSetsOf(membership: Membership): PeerSet[] {
  const { members, references, unread, group } = membership;
  const comparison = comparisons();
  const peerOf = (member: Member, place: Place, role?: string): Peer => ({
    place,
    comparison: comparison(place, member.rules, role === undefined ? undefined : member.roles.get(role)?.rules),
    origin: originOf(membership, member, role),
    isReference: member.isReference,
    roles: group.pools ?? {},
    judged: true,
  });
  const lacksReference = group.reference !== undefined && references.length === 0;

  const ofRoles = Object.keys(group.pools ?? {}).flatMap((role): PeerSet[] => {
    const peers = members.flatMap((member) =>
      (member.roles.get(role)?.places ?? []).map((place) => peerOf(member, place, role)),
    );
    const inReferences = references.flatMap(({ roles }) => roles.get(role) ?? []);
    const isUnfilled =
      inReferences.every(({ places }) => places.length === 0) && inReferences.some(({ rules }) => !rules.optional);
    const doubts = {
      unread: unread + members.filter(({ roles }) => roles.get(role)?.uncertain).length,
      lacksReference: lacksReference || isUnfilled,
    };
    return splitRole(peers).map((part) => ({ label: role, peers: part, ...doubts }));
  });
  const others = byBaseName(members.flatMap((member) => member.others.map((place) => peerOf(member, place))));
  return [
    { peers: members.map((member) => peerOf(member, member.place)), unread, lacksReference },
    ...ofRoles,
    ...[...others].map(([label, peers]) => ({ label, peers, unread, lacksReference })),
  ];
}

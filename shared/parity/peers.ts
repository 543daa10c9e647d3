// A peer is a cluster or a pool, with the attributes in which its rules hold it to the others.
import { CATALOGUE, isBetweenPeers, POOLS } from '../attributes/catalogue.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import type { Rules } from '../matrix/schema.ts';
import type { RuleRef } from '../matrix/types.ts';
import type { Cluster, Place } from '../model/fleet.ts';
import { type Member, type Membership, type Origin, originOf } from './members.ts';

export interface Comparison {
  attributes: Map<string, Attribute>;
  /** The rule that lets each attribute, or key of a map, differ. By path. */
  exceptions: Map<string, RuleRef | undefined>;
  same: Rules['same'];
  /** Where that `same` is written, and the role if it is the role's own. */
  rule?: RuleRef;
  role?: string;
}

export interface Peer {
  place: Place;
  member: Member;
  comparison: Comparison;
  origin: Origin;
}

export interface Row {
  /** The role, or the pools' name. None for the clusters. */
  label?: string;
  role?: string;
  /** Tells a row of pools from the group's others: its label or, where a role has several rows, ROLE/POOL. */
  name?: string;
  /** References first, then by id. At most one of each cluster, except during a rollout. */
  peers: Peer[];
  /** How many clusters may have a peer that was not seen. */
  unread: number;
  /** The reference may be among them. */
  isReferenceUnread: boolean;
}

/** A pool's totals come from its limits if it is autoscaled, and from its node count if it is not. */
function followsFrom({ derived }: Attribute, path: string, isAutoscaled: boolean): boolean {
  if (!derived?.from.includes(path) || path === 'node_locations') return false;
  if (!derived.from.includes('autoscaling')) return true;
  return isAutoscaled ? path !== 'node_count' : !path.startsWith('autoscaling.');
}

/** An exception for a setting is one for what follows from it too, such as the total for a per-zone limit. */
function exceptionFor(attribute: Attribute, except: Attribute[], isAutoscaled: boolean): Attribute | undefined {
  const own = [attribute.path, attribute.entry?.of.path];
  return except.find(
    ({ level, path }) =>
      level === attribute.level && (own.includes(path) || followsFrom(attribute, path, isAutoscaled)),
  );
}

/** Whether it is excepted both in autoscaled pools and in fixed ones. */
export function isExcepted(attribute: Attribute, except: Attribute[]): boolean {
  return [true, false].every((isAutoscaled) => exceptionFor(attribute, except, isAutoscaled));
}

function byPath(attributes: Attribute[]): Map<string, Attribute> {
  return new Map(attributes.map((each) => [each.path, each]));
}

const ALL = new Map<string, Map<string, Attribute>>();

/** What `same: all` compares. It depends on the cluster only through its mode. */
function allOf(level: Level, cluster: Cluster): Map<string, Attribute> {
  const key = `${level} ${Boolean(cluster.values.enable_autopilot)}`;
  const all = ALL.get(key) ?? byPath(CATALOGUE[level].attributes.filter((each) => isBetweenPeers(each, cluster)));
  ALL.set(key, all);
  return all;
}

function comparisonOf({ cluster, pool }: Place, member: Member, role?: string): Comparison {
  const level = pool ? 'pool' : 'cluster';
  const ofRole = member.roles.get(role ?? '')?.rules;
  const { same, lines } = ofRole?.same ? ofRole : member.rules;
  const except = [...(member.rules.except ?? []), ...(ofRole?.except ?? [])];
  const lineOf = ({ path }: Attribute): RuleRef | undefined =>
    ofRole?.lines?.[`except.${path}`] ?? member.rules.lines?.[`except.${path}`];
  const exceptions = new Map(
    except.filter((each) => each.level === level || each === POOLS).map((each) => [each.path, lineOf(each)]),
  );
  // A set in a group's `same`, such as `machines`, has attributes of both levels.
  const wanted = same === 'all' ? allOf(level, cluster) : byPath((same ?? []).filter((each) => each.level === level));
  const attributes = except.length > 0 ? new Map(wanted) : wanted;
  for (const attribute of except.length > 0 ? wanted.values() : []) {
    const exception = exceptionFor(attribute, except, Boolean(pool?.values.autoscaling));
    if (!exception) continue;
    exceptions.set(attribute.path, lineOf(exception));
    attributes.delete(attribute.path);
  }
  return { attributes, exceptions, same, rule: lines?.same, role: ofRole?.same && role };
}

/** Gives the peers of one group. Those with the same rules share one comparison, and one origin. */
export function peerMaker(membership: Membership): (member: Member, place: Place, role?: string) => Peer {
  const made = new Map<string, Pick<Peer, 'comparison' | 'origin'>>();
  return (member, place, role) => {
    const { cluster, pool } = place;
    const kind = pool
      ? `pool ${role ?? ''} ${!pool.values.autoscaling}`
      : `cluster ${!cluster.values.enable_autopilot}`;
    const key = `${kind} ${member.overrides}`;
    let shared = made.get(key);
    if (!shared) {
      const comparison = comparisonOf(place, member, role);
      const rules = [membership.group.lines?.reference, comparison.rule];
      made.set(key, (shared = { comparison, origin: originOf(membership, member, role, rules) }));
    }
    return { place, member, comparison: shared.comparison, origin: shared.origin };
  };
}

export function compares({ comparison: { attributes, exceptions } }: Peer, { path, entry }: Attribute): boolean {
  return attributes.has(path) || (entry !== undefined && attributes.has(entry.of.path) && !exceptions.has(path));
}

export function clusterCount(peers: Peer[]): number {
  return new Set(peers.map(({ member }) => member)).size;
}

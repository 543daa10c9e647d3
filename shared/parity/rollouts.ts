// How far each declared rollout has come, and which clusters and pools are in one that is under way.
import { CATALOGUE, read } from '../attributes/catalogue.ts';
import { againstMatrix, alike } from '../attributes/compare.ts';
import type { Attribute } from '../attributes/types.ts';
import { hasPassed } from '../matrix/dates.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import { isInGroup, matchesPool, picksCluster } from '../matrix/select.ts';
import type { Move } from '../matrix/types.ts';
import type { Sample } from '../model/finding.ts';
import { type Cluster, type Place, type Pool, type Resource, resourceOf, UNKNOWN } from '../model/fleet.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { Member, Membership } from './members.ts';
import { isExcepted } from './peers.ts';

export type RolloutSide = 'from' | 'to';

export interface ClusterProgress {
  cluster: Cluster;
  /** The cluster itself, or those of its pools that the rollout changes. */
  places: Place[];
  wave: number;
  /** Every place has every new value. */
  done: boolean;
  /** The share of its places' values that are the new ones. */
  share: number;
  /** It has moved, and an earlier wave has not. */
  isAhead: boolean;
  isLate: boolean;
  /** A value that could not be read, so that the cluster may or may not be done. */
  unread?: { place: Place; attribute: Attribute };
}

export interface RolloutProgress {
  rollout: Rollout;
  clusters: ClusterProgress[];
  /** The group may have clusters or pools that were not seen. */
  isPartial: boolean;
  emptyWave?: string[];
  /** Set if nobody declared it. Its sample is a new value, in a place that has it. */
  promotion?: { sample?: Sample };
}

export interface Rollouts {
  /** The rollouts that are under way in each cluster and pool. */
  rolloutsOn: ReadonlyMap<Resource, Rollout[]>;
}

export function holdsSide(place: Place, move: Move, side: RolloutSide): boolean {
  const value = read(place, move.attribute);
  return (
    value !== UNKNOWN &&
    alike(move.attribute, value, move[side], { ...againstMatrix(place), beside: move.beside[side] })
  );
}

/** Undefined for a cluster that the rollout has nothing to do in. A role that must be filled and is not has yet to move. */
function placesOf({ role, pool }: Rollout, { place, roles }: Member): Place[] | undefined {
  if (role !== undefined) {
    const filled = roles.get(role);
    return filled && (filled.places.length > 0 || !filled.rules.optional) ? filled.places : undefined;
  }
  if (pool === undefined) return [place];
  const pools = place.cluster.pools.filter((each) => !each.gkeOwned && matchesPool({ name: [pool] }, each));
  return pools.length > 0 ? pools.map((each) => ({ ...place, pool: each })) : undefined;
}

/** Counted from 0. A cluster that no wave names comes last. */
export function waveOf({ fleet }: FleetFacts, order: string[][] | undefined, cluster: Cluster): number {
  const wave =
    order?.findIndex((patterns) => patterns.some((pattern) => picksCluster(fleet.resolve(pattern), cluster))) ?? 0;
  return wave < 0 ? (order?.length ?? 0) : wave;
}

/** The first wave that picks no member, which leaves the order unguarded. */
export function emptyWaveIn(facts: FleetFacts, members: Member[], order: string[][] = []): string[] | undefined {
  return order.find((wave) => !members.some(({ place }) => waveOf(facts, [wave], place.cluster) === 0));
}

/** A cluster that may differ in an attribute is no part of a rollout of it. */
function movesIn({ moves }: Rollout, { rules, roles }: Member, pool?: Pool): Move[] {
  const role = [...roles.values()].find(({ places }) => places.some((place) => place.pool === pool));
  const except = [...(rules.except ?? []), ...(role?.rules.except ?? [])];
  return moves.filter(({ attribute }) => !isExcepted(attribute, except));
}

function progressIn(facts: FleetFacts, rollout: Rollout, member: Member): ClusterProgress[] {
  const { cluster } = member.place;
  const all = placesOf(rollout, member);
  const pairs = (all ?? []).flatMap((place) =>
    movesIn(rollout, member, place.pool).map((move) => ({ place, move, attribute: move.attribute })),
  );
  if (!all || (all.length > 0 ? pairs : movesIn(rollout, member)).length === 0) return [];
  const moved = pairs.filter(({ place, move }) => holdsSide(place, move, 'to'));
  const done = pairs.length > 0 && moved.length === pairs.length;
  const unread = pairs.find(({ place, attribute }) => read(place, attribute) === UNKNOWN);
  return [
    {
      cluster,
      places: [...new Set(pairs.map(({ place }) => place))],
      wave: waveOf(facts, rollout.order, cluster),
      done,
      share: moved.length / Math.max(1, pairs.length),
      isAhead: false,
      isLate: !done && !unread && hasPassed(rollout.by, facts.now),
      unread,
    },
  ];
}

/** The clusters that are known not to be done, and whose turn it is. */
export function nextIn(clusters: ClusterProgress[]): ClusterProgress[] {
  const left = clusters.filter(({ done, unread }) => !done && !unread);
  const wave = left.reduce((first, each) => Math.min(first, each.wave), Infinity);
  return left.filter((each) => each.wave === wave);
}

export function progressOf(facts: FleetFacts, groups: Membership[], rollout: Rollout): RolloutProgress {
  const own = groups.filter(({ name, declaredAs }) => name === rollout.group || declaredAs === rollout.group);
  const members = own.flatMap((group) => group.members);
  const hasUnreadMembers = groups.some(({ declaredAs, unread }) => unread > 0 && isInGroup(rollout.group, declaredAs));
  const clusters = members.flatMap((member) => progressIn(facts, rollout, member));
  const turn = nextIn(clusters)[0]?.wave ?? Infinity;
  return {
    rollout,
    clusters: clusters.map((each) => ({ ...each, isAhead: each.share > 0 && each.wave > turn })),
    isPartial: hasUnreadMembers || members.some(({ roles }) => roles.get(rollout.role ?? '')?.uncertain),
    emptyWave: emptyWaveIn(facts, members, rollout.order),
  };
}

function isUnderWay({ clusters, isPartial }: RolloutProgress): boolean {
  return isPartial || clusters.some(({ done }) => !done);
}

/** A pool has its cluster's zones, and some of its settings, unless it names its own. */
function inheritedMoves({ moves }: Rollout): Move[] {
  return moves.flatMap((move) => {
    const { level, path } = move.attribute;
    const follows = ({ path: own, inEffect }: Attribute): boolean =>
      inEffect?.inherits === path || (own === path && ['node_locations', 'zone_count'].includes(path));
    const heirs = level === 'cluster' ? CATALOGUE.pool.attributes.filter(follows) : [];
    return heirs.map((attribute) => ({ ...move, attribute }));
  });
}

/** The rollouts under way in each cluster and pool. */
export function rolloutsByResource(progress: RolloutProgress[]): Map<Resource, Rollout[]> {
  const byResource = new Map<Resource, Rollout[]>();
  const add = (resources: Resource[], rollout: Rollout): void => {
    for (const resource of resources) byResource.set(resource, [...(byResource.get(resource) ?? []), rollout]);
  };
  for (const { rollout, clusters } of progress.filter(isUnderWay)) {
    add(
      clusters.flatMap(({ places }) => places.map(resourceOf)),
      rollout,
    );
    const moves = inheritedMoves(rollout);
    if (moves.length > 0)
      add(
        clusters.flatMap(({ cluster }) => cluster.pools),
        { ...rollout, moves },
      );
  }
  return byResource;
}

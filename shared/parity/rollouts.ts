// How far each declared rollout has come, and which clusters and pools are in one that is under way.
import { CATALOGUE, read } from '../attributes/catalogue.ts';
import { againstMatrix, alike } from '../attributes/compare.ts';
import type { Attribute } from '../attributes/types.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import { isInGroup, matchesPool, picksCluster } from '../matrix/select.ts';
import type { Move } from '../matrix/types.ts';
import { type Cluster, type Place, type Resource, resourceOf, UNKNOWN } from '../model/fleet.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { Member, Membership } from './members.ts';

export type RolloutSide = 'from' | 'to';

export interface ClusterProgress {
  cluster: Cluster;
  /** The cluster itself, or those of its pools that the rollout changes. */
  places: Place[];
  /** Counted from 0. A cluster that no wave names comes last. */
  wave: number;
  /** Every place has every new value. */
  done: boolean;
  /** The share of its places' values that are the new ones. */
  share: number;
  /** A value that could not be read, so that the cluster may or may not be done. */
  unread?: { place: Place; attribute: Attribute };
}

export interface RolloutProgress {
  rollout: Rollout;
  clusters: ClusterProgress[];
  /** The group may have clusters or pools that were not seen. */
  isPartial: boolean;
  /** The first wave's patterns that pick no cluster, which leaves the order unguarded. */
  emptyWave?: string[];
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

function progressIn({ fleet }: FleetFacts, rollout: Rollout, member: Member): ClusterProgress[] {
  const { moves, order = [] } = rollout;
  const { cluster } = member.place;
  const places = placesOf(rollout, member);
  if (!places) return [];
  const pairs = places.flatMap((place) => moves.map((move) => ({ place, move, attribute: move.attribute })));
  const moved = pairs.filter(({ place, move }) => holdsSide(place, move, 'to'));
  const wave = order.findIndex((patterns) => patterns.some((pattern) => picksCluster(fleet.resolve(pattern), cluster)));
  return [
    {
      cluster,
      places,
      wave: wave < 0 ? order.length : wave,
      done: pairs.length > 0 && moved.length === pairs.length,
      share: moved.length / Math.max(1, pairs.length),
      unread: pairs.find(({ place, attribute }) => read(place, attribute) === UNKNOWN),
    },
  ];
}

export function progressOf(facts: FleetFacts, groups: Membership[], rollout: Rollout): RolloutProgress {
  const own = groups.filter(({ name, declaredAs }) => name === rollout.group || declaredAs === rollout.group);
  const members = own.flatMap((group) => group.members);
  const hasUnreadMembers = groups.some(({ declaredAs, unread }) => unread > 0 && isInGroup(rollout.group, declaredAs));
  const picksNone = (patterns: string[]): boolean =>
    !members.some(({ place }) => patterns.some((pattern) => picksCluster(facts.fleet.resolve(pattern), place.cluster)));
  return {
    rollout,
    clusters: members.flatMap((member) => progressIn(facts, rollout, member)),
    isPartial: hasUnreadMembers || members.some(({ roles }) => roles.get(rollout.role ?? '')?.uncertain),
    emptyWave: rollout.order?.find(picksNone),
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

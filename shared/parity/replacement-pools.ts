// A rollout may build new pools beside the old ones. Outside a role only names pair pools, so the new take the old ones' names.
import { groupedBy } from '../base/grouped.ts';
import { baseName } from '../gke/generated-names.ts';
import type { Place, Pool } from '../model/fleet.ts';
import type { Member, Membership } from './members.ts';
import { holdsSide, isUnderWay, type RolloutProgress } from './rollouts.ts';

interface Generation {
  /** The base name of the old pools. */
  name: string;
  isNew: boolean;
}

function sharedStart(a: string, b: string): number {
  const differsAt = a.split('').findIndex((letter, at) => letter !== b[at]);
  return differsAt < 0 ? a.length : differsAt;
}

function generationsIn({ rollout, clusters }: RolloutProgress): [Pool, Generation][] {
  const nameOf = ({ pool }: Place): string => baseName(pool?.name ?? '');
  const places = clusters.flatMap((each) => each.places);
  const [old = [], fresh = []] = (['from', 'to'] as const).map((side) =>
    places.filter((place) => rollout.moves.every((move) => holdsSide(place, move, side))),
  );
  const oldNames = [...new Set(old.map(nameOf))];
  const byName = groupedBy(places, nameOf);
  const isEverywhere = (name: string): boolean =>
    new Set(byName.get(name)?.map(({ cluster }) => cluster)).size === clusters.length;
  const replaced = (name: string): string => {
    const [nearest = name] = oldNames.toSorted((a, b) => sharedStart(b, name) - sharedStart(a, name));
    // Two names that every cluster has are two pools, of which one has merely moved first.
    return oldNames.includes(name) || (isEverywhere(name) && isEverywhere(nearest)) ? name : nearest;
  };
  const names = new Map([...new Set(fresh.map(nameOf))].map((name) => [name, replaced(name)]));
  return [
    ...old.map((place): [Pool, Generation] => [place.pool as Pool, { name: nameOf(place), isNew: false }]),
    ...fresh.map((place): [Pool, Generation] => [
      place.pool as Pool,
      { name: names.get(nameOf(place)) ?? '', isNew: true },
    ]),
  ];
}

function renamedIn(member: Member, generations: Map<Pool | undefined, Generation>): Member {
  const moving = member.others.flatMap(({ pool }) => generations.get(pool) ?? []);
  if (moving.length === 0) return member;
  const poolNames = [...(member.place.poolNames ?? [])];
  for (const { pool } of member.others) {
    const at = pool && generations.has(pool) ? poolNames.indexOf(baseName(pool.name)) : -1;
    if (at >= 0) poolNames.splice(at, 1);
  }
  // An old pool and the new one beside it count as one.
  for (const [name, same] of groupedBy(moving, (each) => each.name)) {
    const fresh = same.filter(({ isNew }) => isNew).length;
    poolNames.push(...Array<string>(Math.max(fresh, same.length - fresh)).fill(name));
  }
  return {
    ...member,
    place: { ...member.place, poolNames: poolNames.sort() },
    others: member.others.map((place) => ({ ...place, replaces: generations.get(place.pool)?.name })),
  };
}

export function withReplacementPools(groups: Membership[], rollouts: RolloutProgress[]): Membership[] {
  const byName = rollouts.filter((each) => each.rollout.pool !== undefined && isUnderWay(each));
  const generations = new Map<Pool | undefined, Generation>(byName.flatMap(generationsIn));
  if (generations.size === 0) return groups;
  return groups.map((group) => {
    const members = group.members.map((member) => renamedIn(member, generations));
    return { ...group, members, references: members.filter(({ isReference }) => isReference) };
  });
}

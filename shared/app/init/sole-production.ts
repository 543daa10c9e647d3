// Where all the other members are excepted, a group's only production cluster has no peer. This holds it to today's values.
import { findAttribute, read, shortName } from '../../attributes/catalogue.ts';
import type { Level } from '../../attributes/types.ts';
import { groupedBy } from '../../base/grouped.ts';
import { inert } from '../../base/text.ts';
import { matchesGlob } from '../../matrix/select.ts';
import { attributesInSet } from '../../matrix/sets.ts';
import type { Finding } from '../../model/finding.ts';
import { type Cluster, type Place, type Snapshot, UNKNOWN, type Value } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import { managedPlaces } from '../../ownership/owners.ts';
import { line } from './groups-text.ts';
import { declaredPools, GENERATION, partsOf, poolStem } from './naming.ts';
import type { Proposal } from './proposals.ts';

/** GKE moves versions by itself, and a map may hold secrets, so neither is written down. */
const HOLDABLE = ['size', 'machines', 'versions']
  .flatMap((set) => attributesInSet(set, ['cluster', 'pool']) ?? [])
  .filter(({ type }) => ['flag', 'number', 'word', 'text'].includes(type));

/** A number may grow. Pools that do one job and disagree are held to their least. */
function expectOf(level: Level, names: string[], places: Place[]): Record<string, Value> {
  const rules = HOLDABLE.filter((attribute) => attribute.level === level).flatMap((attribute): [string, Value][] => {
    const name = names.find((each) => each === attribute.path || each === shortName(attribute.path));
    const values = [...new Set(places.map((place) => read(place, attribute)))];
    const [value] = values;
    if (!name || value === undefined || value === UNKNOWN) return [];
    if (values.every((each) => typeof each === 'number')) return [[name, { min: Math.min(...values) }]];
    return values.length === 1 ? [[name, value]] : [];
  });
  return Object.fromEntries(rules);
}

/** Picks the next pool of the series too, unless that would pick another of today's. */
function matchFor(stem: string, cluster: Cluster): string | string[] | undefined {
  const [own, others] = [true, false].map((isOwn) =>
    declaredPools(cluster).flatMap((pool) => ((poolStem(pool, cluster) === stem) === isOwn ? baseName(pool.name) : [])),
  ) as [string[], string[]];
  const globs = own.map((base) => `${base.replace(GENERATION, '')}*`);
  const match = [...new Set(globs.some((glob) => others.some((base) => matchesGlob(glob, base))) ? own : globs)];
  return match.length > 1 ? match : match[0];
}

interface Sole {
  name: string;
  cluster: Cluster;
  /** What all the others are excepted from, in the cluster or in the pools with this stem. */
  uncompared: (stem?: string) => string[];
}

function solesIn({ name, clusters, per, environments, except, exceptInPools }: Proposal): Sole[] {
  return [...partsOf(clusters, per)].flatMap(([part, members]) => {
    const isProduction = ({ id }: Cluster): boolean =>
      !environments.has(id) || environments.get(id)?.stage === 'production';
    const [cluster, second] = members.filter(isProduction);
    const lesser = members.flatMap((each) => (isProduction(each) ? [] : (environments.get(each.id)?.pattern ?? [])));
    const uncompared = (stem = ''): string[] => {
      const [first = [], ...others] = lesser.map((pattern) =>
        [except, exceptInPools.get(stem)].flatMap((exceptions) => exceptions?.get(pattern) ?? []),
      );
      return first.filter((each) => others.every((names) => names.includes(each)));
    };
    return cluster && !second
      ? { name: [name, part, 'production'].filter(Boolean).join('.'), cluster, uncompared }
      : [];
  });
}

function linesFor({ name, cluster, uncompared }: Sole, snapshot: Snapshot, drift: Finding[]): string[] {
  // A value that was changed by hand is no standard.
  const steady = (places: Place[]): Place[] =>
    places.some(({ pool }) => drift.some((each) => (each.pool ?? undefined) === pool?.name)) ? [] : places;
  const places = groupedBy(managedPlaces(cluster, snapshot), ({ pool }) => pool && poolStem(pool, cluster));
  const held = [...places].map(([stem, same]) => ({
    stem,
    expect: expectOf(stem ? 'pool' : 'cluster', uncompared(stem), steady(same)),
  }));
  const used = held.filter(({ expect }) => Object.keys(expect).length > 0);
  const roles = used.flatMap(({ stem, expect }) => (stem ? [[stem, { match: matchFor(stem, cluster), expect }]] : []));
  const group = {
    clusters: [cluster.id],
    expect: used.find(({ stem }) => !stem)?.expect,
    pools: roles.length > 0 ? Object.fromEntries(roles) : undefined,
  };
  const left = held.flatMap(({ stem, expect }) =>
    uncompared(stem).filter((each) => findAttribute(stem ? 'pool' : 'cluster', each) && !(each in expect)),
  );
  return [
    ...(used.length > 0 ? [line(1, name, group, 'no peer has these; edit them along with an intended change')] : []),
    ...(left.length > 0
      ? [inert(`  # ${cluster.id} has no peer for ${[...new Set(left)].join(', ')}: add an \`expect\` for it`)]
      : []),
  ];
}

/** Entries for `groups`. */
export function soleProductionLines(proposals: Proposal[], snapshot: Snapshot, findings: Finding[]): string[] {
  const drift = groupedBy(
    findings.filter(
      ({ against, attribute }) => against.includes('state') && HOLDABLE.some(({ path }) => path === attribute),
    ),
    ({ cluster }) => cluster,
  );
  return proposals.flatMap(solesIn).flatMap((sole) => linesFor(sole, snapshot, drift.get(sole.cluster.id) ?? []));
}

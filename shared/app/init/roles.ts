// Roles for the pools whose names alone would not pair them, today or when the next one is built, and for those with exceptions.
import { anonymous } from '../../attributes/own-names.ts';
import { groupedBy } from '../../base/grouped.ts';
import { globOfAny, matchesGlob } from '../../matrix/select.ts';
import type { Cluster } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import { declaredPools, GENERATION, labelsOf, lesserPattern, poolStem } from './naming.ts';
import type { Proposal } from './proposals.ts';

interface DraftRules {
  optional?: boolean;
  except?: string[];
}

export interface DraftRole extends DraftRules {
  match: string | string[];
  overrides?: Record<string, DraftRules>;
}

const ALL_POOLS = { nodes: { match: '*' } };
const MOST_GLOBS = 3;

/** By pattern, and under '' for the rest, whether a cluster may lack the pool. Undefined where no pattern says who has it. */
function presenceOf(
  { clusters, per, environments }: Proposal,
  holders: Set<Cluster>,
): Map<string, boolean> | undefined {
  const appOf = (cluster: Cluster): string => labelsOf(cluster)[per ?? ''] ?? '';
  const apps = new Set([...holders].map(appOf));
  const standard = clusters.filter((cluster) => declaredPools(cluster).length > 0);
  const inApps = standard.filter((cluster) => apps.has(appOf(cluster)));
  const optional = new Map<string, boolean>();
  if (inApps.length < standard.length) optional.set('', true).set(`${per}=${globOfAny([...apps])}`, false);
  for (const [pattern, members] of groupedBy(inApps, ({ id }) => lesserPattern(environments.get(id)))) {
    if (members.every((cluster) => holders.has(cluster))) continue;
    if (!pattern || members.some((cluster) => holders.has(cluster))) return undefined;
    optional.set(pattern, true);
  }
  return optional;
}

/** With `forAll`, every pool is in one. The pools of the stems in `more` get one too, if that can be done. */
export function rolesFor(proposal: Proposal, forAll: boolean, more: string[] = []): Record<string, DraftRole> {
  const { clusters, per, variesBy, exceptInPools } = proposal;
  const pools = clusters.flatMap((cluster) =>
    declaredPools(cluster).map((pool) => {
      const named = {
        cluster,
        variesBy: Object.fromEntries(variesBy.map((key) => [key, labelsOf(cluster)[key] ?? ''])),
      };
      const base = baseName(pool.name);
      return { cluster, base, masked: anonymous(base, named), stem: poolStem(pool, cluster) };
    }),
  );
  const differsWithin = (same: typeof pools): boolean =>
    [...groupedBy(same, ({ cluster }) => labelsOf(cluster)[per ?? '']).values()].some(
      (part) => new Set(part.map(({ masked }) => masked)).size > 1 && new Set(part.map(({ base }) => base)).size > 1,
    );
  const byStem = [...groupedBy(pools, ({ stem }) => stem)];
  const standard = clusters.filter((cluster) => declaredPools(cluster).length > 0).length;
  const holdersOf = (same: typeof pools): Set<Cluster> => new Set(same.map(({ cluster }) => cluster));
  const isInAll = (same: typeof pools): boolean => holdersOf(same).size === standard;
  const needsPairing = (same: typeof pools): boolean =>
    forAll || differsWithin(same) || same.some(({ base }) => GENERATION.test(base));
  // A role must be filled in every cluster. Where one for a name would not be, settings pair what names leave over.
  if (!byStem.some(([, same]) => isInAll(same)) && pools.length === standard && !per)
    return standard > 1 ? ALL_POOLS : {};
  if (byStem.some(([, same]) => needsPairing(same) && !isInAll(same))) return ALL_POOLS;

  const roles: Record<string, DraftRole> = {};
  for (const [stem, same] of byStem) {
    if (!needsPairing(same) && !exceptInPools.has(stem) && !more.includes(stem)) continue;
    const all = [...new Set(same.map(({ base }) => base.replace(GENERATION, '*')))].sort();
    const globs = all.length > MOST_GLOBS ? [`*${stem}*`] : all;
    const optional = presenceOf(proposal, holdersOf(same));
    const isExact = pools.every((each) => globs.some((glob) => matchesGlob(glob, each.base)) === (each.stem === stem));
    if (!optional || !isExact) return ALL_POOLS;
    const except = exceptInPools.get(stem);
    const rulesOf = (pattern: string): DraftRules => ({
      optional: optional.get(pattern),
      except: except?.get(pattern),
    });
    const patterns = [...new Set([...optional.keys(), ...(except?.keys() ?? [])])].filter(Boolean);
    const overrides =
      patterns.length > 0 ? Object.fromEntries(patterns.map((each) => [each, rulesOf(each)])) : undefined;
    roles[stem] = { match: globs.length > 1 ? globs : globs.join(), ...rulesOf(''), overrides };
  }
  return roles;
}

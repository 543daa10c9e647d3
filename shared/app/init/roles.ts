// Roles for the pools whose names alone would not pair them, today or when the next one is built.
import { anonymous } from '../../attributes/own-names.ts';
import { groupedBy } from '../../base/grouped.ts';
import { matchesGlob } from '../../matrix/select.ts';
import { baseName } from '../../model/generated-names.ts';
import { GENERATION, labelsOf, declaredPools, poolStem } from './naming.ts';
import type { Proposal } from './proposals.ts';

const ALL_POOLS = { nodes: ['*'] };
const MOST_GLOBS = 3;

/** By role, the globs that it matches. With `forAll`, every pool is in one. */
export function rolesFor({ clusters, per, variesBy }: Proposal, forAll: boolean): Record<string, string[]> {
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
  const isInAll = (same: typeof pools): boolean => new Set(same.map(({ cluster }) => cluster)).size === standard;
  const needed = byStem.filter(
    ([, same]) => forAll || differsWithin(same) || same.some(({ base }) => GENERATION.test(base)),
  );
  // A role must be filled in every cluster. Where one for a name would not be, settings pair what names leave over.
  if (!byStem.some(([, same]) => isInAll(same)) && pools.length === standard && !per)
    return standard > 1 ? ALL_POOLS : {};
  if (!needed.every(([, same]) => isInAll(same))) return ALL_POOLS;
  const roles = needed.map(([stem, same]): [string, string[]] => {
    const globs = [...new Set(same.map(({ base }) => base.replace(GENERATION, '*')))].sort();
    return [stem, globs.length > MOST_GLOBS ? [`*${stem}*`] : globs];
  });
  const isExact = ([stem, globs]: [string, string[]]): boolean =>
    pools.every((each) => globs.some((glob) => matchesGlob(glob, each.base)) === (each.stem === stem));
  return roles.every(isExact) ? Object.fromEntries(roles) : ALL_POOLS;
}

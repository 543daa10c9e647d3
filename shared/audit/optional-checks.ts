// The matrix's `checks`: how severe an optional check's findings are, or that it is off.
import type { Group, Matrix } from '../matrix/schema.ts';
import type { Kind } from '../model/finding.ts';
import type { Severity } from '../model/fleet.ts';
import type { Facts } from './check.ts';
import type { Question, Result } from './result.ts';

/** Gives whatever sets the check for a cluster, or else for a group. The first group that does wins over the whole matrix. */
function setterFor({ groups, matrix }: Facts, kind: Kind): (where: Question) => Group | Matrix {
  const setters = new Map<unknown, Group>();
  for (const { name, group, members } of groups.filter((each) => each.group.checks?.[kind]).toReversed())
    for (const key of [name, ...members.map(({ place }) => place.cluster.id)]) setters.set(key, group);
  return ({ cluster, group }) => setters.get(cluster ?? group) ?? matrix;
}

export function settingFor(facts: Facts, kind: Kind): (where: Question) => Severity | 'off' | undefined {
  const setterAt = setterFor(facts, kind);
  return (where) => setterAt(where).checks?.[kind];
}

/** Drops the results where the check is off. A finding that states its own severity keeps it. */
export function asConfigured(facts: Facts, kind: Kind, results: Result[]): Result[] {
  const setterAt = setterFor(facts, kind);
  return results.flatMap((result): Result[] => {
    const { checks, lines } = setterAt(result.question);
    const setting = checks?.[kind];
    if (setting === 'off') return [];
    if (result.outcome !== 'fail' || !result.finding) return [result];
    return [
      {
        ...result,
        finding: {
          ...result.finding,
          severity: result.finding.severity ?? setting,
          rules: [lines?.[`checks.${kind}`]],
        },
      },
    ];
  });
}

// The matrix's `checks`: how severe an optional check's findings are, or that it is off.
import type { Kind } from '../model/finding.ts';
import type { Severity } from '../model/fleet.ts';
import type { Facts } from './check.ts';
import type { Question, Result } from './result.ts';

/** Gives the setting for a cluster, or else for a group. The first group that sets one wins over the whole matrix. */
export function settingFor({ groups, matrix }: Facts, kind: Kind): (where: Question) => Severity | 'off' | undefined {
  const settings = new Map<unknown, Severity | 'off'>();
  for (const { name, group, members } of groups.toReversed()) {
    const setting = group.checks?.[kind];
    if (setting) for (const key of [name, ...members.map(({ place }) => place.cluster.id)]) settings.set(key, setting);
  }
  return ({ cluster, group }) => settings.get(cluster ?? group) ?? matrix.checks?.[kind];
}

/** Drops the results where the check is off. A finding that states its own severity keeps it. */
export function asConfigured(facts: Facts, kind: Kind, results: Result[]): Result[] {
  const settingAt = settingFor(facts, kind);
  return results.flatMap((result): Result[] => {
    const setting = settingAt(result.question);
    if (setting === 'off') return [];
    if (result.outcome !== 'fail' || !result.finding) return [result];
    return [{ ...result, finding: { ...result.finding, severity: result.finding.severity ?? setting } }];
  });
}

// A plan that destroys a member of a group. Afterwards a selector would just pick one cluster less, and say nothing.
import type { Facts } from '../../audit/check.ts';
import { fail, type Result } from '../../audit/result.ts';
import { linkOf } from '../../model/finding.ts';
import { rank } from '../../model/fleet.ts';

export function destroyedMembers({ plan, fleet }: Facts): Result<'missing'>[] {
  return (plan?.changes ?? []).flatMap((change) => {
    const { level, clusterId: cluster = '' } = change;
    const groups = plan?.liveGroups.get(cluster) ?? [];
    // A group that leaves the severity alone has the usual one for a missing cluster, which is the worst.
    const [home] = groups.toSorted((a, b) => rank(b.severity ?? 'critical') - rank(a.severity ?? 'critical'));
    if (level !== 'cluster' || !home || fleet.get(cluster)) return [];
    return fail<'missing'>({
      group: home.name,
      severity: home.severity,
      against: ['matrix'],
      cluster,
      terraform: linkOf(change),
      message: `This plan destroys the cluster, which is a member of the group ${home.name}.`,
      advice: `If it is being decommissioned, add a waiver with \`kind: missing\` and \`cluster: ${cluster}\`.`,
    });
  });
}

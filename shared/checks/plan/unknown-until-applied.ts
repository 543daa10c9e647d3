// Labels and names that a plan leaves open. No rule would call them a blind spot, since they decide which rules apply.
import { shortName } from '../../attributes/catalogue.ts';
import type { Facts } from '../../audit/check.ts';
import { at, type Result, unknown } from '../../audit/result.ts';
import { roleRulesIn } from '../../matrix/needs.ts';
import type { Matrix } from '../../matrix/schema.ts';
import type { Place } from '../../model/fleet.ts';
import { UNNAMED_POOL } from '../../model/terraform.ts';
import type { PlanFacts } from '../../ownership/fleet-facts.ts';
import { untilApplied } from '../../parity/unknowns.ts';

function picksClustersByLabel({ groups = {}, baseline, rollouts = [] }: Matrix): boolean {
  const patterns = [
    ...[baseline, ...Object.values(groups)].flatMap((each) => Object.keys(each?.overrides ?? {})),
    ...Object.values(groups).flatMap(({ pools = {} }) =>
      Object.values(pools).flatMap((role) => Object.keys(role.overrides ?? {})),
    ),
    ...rollouts.flatMap(({ order = [] }) => order.flat()),
  ];
  return (
    patterns.some((pattern) => pattern.includes('=')) ||
    Object.values(groups).some(
      ({ select, per, reference }) => select?.labels ?? select?.exclude?.labels ?? per ?? reference?.includes('='),
    )
  );
}

/** Which rules apply to a cluster or a pool goes by its labels and its name. */
function whichRulesApply({ fleet, matrix, groups }: Facts, { changes }: PlanFacts): Result<never>[] {
  const byLabel = {
    cluster: picksClustersByLabel(matrix),
    pool: roleRulesIn(matrix).some(({ match }) => match?.labels),
  };
  const inGroups = new Set(groups.flatMap(({ members }) => members.map(({ place }) => place.cluster)));
  return changes.flatMap(({ level, clusterId = '', poolAfter, computedLater, address }) => {
    const cluster = fleet.get(clusterId);
    if (!cluster || (level === 'pool' && !inGroups.has(cluster))) return [];
    const labels = level === 'pool' ? 'node_config.labels' : 'resource_labels';
    const open = [
      ...(poolAfter === UNNAMED_POOL ? ['the name'] : []),
      ...(byLabel[level] && computedLater.includes(labels) ? [shortName(labels)] : []),
    ];
    if (open.length === 0) return [];
    const pool = cluster.pools.find((each) => each.name === poolAfter && each.address === address);
    const place: Place = { cluster, pool, compute: fleet.snapshot.compute };
    return [unknown(at(place), { source: 'which rules apply', cause: untilApplied(place, open) })];
  });
}

export function unknownUntilApplied(facts: Facts, plan: PlanFacts): Result<never>[] {
  return plan.changes.length > 0 ? whichRulesApply(facts, plan) : [];
}

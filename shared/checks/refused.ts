// A plan that GKE would refuse, or that would leave a pool unable to make a node.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { at, fail, type Result } from '../audit/result.ts';
import { NOT_OFFERED, refusalsOf } from '../gke/refusals.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    refused: object;
  }
}

function run({ fleet, plan, now }: Facts): Result<'refused'>[] {
  const { clusters, compute } = fleet.snapshot;
  return (plan ? clusters : []).flatMap((cluster) => {
    const old = plan?.live.get(cluster.id);
    if (old === cluster) return [];
    const isBuiltAgain = plan?.changes.some(
      ({ clusterId, level, replaces }) => replaces && level === 'cluster' && clusterId === cluster.id,
    );
    return [undefined, ...cluster.pools].flatMap((pool) => {
      const oldPool = old?.pools.find(({ name }) => name === pool?.name);
      const before = old && !isBuiltAgain && (oldPool || !pool) ? { cluster: old, pool: oldPool, compute } : undefined;
      const place = { cluster, pool, compute };
      // The check of zones reports a machine type that is not offered, zone by zone.
      return refusalsOf(place, before, now)
        .filter(({ subject }) => subject !== NOT_OFFERED || !pool?.address)
        .map(({ subject, reason }) =>
          fail<'refused'>({
            ...at(place),
            subject,
            message: reason,
            advice: 'The apply would fail, or leave a pool that cannot make a node. Change the code first.',
          }),
        );
    });
  });
}

export const refused: FleetCheck<'refused'> = {
  kind: 'refused',
  heading: ({ subject }) => `GKE would refuse the ${subject}`,
  severity: 'critical',
  run,
};

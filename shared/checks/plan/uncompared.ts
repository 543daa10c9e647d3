// What a plan creates or changes out of reach of every rule and peer. "The plan keeps parity" says nothing about it.
import { changedBy } from '../../attributes/planned.ts';
import type { Facts } from '../../audit/check.ts';
import { at, fail, type Result, skipped } from '../../audit/result.ts';
import type { Cause } from '../../model/blind-spot.ts';
import { linkOf } from '../../model/finding.ts';
import { type Resource, resourceOf } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import type { PlanFacts } from '../../ownership/fleet-facts.ts';
import { clusterCount } from '../../parity/peers.ts';
import { retirementOf } from '../../parity/retiring.ts';

const ADVICE = 'To hold it to something, give it a peer under `same`, an `expect`, or a baseline.';

const notCompared = (names: string): Cause => ({
  code: 'passed-over',
  reason: `The plan changes ${names}, which no rule and no peer reaches.`,
  advice: ADVICE,
});

function reachedByRules({ groups, expectations }: Facts): Set<Resource> {
  const peers = groups.flatMap(({ rows }) =>
    rows.flatMap(({ peers: all, role = '' }) => {
      const hasOthers = clusterCount(all) > 1;
      return all.filter(
        ({ comparison, member }) => (hasOthers && comparison.attributes.size > 0) || member.roles.get(role)?.rules.fits,
      );
    }),
  );
  return new Set([...expectations, ...peers].map(({ place }) => resourceOf(place)));
}

export function uncompared(facts: Facts, { changes, live }: PlanFacts): Result<'plan'>[] {
  const reached = changes.length > 0 ? reachedByRules(facts) : undefined;
  return changes.flatMap((change) => {
    const { level, clusterId = '', poolAfter, address, before, after, replaces } = change;
    const cluster = facts.fleet.get(clusterId);
    const pool =
      level === 'pool' ? cluster?.pools.find((each) => each.name === poolAfter && each.address === address) : undefined;
    const resource = level === 'pool' ? pool : cluster;
    if (!after || !cluster || !resource || reached?.has(resource) || facts.rolloutsOn.has(resource)) return [];
    if (pool && retirementOf(facts, cluster, pool)) return [];
    const place = { cluster, pool, compute: facts.fleet.snapshot.compute };
    const now = live.get(clusterId);
    if (pool ? now?.pools.some(({ name }) => baseName(name) === baseName(pool.name)) : now)
      return !before || replaces || changedBy(change).length > 0
        ? skipped(place, 'changes that nothing compares', notCompared)
        : [];
    return fail<'plan'>({
      ...at(place),
      terraform: linkOf(change),
      subject: `adds a ${level} that nothing compares`,
      message: `This plan creates the ${level}, and no rule and no peer reaches it, so its settings were not compared.`,
      advice: ADVICE,
    });
  });
}

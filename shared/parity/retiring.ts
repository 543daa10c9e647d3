// Which pools the matrix's `retire` entries pick. A retiring pool fills no role and has no peers.
import type { Retirement } from '../matrix/schema.ts';
import { matchesPool, picksCluster } from '../matrix/select.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { Cluster, Pool } from '../model/fleet.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';

export const NO_ADDRESS: Cause = {
  code: 'cannot-evaluate',
  reason: "A rule picks pools by Terraform address, and a pool's state was not read.",
  advice: 'Give the audit every state, or match by name or labels.',
};

export function addressOf({ owners }: FleetFacts, pool: Pool): string | undefined {
  return pool.address ?? owners.get(pool)?.record.address;
}

/** Whether the pool's address is unknown: it may be in a state that was not read. */
export function lacksAddress(facts: FleetFacts, pool: Pool): boolean {
  return !(facts.states.given && facts.states.blindSpots.length === 0) && addressOf(facts, pool) === undefined;
}

/** Whether an entry that picks pools by address might pick this one, whose address is unknown. */
export function mayBeRetiring(facts: FleetFacts, cluster: Cluster, pool: Pool): boolean {
  const goesByAddress = (rule: Retirement): boolean =>
    Boolean(rule.pool.address) && picksCluster(facts.fleet.resolve(rule.cluster ?? '*'), cluster);
  return facts.matrix.retire?.some(goesByAddress) === true && lacksAddress(facts, pool);
}

export function retirementOf(facts: FleetFacts, cluster: Cluster, pool: Pool): Retirement | undefined {
  return facts.matrix.retire?.find(
    (rule) =>
      picksCluster(facts.fleet.resolve(rule.cluster ?? '*'), cluster) &&
      matchesPool(rule.pool, pool, addressOf(facts, pool)),
  );
}

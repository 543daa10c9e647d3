import { FleetIndex } from '../model/fleet-index.ts';
import type { Snapshot } from '../model/fleet.ts';
import { claimsOf } from '../ownership/claims.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { ownersOf } from '../ownership/owners.ts';
import { clusterSelector } from './selection.ts';

/** Indexes what was read, and pairs it with the states. */
export function fleetFactsOf({
  snapshot,
  ...given
}: Omit<FleetFacts, 'fleet' | 'selected' | 'claims' | 'owners'> & { snapshot: Snapshot }): FleetFacts {
  const fleet = new FleetIndex(snapshot);
  const claims = claimsOf(given.states, fleet);
  const owners = ownersOf(snapshot, claims, given.plan !== undefined);
  return { ...given, fleet, selected: clusterSelector(snapshot), claims, owners };
}

// A cluster or pool that is live and in no Terraform state: nothing would build it again, or review a change to it.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { at, fail, pass, type Result, unknown } from '../audit/result.ts';
import { linkOf } from '../model/finding.ts';
import { type Place, resourceOf } from '../model/fleet.ts';
import { managedPlaces, unmanagedPlaces } from '../ownership/owners.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    unmanaged: object;
  }
}

function inNoState(place: Place): Result<'unmanaged'> {
  const id = place.pool ? `${place.cluster.id}/${place.pool.name}` : place.cluster.id;
  return fail({
    against: ['state'],
    ...at(place),
    message: `The ${place.pool ? 'pool' : 'cluster'} is live, and in none of the Terraform states.`,
    advice: `Import it (its import id is ${id}), delete it, or add the state that owns it to the audit.`,
  });
}

/** What a plan forgets, and no other state has. Without states, no audit would call it unmanaged. */
function forgottenByPlan({ plan, fleet, states, owners }: Facts): Result<'unmanaged'>[] {
  const { compute } = fleet.snapshot;
  return (states.given && states.blindSpots.length === 0 ? (plan?.forgotten ?? []) : []).flatMap((forgotten) => {
    const cluster = fleet.get(fleet.idOf(forgotten.cluster));
    const pool = cluster?.pools.find(({ name }) => name === forgotten.pool);
    // If the cluster itself is in no state, its one finding covers its pools too.
    if (!cluster || (forgotten.pool !== undefined && !(pool && owners.has(cluster)))) return [];
    if (owners.has(pool ?? cluster)) return [];
    return fail<'unmanaged'>({
      against: ['state'],
      ...at({ cluster, pool, compute }),
      terraform: linkOf(forgotten),
      message: `This plan takes the ${pool ? 'pool' : 'cluster'} out of the state and leaves it running, and no other state has it.`,
      advice: 'Import it into its new state first, or judge that plan together with this one.',
    });
  });
}

function run(facts: Facts): Result<'unmanaged'>[] {
  const { fleet, owners, states, claims } = facts;
  const ofFleet = fleet.snapshot.clusters.flatMap((cluster) => [
    ...unmanagedPlaces(facts, cluster).map(inNoState),
    ...managedPlaces(cluster, fleet.snapshot).flatMap((place) => {
      if (owners.has(resourceOf(place)) || claims.get(cluster.id)?.byComposer) return pass(at(place));
      return states.blindSpots.length > 0 ? unknown(at(place)) : [];
    }),
  ]);
  return [...ofFleet, ...forgottenByPlan(facts)];
}

export const unmanaged: FleetCheck<'unmanaged'> = {
  kind: 'unmanaged',
  heading: ({ pool }) => `${pool ? 'pool' : 'cluster'} in no state`,
  severity: 'warning',
  endsWithPool: true,
  run,
};

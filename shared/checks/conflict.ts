// Two states claim one cluster or pool, so each apply may undo the other's.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { at, fail, pass, type Result, unknown } from '../audit/result.ts';
import { listed } from '../base/text.ts';
import { linkOf } from '../model/finding.ts';
import type { Place } from '../model/fleet.ts';
import { type Claim, currentClaims } from '../ownership/claims.ts';
import { claimsOn, managedPlaces } from '../ownership/owners.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    conflict: object;
  }
}

function conflictsOver({ claims }: Facts, place: Place): Result<'conflict'>[] {
  const byState = new Map(currentClaims(claimsOn(place, claims)).map((claim) => [claim.state, claim]));
  if (byState.size < 2) return [];
  // Copies of one state share its lineage, and count once. If their values differ, each was applied after the copying.
  const copyKey = ({ state, record }: Claim): string =>
    JSON.stringify([state.lineage ?? state.source, record.values, record.inlinePools?.map(({ values }) => values)]);
  const byLineage = new Map([...byState.values()].map((claim) => [copyKey(claim), claim]));
  const records = [...byLineage.values()].filter(({ inline }) => !inline).map(({ record }) => record);
  const [first, second] = records;
  if (!first || !second) return [];
  return [
    fail({
      against: ['state'],
      ...at(place),
      terraform: linkOf(first),
      message: `It is claimed by ${listed(records.map(({ address, source }) => `${address} in ${source}`))}.`,
      advice:
        "Each apply may undo the other's. Run `terraform state rm` in the state that should not own it, or list an abandoned state under terraform.exclude.",
    }),
  ];
}

function run(facts: Facts): Result<'conflict'>[] {
  const { fleet, states, plan } = facts;
  if (plan || !states.given) return [];
  const otherwise = states.blindSpots.length > 0 ? unknown : pass;
  return fleet.snapshot.clusters.flatMap((cluster) => [
    ...managedPlaces(cluster, fleet.snapshot).flatMap((place) => conflictsOver(facts, place)),
    otherwise({ cluster: cluster.id }),
  ]);
}

export const conflict: FleetCheck<'conflict'> = {
  kind: 'conflict',
  heading: () => 'claimed by two states',
  severity: 'warning',
  run,
};

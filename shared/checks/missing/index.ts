// A cluster or pool that a state or the matrix has, and that is not live.
import { closest } from 'fastest-levenshtein';
import type { Facts, FleetCheck } from '../../audit/check.ts';
import { fail, pass, type Result, unknown } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { namedClusters } from '../../matrix/needs.ts';
import { unlisted } from '../../model/blind-spot.ts';
import { type Finding, linkOf } from '../../model/finding.ts';
import type { Cluster } from '../../model/fleet.ts';
import { projectOf } from '../../model/ids.ts';
import type { Recorded } from '../../model/terraform.ts';
import { currentClaims } from '../../ownership/claims.ts';
import { missingPools } from '../../ownership/owners.ts';
import { checkGroups } from './from-groups.ts';
import { destroyedMembers } from './from-plan.ts';

declare module '../../model/finding.ts' {
  interface FieldsByKind {
    missing: object;
  }
}

function deletedByHand(record: Recorded, id: string, liveCluster?: Cluster): Result<'missing'> {
  return fail({
    against: ['state'],
    cluster: id,
    pool: liveCluster ? record.pool : null,
    ...(liveCluster?.changing && { changing: true }),
    terraform: linkOf(record),
    message: `The ${liveCluster ? 'pool' : 'cluster'} is in Terraform state, and not live.`,
    advice:
      'It was deleted outside Terraform. Apply to build it again, or remove it from the code and refresh the state.',
  });
}

/** A cluster that was asked about and not seen is a blind spot, unless its whole project already is one. */
function ifUnread({ fleet }: Facts, id: string): Result<'missing'>[] {
  if (fleet.presence(id) !== 'unread' || fleet.hasBlindSpot(projectOf(id))) return [];
  return [unknown({ cluster: id }, { source: `cluster ${id}`, cause: unlisted(projectOf(id)) })];
}

function fromStates(facts: Facts): Result<'missing'>[] {
  const { fleet, claims, plan } = facts;
  if (plan) return [];
  const ofPools = fleet.snapshot.clusters.flatMap((cluster) =>
    missingPools(facts, cluster).map((record) => deletedByHand(record, cluster.id, cluster)),
  );
  const ofClusters = [...claims].flatMap(([id, { cluster, pools }]) => {
    if (fleet.presence(id) !== 'absent') return ifUnread(facts, id);
    const [claim] = currentClaims([...cluster, ...[...pools.values()].flat()]);
    return claim ? [deletedByHand(claim.record, id)] : [];
  });
  return [...ofPools, ...ofClusters];
}

function namedInMatrix(facts: Facts, id: string, idsByProject: Map<string, string[]>): Result<'missing'>[] {
  if (facts.fleet.presence(id) !== 'absent') return ifUnread(facts, id);
  const message = 'The matrix names this cluster, and it is not live.';
  const nearest = closest(id, idsByProject.get(projectOf(id)) ?? []);
  const advice = `Build it, or correct its id in the matrix.${nearest ? ` The nearest live id is ${nearest}.` : ''}`;
  const rules = Object.values(facts.matrix.groups ?? {}).flatMap(({ clusters, reference, lines }) => [
    clusters?.includes(id) ? lines?.clusters : undefined,
    reference === id ? lines?.reference : undefined,
  ]);
  return [
    fail({
      against: ['matrix'],
      cluster: id,
      rules: rules.some(Boolean) ? rules : [facts.matrix.lines?.clusters],
      message,
      advice,
    }),
  ];
}

function fromMatrix(facts: Facts): Result<'missing'>[] {
  const { fleet, matrix } = facts;
  const ids = fleet.snapshot.clusters.map(({ id }) => id);
  const idsByProject = groupedBy(ids, projectOf);
  return namedClusters(matrix).flatMap((id) => namedInMatrix(facts, fleet.resolve(id), idsByProject));
}

/** What is live is not missing. What is not live may still be in a state that could not be read. */
function ofEverythingElse({ fleet, states }: Facts): Result<'missing'>[] {
  const isNotLive = ({ cluster: id, pool }: Finding): boolean => {
    const cluster = fleet.get(id ?? '');
    return id !== null && (!cluster || (pool !== null && !cluster.pools.some(({ name }) => name === pool)));
  };
  return [
    ...fleet.snapshot.clusters.map(({ id }) => pass({ cluster: id, subject: null })),
    ...(states.blindSpots.length > 0 ? [unknown({ only: isNotLive })] : []),
  ];
}

export const missing: FleetCheck<'missing'> = {
  kind: 'missing',
  heading: ({ pool, cluster, subject }) => `missing ${pool || (cluster && subject) ? 'pool' : 'cluster'}`,
  severity: 'critical',
  run: (facts) => [
    ...fromStates(facts),
    ...destroyedMembers(facts),
    ...fromMatrix(facts),
    ...checkGroups(facts),
    ...ofEverythingElse(facts),
  ],
};

// Which blind spots could hide something about a plan. The others must not block it.
import type { Checked } from '../audit/run-checks.ts';
import { matchesByAddress } from '../matrix/needs.ts';
import type { Matrix } from '../matrix/schema.ts';
import { selectsProject } from '../matrix/select.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { projectOf } from '../model/ids.ts';
import type { AuditedGroup } from '../parity/rows.ts';
import type { Plans } from '../sources/terraform/plan.ts';
import { isComplete } from '../sources/terraform/resource.ts';

function clustersOf({ members, absent, unreadListed }: AuditedGroup): string[] {
  return [...members.map(({ place }) => place.cluster.id), ...absent, ...unreadListed];
}

/** The clusters that the plans have, changed or not, their groups, and the other members of those. */
export function concernedBy(
  { changes, kept, forgotten }: Plans,
  { snapshot, groups }: Checked,
): { clusters: string[]; groups: string[] } {
  const fleet = new FleetIndex(snapshot);
  const own = new Set([
    ...[...changes, ...kept, ...forgotten].flatMap(({ cluster }) => (isComplete(cluster) ? fleet.idOf(cluster) : [])),
    ...snapshot.clusters
      .filter((cluster) => [cluster, ...cluster.pools].some(({ address }) => address))
      .map(({ id }) => id),
  ]);
  const theirs = groups.filter((group) => clustersOf(group).some((id) => own.has(id)));
  return {
    clusters: [...new Set([...own, ...theirs.flatMap(clustersOf)])].sort(),
    groups: [...new Set(theirs.flatMap(({ name, declaredAs }) => [name, declaredAs]))].sort(),
  };
}

/**
 * A blind spot has a bearing if it is about a cluster that the plan changes, or about one of its groups before or after.
 * `followsStates` is for an audit whose projects only the states name.
 */
export function bearingOn(
  changed: ReadonlySet<string>,
  allGroups: AuditedGroup[],
  matrix: Matrix,
  followsStates: boolean,
): (spot: BlindSpot) => boolean {
  const theirs = allGroups.filter((group) => clustersOf(group).some((id) => changed.has(id)));
  const clusters = new Set([...changed, ...theirs.flatMap(clustersOf)]);
  const projects = new Set([...clusters].map(projectOf));
  const names = new Set(theirs.map(({ name }) => name));
  // A rollout or a rule may speak of all the groups that `per` makes of one entry.
  const entries = new Set(theirs.map(({ declaredAs }) => declaredAs));
  const selectors = [...new Set(theirs.flatMap(({ group }) => group.select ?? []))];
  const mayHoldMembers = (project: string): boolean => selectors.some((selector) => selectsProject(selector, project));
  const statesMatter = matchesByAddress(matrix) || (followsStates && selectors.length > 0);

  return ({ scope }) => {
    if (changed.size === 0) return false;
    if (scope.states) return statesMatter;
    if (scope.groups) return scope.groups.some((name) => names.has(name) || entries.has(name));
    if (scope.clusters?.length) return scope.clusters.some((id) => clusters.has(id));
    if (scope.projects) return scope.projects.some((project) => projects.has(project) || mayHoldMembers(project));
    // Any project may be under an unread folder, and anything may be in an unread file.
    return true;
  };
}

// How an alert closed, now that a run no longer has what it was about.
import { isDeepStrictEqual } from 'node:util';
import { findAttribute, read } from '../attributes/catalogue.ts';
import { shown, shownBlock } from '../attributes/shown.ts';
import type { Checked } from '../audit/run-checks.ts';
import type { Matrix } from '../matrix/schema.ts';
import { isInGroup } from '../matrix/select.ts';
import type { Move } from '../matrix/types.ts';
import type { BlindSpot, Scope } from '../model/blind-spot.ts';
import { exactId } from '../model/finding-key.ts';
import type { Finding, Sample } from '../model/finding.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { UNKNOWN } from '../model/fleet.ts';
import { projectOf } from '../model/ids.ts';
import type { Problem } from '../model/problem.ts';
import type { Closing } from '../store/ledger.ts';
import { type About, isProblem } from './alert.ts';
import { isOnlyAgainstPeers } from './majority.ts';

/** A blind spot can leave the report because a larger one now covers it, such as its whole project. That is no fix. */
function isInsideAnother(scope: Scope, spots: BlindSpot[]): boolean {
  const projects = [...(scope.projects ?? []), ...(scope.clusters ?? []).map(projectOf)];
  return spots.some(({ source, scope: other }) =>
    other.states
      ? scope.states && /[*?[{]|\/$/.test(source)
      : projects.some((project) => source === `project ${project}`),
  );
}

function ofBlindSpot(
  { scope = {}, source = '' }: Problem,
  { blindSpots, snapshot, states }: Checked,
): Closing | 'unread' {
  // An address that the audit still has, and that is no blind spot, was read.
  if (scope.states && (states.addresses?.includes(source) || states.read.some((state) => state.source === source)))
    return { how: 'fixed' };
  if (isInsideAnother(scope, blindSpots)) return 'unread';
  if (scope.states) return { how: 'no longer audited' };
  const unreadFolders = blindSpots.filter((spot) => spot.scope.folders);
  // An outage hides the folders further down. A folder that stays denied must not keep the others open for ever.
  if (scope.folders && unreadFolders.some(({ code }) => code !== 'permission-denied')) return 'unread';
  const isDropped = scope.projects?.length && !scope.projects.some((project) => snapshot.projects.includes(project));
  if (isDropped && unreadFolders.length > 0) return 'unread';
  return { how: isDropped ? 'no longer audited' : 'fixed' };
}

/** Whether the cluster or pool still has that value. Undefined if that cannot be told. */
function stillHas({ cluster: id, pool: name, attribute: path, live }: Sample, fleet: FleetIndex): boolean | undefined {
  const cluster = fleet.get(id ?? '');
  const pool = cluster?.pools.find((each) => each.name === name);
  const attribute = findAttribute(name === null ? 'cluster' : 'pool', path ?? '');
  if (!cluster || !attribute || (name !== null && !pool)) return undefined;
  if (attribute.switchedBy) return isDeepStrictEqual(shownBlock(attribute, pool ?? cluster), live);
  const value = read({ cluster, pool, compute: fleet.snapshot.compute }, attribute);
  return value === UNKNOWN ? undefined : isDeepStrictEqual(shown(attribute, value), live);
}

/** Whether a rollout of the finding's group changes its attribute, or one that the attribute is worked out from. */
function isInRollout({ group, pool, attribute }: Finding, { rollouts = [] }: Matrix): boolean {
  const inputs = findAttribute(pool === null ? 'cluster' : 'pool', attribute ?? '')?.derived?.from ?? [];
  const isMoved = ({ attribute: { path } }: Move): boolean => path === attribute || inputs.includes(path);
  return rollouts.some((each) => isInGroup(group, each.group) && each.moves.some(isMoved));
}

/** Returns a function that says how an earlier finding closed, or that it could not be checked and stays open. */
export function closer(checked: Checked, matrix: Matrix): (about: About) => Closing | 'unread' {
  const { fleet } = checked;
  const waived = new Set(checked.waived.map(({ id }) => id));
  let waivedInPool: Set<string> | undefined;
  const isWaived = (finding: Finding): boolean =>
    waived.has(finding.id) ||
    (finding.pool !== null &&
      (waivedInPool ??= new Set(checked.waived.map((each) => exactId(each, true)))).has(exactId(finding, true)));
  return (about) => {
    if (isProblem(about)) return about.kind === 'blind-spot' ? ofBlindSpot(about, checked) : { how: 'fixed' };
    const finding = about;
    const how = isWaived(finding) ? 'waived' : checked.resolution(finding);
    if (how === 'unread') return how;
    const sample = how === 'fixed' && finding.promotion?.sample;
    if (sample && stillHas(sample, fleet)) return { how, detail: 'complete' };
    if (sample && stillHas({ ...sample, live: sample.was ?? null }, fleet)) return { how, detail: 'taken back' };
    // "Fixed" would suggest that someone changed this cluster, when it was the standard that moved.
    if (how !== 'fixed' || finding.kind !== 'divergence' || !stillHas(finding, fleet)) return { how };
    if (finding.against.includes('state')) return { how, detail: 'taken into the state' };
    return {
      how,
      detail:
        isOnlyAgainstPeers(finding) && !isInRollout(finding, matrix)
          ? 'matched by its peers'
          : 'now allowed by the matrix',
    };
  };
}

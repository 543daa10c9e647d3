// Which of the records that were read count in an audit. Whatever is passed over is named in the report.
import { groupedBy } from '../base/grouped.ts';
import { counted, listed } from '../base/text.ts';
import { type BlindSpot, blindSpot, type BlindSpotCode } from '../model/blind-spot.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import type { Snapshot } from '../model/fleet.ts';
import { byText, projectOf } from '../model/ids.ts';
import type { Recorded, State, States } from '../model/terraform.ts';

/** What Google answers for a project that was deleted, or that no longer uses GKE. */
const GONE: BlindSpotCode[] = ['not-found', 'permission-denied', 'api-disabled'];

function keyOf(fleet: FleetIndex, { cluster, pool }: Recorded): string {
  return pool === undefined ? fleet.idOf(cluster) : `${fleet.idOf(cluster)}/${pool}`;
}

function isLive(fleet: FleetIndex, { cluster: ref, pool }: Recorded): boolean {
  const cluster = fleet.get(fleet.idOf(ref));
  return cluster !== undefined && (pool === undefined || cluster.pools.some(({ name }) => name === pool));
}

function passedOver({ source, serial }: State, gone: string[], superseded: number, used: number): BlindSpot {
  const parts = [
    superseded > 0 && `${counted(superseded, 'resource')} that a newer state has`,
    gone.length > 0 && `${listed(gone)}, not seen live`,
  ].filter(Boolean);
  const reason =
    used + gone.length === 0
      ? 'It is an older copy of another state, with the same lineage and a lower serial.'
      : `It is an older copy (serial ${serial}) of another state. Passed over in it: ${parts.join('; ')}.`;
  const advice =
    used > 0
      ? 'Its other resources were audited. If the state was split by copying, remove what it no longer owns with `terraform state rm`.'
      : 'If it is a backup, list it under terraform.exclude.';
  return blindSpot(source, { states: [source] }, { code: 'passed-over', reason, advice });
}

/**
 * A state with a lower serial than another of its lineage is a backup, or one half of a state that was split by copying.
 * So a resource in it counts if no newer state has it and it is live. If it is not live, it was destroyed since.
 */
function resolveOlderCopies(
  fleet: FleetIndex,
  { read, olderCopies = [] }: States,
): { used: State[]; skipped: BlindSpot[] } {
  const used: State[] = [];
  const skipped: BlindSpot[] = [];
  if (olderCopies.length === 0) return { used, skipped };
  const taken = new Set(read.flatMap(({ resources }) => resources.map((record) => keyOf(fleet, record))));
  for (const state of olderCopies.toSorted((a, b) => b.serial - a.serial)) {
    const own = state.resources.filter((record) => !taken.has(keyOf(fleet, record)));
    const resources = own
      .filter((record) => isLive(fleet, record))
      .map((record) => ({ ...record, inlinePools: record.inlinePools?.filter((pool) => isLive(fleet, pool)) }));
    for (const record of resources) taken.add(keyOf(fleet, record));
    if (resources.length > 0 || state.composerClusters?.some((ref) => fleet.get(fleet.idOf(ref))))
      used.push({ ...state, resources });
    if (resources.length > 0 && resources.length === state.resources.length) continue;
    const gone = own.filter((record) => !isLive(fleet, record)).map((record) => keyOf(fleet, record));
    skipped.push(passedOver(state, gone, state.resources.length - own.length, resources.length));
  }
  return { used, skipped };
}

function outsideTheAudit(fleet: FleetIndex, states: State[]): BlindSpot[] {
  const ids = new Set(states.flatMap(({ resources }) => resources.map(({ cluster }) => fleet.idOf(cluster))));
  const cause = {
    code: 'passed-over',
    reason: 'It is in a state, and its project is not watched.',
    advice: 'To audit it, add the project to the matrix, or pass --project.',
  } as const;
  return [...ids]
    .filter((id) => fleet.presence(id) === 'unwatched')
    .map((id) => blindSpot(`cluster ${id}`, { clusters: [id] }, cause));
}

/** The states with what counts of their older copies, and with all that was passed over in `skipped`. */
export function statesInUse(states: States, snapshot: Snapshot): States {
  const fleet = new FleetIndex(snapshot);
  const { used, skipped } = resolveOlderCopies(fleet, states);
  return {
    given: states.given,
    blindSpots: states.blindSpots,
    read: [...states.read, ...used].sort((a, b) => byText(a.source, b.source)),
    skipped: [...(states.skipped ?? []), ...skipped, ...outsideTheAudit(fleet, states.read)],
  };
}

/** The projects that only older copies name. They must be read, to see whether those resources are live. */
export function projectsOfOlderCopies({ olderCopies = [] }: States, audited: string[]): string[] {
  const known = new Set(audited);
  const named = olderCopies.flatMap(({ resources }) => resources.map(({ cluster }) => cluster.project));
  return [...new Set(named)].filter((project) => !known.has(project));
}

/** Takes those of the `candidates` out of the audit that are gone, or that have nothing live of the older copies. */
export function withoutPastProjects(snapshot: Snapshot, { olderCopies = [] }: States, candidates: string[]): Snapshot {
  if (candidates.length === 0) return snapshot;
  const fleet = new FleetIndex(snapshot);
  const live = olderCopies.flatMap(({ resources }) => resources.filter((record) => isLive(fleet, record)));
  const inUse = groupedBy(live, ({ cluster }) => projectOf(fleet.idOf(cluster)));
  const failing = snapshot.blindSpots.flatMap(({ code, scope }) => (GONE.includes(code) ? [] : (scope.projects ?? [])));
  const past = new Set(candidates.filter((project) => !inUse.has(project) && !failing.includes(project)));
  const isKept = (project: string): boolean => !past.has(project);
  const isAboutKept = ({ scope }: BlindSpot): boolean => scope.projects?.some(isKept) ?? true;
  return {
    ...snapshot,
    projects: snapshot.projects.filter(isKept),
    listedWhole: snapshot.listedWhole.filter(isKept),
    clusters: snapshot.clusters.filter(({ project }) => isKept(project)),
    blindSpots: snapshot.blindSpots.filter(isAboutKept),
    skipped: snapshot.skipped.filter(isAboutKept),
  };
}

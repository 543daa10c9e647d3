// The state of each cluster and group, worked out once for every part of the page.
import { groupedBy } from '../../base/grouped.ts';
import type { Finding } from '../../model/finding.ts';
import { SEVERITIES, type Severity } from '../../model/fleet.ts';
import { byText, lastSegment, projectOf } from '../../model/ids.ts';
import { clustersAtFault } from '../items.ts';
import { directoryOf, type GroupOverview, type Overview, type ZoneMap } from '../overview.ts';
import type { Report } from '../report.ts';

export interface FindingCounts extends Record<Severity, number> {
  waived: number;
  /** A blind spot may hide findings here. */
  blind: boolean;
  /** Why it was not held to its peers in everything. */
  uncompared?: string;
  /** The worst of the open findings that are about its whole group and name it, such as a tie. */
  named?: Severity;
}

export interface ClusterView {
  id: string;
  /** Its place in the order of ids, by which groups list their members. */
  index: number;
  name: string;
  /** Another cluster has the same name. */
  hasNamesake?: boolean;
  presence: 'live' | 'not found' | 'not read';
  map?: ZoneMap;
  /** Open and waived. */
  findings: Finding[];
  state: FindingCounts;
  /** In some group, most members have other versions or pools than it has. */
  isUnusual?: boolean;
}

export interface ProjectView {
  id: string;
  clusters: ClusterView[];
  /** A blind spot covers the whole project. */
  isUnread: boolean;
  state: FindingCounts;
}

export interface GroupView {
  group: GroupOverview;
  members: ClusterView[];
  /** Those about the group as a whole, open and waived. */
  findings: Finding[];
  state: FindingCounts;
}

export interface FleetView {
  /** Both are in the order of their state, worst first. */
  clusters: Map<string, ClusterView>;
  groups: GroupView[];
  projects: ProjectView[];
}

export type Tone = Severity | 'waived' | 'incomplete' | 'uncompared' | 'clean';

/** What a narrowed report leaves out may have findings. */
const PART = { uncompared: 'partly shown' };

export function toneOf(finding: Finding): Severity | 'waived' {
  return 'waiver' in finding ? 'waived' : finding.severity;
}

function stateOf(findings: Finding[], blind: boolean, members: ClusterView[] = []): FindingCounts {
  const state: FindingCounts = { critical: 0, warning: 0, info: 0, waived: 0, blind };
  for (const finding of findings) state[toneOf(finding)]++;
  for (const member of members) {
    for (const tone of [...SEVERITIES, 'waived'] as const) state[tone] += member.state[tone];
    state.blind ||= member.state.blind;
    if (member.state.uncompared) state.uncompared = 'partly compared';
  }
  return state;
}

/** There is no finding, and nothing went unread or uncompared. */
export function isSame({ critical, warning, info, waived, blind, uncompared, named }: FindingCounts): boolean {
  return critical + warning + info + waived === 0 && !blind && !uncompared && !named;
}

/** What a cluster's card shows, without the names of its pools and zones. */
function shapeOf({ map }: ClusterView): string {
  const pools = map?.pools.map((pool) => JSON.stringify({ ...pool, name: '', zones: pool.zones.length }));
  return JSON.stringify([map?.version, map?.channel, pools?.sort()]);
}

function markUnusual(groups: GroupView[], clusters: ClusterView[]): void {
  const shapes = new Map(clusters.map((cluster) => [cluster, shapeOf(cluster)]));
  for (const { members } of groups)
    for (const same of groupedBy(members, (member) => shapes.get(member)).values())
      if (same.length * 2 <= members.length) for (const member of same) member.isUnusual = true;
}

function worstFirst({ state: a }: { state: FindingCounts }, { state: b }: { state: FindingCounts }): number {
  return (
    b.critical - a.critical ||
    b.warning - a.warning ||
    Number(Boolean(b.named)) - Number(Boolean(a.named)) ||
    Number(b.blind) - Number(a.blind) ||
    b.info - a.info ||
    b.waived - a.waived ||
    Number(Boolean(b.uncompared)) - Number(Boolean(a.uncompared))
  );
}

export function fleetViewOf(report: Report, overview: Overview): FleetView {
  const all = [...report.findings, ...report.waived];
  const byCluster = groupedBy(all, ({ cluster }) => cluster);
  const byGroup = groupedBy(byCluster.get(null) ?? [], ({ group }) => group);
  const maps = new Map(overview.zoneMaps.map((map) => [map.cluster, map]));
  const scopes = report.blind_spots.map(({ scope }) => scope);
  const blindIn = (key: 'projects' | 'clusters' | 'groups'): Set<string> =>
    new Set(scopes.flatMap((scope) => scope[key] ?? []));
  const blind = { projects: blindIn('projects'), clusters: blindIn('clusters'), groups: blindIn('groups') };
  // An unread state or file may be about any cluster.
  const isAllBlind = scopes.some(({ projects, clusters, groups }) => !projects && !clusters && !groups);
  const skipped = new Set(report.skipped.flatMap(({ scope, dataset }) => (dataset ? [] : (scope.clusters ?? []))));
  // Findings are worst first, and a later entry replaces an earlier one.
  const named = new Map(
    report.findings
      .filter(({ cluster }) => cluster === null)
      .toReversed()
      .flatMap((finding) => clustersAtFault(finding).map((id) => [id, finding.severity])),
  );

  const directory = directoryOf(overview, report);
  const clusters = directory.clusters.toSorted(byText).map((id, index): ClusterView => {
    const [map, findings] = [maps.get(id), byCluster.get(id) ?? []];
    const absence = findings.some(({ kind }) => kind === 'missing') ? 'not found' : 'not read';
    const presence = map ? 'live' : absence;
    const isBlind =
      isAllBlind || presence === 'not read' || blind.clusters.has(id) || blind.projects.has(projectOf(id));
    return {
      id,
      index,
      name: overview.names[id] ?? lastSegment(id),
      presence,
      map,
      findings,
      state: {
        ...stateOf(findings, isBlind),
        uncompared: map?.uncompared ?? (skipped.has(id) ? 'partly compared' : undefined),
        named: named.get(id),
      },
    };
  });
  for (const same of groupedBy(clusters, ({ name }) => name).values())
    for (const cluster of same) cluster.hasNamesake = same.length > 1;
  const byId = new Map(clusters.sort(worstFirst).map((cluster) => [cluster.id, cluster]));
  const groups = overview.groups.map((group, at): GroupView => {
    const [members, findings] = [
      (directory.groups[at]?.clusters ?? []).flatMap((id) => byId.get(id) ?? []),
      byGroup.get(group.name) ?? [],
    ];
    const isBlind = isAllBlind || group.mayHaveMore === true || blind.groups.has(group.name);
    return { group, members, findings, state: { ...stateOf(findings, isBlind, members), ...(group.leftOut && PART) } };
  });
  markUnusual(groups, clusters);
  const byProject = groupedBy(clusters, ({ id }) => projectOf(id));
  const projects = [...new Set([...byProject.keys(), ...blind.projects])].sort(byText).map((id): ProjectView => {
    const [own = [], isUnread] = [byProject.get(id), blind.projects.has(id)];
    const named = SEVERITIES.findLast((severity) => own.some(({ state }) => state.named === severity));
    return {
      id,
      clusters: own,
      isUnread,
      state: { ...stateOf([], isUnread, own), named, ...(report.narrowed_to && PART) },
    };
  });
  return { clusters: byId, groups: groups.sort(worstFirst), projects };
}

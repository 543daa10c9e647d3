// The state of each cluster and group, worked out once for every part of the page.
import { groupedBy } from '../../base/grouped.ts';
import type { Finding } from '../../model/finding.ts';
import { SEVERITIES, type Severity } from '../../model/fleet.ts';
import { byText, lastSegment, projectOf } from '../../model/ids.ts';
import { directoryOf, type GroupOverview, type Overview, type ZoneMap } from '../overview.ts';
import type { Report } from '../report.ts';

export interface FindingCounts extends Record<Severity, number> {
  waived: number;
  /** A blind spot may hide findings here. */
  blind: boolean;
}

export interface ClusterView {
  id: string;
  /** Its place in the order of ids, by which groups list their members. */
  index: number;
  name: string;
  presence: 'live' | 'not found' | 'not read';
  map?: ZoneMap;
  /** Open and waived. */
  findings: Finding[];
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
}

export type Tone = Severity | 'waived' | 'incomplete' | 'clean';

export function toneOf(finding: Finding): Severity | 'waived' {
  return 'waiver' in finding ? 'waived' : finding.severity;
}

function stateOf(findings: Finding[], blind: boolean, members: ClusterView[] = []): FindingCounts {
  const state = { critical: 0, warning: 0, info: 0, waived: 0, blind };
  for (const finding of findings) state[toneOf(finding)]++;
  for (const member of members) {
    for (const tone of [...SEVERITIES, 'waived'] as const) state[tone] += member.state[tone];
    state.blind ||= member.state.blind;
  }
  return state;
}

/** Nothing differs, and nothing went unread. "Differences only" hides just this. */
export function isSame({ critical, warning, info, waived, blind }: FindingCounts): boolean {
  return critical + warning + info + waived === 0 && !blind;
}

function worstFirst({ state: a }: { state: FindingCounts }, { state: b }: { state: FindingCounts }): number {
  return (
    b.critical - a.critical ||
    b.warning - a.warning ||
    Number(b.blind) - Number(a.blind) ||
    b.info - a.info ||
    b.waived - a.waived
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
      state: stateOf(findings, isBlind),
    };
  });
  const byId = new Map(clusters.sort(worstFirst).map((cluster) => [cluster.id, cluster]));
  const groups = overview.groups.map((group, at): GroupView => {
    const [members, findings] = [
      (directory.groups[at]?.clusters ?? []).flatMap((id) => byId.get(id) ?? []),
      byGroup.get(group.name) ?? [],
    ];
    const isBlind = isAllBlind || group.mayHaveMore === true || blind.groups.has(group.name);
    return { group, members, findings, state: stateOf(findings, isBlind, members) };
  });
  return { clusters: byId, groups: groups.sort(worstFirst) };
}

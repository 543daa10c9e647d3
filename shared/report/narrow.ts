import type { Finding } from '../model/finding.ts';
import { parseClusterId } from '../model/ids.ts';
import { directoryOf } from './overview.ts';
import type { Presentable } from './render.ts';
import { type Report, summary } from './report.ts';
import { type Narrowing, select } from './selection.ts';

/** A cluster that was not seen may still exist, if its project could not be read. */
function behindBlindSpot({ blind_spots }: Report, name = ''): string[] {
  const id = name.toLowerCase();
  const project = parseClusterId(id)?.project;
  return project && blind_spots.some(({ scope }) => scope.projects?.includes(project)) ? [id] : [];
}

/** The part of a report about one group or cluster. Blind spots all stay, since any of them may hide a finding there. */
export function narrowed<Whole extends Presentable>(whole: Whole, { group, cluster }: Narrowing): Whole {
  if (group === undefined && cluster === undefined) return whole;
  const { report, past } = whole;
  const overview = whole.overview();
  const directory = directoryOf(overview, report);
  const known = [...directory.clusters, ...behindBlindSpot(report, cluster)];
  const { groups, clusters } = select({ ...directory, clusters: known }, { group, cluster });
  // A finding about a whole `per` entry, such as its rollout, is about each of the groups that it makes.
  const entries = new Set([...groups].flatMap((name) => [name, name.replace(/\/[^/]*$/, '')]));
  const isKept = (finding: Pick<Finding, 'cluster' | 'group'> & { kind?: string }): boolean => {
    // A cluster that has left the group is no longer among its clusters.
    if (finding.cluster !== null)
      return clusters.has(finding.cluster) || (cluster === undefined && groups.has(finding.group ?? ''));
    // A rule with no group is the baseline's, which holds everywhere.
    return finding.group === null ? finding.kind === 'rule' : entries.has(finding.group);
  };
  const findings = report.findings.filter(isKept);
  return {
    ...whole,
    report: {
      ...report,
      ...summary(findings, report.blind_spots),
      narrowed_to: { group, cluster },
      findings,
      waived: report.waived.filter(isKept),
      resolved: report.resolved?.filter(isKept),
      still_open: report.still_open?.filter(isKept),
      acks: report.acks?.filter(isKept),
    },
    overview: () => ({
      ...overview,
      groups: overview.groups
        .map((each, at) => ({
          ...each,
          clusters: each.clusters.filter((id) => clusters.has(id)),
          leftOut: directory.groups[at]?.clusters.filter((id) => !clusters.has(id)).length,
        }))
        .filter(({ name }) => groups.has(name)),
      zoneMaps: overview.zoneMaps.filter((map) => clusters.has(map.cluster)),
    }),
    // The trend counts the whole fleet's findings.
    past: past && { ...past, trend: [], changes: past.changes.filter((change) => clusters.has(change.cluster)) },
  };
}

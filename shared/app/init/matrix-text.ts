// A first matrix as text. Every choice has a comment, so that a team can review it and commit it as it is.
import { groupedBy } from '../../base/grouped.ts';
import { clipped, counted, inert, listed } from '../../base/text.ts';
import type { CheckSettings } from '../../matrix/types.ts';
import type { Finding } from '../../model/finding.ts';
import type { Cluster, Snapshot } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import { heading } from '../../report/finding-text.ts';
import { byPinnedValue, flowYaml, MOST_CLUSTERS_NAMED, waiverFor, waiverLine } from '../../waivers/writing.ts';
import { labelsOf } from './naming.ts';
import type { Proposal } from './proposals.ts';
import type { BaselineValues } from './usual-values.ts';

export interface Choices {
  snapshot: Snapshot;
  /** Folders and organisations, where the projects were discovered. */
  under: string[];
  /** The projects that were named besides those. */
  projects: string[];
  statePatterns: string[];
  checks: CheckSettings;
  /** Why a check is less than a warning. */
  checkRemarks: string[];
  baseline: BaselineValues;
  groups: Proposal[];
  waivers: string[];
}

const MOST_ROUTES = 3;

function line(depth: number, key: string, value?: unknown, comment?: string): string {
  const written = value === undefined ? '' : ` ${flowYaml(value)}`;
  return `${'  '.repeat(depth)}${flowYaml(key)}:${written}${comment ? ` # ${inert(clipped(comment, 120))}` : ''}`;
}

/** With no peer, no state and no baseline, only its own machine types can keep a cluster from going unchecked. */
function soleClusterLines(name: string, { id, pools, values }: Cluster): string[] {
  const roles = pools
    .filter(({ gkeOwned }) => !gkeOwned)
    .map((pool) => [baseName(pool.name), { expect: { machine_type: pool.values['node_config.machine_type'] } }]);
  return [
    line(1, name, undefined, 'like no other cluster, so it is held to what it has today'),
    line(2, 'clusters', [id]),
    values.enable_autopilot
      ? line(2, 'expect', { enable_autopilot: true })
      : line(2, 'pools', Object.fromEntries(roles)),
  ];
}

function memberLines({ clusters, select, per }: Proposal, isDiscovering: boolean): string[] {
  const ids = clusters.map(({ id }) => id);
  if (!select) return [line(2, 'clusters', ids, 'they look alike')];
  const lines = [line(2, 'select', select, `${counted(ids.length, 'cluster')} today`)];
  if (per) {
    const values = [...new Set(clusters.map((cluster) => labelsOf(cluster)[per] ?? ''))].sort();
    return [...lines, line(2, 'per', per, `a group each for ${listed(values, 4)}`)];
  }
  // A fleet that is discovered is expected to grow.
  return isDiscovering ? lines : [...lines, line(2, 'count', ids.length, 'so that a lost cluster is noticed')];
}

function exceptLines({ except, environments }: Proposal): string[] {
  const names = new Map([...environments.values()].map(({ pattern, name }) => [pattern, name]));
  const overrides = [...except].filter(([pattern]) => pattern !== '');
  return [
    ...(except.has('')
      ? [line(2, 'except', except.get(''), 'these differ throughout, so that is taken as meant')]
      : []),
    ...(overrides.length > 0 ? [line(2, 'overrides')] : []),
    ...overrides.map(([pattern, list]) =>
      line(3, pattern, { except: list }, `how ${names.get(pattern)} differs as a rule`),
    ),
  ];
}

function groupLines(proposal: Proposal, isDiscovering: boolean): string[] {
  const { name, clusters, reference, variesBy, renamed } = proposal;
  if (clusters.length === 1) return soleClusterLines(name, clusters[0] as Cluster);
  return [
    line(1, name),
    ...memberLines(proposal, isDiscovering),
    ...(reference ? [line(2, 'reference', reference.pattern, reference.why)] : []),
    line(2, 'same', 'all', 'every setting, apart from their own names, ranges and zones'),
    ...(variesBy ? [line(2, 'varies_by', [variesBy], "names may contain this label's value")] : []),
    ...exceptLines(proposal),
    ...(renamed ? [line(2, 'pools', { nodes: { match: renamed } }, 'taken for one pool under several names')] : []),
  ];
}

function scopeLines({ snapshot, under, projects: named, statePatterns, checks, checkRemarks }: Choices): string[] {
  const whole = new Set(snapshot.listedWhole);
  const projects = (under.length > 0 ? named : snapshot.listedWhole).toSorted();
  const alone = snapshot.clusters
    .filter(({ project }) => !whole.has(project))
    .map(({ id }) => [id.replaceAll('/', '-'), id]);
  return [
    line(0, 'version', 1, 'what must hold in this fleet; check an edit with `gke-parity validate`'),
    ...(under.length > 0
      ? [line(0, 'discover', { under }, 'a new project there is audited from the next run on')]
      : []),
    ...(projects.length > 0 ? [line(0, 'projects', projects, 'every cluster in them is audited')] : []),
    ...(alone.length > 0
      ? [line(0, 'clusters', Object.fromEntries(alone), 'seen without the rest of their projects')]
      : []),
    statePatterns.length > 0
      ? line(0, 'terraform', { states: statePatterns }, 'to find changes made outside Terraform')
      : '# terraform: { states: ["gs://BUCKET/**/*.tfstate"] } # to find changes made outside Terraform',
    line(0, 'checks', checks, checkRemarks.join('; ') || 'alert on these too'),
  ];
}

function baselineLines({ cluster, pool }: BaselineValues): string[] {
  const lines = [
    ...(Object.keys(cluster).length > 0 ? [line(1, 'expect', cluster)] : []),
    ...(Object.keys(pool).length > 0 ? [line(1, 'pools', { expect: pool })] : []),
  ];
  return lines.length > 0 ? [line(0, 'baseline', undefined, 'what nearly all clusters share today'), ...lines] : [];
}

function slackLines({ clusters }: Snapshot): string[] {
  const teams = [...new Set(clusters.flatMap((cluster) => labelsOf(cluster).team || []))].sort();
  if (teams.length < 2) return ['# slack: "#infra" # where alerts go'];
  const routes = teams
    .slice(0, MOST_ROUTES)
    .map((team) => `#     - ${flowYaml({ select: { labels: { team } }, channel: `#${team}` })}`);
  return [
    '# slack: # where alerts go; name channels that exist',
    '#   channel: "#infra"',
    '#   routes: # one for each team',
    ...routes,
  ];
}

export function matrixText(choices: Choices): string {
  const { groups, waivers, under } = choices;
  const sections = [
    scopeLines(choices),
    baselineLines(choices.baseline),
    groups.length > 0 ? [line(0, 'groups'), ...groups.flatMap((group) => groupLines(group, under.length > 0))] : [],
    waivers.length > 0
      ? [
          line(0, 'waivers', undefined, "today's outliers: fix each one, or give it a reason and a date of your own"),
          ...waivers,
        ]
      : [],
    slackLines(choices.snapshot),
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

/** A waiver names its clusters, since one for a whole group would also cover those that go the same way later. */
export function waiverLines(findings: Finding[], now: number): string[] {
  const alike = groupedBy(findings, (finding) =>
    JSON.stringify([finding.group, heading(finding), finding.role, finding.pool && baseName(finding.pool)]),
  );
  return [...alike.values()]
    .flatMap(byPinnedValue)
    .flatMap((same) =>
      Array.from({ length: Math.ceil(same.length / MOST_CLUSTERS_NAMED) }, (_item, at) =>
        same.slice(at * MOST_CLUSTERS_NAMED, (at + 1) * MOST_CLUSTERS_NAMED),
      ),
    )
    .map(
      (covered) =>
        `  ${waiverLine(waiverFor(covered), now, 'There from the start')} # ${inert(clipped(covered[0]?.message ?? '', 110))}`,
    );
}

// A first matrix as text. Every choice has a comment, so that a team can review it and commit it as it is.
import { groupedBy } from '../../base/grouped.ts';
import { clipped, inert, listed } from '../../base/text.ts';
import type { Selector } from '../../matrix/selectors.ts';
import type { Finding } from '../../model/finding.ts';
import type { Cluster, Severity, Snapshot } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import { heading } from '../../report/finding-text.ts';
import { byPinnedValue, flowYaml, MOST_CLUSTERS_NAMED, waiverFor, waiverLine } from '../../waivers/writing.ts';
import type { DraftBaseline } from './baseline.ts';
import { groupsLines, line, MOST_IN_A_COMMENT, stagesOf } from './groups-text.ts';
import { labelsOf } from './naming.ts';
import type { Proposal } from './proposals.ts';
import type { SoleProduction } from './sole-production.ts';

export interface Choices {
  snapshot: Snapshot;
  /** Folders and organisations, where the projects were discovered. */
  under: string[];
  /** The projects that were named besides those. */
  projects: string[];
  statePatterns: string[];
  headroom: { severity?: Severity; why: string };
  baseline: DraftBaseline;
  groups: Proposal[];
  soleProductions: SoleProduction[];
  waivers: string[];
}

const MOST_ROUTES = 2;

function loneLines({ statePatterns }: Choices, lone: Cluster[]): string[] {
  const ids = lone.map(({ id }) => id);
  if (ids.length === 0) return [];
  const rows = [...groupedBy([...ids.entries()], ([at]) => Math.floor(at / MOST_IN_A_COMMENT)).values()];
  const heldTo = statePatterns.length > 0 ? 'their states and the baseline' : 'the baseline';
  return [
    `# These have no evident peer, so they are held only to ${heldTo}:`,
    ...rows.map((row) => `#   ${inert(row.map(([, id]) => id).join(', '))}`),
  ];
}

function scopeLines({ snapshot, under, projects: named, statePatterns, headroom }: Choices): string[] {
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
    (headroom.severity ? '' : '# ') + line(0, 'checks', { headroom: headroom.severity ?? 'warning' }, headroom.why),
  ];
}

function baselineLines({ lifted, ...all }: DraftBaseline, soles: SoleProduction[]): string[] {
  const rulesOf = ({ cluster, pool }: typeof all): [string, unknown][] => [
    ...(Object.keys(cluster).length > 0 ? [['expect', cluster] as [string, unknown]] : []),
    ...(Object.keys(pool).length > 0 ? [['pools', { expect: pool }] as [string, unknown]] : []),
  ];
  const overrides = [
    ...[...lifted].map(([pattern, rules]) =>
      line(2, pattern, Object.fromEntries(rulesOf(rules)), 'these do without as a rule'),
    ),
    ...soles.flatMap(({ pattern, expect }) =>
      Object.keys(expect).length > 0
        ? line(2, pattern, { expect }, 'no peer has this; edit it along with an intended change')
        : [],
    ),
  ];
  const lines = [
    ...rulesOf(all).map(([key, rules]) => line(1, key, rules)),
    ...(overrides.length > 0 ? [line(1, 'overrides'), ...overrides] : []),
  ];
  return lines.length > 0 ? [line(0, 'baseline', undefined, 'what nearly all clusters have today'), ...lines] : [];
}

function uncomparedLines(soles: SoleProduction[]): string[] {
  const idsOf = (some: SoleProduction[]): string =>
    listed(
      some.map(({ id }) => id),
      MOST_IN_A_COMMENT,
    );
  const gaps = soles.filter(({ uncompared }) => uncompared.length > 0);
  const what = [...new Set(gaps.flatMap(({ uncompared }) => uncompared))].join(', ');
  const unheld = soles.filter(({ lacksFloor }) => lacksFloor);
  return [
    gaps.length > 0 &&
      `No peer has the ${what} of ${idsOf(gaps)}: to hold those exactly, add an \`expect\`, under a role for pools`,
    unheld.length > 0 &&
      `A cut in ${idsOf(unheld)} would pass, since machine types are unread or a size has drifted: fix that, then \`expect\` a \`min\` of on_demand_vcpus`,
  ].flatMap((comment) => (comment ? `  # ${inert(comment)}` : []));
}

/** The selector for what an environment's pattern picks. */
function selectorOf(pattern: string): Selector {
  const [key = '', value] = pattern.split('=');
  if (value !== undefined) return { labels: { [key]: value } };
  return pattern.endsWith('/*') ? { projects: [pattern.slice(0, -2)] } : { names: [pattern] };
}

function slackLines({ snapshot: { clusters }, groups }: Choices): string[] {
  const early = groups
    .flatMap(stagesOf)
    .flatMap(([stage, patterns]) => (['development', 'test'].includes(stage) ? patterns : []));
  const teams = [...new Set(clusters.flatMap((cluster) => labelsOf(cluster).team || []))].sort();
  const routes = [
    ...[...new Set(early)].map((pattern) => ({
      select: selectorOf(pattern),
      min_severity: 'critical',
      for: '4h',
      remind: 0,
    })),
    ...(teams.length > 1 ? teams : [])
      .slice(0, MOST_ROUTES)
      .map((team) => ({ select: { labels: { team } }, channel: `#${team}` })),
  ];
  if (routes.length === 0) return ['# slack: "#infra" # where alerts go'];
  return [
    '# slack: # where alerts go; name channels that exist',
    '#   channel: "#infra"',
    '#   routes: # the first that matches counts; one with no channel uses the one above',
    ...routes.map((route) => `#     - ${flowYaml(route)}`),
  ];
}

export function matrixText(choices: Choices): string {
  const { snapshot, groups, waivers, under } = choices;
  const grouped = new Set(groups.flatMap(({ clusters }) => clusters));
  const lone = snapshot.clusters.filter((cluster) => !grouped.has(cluster));
  const sections = [
    scopeLines(choices),
    baselineLines(choices.baseline, choices.soleProductions),
    [...groupsLines(groups, lone, under.length > 0), ...uncomparedLines(choices.soleProductions)],
    loneLines(choices, lone),
    waivers.length > 0
      ? [
          line(0, 'waivers', undefined, "today's outliers: fix each one, or give it a reason and a date of your own"),
          ...waivers,
        ]
      : [],
    slackLines(choices),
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

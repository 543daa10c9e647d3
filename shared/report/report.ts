import type { Checked } from '../audit/run-checks.ts';
import { counted, inert, listed } from '../base/text.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Finding, WaivedFinding } from '../model/finding.ts';
import { rank, type Severity } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import { type Narrowing, narrowingText } from './selection.ts';

export interface Report {
  version: 1;
  status: 'clean' | 'diverged' | 'incomplete';
  audited_at: string;
  /** When the snapshot was taken, if that is what was audited. */
  observed_at?: string;
  /** For a stored report that is served: its age, and why it cannot stand for the present. */
  out_of_date?: string;
  /** The matrix's name. */
  name?: string;
  /** It is about the fleet as a plan would leave it. */
  plan?: true;
  /** With a plan: the clusters that it has, their groups, and the other members of those. */
  concerns?: { clusters: string[]; groups: string[] };
  /** Its findings, counts and status are only those of this group or cluster. */
  narrowed_to?: Narrowing;
  coverage: { projects: number; clusters: number; pools: number; states: number };
  counts: Record<Severity, number>;
  findings: Finding[];
  waived: WaivedFinding[];
  /** With a plan: the findings of today's fleet that it ends. */
  resolved?: Finding[];
  blind_spots: BlindSpot[];
  /** Optional reads that Google refused, what was passed over in the states, and what has no bearing on a plan. */
  skipped: BlindSpot[];
  /** From the ledger: earlier findings that this run could not check again. */
  still_open?: (Remembered & Pick<Finding, 'id' | 'severity'>)[];
  /** From the ledger: the acknowledgements in force that none of `findings` carries. */
  acks?: (Remembered & NonNullable<Finding['acknowledged']>)[];
}

export type Remembered = Pick<Finding, 'cluster' | 'group'> & { label: string };

export function summary(findings: Finding[], blindSpots: BlindSpot[]): Pick<Report, 'status' | 'counts'> {
  const counts = { critical: 0, warning: 0, info: 0 };
  for (const { severity } of findings) counts[severity]++;
  const diverged = counts.critical + counts.warning > 0 ? 'diverged' : 'clean';
  return { status: blindSpots.length > 0 ? 'incomplete' : diverged, counts };
}

function bySource(spots: BlindSpot[]): BlindSpot[] {
  return [...new Map(spots.map((spot) => [spot.id, spot])).values()].sort((a, b) => byText(a.source, b.source));
}

export function reportOf(
  checked: Checked,
  { resolved, ...about }: Pick<Report, 'audited_at' | 'observed_at' | 'name' | 'plan' | 'concerns' | 'resolved'>,
): Report {
  const { status, counts } = summary(checked.findings, checked.blindSpots);
  const { states, snapshot } = checked;
  const { clusters, listedWhole, skipped } = snapshot;
  return {
    version: 1,
    status,
    ...about,
    coverage: {
      projects: new Set([...listedWhole, ...clusters.map(({ project }) => project)]).size,
      clusters: clusters.length,
      pools: clusters.reduce((sum, { pools }) => sum + pools.filter(({ gkeOwned }) => !gkeOwned).length, 0),
      states: states.read.length,
    },
    counts,
    findings: checked.findings,
    waived: checked.waived,
    ...(resolved && { resolved }),
    blind_spots: bySource(checked.blindSpots),
    skipped: bySource([...skipped, ...checked.skipped, ...(states.skipped ?? [])]),
  };
}

/** What a plan did not introduce never fails it. */
export function failsOn({ findings }: Report, threshold: Severity): boolean {
  return findings.some(({ severity, introduced }) => introduced !== false && rank(severity) >= rank(threshold));
}

export function verdict(report: Report): string {
  const { status, counts, blind_spots, waived, resolved = [], skipped, plan, out_of_date } = report;
  const parts = [
    blind_spots.length > 0 && counted(blind_spots.length, 'blind spot'),
    counts.critical > 0 && `${counts.critical} critical`,
    counts.warning > 0 && counted(counts.warning, 'warning'),
    counts.info > 0 && counted(counts.info, 'note'),
    resolved.length > 0 && `${resolved.length} resolved`,
    waived.length > 0 && `${waived.length} waived`,
    skipped.length > 0 && `${skipped.length} not checked`,
  ].filter(Boolean);
  const word = plan
    ? { clean: 'The plan keeps parity', diverged: 'The plan breaks parity', incomplete: 'Incomplete' }[status]
    : { clean: 'Clean', diverged: 'Diverged', incomplete: 'Incomplete' }[status];
  const text = parts.length > 0 ? `${word}: ${parts.join(', ')}.` : `${word}.`;
  return out_of_date ? `Out of date. It was ${text.toLowerCase()}` : text;
}

export function coverageText({
  coverage: { projects, clusters, pools, states },
  narrowed_to,
  observed_at,
}: Report): string {
  const read = [
    counted(projects, 'project'),
    counted(clusters, 'cluster'),
    counted(pools, 'pool'),
    counted(states, 'state'),
  ];
  const age = observed_at ? ` The snapshot was taken at ${inert(observed_at.slice(0, 16).replace('T', ' '))} UTC.` : '';
  return `${narrowed_to ? `Narrowed to ${narrowingText(narrowed_to)}. ` : ''}Read ${listed(read, 4)}.${age}`;
}

import { groupedBy } from '../base/grouped.ts';
import { dig } from '../base/json.ts';
import { capitalised, listed } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { ChangedBy, Finding, WaivedFinding } from '../model/finding.ts';
import { type Reading, SEVERITIES, type Severity, stringsOf } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import { clustersIn } from '../model/ties.ts';
import { heading } from './finding-text.ts';

/** The same thing wrong in one or more places. */
export interface Item {
  first: Finding;
  /** The causes. A finding that follows from one of them is only in `effects`. */
  findings: Finding[];
  effects: Map<Finding, Finding[]>;
  /** The worst among a cause and its effects. */
  severity: Severity;
  heading: string;
  /** The group and role that it is in, if any. */
  scope: string;
  advice: string[];
}

/** The findings by their first cause, which is the finding itself if it follows from none of the others. */
function byCause(findings: Finding[]): Map<Finding, Finding[]> {
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  const causeOf = (finding: Finding): Finding => {
    const cause = byId.get(finding.caused_by ?? '');
    return cause && cause.introduced === finding.introduced ? causeOf(cause) : finding;
  };
  return groupedBy(findings, causeOf);
}

/** Keeps the order of the findings, which is worst first. */
export function itemsOf(findings: Finding[]): Item[] {
  const causes = [...byCause(findings)].map(([cause, all]) => ({
    cause,
    effects: all.filter((finding) => finding !== cause),
    severity: SEVERITIES.findLast((each) => all.some(({ severity }) => severity === each)) ?? cause.severity,
  }));
  const keyOf = ({ cause, severity }: (typeof causes)[number]): string => {
    const { group, role, pool, introduced, against } = cause;
    // Drift from state is mended in one way, and a difference from peers or the matrix in another.
    const isDrift = against.includes('state');
    return JSON.stringify([severity, group, heading(cause), role ?? (pool && baseName(pool)), introduced, isDrift]);
  };
  return [...groupedBy(causes, keyOf).values()].map((same) => {
    const { cause: first, severity } = same[0] as (typeof causes)[number];
    const scope = [first.group && `group ${first.group}`, first.role && `role ${first.role}`]
      .filter(Boolean)
      .join(', ');
    return {
      first,
      findings: same.map(({ cause }) => cause),
      effects: new Map(same.map(({ cause, effects }) => [cause, effects])),
      severity,
      heading: heading(first),
      scope,
      advice: [...new Set(same.map(({ cause }) => cause.advice))],
    };
  });
}

/** Its own cluster, those of its tie, or those that are late or early in its rollout. */
export function clustersAtFault(finding: Finding): string[] {
  return finding.kind === 'rollout' ? stringsOf(dig(finding.live, ['clusters']) as Reading) : clustersIn(finding);
}

/** What follows from a cause. One that is in another place, as a pool's zones follow its cluster's, says where. */
export function effectText(effect: Finding, cause: Finding): string {
  return effect.pool === cause.pool ? effect.message : `In pool ${effect.pool}, ${effect.message}`;
}

const WORK_UNDER_WAY = {
  apply: 'A Terraform apply is under way',
  operation: 'GKE is changing it',
  upgrade: "GKE's own upgrade may still be going round",
};

export function explanationText({ explained_by: work, waits_until: until }: Finding): string | undefined {
  return work && `${WORK_UNDER_WAY[work]}${until ? `; its alert waits, until ${timeText(until)} at the latest` : ''}.`;
}

export function acknowledgedText({ acknowledged: ack }: Pick<Finding, 'acknowledged'>): string | undefined {
  return ack && `${ack.by ? `By ${ack.by} until` : 'Until'} ${timeText(ack.until)}: ${ack.reason}`;
}

/** Missing credentials hide two hundred projects for one reason, which is said once. */
export function blindSpotsByCause(
  spots: BlindSpot[],
): { sources: string[]; projects: string[]; clusters?: string[]; reason: string; advice: string }[] {
  return [...groupedBy(spots, ({ reason, advice }) => reason + advice).values()].map((same) => ({
    ...(same[0] as BlindSpot),
    sources: same.map(({ source }) => source),
    projects: [...new Set(same.flatMap(({ scope }) => scope.projects ?? []))],
    clusters: same.every(({ scope }) => scope.clusters?.length)
      ? same.flatMap(({ scope }) => scope.clusters ?? [])
      : undefined,
  }));
}

export function waiverText({ waiver: { reason, owner, until } }: WaivedFinding): string {
  return `${reason} (${[owner, until ? `until ${until}` : 'no end date'].filter(Boolean).join(', ')})`;
}

export function authorText({ certain, principal, at, method, others }: ChangedBy, verb = ''): string {
  const also = others ? `; ${listed(others)} set it too, and may have made a part of the change` : '';
  return `${certain ? '' : 'probably '}${verb}by ${principal} at ${timeText(at)}, through ${method}${also}`;
}

export function changedByText({ changed_by: author }: Finding): string | undefined {
  return author && capitalised(authorText(author, 'changed '));
}

export function terraformText({ terraform }: Finding): string | undefined {
  return terraform
    ? `${terraform.address} in ${terraform.source === '-' ? 'standard input' : terraform.source}`
    : undefined;
}

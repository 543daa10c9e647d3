// What any alert can be asked, whether it is about a finding or about a problem of the audit itself.
import { DAY, HOUR, MINUTE } from '../base/clock.ts';
import { counted } from '../base/text.ts';
import type { Finding } from '../model/finding.ts';
import { type Problem, PROBLEM_KINDS } from '../model/problem.ts';
import { heading, placeText } from '../report/finding-text.ts';
import type { Alert } from '../store/ledger.ts';

export type About = Alert['about'];

/** A rollout's finding. Its `live` holds the stage, and the clusters that are late or ahead of their turn. */
export type RolloutFinding = Finding<'rollout'> & {
  live: { stage: 'on track' | 'complete' | 'overdue' | 'out of turn' | 'no match'; clusters: string[] };
};

export function isProblem(about: About): about is Problem {
  return (PROBLEM_KINDS as readonly string[]).includes(about.kind);
}

export function findingOf(alert: Pick<Alert, 'about'> | undefined): Finding | undefined {
  return alert && !isProblem(alert.about) ? alert.about : undefined;
}

export function findingsIn(alerts: Pick<Alert, 'about'>[]): Finding[] {
  return alerts.flatMap((alert) => findingOf(alert) ?? []);
}

export function asRollout(about: About | undefined): RolloutFinding | undefined {
  return about?.kind === 'rollout' ? (about as RolloutFinding) : undefined;
}

/** It stays the same for as long as the alert is open. */
export function keyOf({ key, about }: Alert): string {
  return key ?? about.id;
}

/** Such as "spot differs in acme/us-east1/web, pool main". */
export function labelOf(about: About): string {
  if (about.kind === 'broken-matrix') return 'the matrix does not load';
  if (about.kind === 'over-limit') return 'the audit cannot finish';
  if (isProblem(about)) return `cannot check ${about.source}`;
  return about.cluster === null && about.group === null ? heading(about) : `${heading(about)} in ${placeText(about)}`;
}

/** Such as "45 minutes", "3 hours" or "14 days". */
export function durationText(milliseconds: number): string {
  if (milliseconds >= 2 * DAY) return counted(Math.floor(milliseconds / DAY), 'day');
  if (milliseconds >= 2 * HOUR) return counted(Math.floor(milliseconds / HOUR), 'hour');
  return counted(Math.floor(milliseconds / MINUTE), 'minute');
}

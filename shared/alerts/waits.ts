// How long an alert waits for the work that explains it, and what to say when it has waited.
import type { Explanation } from '../audit/explanations.ts';
import { DAY, HOUR, isoTime } from '../base/clock.ts';
import { compareVersions } from '../gke/versions.ts';
import { columnKey } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import { APPLY_LIMIT } from '../model/terraform.ts';
import type { Acknowledgement, Alert } from '../store/ledger.ts';
import { durationText, findingOf } from './alert.ts';
import { disputedValues } from './majority.ts';

/** Work under way, someone's word that there will be some, or a state that is needed to tell a promotion. */
export type Excuse = Explanation | { by: 'state' } | { by: 'ack'; ack: Acknowledgement };

export interface Timing {
  for: number;
  upgrade_grace: number;
}

/** A blue-green upgrade soaks for a week at most, so an operation that lasts two is stuck. */
const OPERATION_LIMIT = { forVersionAndSize: 14 * DAY, forOtherSettings: HOUR };

/** One upgrade of one set of peers. The older version names it, since that stays the same as the majority moves. */
function upgradeOf(finding: Finding): string {
  return columnKey(finding) + disputedValues(finding).sort(compareVersions)[0];
}

/** Returns a look-up of when a finding's peers first differed in version, going by the findings of the last run. */
export function upgradeStarts(open: Alert[]): (finding: Finding) => string | undefined {
  const starts = new Map<string, string>();
  for (const alert of open) {
    const finding = findingOf(alert);
    if (!finding?.attribute?.endsWith('version')) continue;
    const [key, since] = [upgradeOf(finding), alert.differs_since ?? alert.first_seen];
    if (since <= (starts.get(key) ?? since)) starts.set(key, since);
  }
  return (finding) => starts.get(upgradeOf(finding));
}

function deadlineOf(explanation: Excuse, { first_seen, differs_since }: Alert, timing: Timing): number {
  const firstSeen = Date.parse(first_seen);
  switch (explanation.by) {
    case 'ack':
      return Date.parse(explanation.ack.until);
    case 'state':
      return firstSeen + HOUR;
    case 'apply':
      // Counting from the finding too means that one apply after another cannot hold it back for ever.
      return Math.min(explanation.lockedAt, firstSeen) + APPLY_LIMIT;
    case 'operation':
      return (
        firstSeen + (explanation.isVersionOrSize ? OPERATION_LIMIT.forVersionAndSize : OPERATION_LIMIT.forOtherSettings)
      );
    case 'upgrade':
      return Date.parse(differs_since ?? first_seen) + timing.upgrade_grace;
  }
}

function overdueText(explanation: Excuse, alert: Alert, now: number): string {
  const age = durationText(now - Date.parse(alert.differs_since ?? alert.first_seen));
  switch (explanation.by) {
    case 'ack':
      return `Waited ${age} for ${ENDED.ack}.`;
    case 'state':
      return `Waited ${age} for a state, which still cannot be read.`;
    case 'apply': {
      const lock = `${explanation.who ?? 'An apply'} has held a state's lock for ${durationText(now - explanation.lockedAt)}`;
      const died = now - explanation.lockedAt >= APPLY_LIMIT ? ', so the apply may have died' : '';
      return `${alert.wait ? `Waited ${age} for a Terraform apply. ` : ''}${lock}${died}.`;
    }
    case 'operation':
      return `Waited ${age} for a GKE operation, which is still running.`;
    case 'upgrade':
      return `Waited ${age} for GKE's own upgrade, which has not evened out the versions.`;
  }
}

const ENDED = {
  ack: 'work that was announced with `ack`, whose time is up',
  state: 'a state, which has been read',
  apply: 'a Terraform apply, which has ended',
  operation: 'a GKE operation, which has ended',
  upgrade: "GKE's own upgrade, which no longer explains this",
};

/** Decides whether a pending alert starts to fire, or what it waits for and until when. */
export function withWait(alert: Alert, explanations: Excuse[], timing: Timing, now: number): Alert {
  const [longest] = explanations
    .map((explanation) => ({ explanation, until: deadlineOf(explanation, alert, timing) }))
    .sort((a, b) => b.until - a.until);
  const age = now - Date.parse(alert.first_seen);
  if (longest && now < longest.until) {
    const until = Math.max(longest.until, now - age + timing.for);
    return { ...alert, wait: { for: longest.explanation.by, until: isoTime(until) } };
  }
  if (age < timing.for) return { ...alert, wait: undefined };
  const isWorthSaying =
    longest && (alert.wait || longest.explanation.by === 'apply' || alert.differs_since !== alert.first_seen);
  const ended = alert.wait && `Waited ${durationText(age)} for ${ENDED[alert.wait.for]}.`;
  return {
    ...alert,
    firing: true,
    wait: undefined,
    waited: isWorthSaying ? overdueText(longest.explanation, alert, now) : ended,
  };
}

// Takes the alerts from one run to the next: pending, firing or closed. It knows of no destination, and does no I/O.
import { DAY, isoTime } from '../base/clock.ts';
import { exactId } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import type { Problem } from '../model/problem.ts';
import type { Alert, Alerts, Closing } from '../store/ledger.ts';
import { currentAck } from './acknowledge.ts';
import { type About, asRollout, findingOf, isProblem, keyOf } from './alert.ts';
import { fingerprintOf, hasSameValue } from './fingerprint.ts';
import { takingOver } from './majority.ts';
import { type Excuse, type Timing, upgradeStarts, withWait } from './waits.ts';

const REMEMBER_CLOSED = 30 * DAY;

/** What one run found. */
export interface Outcomes {
  findings: Finding[];
  problems: Problem[];
  /** The scheduler has delivered this run before, so it does not count as another. */
  isRepeat: boolean;
  explanations(finding: Finding): Excuse[];
  routing(finding: Finding): Pick<Alert, 'route' | 'selected_by'>;
  timing(alert: Alert): Timing;
  /** What became of something that this run does not have. */
  closing(about: About): Closing | 'unread';
}

/** A finding's id changes when a second pool with the same base name comes or goes. Its pool's whole name does not. */
function earlierAlerts({ open }: Alerts, findings: Finding[]): (finding: Finding) => Alert | undefined {
  const ids = new Set(findings.map(({ id }) => id));
  const byPool = new Map<string, Alert>();
  for (const alert of Object.values(open)) {
    const finding = findingOf(alert);
    if (finding?.pool && !ids.has(finding.id)) byPool.set(exactId(finding, true), alert);
  }
  return (finding) => open[finding.id] ?? (byPool.size > 0 ? byPool.get(exactId(finding, true)) : undefined);
}

function seen(about: About, before: Alert | undefined, { closed }: Alerts, { isRepeat }: Outcomes, now: number): Alert {
  const unchanged = before && hasSameValue(before, about) ? before : undefined;
  const changed_by = findingOf(unchanged)?.changed_by;
  return {
    about: changed_by && !isProblem(about) ? { ...about, changed_by } : about,
    key: before && keyOf(before) !== about.id ? keyOf(before) : undefined,
    fingerprint: fingerprintOf(unchanged ?? { about }),
    first_seen: before?.first_seen ?? isoTime(now),
    runs: (before?.runs ?? 0) + (before && isRepeat ? 0 : 1),
    firing: before?.firing ?? false,
    back_from: before ? before.back_from : closed[about.id]?.how,
    differs_since: before?.differs_since,
    wait: before?.wait,
    waited: before?.waited,
    took_over: unchanged?.took_over,
    column: unchanged?.column,
    ack: unchanged && currentAck(unchanged, now),
  };
}

/** The alerts of what this run has found, and those among them that the last run did not have. */
function openNow(alerts: Alerts, outcomes: Outcomes, now: number): { open: Alerts['open']; fresh: Alert[] } {
  const earlier = earlierAlerts(alerts, outcomes.findings);
  const upgradeStart = upgradeStarts(Object.values(alerts.open));
  const open: Alerts['open'] = {};
  const fresh: Alert[] = [];
  const startsFiring = new Set<string | undefined>();
  for (const finding of outcomes.findings) {
    const before = earlier(finding);
    let alert: Alert = Object.assign(seen(finding, before, alerts, outcomes, now), outcomes.routing(finding));
    const explanations = outcomes.explanations(finding);
    if (explanations.some(({ by }) => by === 'upgrade'))
      alert.differs_since ??= before?.first_seen ?? upgradeStart(finding) ?? alert.first_seen;
    alert.firing ||= asRollout(finding) !== undefined;
    if (!alert.firing) alert = withWait(alert, explanations, outcomes.timing(alert), now);
    if (alert.firing && !before?.firing) startsFiring.add(finding.id);
    if (!before) fresh.push(alert);
    open[finding.id] = alert;
  }
  // What follows from a finding fires with it, even if it could have waited longer.
  for (const { id, caused_by: cause } of outcomes.findings) {
    const alert = open[id];
    if (!alert || alert.firing || !startsFiring.has(cause)) continue;
    Object.assign(alert, { firing: true, wait: undefined });
    startsFiring.add(id);
  }
  for (const problem of outcomes.problems) {
    const alert = seen(problem, alerts.open[problem.id], alerts, outcomes, now);
    open[problem.id] = { ...alert, firing: alert.firing || !problem.mayPass || alert.runs > 1 };
  }
  return { open, fresh };
}

export function advance(alerts: Alerts, outcomes: Outcomes, now: number): Alerts {
  const { open, fresh } = openNow(alerts, outcomes, now);
  const found = new Set(Object.values(open).map(keyOf));
  const closed: Alerts['closed'] = {};
  for (const [key, entry] of Object.entries(alerts.closed)) {
    const { at, last } = entry;
    if (found.has(key) || (!last && now - Date.parse(at) >= REMEMBER_CLOSED)) continue;
    const closing = last && outcomes.closing(last.about);
    if (!closing) closed[key] = entry;
    else closed[key] = closing === 'unread' ? { ...entry, unread: true } : { ...closing, at, last };
  }
  for (const [id, last] of Object.entries(alerts.open)) {
    if (found.has(keyOf(last))) continue;
    const closing = outcomes.closing(last.about);
    if (closing === 'unread') open[id] = last;
    else if (last.firing || last.back_from) closed[keyOf(last)] = { ...closing, at: isoTime(now), last };
  }
  for (const alert of takingOver(fresh, alerts, closed)) open[alert.about.id] = alert;
  return { open, closed };
}

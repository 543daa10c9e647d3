// Updates the ledger's open and closed findings from one run's report. It does no I/O.
import type { Checked } from '../audit/run-checks.ts';
import { DAY, isoTime } from '../base/clock.ts';
import { mapValues } from '../base/map-values.ts';
import type { OverLimit } from '../io/audit-size.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Finding, Kind } from '../model/finding.ts';
import { stableId } from '../model/ids.ts';
import type { Report } from '../report/report.ts';
import type { Ledger, Tracked } from '../store/ledger.ts';
import { currentAck } from './acknowledge.ts';
import { closer } from './closing.ts';
import { adoptEarlierMessages, hasSameValue, SPELLING } from './earlier-release.ts';
import { currentNotices } from './expiring-waivers.ts';
import { followMajority } from './majority.ts';
import { asRollout } from './rollouts.ts';
import { defaultChannel, incidentOf, routeOf, router } from './routes.ts';
import { upgradeStarts, withWait } from './waits.ts';

const REMEMBER_CLOSED = 30 * DAY;
/** One failed read is often a passing fault, so a blind spot is announced at its second run. */
const RUNS_BEFORE_ANNOUNCING = 2;

export interface Observation {
  report: Report;
  checked: Checked;
  matrix: Matrix;
}

export interface RunTime {
  now: number;
  /** Cloud Scheduler's name for this run. A redelivery has the same one. */
  delivery?: string;
}

/** Blind spots and a broken matrix are tracked like findings, though they are in no cluster. */
function auditProblem(
  kind: Extract<Kind, 'blind-spot' | 'broken-matrix' | 'over-limit'>,
  fields: Pick<Finding, 'id' | 'severity' | 'subject' | 'message' | 'advice'>,
): Finding {
  const nowhere = { group: null, role: null, cluster: null, pool: null, attribute: null, terraform: null };
  return { kind, ...nowhere, against: [], live: null, state: null, declared: null, peers: null, ...fields };
}

function blindSpotFinding({ id, source, reason, advice }: BlindSpot): Finding {
  return auditProblem('blind-spot', { id, severity: 'warning', subject: source, message: reason, advice });
}

/** This run's finding, with what the ledger knew of it. */
function track(ledger: Ledger, finding: Finding, { now, delivery }: RunTime, routed_to?: string): Tracked {
  const { unnotified, how } = ledger.closed[finding.id] ?? {};
  // If it closed and came back before Slack heard that it closed, treat it as open all along.
  const key = incidentOf({ finding, routed_to });
  const isStillShown = ledger.incidents[key]?.notified[finding.id] && !ledger.unconfirmed[key];
  const before = ledger.open[finding.id] ?? (isStillShown ? unnotified : undefined);
  const first_seen = before?.first_seen ?? isoTime(now);
  const isRedelivery = before !== undefined && delivery !== undefined && delivery === ledger.delivery;
  const unchanged = before && hasSameValue(before, finding) ? before : undefined;
  return {
    finding: { ...finding, first_seen, changed_by: unchanged?.finding.changed_by },
    first_seen,
    runs: (before?.runs ?? 0) + (isRedelivery ? 0 : 1),
    firing: before?.firing ?? false,
    back_from: before ? before.back_from : how,
    routed_to,
    differs_since: before?.differs_since,
    wait: before?.wait,
    waited: before?.waited,
    logged: before?.logged,
    took_over: unchanged?.took_over,
    ack: unchanged && currentAck(unchanged, now),
    spelling: SPELLING,
  };
}

function firingAfter(runs: number, tracked: Tracked): Tracked {
  return { ...tracked, firing: tracked.firing || tracked.runs >= runs };
}

function renamed<Entry>(entries: Record<string, Entry>, ids: Map<string, string>): Record<string, Entry> {
  return Object.fromEntries(Object.entries(entries).map(([id, entry]) => [ids.get(id) ?? id, entry]));
}

/** A finding's id changes when a second pool with the same base name comes or goes. This moves its record to the new id. */
function withCurrentIds(ledger: Ledger, findings: Finding[]): Ledger {
  const placeOf = ({ kind, cluster, pool, attribute, subject }: Finding): string =>
    JSON.stringify([kind, cluster, pool, attribute, subject]);
  const current = new Map(findings.filter(({ pool }) => pool).map((finding) => [placeOf(finding), finding.id]));
  const ids = new Map<string, string>();
  for (const [id, { finding }] of Object.entries(ledger.open)) {
    const now = current.get(placeOf(finding));
    if (now && now !== id && !ledger.open[now]) ids.set(id, now);
  }
  if (ids.size === 0) return ledger;
  const incidents = mapValues(ledger.incidents, (each) => ({ ...each, notified: renamed(each.notified, ids) }));
  return { ...ledger, open: renamed(ledger.open, ids), incidents };
}

/** Whether a message in Slack may still show the finding as open. */
function mayBeShown({ incidents, unconfirmed }: Ledger, tracked: Tracked): boolean {
  const key = incidentOf(tracked);
  const shown = [incidents[key]?.notified, unconfirmed[key]];
  return shown.some((notified) => notified?.[tracked.finding.id]) || incidents[key]?.digest === '';
}

/** What this run has found, each either firing or waiting. */
function openNow(ledger: Ledger, { report, checked, matrix }: Observation, time: RunTime): Ledger['open'] {
  const channelFor = router(matrix, checked);
  const upgradeStart = upgradeStarts(Object.values(ledger.open));
  const open: Ledger['open'] = {};
  for (const finding of report.findings) {
    const tracked = track(ledger, finding, time, channelFor(finding));
    const explanations = checked.explanations(finding);
    if (explanations.some(({ by }) => by === 'upgrade'))
      tracked.differs_since ??= ledger.open[finding.id]?.first_seen ?? upgradeStart(finding) ?? tracked.first_seen;
    open[finding.id] = asRollout(finding)
      ? firingAfter(1, tracked)
      : withWait(tracked, explanations, routeOf(matrix, incidentOf(tracked)), time.now);
  }
  // What follows from a finding is announced with it, even if it could have waited longer.
  for (const [id, tracked] of Object.entries(open)) {
    const cause = tracked.finding.caused_by ?? '';
    if (open[cause]?.firing && !ledger.open[cause]?.firing) open[id] = { ...tracked, firing: true, wait: undefined };
  }
  for (const spot of report.blind_spots) {
    const tracked = { ...track(ledger, blindSpotFinding(spot), time), scope: spot.scope };
    open[spot.id] = firingAfter(RUNS_BEFORE_ANNOUNCING, tracked);
  }
  return open;
}

export function observe(earlier: Ledger, observation: Observation, time: RunTime): Ledger {
  const { report, checked, matrix } = observation;
  const ledger = withCurrentIds(earlier, [...report.findings, ...report.waived]);
  const open = openNow(ledger, observation, time);

  const closed: Ledger['closed'] = {};
  const gone = { ...ledger.open };
  for (const [id, { how, at, unnotified }] of Object.entries(ledger.closed)) {
    if (unnotified && mayBeShown(ledger, unnotified)) gone[id] = unnotified;
    else if (!open[id] && time.now - Date.parse(at) < REMEMBER_CLOSED) closed[id] = { how, at };
  }
  const howClosed = closer(checked, matrix);
  for (const [id, tracked] of Object.entries(gone).filter(([each]) => !open[each])) {
    const closing = howClosed(tracked);
    if (closing === 'unread') open[id] = tracked;
    else if (tracked.firing || tracked.back_from)
      closed[id] = { ...closing, at: isoTime(time.now), unnotified: tracked };
  }
  const next = {
    ...ledger,
    name: matrix.name,
    audited_at: isoTime(time.now),
    previous_audit_at: ledger.audited_at,
    delivery: time.delivery,
    default_channel: defaultChannel(matrix) ?? ledger.default_channel,
    expiry_notices: currentNotices(ledger, time.now),
    open,
    closed,
  };
  return followMajority(ledger, adoptEarlierMessages(ledger, next));
}

/** Tracks the broken matrix and leaves every other finding as it was. A failed download is announced at its second run. */
export function observeBrokenMatrix(
  ledger: Ledger,
  { message, passing }: { message: string; passing: boolean },
  time: RunTime,
): Ledger {
  const advice = 'Nothing is audited until it loads. `gke-parity validate` lists what is wrong.';
  const id = stableId('broken-matrix');
  const finding = auditProblem('broken-matrix', { id, severity: 'critical', subject: null, message, advice });
  const tracked = firingAfter(passing ? RUNS_BEFORE_ANNOUNCING : 1, track(ledger, finding, time));
  return { ...ledger, delivery: time.delivery, open: { ...ledger.open, [id]: tracked } };
}

/** Tracks an audit that was given up, and leaves every other finding as it was. */
export function observeOverLimit(ledger: Ledger, matrix: Matrix, { reason, advice }: OverLimit, time: RunTime): Ledger {
  const id = stableId('over-limit');
  const finding = auditProblem('over-limit', { id, severity: 'critical', subject: null, message: reason, advice });
  return {
    ...ledger,
    name: matrix.name,
    delivery: time.delivery,
    default_channel: defaultChannel(matrix) ?? ledger.default_channel,
    open: { ...ledger.open, [id]: firingAfter(1, track(ledger, finding, time)) },
  };
}

/** Adds to each finding when it was first seen, who changed it, until when its alert waits, and its acknowledgement. */
export function withHistory(report: Report, { open }: Ledger): Report {
  const now = Date.parse(report.audited_at);
  const findings = report.findings.map((finding) => {
    const tracked = open[finding.id];
    const waitsUntil = finding.explained_by && finding.severity !== 'info' ? tracked?.wait?.until : undefined;
    return {
      ...finding,
      first_seen: tracked?.first_seen ?? report.audited_at,
      changed_by: tracked?.finding.changed_by,
      waits_until: waitsUntil && Date.parse(waitsUntil) > now ? waitsUntil : undefined,
      acknowledged: tracked && hasSameValue(tracked, finding) ? currentAck(tracked, now) : undefined,
    };
  });
  return { ...report, findings };
}

// Brings a run's result into the ledger, and what the ledger knows into the run's report. It does no I/O.
import type { Checked } from '../audit/run-checks.ts';
import { isoTime } from '../base/clock.ts';
import { mapValues } from '../base/map-values.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Finding } from '../model/finding.ts';
import { rank } from '../model/fleet.ts';
import type { Memory } from '../model/memory.ts';
import type { Problem } from '../model/problem.ts';
import { clustersIn } from '../model/ties.ts';
import type { Remembered, Report } from '../report/report.ts';
import type { Alert, Alerts, Ledger } from '../store/ledger.ts';
import { advanceAck, currentAck } from './acknowledge.ts';
import { advance, type Outcomes } from './advance.ts';
import { type About, findingOf, findingsIn, labelOf } from './alert.ts';
import { closer } from './closing.ts';
import { hasSameValue } from './fingerprint.ts';
import { alreadyTold, isOnlyAgainstPeers } from './majority.ts';
import { defaultChannel, routeOf, router } from './routes.ts';

export interface RunTime {
  now: number;
  /** Cloud Scheduler's name for this run. A redelivery has the same one. */
  delivery?: string;
}

function problemOf({ id, source, reason, advice, scope }: BlindSpot): Problem {
  return { id, kind: 'blind-spot', severity: 'warning', message: reason, advice, mayPass: true, source, scope };
}

/** A closed alert is kept whole only while a destination has yet to hear that it closed. */
function worthKeeping({ open, closed, receipts }: Ledger): Alerts {
  if (!Object.values(closed).some(({ last }) => last)) return { open, closed };
  const shown = new Set(Object.values(receipts).flatMap(({ shows }) => Object.keys(shows)));
  const kept = Object.entries(closed).map(
    ([key, each]) => [key, shown.has(key) ? each : { how: each.how, at: each.at }] as const,
  );
  return { open, closed: Object.fromEntries(kept) };
}

function advanced(
  ledger: Ledger,
  outcomes: Omit<Outcomes, 'isRepeat'>,
  { now, delivery }: RunTime,
  matrix?: Matrix,
): Ledger {
  const isRepeat = delivery !== undefined && delivery === ledger.delivery;
  const known = matrix && {
    name: matrix.name,
    last_known: {
      channel: defaultChannel(matrix),
      notify: matrix.notify && mapValues(matrix.notify, ({ type }) => type),
    },
  };
  return { ...ledger, ...known, delivery, ...advance(worthKeeping(ledger), { ...outcomes, isRepeat }, now) };
}

/** With the reference or a cluster of a tie unread, the same values are blamed on others. The column's alerts then stay as they were. */
function withoutFalseBlame(
  { open }: Ledger,
  report: Report,
  { groups, fleet }: Checked,
): { findings: Finding[]; held: Set<About> } {
  const held = new Set<About>();
  const toldBy = alreadyTold(report.blind_spots.length > 0 ? open : {});
  const leaderless = new Set(
    groups.flatMap(({ name, rows }) => (rows.some((row) => row.isReferenceUnread) ? name : [])),
  );
  const findings = report.findings.filter((finding) => {
    const told = findingsIn(toldBy(finding));
    const isHeld = told.some(
      (each) =>
        leaderless.has(each.group ?? '') ||
        (!each.cluster && clustersIn(each).some((id) => fleet.presence(id) === 'unread')),
    );
    if (isHeld) for (const each of told) held.add(each);
    return !isHeld;
  });
  return { findings, held };
}

export function observe(
  ledger: Ledger,
  { report, checked, memory }: { report: Report; checked: Checked; memory?: Memory },
  matrix: Matrix,
  time: RunTime,
): Ledger {
  const promoting = new Set(checked.groups.flatMap(({ name, group }) => (group.promotion ? name : [])));
  const { findings, held } = withoutFalseBlame(ledger, report, checked);
  const closing = closer(checked, matrix);
  const outcomes: Omit<Outcomes, 'isRepeat'> = {
    findings,
    problems: report.blind_spots.map(problemOf),
    explanations(finding) {
      const ack = advanceAck(ledger, finding, time.now);
      const mayBePromoted = promoting.has(finding.group ?? '') && isOnlyAgainstPeers(finding) && !finding.terraform;
      return [
        ...checked.explanations(finding),
        ...(ack ? [{ by: 'ack', ack } as const] : []),
        ...(mayBePromoted && checked.states.blindSpots.length > 0 ? [{ by: 'state' } as const] : []),
      ];
    },
    routing: router(matrix, checked),
    timing: (alert) => routeOf(matrix, alert),
    closing(about) {
      const closed = closing(about);
      return held.has(about) && closed !== 'unread' && closed.how === 'moved' ? 'unread' : closed;
    },
  };
  return {
    ...advanced(ledger, outcomes, time, matrix),
    audited_at: isoTime(time.now),
    previous_audit_at: ledger.audited_at,
    acks: ledger.acks?.filter(({ until }) => time.now < Date.parse(until)),
    memory,
  };
}

/** For a run that could not audit. Every other alert stays as it was. */
export function observeNoAudit(ledger: Ledger, problem: Problem, matrix: Matrix | undefined, time: RunTime): Ledger {
  const outcomes: Omit<Outcomes, 'isRepeat'> = {
    findings: [],
    problems: [problem],
    explanations: () => [],
    routing: () => ({}),
    timing: (alert) => routeOf({}, alert),
    closing: () => 'unread',
  };
  return advanced(ledger, outcomes, time, matrix);
}

/** The acknowledgements that were made in advance, and those of the alerts that no finding of the report stands for. */
function otherAcks({ acks = [] }: Ledger, others: Alert[], now: number): Report['acks'] {
  const all = [
    ...acks.map(({ clusters: [cluster = null] = [], group = null, ...ack }) => ({
      ...ack,
      label: `New alerts in ${cluster ?? `group ${group}`} wait`,
      cluster,
      group,
    })),
    ...others.flatMap((alert) => (alert.ack ? { ...alert.ack, ...remembered(alert) } : [])),
  ].filter(({ until }) => now < Date.parse(until));
  return all.length > 0 ? all : undefined;
}

function remembered(alert: Alert): Remembered {
  const { cluster = null, group = null } = findingOf(alert) ?? {};
  return { label: labelOf(alert.about), cluster, group };
}

/** Adds to each finding when it was first seen, who changed it, until when its alert waits, and its acknowledgement. */
export function withHistory(report: Report, ledger: Ledger): Report {
  const now = Date.parse(report.audited_at);
  const toldBy = alreadyTold(report.blind_spots.length > 0 ? ledger.open : {});
  const others = new Set(Object.values(ledger.open));
  const findings = report.findings.map((finding) => {
    const own = ledger.open[finding.id];
    const same = own && hasSameValue(own, finding) ? own : toldBy(finding)[0];
    const alert = same ?? own;
    if (alert) others.delete(alert);
    const inAdvance = alert?.firing ? undefined : advanceAck(ledger, finding, now);
    const waitsUntil =
      (finding.explained_by ?? inAdvance) && finding.severity !== 'info' ? alert?.wait?.until : undefined;
    return {
      ...finding,
      first_seen: alert?.first_seen ?? report.audited_at,
      changed_by: findingOf(alert)?.changed_by,
      waits_until: waitsUntil && Date.parse(waitsUntil) > now ? waitsUntil : undefined,
      acknowledged: (same && currentAck(same, now)) ?? inAdvance,
      ack_id: same && same === own ? undefined : (same?.about.id ?? null),
    };
  });
  // Only a ledger that has observed this run tells what the run could not check from what is fixed.
  const unread = [...(ledger.audited_at === report.audited_at && report.blind_spots.length > 0 ? others : [])]
    .filter((alert) => findingOf(alert) && alert.about.severity !== 'info')
    .sort((a, b) => rank(b.about.severity) - rank(a.about.severity))
    .map((alert) => ({ id: alert.about.id, severity: alert.about.severity, ...remembered(alert) }));
  const acks = otherAcks(ledger, [...others], now);
  return { ...report, findings, still_open: unread.length > 0 ? unread : undefined, acks };
}

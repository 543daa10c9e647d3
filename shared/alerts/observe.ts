// Brings a run's result into the ledger, and what the ledger knows into the run's report. It does no I/O.
import type { Checked } from '../audit/run-checks.ts';
import { isoTime } from '../base/clock.ts';
import { mapValues } from '../base/map-values.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Memory } from '../model/memory.ts';
import type { Problem } from '../model/problem.ts';
import type { Report } from '../report/report.ts';
import type { Alerts, Ledger } from '../store/ledger.ts';
import { advanceAck, currentAck } from './acknowledge.ts';
import { advance, type Outcomes } from './advance.ts';
import { findingOf } from './alert.ts';
import { closer } from './closing.ts';
import { hasSameValue } from './fingerprint.ts';
import { isOnlyAgainstPeers } from './majority.ts';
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

export function observe(
  ledger: Ledger,
  { report, checked, memory }: { report: Report; checked: Checked; memory?: Memory },
  matrix: Matrix,
  time: RunTime,
): Ledger {
  const promoting = new Set(checked.groups.flatMap(({ name, group }) => (group.promotion ? name : [])));
  const outcomes: Omit<Outcomes, 'isRepeat'> = {
    findings: report.findings,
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
    closing: closer(checked, matrix),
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

/** Adds to each finding when it was first seen, who changed it, until when its alert waits, and its acknowledgement. */
export function withHistory(report: Report, ledger: Ledger): Report {
  const now = Date.parse(report.audited_at);
  const findings = report.findings.map((finding) => {
    const alert = ledger.open[finding.id];
    const inAdvance = alert?.firing ? undefined : advanceAck(ledger, finding, now);
    const waitsUntil =
      (finding.explained_by ?? inAdvance) && finding.severity !== 'info' ? alert?.wait?.until : undefined;
    return {
      ...finding,
      first_seen: alert?.first_seen ?? report.audited_at,
      changed_by: findingOf(alert)?.changed_by,
      waits_until: waitsUntil && Date.parse(waitsUntil) > now ? waitsUntil : undefined,
      acknowledged: (alert?.ack && hasSameValue(alert, finding) ? currentAck(alert, now) : undefined) ?? inAdvance,
    };
  });
  return { ...report, findings };
}

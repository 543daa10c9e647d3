// Records in the ledger that someone is working on an alert, which stops its reminders, or is about to cause some. It does no I/O.
import { UsageError } from '../base/errors.ts';
import { clipped, inert, listed } from '../base/text.ts';
import { isInGroup } from '../matrix/select.ts';
import type { Finding } from '../model/finding.ts';
import { byText, stableId } from '../model/ids.ts';
import type { Roster } from '../model/memory.ts';
import { clustersAtFault } from '../report/items.ts';
import type { Acknowledgement, AdvanceAck, Alert, Ledger } from '../store/ledger.ts';
import { findingOf, keyOf } from './alert.ts';
import { receiptsOf } from './incidents.ts';

/** The id that a message with several findings gives, to acknowledge them all at once. */
export function incidentId(key: string): string {
  return stableId('incident', key);
}

/** The open alerts that an id, or the start of one, names: a finding and what follows from it, or a whole Slack message. */
export function alertsNamed(ledger: Ledger, id: string): Alert[] {
  const { open } = ledger;
  const start = id.trim().toLowerCase();
  const quoted = `"${inert(clipped(id, 40))}"`;
  const all = Object.values(open);
  const findings = Object.keys(open).filter((each) => start !== '' && each.startsWith(start));
  const incidents = [...receiptsOf(ledger, 'slack')].filter(
    ([key]) => start !== '' && incidentId(key).startsWith(start),
  );
  const matches = findings.length > 0 ? findings : incidents.map(([key]) => incidentId(key));
  if (matches.length === 0)
    throw new UsageError(
      `No open finding or incident in the ledger has the id ${quoted}. If the finding is newer than the last stored run, try again after the next one.`,
    );
  if (matches.length > 1) throw new UsageError(`The id ${quoted} is ambiguous: it starts ${listed(matches)}.`);

  if (findings.length === 0) return all.filter((alert) => incidents[0]?.[1].shows[keyOf(alert)]);
  const followsFromIt = (alert?: Alert): boolean =>
    alert !== undefined && (alert.about.id === matches[0] || followsFromIt(open[findingOf(alert)?.caused_by ?? '']));
  return all.filter(followsFromIt);
}

/** An acknowledgement that lasts longer stays. */
export function acknowledged(ledger: Ledger, alerts: Alert[], ack: Acknowledgement): Ledger {
  const marked = alerts
    .filter((alert) => !outlasts(alert, ack))
    .map((alert) => [alert.about.id, { ...alert, ack }] as const);
  return { ...ledger, open: { ...ledger.open, ...Object.fromEntries(marked) } };
}

export function outlasts({ ack }: Pick<Alert, 'ack'>, other: Acknowledgement): boolean {
  return ack !== undefined && ack.until > other.until;
}

/** A cluster that is in several groups has its findings under one of them, so a group's `ack` goes by its members too. */
export function isCoveredBy({ clusters = [], group }: AdvanceAck, finding: Finding, roster?: Roster): boolean {
  const isIn = (name: string | null): boolean => group !== undefined && isInGroup(name, group);
  return (
    isIn(finding.group) ||
    clustersAtFault(finding).some((id) => clusters.includes(id) || roster?.clusters[id]?.some(isIn))
  );
}

/** The longest of those made in advance that still holds for the finding. */
export function advanceAck({ acks = [], memory }: Ledger, finding: Finding, now: number): Acknowledgement | undefined {
  const holding = acks.filter((ack) => now < Date.parse(ack.until) && isCoveredBy(ack, finding, memory?.roster));
  const [longest] = holding.sort((a, b) => byText(b.until, a.until));
  return longest && { until: longest.until, reason: longest.reason, by: longest.by };
}

/** The alert's acknowledgement, unless it has run out. */
export function currentAck({ ack }: Alert, now: number): Acknowledgement | undefined {
  return ack && now < Date.parse(ack.until) ? ack : undefined;
}

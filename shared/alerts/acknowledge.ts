// Records in the ledger that someone is working on a finding, which stops its reminders. It does no I/O.
import { UsageError } from '../base/errors.ts';
import { clipped, inert, listed } from '../base/text.ts';
import { stableId } from '../model/ids.ts';
import type { Acknowledgement, Ledger, Tracked } from '../store/ledger.ts';
import { incidentOf } from './routes.ts';

/** The id that a message with several findings gives, to acknowledge them all at once. */
export function incidentId(key: string): string {
  return stableId('incident', key);
}

/** The open findings that an id, or the start of one, names: a finding and what follows from it, or a whole incident. */
export function findingsNamed({ open, incidents }: Ledger, id: string): Tracked[] {
  const start = id.trim().toLowerCase();
  const quoted = `"${inert(clipped(id, 40))}"`;
  const all = Object.values(open);
  const findings = Object.keys(open).filter((each) => start !== '' && each.startsWith(start));
  const keys = Object.keys(incidents).filter((key) => start !== '' && incidentId(key).startsWith(start));
  const matches = findings.length > 0 ? findings : keys.map(incidentId);
  if (matches.length === 0)
    throw new UsageError(
      `No open finding or incident in the ledger has the id ${quoted}. Take one from the Slack message or the report.`,
    );
  if (matches.length > 1) throw new UsageError(`The id ${quoted} is ambiguous: it starts ${listed(matches)}.`);

  const [key] = keys;
  if (findings.length === 0 && key !== undefined)
    return all.filter((tracked) => incidentOf(tracked) === key && incidents[key]?.notified[tracked.finding.id]);
  const followsFromIt = (tracked?: Tracked): boolean =>
    tracked !== undefined &&
    (tracked.finding.id === matches[0] || followsFromIt(open[tracked.finding.caused_by ?? '']));
  return all.filter(followsFromIt);
}

export function acknowledged(ledger: Ledger, findings: Tracked[], ack: Acknowledgement): Ledger {
  const marked = findings.map((tracked) => [tracked.finding.id, { ...tracked, ack }] as const);
  return { ...ledger, open: { ...ledger.open, ...Object.fromEntries(marked) } };
}

/** The finding's acknowledgement, unless it has run out. */
export function currentAck({ ack }: Tracked, now: number): Acknowledgement | undefined {
  return ack && now < Date.parse(ack.until) ? ack : undefined;
}

// When peers disagree, the finding is on the minority. As clusters change sides it moves from the first cluster to a tie,
// and on to the last cluster. To people that is one disagreement, so the move alone is no news.
import { valueText } from '../attributes/value-text.ts';
import { groupedBy } from '../base/grouped.ts';
import { columnKey } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import { sidesOfTie } from '../model/ties.ts';
import type { Incident, Ledger, Tracked } from '../store/ledger.ts';
import { fingerprintOf } from './fingerprint.ts';
import { labelOf } from './labels.ts';
import { incidentOf } from './routes.ts';

export function isOnlyAgainstPeers({ kind, against }: Finding): boolean {
  return kind === 'divergence' && against.join() === 'peers';
}

/** The values that the peers disagree between. */
export function disputedValues(finding: Finding): string[] {
  const tie = sidesOfTie(finding).map(({ value }) => value);
  return (tie.length > 0 ? tie : [finding.live, finding.peers]).map((value) => valueText(value, finding.keys));
}

/** Records the new findings as if the message had shown them in place of the closed ones, so that no reply is sent. */
function handOver(incident: Incident, closed: Ledger['closed'], gone: Tracked[], successors: Tracked[]): Incident {
  const notified = { ...incident.notified };
  const closedSoFar = { ...incident.closed };
  const [shown] = gone.flatMap(({ finding }) => notified[finding.id] ?? []);
  if (!shown) return incident;
  for (const { finding } of gone) {
    const [entry, closing] = [notified[finding.id], closed[finding.id]];
    if (entry && closing?.detail)
      closedSoFar[finding.id] = { label: entry.label, how: closing.how, detail: closing.detail };
    delete notified[finding.id];
  }
  for (const { finding, first_seen } of successors)
    notified[finding.id] = { ...shown, label: labelOf(finding), fingerprint: fingerprintOf(finding), first_seen };
  return { ...incident, notified, closed: closedSoFar };
}

/** Lets each new finding continue an announced one that closed only because the majority moved. A third value is news. */
export function followMajority(before: Ledger, after: Ledger): Ledger {
  const keyOf = (tracked: Tracked): string => incidentOf(tracked) + columnKey(tracked.finding);
  const lostItsPlace = ({ finding, firing }: Tracked): boolean => {
    const closing = after.closed[finding.id];
    return (
      firing && isOnlyAgainstPeers(finding) && (closing?.how === 'moved' || closing?.detail === 'matched by its peers')
    );
  };
  const isNew = ({ finding }: Tracked): boolean => !before.open[finding.id] && isOnlyAgainstPeers(finding);
  const candidates = groupedBy(Object.values(after.open).filter(isNew), keyOf);
  const [open, incidents] = [{ ...after.open }, { ...after.incidents }];
  for (const [key, gone] of groupedBy(Object.values(before.open).filter(lostItsPlace), keyOf)) {
    const known = new Set(gone.flatMap(({ finding }) => disputedValues(finding)));
    const [{ ack, waited }] = gone as [Tracked];
    const successors = (candidates.get(key) ?? [])
      .filter(({ finding }) => disputedValues(finding).every((value) => known.has(value)))
      .map((tracked): Tracked => ({ ...tracked, firing: true, wait: undefined, took_over: true, ack, waited }));
    const [first] = successors;
    if (!first) continue;
    for (const tracked of successors) open[tracked.finding.id] = tracked;
    const incident = incidents[incidentOf(first)];
    if (incident) incidents[incidentOf(first)] = handOver(incident, after.closed, gone, successors);
  }
  return { ...after, open, incidents };
}

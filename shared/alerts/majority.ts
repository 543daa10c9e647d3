// When peers disagree, the finding is on the minority. As clusters change sides it moves from the first cluster to a tie,
// and on to the last cluster. To people that is one disagreement, the column's, so the move alone is no news.
import { valueText } from '../attributes/value-text.ts';
import { groupedBy } from '../base/grouped.ts';
import { columnKey } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import { sidesOfTie } from '../model/ties.ts';
import type { Alert, Alerts, Closing } from '../store/ledger.ts';
import { findingOf, findingsIn, keyOf } from './alert.ts';

export function isOnlyAgainstPeers({ kind, against }: Finding): boolean {
  return kind === 'divergence' && against.join() === 'peers';
}

/** The values that the peers disagree between. */
export function disputedValues(finding: Finding): string[] {
  const tie = sidesOfTie(finding).map(({ value }) => value);
  return (tie.length > 0 ? tie : [finding.live, finding.peers]).map((value) => valueText(value, finding.keys));
}

/** Only an alert about a difference from peers, and nothing else, has one. */
export function columnOf(alert: Alert | undefined): string | undefined {
  const finding = findingOf(alert);
  return finding && isOnlyAgainstPeers(finding) ? columnKey(finding) : undefined;
}

export function isOutvoted(closing: Closing | undefined): boolean {
  return closing?.how === 'moved' || closing?.detail === 'matched by its peers';
}

/** Those of the new alerts that continue a firing one of their column, which was outvoted. A third value continues nothing. */
export function takingOver(fresh: Alert[], before: Alerts, closed: Alerts['closed']): Alert[] {
  const outvoted = Object.values(before.open).filter((alert) => alert.firing && isOutvoted(closed[keyOf(alert)]));
  if (outvoted.length === 0) return [];
  const candidates = groupedBy(fresh, columnOf);
  return [...groupedBy(outvoted, columnOf)].flatMap(([column, gone]) => {
    const known = new Set(findingsIn(gone).flatMap(disputedValues));
    const [{ ack, waited }] = gone as [Alert];
    return ((column !== undefined && candidates.get(column)) || [])
      .filter((alert) =>
        findingsIn([alert])
          .flatMap(disputedValues)
          .every((value) => known.has(value)),
      )
      .map((alert): Alert => ({ ...alert, firing: true, wait: undefined, took_over: true, ack, waited }));
  });
}

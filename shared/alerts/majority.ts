// When peers disagree, the finding is on the minority. As clusters change sides it moves from the first cluster to a tie,
// and on to the last cluster. To people that is one disagreement, the column's, so the move alone is no news.
import { isDeepStrictEqual } from 'node:util';
import { valueText } from '../attributes/value-text.ts';
import { groupedBy } from '../base/grouped.ts';
import { columnKey, placeName } from '../model/finding-key.ts';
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
  return finding && isOnlyAgainstPeers(finding) ? (alert?.column ?? columnKey(finding)) : undefined;
}

function valuesByPlace({ cluster, pool, live, live_digests: digests, values }: Finding): [string, unknown][] {
  return Object.entries(values ?? (cluster === null ? {} : { [placeName(cluster, pool)]: digests ?? live }));
}

/** Returns a look-up of the firing alerts of a finding's column, if they already give each of its places the same value. */
export function alreadyTold(open: Alerts['open']): (finding: Finding) => Alert[] {
  const firing = Object.values(open).filter((alert) => alert.firing && columnOf(alert));
  const columns = new Map(
    [...groupedBy(firing, ({ about }) => columnKey(about))].map(([column, alerts]) => {
      const told = findingsIn(alerts);
      const standard = told.find(({ cluster }) => cluster !== null)?.peers;
      return [column, { alerts, standard, values: new Map(told.flatMap(valuesByPlace)) }];
    }),
  );
  return (finding) => {
    const column = isOnlyAgainstPeers(finding) && columns.get(columnKey(finding));
    if (!column || column.alerts[0]?.about.severity !== finding.severity) return [];
    const isTold = ([place, value]: [string, unknown]): boolean =>
      isDeepStrictEqual(value, column.values.has(place) ? column.values.get(place) : column.standard);
    return valuesByPlace(finding).every(isTold) ? column.alerts : [];
  };
}

export function isOutvoted(closing: Closing | undefined): boolean {
  return closing?.how === 'moved' || closing?.detail === 'matched by its peers';
}

/** The columns of one attribute in one role. An `inexact` alert may have stood for any of them. */
function attributeOf(alert: Alert): string | undefined {
  const finding = findingOf(alert);
  return finding && isOnlyAgainstPeers(finding)
    ? JSON.stringify([finding.group, finding.role, finding.attribute])
    : undefined;
}

/** Those of the new alerts whose column had a firing one that was outvoted. They fire at once, and only a third value is news. */
export function takingOver(fresh: Alert[], before: Alerts, closed: Alerts['closed']): Alert[] {
  const outvoted = Object.values(before.open).filter(
    (alert) => alert.firing && columnOf(alert) && isOutvoted(closed[keyOf(alert)]),
  );
  if (outvoted.length === 0) return [];
  const byColumn = new Map(
    [...groupedBy(outvoted, columnOf)].map(([column, gone]) => [
      column,
      { gone, values: new Set(findingsIn(gone).flatMap(disputedValues)) },
    ]),
  );
  const inexact = groupedBy(
    outvoted.filter((alert) => alert.inexact),
    attributeOf,
  );
  return fresh.flatMap((alert): Alert[] => {
    const { gone = [], values } = byColumn.get(columnOf(alert)) ?? {};
    const [earlier] = inexact.get(attributeOf(alert)) ?? gone;
    if (!earlier) return [];
    const firing = { ...alert, firing: true, wait: undefined };
    if (
      !earlier.inexact &&
      !findingsIn([alert])
        .flatMap(disputedValues)
        .every((value) => values?.has(value))
    )
      return [firing];
    const column = columnOf(earlier) === columnOf(alert) ? undefined : columnOf(earlier);
    return [{ ...firing, took_over: true, column, ack: earlier.ack, waited: earlier.waited }];
  });
}

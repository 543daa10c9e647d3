// Which clusters are audited, in which groups and by which labels' rules, and which have left one though the matrix did not change.
import { isDeepStrictEqual } from 'node:util';
import { DAY, isoTime } from '../base/clock.ts';
import { groupedBy } from '../base/grouped.ts';
import { isLabelPattern, picksCluster } from '../matrix/select.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import type { Departure, Roster } from '../model/memory.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { Membership } from './members.ts';

/** How long a departure is reported. */
export const DEPARTURE_LASTS = 7 * DAY;

function pickedIn(groups: Membership[]): Roster['picked'] {
  const picked = new Map<string, Set<string>>();
  for (const { group, members } of groups) {
    const overridden = [group, ...Object.values(group.pools ?? {})].flatMap((each) =>
      Object.keys(each.overrides ?? {}),
    );
    const patterns = [...overridden, ...(group.promotion?.order?.flat() ?? []), group.reference ?? ''];
    for (const pattern of new Set(patterns.filter(isLabelPattern))) {
      const ids = picked.get(pattern) ?? new Set();
      for (const { place } of members) if (picksCluster(pattern, place.cluster)) ids.add(place.cluster.id);
      picked.set(pattern, ids);
    }
  }
  return Object.fromEntries([...picked].map(([pattern, ids]) => [pattern, [...ids]]));
}

/** A look-up of the patterns that pick a cluster, among those that `other` has too. */
export function labelsIn(picked: Roster['picked'], other = picked): (cluster: string) => string[] {
  const pairs = Object.entries(picked).flatMap(([pattern, ids]) =>
    pattern in other ? ids.map((id) => ({ id, pattern })) : [],
  );
  const byCluster = groupedBy(pairs, ({ id }) => id);
  return (cluster) => (byCluster.get(cluster) ?? []).map(({ pattern }) => pattern).sort();
}

/** A test of whether a cluster is again where it was before it left. */
export function backIn(
  fleet: FleetIndex,
  { clusters, picked }: Pick<Roster, 'clusters' | 'picked'>,
): (departure: Omit<Departure, 'at'>) => boolean {
  const labelsOf = labelsIn(picked);
  return ({ cluster, group, labels }) => {
    if (!fleet.get(cluster)) return false;
    if (labels) return labels.filter((each) => each in picked).join() === labelsOf(cluster).join();
    return group === undefined || !!clusters[cluster]?.includes(group);
  };
}

export function nextRoster(
  { fleet, states, now }: FleetFacts,
  groups: Membership[],
  selection: string,
  earlier?: Roster,
): Roster {
  const clusters: Roster['clusters'] = Object.fromEntries(fleet.snapshot.clusters.map(({ id }) => [id, []]));
  for (const { name, members } of groups) for (const { place } of members) clusters[place.cluster.id]?.push(name);
  const picked = pickedIn(groups);
  if (earlier?.selection !== selection) return { selection, clusters, picked, departures: [] };

  const [labelsThen, labelsNow] = [labelsIn(earlier.picked, picked), labelsIn(picked, earlier.picked)];
  const isBack = backIn(fleet, { clusters, picked });
  const departures = earlier.departures.filter(
    (each) => now - Date.parse(each.at) < DEPARTURE_LASTS && fleet.presence(each.cluster) !== 'absent' && !isBack(each),
  );
  const byCluster = groupedBy(earlier.departures, ({ cluster }) => cluster);
  const at = isoTime(now);
  for (const [cluster, before] of Object.entries(earlier.clusters)) {
    const presence = fleet.presence(cluster);
    const own = byCluster.get(cluster) ?? [];
    // Where only states name the projects, an unread state takes its project out of the audit.
    if (presence === 'unread' || (presence === 'unwatched' && states.blindSpots.length > 0)) {
      clusters[cluster] = before;
      for (const pattern of labelsThen(cluster)) picked[pattern]?.push(cluster);
    } else if (presence === 'unwatched') departures.push({ cluster, home: before[0], at });
    // A cluster that goes back where it was has left nothing.
    else if (presence === 'live' && !own.some(isBack)) {
      for (const group of before.filter((name) => !clusters[cluster]?.includes(name)))
        departures.push({ cluster, group, at });
      const isRelabelled =
        isDeepStrictEqual(before, clusters[cluster]) && !isDeepStrictEqual(labelsThen(cluster), labelsNow(cluster));
      if (isRelabelled && !own.some(({ labels }) => labels))
        departures.push({ cluster, home: before[0], labels: labelsThen(cluster), at });
    }
  }
  return { selection, clusters, picked, departures };
}

// Which clusters are audited, in which groups, and which have left either though the matrix did not change.
import { DAY, isoTime } from '../base/clock.ts';
import type { Roster } from '../model/memory.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { Membership } from './members.ts';

/** How long a departure is reported. */
export const DEPARTURE_LASTS = 7 * DAY;

export function nextRoster(
  { fleet, states, now }: FleetFacts,
  groups: Membership[],
  selection: string,
  earlier?: Roster,
): Roster {
  const clusters: Roster['clusters'] = Object.fromEntries(fleet.snapshot.clusters.map(({ id }) => [id, []]));
  for (const { name, members } of groups) for (const { place } of members) clusters[place.cluster.id]?.push(name);
  if (earlier?.selection !== selection) return { selection, clusters, departures: [] };

  const departures = earlier.departures.filter(
    ({ cluster, group, at }) =>
      now - Date.parse(at) < DEPARTURE_LASTS &&
      fleet.presence(cluster) !== 'absent' &&
      !(group === undefined ? fleet.get(cluster) : clusters[cluster]?.includes(group)),
  );
  const at = isoTime(now);
  for (const [cluster, before] of Object.entries(earlier.clusters)) {
    const presence = fleet.presence(cluster);
    // Where only states name the projects, an unread state takes its project out of the audit.
    const isUnread = presence === 'unread' || (presence === 'unwatched' && states.blindSpots.length > 0);
    // A cluster that goes back where it was has left nothing.
    const isBack = (): boolean =>
      earlier.departures.some((each) => each.cluster === cluster && clusters[cluster]?.includes(each.group ?? ''));
    if (isUnread) clusters[cluster] = before;
    else if (presence === 'unwatched') departures.push({ cluster, home: before[0], at });
    else if (presence === 'live')
      for (const group of before.filter((name) => !clusters[cluster]?.includes(name) && !isBack()))
        departures.push({ cluster, group, at });
  }
  return { selection, clusters, departures };
}

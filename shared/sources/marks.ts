// Which paths of each cluster and pool are sensitive, or may turn out to be.
import { attributeAt } from '../attributes/catalogue.ts';
import { differingKeys } from '../attributes/compare.ts';
import { covers } from '../attributes/traits.ts';
import { placeName } from '../model/finding-key.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { type Cluster, mapOf } from '../model/fleet.ts';
import type { Marks, Roster } from '../model/memory.ts';
import { isApply, type KeptResource, type Recorded, type State } from '../model/terraform.ts';
import { MAPS, plannedId, type Read } from './secrets.ts';

function recordsByPlace(fleet: FleetIndex, states: State[]): [place: string, record: Recorded][] {
  return states
    .flatMap(({ resources }) => resources.flatMap((record) => [record, ...(record.inlinePools ?? [])]))
    .map((record) => [placeName(fleet.idOf(record.cluster), record.pool), record]);
}

function hasValueAt({ values }: Recorded, mark: string): boolean {
  return Object.entries(values).some(
    ([path, value]) => covers(mark, path) || (covers(path, mark) && mark.slice(path.length + 1) in mapOf(value)),
  );
}

/**
 * An earlier run's mark holds until a state has that value with no mark, or its cluster is gone. `kept` brings the marks
 * of the resources that a plan leaves as they are.
 */
export function marksIn({ snapshot, states, changes }: Read, kept: KeptResource[], remembered: Marks = {}): Marks {
  const fleet = new FleetIndex(snapshot);
  const marks: Marks = {};
  const add = (place: string, paths: string[] = []): void => {
    if (paths.length > 0) marks[place] = [...new Set([...(marks[place] ?? []), ...paths])].sort();
  };
  const records = recordsByPlace(fleet, states.read);
  for (const [place, { sensitive }] of records) add(place, sensitive);
  for (const { cluster, poolBefore, poolAfter, sensitive } of changes)
    for (const pool of new Set([poolBefore ?? poolAfter, poolAfter ?? poolBefore]))
      add(placeName(plannedId(fleet, cluster), pool), sensitive);
  for (const { cluster, pool, sensitive } of kept) add(placeName(fleet.idOf(cluster), pool), sensitive);

  const byPlace = new Map(records.filter(([place]) => place in remembered));
  for (const [place, paths] of Object.entries(remembered)) {
    const record = byPlace.get(place);
    // An unread state may be the one that marks it.
    const isLifted = (mark: string): boolean => !!record && states.blindSpots.length === 0 && hasValueAt(record, mark);
    if (fleet.presence(place.split('/', 3).join('/')) !== 'absent')
      add(
        place,
        paths.filter((mark) => !isLifted(mark)),
      );
  }
  return marks;
}

/**
 * An apply changes a map before it writes the state that marks the new value. These are the keys, by place, that an apply
 * may have set, even one that died with its lock held: in the clusters of its state, and in those that no earlier run has seen and no state has.
 */
export function keysBeingApplied({ snapshot, states }: Read, seen?: Roster): Map<string, string[]> {
  const applying = states.read.filter(({ lock }) => lock && isApply(lock));
  if (applying.length === 0) return new Map();
  const fleet = new FleetIndex(snapshot);
  const locked = new Set(applying.flatMap(({ resources }) => resources.map(({ cluster }) => fleet.idOf(cluster))));
  const records = new Map(recordsByPlace(fleet, states.read));
  const isNew = ({ id }: Cluster): boolean => !!seen && !(id in seen.clusters) && !records.has(id);
  const places = snapshot.clusters
    .filter((cluster) => locked.has(cluster.id) || isNew(cluster))
    .flatMap((cluster) =>
      [undefined, ...cluster.pools.filter(({ gkeOwned }) => !gkeOwned)].map((pool) => ({ cluster, pool })),
    );
  return new Map(
    places.flatMap(({ cluster, pool }) => {
      const [place, level] = [placeName(cluster.id, pool?.name), pool ? 'pool' : 'cluster'] as const;
      const paths = MAPS[level].flatMap((path) => {
        const [live, recorded] = [pool ?? cluster, records.get(place)].map((each) => each?.values[path]);
        return differingKeys(attributeAt(level, path), live, recorded, { recorded: true }).map(
          (key) => `${path}.${key}`,
        );
      });
      return paths.length > 0 ? [[place, paths] as const] : [];
    }),
  );
}

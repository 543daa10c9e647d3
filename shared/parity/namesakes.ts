// Two pools of one cluster can have the same base name. Each is then compared with its own counterpart.
import { pathsThatVary } from '../attributes/compare.ts';
import { groupedBy } from '../base/grouped.ts';
import { baseName } from '../gke/generated-names.ts';
import { type Place, resourceOf } from '../model/fleet.ts';

function distance(a: Place, b: Place): number {
  return a.pool?.name === b.pool?.name ? -1 : pathsThatVary(resourceOf(a).values, resourceOf(b).values).length;
}

/** Those of the items that have this pool's base name, or all of them if none has. */
export function preferNamesakes<Item>({ pool }: Place, items: Item[], placeOf: (item: Item) => Place): Item[] {
  const name = baseName(pool?.name ?? '');
  const namesakes = items.filter((item) => baseName(placeOf(item).pool?.name ?? '') === name);
  return namesakes.length > 0 ? namesakes : items;
}

/** The item that is most like this pool: by name, or else by how few settings differ. */
export function closestTo<Item>(place: Place, items: Item[], placeOf: (item: Item) => Place): Item | undefined {
  if (items.length < 2) return items[0];
  const apart = (item: Item): number => distance(place, placeOf(item));
  return preferNamesakes(place, items, placeOf).toSorted((a, b) => apart(a) - apart(b))[0];
}

/**
 * Splits pools that share a base name into sets with at most one pool of each cluster. Pools pair by their full name,
 * or else by how few settings differ. If only one cluster has several, they stay together with the others' one pool.
 */
export function counterparts<Item extends { place: Place }>(namesakes: Item[]): Item[][] {
  const byCluster = [...groupedBy(namesakes, ({ place }) => place.cluster).values()];
  const [most = [], second = []] = byCluster.toSorted((a, b) => b.length - a.length);
  if (second.length < 2) return [namesakes];
  const sets = most.map(({ place }) => ({ model: place, items: [] as Item[] }));
  for (const items of byCluster) {
    const pairs = items.flatMap((item) => sets.map((set) => ({ item, set, apart: distance(item.place, set.model) })));
    const paired = new Set<unknown>();
    for (const { item, set } of pairs.sort((a, b) => a.apart - b.apart)) {
      if (paired.has(item) || paired.has(set)) continue;
      paired.add(item).add(set);
      set.items.push(item);
    }
  }
  return sets.map(({ items }) => items);
}

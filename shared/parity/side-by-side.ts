// Two clusters set beside each other, with no matrix.
import { CATALOGUE, isBetweenPeers, read } from '../attributes/catalogue.ts';
import { alike, betweenPeers, differingKeys } from '../attributes/compare.ts';
import type { Attribute } from '../attributes/types.ts';
import { type Cluster, type Compute, type Place, UNKNOWN } from '../model/fleet.ts';
import { byBaseName } from './peer-sets.ts';

/** The clusters themselves, or a pool of each. A pool may have no counterpart. */
export type Pair = [Place | undefined, Place | undefined];

export interface Row {
  attribute: Attribute;
  differs: boolean;
  keys?: string[];
}

/** Pools pair by base name. One left over on each side is taken for the same pool under another name. */
export function poolPairs(a: Cluster, b: Cluster, compute: Compute): Pair[] {
  const items = [a, b].flatMap((cluster) =>
    cluster.pools.filter(({ gkeOwned }) => !gkeOwned).map((pool) => ({ place: { cluster, pool, compute } })),
  );
  const pairs = [...byBaseName(items).values()].flatMap((named) => {
    const [left = [], right = []] = [a, b].map((cluster) =>
      named.map(({ place }) => place).filter((place) => place.cluster === cluster),
    );
    return Array.from({ length: Math.max(left.length, right.length) }, (_item, at): Pair => [left[at], right[at]]);
  });
  const [onlyLeft, onlyRight] = [pairs.filter(([, right]) => !right), pairs.filter(([left]) => !left)];
  if (onlyLeft.length !== 1 || onlyRight.length !== 1) return pairs;
  return [...pairs.filter(([left, right]) => left && right), [onlyLeft[0]?.[0], onlyRight[0]?.[1]]];
}

/** Every attribute that either has set. It differs where `same: all` would say so or, in one cluster at two times, if it changed. */
export function rowsOf(a: Place, b: Place): Row[] {
  const isOneCluster = a.cluster.id === b.cluster.id;
  const how = isOneCluster ? {} : betweenPeers(a, b);
  return CATALOGUE[a.pool ? 'pool' : 'cluster'].attributes.flatMap((attribute): Row[] => {
    const left = read(a, attribute);
    const right = read(b, attribute);
    if (left === UNKNOWN || right === UNKNOWN || (left === undefined && right === undefined)) return [];
    const isCompared = isBetweenPeers(attribute, a) || (isOneCluster && !attribute.derived);
    const differs = isCompared && attribute.path !== 'pools' && !alike(attribute, left, right, how);
    return [
      {
        attribute,
        differs,
        keys: differs && attribute.type === 'map' ? differingKeys(attribute, left, right, how) : undefined,
      },
    ];
  });
}

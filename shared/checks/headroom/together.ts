// Pools that can each reach their maximum, but not all at once. A failover is when they would all try.
import { at, fail, pass, type Result, unknown } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { rounded } from '../../base/quantities.ts';
import { listed } from '../../base/text.ts';
import type { Headroom } from '../../gke/headroom.ts';
import { regionOf } from '../../gke/locations.ts';
import { scopeOf } from '../../gke/quotas.ts';
import { nodesNow } from '../../gke/usage.ts';
import type { Place, Pool } from '../../model/fleet.ts';

export interface Measured {
  place: Place & { pool: Pool };
  headroom: Headroom & { maximum: number };
}

/** A sentence for each quota or range that these pools would overrun. */
function overruns(pools: Measured[]): { place: Place; text: string }[] {
  const claims = pools.flatMap(({ place, headroom: { limits, maximum, most } }) => {
    // A pool that falls short by itself has its own finding.
    const growth = most < maximum ? 0 : maximum - nodesNow(place.pool).most;
    return growth > 0 ? limits.flatMap(({ shared }) => (shared ? [{ place, growth, ...shared }] : [])) : [];
  });
  return [...groupedBy(claims, ({ id }) => id).values()].flatMap((competing) => {
    const [first, second] = competing;
    const needed = competing.reduce((sum, { growth, perNode }) => sum + growth * perNode, 0);
    if (!first || !second || needed <= first.free.most) return [];
    const names = competing.map(({ place }) => `${place.cluster.name}/${place.pool.name}`);
    const what = first.title.replace(/^The/, 'of the');
    const text = `${listed(names)} need ${rounded(needed, 2)} more ${what}, and ${rounded(first.free.most, 2)} are free.`;
    return [{ place: first.place, text }];
  });
}

/** One note for each region of a project. It stands on the first cluster that is concerned. */
export function checkTogether(measured: Measured[]): Result<'headroom'>[] {
  return [...groupedBy(measured, ({ place }) => scopeOf(place)).values()].flatMap((pools) => {
    const found = overruns(pools);
    const [first] = found;
    if (!first) {
      const isKnown = pools.every(({ headroom }) => headroom.least === headroom.most);
      const clusters = new Set(pools.map(({ place }) => place.cluster.id));
      return [...clusters].map((cluster) =>
        (isKnown ? pass : unknown)({
          cluster,
          pool: null,
          subject: regionOf((pools[0] as Measured).place.cluster.location),
        }),
      );
    }
    const region = regionOf(first.place.cluster.location);
    return fail<'headroom'>({
      cluster: at(first.place).cluster,
      subject: region,
      severity: 'info',
      message: `In ${region}, pools can each reach their maximum, but not together. ${found.map(({ text }) => text).join(' ')}`,
      advice: 'If they may all grow at once, as in a failover, raise the limit or lower their maximums.',
    });
  });
}

// What pools have today: their nodes, and what those hold of each limit.
import { type Place, type Pool, type Snapshot, stringsOf } from '../model/fleet.ts';
import { isGap, type PoolPlace } from './draw.ts';
import type { LimitKind } from './limits.ts';

/** A number that is known to lie between two others. It is exact when they are equal. */
export interface Bounds {
  least: number;
  most: number;
}

declare module '../model/fleet.ts' {
  interface Compute {
    /** Every audited cluster, so that a pool can be judged among the others. A snapshot file leaves it out. */
    fleet?: Cluster[];
    /** With a plan, what Google's figures for usage would be after the apply, by the draw's id. */
    plannedUse?: Record<string, number>;
  }
}

export function withFleet(snapshot: Snapshot): Snapshot {
  return { ...snapshot, compute: { ...snapshot.compute, fleet: snapshot.clusters } };
}

/** The nodes that today's usage counts for a pool. */
export function nodesNow({ nodesByZone, creating, plannedNodes, values }: Pool): Bounds {
  const measured =
    plannedNodes ??
    (nodesByZone && Object.values(nodesByZone).reduce((sum, nodes) => sum + nodes, 0) - (creating?.short ?? 0));
  if (measured !== undefined) return { least: measured, most: measured };
  const eachZone = values.autoscaling ? values['autoscaling.max_node_count'] : values.node_count;
  const most =
    values['autoscaling.total_max_node_count'] ?? Number(eachZone ?? 0) * stringsOf(values.node_locations).length;
  return { least: 0, most: Number(most) };
}

/** What the audited pools hold of one thing. */
interface Holding extends Bounds {
  byPool: Map<string, Bounds>;
  /** The least that one node takes. */
  unit: number;
}

const holdings = new WeakMap<object, Map<LimitKind, Map<string, Holding>>>();

/** By the draw's id. It is summed once for a fleet, when a pool first needs it. */
function holdingsOf({ cluster: own, compute }: Place, kind: LimitKind): Map<string, Holding> {
  const byKind = holdings.get(compute.fleet ?? own) ?? new Map<LimitKind, Map<string, Holding>>();
  holdings.set(compute.fleet ?? own, byKind);
  const known = byKind.get(kind);
  if (known) return known;
  const byId = new Map<string, Holding>();
  for (const cluster of compute.fleet ?? [own]) {
    for (const pool of cluster.pools) {
      const nodes = nodesNow(pool);
      // External addresses always come with Google's figure, so they need no count.
      for (const draw of kind.drawsOf({ cluster, pool, compute }, true)) {
        if (isGap(draw)) continue;
        const held = { least: nodes.least * draw.perNode, most: nodes.most * draw.perNode };
        const inAll = byId.get(draw.id) ?? { least: 0, most: 0, byPool: new Map(), unit: draw.perNode };
        inAll.least += held.least;
        inAll.most += held.most;
        inAll.unit = Math.min(inAll.unit, draw.perNode);
        inAll.byPool.set(`${cluster.id} ${pool.name}`, held);
        byId.set(draw.id, inAll);
      }
    }
  }
  byKind.set(kind, byId);
  return byId;
}

/** The pool may be a copy with other settings, so its own share is that of the fleet's pool of its name. */
export function heldByOthers(place: PoolPlace, kind: LimitKind, id: string): Bounds & { unit?: number } {
  const { least = 0, most = 0, byPool, unit } = holdingsOf(place, kind).get(id) ?? {};
  const own = byPool?.get(`${place.cluster.id} ${place.pool.name}`);
  return { least: least - (own?.least ?? 0), most: most - (own?.most ?? 0), unit };
}

// How far a pool can grow from today's usage, if it alone grows.
import { counted } from '../base/text.ts';
import type { Place, Pool, Reading } from '../model/fleet.ts';
import { lastSegment } from '../model/ids.ts';
import { regionOf } from './locations.ts';
import { podRangeOf, prefixOf, rangeIdOf } from './pod-ranges.ts';
import { type Draw, drawsOf, type Gap, isGap } from './quotas.ts';
import { type Bounds, NO_USE, nodesNow, rangeUseIn, takenByOtherClusters } from './usage.ts';

export const POD_RANGE = 'pod range';

/** The nodes that one quota, or the pod range, lets a pool have. */
export interface Limit extends Bounds {
  /** The quota's metric, or `pod range`. */
  name: string;
  sum: string;
  /** Why the bounds differ, if they do. */
  gap?: Gap;
  /** What pools compete for: its name within the region, how much of it is free at most, and what a node takes. */
  shared?: { name: string; free: number; perNode: number };
}

export interface Headroom extends Bounds {
  /** The limits that may stop it before its maximum, tightest first. */
  binding: Limit[];
  limits: Limit[];
}

const NO_SIZES: Gap = { reason: 'The nodes that the pools have now are not known.', lacks: 'instance groups' };

/** Nothing speaks against a fixed pool having its nodes, and nothing that was read shows that it has. */
export const UNMEASURED: Gap = {
  reason: 'The nodes that fixed pools have now are not known.',
  lacks: 'instance groups',
};

function quotaLimit(pool: Pool, { metric, perNode, quota: { limit, usage } }: Draw): Limit {
  const name = metric.replace(/:.*/, '');
  // Google writes -1 for no limit.
  if (limit < 0) return { name, least: Infinity, most: Infinity, sum: `${metric} has no limit` };
  const now = nodesNow(pool);
  const running = pool.plannedNodes === undefined ? now.least : 0;
  if (usage === undefined) {
    const most = Math.max(running, Math.floor(limit / perNode));
    return {
      name,
      least: running,
      most,
      sum: `${metric} is ${limit}, and a node takes ${perNode}: ${limit} / ${perNode} = ${most} at best`,
      gap: { reason: `Google gives the limit of ${metric}, and not its usage.` },
    };
  }
  // A pool that is being refused nodes has fewer than its groups ask for, and the usage shows that.
  const held = (nodes: number): number => Math.min(nodes, Math.floor(usage / perNode));
  // Nodes that run already stay when a quota is lowered. A plan's nodes have yet to fit.
  const free = pool.plannedNodes === undefined ? Math.max(0, limit - usage) : limit - usage;
  const reach = (nodes: number): number => Math.max(0, held(nodes) + Math.floor(free / perNode));
  const [least, most] = [reach(now.least), reach(now.most)];
  const ofOthers = usage - held(now.most) * perNode;
  const left = free === limit - usage ? `(${limit} - ${ofOthers}) / ${perNode} = ${most}` : 'none is left';
  return {
    name,
    least,
    most,
    sum: `${metric} is ${limit}, others use ${least < most ? 'at least ' : ''}${ofOthers}, and a node takes ${perNode}: ${left}`,
    gap: NO_SIZES,
    shared: { name, free, perNode },
  };
}

function podRangeLimit(place: Place, pool: Pool): Limit {
  const { cluster } = place;
  const range = podRangeOf(cluster, pool);
  if (!range) return unknownLimit(pool, { reason: 'Its pod range is not known.', lacks: 'settings' }, POD_RANGE);
  const { cidr, addresses, perNode } = range;
  const now = nodesNow(pool);
  const { smallestBlock = perNode, ...inAll } = rangeUseIn(cluster).get(cidr) ?? NO_USE;
  // The pool may be a copy with other settings, so its share is that of the cluster's own pool of this name.
  const own = inAll.byPool.get(pool.name);
  const elsewhere = takenByOtherClusters(place, pool, range);
  const ofOthers = (end: keyof Bounds): number => inAll[end] - (own?.[end] ?? 0) + (elsewhere?.[end] ?? 0);
  const others = { least: ofOthers('least'), most: ofOthers('most') };
  // GKE's own figure also counts clusters outside the audit. It is a rounded ratio, so take whole blocks.
  if (pool.podRangeUsage !== undefined) {
    const used = Math.round((pool.podRangeUsage * addresses) / smallestBlock) * smallestBlock;
    others.least = Math.max(others.least, used - now.most * perNode);
    others.most = Math.max(others.least, used - now.least * perNode);
  }
  const reach = (taken: number): number => Math.max(0, Math.floor((addresses - taken) / perNode));
  const most = reach(others.least);
  const holds = reach(0);
  const taken = holds > most ? `, and other pools take ${holds - most}` : '';
  return {
    name: POD_RANGE,
    least: reach(others.most),
    most,
    sum: `${cidr} holds ${counted(holds, 'node')} at a ${prefixOf(perNode)} each${taken}`,
    gap: NO_SIZES,
    shared: {
      name: elsewhere
        ? `addresses in the pod range ${cidr} of subnet ${lastSegment(rangeIdOf(cluster, pool, range) ?? '')}`
        : `addresses in ${cluster.name}'s pod range ${cidr}`,
      free: addresses - others.least - now.least * perNode,
      perNode,
    },
  };
}

function unknownLimit(pool: Pool, gap: Gap, name = 'quota'): Limit {
  const least = pool.plannedNodes === undefined ? nodesNow(pool).least : 0;
  return { name, least, most: Infinity, sum: gap.reason, gap };
}

/** Without its groups, a fixed pool's size is only the size that it was created with, so no limit proves a shortfall. */
function withSizeInDoubt({ cluster }: Place, pool: Pool, size: number, limit: Limit): Limit {
  if (limit.least >= size) return limit;
  if (limit.most >= size) return { ...limit, gap: UNMEASURED };
  const reason = `Pool ${pool.name} of ${cluster.id} was created with ${counted(size, 'node')}, and ${limit.name} allows ${limit.most}. Its size now is not known.`;
  return { ...limit, most: Infinity, gap: { reason, lacks: 'instance groups' } };
}

function limitsOf(place: Place, pool: Pool, maximum: number, isPrivate: Reading): Limit[] {
  const quotas = drawsOf(place, isPrivate).map((draw) =>
    isGap(draw) ? unknownLimit(pool, draw) : quotaLimit(pool, draw),
  );
  const limits = [podRangeLimit(place, pool), ...quotas];
  const isPlanned = pool.address !== undefined || pool.plannedNodes !== undefined;
  const hasKnownMaximum = pool.values.autoscaling || pool.nodesByZone || isPlanned;
  return hasKnownMaximum ? limits : limits.map((limit) => withSizeInDoubt(place, pool, maximum, limit));
}

/** `isPrivate` is whether the nodes do without an external address, by their own setting or the cluster's. */
export function headroomOf(place: Place, maximum: number, isPrivate: Reading): Headroom {
  const limits = place.pool ? limitsOf(place, place.pool, maximum, isPrivate) : [];
  return {
    least: Math.min(maximum, ...limits.map(({ least }) => least)),
    most: Math.min(maximum, ...limits.map(({ most }) => most)),
    binding: limits
      .filter(({ least }) => least < maximum)
      .sort((a, b) => Math.min(a.most, maximum) - Math.min(b.most, maximum)),
    limits,
  };
}

/** Why these limits are not exact. A gap that the user can close comes first. */
export function firstGap(limits: Limit[]): Gap | undefined {
  const gaps = limits.flatMap(({ gap }) => gap ?? []);
  return gaps.find((gap) => gap.lacks && gap !== UNMEASURED) ?? gaps[0];
}

export function adviceOn({ cluster }: Place, { name }: Limit): string {
  if (name === POD_RANGE)
    return "A pool's range is fixed. Replace the pool with one that has a larger range or fewer pods for each node, or lower its maximum.";
  const where = `in ${regionOf(cluster.location)} of project ${cluster.project}`;
  const orPrivate = name === 'IN_USE_ADDRESSES' ? ' make the nodes private,' : '';
  return `Ask Google for more ${name} ${where},${orPrivate} or lower the pool's maximum.`;
}

// How far a pool can grow from today's usage, if it alone grows.
import { rounded } from '../base/quantities.ts';
import { counted } from '../base/text.ts';
import type { Pool, Reading } from '../model/fleet.ts';
import { type Draw, type Gap, isGap, type PoolPlace } from './draw.ts';
import { type LimitKind, LIMITS } from './limits.ts';
import { type Bounds, heldByOthers, nodesNow } from './usage.ts';

/** The nodes that one quota, range or cluster's limit lets a pool have. */
export interface Limit extends Bounds {
  name: string;
  kind: LimitKind;
  sum: () => string;
  /** Why the bounds differ, if they do. */
  gap?: Gap;
  /** What pools compete for, and how much of it is free. */
  shared?: Draw & { free: Bounds };
}

export interface Headroom extends Bounds {
  /** The limits that may stop it before its maximum, tightest first. */
  binding: Limit[];
  limits: Limit[];
  /** The limits that the figures do not count. */
  leftOut: Gap[];
}

export const NO_SIZES: Gap = { reason: 'The nodes that the pools have now are not known.', lacks: 'instance groups' };

/** Nothing speaks against a fixed pool having its nodes, and nothing that was read shows that it has. */
export const UNMEASURED: Gap = {
  reason: 'The nodes that fixed pools have now are not known.',
  lacks: 'instance groups',
};

/** What everything but this pool takes, and what everything takes. */
function takenOf(place: PoolPlace, kind: LimitKind, { id, perNode }: Draw, used?: number): [Bounds, Bounds] {
  const now = nodesNow(place.pool);
  const [least, most] = [now.least * perNode, now.most * perNode];
  const audited = used === undefined || kind.isRange ? heldByOthers(place, kind, id) : { least: 0, most: 0 };
  if (used === undefined) {
    const others = { least: audited.least, most: kind.isOpen ? Infinity : audited.most };
    return [others, { least: others.least + least, most: others.most + most }];
  }
  // GKE gives a range's use as a rounded ratio, so take whole blocks.
  const unit = ('unit' in audited && audited.unit) || 1;
  const figure = Math.round(used / unit) * unit;
  const inAll = kind.isRange ? Math.max(figure, audited.least + least) : figure;
  const others = { least: Math.max(audited.least, figure - most), most: Math.max(audited.least, figure - least) };
  return [others, { least: inAll, most: inAll }];
}

function limitOf(place: PoolPlace, kind: LimitKind, draw: Draw): Limit {
  const { name, title, size, perNode } = draw;
  if (size < 0) return { name, kind, least: Infinity, most: Infinity, sum: () => `${title} has no limit` };
  const used = place.compute.plannedUse?.[draw.id] ?? draw.used;
  const [others, inAll] = takenOf(place, kind, draw, used);
  const now = nodesNow(place.pool);
  // Running nodes stay when a limit is lowered, and a plan's have yet to fit. Usage shows those that were refused.
  const staying = (nodes: number): number =>
    kind.isRange || place.pool.plannedNodes !== undefined
      ? 0
      : Math.min(nodes, Math.floor((used ?? Infinity) / perNode));
  const room = (taken: number): number => Math.max(0, Math.floor(rounded((size - taken) / perNode, 6)));
  const least = Math.max(staying(now.least), room(others.most));
  const most = Math.max(staying(used === undefined ? now.least : now.most), room(others.least));
  const sum = (): string => {
    const each = perNode > 1 ? ` at a /${32 - Math.log2(perNode)} each` : '';
    if (kind.isRange)
      return `${title} holds ${counted(room(0), 'node')}${each}${room(0) > most ? `, and others take ${room(0) - most}` : ''}`;
    const [taken, takes] = [rounded(others.least, 2), rounded(perNode, 2)];
    const left = most > room(others.least) ? 'none is left' : `(${size} - ${taken}) / ${takes} = ${most}`;
    return `${title} is ${size}, others use ${others.least < others.most ? 'at least ' : ''}${taken}, and a node takes ${takes}: ${left}`;
  };
  const gap =
    others.most === Infinity ? { reason: `Google gives the limit of ${title}, and not its usage.` } : NO_SIZES;
  const free = { least: Math.max(0, size - inAll.most), most: Math.max(0, size - inAll.least) };
  return { name, kind, least, most, sum, gap, shared: { ...draw, free } };
}

function unknownLimit(pool: Pool, kind: LimitKind, gap: Gap): Limit {
  const least = pool.plannedNodes === undefined ? nodesNow(pool).least : 0;
  return { name: 'a limit', kind, least, most: Infinity, sum: () => gap.reason, gap };
}

/** Without its groups, a fixed pool's size is only the size that it was created with, so no limit proves a shortfall. */
function withSizeInDoubt({ cluster, pool }: PoolPlace, size: number, limit: Limit): Limit {
  if (limit.least >= size) return limit;
  if (limit.most >= size) return { ...limit, gap: UNMEASURED };
  const reason = `Pool ${pool.name} of ${cluster.id} was created with ${counted(size, 'node')}, and ${limit.name} allows ${limit.most}. Its size now is not known.`;
  return { ...limit, most: Infinity, gap: { reason, lacks: 'instance groups' } };
}

export function headroomOf(place: PoolPlace, maximum: number, isPrivate: Reading): Headroom {
  const { pool } = place;
  const isPlanned = pool.address !== undefined || pool.plannedNodes !== undefined;
  const hasKnownMaximum = pool.values.autoscaling || pool.nodesByZone || isPlanned;
  const limits: Limit[] = [];
  const leftOut: Gap[] = [];
  for (const kind of LIMITS.filter(({ bindsAutoscaler }) => !bindsAutoscaler || pool.values.autoscaling)) {
    for (const draw of kind.drawsOf(place, isPrivate)) {
      if (isGap(draw) && draw.isLeftOut) leftOut.push(draw);
      else {
        const limit = isGap(draw) ? unknownLimit(pool, kind, draw) : limitOf(place, kind, draw);
        limits.push(hasKnownMaximum ? limit : withSizeInDoubt(place, maximum, limit));
      }
    }
  }
  return {
    least: Math.min(maximum, ...limits.map(({ least }) => least)),
    most: Math.min(maximum, ...limits.map(({ most }) => most)),
    binding: limits
      .filter(({ least }) => least < maximum)
      .sort((a, b) => Math.min(a.most, maximum) - Math.min(b.most, maximum)),
    limits,
    leftOut,
  };
}

/** The two reads that an audit can do without, unless a rule needs them. A Shared VPC's host may never grant its own. */
export function isOptional({ lacks }: Gap): boolean {
  return lacks === 'subnets' || lacks === 'global quotas';
}

/** Why these limits are not exact. A gap that the user must close comes first. */
export function firstGap(limits: Limit[]): Gap | undefined {
  const gaps = limits.flatMap(({ gap }) => gap ?? []);
  const closable = gaps.filter((gap) => gap.lacks && gap !== UNMEASURED);
  return closable.find((gap) => !isOptional(gap)) ?? closable[0] ?? gaps[0];
}

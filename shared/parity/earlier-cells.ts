// A column's cells as they were: before a plan, at the last run, or further back in the history.
import { read } from '../attributes/catalogue.ts';
import { type Cluster, mapOf, type Pool, resourceOf } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import type { Held } from '../model/memory.ts';
import { ALONE, type Cell, cellOf, type Column, isOpen, keyCell, keyOf, settingsOf } from './cells.ts';
import type { Peer, Row } from './peers.ts';
import type { Rollouts } from './rollouts.ts';
import type { AuditedGroup } from './rows.ts';
import { WINDOW } from './window.ts';

/** A column, with where it is. For `pools` the row is that of the clusters. */
export interface Site {
  group: AuditedGroup;
  row: Row;
  column: Column;
}

/** The pool of that name or base name, or else the one that gave way to it. */
function poolThen({ name }: Pool, now: Cluster, then: Cluster): Pool | undefined {
  const named =
    then.pools.find((pool) => pool.name === name) ?? then.pools.find((pool) => baseName(pool.name) === baseName(name));
  const onlyIn = (one: Cluster, other: Cluster): Pool[] =>
    one.pools.filter(
      (pool) => !pool.gkeOwned && !other.pools.some((each) => baseName(each.name) === baseName(pool.name)),
    );
  const [gone, come] = [onlyIn(then, now), onlyIn(now, then)];
  return named ?? (gone.length === 1 && come.length === 1 ? gone[0] : undefined);
}

function hadRow({ peers }: Row, { member, place }: Peer, then: Cluster): boolean {
  const own = peers.find((peer) => peer.member === member)?.place.pool;
  if (own) return poolThen(own, place.cluster, then) !== undefined;
  return then.pools.some(({ name }) => peers.some((peer) => baseName(peer.place.pool?.name ?? '') === baseName(name)));
}

/** Undefined where the cell was not there, was not known, or was on the other side of its switch. */
export function cellThen(rollouts: Rollouts, column: Column, cell: Cell, cluster?: Cluster): Cell | undefined {
  const { attribute, ofRow } = column;
  const now = cell.peer.place;
  if (!cluster || cluster === now.cluster) return cluster && cell;
  if (ofRow) return { ...cell, value: hadRow(ofRow, cell.peer, cluster) ? [ofRow.name ?? ''] : undefined };
  const place = { ...now, cluster, pool: now.pool && poolThen(now.pool, now.cluster, cluster) };
  if (now.pool && !place.pool) return undefined;
  const [was, is] = [place, now].map((each) => Boolean(resourceOf(each).values[attribute.governedBy ?? '']));
  const whole = cellOf({ ...cell.peer, place }, attribute, (setting) => read(place, setting));
  if (was !== is || !isOpen(whole)) return undefined;
  const key = keyOf(column, cell);
  return key === undefined ? whole : keyCell(rollouts, whole, attribute, key);
}

/** Whether a change of the setting at this path can change the column. */
export function bearsOn({ attribute }: Column, path: string): boolean {
  return settingsOf(attribute).some(
    (each) =>
      each.path === path ||
      each.entry?.of.path === path ||
      each.governedBy === path ||
      each.derived?.from.includes(path),
  );
}

export function heldIn({ attribute }: Column, { peer: { place }, value, whole }: Cell): Held {
  return {
    value: attribute === WINDOW ? whole : value,
    cluster: place.cluster.id,
    pool: place.pool && baseName(place.pool.name),
  };
}

/** A remembered value as a cell of the cluster that it was taken from or, if that has gone, of the first. */
export function cellHolding({ attribute, cells, key, ofRow }: Column, { value, cluster }: Held): Cell {
  const { peer, whole } = cells.find((cell) => cell.peer.place.cluster.id === cluster) ?? (cells[0] as Cell);
  if (attribute === WINDOW) return cellOf(peer, WINDOW, ({ path }) => mapOf(value)[path]);
  return { peer, value, whole: key === undefined && !ofRow ? value : whole, outcome: ALONE };
}

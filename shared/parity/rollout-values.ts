// What a rollout excuses. A place that has its old or its new value is read as if it had the other, and nothing else changes.
import { read } from '../attributes/catalogue.ts';
import { sameRecord } from '../attributes/compare.ts';
import type { Attribute } from '../attributes/types.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import type { Move } from '../matrix/types.ts';
import {
  mapOf,
  type Place,
  type Reading,
  recordsOf,
  resourceOf,
  stringsOf,
  type Value,
  type Values,
} from '../model/fleet.ts';
import { holdsSide, type Rollouts, type RolloutSide } from './rollouts.ts';

interface Moved {
  value: Reading;
  rollout: Rollout;
}

/** The settings through which a derived value is changed, where other values follow from it. */
const SET_THROUGH: Record<string, string> = {
  zone_count: 'node_locations',
  max_nodes_total: 'autoscaling.total_max_node_count',
};

function settingOf({ attribute }: Move): string {
  return SET_THROUGH[attribute.path] ?? (attribute.entry?.of ?? attribute).path;
}

function bearsOn(move: Move, attribute: Attribute): boolean {
  return (
    move.attribute.path === attribute.path ||
    move.attribute.entry?.of === attribute ||
    attribute.entry?.of === move.attribute ||
    attribute.derived?.from.includes(settingOf(move)) === true
  );
}

/** A rollout may name a block in part, as a GPU by its type alone. The keys that it does not name keep their values. */
function valueAfter(own: Value | undefined, move: Move, side: RolloutSide): Value | undefined {
  const { attribute } = move;
  if (attribute.type !== 'blocks' || attribute.ordered || move[side] === undefined) return move[side];
  const [going, coming] = [recordsOf(move[side === 'to' ? 'from' : 'to']), recordsOf(move[side])];
  const isAmong = (records: Values[], record: Values): boolean =>
    records.some((each) => sameRecord(attribute, record, each));
  const leaving = recordsOf(own).filter((record) => isAmong(going, record) && !isAmong(coming, record));
  const staying = recordsOf(own).filter((record) => !leaving.includes(record));
  const unnamed = (record: Values = {}): Values =>
    Object.fromEntries(Object.entries(record).filter(([key]) => !going.some((each) => key in each)));
  const arriving = coming.filter((record) => !isAmong(staying, record));
  return [...staying, ...arriving.map((record, at) => ({ ...unnamed(leaving[at]), ...record }))];
}

function valuesAfter(values: Values, move: Move, side: RolloutSide): Values {
  const { path, entry } = move.attribute;
  const setting = settingOf(move);
  let value = valueAfter(values[setting], move, side);
  if (entry) {
    const { [entry.key]: _replaced, ...others } = mapOf(values[setting]);
    value = value === undefined ? others : { ...others, [entry.key]: value };
  } else if (path === 'zone_count') {
    // Only the number of zones matters to the totals that follow from it.
    value = Array.from({ length: Number(value) }, (_item, at) => stringsOf(values[setting])[at] ?? `zone-${at}`);
  } else if (path === 'max_nodes_total' && !values[setting]) {
    const zones = stringsOf(values.node_locations).length;
    return { ...values, [values.autoscaling ? 'autoscaling.max_node_count' : 'node_count']: Number(value) / zones };
  }
  const { [setting]: _before, ...rest } = values;
  return value === undefined ? rest : { ...rest, [setting]: value };
}

function placeAfter(place: Place, moves: Move[], side: RolloutSide): Place {
  const values = moves.reduce((sum, move) => valuesAfter(sum, move, side), resourceOf(place).values);
  if (!place.pool) return { ...place, cluster: { ...place.cluster, values } };
  const isResized = moves.some((move) =>
    ['node_count', 'node_locations', 'autoscaling.total_max_node_count'].includes(settingOf(move)),
  );
  return { ...place, pool: { ...place.pool, values, ...(isResized && { nodesByZone: undefined }) } };
}

/**
 * The attribute's value if the place were on that side of its rollouts. Undefined if no rollout under way bears on the
 * attribute, or if the place has a third value, which is judged as ever.
 */
export function duringRollout(
  { rolloutsOn }: Rollouts,
  place: Place,
  attribute: Attribute,
  side: RolloutSide,
  unmoved?: string,
): Moved | undefined {
  const rollouts = rolloutsOn.get(resourceOf(place));
  if (!rollouts) return undefined;
  const applies = (move: Move): boolean =>
    move.attribute.path !== unmoved &&
    bearsOn(move, attribute) &&
    (holdsSide(place, move, 'from') || holdsSide(place, move, 'to'));
  const rollout = rollouts.find(({ moves }) => moves.some(applies));
  if (rollout === undefined) return undefined;
  const moves = rollouts.flatMap((each) => each.moves).filter(applies);
  const direct = moves.find((move) => move.attribute.path === attribute.path);
  const own = read(place, attribute) as Value | undefined;
  return { rollout, value: direct ? valueAfter(own, direct, side) : read(placeAfter(place, moves, side), attribute) };
}

/** The value that peers are compared by. A switch stays where it is, since what it governs is compared on each side of it. */
export function afterRollouts(rollouts: Rollouts, place: Place, attribute: Attribute): Moved | undefined {
  return duringRollout(rollouts, place, attribute, 'to', attribute.governedBy);
}

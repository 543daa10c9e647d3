// Words a tie: one finding for the group, with each side's value and clusters.
import { POOLS, read, shortName } from '../../attributes/catalogue.ts';
import { shown, shownBlock } from '../../attributes/shown.ts';
import type { Attribute } from '../../attributes/types.ts';
import { valueText } from '../../attributes/value-text.ts';
import type { Draft } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { rawText } from '../../base/json.ts';
import { listed } from '../../base/text.ts';
import { minorSkew } from '../../gke/versions.ts';
import { placeName } from '../../model/finding-key.ts';
import type { Shown } from '../../model/finding.ts';
import { mapOf, resourceOf, UNKNOWN, type Value } from '../../model/fleet.ts';
import type { Cell, Column } from '../../parity/cells.ts';
import type { Peer, Row } from '../../parity/peers.ts';
import { settingsToChange, WINDOW } from '../../parity/window.ts';
import { withDigests } from '../../waivers/pins.ts';

const MOST_SIDES_NAMED = 4;

/** GKE upgrades a fleet over days, so under `same: all` versions that are one minor apart are only a note. */
export function isNote({ path }: Attribute, cells: Cell[]): boolean {
  const isNear = (a: Cell): boolean => cells.every((b) => minorSkew(rawText(a.value), rawText(b.value)) <= 1);
  return cells[0]?.peer.comparison.same === 'all' && path === 'minor_version' && cells.every(isNear);
}

/** Peers are on one side if they are in each of the ties. */
function combinedSides(ties: Cell[][][]): Cell[][] {
  if (ties.length === 1) return ties[0] as Cell[][];
  const stands = new Map<Peer, { cell: Cell; positions: string }>();
  for (const [tie, sides] of ties.entries()) {
    for (const [side, cells] of sides.entries())
      for (const cell of cells)
        stands.set(cell.peer, { cell, positions: `${stands.get(cell.peer)?.positions ?? ''} ${tie}.${side}` });
  }
  const sides = [...groupedBy([...stands.values()], ({ positions }) => positions).values()];
  return sides.map((side) => side.map(({ cell }) => cell)).sort((a, b) => b.length - a.length);
}

/** What a waiver must pin in the place: the same as for a finding of its own. */
function pinned(attribute: Attribute, { peer: { place }, whole }: Cell): [place: string, value: Shown] {
  const name = placeName(place.cluster.id, place.pool?.name);
  if (attribute.switchedBy) return [name, shownBlock(attribute, resourceOf(place))];
  const live = attribute === POOLS ? whole : read(place, attribute);
  return [name, live === UNKNOWN ? null : (withDigests(live) ?? shown(attribute, live))];
}

function tieFinding(
  { label, name, peers, isReferenceUnread }: Row,
  attribute: Attribute,
  sides: Cell[][],
  valueOf: (cell: Cell) => Value | undefined,
  keys?: string[],
): Draft<'divergence'> {
  const models = sides.map(([first]) => first as Cell);
  const { origin } = (models[0] as Cell).peer;
  const shownSides = sides.map((cells) => ({
    value: shown(attribute, valueOf(cells[0] as Cell)),
    clusters: [...new Set(cells.map(({ peer }) => peer.place.cluster.id))],
  }));
  const described = shownSides
    .slice(0, MOST_SIDES_NAMED)
    .map(({ value, clusters }) => `${valueText(value, keys)} in ${listed(clusters)}`);
  const cells = sides.flat();
  const values = Object.fromEntries(cells.map((cell) => pinned(attribute, cell)));
  const blocks = attribute.switchedBy && new Map(Object.values(values).map((block) => [JSON.stringify(block), block]));
  return {
    ...origin,
    severity: isNote(attribute, models) ? 'info' : (origin.severity ?? attribute.severity),
    against: ['peers'],
    attribute: attribute.path,
    subject: label,
    row: name,
    peers: shownSides as never,
    values,
    live_digests: blocks ? ([...blocks.values()] as Value) : withDigests(models.map((cell) => valueOf(cell) ?? '')),
    keys,
    tied: cells.map(({ peer }) => peer.place),
    message: `${shortName(attribute.path)}${name ? ` of ${name}` : ''} has no majority: ${described.join('; ')}${sides.length > MOST_SIDES_NAMED ? '; and more' : ''}.`,
    advice: isReferenceUnread
      ? 'The reference could not be read. It will say which is right once it can be.'
      : peers.some(({ member }) => member.isReference)
        ? 'The reference does not settle this. Make them match, say which is right with an `expect`, or list the attribute under `except`.'
        : 'Make them match, name a `reference` or an `expect` to say which is right, or list the attribute under `except`.',
  };
}

/** `ties` are those in the columns of one attribute. */
export function tieFindings(row: Row, ties: Map<Cell[][], Column>): Draft<'divergence'>[] {
  const [{ attribute }] = [...ties.values()] as [Column];
  const sides = combinedSides([...ties.keys()]);
  if (attribute === WINDOW) {
    const [first, ...others] = sides.map(([cell]) => cell) as [Cell, ...Cell[]];
    const settings = others.flatMap(({ peer, whole }) => settingsToChange(peer, mapOf(whole), mapOf(first.whole)));
    return [...new Set(settings)].map((setting) =>
      tieFinding(row, setting, sides, ({ whole }) => mapOf(whole)[setting.path]),
    );
  }
  const keys = [...ties.keys()].flat(2).flatMap(({ value }) => Object.keys(mapOf(value)));
  return [
    tieFinding(
      row,
      attribute,
      sides,
      ({ whole }) => whole,
      attribute.type === 'map' ? [...new Set(keys)].sort() : undefined,
    ),
  ];
}

// The one table of comparisons between peers. Every cell has one outcome, and all that is said of peers is read from those.
import { attributeAt, entryOf, POOLS, read } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { type Resource, resourceOf, UNKNOWN, type Value } from '../model/fleet.ts';
import { breaksState, readRecorded } from '../ownership/drift.ts';
import {
  attributesThatVary,
  type Cell,
  cellOf,
  type Column,
  type Flaw,
  isOpen,
  keyCell,
  keyOf,
  type Outcome,
  readColumns,
  settingsOf,
} from './cells.ts';
import type { Site } from './earlier-cells.ts';
import { clusterCount, compares, type Peer, type Row } from './peers.ts';
import { presenceColumns } from './presence.ts';
import type { AuditedGroup } from './rows.ts';
import { type Remembering, Settling } from './settling.ts';
import { type Ballot, vote } from './vote.ts';
import { columnFor } from './window.ts';

/** What keeps a value from being the standard, besides drift. */
export interface Judging extends Remembering {
  /** What each cluster or pool breaks an `expect` in. */
  broken: ReadonlyMap<Resource, Attribute[]>;
  /** `key` is the one key of the map that is asked about. */
  waiverOn: (peer: Peer, attribute: Attribute, live: Value | undefined, key?: string) => Flaw | undefined;
  /** Whether a waiver accepts the position of the switch, and does not pin what that governs. */
  isSwitchWaived: (peer: Peer, toggle: Attribute) => boolean;
}

export interface Seat {
  group: AuditedGroup;
  row: Row;
  peer: Peer;
}

const BY_SWITCH: Outcome = { is: 'governed', by: 'switch' };

export class Table {
  readonly #facts: Judging;
  readonly #groups: AuditedGroup[];
  readonly #kept = new Map<Row, Map<string, Column[]>>();
  readonly #cells = new WeakMap<Column, Map<Peer, Cell>>();
  readonly #whollyJudged = new Set<Row>();
  readonly #settling: Settling;
  #seats?: Map<Resource, Seat[]>;

  constructor(facts: Judging, groups: AuditedGroup[]) {
    this.#facts = facts;
    this.#groups = groups;
    this.#settling = new Settling(facts, groups);
  }

  /** The attribute's columns, the one of the attribute itself first. They are judged when they are first asked for. */
  columns(group: AuditedGroup, row: Row, asked: Attribute): Column[] {
    const attribute = columnFor(asked);
    const kept = this.#kept.get(row) ?? new Map<string, Column[]>();
    const columns = kept.get(attribute.path) ?? this.#judged(group, row, attribute);
    this.#kept.set(row, kept.set(attribute.path, columns));
    return columns;
  }

  /** The columns of each attribute that is not plainly the same in the whole row. None of them is kept. */
  *varying(group: AuditedGroup, row: Row): Generator<Column[]> {
    if (clusterCount(row.peers) < 2) return;
    for (const attribute of [...attributesThatVary(row.peers), ...(row === group.rows[0] ? [POOLS] : [])])
      yield this.#kept.get(row)?.get(attribute.path) ?? this.#judged(group, row, attribute);
    this.#whollyJudged.add(row);
  }

  /** What the next audit must know, and the promotions that are under way. */
  settling(): Pick<Settling, 'next' | 'promoted'> {
    for (const group of this.#groups)
      for (const row of group.rows) if (!this.#whollyJudged.has(row)) Array.from(this.varying(group, row));
    return this.#settling;
  }

  /** The rows that a cluster or a pool is in. */
  seatsOf(resource: Resource): Seat[] {
    this.#seats ??= groupedBy(
      this.#groups.flatMap((group) => group.rows.flatMap((row) => row.peers.map((peer) => ({ group, row, peer })))),
      ({ peer }) => resourceOf(peer.place),
    );
    return this.#seats.get(resource) ?? [];
  }

  cellIn(column: Column, peer: Peer): Cell | undefined {
    const cells = this.#cells.get(column) ?? new Map(column.cells.map((cell) => [cell.peer, cell]));
    this.#cells.set(column, cells);
    return cells.get(peer);
  }

  #judged(group: AuditedGroup, row: Row, attribute: Attribute): Column[] {
    if (attribute === POOLS) return presenceColumns(this.#facts, group, (column) => this.#vote({ group, row, column }));
    const columns = readColumns(this.#facts, row.peers, attribute);
    const positionOf = this.#switchPositions(group, row, attribute);
    for (const column of columns) {
      const parts = groupedBy(column.cells.filter(isOpen), ({ peer }) => positionOf?.(peer));
      const [waived = [], differing = []] = [parts.get('waived'), parts.get('differs')];
      if (waived.length > 1) vote(this.#ballot(column, row), waived);
      for (const cell of [...waived, ...differing].filter(isOpen)) cell.outcome = BY_SWITCH;
      const isSplit = parts.size > 1;
      parts.delete('waived');
      parts.delete('differs');
      // On each side of a switch the cells have a standard of their own, which is not the column's settled value.
      if (parts.size > 1) for (const cells of parts.values()) vote(this.#ballot(column, row), cells);
      else this.#vote({ group, row, column });
      for (const cell of isSplit ? column.cells.filter(isOpen) : []) cell.outcome = BY_SWITCH;
    }
    return columns;
  }

  #vote(site: Site): void {
    const ballot = this.#ballot(site.column, site.column.ofRow ?? site.row);
    this.#settling.notice(site);
    vote({ ...ballot, recall: (open) => this.#settling.recall(site, ballot, open) });
  }

  /** What a switch governs is compared among the peers that have it in one position, and not where it is the finding. */
  #switchPositions(
    group: AuditedGroup,
    row: Row,
    { level, governedBy }: Attribute,
  ): ((peer: Peer) => unknown) | undefined {
    if (governedBy === undefined) return undefined;
    const isOn = ({ place }: Peer): boolean => Boolean(resourceOf(place).values[governedBy]);
    const toggle = attributeAt(level, governedBy);
    if (new Set(row.peers.map(isOn)).size === 1 || !row.peers.some((peer) => compares(peer, toggle))) return undefined;
    const [column] = this.columns(group, row, toggle) as [Column];
    return (peer) => {
      const { outcome, value, rollout } = this.cellIn(column, peer) as Cell;
      if (outcome.is === 'differs') return this.#facts.isSwitchWaived(peer, toggle) ? 'waived' : 'differs';
      return rollout === undefined && outcome.is === 'agrees' ? Boolean(value) : isOn(peer);
    };
  }

  #ballot(column: Column, { unread, isReferenceUnread }: Row): Ballot {
    const { attribute, cells } = column;
    const flawOf = (cell: Cell): Flaw | undefined =>
      settingsOf(attribute)
        .map((setting) => this.#flawOf(cell, setting, keyOf(column, cell)))
        .find(Boolean);
    return { attribute, cells, unread, isReferenceUnread, flawOf, recorded: (cell) => this.#recorded(column, cell) };
  }

  #flawOf({ peer, whole, rollout }: Cell, attribute: Attribute, key?: string): Flaw | undefined {
    const { place } = peer;
    const { broken, owners, waiverOn, matrix } = this.#facts;
    const paths = [attribute.path, attribute.entry?.of.path, key !== undefined && `${attribute.path}.${key}`];
    if (broken.get(resourceOf(place))?.some(({ path }) => paths.includes(path))) return 'expect';
    const owner = owners.get(resourceOf(place));
    // A rollout's values are right for peers, however a cluster came by them.
    if (!rollout && breaksState(place, key === undefined ? attribute : entryOf(attribute, key), owner)) return 'drift';
    if (!matrix.waivers) return undefined;
    const live = attribute === POOLS ? whole : read(place, attribute);
    return waiverOn(peer, attribute, live === UNKNOWN ? undefined : live, key);
  }

  #recorded(column: Column, live: Cell): Cell | undefined {
    const { place } = live.peer;
    const owner = this.#facts.owners.get(resourceOf(place));
    const cell = cellOf(live.peer, column.attribute, (setting) => {
      const value = readRecorded(place, setting, owner);
      // A state cannot tell a setting that is off from one that is left out.
      return setting.inEffect && value === undefined ? UNKNOWN : value;
    });
    const key = keyOf(column, live);
    if (!isOpen(cell)) return undefined;
    return key === undefined ? cell : keyCell(this.#facts, cell, column.attribute, key);
  }
}

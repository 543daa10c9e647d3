// Who moved. A column that disagrees is held to the last value on which it agreed, which is kept until it agrees again.
import { isoTime } from '../base/clock.ts';
import { groupedBy } from '../base/grouped.ts';
import { isInGroup } from '../matrix/select.ts';
import { resourceOf } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import type { Earlier, Held, Settled, Step } from '../model/memory.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { agree, type Cell, UNKNOWN_VALUE } from './cells.ts';
import { areOneClass, classesOf, leadOf } from './classes.ts';
import { bearsOn, cellHolding, cellThen, heldIn, type Site } from './earlier-cells.ts';
import { clusterCount } from './peers.ts';
import { type Rollouts, waveOf } from './rollouts.ts';
import type { AuditedGroup } from './rows.ts';
import { type Mover, promote, type PromotedStep, stepsByWave } from './steps.ts';
import { type Ballot, isReference, type Recollection } from './vote.ts';

export interface Remembering extends FleetFacts, Rollouts {
  settled?: Settled[];
  earlier?: Earlier;
}

type Where = Pick<Settled, 'group' | 'row' | 'attribute' | 'key'>;

function whereOf({ group, row, column: { attribute, key, ofRow } }: Site): Where {
  return { group: group.name, row: row.name, attribute: attribute.path, key: key ?? ofRow?.name };
}

function textOf({ group, row, attribute, key }: Where): string {
  return JSON.stringify([group, row, attribute, key]);
}

/** A waived cell has no say in what is agreed. A change by hand is its own finding, so that cell counts as its state has it. */
function inStateOf({ flawOf, recorded }: Ballot, cell: Cell): Cell | 'waived' | undefined {
  const flaw = flawOf(cell);
  return flaw === 'drift' ? recorded?.(cell) : flaw === 'waiver' ? 'waived' : cell;
}

export class Settling {
  readonly #facts: Remembering;
  readonly #groups: AuditedGroup[];
  readonly #stored: Map<string, Settled>;
  readonly #written = new Map<string, Settled>();
  readonly #promoted = new Map<string, PromotedStep[]>();
  /** The attributes in which a row has a cell that could not be read. */
  readonly #doubted = new Set<string>();
  /** By attribute and new value, the rollouts that bring it, as the group that each is in and its name. */
  readonly #names: Map<string, { group: string; name?: string }[]>;

  constructor(facts: Remembering, groups: AuditedGroup[]) {
    const { settled = [] } = facts;
    this.#facts = facts;
    this.#groups = groups;
    this.#stored = new Map(settled.map((each) => [textOf(each), each]));
    const steps = settled.flatMap(({ group, attribute, steps: all }) =>
      all.map(({ value, rollout: name }) => ({ group, name, move: JSON.stringify([attribute, value]) })),
    );
    this.#names = groupedBy(steps, ({ move }) => move);
  }

  /** Call it for each column that is judged. */
  notice(site: Site): void {
    if (site.column.cells.some(({ outcome }) => outcome === UNKNOWN_VALUE))
      this.#doubted.add(textOf({ ...whereOf(site), key: undefined }));
  }

  #isDoubted(where: Where): boolean {
    return this.#doubted.has(textOf({ ...where, key: undefined }));
  }

  /** Nothing, where the vote is to decide. */
  recall(site: Site, ballot: Ballot, open: Cell[]): Recollection | undefined {
    const { group, column } = site;
    const { attribute } = column;
    const { earlier, now, plan, owners, states } = this.#facts;
    const [where, { promotion }] = [whereOf(site), group.group];
    const stored = this.#stored.get(textOf(where));
    const hasOneReference =
      group.references.length === 1 && open.some((cell) => isReference(cell) && ballot.flawOf(cell) !== 'waiver');
    // GKE moves versions, and a declared rollout or a waived tie says by itself what is right.
    const isDeclared = (cell: Cell): boolean => cell.rollout !== undefined || ballot.flawOf(cell) === 'waived tie';
    if (
      !(stored ?? earlier) ||
      (hasOneReference && !promotion) ||
      attribute.type === 'version' ||
      open.some(isDeclared)
    )
      return undefined;

    const views = open.map((cell) => ({ cell, inState: inStateOf(ballot, cell) }));
    const movers = views.flatMap(({ cell, inState }): Mover[] => {
      if (typeof inState !== 'object') return [];
      const record = owners.get(resourceOf(cell.peer.place))?.record;
      const isInState =
        plan !== undefined ||
        (record ? !record.unknown.has(attribute.path) : states.blindSpots.length > 0 && undefined);
      const wave = waveOf(this.#facts, promotion?.order, cell.peer.place.cluster);
      return [{ cell, inState, wave, isPromotable: ballot.flawOf(cell) === 'expect' ? false : isInState }];
    });
    const [first] = movers;
    const isWhole = ballot.unread === 0 && !this.#isDoubted(where) && views.every(({ inState }) => inState);
    if (
      !first ||
      areOneClass(
        attribute,
        movers.map(({ inState }) => inState),
      )
    ) {
      const kept = isWhole && first ? { ...where, ...heldIn(column, first.inState), steps: [] } : stored;
      if (kept) this.#written.set(textOf(where), kept);
      return undefined;
    }

    const found = stored ? { settled: stored } : this.#lookBack(site, ballot, movers);
    if (!found) return undefined;
    const nameFor = ({ value, since }: Step): string =>
      this.#names
        .get(JSON.stringify([where.attribute, value]))
        ?.find((each) => each.name && isInGroup(each.group, group.declaredAs))?.name ??
      `${group.declaredAs}-${since.slice(0, 10)}`;
    const { settled, promoted } = promotion
      ? promote(site, movers, found.settled, { isWhole, since: found.until ?? isoTime(now), nameFor })
      : { settled: { ...found.settled, steps: [] }, promoted: [] };
    const cell = cellHolding(column, settled);
    const holders = movers.filter(({ inState }) => agree(attribute, inState, cell));
    // Without the cluster whose names it holds, a value that nobody has cannot be read.
    if (holders.length === 0 && cell.peer.place.cluster.id !== settled.cluster && isWhole) return undefined;
    this.#written.set(textOf(where), { ...settled, ...(holders[0] && heldIn(column, holders[0].inState)) });
    const isOutlawed = holders.length > 0 && holders.every((each) => ballot.flawOf(each.cell) === 'expect');
    if (isOutlawed || (ballot.isReferenceUnread && !promotion)) return undefined;
    this.#promoted.set(textOf(where), promoted);
    return {
      cell,
      promoted: new Set(promoted.flatMap((each) => each.movers.flatMap((mover) => (mover.has ? mover.cell : [])))),
    };
  }

  /** The latest value on which the cells agreed, and until when. Before a plan, the standard that they had will do. */
  #lookBack(site: Site, ballot: Ballot, movers: Mover[]): { settled: Settled; until?: string } | undefined {
    const { column, group } = site;
    const { earlier, plan, now } = this.#facts;
    const settledOn = (held: Held, steps: Step[] = []): Settled => ({ ...whereOf(site), ...held, steps });
    const members = [...new Set(movers.map(({ cell }) => cell.peer.place.cluster))];
    for (const { clusters, until } of earlier?.(members, (path) => bearsOn(column, path)) ?? []) {
      const pairs = movers.flatMap((mover) => {
        const cell = cellThen(this.#facts, column, mover.cell, clusters.get(mover.cell.peer.place.cluster.id));
        const before = cell === mover.cell ? mover.inState : cell && inStateOf(ballot, cell);
        return typeof before === 'object' ? [{ now: mover, before }] : [];
      });
      const cells = pairs.map(({ before }) => before);
      if (clusterCount(cells.map(({ peer }) => peer)) < 2) return undefined;
      if (areOneClass(column.attribute, cells)) return { settled: settledOn(heldIn(column, cells[0] as Cell)), until };
      if (!plan || pairs.every(({ now: { inState }, before }) => agree(column.attribute, inState, before))) continue;
      const [oldest, ...steps] = (group.group.promotion && stepsByWave(column, pairs, isoTime(now))) ?? [];
      if (oldest) return { settled: settledOn(oldest, steps) };
      const classes = classesOf(column.attribute, cells, cells.some(isReference) ? isReference : () => true);
      if (leadOf(classes) > 0) return { settled: settledOn(heldIn(column, classes[0]?.cells[0] as Cell)) };
    }
    return undefined;
  }

  promoted(): PromotedStep[] {
    return [...this.#promoted.values()].flat();
  }

  /** What was not read whole keeps what it had. */
  next(): Settled[] {
    const partlyRead = [
      ...new Set(
        this.#groups.flatMap(({ declaredAs, rows }) => (rows.some(({ unread }) => unread > 0) ? declaredAs : [])),
      ),
    ];
    const isKept = ([text, each]: [string, Settled]): boolean =>
      !this.#written.has(text) && (this.#isDoubted(each) || partlyRead.some((name) => isInGroup(each.group, name)));
    return [...this.#written, ...[...this.#stored].filter(isKept)]
      .sort(([a], [b]) => byText(a, b))
      .map(([, each]) => each);
  }
}

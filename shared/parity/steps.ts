// In a group with a `promotion`: the values that have come since a column's settled one, and who took each in turn.
import type { Held, Settled, Step } from '../model/memory.ts';
import { agree, type Cell, type Column } from './cells.ts';
import { classesOf } from './classes.ts';
import { cellHolding, heldIn, type Site } from './earlier-cells.ts';

/** A cell that takes part, with its value as its state has it. */
export interface Mover {
  cell: Cell;
  inState: Cell;
  wave: number;
  /** A state has it, and it breaks no `expect`. Undefined while its state may be unread. */
  isPromotable?: boolean;
}

/** One step of one column. Those with one name are one rollout. */
export interface PromotedStep extends Site {
  step: Step;
  from: Held;
  /** Its first wave had it and has gone back, so the others are to follow. */
  isUndone: boolean;
  movers: (Mover & { has: boolean; isAhead: boolean })[];
}

function idOf({ cell }: Mover): string {
  return cell.peer.place.cluster.id;
}

function firstWave(movers: Mover[]): number {
  return movers.reduce((first, { wave }) => Math.min(first, wave), Infinity);
}

function holders(column: Column, movers: Mover[], held: Held): Mover[] {
  const model = cellHolding(column, held);
  return movers.filter(({ inState }) => agree(column.attribute, inState, model));
}

/** The steps that someone still has, and one for each new value. A step that gave way to a newer one hands on its time. */
function stepsNow(column: Column, movers: Mover[], settled: Settled, isWhole: boolean, since: string): Step[] {
  const kept = settled.steps.filter((step) => !isWhole || holders(column, movers, step).length > 0);
  const replaced = settled.steps.find((step) => step.rollout && !kept.includes(step));
  const known = new Set([settled, ...kept].flatMap((held) => holders(column, movers, held)));
  const others = movers.filter((mover) => !known.has(mover) && mover.isPromotable);
  const fresh = classesOf(
    column.attribute,
    others.map(({ inState }) => inState),
    () => true,
  ).map(({ cells }) => ({
    ...heldIn(column, cells[0] as Cell),
    since: replaced?.since ?? since,
    rollout: replaced?.rollout ?? '',
    in_turn: [],
  }));
  // Otherwise a run of changes in the earlier waves would keep the last one behind for ever, and never late.
  const withTime = kept.map((step, at) => {
    const between = settled.steps.slice(settled.steps.indexOf(kept[at - 1] as Step) + 1, settled.steps.indexOf(step));
    return { ...step, since: between.find(({ rollout }) => rollout)?.since ?? step.since };
  });
  return [...withTime, ...fresh];
}

/** `nameFor` names the rollout of a new step. Unless the column `isWhole`, nobody's turn is final and nothing settles. */
export function promote(
  site: Site,
  movers: Mover[],
  settled: Settled,
  { isWhole, since, nameFor }: { isWhole: boolean; since: string; nameFor: (step: Step) => string },
): { settled: Settled; promoted: PromotedStep[] } {
  const { column } = site;
  const having = (step: Step): Mover[] =>
    holders(column, movers, step).filter((mover) => mover.isPromotable ?? step.in_turn.includes(idOf(mover)));
  const first = firstWave(movers);
  const leaders = movers.filter(({ wave }) => wave === first);
  const steps: Step[] = [];
  let promoted: Omit<PromotedStep, 'from'>[] = [];
  // Newest first, since whoever has a later step is past the earlier ones.
  let past = new Set<Mover>();
  for (const step of stepsNow(column, movers, settled, isWhole, since).toReversed()) {
    const has = new Set([...past, ...having(step)]);
    const turn = firstWave(movers.filter((mover) => !has.has(mover)));
    const inTurn = new Set([...step.in_turn, ...[...has].filter(({ wave }) => wave <= turn).map(idOf)]);
    if (step.rollout === undefined || !(step.in_turn.length > 0 || having(step).some(({ wave }) => wave === first))) {
      if (isWhole || step.rollout !== '') steps.unshift(isWhole ? { ...step, rollout: undefined } : step);
      continue;
    }
    const next = {
      ...step,
      rollout: step.rollout || nameFor(step),
      in_turn: isWhole ? [...inTurn].sort() : step.in_turn,
    };
    const marked = movers.map((mover) => ({
      ...mover,
      has: has.has(mover),
      isAhead: has.has(mover) && !inTurn.has(idOf(mover)),
    }));
    steps.unshift(next);
    const isUndone =
      !leaders.some((mover) => has.has(mover)) && leaders.some((mover) => step.in_turn.includes(idOf(mover)));
    promoted.unshift({ ...site, step: next, isUndone, movers: marked });
    past = has;
  }

  // A value that nobody has any longer gives way to the oldest step, unless that is still in its first wave alone.
  let base: Held = settled;
  const [oldest] = promoted;
  const reached = new Set(oldest?.movers.flatMap(({ has, wave }) => (has ? wave : [])));
  const isOver = reached.size > 1 || oldest?.movers.every(({ has }) => has);
  if (oldest && isWhole && isOver && holders(column, movers, settled).length === 0) {
    base = oldest.step;
    promoted = promoted.slice(1);
  }
  return {
    settled: {
      ...settled,
      value: base.value,
      cluster: base.cluster,
      pool: base.pool,
      steps: steps.filter((step) => step !== base),
    },
    promoted: promoted.map((each, at) => ({ ...each, from: promoted[at - 1]?.step ?? base })),
  };
}

/**
 * A plan has no memory, so it reads the promotion off the waves: the earlier a wave has a value, the newer that is.
 * Returns the values, oldest first, if the plan moves each cell forwards, or back to what a later wave still has.
 */
export function stepsByWave(column: Column, pairs: { now: Mover; before: Cell }[], since: string): Step[] | undefined {
  const { attribute } = column;
  const moving = pairs.filter(({ now, before }) => !agree(attribute, now.inState, before));
  const having = (model: Cell): Mover[] =>
    pairs.flatMap(({ now, before }) => (agree(attribute, before, model) ? now : []));
  const isLeft = (model: Cell): number => Number(moving.some(({ before }) => agree(attribute, before, model)));
  const chain = classesOf(
    attribute,
    pairs.map(({ before }) => before),
    () => true,
  )
    .map(({ cells }) => cells[0] as Cell)
    .sort((a, b) => firstWave(having(b)) - firstWave(having(a)) || isLeft(b) - isLeft(a));
  const positionOf = (cell: Cell): number => chain.findIndex((model) => agree(attribute, cell, model));
  const isInOrder = ({ now: { inState, wave }, before }: (typeof pairs)[number]): boolean => {
    if (positionOf(inState) < 0) return wave === firstWave(pairs.map(({ now }) => now));
    return positionOf(inState) > positionOf(before) || having(inState).some((other) => other.wave > wave);
  };
  if (moving.length === 0 || !moving.every(isInOrder)) return undefined;
  return chain.map((model, at) => ({
    ...heldIn(column, model),
    since,
    rollout: '',
    in_turn: pairs.filter(({ before }) => positionOf(before) >= at).map(({ now }) => idOf(now)),
  }));
}

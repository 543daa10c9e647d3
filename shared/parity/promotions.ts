// Puts the steps of the table's columns together as rollouts that nobody declared.
import { entryOf, POOLS, read } from '../attributes/catalogue.ts';
import { shown, shownBlock } from '../attributes/shown.ts';
import { isoTime } from '../base/clock.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Move } from '../matrix/types.ts';
import type { Sample } from '../model/finding.ts';
import { mapOf, resourceOf, UNKNOWN } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import type { RolloutProgress } from './rollouts.ts';
import type { PromotedStep } from './steps.ts';
import { Table } from './table.ts';
import { WINDOW } from './window.ts';

function moveOf({ column: { attribute, key }, from, step }: PromotedStep): Move {
  const beside = { from: {}, to: {} };
  if (key === undefined) return { attribute, from: from.value, to: step.value, beside };
  const [before, after] = [from, step].map(({ value }) => Object.values(mapOf(value))[0]);
  return { attribute: entryOf(attribute, key), from: before, to: after, beside };
}

/** A step that is being taken back, as the move that is under way. */
function asItGoes(promoted: PromotedStep): PromotedStep {
  const { step, from, movers, isUndone } = promoted;
  if (!isUndone) return promoted;
  const back = movers.map((mover) => ({ ...mover, has: !mover.has, isAhead: false }));
  return { ...promoted, from: step, step: { ...step, value: from.value }, movers: back };
}

function sampleOf(step: PromotedStep): Sample | undefined {
  const { attribute, from, to } = moveOf(step);
  const place = step.movers.find(({ has }) => has)?.cell.peer.place;
  if (!place || attribute === WINDOW || attribute === POOLS) return undefined;
  const value = read(place, attribute);
  const live = attribute.switchedBy
    ? shownBlock(attribute, resourceOf(place))
    : shown(attribute, value === UNKNOWN ? to : value);
  return {
    cluster: place.cluster.id,
    pool: place.pool?.name ?? null,
    attribute: attribute.path,
    live,
    was: shown(attribute, from),
  };
}

function dueOf({ group, step }: PromotedStep): number {
  return Date.parse(step.since) + (group.group.promotion?.within ?? 0);
}

function progressOfSteps(name: string, steps: PromotedStep[], now: number): RolloutProgress {
  const [{ group }] = steps as [PromotedStep];
  const parts = steps.flatMap((step) =>
    step.movers.map((mover) => ({ ...mover, isLate: !mover.has && now > dueOf(step) })),
  );
  const clusters = [...groupedBy(parts, ({ cell }) => cell.peer.place.cluster)].map(([cluster, own]) => ({
    cluster,
    places: [],
    wave: own[0]?.wave ?? 0,
    done: own.every(({ has }) => has),
    share: own.filter(({ has }) => has).length / own.length,
    isAhead: own.some(({ isAhead }) => isAhead),
    isLate: own.some(({ isLate }) => isLate),
  }));
  // What follows from a setting that moves goes without saying.
  const all = [
    ...new Map(
      steps.map(moveOf).map((move) => [JSON.stringify([move.attribute.path, move.from, move.to]), move]),
    ).values(),
  ];
  const moves = all.filter(
    ({ attribute }) => !all.some((other) => attribute.derived?.from.includes(other.attribute.path)),
  );
  const by = isoTime(steps.map(dueOf).reduce((a, b) => Math.min(a, b)));
  return {
    rollout: {
      name,
      group: group.declaredAs,
      moves,
      by: `${by.slice(0, 16)}Z`,
      lines: { '': group.group.lines?.promotion },
    },
    clusters: clusters.sort((a, b) => a.wave - b.wave || byText(a.cluster.id, b.cluster.id)),
    isPartial: steps.some(({ row }) => row.unread > 0),
    promotion: { sample: steps.map(sampleOf).find(Boolean) },
  };
}

export function promotionsIn(table: Table, now: number): RolloutProgress[] {
  const byName = groupedBy(table.settling().promoted(), ({ step }) => step.rollout ?? '');
  return [...byName].map(([name, steps]) => progressOfSteps(name, steps.map(asItGoes), now));
}

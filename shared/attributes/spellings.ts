// Values that are written differently and mean the same, against the matrix and between peers.
import { isDeepStrictEqual } from 'node:util';
import { DAY } from '../base/clock.ts';
import { rawText } from '../base/json.ts';
import { blockedPeriods } from '../gke/maintenance-exclusions.ts';
import {
  DAILY_START,
  RECURRENCE,
  RECURRING_BLOCK,
  RECURRING_END,
  RECURRING_PARTS,
  RECURRING_START,
  type Schedule,
  scheduleFor,
  scheduleOf,
  timeOf,
  windowOf,
} from '../gke/maintenance-windows.ts';
import { type Place, recordsOf, resourceOf, type Value, type Values } from '../model/fleet.ts';
import type { Field, Spelling } from './types.ts';

const DEFAULT_ACCOUNT = /^(\d+)-compute@developer\.gserviceaccount\.com$/i;

function isDefaultByName(value: Value | undefined): boolean {
  return !value || rawText(value).toLowerCase() === 'default';
}

/** Whether it is the address of the default account of the place's own project, as far as its number is known. */
function isOwnDefault(value: Value | undefined, place?: Place): boolean {
  const number = DEFAULT_ACCOUNT.exec(rawText(value))?.[1];
  return number !== undefined && number === (place?.cluster.projectNumber ?? number);
}

const ACCOUNT: Spelling = {
  why: "`default` equals the address of Compute Engine's default account in the cluster's own project. `not: default` forbids that of any project.",
  // A value from the matrix has no place, and is about the cluster that it is held against.
  same: (a, b) =>
    (isDefaultByName(a.value) && isOwnDefault(b.value, b.place ?? a.place)) ||
    (isDefaultByName(b.value) && isOwnDefault(a.value, a.place)),
  others: (value, place, isForbidden) => {
    if (isOwnDefault(value, isForbidden ? undefined : place)) return ['default'];
    return isDefaultByName(value) ? [`${place?.cluster.projectNumber ?? 0}-compute@developer.gserviceaccount.com`] : [];
  },
};

type Part = keyof Schedule;

const WHOLE: Part[] = ['opens', 'length', 'rule', 'phase'];

/** `isDated` says whether the right rule comes with its own first date. Only then can it be given its day. */
function agreeIn(parts: Part[], left?: Schedule, right?: Schedule, isDated = true): boolean {
  if (!left || !right) return false;
  if (parts.every((part) => left[part] === right[part])) return true;
  const [named, other] = [left.withDayNamed ?? left, (isDated && right.withDayNamed) || right];
  return named.rule === other.rule && parts.every((part) => named[part] === other[part]);
}

/** Whether the cluster's window, in any form, is the one that the matrix declares. What that leaves out may be anything. */
function isDeclaredWindow(path: string, cluster: Values, declared: Values, now?: number): boolean {
  const own = windowOf(cluster);
  if (!own) return false;
  const schedule = scheduleFor(own, now);
  if (!RECURRING_PARTS.includes(path))
    return agreeIn(WHOLE, schedule, scheduleOf({ [path]: declared[path] } as Values, now));
  const [start, end, recurrence] = RECURRING_PARTS.map((part) => declared[part]);
  const wanted = {
    start: start ? timeOf(start) : own.start,
    length: end ? timeOf(end) - timeOf(start) : own.length,
    recurrence: recurrence ? rawText(recurrence) : own.recurrence,
  };
  return agreeIn(WHOLE, schedule, scheduleFor(wanted, now), Boolean(start));
}

/** Equal ends are never a difference, so where they hide one in length, the starts must show it. */
function startsApart(own: Values, other: Values): boolean {
  const isSame = (path: string): boolean => timeOf(own[path]) === timeOf(other[path]);
  return isSame(RECURRING_END) && !isSame(RECURRING_START);
}

/** An end that comes without its start has no length. It is equal if it is whole periods away. */
function endsAsDeclared(own: Values, declared: Values): boolean {
  const apart = (path: string): number => timeOf(own[path]) - timeOf(declared[path]);
  if (declared[RECURRING_START])
    return apart(RECURRING_END) === apart(RECURRING_START) && apart(RECURRING_END) % DAY === 0;
  return apart(RECURRING_END) % (scheduleOf(own)?.rule === 'FREQ=DAILY' ? DAY : 7 * DAY) === 0;
}

/** Two values are equal if the whole schedules are, or if the parts that this attribute decides are. */
function ofWindow(path: string, parts: Part[]): Spelling {
  return {
    why: 'Compared as a maintenance window.',
    same: (a, b) => {
      if (!a.place || (!b.place && !b.value)) return false;
      const { now } = a.place;
      // Either value may come from a state or a rollout, and so not be the cluster's own.
      const own = { ...a.place.cluster.values, [path]: a.value } as Values;
      const other = { ...(b.place?.cluster.values ?? b.beside), [path]: b.value } as Values;
      if (path === RECURRING_START && startsApart(own, other)) return false;
      const schedule = scheduleOf(own, now);
      if (b.place) return agreeIn(a.value && b.value ? parts : WHOLE, schedule, scheduleOf(other, b.place.now));

      if (b.beside && isDeclaredWindow(path, own, other, now)) return true;
      if (!a.value) return false;
      if (path === RECURRING_END) return endsAsDeclared(own, other);
      return agreeIn(parts, schedule, scheduleOf({ ...own, [path]: b.value } as Values, now), false);
    },
  };
}

/** A window in another form has a rule too, for a glob to match. */
function ruleOfOtherForm(value: Value | undefined, place?: Place): string[] {
  const window = place && !value ? windowOf(place.cluster.values) : undefined;
  return window ? [window.recurrence] : [];
}

const EXCLUSIONS: Spelling = {
  why: 'Between peers, exclusions are equal if they block the same upgrades from now on.',
  same: (a, b) => {
    const now = b.place && a.place?.now;
    if (now === undefined) return false;
    const [left, right] = [a, b].map(({ value }) => blockedPeriods(recordsOf(value), now));
    return left !== undefined && isDeepStrictEqual(left, right);
  },
};

const THREADS = 'node_config.advanced_machine_features.threads_per_core';

export const SPELLINGS: Record<string, Spelling> = {
  'node_config.service_account': ACCOUNT,
  'cluster_autoscaling.auto_provisioning_defaults.service_account': ACCOUNT,
  [THREADS]: { same: (...sides) => sides.every(({ place }) => place && !resourceOf(place).values[THREADS]) },
  'maintenance_policy.maintenance_exclusion': EXCLUSIONS,
  [DAILY_START]: ofWindow(DAILY_START, ['opens']),
  [RECURRING_START]: ofWindow(RECURRING_START, ['opens', 'phase']),
  [RECURRING_END]: ofWindow(RECURRING_END, ['opens', 'length']),
  [RECURRENCE]: { ...ofWindow(RECURRENCE, ['rule']), others: ruleOfOtherForm },
  [RECURRING_BLOCK]: ofWindow(RECURRING_BLOCK, WHOLE),
};

/** Every way to write a single value, for a glob to match any of them. */
export function textsOf(
  { unset, defaults, spelling }: Field,
  value: Value | undefined,
  place?: Place,
  isForbidden = false,
): string[] {
  const written = value === undefined ? [unset ?? '', ...(defaults ?? [])] : [value];
  return [...written.map(rawText), ...(spelling?.others?.(value, place, isForbidden) ?? [])];
}

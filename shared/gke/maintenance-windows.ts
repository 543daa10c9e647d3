// GKE has three ways to write a maintenance window. This reads each as the same kind of schedule.
import parseDuration from 'parse-duration';
import { DAY, HOUR } from '../base/clock.ts';
import { rawText } from '../base/json.ts';
import { recordsOf, type Value, type Values } from '../model/fleet.ts';

export const DAILY_START = 'maintenance_policy.daily_maintenance_window.start_time';
export const RECURRING_START = 'maintenance_policy.recurring_window.start_time';
export const RECURRING_END = 'maintenance_policy.recurring_window.end_time';
export const RECURRENCE = 'maintenance_policy.recurring_window.recurrence';
export const RECURRING_BLOCK = 'maintenance_policy.recurring_maintenance_window';
export const RECURRING_PARTS = [RECURRING_START, RECURRING_END, RECURRENCE];
export const WINDOW_PATHS = [DAILY_START, ...RECURRING_PARTS, RECURRING_BLOCK];

const DAILY_WINDOW_LENGTH = 4 * HOUR;
const WEEKDAYS = ['SU', 'MO', 'TU', 'WE', 'TH', 'FR', 'SA'];

/** A window as it is written, in any of the three forms. One without a first date starts on day 0. */
export interface Window {
  start: number;
  length: number;
  recurrence: string;
}

/** When maintenance may happen, whichever date it was first set for. Times are in milliseconds. */
export interface Schedule {
  /** The time of day in UTC. */
  opens: number;
  length: number;
  /** The recurrence rule, in one spelling. */
  rule: string;
  /** What the first date adds to the rule: which of every two weeks, or a start that is still to come. Empty for most rules. */
  phase: string;
  /** For a rule that takes its day from the first date, the same schedule with that day in the rule. */
  withDayNamed?: Schedule;
}

function isUndated(start: number): boolean {
  return Math.floor(start / DAY) === 0;
}

function phaseOf(rule: Map<string, string>, first: Date): string {
  const interval = Number(rule.get('INTERVAL') ?? 1);
  const frequency = rule.get('FREQ');
  const day = Math.floor(first.getTime() / DAY);
  const namesDays = rule.has('BYDAY') || rule.has('BYMONTHDAY');
  if (rule.has('COUNT') || rule.has('WKST')) return `day ${day}`;
  if (frequency === 'DAILY') return interval === 1 ? '' : `day ${day % interval}`;
  // Weeks begin on Monday, and day 0 was a Thursday.
  const week = interval === 1 ? '' : `week ${Math.floor((day + 3) / 7) % interval}`;
  if (frequency === 'WEEKLY') return namesDays ? week : `${week} weekday ${first.getUTCDay()}`;
  if (frequency !== 'MONTHLY') return `day ${day}`;
  const month = interval === 1 ? '' : `month ${(first.getUTCFullYear() * 12 + first.getUTCMonth()) % interval}`;
  return namesDays ? month : `${month} date ${first.getUTCDate()}`;
}

/** The parts of an RFC 5545 rule, with each list in one order and each number without a plus sign. */
function partsOf(recurrence: string): Map<string, string> {
  const parts = recurrence
    .toUpperCase()
    .replace(/^RRULE:/, '')
    .split(';')
    .filter(Boolean);
  return new Map(
    parts.map((part) => {
      const [name = '', list = ''] = part.trim().split('=');
      return [name, list.replaceAll('+', '').split(',').sort().join()];
    }),
  );
}

/** The rule in one spelling, where RFC 5545 has several for the same days. */
function ruleOf(recurrence: string): Map<string, string> {
  const rule = partsOf(recurrence);
  const [frequency, days = '', positions] = [rule.get('FREQ'), rule.get('BYDAY'), rule.get('BYSETPOS')];
  const filters = [...rule.keys()]
    .filter((name) => name.startsWith('BY'))
    .sort()
    .join();
  if (rule.get('INTERVAL') === '1') rule.delete('INTERVAL');
  // The first day of the week matters only to a rule that counts weeks, or the days in one.
  const countsWeeks =
    rule.has('BYWEEKNO') || (frequency === 'WEEKLY' && (rule.has('INTERVAL') || rule.has('BYSETPOS')));
  if (!countsWeeks || rule.get('WKST') === 'MO') rule.delete('WKST');
  // With several weekdays, a position counts through all of them together.
  if (frequency === 'MONTHLY' && filters === 'BYDAY,BYSETPOS' && WEEKDAYS.includes(days))
    rule.set('BYDAY', `${positions?.replaceAll(',', `${days},`)}${days}`).delete('BYSETPOS');
  if ((frequency === 'DAILY' || frequency === 'WEEKLY') && filters === 'BYDAY' && !rule.has('INTERVAL')) {
    if (days === WEEKDAYS.toSorted().join()) rule.set('FREQ', 'DAILY').delete('BYDAY');
    else rule.set('FREQ', 'WEEKLY');
  }
  return rule;
}

/** The rule with the day that it leaves to its first date. Undefined unless it is weekly or monthly, and names no days. */
function ruleWithDay({ start, recurrence }: Window): string | undefined {
  const [rule, first] = [partsOf(recurrence), new Date(start)];
  // A window without a first date says nothing of its day.
  if (isUndated(start) || [...rule.keys()].some((name) => name.startsWith('BY'))) return undefined;
  if (rule.get('FREQ') === 'WEEKLY') return `${recurrence};BYDAY=${WEEKDAYS[first.getUTCDay()]}`;
  return rule.get('FREQ') === 'MONTHLY' ? `${recurrence};BYMONTHDAY=${first.getUTCDate()}` : undefined;
}

export function scheduleFor(window: Window, now = Infinity): Schedule {
  const { start, length } = window;
  const rule = ruleOf(window.recurrence);
  const text = [...rule].map((part) => part.join('=')).sort();
  // A window does not open before its first date. Up to a week ahead is only the wait for its weekday.
  const phase = start > now + 7 * DAY ? `from day ${Math.floor(start / DAY)}` : phaseOf(rule, new Date(start));
  const recurrence = ruleWithDay(window);
  return {
    opens: start % DAY,
    length,
    rule: text.join(';'),
    phase: phase && isUndated(start) ? 'undated' : phase,
    withDayNamed: recurrence === undefined ? undefined : scheduleFor({ ...window, recurrence }, now),
  };
}

export function timeOf(value: Value | undefined): number {
  return Date.parse(rawText(value));
}

function ofBlock(block: Values): Window {
  const [{ year, month, day } = {}] = recordsOf(block.delay_until);
  const [{ hours = 0, minutes = 0, seconds = 0 } = {}] = recordsOf(block.window_start_time);
  const date = year ? Date.UTC(Number(year), Number(month) - 1, Number(day)) : 0;
  const start = date + ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return { start, length: parseDuration(rawText(block.window_duration)) ?? 0, recurrence: rawText(block.recurrence) };
}

/** Undefined for a cluster that has no window. */
export function windowOf(cluster: Values): Window | undefined {
  const [block] = recordsOf(cluster[RECURRING_BLOCK]);
  if (block) return ofBlock(block);
  if (cluster[RECURRING_START]) {
    const start = timeOf(cluster[RECURRING_START]);
    return { start, length: timeOf(cluster[RECURRING_END]) - start, recurrence: rawText(cluster[RECURRENCE]) };
  }
  if (!cluster[DAILY_START]) return undefined;
  const [hours = 0, minutes = 0] = rawText(cluster[DAILY_START]).split(':').map(Number);
  return { start: (hours * 60 + minutes) * 60_000, length: DAILY_WINDOW_LENGTH, recurrence: 'FREQ=DAILY' };
}

export function scheduleOf(cluster: Values, now?: number): Schedule | undefined {
  const window = windowOf(cluster);
  return window && scheduleFor(window, now);
}

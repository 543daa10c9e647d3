// What a cluster's maintenance exclusions still block, whatever they are called and whenever they began.
import { rawText } from '../base/json.ts';
import { recordsOf, type Values } from '../model/fleet.ts';
import { timeOf } from './maintenance-windows.ts';

/** Each scope blocks all that those before it do. */
const SCOPES = ['NO_MINOR_UPGRADES', 'NO_MINOR_OR_NODE_UPGRADES', 'NO_UPGRADES'];

type Period = [start: number, end: number];

function scopeOf({ exclusion_options: options }: Values): number {
  return SCOPES.indexOf(rawText(recordsOf(options)[0]?.scope).toUpperCase() || 'NO_UPGRADES');
}

/** One that lasts until the end of support has no end of its own. */
function periodOf({ start_time: start, end_time: end }: Values, now: number): Period {
  return [Math.max(now, timeOf(start) || now), timeOf(end) || Infinity];
}

function joined(periods: Period[]): Period[] {
  const whole: Period[] = [];
  for (const [start, end] of periods.filter(([from, to]) => from < to).sort(([a], [b]) => a - b)) {
    const last = whole.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else whole.push([start, end]);
  }
  return whole;
}

/** For each scope, the periods from `now` on in which its upgrades are blocked. Undefined if a scope is not known. */
export function blockedPeriods(exclusions: Values[], now: number): Period[][] | undefined {
  if (exclusions.some((each) => scopeOf(each) < 0)) return undefined;
  return SCOPES.map((_scope, at) =>
    joined(exclusions.filter((each) => scopeOf(each) >= at).map((each) => periodOf(each, now))),
  );
}

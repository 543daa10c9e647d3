// A waiver's `value` pins it to one live value, so that it does not also accept whatever the value becomes next.
import { digestsOf, isHidden, PINNED_DIGITS } from '../attributes/hidden.ts';
import { isRecord } from '../base/json.ts';
import { mapValues } from '../base/map-values.ts';
import type { Finding, Shown } from '../model/finding.ts';
import type { Value } from '../model/fleet.ts';
import { stableId } from '../model/ids.ts';

export type Pinnable = Partial<Pick<Finding, 'live' | 'live_digests' | 'values' | 'reachable' | 'reasons'>>;

function shortened(value: Value): Value {
  if (Array.isArray(value)) return value.map(shortened);
  if (typeof value === 'object') return mapValues(value, shortened);
  return typeof value === 'string' && isHidden(value)
    ? `hidden:${digestsOf(value)[0]?.slice(0, PINNED_DIGITS)}`
    : value;
}

/** The value with a short digest in place of each hidden part. Undefined if no part is hidden. */
export function withDigests(value: Value | undefined): Value | undefined {
  return value !== undefined && JSON.stringify(value).includes('"hidden:') ? shortened(value) : undefined;
}

/** The same text for the same value, whatever the order of its keys, and whether YAML read 8 or "8". */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isRecord(value)) return value === null ? 'null' : JSON.stringify(String(value as string));
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`);
  return `{${entries.sort().join()}}`;
}

/** The value that a waiver for this finding pins. For a tie that is each place's own. */
export function valueToPin({ live, live_digests: digests, values, reachable, reasons }: Pinnable): Shown {
  return reachable ?? (reasons && digestPin(reasons)) ?? (values as Shown) ?? digests ?? live ?? null;
}

/** Stands for a value that is too long for a line, or that the matrix has no way to write. */
export function digestPin(value: Shown): string {
  return `digest:${stableId(canonical(value))}`;
}

export function pins(pin: unknown, value: Shown): boolean {
  return canonical(pin) === canonical(value) || pin === digestPin(value);
}

/** Whether the pin is `{ min: N }`, and the pool of a headroom finding can still reach that many nodes. */
export function isAboveFloor(pin: unknown, { reachable }: Pinnable): boolean {
  if (reachable === undefined || !isRecord(pin) || Object.keys(pin).length > 1) return false;
  return typeof pin.min === 'number' && reachable >= pin.min;
}

// The settings that a cluster or a pool has once a change is applied.
import { changedBy } from '../attributes/planned.ts';
import type { Attribute } from '../attributes/types.ts';
import type { Defaults } from '../gke/defaults.ts';
import { mapOf, type Reading, type Resource, UNKNOWN, type Value } from '../model/fleet.ts';
import type { PlannedChange } from '../model/terraform.ts';

/** A resource whose settings are still being worked out. */
export interface Planned extends Resource {
  unknown: Set<string>;
}

export function put({ values, unknown }: Planned, path: string, reading: Reading): void {
  if (reading === UNKNOWN) unknown.add(path);
  else unknown.delete(path);
  if (reading === UNKNOWN || reading === undefined) delete values[path];
  else values[path] = reading;
}

export function copyOf<Live extends Resource>(live: Live): Live & Planned {
  return { ...live, values: { ...live.values }, unknown: new Set(live.unknown) };
}

export function isLeftOut({ after, computedLater }: PlannedChange, path: string): boolean {
  return after?.unknown.has(path) === true && !computedLater.includes(path);
}

/** Terraform leaves alone the keys of a map that its state never had. */
function patched({ type }: Attribute, live?: Value, before?: Value, after?: Value): Value | undefined {
  if (type !== 'map') return after;
  const kept = Object.entries(mapOf(live)).filter(([name]) => !Object.hasOwn(mapOf(before), name));
  const entries = [...kept, ...Object.entries(mapOf(after))];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function defaultAt(defaults: Defaults, path: string): Reading {
  if (path in defaults || !path.includes('.')) return defaults[path];
  return defaultAt(defaults, path.slice(0, path.lastIndexOf('.'))) === UNKNOWN ? UNKNOWN : undefined;
}

/** Gives GKE's default to each of these settings that the code leaves out. */
export function fillIn(resource: Planned, change: PlannedChange, paths: Iterable<string>, defaults: Defaults): void {
  for (const path of paths) {
    if (isLeftOut(change, path)) put(resource, path, defaultAt(defaults, path));
  }
}

export function updated<Live extends Resource>(live: Live, change: PlannedChange): Live & Planned {
  const resource = copyOf(live);
  for (const attribute of changedBy(change)) {
    const { path } = attribute;
    put(resource, path, patched(attribute, live.values[path], change.before?.values[path], change.after?.values[path]));
    if (change.switchedOff.includes(path)) resource.reported = { ...resource.reported, [path]: true };
  }
  for (const path of change.computedLater) put(resource, path, UNKNOWN);
  return resource;
}

/** What the code sets on a new resource, before GKE fills in the rest. */
export function requested({ after, computedLater, switchedOff }: PlannedChange): Planned {
  const resource: Planned = {
    values: { ...after?.values },
    unknown: new Set(),
    reported: Object.fromEntries(switchedOff.map((path) => [path, true])),
  };
  for (const path of computedLater) put(resource, path, UNKNOWN);
  return resource;
}

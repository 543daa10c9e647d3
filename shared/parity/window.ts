// The maintenance window is one column, whichever of its three forms a cluster writes it in.
import { attributeAt } from '../attributes/catalogue.ts';
import { alike, identical } from '../attributes/compare.ts';
import type { Attribute } from '../attributes/types.ts';
import {
  DAILY_START,
  RECURRENCE,
  RECURRING_BLOCK,
  RECURRING_END,
  RECURRING_PARTS,
  RECURRING_START,
  scheduleOf,
  WINDOW_PATHS,
} from '../gke/maintenance-windows.ts';
import { type Reading, UNKNOWN, type Value, type Values } from '../model/fleet.ts';
import type { Peer } from './peers.ts';

type Aspect = 'opens' | 'length' | 'rule' | 'phase';

const ASPECTS: Aspect[] = ['opens', 'length', 'rule', 'phase'];

/** What each setting says of the schedule. */
const DECIDES: Record<string, Aspect[]> = {
  [DAILY_START]: ['opens'],
  [RECURRING_START]: ['opens', 'phase'],
  [RECURRING_END]: ['length'],
  [RECURRENCE]: ['rule'],
  [RECURRING_BLOCK]: ASPECTS,
};

export const WINDOW_SETTINGS = WINDOW_PATHS.map((path) => attributeAt('cluster', path));

/** As a block, it is compared in the aspects that both cells have. */
export const WINDOW: Attribute = {
  ...attributeAt('cluster', RECURRING_BLOCK),
  path: 'maintenance_policy',
  type: 'block',
  spelling: undefined,
  children: ASPECTS.map((key) => ({ key, path: key, type: 'text', children: [] })),
};

/** The attribute whose column has this one. */
export function columnFor(attribute: Attribute): Attribute {
  return WINDOW_SETTINGS.includes(attribute) ? WINDOW : attribute;
}

export function windowSettings(readSetting: (setting: Attribute) => Reading): Values | typeof UNKNOWN {
  const settings: Values = {};
  const unknown: string[] = [];
  for (const setting of WINDOW_SETTINGS) {
    const value = readSetting(setting);
    if (value === UNKNOWN) unknown.push(setting.path);
    else if (value) settings[setting.path] = value;
  }
  // A cluster has one form at most, so a form that is known to be there leaves no room for another.
  return unknown.some((path) => formOf(settings)?.includes(path) ?? true) ? UNKNOWN : settings;
}

function formOf(settings: Values): string[] | undefined {
  return [[RECURRING_BLOCK], RECURRING_PARTS, [DAILY_START]].find((form) => form.some((path) => settings[path]));
}

/** The aspects of the schedule that the peer's rules name, less those that they except in its own form. */
export function comparedWindow({ place, comparison }: Peer, settings: Values): Value {
  const decidedBy = (paths: string[]): Aspect[] => paths.flatMap((path) => DECIDES[path] ?? []);
  const named = decidedBy(WINDOW_PATHS.filter((path) => comparison.attributes.has(path)));
  const lifted = decidedBy(formOf(settings)?.filter((path) => comparison.exceptions.has(path)) ?? []);
  const aspects = ASPECTS.filter((aspect) => named.includes(aspect) && !lifted.includes(aspect));
  const written = scheduleOf(settings, place.now);
  const schedule = (aspects.includes('rule') && written?.withDayNamed) || written;
  // Times that cannot be read are compared as they are written.
  const textOf = (part?: string | number): string => JSON.stringify(Number.isNaN(part) ? settings : [part]);
  return [Object.fromEntries(aspects.map((aspect) => [aspect, textOf(schedule?.[aspect])]))];
}

/** Whether the peer's window would agree with the other, if it took these settings from it. */
export function mends(peer: Peer, own: Values, other: Values, settings: Attribute[]): boolean {
  const taken = Object.fromEntries(settings.map(({ path }) => [path, other[path] as Value]));
  return alike(WINDOW, comparedWindow(peer, { ...own, ...taken }), comparedWindow(peer, other));
}

/** The fewest settings that mend the peer's window or, between forms, all that differ. An excepted one only if no other differs. */
export function settingsToChange(peer: Peer, own: Values, other: Values): Attribute[] {
  const all = WINDOW_SETTINGS.filter(({ path }) => !identical(own[path], other[path]));
  const differing = all.filter(({ path }) => !peer.comparison.exceptions.has(path));
  if (formOf(own)?.[0] !== formOf(other)?.[0]) return differing;
  const choices = differing.reduce<Attribute[][]>(
    (sets, next) => [...sets, ...sets.map((set) => [...set, next])],
    [[]],
  );
  const fewest = choices
    .toSorted((a, b) => a.length - b.length)
    .find((each) => each[0] && mends(peer, own, other, each));
  return fewest ?? (differing.length > 0 ? differing : all);
}

// Reads the matrix's `rollouts`, and finds the mistakes in them.
import * as z from 'zod';
import { shortName } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import { DAY } from '../base/clock.ts';
import { dig, isRecord, type Raw, rawText } from '../base/json.ts';
import type { Value, Values } from '../model/fleet.ts';
import { expectationsOf } from './attributes.ts';
import { type ClusterNames, memberPatternOf, resolvedName } from './cluster-names.ts';
import { suggestion } from './nearest.ts';
import { attempt, type Complain, custom, date, duration, Invalid, object, STRING, text, written } from './parts.ts';
import { isInGroup, isLabelPattern, matchesCluster, matchesGlob } from './select.ts';
import { type Move, REFERENCE } from './types.ts';

type ValuesByPath = Map<string, { attribute: Attribute; value: Value | undefined }>;

function sideOf(entry: Raw, key: 'from' | 'to', level: Level, complain: Complain): ValuesByPath {
  const here: Complain = (message, path = []) => complain(message, [key, ...path]);
  const read = attempt(here, [], () => expectationsOf(entry[key], { level, inOverride: true, complain: here })).flat();
  const entries = read.flatMap(({ attribute, tests }) =>
    attempt(here, [shortName(attribute.path)], () => {
      const [test = { operator: 'equals', operand: undefined }, another] = tests ?? [];
      if (another || test.operator !== 'equals' || test.operand === REFERENCE)
        throw new Invalid('must be one plain value, since a rollout allows two values and no other');
      return [attribute.path, { attribute, value: test.operand }] as const;
    }),
  );
  return new Map(entries);
}

function movesOf(entry: Raw, complain: Complain): Move[] {
  const level = entry.role === undefined && entry.pool === undefined ? 'cluster' : 'pool';
  let isSound = true;
  const noting: Complain = (message, path) => {
    isSound = false;
    complain(
      message
        .replace('put it in a role under `pools`', 'give the rollout a `role` or a `pool`')
        .replace('put it on the group', 'leave out `role` and `pool`'),
      path,
    );
  };
  const [from, to] = [sideOf(entry, 'from', level, noting), sideOf(entry, 'to', level, noting)];
  if (!isSound) return [];
  if (from.size + to.size === 0) complain('names no attribute', ['to']);
  for (const [key, side, other] of [
    ['to', to, from],
    ['from', from, to],
  ] as const) {
    for (const path of [...other.keys()].filter((each) => !side.has(each)))
      complain(`lacks ${shortName(path)}; "from" and "to" must name the same attributes`, [key]);
  }
  const valuesOf = (side: ValuesByPath): Values =>
    Object.fromEntries([...side].flatMap(([path, { value }]) => (value === undefined ? [] : [[path, value]])));
  const beside = { from: valuesOf(from), to: valuesOf(to) };
  return [...to].flatMap(([path, { attribute, value }]) => {
    const before = from.get(path);
    if (before && alike(attribute, before.value, value)) complain(`has the same ${shortName(path)} as "from"`, ['to']);
    return before ? [{ attribute, from: before.value, to: value, beside }] : [];
  });
}

function orderSchema(names: ClusterNames) {
  const wave = custom({ anyOf: [STRING, { type: 'array', items: STRING }] }, (raw) =>
    [raw].flat().map((each) => memberPatternOf(each, names)),
  );
  return z.array(wave).describe('Waves of clusters. The first wave that matches a cluster counts.');
}

export function promotionSchema(names: ClusterNames) {
  const within = duration.describe('How long a change may take to reach every cluster. 14d if left out.');
  return object({ order: orderSchema(names), within })
    .transform((promotion) => ({ within: 14 * DAY, ...promotion }))
    .describe('A change through Terraform that starts in the first wave is a rollout, and no difference.');
}

export function rolloutsSchema(names: ClusterNames) {
  const values = custom({ type: 'object' }, (raw) => raw);
  const entry = object({
    name: text,
    group: text,
    role: text.describe('The role whose pools change.'),
    pool: text.describe('A glob for the pools that change, in place of a role.'),
    from: values.describe('The values that are going.'),
    to: values.describe('The values that are coming.'),
    order: orderSchema(names),
    by: date.describe('The last allowed day.'),
    owner: text,
    reason: text,
  }).required({ name: true, group: true, from: true, to: true, by: true });
  // `checkRollouts` reports what is wrong with the values, together with any other mistake in the entry.
  return z.array(
    written(entry.transform(({ from, to, ...rest }) => ({ ...rest, moves: movesOf({ ...rest, from, to }, () => {}) }))),
  );
}

/** With neither `role` nor `pool`, it changes the clusters' own attributes. Each wave of `order` is a list of patterns. */
export type Rollout = z.infer<ReturnType<typeof rolloutsSchema>>[number];

/** The group that the matrix declares, for its own name or for one that `per` makes of it. */
export function declaredGroup(groups: unknown, name: string): Raw | undefined {
  const entries = Object.entries(isRecord(groups) ? groups : {});
  const found =
    entries.find(([key]) => key === name) ??
    entries.find(([key, group]) => dig(group, ['per']) && isInGroup(name, key));
  return found && (isRecord(found[1]) ? found[1] : {});
}

/** The globs by which a rollout picks pools. Where labels or addresses pick them, any name may match. */
function poolGlobs({ role, pool }: Raw, group?: Raw): string[] {
  if (role === undefined) return [rawText(pool)];
  const match = dig(group, ['pools', rawText(role), 'match']) ?? role;
  return [isRecord(match) ? (match.name ?? '*') : match].flat().map(rawText);
}

function maySharePools(a: Raw, b: Raw, group?: Raw): boolean {
  const [one, other] = [rawText(a.group), rawText(b.group)];
  if (!isInGroup(one, other) && !isInGroup(other, one)) return false;
  if (a.role !== undefined && b.role !== undefined) return a.role === b.role;
  return poolGlobs(a, group).some((x) => poolGlobs(b, group).some((y) => matchesGlob(x, y) || matchesGlob(y, x)));
}

/** One attribute, or a map and its key, or a value and what it is worked out from. */
function overlap(a: Attribute, b: Attribute): boolean {
  const follows = (x: Attribute, y: Attribute): boolean =>
    x.entry?.of === y || x.derived?.from.includes(y.path) === true;
  return a.level === b.level && (a.path === b.path || follows(a, b) || follows(b, a));
}

function checkTarget(entry: Raw, groups: unknown, names: ClusterNames, complain: Complain): void {
  const name = rawText(entry.group);
  const group = declaredGroup(groups, name);
  if (entry.role !== undefined && entry.pool !== undefined)
    complain('cannot stand beside "role"; give one of them', ['pool']);
  if (!group) {
    if (name)
      complain(`there is no group "${name}"${suggestion(name, Object.keys(isRecord(groups) ? groups : {}))}`, [
        'group',
      ]);
    return;
  }
  const roles = Object.keys(isRecord(group.pools) ? group.pools : {});
  const role = rawText(entry.role);
  if (role && !roles.includes(role))
    complain(`group ${name} has no role "${role}"${suggestion(role, roles)}`, ['role']);
  const ids = [group.clusters ?? []].flat().map((each) => resolvedName(rawText(each), names));
  for (const [at, wave] of (Array.isArray(entry.order) && !group.select ? (entry.order as unknown[]) : []).entries()) {
    for (const pattern of [wave].flat().flatMap((each) =>
      attempt(
        () => {},
        [],
        () => memberPatternOf(each, names),
      ),
    )) {
      if (!isLabelPattern(pattern) && !ids.some((id) => matchesCluster(pattern, id)))
        complain(`${pattern} is not one of the group's clusters`, ['order', at]);
    }
  }
}

/** Reads the raw document, so that these mistakes are found beside any others. */
export function checkRollouts({ rollouts, groups }: Raw, names: ClusterNames, complain: Complain): void {
  const earlier: { entry: Raw; moves: Move[] }[] = [];
  for (const [at, entry] of (Array.isArray(rollouts) ? (rollouts as unknown[]) : []).entries()) {
    if (!isRecord(entry)) continue;
    const here: Complain = (message, path = []) => complain(message, ['rollouts', at, ...path]);
    checkTarget(entry, groups, names, here);
    const moves = entry.from === undefined || entry.to === undefined ? [] : movesOf(entry, here);
    for (const other of earlier) {
      const name = rawText(other.entry.name);
      if (name && name === entry.name) here(`another rollout is named "${name}"`, ['name']);
      const shared = moves.find(({ attribute }) => other.moves.some((move) => overlap(attribute, move.attribute)));
      if (shared && maySharePools(entry, other.entry, declaredGroup(groups, rawText(entry.group))))
        here(
          `overlaps rollout "${name}" in ${shortName(shared.attribute.path)}; finish that one first, or make them one`,
          ['to'],
        );
    }
    earlier.push({ entry, moves });
  }
}

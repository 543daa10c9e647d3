// Which changes a question is about. It is asked a day at a time, so that the rest of the history is never in memory.
import { attributeNames, findAttributes, settingsOf, shortName } from '../attributes/catalogue.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import { BadQuery } from '../base/errors.ts';
import { clipped, inert } from '../base/text.ts';
import { suggestion } from '../matrix/nearest.ts';
import { isInGroup } from '../matrix/select.ts';
import type { Change } from '../model/change.ts';
import { isGkeUpgrade } from '../report/changes.ts';
import { type Directory, isClusterNamed, type Narrowing, select } from '../report/selection.ts';
import type { Day } from './change-days.ts';

const LEVELS: Level[] = ['pool', 'cluster'];

/** The history holds settings, so a derived attribute stands for the settings that it follows from. */
function settingsNamed(name: string): Attribute[] {
  const named = LEVELS.flatMap((level) => findAttributes(level, name));
  const quoted = `"${inert(clipped(name, 100))}"`;
  if (named.length === 0)
    throw new BadQuery(`unknown attribute ${quoted}${suggestion(shortName(name), LEVELS.flatMap(attributeNames))}`);
  const settings = named.flatMap(settingsOf);
  if (settings.length === 0) throw new BadQuery(`${quoted} follows from no setting, so it has no history`);
  return settings;
}

function attributeFilter(name: string | undefined): (change: Change) => boolean {
  if (name === undefined) return () => true;
  const settings = settingsNamed(name);
  return ({ pool, attribute, keys }) =>
    settings.some(
      ({ level, path, entry }) =>
        (level === 'pool') === (pool !== null) &&
        (entry ? entry.of.path === attribute && keys?.includes(entry.key) : path === attribute),
    );
}

export function subjectFilter(query: { attribute?: string; upgrades?: boolean }): (change: Change) => boolean {
  const hasAttribute = attributeFilter(query.attribute);
  return (change) => hasAttribute(change) && (query.upgrades !== false || !isGkeUpgrade(change));
}

/** A cluster counts for the groups that it is in now, and for those that it was in on the day of the change. */
export class PlaceFilter {
  readonly #now: Directory;
  readonly #wanted: Narrowing;
  readonly #members: Set<string>;
  /** The clusters that have changed, with the groups that they were in. Some have since been deleted. */
  readonly #past = new Map<string, Set<string>>();

  constructor(now: Directory, wanted: Narrowing) {
    this.#now = now;
    this.#wanted = wanted;
    this.#members = new Set(
      now.groups.flatMap(({ name, clusters }) => (isInGroup(name, wanted.group ?? '') ? clusters : [])),
    );
  }

  /** Returns the test for the changes of one day. */
  on({ changes, groups }: Day): (change: Change) => boolean {
    const { group, cluster } = this.#wanted;
    if (group === undefined && cluster === undefined) return () => true;
    const ids = [...new Set(changes.map((change) => change.cluster))];
    for (const id of ids) this.#past.set(id, new Set([...(this.#past.get(id) ?? []), ...(groups[id] ?? [])]));
    const isWanted = (id: string): boolean =>
      (cluster === undefined || isClusterNamed(this.#now, id, cluster)) &&
      (group === undefined || this.#members.has(id) || (groups[id] ?? []).some((name) => isInGroup(name, group)));
    const wanted = new Set(ids.filter(isWanted));
    return (change) => wanted.has(change.cluster);
  }

  /** Throws if neither today's fleet nor the days that were read know the group or the cluster. */
  refuseUnknown(): void {
    const { names, groups, clusters } = this.#now;
    const past = [...this.#past].flatMap(([id, earlier]) => [...earlier].map((name) => ({ name, clusters: [id] })));
    select(
      { names, groups: [...groups, ...past], clusters: [...new Set([...clusters, ...this.#past.keys()])] },
      this.#wanted,
    );
  }
}

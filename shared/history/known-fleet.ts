// Each cluster as it was last seen. Changes are found against this and not against the last snapshot, which lacks
// whatever that run could not read.
import * as z from 'zod';
import { CATALOGUE } from '../attributes/catalogue.ts';
import type { Level } from '../attributes/types.ts';
import { valuesTest } from '../attributes/well-formed.ts';
import { DAY } from '../base/clock.ts';
import { parseJson } from '../io/text-file.ts';
import type { Change, Gap } from '../model/change.ts';
import type { Cluster, Snapshot } from '../model/fleet.ts';
import { byText, projectOf } from '../model/ids.ts';
import { shaped, storedChange, storedGaps, text, texts } from '../store/stored-shapes.ts';
import { versioned } from '../store/versioned.ts';
import {
  asSighted,
  differencesBetween,
  lifeEvent,
  type Sighting,
  sightingOf,
  type UndatedChange,
  withLastSizes,
  withUnknown,
} from './sightings.ts';

const values = { cluster: z.custom(valuesTest('cluster')), pool: z.custom(valuesTest('pool')) };
const size = z.object({ initial: z.number(), measured: z.number().or(z.record(text, z.number())).optional() });

const storedSighting = shaped<Sighting>(
  z.object({
    values: values.cluster,
    unknown: texts.optional(),
    pools: z.array(
      z.object({
        name: text,
        values: values.pool,
        unknown: texts.optional(),
        inEffect: values.pool.optional(),
        size: size.optional(),
      }),
    ),
  }),
);

/** A project can drop out of the audit for a while, as when the state that names it cannot be read. */
const FORGET_AFTER = 30 * DAY;

export interface KnownFleet {
  /** Sightings as JSON, by cluster id. Nearly all are the same text at the next run, and are then never parsed. */
  clusters: Map<string, string>;
  /** The projects that have been listed whole, each with the time that it left the audit, if it has. */
  projects: Map<string, string | null>;
}

export function unknownFleet(): KnownFleet {
  return { clusters: new Map(), projects: new Map() };
}

function forgetProjects(known: KnownFleet, { projects }: Snapshot, at: string): void {
  const audited = new Set(projects);
  for (const [project, left] of known.projects) {
    if (audited.has(project)) known.projects.set(project, null);
    else if (left === null) known.projects.set(project, at);
    else if (Date.parse(at) - Date.parse(left) > FORGET_AFTER) known.projects.delete(project);
  }
  for (const id of known.clusters.keys()) {
    if (!audited.has(projectOf(id)) && !known.projects.has(projectOf(id))) known.clusters.delete(id);
  }
}

function sightingIn(line: string): Sighting | undefined {
  return storedSighting.safeParse(parseJson(line)).data;
}

/** The cluster as it was last seen: itself, if nothing has changed. */
export function lastSighting({ clusters }: KnownFleet, cluster: Cluster): Cluster | undefined {
  const line = clusters.get(cluster.id);
  if (line === undefined || line === JSON.stringify(sightingOf(cluster))) return line ? cluster : undefined;
  const sighting = sightingIn(line);
  return sighting && asSighted(cluster, sighting);
}

/** Brings `known` up to date with a snapshot, and returns what changed. A cluster whose line is damaged starts anew. */
export function advance(
  known: KnownFleet,
  snapshot: Snapshot,
  at: string,
  onDamage?: (cluster: string) => void,
  withheld?: ReadonlySet<string>,
): Change[] {
  const changes: Change[] = [];
  const add = (cluster: string, { event, ...rest }: UndatedChange): number =>
    changes.push({ at, event, cluster, ...rest });
  for (const cluster of snapshot.clusters) {
    const sighting = sightingOf(cluster);
    const [before, now] = [known.clusters.get(cluster.id), JSON.stringify(sighting)];
    if (before === now || withheld?.has(cluster.id)) continue;
    if (before === undefined) {
      // In a project that was never listed whole, the cluster may have been there all along.
      if (known.projects.has(cluster.project)) add(cluster.id, lifeEvent('created'));
      known.clusters.set(cluster.id, now);
      continue;
    }
    const earlier = sightingIn(before);
    if (!earlier) {
      onDamage?.(cluster.id);
      known.clusters.set(cluster.id, now);
      continue;
    }
    for (const difference of differencesBetween(earlier, sighting)) add(cluster.id, difference);
    known.clusters.set(cluster.id, JSON.stringify(withLastSizes(earlier, sighting)));
  }
  const [seen, whole] = [new Set(snapshot.clusters.map(({ id }) => id)), new Set(snapshot.listedWhole)];
  for (const id of known.clusters.keys()) {
    if (seen.has(id) || !whole.has(projectOf(id))) continue;
    add(id, lifeEvent('deleted'));
    known.clusters.delete(id);
  }
  for (const project of whole) known.projects.set(project, null);
  forgetProjects(known, snapshot, at);
  return changes.sort((a, b) => byText(a.cluster, b.cluster));
}

const header = z.object({
  attributes: z.object({ cluster: z.array(z.string()), pool: z.array(z.string()) }),
  projects: z.array(z.tuple([z.string(), z.string().nullable()])),
  clusters: z.array(z.string()),
  /** The changes that led here, in case the run died before it could file them under their day. */
  changes: z.array(storedChange),
  gaps: storedGaps,
  revision: z.number().default(0),
});

export interface StoredFleet {
  known: KnownFleet;
  changes: Change[];
  gaps: Gap[];
  /** How often the file has been written. */
  revision: number;
}

function settingPaths(level: Level): string[] {
  return CATALOGUE[level].attributes.flatMap(({ path, derived }) => (derived ? [] : [path]));
}

/** JSON Lines: a header that lists the clusters, and then a line for each. */
export function knownFleetText({ known: { clusters, projects }, changes, gaps, revision }: StoredFleet): string {
  const attributes = { cluster: settingPaths('cluster'), pool: settingPaths('pool') };
  const first = {
    version: 1,
    revision,
    attributes,
    projects: [...projects],
    clusters: [...clusters.keys()],
    changes,
    gaps,
  };
  return [JSON.stringify(first), ...clusters.values(), ''].join('\n');
}

/** Undefined if the text is damaged. */
export function parseKnownFleet(text: string, where: string): StoredFleet | undefined {
  const [first = '', ...lines] = text.split('\n');
  const head = versioned(header, parseJson(first), where);
  if (head?.clusters.length !== lines.length - 1) return undefined;
  const addedTo = (level: Level): string[] =>
    settingPaths(level).filter((path) => !head.attributes[level].includes(path));
  const added = { cluster: addedTo('cluster'), pool: addedTo('pool') };
  const current = (line = ''): string => {
    const sighting = added.cluster.length + added.pool.length > 0 && sightingIn(line);
    return sighting ? JSON.stringify(withUnknown(sighting, added)) : line;
  };
  const clusters = new Map(head.clusters.map((id, at) => [id, current(lines[at])]));
  return {
    known: { clusters, projects: new Map(head.projects) },
    changes: head.changes,
    gaps: head.gaps,
    revision: head.revision,
  };
}

import { isDeepStrictEqual } from 'node:util';
import { MIB } from '../base/quantities.ts';
import { findInputs, type Input, inputCause, type Pattern, readInput } from '../io/inputs.ts';
import type { Run } from '../io/run.ts';
import { readText, refuseOver } from '../io/text-file.ts';
import { type BlindSpot, blindSpot, unlisted } from '../model/blind-spot.ts';
import type { Cluster, Compute, Snapshot } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import { type Dump, dumpOf, parseDump } from './dump-file.ts';
import { clusterOf } from './google/cluster.ts';
import { DATASETS } from './google/datasets.ts';
import { type Dataset, type DumpReader, noCompute } from './google/dataset.ts';
import { partialListing, projectSource } from './google/gke.ts';
import { isSnapshot, snapshotOf } from './snapshot-file.ts';

const DUMP_LIMIT = 400 * MIB;

/** Saved files, merged. Its `projects` are those that the files speak of. */
export interface Saved extends Snapshot {
  /** A snapshot brings the projects that it was taken of. */
  namesProjects: boolean;
}

/** Each field of `compute` is a list or a map, whichever dataset it belongs to. */
function addCompute(into: Compute, from: Compute): void {
  for (const [field, added] of Object.entries(from) as [keyof Compute, object][]) {
    const held = into[field];
    Object.assign(into, { [field]: Array.isArray(held) ? held.concat(added as never[]) : { ...held, ...added } });
  }
}

function addSnapshot(saved: Saved, snapshot: Snapshot): void {
  saved.namesProjects = true;
  saved.observedAt = [saved.observedAt, snapshot.observedAt].filter((time) => time !== undefined).sort()[0];
  for (const list of ['projects', 'listedWhole'] as const) saved[list].push(...snapshot[list]);
  for (const list of ['blindSpots', 'skipped'] as const) saved[list].push(...snapshot[list]);
  saved.clusters = saved.clusters.concat(snapshot.clusters);
  Object.assign(saved.projectIds, snapshot.projectIds);
  addCompute(saved.compute, snapshot.compute);
}

function addDump(saved: Saved, dump: Dump, readers: Map<Dataset, DumpReader>): void {
  const clusters = dump.clusters.map((raw) => clusterOf(raw));
  saved.clusters = saved.clusters.concat(clusters);
  for (const project of new Set(clusters.map((cluster) => cluster.project))) {
    const partial = dump.listing && partialListing(project, dump.listing);
    saved.projects.push(project);
    if (partial) saved.blindSpots.push(partial);
    else if (dump.listing) saved.listedWhole.push(project);
  }
  for (const { dataset, item } of dump.others) readers.get(dataset)?.add(item);
}

function withoutRepeats(saved: Saved): Cluster[] {
  const byId = new Map<string, Cluster>();
  for (const cluster of saved.clusters) {
    if (byId.has(cluster.id) && !isDeepStrictEqual(byId.get(cluster.id), cluster)) {
      const reason = 'Two saved files describe it differently; the later one was used.';
      const cause = { code: 'unreadable', reason, advice: 'Pass only the current file to --live.' } as const;
      saved.blindSpots.push(blindSpot(`cluster ${cluster.id}`, { clusters: [cluster.id] }, cause));
    }
    byId.set(cluster.id, cluster);
  }
  return [...byId.values()].sort((a, b) => byText(a.id, b.id));
}

/** Reads snapshots and gcloud or REST dumps in place of every call to Google. */
export async function readSaved(run: Run, patterns: Pattern[]): Promise<Saved> {
  const saved: Saved = {
    namesProjects: false,
    projects: [],
    listedWhole: [],
    projectIds: {},
    clusters: [],
    compute: noCompute(),
    blindSpots: [],
    skipped: [],
  };
  const readers = new Map(DATASETS.map((dataset) => [dataset, dataset.dumpReader(saved)]));
  const failed = (source: string, error: unknown): [] => {
    saved.blindSpots.push(blindSpot(source, {}, inputCause(error, source)));
    return [];
  };
  const add = async (input: Input): Promise<void> => {
    refuseOver(DUMP_LIMIT, input.size);
    const document = await parseDump(await readInput(run, input, (bytes) => readText(bytes, DUMP_LIMIT)));
    if (isSnapshot(document)) addSnapshot(saved, snapshotOf(document));
    else addDump(saved, dumpOf(document), readers);
  };
  for (const pattern of patterns) {
    const inputs = await findInputs(run, pattern, '*.{json,yaml,yml}').catch((error: unknown) =>
      failed(pattern.glob, error),
    );
    for (const input of inputs) await add(input).catch((error: unknown) => failed(input.source, error));
  }
  for (const reader of readers.values()) reader.finish?.();
  const clusters = withoutRepeats(saved);
  return { ...saved, projects: [...new Set(saved.projects)], clusters };
}

/** The saved fleet, cut down to the audit's projects. A project in `whole` must have a list of its clusters. */
export function savedSnapshot(saved: Saved, named: string[], whole: string[]): Snapshot {
  const idOf = (project: string): string =>
    saved.projectIds[project] ??
    saved.clusters.find(({ projectNumber }) => projectNumber === project)?.project ??
    project;
  const projects = new Set(named.map((project) => (saved.projects.includes(project) ? project : idOf(project))));
  const isRelevant = ({ scope }: BlindSpot): boolean =>
    scope.projects?.some((project) => projects.has(project)) ?? true;
  const blindSpots = saved.blindSpots.filter(isRelevant);
  const partial = new Set(
    blindSpots.filter(({ code }) => code === 'partial-listing').flatMap(({ scope }) => scope.projects ?? []),
  );
  const listedWhole = new Set(saved.listedWhole.filter((project) => projects.has(project) && !partial.has(project)));
  for (const project of projects) {
    const hasFile = saved.projects.includes(project);
    const isExplained = listedWhole.has(project) || blindSpots.some(({ source }) => source === projectSource(project));
    if (!isExplained && (!hasFile || whole.includes(project)))
      blindSpots.push(blindSpot(projectSource(project), { projects: [project] }, unlisted(project)));
  }
  return {
    observedAt: saved.observedAt,
    projectIds: saved.projectIds,
    compute: saved.compute,
    projects: [...projects].sort(),
    listedWhole: [...listedWhole],
    clusters: saved.clusters.filter(({ project }) => projects.has(project)),
    blindSpots,
    skipped: saved.skipped.filter(isRelevant),
  };
}

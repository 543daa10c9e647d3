import * as z from 'zod';
import { CATALOGUE } from '../attributes/catalogue.ts';
import type { Level } from '../attributes/types.ts';
import { isValue, valuesTest } from '../attributes/well-formed.ts';
import { isRecord, type Raw } from '../base/json.ts';
import { jsonPieces } from '../io/json-pieces.ts';
import { type BlindSpot, Unreadable } from '../model/blind-spot.ts';
import type { Compute, Snapshot, Values } from '../model/fleet.ts';
import { DATASETS } from './google/datasets.ts';

const FORMAT = 'gke-parity-snapshot';
const VERSION = 1;

const texts = z.array(z.string());
const poolValues = z.custom<Values>(valuesTest('pool'));
const clusterValues = z.custom<Values>(valuesTest('cluster'));
const reported = z.custom<Values>((raw) => isRecord(raw) && isValue(raw)).optional();

const text = z.string();
const blindSpot = z.object({
  id: text,
  code: text,
  source: text,
  scope: z.record(text, texts),
  reason: text,
  advice: text,
});

/** The earliest snapshots name a failed read's dataset only in its source. */
function withDataset(spot: BlindSpot): BlindSpot {
  const dataset = spot.dataset ?? DATASETS.find(({ name }) => spot.source.startsWith(`${name} of project `))?.name;
  return dataset === undefined ? spot : { ...spot, dataset };
}

const blindSpots = z.array(z.custom<BlindSpot>((raw) => blindSpot.safeParse(raw).success).transform(withDataset));

const health = z.object({ status: z.string(), conditions: texts.optional(), blueGreenEnds: z.string().optional() });

const pool = z.object({
  name: z.string(),
  health: health.optional(),
  podRangeUsage: z.number().optional(),
  changing: z.boolean(),
  gkeOwned: z.boolean(),
  nodesByZone: z.record(z.string(), z.number()).optional(),
  creating: z
    .object({ short: z.number(), groups: z.array(z.object({ path: text, zone: text, nodes: z.number() })) })
    .optional(),
  values: poolValues,
  reported,
});

const cluster = z.object({
  id: z.string(),
  project: z.string(),
  location: z.string(),
  name: z.string(),
  projectNumber: z.string().optional(),
  health: health.optional(),
  authorityExpires: z.string().optional(),
  changing: z.boolean(),
  values: clusterValues,
  reported,
  olderValues: clusterValues.optional(),
  pools: z.array(pool),
});

const compute: z.ZodType = z.object(Object.assign({}, ...DATASETS.map(({ snapshotFields }) => snapshotFields)));

const snapshotFile = z.object({
  takenAt: z.string().optional(),
  attributes: z.object({ cluster: texts, pool: texts }),
  projects: texts,
  listedWhole: texts,
  projectIds: z.record(z.string(), z.string()),
  clusters: z.array(cluster),
  compute: compute as z.ZodType<Compute>,
  blindSpots,
  skipped: blindSpots,
});

function settingPaths(level: Level): string[] {
  return CATALOGUE[level].attributes.flatMap(({ path, derived }) => (derived ? [] : [path]));
}

export function* snapshotPieces({ observedAt, ...snapshot }: Snapshot, now: string): Generator<string> {
  // A snapshot of a snapshot is no newer than the first.
  const takenAt = observedAt ?? now;
  const sample = snapshot.clusters.flatMap((each) => each.pools)[0];
  const known = (level: Level, unknown?: ReadonlySet<string>): string[] =>
    settingPaths(level).filter((path) => !unknown?.has(path));
  const attributes = { cluster: known('cluster', snapshot.clusters[0]?.unknown), pool: known('pool', sample?.unknown) };
  const clusters = snapshot.clusters.map((each) => ({
    ...each,
    unknown: undefined,
    pools: each.pools.map((inner) => ({ ...inner, unknown: undefined })),
  }));
  const { fleet: _derived, ...read } = snapshot.compute;
  yield* jsonPieces({ format: FORMAT, version: VERSION, takenAt, attributes, ...snapshot, compute: read, clusters }, 2);
  yield '\n';
}

export function snapshotText(snapshot: Snapshot, now: string): string {
  return [...snapshotPieces(snapshot, now)].join('');
}

export function isSnapshot(document: unknown): document is Raw {
  return isRecord(document) && document.format === FORMAT;
}

export function snapshotOf(document: Raw): Snapshot {
  if (document.version !== VERSION) {
    throw new Unreadable('unsupported-format', 'It is a snapshot of a newer format.', 'Upgrade gke-parity.');
  }
  const { data } = snapshotFile.safeParse(document);
  if (!data)
    throw new Unreadable('unreadable', 'It is a damaged snapshot.', 'Take it again with `gke-parity snapshot`.');
  const { attributes, clusters, takenAt, ...rest } = data;
  // An attribute that the writing release did not have is unknown, not unset.
  const [ofClusters, ofPools] = (['cluster', 'pool'] as const).map(
    (level) => new Set(settingPaths(level).filter((path) => !attributes[level].includes(path))),
  ) as [Set<string>, Set<string>];
  return {
    ...rest,
    observedAt: takenAt,
    clusters: clusters.map((each) => ({
      ...each,
      unknown: ofClusters,
      pools: each.pools.map((inner) => ({ ...inner, unknown: ofPools })),
    })),
  };
}

// What one audit tells the next. It is kept in the ledger, and an audit without it goes by what it can see.
import * as z from 'zod';
import type { Cluster, Value } from './fleet.ts';

const texts = z.array(z.string());

/** A value, and the cluster and pool in whose own names it is written. */
const held = z.object({
  value: (z.json() as z.ZodType<Value>).optional(),
  cluster: z.string(),
  pool: z.string().optional(),
});

const step = held.extend({
  since: z.iso.datetime(),
  /** The rollout that it is a part of. None if it did not start in the first wave. */
  rollout: z.string().optional(),
  /** The clusters that took it when every earlier wave had it. */
  in_turn: texts,
});

/** The last value on which a column agreed. A column that agrees now needs none. */
const settled = held.extend({
  group: z.string(),
  row: z.string().optional(),
  attribute: z.string(),
  /** The key of a map or, for `pools`, the row. */
  key: z.string().optional(),
  /** In a group with a `promotion`, the values that have come since, oldest first. */
  steps: z.array(step),
});

const roster = z.object({
  /** A digest of all that says which clusters are audited, and in which groups. */
  selection: z.string(),
  /** The groups of each audited cluster. */
  clusters: z.record(z.string(), texts),
  /** For each KEY=VALUE by which a group gives clusters their own rules or turn, the members that it picks. */
  picked: z.record(z.string(), texts),
  /** With `labels`, those picked the cluster before. With neither them nor a group, it has left the audit. */
  departures: z.array(
    z.object({
      cluster: z.string(),
      group: z.string().optional(),
      home: z.string().optional(),
      labels: texts.optional(),
      at: z.iso.datetime(),
    }),
  ),
});

export const memorySchema = z.object({
  version: z.literal(1),
  /** The paths that Terraform has marked as sensitive, by cluster or pool. */
  marks: z.record(z.string(), texts),
  roster,
  settled: z.array(settled),
});

export type Memory = z.infer<typeof memorySchema>;
export type Marks = Memory['marks'];
export type Roster = z.infer<typeof roster>;
export type Departure = Roster['departures'][number];
export type Settled = z.infer<typeof settled>;
export type Step = z.infer<typeof step>;
export type Held = z.infer<typeof held>;

/**
 * The clusters as they were, latest first, each time with the moment until which they were so. `bearsOn` says which
 * changes are worth going back over. A cluster that was not there is left out.
 */
export type Earlier = (
  clusters: Cluster[],
  bearsOn: (path: string) => boolean,
) => Iterable<{ clusters: ReadonlyMap<string, Cluster>; until?: string }>;

// What the pages rely on in `latest.json`.
import * as z from 'zod';
import { SEVERITIES } from '../model/fleet.ts';
import { storedChange, storedFinding, text, texts, time } from '../store/stored-shapes.ts';

const count = z.number();
const counts = z.object({ critical: count, warning: count, info: count });
const blindSpots = z.array(
  z.object({ source: text, code: text, reason: text, advice: text, scope: z.record(text, texts) }),
);
const waiver = z.object({ reason: text, owner: text.nullish(), until: text.nullish() });

const remembered = z.object({ label: text, cluster: text.nullable(), group: text.nullable() });

const report = z.object({
  status: z.enum(['clean', 'diverged', 'incomplete']),
  audited_at: time,
  observed_at: text.optional(),
  name: text.optional(),
  coverage: z.object({ projects: count, clusters: count, pools: count, states: count }),
  counts,
  findings: z.array(storedFinding),
  waived: z.array(storedFinding.refine((finding) => 'waiver' in finding && waiver.safeParse(finding.waiver).success)),
  blind_spots: blindSpots,
  skipped: blindSpots,
  still_open: z.array(remembered.extend({ id: text, severity: z.enum(SEVERITIES) })).optional(),
  acks: z.array(remembered.extend({ until: time, reason: text, by: text.optional() })).optional(),
});

const section = z.object({
  label: text.nullable(),
  attributes: texts,
  remarks: texts.optional(),
  columns: z.array(z.object({ cluster: text, pool: text.nullable(), values: texts })),
  tallies: z.array(z.object({ values: z.array(z.tuple([text, count])), others: count })).optional(),
});

const note = text.optional();
const pool = z.object({ name: text, zones: texts, machine: note, nodes: note, disk: note, version: note });

const answer = z.object({ verdict: z.enum(['yes', 'no', 'cannot tell']), reason: note });
const takeovers = z
  .array(z.object({ cluster: text, question: text, now: answer, grown: answer, sums: texts.optional() }))
  .optional();

const overview = z.object({
  names: z.record(text, text),
  groups: z.array(
    z.object({ name: text, reference: text.nullable(), clusters: texts, sections: z.array(section), takeovers }),
  ),
  zoneMaps: z.array(
    z.object({
      cluster: text,
      region: text,
      zones: texts,
      down: texts,
      version: note,
      channel: note,
      uncompared: note,
      pools: z.array(pool),
    }),
  ),
});

const past = z.object({
  begins: time,
  trend: z.array(counts.extend({ at: time, blind_spots: count })),
  pauses: z.array(z.object({ from: time, to: time })).optional(),
  changes: z.array(storedChange),
  interval: count.optional(),
});

export const latestShape = z.object({ version: z.literal(1), report, overview, past: past.optional() });

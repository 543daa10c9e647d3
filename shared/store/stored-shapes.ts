// What the code relies on in the findings, changes and pages that it reads back from the store.
import * as z from 'zod';
import { isValue } from '../attributes/well-formed.ts';
import type { Change } from '../model/change.ts';
import type { Finding } from '../model/finding.ts';
import { SEVERITIES } from '../model/fleet.ts';

/** Checks a value and keeps it as it is, with its order of keys and any fields of a later release. */
export function shaped<Kept>(schema: z.ZodType): z.ZodType<Kept> {
  return z.custom<Kept>((value) => schema.safeParse(value).success);
}

export const text = z.string();
export const texts = z.array(text);
export const time = text.refine((each) => !Number.isNaN(Date.parse(each)));
const name = text.nullish();
const shown = z.custom((value) => value === null || isValue(value)).optional();
const changedBy = z.object({ principal: text, at: text, method: text }).optional();

export const storedChange = shaped<Change>(
  z.object({
    at: time,
    event: z.enum(['created', 'changed', 'deleted', 'left']),
    group: text.optional(),
    cluster: text,
    pool: text.nullable(),
    attribute: text.nullable(),
    before: shown,
    after: shown,
    keys: texts.optional(),
    changed_by: changedBy,
  }),
);

export const storedGaps = z
  .array(z.object({ from: text.optional(), to: text, clusters: texts.optional() }))
  .default([]);

const ofRollout = z.object({ stage: text, clusters: texts });

export const storedFinding = shaped<Finding>(
  z
    .object({
      id: text,
      kind: text,
      severity: z.enum(SEVERITIES),
      message: text,
      advice: text,
      against: texts,
      group: name,
      role: name,
      cluster: name,
      pool: name,
      attribute: name,
      subject: name,
      live: shown,
      state: shown,
      declared: shown,
      peers: shown,
      terraform: z.object({ source: text, address: text }).nullish(),
      detail: text.optional(),
      keys: texts.optional(),
      fix: z.record(text, text).optional(),
      caused_by: text.optional(),
      first_seen: text.optional(),
      waits_until: text.optional(),
      acknowledged: z.object({ until: text, reason: text }).optional(),
      changed_by: changedBy,
    })
    .refine(({ kind, live }) => kind !== 'rollout' || ofRollout.safeParse(live).success),
);

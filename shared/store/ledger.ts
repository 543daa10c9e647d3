// The ledger: the alerts, and each destination's receipts for what it was told of them.
import * as z from 'zod';
import { RunError } from '../base/errors.ts';
import { mapValues } from '../base/map-values.ts';
import { jsonPieces } from '../io/json-pieces.ts';
import { parseJson } from '../io/text-file.ts';
import type { Scope } from '../model/blind-spot.ts';
import { SEVERITIES } from '../model/fleet.ts';
import { memorySchema } from '../model/memory.ts';
import { type Problem, PROBLEM_KINDS } from '../model/problem.ts';
import { migratedLedger } from './migrations/ledger-1.ts';
import { shaped, storedFinding, text, texts, time } from './stored-shapes.ts';
import { refuseNewer } from './versioned.ts';

export const LEDGER_VERSION = 2;

const severity = z.enum(SEVERITIES);
const how = z.enum(['fixed', 'waived', 'deleted', 'no longer audited', 'moved', 'below the threshold']);
const closing = z.object({
  how,
  /** Says more than `fixed`, for a finding whose own value never changed, and for a promotion. */
  detail: z
    .enum(['matched by its peers', 'now allowed by the matrix', 'taken into the state', 'complete', 'taken back'])
    .optional(),
});
const acknowledgement = z.object({ until: time, reason: text, by: text.optional() });
const message = z.object({ channel: text, ts: text });
const milliseconds = z.number();

const problem: z.ZodType<Problem> = z.object({
  id: text,
  kind: z.enum(PROBLEM_KINDS),
  severity,
  message: text,
  advice: text,
  source: text.optional(),
  scope: shaped<Scope>(z.record(text, texts)).optional(),
});

const slackRoute = z
  .object({
    channel: text,
    min_severity: severity,
    for: milliseconds,
    remind: milliseconds,
    upgrade_grace: milliseconds,
  })
  .partial();

const alert = z.object({
  about: z.union([storedFinding, problem]),
  /** What receipts know it by, if its finding has had another id. */
  key: text.optional(),
  /** Changes when its value does. */
  fingerprint: text.optional(),
  /** The next audit may spell its value otherwise, or divide it into other findings. */
  inexact: z.literal(true).optional(),
  first_seen: time,
  /** How many runs in a row have found it. */
  runs: z.number(),
  /** It has lasted long enough to be announced. Until then it is pending. */
  firing: z.boolean(),
  /** If it was closed and has come back, how it closed. */
  back_from: how.optional(),
  /** The settings of the entry of `slack.routes` that selects it. */
  route: slackRoute.optional(),
  /** The entries of `notify` whose `select` does. */
  selected_by: texts.optional(),
  /** For a version in an upgrade, when the peers first differed. That may be before this cluster was the odd one. */
  differs_since: time.optional(),
  /** While it waits: for what, and until when at the latest. */
  wait: z.object({ for: z.enum(['apply', 'operation', 'upgrade', 'ack', 'state']), until: time }).optional(),
  /** Once it has stopped waiting, a sentence on how long it waited and why. */
  waited: text.optional(),
  /** It continues its column's alert, which closed because the majority of the peers moved. */
  took_over: z.literal(true).optional(),
  /** That alert's column, if it is not its own finding's. */
  column: text.optional(),
  ack: acknowledgement.optional(),
});

const closedAlert = closing.extend({
  at: time,
  /** The alert as it last was. While that is kept, each run checks it again. */
  last: alert.optional(),
  /** The last run could not. */
  unread: z.literal(true).optional(),
});

const shown = z.object({
  severity,
  fingerprint: text,
  /** A send that may have arrived added or closed this alert, or changed it. */
  doubt: z.enum(['presence', 'value']).optional(),
});

const slackMessage = z.object({
  /** The channel that the matrix named when the message was posted. */
  route: text,
  message,
  /** Set when that channel refused the message, so it went to the default channel. */
  diverted: z.boolean().optional(),
  /** A hash of what the message shows. It is empty after an edit was refused. */
  digest: text.optional(),
  opened_at: time,
  /** When the incident last appeared in the channel itself. Replies that stay in the thread do not count. */
  announced_at: time,
  /** The latest alerts that closed, by key, and how many closed in each way before those. */
  closed: z.record(text, z.object({ label: text, ...closing.shape })),
  closed_earlier: z.record(text, z.number()).optional(),
  /** The clusters of the latest alerts that closed. */
  clusters: texts.optional(),
  /** Set while the message has a :zzz: reaction: when its effect ends, and when it was last looked for. */
  snooze: z.object({ until: time, checked_at: time }).optional(),
});

const receipt = z.object({
  /** What the destination knows the incident by. */
  id: text.optional(),
  /** By key, the alerts that it shows or may be showing. */
  shows: z.record(text, shown),
  /** The last send got no clear answer. */
  unconfirmed: z.literal(true).optional(),
  slack: slackMessage.optional(),
});

const ledger = z.object({
  version: z.literal(LEDGER_VERSION),
  name: text.optional(),
  /** The time of the last run that finished its audit. */
  audited_at: time.optional(),
  /** The time of the run before that one, which tells whose clock is wrong when the two disagree. */
  previous_audit_at: time.optional(),
  /** Cloud Scheduler's name for that run. A retry of it has the same name. */
  delivery: text.optional(),
  lease: z.object({ holder: text, until: time }).optional(),
  /** Whom to tell when the matrix no longer loads: Slack's default channel, and the type of each entry of `notify`. */
  last_known: z.object({ channel: text.optional(), notify: z.record(text, text).optional() }).optional(),
  /** Acknowledgements of all that is, or will be, in some clusters or in a group. */
  acks: z.array(acknowledgement.extend({ clusters: texts.optional(), group: text.optional() })).optional(),
  /** One that is damaged, or of another version, counts as lost. */
  memory: memorySchema.optional().catch(undefined),
  /** By the id of what they are about. */
  open: z.record(text, alert),
  /** By key. */
  closed: z.record(text, closedAlert),
  /** By `DESTINATION|INCIDENT`. */
  receipts: z.record(text, receipt),
  slack: z.object({
    /** Messages that a newer one has replaced, until they have been edited to say so. */
    superseded: z.array(z.object({ message, at: time })),
    /** The waivers whose coming end was announced: their `until`, by a hash of the incident's key and that date. */
    expiry_notices: z.record(text, text),
  }),
});

export type Closing = z.infer<typeof closing>;
export type Acknowledgement = z.infer<typeof acknowledgement>;
export type AdvanceAck = NonNullable<Ledger['acks']>[number];
export type MessageRef = z.infer<typeof message>;
export type Alert = z.infer<typeof alert>;
export type Shown = z.infer<typeof shown>;
export type SlackMessage = z.infer<typeof slackMessage>;
export type Receipt = z.infer<typeof receipt>;
export type Ledger = z.infer<typeof ledger>;
export type Alerts = Pick<Ledger, 'open' | 'closed'>;

/** Each audit works out the fixes anew, and they would be a third of the file. */
function withoutFix(each: Alert): Alert {
  return 'fix' in each.about ? { ...each, about: { ...each.about, fix: undefined } } : each;
}

export function ledgerPieces(current: Ledger): Iterable<string> {
  const closed = mapValues(current.closed, (each) => (each.last ? { ...each, last: withoutFix(each.last) } : each));
  return jsonPieces({ ...current, open: mapValues(current.open, withoutFix), closed }, 2);
}

/** A ledger that the next run would refuse must not replace one that it can read. */
export function refuseUnreadable({ open, closed, ...rest }: Ledger): void {
  // Writing drops what is undefined. That can only mend a value, so it is tried only on one that fails as it is.
  const mistakeIn = (schema: z.ZodType, value: object): z.ZodError | undefined =>
    schema.safeParse(value).error && schema.safeParse(JSON.parse(JSON.stringify(value))).error;
  let mistake = mistakeIn(ledger, { ...rest, memory: undefined, open: {}, closed: {} });
  for (const each of Object.values(open)) mistake ??= mistakeIn(alert, withoutFix(each));
  for (const { last, ...each } of Object.values(closed))
    mistake ??= mistakeIn(closedAlert, { ...each, last: last && withoutFix(last) });
  if (mistake)
    throw new RunError(
      `The ledger was left as it is, since this run's ${mistake.issues[0]?.path.join('.')} could not be read back. Please report this as a bug in gke-parity.`,
    );
}

export function emptyLedger(): Ledger {
  return { version: LEDGER_VERSION, open: {}, closed: {}, receipts: {}, slack: { superseded: [], expiry_notices: {} } };
}

/** A damaged ledger is an error. If it were treated as empty, every open finding would be announced again. */
export function parseLedger(content: string, where: string): Ledger {
  const document = migratedLedger(parseJson(content));
  refuseNewer(document, LEDGER_VERSION, where);
  const { data } = ledger.safeParse(document);
  if (data) return data;
  throw new RunError(
    `${where} is damaged. Restore an earlier version, or delete it to have every open finding announced afresh.`,
  );
}

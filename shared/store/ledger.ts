// The ledger: which findings are open, and what Slack has been told about them.
import * as z from 'zod';
import { RunError } from '../base/errors.ts';
import { mapValues } from '../base/map-values.ts';
import { jsonPieces } from '../io/json-pieces.ts';
import { parseJson } from '../io/text-file.ts';
import type { Scope } from '../model/blind-spot.ts';
import { SEVERITIES } from '../model/fleet.ts';
import { shaped, storedFinding } from './stored-shapes.ts';
import { refuseNewer } from './versioned.ts';

/** Later releases have only added optional fields, so the first release can still read what they write. */
const VERSION = 1;

const time = z.iso.datetime();
const closing = z.enum(['fixed', 'waived', 'deleted', 'no longer audited', 'moved', 'below the threshold']);
/** Says more than `fixed`, for a finding whose own value never changed. */
const detail = z.enum(['matched by its peers', 'now allowed by the matrix']).optional();
const closed = z.object({ label: z.string(), how: closing, detail });
const acknowledgement = z.object({ until: time, reason: z.string() });
const message = z.object({ channel: z.string(), ts: z.string() });
const scope = z.record(z.string(), z.array(z.string()));

const tracked = z.object({
  finding: storedFinding,
  first_seen: time,
  /** How many runs in a row have found it. */
  runs: z.number(),
  /** `firing` in the code: it has lasted long enough to be announced. */
  ripe: z.boolean(),
  /** If it was closed and has come back, how it closed. */
  back_from: closing.optional(),
  /** For a blind spot, what it hides. */
  scope: shaped<Scope>(scope).optional(),
  /** The channel that `slack.routes` gives it. */
  routed_to: z.string().optional(),
  /** For a version in an upgrade, when the peers first differed. That may be before this cluster was the odd one. */
  differs_since: time.optional(),
  /** While its announcement waits: for what, and until when at the latest. */
  wait: z.object({ for: z.enum(['apply', 'operation', 'upgrade']), until: time }).optional(),
  /** Once it has stopped waiting, a sentence on how long it waited and why. */
  waited: z.string().optional(),
  /** It continues a finding that closed because the majority of the peers moved. */
  took_over: z.literal(true).optional(),
  ack: acknowledgement.optional(),
  /** Until Slack has been told of it: the severity at which it was logged for paging. */
  logged: z.enum(SEVERITIES).optional(),
  /** Which way of showing values the finding was written with. See alerts/earlier-release.ts. */
  spelling: z.number().optional(),
});

/** By finding id, what a message said about each finding. */
const notified = z.record(
  z.string(),
  z.object({
    label: z.string(),
    severity: z.enum(SEVERITIES),
    fingerprint: z.string(),
    first_seen: time,
    caused_by: z.string().optional(),
  }),
);

const incident = z.object({
  /** The channel that the matrix named when the message was posted. */
  route: z.string(),
  message,
  /** Set when that channel refused the message, so it went to the default channel. */
  diverted: z.boolean().optional(),
  /** A hash of what the message shows. It is empty while we do not know whether an edit arrived. */
  digest: z.string(),
  opened_at: time,
  /** When the incident last appeared in the channel itself. Replies that stay in the thread do not count. */
  announced_at: time,
  /** `notified` in the code. */
  told: notified,
  closed: z.record(z.string(), closed),
  /** Set while the message has a :zzz: reaction: when its effect ends, and when it was last looked for. */
  snooze: z.object({ until: time, checked_at: time }).optional(),
});

const ledger = z.object({
  version: z.literal(VERSION),
  name: z.string().optional(),
  /** The time of the last run that finished its audit. */
  audited_at: time.optional(),
  /** The time of the run before that one, which tells whose clock is wrong when the two disagree. */
  previous_audit_at: time.optional(),
  /** Cloud Scheduler's name for that run. A retry of it has the same name. */
  delivery: z.string().optional(),
  lease: z.object({ holder: z.string(), until: time }).optional(),
  default_channel: z.string().optional(),
  open: z.record(z.string(), tracked),
  /** `untold` (`unnotified` in the code) keeps a closed finding until Slack is told, so that each run can check it again. */
  closed: z.record(z.string(), z.object({ how: closing, detail, at: time, untold: tracked.optional() })),
  incidents: z.record(z.string(), incident),
  /** By incident, the contents of a message that was sent but may not have arrived. */
  unconfirmed: z.record(z.string(), notified),
  /** Messages that a newer one has replaced, until they have been edited to say so. */
  superseded: z.array(z.object({ message, at: time })),
  /** The waivers whose coming end was announced: their `until`, by a hash of the incident's key and that date. */
  expiry_notices: z.record(z.string(), z.string()).optional(),
});

export type Closed = z.infer<typeof closed>;
export type Acknowledgement = z.infer<typeof acknowledgement>;
export type MessageRef = z.infer<typeof message>;
export type Notified = z.infer<typeof notified>;

type StoredTracked = z.infer<typeof tracked>;
type StoredLedger = z.infer<typeof ledger>;

// Three fields have clearer names in the code than in the file, whose format is fixed.
export type Tracked = Omit<StoredTracked, 'ripe'> & { firing: boolean };
export type Incident = Omit<z.infer<typeof incident>, 'told'> & { notified: Notified };
export interface Ledger extends Omit<StoredLedger, 'open' | 'closed' | 'incidents'> {
  open: Record<string, Tracked>;
  closed: Record<string, Omit<Closed, 'label'> & { at: string; unnotified?: Tracked }>;
  incidents: Record<string, Incident>;
}

function fromStored(stored: StoredLedger): Ledger {
  const read = ({ ripe, ...rest }: StoredTracked): Tracked => ({ ...rest, firing: ripe });
  return {
    ...stored,
    open: mapValues(stored.open, read),
    closed: mapValues(stored.closed, ({ untold, ...rest }) => ({ ...rest, unnotified: untold && read(untold) })),
    incidents: mapValues(stored.incidents, ({ told, ...rest }) => ({ ...rest, notified: told })),
  };
}

export function ledgerPieces(current: Ledger): Iterable<string> {
  // Each audit works out the fixes anew, and they would be a third of the file.
  const write = ({ firing, ...rest }: Tracked): StoredTracked => ({
    ...rest,
    finding: { ...rest.finding, fix: undefined },
    ripe: firing,
  });
  const stored: StoredLedger = {
    ...current,
    open: mapValues(current.open, write),
    closed: mapValues(current.closed, ({ unnotified, ...rest }) => ({
      ...rest,
      untold: unnotified && write(unnotified),
    })),
    incidents: mapValues(current.incidents, ({ notified: told, ...rest }) => ({ ...rest, told })),
  };
  return jsonPieces(stored, 2);
}

export function emptyLedger(): Ledger {
  return { version: VERSION, open: {}, closed: {}, incidents: {}, unconfirmed: {}, superseded: [] };
}

/** A damaged ledger is an error. If it were treated as empty, every open finding would be announced again. */
export function parseLedger(text: string, where: string): Ledger {
  const document = parseJson(text);
  refuseNewer(document, VERSION, where);
  const { data } = ledger.safeParse(document);
  if (data) return fromStored(data);
  throw new RunError(
    `${where} is damaged. Restore an earlier version, or delete it to have every open finding announced afresh.`,
  );
}

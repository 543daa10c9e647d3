// Acknowledges a finding or an incident in the store, for the command and for the on-demand function.
import { acknowledged, alertsNamed } from '../alerts/acknowledge.ts';
import { labelOf } from '../alerts/alert.ts';
import { DAY, isoTime } from '../base/clock.ts';
import { UsageError } from '../base/errors.ts';
import type { Run } from '../io/run.ts';
import { durationOf, Invalid } from '../matrix/parts.ts';
import type { Matrix } from '../matrix/schema.ts';
import { readLedger, withLease } from '../store/lease.ts';
import type { Acknowledgement } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';

const MAX_DAYS = 90;
const MAX_REASON_LENGTH = 500;

export interface AckRequest {
  id: string;
  /** A duration, such as 12h. */
  for: string;
  reason: string;
}

export interface AckResult extends Acknowledgement {
  findings: { id: string; label: string }[];
}

function lengthOf(text: string): number {
  try {
    const length = durationOf(text);
    if (length > 0 && length <= MAX_DAYS * DAY) return length;
    throw new Invalid(`must be more than 0, and at most ${MAX_DAYS}d. To accept a finding for longer, add a waiver`);
  } catch (error) {
    throw error instanceof Invalid ? new UsageError(`\`for\` ${error.message}.`) : error;
  }
}

/** `matrix` is left out when there is none at hand. It serves only to refuse the store of another matrix. */
export async function acknowledge(
  run: Run,
  store: Store,
  matrix: Matrix | undefined,
  request: AckRequest,
): Promise<AckResult> {
  const ack = { until: isoTime(run.startedAt + lengthOf(request.for)), reason: request.reason.trim() };
  if (ack.reason === '' || ack.reason.length > MAX_REASON_LENGTH)
    throw new UsageError(`\`reason\` must say who is on it or why, in at most ${MAX_REASON_LENGTH} characters.`);
  // A wrong id is refused before taking the lease, which would write a ledger into a mistyped store.
  alertsNamed((await readLedger(run, store)).ledger, request.id);
  return withLease(run, store, matrix, async (leased) => {
    const alerts = alertsNamed(leased.ledger, request.id);
    leased.ledger = acknowledged(leased.ledger, alerts, ack);
    await leased.save();
    return { ...ack, findings: alerts.map(({ about }) => ({ id: about.id, label: labelOf(about) })) };
  });
}

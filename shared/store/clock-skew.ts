// What to do with a ledger that is dated after the run that reads it. Either of the two clocks may be the wrong one.
import { DAY, HOUR, isoTime, SECOND, systemClock } from '../base/clock.ts';
import { RunError } from '../base/errors.ts';
import { mapValues } from '../base/map-values.ts';
import type { Run } from '../io/run.ts';
import type { Alert, Ledger, SlackMessage } from './ledger.ts';

const ORDINARY_SKEW = 30 * SECOND;

/** The system's clock is trusted over the ledger. A time from --now is trusted only if the last run alone contradicts it. */
function isLedgerWrong({ previous_audit_at }: Ledger, run: Run, lead: number): boolean {
  if (run.clock === systemClock) return lead > HOUR;
  return lead > DAY && (previous_audit_at === undefined || Date.parse(previous_audit_at) <= run.startedAt);
}

/** The same ledger, with every time that is still to come set to now. Nothing that it knows is lost. */
function rewound(ledger: Ledger, now: string): Ledger {
  const past = (time: string): string => (Date.parse(time) > Date.parse(now) ? now : time);
  const alert = (each: Alert): Alert => ({
    ...each,
    first_seen: past(each.first_seen),
    differs_since: each.differs_since && past(each.differs_since),
  });
  const message = (each: SlackMessage): SlackMessage => ({
    ...each,
    opened_at: past(each.opened_at),
    announced_at: past(each.announced_at),
    snooze: each.snooze && past(each.snooze.checked_at) !== now ? each.snooze : undefined,
  });
  const superseded = ledger.slack.superseded.map((entry) => ({ ...entry, at: past(entry.at) }));
  return {
    ...ledger,
    audited_at: now,
    previous_audit_at: undefined,
    open: mapValues(ledger.open, alert),
    closed: mapValues(ledger.closed, (entry) => ({
      ...entry,
      at: past(entry.at),
      last: entry.last && alert(entry.last),
    })),
    receipts: mapValues(ledger.receipts, (receipt) => ({ ...receipt, slack: receipt.slack && message(receipt.slack) })),
    slack: { ...ledger.slack, superseded },
  };
}

/** Returns the ledger, repaired if the run that wrote it had a clock far ahead. Throws if this run seems to be behind. */
export function inStepWithClock(ledger: Ledger, run: Run): Ledger {
  const lead = ledger.audited_at === undefined ? 0 : Date.parse(ledger.audited_at) - run.startedAt;
  if (lead <= ORDINARY_SKEW) return ledger;
  const now = isoTime(run.startedAt);
  const problem = `The ledger is from ${ledger.audited_at}, which is ahead of this run's time, ${now}.`;
  if (!isLedgerWrong(ledger, run, lead))
    throw new RunError(
      `${problem} Check the clock and --now. A run without --now repairs a ledger that is over an hour ahead.`,
    );
  run.log('WARNING', 'ledger-rewound', `${problem} Its times are set back, and all that it records is kept.`);
  return rewound(ledger, now);
}

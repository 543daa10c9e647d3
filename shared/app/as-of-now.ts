// A stored report tells of its own run. The ledger has the acknowledgements of this moment, and how later runs went.
import { labelOf } from '../alerts/alert.ts';
import { NO_AUDIT, topicOf } from '../alerts/incidents.ts';
import { withHistory } from '../alerts/observe.ts';
import { isoTime } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { timeText } from '../base/time-text.ts';
import { LOOK_UP_SHARE, type Run, withShare } from '../io/run.ts';
import { lengthText } from '../report/html/age.ts';
import { overdueAfter } from '../report/overdue.ts';
import type { Presentable } from '../report/presentable.ts';
import type { Report } from '../report/report.ts';
import { readLedger } from '../store/lease.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';

function whyOutOfDate({ startedAt, endsAt }: Run, { report, past }: Presentable, ledger?: Ledger): string | undefined {
  const failure = Object.values(ledger?.open ?? {}).find(({ about }) => NO_AUDIT.includes(topicOf(about)));
  if (failure) return `The runs since have failed: ${labelOf(failure.about)}.`;
  if (!ledger) return 'The ledger cannot be read, so the runs since may have failed.';
  // A run writes the ledger first, and has until its deadline to store its report.
  const { audited_at: last = report.audited_at } = ledger;
  if (last > report.audited_at && startedAt - Date.parse(last) > endsAt - startedAt)
    return 'A later run could not store its report.';
  const schedule = past?.interval === undefined ? '' : ` They ran every ${lengthText(past.interval)}.`;
  const isOverdue = startedAt - Date.parse(report.audited_at) > overdueAfter(past);
  return isOverdue ? `Audits seem to have stopped.${schedule}` : undefined;
}

export async function asOfNow(run: Run, store: Store, stored: Presentable): Promise<Report> {
  const { report } = stored;
  const now = isoTime(run.startedAt);
  const { ledger } = await readLedger(withShare(run, LOOK_UP_SHARE), store).catch((error: unknown) => {
    run.log('WARNING', 'ledger-unread', `Acknowledgements since the last audit are not shown. ${messageOf(error)}`);
    return { ledger: undefined };
  });
  const current = ledger ? withHistory({ ...report, audited_at: now }, ledger) : report;
  const findings = report.findings.map((finding, at) => {
    const ack = current.findings[at]?.acknowledged;
    return { ...finding, acknowledged: ack && ack.until > now ? ack : undefined };
  });
  const why = whyOutOfDate(run, stored, ledger);
  const age = `${timeText(report.audited_at)}, ${lengthText(Math.max(0, run.startedAt - Date.parse(report.audited_at)))} ago`;
  const out_of_date = why && `This report is from ${age}. ${why} Check the scheduled function's log.`;
  return { ...report, out_of_date, findings, acks: current.acks?.filter(({ until }) => until > now) };
}

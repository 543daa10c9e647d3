// A stored report has the acknowledgements of its own run. The ledger has those of this moment.
import { withHistory } from '../alerts/observe.ts';
import { isoTime } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { LOOK_UP_SHARE, type Run, withShare } from '../io/run.ts';
import type { Finding } from '../model/finding.ts';
import type { Report } from '../report/report.ts';
import { readLedger } from '../store/lease.ts';
import type { Store } from '../store/store.ts';

export async function withCurrentAcks(run: Run, store: Store, report: Report): Promise<Report> {
  const now = isoTime(run.startedAt);
  let current: Finding[] = report.findings;
  try {
    const { ledger } = await readLedger(withShare(run, LOOK_UP_SHARE), store);
    current = withHistory({ ...report, audited_at: now }, ledger).findings;
  } catch (error) {
    run.log('WARNING', 'ledger-unread', `Acknowledgements since the last audit are not shown. ${messageOf(error)}`);
  }
  const findings = report.findings.map((finding, at) => {
    const ack = current[at]?.acknowledged;
    return { ...finding, acknowledged: ack && ack.until > now ? ack : undefined };
  });
  return { ...report, findings };
}

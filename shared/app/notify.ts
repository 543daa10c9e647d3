// Audits that use the ledger: one that stores its result and notifies Slack, a dry run of it, and a read-only one.
import { decide, type IncidentUpdate } from '../alerts/decide.ts';
import { deliver } from '../alerts/deliver.ts';
import { expiryNotices } from '../alerts/expiring-waivers.ts';
import { observe, observeBrokenMatrix, observeOverLimit, withHistory } from '../alerts/observe.ts';
import { preview } from '../alerts/preview.ts';
import { type Messenger, slack } from '../alerts/slack.ts';
import { noteSnoozes } from '../alerts/snooze.ts';
import { messageOf, RunError } from '../base/errors.ts';
import { withAuthors } from '../history/authors.ts';
import { LATEST_PAGE, saveRun } from '../history/history.ts';
import { OverLimit } from '../io/audit-size.ts';
import { type Run, withShare } from '../io/run.ts';
import type { MatrixError } from '../matrix/parse.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Finding } from '../model/finding.ts';
import { projectOf } from '../model/ids.ts';
import { checkLedger, type LeasedLedger, readLedger, withGrace, withLease } from '../store/lease.ts';
import { emptyLedger, type Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { type Auditor, LOOK_UP_SHARE } from './auditor.ts';
import type { Audit } from './audit.ts';

export interface NotifyOptions {
  store: Store;
  /** Without one, the run is stored and nothing is sent. */
  messenger?: Messenger;
  /** Cloud Scheduler's name for this run. */
  delivery?: string;
}

export interface NotifyOutcome {
  result: Audit;
  /** What was not stored or not delivered. */
  failures: RunError[];
}

function projectsWithOpenFindings({ open }: Ledger): string[] {
  const clusters = Object.values(open).flatMap(({ finding }) => (finding.severity !== 'info' && finding.cluster) || []);
  return [...new Set(clusters.map(projectOf))];
}

/** Reactions are looked up only where a reminder is due. One that is found changes what there is to send. */
async function updatesFor(run: Run, messenger: Messenger, ledger: Ledger, matrix?: Matrix): Promise<IncidentUpdate[]> {
  const updates = decide(ledger, matrix, run.startedAt);
  const reminded = updates.flatMap(({ before, news }) => (before && news?.reminder.length ? before : []));
  if (reminded.length === 0) return updates;
  await noteSnoozes(withShare(run, LOOK_UP_SHARE), messenger, reminded);
  return decide(ledger, matrix, run.startedAt);
}

async function auditAndObserve(
  run: Run,
  auditor: Auditor,
  ledger: Ledger,
  delivery?: string,
): Promise<[Audit, Ledger]> {
  const result = await auditor.audit(projectsWithOpenFindings(ledger));
  const { report, checked } = result;
  const next = observe(ledger, { report, matrix: auditor.matrix, checked }, { now: run.startedAt, delivery });
  const isByHand = ({ against, kind }: Finding): boolean =>
    against.includes('state') && ['divergence', 'missing', 'unmanaged'].includes(kind);
  const isNew = ({ id, live }: Finding): boolean =>
    JSON.stringify(ledger.open[id]?.finding.live) !== JSON.stringify(live);
  const lastRun = ledger.audited_at === undefined ? undefined : Date.parse(ledger.audited_at);
  for (const [id, change] of (await auditor.whoChanged?.(report.findings.filter(isByHand).filter(isNew), lastRun)) ??
    []) {
    const tracked = next.open[id];
    if (tracked) tracked.finding.changed_by = change;
  }
  return [result, next];
}

async function auditAndAnnounce(
  run: Run,
  auditor: Auditor,
  { store, messenger, delivery }: NotifyOptions,
  leased: LeasedLedger,
): Promise<NotifyOutcome> {
  const { matrix } = auditor;
  const [audited, ledger] = await auditAndObserve(run, auditor, leased.ledger, delivery);
  leased.ledger = ledger;
  const context = { now: run.startedAt, name: matrix.name, reportUrl: store.link(LATEST_PAGE) };
  const updates = messenger ? await updatesFor(run, messenger, ledger, matrix) : [];
  const notices = expiryNotices(ledger, matrix, audited.checked, run.startedAt);
  const delivered =
    messenger && updates.length + notices.length + ledger.superseded.length > 0
      ? deliver({ run, messenger, leased, context }, updates, notices)
      : leased.saveAndRelease().then(() => []);
  const failures = await delivered.catch((error: unknown) => {
    if (error instanceof RunError) return [error];
    throw error;
  });
  return { result: { ...audited, report: withHistory(audited.report, ledger) }, failures };
}

/** Tells Slack that the audit was given up, and why. The caller reports the error either way. */
async function announceOverLimit(
  whole: Run,
  matrix: Matrix,
  error: OverLimit,
  { messenger, delivery }: NotifyOptions,
  leased: LeasedLedger,
): Promise<void> {
  if (!messenger) return;
  const run = withGrace(whole);
  leased.ledger = observeOverLimit(leased.ledger, matrix, error, { now: run.startedAt, delivery });
  const context = { now: run.startedAt, name: matrix.name };
  const updates = await updatesFor(run, messenger, leased.ledger);
  const [failure] = await deliver({ run, messenger, leased, context }, updates).catch((each: unknown) => [each]);
  if (failure)
    run.log('WARNING', 'over-limit-unannounced', `Slack was not told that the audit stopped. ${messageOf(failure)}`);
}

/** Audits under the lease, and sends the alerts. The delivery guarantee rests on this part alone. */
export function auditAndAlert(run: Run, auditor: Auditor, options: NotifyOptions): Promise<NotifyOutcome> {
  return withLease(run, options.store, auditor.matrix, (leased) =>
    auditAndAnnounce(run, auditor, options, leased).catch(async (error: unknown) => {
      if (error instanceof OverLimit) await announceOverLimit(run, auditor.matrix, error, options, leased);
      throw error;
    }),
  );
}

/** Audits, sends the alerts and stores the result. It throws only if it could not audit. */
export async function auditAndNotify(run: Run, auditor: Auditor, options: NotifyOptions): Promise<NotifyOutcome> {
  const { result, failures } = await auditAndAlert(run, auditor, options);
  // The alerts are out and the lease is given back, so nothing that goes wrong from here on can hold up either.
  const unstored = await saveRun(run, options.store, result, {
    snapshot: result.checked.snapshot,
    withAuthors: (changes, lastRun) =>
      withAuthors(changes, result.report.findings, lastRun, auditor.whoChanged?.bind(auditor)),
  });
  return { result, failures: [...failures, ...unstored] };
}

/** Audits, and shows what `auditAndNotify` would send. It reads the ledger and writes nothing. */
export async function dryRun(run: Run, auditor: Auditor, store?: Store): Promise<{ result: Audit; wouldSend: string }> {
  const { matrix } = auditor;
  const ledger = store ? checkLedger((await readLedger(run, store)).ledger, run, store, matrix) : emptyLedger();
  const [audited, next] = await auditAndObserve(run, auditor, ledger);
  const now = run.startedAt;
  const wouldSend = preview(decide(next, matrix, now), expiryNotices(next, matrix, audited.checked, now), {
    now,
    name: matrix.name,
  });
  return { result: store ? { ...audited, report: withHistory(audited.report, next) } : audited, wouldSend };
}

/** Audits and writes nothing. Findings get their history from the ledger, if it can be read. */
export async function auditReadOnly(run: Run, auditor: Auditor, store?: Store): Promise<Audit> {
  const readHistory = async (from: Store): Promise<Ledger | undefined> => {
    try {
      const { ledger } = await readLedger(withShare(run, LOOK_UP_SHARE), from);
      return (ledger.name ?? auditor.matrix.name) === auditor.matrix.name ? ledger : undefined;
    } catch (error) {
      run.log('WARNING', 'ledger-unread', `Findings will lack first_seen. ${messageOf(error)}`);
      return undefined;
    }
  };
  const reading = store && readHistory(store);
  const known = auditor.followsMatrixStates ? await reading : undefined;
  const [result, ledger] = await Promise.all([auditor.audit(known && projectsWithOpenFindings(known)), reading]);
  return ledger ? { ...result, report: withHistory(result.report, ledger) } : result;
}

/** Tells the last known channel that nothing is being audited. The caller reports the matrix's error either way. */
export async function announceBrokenMatrix(
  run: Run,
  error: MatrixError,
  { store, delivery }: Omit<NotifyOptions, 'messenger'>,
): Promise<void> {
  try {
    const [failure] = await withLease(run, store, undefined, async (leased) => {
      leased.ledger = observeBrokenMatrix(leased.ledger, error, { now: run.startedAt, delivery });
      const context = { now: run.startedAt, name: leased.ledger.name };
      return deliver({ run, messenger: slack, leased, context }, await updatesFor(run, slack, leased.ledger));
    });
    if (failure) throw failure;
  } catch (failure) {
    run.log(
      'WARNING',
      'broken-matrix-unannounced',
      `Slack was not told that the matrix is broken. ${messageOf(failure)}`,
    );
  }
}

// Audits that use the ledger: one that stores its result and sends alerts, a dry run of it, and a read-only one.
import { resolve } from 'node:path';
import { findingOf, findingsIn } from '../alerts/alert.ts';
import { deliver, preview } from '../alerts/deliver.ts';
import { entriesOf, mistakeInSecret, requireSecrets } from '../alerts/destinations/index.ts';
import { NO_AUDIT } from '../alerts/incidents.ts';
import { observe, observeNoAudit, withHistory } from '../alerts/observe.ts';
import { messageOf, RunError } from '../base/errors.ts';
import { withAuthors } from '../history/authors.ts';
import { LATEST_PAGE, saveRun } from '../history/history.ts';
import { isRemote } from '../io/addresses.ts';
import { OverLimit } from '../io/audit-size.ts';
import { LOOK_UP_SHARE, type Run, withShare } from '../io/run.ts';
import type { MatrixError } from '../matrix/parse.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Finding } from '../model/finding.ts';
import { projectOf, stableId } from '../model/ids.ts';
import type { Problem } from '../model/problem.ts';
import { checkLedger, type LeasedLedger, readLedger, type Turn, withGrace, withLease } from '../store/lease.ts';
import { emptyLedger, type Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import type { Auditor } from './auditor.ts';
import type { Audit } from './audit.ts';
import { destinationsOf, forgetOthers, lastKnownRoutes, NETWORK, type Transports } from './destinations.ts';
import { recall } from './recall.ts';

export interface NotifyOptions {
  store: Store;
  /** Without them, the run is stored and nothing is sent. */
  transports?: Transports;
  /** Cloud Scheduler's name for this run. */
  delivery?: string;
}

export interface NotifyOutcome {
  result: Audit;
  /** What was not stored or not delivered. */
  failures: RunError[];
}

function originOf({ location }: Store): string {
  return isRemote(location) ? location : resolve(location);
}

function projectsWithOpenFindings({ open }: Ledger): string[] {
  const clusters = findingsIn(Object.values(open)).flatMap(
    ({ severity, cluster }) => (severity !== 'info' && cluster) || [],
  );
  return [...new Set(clusters.map(projectOf))];
}

async function auditAndObserve(
  run: Run,
  auditor: Auditor,
  ledger: Ledger,
  store?: Store,
  delivery?: string,
): Promise<[Audit, Ledger]> {
  const result = await auditor.audit(
    projectsWithOpenFindings(ledger),
    store && recall(run, store, auditor.matrix, ledger),
  );
  const next = observe(ledger, result, auditor.matrix, { now: run.startedAt, delivery });
  const isByHand = ({ against, kind }: Finding): boolean =>
    against.includes('state') && ['divergence', 'missing', 'unmanaged'].includes(kind);
  const isNew = ({ id, live }: Finding): boolean =>
    JSON.stringify(findingOf(ledger.open[id])?.live) !== JSON.stringify(live);
  const lastRun = ledger.audited_at === undefined ? undefined : Date.parse(ledger.audited_at);
  const authors = await auditor.whoChanged?.(result.report.findings.filter(isByHand).filter(isNew), lastRun);
  for (const [id, changed_by] of authors ?? []) {
    const [alert, finding] = [next.open[id], findingOf(next.open[id])];
    if (alert && finding) alert.about = { ...finding, changed_by };
  }
  return [result, next];
}

async function auditAndAnnounce(
  run: Run,
  auditor: Auditor,
  { store, transports, delivery }: NotifyOptions,
  leased: LeasedLedger,
): Promise<NotifyOutcome> {
  const { matrix } = auditor;
  const [audited, ledger] = await auditAndObserve(run, auditor, leased.ledger, store, delivery);
  leased.ledger = ledger;
  const failures: RunError[] = [];
  if (transports) {
    const dispatch = { run, routes: matrix, leased, origin: originOf(store), reportUrl: store.link(LATEST_PAGE) };
    const destinations = destinationsOf(dispatch, transports, { matrix, checked: audited.checked });
    forgetOthers(dispatch, destinations);
    failures.push(...(await deliver(dispatch, destinations)));
  }
  await leased.saveAndRelease().catch((error: unknown) => {
    if (!(error instanceof RunError)) throw error;
    failures.push(error);
  });
  return { result: { ...audited, report: withHistory(audited.report, ledger) }, failures };
}

/** Tells every destination that nothing is being audited, and why. The caller reports the problem either way. */
async function announceNoAudit(
  run: Run,
  { store, transports, delivery }: NotifyOptions,
  leased: LeasedLedger,
  problem: Omit<Problem, 'id' | 'severity'>,
  matrix?: Matrix,
): Promise<void> {
  if (!transports) return;
  const about: Problem = { id: stableId(problem.kind), severity: 'critical', ...problem };
  leased.ledger = observeNoAudit(leased.ledger, about, matrix, { now: run.startedAt, delivery });
  const dispatch = { run, routes: lastKnownRoutes(leased.ledger), leased, origin: originOf(store) };
  const lacking = entriesOf(dispatch.routes).filter((entry) => mistakeInSecret(entry, run.settings));
  const reachable = destinationsOf(dispatch, transports).filter(
    ({ name }) => !lacking.some((entry) => entry.name === name),
  );
  const [failure] = await deliver(dispatch, reachable, NO_AUDIT);
  if (failure) throw failure;
}

function unannounced(run: Run, kind: Problem['kind']): (failure: unknown) => void {
  return (failure) =>
    run.log(
      'WARNING',
      `${kind}-unannounced`,
      `Not everyone was told that nothing is being audited. ${messageOf(failure)}`,
    );
}

/** Audits under the lease, and sends the alerts. The delivery guarantee rests on this part alone. */
export function auditAndAlert(
  run: Run,
  auditor: Auditor,
  options: NotifyOptions,
): Promise<NotifyOutcome & { turn: Turn }> {
  return withLease(run, options.store, auditor.matrix, async (leased) => {
    try {
      return { ...(await auditAndAnnounce(run, auditor, options, leased)), turn: leased.turn() };
    } catch (error) {
      if (!(error instanceof OverLimit)) throw error;
      const problem = { kind: 'over-limit', message: error.reason, advice: error.advice } as const;
      await announceNoAudit(withGrace(run), options, leased, problem, auditor.matrix).catch(
        unannounced(run, problem.kind),
      );
      throw error;
    }
  });
}

/** Audits, sends the alerts and stores the result. It throws only if it could not audit. */
export async function auditAndNotify(run: Run, auditor: Auditor, options: NotifyOptions): Promise<NotifyOutcome> {
  if (options.transports) requireSecrets(auditor.matrix, run.settings);
  const { result, failures, turn } = await auditAndAlert(run, auditor, options);
  // The alerts are out and the lease is given back, so nothing that goes wrong from here on can hold up either.
  const unstored = await saveRun(run, options.store, result, {
    snapshot: result.checked.snapshot,
    memory: result.memory,
    withheld: result.withheld,
    ...turn,
    withAuthors: (changes, lastRun) =>
      withAuthors(changes, result.report.findings, lastRun, auditor.whoChanged?.bind(auditor)),
  });
  return { result, failures: [...failures, ...unstored] };
}

/** Audits, and shows what `auditAndNotify` would send. It reads the ledger and writes nothing. */
export async function dryRun(run: Run, auditor: Auditor, store?: Store): Promise<{ result: Audit; wouldSend: string }> {
  const { matrix } = auditor;
  const before = store ? checkLedger((await readLedger(run, store)).ledger, run, store, matrix) : emptyLedger();
  const [audited, ledger] = await auditAndObserve(run, auditor, before, store);
  const dispatch = {
    run,
    routes: matrix,
    leased: { ledger, save: () => Promise.resolve() },
    origin: store ? originOf(store) : '',
  };
  const wouldSend = preview(dispatch, destinationsOf(dispatch, NETWORK, { matrix, checked: audited.checked }));
  return { result: store ? { ...audited, report: withHistory(audited.report, ledger) } : audited, wouldSend };
}

/** Audits and writes nothing. Findings get their history from the ledger, if it can be read. */
export async function auditReadOnly(run: Run, auditor: Auditor, store?: Store): Promise<Audit> {
  const readHistory = async (from: Store): Promise<Ledger | undefined> => {
    try {
      const { ledger } = await readLedger(withShare(run, LOOK_UP_SHARE), from);
      return (ledger.name ?? auditor.matrix.name) === auditor.matrix.name ? ledger : undefined;
    } catch (error) {
      run.log(
        'WARNING',
        'ledger-unread',
        `Findings will lack first_seen, and the majority will decide who differs. ${messageOf(error)}`,
      );
      return undefined;
    }
  };
  const reading = store && readHistory(store);
  const known = auditor.followsMatrixStates ? await reading : undefined;
  const recalling = reading?.then((each) => (each && store ? recall(run, store, auditor.matrix, each) : {}));
  const [result, ledger] = await Promise.all([
    auditor.audit(known && projectsWithOpenFindings(known), recalling),
    reading,
  ]);
  return ledger ? { ...result, report: withHistory(result.report, ledger) } : result;
}

export function announceBrokenMatrix(
  run: Run,
  { message, passing }: MatrixError,
  options: NotifyOptions,
): Promise<void> {
  const advice = 'Nothing is audited until it loads. `gke-parity validate` lists what is wrong.';
  const problem = { kind: 'broken-matrix', message, advice, mayPass: passing } as const;
  return withLease(run, options.store, undefined, (leased) => announceNoAudit(run, options, leased, problem)).catch(
    unannounced(run, problem.kind),
  );
}

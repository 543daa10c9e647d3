import { extname } from 'node:path';
import { type Auditor, auditorFor, withNarrowingChecked } from '../shared/app/auditor.ts';
import type { Audit, Sources } from '../shared/app/audit.ts';
import { NETWORK, whyMute } from '../shared/app/destinations.ts';
import {
  announceBrokenMatrix,
  auditAndNotify,
  auditReadOnly,
  dryRun,
  type NotifyOutcome,
} from '../shared/app/notify.ts';
import { RunError, UsageError } from '../shared/base/errors.ts';
import { counted } from '../shared/base/text.ts';
import { OverLimit } from '../shared/io/audit-size.ts';
import type { Run } from '../shared/io/run.ts';
import { MatrixError } from '../shared/matrix/parse.ts';
import type { Severity } from '../shared/model/fleet.ts';
import { narrowed } from '../shared/report/narrow.ts';
import { type Format, render } from '../shared/report/render.ts';
import { failsOn, verdict } from '../shared/report/report.ts';
import type { Narrowing } from '../shared/report/selection.ts';
import { openStore, type Store } from '../shared/store/store.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, formatFor, matrixFor, runFor, sourcesFor } from './options.ts';
import { aside, emit, note, wantsColour } from './terminal.ts';

export interface AuditOptions extends FleetOptions, Narrowing {
  format?: Format | 'diff' | 'sarif';
  output?: string;
  failOn: Severity | 'never';
  notify?: boolean;
  dryRun?: boolean;
  store?: string;
}

function checkNotifying(run: Run, { matrix }: Auditor, store?: Store): void {
  if (!store) throw new UsageError('--notify needs --store or GKE_PARITY_STORE, to remember what it has said.');
  const lacking = whyMute(matrix, run.settings);
  if (lacking) throw new UsageError(`--notify needs ${lacking}. To see what would be sent, add --dry-run.`);
}

async function perform(
  run: Run,
  auditor: Auditor,
  options: AuditOptions,
  store?: Store,
): Promise<NotifyOutcome & { wouldSend?: string }> {
  const { notify, plan } = options;
  if (options.dryRun) return { ...(await dryRun(run, auditor, store)), failures: [] };
  if (notify) checkNotifying(run, auditor, store);
  // A store that is only in the environment is read and not written: it may be the deployed one.
  if (store && (notify || options.store))
    return auditAndNotify(run, auditor, { store, transports: notify ? NETWORK : undefined });
  return { result: await auditReadOnly(run, auditor, plan ? undefined : store), failures: [] };
}

function exitStatus({ report }: Audit, failures: RunError[], { failOn }: AuditOptions): number {
  if (report.status === 'incomplete' || failures.length > 0) return EXIT.incomplete;
  return failOn !== 'never' && failsOn(report, failOn) ? EXIT.findings : EXIT.clean;
}

const CODE_FORMATS: Record<string, 'diff' | 'sarif'> = { '.diff': 'diff', '.patch': 'diff', '.sarif': 'sarif' };

async function rendered(result: Audit, { format, output }: AuditOptions): Promise<string> {
  const chosen = formatFor({
    format: format ?? (result.code && CODE_FORMATS[extname(output ?? '').toLowerCase()]),
    output,
  });
  if (chosen === 'sarif') return (await import('../shared/report/sarif.ts')).renderSarif(result);
  if (chosen !== 'diff') return render(result, chosen, !output && wantsColour());
  const { findings } = result.report;
  const left = findings.filter(({ severity, fix }) => severity !== 'info' && !fix?.code?.patch).length;
  if (!output) note(verdict(result.report));
  if (left > 0) note(`There is no safe patch for ${counted(left, 'finding')}. The other formats say where to edit.`);
  return (await import('../shared/report/diff.ts')).renderDiff(result);
}

/** `made` has the plans of `gke-parity plan`. */
export async function audited(options: AuditOptions, made?: Sources): Promise<number> {
  if ((options.format === 'diff' || options.format === 'sarif') && options.code === undefined)
    throw new UsageError(`--format ${options.format} needs --plan and --code, or use \`gke-parity plan\`.`);
  if (options.dryRun && !options.notify) throw new UsageError('--dry-run goes with --notify.');
  const run = runFor(options);
  const location = options.store ?? run.settings.store;
  const store = location === undefined ? undefined : openStore(location);
  const loaded = await matrixFor(run, options).catch(async (error: unknown) => {
    if (error instanceof MatrixError && store && options.notify && !options.dryRun)
      await announceBrokenMatrix(run, error, { store, transports: NETWORK });
    throw error;
  });
  const auditor = withNarrowingChecked(auditorFor(run, loaded, { ...sourcesFor(loaded, options), ...made }), options);
  const {
    result: whole,
    failures,
    wouldSend,
  } = await perform(run, auditor, options, store).catch(async (error: unknown) => {
    if (!(error instanceof RunError) || error instanceof OverLimit) throw error;
    // Without the ledger nothing can be sent, but the report is still worth having.
    return {
      result: await auditReadOnly(run, auditor, options.plan ? undefined : store),
      failures: [error],
      wouldSend: undefined,
    };
  });
  const result = narrowed(whole, options);

  await emit(await rendered(result, options), options.output);
  if (options.output) note(`${verdict(result.report)} The report is in ${options.output}.`);
  if (wouldSend) aside(`\n${wouldSend}`);
  for (const message of new Set(failures.map((failure) => failure.message))) note(message);
  return exitStatus(result, failures, options);
}

export const auditCommand = (options: AuditOptions): Promise<number> => audited(options);

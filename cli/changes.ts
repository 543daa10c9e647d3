import { type ChangeQuery, changesBetween, changesInStore, limitOf } from '../shared/app/changes.ts';
import { UsageError } from '../shared/base/errors.ts';
import type { ChangeLog } from '../shared/model/change.ts';
import { renderChanges } from '../shared/report/changes.ts';
import { NO_MATRIX } from '../shared/sources/matrix-file.ts';
import { openStore } from '../shared/store/store.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, matrixFor, runFor } from './options.ts';
import { tableFormat, type TableOptions } from './table-format.ts';
import { emit, note } from './terminal.ts';

interface ChangesOptions extends FleetOptions, Omit<ChangeQuery, 'limit'>, TableOptions {
  limit?: string;
  store?: string;
}

async function logFor(options: ChangesOptions, earlier?: string, later?: string): Promise<ChangeLog> {
  const run = runFor(options);
  const query = { ...options, limit: options.limit === undefined ? undefined : limitOf(options.limit) };
  if (earlier !== undefined) {
    if (!earlier || !later) throw new UsageError('Give two snapshots, the older one first, or none to ask the store.');
    if (options.store !== undefined) throw new UsageError('Give two snapshots or --store, not both.');
    // The matrix only says what a group or a short name stands for.
    const isNarrowed = options.group !== undefined || options.cluster !== undefined;
    return changesBetween(run, isNarrowed ? await matrixFor(run, options) : NO_MATRIX, [earlier, later], query);
  }
  const location = options.store ?? run.settings.store;
  if (!location) throw new UsageError('Give --store or GKE_PARITY_STORE, or two snapshots to compare.');
  return changesInStore(run, openStore(location), query);
}

export async function changesCommand(options: ChangesOptions, ...files: string[]): Promise<number> {
  const log = await logFor(options, ...files);
  await emit(renderChanges(log, tableFormat(options)), options.output);
  for (const caveat of log.caveats) note(caveat);
  return EXIT.clean;
}

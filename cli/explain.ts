import { auditorFor } from '../shared/app/auditor.ts';
import type { Audit } from '../shared/app/audit.ts';
import { explain } from '../shared/app/explain.ts';
import { auditReadOnly } from '../shared/app/notify.ts';
import type { Run } from '../shared/io/run.ts';
import { renderExplanation } from '../shared/report/explanation.ts';
import type { LoadedMatrix } from '../shared/sources/matrix-file.ts';
import { openStore, type Store } from '../shared/store/store.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, formatFor, matrixFor, runFor, sourcesFor } from './options.ts';
import { emit, wantsColour } from './terminal.ts';

interface ExplainOptions extends FleetOptions {
  format?: 'text' | 'json';
  output?: string;
  store?: string;
}

function storeFor(run: Run, { store = run.settings.store, plan }: ExplainOptions): Store | undefined {
  return store === undefined || plan ? undefined : openStore(store);
}

/** Writes nothing. */
export function auditWithStore(run: Run, loaded: LoadedMatrix, options: ExplainOptions): Promise<Audit> {
  return auditReadOnly(run, auditorFor(run, loaded, sourcesFor(loaded, options)), storeFor(run, options));
}

export async function explainCommand(options: ExplainOptions, id: string): Promise<number> {
  const run = runFor(options);
  const loaded = await matrixFor(run, options);
  const explanation = await explain(
    run,
    loaded,
    await auditWithStore(run, loaded, options),
    id,
    storeFor(run, options),
  );
  const text =
    formatFor(options) === 'json'
      ? `${JSON.stringify(explanation, null, 2)}\n`
      : renderExplanation(explanation, !options.output && wantsColour());
  await emit(text, options.output);
  return EXIT.clean;
}

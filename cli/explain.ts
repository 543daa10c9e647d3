import { auditorFor } from '../shared/app/auditor.ts';
import { explain } from '../shared/app/explain.ts';
import { auditReadOnly } from '../shared/app/notify.ts';
import { UsageError } from '../shared/base/errors.ts';
import { renderExplanation } from '../shared/report/explanation.ts';
import { openStore } from '../shared/store/store.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, formatFor, matrixFor, runFor, sourcesFor } from './options.ts';
import { emit, wantsColour } from './terminal.ts';

interface ExplainOptions extends FleetOptions {
  format?: 'text' | 'json';
  output?: string;
  store?: string;
}

export async function explainCommand(options: ExplainOptions, id: string): Promise<number> {
  // The text report shows an id in brackets, and they are easily copied with it.
  const start = id.replace(/[[\]\s]/g, '').toLowerCase();
  if (start === '') throw new UsageError("explain needs the start of a finding's id.");
  const run = runFor(options);
  const location = options.store ?? run.settings.store;
  const store = location === undefined || options.plan ? undefined : openStore(location);
  const loaded = await matrixFor(run, options);
  const result = await auditReadOnly(run, auditorFor(run, loaded, sourcesFor(loaded, options)), store);
  const explanation = await explain(run, loaded, result, start, store);
  const text =
    formatFor(options) === 'json'
      ? `${JSON.stringify(explanation, null, 2)}\n`
      : renderExplanation(explanation, !options.output && wantsColour());
  await emit(text, options.output);
  return EXIT.clean;
}

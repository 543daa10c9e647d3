import { acknowledge } from '../shared/app/ack.ts';
import { UsageError } from '../shared/base/errors.ts';
import { counted, inert } from '../shared/base/text.ts';
import { timeText } from '../shared/base/time-text.ts';
import { NO_MATRIX } from '../shared/sources/matrix-file.ts';
import { openStore } from '../shared/store/store.ts';
import { EXIT } from './exit.ts';
import { matrixFor, runFor } from './options.ts';
import { emit } from './terminal.ts';

export interface AckOptions {
  for: string;
  reason: string;
  matrix?: string;
  store?: string;
  now?: string;
}

export async function ackCommand(options: AckOptions, id = ''): Promise<number> {
  const run = runFor(options);
  const location = options.store ?? run.settings.store;
  if (location === undefined) throw new UsageError('ack needs --store or GKE_PARITY_STORE, where the ledger is.');
  const loaded = await matrixFor(run, options);
  const matrix = loaded === NO_MATRIX ? undefined : loaded.matrix;
  const { findings, until } = await acknowledge(run, openStore(location), matrix, { ...options, id });
  const lines = [
    `Acknowledged ${counted(findings.length, 'finding')} until ${timeText(until)}, or until the value changes:`,
    ...findings.map((finding) => `  ${finding.id}  ${inert(finding.label)}`),
    'The message in Slack shows this after the next audit.',
  ];
  await emit(`${lines.join('\n')}\n`);
  return EXIT.clean;
}

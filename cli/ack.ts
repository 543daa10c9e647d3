import { acknowledge } from '../shared/app/ack.ts';
import { UsageError } from '../shared/base/errors.ts';
import { counted, inert } from '../shared/base/text.ts';
import { timeText } from '../shared/base/time-text.ts';
import type { Narrowing } from '../shared/report/selection.ts';
import { NO_MATRIX } from '../shared/sources/matrix-file.ts';
import { openStore } from '../shared/store/store.ts';
import { EXIT } from './exit.ts';
import { matrixFor, runFor } from './options.ts';
import { emit } from './terminal.ts';

export interface AckOptions extends Narrowing {
  for: string;
  reason: string;
  by?: string;
  matrix?: string;
  store?: string;
  now?: string;
}

export async function ackCommand(options: AckOptions, id?: string): Promise<number> {
  const run = runFor(options);
  const location = options.store ?? run.settings.store;
  if (location === undefined) throw new UsageError('ack needs --store or GKE_PARITY_STORE, where the ledger is.');
  const loaded = await matrixFor(run, options);
  const matrix = loaded === NO_MATRIX ? undefined : loaded.matrix;
  const request = { ...options, id, by: options.by ?? process.env.USER ?? process.env.USERNAME };
  const { findings, until, clusters, group, remarks } = await acknowledge(run, openStore(location), matrix, request);
  const place = clusters?.[0] ?? (group && `group ${group}`);
  const lines = [
    place && `New alerts in ${place} wait until ${timeText(until)}.`,
    findings.length > 0 &&
      `Acknowledged ${counted(findings.length, 'finding')} until ${timeText(until)}, or until the value changes:`,
    ...findings.map((finding) => `  ${finding.id}  ${finding.label}`),
    ...remarks,
    findings.length > 0 && 'The message in Slack shows this after the next audit.',
  ].flatMap((line) => (line ? inert(line) : []));
  await emit(`${lines.join('\n')}\n`);
  return EXIT.clean;
}

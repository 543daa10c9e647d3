import { readFile } from 'node:fs/promises';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { findingsToWaive } from '../shared/app/explain.ts';
import { loadMatrix, parseMatrix } from '../shared/app/matrix.ts';
import { UsageError } from '../shared/base/errors.ts';
import { inert } from '../shared/base/text.ts';
import { isRemote } from '../shared/io/addresses.ts';
import { STANDARD_INPUT } from '../shared/io/inputs.ts';
import { decode } from '../shared/io/text-file.ts';
import { isPlaceholder } from '../shared/matrix/cross-checks.ts';
import { dayOf } from '../shared/matrix/dates.ts';
import { durationOf, Invalid } from '../shared/matrix/parts.ts';
import { withWaivers } from '../shared/waivers/inserting.ts';
import { flowYaml, waiverFor } from '../shared/waivers/writing.ts';
import { EXIT } from './exit.ts';
import { auditWithStore } from './explain.ts';
import { type FleetOptions, matrixPath, runFor } from './options.ts';
import { emit } from './terminal.ts';

interface WaiveOptions extends FleetOptions {
  for: string;
  reason: string;
  owner?: string;
  store?: string;
}

function lastDay(length: string, now: number): string {
  try {
    return dayOf(now + durationOf(length));
  } catch (error) {
    throw error instanceof Invalid ? new UsageError(`--for ${error.message}.`) : error;
  }
}

export async function waiveCommand(options: WaiveOptions, id: string): Promise<number> {
  const run = runFor(options);
  const [file, reason, until] = [matrixPath(run, options), options.reason.trim(), lastDay(options.for, run.startedAt)];
  if (file === undefined)
    throw new UsageError('waive needs a matrix to write to. Run where parity.yaml is, or give --matrix.');
  if (isRemote(file) || file === STANDARD_INPUT)
    throw new UsageError(
      `waive edits a file, and ${inert(file)} is none. Give --matrix the copy in your repository, and deploy that.`,
    );
  if (reason === '' || isPlaceholder(reason)) throw new UsageError('--reason must say why this is accepted.');

  const loaded = await loadMatrix(run, file);
  const { report } = await auditWithStore(run, loaded, options);
  const findings = findingsToWaive(report, id);
  const waivers = findings.map((finding) => ({ ...waiverFor([finding]), until, owner: options.owner, reason }));
  // Read again, since the audit takes long enough for someone to have saved the file.
  const bytes = await readFile(file);
  const encoding = getBOMEncoding(bytes);
  if (encoding === 'utf-16be')
    throw new UsageError(`${inert(file)} is in big-endian UTF-16, which waive cannot write. Save it as UTF-8.`);
  const text = withWaivers(decode(bytes), waivers);
  const count = parseMatrix(text, file).waivers?.length;
  if (count !== (parseMatrix(decode(bytes), file).waivers?.length ?? 0) + waivers.length)
    throw new UsageError(
      `${inert(file)} was left as it is, since its \`waivers\` are no plain list. \`gke-parity explain\` prints the waiver.`,
    );
  await emit(Buffer.from(`${encoding ? '\ufeff' : ''}${text}`, encoding === 'utf-16le' ? 'utf16le' : 'utf8'), file);
  await emit(`Added to ${inert(file)}:\n${waivers.map((waiver) => `  - ${flowYaml(waiver)}\n`).join('')}`);
  return EXIT.clean;
}

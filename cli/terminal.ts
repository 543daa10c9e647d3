import { fstatSync, writeFileSync } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { messageOf, RunError, UsageError } from '../shared/base/errors.ts';
import { inert } from '../shared/base/text.ts';
import type { Run } from '../shared/io/run.ts';

const CLEAR_LINE = '\r\x1b[K';
const QUIET_START = 1000;

let isProgressShown = false;
let drawing: NodeJS.Timeout | undefined;

function clearProgress(): void {
  if (isProgressShown) process.stderr.write(CLEAR_LINE);
  isProgressShown = false;
}

export function endProgress(): void {
  clearInterval(drawing);
  clearProgress();
}

process.once('exit', endProgress);

export function wantsColour(stream: NodeJS.WriteStream = process.stdout): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** Anything that is not the report. */
export function aside(text: string): void {
  clearProgress();
  process.stderr.write(text);
}

export function note(line: string): void {
  aside(`${inert(line)}\n`);
}

/** Silent for a quick audit. A terminal gets one line that is rewritten, and a log a line every few seconds. */
export function progressLine(): Run['progress'] {
  const counts = new Map<string, string>();
  const draw = (): void => {
    const line = `Reading: ${[...counts.values()].join(', ') || 'waiting for the first answer'}`;
    process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`);
    isProgressShown = process.stderr.isTTY;
  };
  drawing = setInterval(draw, process.stderr.isTTY ? QUIET_START : 10 * QUIET_START).unref();
  return (what, done, of) => counts.set(what, `${done} of ${of} ${what}`);
}

function print(text: string | Buffer): void {
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(text);
  try {
    // The stream says nothing when a disk fills up halfway through the text.
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    throw new RunError(`Cannot write to standard output: ${messageOf(error)}`);
  }
}

/** A file appears whole or not at all. */
export async function emit(text: string | Buffer, file?: string): Promise<void> {
  clearProgress();
  if (file === undefined || file === '-') return print(text);
  try {
    // Renaming over /dev/null or a pipe would replace it.
    const isSpecial = (await stat(file).catch(() => undefined))?.isFile() === false;
    await (isSpecial ? writeFile : (await import('write-file-atomic')).default)(file, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${inert(file)}: ${messageOf(error).split(',')[0]}`);
  }
}

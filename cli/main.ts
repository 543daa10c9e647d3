#!/usr/bin/env node
import module from 'node:module';
import { RunError } from '../shared/base/errors.ts';
import { EXIT, exitEarly, explain } from './exit.ts';

let hasCrashed = false;

/** Node's own status for a crash is 1, which here means findings. */
function crash(error: unknown): void {
  if (hasCrashed) return;
  hasCrashed = true;
  explain(error);
  exitEarly(EXIT.incomplete);
}

process.on('uncaughtException', crash).on('unhandledRejection', crash);
// A command that ends well calls `process.exit`, which does not fire this.
process.on('beforeExit', () => crash(new Error('The command was left waiting for something that cannot happen.')));
process.on('exit', () => {
  if (hasCrashed) process.exitCode = EXIT.incomplete;
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => exitEarly(EXIT.interrupted));

function checkOutput(error?: NodeJS.ErrnoException | null): void {
  // A reader such as `head` may stop early, which is no failure.
  if (error && error.code !== 'EPIPE') crash(new RunError(`Cannot write to standard output: ${error.message}`));
}

process.stdout.on('error', checkOutput);
// With standard error closed there is nowhere left to say so, and the status still tells the result.
process.stderr.on('error', () => {});

// From Node 22 on, a second start skips compiling the commands and Google's clients.
(module as { enableCompileCache?: () => void }).enableCompileCache?.();

try {
  // Loaded here, so that a damaged installation is a crash like any other.
  const { createProgram } = await import('./program.ts');
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = explain(error);
}
// A stalled connection must not keep the process alive, and a pipe must get everything first.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
// A failed write and an unhandled rejection are both reported a moment after they happen.
setImmediate(() => process.exit());

import { CommanderError } from 'commander';
import { RunError, UsageError } from '../shared/base/errors.ts';

export const EXIT = { clean: 0, findings: 1, usage: 2, incomplete: 3, interrupted: 130 } as const;

/** What must be done before the process ends early, such as giving the lease back. */
export const cleanups = new Set<() => Promise<void>>();

export function exitEarly(status: number): void {
  process.exitCode = status;
  void Promise.allSettled([...cleanups].map((cleanup) => cleanup())).then(() => process.exit(status));
}

/** Says what went wrong, and returns the exit status for it. */
export function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.clean : EXIT.usage;
  const isExplained = error instanceof UsageError || error instanceof RunError;
  const stack = error instanceof Error ? error.stack : String(error);
  process.stderr.write(
    `${isExplained ? error.message : `This is a bug in gke-parity. Please report it, with this stack:\n${stack}`}\n`,
  );
  return error instanceof UsageError ? EXIT.usage : EXIT.incomplete;
}

// States in files, and on standard input.
import { createReadStream, existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findInputs, inputCause, readInput, STANDARD_INPUT } from '../../../io/inputs.ts';
import type { StateLock } from '../../../model/terraform.ts';
import type { Backend } from './backend.ts';
import { parseLock } from './lock-file.ts';

/** The lock of Terraform's local backend, or one that was copied from a bucket with its state. */
async function lockBeside(path: string): Promise<StateLock | undefined> {
  const name = basename(path);
  const lock = [`.${name}.lock.info`, `${basename(name, '.tfstate')}.tflock`, `${name}.tflock`]
    .map((candidate) => join(dirname(path), candidate))
    .find(existsSync);
  return lock && path !== STANDARD_INPUT ? parseLock(createReadStream(lock)) : undefined;
}

export const local: Backend = {
  async list(run, address) {
    return (await findInputs(run, address, '**/*.tfstate')).map((file) => ({
      ...file,
      readLock: () => lockBeside(file.source),
      open: async (consume) => ({ result: await readInput(run, file, consume) }),
    }));
  },
  causeOf: inputCause,
};

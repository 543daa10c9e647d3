// What the store's files have in common.
import type * as z from 'zod';
import { RunError } from '../base/errors.ts';
import { dig } from '../base/json.ts';

/** A newer file is an error, so that it is never overwritten. */
export function refuseNewer(document: unknown, newest: number, where: string): void {
  const version = dig(document, ['version']);
  if (typeof version === 'number' && version > newest)
    throw new RunError(`${where} was written by a newer release. Upgrade gke-parity.`);
}

/** The content of a file of that version, or undefined if it is damaged. */
export function versioned<Content>(
  schema: z.ZodType<Content>,
  document: unknown,
  where: string,
  version = 1,
): Content | undefined {
  refuseNewer(document, version, where);
  return dig(document, ['version']) === version ? schema.safeParse(document).data : undefined;
}

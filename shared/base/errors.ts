/** The caller asked for something that cannot be done: a bad flag, variable, parameter or matrix. */
export class UsageError extends Error {}

/** A question that has no answer, such as one about an unknown group. Over HTTP it is the caller's mistake, not the deployment's. */
export class BadQuery extends UsageError {}

/** The run could not do its work, for a reason that the message gives in full. */
export class RunError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Whether the language itself raised the error, which points at our code and not at a service or a file.
 * Node uses the same classes for network and decoding failures, but gives those a `code` or a `cause`.
 */
export function isBug(error: unknown): error is Error {
  const isFromLanguage = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  // Input that nests too deeply overflows the stack of whichever parser reads it.
  return isFromLanguage && !('code' in error) && !error.cause && !error.message.includes('call stack');
}

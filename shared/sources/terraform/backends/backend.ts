// A backend is a place where Terraform keeps its states.
import type { Readable } from 'node:stream';
import type { Pattern } from '../../../io/inputs.ts';
import type { Run } from '../../../io/run.ts';
import type { Cause } from '../../../model/blind-spot.ts';
import type { StateLock } from '../../../model/terraform.ts';

export interface ListedState {
  /** The state's own address, as reports show it. */
  source: string;
  /** Changes whenever the content does. A state is downloaded again only then. */
  version?: string;
  size?: number;
  /** Why its size is 0, if the backend knows. */
  whyEmpty?: Cause;
  /** Undefined when nobody holds the lock. */
  readLock?(): Promise<StateLock | undefined>;
  /**
   * Hands the state's bytes to `consume`, from the start again if a download breaks. A backend that learns the version
   * only now returns it, or 'unchanged' if it is `heldVersion`.
   */
  open<Result>(
    consume: (bytes: Readable) => Promise<Result>,
    heldVersion?: string,
  ): Promise<{ result: Result; version?: string } | 'unchanged'>;
}

export interface Backend {
  /** The states that an address matches. It throws when there is none. `all` has every address of the audit. */
  list(run: Run, address: Pattern, all: string[]): Promise<ListedState[]>;
  /** Why listing or opening failed, and what to do about it. */
  causeOf(error: unknown, address: string): Cause;
}

/** A backend whose addresses have a scheme. Any other address is a local path. */
export interface RemoteBackend extends Backend {
  /** Such as `s3`. Messages name the first. */
  schemes: string[];
  /** What is wrong with an address, as the rest of a sentence that begins with it. It is asked before anything is read. */
  mistakeIn(address: string): string | undefined;
}

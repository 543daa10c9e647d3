// Reads and writes the ledger. A lease inside it lets only one run at a time write it and send alerts.
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { DAY, isoTime, MINUTE, SECOND } from '../base/clock.ts';
import { messageOf, RunError } from '../base/errors.ts';
import { chunksOf, contentOf } from '../io/json-pieces.ts';
import type { Run } from '../io/run.ts';
import { inStepWithClock } from './clock-skew.ts';
import { Journal, replayJournal } from './journal.ts';
import { emptyLedger, type Ledger, ledgerPieces, parseLedger, refuseUnreadable } from './ledger.ts';
import { ABSENT, Conflict, type Store } from './store.ts';

const FILE = 'ledger.json';

/** A run may still write the ledger for this long after its deadline. Its lease lasts longer than that. */
const GRACE = 30 * SECOND;
const LEASE_PAST_DEADLINE = MINUTE;
/** No run is this long, so such a lease was taken by a run whose clock was far ahead. */
const IMPOSSIBLE_LEASE = DAY;

/** Cloud Storage takes one write a second to an object, so a run with many messages turns to the journal. */
const MOST_WHOLE_WRITES = 6;

/** Another run holds the lease. */
export class Busy extends RunError {}

export interface Turn {
  /** The time of the audit before this one, whether or not that has stored its result. */
  previousAudit?: string;
  /** Whether a later run has audited since. No clock decides this. */
  isOvertaken: () => Promise<boolean>;
}

export interface LeasedLedger {
  /** Refuses a ledger that could not be read back. */
  ledger: Ledger;
  /**
   * Stores `ledger`, and fails if another run has taken over. Between two saves `receipts` and `slack` may be
   * changed in place. Any other change needs a new `ledger` object.
   */
  save(): Promise<void>;
  /** The same for a run that has nothing more to do: one write also gives the lease back. */
  saveAndRelease(): Promise<void>;
  /** For what the run stores once it has given the lease back. */
  turn(): Turn;
}

export function withGrace(run: Run): Run {
  return { ...run, endsAt: run.endsAt + GRACE };
}

interface StoredLedger {
  ledger: Ledger;
  generation: string;
}

export async function readLedger(run: Run, store: Store): Promise<StoredLedger> {
  const stored = await store.read(run, FILE);
  if (!stored) return { ledger: emptyLedger(), generation: ABSENT };
  const ledger = parseLedger(stored.text, `${store.location}/${FILE}`);
  // A run that has given its lease back has written everything into the ledger itself.
  if (ledger.lease) await replayJournal(run, store, ledger, stored.generation);
  return { ledger, generation: stored.generation };
}

/** Returns the ledger to work with, and refuses another matrix's. `matrix` is left out when it did not load. */
export function checkLedger(ledger: Ledger, run: Run, store: Store, matrix?: { name?: string }): Ledger {
  if (matrix && ledger.name !== undefined && ledger.name !== matrix.name) {
    const here = matrix.name === undefined ? 'one without a name' : `"${matrix.name}"`;
    throw new RunError(
      `The store ${store.location} belongs to the matrix "${ledger.name}", not to ${here}. Give each matrix its own store.`,
    );
  }
  return inStepWithClock(ledger, run);
}

/** The ledger to work with, if no other run holds its lease. */
async function readFreeLedger(run: Run, store: Store, matrix?: { name?: string }): Promise<StoredLedger> {
  const { ledger, generation } = await readLedger(run, store);
  const held = ledger.lease;
  const heldFor = held ? Date.parse(held.until) - run.clock.now() : 0;
  if (held && heldFor > 0 && heldFor < IMPOSSIBLE_LEASE)
    throw new Busy(`Another run holds the lease, until ${held.until} at the latest.`);
  return { ledger: checkLedger(ledger, run, store, matrix), generation };
}

/** It keeps nothing else of the ledger, whose memory the report needs. */
function turnOf(
  run: Run,
  store: Store,
  written: string,
  { audited_at: own, previous_audit_at: previousAudit }: Ledger,
): Turn {
  let known = written;
  const isOvertaken = async (): Promise<boolean> => {
    if ((await store.generation(run, FILE)) === known) return false;
    const { ledger, generation } = await readLedger(run, store);
    // This run's own audit is missing from the ledger if its last write failed.
    if (ledger.audited_at !== own && ledger.audited_at !== previousAudit) return true;
    known = generation;
    return false;
  };
  return { previousAudit, isOvertaken };
}

class Lease implements LeasedLedger {
  #ledger: Ledger;
  readonly #run: Run;
  readonly #store: Store;
  readonly #terms: NonNullable<Ledger['lease']>;
  readonly #oneAtATime = pLimit(1);
  #generation: string;
  #journal?: Journal;
  #wholeWrites = 0;
  #isReleased = false;

  constructor(run: Run, store: Store, { ledger, generation }: StoredLedger) {
    this.#ledger = ledger;
    this.#run = withGrace(run);
    this.#store = store;
    this.#terms = { holder: randomUUID(), until: isoTime(run.endsAt + LEASE_PAST_DEADLINE) };
    this.#generation = generation;
  }

  get ledger(): Ledger {
    return this.#ledger;
  }

  set ledger(next: Ledger) {
    refuseUnreadable(next);
    this.#ledger = next;
  }

  async #writeWhole(lease: Ledger['lease']): Promise<void> {
    this.#journal = undefined;
    const content = contentOf(ledgerPieces({ ...this.ledger, lease }));
    const size = chunksOf(content).reduce((sum, { length }) => sum + length, 0);
    const isSlow = ++this.#wholeWrites >= MOST_WHOLE_WRITES || size >= this.#run.settings.journalFrom;
    const journal = isSlow ? new Journal(this.ledger) : undefined;
    this.#generation = await this.#store.write(this.#run, FILE, content, this.#generation);
    this.#journal = journal;
  }

  save(): Promise<void> {
    return this.#oneAtATime(async () => {
      if (this.#isReleased) throw new RunError('The run was interrupted.');
      if (this.#journal?.ledger !== this.ledger) return this.#writeWhole(this.#terms);
      // Writing the ledger would show whether another run has taken over. Writing the journal does not.
      if ((await this.#store.generation(this.#run, FILE)) !== this.#generation)
        throw new Conflict(`${this.#store.location}/${FILE} was written by another run`);
      return this.#journal.append(this.#run, this.#store, this.#generation);
    });
  }

  saveAndRelease(): Promise<void> {
    return this.#oneAtATime(async () => {
      if (this.#isReleased) throw new RunError('The run was interrupted.');
      await this.#writeWhole(undefined);
      this.#isReleased = true;
    });
  }

  turn(): Turn {
    return turnOf(this.#run, this.#store, this.#generation, this.ledger);
  }

  async #giveBack(): Promise<void> {
    if (this.#isReleased) return;
    this.#isReleased = true;
    await this.#writeWhole(undefined).catch(async (error: unknown) => {
      if (!(error instanceof Conflict)) throw error;
      // Either an earlier write of ours arrived although it seemed to fail, or another run has taken over.
      const current = await readLedger(this.#run, this.#store);
      if (current.ledger.lease?.holder !== this.#terms.holder) return;
      this.#generation = current.generation;
      await this.#writeWhole(undefined);
    });
  }

  release(): Promise<void> {
    return this.#oneAtATime(() => this.#giveBack()).catch((error: unknown) =>
      this.#run.log('WARNING', 'lease-kept', `The lease will have to expire. ${messageOf(error)}`),
    );
  }
}

/** Takes the lease, does the work, then saves the ledger and releases the lease, even if the work fails. */
export async function withLease<Result>(
  run: Run,
  store: Store,
  matrix: { name?: string } | undefined,
  work: (leased: LeasedLedger) => Promise<Result>,
): Promise<Result> {
  const lease = await readFreeLedger(run, store, matrix).then((stored) => new Lease(run, store, stored));
  const release = (): Promise<void> => lease.release();
  run.cleanups.add(release);
  try {
    await lease.save().catch((error: unknown) => {
      throw error instanceof Conflict ? new Busy('Another run has just taken the lease.') : error;
    });
    return await work(lease);
  } finally {
    await release();
    run.cleanups.delete(release);
  }
}

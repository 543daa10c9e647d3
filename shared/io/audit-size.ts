// Stops an audit that would run out of memory or of time, while it can still say so.
import { type Clock, SECOND } from '../base/clock.ts';
import { RunError } from '../base/errors.ts';
import { MIB } from '../base/quantities.ts';
import { byText } from '../model/ids.ts';

/** What each thing takes of the heap, in bytes, with the copies that a run makes. docs/performance.md lists them. */
const BYTES_EACH = {
  'clusters and pools in GKE': 3000,
  'clusters and pools in states': 3000,
  'places in groups': 900,
  'differences from peers': 400,
  'uses of an `expect`': 400,
  findings: 3700,
};

/** Node and the libraries take this much, whatever the fleet. */
export const FIXED_BYTES = 100 * MIB;

/** The rest is room for the ledger, the history and garbage collection. */
const SHARE_FOR_FLEET = 0.75;

export type Counted = keyof typeof BYTES_EACH;

/** The audit was given up. Nothing is known about the fleet, so it is never clean. */
export class OverLimit extends RunError {
  readonly reason: string;
  readonly advice: string;

  constructor(reason: string, advice: string) {
    super(`${reason} ${advice}`);
    this.reason = reason;
    this.advice = advice;
  }
}

/** The size of one audit so far. Each method throws `OverLimit` once a limit is passed. */
export class AuditSize {
  readonly #counts = new Map<Counted, number>();
  readonly #heap: number;
  #bytes = 0;
  #timer?: { clock: Clock; from: number; until: number };

  constructor(heap: number) {
    this.#heap = heap;
  }

  /** From now on, the time is limited too. */
  startChecks(clock: Clock, until: number): void {
    this.#timer = { clock, from: clock.now(), until };
    this.check();
  }

  add(what: Counted, count: number): void {
    this.#counts.set(what, (this.#counts.get(what) ?? 0) + count);
    this.#bytes += count * BYTES_EACH[what];
    this.check();
  }

  /** Throws if this many more would pass the limit, without counting them. Call it before work that takes its memory at once. */
  foresee(what: Counted, count: number): void {
    this.add(what, count);
    this.add(what, -count);
  }

  check(): void {
    if (this.#bytes > (this.#heap - FIXED_BYTES) * SHARE_FOR_FLEET) {
      throw new OverLimit(
        `The audit is too large for a heap of ${Math.round(this.#heap / MIB)} MB. It stopped after ${this.#size()}.`,
        "Raise the module's `memory`, or for the command Node's `--max-old-space-size`. Or split the matrix.",
      );
    }
    const now = this.#timer?.clock.now() ?? 0;
    if (!this.#timer || now <= this.#timer.until) return;
    const seconds = Math.round((now - this.#timer.from) / SECOND);
    throw new OverLimit(
      `The checks could not finish before the deadline. They stopped after ${seconds} s, on ${this.#size()}.`,
      "Raise the module's `deadline_seconds`, or for the command GKE_PARITY_DEADLINE. Or split the matrix.",
    );
  }

  #size(): string {
    const counted = [...this.#counts].filter(([, count]) => count > 0).sort(([a], [b]) => byText(a, b));
    return counted.map(([what, count]) => `${count.toLocaleString('en')} ${what}`).join(', ');
  }
}

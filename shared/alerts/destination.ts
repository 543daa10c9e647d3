// What a destination does, so that delivery can give each the same guarantee.
import { RunError } from '../base/errors.ts';
import type { Run } from '../io/run.ts';
import type { LeasedLedger } from '../store/lease.ts';
import type { Receipt } from '../store/ledger.ts';
import type { Routes } from './routes.ts';
import type { Router, Update } from './updates.ts';

export class DeliveryError extends RunError {
  /** The destination may be showing what was sent. */
  mayHaveArrived = false;
  /** Which other messages would fail in the same way: all of them, or those that open an incident in the same `lane`. */
  holdsUp?: 'all' | 'lane';
}

/** What one update comes to at one destination. */
export interface Outgoing {
  /** What the destination will know the incident by. */
  id?: string;
  /** It opens an incident there, which a run may do only so often. */
  opens: boolean;
  /** Where in the destination, such as a channel. */
  lane?: string;
  /** What `--dry-run` prints. */
  preview(): string;
  /** Returns the receipt, or nothing once the incident has ended. `deferred` incidents are left for later runs. */
  send(deferred: number): Promise<Receipt | undefined>;
}

export interface Destination extends Router {
  /** For people. */
  name: string;
  /** How many incidents one run may open. */
  mostOpened: number;
  /** A send cannot fail or be left in doubt, so its receipt can be stored later. */
  isLocal?: true;
  /** Nothing, if the destination needs to hear none of the update. */
  outgoing(update: Update): Outgoing | undefined;
  /** Asks the destination what only it knows. It may replace the updates' receipts. */
  before?(updates: Update[]): Promise<void>;
  /** Sends what is no incident. `room` is what is left of `mostOpened`. */
  after?(room: number, isDown: boolean): Promise<DeliveryError[]>;
  previewAfter?(): string[];
}

/** What every destination of one run is given. */
export interface Dispatch {
  run: Run;
  routes: Routes;
  leased: Pick<LeasedLedger, 'ledger' | 'save'>;
  /** The store's location, which tells one deployment from another. */
  origin: string;
  reportUrl?: string;
}

/** The receipt for an update that has arrived. */
export function arrived({ open, shows }: Update, more?: Partial<Receipt>): Receipt | undefined {
  return open.length > 0 ? { shows, ...more } : undefined;
}

// Every message must be recorded before the next is sent. The ledger is too slow to write that often, so each record
// goes into a small numbered entry instead. The entries matter only until the ledger is next written whole.
import * as z from 'zod';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import { emptyLedger, type Ledger, LEDGER_VERSION, parseLedger } from './ledger.ts';
import { migratedJournalHeader } from './migrations/ledger-1.ts';
import { overwrite, type Store } from './store.ts';
import { versioned } from './versioned.ts';

const header = z.object({
  /** The generation of the ledger that this entry adds to. An entry with another is left over from an earlier run. */
  follows: z.string(),
  /** The receipts that it replaces. One that it names and does not hold has ended. */
  keys: z.array(z.string()),
});

type Receipts = Ledger['receipts'];

function nameOf(position: number): string {
  return `journal/${position}.jsonl`;
}

function copyReceipts(keys: string[], from: Receipts, to: Receipts): void {
  for (const key of keys) {
    const receipt = Object.hasOwn(from, key) ? from[key] : undefined;
    if (receipt) to[key] = receipt;
    else delete to[key];
  }
}

/** The journal of a ledger that is being written whole. */
export class Journal {
  readonly ledger: Ledger;
  readonly #stored: Receipts;
  #length = 0;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
    this.#stored = { ...ledger.receipts };
  }

  /** Stores the receipts that have changed. An entry is its header, and a ledger of those receipts. */
  async append(run: Run, store: Store, follows: string): Promise<void> {
    const { receipts, slack } = this.ledger;
    const keys = Object.keys({ ...this.#stored, ...receipts }).filter((key) => this.#stored[key] !== receipts[key]);
    const entry = { ...emptyLedger(), slack };
    copyReceipts(keys, receipts, entry.receipts);
    const text = `${JSON.stringify({ version: LEDGER_VERSION, follows, keys })}\n${JSON.stringify(entry)}\n`;
    await overwrite(run, store, nameOf(this.#length), text);
    copyReceipts(keys, entry.receipts, this.#stored);
    this.#length++;
  }
}

/** Brings a ledger of that generation up to date with what its run went on to record. */
export async function replayJournal(run: Run, store: Store, ledger: Ledger, generation: string): Promise<void> {
  for (let position = 0; ; position++) {
    const where = `${store.location}/${nameOf(position)}`;
    const [first = '', second = ''] = (await store.read(run, nameOf(position)))?.text.split('\n') ?? [];
    const head = versioned(header, migratedJournalHeader(parseJson(first)), where, LEDGER_VERSION);
    if (head?.follows !== generation) return;
    const entry = parseLedger(second, where);
    copyReceipts(head.keys, entry.receipts, ledger.receipts);
    ledger.slack = entry.slack;
  }
}

// Every message to Slack must be recorded before the next is sent. A large ledger is too slow to write that often, so
// each record goes into a small numbered entry instead. The entries matter only until the ledger is next written whole.
import * as z from 'zod';
import type { Run } from '../io/run.ts';
import { parseJson } from '../io/text-file.ts';
import { emptyLedger, type Ledger, ledgerPieces, parseLedger } from './ledger.ts';
import { overwrite, type Store } from './store.ts';
import { versioned } from './versioned.ts';

const header = z.object({
  /** The generation of the ledger that this entry adds to. An entry with another is left over from an earlier run. */
  follows: z.string(),
  /** The incidents that it replaces. One that it names and does not hold has ended. */
  keys: z.array(z.string()),
});

const BY_INCIDENT = ['incidents', 'unconfirmed'] as const;

type ByIncident = Pick<Ledger, (typeof BY_INCIDENT)[number]>;

function nameOf(position: number): string {
  return `journal/${position}.jsonl`;
}

function copyEntries(keys: string[], from: ByIncident, to: ByIncident): void {
  for (const part of BY_INCIDENT) {
    for (const key of keys) {
      const entry = Object.hasOwn(from[part], key) ? from[part][key] : undefined;
      if (entry) to[part][key] = entry;
      else delete to[part][key];
    }
  }
}

/** The journal of a ledger that is being written whole. */
export class Journal {
  readonly ledger: Ledger;
  readonly #stored: ByIncident;
  #length = 0;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
    this.#stored = { incidents: { ...ledger.incidents }, unconfirmed: { ...ledger.unconfirmed } };
  }

  /** Stores what has changed in the records of Slack's messages. An entry is its header, and a ledger of those records. */
  async append(run: Run, store: Store, follows: string): Promise<void> {
    const { ledger } = this;
    const changed = BY_INCIDENT.flatMap((part) =>
      Object.keys({ ...this.#stored[part], ...ledger[part] }).filter(
        (key) => this.#stored[part][key] !== ledger[part][key],
      ),
    );
    const keys = [...new Set(changed)];
    const entry = { ...emptyLedger(), superseded: ledger.superseded, expiry_notices: ledger.expiry_notices };
    copyEntries(keys, ledger, entry);
    const text = `${JSON.stringify({ version: 1, follows, keys })}\n${[...ledgerPieces(entry)].join('')}\n`;
    await overwrite(run, store, nameOf(this.#length), text);
    copyEntries(keys, entry, this.#stored);
    this.#length++;
  }
}

/** Brings a ledger of that generation up to date with what its run went on to record. */
export async function replayJournal(run: Run, store: Store, ledger: Ledger, generation: string): Promise<void> {
  for (let position = 0; ; position++) {
    const where = `${store.location}/${nameOf(position)}`;
    const [first = '', second = ''] = (await store.read(run, nameOf(position)))?.text.split('\n') ?? [];
    const head = versioned(header, parseJson(first), where);
    if (head?.follows !== generation) return;
    const entry = parseLedger(second, where);
    copyEntries(head.keys, entry, ledger);
    ledger.superseded = entry.superseded;
    ledger.expiry_notices = entry.expiry_notices;
  }
}

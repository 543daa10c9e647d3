// Reads from the store what an audit needs to tell who moved. Whatever cannot be read, the audit does without.
import { messageOf } from '../base/errors.ts';
import { readIndex } from '../history/history-index.ts';
import { parseKnownFleet } from '../history/known-fleet.ts';
import type { Recalled } from '../history/recall.ts';
import { KNOWN_FLEET } from '../history/record-changes.ts';
import { LOOK_UP_SHARE, type Run, withShare } from '../io/run.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { changesInStore } from './changes.ts';

/** With no memory yet, the settled values are looked for this far back. */
const FIRST_LOOK_BACK = '90d';

export async function recall(whole: Run, store: Store, { groups }: Matrix, { memory }: Ledger): Promise<Recalled> {
  if (!groups) return { memory };
  const run = withShare(whole, LOOK_UP_SHARE);
  try {
    const [stored, { index }] = await Promise.all([
      store.read(run, KNOWN_FLEET),
      readIndex({ ...run, log: () => {} }, store),
    ]);
    const { known } = (stored && parseKnownFleet(stored.text, `${store.location}/${KNOWN_FLEET}`)) ?? {};
    const log = !memory && index?.more_changes ? await changesInStore(run, store, { since: FIRST_LOOK_BACK }) : index;
    return { memory, known, changes: log?.changes };
  } catch (error) {
    run.log('WARNING', 'history-unread', `A new difference will be judged by the majority. ${messageOf(error)}`);
    return { memory };
  }
}

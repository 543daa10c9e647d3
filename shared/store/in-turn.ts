// What a run stores after it has given its lease back must never replace what a later run has stored.
import { Conflict, type Store } from './store.ts';

const MOST_ATTEMPTS = 3;

/** A later run has audited, so this one's picture of the fleet is out of date. */
export class Overtaken extends Error {}

/**
 * A later run writes the ledger before anything else. So if the ledger shows none after an object was read, that object
 * is not a later run's, and its generation guards the write against one that comes after.
 */
export function inTurn(store: Store, isOvertaken: () => Promise<boolean>): Store {
  return {
    ...store,
    async write(run, name, content, generation) {
      if (await isOvertaken()) throw new Overtaken();
      return store.write(run, name, content, generation);
    },
  };
}

/** A conflict may be with an earlier run's slow write, so the step begins again, with its reads. */
export async function despiteConflicts<Result>(step: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof Conflict) || attempt === MOST_ATTEMPTS) throw error;
    }
  }
}

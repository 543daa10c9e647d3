// States in Cloud Storage: gs://BUCKET/PREFIX/WORKSPACE.tfstate, locked by WORKSPACE.tflock beside it.
import { bucketMistake } from '../../../io/addresses.ts';
import { describeObject, readObject } from '../../../io/bucket.ts';
import { findObjects, inputCause, readInput } from '../../../io/inputs.ts';
import type { StateLock } from '../../../model/terraform.ts';
import type { RemoteBackend } from './backend.ts';
import { parseLock } from './lock-file.ts';

export const gcs: RemoteBackend = {
  schemes: ['gs'],
  mistakeIn: bucketMistake,
  async list(run, { glob }) {
    const { matches, listed } = await findObjects(run, glob, '**/*.tfstate');
    const readLock = async (state: string): Promise<StateLock | undefined> => {
      const lock = state.replace(/\.tfstate$/, '.tflock');
      if (lock === state) return undefined;
      // A glob's listing has shown the locks already. A state that is named alone takes one more call.
      const isThere = listed ? listed.has(lock) : await describeObject(run, lock);
      return isThere ? (await readObject(run, lock, parseLock)).result : undefined;
    };
    return matches.map((object) => ({
      source: object.source,
      size: object.size,
      version: object.generation,
      readLock: () => readLock(object.source),
      open: async (consume) => ({ result: await readInput(run, object, consume) }),
    }));
  },
  causeOf: inputCause,
};

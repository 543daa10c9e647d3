import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { messageOf, RunError } from '../base/errors.ts';
import { dig } from '../base/json.ts';
import {
  bucketAccess,
  describeObject,
  isBucketUri,
  listObjects,
  readObject,
  splitUri,
  writeObject,
} from '../io/bucket.ts';
import { causeOf, statusOf } from '../io/failure.ts';
import { chunksOf, type Content, hashOf } from '../io/json-pieces.ts';
import type { Run } from '../io/run.ts';

export interface Stored {
  text: string;
  generation: string;
}

export const ABSENT = '0';

/** Someone else wrote the object since it was read. */
export class Conflict extends RunError {}

/** Where the ledger, snapshots and reports live. */
export interface Store {
  location: string;
  read(run: Run, name: string): Promise<Stored | undefined>;
  /** The object's generation, or `ABSENT`. */
  generation(run: Run, name: string): Promise<string>;
  /** The names in a folder, which ends with a slash. */
  list(run: Run, folder: string): Promise<string[]>;
  /** Writes only if the object is still at that generation, and returns the new one. */
  write(run: Run, name: string, content: Content, generation: string): Promise<string>;
  /** An address that a person can open, if there is one. */
  link(name: string): string | undefined;
}

function digestOf(content: Content): string {
  return hashOf(content, 'sha256').toString('hex');
}

function bucketStore(location: string): Store {
  const root = location.replace(/\/+$/, '');
  const failure = (error: unknown, name: string, verb: 'get' | 'list' | 'create'): RunError => {
    const { reason, advice } = causeOf(error, bucketAccess(root, verb));
    return new RunError(`Cannot ${verb === 'create' ? 'write' : 'read'} ${root}/${name}. ${reason} ${advice}`);
  };
  const store: Store = {
    location: root,
    async read(run, name) {
      try {
        const { result, generation } = await readObject(run, `${root}/${name}`, textOf);
        return { text: result, generation };
      } catch (error) {
        if (statusOf(error) === 404) return undefined;
        throw failure(error, name, 'get');
      }
    },
    async generation(run, name) {
      try {
        return (await describeObject(run, `${root}/${name}`)).generation;
      } catch (error) {
        if (statusOf(error) === 404) return ABSENT;
        throw failure(error, name, 'get');
      }
    },
    async list(run, folder) {
      try {
        return (await listObjects(run, `${root}/${folder}`)).map(({ uri }) => uri.slice(`${root}/${folder}`.length));
      } catch (error) {
        throw failure(error, folder, 'list');
      }
    },
    async write(run, name, content, generation) {
      try {
        return await writeObject(run, `${root}/${name}`, content, generation);
      } catch (error) {
        if (statusOf(error) !== 412) throw failure(error, name, 'create');
        // A retry meets its own first attempt when only the answer was lost.
        const current = await store.read(run, name);
        if (current && digestOf(current.text) === digestOf(content)) return current.generation;
        throw new Conflict(`${root}/${name} was written by another run`);
      }
    },
    link(name) {
      const { bucket, name: path } = splitUri(`${root}/${name}`);
      return `https://storage.cloud.google.com/${bucket}/${path.split('/').map(encodeURIComponent).join('/')}`;
    },
  };
  splitUri(root);
  return store;
}

function folderStore(location: string): Store {
  const store: Store = {
    location,
    async read(_run, name) {
      try {
        const text = await readFile(resolve(location, name), 'utf8');
        return { text, generation: digestOf(text) };
      } catch (error) {
        if (dig(error, ['code']) === 'ENOENT') return undefined;
        throw new RunError(`Cannot read the store: ${messageOf(error)}`);
      }
    },
    generation: async (run, name) => (await store.read(run, name))?.generation ?? ABSENT,
    async list(_run, folder) {
      try {
        return await readdir(resolve(location, folder));
      } catch (error) {
        if (dig(error, ['code']) === 'ENOENT') return [];
        throw new RunError(`Cannot read the store: ${messageOf(error)}`);
      }
    },
    async write(run, name, content, generation) {
      const [{ lock }, { default: writeAtomically }] = await Promise.all([
        import('proper-lockfile'),
        import('write-file-atomic'),
      ]);
      const path = resolve(location, name);
      let release: (() => Promise<void>) | undefined;
      try {
        await mkdir(dirname(path), { recursive: true });
        release = await lock(path, { realpath: false, retries: { retries: 30, minTimeout: 20, maxTimeout: 1000 } });
        if ((await store.generation(run, name)) !== generation) {
          throw new Conflict(`${path} was written by another run`);
        }
        await writeAtomically(path, Buffer.concat(chunksOf(content)));
        return digestOf(content);
      } catch (error) {
        throw error instanceof RunError ? error : new RunError(`Cannot write to the store: ${messageOf(error)}`);
      } finally {
        await release?.();
      }
    },
    link: () => undefined,
  };
  return store;
}

export function openStore(location: string): Store {
  return isBucketUri(location) ? bucketStore(location) : folderStore(location);
}

/** Writes an object whether or not it is there. */
export async function overwrite(run: Run, store: Store, name: string, content: Content): Promise<void> {
  await store.write(run, name, content, await store.generation(run, name));
}

import type { Readable } from 'node:stream';
import type { File } from '@google-cloud/storage';
import * as z from 'zod';
import { UsageError } from '../base/errors.ts';
import { answerAs, googlePage, NAME } from './answers.ts';
import { call } from './call.ts';
import type { Access } from './failure.ts';
import { googleAuth, streamed } from './google-auth.ts';
import { chunksOf, type Content, hashOf } from './json-pieces.ts';
import { perSettings } from './per-settings.ts';
import type { Run } from './run.ts';

export interface ObjectInfo {
  uri: string;
  size: number;
  generation: string;
}

const storageClient = perSettings(async ({ endpoints, timeout }) => {
  const { Storage } = await import('@google-cloud/storage');
  // It finds its own credentials: given the newer auth library's client, it sends no token.
  return new Storage({
    apiEndpoint: endpoints.storage?.origin,
    useAuthWithCustomEndpoint: true,
    // No call here needs a project, and without one the library runs gcloud to look for it.
    projectId: 'unused',
    retryOptions: { autoRetry: false },
    timeout,
  });
});

export function isBucketUri(location: string): boolean {
  return location.startsWith('gs://');
}

export function splitUri(uri: string): { bucket: string; name: string } {
  const [, bucket, name = ''] = /^gs:\/\/([a-z0-9][\w.-]*)(?:\/(.*))?$/s.exec(uri) ?? [];
  if (!bucket) throw new UsageError(`${uri} does not name one bucket; write gs://BUCKET/PATH`);
  return { bucket, name };
}

export function bucketAccess(uri: string, verb: 'get' | 'list' | 'create'): Access {
  return {
    service: 'storage.googleapis.com',
    permission: `storage.objects.${verb}`,
    role: verb === 'create' ? 'roles/storage.objectUser' : 'roles/storage.objectViewer',
    resource: `gs://${splitUri(uri).bucket}`,
  };
}

async function fileAt(run: Run, uri: string): Promise<File> {
  const { bucket, name } = splitUri(uri);
  return (await storageClient(run.settings)).bucket(bucket).file(name);
}

const OBJECT = z.object({ name: NAME, size: z.coerce.number(), generation: NAME });
const PAGE = googlePage('items', { kind: z.literal('storage#objects'), items: z.array(OBJECT) });

/** It goes through the auth library, because Storage's own client reads any answer without `items` as an empty list. */
export async function listObjects(run: Run, prefixUri: string): Promise<ObjectInfo[]> {
  const { bucket, name: prefix } = splitUri(prefixUri);
  const [{ baseUrl }, auth] = await Promise.all([storageClient(run.settings), googleAuth(run.settings)]);
  const found: ObjectInfo[] = [];
  let pageToken: string | undefined;
  do {
    const options = { url: `${baseUrl}/b/${bucket}/o`, params: { prefix, ...(pageToken && { pageToken }) } };
    const { data } = await call(run, 'storage', (signal) => auth.request({ ...options, signal, retry: false }));
    const { items = [], nextPageToken } = answerAs(PAGE, data, 'a list of objects');
    found.push(...items.map(({ name, ...info }) => ({ uri: `gs://${bucket}/${name}`, ...info })));
    pageToken = nextPageToken;
  } while (pageToken);
  return found;
}

export async function describeObject(run: Run, uri: string): Promise<ObjectInfo> {
  const file = await fileAt(run, uri);
  const [metadata] = await call(run, 'storage', () => file.getMetadata());
  const { size, generation } = answerAs(OBJECT, metadata, "an object's description");
  return { uri, size, generation };
}

/**
 * Hands the object's bytes to `consume`, from the start again when a download breaks. It goes through the auth library,
 * because Storage's own client waits for ever on a connection that is closed before the end.
 */
export async function readObject<Result>(
  run: Run,
  uri: string,
  consume: (bytes: Readable) => Promise<Result>,
  timeout?: number,
): Promise<{ result: Result; generation: string }> {
  const { bucket, name } = splitUri(uri);
  const [{ baseUrl }, auth] = await Promise.all([storageClient(run.settings), googleAuth(run.settings)]);
  const url = `${baseUrl}/b/${bucket}/o/${encodeURIComponent(name)}?alt=media`;
  const download = async (signal: AbortSignal): Promise<{ result: Result; generation: string }> => {
    const { data, headers } = await auth.request<Readable>(streamed(url, signal));
    return { result: await consume(data), generation: headers.get('x-goog-generation') ?? '' };
  };
  return call(run, 'storage', download, { timeout });
}

/** Writes only if the object is at that generation, `0` being absent. Returns the new generation. */
export async function writeObject(run: Run, uri: string, content: Content, generation: string): Promise<string> {
  const file = await fileAt(run, uri);
  const contentType = uri.endsWith('.html') ? 'text/html; charset=utf-8' : 'application/json';
  // Storage refuses an upload that does not match this hash. The client's own check took an eighth of a large run.
  const checked = { validation: false, metadata: { md5Hash: hashOf(content, 'md5').toString('base64') } };
  const options = { ...checked, resumable: false, contentType, preconditionOpts: { ifGenerationMatch: generation } };
  await call(run, 'storage', () => file.save(chunksOf(content), options));
  return String(file.metadata.generation);
}

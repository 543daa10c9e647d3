// The JSON of a large value, a piece at a time. As one text, 50,000 findings would take a quarter of a function's heap.
import { createHash } from 'node:crypto';

/** Pieces are joined up to this length, since each costs a write. */
const CHUNK_LENGTH = 256 * 1024;

/** What `JSON.stringify` gives for plain data. Objects and lists are taken apart down to `depth` levels. */
export function* jsonPieces(value: unknown, depth: number): Generator<string> {
  if (depth === 0 || typeof value !== 'object' || value === null) {
    yield JSON.stringify(value ?? null);
    return;
  }
  const isList = Array.isArray(value);
  let separator = '';
  yield isList ? '[' : '{';
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined && !isList) continue;
    yield isList ? separator : `${separator}${JSON.stringify(key)}:`;
    yield* jsonPieces(item, depth - 1);
    separator = ',';
  }
  yield isList ? ']' : '}';
}

/** What a file holds: a text, or the bytes of a long one, which Node keeps outside the heap. */
export type Content = string | Buffer[];

export function contentOf(...parts: Iterable<string>[]): Content {
  const chunks: Buffer[] = [];
  let held = '';
  for (const pieces of parts) {
    for (const piece of pieces) {
      held += piece;
      if (held.length < CHUNK_LENGTH) continue;
      chunks.push(Buffer.from(held));
      held = '';
    }
  }
  return chunks.length === 0 ? held : [...chunks, Buffer.from(held)];
}

export function chunksOf(content: Content): Buffer[] {
  return typeof content === 'string' ? [Buffer.from(content)] : content;
}

export function hashOf(content: Content, algorithm: 'md5' | 'sha256'): Buffer {
  return chunksOf(content)
    .reduce((hash, chunk) => hash.update(chunk), createHash(algorithm))
    .digest();
}

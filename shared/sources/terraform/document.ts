// Parses a state or a plan. A large one is streamed, and what an audit does not use is dropped as it goes by.
import type { Readable } from 'node:stream';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { isBug, RunError } from '../../base/errors.ts';
import { dig, isRecord } from '../../base/json.ts';
import { GIB, MIB } from '../../base/quantities.ts';
import { decode, parseJson, refuseOver, whyNotJson } from '../../io/text-file.ts';
import { Unreadable } from '../../model/blind-spot.ts';
import { isOfInterest } from './resource.ts';

export const DOCUMENT_LIMIT = GIB;
const STREAM_FROM = 16 * MIB;
const DEEPEST = 200;

const HOW_TO_PULL =
  'Pass what `terraform state pull` or `terraform show -json` prints, or restore an earlier version of the file.';

function notJson(start: string, advice: string): Unreadable {
  return new Unreadable('unreadable', whyNotJson(start), advice);
}

function tooDeep(): Unreadable {
  return new Unreadable('too-large', `It nests deeper than the limit of ${DEEPEST} levels.`, 'Leave it out.');
}

function isOtherResource(value: unknown): boolean {
  return (
    isRecord(value) &&
    (value.mode === 'managed' || value.mode === 'data') &&
    typeof value.type === 'string' &&
    !isOfInterest(value.type)
  );
}

/** The parts of a state or a plan that are read. Of any other, such as `outputs`, only its presence matters. */
const PARTS_READ = new Set<unknown>([
  'resources',
  'values',
  'resource_changes',
  'resource_drift',
  'configuration',
  'variables',
]);

/** Given each item of a list as it ends, with the path to it. Returns what to keep in its place. */
export type Reduce = (item: unknown, path: Step[]) => unknown;

/** A list or an object, and the key in it that leads on. */
export interface Step {
  value?: unknown;
  key?: string | number;
}

/** Asked as each value ends, innermost first, so that even one huge output or instance is never whole in memory. */
function isUnused(value: unknown, path: Step[]): boolean {
  const [top, second] = path;
  if (!second) return false;
  if (!PARTS_READ.has(top?.key) || (top?.key === 'values' && second.key === 'outputs')) return true;
  const at = path.findIndex((step, depth) => isOtherResource(step.value) && Array.isArray(path[depth - 1]?.value));
  // A cluster's value may wait for another resource, so a plan keeps which ones it changes.
  if (at < 0) return Array.isArray(path.at(-1)?.value) && isOtherResource(value) && !dig(value, ['change']);
  const [field, inner] = [path[at], path[at + 1]];
  // A pool's name may begin with the prefix of a `random_id`.
  const isPrefix = inner?.key === 'after' && (path[at + 2]?.key ?? 'prefix') === 'prefix';
  return inner !== undefined && !(field?.key === 'change' && (inner.key === 'actions' || isPrefix));
}

interface Sieve {
  write(chunk: Buffer): void;
  end(): unknown[];
}

async function startSieve(start: Buffer, advice: string, reduce?: Reduce): Promise<Sieve> {
  const { JSONParser, TokenType } = await import('@streamparser/json');
  const decoder = new TextDecoder(getBOMEncoding(start) ?? 'utf-8');
  const parser = new JSONParser({ stringBufferSize: 64 * 1024, separator: '' });
  const documents: unknown[] = [];
  let depth = 0;
  parser.onToken = ({ token }) => {
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if ((token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) && ++depth > DEEPEST) throw tooDeep();
  };
  parser.onValue = ({ value, key, parent, stack }) => {
    if (stack.length === 0) documents.push(value);
    const path = [...stack.slice(1), { value: parent, key }];
    if (!Array.isArray(parent)) {
      if (parent && isUnused(value, path)) delete parent[String(key)];
    } else if (isUnused(value, path)) parent.pop();
    else if (reduce && isRecord(value)) (parent as unknown[])[parent.length - 1] = reduce(value, path);
  };
  const guarded = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      throw error instanceof Unreadable || error instanceof RunError || isBug(error)
        ? error
        : notJson(decode(start), advice);
    }
  };
  return {
    write: (chunk) => guarded(() => parser.write(decoder.decode(chunk, { stream: true }))),
    end() {
      guarded(() => parser.isEnded || parser.end());
      if (depth > 0) throw notJson(decode(start), advice);
      return documents;
    },
  };
}

/** One document, or one to a line, as Terragrunt prints its plans. `advice` is for a file that is neither. */
export async function parseDocuments(bytes: Readable, advice: string, reduce?: Reduce): Promise<unknown[]> {
  const held: Buffer[] = [];
  let size = 0;
  let sieve: Sieve | undefined;
  for await (const chunk of bytes as AsyncIterable<Buffer>) {
    size += chunk.length;
    refuseOver(DOCUMENT_LIMIT, size);
    held.push(chunk);
    if (size <= STREAM_FROM) continue;
    sieve ??= await startSieve(Buffer.concat(held, 1024), advice, reduce);
    for (const part of held.splice(0)) sieve.write(part);
  }
  if (sieve) return sieve.end();
  const text = decode(Buffer.concat(held));
  const document = parseJson(text);
  const documents = document === undefined ? text.trim().split(/\s*\n/).map(parseJson) : [document];
  if (documents.includes(undefined)) throw notJson(text, advice);
  return documents;
}

export async function parseDocument(bytes: Readable, reduce?: Reduce): Promise<unknown> {
  const documents = await parseDocuments(bytes, HOW_TO_PULL, reduce);
  if (documents.length === 1) return documents[0];
  throw new Unreadable('unreadable', `It holds ${documents.length} JSON documents, and not one.`, HOW_TO_PULL);
}

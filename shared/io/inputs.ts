// Finds and opens input files, wherever they are: on disk, in a bucket or on standard input.
import { createReadStream, type Dirent, readdir } from 'node:fs';
import { stat } from 'node:fs/promises';
import { relative, resolve, sep } from 'node:path';
import type { Readable } from 'node:stream';
import picomatch from 'picomatch';
import { isBug } from '../base/errors.ts';
import { dig, rawText } from '../base/json.ts';
import { listed } from '../base/text.ts';
import { bugCause, type Cause, Unreadable } from '../model/blind-spot.ts';
import { isRemote, shownAddress } from './addresses.ts';
import { bucketAccess, describeObject, isBucketUri, listObjects, readObject, splitUri } from './bucket.ts';
import { causeOf } from './failure.ts';
import type { Run } from './run.ts';

export const STANDARD_INPUT = '-';

export interface Input {
  /** A gs:// address, a path from the working folder, or `-`. */
  source: string;
  size?: number;
  generation?: string;
}

/** A path or glob, and the folder that it is relative to. */
export interface Pattern {
  glob: string;
  from: string;
}

const DOT_MARK = '\u0001';
const SLOWEST_BYTES_PER_MILLISECOND = 1000;

function sourceOf(path: string): string {
  const near = relative('.', path);
  return (near.startsWith('..') ? resolve(path) : near).split(sep).join('/');
}

export function atLeastOne<Item>(matches: Item[]): Item[] {
  if (matches.length > 0) return matches;
  throw new Unreadable('no-match', 'No file matches it.', 'Correct the path, or remove it.');
}

/** In a bucket `.` and `..` are names like any other, and Terragrunt writes them. No glob would match them as they are. */
function withPlainDots(path: string): string {
  return path.replace(/(?<=^|\/)(?=\.\.?\/)/g, DOT_MARK);
}

/** How to find the objects that a path in a bucket names. A path that ends in a slash stands for `inFolder` below it. */
export function objectGlob(
  path: string,
  inFolder: string,
): { isGlob: boolean; prefix: string; matches: (name: string) => boolean } {
  const pattern = withPlainDots(path === '' || path.endsWith('/') ? path + inFolder : path);
  const { isGlob, base } = picomatch.scan(pattern);
  if (!isGlob) return { isGlob, prefix: path, matches: (name) => name === path };
  const isMatch = picomatch(pattern, { dot: true });
  const prefix = base && `${base.replaceAll(DOT_MARK, '')}/`;
  return { isGlob, prefix, matches: (name) => !name.endsWith('/') && isMatch(withPlainDots(name)) };
}

/** The objects that a gs:// address matches and, if that took a listing, the address of everything in the listing. */
export async function findObjects(
  run: Run,
  glob: string,
  inFolder: string,
): Promise<{ matches: Input[]; listed?: Set<string> }> {
  const { bucket, name } = splitUri(glob);
  const { isGlob, prefix, matches: isMatch } = objectGlob(name, inFolder);
  try {
    const objects = isGlob ? await listObjects(run, `gs://${bucket}/${prefix}`) : [await describeObject(run, glob)];
    const matches = objects
      .filter(({ uri }) => isMatch(splitUri(uri).name))
      .map(({ uri, size, generation }) => ({ source: uri, size, generation }));
    return { matches: atLeastOne(matches), listed: isGlob ? new Set(objects.map(({ uri }) => uri)) : undefined };
  } catch (error) {
    const { code, reason, advice } = causeOf(error, bucketAccess(glob, isGlob ? 'list' : 'get'));
    throw new Unreadable(code, reason, advice);
  }
}

async function findFiles({ glob, from }: Pattern, inFolder: string): Promise<Input[]> {
  const path = resolve(from, glob);
  const exact = await stat(path).catch(() => undefined);
  if (exact && !exact.isDirectory()) return [{ source: sourceOf(path), size: exact.size }];
  const { glob: search } = await import('tinyglobby');
  const options = { cwd: exact ? path : resolve(from), dot: true, absolute: true, expandDirectories: false };
  // The search passes over a folder that it cannot open, and the files in it would look deleted.
  const closed: string[] = [];
  const open = (
    folder: string,
    how: { withFileTypes: true },
    done: (error: unknown, entries: Dirent[]) => void,
  ): void =>
    readdir(folder, how, (error, entries) => {
      if (error?.code === 'EACCES') closed.push(sourceOf(folder));
      done(error, entries);
    });
  // `.terraform/terraform.tfstate` is the backend's settings, and no state.
  const paths = await search(exact ? inFolder : glob.split(sep).join('/'), {
    ...options,
    ignore: ['**/.terraform/**'],
    fs: { readdir: open as typeof readdir },
  });
  if (closed.length > 0) {
    const reason = `This user may not open ${listed(closed.sort())}, so not all that matches it can be found.`;
    throw new Unreadable('permission-denied', reason, 'Allow it, or narrow the glob.');
  }
  return Promise.all(paths.sort().map(async (found) => ({ source: sourceOf(found), size: (await stat(found)).size })));
}

/** The files that a pattern names. A folder stands for the files in it that match `inFolder`. */
export async function findInputs(run: Run, pattern: Pattern, inFolder: string): Promise<Input[]> {
  if (pattern.glob === STANDARD_INPUT) return [{ source: STANDARD_INPUT }];
  if (isBucketUri(pattern.glob)) return (await findObjects(run, pattern.glob, inFolder)).matches;
  return atLeastOne(await findFiles(pattern, inFolder));
}

export function excludedBy(patterns: Pattern[]): (input: Input) => boolean {
  const absolute = (path: string, from = '.'): string =>
    isRemote(path) ? withPlainDots(path) : resolve(from, path).split(sep).join('/');
  const globs = patterns.flatMap(({ glob, from }) => {
    const full = absolute(glob, from).replace(/\/+$/, '');
    // A state in an http backend goes by its address as it is shown.
    return [full, `${full}/**`, ...(/^https?:/.test(glob) ? [shownAddress(glob)] : [])];
  });
  const matches = picomatch(globs, { dot: true });
  return ({ source }) => matches(absolute(source));
}

export function downloadTimeout({ settings }: Run, size = 0): number {
  return settings.timeout + size / SLOWEST_BYTES_PER_MILLISECOND;
}

export async function readInput<Result>(
  run: Run,
  input: Input,
  consume: (bytes: Readable) => Promise<Result>,
): Promise<Result> {
  const { source, size } = input;
  if (!isBucketUri(source)) return consume(source === STANDARD_INPUT ? process.stdin : createReadStream(source));
  return (await readObject(run, source, consume, downloadTimeout(run, size))).result;
}

const FILE_ERRORS: Record<string, Omit<Cause, 'advice'>> = {
  ENOENT: { code: 'not-found', reason: 'There is no such file.' },
  EISDIR: { code: 'unreadable', reason: 'It is a folder, not a file.' },
  EACCES: { code: 'permission-denied', reason: 'This user may not read it.' },
};

export function inputCause(error: unknown, source: string): Cause {
  if (error instanceof Unreadable) return error.why;
  if (isBug(error)) return bugCause(error);
  if (isBucketUri(source)) return causeOf(error, bucketAccess(source, 'get'));
  const code = rawText(dig(error, ['code']));
  const known = FILE_ERRORS[code] ?? {
    code: 'unreadable',
    reason: `It could not be read (${code || 'unexpected content'}).`,
  };
  return { ...known, advice: 'Check the path and the file.' };
}

import { dirname } from 'node:path';
import { MIB } from '../base/quantities.ts';
import { isRemote } from '../io/addresses.ts';
import { isBucketUri } from '../io/bucket.ts';
import { inputCause, type Pattern, readInput } from '../io/inputs.ts';
import type { Run } from '../io/run.ts';
import { readText } from '../io/text-file.ts';
import { MatrixError, parseMatrixFor } from '../matrix/parse.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Extensions } from '../matrix/types.ts';

const MATRIX_LIMIT = MIB;
const MAY_PASS = ['rate-limited', 'unavailable', 'timeout', 'deadline'];

export interface LoadedMatrix {
  matrix: Matrix;
  /** For showing a rule where it is written. */
  source?: { file: string; text: string };
  states: Pattern[];
  exclude: Pattern[];
}

export const NO_MATRIX: LoadedMatrix = { matrix: {}, states: [], exclude: [] };

export async function loadMatrixFor(extensions: Extensions, run: Run, source: string): Promise<LoadedMatrix> {
  const text = await readInput(run, { source }, (bytes) => readText(bytes, MATRIX_LIMIT)).catch((error: unknown) => {
    const { code, reason, advice } = inputCause(error, source);
    throw new MatrixError(`${source}: ${reason} ${advice}`, MAY_PASS.includes(code));
  });
  const matrix = parseMatrixFor(extensions, text, source);
  const beside = (glob: string): Pattern =>
    isBucketUri(source) && !isRemote(glob) && !glob.startsWith('/')
      ? { glob: `${dirname(source)}/${glob.replace(/^\.\//, '')}`, from: '.' }
      : { glob, from: dirname(source) };
  return {
    matrix,
    source: { file: source, text },
    states: (matrix.terraform?.states ?? []).map(beside),
    exclude: (matrix.terraform?.exclude ?? []).map(beside),
  };
}

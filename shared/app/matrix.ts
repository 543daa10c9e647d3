// The matrix's readers, told which checks and state backends there are. The schema comes before those, so it cannot import them.
import { CHECKS } from '../checks/index.ts';
import type { Run } from '../io/run.ts';
import { parseMatrixFor } from '../matrix/parse.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Extensions } from '../matrix/types.ts';
import { type LoadedMatrix, loadMatrixFor } from '../sources/matrix-file.ts';
import { addressMistake } from '../sources/terraform/backends/index.ts';

export const EXTENSIONS: Extensions = { checks: CHECKS, addressMistake };

export function loadMatrix(run: Run, source: string): Promise<LoadedMatrix> {
  return loadMatrixFor(EXTENSIONS, run, source);
}

export function parseMatrix(text: string, file: string): Matrix {
  return parseMatrixFor(EXTENSIONS, text, file);
}

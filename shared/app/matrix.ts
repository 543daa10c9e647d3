// The matrix's readers, told which checks, state backends and destinations there are. The schema comes before those, so it cannot import them.
import { DESTINATION_TYPES } from '../alerts/destinations/index.ts';
import { CHECKS } from '../checks/index.ts';
import type { Run } from '../io/run.ts';
import { parseMatrixFor } from '../matrix/parse.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Extensions } from '../matrix/types.ts';
import { type LoadedMatrix, loadMatrixFor } from '../sources/matrix-file.ts';
import { addressMistake } from '../sources/terraform/backends/index.ts';

export const EXTENSIONS: Extensions = {
  checks: CHECKS,
  destinationTypes: DESTINATION_TYPES.map(({ type }) => type),
  addressMistake,
};

export function loadMatrix(run: Run, source: string): Promise<LoadedMatrix> {
  return loadMatrixFor(EXTENSIONS, run, source);
}

export function parseMatrix(text: string, file: string): Matrix {
  return parseMatrixFor(EXTENSIONS, text, file);
}

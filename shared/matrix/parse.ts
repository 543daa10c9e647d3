import type * as z from 'zod';
import { UsageError } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';
import { inert } from '../base/text.ts';
import { clusterNamesOf } from './cluster-names.ts';
import { crossCheck } from './cross-checks.ts';
import { attachLines } from './lines.ts';
import { suggestion } from './nearest.ts';
import type { Complain, Path } from './parts.ts';
import { type Matrix, matrixSchema } from './schema.ts';
import type { Extensions } from './types.ts';
import { wrongSpacesIn } from './wrong-spaces.ts';
import { type Mistake, parseYaml } from './yaml.ts';

/** The matrix cannot be used. Its message has one `FILE:LINE: cause` a line. */
export class MatrixError extends UsageError {
  /** The file could not be fetched, so the next run may succeed. */
  readonly passing: boolean;

  constructor(message: string, passing = false) {
    super(message);
    this.passing = passing;
  }
}

const NOUNS: Record<string, string> = { array: 'a list', object: 'a map', record: 'a map' };

function report(issue: z.core.$ZodIssue, complain: Complain): void {
  const path = issue.path as Path;
  if (issue.code === 'unrecognized_keys') {
    const valid = issue.message.split(' ').filter((key) => key !== '$schema');
    for (const key of issue.keys) complain(`unknown key${suggestion(key, valid)}`, [...path, key]);
  } else if (issue.code === 'invalid_type') {
    complain(
      issue.expected === 'nonoptional' ? 'is required' : `must be ${NOUNS[issue.expected] ?? issue.expected}`,
      path,
    );
  } else {
    complain(issue.message, path);
  }
}

function failure(file: string, mistakes: Mistake[]): MatrixError {
  const lines = mistakes
    .sort((a, b) => a.line - b.line)
    .map(({ line, message }) => inert(`${file}:${line}: ${message}`));
  return new MatrixError([...new Set(lines)].join('\n'));
}

/** Reports every mistake at once. */
export function parseMatrixFor(extensions: Extensions, text: string, file: string): Matrix {
  const { data, mistakes, lineOf } = parseYaml(text);
  if (mistakes.length > 0) throw failure(file, mistakes);
  const withCauses = (found: Mistake[]): MatrixError =>
    failure(file, [...wrongSpacesIn(text, { tabs: false }), ...found]);
  if (!isRecord(data)) throw withCauses([{ line: 1, message: 'is not a matrix, which begins with "version: 1"' }]);

  const complain: Complain = (message, path = []) => {
    const name = path.findLast((step) => typeof step === 'string');
    mistakes.push({ line: lineOf(path), message: name === undefined ? message : `${name}: ${message}` });
  };
  // `x-` keys hold anchors, and a section whose entries were all deleted is left as null.
  const sections = Object.fromEntries(
    Object.entries(data).filter(([key, value]) => !key.startsWith('x-') && (value !== null || key === 'slack')),
  );
  const names = clusterNamesOf(sections.clusters);
  // The schema is made for this file and used once, so compiling it would cost more than it saves.
  const result = matrixSchema(names, extensions).safeParse(sections, { jitless: true });
  for (const issue of result.error?.issues ?? []) report(issue, complain);
  crossCheck(sections, names, complain);
  if (!result.data || mistakes.length > 0) throw withCauses(mistakes);
  attachLines(result.data, sections, names, lineOf);
  return result.data;
}

// The parts of the matrix that say where the fleet and its states are.
import type * as z from 'zod';
import { type Discovery, PARENT } from '../model/discovery.ts';
import { Invalid, listOf, nameOf, object, quoted, STRING, textMap, texts, withShorthand } from './parts.ts';
import type { Extensions } from './types.ts';

function parentOf(raw: unknown): string {
  const parent = nameOf(raw).toLowerCase().replace('organisations/', 'organizations/');
  if (!PARENT.test(parent)) throw new Invalid(`must be folders/ID or organizations/ID, by number, not ${quoted(raw)}`);
  return parent;
}

export const discoverSchema: z.ZodType<Discovery> = withShorthand(
  'under',
  object({
    under: listOf(STRING, parentOf)
      .refine((parents) => parents.length > 0, 'names no folder or organisation')
      .describe('folders/ID or organizations/ID, each with all folders below it.'),
    projects: texts.describe('Only the projects whose id matches one of these globs.'),
    labels: textMap.describe('Only the projects with all of these labels.'),
    exclude: texts.describe('Globs for the ids of projects to leave out.'),
  }).required({ under: true }),
  { type: ['string', 'array'] },
).describe('Projects to find at each run, and to watch whole.');

export function terraformSchema({ addressMistake }: Extensions) {
  const stateAddressOf = (raw: unknown): string => {
    const mistake = addressMistake(nameOf(raw));
    if (mistake) throw new Invalid(mistake);
    return nameOf(raw);
  };
  return object({
    states: listOf(STRING, stateAddressOf).describe(
      'Paths, or addresses in a backend, such as gs://BUCKET/**/*.tfstate.',
    ),
    exclude: texts,
  });
}

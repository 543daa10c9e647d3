import { EXTENSIONS } from '../shared/app/matrix.ts';
import { jsonSchema } from '../shared/matrix/schema.ts';
import { attributePage } from './attribute-page.ts';
import { enumValuesModule } from './enum-values.ts';
import { pageModule } from './page.ts';

/** The files that derive from the source, by their path from the project's root. */
export function generatedFiles(): Record<string, string> {
  return {
    'docs/attributes.md': attributePage(),
    'shared/gke/enum-values.ts': enumValuesModule(),
    'shared/report/html/built.ts': pageModule(),
    'parity.schema.json': `${JSON.stringify(jsonSchema(EXTENSIONS), null, 2)}\n`,
  };
}

// How the matrix picks clusters and pools.
import type * as z from 'zod';
import { object, textMap, texts, withShorthand } from './parts.ts';

export const poolMatch = withShorthand('name', object({ name: texts, labels: textMap, address: texts }), {
  type: ['string', 'array'],
});

const criteria = { projects: texts, names: texts, locations: texts, labels: textMap };
export const selector = object({
  ...criteria,
  exclude: object(criteria).describe('Leaves out the clusters that this picks.'),
});

export type PoolMatch = z.infer<typeof poolMatch>;
export type Selector = z.infer<typeof selector>;

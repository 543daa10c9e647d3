import type { Dataset } from './dataset.ts';
import { familyQuotas } from './family-quotas.ts';
import { instanceGroups } from './instance-groups.ts';
import { machineTypes } from './machine-types.ts';
import { quotas } from './quotas.ts';
import { creationErrors } from './creation-errors.ts';
import { globalQuotas } from './global-quotas.ts';
import { subnets } from './subnets.ts';
import { support } from './support.ts';
import { zones } from './zones.ts';

/** Live reads, `doctor`, dumps and the snapshot file all follow from this list. */
export const DATASETS: Dataset[] = [
  zones,
  machineTypes,
  instanceGroups,
  creationErrors,
  support,
  quotas,
  familyQuotas,
  globalQuotas,
  subnets,
];

/** Every dataset that an audit may come to need. Those that are read on request count only if `needed` names them. */
export function usualDatasets(needed: string[]): Dataset[] {
  return DATASETS.filter(({ name, onRequest }) => !onRequest || needed.includes(name));
}

import type { Check } from '../audit/check.ts';
import type { Matrix } from '../matrix/schema.ts';
import { conflict } from './conflict.ts';
import { departure } from './departure.ts';
import { divergence } from './divergence/index.ts';
import { fit } from './fit.ts';
import { headroom } from './headroom/index.ts';
import { health } from './health.ts';
import { ignoredCode } from './ignored-code.ts';
import { missing } from './missing/index.ts';
import { plan } from './plan/index.ts';
import { retirement } from './retirement.ts';
import { rollout } from './rollout.ts';
import { rule } from './rule/index.ts';
import { unmanaged } from './unmanaged.ts';
import { waiver } from './waiver.ts';
import { zones } from './zones.ts';

/** One check for each kind of finding. No check depends on another. */
export const CHECKS: readonly Check[] = [
  missing,
  unmanaged,
  departure,
  conflict,
  retirement,
  zones,
  fit,
  headroom,
  health,
  divergence,
  rollout,
  ignoredCode,
  plan,
  rule,
  // Last, so that it sees every use of a waiver.
  waiver,
];

/** The datasets that the checks need for this matrix. */
export function datasetsFor(matrix: Matrix): string[] {
  return [...new Set(CHECKS.flatMap((check) => check.datasets?.(matrix) ?? []))];
}

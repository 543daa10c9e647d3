import type { Scope } from './blind-spot.ts';
import type { Severity } from './fleet.ts';

export const PROBLEM_KINDS = ['blind-spot', 'broken-matrix', 'over-limit'] as const;

/** What is wrong with the audit itself, as a finding is what is wrong with the fleet. */
export interface Problem {
  id: string;
  kind: (typeof PROBLEM_KINDS)[number];
  severity: Severity;
  message: string;
  advice: string;
  /** A failed read, which often passes by itself. */
  mayPass?: boolean;
  /** For a blind spot: what could not be read, and what that hides. */
  source?: string;
  scope?: Scope;
}

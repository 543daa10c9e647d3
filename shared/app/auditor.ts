// Binds a matrix to its sources, so that the code that keeps the ledger need not know how a fleet is read.
import type { Recalled } from '../history/recall.ts';
import { LOOK_UP_SHARE, type Run, withShare } from '../io/run.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { ChangedBy, Finding } from '../model/finding.ts';
import { narrowed } from '../report/narrow.ts';
import type { Narrowing } from '../report/selection.ts';
import { whoChanged } from '../sources/google/audit-log.ts';
import type { LoadedMatrix } from '../sources/matrix-file.ts';
import { scopeOf } from '../sources/scope.ts';
import { type Audit, audit, type Sources } from './audit.ts';

/** A matrix, and the means to audit its fleet. Tests supply their own. */
export interface Auditor {
  matrix: Matrix;
  /** `withOpenFindings` are projects that stay in the audit even if no state names them any longer. */
  audit(withOpenFindings?: string[], recalling?: Promise<Recalled>): Promise<Audit>;
  /** Only the matrix's states name the projects, so even a read-only audit needs the ledger to know them all. */
  followsMatrixStates?: boolean;
  whoChanged?(findings: Finding[], lastRun?: number): Promise<Map<string, ChangedBy>>;
}

export function auditorFor(run: Run, loaded: LoadedMatrix, sources: Sources = {}): Auditor {
  const auditor = {
    matrix: loaded.matrix,
    audit: (withOpenFindings?: string[], recalling?: Promise<Recalled>) =>
      audit(run, loaded, { ...sources, withOpenFindings }, recalling),
    followsMatrixStates:
      scopeOf(loaded.matrix, sources).followsInputs && !sources.states?.length && !sources.live?.length,
  };
  // An audit of saved files makes no call to Google, so it does not read the audit log either.
  if (sources.live?.length) return auditor;
  return {
    ...auditor,
    whoChanged: (findings, lastRun) => whoChanged(withShare(run, LOOK_UP_SHARE), findings, lastRun),
  };
}

/** Refuses a group or cluster that the audit does not have, before anything is sent or stored. It narrows nothing. */
export function withNarrowingChecked(auditor: Auditor, narrowing: Narrowing): Auditor {
  return {
    ...auditor,
    async audit(...known) {
      const result = await auditor.audit(...known);
      narrowed(result, narrowing);
      return result;
    },
  };
}

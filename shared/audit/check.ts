// What a check is. The checks themselves, and their list, are in checks/.
import type { Matrix } from '../matrix/schema.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Finding, Kind } from '../model/finding.ts';
import type { Severity } from '../model/fleet.ts';
import type { Roster } from '../model/memory.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { JudgedExpectation } from '../parity/expect.ts';
import type { RolloutProgress, Rollouts } from '../parity/rollouts.ts';
import type { AuditedGroup } from '../parity/rows.ts';
import { Table } from '../parity/table.ts';
import type { WaiverUse } from '../waivers/matching.ts';
import type { Result } from './result.ts';

/** All that a check may look at. */
export interface Facts extends FleetFacts, Rollouts {
  groups: AuditedGroup[];
  table: Table;
  expectations: JudgedExpectation[];
  rollouts: RolloutProgress[];
  roster: Roster;
}

/** What the checks of the fleet concluded. */
export interface Conclusions {
  results: ReadonlyMap<Kind, Result[]>;
  blindSpots: BlindSpot[];
  waivers: WaiverUse;
}

interface Description<K extends Kind> {
  kind: K;
  /** A few words for what the finding is about. Reports show findings with one heading together. */
  heading(finding: Finding): string;
  /** For a finding that does not state its own. */
  severity: Severity;
  /** The matrix's `checks` sets its severity, or switches it off. */
  optional?: true;
  /** The datasets that must be read for this matrix, besides those that every audit reads. */
  datasets?(matrix: Matrix): string[];
  /** The finding is about this very pool, so it does not pass on to a replacement with the same base name. */
  endsWithPool?: true;
  /** Two roles of one cluster can each have this finding about the same subject. */
  perRole?: true;
  /** Whether a plan is to answer for a finding that the fleet has already. Left out: if any of its values changes. */
  isNewSince?: (finding: Finding, earlier: Finding) => boolean;
}

export interface FleetCheck<K extends Kind = Kind> extends Description<K> {
  run(facts: Facts): Result<K>[];
}

/** A check of the matrix itself. It runs after the checks of the fleet, and sees what they concluded. */
export interface MatrixCheck<K extends Kind = Kind> extends Description<K> {
  /** Waivers apply to its findings, as they do to those about the fleet. */
  waivable?: true;
  review(facts: Facts, outcome: Conclusions): Result<K>[];
}

export type Check = FleetCheck | MatrixCheck;

import type { Attribute } from '../attributes/types.ts';
import type { Kind } from '../model/finding.ts';
import type { Severity, Value, Values } from '../model/fleet.ts';

/** Stands for the value that the group's reference has. */
export const REFERENCE = Symbol('reference');
export type Operand = Value | undefined | typeof REFERENCE;

export type Test =
  | { operator: 'equals' | 'min' | 'max' | 'includes'; operand: Operand }
  | { operator: 'one_of'; operands: Operand[] }
  | { operator: 'matches'; glob: string }
  | { operator: 'not'; tests: Test[] };

/** Where a rule is written. */
export interface RuleRef {
  /** Its keys from the top, such as `groups.ci.pools.workers.expect.machine_type`. */
  path: string;
  line: number;
}

export interface Written {
  /** By key, or as `fits.NAME`, `checks.KIND`, `overrides.PATTERN` and `except.PATH`. The entry itself is under ''. */
  lines?: Record<string, RuleRef | undefined>;
}

export interface Expectation {
  attribute: Attribute;
  /** Its keys under `expect`. */
  keys: (string | number)[];
  rule?: RuleRef;
  /** Null in an override lifts the expectation. */
  tests: Test[] | null;
}

export interface Toleration {
  key?: string;
  /** Left out, any value is tolerated. */
  value?: string;
  effect?: string;
}

/** Keyed by a cluster's id or name, by a glob, or by KEY=VALUE. */
export type Overrides<Kept> = Record<string, Kept>;

/** The severity of each optional check, by its kind of finding. */
export type CheckSettings = Partial<Record<Kind, Severity | 'off'>>;

/** One attribute that a rollout changes. Undefined is unset. */
export interface Move {
  attribute: Attribute;
  from: Value | undefined;
  to: Value | undefined;
  /** All that the rollout names on each side. The parts of a maintenance window have a meaning only together. */
  beside: Record<'from' | 'to', Values>;
}

/** What the matrix's schema must know of the checks and the state backends, which are added without touching it. */
export interface Extensions {
  /** The matrix's `checks` sets the severity of an `optional` one. */
  checks: readonly { kind: Kind; optional?: true }[];
  destinationTypes: string[];
  addressMistake: (address: string) => string | undefined;
}

import type { Attribute } from '../attributes/types.ts';
import type { Discovery } from '../model/discovery.ts';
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

export interface PoolMatch {
  name?: string[];
  labels?: Record<string, string>;
  address?: string[];
}

export interface Toleration {
  key?: string;
  /** Left out, any value is tolerated. */
  value?: string;
  effect?: string;
}

export interface Resources {
  cpu?: number;
  memory?: number;
}

export interface Workload extends Resources {
  gpu?: number;
  gpu_type?: string;
  architecture?: string;
  tolerations?: Toleration[];
  overhead?: Resources;
}

export interface Rules extends Written {
  expect?: Expectation[];
  same?: 'all' | Attribute[];
  except?: Attribute[];
  severity?: Severity;
}

export interface RoleRules extends Rules {
  match?: PoolMatch;
  /** A cluster may do without it. */
  optional?: boolean;
  fits?: Record<string, Workload | null>;
  overhead?: Resources;
}

/** Keyed by a cluster's id or name, by a glob, or by KEY=VALUE. */
export type Overrides<Kept> = Record<string, Kept>;

export interface Role extends RoleRules {
  overrides?: Overrides<RoleRules>;
}

export interface Selector {
  projects?: string[];
  names?: string[];
  locations?: string[];
  labels?: Record<string, string>;
  /** Leaves out the clusters that this picks. */
  exclude?: Omit<Selector, 'exclude'>;
}

export interface SlackSettings {
  channel?: string;
  min_severity?: Severity;
  /** In milliseconds. */
  for?: number;
  remind?: number;
  upgrade_grace?: number;
}

/** The severity of each optional check, by its kind of finding. */
export type CheckSettings = Partial<Record<Kind, Severity | 'off'>>;

export interface Group extends Rules {
  clusters?: string[];
  select?: Selector;
  count?: number;
  /** The key of a label. The clusters with each of its values form a group of their own. */
  per?: string;
  /** Keys of labels whose values count as the cluster's own names. */
  varies_by?: string[];
  /** A cluster's id, or KEY=VALUE. */
  reference?: string;
  checks?: CheckSettings;
  pools?: Record<string, Role>;
  overrides?: Overrides<Rules & { pools?: Record<string, RoleRules> }>;
  slack?: SlackSettings;
}

export interface BaselineRules extends Rules {
  pools?: Rules;
}

/** What must hold in every watched cluster, in a group or not. */
export interface Baseline extends BaselineRules {
  overrides?: Overrides<BaselineRules>;
}

/** One attribute that a rollout changes. Undefined is unset. */
export interface Move {
  attribute: Attribute;
  from: Value | undefined;
  to: Value | undefined;
  /** All that the rollout names on each side. The parts of a maintenance window have a meaning only together. */
  beside: Record<'from' | 'to', Values>;
}

export interface Rollout extends Written {
  name: string;
  group: string;
  role?: string;
  /** A glob. With neither this nor a role, the rollout changes the clusters' own attributes. */
  pool?: string;
  moves: Move[];
  /** The waves, each a list of cluster patterns. */
  order?: string[][];
  /** The last allowed day as YYYY-MM-DD, or a time, in UTC. */
  by: string;
  owner?: string;
  reason?: string;
}

export interface Retirement extends Written {
  cluster?: string;
  pool: PoolMatch;
  /** The last allowed day as YYYY-MM-DD, or a time, in UTC. */
  by?: string;
  owner?: string;
  reason?: string;
}

export interface Waiver extends Written {
  id?: string;
  group?: string;
  role?: string;
  cluster?: string;
  pool?: string;
  kind?: Kind;
  subject?: string;
  /** What its name stands for, among the attributes of clusters and of pools. */
  attribute?: Attribute[];
  value?: unknown;
  /** For a tie: the value that it accepts in each place, by CLUSTER or CLUSTER/POOL. */
  values?: Record<string, unknown>;
  until?: string;
  owner?: string;
  reason: string;
}

/** What the matrix's schema must know of the checks and the state backends, which are added without touching it. */
export interface Extensions {
  /** The matrix's `checks` sets the severity of an `optional` one. */
  checks: readonly { kind: Kind; optional?: true }[];
  addressMistake: (address: string) => string | undefined;
}

/** A loaded matrix. Short names have been replaced by cluster ids. */
export interface Matrix extends Written {
  name?: string;
  projects?: string[];
  discover?: Discovery;
  terraform?: { states?: string[]; exclude?: string[] };
  clusters?: Record<string, string>;
  groups?: Record<string, Group>;
  baseline?: Baseline;
  checks?: CheckSettings;
  rollouts?: Rollout[];
  retire?: Retirement[];
  waivers?: Waiver[];
  slack?: SlackSettings & { routes?: { select: Selector; channel: string }[] };
}

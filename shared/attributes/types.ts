import type { Raw } from '../base/json.ts';
import type { Range } from '../base/quantities.ts';
import type { Place, Reading, Resource, Severity, Value, Values } from '../model/fleet.ts';

export type Level = 'cluster' | 'pool';

/** How a value is read and compared. The reference page explains each. */
export type Type =
  | 'flag'
  | 'number'
  | 'word'
  | 'text'
  | 'link'
  | 'duration'
  | 'time'
  | 'date'
  | 'version'
  | 'bytes'
  | 'cores'
  | 'list'
  | 'scopes'
  | 'map'
  | 'blocks'
  | 'block';

/** Terraform's schema in short: a type, a single block, or a repeated block in brackets. */
export type Shape = { [key: string]: Type | Shape | [Shape] };

/** A departure from the general rule, which is: the API's field is the camelCase of Terraform's, and means the same. */
export interface Exception {
  why: string;
  /** Where the API has it: a dotted path from the enclosing block (`''` is that block), or a function of the block. */
  api?: string | ((block: Raw) => unknown);
  /** How the state has it, where that is not under its own key. Undefined means that the provider did not know it. */
  state?: (block: Raw) => unknown;
  /** The state's spelling of "not set". */
  unset?: string;
  /** Values that mean the same as not set. */
  defaults?: Value[];
  /** Values between which GKE switches by itself. */
  synonyms?: string[];
  /** The API field that switches this block on. The block is then an attribute too, and covers what is in it. */
  switchedBy?: string;
  /** Has no effect while its block is switched off. */
  dormantWhenOff?: true;
  /** Entries that GKE adds by itself. Their removal still counts. */
  gkeAdds?: (key: string, value: unknown) => boolean;
  /** Whether GKE has a reason to add such an entry to this pool. Without it, GKE may add the entry to any pool. */
  addedFor?: (entry: Values, pool: Values) => boolean;
  /** Entries that are GKE's to add, change and remove. */
  gkeOwns?: (key: string) => boolean;
  /** Its values may be secrets, except under these keys. */
  hiddenExcept?: string[];
  /** The order of its items matters. */
  ordered?: true;
  /** Whether a difference from state is to be ignored, because no person made it. On a block, it holds for all in it. */
  silent?: (live: Resource, state: Resource) => boolean;
}

/** How to tell what is in effect when a setting has no value of its own. */
export interface InEffect {
  why: string;
  /** The cluster's attribute whose value a pool then has. */
  inherits?: string;
  /** What to keep in `reported` from the API's whole cluster or pool. */
  api?: (resource: Raw) => Value | undefined;
  read: (place: Place, reported: Value | undefined) => Reading;
}

/** One of two values that are compared. A value from the matrix has no place. */
export interface Side {
  value: Value | undefined;
  place?: Place;
  /** For the value of an `expect`, the parts of a maintenance window that are expected with it. */
  beside?: Values;
}

/** How to tell that two values are one thing in two spellings. */
export interface Spelling {
  why?: string;
  same: (a: Side, b: Side) => boolean;
  /** The other ways to write a value. A rule that forbids a value may reach further than one that asks for it. */
  others?: (value: Value | undefined, place: Place | undefined, isForbidden: boolean) => string[];
}

/** A node of the schema: an attribute, a block of them, or a part of a repeated block. */
export interface Field extends Partial<Exception> {
  key: string;
  path: string;
  type: Type;
  children: Field[];
  /** Peers may differ in it by their own cluster, pool, project or region names. */
  holdsNames?: boolean;
  /** The value in effect when it is left out, where that is always the same. */
  whenUnset?: Value;
  inEffect?: InEffect;
  spelling?: Spelling;
}

export interface Attribute extends Field {
  level: Level;
  severity: Severity;
  recreatesNodes: boolean;
  /** Whether `same: all` compares it. */
  betweenPeers: boolean;
  /** The path of the switched block that it is in. */
  within?: string;
  /** The path of the switch that it comes and goes with. */
  governedBy?: string;
  derived?: Derived;
  /** Set when this is one key of a map. */
  entry?: { of: Attribute; key: string };
}

export interface Derived {
  type: Type;
  meaning: string;
  /** The attributes that it follows from. */
  from: string[];
  /** The pool attributes that a cluster's attribute follows from. A finding on it has no `caused_by`, since several pools may have changed. */
  fromPools?: string[];
  read: (place: Place, readPool: (place: Place, path: string) => Reading) => Reading;
  /** For an estimate, the range that the true value lies in. `read` gives its low end. */
  range?: (place: Place) => Range | undefined;
  /** The Compute data that it is calculated from. */
  needs?: 'zones' | 'machine types' | 'instance groups' | 'quotas' | 'support dates';
  /** The calculation behind the value, for a finding's message. */
  explain?: (place: Place) => string | undefined;
  /** What to do about the value, where no setting is the cause. */
  advice?: (place: Place) => string | undefined;
}

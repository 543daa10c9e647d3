import type { Fix } from './fix.ts';
import type { Severity, Value } from './fleet.ts';

/** A value as reports spell it. */
export type Shown = Value | null;

/** The kinds of finding, each with the fields that only it has. Every check adds its own entry from its own file. */
export interface FieldsByKind {}

export type Kind = keyof FieldsByKind;

export type Against = 'matrix' | 'peers' | 'state';

export interface TerraformLink {
  source: string;
  address: string;
}

export interface ChangedBy {
  principal: string;
  at: string;
  method: string;
  /** False when the log entry is about the resource but cannot be tied to the attribute. */
  certain: boolean;
  /** Who else set the same map, list or block since the last run. Each may have made a part of the change. */
  others?: string[];
}

export interface CommonFields {
  id: string;
  against: Against[];
  severity: Severity;
  group: string | null;
  role: string | null;
  cluster: string | null;
  pool: string | null;
  attribute: string | null;
  /** The workload, role, zone or waiver that it is about. */
  subject: string | null;
  live: Shown;
  state: Shown;
  declared: Shown;
  peers: Shown;
  terraform: TerraformLink | null;
  message: string;
  advice: string;
  fix?: Fix;
  /** GKE is changing the cluster or pool. */
  changing?: true;
  /** With a plan: whether the plan brings it about. */
  introduced?: boolean;
  /** The id of the finding that this one follows from. People are shown the two as one item. */
  caused_by?: string;
  /** Work under way that explains it. Its alert waits for that, for a bounded time. */
  explained_by?: 'apply' | 'operation' | 'upgrade';
  /** From the ledger: the end of that wait. */
  waits_until?: string;
  /** From the ledger: someone is working on it. */
  acknowledged?: { until: string; reason: string; by?: string };
  /** From the ledger: the id that `ack` takes, if not its own. Null while no stored run has seen it with this value. */
  ack_id?: string | null;
  first_seen?: string;
  changed_by?: ChangedBy;
}

type KindField = { [Each in Kind]: keyof FieldsByKind[Each] }[Kind];

/** The other kinds' fields can be read, as undefined, but not set. */
export type FieldsOf<K extends Kind> = FieldsByKind[K] &
  Partial<Record<Exclude<KindField, keyof FieldsByKind[K]>, never>>;

export type Finding<K extends Kind = Kind> = { [Each in K]: CommonFields & { kind: Each } & FieldsOf<Each> }[K];

/** One value in one place. */
export type Sample = Pick<CommonFields, 'cluster' | 'pool' | 'attribute' | 'live'> & { was?: CommonFields['live'] };

export type WaivedFinding = Finding & { waiver: { reason: string; owner: string | null; until: string | null } };

/** What became of a finding that an earlier run had and this run has not. */
export type Resolution = 'fixed' | 'deleted' | 'no longer audited' | 'moved' | 'unread';

export function linkOf({ source, address }: TerraformLink): TerraformLink {
  return { source, address };
}

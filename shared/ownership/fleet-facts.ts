import type { AuditSize } from '../io/audit-size.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Selector } from '../matrix/selectors.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import type { Cluster, Resource, Severity } from '../model/fleet.ts';
import type { ForgottenResource, KeptResource, PlacedChange, States } from '../model/terraform.ts';
import type { Claims } from './claims.ts';
import type { Owner } from './drift.ts';

export interface PlanFacts {
  changes: PlacedChange[];
  kept: KeptResource[];
  /** Without those that another of the plans takes over. */
  forgotten: ForgottenResource[];
  /** The fleet before the apply. */
  live: FleetIndex;
  /** The groups that each cluster is in before the apply, by its id. */
  liveGroups: ReadonlyMap<string, { name: string; severity?: Severity }[]>;
}

/** What was read, before the clusters are sorted into groups. Nothing changes it. */
export interface FleetFacts {
  fleet: FleetIndex;
  states: States;
  matrix: Matrix;
  /** The time of the audit, in milliseconds. */
  now: number;
  /** Set when `fleet` is as a plan would leave it. States are then not compared, and only give pools their addresses. */
  plan?: PlanFacts;
  /** Work that grows with the fleet reports here, and is stopped if it outgrows the memory or the deadline. */
  auditSize: AuditSize;
  /** The clusters that a selector picks. */
  selected: (select: Selector) => Cluster[];
  /** What the states hold, by cluster id. */
  claims: ReadonlyMap<string, Claims>;
  /** The state's record of each live cluster and pool that has one. */
  owners: ReadonlyMap<Resource, Owner>;
}

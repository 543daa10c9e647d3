import { isRecord } from '../base/json.ts';
import type { BlindSpot } from './blind-spot.ts';

export type Value = string | number | boolean | Value[] | { [key: string]: Value };

/** Values by attribute path. An attribute that is absent is unset. */
export type Values = Record<string, Value>;

/** What a source has no way to say: its provider had no such field, or the data behind it was not read. */
export const UNKNOWN = Symbol('unknown');
export type Reading = Value | undefined | typeof UNKNOWN;

/** The form that live data, dumps, states and plans all take before they meet. */
export interface Resource {
  values: Values;
  unknown: ReadonlySet<string>;
  /**
   * What GKE said that a state cannot hold, by attribute path: that a setting was switched off and not just left out,
   * or which mode is in use. States and the earliest snapshots do not have it.
   */
  reported?: Values;
}

export const NOTHING_UNKNOWN: ReadonlySet<string> = new Set();

/** What GKE says of a cluster's or a pool's state. */
export interface Health {
  status: string;
  conditions?: string[];
  /** When a blue-green upgrade is due to delete its old nodes. */
  blueGreenEnds?: string;
}

export interface Pool extends Resource {
  name: string;
  /** Left out where it was not read, which never means healthy. */
  health?: Health;
  /** The share of its pod range that is taken, from 0 to 1, by any pool of any cluster. */
  podRangeUsage?: number;
  /** For a pool that a plan creates or changes, the nodes that the planned usage counts for it. */
  plannedNodes?: number;
  /** GKE is creating, changing or deleting it. */
  changing: boolean;
  /** Made by Autopilot or by node auto-provisioning. */
  gkeOwned: boolean;
  /** Links to its instance groups, until their sizes are looked up. */
  instanceGroups?: string[];
  /** What its instance groups ask for. */
  nodesByZone?: Record<string, number>;
  /** Set while groups have nodes to create. `short` is how many of `nodesByZone` do not exist, without an upgrade's extra nodes. */
  creating?: { short: number; groups: { path: string; zone: string; nodes: number }[] };
  /** The Terraform address, for a pool that comes from a plan. */
  address?: string;
}

/** The subject of the finding about nodes that a pool's groups have yet to create. */
export const NOT_CREATED = 'nodes not created';

export interface Cluster extends Resource {
  id: string;
  project: string;
  location: string;
  name: string;
  projectNumber?: string;
  health?: Health;
  /** When its certificate authority expires. Left out where the certificate could not be read. */
  authorityExpires?: string;
  changing: boolean;
  /** The settings that providers before 6.49 read from older API fields. */
  olderValues?: Values;
  /** The Terraform address, for a cluster that comes from a plan. */
  address?: string;
  pools: Pool[];
}

export interface Zone {
  region: string;
  up: boolean;
}

export interface MachineType {
  vcpus: number;
  memoryMib: number;
  sharedCore: boolean;
  architecture: string;
  gpus?: { type: string; count: number }[];
  zones: string[];
}

export interface Subnet {
  cidr: string;
  /** The secondary ranges, by name. */
  ranges: Record<string, string>;
  /** The addresses of `cidr` that are free, where Compute says. */
  free?: number;
}

/** What a plan holds besides its clusters and pools. */
export interface PlannedCapacity {
  /** The project and the region are empty where the code leaves them to the provider. */
  subnets: (Subnet & { name: string; project: string; region: string })[];
  /** The pool that a new cluster starts with and Terraform then removes, by the cluster's address. */
  firstPools: Record<string, Values>;
}

/** What the datasets have read. A dataset adds its own optional field from its own file. */
export interface Compute {
  zones: Record<string, Zone>;
  machineTypes: Record<string, MachineType>;
  /** The zones whose machine types were listed, so that an absent type is known not to be offered. */
  machineTypeZones: string[];
  /** By link, from `projects/` on. Null where Google was asked and did not give it. */
  subnets?: Record<string, Subnet | null>;
  /** The days on which support ends, by minor version. */
  support?: Record<string, { standard?: string; extended?: string }>;
  planned?: PlannedCapacity;
}

export interface Snapshot {
  /** The projects that the audit covers. */
  projects: string[];
  /** Those whose every cluster is here. In the others, absence proves nothing. */
  listedWhole: string[];
  /** Project ids by project number, where a source gave both. */
  projectIds: Record<string, string>;
  /** When the fleet was read, if it comes from a snapshot file. Of several files, the earliest. */
  observedAt?: string;
  clusters: Cluster[];
  compute: Compute;
  blindSpots: BlindSpot[];
  /** Compute reads that were refused. They are optional, so only a rule that needs one makes a blind spot of it. */
  skipped: BlindSpot[];
}

/** A cluster, or one of its pools, with what derived attributes need. */
export interface Place {
  cluster: Cluster;
  pool?: Pool;
  compute: Compute;
  /** The roles or base names of the cluster's pools, where a group has assigned roles. */
  poolNames?: string[];
  /** The cluster's values of its group's `varies_by` labels, which count as its own names. */
  variesBy?: Record<string, string>;
  /** The time of the audit, which tells whether a maintenance window has begun. */
  now?: number;
}

export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export function rank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export function resourceOf({ cluster, pool }: Place): Resource {
  return pool ?? cluster;
}

export function stringsOf(value: Reading): string[] {
  return Array.isArray(value) ? (value as string[]) : [];
}

export function recordsOf(value: Reading): Values[] {
  return Array.isArray(value) ? (value as Values[]) : [];
}

export function mapOf(value: Reading): Record<string, string> {
  return isRecord(value) ? (value as Record<string, string>) : {};
}

export function resourceCount(clusters: Cluster[]): number {
  return clusters.reduce((sum, { pools }) => sum + 1 + pools.length, 0);
}

import { HOUR } from '../base/clock.ts';
import type { BlindSpot } from './blind-spot.ts';
import type { TerraformLink } from './finding.ts';
import type { Resource, Value } from './fleet.ts';
import type { ClusterRef } from './ids.ts';

/** A cluster or a pool as a state has it. */
export interface Recorded extends Resource, TerraformLink {
  cluster: ClusterRef;
  pool?: string;
  /** Deposed, or never read back after a failed create: it owns the resource, and says nothing about it. */
  ownsOnly: boolean;
  /** For a cluster, its `node_pool` list, less the pools that have a resource in the same state. */
  inlinePools?: Recorded[];
  removesDefaultPool?: boolean;
  /** The paths that Terraform marks as sensitive. */
  sensitive?: string[];
  /** The paths of settings in it that the catalogue does not know. */
  unknownSettings?: string[];
}

/** A google_compute_zones data source. */
export interface ZoneListing extends TerraformLink {
  region: string;
  zones: string[];
}

export interface StateLock {
  /** As Terraform writes it, such as `OperationTypeApply`, `OperationTypePlan` or `state-mv`. */
  operation: string;
  /** Milliseconds since 1970. */
  created: number;
  who?: string;
}

/** A lock that is older than this was probably left by an apply that died. */
export const APPLY_LIMIT = 2 * HOUR;

export function isApply({ operation }: StateLock): boolean {
  return operation === 'OperationTypeApply';
}

export interface State {
  source: string;
  lineage?: string;
  serial: number;
  resources: Recorded[];
  zoneListings: ZoneListing[];
  /** The clusters that its Composer environments made. Composer owns them, so the state has none of their settings. */
  composerClusters?: ClusterRef[];
  /** The clusters that its google_gke_hub_membership resources register, each with its fleet's host project. */
  memberships?: { cluster: ClusterRef; project: string }[];
  /** Set while someone holds the state's lock. */
  lock?: StateLock;
}

export interface States {
  /** Whether any source of states was given. */
  given: boolean;
  /** Each of those sources, as a blind spot shows it. */
  addresses?: string[];
  read: State[];
  /** States with a lower serial than another of their lineage. What counts of them depends on what is live. */
  olderCopies?: State[];
  blindSpots: BlindSpot[];
  /** What was passed over, and does not make the audit incomplete. */
  skipped?: BlindSpot[];
}

export interface PlannedChange extends TerraformLink {
  /** A plan may not know a new resource's project or location yet. */
  cluster: Partial<ClusterRef>;
  level: 'cluster' | 'pool';
  /** The pool's name before and after. A new pool that has only a `name_prefix` goes by that. */
  poolBefore?: string;
  poolAfter?: string;
  before?: Resource;
  after?: Resource;
  /** What the state said before the plan's refresh. */
  recorded?: Resource;
  /** The paths that Terraform marks as sensitive, before or after. */
  sensitive?: string[];
  replaces: boolean;
  /** The attributes that force the replacement. */
  forcedBy: string[];
  /** The attributes that the code sets to a value which only the apply will tell. Any other unknown one is left to GKE. */
  computedLater: string[];
  /** The attributes that are sent as off, where leaving them out would mean something else. */
  switchedOff: string[];
  /** A cluster's `min_master_version`, if the plan sets or changes it. */
  leastVersion?: string;
}

export interface PlacedChange extends PlannedChange {
  /** Left out if the plan does not tell which cluster it is. */
  clusterId?: string;
}

/** The pool that a cluster's own `node_config` describes. */
export const DEFAULT_POOL = 'default-pool';

/** Stands for the name of a new pool that is not known yet. */
export const UNNAMED_POOL = '(known after apply)';

/** People put these under `ignore_changes` because GKE changes them. */
export const IGNORED_ON_PURPOSE = ['node_count', 'initial_node_count', 'version'];

/** An attribute that the code sets, and that the plan does not change. */
export interface DeclaredSetting {
  path: string;
  value?: Value;
  /** The reference that the value comes from, such as `var.machine_type`. */
  through?: string;
  /** Terraform worked it out, in a second plan. */
  isExact?: boolean;
  planned?: Value;
}

/** A cluster or a pool that a plan neither creates nor destroys. */
export interface KeptResource extends TerraformLink {
  cluster: ClusterRef;
  pool?: string;
  settings: DeclaredSetting[];
  /** A pool in its cluster's own block that has no node and cannot grow. Modules make one because GKE needs a first pool. */
  isPlaceholder?: boolean;
  /** Set if its code may say more than `settings`, with the reason that a second plan does not show it. */
  unseen?: { why?: string };
  /** The paths that Terraform marks as sensitive. */
  sensitive?: string[];
}

/** A cluster or a pool that a plan takes out of the state without destroying it. */
export type ForgottenResource = Pick<KeptResource, 'source' | 'address' | 'cluster' | 'pool'>;

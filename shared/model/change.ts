import type { ChangedBy, Shown } from './finding.ts';
import type { Severity } from './fleet.ts';

/** One difference between two sightings of a cluster or pool. */
export interface Change {
  /** When it was first seen. It happened after the sighting before. */
  at: string;
  /** A cluster has `left` the audit, or `group`, though the matrix did not change. */
  event: 'created' | 'changed' | 'deleted' | 'left';
  group?: string;
  cluster: string;
  pool: string | null;
  /** Null when the cluster or pool itself was created or deleted. */
  attribute: string | null;
  before: Shown;
  after: Shown;
  /** For a map, the keys that differ. */
  keys?: string[];
  changed_by?: ChangedBy;
}

/** A time in which changes may have gone unrecorded, because the store had lost what they are found against. */
export interface Gap {
  /** The last run before, if that is known. */
  from?: string;
  to: string;
  /** Left out for the whole fleet. */
  clusters?: string[];
}

/** The answer to a question about the past. */
export interface ChangeLog {
  version: 1;
  /** The first and the last time that the fleet was seen. Nothing is known of changes outside them. */
  begins: string;
  ends: string;
  changes: Change[];
  /** What the answer may lack, in sentences. */
  caveats: string[];
  /** If the answer was cut at its limit: the `page` that goes on from there. */
  next_page?: string;
}

/** How many findings and blind spots were open, from this time until the next point's. */
export interface TrendPoint extends Record<Severity, number> {
  at: string;
  blind_spots: number;
}

/** What a page shows of the runs before its own. */
export interface Past {
  /** When the history begins. */
  begins: string;
  trend: TrendPoint[];
  /** The latest changes, oldest first. */
  changes: Change[];
  /** The history has earlier changes than those. */
  moreChanges: boolean;
  /** The usual time between runs in milliseconds, once there have been a few. */
  interval?: number;
}

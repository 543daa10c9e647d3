// What a check returns: an answer to each question that it asked.
import type { RuleRef } from '../matrix/types.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { Against, CommonFields, FieldsOf, Finding, Kind } from '../model/finding.ts';
import type { Place } from '../model/fleet.ts';

/** What a check knows of a finding that its JSON form does not hold. */
export interface Basis {
  /** The rules of the matrix that it comes from. */
  rules?: (RuleRef | undefined)[];
  /** For a tie, the clusters or pools that are in it. */
  tied?: Place[];
  /** Its message if a plan brings it about, where that is another. */
  ifIntroduced?: string;
}

/** A finding as a check states it. The audit adds the id, the kind, and defaults for what is left out. */
export type Draft<K extends Kind = Kind> = Pick<CommonFields, 'message' | 'advice'> &
  Partial<Omit<CommonFields, 'id'>> &
  Basis &
  { [Each in K]: FieldsOf<Each> }[K];

/**
 * What a result is about: a cluster, else a group, else the whole audit. A part that is left out stands for any value
 * of it, and null for none. So one result can say that every attribute of a pool was compared.
 */
export interface Question {
  cluster?: string | null;
  group?: string | null;
  pool?: string | null;
  attribute?: string | null;
  subject?: string | null;
  against?: Against;
  /** Limits the result to the earlier findings for which this returns true. It is used to decide whether they are fixed. */
  only?: (earlier: Finding) => boolean;
}

/** Why a result is unknown. It becomes a blind spot. All results with one `source` share one, however many clusters they are about. */
export interface Obstacle {
  source: string;
  cause: Cause;
  group?: string;
  /** Nothing that the user can do would remove it, so it is listed as not checked, and is no blind spot. */
  isSkipped?: true;
  /** The cluster to name in the blind spot, if that is not the question's own. */
  cluster?: string;
}

export type Result<K extends Kind = Kind> =
  | { outcome: 'pass'; question: Question }
  | { outcome: 'fail'; question: Question; finding?: Draft<K> }
  | { outcome: 'unknown'; question: Question; obstacle?: Obstacle }
  | { outcome: 'skipped'; question: Question; source: string; cause: (names: string) => Cause };

export function pass(question: Question): Result<never> {
  return { outcome: 'pass', question };
}

export function fail<K extends Kind>(finding: Draft<K>): Result<K> {
  const { cluster, group, pool = null, attribute = null, subject = null } = finding;
  return { outcome: 'fail', question: { cluster, group, pool, attribute, subject }, finding };
}

/** The question fails, but another finding already tells the user so. */
export function reportedElsewhere(question: Question): Result<never> {
  return { outcome: 'fail', question };
}

/** Leave out `obstacle` when the cause already has a blind spot, such as a project that could not be read. */
export function unknown(question: Question, obstacle?: Obstacle): Result<never> {
  return { outcome: 'unknown', question, obstacle };
}

/** It was read and not compared, which fails nothing. All places with one `source` are listed together as not checked. */
export function skipped(
  { cluster, pool }: Pick<Place, 'cluster' | 'pool'>,
  source: string,
  cause: (names: string) => Cause,
): Result<never> {
  return { outcome: 'skipped', question: { cluster: cluster.id, pool: pool?.name }, source, cause };
}

/** The fields of a question or a finding that say where it is. */
export function at(place: Place): { cluster: string; pool: string | null; changing?: true } {
  return {
    cluster: place.cluster.id,
    pool: place.pool?.name ?? null,
    ...((place.pool ?? place.cluster).changing && { changing: true }),
  };
}

// What a finding is about. Its id, and every other way to tell that two findings are about one thing, come from here.
import { baseName, nameInIds } from './generated-names.ts';
import { stableId } from './ids.ts';

export interface FindingKey {
  kind: string;
  group?: string | null;
  role?: string | null;
  cluster?: string | null;
  pool?: string | null;
  attribute?: string | null;
  subject?: string | null;
  row?: string;
}

/** A tie between pools is in no cluster, and has their role or name as its subject. */
export function levelOf({ cluster, pool, subject, role }: Omit<FindingKey, 'kind'>): 'cluster' | 'pool' {
  return (cluster ? pool : (subject ?? role)) ? 'pool' : 'cluster';
}

/** The usual id names a pool without its generated suffix, so that it outlives a replacement of the pool. */
export function usualId({ kind, cluster, group, role, pool, attribute, subject }: FindingKey): string {
  const isPoolName = kind === 'divergence' && !cluster && !role && subject;
  return stableId(
    kind,
    cluster ?? group,
    pool && nameInIds(pool),
    attribute,
    isPoolName ? nameInIds(subject) : subject,
  );
}

/** The id with the pool's whole name, and with what else tells apart findings whose usual ids would be the same. */
export function exactId(
  { kind, cluster, group, role, pool, attribute, subject, row }: FindingKey,
  perRole = false,
): string {
  const more = [perRole && role, !cluster && row !== subject && row].filter((part) => typeof part === 'string');
  return stableId(kind, cluster ?? group, pool, attribute, subject, ...more);
}

/** The same for all findings in one cluster or pool, or for all ties in one row. */
export function placeKey({ cluster, pool, group, subject, row }: Omit<FindingKey, 'kind'>): string {
  return JSON.stringify(cluster ? [cluster, pool] : [null, group, row ?? subject]);
}

/** The same for a finding before and after its pool is replaced. */
export function questionKey({ kind, cluster, group, pool, attribute, subject }: FindingKey): string {
  return JSON.stringify([kind, cluster ?? group, pool && baseName(pool), attribute, subject]);
}

/** The same for all findings about one attribute of one row, whichever cluster they are on. */
export function columnKey({ group, row, role, subject, pool, attribute }: FindingKey): string {
  return JSON.stringify([group, row ?? role ?? subject ?? (pool && baseName(pool)), attribute]);
}

/** A cluster or a pool as a waiver of a tie names it. */
export function placeName(cluster: string, pool?: string | null): string {
  return pool ? `${cluster}/${baseName(pool)}` : cluster;
}

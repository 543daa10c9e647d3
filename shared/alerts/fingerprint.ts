// Whether the value that an alert is about has changed.
import { findAttribute } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import { isSameOrHidden } from '../attributes/hidden.ts';
import type { Raw } from '../base/json.ts';
import type { Finding } from '../model/finding.ts';
import { stableId } from '../model/ids.ts';
import { sidesOfTie } from '../model/ties.ts';
import type { Alert } from '../store/ledger.ts';
import { type About, asRollout, findingsIn, isProblem } from './alert.ts';

/** The autoscaler moves a pool's size and its use of quota all day. That is no news, and not worth an edit. */
export function isAlwaysMoving({ kind, attribute }: Finding): boolean {
  return attribute === 'nodes_total' || attribute === 'reachable_nodes' || kind === 'headroom';
}

/** What its peers or its state hold is no part of a finding's value. A problem has none. */
function valueOf(about: About): string {
  if (isProblem(about)) return 'null';
  if (isAlwaysMoving(about)) return '';
  const values = sidesOfTie(about).map(({ value }) => JSON.stringify(value));
  return asRollout(about)?.live.stage ?? (values.length > 0 ? values.sort().join() : JSON.stringify(about.live));
}

export function fingerprintOf({ fingerprint, about }: Pick<Alert, 'fingerprint' | 'about'>): string {
  return fingerprint ?? stableId(valueOf(about));
}

/** A setting that went from one plain word or number to another was really changed. Any other value may be respelt. */
function hasSurelyChanged(before: About, after: About): boolean {
  if (isProblem(before) || isProblem(after)) return false;
  const attribute = findAttribute(after.pool ? 'pool' : 'cluster', after.attribute ?? '');
  if (!attribute || attribute.derived || !['word', 'number', 'version'].includes(attribute.type)) return false;
  const [was, is] = [before.live, after.live];
  return Boolean(was && is) && is !== '(hidden)' && !alike(attribute, was ?? undefined, is ?? undefined);
}

/** Whether two values are the same, though one may have a digest where the other has the text. */
function isSameUnderDigests(a: unknown, b: unknown): boolean {
  if (typeof a === 'string' && typeof b === 'string') return isSameOrHidden(a, b);
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return a === b;
  return Object.keys({ ...a, ...b }).every((key) => isSameUnderDigests((a as Raw)[key], (b as Raw)[key]));
}

export function hasSameValue({ about, inexact }: Alert, now: About): boolean {
  const [was, is] = findingsIn([{ about }, { about: now }]);
  const pinned = ({ values, live_digests: digests, live }: Finding): unknown => values ?? digests ?? live;
  if (was && is && (was.live_digests ?? is.live_digests) && isSameUnderDigests(pinned(was), pinned(is))) return true;
  return valueOf(about) === valueOf(now) || (inexact === true && !hasSurelyChanged(about, now));
}

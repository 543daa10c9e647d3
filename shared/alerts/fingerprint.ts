// Whether the value that an alert is about has changed.
import { findAttribute } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import type { Finding } from '../model/finding.ts';
import { stableId } from '../model/ids.ts';
import { sidesOfTie } from '../model/ties.ts';
import type { Alert } from '../store/ledger.ts';
import { type About, asRollout, isProblem } from './alert.ts';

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

export function hasSameValue({ about, inexact }: Alert, now: About): boolean {
  return valueOf(about) === valueOf(now) || (inexact === true && !hasSurelyChanged(about, now));
}

// A release may correct how a value is shown. In the first run after the upgrade, that must not pass for news.
import { findAttribute } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import { mapValues } from '../base/map-values.ts';
import type { Finding } from '../model/finding.ts';
import type { Incident, Ledger, Tracked } from '../store/ledger.ts';
import { digestOf, fingerprintOf } from './fingerprint.ts';

/** Raise this when a release changes how existing findings show their values. The first release stored none. */
export const SPELLING = 2;

/** A setting that went from one plain word or number to another was really changed. Any other value may be respelt. */
function hasSurelyChanged(before: Finding, after: Finding): boolean {
  const attribute = findAttribute(after.pool ? 'pool' : 'cluster', after.attribute ?? '');
  if (!attribute || attribute.derived || !['word', 'number', 'version'].includes(attribute.type)) return false;
  const [was, is] = [before.live, after.live];
  return Boolean(was && is) && is !== '(hidden)' && !alike(attribute, was ?? undefined, is ?? undefined);
}

/** Whether the finding has the value that it had, allowing for another release's way to show it. */
export function hasSameValue(before: Tracked, after: Finding): boolean {
  if (fingerprintOf(before.finding) === fingerprintOf(after)) return true;
  return before.spelling !== SPELLING && !hasSurelyChanged(before.finding, after);
}

function respelt(incident: Incident, before: Ledger['open'], after: Ledger['open']): Incident {
  const ids = Object.keys(incident.notified);
  if (ids.every((id) => !before[id] || before[id].spelling === SPELLING)) return incident;
  const notified = { ...incident.notified };
  for (const [id, entry] of Object.entries(notified)) {
    const [was, is] = [before[id], after[id]];
    if (was && is && was.spelling !== SPELLING && hasSameValue(was, is.finding))
      notified[id] = { ...entry, fingerprint: fingerprintOf(is.finding) };
  }
  const shown = ids.flatMap((id) => (after[id] ? [{ ...after[id], ack: undefined, took_over: undefined }] : []));
  return { ...incident, notified, digest: incident.digest && digestOf(shown, incident.closed) };
}

/** Records the messages of an earlier release as up to date, so that only real news edits them or replies to them. */
export function adoptEarlierMessages(before: Ledger, after: Ledger): Ledger {
  return { ...after, incidents: mapValues(after.incidents, (incident) => respelt(incident, before.open, after.open)) };
}

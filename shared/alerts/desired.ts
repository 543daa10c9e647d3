// What a destination should be showing, whatever it has been told so far. It does no I/O.
import type { Alert, Alerts } from '../store/ledger.ts';

export interface IncidentView {
  firing: Alert[];
  /** Pending, or closed and not checked since. These are not announced, but where they are shown they stay. */
  held: Alert[];
}

/** `incidentOf` is the destination's routes: the key of the incident that an alert joins there, if it joins any. */
export function desired(
  { open, closed }: Alerts,
  incidentOf: (alert: Alert) => string | undefined,
): Map<string, IncidentView> {
  const views = new Map<string, IncidentView>();
  const add = (alert: Alert, part: keyof IncidentView): void => {
    const key = incidentOf(alert);
    if (key === undefined) return;
    const view = views.get(key) ?? { firing: [], held: [] };
    view[part].push(alert);
    views.set(key, view);
  };
  for (const alert of Object.values(open)) add(alert, alert.firing ? 'firing' : 'held');
  for (const { last, unread } of Object.values(closed)) if (last && unread) add(last, 'held');
  return views;
}

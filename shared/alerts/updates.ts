// Compares what a destination should be showing with its receipts. It does no I/O.
import { worstFirst } from '../audit/findings.ts';
import { rank } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import type { Alert, Closing, Ledger, Receipt, Shown } from '../store/ledger.ts';
import { findingOf, isProblem, keyOf } from './alert.ts';
import { desired, type IncidentView } from './desired.ts';
import { fingerprintOf } from './fingerprint.ts';
import { receiptsOf } from './incidents.ts';
import { columnOf, isOutvoted } from './majority.ts';

/** An alert that the receipt has, and the incident no longer. */
export interface Gone extends Closing {
  key: string;
  alert?: Alert;
}

export interface News {
  added: Alert[];
  changed: Alert[];
  /** Those of them that are worse than the destination knew. */
  risen: Alert[];
  closed: Gone[];
}

/** One incident, as one destination should show it and as it does. */
export interface Update {
  key: string;
  /** Worst first. The incident has ended when there are none. */
  open: Alert[];
  gone: Gone[];
  /** Leaves out a move of the majority, and what closed together with its cause. */
  news: News;
  receipt?: Receipt;
  /** What the receipt shows once the update has arrived. */
  shows: Receipt['shows'];
}

export interface Router {
  /** Its receipts are kept under this. */
  id: string;
  /** The key of the incident that the alert belongs to there, if any. */
  incidentOf(alert: Alert): string | undefined;
  /** Whether the alert is grave enough to be in that incident. */
  announces(alert: Alert): boolean;
}

export function hasNews({ added, changed, closed }: News): boolean {
  return added.length + changed.length + closed.length > 0;
}

function worstAlertFirst({ about: a }: Alert, { about: b }: Alert): number {
  if (isProblem(a) && isProblem(b)) return byText(a.source ?? '', b.source ?? '');
  return isProblem(a) || isProblem(b) ? 0 : worstFirst(a, b);
}

function shownAs(alert: Alert, before?: Shown): Shown {
  const [{ severity }, fingerprint] = [alert.about, fingerprintOf(alert)];
  return before?.severity === severity && before.fingerprint === fingerprint && !before.doubt
    ? before
    : { severity, fingerprint };
}

function goneFrom(incident: string, key: string, { closed }: Ledger, router: Router, stillOpen?: Alert): Gone {
  if (!stillOpen) {
    const { how = 'no longer audited', detail, last } = closed[key] ?? {};
    return { key, alert: last, how, detail };
  }
  // An expired waiver becomes a mere note once the finding that it covered is gone.
  if (stillOpen.about.kind === 'waiver' && stillOpen.about.severity === 'info')
    return { key, alert: stillOpen, how: 'fixed' };
  return { key, alert: stillOpen, how: router.incidentOf(stillOpen) === incident ? 'below the threshold' : 'moved' };
}

function newsOf(open: Alert[], gone: Gone[], shown: Receipt['shows'], isUnread: (alert: Alert) => boolean): News {
  const continued = new Set(open.flatMap((alert) => (alert.took_over && columnOf(alert)) || []));
  const isContinued = (each: Gone): boolean => isOutvoted(each) && continued.has(columnOf(each.alert) ?? '');
  const byColumn = new Map(gone.filter(isContinued).map(({ key, alert }) => [columnOf(alert), shown[key]]));
  const goneIds = new Set(gone.flatMap(({ alert }) => alert?.about.id ?? []));
  // A departure is announced once. Only a return is more news.
  const hasLapsed = ({ alert, how }: Gone): boolean => alert?.about.kind === 'departure' && how !== 'fixed';
  const closed = gone.filter(
    (each) => !isContinued(each) && !hasLapsed(each) && !goneIds.has(findingOf(each.alert)?.caused_by ?? ''),
  );
  const news: News = { added: [], changed: [], risen: [], closed };
  for (const alert of open.filter((each) => !isUnread(each))) {
    const own = shown[keyOf(alert)];
    const known = own ?? (alert.took_over && byColumn.get(columnOf(alert)));
    const { severity } = alert.about;
    if (!known || known.doubt === 'presence') news.added.push(alert);
    else if (known.doubt || known.severity !== severity || (own && own.fingerprint !== fingerprintOf(alert))) {
      news.changed.push(alert);
      if (rank(severity) > rank(known.severity)) news.risen.push(alert);
    }
  }
  return news;
}

/** Incidents are ordered by their worst severity, then by whether that finding is about a whole group, then by size. */
function weight({ open }: Update): number[] {
  return [open[0] ? rank(open[0].about.severity) : -1, Number(!findingOf(open[0])?.cluster), open.length];
}

function worstUpdateFirst(a: Update, b: Update): number {
  const differences = weight(b).map((part, at) => part - (weight(a)[at] ?? 0));
  return differences.find((difference) => difference !== 0) ?? byText(a.key, b.key);
}

/** One for each incident that the destination shows or should show, worst first. Most have no news. */
export function updatesFor(ledger: Ledger, router: Router): Update[] {
  const views = desired(ledger, (alert) => (router.announces(alert) ? router.incidentOf(alert) : undefined));
  const receipts = receiptsOf(ledger, router.id);
  const renamed = new Map(Object.values(ledger.open).flatMap((alert) => (alert.key ? [[alert.key, alert]] : [])));
  const updateOf = (key: string, { firing, held }: IncidentView = { firing: [], held: [] }): Update[] => {
    const receipt = receipts.get(key);
    const shown = receipt?.shows ?? {};
    const open = [...firing, ...held.filter((alert) => shown[keyOf(alert)])].sort(worstAlertFirst);
    if (!receipt && open.length === 0) return [];
    const shows: Receipt['shows'] = {};
    for (const alert of open) shows[keyOf(alert)] = shownAs(alert, shown[keyOf(alert)]);
    const gone = Object.keys(shown)
      .filter((each) => !shows[each])
      .map((each) => goneFrom(key, each, ledger, router, renamed.get(each) ?? ledger.open[each]));
    const news = newsOf(open, gone, shown, (alert) => keyOf(alert) in ledger.closed);
    return [{ key, open, gone, news, receipt, shows }];
  };
  return [...new Set([...views.keys(), ...receipts.keys()])]
    .flatMap((key) => updateOf(key, views.get(key)))
    .sort(worstUpdateFirst);
}

/** The receipt while the update is on its way. It is true whether or not that arrives. */
export function inDoubt({ receipt, shows, news, gone }: Update): Receipt {
  const either = { ...shows, ...receipt?.shows };
  const doubt = (keys: string[], what: Shown['doubt']): void => {
    for (const key of keys) if (either[key]) either[key] = { ...either[key], doubt: what };
  };
  doubt(news.changed.map(keyOf), 'value');
  doubt([...news.added.map(keyOf), ...gone.map(({ key }) => key)], 'presence');
  return { ...receipt, shows: either, unconfirmed: true };
}

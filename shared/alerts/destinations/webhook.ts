// A webhook, in the form of Alertmanager's (version 4), for which receivers already exist.
import { isoTime } from '../../base/clock.ts';
import { clipped } from '../../base/text.ts';
import { isSecure } from '../../io/addresses.ts';
import { stableId } from '../../model/ids.ts';
import type { Alert } from '../../store/ledger.ts';
import { findingOf, keyOf, labelOf } from '../alert.ts';
import { type Gone, hasNews, type Update } from '../updates.ts';
import { titleOf } from '../wording.ts';
import type { DestinationType, Envelope } from './type.ts';

const MOST_ALERTS = 500;
const LONGEST_TEXT = 2000;
/** Go's zero time, which Alertmanager gives an alert that has not ended. */
const NO_END = '0001-01-01T00:00:00Z';

type Labels = Record<string, string>;

/** To Alertmanager an empty label is no label. */
function labelsOf(all: Record<string, string | null | undefined>): Labels {
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, value]) => (value ? [[name, clipped(value, LONGEST_TEXT)]] : [])),
  );
}

function common([first = {}, ...others]: Labels[]): Labels {
  return Object.fromEntries(
    Object.entries(first).filter(([name, value]) => others.every((each) => each[name] === value)),
  );
}

function bodyOf(
  { key, open, gone, news }: Update,
  { receiver, id, name, link = '', now }: Envelope,
): object | undefined {
  if (!hasNews(news) && gone.length === 0) return undefined;
  const groupLabels = labelsOf({ alertname: 'GkeParity', incident: key, matrix: name });
  const title = open.length > 0 ? titleOf(key, open) : `Nothing is open in ${key}`;
  const entryOf = (alert: Alert, closing?: Gone) => {
    const { about } = alert;
    const { group, role, cluster, pool, attribute } = findingOf(alert) ?? {};
    const place = labelsOf({ group, role, cluster, pool, attribute });
    const closed_as = closing?.detail ?? closing?.how;
    return {
      status: closing ? 'resolved' : 'firing',
      labels: { ...groupLabels, ...place, finding_id: keyOf(alert), kind: about.kind, severity: about.severity },
      annotations: labelsOf({
        title,
        summary: labelOf(about),
        description: about.message,
        advice: about.advice,
        closed_as,
      }),
      startsAt: alert.first_seen,
      endsAt: closing ? isoTime(now) : NO_END,
      generatorURL: link,
      fingerprint: `${id.slice(0, 4)}${stableId(id, keyOf(alert))}`,
    };
  };
  const firing = open.slice(0, MOST_ALERTS).map((alert) => entryOf(alert));
  const resolved = gone.slice(0, MOST_ALERTS).flatMap((each) => (each.alert ? entryOf(each.alert, each) : []));
  const alerts = [...firing, ...resolved];
  return {
    receiver,
    status: open.length > 0 ? 'firing' : 'resolved',
    alerts,
    groupLabels,
    commonLabels: common(alerts.map(({ labels }) => labels)),
    commonAnnotations: common(alerts.map(({ annotations }) => annotations)),
    externalURL: link,
    version: '4',
    groupKey: `gke-parity/${id}`,
    truncatedAlerts: open.length + gone.length - alerts.length,
  };
}

export const webhook: DestinationType = {
  type: 'webhook',
  title: 'the webhook',
  secret: 'an https:// address',
  isSecret: (text) => URL.canParse(text) && isSecure(new URL(text)),
  isIdempotent: false,
  bodyOf,
  postOf: (body, secret) => ({ url: new URL(secret), body }),
};

// PagerDuty's Events API v2: one alert there for each incident.
import { clipped, inert } from '../../base/text.ts';
import { labelOf } from '../alert.ts';
import { parseKey } from '../incidents.ts';
import type { Update } from '../updates.ts';
import { itemsIn, titleOf } from '../wording.ts';
import type { DestinationType, Envelope } from './type.ts';

const ENDPOINT = 'https://events.pagerduty.com';
const LONGEST_SUMMARY = 1024;
/** An event may have 512 KB. */
const MOST_DETAILS = 50;

function bodyOf({ key, open, news }: Update, { id, name, link }: Envelope): object | undefined {
  const dedup_key = `gke-parity/${id}`;
  const [worst] = open;
  if (!worst) return { event_action: 'resolve', dedup_key };
  // A trigger pages again if someone has resolved the alert by hand, so good news alone sends none.
  if (news.added.length + news.changed.length === 0) return undefined;
  const items = itemsIn(open);
  const cause = items[0]?.first ?? worst.about;
  const findings = open.slice(0, MOST_DETAILS).map(({ about }) => ({
    id: about.id,
    severity: about.severity,
    what: clipped(`${labelOf(about)}: ${about.message}`, 1000),
    advice: clipped(about.advice, 1000),
  }));
  return {
    event_action: 'trigger',
    dedup_key,
    payload: {
      summary: clipped(inert(`${titleOf(key, open, items)}. ${labelOf(cause)}: ${cause.message}`), LONGEST_SUMMARY),
      source: clipped(name ? `gke-parity (${name})` : 'gke-parity', 255),
      severity: worst.about.severity,
      group: clipped(parseKey(key).topic, 255),
      class: cause.kind,
      custom_details: { open: open.length, findings },
    },
    client: 'gke-parity',
    links: link ? [{ href: link, text: 'Full report' }] : [],
  };
}

export const pagerDuty: DestinationType = {
  type: 'pagerduty',
  title: 'PagerDuty',
  secret: 'the routing key of an Events API v2 integration',
  isSecret: (text) => /^[\w-]+$/.test(text),
  isIdempotent: true,
  bodyOf,
  postOf: (body, secret, { endpoints }) => ({
    url: new URL('/v2/enqueue', endpoints.pagerduty ?? ENDPOINT),
    body: { routing_key: secret, ...body },
  }),
};

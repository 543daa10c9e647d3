// The destinations of one run, and the real means to reach them.
import { destinationOf, entriesOf } from '../alerts/destinations/index.ts';
import { pagingLog } from '../alerts/destinations/paging-log.ts';
import { post } from '../alerts/destinations/post.ts';
import type { Destination, Dispatch } from '../alerts/destination.ts';
import { defaultChannel, type Routes } from '../alerts/routes.ts';
import { type Messenger, slack } from '../alerts/slack/client.ts';
import { slackDestination } from '../alerts/slack/destination.ts';
import { type ExpiryNotice, expiryNotices } from '../alerts/slack/expiring-waivers.ts';
import type { Checked } from '../audit/run-checks.ts';
import { groupedBy } from '../base/grouped.ts';
import { mapValues } from '../base/map-values.ts';
import { counted } from '../base/text.ts';
import type { Settings } from '../io/settings.ts';
import type { Matrix } from '../matrix/schema.ts';
import type { Ledger } from '../store/ledger.ts';

export interface Transports {
  slack: Messenger;
  post: typeof post;
}

export const NETWORK: Transports = { slack, post };

/** Why a run could raise no alert in Slack though it should, or none anywhere. */
export function whyMute(matrix: Matrix, { slackToken }: Settings): string | undefined {
  if (defaultChannel(matrix)) return slackToken ? undefined : 'SLACK_BOT_TOKEN';
  return entriesOf(matrix).length > 0
    ? undefined
    : 'a channel in the matrix, such as slack: "#infra", or a destination under `notify`';
}

/** `audit` is left out when there was none. */
export function destinationsOf(
  dispatch: Dispatch,
  transports: Transports,
  audit?: { matrix: Matrix; checked: Checked },
): Destination[] {
  const { run, routes, leased } = dispatch;
  const entries = entriesOf(routes);
  const notices = (): ExpiryNotice[] | undefined =>
    audit && expiryNotices(leased.ledger, audit.matrix, audit.checked, run.startedAt);
  return [
    pagingLog(dispatch),
    ...(defaultChannel(routes) ? [slackDestination(dispatch, transports.slack, notices())] : []),
    ...entries.map((entry) => destinationOf(dispatch, entry, transports.post)),
  ];
}

/** Nothing more can be sent to a destination that has left the matrix, so its receipts go. */
export function forgetOthers({ run, leased: { ledger } }: Dispatch, destinations: Destination[]): void {
  // A matrix with none at all is a mistake, and fails the run.
  if (destinations.every(({ isLocal }) => isLocal)) return;
  const byDestination = groupedBy(Object.keys(ledger.receipts), (key) => key.slice(0, key.indexOf('|')));
  for (const { id } of destinations) byDestination.delete(id);
  for (const [destination, keys] of byDestination) {
    for (const key of keys) delete ledger.receipts[key];
    const message = `${destination} has left the matrix. Close its ${counted(keys.length, 'open incident')} by hand.`;
    run.log('WARNING', 'destination-removed', message, { destination });
  }
}

/** Who was told last time, for a run whose matrix does not load. */
export function lastKnownRoutes({ name, last_known: { channel, notify = {} } = {} }: Ledger): Routes {
  return { name, slack: { channel }, notify: mapValues(notify, (type) => ({ type })) };
}

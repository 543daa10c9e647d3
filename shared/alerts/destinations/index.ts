// The destinations that the matrix's `notify` names.
import { UsageError } from '../../base/errors.ts';
import { withShare } from '../../io/run.ts';
import type { Settings } from '../../io/settings.ts';
import { notifyVariable } from '../../matrix/notify.ts';
import { rank } from '../../model/fleet.ts';
import { stableId } from '../../model/ids.ts';
import { isProblem } from '../alert.ts';
import { arrived, type Destination, type Dispatch } from '../destination.ts';
import { parseKey, topicOf } from '../incidents.ts';
import { defaultChannel, type Routes } from '../routes.ts';
import { framed, reportLink } from '../wording.ts';
import { pagerDuty } from './pagerduty.ts';
import type { post } from './post.ts';
import type { DestinationType } from './type.ts';
import { webhook } from './webhook.ts';

export const DESTINATION_TYPES: DestinationType[] = [pagerDuty, webhook];

const MOST_OPENED = 100;
/** One that is slow must leave the run time to store its report. */
const SHARE_OF_TIME = 0.6;

export interface Entry extends Omit<NonNullable<Routes['notify']>[string], 'type'> {
  receiver: string;
  type: DestinationType;
  /** For people. */
  name: string;
  variable: string;
}

export function entriesOf({ notify = {} }: Routes): Entry[] {
  return Object.entries(notify).flatMap(([receiver, entry]) => {
    const type = DESTINATION_TYPES.find((each) => each.type === entry.type);
    return type
      ? { ...entry, receiver, type, name: `${type.title} "${receiver}"`, variable: notifyVariable(receiver) }
      : [];
  });
}

export function mistakeInSecret({ receiver, type, variable }: Entry, { notifySecrets }: Settings): string | undefined {
  const secret = notifySecrets[variable];
  if (!secret) return `notify.${receiver} needs ${variable}, with ${type.secret}.`;
  return type.isSecret(secret) ? undefined : `${variable} must hold ${type.secret}, and nothing else.`;
}

export function requireSecrets(routes: Routes, settings: Settings): void {
  const mistakes = entriesOf(routes).flatMap((entry) => mistakeInSecret(entry, settings) ?? []);
  if (mistakes.length > 0) throw new UsageError(`${mistakes.join(' ')} Nothing was sent.`);
}

export function destinationOf(
  { run: whole, routes, origin, reportUrl }: Dispatch,
  entry: Entry,
  send: typeof post,
): Destination {
  const { receiver, type, name, variable, select, min_severity = 'warning' } = entry;
  const run = withShare(whole, SHARE_OF_TIME);
  // A blind spot is only a warning, but silence about it would pass for an all-clear.
  const isLastResort = !defaultChannel(routes) && entriesOf(routes).every((each) => each.min_severity === 'critical');
  return {
    id: `${type.type} ${receiver}`,
    name,
    mostOpened: MOST_OPENED,
    incidentOf: ({ about, selected_by }) =>
      !select || isProblem(about) || selected_by?.includes(receiver) ? topicOf(about) : undefined,
    announces: ({ about }) => rank(about.severity) >= rank(min_severity) || (isLastResort && isProblem(about)),
    outgoing(update) {
      const id = update.receipt?.id ?? stableId(origin, routes.name, update.key);
      const link = reportUrl && reportLink(reportUrl, parseKey(update.key));
      const body = type.bodyOf(update, { receiver, id, name: routes.name, link, now: run.startedAt });
      if (!body) return undefined;
      return {
        id,
        opens: !update.receipt,
        preview: () => framed(`Would send to ${name}`, JSON.stringify(body, null, 2).split('\n')),
        async send() {
          const request = type.postOf(body, run.settings.notifySecrets[variable] ?? '', run.settings);
          await send(run, { name, variable, isIdempotent: type.isIdempotent }, request);
          return arrived(update, { id });
        },
      };
    },
  };
}

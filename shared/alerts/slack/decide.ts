// Decides what an update comes to in Slack: a new message or an edit, and a reply or none. It does no I/O.
import { byText, stableId } from '../../model/ids.ts';
import { clustersIn } from '../../model/ties.ts';
import type { Alert, Closing, SlackMessage } from '../../store/ledger.ts';
import { currentAck } from '../acknowledge.ts';
import { asRollout, findingOf, findingsIn, labelOf, type RolloutFinding } from '../alert.ts';
import { isAlwaysMoving } from '../fingerprint.ts';
import { parseKey } from '../incidents.ts';
import { defaultChannel, groupSettings, meetsThreshold, routeOf, type Routes } from '../routes.ts';
import { type Gone, hasNews, type Update } from '../updates.ts';

/** An incident can stay open for years. Of what closed before these, its message keeps only a count. */
const MOST_CLOSED = 50;

export type Closed = SlackMessage['closed'][string];
type ClosedSoFar = Pick<SlackMessage, 'closed' | 'closed_earlier'>;

export interface SlackUpdate extends Update, ClosedSoFar {
  channel?: string;
  /** The incident's message, if it has one. */
  before?: SlackMessage;
  /** True to post a new message. False to edit the existing one. */
  needsNewMessage: boolean;
  /** If the incident is a rollout, its finding as last seen. */
  rollout?: RolloutFinding;
  digest: string;
  /** If a reminder is due, the alerts that nobody has acknowledged. */
  reminder: Alert[];
  /** Whether an edit comes with a reply, and whether that also appears in the channel. */
  reply?: 'thread' | 'channel';
  /** An earlier post got no answer, so the channel may hold a message that we cannot edit. */
  mayRepeat: boolean;
  /** False where the matrix has turned reminders off. */
  reminds: boolean;
  /** All that the incident has named. */
  clusters: string[];
  /** Until when a reaction has stopped the reminders. */
  snoozedUntil?: string;
}

export function closedOf({ alert, how, detail }: Gone): Closed {
  return { label: alert ? labelOf(alert.about) : 'an earlier finding', how, detail };
}

export function channelOf(routes: Routes, key: string, group = parseKey(key).group): string | undefined {
  return parseKey(key).routedTo ?? groupSettings(routes, group)?.channel ?? defaultChannel(routes);
}

/** How many closed in each way. */
export function tallyOf(closed: Closing[], earlier: Record<string, number> = {}): Record<string, number> {
  const tally = { ...earlier };
  for (const { how, detail } of closed) tally[detail ?? how] = (tally[detail ?? how] ?? 0) + 1;
  return tally;
}

function closedSoFar({ receipt, news, gone, shows }: Update): ClosedSoFar {
  const inNews = new Set(news.closed);
  const closings = gone.filter(
    (each) =>
      inNews.has(each) || each.alert?.about.kind === 'departure' || (each.detail && !findingOf(each.alert)?.caused_by),
  );
  const all = [
    ...Object.entries(receipt?.slack?.closed ?? {}),
    ...closings.map((each) => [each.key, closedOf(each)] as const),
  ].filter(([key]) => !shows[key]);
  const overflow = all.slice(0, -MOST_CLOSED).map(([, closed]) => closed);
  const earlier = tallyOf(overflow, receipt?.slack?.closed_earlier);
  return {
    closed: Object.fromEntries(all.slice(-MOST_CLOSED)),
    closed_earlier: Object.keys(earlier).length > 0 ? earlier : undefined,
  };
}

/** A hash of everything that can change in an incident's message. */
function digestOf(open: Alert[], closed: SlackMessage['closed'], snoozedUntil?: string): string {
  const shown = open
    .toSorted((a, b) => byText(a.about.id, b.about.id))
    .map((alert) => {
      const { about, ack, took_over } = alert;
      const finding = findingOf(alert);
      return [
        [about.id, about.severity, finding?.caused_by, finding?.changed_by, finding?.terraform?.address, about.advice],
        (finding && isAlwaysMoving(finding)) || [
          about.message,
          finding?.live,
          finding?.state,
          finding?.declared,
          finding?.peers,
        ],
        ack,
        took_over,
      ];
    });
  return stableId(JSON.stringify([shown, closed, snoozedUntil]));
}

function snoozedUntil({ snooze }: SlackMessage, now: number): string | undefined {
  return snooze && now < Date.parse(snooze.until) ? snooze.until : undefined;
}

function isReminded(routes: Routes, alert: Alert): boolean {
  return alert.about.kind !== 'departure' && routeOf(routes, alert).remind > 0;
}

function clustersOf(alerts: Alert[]): string[] {
  return findingsIn(alerts).flatMap(clustersIn);
}

/** Its alerts may follow several routes. The reminder is due when any one's is. */
function reminderOf(open: Alert[], before: SlackMessage, routes: Routes, now: number): Alert[] {
  const lastLook = (snoozedUntil(before, now) && before.snooze?.checked_at) || before.announced_at;
  const silence = now - Math.max(Date.parse(before.announced_at), Date.parse(lastLook));
  const reminded = open.filter((alert) => !currentAck(alert, now) && isReminded(routes, alert));
  return reminded.some((alert) => silence >= routeOf(routes, alert).remind) ? reminded : [];
}

/** Nothing, if the message is true and no reminder is due. */
export function decide(update: Update, routes: Routes, now: number): SlackUpdate | undefined {
  const { key, news, receipt } = update;
  const before = receipt?.slack;
  const open = update.open.map((alert) =>
    alert.ack && !currentAck(alert, now) ? { ...alert, ack: undefined } : alert,
  );
  const rollout = asRollout((open[0] ?? update.gone[0]?.alert)?.about);
  const channel = channelOf(routes, key, rollout?.group ?? undefined);
  const closings = closedSoFar(update);
  const snoozed = before && snoozedUntil(before, now);
  const digest = digestOf(open, closings.closed, snoozed);
  const reminder = before && !rollout ? reminderOf(update.open, before, routes, now) : [];
  const needsNewMessage = !before || (open.length > 0 && channel !== undefined && before.route !== channel);
  const hasReply = hasNews(news) || reminder.length > 0;
  if (!needsNewMessage && !hasReply && !receipt?.unconfirmed && digest === (before.digest ?? digest)) return undefined;

  const added = new Set(news.added);
  const known = [
    ...update.open.filter((alert) => !added.has(alert)),
    ...update.gone.flatMap(({ alert }) => alert ?? []),
  ];
  const named = new Set([...(before?.clusters ?? []), ...clustersOf(known)]);
  // The channel hears of a cluster that is new to the incident, of what becomes critical, and of a rollout that goes wrong.
  const isUrgent = rollout
    ? [...news.added, ...news.changed].some((alert) => meetsThreshold(routes, alert))
    : clustersOf(news.added).some((id) => !named.has(id)) ||
      [...news.added, ...news.risen].some(({ about }) => about.severity === 'critical');
  return {
    ...update,
    ...closings,
    open,
    channel: channel ?? before?.route,
    before,
    needsNewMessage,
    rollout,
    digest,
    reminder,
    reply: isUrgent || reminder.length > 0 ? 'channel' : hasReply ? 'thread' : undefined,
    mayRepeat: !before && receipt !== undefined,
    reminds: open.some((alert) => isReminded(routes, alert)),
    clusters: [...new Set([...named, ...clustersOf(open)])],
    snoozedUntil: snoozed,
  };
}

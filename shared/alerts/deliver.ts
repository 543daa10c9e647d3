// Sends each update to Slack and then records it in the ledger. A crash may repeat one message, but never loses one.
import { DAY, isoTime } from '../base/clock.ts';
import { listed } from '../base/text.ts';
import type { Run } from '../io/run.ts';
import type { LeasedLedger } from '../store/lease.ts';
import type { Incident } from '../store/ledger.ts';
import { forgetLogged, logAnnouncements } from './announcement-log.ts';
import { type IncidentUpdate, MAX_NEW_MESSAGES } from './decide.ts';
import { expiryMessage, type ExpiryNotice } from './expiring-waivers.ts';
import { fixMessage } from './fix-blocks.ts';
import type { Message, MessageContext } from './message-parts.ts';
import { incidentMessage, replyMessage, SUPERSEDED } from './messages.ts';
import { parseKey } from './routes.ts';
import { type FailureKind, type Messenger, SlackError } from './slack.ts';

/** How long to go on trying to edit a message in a channel that the bot has left. */
const GIVE_UP_AFTER = 7 * DAY;

export interface Delivery {
  run: Run;
  messenger: Messenger;
  leased: LeasedLedger;
  context: MessageContext;
}

/** Where an incident's message is, and when it last appeared in the channel. */
type Posted = Pick<Incident, 'route' | 'message' | 'diverted' | 'announced_at' | 'snooze'>;

interface Sent {
  posted: Posted;
  /** The news is out, but Slack refused to edit the message. The next run tries that again. */
  refusedEdit?: SlackError;
}

function isSlackFailure(error: unknown, ...kinds: FailureKind[]): error is SlackError {
  return error instanceof SlackError && kinds.includes(error.kind);
}

/** These failures would hit every other message too. */
function stopsAll(failure: SlackError): boolean {
  return ['token', 'transient', 'unanswered'].includes(failure.kind);
}

/** Posts in the channel or, if that refuses, in the default channel. */
async function postNewMessage(
  { run, messenger, leased, context }: Delivery,
  route: string | undefined,
  write: (context: MessageContext) => Message,
): Promise<Posted> {
  const fallback = leased.ledger.default_channel;
  if (!route) throw new SlackError('no_channel');
  const announced_at = isoTime(context.now);
  try {
    return { route, announced_at, message: await messenger.post(run, route, write(context)) };
  } catch (error) {
    if (!isSlackFailure(error, 'channel', 'unlisted') || !fallback || fallback === route) throw error;
    run.log('WARNING', 'channel-refused', `The bot cannot post in ${route}, so the default channel gets its alert.`, {
      channel: route,
    });
    const message = await messenger.post(run, fallback, write({ ...context, divertedFrom: route }));
    return { route, announced_at, diverted: true, message };
  }
}

/** The edit goes before the reply, because only an edit fails when the message has been deleted. */
async function editAndReply(
  { run, messenger, context }: Delivery,
  update: IncidentUpdate,
  before: Incident,
): Promise<Sent> {
  const { message, route, diverted, snooze } = before;
  const content = incidentMessage(update, { ...context, divertedFrom: diverted ? route : undefined });
  const refusedEdit = await messenger.edit(run, message, content).then(
    () => undefined,
    (error: unknown) => {
      // An error that we do not know is no sign that the message is gone, so it is no reason to post another.
      if (isSlackFailure(error, 'unlisted')) return error;
      throw error;
    },
  );
  if (update.news) {
    const thread = { ts: message.ts, broadcast: update.broadcast };
    await messenger.post(run, message.channel, replyMessage(update, update.news), thread);
  }
  const announced_at = update.broadcast ? isoTime(context.now) : before.announced_at;
  return { posted: { route, message, diverted, snooze, announced_at }, refusedEdit };
}

async function send(delivery: Delivery, update: IncidentUpdate): Promise<Sent> {
  if (update.before && !update.needsNewMessage) {
    try {
      return await editAndReply(delivery, update, update.before);
    } catch (error) {
      if (!isSlackFailure(error, 'message', 'channel', 'unlisted')) throw error;
    }
  }
  const anew = { ...update, snoozedUntil: undefined };
  return { posted: await postNewMessage(delivery, update.channel, (context) => incidentMessage(anew, context)) };
}

function record(
  { leased: { ledger }, context }: Delivery,
  update: IncidentUpdate,
  { posted, refusedEdit }: Sent,
): void {
  const { key, before, open, notified, closed } = update;
  const now = isoTime(context.now);
  if (before && before.message !== posted.message) ledger.superseded.push({ message: before.message, at: now });
  delete ledger.unconfirmed[key];
  forgetLogged(ledger, update);
  const digest = refusedEdit ? '' : update.digest;
  const willRetry = refusedEdit && context.now - Date.parse(posted.announced_at) <= GIVE_UP_AFTER;
  if (open.length === 0 && !willRetry) delete ledger.incidents[key];
  else ledger.incidents[key] = { ...posted, digest, notified, closed, opened_at: before?.opened_at ?? now };
}

async function markSuperseded({ run, messenger, leased: { ledger }, context }: Delivery): Promise<void> {
  for (const entry of ledger.superseded) {
    const isDone = await messenger.edit(run, entry.message, SUPERSEDED).then(
      () => true,
      (error: unknown) => isSlackFailure(error, 'message') || context.now - Date.parse(entry.at) > GIVE_UP_AFTER,
    );
    if (isDone) ledger.superseded = ledger.superseded.filter((each) => each !== entry);
  }
}

/** Marks the update as unconfirmed in the store, sends it, and records it. Returns Slack's error, if any. */
async function sendAndRecord(delivery: Delivery, update: IncidentUpdate): Promise<SlackError | undefined> {
  const { leased } = delivery;
  const { unconfirmed } = leased.ledger;
  const inDoubt = unconfirmed[update.key];
  unconfirmed[update.key] = { ...inDoubt, ...update.notified };
  try {
    // This write also stores the record of the previous update.
    await leased.save();
    const sent = await send(delivery, update);
    record(delivery, update, sent);
    return sent.refusedEdit;
  } catch (error) {
    if (!inDoubt && !isSlackFailure(error, 'unanswered')) delete unconfirmed[update.key];
    if (error instanceof SlackError) return error;
    throw error;
  }
}

async function sendNotice(delivery: Delivery, notice: ExpiryNotice): Promise<SlackError | undefined> {
  const { leased } = delivery;
  try {
    await postNewMessage(delivery, notice.channel, (context) => expiryMessage(notice, context));
  } catch (error) {
    if (error instanceof SlackError) return error;
    throw error;
  }
  leased.ledger.expiry_notices = { ...leased.ledger.expiry_notices, ...notice.record };
  await leased.save();
  return undefined;
}

/** Fixes go last and are tried once. They are in the report too, so losing them must not delay or repeat an alert. */
async function sendFixes({ run, messenger, leased }: Delivery, sent: IncidentUpdate[]): Promise<void> {
  for (const { key, before, open } of sent) {
    const posted = leased.ledger.incidents[key]?.message;
    const fixes = posted !== before?.message && fixMessage(open);
    if (!posted || !fixes) continue;
    try {
      await messenger.post(run, posted.channel, fixes, { ts: posted.ts, broadcast: false });
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      run.log('WARNING', 'fixes-unsent', `The fixes for ${key} were not posted. ${error.message}`);
      if (stopsAll(error)) return;
    }
  }
}

/** Returns why each undelivered message failed. The next run decides on those again. */
export async function deliver(
  delivery: Delivery,
  updates: IncidentUpdate[],
  notices: ExpiryNotice[] = [],
): Promise<SlackError[]> {
  for (const update of updates) logAnnouncements(delivery.run, delivery.leased.ledger, update, delivery.context.name);
  // An edit can arrive without being answered. So forget what each message shows until its edit is confirmed.
  for (const { before } of updates) if (before) before.digest = '';
  const failures: SlackError[] = [];
  const refusingChannels = new Set<string | undefined>();
  const sent: string[] = [];
  let room = MAX_NEW_MESSAGES;
  for (const [at, update] of updates.entries()) {
    const { needsNewMessage, channel } = update;
    if (needsNewMessage && (room === 0 || refusingChannels.has(channel))) continue;
    const deferred =
      needsNewMessage && room === 1 ? updates.slice(at + 1).filter((each) => each.needsNewMessage).length : 0;
    const failure = await sendAndRecord({ ...delivery, context: { ...delivery.context, deferred } }, update);
    if (!failure) {
      sent.push(update.key);
      if (needsNewMessage) room--;
      continue;
    }
    failures.push(failure);
    if (stopsAll(failure)) break;
    if (needsNewMessage && isSlackFailure(failure, 'channel', 'unlisted')) refusingChannels.add(channel);
  }
  const topics = sent.map(parseKey).map(({ topic, routedTo }) => (routedTo ? `${topic} in ${routedTo}` : topic));
  if (sent.length > 0)
    delivery.run.log('INFO', 'alerts-sent', `Slack was told about ${listed(topics)}.`, { incidents: sent });
  await delivery.leased.save();
  for (const notice of notices.slice(0, room)) {
    const failure = failures.some(stopsAll) ? undefined : await sendNotice(delivery, notice);
    if (failure) failures.push(failure);
  }
  await markSuperseded(delivery);
  const delivered = new Set(failures.some(stopsAll) ? [] : sent);
  await sendFixes(
    delivery,
    updates.filter(({ key }) => delivered.has(key)),
  );
  return failures;
}

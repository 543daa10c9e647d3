// Slack as a destination: a message for each incident, with its fixes, and notices of waivers that are about to expire.
import { DAY, isoTime } from '../../base/clock.ts';
import { LOOK_UP_SHARE, withShare } from '../../io/run.ts';
import type { MessageRef, Receipt } from '../../store/ledger.ts';
import { asRollout } from '../alert.ts';
import type { Destination, Dispatch } from '../destination.ts';
import { incidentKey, receiptKey } from '../incidents.ts';
import { defaultChannel, meetsThreshold } from '../routes.ts';
import { type Messenger, SlackError } from './client.ts';
import { decide, type SlackUpdate } from './decide.ts';
import { currentNotices, expiryMessage, type ExpiryNotice } from './expiring-waivers.ts';
import { fixMessage } from './fix-blocks.ts';
import { SUPERSEDED } from './messages.ts';
import { previewNotice, previewUpdate } from './preview.ts';
import { isSlackFailure, postNewMessage, type Sender, sendUpdate } from './send.ts';
import { withSnoozes } from './snooze.ts';

const MOST_NEW_MESSAGES = 10;

/** How long to go on trying to edit a message in a channel that the bot has left. */
const GIVE_UP_AFTER = 7 * DAY;

/** Returns the failures. Each notice is recorded once it is out. */
async function sendNotices(sender: Sender, { leased }: Dispatch, notices: ExpiryNotice[]): Promise<SlackError[]> {
  const { slack } = leased.ledger;
  const failures: SlackError[] = [];
  for (const notice of notices) {
    try {
      await postNewMessage(sender, notice.channel, (context) => expiryMessage(notice, context));
      slack.expiry_notices = { ...slack.expiry_notices, ...notice.record };
      await leased.save();
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      failures.push(error);
      if (error.holdsUp === 'all') break;
    }
  }
  return failures;
}

async function markSuperseded({ run, messenger, context }: Sender, { leased: { ledger } }: Dispatch): Promise<void> {
  for (const entry of ledger.slack.superseded) {
    const isDone = await messenger.edit(run, entry.message, SUPERSEDED).then(
      () => true,
      (error: unknown) => isSlackFailure(error, 'message') || context.now - Date.parse(entry.at) > GIVE_UP_AFTER,
    );
    if (isDone) ledger.slack.superseded = ledger.slack.superseded.filter((each) => each !== entry);
  }
}

/** Fixes go last and are tried once. They are in the report too, so losing them must not delay or repeat an alert. */
async function sendFixes({ run, messenger }: Sender, opened: [SlackUpdate, MessageRef][]): Promise<void> {
  for (const [{ key, open }, { channel, ts }] of opened) {
    const fixes = fixMessage(open);
    try {
      if (fixes) await messenger.post(run, channel, fixes, { ts, broadcast: false });
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      run.log('WARNING', 'fixes-unsent', `The fixes for ${key} were not posted. ${error.message}`);
      if (error.holdsUp === 'all') return;
    }
  }
}

export function slackDestination(dispatch: Dispatch, messenger: Messenger, notices: ExpiryNotice[] = []): Destination {
  const { run, routes, leased, reportUrl } = dispatch;
  const now = run.startedAt;
  const context = { now, name: routes.name, reportUrl };
  const sender = { run, messenger, context, fallback: defaultChannel(routes) };
  const opened: [SlackUpdate, MessageRef][] = [];
  const refusedEdits: SlackError[] = [];

  const send = async (update: SlackUpdate, deferred: number): Promise<Receipt | undefined> => {
    const { before, open, shows, closed, closed_earlier, clusters } = update;
    const { posted, refusedEdit } = await sendUpdate({ ...sender, context: { ...context, deferred } }, update);
    if (before?.message !== posted.message) {
      opened.push([update, posted.message]);
      if (before) leased.ledger.slack.superseded.push({ message: before.message, at: isoTime(now) });
    }
    if (refusedEdit) refusedEdits.push(refusedEdit);
    const willRetry = refusedEdit && now - Date.parse(posted.announced_at) <= GIVE_UP_AFTER;
    if (open.length === 0 && !willRetry) return undefined;
    const opened_at = before?.opened_at ?? isoTime(now);
    return {
      shows,
      slack: { ...posted, digest: refusedEdit ? '' : update.digest, opened_at, closed, closed_earlier, clusters },
    };
  };

  const decided = new Map<string, SlackUpdate | undefined>();
  return {
    id: 'slack',
    name: 'Slack',
    mostOpened: MOST_NEW_MESSAGES,
    incidentOf: ({ about, route }) => incidentKey(about, route?.channel),
    // A rollout has its message whatever its severity, until it is complete.
    announces: (alert) =>
      asRollout(alert.about) ? asRollout(alert.about)?.live.stage !== 'complete' : meetsThreshold(routes, alert),
    async before(updates) {
      for (const update of updates) decided.set(update.key, decide(update, routes, now));
      const reminded = updates.filter(({ key }) => decided.get(key)?.reminder.length);
      for await (const [update, receipt] of withSnoozes(withShare(run, LOOK_UP_SHARE), messenger, reminded)) {
        leased.ledger.receipts[receiptKey('slack', update.key)] = update.receipt = receipt;
        decided.delete(update.key);
      }
    },
    outgoing(update) {
      const due = decided.has(update.key) ? decided.get(update.key) : decide(update, routes, now);
      if (!due) return undefined;
      return {
        opens: due.needsNewMessage,
        lane: due.channel,
        preview: () => previewUpdate(due, context),
        send: (deferred) => send(due, deferred),
      };
    },
    async after(room, isDown) {
      leased.ledger.slack.expiry_notices = currentNotices(leased.ledger, now);
      const failures = isDown ? [] : await sendNotices(sender, dispatch, notices.slice(0, room));
      await markSuperseded(sender, dispatch);
      if (!isDown && !failures.some(({ holdsUp }) => holdsUp === 'all')) await sendFixes(sender, opened);
      return [...refusedEdits, ...failures];
    },
    previewAfter: () => notices.map((notice) => previewNotice(notice, context)),
  };
}

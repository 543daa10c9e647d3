// Posts or edits an incident's message, and replies in its thread.
import { isoTime } from '../../base/clock.ts';
import type { Run } from '../../io/run.ts';
import type { SlackMessage } from '../../store/ledger.ts';
import { type FailureKind, type Messenger, SlackError } from './client.ts';
import type { SlackUpdate } from './decide.ts';
import type { Message, MessageContext } from './message-parts.ts';
import { incidentMessage, replyMessage } from './messages.ts';

export interface Sender {
  run: Run;
  messenger: Messenger;
  context: MessageContext;
  /** Where a message goes if its own channel refuses it. */
  fallback?: string;
}

/** Where an incident's message is, and when it last appeared in the channel. */
type Posted = Pick<SlackMessage, 'route' | 'message' | 'diverted' | 'announced_at' | 'snooze'>;

interface Sent {
  posted: Posted;
  /** The news is out, but Slack refused to edit the message. The next run tries that again. */
  refusedEdit?: SlackError;
}

export function isSlackFailure(error: unknown, ...kinds: FailureKind[]): error is SlackError {
  return error instanceof SlackError && kinds.includes(error.kind);
}

export async function postNewMessage(
  { run, messenger, context, fallback }: Sender,
  route: string | undefined,
  write: (context: MessageContext) => Message,
): Promise<Posted> {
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
  { run, messenger, context }: Sender,
  update: SlackUpdate,
  before: SlackMessage,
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
  const broadcast = update.reply === 'channel';
  if (update.reply)
    await messenger
      .post(run, message.channel, replyMessage(update), { ts: message.ts, broadcast })
      .catch((error: unknown) => {
        throw error instanceof SlackError ? Object.assign(error, { mayHaveArrived: true }) : error;
      });
  const announced_at = broadcast ? isoTime(context.now) : before.announced_at;
  return { posted: { route, message, diverted, snooze, announced_at }, refusedEdit };
}

export async function sendUpdate(sender: Sender, update: SlackUpdate): Promise<Sent> {
  if (update.before && !update.needsNewMessage) {
    try {
      return await editAndReply(sender, update, update.before);
    } catch (error) {
      if (!isSlackFailure(error, 'message', 'channel', 'unlisted')) throw error;
    }
  }
  const anew = { ...update, snoozedUntil: undefined };
  return { posted: await postNewMessage(sender, update.channel, (context) => incidentMessage(anew, context)) };
}

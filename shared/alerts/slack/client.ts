// Slack's Web API: posting and editing messages, and what each failure means.
import type { WebClient } from '@slack/web-api';
import { SECOND } from '../../base/clock.ts';
import { dig, rawText } from '../../base/json.ts';
import { backoff, call } from '../../io/call.ts';
import { perSettings } from '../../io/per-settings.ts';
import type { Run } from '../../io/run.ts';
import type { MessageRef } from '../../store/ledger.ts';
import { DeliveryError } from '../destination.ts';
import type { Message } from './message-parts.ts';

/** What a failure is about. `transient` means that nothing was posted, and `unanswered` that the message may have been. */
export type FailureKind = 'token' | 'channel' | 'message' | 'content' | 'transient' | 'unanswered' | 'unlisted';

const ERROR_CODES: Record<Exclude<FailureKind, 'unlisted'>, RegExp> = {
  token:
    /^(?:not_authed|invalid_auth|token_(?:revoked|expired)|account_inactive|missing_scope|not_allowed_token_type|no_token)$/,
  channel:
    /^(?:no_channel|channel_not_found|not_in_channel|is_archived|is_inactive|restricted_action\w*|ekm_access_denied)$/,
  message: /^(?:message_not_found|cant_update_message|edit_window_closed|thread_not_found|cannot_reply_to_message)$/,
  content: /^(?:invalid_blocks(?:_format)?|msg_too_long|msg_blocks_too_long)$/,
  transient: /^(?:HTTP [34]\d\d|rate_?limited|service_unavailable|request_timeout|update_failed)$/,
  unanswered: /^(?:no answer|HTTP 5\d\d|internal_error|fatal_error)$/,
};

const ADVICE: Record<FailureKind, string> = {
  token: 'Set SLACK_BOT_TOKEN to a bot token with the scope chat:write.',
  channel: 'Check `slack.channel` in the matrix, and invite the bot there with /invite.',
  message: 'The next run posts it afresh.',
  content: 'Please report this as a bug in gke-parity.',
  transient: 'The next run sends what is left.',
  unanswered: 'The next run sends what is left, and may repeat one message.',
  unlisted: "Look this error up in Slack's API reference. The next run tries again.",
};

const MAX_RATE_LIMIT_WAITS = 8;

export class SlackError extends DeliveryError {
  readonly kind: FailureKind;

  constructor(code: string) {
    const kind = (Object.entries(ERROR_CODES).find(([, codes]) => codes.test(code))?.[0] ?? 'unlisted') as FailureKind;
    super(`Slack: ${code}. ${ADVICE[kind]}`);
    this.kind = kind;
    this.mayHaveArrived = kind === 'unanswered';
    if (kind === 'token' || kind === 'transient' || kind === 'unanswered') this.holdsUp = 'all';
    if (kind === 'channel' || kind === 'unlisted') this.holdsUp = 'lane';
  }
}

const slackClient = perSettings(async ({ slackToken, slackApiUrl, timeout }) => {
  if (!slackToken) throw new SlackError('no_token');
  const { WebClient, LogLevel } = await import('@slack/web-api');
  // The client's own retries are off: they go on for half an hour, and can post a message twice.
  return new WebClient(slackToken, {
    slackApiUrl,
    timeout,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logLevel: LogLevel.ERROR,
  });
});

function codeOf(error: unknown): string {
  if (dig(error, ['code']) === 'slack_webapi_rate_limited_error') return 'ratelimited';
  const status = dig(error, ['statusCode']);
  return (
    rawText(dig(error, ['data', 'error'])).slice(0, 80) || (typeof status === 'number' ? `HTTP ${status}` : 'no answer')
  );
}

/** A rate-limited request was not carried out, so it is always safe to retry. After other failures, only an idempotent one is. */
function retryDelay(isIdempotent: boolean): (error: unknown, attempt: number) => number | undefined {
  return (error, attempt) => {
    const code = codeOf(error);
    if (/^rate_?limited$/.test(code))
      return attempt > MAX_RATE_LIMIT_WAITS ? undefined : Number(dig(error, ['retryAfter']) ?? 1) * SECOND;
    return isIdempotent && ['transient', 'unanswered'].includes(new SlackError(code).kind)
      ? backoff(error, attempt)
      : undefined;
  };
}

export async function callSlack<Result>(
  run: Run,
  isIdempotent: boolean,
  request: (client: WebClient) => Promise<Result>,
): Promise<Result> {
  const client = await slackClient(run.settings);
  try {
    return await call(run, 'slack', () => request(client), { pause: retryDelay(isIdempotent) });
  } catch (error) {
    throw new SlackError(codeOf(error));
  }
}

/** If Slack rejects the blocks, send the plain text instead. */
async function withTextFallback<Result>(
  message: Message,
  send: (message: Message) => Promise<Result>,
): Promise<Result> {
  try {
    return await send(message);
  } catch (error) {
    if (!(error instanceof SlackError) || error.kind !== 'content') throw error;
    return send({ text: message.text, blocks: [] });
  }
}

async function post(
  run: Run,
  channel: string,
  message: Message,
  thread?: { ts: string; broadcast: boolean },
): Promise<MessageRef> {
  const options = { channel, unfurl_links: false, unfurl_media: false, parse: 'none' } as const;
  const inThread =
    thread && (thread.broadcast ? { thread_ts: thread.ts, reply_broadcast: true as const } : { thread_ts: thread.ts });
  const answer = await withTextFallback(message, (content) =>
    callSlack(run, false, (client) => client.chat.postMessage({ ...options, ...content, ...inThread })),
  );
  if (!answer.channel || !answer.ts) throw new SlackError('no answer');
  return { channel: answer.channel, ts: answer.ts };
}

async function edit(run: Run, ref: MessageRef, message: Message): Promise<void> {
  await withTextFallback(message, (content) =>
    callSlack(run, true, (client) => client.chat.update({ ...ref, parse: 'none', ...content })),
  );
}

/** Needs the scope `reactions:read`. It is not retried, since a reminder can go out without the answer. */
async function hasReaction(run: Run, { channel, ts }: MessageRef, name: string): Promise<boolean> {
  const { message } = await callSlack(run, false, (client) => client.reactions.get({ channel, timestamp: ts }));
  return message?.reactions?.some((reaction) => reaction.name === name) ?? false;
}

export const slack = { post, edit, hasReaction };
export type Messenger = typeof slack;

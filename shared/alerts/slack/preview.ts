// Shows in a terminal what a run would send to Slack.
import type { KnownBlock } from '@slack/web-api';
import { dig, rawRecords, rawText } from '../../base/json.ts';
import { framed } from '../wording.ts';
import type { SlackUpdate } from './decide.ts';
import { expiryMessage, type ExpiryNotice } from './expiring-waivers.ts';
import { fixMessage } from './fix-blocks.ts';
import type { Message, MessageContext } from './message-parts.ts';
import { incidentMessage, replyMessage } from './messages.ts';

const NO_CHANNEL = 'a channel that the matrix has yet to name';
const EMOJI: Record<string, string> = {
  red_circle: '🔴',
  large_orange_diamond: '🔶',
  white_check_mark: '✅',
  white_circle: '⚪',
  arrow_forward: '▶️',
  hourglass: '⌛',
  eyes: '👀',
  zzz: '💤',
};

function readable(mrkdwn: unknown): string {
  return rawText(mrkdwn)
    .replace(/<[^|>]*\|([^>]*)>/g, '$1')
    .replace(/```\n([^`]*)\n```|`([^`]*)`|\*/g, '$1$2')
    .replace(/:(\w+):/g, (whole, name: string) => EMOJI[name] ?? whole)
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function blockLines(block: KnownBlock): string[] {
  const texts = (list: string): string[] => rawRecords(dig(block, [list])).map(({ text }) => readable(text));
  const fields = texts('fields').map((field) => field.replace('\n', ': '));
  const lines = [
    ...readable(dig(block, ['text', 'text'])).split('\n'),
    fields.join('  |  '),
    ...texts('elements').flatMap((text) => text.split('\n')),
  ].filter(Boolean);
  return /^[🔴🔶]/u.test(lines[0] ?? '') ? ['', ...lines] : lines;
}

/** A Slack message as a terminal can show it. */
export function messageText(caption: string, { blocks }: Pick<Message, 'blocks'>): string {
  return framed(caption, blocks.flatMap(blockLines));
}

export function previewUpdate(update: SlackUpdate, context: MessageContext): string {
  const channel = update.channel ?? NO_CHANNEL;
  const message = incidentMessage(update, context);
  if (update.needsNewMessage) {
    const fixes = fixMessage(update.open);
    const post = messageText(`Would post to ${channel}`, message);
    return fixes ? `${post}\n${messageText('Would add in its thread', fixes)}` : post;
  }
  const edit = messageText(`Would edit its message in ${channel}`, message);
  const caption = `Would reply in its thread${update.reply === 'channel' ? ', and to the channel' : ''}`;
  return update.reply ? `${edit}\n${messageText(caption, replyMessage(update))}` : edit;
}

export function previewNotice(notice: ExpiryNotice, context: MessageContext): string {
  return messageText(`Would post to ${notice.channel ?? NO_CHANNEL}`, expiryMessage(notice, context));
}

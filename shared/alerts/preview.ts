// Shows in a terminal what a run would send to Slack.
import type { KnownBlock } from '@slack/web-api';
import { dig, rawRecords, rawText } from '../base/json.ts';
import { inert } from '../base/text.ts';
import { type IncidentUpdate, MAX_NEW_MESSAGES } from './decide.ts';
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
  return [
    `┌ ${inert(caption)}`,
    ...blocks.flatMap(blockLines).map((line) => `│ ${inert(line)}`.trimEnd()),
    '└',
    '',
  ].join('\n');
}

export function preview(updates: IncidentUpdate[], notices: ExpiryNotice[], context: MessageContext): string {
  const deferred = updates.filter(({ needsNewMessage }) => needsNewMessage).slice(MAX_NEW_MESSAGES);
  const messages = updates
    .filter((update) => !deferred.includes(update))
    .flatMap((update) => {
      const channel = update.channel ?? NO_CHANNEL;
      if (update.needsNewMessage) {
        const fixes = fixMessage(update.open);
        const post = messageText(`Would post to ${channel}`, incidentMessage(update, context));
        return fixes ? [post, messageText('Would add in its thread', fixes)] : [post];
      }
      const reply = update.news
        ? [
            messageText(
              `Would reply in its thread${update.broadcast ? ', and to the channel' : ''}`,
              replyMessage(update, update.news),
            ),
          ]
        : [];
      return [messageText(`Would edit its message in ${channel}`, incidentMessage(update, context)), ...reply];
    });
  for (const notice of notices)
    messages.push(messageText(`Would post to ${notice.channel ?? NO_CHANNEL}`, expiryMessage(notice, context)));
  if (deferred.length > 0) messages.push(`${deferred.length} more would follow in later runs.\n`);
  return messages.length > 0 ? messages.join('\n') : 'Nothing would be sent to Slack.\n';
}

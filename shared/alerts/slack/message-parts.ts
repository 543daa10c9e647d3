// What every kind of message is made of.
import type { KnownBlock } from '@slack/web-api';
import { reportLink } from '../wording.ts';
import { headerText, link, plain } from './mrkdwn.ts';

export interface Message {
  /** For notifications, and for clients that show no blocks. */
  text: string;
  blocks: KnownBlock[];
}

/** What a message needs to know besides its own subject. */
export interface MessageContext {
  now: number;
  /** The matrix's name. */
  name?: string;
  reportUrl?: string;
  /** On the last new message of a run: how many more incidents are left for later runs. */
  deferred?: number;
  /** The channel that refused the message. */
  divertedFrom?: string;
}

export function header(title: string): KnownBlock {
  return { type: 'header', text: { type: 'plain_text', text: headerText(title), emoji: false } };
}

export function bulleted(lines: string[], most: number, total = lines.length): string[] {
  return [...lines.slice(0, most).map((line) => `• ${line}`), ...(total > most ? [`• and ${total - most} more`] : [])];
}

/** The last lines of a message. */
export function signature(
  topic: { group?: string | null; project?: string },
  { name, reportUrl, divertedFrom }: MessageContext,
): string[] {
  const sender = `gke-parity${name ? ` (${plain(name, 60)})` : ''}`;
  return [
    ...(divertedFrom === undefined ? [] : [`This belongs in ${plain(divertedFrom, 80)}, where the bot cannot post.`]),
    reportUrl ? `${sender} · ${link(reportLink(reportUrl, topic), 'Full report')}` : sender,
  ];
}

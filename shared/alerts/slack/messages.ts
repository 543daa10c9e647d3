// An incident's message, and the replies in its thread.
import type { KnownBlock } from '@slack/web-api';
import { groupedBy } from '../../base/grouped.ts';
import { capitalised, counted } from '../../base/text.ts';
import { timeText } from '../../base/time-text.ts';
import type { Severity } from '../../model/fleet.ts';
import type { Item } from '../../report/items.ts';
import type { Alert } from '../../store/ledger.ts';
import { incidentId } from '../acknowledge.ts';
import { type About, isProblem, labelOf } from '../alert.ts';
import { parseKey } from '../incidents.ts';
import type { News } from '../updates.ts';
import { itemsIn, titleOf } from '../wording.ts';
import { type Closed, closedOf, type SlackUpdate, tallyOf } from './decide.ts';
import { fixBlocks } from './fix-blocks.ts';
import { context, itemBlocks, mrkdwn, problemBlocks, SEVERITY_EMOJI } from './item-blocks.ts';
import { bulleted, header, type Message, type MessageContext, signature } from './message-parts.ts';
import { plain } from './mrkdwn.ts';
import { rolloutMessage, rolloutReply } from './rollout-message.ts';

/** Slack refuses 50 blocks, or about 13,000 characters of them. These limits leave room for the header and the footer. */
const ROOM_FOR_ITEMS = { blocks: 42, characters: 8500 };
const MAX_LINES = 7;

export const SUPERSEDED: Message = {
  text: 'This incident continues in a newer message.',
  blocks: context('This incident continues in a newer message.'),
};

/** What a message gives one place to: findings with one cause, or problems with one. */
interface Entry {
  abouts: About[];
  first: About;
  severity: Severity;
  blocks: (now: number) => KnownBlock[];
}

function entriesIn(alerts: Alert[], items = itemsIn(alerts)): Entry[] {
  const byId = new Map(alerts.map((alert) => [alert.about.id, alert]));
  const problems = groupedBy(
    alerts.filter(({ about }) => isProblem(about)),
    ({ about }) => about.message + about.advice,
  );
  return [
    ...[...problems.values()].map((same): Entry => {
      const [{ about: first }] = same as [Alert];
      return {
        abouts: same.map(({ about }) => about),
        first,
        severity: first.severity,
        blocks: () => problemBlocks(same),
      };
    }),
    ...items.map(
      (item): Entry => ({
        ...item,
        abouts: item.findings,
        blocks: (now) =>
          itemBlocks(
            item,
            item.findings.flatMap(({ id }) => byId.get(id) ?? []),
            now,
          ),
      }),
    ),
  ];
}

function tallyText(tally: Record<string, number>): string {
  return Object.entries(tally)
    .map(([how, count]) => `${count} ${how}`)
    .join(', ');
}

/** "Resolved" and its green mark are only for an incident in which nothing slipped out of sight or went elsewhere. */
function ending({ closed, closed_earlier }: SlackUpdate): { word: string; emoji: string } {
  const hows = Object.keys(tallyOf(Object.values(closed), closed_earlier));
  if (!hows.some((how) => ['no longer audited', 'moved', 'below the threshold'].includes(how)))
    return { word: 'Resolved', emoji: ':white_check_mark:' };
  return {
    word: hows.every((how) => how === 'no longer audited') ? 'No longer audited' : 'Closed',
    emoji: ':white_circle:',
  };
}

function title(update: SlackUpdate, items?: Item[]): string {
  const { key, open } = update;
  return open.length > 0 ? titleOf(key, open, items) : `${ending(update).word}: ${parseKey(key).topic}`;
}

function closedLine({ label, how, detail }: Closed): string {
  return `${capitalised(detail ?? how)}${detail ? ', and itself unchanged' : ''}: ${plain(label, 250)}`;
}

function openBlocks(entries: Entry[], now: number): { blocks: KnownBlock[]; leftOut: number } {
  let blocks: KnownBlock[] = [];
  let leftOut = entries.reduce((sum, { abouts }) => sum + abouts.length, 0);
  for (const entry of entries) {
    const more = [...blocks, ...entry.blocks(now)];
    if (more.length > ROOM_FOR_ITEMS.blocks || JSON.stringify(more).length > ROOM_FOR_ITEMS.characters) break;
    blocks = more;
    leftOut -= entry.abouts.length;
  }
  return { blocks, leftOut };
}

function reminderHint({ key, open, reminds, snoozedUntil }: SlackUpdate, [only, ...others]: Entry[]): string | false {
  if (snoozedUntil) return `A :zzz: reaction has paused the reminders until ${timeText(snoozedUntil)}.`;
  const id = only?.abouts.length === 1 && others.length === 0 ? only.first.id : incidentId(key);
  return (
    reminds &&
    open.some(({ ack }) => !ack) &&
    `On it? React with :zzz: to pause reminders, or run \`gke-parity ack ${id} --for 12h --reason TEXT\``
  );
}

export function incidentMessage(update: SlackUpdate, about: MessageContext): Message {
  if (update.rollout) return rolloutMessage(update, update.rollout, about);
  const { now, deferred = 0 } = about;
  const closed = Object.values(update.closed);
  const tally = tallyOf(closed, update.closed_earlier);
  const items = itemsIn(update.open);
  const entries = entriesIn(update.open, items);
  const [worst] = entries;
  const { blocks, leftOut } = openBlocks(entries, now);
  const total = Object.values(tally).reduce((sum, count) => sum + count, 0);
  const closedText = (): string =>
    bulleted(closed.map(closedLine), MAX_LINES + 1, total).join('\n') || 'Nothing is open.';
  const footer = context(
    leftOut > 0 && `*And ${counted(leftOut, 'more finding')}* in the report.`,
    worst && total > 0 && `Closed so far: ${tallyText(tally)}.`,
    deferred > 0 && `${counted(deferred, 'more incident')} will follow in later runs.`,
    update.mayRepeat && 'If an earlier message about this is above, it is out of date.',
    worst && reminderHint(update, entries),
    ...signature(parseKey(update.key), about),
  );
  const heading = title(update, items);
  const summary = worst
    ? `. ${plain(labelOf(worst.first), 250)}: ${plain(worst.first.message)}`
    : ` (${tallyText(tally)})`;
  return {
    text: `${worst ? SEVERITY_EMOJI[worst.severity] : ending(update).emoji} ${plain(heading, 200)}${summary}`,
    blocks: [
      header(heading),
      ...(worst ? blocks : [{ type: 'section', text: mrkdwn(closedText()) } as const]),
      ...footer,
    ],
  };
}

function described(about: About): string {
  return `${plain(labelOf(about), 150)}. ${plain(about.message, 150)}`;
}

/** A line for each cause that is new or has changed. What follows from it is in the message. */
function newsLines({ added, changed }: News): { added: string[]; changed: string[] } {
  const addedById = new Map(added.map((alert) => [alert.about.id, alert]));
  const causes = entriesIn([...added, ...changed]).flatMap(({ abouts, severity }) =>
    abouts.map((about) => ({ about, severity })),
  );
  return {
    added: causes.flatMap(({ about, severity }) => {
      const alert = addedById.get(about.id);
      const word = alert?.back_from === 'waived' ? 'No longer waived' : alert?.back_from && 'Reopened';
      return alert ? `${word ?? 'New'}, ${severity}: ${described(about)}` : [];
    }),
    changed: causes.flatMap(({ about }) => (addedById.has(about.id) ? [] : `Changed: ${described(about)}`)),
  };
}

function reminderLines({ reminder, news: { added, changed } }: SlackUpdate): string[] {
  const inNews = new Set([...added, ...changed]);
  return entriesIn(reminder.filter((alert) => !inNews.has(alert))).map(({ first, abouts, severity }) =>
    abouts.length === 1
      ? `Still open, ${severity}: ${described(first)}`
      : `Still open, ${severity}: ${plain(labelOf(first), 250)}, and in ${counted(abouts.length - 1, 'more place')}`,
  );
}

export function replyMessage(update: SlackUpdate): Message {
  if (update.rollout) return rolloutReply(update, update.rollout);
  const { news } = update;
  const heading = plain(title(update), 200);
  const openLead =
    update.reminder.length > 0
      ? `*Reminder:* ${heading}, still open since ${update.before?.opened_at.slice(0, 10)}`
      : `*Update:* ${heading}`;
  const { added, changed } = newsLines(news);
  const lines = [...added, ...changed, ...news.closed.map(closedOf).map(closedLine)];
  const counts = [
    added.length > 0 && `${added.length} new`,
    changed.length > 0 && `${changed.length} changed`,
    tallyText(tallyOf(news.closed)),
  ];
  const waited = news.added.find((alert) => alert.waited)?.waited;
  const text = [
    update.open.length > 0 ? openLead : `${ending(update).emoji} *${heading}*`,
    ...bulleted([...lines, ...reminderLines(update)], MAX_LINES),
    ...(lines.length > MAX_LINES ? [`In all: ${counts.filter(Boolean).join(', ')}.`] : []),
    ...(waited ? [plain(waited, 180)] : []),
  ].join('\n');
  const fixes = fixBlocks([...news.added, ...news.changed]);
  return { text, blocks: [{ type: 'section', text: mrkdwn(text) }, ...fixes] };
}

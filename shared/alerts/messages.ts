// An incident's message, and the replies in its thread.
import type { KnownBlock } from '@slack/web-api';
import { groupedBy } from '../base/grouped.ts';
import { counted } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { Finding } from '../model/finding.ts';
import { type Item, itemsOf } from '../report/items.ts';
import type { Closed, Tracked } from '../store/ledger.ts';
import { incidentId } from './acknowledge.ts';
import type { IncidentUpdate, News } from './decide.ts';
import { fixBlocks } from './fix-blocks.ts';
import { context, itemBlocks, mrkdwn, SEVERITY_EMOJI } from './item-blocks.ts';
import { labelOf } from './labels.ts';
import { bulleted, header, type Message, type MessageContext, signature } from './message-parts.ts';
import { plain } from './mrkdwn.ts';
import { rolloutMessage, rolloutReply } from './rollout-message.ts';
import { BLIND_SPOTS, NO_AUDIT, parseKey } from './routes.ts';

/** Slack refuses 50 blocks, or about 13,000 characters of them. These limits leave room for the header and the footer. */
const ROOM_FOR_ITEMS = { blocks: 42, characters: 8500 };
const MAX_LINES = 7;

export const SUPERSEDED: Message = {
  text: 'This incident continues in a newer message.',
  blocks: context('This incident continues in a newer message.'),
};

/** One cause is one item. A workload that no longer fits comes first, because it is the consequence that matters most. */
function itemsIn(open: Tracked[]): Item[] {
  const isUnfit = ({ first, severity }: Item): number => Number(first.kind === 'fit' && severity === 'critical');
  return itemsOf(open.map(({ finding }) => finding)).sort((a, b) => isUnfit(b) - isUnfit(a));
}

function countOf(items: Item[]): number {
  return items.reduce((sum, { findings }) => sum + findings.length, 0);
}

/** "Resolved" and its green mark are only for an incident in which nothing slipped out of sight or went elsewhere. */
function ending({ closed }: IncidentUpdate): { word: string; emoji: string } {
  const hows = Object.values(closed).map(({ how }) => how);
  if (hows.every((how) => how === 'fixed' || how === 'waived' || how === 'deleted'))
    return { word: 'Resolved', emoji: ':white_check_mark:' };
  return {
    word: hows.every((how) => how === 'no longer audited') ? 'No longer audited' : 'Closed',
    emoji: ':white_circle:',
  };
}

function title(update: IncidentUpdate, items: Item[]): string {
  const { topic } = parseKey(update.key);
  if (items.length === 0) return `${ending(update).word}: ${topic}`;
  if (NO_AUDIT.includes(topic)) return 'Nothing is being audited';
  if (topic === BLIND_SPOTS) return `The audit has ${counted(countOf(items), 'blind spot')}`;
  const critical = countOf(items.filter(({ severity }) => severity === 'critical'));
  return `${counted(countOf(items), 'finding')} in ${topic}${critical > 0 ? `, ${critical} critical` : ''}`;
}

function closedSummary(closed: Closed[]): string {
  return [...groupedBy(closed, ({ how, detail }) => detail ?? how)]
    .map(([how, same]) => `${same.length} ${how}`)
    .join(', ');
}

function closedLine({ label, how, detail }: Closed): string {
  const words = detail ?? how;
  return `${words[0]?.toUpperCase()}${words.slice(1)}${detail ? ', and itself unchanged' : ''}: ${plain(label, 250)}`;
}

function openBlocks(items: Item[], open: Tracked[], now: number): { blocks: KnownBlock[]; leftOut: number } {
  const byId = new Map(open.map((tracked) => [tracked.finding.id, tracked]));
  const blocks: KnownBlock[] = [];
  let leftOut = countOf(items);
  for (const item of items) {
    const tracked = item.findings.flatMap(({ id }) => byId.get(id) ?? []);
    const more = [...blocks, ...itemBlocks(item, tracked, now)];
    if (more.length > ROOM_FOR_ITEMS.blocks || JSON.stringify(more).length > ROOM_FOR_ITEMS.characters) break;
    blocks.push(...more.slice(blocks.length));
    leftOut -= item.findings.length;
  }
  return { blocks, leftOut };
}

function reminderHint({ key, open, reminds, snoozedUntil }: IncidentUpdate, items: Item[]): string | false {
  if (snoozedUntil) return `A :zzz: reaction has paused the reminders until ${timeText(snoozedUntil)}.`;
  const id = countOf(items) === 1 ? items[0]?.first.id : incidentId(key);
  return (
    reminds &&
    open.some(({ ack }) => !ack) &&
    `On it? React with :zzz: to pause reminders, or run \`gke-parity ack ${id} --for 12h --reason TEXT\``
  );
}

export function incidentMessage(update: IncidentUpdate, about: MessageContext): Message {
  if (update.rollout) return rolloutMessage(update, update.rollout, about);
  const { now, deferred = 0 } = about;
  const closed = Object.values(update.closed);
  const items = itemsIn(update.open);
  const [worst] = items;
  const { blocks, leftOut } = openBlocks(items, update.open, now);
  const closedText = (): string => bulleted(closed.map(closedLine), MAX_LINES + 1).join('\n') || 'Nothing is open.';
  const footer = context(
    leftOut > 0 && `*And ${counted(leftOut, 'more finding')}* in the report.`,
    worst && closed.length > 0 && `Closed so far: ${closedSummary(closed)}.`,
    deferred > 0 && `${counted(deferred, 'more incident')} will follow in later runs.`,
    update.mayRepeat && 'If an earlier message about this is above, it is out of date.',
    worst && reminderHint(update, items),
    ...signature(parseKey(update.key), about),
  );
  const heading = title(update, items);
  const summary = worst
    ? `. ${plain(labelOf(worst.first), 250)}: ${plain(worst.first.message)}`
    : ` (${closedSummary(closed)})`;
  return {
    text: `${worst ? SEVERITY_EMOJI[worst.severity] : ending(update).emoji} ${plain(heading, 200)}${summary}`,
    blocks: [
      header(heading),
      ...(worst ? blocks : [{ type: 'section', text: mrkdwn(closedText()) } as const]),
      ...footer,
    ],
  };
}

function described(finding: Finding): string {
  return `${plain(labelOf(finding), 150)}. ${plain(finding.message, 150)}`;
}

/** A line for each cause that is new or has changed. What follows from it is in the message. */
function newsLines({ added, changed }: News): { added: string[]; changed: string[] } {
  const addedById = new Map(added.map((tracked) => [tracked.finding.id, tracked]));
  const causes = itemsIn([...added, ...changed]).flatMap(({ findings, severity }) =>
    findings.map((finding) => ({ finding, severity })),
  );
  return {
    added: causes.flatMap(({ finding, severity }) => {
      const tracked = addedById.get(finding.id);
      const word = tracked?.back_from === 'waived' ? 'No longer waived' : tracked?.back_from && 'Reopened';
      return tracked ? `${word ?? 'New'}, ${severity}: ${described(finding)}` : [];
    }),
    changed: causes.flatMap(({ finding }) => (addedById.has(finding.id) ? [] : `Changed: ${described(finding)}`)),
  };
}

function reminderLines({ reminder, added, changed }: News): string[] {
  const inNews = new Set([...added, ...changed]);
  return itemsIn(reminder.filter((tracked) => !inNews.has(tracked))).map(({ first, findings, severity }) =>
    findings.length === 1
      ? `Still open, ${severity}: ${described(first)}`
      : `Still open, ${severity}: ${plain(labelOf(first), 250)}, and in ${counted(findings.length - 1, 'more place')}`,
  );
}

export function replyMessage(update: IncidentUpdate, news: News): Message {
  if (update.rollout) return rolloutReply(update, update.rollout);
  const heading = plain(title(update, itemsIn(update.open)), 200);
  const openLead =
    news.reminder.length > 0
      ? `*Reminder:* ${heading}, still open since ${update.before?.opened_at.slice(0, 10)}`
      : `*Update:* ${heading}`;
  const { added, changed } = newsLines(news);
  const lines = [...added, ...changed, ...news.closed.map(closedLine)];
  const counts = [
    added.length > 0 && `${added.length} new`,
    changed.length > 0 && `${changed.length} changed`,
    closedSummary(news.closed),
  ];
  const waited = news.added.find((tracked) => tracked.waited)?.waited;
  const text = [
    update.open.length > 0 ? openLead : `${ending(update).emoji} *${heading}*`,
    ...bulleted([...lines, ...reminderLines(news)], MAX_LINES),
    ...(lines.length > MAX_LINES ? [`In all: ${counts.filter(Boolean).join(', ')}.`] : []),
    ...(waited ? [plain(waited, 180)] : []),
  ].join('\n');
  const fixes = fixBlocks([...news.added, ...news.changed]);
  return { text, blocks: [{ type: 'section', text: mrkdwn(text) }, ...fixes] };
}

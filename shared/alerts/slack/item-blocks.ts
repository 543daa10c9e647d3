// The Slack blocks for one item: what differs and where, the values, what to do, and a waiver to paste.
import type { KnownBlock } from '@slack/web-api';
import { shortName } from '../../attributes/catalogue.ts';
import { valueText } from '../../attributes/value-text.ts';
import { groupedBy } from '../../base/grouped.ts';
import { counted, listed } from '../../base/text.ts';
import { timeText } from '../../base/time-text.ts';
import type { Finding } from '../../model/finding.ts';
import { parseClusterId } from '../../model/ids.ts';
import { placeText, sides } from '../../report/finding-text.ts';
import { changedByText, type Item } from '../../report/items.ts';
import type { Alert } from '../../store/ledger.ts';
import { byPinnedValue, waiverFor, waiverLine } from '../../waivers/writing.ts';
import { isProblem, labelOf } from '../alert.ts';
import { advice, code, link, literal, plain } from './mrkdwn.ts';

const LONGEST_WAIVER = 600;
const MAX_PLACES = 5;
const MAX_EFFECTS = 3;
export const SEVERITY_EMOJI = {
  critical: ':red_circle:',
  warning: ':large_orange_diamond:',
  info: ':information_source:',
};

export function mrkdwn(text: string): { type: 'mrkdwn'; text: string; verbatim: true } {
  return { type: 'mrkdwn', text, verbatim: true };
}

export function context(...texts: (string | false | undefined)[]): KnownBlock[] {
  const elements = texts.filter((text) => typeof text === 'string').map(mrkdwn);
  return elements.length > 0 ? [{ type: 'context', elements }] : [];
}

function consoleUrl({ cluster, pool, kind }: Finding): string | undefined {
  const ref = parseClusterId(cluster ?? '');
  if (!ref || (kind === 'missing' && !pool)) return undefined;
  const path = (...parts: string[]): string => parts.map(encodeURIComponent).join('/');
  const page =
    pool && kind !== 'missing'
      ? path('nodepool', ref.location, ref.name, pool)
      : path('clusters', 'details', ref.location, ref.name, 'nodes');
  return `https://console.cloud.google.com/kubernetes/${page}?project=${encodeURIComponent(ref.project)}`;
}

function placeLine(finding: Finding): string {
  const url = consoleUrl(finding);
  const place = plain(placeText(finding), 150);
  return url && url.length < 250 ? link(url, place) : place;
}

/** Counts the findings by live value, such as "A (7 places), B (5 places)". */
function tally(findings: Finding[]): string {
  const byValue = [...groupedBy(findings, ({ live, keys }) => valueText(live, keys))].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  const commonest = byValue.slice(0, 4).map(([value, same]) => `${code(value, 80)} (${counted(same.length, 'place')})`);
  return [...commonest, ...(byValue.length > 4 ? [`${byValue.length - 4} more values`] : [])].join(', ');
}

/** The labelled values to show. For several findings, these are a tally of the live values and the values that all share. */
function fields({ first, findings }: Item): [string, string][] {
  const shared = sides(first).filter(([label, text]) =>
    findings.every((finding) => new Map(sides(finding)).get(label) === text),
  );
  const values = shared
    .filter(([label]) => findings.length === 1 || label !== 'live')
    .map(([label, text]): [string, string] => [label, code(text)]);
  return findings.length > 1 && sides(first).length > 0 ? [['live', tally(findings)], ...values] : values;
}

/** What follows from the item's findings, one entry for each attribute. */
function effectGroups({ effects }: Item): Finding[][] {
  const all = [...effects.values()].flat();
  return [...groupedBy(all, ({ attribute, pool }) => JSON.stringify([attribute, pool === null])).values()];
}

/** A few effects are spelt out. Many are only named, since the report has them all. */
function effectLines(groups: Finding[][]): string[] {
  const all = groups.flat();
  if (all.length <= MAX_EFFECTS) return all.map(({ message }) => `↳ ${plain(message, 200)}`);
  const names = new Set(all.map(({ attribute }) => shortName(attribute ?? '')));
  return [`↳ It causes ${all.length} more findings, in ${plain(listed([...names], 6), 300)}.`];
}

function ackText(alerts: Alert[]): string | undefined {
  const acks = alerts.flatMap(({ ack }) => ack ?? []);
  const [ack] = acks;
  const where = acks.length < alerts.length ? ` in ${acks.length} of ${alerts.length} places` : '';
  return (
    ack &&
    `:eyes: Acknowledged${where}${ack.by ? ` by ${plain(ack.by, 80)}` : ''} until ${timeText(ack.until)}: ${plain(ack.reason, 200)}`
  );
}

/** Where one waiver accepts the whole item, it can be pasted too. */
function waiverText({ findings, first }: Item, effects: Finding[][], now: number): string {
  const command = `To accept it, run \`gke-parity waive ${first.id} --for 30d --reason TEXT\``;
  const line = literal(waiverLine(waiverFor(findings), now), Infinity);
  if (effects.length === 0 && byPinnedValue(findings).length === 1 && line.length <= LONGEST_WAIVER)
    return `${command}${findings.length > 1 ? ' for the first place' : ''}, or add to \`waivers\`: \`${line}\``;
  const others = findings.slice(1).map(({ id }) => id);
  return others.length > 0 ? `${command}, and the same for ${listed(others, MAX_PLACES)}` : command;
}

export function itemBlocks(item: Item, alerts: Alert[], now: number): KnownBlock[] {
  const { first, findings, heading, severity } = item;
  const values = fields(item);
  const effects = effectGroups(item);
  const named = findings.slice(0, MAX_PLACES);
  const remarks = [
    first.role && `role ${plain(first.role, 60)}`,
    findings.length > 1 && counted(findings.length, 'place'),
  ];
  const lines = [
    [`${SEVERITY_EMOJI[severity]} *${plain(heading, 150)}*`, severity, ...remarks].filter(Boolean).join(' · '),
    ...named.map(placeLine),
    ...(findings.length > MAX_PLACES ? [`and ${findings.length - MAX_PLACES} more`] : []),
    ...(values.length > 0 ? [] : [plain(first.message, 600)]),
  ];
  const who = findings.map(changedByText).find(Boolean);
  const waited = alerts.find((each) => each.waited)?.waited;
  return [
    {
      type: 'section',
      text: mrkdwn(lines.join('\n')),
      ...(values.length > 0 && { fields: values.map(([label, text]) => mrkdwn(`*${label}*\n${text}`)) }),
    },
    {
      type: 'section',
      text: mrkdwn([...effectLines(effects), ...item.advice.slice(0, 2).map((text) => `→ ${advice(text)}`)].join('\n')),
    },
    ...context(
      ackText(alerts),
      alerts.some(({ took_over }) => took_over) && 'This is the same difference as before. The majority has moved.',
      waited && plain(waited),
      who && plain(who),
      first.terraform !== null &&
        `Terraform: ${code(first.terraform.address)}${findings.length > 1 ? ' and others' : ''}`,
      first.kind !== 'waiver' && waiverText(item, effects, now),
    ),
  ];
}

/** The blocks for problems of the audit that have one cause. A broken matrix has a line for each mistake. */
export function problemBlocks(alerts: Alert[]): KnownBlock[] {
  const problems = alerts.map(({ about }) => about).filter(isProblem);
  const [first] = problems;
  if (!first) return [];
  const places = problems.length > 1 && counted(problems.length, 'place');
  const lines = [
    [`${SEVERITY_EMOJI[first.severity]} *${plain(labelOf(first), 150)}*`, first.severity, places]
      .filter(Boolean)
      .join(' · '),
    ...problems.slice(1, MAX_PLACES).map(({ source = '' }) => `and ${plain(source, 150)}`),
    ...(problems.length > MAX_PLACES ? [`and ${problems.length - MAX_PLACES} more`] : []),
    ...(first.kind === 'broken-matrix'
      ? first.message.split('\n', 5).map((line) => plain(line, 300))
      : [plain(first.message, 600)]),
  ];
  return [
    { type: 'section', text: mrkdwn(lines.join('\n')) },
    { type: 'section', text: mrkdwn(`→ ${advice(first.advice)}`) },
    ...context(ackText(alerts)),
  ];
}

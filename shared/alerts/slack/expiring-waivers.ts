// A week's notice before waivers expire: one message for each group, sent once.
import type { Checked } from '../../audit/run-checks.ts';
import { DAY } from '../../base/clock.ts';
import { groupedBy } from '../../base/grouped.ts';
import { counted, listed } from '../../base/text.ts';
import type { Matrix } from '../../matrix/schema.ts';
import type { WaivedFinding } from '../../model/finding.ts';
import { stableId } from '../../model/ids.ts';
import type { Ledger } from '../../store/ledger.ts';
import { labelOf } from '../alert.ts';
import { incidentKey, parseKey } from '../incidents.ts';
import { meetsThreshold, router } from '../routes.ts';
import { channelOf } from './decide.ts';
import { context, mrkdwn } from './item-blocks.ts';
import { bulleted, type Message, type MessageContext, signature } from './message-parts.ts';
import { plain } from './mrkdwn.ts';

const NOTICE = 7 * DAY;

export interface ExpiryNotice {
  /** The incident that the findings would join. */
  key: string;
  channel?: string;
  findings: WaivedFinding[];
  /** What to add to the ledger's `expiry_notices` once it is delivered. */
  record: Record<string, string>;
}

/** The notices that are due. A waiver counts only if something would be announced without it. */
export function expiryNotices(ledger: Ledger, matrix: Matrix, checked: Checked, now: number): ExpiryNotice[] {
  const routing = router(matrix, checked);
  const due = checked.waived.flatMap((finding) => {
    const { until } = finding.waiver;
    if (until === null || Date.parse(until) - now > NOTICE) return [];
    const alert = { about: finding, ...routing(finding) };
    const key = incidentKey(finding, alert.route?.channel);
    const id = stableId(key, until);
    if (ledger.slack.expiry_notices[id] || !meetsThreshold(matrix, alert)) return [];
    return [{ finding, key, id, until, channel: channelOf(matrix, key, finding.group ?? undefined) }];
  });
  return [...groupedBy(due, ({ key }) => key)].map(([key, same]) => ({
    key,
    channel: same[0]?.channel,
    findings: same.map(({ finding }) => finding),
    record: Object.fromEntries(same.map(({ id, until }) => [id, until])),
  }));
}

/** Forgets the notices of waivers that have expired. A waiver with only a date lasts to the end of that day. */
export function currentNotices({ slack }: Ledger, now: number): Record<string, string> {
  return Object.fromEntries(Object.entries(slack.expiry_notices).filter(([, until]) => now <= Date.parse(until) + DAY));
}

export function expiryMessage({ key, findings }: ExpiryNotice, about: MessageContext): Message {
  const dates = [...new Set(findings.map(({ waiver }) => waiver.until ?? ''))].sort();
  const title = `Waivers for ${counted(findings.length, 'finding')} in ${parseKey(key).topic} expire soon: ${listed(dates)}`;
  const lines = findings.map((finding) => {
    const { reason, owner } = finding.waiver;
    return `${plain(labelOf(finding), 150)}: ${plain(reason, 100)}${owner ? ` (${plain(owner, 40)})` : ''}`;
  });
  const text = [
    `:hourglass: *${plain(title, 250)}*`,
    ...bulleted(lines, 7),
    '→ Fix these, or give their waivers a later `until`. Otherwise they are announced when the waivers end.',
  ].join('\n');
  return { text, blocks: [{ type: 'section', text: mrkdwn(text) }, ...context(...signature(parseKey(key), about))] };
}

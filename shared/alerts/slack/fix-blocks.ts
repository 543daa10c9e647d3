// The fixes for an incident's findings. They go in its thread, so that the message in the channel stays short.
import type { KnownBlock } from '@slack/web-api';
import { counted } from '../../base/text.ts';
import type { Finding } from '../../model/finding.ts';
import { heading, placeText } from '../../report/finding-text.ts';
import { fixCaution, fixSteps } from '../../report/fix-text.ts';
import type { Alert } from '../../store/ledger.ts';
import { findingsIn } from '../alert.ts';
import { context, mrkdwn } from './item-blocks.ts';
import type { Message } from './message-parts.ts';
import { code, literal, plain } from './mrkdwn.ts';

const MOST_FIXES = 5;
const LONGEST_FIX = 1500;

/** Undefined if Slack cannot show the code exactly. A command that is cut or altered must not be offered. */
function codeBlock(text: string): string | undefined {
  if (/`|@(?:here|channel|everyone)/i.test(text)) return undefined;
  const lines = text.split('\n').map((line) => literal(line, Infinity));
  return `\`\`\`\n${lines.join('\n')}\n\`\`\``;
}

function fixText(finding: Finding): string {
  const title = `*Fix:* ${plain(heading(finding), 150)} in ${plain(placeText(finding), 150)}`;
  const steps = fixSteps(finding).map(({ label, code: text }) => [`${label}:`, codeBlock(text)]);
  const caution = fixCaution(finding);
  const whole = [title, ...steps.flat(), ...(caution ? [plain(caution)] : [])];
  const text = whole.join('\n');
  return whole.includes(undefined) || text.length > LONGEST_FIX
    ? `${title}\nSee ${code(`gke-parity explain ${finding.id}`)}.`
    : text;
}

/** A finding that follows from another is ended by that one's fix. */
function fixableOf(alerts: Alert[]): Finding[] {
  const findings = findingsIn(alerts);
  const fixed = new Set(findings.flatMap(({ id, fix }) => (fix ? id : [])));
  return findings.filter(({ fix, caused_by: cause = '' }) => fix && !fixed.has(cause));
}

/** Empty when none of the findings has a fix. */
export function fixBlocks(alerts: Alert[]): KnownBlock[] {
  const fixable = fixableOf(alerts);
  const more = fixable.length - MOST_FIXES;
  return [
    ...fixable.slice(0, MOST_FIXES).map((finding): KnownBlock => ({ type: 'section', text: mrkdwn(fixText(finding)) })),
    ...context(more > 0 && `The report has ${counted(more, 'more fix', 'more fixes')}.`),
  ];
}

/** The first reply under a new message. */
export function fixMessage(alerts: Alert[]): Message | undefined {
  const blocks = fixBlocks(alerts);
  const count = fixableOf(alerts).length;
  return count > 0 ? { text: `How to fix ${counted(count, 'finding')}`, blocks } : undefined;
}

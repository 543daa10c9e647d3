// The words for an incident that every destination shares.
import { counted, inert } from '../base/text.ts';
import { type Item, itemsOf } from '../report/items.ts';
import type { Alert } from '../store/ledger.ts';
import { findingsIn } from './alert.ts';
import { NO_AUDIT, parseKey, PROBLEM_TOPICS } from './incidents.ts';

/** One cause is one item. A workload that no longer fits comes first, because it is the consequence that matters most. */
export function itemsIn(open: Alert[]): Item[] {
  const isUnfit = ({ first, severity }: Item): number => Number(first.kind === 'fit' && severity === 'critical');
  return itemsOf(findingsIn(open)).sort((a, b) => isUnfit(b) - isUnfit(a));
}

function countOf(items: Item[]): number {
  return items.reduce((sum, { findings }) => sum + findings.length, 0);
}

/** Such as "3 findings in group edge, 1 critical". */
export function titleOf(key: string, open: Alert[], items = itemsIn(open)): string {
  const { topic } = parseKey(key);
  if (NO_AUDIT.includes(topic)) return 'Nothing is being audited';
  if (topic === PROBLEM_TOPICS['blind-spot']) return `The audit has ${counted(open.length, 'blind spot')}`;
  const critical = countOf(items.filter(({ severity }) => severity === 'critical'));
  return `${counted(countOf(items), 'finding')} in ${topic}${critical > 0 ? `, ${critical} critical` : ''}`;
}

/** An asterisk is valid in an address, but Slack might take it for formatting. */
function encoded(name: string): string {
  return encodeURIComponent(name).replaceAll('*', '%2A');
}

/** Opens the report at the group or project that an incident is about. */
export function reportLink(reportUrl: string, { group, project }: { group?: string | null; project?: string }): string {
  return reportUrl + (group ? `#group=${encoded(group)}` : project ? `#project=${encoded(project)}` : '');
}

/** A message as a terminal shows it. */
export function framed(caption: string, lines: string[]): string {
  return [`┌ ${inert(caption)}`, ...lines.map((line) => `│ ${inert(line)}`.trimEnd()), '└', ''].join('\n');
}

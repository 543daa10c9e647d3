// A log of changes, for people and for programs.
import { shortName } from '../attributes/catalogue.ts';
import { valueText } from '../attributes/value-text.ts';
import { groupedBy } from '../base/grouped.ts';
import { counted, inert } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { Change, ChangeLog } from '../model/change.ts';
import { placeText } from './finding-text.ts';
import { csvTable } from './table.ts';

export function authorText({ changed_by: author }: Change): string | undefined {
  if (!author) return undefined;
  return `${author.certain ? 'by' : 'probably by'} ${author.principal} at ${timeText(author.at)}, through ${author.method}`;
}

export function beforeAndAfter({ before, after, keys }: Change): [string, string] {
  return [valueText(before, keys), valueText(after, keys)];
}

function changeText(change: Change): string {
  if (change.attribute === null) return change.event;
  return `${shortName(change.attribute)}: ${beforeAndAfter(change).join(' → ')}`;
}

function placeLines(changes: Change[]): string[] {
  return changes.flatMap((change, at) => {
    const [author, next] = [authorText(change), changes[at + 1]];
    // Where several changes in a row have one author, it is named once, after the last.
    const isLast = author !== undefined && author !== (next && authorText(next));
    return [`    ${changeText(change)}`, ...(isLast ? [`      ${author}`] : [])];
  });
}

export function coverageOfLog({ begins, ends }: ChangeLog): string {
  return `The history runs from ${timeText(begins)} to ${timeText(ends)}.`;
}

function changesText(log: ChangeLog): string {
  const lines = [...groupedBy(log.changes, ({ at }) => at)].flatMap(([at, ofRun]) => [
    timeText(at),
    ...[...groupedBy(ofRun, (change) => placeText({ ...change, group: null }))].flatMap(([place, here]) => [
      `  ${place}`,
      ...placeLines(here),
    ]),
    '',
  ]);
  const total = log.changes.length > 0 ? counted(log.changes.length, 'change') : 'No changes';
  return `${[...lines, `${total}${log.next_page ? `, and more on the page ${log.next_page}` : ''}. ${coverageOfLog(log)}`].map(inert).join('\n')}\n`;
}

function changesCsv({ changes }: ChangeLog): string {
  const rows = changes.map((change) => [
    change.at,
    change.event,
    change.cluster,
    change.pool ?? '',
    change.attribute ?? '',
    ...(change.attribute === null ? ['', ''] : beforeAndAfter(change)),
    authorText(change) ?? '',
  ]);
  return csvTable([['at', 'event', 'cluster', 'pool', 'attribute', 'before', 'after', 'changed_by'], ...rows]);
}

export function renderChanges(log: ChangeLog, format: 'text' | 'json' | 'csv'): string {
  if (format === 'json') return `${JSON.stringify(log, null, 2)}\n`;
  return format === 'csv' ? changesCsv(log) : changesText(log);
}

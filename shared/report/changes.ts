// A log of changes, for people and for programs.
import { shortName } from '../attributes/catalogue.ts';
import { valueText } from '../attributes/value-text.ts';
import { groupedBy } from '../base/grouped.ts';
import { isRecord } from '../base/json.ts';
import { counted, inert } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { Change, ChangeLog } from '../model/change.ts';
import type { Shown } from '../model/finding.ts';
import { placeText } from './finding-text.ts';
import { authorText } from './items.ts';
import { csvTable } from './table.ts';

/** A new version that nobody is known to have asked for. */
export function isGkeUpgrade({ attribute, changed_by: author }: Change): boolean {
  const isAskedFor = author?.certain && !author.principal.endsWith('@container-engine-robot.iam.gserviceaccount.com');
  return (attribute === 'version' || attribute === 'master_version') && !isAskedFor;
}

/** The changes by their author. Beside a named one, an unknown author is called so. */
export function byAuthor(changes: Change[]): { author?: string; changes: Change[] }[] {
  const unknown = changes.some(({ changed_by }) => changed_by) ? 'author not known' : undefined;
  const same = groupedBy(changes, ({ changed_by }) => (changed_by ? authorText(changed_by) : unknown));
  return [...same].map(([author, changes]) => ({ author, changes }));
}

/** Of a map, only the keys that changed. A side that lacks one names it, since the map may have others. */
export function beforeAndAfter({ before, after, keys }: Change): [string, string] {
  const sideText = (value: Shown): string =>
    keys
      ?.map((key) => (isRecord(value) && Object.hasOwn(value, key) ? valueText(value, [key]) : `${key} unset`))
      .join(', ') || valueText(value, keys);
  return [sideText(before), sideText(after)];
}

export function eventText({ event, group }: Change): string {
  return event === 'left' ? `left ${group === undefined ? 'the audit' : `group ${group}`}` : event;
}

function changeText(change: Change): string {
  if (change.attribute === null) return eventText(change);
  return `${shortName(change.attribute)}: ${beforeAndAfter(change).join(' → ')}`;
}

function placeLines(all: Change[]): string[] {
  return byAuthor(all).flatMap(({ author, changes }) => [
    ...changes.map((change) => `    ${changeText(change)}`),
    ...(author ? [`      ${author}`] : []),
  ]);
}

export function totalText({ changes, caveats }: ChangeLog): string {
  if (changes.length > 0) return counted(changes.length, 'change');
  return caveats.length > 0 ? 'Nothing is recorded, but the record is not complete' : 'No changes';
}

export function coverageOfLog({ begins, ends }: ChangeLog): string {
  return `The history runs from ${timeText(begins)} to ${timeText(ends)}.`;
}

function changesText(log: ChangeLog, caveats: string[]): string {
  const lines = [...groupedBy(log.changes, ({ at }) => at)].flatMap(([at, ofRun]) => [
    timeText(at),
    ...[...groupedBy(ofRun, (change) => placeText({ ...change, group: null }))].flatMap(([place, here]) => [
      `  ${place}`,
      ...placeLines(here),
    ]),
    '',
  ]);
  const total = `${totalText(log)}${log.next_page ? `, and more on the page ${log.next_page}` : ''}. ${coverageOfLog(log)}`;
  return `${[...lines, total, ...caveats].map(inert).join('\n')}\n`;
}

function changesCsv({ changes }: ChangeLog, caveats: string[]): string {
  const rows = changes.map((change) => [
    change.at,
    change.event,
    change.cluster,
    change.pool ?? '',
    change.attribute ?? '',
    ...(change.attribute === null ? [change.group ?? '', ''] : beforeAndAfter(change)),
    change.changed_by ? authorText(change.changed_by) : '',
  ]);
  return csvTable([
    ['at', 'event', 'cluster', 'pool', 'attribute', 'before', 'after', 'changed_by'],
    ...caveats.map((caveat) => ['', 'caveat', '', '', '', '', caveat, '']),
    ...rows,
  ]);
}

/** `caveats` go into the text or the CSV, for a caller that has no standard error to say them on. */
export function renderChanges(log: ChangeLog, format: 'text' | 'json' | 'csv', caveats: string[] = []): string {
  if (format === 'json') return `${JSON.stringify(log, null, 2)}\n`;
  return format === 'csv' ? changesCsv(log, caveats) : changesText(log, caveats);
}

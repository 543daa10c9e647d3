// Says which view and which filters the page shows.
import { all, fragmentOf, one } from './dom.ts';
import { FILTERS } from './filter.ts';
import { type Scope, VIEWS } from './scope.ts';

export function describeScope({ view, name, rows, clusters }: Scope): void {
  const bar = one('#scope');
  bar.hidden = view === 'overview';
  one('h2', bar).textContent = `${view.charAt(0).toUpperCase()}${view.slice(1)} ${name}`;
  const stateOf = (row: HTMLElement): (Node | string)[] => [
    rows.length > 1 ? `${row.dataset.cluster} ` : '',
    one('.state', row).cloneNode(true),
    view === 'cluster' ? ' ' : ` ${one('small', row).textContent}`,
  ];
  one('#scope-state').replaceChildren(...rows.flatMap(stateOf));

  // The function and the command take one group or one cluster, and no project.
  const value = view === 'cluster' ? [...clusters][0] : name;
  const narrowing = (view === 'group' || (view === 'cluster' && rows.length === 1)) && value;
  for (const form of all('.act', bar)) {
    form.hidden = !narrowing || rows.some(({ dataset }) => 'partial' in dataset);
    Object.assign(one('[type=hidden]', form), { name: view, value });
  }
  for (const part of all('[data-in-scope]')) {
    if (part instanceof HTMLAnchorElement) part.search = narrowing ? `${view}=${encodeURIComponent(narrowing)}` : '';
    else part.textContent = narrowing ? ` --${view} '${narrowing.replaceAll("'", `'\\''`)}'` : '';
  }
}

function linkWithout(query: URLSearchParams, names: readonly string[], textContent: string): HTMLElement {
  const href = fragmentOf(new URLSearchParams([...query].filter(([name]) => !names.includes(name))));
  return Object.assign(document.createElement('a'), { href, textContent });
}

export interface Matches {
  here: number;
  /** In the rest of the report. */
  elsewhere: number;
}

export function describeFilters(
  query: URLSearchParams,
  asked: Scope,
  { here, elsewhere }: Matches,
  missing?: string,
): void {
  const active = [
    query.get('q') && `what matches "${query.get('q')}"`,
    query.get('severity') && `severity ${query.get('severity')}`,
    query.get('differences') && 'differences, and what went unread',
  ].filter(Boolean);
  const place = asked.view === 'overview' ? 'on this page' : `in ${asked.view} ${asked.name}`;
  const parts = [
    missing,
    active.length > 0 && `Showing only ${active.join('; ')}.`,
    active.length > 0 &&
      here === 0 &&
      `Nothing ${place} matches${elsewhere > 0 ? ', so this is from the whole report' : ''}.`,
    here > 0 && elsewhere > 0 && linkWithout(query, VIEWS, `${elsewhere} more in the whole report.`),
    active.length > 0 && linkWithout(query, FILTERS, 'Clear the filters'),
  ].flatMap((part) => (part ? [part, ' '] : []));
  const notice = one('#filtered');
  notice.hidden = parts.length === 0;
  notice.replaceChildren(...parts);
}

/**
 * Hides the rows that a view and its filters do not ask for. The page's markup says what each element is:
 *
 * - `data-row` is one thing that can be filtered, by its `data-cluster`, `data-group`, `data-tones` and text.
 * - `data-same` has no difference, `data-unmarked` no finding, and `data-upgrade` is GKE's own.
 * - `data-always` is never filtered. It lists the projects in whose views it comes first.
 * - `data-about` keeps such a row to the overview, and to the views that have one of those clusters.
 * - `data-box` is hidden once all its rows are. Its `data-words` count as text of each of them.
 * - `data-views` lists the views that a section is in. A search looks in all sections.
 * - `data-limit` shows that many of its rows, and a button for the rest.
 */
import { all } from './dom.ts';
import { clustersAt, namesOf, type Scope, scopeTest } from './scope.ts';

export const FILTERS = ['q', 'severity', 'differences', 'upgrades'];

const rows = all('[data-row]');
const texts = new Map<HTMLElement, string>();

/** Each list with its rows in the order in which they were served. */
const lists = all('[data-limit]').map((list) => {
  const button = Object.assign(document.createElement('button'), { type: 'button', className: 'more', hidden: true });
  return { list, own: all('[data-row]', list), button: list.appendChild(button) };
});

function textOf(row: HTMLElement): string {
  let text = texts.get(row);
  if (text === undefined) {
    const parts = [
      row.dataset.cluster,
      row.dataset.group,
      row.closest('article, .grid tbody')?.querySelector('[data-words]')?.textContent,
    ];
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    while (walker.nextNode())
      if (!walker.currentNode.parentElement?.closest('.act, button')) parts.push(walker.currentNode.textContent ?? '');
    texts.set(row, (text = parts.join(' ').toLowerCase()));
  }
  return text;
}

export function wordsOf(query: URLSearchParams): string[] {
  return (query.get('q') ?? '').toLowerCase().split(/\s+/).filter(Boolean);
}

function isAboutOthers({ dataset: { about } }: HTMLElement, { view, clusters }: Scope): boolean {
  return view !== 'overview' && about !== undefined && !clustersAt(about).some((id) => clusters.has(id));
}

/** The rows that the view has and the filters let through. */
export function rowsIn(scope: Scope, query: URLSearchParams): Set<HTMLElement> {
  const [isInScope, severity, asked] = [scopeTest(scope), query.get('severity'), wordsOf(query)];
  // The search that found a group by its name does not empty the group's own view.
  const words = asked.filter((word) => !scope.name.toLowerCase().includes(word));
  const elsewhere = `[data-views]:not([data-views~="${scope.view}"])`;
  const passes = (row: HTMLElement): boolean => {
    const { tones = '', same, unmarked, upgrade, always } = row.dataset;
    if (always === undefined ? !isInScope(row) : isAboutOthers(row, scope)) return false;
    if (words.length === 0 && (row.closest(elsewhere) || (scope.view === 'overview' && unmarked !== undefined)))
      return false;
    if (query.get('differences') && same !== undefined) return false;
    if (query.get('upgrades') === 'false' && upgrade !== undefined) return false;
    if (severity && !tones.split(' ').includes(severity)) return false;
    return words.every((word) => textOf(row).includes(word));
  };
  return new Set(rows.filter(passes));
}

/** An exact match comes first, and so does a blind spot in the view's own project. */
function firstTest({ view, name, clusters }: Scope, words: string[]): (row: HTMLElement) => boolean {
  const projects = new Set(view === 'project' ? [name] : [...clusters].map((id) => id.split('/')[0]));
  return ({ dataset: { always, cluster, group = '' } }) =>
    always === undefined
      ? words.length > 0 && (cluster ? namesOf(cluster) : [group.toLowerCase()]).some((each) => words.includes(each))
      : always.split(' ').some((project) => projects.has(project));
}

export interface Showing {
  scope: Scope;
  query: URLSearchParams;
  /** The lists that show all their rows, by their place on the page. */
  expanded: number[];
  target?: HTMLElement;
}

export function showRows(wanted: Set<HTMLElement>, { scope, query, expanded, target }: Showing): void {
  for (const row of rows) row.hidden = row.dataset.always === undefined ? !wanted.has(row) : isAboutOthers(row, scope);
  for (const box of all('[data-box]')) box.hidden = !box.querySelector('[data-row]:not([hidden])');
  const isFirst = firstTest(scope, wordsOf(query));
  for (const [at, { list, own, button }] of lists.entries()) {
    // Changes stay in the order of their times.
    const first = new Set(list.querySelector('.timeline') ? [] : own.filter((row) => !row.hidden && isFirst(row)));
    const ordered = [...first, ...own.filter((row) => !first.has(row))];
    if (all('[data-row]', list).some((row, place) => row !== ordered[place]))
      for (const row of ordered.toReversed()) row.parentElement?.prepend(row);
    const shown = ordered.filter((row) => !row.hidden);
    const isWhole = expanded.includes(at) || shown.some((row) => row.contains(target ?? null));
    const rest = isWhole ? [] : shown.slice(Number(list.dataset.limit));
    for (const row of rest) row.hidden = true;
    Object.assign(button, { hidden: rest.length === 0, textContent: `Show ${rest.length} more`, value: at });
  }
}

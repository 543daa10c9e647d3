// Which view the address asks for: the overview, a group, a cluster or a project, or that of one finding.
import { all, one } from './dom.ts';

export const VIEWS = ['group', 'cluster', 'project'] as const;

export interface Scope {
  view: 'overview' | (typeof VIEWS)[number];
  name: string;
  clusters: Set<string>;
  /** The rows that have its state. Clusters that share a name have one each. */
  rows: HTMLElement[];
  /** Why the overview is shown in place of what was asked for. */
  missing?: string;
}

export const OVERVIEW: Scope = { view: 'overview', name: '', clusters: new Set(), rows: [] };

function rowsBy(selector: string, key: string): Map<string, HTMLElement> {
  return new Map(all(selector).map((row) => [row.dataset[key] ?? '', row]));
}

const clusterRows = rowsBy('[data-index]', 'cluster');
const groupRows = rowsBy('[data-members]', 'group');
const projectRows = rowsBy('[data-project]', 'project');
const idsByIndex = new Map([...clusterRows].map(([id, row]) => [Number(row.dataset.index), id]));

const membersOf = (group: string): string[] => clustersAt(groupRows.get(group)?.dataset.members);

export function clustersAt(ranges?: string): string[] {
  return (ranges?.split(',').filter(Boolean) ?? []).flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_item, at) => idsByIndex.get(first + at) ?? '');
  });
}

/** Its id, its name in GKE, and its short name in the matrix. */
export function namesOf(cluster: string): string[] {
  const row = clusterRows.get(cluster);
  return [cluster, cluster.split('/').at(-1) ?? '', row ? one('a', row).textContent.toLowerCase() : ''];
}

function whyMissing(view: string, name: string): string {
  const project = name.split('/')[0] ?? '';
  if (view === 'cluster' && projectRows.get(project)?.dataset.unread !== undefined)
    return `Cluster ${name} was not seen, because project ${project} could not be read.`;
  const mayBeUnread = view !== 'group' && document.querySelector('#blind-spots');
  return `This report has no ${view} ${name}, so it is shown whole.${mayBeUnread ? ' A blind spot may hide it.' : ''}`;
}

export function scopeOf(query: URLSearchParams): Scope {
  const view = VIEWS.find((each) => query.has(each));
  if (!view) return OVERVIEW;
  const name = query.get(view) ?? '';
  const ids = [...clusterRows.keys()];
  const clusters = {
    group: () => membersOf(name),
    cluster: () => ids.filter((id) => namesOf(id).includes(name.toLowerCase()) || id.endsWith(`/${name}`)),
    project: () => ids.filter((id) => id.startsWith(`${name}/`)),
  }[view]();
  const rows = (
    view === 'cluster'
      ? clusters.map((id) => clusterRows.get(id))
      : [(view === 'group' ? groupRows : projectRows).get(name)]
  ).filter((row) => row !== undefined);
  return rows.length > 0
    ? { view, name, clusters: new Set(clusters), rows }
    : { ...OVERVIEW, missing: whyMissing(view, name) };
}

/** The test of whether a row belongs to the view. */
export function scopeTest({ view, name, clusters }: Scope): (row: HTMLElement) => boolean {
  if (view === 'overview') return () => true;
  // A finding about a whole `per` entry, such as `apps`, is about each of its groups, such as `apps/shop`.
  const groups =
    view === 'group'
      ? [name]
      : [...groupRows.keys()].filter((group) => membersOf(group).some((id) => clusters.has(id)));
  const wanted = new Set(groups.flatMap((group) => [group, group.replace(/\/[^/]*$/, '')]));
  return ({ dataset: { cluster, group } }) => (cluster ? clusters.has(cluster) : wanted.has(group ?? ''));
}

/** The finding that a fragment names by its id, or by the start of it, and the view that has it. */
export function findingIn(fragment: string): { target?: HTMLElement; query: URLSearchParams; missing?: string } {
  if (!/^[0-9a-f]{3,12}$/i.test(fragment))
    return { query: new URLSearchParams(fragment.includes('=') ? fragment : '') };
  const [target, ...others] = all(`li[id^="${fragment.toLowerCase()}"]`);
  if (others.length > 0)
    return { query: new URLSearchParams({ q: fragment }), missing: `Several findings' ids start with ${fragment}.` };
  const { cluster, group } = target?.closest<HTMLElement>('[data-row]')?.dataset ?? {};
  const query = new URLSearchParams(cluster ? { cluster } : group && groupRows.has(group) ? { group } : {});
  const why =
    (document.querySelector('#narrowed, #too-many') && 'It may be among those that are left out.') ??
    (document.querySelector('#blind-spots') ? 'A blind spot may hide it.' : 'It may have been resolved.');
  return { target, query, missing: target ? undefined : `Finding ${fragment} is not on this page. ${why}` };
}

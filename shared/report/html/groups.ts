// The list of groups, and each group's grid.
import { counted } from '../../base/text.ts';
import type { Report } from '../report.ts';
import type { ClusterView, GroupView } from './fleet-view.ts';
import { gridOf } from './grid.ts';
import { html, type Markup } from './markup.ts';
import { section, stateAttributes, stateBadges, viewLink } from './parts.ts';

/** The overview also has the rows with a finding, for this many of the groups that have findings of their own. */
const MOST_IN_OVERVIEW = 4;

/** Members as ranges of cluster indexes, such as `0-199,205`. Names would make the page grow with groups times clusters. */
function ranges(members: ClusterView[]): string {
  const indexes = members.map(({ index }) => index).sort((a, b) => a - b);
  const starts = indexes.filter((index, at) => indexes[at - 1] !== index - 1);
  const ends = indexes.filter((index, at) => indexes[at + 1] !== index + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`)).join();
}

function groupTile({ group, members, state }: GroupView): Markup {
  const unread = members.filter(({ presence }) => presence === 'not read').length;
  const size = [
    counted(members.length, 'cluster'),
    group.leftOut && `${group.leftOut} more left out`,
    unread > 0 && `${unread} not read`,
    unread === 0 && group.mayHaveMore && 'there may be more',
  ];
  return html`
    <li data-row data-group="${group.name}" data-members="${ranges(members)}"${Boolean(group.leftOut) && html` data-partial`}${stateAttributes(
      state,
      members.some(({ isUnusual }) => isUnusual),
    )}>
      ${viewLink('group', group.name)}<small>${size.filter(Boolean).join(', ')}</small>
      ${stateBadges(state, 'clean', unread > 0 && unread === members.length)}
    </li>`;
}

export function groupsSection(groups: GroupView[]): Markup | false {
  const tiles = html`<div data-limit="20"><ul class="tiles">${groups.map(groupTile)}</ul></div>`;
  return groups.length > 0 && section('groups', 'Groups', tiles, ['overview', 'cluster', 'project']);
}

export function gridSections(groups: GroupView[], { findings }: Report): Markup[] {
  const grids = groups
    .filter(({ group }) => group.sections.length > 0)
    .map((view) => ({ name: view.group.name, ...gridOf(view) }));
  const diverged = new Set(findings.map(({ group }) => group));
  const inOverview = new Set(
    grids.filter(({ name, isMarked }) => isMarked && diverged.has(name)).slice(0, MOST_IN_OVERVIEW),
  );
  return grids.map(
    (each) => html`
      <section id="group=${each.name}" data-box data-views="group${inOverview.has(each) && ' overview'}">
        <h2>Side by side <small>${viewLink('group', each.name, `group ${each.name}`)}</small></h2>${each.grid}
      </section>`,
  );
}

// What could not be read, and what was not checked. No filter hides these, and no view a blind spot, which may hide any finding.
import { listed } from '../../base/text.ts';
import type { BlindSpot } from '../../model/blind-spot.ts';
import { blindSpotsByCause } from '../items.ts';
import type { Report } from '../report.ts';
import type { FleetView } from './fleet-view.ts';
import { html, type Markup } from './markup.ts';
import { prose, section, viewLink } from './parts.ts';

function causes(spots: BlindSpot[], known?: FleetView['clusters']): Markup {
  const about = (ids: string[] = []): Markup | false => {
    const indexes = [...new Set(ids.map((id) => known?.get(id)?.index))];
    return ids.length > 0 && !indexes.includes(undefined) && html` data-about="${indexes.join()}"`;
  };
  const rows = blindSpotsByCause(spots).map(
    ({ sources, projects, clusters, reason, advice }) =>
      html`<li class="finding" data-row data-always="${projects.join(' ')}"${about(clusters)}><div><p class="place">${listed(sources, 20)}</p><p>${prose(reason)}</p></div><div class="remedy"><p class="advice">${prose(advice)}</p></div></li>`,
  );
  return html`<div class="card incomplete" data-limit="3"><ul>${rows}</ul></div>`;
}

/** A long list of causes is folded, so the unread projects are all named above it. */
export function blindSections(
  { blind_spots: spots, skipped }: Report,
  { projects, clusters }: FleetView,
): Record<'spots' | 'skipped', Markup | false> {
  const links = projects
    .filter(({ isUnread }) => isUnread)
    .map(({ id }, at) => [at > 0 && ', ', viewLink('project', id)]);
  const unread = links.length > 0 && html`<p id="unread"><b>Projects not read in full:</b> ${links}</p>`;
  const remark = 'what could not be read may hide findings';
  return {
    spots: spots.length > 0 && section('blind-spots', 'Blind spots', [unread, causes(spots)], undefined, remark),
    skipped:
      skipped.length > 0 &&
      section(
        'not-checked',
        'Not checked',
        causes(skipped, clusters),
        undefined,
        'the audit is complete without these',
      ),
  };
}

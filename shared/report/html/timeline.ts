// Changes, newest first, by run and cluster.
import { shortName } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import { clipped } from '../../base/text.ts';
import type { Change } from '../../model/change.ts';
import { beforeAndAfter, byAuthor, eventText, isGkeUpgrade } from '../changes.ts';
import { html, type Markup } from './markup.ts';
import { time } from './parts.ts';

function changeLine(change: Change): Markup {
  const [before, after] = beforeAndAfter(change).map((text) => clipped(text, 400));
  const what =
    change.attribute === null
      ? html`<b>${change.pool === null && 'cluster '}${eventText(change)}</b>`
      : html`<b>${shortName(change.attribute)}</b> <del>${before}</del> → <ins>${after}</ins>`;
  return html`<p>${change.pool && html`<span class="soft">pool ${change.pool}</span> `}${what}</p>`;
}

/** GKE's upgrades are entries of their own, so that they can be left out. */
export function timelineOf(changes: Change[], linkTo: (cluster: string) => Markup): Markup {
  const groups = groupedBy(changes, (change) => `${change.at} ${change.cluster} ${isGkeUpgrade(change)}`);
  const entries = [...groups.values()].reverse().map((same) => {
    const [first] = same as [Change];
    const parts = byAuthor(same).map(
      (part) =>
        html`<div class="by">${part.changes.map(changeLine)}${part.author && html`<p class="soft">${part.author}</p>`}</div>`,
    );
    return html`<li data-row data-cluster="${first.cluster}"${isGkeUpgrade(first) && html` data-upgrade`}>${time(first.at)}<div><p class="place">${linkTo(first.cluster)}</p>${parts}</div></li>`;
  });
  return html`<ol class="timeline">${entries}</ol>`;
}

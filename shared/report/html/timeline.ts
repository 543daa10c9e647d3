// Changes, newest first, by run and cluster.
import { shortName } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import { clipped } from '../../base/text.ts';
import type { Change } from '../../model/change.ts';
import { authorText, beforeAndAfter } from '../changes.ts';
import { html, type Markup } from './markup.ts';
import { time } from './parts.ts';

function changeLine(change: Change, next?: Change): Markup {
  const [before, after] = beforeAndAfter(change).map((text) => clipped(text, 400));
  const what =
    change.attribute === null
      ? html`<b>${change.pool === null ? `cluster ${change.event}` : change.event}</b>`
      : html`<b>${shortName(change.attribute)}</b> <del>${before}</del> → <ins>${after}</ins>`;
  // Where several changes in a row have one author, it is named once, after the last.
  const author = authorText(change) !== (next && authorText(next)) && authorText(change);
  return html`<p>${change.pool && html`<span class="soft">pool ${change.pool}</span> `}${what}</p>${author && html`<p class="soft">${author}</p>`}`;
}

export function timelineOf(changes: Change[], linkTo: (cluster: string) => Markup): Markup {
  const entries = [...groupedBy(changes, ({ at, cluster }) => `${at} ${cluster}`).values()].reverse().map((same) => {
    const { at, cluster } = same[0] as Change;
    return html`<li data-row data-cluster="${cluster}">${time(at)}<div><p class="place">${linkTo(cluster)}</p>${same.map((change, index) => changeLine(change, same[index + 1]))}</div></li>`;
  });
  return html`<ol class="timeline">${entries}</ol>`;
}

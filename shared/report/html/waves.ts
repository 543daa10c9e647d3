// A rollout's clusters by wave: those that are done, those whose turn it is, and those that wait.
import type { Finding } from '../../model/finding.ts';
import type { FleetView } from './fleet-view.ts';
import { html, type Markup } from './markup.ts';
import { valueList, viewLink } from './parts.ts';

/** Of one list. The rest are folded, and past the second number only the JSON report has them. */
const [MOST_SHOWN, MOST_NAMED] = [12, 200];

function names(ids: string[], { clusters }: FleetView): Markup | false {
  const nameOf = (id: string): string => clusters.get(id)?.name ?? id;
  const links = (some: string[]): Markup =>
    html`${some.map((id, at) => [at > 0 && ', ', viewLink('cluster', id, clusters.get(id)?.hasNamesake ? id : nameOf(id))])}`;
  const rest = ids.slice(MOST_SHOWN, MOST_NAMED);
  const unnamed = ids.length > MOST_NAMED && `, and ${ids.length - MOST_NAMED} that the JSON report names`;
  const folded = html`<details><summary>and ${ids.length - MOST_SHOWN} more</summary>${links(rest)}${unnamed}</details>`;
  return ids.length > 0 && html`${links(ids.slice(0, MOST_SHOWN))}${rest.length > 0 && folded}`;
}

export function wavesOf({ waves = [] }: Finding, fleet: FleetView): Markup | false {
  const rows = waves.map((wave, at) => {
    const stages = valueList((['done', 'next', 'waiting'] as const).map((stage) => [stage, names(wave[stage], fleet)]));
    return html`<li>${waves.length > 1 && html`<b>Wave ${at + 1}</b>`}${stages}</li>`;
  });
  return rows.length > 0 && html`<ol class="waves">${rows}</ol>`;
}

// The list of clusters, and each cluster's pools with the zones that they use.
import { counted, listed } from '../../base/text.ts';
import type { Finding } from '../../model/finding.ts';
import { projectOf } from '../../model/ids.ts';
import { heading } from '../finding-text.ts';
import type { PoolSummary, ZoneMap } from '../overview.ts';
import { type ClusterView, isSame, toneOf } from './fleet-view.ts';
import { html, type Markup } from './markup.ts';
import { badge, section, stateAttributes, stateBadges, viewLink } from './parts.ts';

/** In a larger fleet, only this many clusters have their pools on the page, worst first. */
const MOST_WITH_POOLS = 1000;

const POOL_HEADS = ['Zones', 'Machine', 'Nodes', 'Disk', 'Version'];

/** It never says "clean", since a cluster may be one that no rule or state covers. */
function clusterRow({ id, index, name, presence, map, state, isUnusual }: ClusterView): Markup {
  const machines = [...new Set(map?.pools.flatMap(({ machine }) => machine ?? []))];
  return html`
    <tr data-row data-cluster="${id}" data-index="${index}"${stateAttributes(state, isUnusual)}>
      <th scope="row">${viewLink('cluster', id, name)}</th>
      <td>${presence === 'not found' && badge('critical', presence)}${stateBadges(state, isSame(state) && 'no findings', presence === 'not read')}</td>
      <td>${viewLink('project', projectOf(id))}</td><td>${id.split('/')[1]}</td><td>${map?.version}</td>
      <td>${map && counted(map.pools.length, 'pool')} <small>${listed(machines, 8)}</small></td>
    </tr>`;
}

export function clustersSection(clusters: ClusterView[]): Markup | false {
  const heads = ['Cluster', 'State', 'Project', 'Location', 'Version', 'Pools'].map(
    (head) => html`<th scope="col">${head}</th>`,
  );
  const table = html`<div data-limit="15"><table class="list"><thead><tr>${heads}</tr></thead><tbody>${clusters.map(clusterRow)}</tbody></table></div>`;
  return clusters.length > 0 && section('clusters', 'Clusters', table, ['overview', 'group', 'project']);
}

function isAboutZones({ kind, attribute }: Finding): boolean {
  return (
    kind === 'zones' ||
    /^(?:zone_count|node_locations|unused_zones|region_zone_count|location_type)$/.test(attribute ?? '')
  );
}

function zonesCell({ zones, down }: ZoneMap, pool: PoolSummary): Markup {
  const used = zones
    .filter((zone) => pool.zones.includes(zone))
    .map((zone) =>
      down.includes(zone) ? html`<b class="zone down">▲ ${zone} is down</b> ` : html`<b class="zone">${zone}</b> `,
    );
  const unused = zones.filter((zone) => !pool.zones.includes(zone));
  return html`${used}${unused.length > 0 && html`<span class="zone">not in ${unused.join(', ')}</span>`}`;
}

function poolsCard({ id, name, findings, state, isUnusual }: ClusterView, map: ZoneMap): Markup {
  const odd = findings.filter(isAboutZones);
  const rows = map.pools.map((pool) => {
    const cells = [zonesCell(map, pool), [pool.machine, pool.spot && ', spot'], pool.nodes, pool.disk, pool.version];
    return html`<tr><th scope="row">${pool.name}</th>${cells.map((cell, at) => html`<td data-label="${POOL_HEADS[at]}"><div>${cell}</div></td>`)}</tr>`;
  });
  const heads = ['Pool', ...POOL_HEADS].map((head) => html`<th scope="col">${head}</th>`);
  // A report of the first release does not say whether the region's zones were read. An unused one shows that they were.
  const isWholeRegion =
    map.wholeRegion ?? map.zones.some((zone) => map.pools.every(({ zones }) => !zones.includes(zone)));
  return html`
    <article class="card pools" id="cluster=${id}" data-row data-cluster="${id}"${stateAttributes(state, isUnusual || !isWholeRegion || map.down.length > 0)}>
      <h3>${viewLink('cluster', id, name)} <small>${[id, map.version, map.channel].filter(Boolean).join(' · ')}</small> ${odd[0] && html`<a href="#${odd[0].id}">${badge(toneOf(odd[0]), heading(odd[0]))}</a>`}</h3>
      ${rows.length > 0 ? html`<table class="list"><thead><tr>${heads}</tr></thead><tbody>${rows}</tbody></table>` : html`<p class="soft">It has no pools, except any that GKE manages.</p>`}
      ${!isWholeRegion && html`<p>${badge('incomplete', 'zones not read')} Only the zones in use are shown. ${map.region} may have others, and any may be down.</p>`}
    </article>`;
}

export function poolsSection(clusters: ClusterView[]): Markup | false {
  const cards = clusters
    .slice(0, MOST_WITH_POOLS)
    .flatMap((cluster) => (cluster.map ? poolsCard(cluster, cluster.map) : []));
  const remark = clusters.length > MOST_WITH_POOLS && `of the first ${MOST_WITH_POOLS} clusters`;
  return (
    cards.length > 0 &&
    section('pools', 'Pools and zones', html`<div data-limit="4">${cards}</div>`, ['group', 'cluster'], remark)
  );
}

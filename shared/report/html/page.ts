// The report as one page. It holds everything once, and its script shows the part that the address asks for.
import { counted } from '../../base/text.ts';
import type { Past } from '../../model/change.ts';
import type { Presentable } from '../presentable.ts';
import { coverageText, type Report, verdict } from '../report.ts';
import { narrowingText } from '../selection.ts';
import { ageOf } from './age.ts';
import { chartOf } from './chart.ts';
import { clustersSection, poolsSection } from './clusters.ts';
import { documentOf, routeLinks } from './document.ts';
import { blindSection, findingSections, resolvedSection, waiversSection } from './findings.ts';
import { type FleetView, fleetViewOf } from './fleet-view.ts';
import { gridSections, groupsSection } from './groups.ts';
import { html, type Markup } from './markup.ts';
import { section, time, viewLink } from './parts.ts';
import { SCRIPT } from './script.ts';
import { timelineOf } from './timeline.ts';

const SEVERITY_CHOICES = [
  ['', 'Any severity'],
  ['critical', 'Critical'],
  ['warning', 'Warnings'],
  ['info', 'Notes'],
  ['waived', 'Waived'],
];

const FILTERS = html`
  <form id="filters" role="search" hidden>
    <input type="search" name="q" aria-label="Search" placeholder="Search clusters, groups, attributes, values  ( / )" autocomplete="off">
    <select name="severity" aria-label="Severity">${SEVERITY_CHOICES.map(([value, text]) => html`<option value="${value}">${text}</option>`)}</select>
    <label><input type="checkbox" name="differences" value="1"> Differences only</label>
  </form>`;

/** The script fills this in. */
const SCOPE = html`
  <div id="scope" hidden><p><a href="#all">← Whole report</a></p><h2 tabindex="-1"></h2><p></p></div>
  <p class="notice" id="filtered" role="status" hidden><span></span> <a href="#all"></a></p>`;

function narrowedNotice({ narrowed_to: narrowing }: Report, isServed: boolean): Markup | undefined {
  const back = isServed
    ? html`<a href="?format=html">Show the whole fleet.</a>`
    : html`For the whole fleet, audit without <code>--group</code> and <code>--cluster</code>.`;
  return (
    narrowing &&
    html`<p class="notice" id="narrowed"><b>This report is narrowed to ${narrowingText(narrowing)}.</b> Findings elsewhere are left out. ${back}</p>`
  );
}

/** A report about one group or cluster opens at it. */
function startOf({ narrowed_to: narrowing }: Report, { groups, clusters }: FleetView): string {
  const [cluster = ''] = clusters.keys();
  if (narrowing?.cluster !== undefined && clusters.size === 1) return new URLSearchParams({ cluster }).toString();
  return narrowing && groups[0] && groups.length === 1
    ? new URLSearchParams({ group: groups[0].group.name }).toString()
    : '';
}

function changesSection({ changes, moreChanges, begins }: Past, isServed: boolean): Markup {
  const all = isServed
    ? html`<a href="/changes?since=7d">Search all changes</a>`
    : html`<code>gke-parity changes</code> has them all`;
  const remark = moreChanges
    ? html`among the fleet's last ${counted(changes.length, 'change')}. ${all}`
    : html`since ${time(begins)}`;
  if (changes.length === 0) return html`<section id="changes"><h2>Changes <small>none ${remark}</small></h2></section>`;
  const timeline = timelineOf(changes, (cluster) => viewLink('cluster', cluster));
  return section('changes', 'Changes', html`<div class="card" data-limit="8">${timeline}</div>`, undefined, remark);
}

export function renderHtml(result: Presentable): string {
  const { report, past, home } = result;
  const fleet = fleetViewOf(report, result.overview());
  const clusters = [...fleet.clusters.values()];
  const isServed = home === 'live' || home === 'latest';
  const observed = report.observed_at ?? report.audited_at;
  const age = ageOf(result, observed);
  const found = findingSections(report);
  const title = report.name ? `GKE parity: ${report.name}` : 'GKE parity';
  const body = html`
    <header><h1><a href="#all">${title}</a></h1>${FILTERS}${isServed && routeLinks(home === 'live' ? '/' : '/latest')}</header>
    <main data-start="${startOf(report, fleet)}"${home === 'latest' && html` data-reloads`}>
      ${age.warning}${narrowedNotice(report, isServed)}
      <div class="summary ${report.status}">
        <div><p class="verdict">${verdict(report)}</p><p>${coverageText(report)}</p><p class="soft">As of ${time(observed)} ${age.words}</p></div>
        ${past && chartOf(past.trend, report.audited_at)}
      </div>
      ${SCOPE}
      ${blindSection('blind-spots', 'Blind spots', 'what could not be read may hide findings', report.blind_spots)}
      ${groupsSection(fleet.groups)}${found.rollouts}${found.notice}${found.findings}${found.headroom}${found.waiting}
      ${past && changesSection(past, isServed)}${gridSections(fleet.groups, report)}${poolsSection(clusters)}${clustersSection(clusters)}
      ${resolvedSection(report.resolved)}${waiversSection(report.waived)}${blindSection('not-checked', 'Not checked', 'no rule needs these', report.skipped)}
    </main>`;
  return documentOf(`${verdict(report)} ${title}`, body, SCRIPT);
}

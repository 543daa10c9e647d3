// The report as one page. It holds everything once, and its script shows the part that the address asks for.
import { quote } from 'shlex';
import { counted } from '../../base/text.ts';
import type { Past } from '../../model/change.ts';
import { isGkeUpgrade } from '../changes.ts';
import { isServed, type Presentable } from '../presentable.ts';
import { coverageText, type Report, verdict } from '../report.ts';
import { narrowingText } from '../selection.ts';
import { ackFormWithoutScript, scopeAckForm } from './actions.ts';
import { ageOf } from './age.ts';
import { blindSections } from './blind-spots.ts';
import { SCRIPT } from './built.ts';
import { chartOf } from './chart.ts';
import { clustersSection, poolsSection } from './clusters.ts';
import { documentOf, routeLinks } from './document.ts';
import { acksSection, findingSections, resolvedSection, stillOpenSection, waiversSection } from './findings.ts';
import { type FleetView, fleetViewOf, isSame } from './fleet-view.ts';
import { gridSections, groupsSection } from './groups.ts';
import { html, type Markup } from './markup.ts';
import { stateBadges, time, viewLink } from './parts.ts';
import { takeoversSection } from './takeovers.ts';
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

/** The script fills this in, with a project's state from the list at its end. */
function scopeBar(result: Presentable, { projects }: FleetView): Markup {
  const states = projects.map(({ id, clusters, isUnread, state }) => {
    const seen = clusters.filter(({ map }) => map).length;
    const size = `${counted(clusters.length, 'cluster')}${isUnread ? ', and there may be more' : ''}`;
    return html`<li data-project="${id}"${isUnread && html` data-unread`}>${stateBadges(state, isSame(state) && 'no findings', isUnread && seen === 0)}<small>${isUnread && clusters.length === 0 ? 'Its clusters are not known.' : size}</small></li>`;
  });
  return html`
    <div id="scope" hidden><p><a href="#all">← ${result.report.narrowed_to ? 'Overview' : 'Whole report'}</a></p><h2 tabindex="-1"></h2><p id="scope-state"></p>${scopeAckForm(result)}<ul hidden>${states}</ul></div>
    <p class="notice" id="filtered" role="status" hidden></p>`;
}

function narrowedNotice(result: Presentable): Markup | undefined {
  const narrowing = result.report.narrowed_to;
  const back = isServed(result)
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

/** It is in every view, so that a cluster with no change here says how far back that holds. */
function changesSection({ changes, moreChanges, begins }: Past, result: Presentable): Markup {
  const location = result.store?.location;
  const command = `gke-parity changes${location ? ` --store ${quote(location)}` : ''}`;
  const earlier = isServed(result)
    ? html`<a href="/changes" data-in-scope>Search the earlier ones.</a>`
    : html`For the earlier ones, run <code>${command}<span data-in-scope></span></code>`;
  const timeline = timelineOf(changes, (cluster) => viewLink('cluster', cluster));
  return html`
    <section id="changes">
      <h2>Changes <small>${moreChanges ? "among the fleet's latest" : html`since ${time(begins)}`}</small></h2>
      ${changes.some(isGkeUpgrade) && html`<label class="needs-script"><input type="checkbox" form="filters" name="upgrades" value="false"> Leave out GKE's upgrades</label>`}
      <div class="card" data-box data-limit="8"${changes.length === 0 && html` hidden`}>${timeline}</div>
      <p class="none">None to show.</p>
      ${moreChanges && html`<p>This page has only the fleet's latest changes${changes[0] && html`, from ${time(changes[0].at)} on`}. ${earlier}</p>`}
    </section>`;
}

export function renderHtml(result: Presentable): string {
  const { report, past, home } = result;
  const fleet = fleetViewOf(report, result.overview());
  const clusters = [...fleet.clusters.values()];
  const observed = report.observed_at ?? report.audited_at;
  const age = ageOf(result, observed);
  const found = findingSections(result, fleet);
  const blind = blindSections(report, fleet);
  const address = home === 'stored' && result.store?.latestPage;
  const title = report.name ? `GKE parity: ${report.name}` : 'GKE parity';
  const body = html`
    <header><h1><a href="#all">${title}</a></h1>${FILTERS}${isServed(result) && routeLinks(home === 'live' ? '/' : '/latest')}${address && html`<button type="button" class="needs-script" data-address="${address}">Copy a link to this view</button>`}</header>
    <main data-start="${startOf(report, fleet)}"${home === 'latest' && html` data-reloads`}>
      ${age.warning}${narrowedNotice(result)}
      <div class="summary ${report.status}">
        <div><p class="verdict">${verdict(report)}</p><p>${coverageText(report)}</p><p class="soft">As of ${time(observed)} ${age.words}</p></div>
        ${past && chartOf(past, report.audited_at)}
      </div>
      ${scopeBar(result, fleet)}${blind.spots}${stillOpenSection(report)}
      ${groupsSection(fleet.groups)}${found.rollouts}${found.notice}${ackFormWithoutScript(result)}${found.findings}${found.headroom}${found.waiting}${acksSection(report)}
      ${takeoversSection(fleet.groups)}${past && changesSection(past, result)}${gridSections(fleet.groups, report)}${poolsSection(clusters)}${clustersSection(clusters)}
      ${resolvedSection(report.resolved)}${waiversSection(report.waived)}${blind.skipped}
    </main>`;
  return documentOf(`${verdict(report)} ${title}`, body, SCRIPT);
}

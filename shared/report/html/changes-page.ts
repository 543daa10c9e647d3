// The on-demand function's page of changes. Its form puts the question in the address, so that it can be shared.
import { counted } from '../../base/text.ts';
import type { ChangeLog } from '../../model/change.ts';
import { coverageOfLog } from '../changes.ts';
import { documentOf, routeLinks } from './document.ts';
import { html } from './markup.ts';
import { timelineOf } from './timeline.ts';

const FIELDS = { since: '7d, or 2027-01-04', until: 'now', group: 'any', cluster: 'any', attribute: 'any' };

type ChangesForm = Partial<Record<keyof typeof FIELDS, string>>;

export function changesAddress(
  query: Partial<Record<keyof ChangesForm | 'format' | 'limit' | 'page', string>>,
): string {
  return `/changes?${new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString()}`;
}

export function renderChangesPage(log: ChangeLog, query: ChangesForm): string {
  const { changes, caveats, next_page: page } = log;
  const inputs = (Object.keys(FIELDS) as (keyof ChangesForm)[]).map(
    (name) => html`<label>${name}<input name="${name}" value="${query[name]}" placeholder="${FIELDS[name]}"></label>`,
  );
  const isNarrowed = Object.values(query).some(Boolean);
  const timeline = timelineOf(
    changes,
    (cluster) => html`<a href="${changesAddress({ ...query, cluster })}">${cluster}</a>`,
  );
  const body = html`
    <header><h1><a href="/latest">GKE parity</a></h1>${routeLinks('/changes')}</header>
    <main>
      <form class="card question" action="/changes">${inputs}<button>Show changes</button></form>
      ${caveats.map((caveat) => html`<p class="notice">${caveat}</p>`)}
      <h2>${changes.length > 0 ? counted(changes.length, 'change') : 'No changes'} <small>${page && 'There are earlier ones too. '}${coverageOfLog(log)}</small></h2>
      <p class="links">
        ${isNarrowed && html`<a href="/changes">All changes</a>`}
        ${page && html`<a href="${changesAddress({ ...query, page })}">Earlier changes</a>`}
        <a href="${changesAddress({ ...query, format: 'csv' })}">CSV</a><a href="${changesAddress({ ...query, format: 'json' })}">JSON</a>
      </p>
      ${changes.length > 0 && html`<div class="card">${timeline}</div>`}
    </main>`;
  return documentOf('Changes. GKE parity', body);
}

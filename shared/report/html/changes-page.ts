// The on-demand function's page of changes. Its form puts the question in the address, so that it can be shared.
import { timeText } from '../../base/time-text.ts';
import type { ChangeLog } from '../../model/change.ts';
import { coverageOfLog, totalText } from '../changes.ts';
import { servedPage } from './document.ts';
import { html, type Markup } from './markup.ts';
import { timelineOf } from './timeline.ts';

const FIELDS = { since: 'any', until: 'now', group: 'any', cluster: 'any', attribute: 'any' };

type ChangesForm = Partial<Record<keyof typeof FIELDS | 'upgrades', string>>;

export function changesAddress(
  query: Partial<Record<keyof ChangesForm | 'format' | 'limit' | 'page', string>>,
): string {
  return `/changes?${new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString()}`;
}

export function changesForm(query: ChangesForm): Markup {
  const inputs = (Object.keys(FIELDS) as (keyof typeof FIELDS)[]).map(
    (name) => html`<label>${name}<input name="${name}" value="${query[name]}" placeholder="${FIELDS[name]}"></label>`,
  );
  return html`
    <form class="card question" action="/changes">
      ${inputs}<button>Show changes</button>
      <p><label><input type="checkbox" name="upgrades" value="false"${query.upgrades === 'false' && html` checked`}> Leave out GKE's upgrades</label> <small>Write a time as 7d, 2027-01-04 or 2027-01-04 09:15 UTC.</small></p>
    </form>`;
}

export function renderChangesPage(log: ChangeLog, query: ChangesForm): string {
  const { changes, caveats, next_page: page } = log;
  const isNarrowed = Object.values(query).some(Boolean);
  const timeline = timelineOf(
    changes,
    (cluster) => html`<a href="${changesAddress({ ...query, cluster })}">${cluster}</a>`,
  );
  const body = html`
    ${changesForm(query)}
    ${caveats.map((caveat) => html`<p class="notice">${caveat.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, timeText)}</p>`)}
    <h2>${totalText(log)} <small>${page && 'There are earlier ones too. '}${coverageOfLog(log)}</small></h2>
    <p class="links">
      ${isNarrowed && html`<a href="/changes">All changes</a>`}
      ${page && html`<a href="${changesAddress({ ...query, page })}">Earlier changes</a>`}
      <a href="${changesAddress({ ...query, format: 'csv' })}">CSV</a><a href="${changesAddress({ ...query, format: 'json' })}">JSON</a>
    </p>
    ${changes.length > 0 && html`<div class="card">${timeline}</div>`}`;
  return servedPage('Changes', body, '/changes');
}

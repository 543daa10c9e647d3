// What an acknowledgement did, where the report would not show it.
import type { Finding } from '../../model/finding.ts';
import { acknowledgement } from './actions.ts';
import { servedPage } from './document.ts';
import { html } from './markup.ts';

export function renderAckPage(acknowledged: Finding['acknowledged'], remarks: string[], back: string): string {
  const body = html`
    <h2>Acknowledged</h2>${acknowledgement({ acknowledged })}
    ${remarks.map((remark) => html`<p class="notice">${remark}</p>`)}
    <p><a href="${back}">Back to the report</a></p>`;
  return servedPage('Acknowledged', body);
}

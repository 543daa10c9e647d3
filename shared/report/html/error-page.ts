import { mapValues } from '../../base/map-values.ts';
import { ackFields } from './actions.ts';
import { changesForm } from './changes-page.ts';
import { servedPage } from './document.ts';
import { html } from './markup.ts';
import { prose } from './parts.ts';

const BY_STATUS: Record<number, string> = {
  400: 'This request cannot be answered',
  403: 'This request was refused',
  404: 'There is nothing here',
  405: 'This page cannot be opened in this way',
  503: 'Try again in a minute',
};

const BY_ROUTE: Record<string, string> = {
  '/latest': 'The stored report cannot be read',
  '/changes': 'The history cannot be read',
  '/ack': 'The acknowledgement was not stored',
};

/** An error for a person in a browser, with the form that led to it as they had filled it in. */
export function renderErrorPage(
  status: number,
  message: string,
  route: string,
  given: Record<string, unknown>,
): string {
  const title = BY_STATUS[status] ?? BY_ROUTE[route] ?? 'The run could not finish';
  const typed = mapValues(given, (value) => (typeof value === 'string' ? value : undefined));
  // Another site must not get to fill in a form that the user then sends.
  const canAck = route === '/ack' && ![403, 405].includes(status);
  const body = html`
    <h2>${title} <small>HTTP ${status}</small></h2>
    <div class="notice critical" role="alert">${message.split('\n').map((line) => html`<p>${prose(line)}</p>`)}</div>
    ${route === '/changes' && changesForm(typed)}${canAck && html`<div class="card">${ackFields(typed)}</div>`}
    <p><a href="/latest">Open the latest report</a></p>`;
  return servedPage(title, body);
}

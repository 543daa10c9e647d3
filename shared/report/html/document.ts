import { createHash } from 'node:crypto';
import { STYLE } from './built.ts';
import { html, type HtmlContent, Markup } from './markup.ts';

/** The on-demand function's pages, for those that it serves. */
export function routeLinks(current?: string): Markup {
  const routes = [
    ['/latest', 'Latest report'],
    ['/changes?since=7d', 'Changes'],
    ['/', 'Audit now'],
  ];
  return html`<nav aria-label="Pages">${routes.map(([href = '', text]) => html`<a href="${href}"${href.split('?')[0] === current && html` aria-current="page"`}>${text}</a>`)}</nav>`;
}

function digestSource(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

/** A whole page. Its policy lets it load nothing, run no script or style but its own, and send forms only to its own site. */
export function documentOf(title: string, body: HtmlContent, script?: string): string {
  const policy = ["default-src 'none'", "base-uri 'none'", "form-action 'self'", `style-src ${digestSource(STYLE)}`];
  if (script) policy.push(`script-src ${digestSource(script)}`);
  const page = html`
    <!doctype html><html lang="en"><head><meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
      <title>${title}</title><style>${new Markup(STYLE)}</style>
    </head><body>${body}${script && html`<script>${new Markup(script)}</script>`}</body></html>`;
  return `${page.source}\n`;
}

/** One of the function's pages besides the report. */
export function servedPage(title: string, content: HtmlContent, route?: string): string {
  const body = html`<header><h1><a href="/latest">GKE parity</a></h1>${routeLinks(route)}</header><main>${content}</main>`;
  return documentOf(`${title}. GKE parity`, body);
}

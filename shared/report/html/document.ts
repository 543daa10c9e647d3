import { createHash } from 'node:crypto';
import { html, type HtmlContent, Markup } from './markup.ts';
import { STYLE } from './style.ts';

/** The on-demand function's pages, for those that it serves. */
export function routeLinks(current?: string): Markup {
  const routes = [
    ['/latest', 'Latest report'],
    ['/changes?since=7d', 'Changes'],
    ['/', 'Audit now'],
  ];
  return html`<nav aria-label="Pages">${routes.map(([href = '', text]) => html`<a href="${href}"${href.split('?')[0] === current && html` aria-current="page"`}>${text}</a>`)}</nav>`;
}

/** A whole page. Its policy lets it load nothing, and run no script but its own. */
export function documentOf(title: string, body: HtmlContent, script?: string): string {
  const allowed = script && `; script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`;
  const page = html`
    <!doctype html><html lang="en"><head><meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="HtmlContent-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'${allowed}">
      <title>${title}</title><style>${new Markup(STYLE)}</style>
    </head><body>${body}${script && html`<script>${new Markup(script)}</script>`}</body></html>`;
  return `${page.source}\n`;
}

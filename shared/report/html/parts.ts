// Small pieces that several parts of a page use. `browser/filter.ts` explains the data attributes.
import { counted } from '../../base/text.ts';
import { timeText } from '../../base/time-text.ts';
import { type FindingCounts, isSame, type Tone } from './fleet-view.ts';
import { html, type HtmlContent, Markup } from './markup.ts';

export type View = 'overview' | 'group' | 'cluster' | 'project';

const NEW_LINE = new Markup('\n');

/** Each tone has a shape and a word, so that colour is never the only sign. */
const SHAPES: Record<Tone, string> = {
  critical: '▲',
  warning: '◆',
  info: '●',
  waived: '○',
  incomplete: '?',
  uncompared: '?',
  clean: '✓',
};

export function badge(tone: Tone, text: string = tone === 'info' ? 'note' : tone): Markup {
  return html`<span class="badge ${tone}">${SHAPES[tone]} ${text}</span>`;
}

export function stateBadges(state: FindingCounts, cleanText: string | false, isUnread: boolean): Markup {
  const { critical, warning, info, waived, blind, uncompared, named } = state;
  const badges = [
    critical > 0 && badge('critical', `${critical} critical`),
    warning > 0 && badge('warning', counted(warning, 'warning')),
    named && badge(named, "in its group's finding"),
    blind && badge('incomplete', isUnread ? 'not read' : 'partly checked'),
    critical + warning === 0 && !blind && !uncompared && !named && cleanText && badge('clean', cleanText),
    info > 0 && badge('info', counted(info, 'note')),
    waived > 0 && badge('waived', `${waived} waived`),
    !blind && uncompared && badge(uncompared === 'peers not read' ? 'incomplete' : 'uncompared', uncompared),
  ];
  return html`<span class="state">${badges}</span>`;
}

/** The attributes by which a group's or a cluster's row is filtered. */
export function stateAttributes(state: FindingCounts, differs = false): Markup {
  if (isSame(state) && !differs) return html` data-same`;
  const tones = (['critical', 'warning', 'info', 'waived'] as const).filter(
    (tone) => state[tone] > 0 || state.named === tone,
  );
  return html` data-tones="${tones.join(' ')}"`;
}

/** Code with a button that copies it. A browser would otherwise break a line between the two dashes of a flag. */
export function copyable(label: string, code: string): Markup {
  const lines = code
    .split('\n')
    .map((line, at) => [
      at > 0 && NEW_LINE,
      line.split(/(?<= )(--\S+)/).map((part, index) => (index % 2 === 1 ? html`<i>${part}</i>` : part)),
    ]);
  return html`<div class="fix"><span>${label}</span><pre>${lines}</pre><button type="button" aria-label="Copy: ${label}">Copy</button></div>`;
}

export function viewLink(view: Exclude<View, 'overview'>, name: string, text: HtmlContent = name): Markup {
  // Slashes may stay as they are in a fragment, where they read better.
  const target = new URLSearchParams({ [view]: name }).toString().replaceAll('%2F', '/');
  return html`<a href="#${target}">${text}</a>`;
}

export function valueList(pairs: [string, HtmlContent][]): Markup | false {
  const known = pairs.filter(([, text]) => text !== undefined && text !== false);
  return known.length > 0 && html`<dl>${known.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl>`;
}

/** Messages mark code with backticks. */
export function prose(text: string): Markup {
  return html`${text.split('`').map((part, at) => (at % 2 === 1 ? html`<code>${part}</code>` : part))}`;
}

export function time(iso: string): Markup {
  return html`<time datetime="${iso}">${timeText(iso)}</time>`;
}

/** The script hides a section in the views that it is not for, and when all of its rows are filtered out. */
export function section(id: string, title: string, content: HtmlContent, views?: View[], remark?: HtmlContent): Markup {
  return html`
    <section id="${id}" data-box${views && html` data-views="${views.join(' ')}"`}>
      <h2>${title}${remark && html` <small>${remark}</small>`}</h2>${content}
    </section>`;
}

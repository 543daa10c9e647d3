import { inert } from '../../base/text.ts';

/** HTML that is safe as it stands. Only the `html` tag makes it, so whatever else goes into a page is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type HtmlContent = Markup | string | number | false | null | undefined | HtmlContent[];

function sourceOf(content: HtmlContent): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (content === false || content === null || content === undefined) return '';
  return inert(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const unindented = new WeakMap<TemplateStringsArray, string[]>();

export function html(template: TemplateStringsArray, ...contents: HtmlContent[]): Markup {
  const parts = unindented.get(template) ?? template.map((part) => part.replace(/\n\s*/g, ''));
  unindented.set(template, parts);
  return new Markup(parts.map((part, at) => part + sourceOf(contents[at])).join(''));
}

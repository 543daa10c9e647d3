// Escapes users' text for Slack, so that it cannot mention anyone, make a link or change the formatting.
import { clipped, inert } from '../../base/text.ts';

const LOOKALIKES: Record<string, string> = { '*': '∗', '~': '∼', '`': 'ˋ', _: 'ˍ' };

function escaped(text: string): string {
  return inert(text)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=here|channel|everyone)/gi, '@\u200b');
}

/** Escaping can make a text five times as long, so the limit is applied to the escaped text. */
function within(longest: number, text: string, convert: (part: string) => string): string {
  let length = longest;
  while (convert(clipped(text, length)).length > longest) length = Math.floor(length * 0.8);
  return convert(clipped(text, length));
}

/** Slack has no way to escape its formatting marks, so they are replaced by characters that look alike. */
export function plain(text: string, longest = 400): string {
  return within(longest, text, (part) =>
    escaped(part).replace(/[*~`]|(?<![a-z0-9])_|_(?![a-z0-9])/gi, (mark) => LOOKALIKES[mark] ?? mark),
  );
}

/** Text for inside backticks, where other marks mean nothing. */
export function literal(text: string, longest: number): string {
  return within(longest, text, (part) => escaped(part).replaceAll('`', 'ˋ'));
}

export function code(text: string, longest = 200): string {
  return `\`${literal(text, longest)}\``;
}

/** Advice is the product's own text, with commands in backticks. */
export function advice(text: string): string {
  const parts = clipped(text, 500).split('`');
  return parts.map((part, at) => (at % 2 === 1 ? code(part) : plain(part, 500))).join('');
}

export function link(url: string, label: string): string {
  return `<${url.replaceAll('&', '&amp;')}|${label}>`;
}

export function headerText(text: string): string {
  return clipped(inert(text).replaceAll('<', '‹').replaceAll('>', '›'), 140);
}

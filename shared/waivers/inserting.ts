// Adds waivers to the text of a matrix. Nothing that is there is written anew, so comments and layout stay.
import { isMap, isScalar, isSeq, type ParsedNode, parseDocument, type YAMLMap, type YAMLSeq } from 'yaml';
import { flowYaml } from './writing.ts';

export function withWaivers(text: string, waivers: object[]): string {
  const eol = /\r\n|\r/.exec(text)?.[0] ?? '\n';
  const root = parseDocument(text.replace(/\r(?!\n)/g, '\n')).contents;
  if (!isMap(root)) return text;
  const { key, value: list } = root.items.find((pair) => isScalar(pair.key) && pair.key.value === 'waivers') ?? {};
  const indentAt = (offset: number): string =>
    /(?:^|[\r\n])( *)[^\r\n]*$/.exec(text.slice(Math.max(0, offset - 2000), offset))?.[1] ?? '';
  const spliced = (from: number, to: number, added: string): string => text.slice(0, from) + added + text.slice(to);
  // The end of a block's last value may lie past its line break, and past the comments that follow.
  const endOf = (node: ParsedNode): number => {
    const last = (isMap(node) || isSeq(node)) && !node.flow ? node.items.at(-1) : undefined;
    if (last) return endOf('key' in last ? (last.value ?? last.key) : last);
    return text.slice(0, node.range[1]).trimEnd().length;
  };
  const lineEnd = (offset: number): number => offset + text.slice(offset).search(/[\r\n]|$/);
  const lines = (indent: string): string => waivers.map((waiver) => `${eol}${indent}- ${flowYaml(waiver)}`).join('');
  // JSON is YAML's flow style too.
  const inFlow = waivers.map((waiver) => (root.flow ? JSON.stringify(waiver) : flowYaml(waiver)));
  const appended = ({ items, range }: YAMLMap.Parsed | YAMLSeq.Parsed, added: string[]): string => {
    const last = items.at(-1);
    if (!last) return spliced(range[0] + 1, range[0] + 1, added.join(', '));
    const [start, end] =
      'key' in last ? [last.key.range[0], endOf(last.value ?? last.key)] : [last.range[0], endOf(last)];
    const gap = /[\r\n]/.test(text.slice(range[0], start)) ? eol + indentAt(start) : ' ';
    return spliced(end, end, added.map((each) => `,${gap}${each}`).join(''));
  };

  if (isSeq(list) && list.flow && (root.flow || list.items.length > 0)) return appended(list, inFlow);
  if (isSeq(list) && !list.flow)
    return spliced(lineEnd(endOf(list)), lineEnd(endOf(list)), lines(indentAt(list.range[0])));
  const indent = indentAt(root.range[0]);
  if (!key) {
    if (root.flow) return appended(root, [`"waivers": [${inFlow.join(', ')}]`]);
    const end = /^\.\.\./m.test(text) ? lineEnd(endOf(root)) : text.replace(/(?:\r?\n|\r)$/, '').length;
    return spliced(end, end, `${eol}${indent}waivers:${lines(`${indent}  `)}`);
  }
  if (list && !isSeq(list) && !isScalar(list)) return text;
  // The section is there and empty.
  const colon = text.indexOf(':', key.range[1]) + 1;
  const end = list && list.range[1] > list.range[0] ? list.range[1] : colon;
  if (root.flow) return spliced(colon, end, ` [${inFlow.join(', ')}]`);
  return spliced(colon, lineEnd(end), text.slice(end, lineEnd(end)) + lines(`${indent}  `));
}

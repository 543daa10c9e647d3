import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  visit,
} from 'yaml';
import { messageOf } from '../base/errors.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Path } from './parts.ts';
import { wrongSpacesIn } from './wrong-spaces.ts';

const DEEPEST = 40;
const MOST_ALIAS_USES = 2000;

export interface Mistake {
  line: number;
  message: string;
}

export interface Parsed {
  data?: unknown;
  mistakes: Mistake[];
  lineOf: (path: Path) => number;
}

const pairsByKey = new WeakMap<object, Map<unknown, Pair[]>>();

/** Where the entry at `key` is written, following aliases and merge keys. */
function entryIn(
  targets: Map<unknown, unknown>,
  parent: unknown,
  key: string | number,
): { at: unknown; value: unknown } | undefined {
  const node = targets.get(parent) ?? parent;
  if (isSeq(node))
    return node.items[Number(key)] ? { at: node.items[Number(key)], value: node.items[Number(key)] } : undefined;
  if (!isMap(node)) return undefined;
  const pairs = pairsByKey.get(node) ?? groupedBy(node.items, (pair) => (isScalar(pair.key) ? pair.key.source : null));
  pairsByKey.set(node, pairs);
  const [own] = pairs.get(String(key)) ?? [];
  if (own) return { at: own.key, value: own.value };
  const merged = (pairs.get('<<') ?? []).flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
  return merged.map((source) => entryIn(targets, source, key)).find(Boolean);
}

export function parseYaml(text: string): Parsed {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  // The library would search the whole document for each alias.
  const [anchors, targets] = [new Map<string, Node>(), new Map<unknown, unknown>()];
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const lineOfNode = (node: unknown): number => lineAt(isNode(node) ? node.range?.[0] : 0);
  const lineOf = (path: Path): number => {
    let entry: { at: unknown; value: unknown } = { at: document.contents, value: document.contents };
    for (const key of path) {
      const inner = entryIn(targets, entry.value, key);
      if (!inner) break;
      entry = inner;
    }
    return lineOfNode(entry.at);
  };

  const tooDeep = `nests deeper than the limit of ${DEEPEST} levels`;
  const explained: Record<string, string> = {
    RESOURCE_EXHAUSTION: tooDeep,
    MULTIPLE_DOCS: 'holds more than one YAML document',
  };
  // After a token that it did not expect, the parser reports lines that are right.
  const lost = document.errors.findIndex(({ code }) => code === 'UNEXPECTED_TOKEN');
  const mistakes = document.errors.slice(0, lost < 0 ? undefined : lost + 1).map(({ pos, message, code }) => ({
    line: lineAt(pos[0]),
    message: explained[code] ?? message,
  }));
  if (mistakes.length > 0) {
    // A wrong space makes the parser misread the lines around it, so its own errors from there on would only mislead.
    const isNear = ({ line }: Mistake): boolean =>
      document.errors.some(({ pos }) => lineAt(pos[0]) - 1 <= line && line <= lineAt(pos[1]) + 1);
    const spaces = wrongSpacesIn(text, { tabs: true });
    const cause = spaces.find(isNear);
    const earlier = mistakes.filter(({ line }) => !cause || line < cause.line - 1);
    return { mistakes: cause ? [...earlier, ...spaces.filter(({ line }) => line >= cause.line)] : mistakes, lineOf };
  }
  visit(document, (_key, node, ancestors) => {
    // A number that would print differently stays text: 1.30 is a version and not 1.3, and 0123 is an id.
    if (isScalar(node) && typeof node.value === 'number' && String(node.value) !== node.source)
      node.value = node.source;
    if ((isScalar(node) || isCollection(node)) && node.anchor) anchors.set(node.anchor, node);
    const target = isAlias(node) && anchors.get(node.source);
    if (target) targets.set(node, target);
    if (isAlias(node) && !target) {
      mistakes.push({
        line: lineOfNode(node),
        message: `*${node.source} is no anchor; a glob that starts with * needs quotes`,
      });
    }
    if (target && ancestors.includes(target))
      mistakes.push({ line: lineOfNode(node), message: 'an anchor contains itself' });
    if (ancestors.length <= DEEPEST || ancestors.filter(isCollection).length <= DEEPEST) return undefined;
    mistakes.push({ line: lineOfNode(node), message: tooDeep });
    return visit.BREAK;
  });
  try {
    return {
      data: mistakes.length > 0 ? undefined : document.toJS({ maxAliasCount: MOST_ALIAS_USES }),
      mistakes,
      lineOf,
    };
  } catch (error) {
    return { mistakes: [{ line: 1, message: messageOf(error) }], lineOf };
  }
}

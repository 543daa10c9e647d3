// HCL as plain expressions that know where they are written.
import { createRequire } from 'node:module';
import type { Node } from 'web-tree-sitter';
import { isRecord } from '../../../base/json.ts';
import { parseJson } from '../../../io/text-file.ts';

export interface Expression {
  /**
   * The `parts` of a `member` are what has it and its key, those of an `object` its keys and values in turn, and those of
   * a `for` its collection, its key if it has one, its value and its condition. `blocks` are the nested blocks of one type.
   */
  kind: 'literal' | 'name' | 'member' | 'call' | 'choice' | 'template' | 'tuple' | 'object' | 'for' | 'other' | Body;
  parts: Expression[];
  /** A literal's value. */
  value?: string | number | boolean | null;
  /** What a name or a call says, a block's type and labels, or the variables of a `for`. */
  names: string[];
  /** What a block or an object has under each fixed key. */
  fields?: Map<string, Expression>;
  /** A `for` that makes an object. */
  hasKey?: boolean;
  /** Left out for a value that is not written in the code. */
  span?: Span;
  /** How a person would call it, such as `node_pools[0].machine_type`. */
  input?: string;
}

type Body = 'block' | 'blocks';

export interface Span {
  file: string;
  line: number;
  start: number;
  end: number;
}

/** Gives a file as a block, or nothing if it does not parse. */
export type Parse = (file: string, text: string) => Expression | undefined;

export function expressionOf(value: unknown): Expression {
  if (Array.isArray(value)) return { kind: 'tuple', names: [], parts: value.map(expressionOf) };
  if (!isRecord(value)) return { kind: 'literal', names: [], parts: [], value: value as Expression['value'] };
  return withFields({ kind: 'object', names: [], parts: Object.entries(value).flat().map(expressionOf) });
}

/** Undefined unless it is all literals. */
export function constantIn({ kind, value, parts, fields }: Expression): unknown {
  if (kind !== 'tuple' && kind !== 'object') return value;
  const values = parts.map(constantIn);
  if (values.includes(undefined)) return undefined;
  return fields ? Object.fromEntries([...fields.keys()].map((key, at) => [key, values[2 * at + 1]])) : values;
}

function withFields(object: Expression): Expression {
  const { parts } = object;
  const keys = parts.filter((_part, at) => at % 2 === 0);
  if (keys.some(({ kind }) => kind !== 'literal')) return object;
  return { ...object, fields: new Map(keys.map(({ value }, at) => [String(value), parts[2 * at + 1] as Expression])) };
}

export function inputWith(input: string | undefined, step: string): string {
  if (!input) return step;
  return /^[a-z_][\w-]*$/i.test(step)
    ? `${input}.${step}`
    : `${input}[${/^\d+$/.test(step) ? step : JSON.stringify(step)}]`;
}

function label(expression: Expression, input: string): void {
  const { kind, parts, fields } = expression;
  expression.input = input;
  for (const [at, part] of parts.entries()) if (!fields) label(part, kind === 'tuple' ? `${input}[${at}]` : input);
  for (const [key, part] of fields ?? []) label(part, inputWith(input, key));
}

function reader(file: string, text: string): (root: Node) => Expression {
  const made = (node: Node, kind: Expression['kind'], parts: Expression[] = [], names: string[] = []): Expression => ({
    kind,
    parts,
    names,
    span: { file, line: node.startPosition.row + 1, start: node.startIndex, end: node.endIndex },
  });
  const childrenOf = (node: Node, type: string): Node[] => node.namedChildren.filter((child) => child.type === type);
  // The grammar leaves the spaces at the ends of a string out of its text.
  const unquoted = (start: number, end: number): unknown =>
    parseJson(`"${text.slice(start, end).replace(/([$%])\1\{/g, '$1{')}"`);
  const literal = (node: Node, value: unknown): Expression => ({
    ...made(node, value === undefined ? 'other' : 'literal'),
    value: value as Expression['value'],
  });

  /** The grammar puts `.a` and `[b]` beside what they apply to. */
  function partsOf(node: Node): Expression[] {
    const parts: Expression[] = [];
    for (const child of node.namedChildren) {
      const { type } = child;
      const of = /^(?:get_attr|index|splat)$/.test(type) && parts.pop();
      if (of && type === 'splat') parts.push(made(node, 'other', [of]));
      else if (of) parts.push(made(node, 'member', [of, keyIn(child)]));
      else if (!/^(?:comment|identifier|get_attr|index)$|_(?:start|end)$/.test(type)) parts.push(convert(child));
    }
    return parts;
  }

  function keyIn(step: Node): Expression {
    const inner = step.lastNamedChild as Node;
    return inner.type === 'new_index' ? convert(inner) : expressionOf(inner.text.replace('.', ''));
  }

  function template(node: Node): Expression {
    if (childrenOf(node, 'template_directive').length > 0) return made(node, 'other', partsOf(node));
    let from = node.startIndex + 1;
    const upTo = (end: number): Expression[] => (end > from ? [expressionOf(unquoted(from, end))] : []);
    const parts = childrenOf(node, 'template_interpolation').flatMap((inner) => {
      const before = upTo(inner.startIndex);
      from = inner.endIndex;
      return [...before, convert(inner)];
    });
    parts.push(...upTo(node.endIndex - 1));
    return parts.length === 1 ? (parts[0] as Expression) : made(node, 'template', parts);
  }

  function convert(node: Node): Expression {
    const { type } = node;
    switch (type) {
      case 'string_lit':
        return literal(node, unquoted(node.startIndex + 1, node.endIndex - 1));
      case 'numeric_lit':
      case 'bool_lit':
      case 'null_lit':
        return literal(node, parseJson(node.text));
      case 'variable_expr':
        return made(node, 'name', [], [node.text]);
      case 'quoted_template':
        return template(node);
      case 'conditional':
        return made(node, 'choice', partsOf(node));
      case 'tuple':
        return made(node, 'tuple', partsOf(node));
      case 'function_call': {
        const [name, inner] = [node.firstNamedChild?.text ?? '', childrenOf(node, 'function_arguments')[0]];
        const isSpread = inner && childrenOf(inner, 'ellipsis').length > 0;
        return made(node, 'call', inner ? partsOf(inner).slice(0, isSpread ? -1 : undefined) : [], [
          isSpread ? `${name}...` : name,
        ]);
      }
      case 'object': {
        const parts = childrenOf(node, 'object_elem').flatMap((entry) => {
          const [key, value] = partsOf(entry) as [Expression, Expression];
          const isBare = key.kind === 'name' && text[entry.startIndex] !== '(';
          return [isBare ? expressionOf(key.names[0]) : key, value];
        });
        return withFields(made(node, 'object', parts));
      }
      case 'for_tuple_expr':
      case 'for_object_expr': {
        const names = childrenOf(childrenOf(node, 'for_intro')[0] as Node, 'identifier').map((name) => name.text);
        return { ...made(node, 'for', partsOf(node), names), hasKey: type === 'for_object_expr' };
      }
      default: {
        const parts = partsOf(node);
        const isWrapper = /^(?:expression|\w+_(?:value|expr|index|intro|cond|interpolation))$/.test(type);
        return isWrapper && parts.length === 1 ? (parts[0] as Expression) : made(node, 'other', parts);
      }
    }
  }

  function block(node: Node, above?: string): Expression {
    const names = node.namedChildren.flatMap((child) =>
      /^(?:identifier|string_lit)$/.test(child.type) ? child.text.replaceAll('"', '') : [],
    );
    const key = (names[0] === 'dynamic' ? names[1] : names[0]) ?? '';
    const start = { locals: 'local', variable: names[1] }[key] ?? '';
    const input = above === undefined ? start : key === 'content' ? above : inputWith(above, key);
    const result = { ...made(node, 'block', [], names), fields: new Map<string, Expression>(), input };
    for (const child of childrenOf(node, 'body')[0]?.namedChildren ?? []) {
      if (child.type === 'attribute') {
        const [name, value] = [child.firstNamedChild?.text ?? '', partsOf(child)[0] as Expression];
        label(value, key === 'variable' ? input : inputWith(input, name));
        result.fields.set(name, value);
      } else if (child.type === 'block') {
        const inner = block(child, node.parent ? input : undefined);
        const type = inner.names[inner.names[0] === 'dynamic' ? 1 : 0] ?? '';
        const same = result.fields.get(type) ?? { ...inner, kind: 'blocks', parts: [], fields: undefined };
        same.parts.push(inner);
        result.fields.set(type, same);
      }
    }
    return { ...result, parts: [...result.fields.values()] };
  }

  return block;
}

export async function loadParser(): Promise<Parse> {
  const { Language, Parser } = await import('web-tree-sitter');
  await Parser.init();
  const grammar = createRequire(import.meta.url).resolve('#hcl-grammar');
  const parser = new Parser().setLanguage(await Language.load(grammar));
  return (file, text) => {
    const tree = parser.parse(text);
    try {
      return tree && !tree.rootNode.hasError ? reader(file, text)(tree.rootNode) : undefined;
    } catch (error) {
      // It nests too deeply for the stack.
      if (error instanceof RangeError) return undefined;
      throw error;
    } finally {
      tree?.delete();
    }
  };
}

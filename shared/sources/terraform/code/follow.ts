// Follows references to where a value is written. Nothing is computed: both sides of a condition are followed, and an
// operator or an unfamiliar function is where the trail ends.
import type { Folder, Folders } from './folders.ts';
import { type Expression, expressionOf } from './syntax.ts';

/** One instance of a module. */
export interface Module {
  folders: Folders;
  folder: Folder;
  /** The start of every address in it, such as `module.gke["eu"].`. */
  prefix: string;
  /** The names of the calls that lead to it. */
  calls: string[];
  call?: Term;
}

export interface Scope {
  module: Module;
  /** What `each.value`, an iterator or the variable of a `for` stands for here. */
  names?: ReadonlyMap<string, Term>;
  /** What was worked out here before. */
  items?: Map<Expression, Item[] | undefined>;
  rounds?: Map<Expression, Scope[]>;
  children?: Map<string, Scope>;
  /** The module's own scope, if this one is inside it. */
  top?: Scope;
}

/** What an expression has under these keys. A trail that ends with keys left over has found them absent, or is lost. */
export interface Term {
  at: Expression;
  scope: Scope;
  steps: string[];
  /** It is absent here, and certainly has a value from elsewhere. */
  isMadeUpFor?: true;
}

interface Item {
  key?: string;
  value: Term;
}

/** Told of what decides a value without being it, such as a condition. */
type Aside = (term: Term) => void;

const CONVERSIONS = /^(?:to(?:map|list|string|number|bool)|(?:non)?sensitive)$/;
const NOTHING = expressionOf(null);
const UNTOLD: Expression = { kind: 'other', names: [], parts: [] };

export const term = (at: Expression, scope: Scope, steps: string[] = []): Term => ({ at, scope, steps });
export const deeper = ({ at, scope, steps }: Term, more: string[]): Term => term(at, scope, [...steps, ...more]);

function binding(scope: Scope, more: [string, Term][]): Scope {
  return { module: scope.module, names: new Map([...(scope.names ?? []), ...more]), top: scope.top ?? scope };
}

export function isAbsent({ at, steps }: Term): boolean {
  return at.value === null || (steps.length > 0 && (at.fields !== undefined || at.kind === 'tuple'));
}

/** The one text that it can be. */
export function textOf(start: Term): string | undefined {
  if (start.at.kind === 'literal' && start.steps.length === 0) return start.at.value?.toString();
  const [end, other] = follow(start).filter((each) => !isAbsent(each));
  if (!end || other || end.steps.length > 0) return undefined;
  if (end.at.kind === 'literal') return end.at.value?.toString();
  const texts = end.at.kind === 'template' ? end.at.parts.map((part) => textOf(term(part, end.scope))) : [undefined];
  return texts.includes(undefined) ? undefined : texts.join('');
}

/** One instance of a resource or of a module call. Without a key, `each.value` is any of them. */
export function instance(block: Expression, scope: Scope, key?: string): Term {
  const forEach = block.fields?.get('for_each');
  const own = term(key === undefined ? UNTOLD : expressionOf(key), scope);
  const value = forEach ? term(forEach, scope, key === undefined ? [] : [key]) : own;
  return term(
    block,
    binding(scope, [
      ['each.key', own],
      ['count.index', own],
      ['each.value', value],
    ]),
  );
}

export function childOf(scope: Scope, name: string, key?: string, index = ''): Scope | undefined {
  const { folders, folder: parent, prefix, calls: above } = scope.module;
  const [block, calls] = [parent.declared.get(`module.${name}`), [...above, name]];
  const folder = block && folders.calledBy(parent, block, calls.join('.'));
  if (!folder) return undefined;
  const own = `${prefix}module.${name}${index}.`;
  const child = scope.children?.get(own) ?? {
    module: { folders, folder, prefix: own, calls, call: instance(block, scope, key) },
  };
  (scope.children ??= new Map()).set(own, child);
  return child;
}

export function isRepeated({ fields }: Expression): boolean {
  return Boolean(fields?.has('for_each') || fields?.has('count'));
}

function referred(start: Term, aside?: Aside): Term[] {
  const { at, steps } = start;
  const [[kind = ''], [name = '', ...rest]] = [at.names, steps];
  const [whole, part] = [kind, `${kind}.${name}`].map((key) => start.scope.names?.get(key));
  if (whole ?? part) return follow(whole ? deeper(whole, steps) : deeper(part as Term, rest), aside);
  const scope = start.scope.top ?? start.scope;
  const { folder, folders, call } = scope.module;
  const into = (target?: Expression, where = scope, keys = rest): Term[] =>
    target ? follow(term(target, where, keys), aside) : [start];
  if (kind === 'local') return into(folder.declared.get(`local.${name}`));
  if (kind === 'var' && !call) return into(folders.variables.get(name));
  if (kind === 'var' && call) {
    const fallback = folder.declared.get(`variable.${name}`)?.fields?.get('default');
    const usual = fallback && !call.at.fields?.has(name) ? [term(fallback, scope, rest)] : [];
    return firstOf([deeper(call, steps), ...usual], aside);
  }
  const block = kind === 'module' && folder.declared.get(`module.${name}`);
  if (!block) return [start];
  const key = isRepeated(block) ? rest.shift() : undefined;
  const index = key === undefined ? '' : `[${block.fields?.has('count') ? key : JSON.stringify(key)}]`;
  const child = childOf(scope, name, key, index);
  return into(child?.module.folder.declared.get(`output.${rest[0]}`)?.fields?.get('value'), child, rest.slice(1));
}

/** The scope of each round of a `for`. A collection that cannot be listed has one round, for any of its items. */
export function roundsOf({ at, scope }: Term, over = at.parts[0] as Expression, names = at.names): Scope[] {
  const known = scope.rounds?.get(over);
  if (known) return known;
  const rounds = (itemsOf(term(over, scope)) ?? [{ value: term({ ...UNTOLD, parts: [over] }, scope) }]).map(
    ({ key, value }: Item) => {
      const values = [term(key === undefined ? UNTOLD : expressionOf(key), scope), value].slice(-names.length);
      return binding(
        scope,
        names.map((name, position) => [name, values[position] as Term]),
      );
    },
  );
  (scope.rounds ??= new Map()).set(over, rounds);
  return rounds;
}

/** A dynamic block stands for one block for each item. */
function bodiesOf(block: Expression, scope: Scope, aside?: Aside): Term[] {
  const [over, content] = [block.fields?.get('for_each'), block.fields?.get('content')?.parts[0]];
  if (block.names[0] !== 'dynamic' || !over || !content) return [term(block, scope)];
  const iterator = block.fields?.get('iterator')?.names[0] ?? block.names[1];
  aside?.(term(over, scope));
  return roundsOf(term(block, scope), over, [`${iterator}.key`, `${iterator}.value`]).map((round) =>
    term(content, round),
  );
}

function together<Each>(lists: (Each[] | undefined)[]): Each[] | undefined {
  return lists.includes(undefined) ? undefined : (lists as Each[][]).flat();
}

function listed(end: Term): Item[] | undefined {
  const { at, scope } = end;
  const parts = at.parts.map((part) => term(part, scope));
  const unkeyed = (items?: Item[]): Item[] | undefined => items?.map(({ value }) => ({ value }));
  const inner = (): Item[] | undefined => together(parts.map(itemsOf));
  const flat = (value: Term): Item[] | undefined =>
    follow(value).every((each) => each.at.kind === 'object')
      ? [{ value }]
      : together(itemsOf(value)?.map((item) => flat(item.value)) ?? [undefined]);
  switch (at.kind === 'call' ? at.names[0] : at.kind) {
    case 'tuple':
      return parts.map((value, position) => ({ key: String(position), value }));
    case 'object':
      return parts.flatMap((key, position) =>
        position % 2 ? [] : { key: textOf(key), value: parts[position + 1] as Term },
      );
    case 'for':
      return roundsOf(end).map((round, position) => ({
        key: at.hasKey
          ? textOf(term(at.parts[1] as Expression, round))
          : at.parts[2] || !itemsOf(parts[0] as Term)
            ? undefined
            : String(position),
        value: term(at.parts[at.hasKey ? 2 : 1] as Expression, round),
      }));
    case 'merge':
      return inner();
    case 'merge...':
      return together(inner()?.map(({ value }) => itemsOf(value)) ?? [undefined]);
    case 'concat':
    case 'setunion':
    case 'values':
      return unkeyed(inner());
    case 'zipmap': {
      const [keys, values] = parts.map(itemsOf);
      if (!values || keys?.length !== values.length || keys.some(({ key }, position) => key !== String(position)))
        return undefined;
      return values.map(({ value }, position) => ({ key: textOf((keys[position] as Item).value), value }));
    }
    case 'flatten':
      return parts[0] && flat(parts[0]);
    case 'toset':
      return inner()?.map(({ value }) => ({ key: textOf(value), value }));
    default:
      return undefined;
  }
}

/** Every item that a collection may have. */
function itemsOf(start: Term): Item[] | undefined {
  const ofEnd = (end: Term): Item[] | undefined => {
    if (isAbsent(end) || end.steps.length > 0) return isAbsent(end) ? [] : undefined;
    const known = (end.scope.items ??= new Map<Expression, Item[] | undefined>());
    if (!known.has(end.at)) known.set(end.at, listed(end));
    return known.get(end.at);
  };
  return together(follow(start).map(ofEnd));
}

/** Each in turn, until one is certainly there. The places where it is absent are kept, since a user may set it there. */
function firstOf(candidates: Term[], aside?: Aside, skipsEmpty = false): Term[] {
  const isThere = ({ at, steps, isMadeUpFor }: Term): boolean =>
    isMadeUpFor ??
    (steps.length === 0 && at.kind !== 'name' && !(skipsEmpty && (at.value === null || at.value === '')));
  const ends: Term[] = [];
  for (const candidate of candidates) {
    const found = follow(candidate, aside);
    if (found.every(isThere))
      return [...ends.map((end): Term => (isAbsent(end) ? { ...end, isMadeUpFor: true } : end)), ...found];
    ends.push(...found);
  }
  return ends;
}

/** The places where the value may be written. */
export function follow(start: Term, aside?: Aside): Term[] {
  const { at, scope, steps } = start;
  const [first, second, third] = at.parts as [Expression, Expression, Expression?];
  const into = (part: Expression, keys = steps): Term[] => follow(term(part, scope, keys), aside);
  const [step, ...rest] = steps;
  const name = at.kind === 'call' ? (at.names[0] ?? '') : '';
  if (at.kind === 'name') return referred(start, aside);
  if (at.kind === 'choice') {
    aside?.(term(first, scope));
    return [...into(second), ...into(third as Expression)];
  }
  if (at.kind === 'member' || (name === 'lookup' && second)) {
    const key = textOf(term(second, scope));
    if (key === undefined) return [start];
    if (second.kind !== 'literal') aside?.(term(second, scope));
    return firstOf([term(first, scope, [key, ...steps]), ...(third ? [term(third, scope, steps)] : [])], aside);
  }
  if (at.kind === 'blocks') {
    const bodies = at.parts.flatMap((block) => bodiesOf(block, scope, aside));
    return bodies.flatMap((body) => follow(deeper(body, step === '0' ? rest : steps), aside));
  }
  if (CONVERSIONS.test(name) && first) return into(first);
  const parts = (): Term[] => at.parts.map((part) => term(part, scope, steps));
  if (name === 'try' || name === 'coalesce') return firstOf(parts(), aside, name === 'coalesce');
  if (step === undefined) return [start];
  if (name === 'merge') return firstOf(parts().reverse(), aside);
  if (at.fields ?? at.kind === 'tuple') {
    const part = at.fields ? at.fields.get(step) : at.parts[Number(step)];
    return part ? into(part, rest) : [start];
  }
  const items = itemsOf(term(at, scope));
  if (!items || items.some(({ key }) => key === undefined)) return [start];
  const same = items.filter(({ key }) => key === step);
  return same.length > 0
    ? same.flatMap(({ value }) => follow(deeper(value, rest), aside))
    : [term(NOTHING, scope, steps)];
}

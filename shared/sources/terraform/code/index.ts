// The code that a plan was made from. It shows the locals and dynamic blocks that the plan hides, and where each value is written.
import { statSync } from 'node:fs';
import { UsageError } from '../../../base/errors.ts';
import type { Raw } from '../../../base/json.ts';
import { inert } from '../../../base/text.ts';
import { MODULE_STEP, stepsOf } from '../plan-references.ts';
import { Folders, isUnder, type VariableArgument } from './folders.ts';
import {
  childOf,
  deeper,
  follow,
  instance,
  isAbsent,
  isRepeated,
  roundsOf,
  type Scope,
  type Term,
  term,
  textOf,
} from './follow.ts';
import { constantIn, type Expression, inputWith, loadParser, type Parse, type Span } from './syntax.ts';

export interface CodeSource {
  dir: string;
  /** Left out if it is not known how the plan was made. */
  given?: VariableArgument[];
}

/** A resource, or with `inline` the pool of that name which a cluster's own block describes. */
export interface Declaration {
  address: string;
  inline?: string;
}

/** A place in the user's own files that a value comes from, or where an input for it is left out. */
export interface Site extends Span {
  input: string;
  /** Undefined unless it is all literals. */
  value: unknown;
  isAbsent: boolean;
  /** How many module calls lead to it. */
  depth: number;
  expression: Expression;
}

/** All that a value may depend on. */
export interface Dependencies {
  expressions: Set<Expression>;
  /** The blocks and objects in which it looks for a key that is not there. */
  absences: Set<Expression>;
  /** The resources that it refers to, each with the keys that follow its address. */
  resources: [address: string, steps: string[]][];
  /** A part of it comes from a flag, the environment or the workspace. */
  isFromOutside: boolean;
  /** A trail leads into code that was not read, or to a function whose result only the apply will tell. */
  isLost: boolean;
}

const KNOWN_AT_APPLY = ['timestamp', 'uuid', 'bcrypt'];

function partsOf(end: Term): Term[] {
  const { at, scope } = end;
  if (at.kind !== 'for') return at.parts.map((part) => term(part, scope));
  return roundsOf(end).flatMap((round) => at.parts.slice(1).map((part) => term(part, round)));
}

/** Terraform refuses references that go in a circle, but the code may have changed since the plan. */
function unlessCircular<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export class Code {
  readonly folders: Folders;
  readonly #parse: Parse;
  readonly #root: Scope;
  readonly #outside: Set<Expression>;
  readonly #blocks = new Map<string, Term | undefined>();

  constructor(parse: Parse, { dir, given }: CodeSource, variables: Raw) {
    this.#parse = parse;
    this.folders = new Folders(parse, dir, variables, given);
    const whole = (each: Expression): Expression[] => [each, ...each.parts.flatMap(whole)];
    this.#outside = new Set([...this.folders.variables.values()].filter(({ span }) => !span).flatMap(whole));
    this.#root = { module: { folders: this.folders, folder: this.folders.root, prefix: '', calls: [] } };
  }

  /** The deepest module on the way to an address that could be read. */
  #scopeOf(address: string): Scope {
    let scope = this.#root;
    for (const [, name = '', index = ''] of address.matchAll(MODULE_STEP)) {
      const child = childOf(scope, name, stepsOf(index)[0], index);
      if (!child) break;
      scope = child;
    }
    return scope;
  }

  #block(address: string): Term | undefined {
    if (!this.#blocks.has(address)) {
      const scope = this.#scopeOf(address);
      const [type, name, key] = stepsOf(address.slice(scope.module.prefix.length));
      const block = scope.module.folder.declared.get(`resource.${type}.${name}`);
      this.#blocks.set(address, block && instance(block, scope, key));
    }
    return this.#blocks.get(address);
  }

  #body({ address, inline }: Declaration): Term | undefined {
    const block = this.#block(address);
    if (!block || inline === undefined || !block.at.fields?.has('node_pool')) return block;
    return follow(deeper(block, ['node_pool'])).find((body) => textOf(deeper(body, ['name'])) === inline);
  }

  has({ address }: Declaration): boolean {
    return this.#block(address) !== undefined;
  }

  /** The paths under `ignore_changes`, where `all` is the empty one. */
  ignoredIn({ address }: Declaration): string[] | undefined {
    const fields = this.#block(address)?.at.fields;
    const list = fields?.get('lifecycle')?.parts[0]?.fields?.get('ignore_changes');
    const keysOf = ({ kind, parts, names, value }: Expression): string[] =>
      kind === 'member'
        ? parts.flatMap(keysOf)
        : stepsOf(names[0] ?? String(value)).filter((key) => !/^\d+$/.test(key));
    if (list?.kind === 'name') return [''];
    return fields && (list?.parts ?? []).map((part) => keysOf(part).join('.'));
  }

  /** The text of a template, such as `"${var.name}-${random_id.x.hex}"`, before its last part. */
  textBeforeLastPart(declaration: Declaration, key: string): string | undefined {
    return unlessCircular(() => {
      const body = this.#body(declaration);
      const [end, other] = body ? follow(deeper(body, [key])) : [];
      if (end?.at.kind !== 'template' || other) return undefined;
      const texts = partsOf(end).slice(0, -1).map(textOf);
      return texts.includes(undefined) ? undefined : texts.join('');
    });
  }

  /** With `throughResources`, also what the resources that it refers to depend on. */
  dependenciesOf(declaration: Declaration, steps: string[], throughResources = false): Dependencies {
    const body = unlessCircular(() => this.#body(declaration));
    return this.#dependencies(body && deeper(body, steps), throughResources);
  }

  /** All that the root module passes to the module that has this address. It is quicker to find than what a resource uses of that. */
  inputsOf({ address }: Declaration): Dependencies | undefined {
    let call = this.#scopeOf(address).module.call;
    while (call?.scope.module.call) call = call.scope.module.call;
    return call && this.#dependencies(call, true);
  }

  #dependencies(from: Term | undefined, throughResources: boolean): Dependencies {
    const found: Dependencies = {
      expressions: new Set(),
      absences: new Set(),
      resources: [],
      isFromOutside: false,
      isLost: false,
    };
    const seen = new Map<Scope | string, Set<Expression>>();
    const isNew = (where: Scope | string, at: Expression): boolean => {
      const there = seen.get(where) ?? new Set();
      return !there.has(at) && Boolean(seen.set(where, there.add(at)));
    };
    const visitResource = ({ at, scope, steps: keys }: Term): void => {
      const [kind = '', ...rest] = [...at.names, ...keys];
      const name = [kind, ...rest.splice(0, kind === 'data' ? 2 : 1)].join('.');
      const block = scope.module.folder.declared.get(kind === 'data' ? name : `resource.${name}`);
      if (kind === 'terraform') found.isFromOutside = true;
      else if (!block) found.isLost ||= kind !== 'path';
      else found.resources.push([scope.module.prefix + name, [...rest]]);
      if (!block || !throughResources) return;
      const key = isRepeated(block) ? rest.shift() : undefined;
      const own = rest[0] !== undefined && block.fields?.has(rest[0]) ? [rest[0]] : [];
      if (isNew([scope.module.prefix, key, ...own].join(), block))
        visit(deeper(instance(block, scope.top ?? scope, key), own));
    };
    const visit = (start: Term): void => {
      for (const end of follow(start, visit)) {
        const { at, scope } = end;
        if (at.kind === 'name') visitResource(end);
        if (isAbsent(end)) found.absences.add(at);
        if (at.kind === 'name' || isAbsent(end) || !isNew(scope, at)) continue;
        found.expressions.add(at);
        found.isFromOutside ||= this.#outside.has(at);
        found.isLost ||= at.kind === 'call' && KNOWN_AT_APPLY.includes(at.names[0] ?? '');
        // These say which instances there are and in what order, and set nothing.
        const unread = ['for_each', 'depends_on', 'lifecycle', 'provider'].map(
          (key) => at.kind === 'block' && at.fields?.get(key),
        );
        for (const part of partsOf(end)) if (!unread.includes(part.at)) visit(part);
      }
    };
    const isWhole = unlessCircular(() => {
      if (from) visit(from);
      return from;
    });
    return { ...found, isLost: found.isLost || !isWhole };
  }

  #siteOf(end: Term): Site | undefined {
    const { at, scope, steps } = end;
    if (!at.span || scope.module.folder.isDownloaded || at.span.file.startsWith('..')) return undefined;
    const isMissing = isAbsent(end);
    const input = (isMissing ? steps.slice(0, at.kind === 'block' ? 1 : undefined) : []).reduce(
      inputWith,
      at.input ?? '',
    );
    const value = steps.length > 0 ? undefined : constantIn(at);
    return { ...at.span, input, value, isAbsent: isMissing, depth: scope.module.calls.length, expression: at };
  }

  /**
   * `direct` are the places whose value a setting may have as it stands, and `all` also those that it is computed from.
   * `constants` are all the values that it may have, in anyone's files, if it has no other source.
   */
  sitesOf(declaration: Declaration, steps: string[]): { direct: Site[]; all: () => Site[]; constants?: unknown[] } {
    const sites = (ends: Term[]): Site[] => ends.flatMap((end) => this.#siteOf(end) ?? []);
    const withParts = (end: Term): Term[] =>
      end.steps.length > 0 && isAbsent(end)
        ? [end]
        : [end, ...partsOf(end).flatMap((part) => follow(part).flatMap(withParts))];
    const found = unlessCircular(() => {
      const body = this.#body(declaration);
      const ends = body ? follow(deeper(body, steps)) : [];
      const constants = ends
        .filter((end) => !isAbsent(end))
        .map(({ at, steps: left }) => (left.length > 0 ? undefined : constantIn(at)));
      return {
        direct: sites(ends),
        all: () => sites(unlessCircular(() => ends.flatMap(withParts)) ?? []),
        constants: constants.includes(undefined) ? undefined : constants,
      };
    });
    return found ?? { direct: [], all: () => [] };
  }

  /** Its item in the nearest `for_each`, its own or a module call's. Once that is gone, the list that it was in. */
  entrySiteOf({ address }: Declaration): Site | undefined {
    let at = this.#block(address) ?? this.#scopeOf(address).module.call;
    while (at && !at.at.fields?.has('for_each')) at = at.scope.module.call;
    const item = at?.scope.names?.get('each.value');
    const sources = (start: Term): Site[] =>
      follow(start).flatMap((end) => {
        const { kind, parts } = end.at;
        if (kind !== 'for' && kind !== 'call') return isAbsent(end) ? [] : (this.#siteOf(end) ?? []);
        return parts.slice(0, kind === 'for' ? 1 : undefined).flatMap((part) => sources(term(part, end.scope)));
      });
    const nearest = (start: Term): Site | undefined => sources(start).sort((a, b) => a.depth - b.depth)[0];
    return item && unlessCircular(() => nearest(item) ?? nearest(term(item.at, item.scope)));
  }

  /** The resource's own block or, where that is gone or is not the user's, the nearest module call that is. */
  blockSiteOf({ address }: Declaration): Site | undefined {
    let at = this.#block(address) ?? this.#scopeOf(address).module.call;
    while (at && !this.#siteOf(at)) at = at.scope.module.call;
    const site = at && this.#siteOf(at);
    return site && { ...site, input: site.expression.names.join('.').replace(/^resource\./, '') };
  }

  isInRoot(file: string): boolean {
    return isUnder(this.folders.root.path, this.folders.pathOf(file));
  }

  /** The value of a constant as HCL writes it. */
  valueOf(text: string): unknown {
    const value = this.#parse('', `value = ${text}`)?.fields?.get('value');
    return value && constantIn(value);
  }
}

export async function readCode(source: CodeSource, variables: Raw): Promise<Code> {
  const isFolder = statSync(source.dir, { throwIfNoEntry: false })?.isDirectory();
  const code = isFolder && new Code(await loadParser(), source, variables);
  if (code && code.folders.root.declared.size + code.folders.unparsed.length > 0) return code;
  throw new UsageError(
    `--code must be the folder that the plan was made in, and ${inert(source.dir)} has no .tf file.`,
  );
}

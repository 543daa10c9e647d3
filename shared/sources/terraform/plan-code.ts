// The code behind a plan, as far as its `configuration` shows it: constants and references, without locals or operators.
import { dig, isRecord, type Raw, rawRecords, rawText } from '../../base/json.ts';
import type { Code, Declaration } from './code/index.ts';
import { INDEX, MODULE_STEP, stepsOf } from './plan-references.ts';
import { LEVELS } from './resource.ts';
import { marksInMask } from './sensitive.ts';

/** One instance of a module. */
interface Module {
  /** The start of every address in it, such as `module.gke["eu"].`. */
  prefix: string;
  code: unknown;
  /** Where it is called from, unless it is the root. */
  caller?: Block;
}

/** One instance of a resource or of a module call. */
export interface Block {
  module: Module;
  code: Raw;
  key?: unknown;
}

/** A resource's block, and how to find it in the code. */
export type ResourceBlock = Block & Declaration;

export interface Constant {
  value: unknown;
  /** The reference that led to it. The code may compute something else from that. */
  through?: string;
}

const LAST_INDEX = new RegExp(`${INDEX}$`);

/** These make up a name or a secret, which can be part of a text and of no other setting. */
const RANDOM_TEXT = /^random_(?:id|string|pet|uuid|password|bytes)$/;

function within(value: unknown, steps: string[]): unknown {
  return steps.reduce((parent, step) => (Array.isArray(parent) ? parent[Number(step)] : dig(parent, [step])), value);
}

/** A plan lists each reference with all its beginnings: `var.a.b`, then `var.a`. These are the whole ones. */
function referencesOf(expression: unknown): string[] {
  const listed = dig(expression, ['references']);
  const all = Array.isArray(listed) ? listed.map(rawText) : [];
  return all.filter((reference, at) => !['.', '['].some((next) => all[at - 1]?.startsWith(reference + next)));
}

export class PlanCode {
  readonly #plan: Raw;
  readonly #modules = new Map<string, Module>();
  readonly #resources = new Map<unknown, Map<string, Raw>>();
  /** The resources that the apply will create, change or read, by address without the last index. */
  readonly #pending = new Map<string, Raw[]>();
  /** The prefixes of the modules that have such a resource in or below them, clusters and pools apart, and whether they have more than random text. */
  readonly #busy = new Map<string, boolean>();
  readonly #mayWait = new Map<string, boolean>();
  readonly files?: Code;

  constructor(plan: Raw, files?: Code) {
    this.#plan = plan;
    this.files = files;
    for (const resource of rawRecords(plan.resource_changes)) {
      const { address, type, mode, change } = resource;
      if (!/create|update|read/.test(JSON.stringify(dig(change, ['actions'])))) continue;
      const all = rawText(address).replace(LAST_INDEX, '');
      if (!this.#pending.get(all)?.push(resource)) this.#pending.set(all, [resource]);
      if (LEVELS.has(type) && mode !== 'data') continue;
      for (let each: Module | undefined = this.#moduleOf(rawText(address)); each; each = each.caller?.module)
        this.#busy.set(each.prefix, this.#busy.get(each.prefix) || !RANDOM_TEXT.test(rawText(type)));
    }
  }

  #child(parent: Module | undefined, name = '', index = ''): Module {
    const prefix = parent ? `${parent.prefix}module.${name}${index}.` : '';
    let module = this.#modules.get(prefix);
    if (!module) {
      const call = dig(parent?.code, ['module_calls', name]);
      const code = parent ? dig(call, ['module']) : dig(this.#plan, ['configuration', 'root_module']);
      const caller = parent && { module: parent, code: isRecord(call) ? call : {}, key: stepsOf(index)[0] };
      module = { prefix, code, caller };
      this.#modules.set(prefix, module);
    }
    return module;
  }

  #moduleOf(address: string): Module {
    let module = this.#child(undefined);
    for (const [, name, index] of address.matchAll(MODULE_STEP)) module = this.#child(module, name, index);
    return module;
  }

  /** The block that declares this resource. Its `code` is empty if the plan does not have it. */
  blockOf(address: string): ResourceBlock {
    const module = this.#moduleOf(address);
    let resources = this.#resources.get(module.code);
    if (!resources) {
      resources = new Map(rawRecords(dig(module.code, ['resources'])).map((each) => [rawText(each.address), each]));
      this.#resources.set(module.code, resources);
    }
    const [type, name, key] = stepsOf(address.slice(module.prefix.length));
    return { module, code: resources.get(`${type}.${name}`) ?? {}, key, address };
  }

  /** The constant that an expression is, or that its only reference leads to. */
  constantOf(expression: unknown, block: Block): Constant | undefined {
    if (isRecord(expression) && 'constant_value' in expression) return { value: expression.constant_value };
    const [through, ...others] = referencesOf(expression);
    if (through === undefined || others.length > 0) return undefined;
    const [kind, name = '', ...rest] = stepsOf(through);
    const isEach = kind === 'each' && name === 'value';
    const whole = isEach
      ? dig(this.constantOf(block.code.for_each_expression, { ...block, code: {} })?.value, [rawText(block.key)])
      : kind === 'var' && this.#variable(name, block.module);
    const value = isEach || kind === 'var' ? within(whole, rest) : undefined;
    return value === undefined ? undefined : { value, through };
  }

  #variable(name: string, { caller, code }: Module): unknown {
    if (dig(code, ['variables', name, 'sensitive'])) return undefined;
    if (!caller) return dig(this.#plan, ['variables', name, 'value']);
    const input = dig(caller.code, ['expressions', name]);
    return input === undefined ? dig(code, ['variables', name, 'default']) : this.constantOf(input, caller)?.value;
  }

  /** Whether what these keys lead to in a resource is known only after the apply. */
  #isPending(address: string, steps: string[]): boolean {
    return (this.#pending.get(address) ?? []).some(({ change }) => {
      const has = (side: string, step: string): unknown => dig(change, [side, step]);
      const isKnown = steps.some((step) => has('after', step) !== undefined);
      return !isKnown || steps.some((step) => marksInMask(has('after_unknown', step)).length > 0);
    });
  }

  /** Whether a setting may wait for the apply, as far as the files tell. */
  waitsInFiles(block: ResourceBlock, path: string): boolean | undefined {
    const found = this.files?.dependenciesOf(block, path.split('.'));
    if (found?.resources.some((resource) => this.#isPending(...resource))) return true;
    return !found || found.isLost ? undefined : false;
  }

  /** Whether an expression may depend on something that only the apply will tell. `isText` if it can hold a random name. */
  mayWait(expression: unknown, block: Block, isText: boolean): boolean {
    if (!isRecord(expression) || 'constant_value' in expression) return false;
    const references = referencesOf(expression);
    if (references.length === 0) return this.hiddenCodeMayWait(block, isText);
    return references.some((reference) => {
      const [kind, name = '', ...rest] = stepsOf(reference);
      const { module, code } = block;
      if (kind === 'var')
        return module.caller && this.mayWait(dig(module.caller.code, ['expressions', name]), module.caller, isText);
      if (kind === 'each')
        return name === 'value' && this.mayWait(code.for_each_expression, { module, code: {} }, isText);
      if (kind === 'local' || kind === 'module') return this.hiddenCodeMayWait(block, isText);
      return this.#isPending(`${module.prefix}${kind}.${name}${kind === 'data' ? `.${rest.shift()}` : ''}`, rest);
    });
  }

  /** A plan does not show locals or dynamic blocks. They may wait if anything that their module can see does. */
  hiddenCodeMayWait({ module: { caller, prefix } }: Block, isText: boolean): boolean {
    let answer = this.#mayWait.get(`${isText} ${prefix}`);
    if (answer === undefined) {
      const inputs = Object.values(isRecord(caller?.code.expressions) ? caller.code.expressions : {});
      const isBusy = isText ? this.#busy.has(prefix) : this.#busy.get(prefix);
      answer = isBusy || (caller !== undefined && inputs.some((input) => this.mayWait(input, caller, isText)));
      this.#mayWait.set(`${isText} ${prefix}`, answer);
    }
    return answer;
  }

  /** What comes before the random end of a name: the start of its template, and the `prefix` of a `random_id`. */
  namePrefix(expression: unknown, block: ResourceBlock): string | undefined {
    const start = this.files?.textBeforeLastPart(block, 'name');
    const inPlan = referencesOf(expression).filter((each) => each !== 'each.key' && each !== 'count.index');
    const addresses = new Set(
      start === undefined
        ? inPlan.map((each) => block.module.prefix + stepsOf(each).slice(0, 2).join('.'))
        : this.files?.dependenciesOf(block, ['name']).resources.map(([address]) => address),
    );
    const all = addresses.size === 1 ? (this.#pending.get([...addresses][0] ?? '') ?? []) : [];
    const random = all.find(({ address }) => [undefined, block.key].includes(this.blockOf(rawText(address)).key));
    if (!RANDOM_TEXT.test(rawText(random?.type))) return undefined;
    return (start ?? '') + rawText(dig(random, ['change', 'after', 'prefix'])) || undefined;
  }

  /** The possible addresses of the cluster that an expression refers to, followed through module inputs and outputs. */
  clusterAddresses(expression: unknown, block: Block): string[] {
    const { module, key } = block;
    // `google_container_cluster.this[each.key]` is listed without its index.
    const ownIndexes = key === undefined ? [] : [`[${JSON.stringify(key)}]`, `[${rawText(key)}]`];
    return referencesOf(expression).flatMap((reference) => {
      const [kind, name = ''] = stepsOf(reference);
      const [, index = '', attribute = ''] =
        new RegExp(String.raw`^[^.]+\.[^.[]+(${INDEX})?(?:\.([^.[]+))?`).exec(reference) ?? [];
      const indexes = index ? [index] : ['', ...ownIndexes];
      if (LEVELS.get(kind) === 'cluster') return indexes.map((each) => `${module.prefix}${kind}.${name}${each}`);
      if (kind === 'each') return this.clusterAddresses(block.code.for_each_expression, { ...block, code: {} });
      if (kind === 'var' && module.caller)
        return this.clusterAddresses(dig(module.caller.code, ['expressions', name]), module.caller);
      if (kind !== 'module') return [];
      const child = this.#child(module, name, index);
      return this.clusterAddresses(dig(child.code, ['outputs', attribute, 'expression']), { module: child, code: {} });
    });
  }
}

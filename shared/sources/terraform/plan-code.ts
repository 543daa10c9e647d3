// The code behind a plan, as far as its `configuration` shows it: constants and references, without locals or operators.
import { dig, isRecord, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { LEVELS } from './resource.ts';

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

export interface Constant {
  value: unknown;
  /** The reference that led to it. The code may compute something else from that. */
  through?: string;
}

const INDEX = String.raw`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`;
const MODULE_STEP = new RegExp(String.raw`module\.([^.[]+)(${INDEX})?\.?`, 'gy');
const STEP = new RegExp(`${INDEX}|[^.[]+`, 'g');
const LAST_INDEX = new RegExp(`${INDEX}$`);

/** `var.pools["web"].size` as var, pools, web and size. */
function stepsOf(reference: string): string[] {
  return (reference.match(STEP) ?? []).map((step) => step.replace(/^\["?|"?\]$/g, ''));
}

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
  readonly #pending = new Set<string>();
  /** The prefixes of the modules that have such a resource in or below them, clusters and pools apart. */
  readonly #busy = new Set<string>();
  readonly #mayWait = new Map<Module, boolean>();

  constructor(plan: Raw) {
    this.#plan = plan;
    for (const { address, type, mode, change } of rawRecords(plan.resource_changes)) {
      if (!/create|update|read/.test(JSON.stringify(dig(change, ['actions'])))) continue;
      this.#pending.add(rawText(address).replace(LAST_INDEX, ''));
      if (LEVELS.has(type) && mode !== 'data') continue;
      for (let each: Module | undefined = this.#moduleOf(rawText(address)); each; each = each.caller?.module)
        this.#busy.add(each.prefix);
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
  blockOf(address: string): Block {
    const module = this.#moduleOf(address);
    let resources = this.#resources.get(module.code);
    if (!resources) {
      resources = new Map(rawRecords(dig(module.code, ['resources'])).map((each) => [rawText(each.address), each]));
      this.#resources.set(module.code, resources);
    }
    const [type, name, key] = stepsOf(address.slice(module.prefix.length));
    return { module, code: resources.get(`${type}.${name}`) ?? {}, key };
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

  /** Whether an expression may depend on something that only the apply will tell. */
  mayWait(expression: unknown, block: Block): boolean {
    if (!isRecord(expression) || 'constant_value' in expression) return false;
    const references = referencesOf(expression);
    if (references.length === 0) return this.hiddenCodeMayWait(block);
    return references.some((reference) => {
      const [kind, name = '', dataName] = stepsOf(reference);
      const { module, code } = block;
      if (kind === 'var')
        return module.caller && this.mayWait(dig(module.caller.code, ['expressions', name]), module.caller);
      if (kind === 'each') return name === 'value' && this.mayWait(code.for_each_expression, { module, code: {} });
      if (kind === 'local' || kind === 'module') return this.hiddenCodeMayWait(block);
      return this.#pending.has(`${module.prefix}${kind}.${name}${kind === 'data' ? `.${dataName}` : ''}`);
    });
  }

  /** A plan does not show locals or dynamic blocks. They may wait if anything that their module can see does. */
  hiddenCodeMayWait({ module }: Block): boolean {
    let answer = this.#mayWait.get(module);
    if (answer === undefined) {
      const { caller, prefix } = module;
      const inputs = Object.values(isRecord(caller?.code.expressions) ? caller.code.expressions : {});
      answer = this.#busy.has(prefix) || (caller !== undefined && inputs.some((input) => this.mayWait(input, caller)));
      this.#mayWait.set(module, answer);
    }
    return answer;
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

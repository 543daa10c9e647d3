// The files of a root module, of the modules that it calls, and of its variables.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { globSync } from 'tinyglobby';
import { dig, isRecord, type Raw, rawRecords, rawText } from '../../../base/json.ts';
import { parseJson } from '../../../io/text-file.ts';
import { type Expression, expressionOf, type Parse } from './syntax.ts';

/** One module's code. */
export interface Folder {
  path: string;
  /** By type and labels, such as `module.gke` or `variable.zones`. Each local is under `local.NAME`. */
  declared: Map<string, Expression>;
  /** `init` fetched it, so it is not the user's to edit. */
  isDownloaded: boolean;
}

/** A plan's `-var` or `-var-file`. */
export type VariableArgument = { name: string } | { file: string };

/** In the order in which Terraform loads them. */
const AUTOMATIC = ['terraform.tfvars', 'terraform.tfvars.json', '*.auto.tfvars{,.json}'];
const OVERRIDE = /(?:^|_)override\.\w+$/;

export function isUnder(folder: string, path: string): boolean {
  return `${path}${sep}`.startsWith(join(folder, sep));
}

function repositoryOf(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return path;
  return dirname(path) === path ? undefined : repositoryOf(dirname(path));
}

/** Whether nothing that is written contradicts the value, to which Terraform may have added defaults. */
function agrees({ kind, value, parts, fields }: Expression, given: unknown): boolean {
  if (kind === 'literal') return value === null || String(value) === String(given);
  if (kind === 'tuple')
    return Array.isArray(given) && parts.length === given.length && parts.every((part, at) => agrees(part, given[at]));
  return !fields || (isRecord(given) && [...fields].every(([key, part]) => agrees(part, given[key])));
}

export class Folders {
  readonly root: Folder;
  /** The text of each file that was read, by its path in the repository. */
  readonly texts = new Map<string, string>();
  readonly unparsed: string[] = [];
  /** The names of the variables that any module declares as sensitive. */
  readonly sensitive = new Set<string>();
  /** The files of variables that Terraform does not load by itself: those that this plan was given, and the others. */
  readonly varFiles = { given: [] as string[], others: [] as string[] };
  /** The root module's variables. One without a span comes from a flag, the environment or JSON. */
  readonly variables = new Map<string, Expression>();
  readonly #parse: Parse;
  readonly #base: string;
  readonly #downloads: string;
  readonly #installed: Map<unknown, string>;
  readonly #folders = new Map<string, Folder>();

  /** `values` are the plan's `variables`. Without `given`, they tell which files it was made with. */
  constructor(parse: Parse, dir: string, values: Raw, given?: VariableArgument[]) {
    const [path, here] = [realpathSync(dir), realpathSync('.')];
    this.#parse = parse;
    this.#base = repositoryOf(path) ?? (isUnder(here, path) ? here : path);
    this.#downloads = resolve(path, process.env.TF_DATA_DIR || '.terraform');
    const manifest = parseJson(this.#read(join(this.#downloads, 'modules/modules.json')) ?? '');
    this.#installed = new Map(
      rawRecords(dig(manifest, ['Modules'])).map(({ Key, Dir }) => [Key, resolve(path, rawText(Dir))]),
    );
    this.root = this.#folderAt(path, false);
    this.#readVariables(values, given);
  }

  /** The module that a block calls. `key` is the names of the calls that lead to it, joined by dots. */
  calledBy(parent: Folder, call: Expression, key: string): Folder | undefined {
    const source = rawText(call.fields?.get('source')?.value);
    const isLocal = /^\.\.?[/\\]/.test(source);
    const path = isLocal ? resolve(parent.path, source) : this.#installed.get(key);
    return path === undefined ? undefined : this.#folderAt(path, parent.isDownloaded || !isLocal);
  }

  nameOf(path: string): string {
    return relative(this.#base, path).split(sep).join('/');
  }

  pathOf(name: string): string {
    return resolve(this.#base, name);
  }

  #read(path: string): string | undefined {
    try {
      return readFileSync(path, 'utf8');
    } catch {
      return undefined;
    }
  }

  /** A link goes by the file that it leads to, since an edit would be made there. */
  #file(path: string, isUsed = true): Expression | undefined {
    const text = this.#read(path);
    const name = this.nameOf(text === undefined ? path : realpathSync(path));
    const file = text === undefined || path.endsWith('.json') ? undefined : this.#parse(name, text);
    if (file) this.texts.set(name, text ?? '');
    else if (isUsed) this.unparsed.push(name);
    return file;
  }

  #folderAt(path: string, isDownloaded: boolean): Folder {
    const known = this.#folders.get(path);
    if (known) return known;
    const declared = new Map<string, Expression>();
    const names = globSync('*.{tf,tofu,tf.json}', { cwd: path }).sort();
    for (const name of names.sort((a, b) => Number(OVERRIDE.test(a)) - Number(OVERRIDE.test(b)))) {
      for (const block of this.#file(join(path, name))?.parts.flatMap(({ parts }) => parts) ?? []) {
        const [key, own] = [block.names.join('.'), [...(block.fields ?? [])]];
        const fields = new Map([...((OVERRIDE.test(name) && declared.get(key)?.fields) || []), ...own]);
        if (key === 'locals') for (const [local, value] of own) declared.set(`local.${local}`, value);
        else declared.set(key, { ...block, fields, parts: [...fields.values()] });
        if (block.names[0] === 'variable' && fields.get('sensitive')?.value) this.sensitive.add(block.names[1] ?? '');
      }
    }
    const folder = { path, declared, isDownloaded: isDownloaded || isUnder(this.#downloads, path) };
    this.#folders.set(path, folder);
    return folder;
  }

  #readVariables(values: Raw, given?: VariableArgument[]): void {
    const cwd = this.root.path;
    const found = (pattern: string): string[] =>
      globSync(pattern, { cwd, absolute: true })
        .map((path) => resolve(path))
        .sort();
    const written = new Map<string, Expression | undefined>();
    const holds = ([name, value]: [string, Expression?]): boolean =>
      value !== undefined && agrees(value, dig(values, [name, 'value']));
    const entriesOf = (file?: Expression): [string, Expression][] =>
      [...(file?.fields ?? [])].filter(([name]) => name in values);
    const load = (path: string): Expression | undefined => {
      const file = this.#file(path);
      // A file that has no lines to show still overrides the earlier ones, and one that cannot be read may.
      const json = file ? {} : parseJson(this.#read(path) ?? '');
      for (const name in isRecord(json) ? json : values) written.delete(name);
      for (const entry of entriesOf(file)) written.set(...entry);
      return file;
    };
    for (const name in values) written.set(name, this.root.declared.get(`variable.${name}`)?.fields?.get('default'));
    const automatic = AUTOMATIC.flatMap(found);
    for (const path of automatic) load(path);

    // A folder that has code of its own is another root, and its variables are no concern of this one.
    const roots = new Set(found('*/**/*.tf').map((path) => dirname(path)));
    const others = found('**/*.tfvars').filter((path) => !automatic.includes(path) && !roots.has(dirname(path)));
    const explains = (path: string): boolean => {
      const entries = entriesOf(this.#file(path, false));
      return entries.every(holds) && entries.some(([name]) => !holds([name, written.get(name)]));
    };
    const fitting = given ? [] : others.filter(explains);
    const used = new Set<string>();
    const guessed = new Set<string>();
    for (const argument of given ?? fitting.map((file) => ({ file }))) {
      if ('name' in argument) written.delete(argument.name);
      else {
        const path = resolve(cwd, argument.file);
        const file = load(path);
        used.add(path);
        // Of two files that fit equally, either may be the plan's.
        for (const [name] of given ? [] : entriesOf(file))
          if (guessed.has(name) || !guessed.add(name)) written.delete(name);
      }
    }
    this.varFiles.given = [...used].filter((path) => !automatic.includes(path)).map((path) => this.nameOf(path));
    this.varFiles.others = others.filter((path) => !used.has(path)).map((path) => basename(path));
    for (const name in values) {
      const value = written.get(name);
      this.variables.set(name, value && holds([name, value]) ? value : expressionOf(dig(values, [name, 'value'])));
    }
  }
}

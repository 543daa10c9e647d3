// Seeded damage to valid files, and the loop that tries it.
import { parse, stringify } from 'yaml';
import { RunError, UsageError } from '../../shared/base/errors.ts';
import { seeded, seeds } from '../support/seeded.ts';

const MUTATIONS = seeds(4);
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
export const TIME_LIMIT = { timeout: 60_000 + MUTATIONS * 2000 };

const NAMES = ['', ' ', '*', '**', '[', '(a', '!', '\\', 'a/b', 'a=', '__proto__', 'constructor', 'toString', '\ud800'];
const TEXTS = [...NAMES, '1e999', '9999-99-99', '275760-09-14', '99999999999d', 'gs://Acme-tf/*', 'x'.repeat(70_000)];
const NUMBERS = [0, -1, 0.5, 2 ** 32, 1e308];
const SHAPES = [null, true, false, [], {}, [null], [[]], [{}], ['x'], [7], { toString: 1 }, { length: 1e9 }];
const SPLINTERS = [
  '\0',
  '\n',
  '"',
  '{',
  ']',
  ',',
  ': ',
  '\t',
  '*a',
  '&a ',
  '- ',
  '\ufeff',
  '<<: ',
  '!!set ',
  '\n---\n',
];

const isContainer = (value) => typeof value === 'object' && value !== null;

function pathsIn(value, path = []) {
  const inner = isContainer(value) ? Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key])) : [];
  return path.length > 0 ? [path, ...inner] : inner;
}

export const valueAt = (document, path) => path.reduce((value, key) => value[key], document);

function damageValue(document, pick) {
  const paths = pathsIn(document);
  // Most paths are deep, so half of the time the depth is chosen first.
  const depth = pick([undefined, pick([...new Set(paths.map(({ length }) => length))])]);
  const path = pick(paths.filter(({ length }) => length === (depth ?? length)));
  const [parent, key] = [valueAt(document, path.slice(0, -1)), path.at(-1)];
  const old = parent[key];
  const set = (value, at = key) => {
    const copy = structuredClone(value);
    Object.defineProperty(parent, at, { value: copy, enumerable: true, writable: true, configurable: true });
    return `${at} = ${JSON.stringify(value).slice(0, 60)}`;
  };
  const remove = () => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]) && 'removed';
  const what = pick([
    () => set(pick(TEXTS)),
    () => set(pick(NUMBERS)),
    () => set(pick(SHAPES)),
    () => set(pick(SHAPES)),
    () => set([old]),
    () => set(valueAt(document, pick(paths))),
    () => set(old, Array.isArray(parent) ? parent.length : pick(NAMES)),
    remove,
  ])();
  return `${path.join('.')}: ${what}`;
}

function damageText(text, pick, random) {
  const at = Math.floor(random() * text.length);
  const [added, dropped] = pick([
    ['', Infinity],
    ['', 20],
    [pick(SPLINTERS), pick([0, 1])],
    [text.slice(at, at + 200), 0],
  ]);
  const what = `at ${at}: ${dropped} characters replaced by ${JSON.stringify(added.slice(0, 20))}`;
  return { text: text.slice(0, at) + added + text.slice(at + dropped), what };
}

/** `text` is YAML if `name` says so, and otherwise one JSON document to a line. */
function damaged(name, text, seed) {
  const random = seeded(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  if (random() < 0.15) return damageText(text, pick, random);
  const isYaml = name.endsWith('.yaml');
  const lines = text.trimEnd().split('\n');
  const documents = isYaml ? [parse(text)] : lines.map((line) => JSON.parse(line));
  const what = damageValue(pick(documents), pick);
  const write = (document) => (isYaml ? stringify(document) : JSON.stringify(document));
  return { text: documents.map(write).join('\n') + (text.endsWith('\n') ? '\n' : ''), what };
}

export function isNamed(error) {
  return (error instanceof UsageError || error instanceof RunError) && !error.message.includes('A bug in');
}

/** Passes damaged copies of a file to `use`, which may give a result or throw a named error. Returns the crashes. */
export async function fuzz(name, text, use) {
  await use(text);
  const crashes = new Map();
  for (let seed = FIRST_SEED; seed < FIRST_SEED + MUTATIONS; seed++) {
    const copy = damaged(name, text, seed);
    try {
      await use(copy.text);
    } catch (error) {
      const where = (error.stack ?? String(error)).replace(/\s+/g, ' ').replaceAll(process.cwd(), '').slice(0, 420);
      if (!isNamed(error)) crashes.set(where, `seed ${seed}, ${copy.what}: ${where}`);
    }
  }
  return [...crashes.values()];
}

// The source's layout, held to what the architecture page says.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/processes.ts';

/** A folder may import only from itself and from those before it. */
const FLOW = [
  ...'base model gke attributes matrix io sources ownership parity waivers'.split(' '),
  ...'audit fixes checks plan report store history alerts app'.split(' '),
];
const PURE = FLOW.filter((folder) => !['io', 'sources', 'store', 'history', 'alerts', 'app'].includes(folder));

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const SOURCES = ['cli', 'functions', 'shared'].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, name)),
);
const IMPORTS = new Map(
  SOURCES.map((path) => [
    path,
    [...read(path).matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, target]) =>
      relative(ROOT, resolve(ROOT, dirname(path), target)),
    ),
  ]),
);

const folderOf = (path) => path.split(sep)[path.startsWith('shared') ? 1 : 0];
const stageOf = (path) => (path.startsWith('shared') ? FLOW.indexOf(folderOf(path)) : FLOW.length);

function againstTheFlow(imports) {
  return [...imports].flatMap(([path, targets]) =>
    targets
      .filter((target) => folderOf(target) !== folderOf(path) && stageOf(target) >= stageOf(path))
      .map((target) => `${path} imports ${target}`),
  );
}

function circles(imports) {
  const found = [];
  const visited = new Set();
  const visit = (path, trail) => {
    if (trail.includes(path)) found.push([...trail.slice(trail.indexOf(path)), path].join(' -> '));
    if (visited.has(path)) return;
    visited.add(path);
    for (const target of imports.get(path) ?? []) visit(target, [...trail, path]);
  };
  for (const path of imports.keys()) visit(path, []);
  return found;
}

test('every folder has its place in the flow, and on the architecture page', () => {
  expect(readdirSync(join(ROOT, 'shared')).sort()).toEqual(FLOW.toSorted());
  const documented = [...read('docs/architecture.md').matchAll(/^\| `shared\/(\w+)\/`/gm)].map(([, folder]) => folder);
  expect(documented).toEqual(FLOW);
});

test('imports follow the flow', () => expect(againstTheFlow(IMPORTS)).toEqual([]));

test('no file imports itself through others, even for types alone', () => expect(circles(IMPORTS)).toEqual([]));

test('a backward import would fail both tests', () => {
  const planted = new Map(IMPORTS).set(join('shared/model/ids.ts'), [join('shared/checks/index.ts')]);
  expect(againstTheFlow(planted)).toHaveLength(1);
  expect(circles(planted)).not.toEqual([]);
});

test('no check imports another', () => {
  const checkOf = (path) => (folderOf(path) === 'checks' ? path.split(sep)[2] : undefined);
  const wrong = [...IMPORTS]
    .filter(([path]) => checkOf(path) && checkOf(path) !== 'index.ts')
    .filter(([path, targets]) => targets.some((target) => (checkOf(target) ?? checkOf(path)) !== checkOf(path)));
  expect(wrong).toEqual([]);
});

test('the model, the checks and the renderings do no I/O, nor does any code that they import', () => {
  const reached = new Set(SOURCES.filter((path) => PURE.includes(folderOf(path))));
  for (const path of reached) {
    for (const [, target] of read(path).matchAll(/^import (?!type )[^;]*? from '(\.[^']+)'/gm))
      reached.add(relative(ROOT, resolve(ROOT, dirname(path), target)));
  }
  const doesIo = /from '(?:node:(?!crypto|util|timers)|@google|@slack)|import\(|process\.|fetch\(/;
  expect(reached.size).toBeGreaterThan(40);
  expect([...reached].filter((path) => doesIo.test(read(path)))).toEqual([]);
});

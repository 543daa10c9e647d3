// The docs, held to what the code says.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createProgram } from '../../cli/program.ts';
import { generatedFiles } from '../../scripts/generated.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { CHECKS } from '../../shared/checks/index.ts';
import { cli, ROOT } from '../support/processes.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n');
const under = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const PAGES = ['README.md', ...under('docs', '.md')];

test.each(Object.entries(generatedFiles()))('%s is up to date (npm run generate)', (path, text) =>
  expect(read(path)).toBe(text),
);

const inDocs = PAGES.flatMap((page) =>
  [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map(([, text], at) => [`${page} #${at}`, text]),
);
const MATRICES = [
  ...inDocs.filter(([, text]) => !text.includes('run:')),
  ...under('examples', 'parity.yaml').map((path) => [path, read(path)]),
];

const validate = new Ajv2020({ strict: false }).compile(JSON.parse(read('parity.schema.json')));

test.each(MATRICES)('the matrix in %s loads, and editors accept it', (name, text) => {
  const whole = text.includes('version: 1') ? text : `version: 1\n${text}`;
  expect(parseMatrix(whole, name)).toBeDefined();
  expect(validate(parse(whole, { merge: true })) || validate.errors).toBe(true);
  expect(validate({ version: 1, grops: {} })).toBe(false);
});

const anchorsIn = (path) =>
  [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? resolve(ROOT, dirname(page), file) : join(ROOT, page);
    return !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README's sample is what the demo prints", async () => {
  const [, sample] = /```\n(.*?)\n```/s.exec(read('README.md'));
  const { stdout } = await cli(['demo']);
  for (const part of sample.split('    ...\n')) expect(stdout).toContain(part);
});

test('the table of tests lists every suite that CI runs', () => {
  const suites = read('.ci/run').match(/^(?:npm (?:test|run \S+)|\.ci\/(?!tools)\w+)$/gm);
  expect(suites.filter((suite) => !read('docs/architecture.md').includes(`\`${suite}\``))).toEqual([]);
});

test('every command, flag, variable and kind of finding is documented', () => {
  const flags = createProgram().commands.flatMap((command) => [
    command.name(),
    ...command.options.map(({ long }) => long),
  ]);
  const variables = read('shared/io/settings.ts').match(/\b(?:GKE_PARITY|SLACK)_\w+/g);
  expect([...flags, ...variables].filter((name) => !read('docs/reference.md').includes(name))).toEqual([]);
  expect(CHECKS.filter(({ kind }) => !read('docs/findings.md').includes(`\`${kind}\``))).toEqual([]);
});

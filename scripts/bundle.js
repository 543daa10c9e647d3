// Builds the command, with the libraries that it always loads, into a few files. Not having to find and link their
// hundreds of modules takes `validate` from 0.54 s of CPU to 0.27 s, and `demo` from 0.76 s to 0.46 s.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const OUTPUT = 'dist/cli';

/** What is loaded on demand stays outside: Google's clients start more slowly from a bundle. */
const onDemandOutside = {
  name: 'on-demand-outside',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined)),
};

rmSync(OUTPUT, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['cli/main.ts'],
  outdir: OUTPUT,
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  metafile: true,
  plugins: [onDemandOutside],
  // The CommonJS libraries ask for Node's own modules with `require`.
  banner: {
    js: "import { createRequire as requireFor } from 'node:module'; const require = requireFor(import.meta.url);",
  },
});

// Installing the grammar's package builds a native module on some systems, so users get only this file of it.
const GRAMMAR = 'node_modules/@tree-sitter-grammars/tree-sitter-hcl';
copyFileSync(join(GRAMMAR, 'tree-sitter-hcl.wasm'), join(OUTPUT, 'hcl.wasm'));

const folders = Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const notices = [...new Set([...folders, GRAMMAR])].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file, so it cannot be bundled`);
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
});
writeFileSync(
  join(OUTPUT, 'LICENSES.txt'),
  `The files in this folder contain these libraries.\n\n${notices.join('\n\n')}`,
);

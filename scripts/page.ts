// Builds browser/ into a module of two strings. As source, it reaches the bundle, the tarball and the functions' archive alike.
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

function built(name: string): string {
  const entryPoints = [fileURLToPath(new URL(`../browser/${name}`, import.meta.url))];
  const { outputFiles } = buildSync({ entryPoints, bundle: true, minify: true, write: false, charset: 'utf8' });
  return JSON.stringify(outputFiles[0]?.text.trim());
}

export function pageModule(): string {
  return `// Written by \`npm run generate\` from browser/. Do not edit it.
export const SCRIPT: string = ${built('main.ts')};
export const STYLE: string = ${built('style/index.css')};
`;
}

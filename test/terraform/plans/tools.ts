// OpenTofu, the random provider, actionlint and gh, which `.ci/tools` installs.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { execute, ROOT } from '../../support/processes.ts';

export const TOOLS = join(ROOT, '.tools/pull-requests');

/** Adds the random provider to a workspace's mirror, and gives a way to run this binary in it. */
export function withRandom(workspace, binary) {
  const { folder: cwd, env } = workspace;
  const mirror = `filesystem_mirror {\npath = "${join(TOOLS, 'plugins')}"\n}\n}\n`;
  writeFileSync(env.TF_CLI_CONFIG_FILE, readFileSync(env.TF_CLI_CONFIG_FILE, 'utf8').replace(/}\n$/, mirror));
  const run = async (...args) => expect(await execute(binary, args, { cwd, env })).toMatchObject({ exit: 0 });
  return { workspace, run };
}

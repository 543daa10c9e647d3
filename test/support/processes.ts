// Runs the built command and the built functions as users do, with no way to a developer's own credentials.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const COMMAND = join(ROOT, 'dist/cli/main.js');

const SCRATCH = mkdtempSync(join(tmpdir(), 'gke-parity-'));
export const removeScratch = () => rmSync(SCRATCH, { recursive: true, force: true });
process.on('exit', removeScratch);

/** A new folder with these files in it. Anything but text and bytes is written as JSON. */
export function scratch(files = {}) {
  mkdirSync(SCRATCH, { recursive: true });
  const folder = mkdtempSync(join(SCRATCH, 'x'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return folder;
}

export const SEALED = { HOME: scratch(), METADATA_SERVER_DETECTION: 'none', GOOGLE_CLOUD_PROJECT: 'any' };

export function execute(file, args, { cwd = scratch(), env = {}, input = '' } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { PATH: process.env.PATH, ...SEALED, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(file, args, options, (error, stdout, stderr) =>
      resolve({ exit: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

export const cli = (args, options) => execute(process.execPath, [COMMAND, ...args], options);

/** Waits for the exit: until then a server can write to the scratch folder that is about to be removed. */
export async function stopServer(child) {
  if (child?.kill('SIGKILL')) await once(child, 'exit');
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Serves one target under the real Functions Framework. */
export async function startFunction(target, env, { cwd = ROOT, node = process.execPath, port } = {}) {
  const url = `http://127.0.0.1:${port ?? (await freePort())}`;
  const framework = join(cwd, 'node_modules/@google-cloud/functions-framework/build/src/main.js');
  const child = spawn(node, [framework, `--target=${target}`, `--port=${new URL(url).port}`], {
    cwd,
    env: { ...SEALED, NODE_ENV: 'production', ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  // The framework answers this path itself, and says nothing of its start in production.
  while (!(await fetch(`${url}/robots.txt`).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error(`${target} did not start:\n${output}`);
    await sleep(20);
  }
  const logs = () => output.split('\n').flatMap((line) => (line.startsWith('{') ? [JSON.parse(line)] : []));
  return { url, child, logs, stop: () => child.kill('SIGKILL') };
}

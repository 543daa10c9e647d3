// Has Terraform or OpenTofu make a plan, and a second one that shows the clusters and pools as the code writes them.
// The second would destroy them, so it exists only in a private folder, and only until it has been read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { messageOf, RunError, UsageError } from '../shared/base/errors.ts';
import { counted, inert, listed } from '../shared/base/text.ts';
import { parseDocument } from '../shared/sources/terraform/document.ts';
import { addReplaced, type AsWritten, NOT_REPLACED, stillUnseen } from '../shared/sources/terraform/plan-as-written.ts';
import { planIn } from '../shared/sources/terraform/plan.ts';
import { cleanups } from './exit.ts';
import { note } from './terminal.ts';

export interface Terraform {
  binary: string;
  dir: string;
  /** The user's arguments for `plan`. */
  passed: string[];
}

interface Outcome {
  hasFailed: boolean;
  stdout: Buffer;
  stderr: string;
}

/** A saved run on HCP Terraform outlives its file, and anyone there could apply it. */
const IS_REMOTE = 'The plan ran on HCP Terraform, which would keep a second one, so none was made.';

const HAS_GROUPS = process.platform !== 'win32';

/** After a signal this never settles: Terraform is asked to stop and give its lock back, and then the process ends. */
function run({ binary, dir }: Terraform, args: string[]): Promise<Outcome> {
  return new Promise((settle, reject) => {
    // In a group of its own it gets Ctrl-C only once. A second would make it leave the state locked.
    const child = spawn(binary, args, {
      cwd: dir,
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: HAS_GROUPS,
    });
    const [stdout, stderr] = [buffer(child.stdout), text(child.stderr)];
    let isStopping = false;
    const stop = async (): Promise<void> => {
      isStopping = true;
      process.kill(HAS_GROUPS ? -Number(child.pid) : Number(child.pid), 'SIGINT');
      await once(child, 'close');
    };
    cleanups.add(stop);
    child.on('error', ({ message }) => {
      const advice = 'Install it, or name it with --terraform, as in --terraform tofu.';
      reject(new UsageError(`Cannot run ${inert(binary)}: ${inert(message)}. ${advice}`));
    });
    child.on('close', async (status) => {
      cleanups.delete(stop);
      if (!isStopping) settle({ hasFailed: status !== 0, stdout: await stdout, stderr: await stderr });
    });
  });
}

function failure({ binary, dir }: Terraform, command: string, { stderr }: Outcome): RunError {
  const words = stderr.trim().split(/\r?\n/).map(inert).join('\n');
  const advice = /\b(?:terraform|tofu) init\b/.test(stderr.replace(/\s+/g, ' '))
    ? ' Initialise the folder first: gke-parity never does.'
    : '';
  return new RunError(
    `${words}\n\n\`${inert(binary)} ${command}\` failed in ${inert(dir)}, so nothing was judged.${advice}`.trim(),
  );
}

async function shown(terraform: Terraform, file: string): Promise<unknown> {
  const outcome = await run(terraform, ['show', '-json', '-no-color', file]);
  rmSync(file, { force: true });
  if (outcome.hasFailed) throw failure(terraform, 'show', outcome);
  try {
    return planIn(await parseDocument(Readable.from([outcome.stdout])), true);
  } catch (error) {
    throw new RunError(`Cannot read what \`${inert(terraform.binary)} show -json\` printed. ${messageOf(error)}`);
  }
}

/** These come last, so that they win over the user's arguments and TF_CLI_ARGS. */
function plan(terraform: Terraform, file: string, more: string[] = []): Promise<Outcome> {
  const own = ['-input=false', '-no-color', '-detailed-exitcode=false', `-out=${file}`];
  return run(terraform, ['plan', ...terraform.passed, ...more, ...own]);
}

/** A plan that fails, as under `prevent_destroy`, still has what came before the error. The next one replaces the rest. */
async function asWritten(terraform: Terraform, first: unknown, file: string): Promise<AsWritten> {
  const written: AsWritten = { resources: new Map() };
  for (let left = stillUnseen(written, first), before = Infinity; left.length > 0 && left.length < before; ) {
    note(`Planning again, to see ${counted(left.length, 'resource')} as the code writes them.`);
    const { stderr } = await plan(terraform, file, [
      '-refresh=false',
      '-lock=false',
      ...left.map((address) => `-replace=${address}`),
    ]);
    if (existsSync(file)) addReplaced(written, await shown(terraform, file).catch(() => undefined));
    // An error's first line quotes no code and no value.
    const errors = [...new Set(stderr.match(/(?<=^Error: ).*/gm))];
    written.why = errors.length > 0 ? `The second plan failed: ${listed(errors)}.` : NOT_REPLACED;
    [before, left] = [left.length, stillUnseen(written, first)];
  }
  return written;
}

export async function makePlans(terraform: Terraform): Promise<{ plan: unknown; asWritten: AsWritten }> {
  const folder = mkdtempSync(join(resolve(tmpdir()), 'gke-parity-plan-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  // A signal does not wait for Terraform, since the next one may be SIGKILL.
  cleanups.add(async () => remove());
  process.once('exit', remove);
  try {
    const file = join(folder, 'first');
    note(`Planning in ${resolve(terraform.dir)}.`);
    const outcome = await plan(terraform, file);
    if (outcome.hasFailed || !existsSync(file)) throw failure(terraform, 'plan', outcome);
    const isRemote = readFileSync(file).subarray(0, 100).includes('"remote_plan_format"');
    const first = await shown(terraform, file);
    return {
      plan: first,
      asWritten: isRemote
        ? { resources: new Map(), why: IS_REMOTE }
        : await asWritten(terraform, first, join(folder, 'second')),
    };
  } finally {
    remove();
  }
}

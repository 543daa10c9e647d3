import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { split } from 'shlex';
import { UsageError } from '../shared/base/errors.ts';
import { inert } from '../shared/base/text.ts';
import type { VariableArgument } from '../shared/sources/terraform/code/folders.ts';
import { type AuditOptions, audited } from './audit.ts';
import { matrixFor, runFor, sourcesFor } from './options.ts';
import { makePlans } from './terraform.ts';

/** Terraform takes `-var=a=b` and `-var a=b`, with one dash or two. */
function variablesIn(args: string[]): VariableArgument[] {
  return args.flatMap((argument, at) => {
    const [, flag, value = args[at + 1] ?? ''] = /^--?(var|var-file)(?:=(.*))?$/s.exec(argument) ?? [];
    if (!flag) return [];
    return flag === 'var' ? { name: value.split('=')[0] ?? '' } : { file: value };
  });
}

export async function planCommand(flags: AuditOptions & { terraform: string }, ...names: string[]): Promise<number> {
  const passed = process.argv.includes('--') ? process.argv.slice(process.argv.indexOf('--') + 1) : [];
  const [dir = '.', extra] = names.slice(0, names.length - passed.length);
  if (extra !== undefined) throw new UsageError("plan takes one folder. Put Terraform's arguments after `--`.");
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`${inert(dir)} is not a folder.`);
  if (passed.some((argument) => /^--?(?:out|json)(?:=|$)/.test(argument)))
    throw new UsageError(
      'plan keeps no plan, so it takes neither -out nor -json. To judge a plan that you keep, use `audit --plan`.',
    );
  const options = { ...flags, plan: [dir], code: dir };
  // A mistake in the matrix or in a flag is told before the wait for Terraform.
  sourcesFor(await matrixFor(runFor(options, false), options), options);
  const binary = basename(flags.terraform) === flags.terraform ? flags.terraform : resolve(flags.terraform);
  const made = await makePlans({ binary, dir, passed });
  const { TF_CLI_ARGS = '', TF_CLI_ARGS_plan = '' } = process.env;
  const given = variablesIn([...split(`${TF_CLI_ARGS} ${TF_CLI_ARGS_plan}`), ...passed]);
  const name = basename(dir).endsWith('.') ? basename(resolve(dir)) : dir;
  return audited(options, { made: { ...made, source: `the plan of ${name}` }, code: { dir, given } });
}

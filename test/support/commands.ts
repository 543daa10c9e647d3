// Runs a command in this process, which saves the second that it takes to load Google's clients again.
// With SPAWN=1 the same tests run the built command.
import pLimit from 'p-limit';
import { explain } from '../../cli/exit.ts';
import { createProgram } from '../../cli/program.ts';
import { cli, scratch, SEALED } from './processes.ts';

// A process has one folder, one environment and one standard output.
const oneAtATime = pLimit(1);

async function inProcess(args, { cwd = scratch(), env = {} } = {}) {
  const [folder, environment] = [process.cwd(), process.env];
  const said = { stdout: '', stderr: '' };
  for (const name of Object.keys(said)) process[name].write = (text) => Boolean((said[name] += text));
  process.env = { PATH: environment.PATH, ...SEALED, ...env };
  process.chdir(cwd);
  try {
    const exit = await createProgram()
      .parseAsync(args, { from: 'user' })
      .then(() => process.exitCode, explain);
    return { exit, ...said };
  } finally {
    for (const name of Object.keys(said)) delete process[name].write;
    Object.assign(process, { env: environment, exitCode: undefined });
    process.chdir(folder);
  }
}

export const command = process.env.SPAWN ? cli : (args, options) => oneAtATime(() => inProcess(args, options));

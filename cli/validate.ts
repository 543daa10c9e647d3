import { loadMatrix } from '../shared/app/matrix.ts';
import { counted, inert } from '../shared/base/text.ts';
import { rulesThatNeverFail } from '../shared/checks/rule/never-fails.ts';
import { EXIT } from './exit.ts';
import { DEFAULT_MATRIX, type FleetOptions, matrixPath, runFor } from './options.ts';
import { emit } from './terminal.ts';

export async function validateCommand(options: FleetOptions, file?: string): Promise<number> {
  const run = runFor(options);
  const path = file ?? matrixPath(run, options) ?? DEFAULT_MATRIX;
  const { matrix } = await loadMatrix(run, path);
  const { groups = {}, waivers = [], retire = [] } = matrix;
  const contents = [
    counted(Object.keys(groups).length, 'group'),
    counted(retire.length, 'retirement'),
    counted(waivers.length, 'waiver'),
  ];
  // These do not stop the matrix from loading, so they leave the exit status alone.
  const doubts = rulesThatNeverFail(matrix).map(({ severity, group, role, message }) => {
    const where = group ? [`group ${group}`, role && `role ${role}`].filter(Boolean).join(', ') : 'baseline';
    return `${path}: ${severity === 'info' ? 'note' : 'warning'}: ${where}: ${message}`;
  });
  const lines = [...new Set(doubts), `${path} is valid: ${contents.join(', ')}.`];
  await emit(`${lines.map(inert).join('\n')}\n`);
  return EXIT.clean;
}

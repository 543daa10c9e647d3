// Exit 0 means clean and exit 1 means findings, so a command that crashes must give neither.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cluster } from '../support/clusters.ts';
import { cli, COMMAND, execute, scratch } from '../support/processes.ts';

const AUDIT = ['audit', '--live', 'live.json', '--format', 'html'];

/** A folder with a clean fleet, and a module that runs `fault` when the command reads that fleet. */
function folderWith(fault = '') {
  return scratch({
    'live.json': [cluster('acme/us-east1/web')],
    'parity.yaml': 'version: 1\nchecks: { health: warning }',
    'fault.mjs': `import fs from 'node:fs';
      import { syncBuiltinESMExports } from 'node:module';
      import { Readable } from 'node:stream';
      const usual = fs.createReadStream;
      fs.createReadStream = (...args) => { if (String(args[0]).endsWith('live.json')) { ${fault}; } return usual(...args); };
      syncBuiltinESMExports();`,
  });
}

test.concurrent.each([
  ['nothing', '', 0, ''],
  ['an uncaught exception', 'setImmediate(() => { throw new Error("Boom"); })', 3, 'Error: Boom'],
  ['an unhandled rejection', 'Promise.reject(undefined)', 3, 'This is a bug'],
  ['a wait that nothing will end', 'return new Readable({ read() {} })', 3, 'left waiting'],
])('with %s wrong, the command exits as it should and keeps no lease', async (_what, fault, status, message) => {
  const cwd = folderWith(fault);
  const { exit, stderr } = await cli([...AUDIT, '--store', 'store'], {
    cwd,
    env: { NODE_OPTIONS: '--import ./fault.mjs' },
  });
  expect({ exit, stderr }).toEqual({ exit: status, stderr: expect.stringContaining(message) });
  expect(JSON.parse(readFileSync(join(cwd, 'store/ledger.json'), 'utf8')).lease).toBeUndefined();
});

test.concurrent.each([
  ['a full device', 'exec "$@" >/dev/full'],
  ['a file that can take only a part of it', 'ulimit -f 4; exec "$@" >report.html'],
])('a report that goes to %s exits 3', async (_where, script) => {
  const args = ['-c', script, 'sh', process.execPath, COMMAND, ...AUDIT];
  const { exit, stderr } = await execute('sh', args, { cwd: folderWith() });
  expect({ exit, stderr }).toEqual({ exit: 3, stderr: expect.stringContaining('Cannot write to standard output') });
});

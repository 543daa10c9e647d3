import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withWaivers } from '../../shared/waivers/inserting.ts';
import { command } from '../support/commands.ts';
import { scratch } from '../support/processes.ts';
import { stateOf } from '../support/states.ts';
import { fleet } from '../support/trio.ts';

const LINE = '{ id: a1, reason: Why }';
const JSON_LINE = '{"id":"a1","reason":"Why"}';

test.each([
  ['version: 1 # one\n# the end\n', `version: 1 # one\n# the end\nwaivers:\n  - ${LINE}\n`],
  ['version: 1', `version: 1\nwaivers:\n  - ${LINE}`],
  ['---\nversion: 1\n...\n', `---\nversion: 1\nwaivers:\n  - ${LINE}\n...\n`],
  ['waivers: # none\nversion: 1\n', `waivers: # none\n  - ${LINE}\nversion: 1\n`],
  ['waivers: [] # none\r\nversion: 1\r\n', `waivers: # none\r\n  - ${LINE}\r\nversion: 1\r\n`],
  ['waivers: [{ id: b }]\n', `waivers: [{ id: b }, ${LINE}]\n`],
  ['waivers:\n- id: b # old\n\n# Slack\nslack: x\n', `waivers:\n- id: b # old\n- ${LINE}\n\n# Slack\nslack: x\n`],
  [
    'waivers:\n    - reason: |\n        long\n\nslack: x\n',
    `waivers:\n    - reason: |\n        long\n    - ${LINE}\n\nslack: x\n`,
  ],
  ['{\n  "version": 1\n}\n', `{\n  "version": 1,\n  "waivers": [${JSON_LINE}]\n}\n`],
  ['{"waivers": []}', `{"waivers": [${JSON_LINE}]}`],
])('a waiver is added to %j, and nothing else changes', (before, after) => {
  expect(withWaivers(before, [{ id: 'a1', reason: 'Why' }])).toBe(after);
});

const MATRIX = '\ufeffversion: 1\r\ngroups: # ours\r\n  g: { select: {}, same: all }\r\n';

async function resized(matrix = MATRIX) {
  const sized = (maxNodeCount) => fleet({}, {}, { pools: { main: { autoscaling: { maxNodeCount } } } });
  const cwd = scratch({
    'parity.yaml': matrix,
    'nine.json': sized(9),
    'ten.json': sized(10),
    'state.json': stateOf(fleet({}, {}, {})),
  });
  const run = (live, ...args) =>
    command([...args, `--live=${live}.json`, '--state=state.json', '--now=2027-01-04'], { cwd });
  const { findings } = JSON.parse((await run('nine', 'audit', '--format=json')).stdout);
  return {
    run,
    findings,
    id: findings.find((each) => !each.caused_by).id,
    text: () => readFileSync(join(cwd, 'parity.yaml'), 'utf8'),
  };
}

test('`waive` accepts a resize with what it causes, at that size alone', async () => {
  const { run, findings, id, text } = await resized();
  expect([findings.length, (await run('nine', 'waive', id, '--for=30d', '--reason=The sale: #1')).exit]).toEqual([
    2, 0,
  ]);
  expect(text().replace(MATRIX, '')).toMatch(
    /^waivers:\r\n(?: {2}- \{.*until: 2027-02-03, reason: "The sale: #1" \}\r\n){2}$/,
  );
  const [same, larger, again] = await Promise.all([
    run('nine', 'audit'),
    run('ten', 'audit'),
    run('nine', 'waive', id, '--for=1d', '--reason=x'),
  ]);
  expect([same.exit, larger.exit, again.stderr]).toEqual([0, 1, expect.stringContaining('waived already')]);
});

test('`waive` refuses a placeholder, a bucket and a list that it cannot add to, and leaves the file alone', async () => {
  const matrix = `${MATRIX}x-none: &none []\nwaivers: *none\n`;
  const { run, id, text } = await resized(matrix);
  const attempts = [['--reason=say why'], ['--reason=x', '--matrix=gs://acme/parity.yaml'], ['--reason=x']];
  expect(await Promise.all(attempts.map((flags) => run('nine', 'waive', id, '--for=30d', ...flags)))).toMatchObject(
    [/must say why/, /copy in your repository/, /left as it is/].map((words) => ({
      exit: 2,
      stderr: expect.stringMatching(words),
    })),
  );
  expect(text()).toBe(matrix);
});

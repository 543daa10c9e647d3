// Answers that must be right with nothing switched on.
import { expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { waiverFor, waiverLine } from '../../shared/waivers/writing.ts';
import { gist, gistOf, NOW, reportOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { fleet, group, role } from '../support/trio.ts';

test.each([
  [undefined, ['blind no-data']],
  ['groups: { g: { select: {} } }', ['blind no-data']],
  ['checks: { health: warning }', []],
])('with no state and the matrix %s, an audit gives %j', async (matrix, found) => {
  expect(await gistOf({ live: fleet({}, {}), matrix })).toEqual(found);
});

test('a suggested waiver for a misfit ends when the misfit gets worse', async () => {
  const rules = role('fits: { big: { memory: 60Gi } }');
  const live = (machineType) => [withConfig('acme/us-east1/a', { machineType })];
  const { findings } = await reportOf({ live: live('n2-standard-8'), matrix: rules });
  const matrix = `${rules}waivers:\n  ${waiverLine(waiverFor(findings), NOW, 'Meant')}`;
  expect(await gistOf({ live: live('n2-standard-8'), matrix })).toEqual([]);
  expect(await gistOf({ live: live('n2-standard-4'), matrix })).toEqual(['fit a big']);
});

test('a waiver that was pasted with its placeholder is a mistake', () => {
  const matrix = `version: 1\nwaivers:\n  ${waiverLine({ kind: 'fit' }, NOW)}`;
  expect(() => parseMatrix(matrix, 'parity.yaml')).toThrow(/parity.yaml:3: reason: is still the placeholder/);
});

test.each([
  ['except: [machines]', ['rollout group:g bigger'], /and acme-prod\/us-east1\/web has not moved/],
  ['except: [size]', ['rollout group:g bigger'], /acme-dev\/us-east1\/web and acme-prod\/us-east1\/web have not moved/],
])(
  'a rollout waits only for clusters that are held to it, and tells namesakes apart: %s',
  async (rule, found, words) => {
    const live = [
      cluster('acme-dev/us-east1/web'),
      withConfig('acme-stage/us-east1/web', { machineType: 'n2-highmem-8' }),
      cluster('acme-prod/us-east1/web'),
    ];
    const rollout =
      'rollouts: [{ name: bigger, group: g, pool: main, from: { machine_type: n2-standard-8 }, to: { machine_type: n2-highmem-8 }, by: 2027-01-01 }]';
    const report = await reportOf({
      live,
      matrix: group(`same: all, overrides: { "acme-dev/*": { ${rule} } }`, rollout),
    });
    expect([gist(report), report.findings[0].message]).toEqual([found, expect.stringMatching(words)]);
  },
);

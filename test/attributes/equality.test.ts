// Each thing that excuses a difference, beside a difference that it must not hide.
import { describe, expect, test } from 'vitest';
import { gistOf, reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { A, B, between, config, verdictOn } from '../support/pairs.ts';
import { stateOf } from '../support/states.ts';

describe("GKE's additions", () => {
  const TAINT = { key: 'nvidia.com/gpu', value: 'present', effect: 'NO_SCHEDULE' };
  const gpu = (...taints) => config({ machineType: 'g2-standard-8', taints });
  const SANDBOX_LABEL = { 'sandbox.gke.io/runtime': 'gvisor' };

  test.each([
    ['other hardware explains a taint', {}, gpu(TAINT), ['machine_type']],
    ['the same hardware does not', gpu(TAINT), gpu(), ['taint']],
    ['nor does hardware without a GPU', {}, config({ taints: [TAINT] }), ['taint']],
    ["another effect is not GKE's", {}, gpu({ ...TAINT, effect: 'NO_EXECUTE' }), ['machine_type', 'taint']],
    [
      'a sandbox explains its label',
      {},
      config({ sandboxConfig: { type: 'GVISOR' }, labels: SANDBOX_LABEL }),
      ['sandbox_config.type'],
    ],
    ['and nothing else does', {}, config({ labels: SANDBOX_LABEL }), ['labels']],
  ])('%s', async (_case, a, b, attributes) => {
    expect(await between(a, b)).toEqual(attributes.map((name) => `divergence b/main ${name} (peers)`));
  });

  test.each([
    ['[]', gpu(TAINT), 'pass'],
    ['[]', config({ taints: [TAINT] }), 'fail'],
    ['["nvidia.com/gpu=present:NoSchedule"]', gpu(TAINT), 'pass'],
    ['["nvidia.com/gpu=present:NoSchedule"]', gpu(), 'fail'],
  ])('expect taint %s of %j: %s', async (rule, changes, verdict) => {
    expect(await verdictOn(changes, { role: `expect: { taint: ${rule} }` })).toBe(verdict);
  });
});

describe('the default account', () => {
  const [, NUMBER] = /-(\d+)\./.exec(cluster(A).controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint);
  const ADDRESS = `${NUMBER}-compute@developer.gserviceaccount.com`;
  const FOREIGN = '999-compute@developer.gserviceaccount.com';

  test.each([
    ['{ not: default }', ADDRESS, 'fail'],
    [ADDRESS, 'default', 'pass'],
    [ADDRESS, FOREIGN, 'fail'],
    [FOREIGN, 'default', 'fail'],
    ['default', ADDRESS, 'pass'],
    ['default', FOREIGN, 'fail'],
    ['{ matches: default }', FOREIGN, 'fail'],
    ['{ not: default }', FOREIGN, 'fail'],
    ['{ not: { matches: "*-compute@*" } }', 'default', 'fail'],
    ['{ not: default }', '1-compute@acme.iam.gserviceaccount.com', 'pass'],
  ])('expect %s of %s: %s', async (rule, serviceAccount, verdict) => {
    expect(await verdictOn(config({ serviceAccount }), { role: `expect: { service_account: ${rule} }` })).toBe(verdict);
  });

  test('is the same between peers', async () => {
    expect(await between(config({ serviceAccount: 'default' }), config({ serviceAccount: ADDRESS }))).toEqual([]);
  });

  test.each(['default', ADDRESS])("of another project differs from a peer's %s", async (serviceAccount) => {
    expect(await between(config({ serviceAccount }), config({ serviceAccount: FOREIGN }))).toEqual([
      'divergence b/main service_account (peers)',
    ]);
  });
});

describe('maintenance windows', () => {
  const policy = (window) => ({ maintenancePolicy: { window: { dailyMaintenanceWindow: undefined, ...window } } });
  const recurring = (start, hours, recurrence = 'FREQ=WEEKLY;BYDAY=SA,SU') => {
    const [startTime, endTime] = [0, hours].map((later) =>
      new Date(Date.parse(`${start}:00Z`) + later * 3_600_000).toISOString(),
    );
    return policy({ recurringWindow: { window: { startTime, endTime }, recurrence } });
  };
  const WEEKENDS = recurring('2026-01-03T02:00', 8);
  const SATURDAYS = recurring('2026-01-03T02:00', 8, 'FREQ=WEEKLY');
  const FORTNIGHTLY = 'FREQ=WEEKLY;INTERVAL=2;BYDAY=SA';
  const thirdForm = { windowStartTime: { hours: 2 }, windowDuration: '28800s', recurrence: 'FREQ=WEEKLY;BYDAY=SU,SA' };

  test.each([
    ['another first date', WEEKENDS, recurring('2026-09-06T02:00', 8), []],
    ['the rule in another order', WEEKENDS, recurring('2026-01-03T02:00', 8, 'BYDAY=SU,SA;FREQ=WEEKLY'), []],
    ['the third form', WEEKENDS, policy({ recurringMaintenanceWindow: thirdForm }), []],
    ['a daily window as a recurring one', {}, recurring('2026-01-03T02:00', 4, 'FREQ=DAILY'), []],
    ['another hour', WEEKENDS, recurring('2026-09-05T03:00', 8), ['end_time', 'start_time']],
    ['a day longer', WEEKENDS, recurring('2026-09-05T02:00', 32), ['end_time', 'start_time']],
    ['other days', WEEKENDS, recurring('2026-09-05T02:00', 8, 'FREQ=WEEKLY;BYDAY=SA'), ['recurrence']],
    [
      'the same fortnight',
      recurring('2026-01-03T02:00', 8, FORTNIGHTLY),
      recurring('2026-01-17T02:00', 8, FORTNIGHTLY),
      [],
    ],
    [
      'the other fortnight',
      recurring('2026-01-03T02:00', 8, FORTNIGHTLY),
      recurring('2026-01-10T02:00', 8, FORTNIGHTLY),
      ['end_time', 'start_time'],
    ],
    [
      'a weekday that the date gives',
      recurring('2026-01-03T02:00', 8, 'FREQ=WEEKLY'),
      recurring('2026-01-05T02:00', 8, 'FREQ=WEEKLY'),
      ['end_time', 'start_time'],
    ],
    ['that weekday by name', SATURDAYS, recurring('2026-01-05T02:00', 8, 'FREQ=WEEKLY;BYDAY=SA'), []],
    ['another by name', SATURDAYS, recurring('2026-01-03T02:00', 8, 'FREQ=WEEKLY;BYDAY=MO'), ['recurrence']],
    [
      'the day of the month by name',
      recurring('2026-01-03T02:00', 8, 'FREQ=MONTHLY'),
      recurring('2026-01-05T02:00', 8, 'FREQ=MONTHLY;BYMONTHDAY=3'),
      [],
    ],
    [
      'that weekday by name, in the other fortnight',
      recurring('2026-01-03T02:00', 8, 'FREQ=WEEKLY;INTERVAL=2'),
      recurring('2026-01-10T02:00', 8, FORTNIGHTLY),
      ['end_time', 'start_time'],
    ],
    ['none', WEEKENDS, policy({}), ['end_time', 'recurrence', 'start_time']],
  ])('%s', async (_case, a, b, parts) => {
    expect(await between(a, b)).toEqual(
      parts.map((part) => `divergence b maintenance_policy.recurring_window.${part} (peers)`),
    );
  });

  test.each([
    [recurring('2026-09-05T02:00', 8), 'pass'],
    [recurring('2026-09-05T03:00', 7), 'fail'],
    [recurring('2026-09-05T02:00', 32), 'fail'],
    [policy({}), 'fail'],
  ])('the matrix may give another first date than %j: %s', async (changes, verdict) => {
    const window = '{ start_time: "2026-01-03T02:00:00Z", end_time: "2026-01-03T10:00:00Z" }';
    expect(await verdictOn(changes, { group: `expect: { maintenance_policy.recurring_window: ${window} }` })).toBe(
      verdict,
    );
  });

  test.each([
    [SATURDAYS, '{ recurrence: "FREQ=WEEKLY;BYDAY=SA" }', 'pass'],
    [SATURDAYS, '{ recurrence: "FREQ=WEEKLY;BYDAY=MO" }', 'fail'],
    [
      recurring('2026-01-03T02:00', 8, 'FREQ=WEEKLY;BYDAY=SA'),
      '{ start_time: "2026-01-05T02:00:00Z", recurrence: FREQ=WEEKLY }',
      'fail',
    ],
  ])('the weekday of %j against %s: %s', async (changes, window, verdict) => {
    const group = `expect: { maintenance_policy.recurring_window: ${window} }`;
    expect(await verdictOn(changes, { group })).toBe(verdict);
  });
});

describe('generated suffixes', () => {
  const SPOT = { config: { spot: true } };
  const pools = (named) => ({ pools: named });

  test.each([
    ['a GPU model is none', { 'gpu-a100': {} }, { 'gpu-b200': {} }, ['b pools']],
    [
      'a counter may have letters',
      { 'web-20261224185905793700000009': {} },
      { 'web-2026122418590579370000000a': {} },
      [],
    ],
    ['two pools are not one', { 'web-2024': {}, 'web-2025': {} }, { 'web-2024': {} }, ['b pools']],
    ['two pair by their settings', { 'web-1111': {}, 'web-2222': SPOT }, { 'web-3333': SPOT, 'web-4444': {} }, []],
    [
      'each has its own counterpart',
      { 'web-1111': {}, 'web-2222': SPOT },
      { 'web-3333': {}, 'web-4444': {} },
      ['b/web-4444 spot'],
    ],
    [
      'a full name comes first',
      { 'web-2024': {}, 'web-2025': SPOT },
      { 'web-2024': SPOT, 'web-2025': {} },
      ['b/web-2024 spot', 'b/web-2025 spot'],
    ],
  ])('%s', async (_case, a, b, found) => {
    expect(await between(pools(a), pools(b))).toEqual(found.map((each) => `divergence ${each} (peers)`));
  });

  test('an unmanaged namesake is reported once', async () => {
    const applied = [cluster(A, pools({ 'web-1111': {} })), cluster(B, pools({ 'web-2222': {} }))];
    const live = [applied[0], cluster(B, pools({ 'web-2222': {}, 'web-3333': {} }))];
    const matrix = `groups: { g: { clusters: [${A}, ${B}], reference: ${A}, same: all } }`;
    expect(await gistOf({ live, states: stateOf(applied), matrix })).toEqual(['unmanaged b/web-3333']);
  });

  test('drift in a pool named after its GPU keeps the id that the first release gave it', async () => {
    const idIn = async (name) => {
      const states = stateOf(cluster(A, pools({ [name]: {} })));
      return (await reportOf({ live: [cluster(A, pools({ [name]: SPOT }))], states })).findings[0].id;
    };
    expect(await idIn('gpu-a100')).toBe(await idIn('gpu'));
  });
});

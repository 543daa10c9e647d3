// Each way in which two maintenance windows count as equal, beside the differences that it must not hide.
import { describe, expect, test } from 'vitest';
import { waiverFor } from '../../shared/waivers/writing.ts';
import { gistOf, reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { A, B, between, verdictOn } from '../support/pairs.ts';

const PATH = 'maintenance_policy.recurring_window';
const [SATURDAYS, WEEKENDS] = ['FREQ=WEEKLY;BYDAY=SA', 'FREQ=WEEKLY;BYDAY=SA,SU'];

const policy = (window) => ({ maintenancePolicy: { window: { dailyMaintenanceWindow: undefined, ...window } } });
const times = (date, hours) =>
  [0, hours].map((later) => new Date(Date.parse(`2026-${date}T02:00:00Z`) + later * 3_600_000).toISOString());
const recurring = (date, hours, recurrence) => {
  const [startTime, endTime] = times(date, hours);
  return policy({ recurringWindow: { window: { startTime, endTime }, recurrence } });
};
const block = (hours, recurrence) =>
  policy({
    recurringMaintenanceWindow: { windowStartTime: { hours: 2 }, windowDuration: `${hours * 3600}s`, recurrence },
  });
const daily = (startTime = '02:00') => policy({ dailyMaintenanceWindow: { startTime } });
const NONE = policy({});
const partsOf = (findings) => findings.map((line) => /window\.(\w+)/.exec(line)[1]);

// 3 January 2026 is a Saturday.
describe('between peers', () => {
  test('the same end does not hide another length', async () => {
    const [long, short] = [recurring('01-03', 36, SATURDAYS), recurring('01-04', 12, SATURDAYS)];
    expect(partsOf(await between(long, short))).toEqual(['start_time']);
    const live = [cluster(A, long), cluster(B, short), cluster('acme/us-east4/c', recurring('01-10', 36, SATURDAYS))];
    const matrix = `groups: { g: { clusters: [${A}, ${B}, acme/us-east4/c], same: [maintenance] } }`;
    expect(await gistOf({ live, matrix })).not.toEqual([]);
  });

  test.each([
    ['FREQ=MONTHLY;BYDAY=1SA', 'FREQ=MONTHLY;BYSETPOS=1;BYDAY=SA', true],
    ['FREQ=MONTHLY;BYDAY=1SA,-1SA', 'FREQ=MONTHLY;BYSETPOS=1,-1;BYDAY=SA', true],
    ['FREQ=MONTHLY;BYDAY=1SA', 'FREQ=MONTHLY;BYSETPOS=2;BYDAY=SA', false],
    ['FREQ=MONTHLY;BYDAY=1SA,1SU', 'FREQ=MONTHLY;BYSETPOS=1;BYDAY=SA,SU', false],
    ['FREQ=MONTHLY;BYDAY=1SA;BYMONTHDAY=7,8', 'FREQ=MONTHLY;BYSETPOS=1;BYDAY=SA;BYMONTHDAY=7,8', false],
    ['FREQ=MONTHLY;BYDAY=1SA', 'FREQ=MONTHLY;BYDAY=+1SA', true],
    ['FREQ=MONTHLY;BYDAY=-1SA', 'FREQ=MONTHLY;BYDAY=+1SA', false],
    [WEEKENDS, 'FREQ=DAILY;BYDAY=SA,SU', true],
    [SATURDAYS, 'FREQ=DAILY;BYDAY=SA,SU', false],
    [`${WEEKENDS};INTERVAL=2`, 'FREQ=DAILY;BYDAY=SA,SU;INTERVAL=2', false],
    [`${WEEKENDS};BYSETPOS=1`, 'FREQ=DAILY;BYDAY=SA,SU;BYSETPOS=1', false],
    [WEEKENDS, `${WEEKENDS};WKST=SU`, true],
    [`${WEEKENDS};INTERVAL=2`, `${WEEKENDS};INTERVAL=2;WKST=MO`, true],
    [`${WEEKENDS};INTERVAL=2`, `${WEEKENDS};INTERVAL=2;WKST=SU`, false],
    [`${WEEKENDS};BYSETPOS=1`, `${WEEKENDS};BYSETPOS=1;WKST=SU`, false],
  ])('%s equals %s: %s', async (a, b, isEqual) => {
    const found = partsOf(await between(recurring('01-03', 12, a), recurring('01-03', 12, b)));
    expect(isEqual ? found : found.filter((part) => part === 'recurrence')).toEqual(isEqual ? [] : ['recurrence']);
  });

  test.each([
    [`${SATURDAYS};WKST=MO`, '01-10', []],
    [`${WEEKENDS};INTERVAL=2;WKST=SU`, '01-04', ['end_time', 'start_time']],
    ['FREQ=MONTHLY;INTERVAL=3;BYDAY=1SA', '04-04', []],
    ['FREQ=MONTHLY;INTERVAL=3;BYDAY=1SA', '02-07', ['end_time', 'start_time']],
    ['FREQ=MONTHLY;INTERVAL=3', '04-03', []],
    ['FREQ=MONTHLY;INTERVAL=3', '04-04', ['end_time', 'start_time']],
  ])('%s from 01-03 and from %s', async (rule, date, parts) => {
    expect(partsOf(await between(recurring('01-03', 12, rule), recurring(date, 12, rule)))).toEqual(parts);
  });

  test.each([
    ['01-04', 'FREQ=WEEKLY', ['start_time']],
    ['01-10', 'FREQ=WEEKLY', []],
    ['01-04', SATURDAYS, []],
  ])('the rule alone, weekly from a Saturday and from %s with %s', async (date, rule, parts) => {
    const [a, b] = [recurring('01-03', 12, 'FREQ=WEEKLY'), recurring(date, 8, rule)];
    expect(partsOf(await between(a, b, `same: [${PATH}.recurrence]`))).toEqual(parts);
  });
});

describe('against the matrix', () => {
  const ALL = ['end_time', 'recurrence', 'start_time'];

  test.each([
    ['another first day', ['01-03', 12, WEEKENDS], recurring('01-04', 12, WEEKENDS), []],
    ['another first month', ['01-03', 12, 'FREQ=MONTHLY'], recurring('02-03', 12, 'FREQ=MONTHLY'), []],
    ['the weekday by name', ['01-03', 12, 'FREQ=WEEKLY'], recurring('01-05', 12, SATURDAYS), []],
    ['another weekday', ['01-03', 12, 'FREQ=WEEKLY'], recurring('01-04', 12, 'FREQ=WEEKLY'), ['start_time']],
    ['shorter, with the same end', ['01-03', 36, SATURDAYS], recurring('01-04', 12, SATURDAYS), ['start_time']],
    ['shorter, ending a week later', ['01-03', 36, SATURDAYS], recurring('01-11', 12, SATURDAYS), ['end_time']],
    ['a day longer', ['01-03', 4, 'FREQ=DAILY'], recurring('01-03', 28, 'FREQ=DAILY'), ['end_time']],
    ['the daily form', ['01-03', 4, 'FREQ=DAILY'], daily(), []],
    ['the daily form, at another hour', ['01-03', 4, 'FREQ=DAILY'], daily('03:00'), ALL],
    ['the daily form, shorter', ['01-03', 5, 'FREQ=DAILY'], daily(), ALL],
    ['the daily form, on more days', ['01-03', 4, WEEKENDS], daily(), ALL],
    ['the third form', ['01-03', 12, WEEKENDS], block(12, WEEKENDS), []],
    ['the third form, with no date to give a weekday', ['01-01', 12, 'FREQ=WEEKLY'], block(12, 'FREQ=WEEKLY'), ALL],
    ['no window', ['01-03', 4, 'FREQ=DAILY'], NONE, ALL],
  ])('%s', async (_case, [date, hours, rule], changes, parts) => {
    const [start, end] = times(date, hours);
    const window = `{ start_time: "${start}", end_time: "${end}", recurrence: "${rule}" }`;
    const matrix = `groups: { g: { clusters: [${A}], expect: { ${PATH}: ${window} } } }`;
    expect(partsOf(await gistOf({ live: [cluster(A, changes)], matrix }))).toEqual(parts);
  });

  const AT_TWO = 'maintenance_policy.daily_maintenance_window.start_time: "02:00"';
  test.each([
    [AT_TWO, 'pass', recurring('01-03', 4, 'FREQ=DAILY')],
    [AT_TWO, 'fail', recurring('01-03', 5, 'FREQ=DAILY')],
    [AT_TWO, 'fail', recurring('01-03', 4, WEEKENDS)],
    [AT_TWO, 'fail', NONE],
    [`${PATH}.recurrence: { not: FREQ=DAILY }`, 'fail', daily()],
    [`${PATH}.recurrence: { not: FREQ=DAILY }`, 'fail', block(12, 'FREQ=DAILY;INTERVAL=1')],
    [`${PATH}.recurrence: { not: FREQ=DAILY }`, 'pass', block(12, WEEKENDS)],
    [`${PATH}.recurrence: { not: { matches: "*DAILY*" } }`, 'fail', daily()],
    [`${PATH}.recurrence: { matches: "*" }`, 'pass', daily()],
    [`${PATH}.recurrence: { matches: "*WEEKLY*" }`, 'fail', daily()],
    [`${PATH}: { start_time: "2026-01-03T03:00:00Z", recurrence: { not: FREQ=DAILY } }`, 'fail', daily()],
    [`${PATH}.recurrence: { equals: null }`, 'fail', recurring('01-03', 4, 'FREQ=DAILY')],
    [`${PATH}.end_time: "2026-01-03T07:00:00Z"`, 'fail', daily()],
  ])('%s: %s', async (rule, verdict, changes) => {
    expect(await verdictOn(changes, { group: `expect: { ${rule} }` })).toBe(verdict);
  });
});

test.each([`reference: ${A}, same: all`, 'same: all'])(
  'with %s, the suggested waivers for a window in another form hold for that window only',
  async (rules) => {
    const open = async (changes, waivers = []) => {
      const matrix = `groups: { g: { clusters: [${A}, ${B}], ${rules} } }\nwaivers: ${JSON.stringify(waivers)}`;
      const { findings } = await reportOf({ live: [cluster(A, daily()), cluster(B, changes)], matrix });
      return findings.filter(({ kind }) => kind === 'divergence');
    };
    const waivers = (await open(block(12, SATURDAYS))).map((finding) => ({ ...waiverFor([finding]), reason: 'Meant' }));
    expect(await open(block(12, SATURDAYS), waivers)).toEqual([]);
    expect(await open(block(8, SATURDAYS), waivers)).toHaveLength(1);
    expect(await open(daily('03:00'), waivers)).toHaveLength(1);
  },
);

test.each([
  ['01-03', ['end_time']],
  ['06-06', ['end_time', 'start_time']],
])("a fix copies the reference's end only beside its start: first dated %s", async (date, parts) => {
  const live = [cluster(A, recurring('01-03', 4, SATURDAYS)), cluster(B, recurring(date, 8, SATURDAYS))];
  const { findings } = await reportOf({ live, matrix: `groups: { g: { select: {}, reference: ${A}, same: all } }` });
  expect(findings.map(({ attribute, fix }) => [attribute, fix.terraform])).toEqual(
    parts.map((part) => [`${PATH}.${part}`, expect.stringContaining('2026-01-03T0')]),
  );
  expect(findings.filter(({ caused_by }) => !caused_by)).toHaveLength(1);
});

test.each([
  [12, SATURDAYS, []],
  [12, WEEKENDS, ['recurrence']],
])('regions may keep their own hours, and no more: %i hours, %s', async (hours, rule, parts) => {
  const rules = `same: all, except: [${PATH}.start_time, ${PATH}.end_time]`;
  expect(partsOf(await between(recurring('01-03', 4, SATURDAYS), recurring('01-10', hours, rule), rules))).toEqual(
    parts,
  );
});

describe('exclusions are compared by what they still block', () => {
  const held = (...periods) => ({
    maintenancePolicy: {
      window: {
        maintenanceExclusions: Object.fromEntries(
          periods.map(([start, end, scope = 'NO_MINOR_UPGRADES']) => [
            `from-${start}`,
            { startTime: `${start}T00:00:00Z`, endTime: `${end}T00:00:00Z`, maintenanceExclusionOptions: { scope } },
          ]),
        ),
      },
    },
  });

  test.each([
    ['begun on another day', true, [['2026-10-14', '2027-04-11']]],
    [
      'in two parts',
      true,
      [
        ['2026-09-01', '2027-02-01'],
        ['2027-02-01', '2027-04-11'],
      ],
    ],
    [
      'beside one that is over',
      true,
      [
        ['2026-09-01', '2027-04-11'],
        ['2025-01-01', '2025-02-01', 'NO_UPGRADES'],
      ],
    ],
    [
      'with a gap',
      false,
      [
        ['2026-09-01', '2027-02-01'],
        ['2027-02-02', '2027-04-11'],
      ],
    ],
    ['yet to begin', false, [['2027-02-01', '2027-04-11']]],
    ['ending sooner', false, [['2026-09-01', '2027-04-10']]],
    ['blocking more', false, [['2026-09-01', '2027-04-11', 'NO_UPGRADES']]],
  ])('%s: %s', async (_case, isEqual, periods) => {
    expect(await between(held(['2026-09-01', '2027-04-11']), held(...periods))).toHaveLength(Number(!isEqual));
  });
});

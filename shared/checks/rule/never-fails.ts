// Rules that can never fail, whatever the fleet. They show in the matrix alone, so `validate` lists them too.
import { findAttributes, shortName } from '../../attributes/catalogue.ts';
import { textsOf } from '../../attributes/spellings.ts';
import type { Attribute } from '../../attributes/types.ts';
import type { Draft } from '../../audit/result.ts';
import { listed } from '../../base/text.ts';
import { ALWAYS_SET } from '../../gke/known-values.ts';
import type { Matrix, Rules } from '../../matrix/schema.ts';
import { attributesInSet, SETS } from '../../matrix/sets.ts';
import type { Expectation, Operand, Test } from '../../matrix/types.ts';
import { isExcepted } from '../../parity/peers.ts';
import { forbiddenGlobsIn, impossibleValuesIn } from './impossible-values.ts';

/** One set of rules as it is written in the matrix. The baseline's have no group. */
interface Section {
  group?: string;
  role?: string;
  rules: Rules;
  /** The group's exceptions, which hold for its roles too. */
  inherited?: Attribute[];
}

/** Whether some live cluster or pool has this value, which proves it real. */
export type IsSeen = (attribute: Attribute, value: string) => boolean;

function writtenRules({ groups = {}, baseline = {} }: Matrix): Section[] {
  const ofBaseline = [baseline, ...Object.values(baseline.overrides ?? {})].flatMap((rules) => [
    rules,
    rules.pools ?? {},
  ]);
  const ofGroups = Object.entries(groups).flatMap(([group, declared]) =>
    [declared, ...Object.values(declared.overrides ?? {})].flatMap((rules): Section[] => [
      { group, rules },
      ...Object.entries(rules.pools ?? {}).flatMap(([role, ofRole]) =>
        [ofRole, ...Object.values((ofRole as { overrides?: Record<string, Rules> }).overrides ?? {})].map((each) => ({
          group,
          role,
          rules: each,
          inherited: declared.except,
        })),
      ),
    ]),
  );
  return [...ofBaseline.map((rules) => ({ rules })), ...ofGroups];
}

function isEmpty(operand: Operand): boolean {
  return typeof operand === 'object' && Object.keys(operand).length === 0;
}

function coversBoth(operands: Operand[]): boolean {
  return operands.includes(true) && operands.includes(false);
}

function numberIn(tests: Test[], operator: 'min' | 'max'): number | undefined {
  const test = tests.find((each) => each.operator === operator);
  return test && 'operand' in test && typeof test.operand === 'number' ? test.operand : undefined;
}

/** Where an attribute can be left without a value, `matches: "*"` asks that it has one. */
function alwaysHasValue(attribute: Attribute): boolean {
  if (attribute.entry || attribute.type === 'list' || attribute.type === 'scopes') return false;
  return ALWAYS_SET.includes(attribute.path) || textsOf(attribute, undefined).some(Boolean);
}

/** Why every value passes this test, if that is so. */
function whyAlwaysTrue(attribute: Attribute, test: Test): string | undefined {
  switch (test.operator) {
    case 'matches':
      return /^\*+$/.test(test.glob) && alwaysHasValue(attribute)
        ? 'it always has a value, and the glob matches any'
        : undefined;
    case 'min':
      return test.operand === 0 || test.operand === '0s' ? 'every value is at least 0' : undefined;
    case 'includes':
      return isEmpty(test.operand) ? '`includes` asks for nothing' : undefined;
    case 'one_of':
      return coversBoth(test.operands) ? 'it allows both true and false' : undefined;
    case 'not':
      return (numberIn(test.tests, 'min') ?? 0) > (numberIn(test.tests, 'max') ?? Infinity)
        ? 'it forbids a range whose `min` is above its `max`'
        : undefined;
    default:
      return undefined;
  }
}

function ofExpectation({ attribute, tests }: Expectation, isSeen: IsSeen): Draft<'rule'>[] {
  const name = shortName(attribute.path);
  const impossible = (tests ?? [])
    .flatMap((test) => impossibleValuesIn(attribute, test))
    .filter(({ written }) => !isSeen(attribute, written))
    .map(
      ({ written, nearest, isForbidden }): Draft<'rule'> => ({
        // To ask for such a value hides nothing, since every cluster then fails that test.
        severity: isForbidden ? 'warning' : 'info',
        problem: isForbidden ? 'can never fail' : 'asks for an impossible value',
        attribute: attribute.path,
        subject: written,
        declared: written,
        message: `${name} can never be ${written}${isForbidden ? ', so forbidding it checks nothing' : ''}. The nearest real value is ${nearest}.`,
        advice: 'Correct the value. If GKE has added it lately, waive this finding.',
      }),
    );
  const globs = (tests ?? [])
    .flatMap((test) => forbiddenGlobsIn(attribute, test))
    .map(
      (written): Draft<'rule'> => ({
        problem: 'can never fail',
        attribute: attribute.path,
        subject: written,
        declared: written,
        message: `${name} can never hold ${written}, so forbidding it checks nothing. Only \`matches\` takes a glob.`,
        advice: 'Write `{ not: { matches: GLOB } }`. For a map, put that rule on the key, as in `labels.KEY`.',
      }),
    );
  const reasons = (tests ?? []).map((test) => whyAlwaysTrue(attribute, test));
  if (!reasons[0] || reasons.includes(undefined)) return [...impossible, ...globs];
  const message = `The rule on ${name} can never fail: ${reasons[0]}.`;
  return [
    {
      problem: 'can never fail',
      attribute: attribute.path,
      subject: 'expect',
      message,
      advice: 'Tighten it, or delete it.',
    },
  ];
}

/** The sets and blocks that a name in `same` could have stood for. */
function wholesAround({ level, path }: Attribute): Attribute[][] {
  const blocks = [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index));
  return [
    ...Object.keys(SETS).map(
      (set) => attributesInSet(set, ['cluster', 'pool'])?.filter((each) => each.betweenPeers) ?? [],
    ),
    ...[...blocks, path].map((block) => findAttributes(level, block)),
  ];
}

/** To name a set or a block and except a part of it is fine. To except all that a name stands for is not. */
function namedAndExcepted(same: Attribute[], except: Attribute[]): Attribute[] {
  const levels = new Set(same.map(({ level }) => level));
  const isPartOfLargerName = (attribute: Attribute): boolean =>
    wholesAround(attribute)
      .map((whole) => whole.filter(({ level }) => levels.has(level)))
      .some(
        (whole) =>
          whole.includes(attribute) &&
          whole.every((each) => same.includes(each)) &&
          whole.some((each) => !isExcepted(each, except)),
      );
  return same.filter((attribute) => isExcepted(attribute, except) && !isPartOfLargerName(attribute));
}

function ofSame({ rules: { same, except = [], lines }, inherited = [] }: Section): Draft<'rule'>[] {
  const names = Array.isArray(same) ? namedAndExcepted(same, [...inherited, ...except]).map(({ path }) => path) : [];
  if (names.length === 0) return [];
  return [
    {
      problem: 'can never fail',
      subject: 'except',
      declared: names,
      rules: [lines?.same, lines?.except],
      message: `\`same\` names ${listed(names.map(shortName), 5)}, and \`except\` takes ${names.length > 1 ? 'them' : 'it'} out again, so a difference there is never reported.`,
      advice: 'Take it out of one of the two lists. To let one cluster differ, put the `except` in an override.',
    },
  ];
}

export function rulesThatNeverFail(matrix: Matrix, isSeen: IsSeen = () => false): Draft<'rule'>[] {
  return writtenRules(matrix).flatMap((written) =>
    [
      ...(written.rules.expect ?? []).flatMap((each) =>
        ofExpectation(each, isSeen).map((draft) => ({ ...draft, rules: [each.rule] })),
      ),
      ...ofSame(written),
    ].map((draft): Draft<'rule'> => ({ severity: 'warning', ...draft, group: written.group, role: written.role })),
  );
}

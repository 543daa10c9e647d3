// Judges a number that is known only as a range, and says so where the range does not settle it.
import { rangeOf, shortName } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import type { Attribute } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import { type Range, rangeText } from '../base/quantities.ts';
import type { Test } from '../matrix/types.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { Place } from '../model/fleet.ts';
import { holds, type Target } from './operators.ts';

function numbersIn(test: Test): number[] {
  if (test.operator === 'not') return test.tests.flatMap(numbersIn);
  const operands = test.operator === 'one_of' ? test.operands : ['operand' in test ? test.operand : undefined];
  return operands.filter((operand) => typeof operand === 'number');
}

/** Whether the tests hold for some values in the range and fail for others. */
export function dependsOnRange(target: Target, tests: Test[], { low, high }: Range): boolean {
  const named = tests.flatMap(numbersIn);
  // Two estimates err in the same way, so the reference's is compared end with end.
  const ofReference = target.referencePlace && rangeOf(target.referencePlace, target.attribute);
  if (named.length === 0 && !target.referencePlace) return false;
  const inside = named.filter((amount) => low < amount && amount < high);
  const verdicts = [low, ...inside, high].map((value) => {
    const reference = ofReference?.[value === high ? 'high' : 'low'] ?? target.reference;
    return tests.every((test) => holds({ ...target, reference }, test, value));
  });
  return new Set(verdicts).size > 1;
}

export function tooCloseToTell({ pool }: Place, attribute: Attribute, range: Range, asked: string): Cause {
  const amounts = rangeText(range, (amount) => valueText(shown(attribute, amount)));
  return {
    code: 'cannot-evaluate',
    reason: `${shortName(attribute.path)} of ${pool?.name} is somewhere from ${amounts}, and ${asked} falls in that range.`,
    advice: attribute.derived
      ? '`kubectl describe node` shows the true figure. Leave a margin, so that the rule holds over the whole range.'
      : 'Set it on the pool, or allow the whole range.',
  };
}

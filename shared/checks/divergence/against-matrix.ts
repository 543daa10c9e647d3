// The rule `expect`: a value that the matrix declares.
import { rangeOf, read, shortName } from '../../attributes/catalogue.ts';
import type { Facts } from '../../audit/check.ts';
import { combined, type Compared } from '../../audit/difference.ts';
import { at, pass, unknown } from '../../audit/result.ts';
import type { Cause } from '../../model/blind-spot.ts';
import { UNKNOWN, type Value } from '../../model/fleet.ts';
import { dependsOnRange, tooCloseToTell } from '../../parity/estimated.ts';
import type { AppliedExpectation } from '../../parity/expectations.ts';
import { ruleName } from '../../parity/members.ts';
import { declared, holds, matchesHidden, usesReference } from '../../parity/operators.ts';
import { duringRollout } from '../../parity/rollout-values.ts';
import { isUnknown, whyUnknown } from '../../parity/unknowns.ts';

const NO_POOL_IN_REFERENCE: Cause = {
  code: 'cannot-evaluate',
  reason: 'It compares with the reference, which has no pool in this role.',
  advice: 'Expect a value in its place, or choose another reference.',
};

const HIDDEN: Cause = {
  code: 'cannot-evaluate',
  reason: 'Terraform marks the value as sensitive, so it is hidden, and `matches` cannot be tried on it.',
  advice: 'Compare it with `equals`, `includes` or `same`, or wrap it in `nonsensitive()` in the code.',
};

const TIED_REFERENCES: Cause = {
  code: 'cannot-evaluate',
  reason: 'The references differ with no majority, and it passes against only some of them.',
  advice: 'Make the references match, or name one cluster as the reference.',
};

/** During a rollout, a place with the old value meets an `expect` of the new one, and the other way round. */
function holdsOnOtherSide(
  facts: Facts,
  { place, attribute, tests, references = [place] }: AppliedExpectation,
): boolean {
  return (['to', 'from'] as const).some((side) => {
    const moved = duringRollout(facts, place, attribute, side);
    if (!moved || moved.value === UNKNOWN) return false;
    const { value } = moved;
    return references.some((standard) => {
      const reference = (duringRollout(facts, standard, attribute, side) ?? { value: read(standard, attribute) }).value;
      return reference !== UNKNOWN && tests?.every((test) => holds({ attribute, reference, place }, test, value));
    });
  });
}

function compareOne(facts: Facts, expectation: AppliedExpectation): Compared {
  const { origin, place, attribute, tests, references } = expectation;
  const question = { against: 'matrix', ...at(place), attribute: attribute.path } as const;
  const source = ruleName(origin, shortName(attribute.path));
  const standards = tests?.some(usesReference) ? references : [place];
  const unread = [place, ...(standards ?? [])].find((each) => isUnknown(facts, each, attribute));
  const cause = unread ? whyUnknown(facts, unread, attribute) : standards?.length === 0 && NO_POOL_IN_REFERENCE;
  if (cause || !standards || !tests) {
    return {
      results: [unknown(question, cause ? { source, group: origin.group, cause } : undefined)],
      differences: [],
    };
  }
  if (holdsOnOtherSide(facts, expectation)) return { results: [pass(question)], differences: [] };
  const value = read(place, attribute) as Value | undefined;
  if (tests.some((test) => matchesHidden(test, value)))
    return { results: [unknown(question, { source, group: origin.group, cause: HIDDEN })], differences: [] };
  const targets = standards.map((standard) => ({
    attribute,
    reference: read(standard, attribute) as Value | undefined,
    place,
    beside: expectation.beside,
    referencePlace: tests.some(usesReference) ? standard : undefined,
  }));
  const range = rangeOf(place, attribute);
  if (range && targets.some((each) => dependsOnRange(each, tests, range))) {
    const tooClose = tooCloseToTell(place, attribute, range, 'what the matrix expects');
    return { results: [unknown(question, { source, group: origin.group, cause: tooClose })], differences: [] };
  }
  const met = targets.filter((each) => tests.every((test) => holds(each, test, value)));
  if (expectation.isTie && met.length > 0 && met.length < targets.length) {
    const obstacle = { source, group: origin.group, cause: TIED_REFERENCES, isSkipped: true } as const;
    return { results: [unknown(question, obstacle)], differences: [] };
  }
  const [target] = targets;
  if (!target || met.length > 0) return { results: [pass(question)], differences: [] };
  const matrix = { declared: declared(target, tests, value) };
  return { results: [], differences: [{ place, attribute, origins: [origin], matrix }] };
}

export function compareWithMatrix(facts: Facts): Compared {
  return combined(facts.expectations.map((expectation) => compareOne(facts, expectation)));
}

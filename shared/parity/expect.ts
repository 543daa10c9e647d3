// The rule `expect`: whether a cluster or a pool has a value that the matrix declares.
import { rangeOf, read } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { subjectsOf } from '../matrix/subjects.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { Shown } from '../model/finding.ts';
import { type Resource, resourceOf, UNKNOWN, type Value } from '../model/fleet.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { dependsOnRange, tooCloseToTell } from './estimated.ts';
import type { AppliedExpectation } from './expectations.ts';
import { declared, holds, matchesHidden, type Target, usesReference } from './operators.ts';
import { duringRollout } from './rollout-values.ts';
import type { Rollouts } from './rollouts.ts';
import { isUnknown, whyUnknown } from './unknowns.ts';

export type Verdict =
  | { is: 'met' }
  | { is: 'broken'; declared: Shown }
  | { is: 'unknown'; cause: Cause; isSkipped?: true }
  /** The reference, or its pool in the role, is missing or unread. */
  | { is: 'without reference' };

export type JudgedExpectation = AppliedExpectation & { verdict: Verdict };

const MET: Verdict = { is: 'met' };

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
  reason: 'It has no one pool of a reference to compare with, and passes against only some of those that it could be.',
  advice: 'Make the references match, name one cluster as the reference, or expect a value.',
};

/** During a rollout, a place with the old value meets an `expect` of the new one, and the other way round. */
function holdsOnOtherSide(
  facts: Rollouts,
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

export function verdictOn(facts: FleetFacts & Rollouts, expectation: AppliedExpectation): Verdict {
  const { place, attribute, references, beside, isTie } = expectation;
  const tests = expectation.tests ?? [];
  const standards = tests.some(usesReference) ? references : [place];
  const unread = [place, ...(standards ?? [])].find((each) => isUnknown(facts, each, attribute));
  if (unread) return { is: 'unknown', cause: whyUnknown(facts, unread, attribute) };
  if (!standards) return { is: 'without reference' };
  if (standards.length === 0) return { is: 'unknown', cause: NO_POOL_IN_REFERENCE };
  if (holdsOnOtherSide(facts, expectation)) return MET;
  const value = read(place, attribute) as Value | undefined;
  if (tests.some((test) => matchesHidden(test, value))) return { is: 'unknown', cause: HIDDEN };
  const targets = standards.map((standard) => ({
    attribute,
    reference: read(standard, attribute) as Value | undefined,
    place,
    beside,
    referencePlace: tests.some(usesReference) ? standard : undefined,
  }));
  const range = rangeOf(place, attribute);
  if (range && targets.some((each) => dependsOnRange(each, tests, range)))
    return { is: 'unknown', cause: tooCloseToTell(place, attribute, range, 'what the matrix expects') };
  const met = targets.filter((each) => tests.every((test) => holds(each, test, value)));
  if (met.length === 0) return { is: 'broken', declared: declared(targets[0] as Target, tests, value) };
  return isTie && met.length < targets.length ? { is: 'unknown', cause: TIED_REFERENCES, isSkipped: true } : MET;
}

/** What each cluster or pool breaks an `expect` in. Such a value must not become the standard for its peers. */
export function brokenIn(expectations: JudgedExpectation[]): Map<Resource, Attribute[]> {
  const broken = expectations.filter(({ verdict }) => verdict.is === 'broken');
  const byResource = groupedBy(broken, ({ place }) => resourceOf(place));
  return new Map([...byResource].map(([resource, own]) => [resource, own.flatMap(subjectsOf)]));
}

// What an `expect` speaks of, which is all that it may excuse or overrule.
import { findAttribute } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { isRecord } from '../base/json.ts';
import type { Expectation, Test } from './types.ts';

/** Undefined for a test of the whole map. */
function keysIn(tests: Test[]): string[] | undefined {
  const keys = tests.map((test) => {
    if (test.operator === 'not') return keysIn(test.tests);
    return test.operator === 'includes' && isRecord(test.operand) ? Object.keys(test.operand) : undefined;
  });
  return keys.every((each) => each !== undefined) ? keys.flat() : undefined;
}

/** The attribute or, where `includes` asks for some keys of a map, only those keys. */
export function subjectsOf({ attribute, tests }: Expectation): Attribute[] {
  const keys = attribute.type === 'map' && tests ? keysIn(tests) : undefined;
  return keys?.flatMap((key) => findAttribute(attribute.level, `${attribute.path}.${key}`) ?? []) ?? [attribute];
}

// Words the verdicts on the rule `expect`.
import { shortName } from '../../attributes/catalogue.ts';
import type { Facts } from '../../audit/check.ts';
import type { Compared } from '../../audit/difference.ts';
import { at, pass, skipped, unknown } from '../../audit/result.ts';
import type { Cause } from '../../model/blind-spot.ts';
import { ruleName } from '../../parity/members.ts';

function withoutReference(names: string): Cause {
  return {
    code: 'passed-over',
    reason: `The reference, or its pool in the role, is missing or unread, so these were not compared with it: ${names}.`,
    advice: 'Choose another reference until it is back.',
  };
}

export function compareWithMatrix({ expectations }: Facts): Compared {
  const { results, differences }: Compared = { results: [], differences: [] };
  for (const { origin, place, attribute, rule, verdict } of expectations) {
    const question = { against: 'matrix', ...at(place), attribute: attribute.path } as const;
    switch (verdict.is) {
      case 'met':
        results.push(pass(question));
        break;
      case 'broken':
        differences.push({ place, attribute, origins: [{ ...origin, rules: [rule] }], matrix: verdict });
        break;
      case 'unknown':
        results.push(
          unknown(question, { source: ruleName(origin, shortName(attribute.path)), group: origin.group, ...verdict }),
        );
        break;
      case 'without reference':
        results.push(unknown(question), skipped(place, 'peers with no reference', withoutReference));
        break;
      default:
        verdict satisfies never;
    }
  }
  return { results, differences };
}

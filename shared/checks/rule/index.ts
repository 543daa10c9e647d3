// A rule of the matrix that can never fail, or that had nothing to compare. Either would let "Clean" mean nothing.
import { read } from '../../attributes/catalogue.ts';
import type { Conclusions, Facts, MatrixCheck } from '../../audit/check.ts';
import { fail, pass, type Result, unknown } from '../../audit/result.ts';
import { matchesGlob } from '../../matrix/select.ts';
import type { Place } from '../../model/fleet.ts';
import { rulesThatComparedNothing } from './compared-nothing.ts';
import { type IsSeen, rulesThatNeverFail } from './never-fails.ts';

declare module '../../model/finding.ts' {
  interface FieldsByKind {
    rule: { problem: 'can never fail' | 'asks for an impossible value' | 'compared nothing' };
  }
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** GKE may know values that are newer than this release. */
function seenIn({ fleet: { snapshot } }: Facts): IsSeen {
  const { clusters, compute } = snapshot;
  return (attribute, written) => {
    const isMatch = (text: string): boolean =>
      attribute.type === 'list' && !written.includes('*') ? text === written : matchesGlob(written, text);
    const hasIt = (place: Place): boolean => textsIn(read(place, attribute)).some(isMatch);
    return clusters.some((cluster) =>
      attribute.level === 'cluster'
        ? hasIt({ cluster, compute })
        : cluster.pools.some((pool) => hasIt({ cluster, pool, compute })),
    );
  };
}

function review(facts: Facts, { blindSpots }: Conclusions): Result<'rule'>[] {
  const hasBlindSpots = blindSpots.length > 0;
  const drafts = [
    ...rulesThatNeverFail(facts.matrix, seenIn(facts)),
    ...rulesThatComparedNothing(facts, hasBlindSpots),
  ];
  return [
    ...drafts.map((draft) => fail<'rule'>({ ...draft, against: ['matrix'] })),
    pass({}),
    ...(hasBlindSpots ? [unknown({ only: ({ problem }) => problem === 'compared nothing' })] : []),
  ];
}

export const rule: MatrixCheck<'rule'> = {
  kind: 'rule',
  heading: ({ problem }) => `rule ${problem}`,
  severity: 'info',
  perRole: true,
  waivable: true,
  review,
};

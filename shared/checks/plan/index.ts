// What a plan does besides changing values, and what it leaves open until the apply.
import type { FleetCheck } from '../../audit/check.ts';
import { fail } from '../../audit/result.ts';
import { notesOn } from './notes.ts';
import { uncompared } from './uncompared.ts';
import { unknownUntilApplied } from './unknown-until-applied.ts';

declare module '../../model/finding.ts' {
  interface FieldsByKind {
    plan: {
      /** Set where the plan deletes or recreates nodes: how many there are, or null if that was not read. */
      nodes?: number | null;
    };
  }
}

export const plan: FleetCheck<'plan'> = {
  kind: 'plan',
  heading: ({ subject }) => `plan ${subject ?? 'undoes a change made by hand'}`,
  severity: 'info',
  run: (facts) =>
    facts.plan
      ? [
          ...notesOn(facts, facts.plan).map(fail<'plan'>),
          ...unknownUntilApplied(facts, facts.plan),
          ...uncompared(facts, facts.plan),
        ]
      : [],
};

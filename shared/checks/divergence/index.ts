// An attribute that differs from Terraform state, from the matrix or from peers. It is one finding, whichever of them it breaks.
import { shortName } from '../../attributes/catalogue.ts';
import type { Facts, FleetCheck } from '../../audit/check.ts';
import { combined } from '../../audit/difference.ts';
import { fail, pass, type Result } from '../../audit/result.ts';
import { counted } from '../../base/text.ts';
import { attributesIn } from '../../matrix/needs.ts';
import type { Value } from '../../model/fleet.ts';
import type { Membership } from '../../parity/members.ts';
import { compareWithMatrix } from './against-matrix.ts';
import { compareWithPeers } from './against-peers.ts';
import { compareWithState } from './against-state.ts';
import { draftsOf } from './finding.ts';

declare module '../../model/finding.ts' {
  interface FieldsByKind {
    divergence: {
      /** The sum behind a derived value. */
      detail?: string;
      /** For a map, the keys that differ. */
      keys?: string[];
      /** If `live` has hidden parts: the same value with a short digest for each, which a waiver can pin. For a tie between on and off: the blocks' settings. */
      live_digests?: Value;
      /** Against peers, the row of pools that it is in. */
      row?: string;
      /** For a tie, the value that a waiver pins in each cluster or pool. */
      values?: Record<string, Shown>;
      /** For a fixed pool's size, how it was measured. */
      through?: 'instance_groups' | 'initial_node_count';
    };
  }
}

/** A group with more clusters than its `count`. One with fewer has a `missing` finding. */
function checkCount({ name, group: { count, severity, lines }, members }: Membership): Result<'divergence'>[] {
  if (count === undefined) return [];
  const question = { group: name, attribute: 'count' };
  if (members.length <= count) return [pass(question)];
  return [
    fail({
      ...question,
      severity,
      rules: [lines?.count],
      against: ['matrix'],
      live: members.length,
      declared: count,
      message: `The group has ${counted(members.length, 'cluster')}, and the matrix declares ${count}.`,
      advice: 'Raise the count, or narrow the selector.',
    }),
  ];
}

function run(facts: Facts): Result<'divergence'>[] {
  const { results, differences } = combined([
    compareWithState(facts),
    compareWithMatrix(facts),
    compareWithPeers(facts),
  ]);
  return [...facts.groups.flatMap(checkCount), ...results, ...draftsOf(facts, differences).map(fail<'divergence'>)];
}

export const divergence: FleetCheck<'divergence'> = {
  kind: 'divergence',
  heading: ({ attribute }) => `${shortName(attribute ?? '')} differs`,
  severity: 'warning',
  datasets: (matrix) => attributesIn(matrix).flatMap(({ derived }) => derived?.needs ?? []),
  run,
};

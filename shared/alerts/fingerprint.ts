// Hashes that tell whether a finding has changed, and whether an incident's message needs an edit.
import type { Finding } from '../model/finding.ts';
import { byText, stableId } from '../model/ids.ts';
import { sidesOfTie } from '../model/ties.ts';
import type { Incident, Tracked } from '../store/ledger.ts';
import { asRollout } from './rollouts.ts';

/** The autoscaler moves a pool's size and its use of quota all day. That is no news, and not worth an edit. */
function isAlwaysMoving({ kind, attribute }: Finding): boolean {
  return attribute === 'nodes_total' || attribute === 'reachable_nodes' || kind === 'headroom';
}

/** A finding has changed when this hash has. What its peers or its state hold is no part of it. */
export function fingerprintOf(finding: Finding): string {
  if (isAlwaysMoving(finding)) return stableId('');
  const rollout = asRollout(finding);
  if (rollout) return stableId(rollout.live.stage);
  const values = sidesOfTie(finding).map(({ value }) => JSON.stringify(value));
  return stableId(values.length > 0 ? values.sort().join() : JSON.stringify(finding.live));
}

/** A hash of everything that can change in an incident's message. */
export function digestOf(open: Tracked[], closed: Incident['closed'], snoozedUntil?: string): string {
  const shown = open
    .toSorted((a, b) => byText(a.finding.id, b.finding.id))
    .map(({ finding, ack, took_over }) => [
      [finding.id, finding.severity, finding.caused_by, finding.changed_by, finding.terraform?.address, finding.advice],
      isAlwaysMoving(finding) || [finding.message, finding.live, finding.state, finding.declared, finding.peers],
      ack,
      took_over,
    ]);
  return stableId(JSON.stringify([shown, closed, snoozedUntil]));
}

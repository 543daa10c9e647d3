// A pool that is on its way out must not grow again, and must be gone by its date.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { at, type Draft, fail, pass, type Result, unknown } from '../audit/result.ts';
import { hasPassed } from '../matrix/dates.ts';
import type { Retirement } from '../matrix/schema.ts';
import type { Place } from '../model/fleet.ts';
import { managedPlaces } from '../ownership/owners.ts';
import { mayBeRetiring, NO_ADDRESS, retirementOf } from '../parity/retiring.ts';
import { untilApplied } from '../parity/unknowns.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    retirement: object;
  }
}

function describe({ owner, reason }: Retirement): string {
  const notes = [reason, owner && `owner: ${owner}`].filter(Boolean);
  return notes.length > 0 ? ` (${notes.join('; ')})` : '';
}

function checkPool({ now }: Facts, place: Place, rule: Retirement): Result<'retirement'> {
  const canGrow = place.pool?.values.autoscaling === true;
  const isOverdue = rule.by !== undefined && hasPassed(rule.by, now);
  if (!isOverdue && place.pool?.unknown.has('autoscaling'))
    return unknown(at(place), { source: 'rule retire', cause: untilApplied(place, ['autoscaling']) });
  if (!canGrow && !isOverdue) return pass(at(place));
  const faults = [
    isOverdue && `should have been gone by ${rule.by}`,
    canGrow && 'can still grow, because its autoscaling is on',
    !isOverdue && rule.by && `is to be gone by ${rule.by}`,
  ];
  return fail({
    against: ['matrix'],
    ...at(place),
    rules: [rule.lines?.['']],
    live: { overdue: isOverdue, autoscaling: canGrow },
    declared: rule.by ?? null,
    message: `This retiring pool ${faults.filter(Boolean).join(', and ')}${describe(rule)}.`,
    advice: isOverdue
      ? 'Drain and delete it, or move the date in the matrix.'
      : 'Switch autoscaling off in the Terraform code. Done by hand, the next apply switches it on again.',
  });
}

function unusedEntry({ fleet }: Facts, rule: Retirement): Draft<'retirement'> {
  const pools = (rule.pool.name ?? rule.pool.address ?? [JSON.stringify(rule.pool.labels)]).join(', ');
  const subject = `${pools} in ${rule.cluster ?? 'any cluster'}`;
  return {
    severity: 'info',
    against: ['matrix'],
    cluster: fleet.get(rule.cluster ?? '')?.id,
    subject,
    rules: [rule.lines?.['']],
    message: `No pool matches the retirement of ${subject}${describe(rule)}.`,
    advice: 'If the migration is over, delete the entry. If not, correct its pool.',
  };
}

function run(facts: Facts): Result<'retirement'>[] {
  const { fleet, matrix, states } = facts;
  const unused = new Set(matrix.retire);
  if (unused.size === 0) return [];
  const results: Result<'retirement'>[] = [];
  for (const place of fleet.snapshot.clusters.flatMap((cluster) => managedPlaces(cluster, fleet.snapshot))) {
    const { cluster, pool } = place;
    const rule = pool && retirementOf(facts, cluster, pool);
    if (rule) {
      unused.delete(rule);
      results.push(checkPool(facts, place, rule));
    } else if (pool && mayBeRetiring(facts, cluster, pool)) {
      results.push(unknown(at(place), { source: 'rule retire', cause: NO_ADDRESS }));
    }
  }
  // An entry's pool may be in a project or a state that was not read.
  if (fleet.hasUnreadFolders || fleet.partlyRead().length + states.blindSpots.length > 0) return results;
  return [...results, ...[...unused].map((rule) => fail<'retirement'>(unusedEntry(facts, rule)))];
}

export const retirement: FleetCheck<'retirement'> = {
  kind: 'retirement',
  heading: () => 'retiring pool',
  severity: 'warning',
  endsWithPool: true,
  run,
};

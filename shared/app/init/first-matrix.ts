// Writes a matrix that today's fleet passes. It drafts one, audits with it, and refines it by what the audit finds.
import { type Inputs, runChecks } from '../../audit/run-checks.ts';
import { groupedBy } from '../../base/grouped.ts';
import { CHECKS } from '../../checks/index.ts';
import type { Matrix } from '../../matrix/schema.ts';
import type { CheckSettings } from '../../matrix/types.ts';
import type { Finding } from '../../model/finding.ts';
import type { Cluster } from '../../model/fleet.ts';
import { parseMatrix } from '../matrix.ts';
import { type Choices, matrixText, waiverLines } from './matrix-text.ts';
import { type Proposal, proposeGroups } from './proposals.ts';
import { hasOutvotedReference, systematicDifferences } from './systematic.ts';
import { baselineOf, mostTypical } from './usual-values.ts';

export type FoundFleet = Omit<Inputs, 'matrix'> & Pick<Choices, 'under' | 'projects' | 'statePatterns'>;

const OPTIONAL_CHECKS = CHECKS.filter(({ optional }) => optional);

/** A matrix that asks for every optional check, so that `init` reads what they need. */
export const EVERY_CHECK: Matrix = { checks: Object.fromEntries(OPTIONAL_CHECKS.map(({ kind }) => [kind, 'warning'])) };

/** An exception or a waiver can tip a majority, and so bring out another finding. */
const MOST_ROUNDS = 4;

/** With more findings than this, an optional check starts as notes, and not as a page of waivers. */
const MOST_WAIVED_FOR_A_CHECK = 5;

function optionalChecks(found: FoundFleet): Pick<Choices, 'checks' | 'checkRemarks'> {
  const checks: CheckSettings = {};
  const checkRemarks: string[] = [];
  for (const check of OPTIONAL_CHECKS) {
    const { findings, blindSpots } = runChecks([check], { ...found, matrix: EVERY_CHECK });
    const count = findings.filter(({ severity }) => severity !== 'info').length;
    const [unread] = blindSpots;
    if (unread) checkRemarks.push(`add ${check.kind} when it can be judged: ${unread.reason}`);
    else checks[check.kind] = count > MOST_WAIVED_FOR_A_CHECK ? 'info' : 'warning';
    if (checks[check.kind] === 'info') checkRemarks.push(`raise ${check.kind} once its ${count} findings are fixed`);
  }
  return { checks, checkRemarks };
}

/** Returns whether anything was added. */
function exceptSystematic(group: Proposal, findings: Finding[]): boolean {
  const added = systematicDifferences(group, findings).filter(
    ([pattern, name]) => !group.except.get(pattern)?.includes(name),
  );
  for (const [pattern, name] of added) group.except.set(pattern, [...(group.except.get(pattern) ?? []), name].sort());
  return added.length > 0;
}

/** An outlier is never the reference. Where no value has a majority, the cluster most like the fleet is. */
function reviseReference(group: Proposal, findings: Finding[], typical: (clusters: Cluster[]) => Cluster): boolean {
  if (group.reference && hasOutvotedReference(group, findings)) {
    group.reference = undefined;
    return true;
  }
  const isTied = findings.some(({ cluster, against }) => cluster === null && against.includes('peers'));
  if (!isTied || group.reference || group.per) return false;
  const inProduction = group.clusters.filter(({ id }) => group.environments.get(id)?.isProduction);
  const { id } = typical(inProduction.length > 0 ? inProduction : group.clusters);
  group.reference = { pattern: id, why: 'there is no majority, and this one is most like the rest of the fleet' };
  return true;
}

export function firstMatrix(found: FoundFleet): { text: string; groups: number; waivers: number } {
  const proposals = proposeGroups(found);
  const baseline = baselineOf(found.snapshot, proposals);
  const watchesAll =
    found.statePatterns.length > 0 || Object.keys({ ...baseline.cluster, ...baseline.pool }).length > 0;
  const groups = proposals.filter(({ clusters }) => clusters.length > 1 || !watchesAll);
  const choices: Choices = { ...found, ...optionalChecks(found), baseline, groups, waivers: [] };
  const audit = (): Finding[] =>
    runChecks(CHECKS, { ...found, matrix: parseMatrix(matrixText(choices), 'the new matrix') }).findings;

  let findings = audit();
  const refine = (revise: (group: Proposal, own: Finding[]) => boolean): void => {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const byEntry = groupedBy(findings, ({ group }) => group?.split('/')[0]);
      if (!groups.map((group) => revise(group, byEntry.get(group.name) ?? [])).includes(true)) return;
      findings = audit();
    }
  };
  const isAlarm = ({ severity }: Finding): boolean => severity !== 'info';
  let typical: ReturnType<typeof mostTypical> | undefined;
  refine(exceptSystematic);
  refine((group, own) =>
    reviseReference(group, own.filter(isAlarm), (clusters) => (typical ??= mostTypical(found.snapshot))(clusters)),
  );
  for (let round = 0; round < MOST_ROUNDS && findings.some(isAlarm); round++) {
    choices.waivers = [...new Set([...choices.waivers, ...waiverLines(findings.filter(isAlarm), found.now)])];
    findings = audit();
  }
  return { text: matrixText(choices), groups: groups.length, waivers: choices.waivers.length };
}

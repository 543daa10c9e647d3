// Writes a matrix that today's fleet passes. It drafts one, audits with it, and refines it by what the audit finds.
import { type Checked, type Inputs, runChecks } from '../../audit/run-checks.ts';
import { groupedBy } from '../../base/grouped.ts';
import { headroom } from '../../checks/headroom/index.ts';
import { CHECKS } from '../../checks/index.ts';
import type { Matrix } from '../../matrix/schema.ts';
import { isInGroup } from '../../matrix/select.ts';
import type { Finding } from '../../model/finding.ts';
import { parseMatrix } from '../matrix.ts';
import { baselineOf } from './baseline.ts';
import { type Choices, matrixText, waiverLines } from './matrix-text.ts';
import { type Proposal, proposeGroups } from './proposals.ts';
import { hasOutvotedReference, systematicDifferences } from './systematic.ts';

export type FoundFleet = Omit<Inputs, 'matrix'> & Pick<Choices, 'under' | 'projects' | 'statePatterns'>;

/** So that `init` reads the quotas. */
export const WITH_HEADROOM: Matrix = { checks: { headroom: 'warning' } };

/** An exception or a waiver can tip a majority, and so bring out another finding. */
const MOST_ROUNDS = 4;

/** With more findings than this, headroom starts as notes, and not as a page of waivers. */
const MOST_SHORTFALLS_WAIVED = 5;

function headroomChoice({ findings, blindSpots: [unread] }: Checked): Choices['headroom'] {
  const count = findings.filter(({ severity }) => severity !== 'info').length;
  if (unread) return { why: `add it when it can be judged: ${unread.reason}` };
  return count > MOST_SHORTFALLS_WAIVED
    ? { severity: 'info', why: `raise it once its ${count} findings are fixed` }
    : { severity: 'warning', why: 'alert when a quota or a range stops a pool before its maximum' };
}

/** Returns whether anything was added. */
function exceptSystematic(group: Proposal, findings: Finding[]): boolean {
  const added = systematicDifferences(group, findings).filter(
    ([pattern, name]) => !group.except.get(pattern)?.includes(name),
  );
  for (const [pattern, name] of added) group.except.set(pattern, [...(group.except.get(pattern) ?? []), name].sort());
  return added.length > 0;
}

/** An outlier is never the reference. */
function dropOutvotedReference(group: Proposal, findings: Finding[]): boolean {
  if (!group.reference || !hasOutvotedReference(group, findings.filter(isAlarm))) return false;
  group.reference = undefined;
  return true;
}

function isAlarm({ severity }: Finding): boolean {
  return severity !== 'info';
}

export function firstMatrix(found: FoundFleet): { text: string; groups: number; waivers: number } {
  const seen = runChecks([headroom], { ...found, matrix: WITH_HEADROOM });
  const groups = proposeGroups(seen);
  const choices: Choices = {
    ...found,
    headroom: headroomChoice(seen),
    baseline: baselineOf(found.snapshot, groups),
    groups,
    waivers: [],
  };
  const audit = (): Checked =>
    runChecks(CHECKS, { ...found, matrix: parseMatrix(matrixText(choices), 'the new matrix') });

  let checked = audit();
  const refine = (revise: (group: Proposal, own: Finding[]) => boolean): void => {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const byEntry = groupedBy(checked.findings, ({ group }) => group?.split('/')[0]);
      if (!groups.map((group) => revise(group, byEntry.get(group.name) ?? [])).includes(true)) return;
      checked = audit();
    }
  };
  // How far a standby can grow may be unknown, and a first audit must not be incomplete.
  refine((group) => {
    const isBlind = checked.blindSpots.some(({ scope }) => scope.groups?.some((name) => isInGroup(name, group.name)));
    if (!isBlind || !group.holdsStandbys) return false;
    group.holdsStandbys = false;
    return true;
  });
  refine(exceptSystematic);
  refine(dropOutvotedReference);
  for (let round = 0; round < MOST_ROUNDS && checked.findings.some(isAlarm); round++) {
    choices.waivers = [...new Set([...choices.waivers, ...waiverLines(checked.findings.filter(isAlarm), found.now)])];
    checked = audit();
  }
  return { text: matrixText(choices), groups: groups.length, waivers: choices.waivers.length };
}

// Writes a matrix that today's fleet passes. It drafts one, audits with it, and refines it by what the audit finds.
import { POOLS } from '../../attributes/catalogue.ts';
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
import { type Exceptions, type Proposal, proposeGroups } from './proposals.ts';
import { rolesFor } from './roles.ts';
import { soleProductions } from './sole-production.ts';
import { hasOutvotedReference, type Systematic, systematicDifferences } from './systematic.ts';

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

/** Returns whether it is new. */
function add(exceptions: Exceptions, { pattern, name }: Systematic): boolean {
  const names = exceptions.get(pattern) ?? [];
  if (!names.includes(name)) exceptions.set(pattern, [...names, name].sort());
  return !names.includes(name);
}

/** A role that only some applications fill is optional, so in a new one its pool could go unnoticed. That is worth it only for production. */
function fitsRoles(group: Proposal, { pattern, stems }: Systematic): boolean {
  const roles = rolesFor(group, group.holdsStandbys, stems);
  const isLesser = [...group.environments.values()].some((each) => each.pattern === pattern);
  return stems.length > 0 && stems.every((stem) => roles[stem] && !(isLesser && roles[stem].optional));
}

/** Returns whether anything was added. */
function exceptSystematic(group: Proposal, findings: Finding[]): boolean {
  const added = systematicDifferences(group, findings).flatMap((found) => {
    if (!fitsRoles(group, found)) return add(group.except, found);
    return found.stems.map((stem) => {
      const known = group.exceptInPools.get(stem);
      const own = known ?? new Map<string, string[]>();
      group.exceptInPools.set(stem, own);
      // The role itself says who may do without it.
      return found.name === POOLS.path ? !known : add(own, found);
    });
  });
  return added.includes(true);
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
    soleProductions: [],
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
  choices.soleProductions = soleProductions(groups, found.snapshot, checked.findings);
  if (choices.soleProductions.some(({ expect }) => Object.keys(expect).length > 0)) checked = audit();
  for (let round = 0; round < MOST_ROUNDS && checked.findings.some(isAlarm); round++) {
    choices.waivers = [...new Set([...choices.waivers, ...waiverLines(checked.findings.filter(isAlarm), found.now)])];
    checked = audit();
  }
  return { text: matrixText(choices), groups: groups.length, waivers: choices.waivers.length };
}

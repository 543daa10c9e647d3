// Runs the checks, and turns their results into findings and blind spots.
import { AuditSize } from '../io/audit-size.ts';
import type { Matrix } from '../matrix/schema.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import type { Finding, Kind, Resolution, WaivedFinding } from '../model/finding.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { resourceOf, type Snapshot } from '../model/fleet.ts';
import type { Earlier, Memory } from '../model/memory.ts';
import type { States } from '../model/terraform.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { expectationsIn } from '../parity/expectations.ts';
import { brokenIn, verdictOn } from '../parity/expect.ts';
import { fleetFactsOf } from '../parity/facts.ts';
import { membershipsOf } from '../parity/members.ts';
import { progressOf, rolloutsByResource } from '../parity/rollouts.ts';
import { nextRoster } from '../parity/roster.ts';
import { type AuditedGroup, withRows } from '../parity/rows.ts';
import { type Seat, Table } from '../parity/table.ts';
import { applyWaivers, waiversOnCells } from '../waivers/matching.ts';
import { withCauses } from './causes.ts';
import type { Check, Facts } from './check.ts';
import { explainer, type Explanation, withExplanation } from './explanations.ts';
import { findingsOf, homesOf, worstFirst } from './findings.ts';
import { asConfigured } from './optional-checks.ts';
import { resolver } from './resolution.ts';
import { type Basis, reportedElsewhere, type Result } from './result.ts';
import { clustersInNoGroup, settingsTooNew, skippedIn } from './skipped.ts';

export interface Inputs {
  snapshot: Snapshot;
  states: States;
  matrix: Matrix;
  now: number;
  /** Without one, the checks have no limits. */
  auditSize?: AuditSize;
  plan?: FleetFacts['plan'];
  memory?: Memory;
  earlier?: Earlier;
  /** As in a roster. */
  selection?: string;
}

export interface Checked {
  /** The fleet that was judged. */
  snapshot: Snapshot;
  fleet: FleetIndex;
  states: States;
  /** For the next audit. */
  memory: Pick<Memory, 'roster' | 'settled'>;
  findings: Finding[];
  waived: WaivedFinding[];
  blindSpots: BlindSpot[];
  /** What was not checked, and leaves the audit complete. */
  skipped: BlindSpot[];
  groups: AuditedGroup[];
  table: Table;
  /** What else is known of the findings, by id. */
  bases: ReadonlyMap<string, Basis>;
  /** What the states hold, by cluster id. */
  claims: FleetFacts['claims'];
  /** What became of a finding that an earlier run had and this one has not. */
  resolution: (earlier: Finding) => Resolution;
  /** The work under way that explains one of this run's findings. */
  explanations: (finding: Finding) => Explanation[];
}

function factsOf(inputs: Inputs): Facts {
  const { snapshot, states, matrix, now, auditSize = new AuditSize(Infinity), plan, memory, selection = '' } = inputs;
  const read = fleetFactsOf({ snapshot, states, matrix, now, auditSize, plan });
  const memberships = Object.entries(matrix.groups ?? {}).flatMap(([name, group]) => membershipsOf(read, name, group));
  const rollouts = (matrix.rollouts ?? []).map((rollout) => progressOf(read, memberships, rollout));
  const facts = { ...read, rollouts, rolloutsOn: rolloutsByResource(rollouts) };
  const groups = memberships.map((membership) => withRows(facts, membership));
  const applied = expectationsIn(facts, groups);
  auditSize.add('uses of an `expect`', applied.length);
  const expectations = applied.map((each) => Object.assign(each, { verdict: verdictOn(facts, each) }));
  return {
    ...facts,
    groups,
    expectations,
    roster: nextRoster(facts, groups, selection, memory?.roster),
    table: new Table(
      {
        ...facts,
        broken: brokenIn(expectations),
        ...waiversOnCells(facts),
        settled: memory?.settled,
        earlier: inputs.earlier,
      },
      groups,
    ),
  };
}

/** One blind spot for a rule, however many clusters it cannot be evaluated in. */
function blindSpotsOf(results: Result[], isSkipped?: true): BlindSpot[] {
  const bySource = new Map<string, BlindSpot>();
  for (const result of results) {
    if (result.outcome !== 'unknown' || !result.obstacle || result.obstacle.isSkipped !== isSkipped) continue;
    const { cause, group, cluster = result.question.cluster } = result.obstacle;
    const source = [result.obstacle.source, cause.resource ?? []].flat().join(' for ');
    const groups = group === undefined ? undefined : [group];
    const spot = bySource.get(source) ?? blindSpot(source, { clusters: [], groups }, cause);
    if (cluster && spot.scope.clusters?.at(-1) !== cluster) spot.scope.clusters?.push(cluster);
    bySource.set(source, spot);
  }
  return [...bySource.values()];
}

export function runChecks(checks: readonly Check[], inputs: Inputs): Checked {
  const { snapshot, states } = inputs;
  const facts = factsOf(inputs);
  const homes = homesOf(facts);
  const results = new Map<Kind, Result[]>();
  const bases = new Map<string, Basis>();
  const recorded = (check: Check, returned: Result[]): Finding[] => {
    const ofCheck = check.optional ? asConfigured(facts, check.kind, returned) : returned;
    // The results are kept to the end of the run, and the drafts in them would be a second copy of every finding.
    results.set(
      check.kind,
      ofCheck.map((result) => (result.outcome === 'fail' ? reportedElsewhere(result.question) : result)),
    );
    facts.auditSize.add('findings', ofCheck.filter((result) => result.outcome === 'fail' && result.finding).length);
    return findingsOf(facts, homes, check, ofCheck, bases);
  };

  const ofFleet = checks.flatMap((check) => ('run' in check ? recorded(check, check.run(facts)) : []));
  const blindSpots = [
    ...snapshot.blindSpots,
    ...states.blindSpots,
    ...[...results.values()].flatMap((each) => blindSpotsOf(each)),
  ];
  const { open, waived, use } = applyWaivers(facts, ofFleet);
  const outcome = { results, blindSpots, waivers: use };
  const ofMatrix = checks.flatMap((check) => {
    if (!('review' in check)) return [];
    const findings = recorded(check, check.review(facts, outcome));
    if (!check.waivable) return findings;
    const judged = applyWaivers(facts, findings, use);
    for (const each of judged.waived) waived.push(each);
    return judged.open;
  });
  const explanations = explainer(facts, open, bases);
  const explained = withCauses(open, facts.fleet).map((each) => withExplanation(each, explanations(each), facts.now));
  return {
    snapshot,
    fleet: facts.fleet,
    states,
    memory: { roster: facts.roster, settled: (inputs.earlier ?? inputs.memory) ? facts.table.settling().next() : [] },
    findings: [...explained, ...ofMatrix].sort(worstFirst),
    waived: waived.sort(worstFirst),
    blindSpots,
    skipped: [
      ...[...results.values()].flatMap((each) => [...blindSpotsOf(each, true), ...skippedIn(each)]),
      ...clustersInNoGroup(facts.groups, snapshot.clusters),
      ...settingsTooNew(states.read),
    ],
    groups: facts.groups,
    table: facts.table,
    bases,
    claims: facts.claims,
    resolution: resolver(facts, checks, results),
    explanations,
  };
}

/** The row that a finding is in. */
export function seatOf({ table, bases, fleet }: Checked, finding: Finding): Seat | undefined {
  const cluster = fleet.get(finding.cluster ?? '');
  const [tied] = bases.get(finding.id)?.tied ?? [];
  const resource = tied ? resourceOf(tied) : (cluster?.pools.find(({ name }) => name === finding.pool) ?? cluster);
  const seats = resource ? table.seatsOf(resource).filter(({ group }) => group.name === finding.group) : [];
  return seats.find(({ row }) => row.name === finding.row) ?? seats[0];
}

// What became of a finding that an earlier run had and this one has not. It is fixed only if its question passed.
import { findAttribute } from '../attributes/catalogue.ts';
import { groupedBy } from '../base/grouped.ts';
import { isInGroup } from '../matrix/select.ts';
import { levelOf } from '../model/finding-key.ts';
import type { Against, Finding, Kind, Resolution } from '../model/finding.ts';
import type { Cluster, Pool, Resource } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import { keyOf, type Outcome } from '../parity/cells.ts';
import type { Row } from '../parity/peers.ts';
import type { Seat } from '../parity/table.ts';
import type { Check, Facts } from './check.ts';
import type { Question, Result } from './result.ts';

const WHOLE_AUDIT = '';

function indexKey({ cluster, group }: Question | Finding): string {
  if (cluster) return `cluster ${cluster}`;
  return group ? `group ${group}` : WHOLE_AUDIT;
}

/** Whether a result of this run is about the same thing as an earlier finding. */
function answers(question: Question, earlier: Finding, against?: Against): boolean {
  return (
    (['pool', 'attribute', 'subject'] as const).every(
      (part) => question[part] === undefined || question[part] === earlier[part],
    ) &&
    (question.against ?? against) === against &&
    (question.only?.(earlier) ?? true)
  );
}

/** What each outcome in the table says of an earlier finding about its cell. */
const ANSWERS: Record<Outcome['is'], Result['outcome']> = {
  agrees: 'pass',
  differs: 'fail',
  promoted: 'fail',
  tied: 'fail',
  governed: 'fail',
  unknown: 'unknown',
  excepted: 'skipped',
  alone: 'skipped',
};

/** The table's answers about a cluster's or a pool's cells or, with no resource, about those of a tie. */
function fromTable({ table, groups }: Facts, earlier: Finding, resource?: Resource): Result[] {
  const { group: name, subject, row: rowName, keys } = earlier;
  const attribute = findAttribute(levelOf(earlier), earlier.attribute ?? '');
  if (!attribute || !earlier.against.includes('peers')) return [];
  const isOfTie = (row: Row): boolean => (row.label ?? null) === subject && (rowName ?? row.name) === row.name;
  const seats: (Omit<Seat, 'peer'> & Partial<Seat>)[] = resource
    ? table.seatsOf(resource)
    : groups.flatMap((group) => (group.name === name ? group.rows.filter(isOfTie).map((row) => ({ group, row })) : []));
  const cells = seats.flatMap(({ group, row, peer }) => {
    const all = table.columns(group, row, attribute).flatMap((column) =>
      (peer ? [table.cellIn(column, peer) ?? []].flat() : column.cells).map((cell) => ({
        cell,
        key: keyOf(column, cell),
      })),
    );
    // A key that is now the same in all has no column of its own.
    const ofKeys = all.filter(({ key }) => key !== undefined && (keys?.includes(key) ?? true));
    return ofKeys.length > 0 ? ofKeys : all.filter(({ key }) => key === undefined);
  });
  const outcomes = new Set(cells.map(({ cell }) => ANSWERS[cell.outcome.is]));
  return [...outcomes].flatMap((outcome) => (outcome === 'skipped' ? [] : { outcome, question: { against: 'peers' } }));
}

/**
 * The outcome against one of state, matrix and peers. One unknown outweighs any failure, and one failure any pass. A
 * failure means that another finding now reports the problem, and no result that the rule is gone.
 */
function resolutionOnSide(results: Result[], earlier: Finding, against?: Against): Resolution {
  const outcomes = results.filter(({ question }) => answers(question, earlier, against)).map(({ outcome }) => outcome);
  if (outcomes.includes('unknown')) return 'unread';
  if (outcomes.includes('fail')) return 'moved';
  return outcomes.includes('pass') ? 'fixed' : 'no longer audited';
}

/** A finding against both state and peers is fixed only if it now passes against both. */
function resolutionBy(results: Result[] = [], earlier: Finding): Resolution {
  const sides = earlier.against.length > 0 ? earlier.against : [undefined];
  const resolutions = sides.map((against) => resolutionOnSide(results, earlier, against));
  return resolutions.find((each) => each === 'unread') ?? resolutions.find((each) => each !== 'fixed') ?? 'fixed';
}

/** The pool of that name, or else the one that has replaced it. */
function poolNow({ pools }: Cluster, name: string, check?: Check): Pool | undefined {
  const same = pools.find((pool) => pool.name === name);
  return same ?? (check?.endsWithPool ? undefined : pools.find((pool) => baseName(pool.name) === baseName(name)));
}

/** A role that matches by Terraform address loses its pools while their state is unread. */
function uncertainRoles({ groups }: Facts): Set<string> {
  const uncertain = new Set<string>();
  for (const { place, roles } of groups.flatMap(({ members }) => members)) {
    for (const [role, filled] of roles) if (filled.uncertain) uncertain.add(`${place.cluster.id} ${role}`);
  }
  return uncertain;
}

function inCluster(
  facts: Facts,
  earlier: Finding,
  id: string,
  uncertain: Set<string>,
  results?: Result[],
  check?: Check,
): Resolution {
  const presence = facts.fleet.presence(id);
  // Where only states name the projects, an unread state takes its project out of the audit.
  if (presence === 'unwatched') return facts.states.blindSpots.length > 0 ? 'unread' : 'no longer audited';
  if (presence === 'unread') return 'unread';
  const cluster = facts.fleet.get(id);
  const pool = cluster && earlier.pool !== null ? poolNow(cluster, earlier.pool, check) : undefined;
  if (!cluster || (earlier.pool !== null && !pool)) return 'deleted';
  const resolution = resolutionBy([...(results ?? []), ...fromTable(facts, earlier, pool ?? cluster)], {
    ...earlier,
    pool: pool?.name ?? null,
  });
  return resolution === 'no longer audited' && earlier.role !== null && uncertain.has(`${id} ${earlier.role}`)
    ? 'unread'
    : resolution;
}

export function resolver(
  facts: Facts,
  checks: readonly Check[],
  results: ReadonlyMap<Kind, Result[]>,
): (earlier: Finding) => Resolution {
  // Indexed at first use, since most runs close no finding.
  const indexes = new Map<Kind, Map<string, Result[]>>();
  const uncertain = uncertainRoles(facts);
  const partlyRead = [...new Set(facts.groups.flatMap(({ declaredAs, unread }) => (unread > 0 ? declaredAs : [])))];
  return (earlier) => {
    const { kind, cluster, group } = earlier;
    const byPlace = indexes.get(kind) ?? groupedBy(results.get(kind) ?? [], ({ question }) => indexKey(question));
    indexes.set(kind, byPlace);
    const overall = resolutionBy(byPlace.get(WHOLE_AUDIT), earlier);
    if (overall !== 'no longer audited') return overall;
    const here = byPlace.get(indexKey(earlier));
    if (cluster !== null)
      return inCluster(
        facts,
        earlier,
        cluster,
        uncertain,
        here,
        checks.find((check) => check.kind === kind),
      );
    const hasUnreadMembers = partlyRead.some((declaredAs) => isInGroup(group, declaredAs));
    return hasUnreadMembers ? 'unread' : resolutionBy([...(here ?? []), ...fromTable(facts, earlier)], earlier);
  };
}

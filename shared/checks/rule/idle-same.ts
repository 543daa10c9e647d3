// A `same` under which the table has no two cells to compare.
import { POOLS, shortName } from '../../attributes/catalogue.ts';
import type { Attribute } from '../../attributes/types.ts';
import type { Draft } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { listed } from '../../base/text.ts';
import { placeName } from '../../model/finding-key.ts';
import type { Cell } from '../../parity/cells.ts';
import { clusterCount, type Comparison, type Peer, type Row } from '../../parity/peers.ts';
import type { AuditedGroup } from '../../parity/rows.ts';
import { Table } from '../../parity/table.ts';

type Notes = Draft<'rule'>[];

/** One `same` of the matrix, and the rows that have a peer under it. */
interface Use {
  comparison: Comparison;
  rows: Row[];
}

export const MAXIMUMS = ['autoscaling.max_node_count', 'autoscaling.total_max_node_count'];
const LIMITS = [...MAXIMUMS, 'autoscaling.min_node_count', 'autoscaling.total_min_node_count'];

export const USE_TOTALS =
  'For node limits use `min_nodes_total` and `max_nodes_total`, which hold however a limit is written.';

type Fault = Pick<Draft<'rule'>, 'message' | 'advice' | 'severity'> | undefined;

function namesOf(attributes: Attribute[]): string {
  return listed([...new Set(attributes.map(({ path }) => shortName(path)))], 5);
}

function wasCompared({ outcome }: Cell): boolean {
  return ['agrees', 'differs', 'tied', 'governed'].includes(outcome.is);
}

/** A key that no peer has may be misspelt, and a limit that no peer has may be written in its other form. */
function unsetIn(named: Attribute[], cellsOf: (attribute: Attribute) => Cell[]): Fault {
  const isUnset = (attribute: Attribute): boolean => cellsOf(attribute).every(({ value }) => value === undefined);
  const limits = named.filter(({ path, governedBy, derived }) => LIMITS.includes(path) || (derived && governedBy));
  const maximums = limits.every(isUnset) ? limits.filter(({ path }) => MAXIMUMS.includes(path)) : [];
  const unset = [...named.filter((attribute) => attribute.entry && isUnset(attribute)), ...maximums];
  if (unset.length === 0) return undefined;
  const advice = maximums.length > 0 ? USE_TOTALS : 'Check how the key is spelt.';
  return { message: `\`same\` names ${namesOf(unset)}, which no peer sets.`, advice };
}

function ofList(table: Table, group: AuditedGroup, rows: Row[], same: Attribute[]): Fault {
  if (same.length === 0) return { message: '`same` names no attribute.', advice: 'Name some, or write `same: all`.' };
  const isAt = (row: Row, { level }: Attribute): boolean => (row.label === undefined) === (level === 'cluster');
  const cellsOf = (attribute: Attribute): Cell[] =>
    rows.flatMap((row) => (isAt(row, attribute) ? (table.columns(group, row, attribute)[0]?.cells ?? []) : []));
  // What every peer is excepted from is for the check of rules that can never fail.
  const named = same.filter((attribute) => {
    const cells = cellsOf(attribute);
    return cells.length === 0 || cells.some(({ outcome }) => outcome.is !== 'excepted');
  });
  const idle = named.filter((attribute) => !cellsOf(attribute).some(wasCompared));
  if (idle.length === 0) return unsetIn(named, cellsOf);
  return {
    message: `\`same\` did not compare ${namesOf(idle)}: fewer than two clusters have a known value, a matching pool, and no override for it.`,
    advice: 'Check the overrides and the roles, or use `expect`.',
  };
}

function ofAll({ members, group }: AuditedGroup, { comparison: { role, rule }, rows }: Use): Fault {
  const isOfOverride = rule !== (role === undefined ? group : group.pools?.[role])?.lines?.same;
  const isUnderAll = ({ comparison }: Peer): boolean => comparison.same === 'all';
  if (isOfOverride && !rows.some(({ peers }) => clusterCount(peers.filter(isUnderAll)) > 1))
    return {
      message: "An override's `same: all` holds for one cluster only, so nothing was compared by it.",
      advice: 'Put it on the group or the role, and give other clusters an `except`.',
    };
  const standard = members.map(({ place }) => place.cluster).filter(({ values }) => !values.enable_autopilot);
  if (standard.length < 2 || standard.some(({ pools }) => pools.length > 0)) return undefined;
  return {
    message: '`same` compared no pools: no cluster has any.',
    advice: 'If you audited a dump, save it with all its fields.',
  };
}

function faultOf(table: Table, group: AuditedGroup, use: Use): Fault {
  const {
    comparison: { same = [] },
    rows,
  } = use;
  const ofPools = rows.filter(
    ({ label, peers }) => label !== undefined && peers.some(({ comparison }) => comparison.attributes.size > 0),
  );
  if (ofPools.length === 0 || ofPools.some(({ peers }) => clusterCount(peers) > 1))
    return same === 'all' ? ofAll(group, use) : ofList(table, group, rows, same);
  // A difference in `pools`, or a missing pool, already says that they have no counterparts.
  const own = new Set<Row | undefined>(ofPools);
  const presence = table.columns(group, group.rows[0], POOLS).filter(({ ofRow }) => own.has(ofRow));
  if (presence.some(({ cells }) => cells.some((cell) => wasCompared(cell) && cell.outcome.is !== 'agrees')))
    return undefined;
  return {
    severity: 'warning',
    message: `\`same\` compared no pools, since no two could be paired: ${listed(ofPools.flatMap(({ peers }) => peers.map(({ place }) => placeName(place.cluster.id, place.pool?.name))))}.`,
    advice: "Give the pools that do one job a role, or correct the role's `match`.",
  };
}

function usesIn({ rows }: AuditedGroup): Use[] {
  const pairs = rows.flatMap((row) =>
    [...new Set(row.peers.map(({ comparison }) => comparison))].flatMap((comparison) =>
      comparison.same ? { row, comparison } : [],
    ),
  );
  return [...groupedBy(pairs, ({ comparison }) => comparison.rule?.path).values()].map((same) => ({
    comparison: same[0]?.comparison as Comparison,
    rows: [...new Set(same.map(({ row }) => row))],
  }));
}

export function idleSame(table: Table, group: AuditedGroup): Notes {
  const { name, members, absent, rows } = group;
  // A member that is missing or unread has its own finding or blind spot.
  if (absent.length > 0 || rows.some(({ unread }) => unread > 0)) return [];
  // With `count: 1`, being alone is declared, and a second member is a finding.
  if (group.group.per && group.group.count === 1 && members.length === 1) return [];
  const alone: Fault =
    members[0] && !members[1]
      ? {
          message: `\`same\` compared nothing: ${members[0].place.cluster.id} is the group's only cluster.`,
          advice:
            'Look for a cluster that lost its label or is not watched. Set `count` to be alerted when a member goes.',
        }
      : undefined;
  return usesIn(group).flatMap((use): Notes => {
    const fault = alone ?? faultOf(table, group, use);
    const { role, rule } = use.comparison;
    return fault
      ? [
          {
            ...fault,
            group: name,
            role: alone ? undefined : role,
            rules: [rule],
            problem: 'compared nothing',
            subject: 'same',
          },
        ]
      : [];
  });
}

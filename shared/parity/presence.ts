// The columns of `pools`: for each row of pools, whether a cluster has a pool in it.
import { POOLS } from '../attributes/catalogue.ts';
import { renamed } from '../attributes/own-names.ts';
import { groupedBy } from '../base/grouped.ts';
import { matchesPool } from '../matrix/select.ts';
import { stringsOf, type Value } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { missingPools, unmanagedPlaces } from '../ownership/owners.ts';
import { ALONE, type Cell, type Column, excepted, type Outcome, UNKNOWN_VALUE } from './cells.ts';
import type { Member } from './members.ts';
import { clusterCount, compares, type Peer, type Row } from './peers.ts';
import { type AuditedGroup, poolNameIn } from './rows.ts';

const GOVERNED: Outcome = { is: 'governed', by: 'pool' };

/** Outside a role, the cluster's own rules decide. Inside one, a pool that is compared in anything must have its peers. */
function exceptionIn(peer: Peer, role?: string): Outcome | undefined {
  const filled = peer.member.roles.get(role ?? '');
  if (!filled) return role === undefined && compares(peer, POOLS) ? undefined : excepted(peer, POOLS.path);
  const { same = peer.member.rules.same, except, optional, lines } = filled.rules;
  if (except?.includes(POOLS)) return { is: 'excepted', by: lines?.[`except.${POOLS.path}`] };
  if (optional && filled.places.length === 0) return { is: 'excepted', by: lines?.optional };
  const isAsked = same === 'all' || compares(peer, POOLS) || same?.some(({ level }) => level === 'pool');
  return isAsked && !peer.comparison.exceptions.has(POOLS.path) ? undefined : excepted(peer, POOLS.path);
}

/** Whether a `missing` finding already says that the cluster lacks this row. */
function isMissing(facts: FleetFacts, { member, place }: Peer, row: Row, rows: Row[]): boolean {
  const filled = member.roles.get(row.role ?? '');
  if (filled?.places.length === 0) return true;
  return missingPools(facts, place.cluster).some(({ pool: name = '', values, address }) => {
    const isNamedFor = ({ peers: [first] }: Row): boolean => {
      const theirs = baseName(first?.place.pool?.name ?? '');
      return [theirs, renamed(theirs, first?.member.place ?? place, place)].includes(baseName(name));
    };
    const match = filled && (filled.rules.match ?? { name: [row.role ?? ''] });
    return isNamedFor(row) || (match && matchesPool(match, { name, values }, address) && !rows.some(isNamedFor));
  });
}

/** Each cluster's pools by name, as a finding on `pools` shows them. */
function poolNames(rows: Row[]): (member: Member) => string[] {
  const names = new Map<Member, string[]>();
  for (const row of rows)
    for (const [member, [peer]] of groupedBy(row.peers, (each) => each.member))
      names.set(member, [...(names.get(member) ?? []), poolNameIn(row, peer as Peer)].sort());
  return (member) => names.get(member) ?? [];
}

export function presenceColumns(
  facts: FleetFacts,
  { rows: [clusters, ...rows] }: AuditedGroup,
  judge: (column: Column) => void,
): Column[] {
  const { peers } = clusters;
  const partial = rows.filter((row) => clusterCount(row.peers) < peers.length);
  const namesOf = poolNames(partial.length > 0 ? rows : []);
  const cellOf = (peer: Peer, value: Value | undefined, settled?: Outcome): Cell => {
    const isUnsure = [...peer.member.roles.values()].some(({ uncertain }) => uncertain);
    return { peer, value, whole: namesOf(peer.member), outcome: settled ?? (isUnsure ? UNKNOWN_VALUE : ALONE) };
  };
  const judged = (row: Row, cells: Cell[]): Column => {
    const column = { attribute: POOLS, ofRow: row, cells };
    judge(column);
    return column;
  };
  const peerOf = new Map(peers.map((peer) => [peer.member, peer]));
  const ofRow = (row: Row): Column => {
    const holders = groupedBy(row.peers, ({ member }) => member);
    const cellIn = (peer: Peer): Cell => {
      const pool = holders.get(peer.member)?.[0]?.place.pool;
      const isTold = pool
        ? unmanagedPlaces(facts, peer.place.cluster).some((place) => place.pool === pool)
        : isMissing(facts, peer, row, rows);
      return cellOf(peer, pool && [row.name ?? ''], exceptionIn(peer, row.role) ?? (isTold ? GOVERNED : undefined));
    };
    // Where a few of those that lack the row outvote it, so do all. Rows times clusters would be too much to ask.
    const few = new Set([
      ...peers.slice(0, 3 * holders.size + 3),
      ...[...holders.keys()].map((each) => peerOf.get(each)),
    ]);
    const sample =
      few.size < peers.length
        ? judged(
            row,
            [...few].map((peer) => cellIn(peer as Peer)),
          )
        : undefined;
    const isOutvoted = sample?.cells.some(({ value, outcome }) => value && outcome.is === 'differs');
    const isMoot = sample?.cells.every(({ value, outcome }) => !value || ['excepted', 'governed'].includes(outcome.is));
    return sample && (isOutvoted || isMoot) ? sample : judged(row, peers.map(cellIn));
  };
  const isCompared = (peer: Peer): boolean =>
    [undefined, ...peer.member.roles.keys()].some((role) => !exceptionIn(peer, role));
  const common = peers.map((peer) =>
    cellOf(peer, undefined, isCompared(peer) ? undefined : excepted(peer, POOLS.path)),
  );
  return [judged(clusters, common), ...partial.map(ofRow)];
}

/** The cluster's pools, had it the rows that its peers have, and none that they lack. */
export function poolsLike({ whole, peer: own }: Cell, differences: { column: Column; from: Cell }[]): string[] {
  const names = [...stringsOf(whole)];
  for (const { column, from } of differences) {
    const row = column.ofRow as Row;
    const holder = row.peers.find(({ member }) => member === (from.value ? from.peer : own).member) as Peer;
    if (from.value) names.push(poolNameIn(row, holder));
    else names.splice(names.indexOf(poolNameIn(row, holder)), 1);
  }
  return names.sort();
}

// Two clusters in a table of their own, in which nothing is excepted.
import { CATALOGUE, POOLS, read } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { mapValues } from '../base/map-values.ts';
import { AuditSize } from '../io/audit-size.ts';
import type { Group, Rules } from '../matrix/schema.ts';
import { type Cluster, mapOf, type Place, type Reading, type Snapshot, UNKNOWN } from '../model/fleet.ts';
import type { States } from '../model/terraform.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { Cell } from './cells.ts';
import { fleetFactsOf } from './facts.ts';
import { type Member, memberOf } from './members.ts';
import type { Row } from './peers.ts';
import { type AuditedGroup, withRows } from './rows.ts';
import { Table } from './table.ts';
import { settingsToChange, WINDOW } from './window.ts';

/** The clusters themselves, or a pool of each. A pool may have no counterpart. */
export interface Pair {
  places: [Place | undefined, Place | undefined];
  /** Only their settings pair them, so an audit would report their names as a difference in `pools`. */
  isRenamed: boolean;
  lines: () => Line[];
}

export interface Line {
  attribute: Attribute;
  values: [Reading, Reading];
  differs: boolean;
  keys?: string[];
}

const NO_STATES: States = { given: false, read: [], blindSpots: [] };

/** What `same: all` compares and, in one cluster at two times, every setting. */
function comparedIn(a: Cluster, b: Cluster): Rules['same'] {
  if (a.id !== b.id) return 'all';
  return Object.values(CATALOGUE).flatMap(({ attributes }) =>
    attributes.filter(({ betweenPeers, derived }) => betweenPeers || !derived),
  );
}

function linesOf(table: Table, group: AuditedGroup, row: Row, a: Place, b: Place): Line[] {
  const tied = [...table.varying(group, row)]
    .flat()
    .filter(({ cells }) => cells.some(({ outcome }) => outcome.is === 'tied'));
  const differing = groupedBy(
    tied.flatMap((column) => {
      const [left, right] = column.cells as [Cell, Cell];
      const settings =
        column.attribute === WINDOW
          ? settingsToChange(right.peer, mapOf(right.whole), mapOf(left.whole))
          : [column.attribute];
      return settings.map((setting) => ({
        setting,
        keys: column.cells.flatMap(({ value }) => Object.keys(mapOf(value))),
      }));
    }),
    ({ setting }) => setting,
  );
  return CATALOGUE[a.pool ? 'pool' : 'cluster'].attributes.flatMap((attribute): Line[] => {
    const values: Line['values'] = [read(a, attribute), read(b, attribute)];
    // Each pool without a counterpart has a pair of its own to show that.
    const found = attribute === POOLS ? undefined : differing.get(attribute);
    if (!found && values.every((value) => value === undefined || value === UNKNOWN)) return [];
    const keys =
      attribute.type === 'map' ? found && [...new Set(found.flatMap((each) => each.keys))].sort() : undefined;
    return [{ attribute, values, differs: found !== undefined, keys }];
  });
}

function factsOf(snapshot: Snapshot, clusters: Cluster[], now: number): FleetFacts {
  const given = {
    snapshot: { ...snapshot, clusters, projects: [], listedWhole: [] },
    states: NO_STATES,
    matrix: {},
    now,
  };
  return fleetFactsOf({ ...given, auditSize: new AuditSize(Infinity) });
}

/** The two as members of a group that has both, with its roles and their rules. */
export function asMembers(snapshot: Snapshot, clusters: Cluster[], now: number, shared: Group = {}): Member[] {
  const facts = factsOf(snapshot, clusters, now);
  return clusters.map((cluster) => memberOf(facts, shared, cluster, false));
}

/** `shared` is a group that has both. Its roles pair their pools, and its `varies_by` gives them more own names. */
export function sideBySide(snapshot: Snapshot, [a, b]: [Cluster, Cluster], now: number, shared: Group = {}): Pair[] {
  const facts = { ...factsOf(snapshot, [a, b], now), rolloutsOn: new Map() };
  const pairsUnder = (pools: Group['pools']): (Pair & { role?: string })[] => {
    const rules = { same: comparedIn(a, b), varies_by: shared.varies_by, pools };
    const members = [a, b].map((cluster) => memberOf(facts, rules, cluster, false));
    const membership = {
      name: '',
      declaredAs: '',
      group: rules,
      members,
      references: [],
      absent: [],
      unreadListed: [],
      unread: 0,
    };
    const group = withRows(facts, membership);
    const table = new Table({ ...facts, broken: new Map(), waiverOn: () => undefined, isSwitchWaived: () => false }, [
      group,
    ]);
    return group.rows.map((row) => {
      const [left, right] = members.map((member) => row.peers.find((peer) => peer.member === member)?.place);
      const lines = (): Line[] => (left && right ? linesOf(table, group, row, left, right) : []);
      return { places: [left, right], role: row.role, isRenamed: false, lines };
    });
  };
  const roles = mapValues(shared.pools ?? {}, ({ match }) => ({ match }));
  const pairs = pairsUnder(roles);
  const [left = [], right = []] = [0, 1].map((side) => pairs.filter(({ places, role }) => !role && !places[1 - side]));
  if (left.length !== 1 || right.length !== 1) return pairs;
  // One pool left over on each side is most likely one pool under two names.
  const leftOver = [...left, ...right];
  const name = leftOver.flatMap(({ places }) => places.flatMap((place) => place?.pool?.name ?? []));
  const renamed = pairsUnder({ renamed: { match: { name } } }).filter(({ role }) => role);
  return renamed.length === 1
    ? [...pairs.filter((pair) => !leftOver.includes(pair)), { ...(renamed[0] as Pair), isRenamed: true }]
    : pairs;
}

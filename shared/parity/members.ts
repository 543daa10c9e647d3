// Who is in a group, and which pools fill its roles.
import { digestsOf, isHidden, plainLabels } from '../attributes/hidden.ts';
import { groupedBy } from '../base/grouped.ts';
import { groupRulesFor, overridesFor, roleRulesFor } from '../matrix/rules.ts';
import type { Group, RoleRules, Rules } from '../matrix/schema.ts';
import { isPattern, matchesPool, picksCluster, selectsProject } from '../matrix/select.ts';
import type { RuleRef } from '../matrix/types.ts';
import { type Cluster, mapOf, type Place, type Pool, resourceCount, type Severity } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import { byText } from '../model/ids.ts';
import { isApply } from '../model/terraform.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { addressOf, lacksAddress, mayBeRetiring, retirementOf } from './retiring.ts';

/** A role in one cluster: its rules there, and the pools that fill it. */
export interface FilledRole {
  rules: RoleRules;
  places: Place[];
  /** More pools may fill it: it matches by Terraform address, and some addresses are unknown. */
  uncertain: boolean;
}

export interface Member {
  place: Place;
  rules: Rules;
  /** The overrides that pick it. Members with the same ones have the same rules. */
  overrides: string;
  isReference: boolean;
  roles: Map<string, FilledRole>;
  /** The pools that fill no role and are not retiring. */
  others: Place[];
}

/** A group of the matrix, with the clusters that it has in this audit. */
export interface Membership {
  name: string;
  /** Its key in the matrix. With `per`, several groups share one. */
  declaredAs: string;
  group: Group;
  members: Member[];
  /** Clusters that the group lists, and that are known not to exist. */
  absent: string[];
  /** Clusters that the group lists, and that could not be read. */
  unreadListed: string[];
  /** How many more members there may be, in what could not be read. */
  unread: number;
  /** A reference written as a glob or KEY=VALUE can be several members, or none. */
  references: Member[];
}

/** The rule that a finding comes from. */
export interface Origin {
  /** Left out for the baseline, whose findings belong to the cluster's own group. */
  group?: string;
  role?: string;
  /** Set where the matrix overrules the attribute's own. */
  severity?: Severity;
  rules?: (RuleRef | undefined)[];
}

export function originOf(membership: Membership, member: Member, role?: string, rules?: Origin['rules']): Origin {
  const ofRole = role === undefined ? undefined : member.roles.get(role)?.rules.severity;
  return { group: membership.name, role, severity: ofRole ?? member.rules.severity, rules };
}

export function ruleName({ group, role }: Origin, what: string): string {
  return `rule ${[group ?? 'baseline', role ?? [], what].flat().join('/')}`;
}

export function labelOf({ values }: Pick<Cluster, 'values'>, key: string): string {
  const labels = plainLabels(values.resource_labels);
  return (Object.hasOwn(labels, key) && labels[key]) || '';
}

/** A pool that has a role's name and does not fill it must not pass for that role, unless the role is reported as missing. */
export function nameWithoutRole(base: string, roles: Map<string, FilledRole>): string {
  const role = roles.get(base);
  return role && !role.uncertain && (role.places.length > 0 || role.rules.optional) ? `${base} (no role)` : base;
}

/** An apply makes a replacement before its state has it. Until then the old pool stands for both, and the new one is `unmanaged`. */
function isArriving({ owners, states }: FleetFacts, { pools }: Cluster, pool: Pool): boolean {
  const isBeingReplaced = (old: Pool): boolean => {
    const source = baseName(old.name) === baseName(pool.name) && owners.get(old)?.record.source;
    return !!source && states.read.some((each) => each.source === source && each.lock && isApply(each.lock));
  };
  return !owners.get(pool) && pools.some((old) => old !== pool && isBeingReplaced(old));
}

export function memberOf(facts: FleetFacts, group: Group, cluster: Cluster, isReference: boolean): Member {
  const { compute } = facts.fleet.snapshot;
  const staying = cluster.pools.filter(
    (pool) => !pool.gkeOwned && !retirementOf(facts, cluster, pool) && !isArriving(facts, cluster, pool),
  );
  const pools = staying.filter((pool) => !mayBeRetiring(facts, cluster, pool));
  const variesBy = group.varies_by && Object.fromEntries(group.varies_by.map((key) => [key, labelOf(cluster, key)]));
  const placeOf = (pool: Pool): Place => ({ cluster, pool, compute, variesBy });
  const roles = new Map<string, FilledRole>();
  const filling = new Set<Pool>();
  for (const name of cluster.values.enable_autopilot ? [] : Object.keys(group.pools ?? {})) {
    const rules = roleRulesFor(group, name, cluster);
    const matching = pools.filter((pool) => matchesPool(rules.match ?? { name: [name] }, pool, addressOf(facts, pool)));
    const uncertain =
      pools.length < staying.length ||
      (Boolean(rules.match?.address) && pools.some((pool) => lacksAddress(facts, pool)));
    roles.set(name, { rules, places: matching.map(placeOf), uncertain });
    for (const pool of matching) filling.add(pool);
  }
  const others = pools.filter((pool) => !filling.has(pool));
  const filledRoles = [...roles].flatMap(([name, { places }]) => (places.length > 0 ? [name] : []));
  const poolNames = [...filledRoles, ...others.map((pool) => nameWithoutRole(baseName(pool.name), roles))].sort();
  return {
    place: { cluster, compute, poolNames, variesBy, now: facts.now },
    rules: groupRulesFor(group, cluster),
    overrides: overridesFor(group, cluster).join(' '),
    isReference,
    roles,
    others: others.map(placeOf),
  };
}

/** The name of the cluster's group. With `per`, a cluster without the label stays under the declared name. */
export function groupNameFor(declaredAs: string, { per }: Group, cluster: Pick<Cluster, 'values'>): string {
  const value = per === undefined || !labelOf(cluster, per) ? '' : (mapOf(cluster.values.resource_labels)[per] ?? '');
  // Six digits keep a few hundred groups apart.
  if (isHidden(value)) return `${declaredAs}/hidden-${digestsOf(value)[0]?.slice(0, 6)}`;
  return value ? `${declaredAs}/${value}` : declaredAs;
}

/** The clusters by the name of their group. */
function split(declaredAs: string, group: Group, clusters: Cluster[]): [string, Cluster[]][] {
  if (group.per === undefined || clusters.length === 0) return [[declaredAs, clusters]];
  const nameOf = (cluster: Cluster): string => groupNameFor(declaredAs, group, cluster);
  return [...groupedBy(clusters, nameOf)].sort(([a], [b]) => byText(a, b));
}

/** The groups that one entry of the matrix makes: one, or with `per` one for each value of that label. */
export function membershipsOf(facts: FleetFacts, declaredAs: string, group: Group): Membership[] {
  const { fleet } = facts;
  const { select, count } = group;
  const reference = group.reference && fleet.resolve(group.reference);
  const named = [...(group.clusters ?? []), ...(reference && !isPattern(reference) ? [reference] : [])];
  const listed = [...new Set(named.map((id) => fleet.resolve(id)))];
  const selected = select ? facts.selected(select) : [];
  const all = new Set([...listed.flatMap((id) => fleet.get(id) ?? []), ...selected.sort((a, b) => byText(a.id, b.id))]);

  facts.auditSize.add('places in groups', resourceCount([...all]));

  const mayHideMembers =
    select && (fleet.hasUnreadFolders || fleet.partlyRead().some((project) => selectsProject(select, project)));
  const absent = listed.filter((id) => fleet.presence(id) === 'absent');
  const unreadListed = listed.filter((id) => fleet.presence(id) === 'unread');
  return split(declaredAs, group, [...all]).map(([name, clusters]) => {
    const members = clusters.map((cluster) =>
      memberOf(facts, group, cluster, reference !== undefined && picksCluster(reference, cluster)),
    );
    return {
      name,
      declaredAs,
      group,
      members,
      absent,
      unreadListed,
      unread: Math.max(unreadListed.length, mayHideMembers ? Math.max(1, (count ?? Infinity) - members.length) : 0),
      references: members.filter(({ isReference }) => isReference),
    };
  });
}

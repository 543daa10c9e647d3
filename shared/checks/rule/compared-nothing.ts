// Rules that had nothing to compare in this fleet. They passed, and that proves nothing.
import { read, shortName } from '../../attributes/catalogue.ts';
import type { Attribute } from '../../attributes/types.ts';
import type { AuditedGroup, Facts } from '../../audit/check.ts';
import { groupedBy } from '../../base/grouped.ts';
import { listed } from '../../base/text.ts';
import type { Rules } from '../../matrix/types.ts';
import type { Draft } from '../../model/finding.ts';
import { type Cluster, UNKNOWN } from '../../model/fleet.ts';
import { type Origin, ruleName } from '../../parity/members.ts';
import { holds } from '../../parity/operators.ts';
import { clusterCount, isExcepted, type Peer, type PeerSet } from '../../parity/peer-sets.ts';

type Notes = Draft<'rule'>[];

/** Whether two clusters take part in comparing the attribute, each with a known value. */
function isCompared({ peers }: PeerSet, attribute: Attribute): boolean {
  const takesPart = ({ comparison, place }: PeerSet['peers'][number]): boolean =>
    comparison.attributes.has(attribute.path) && read(place, attribute) !== UNKNOWN;
  const first = peers.find(takesPart);
  return first !== undefined && peers.some((peer) => peer.place.cluster !== first.place.cluster && takesPart(peer));
}

function sameNote(origin: Origin, message: string, advice: string): Notes {
  return [{ ...origin, problem: 'compared nothing', subject: 'same', message, advice }];
}

const MAXIMUMS = ['autoscaling.max_node_count', 'autoscaling.total_max_node_count'];
const LIMITS = [...MAXIMUMS, 'autoscaling.min_node_count', 'autoscaling.total_min_node_count'];

/** Left out, these mean that there is no such limit, and not a limit of 0. */
const UNLIMITED = [...MAXIMUMS, 'node_config.kubelet_config.pod_pids_limit', 'node_config.max_run_duration'];

const USE_TOTALS =
  'For node limits use `min_nodes_total` and `max_nodes_total`, which hold however a limit is written.';

/** A key that no peer has may be misspelt, and a limit that no peer has may be written in its other form. */
function ofUnset(origin: Origin, same: Attribute[], peerSets: PeerSet[]): Notes {
  const places = peerSets.flatMap(({ peers }) => peers.map(({ place }) => place));
  const isUnset = (attribute: Attribute): boolean =>
    places.every((place) => !place.pool !== (attribute.level === 'cluster') || read(place, attribute) === undefined);
  const limits = same.filter(({ path, derived }) => LIMITS.includes(path) || derived?.from.includes('autoscaling'));
  const maximums = limits.every(isUnset) ? limits.filter(({ path }) => MAXIMUMS.includes(path)) : [];
  const keys = same.filter((attribute) => attribute.entry && isUnset(attribute));
  if (keys.length + maximums.length === 0) return [];
  return sameNote(
    origin,
    `\`same\` names ${listed(
      [...keys, ...maximums].map(({ path }) => shortName(path)),
      5,
    )}, which no peer sets.`,
    maximums.length > 0 ? USE_TOTALS : 'Check how the key is spelt.',
  );
}

/** The attributes in a list under `same` that no two clusters were compared in. */
function ofNamed(origin: Origin, same: Rules['same'], except: Attribute[], peerSets: PeerSet[]): Notes {
  if (!Array.isArray(same)) return [];
  if (same.length === 0) return sameNote(origin, '`same` names no attribute.', 'Name some, or write `same: all`.');
  const idle = same.filter(
    (attribute) =>
      !isExcepted(attribute, except) &&
      !peerSets.some(
        (set) => (set.label === undefined) === (attribute.level === 'cluster') && isCompared(set, attribute),
      ),
  );
  if (idle.length === 0)
    return ofUnset(
      origin,
      same.filter((each) => !isExcepted(each, except)),
      peerSets,
    );
  return sameNote(
    origin,
    `\`same\` did not compare ${listed([...new Set(idle.map(({ path }) => shortName(path)))], 5)}: fewer than two clusters have a known value, a matching pool, and no override for it.`,
    'Check the overrides and the roles, or use `expect`.',
  );
}

function ofRole({ name, group, peerSets }: AuditedGroup, role: string, { same, except = [] }: Rules): Notes {
  const sets = peerSets.filter(({ peers }) => peers[0]?.origin.role === role);
  const peers = sets.flatMap((set) => set.peers);
  const origin = { group: name, role };
  if (!same || !peers[0] || sets.some(({ unread, lacksReference }) => unread > 0 || lacksReference)) return [];
  if (clusterCount(peers) > 1) return ofNamed(origin, same, [...(group.except ?? []), ...except], sets);
  const message = `\`same\` compared nothing: only ${peers[0].place.cluster.id} has a pool in the role ${role}.`;
  return sameNote(origin, message, "Check the role's `match`, or use `expect`.");
}

/** The clusters whose pools were to be compared and have no counterpart, where no difference in `pools` will say so. */
function withUnpairedPools({ peerSets }: AuditedGroup): string[] {
  const [ofClusters, ...ofPools] = peerSets;
  const comparing = ofPools.map(({ peers }) => peers.filter(({ comparison }) => comparison.attributes.size > 0));
  const clustersOf = (sets: Peer[][]): Set<Cluster> => new Set(sets.flat().map(({ place }) => place.cluster));
  const paired = clustersOf(comparing.filter((peers) => clusterCount(peers) > 1));
  const withoutRole = clustersOf(comparing.map((peers) => peers.filter(({ origin }) => origin.role === undefined)));
  return (ofClusters?.peers ?? [])
    .filter(({ place: { cluster } }) => withoutRole.has(cluster) && !paired.has(cluster))
    .filter(({ comparison }) => !comparison.attributes.has('pools'))
    .map(({ place }) => place.cluster.id);
}

function ofSame(audited: AuditedGroup): Notes {
  const { name, group, members, absent, unread, peerSets } = audited;
  const roles = Object.entries(group.pools ?? {});
  // A member that is missing or unread has its own finding or blind spot.
  if (!members[0] || absent.length + unread > 0 || !(group.same || roles.some(([, { same }]) => same))) return [];
  if (members.length === 1) {
    return sameNote(
      { group: name },
      `\`same\` compared nothing: ${members[0].place.cluster.id} is the group's only cluster.`,
      'Look for a cluster that lost its label or is not watched. Set `count` to be alerted when a member goes.',
    );
  }
  const ofRoles = roles.flatMap(([role, rules]) => ofRole(audited, role, rules));
  if (peerSets.some(({ lacksReference }) => lacksReference)) return ofRoles;
  const ofStandard = members.map(({ place }) => place.cluster).filter(({ values }) => !values.enable_autopilot);
  if (group.same === 'all' && ofStandard.length > 1 && ofStandard.every(({ pools }) => pools.length === 0))
    return sameNote(
      { group: name },
      '`same` compared no pools: no cluster has any.',
      'If you audited a dump, save it with all its fields.',
    );
  const unpaired = withUnpairedPools(audited);
  const ofGroup =
    unpaired.length > 0
      ? sameNote(
          { group: name },
          `\`same\` compared no pools of ${listed(unpaired)}: no other cluster has a pool with the same role or base name.`,
          'Give the pools that do one job a role, with a `match`.',
        )
      : ofNamed({ group: name }, group.same, group.except ?? [], peerSets);
  return [...ofGroup, ...ofRoles];
}

/** A cluster is compared only in what its peers are compared in too, so an override's own `same` may reach nobody. */
function ofOverriddenSame({ name, group, members, absent, unread, peerSets }: AuditedGroup): Notes {
  if (members.length < 2 || absent.length + unread > 0) return [];
  return [undefined, ...Object.keys(group.pools ?? {})].flatMap((role) => {
    const origin = { group: name, role };
    const usual = role === undefined ? group.same : group.pools?.[role]?.same;
    const inUse = members.flatMap(({ rules, roles }) => (role === undefined ? rules : (roles.get(role)?.rules ?? [])));
    const own = groupedBy(
      inUse.filter(({ same }) => same !== usual),
      ({ same }) => same,
    );
    if (own.size === 0) return [];
    const sets = peerSets.filter(({ peers }) => role === undefined || peers[0]?.origin.role === role);
    return [...own].flatMap(([same, [rules]]) => {
      if (same !== 'all') return same?.length ? ofNamed(origin, same, rules?.except ?? [], sets) : [];
      if (sets.some(({ peers }) => clusterCount(peers.filter(({ comparison }) => comparison.all)) > 1)) return [];
      const message = "An override's `same: all` holds for one cluster only, so nothing was compared by it.";
      return sameNote(origin, message, 'Put it on the group or the role, and give other clusters an `except`.');
    });
  });
}

/** An `expect` that overrides, or rules that take precedence, have replaced in every place. */
function ofExpect({ matrix: { baseline = {} }, groups, expectations, fleet }: Facts): Notes {
  const applied = new Set(expectations.map(({ tests }) => tests));
  const unused = (origin: Origin, { expect = [] }: Rules): Notes =>
    expect
      .filter(({ tests }) => tests && !applied.has(tests))
      .map(({ attribute }) => ({
        ...origin,
        attribute: attribute.path,
        problem: 'compared nothing',
        subject: 'expect',
        message: `The rule on ${shortName(attribute.path)} was applied to no ${attribute.level}.`,
        advice: "If it is in an override, check that override's key. If other rules replace it everywhere, delete it.",
      }));
  const ofGroups = [...groupedBy(groups, ({ declaredAs }) => declaredAs)].flatMap(([name, parts]) => {
    const members = parts.flatMap((part) => part.members);
    const { group } = parts[0] as AuditedGroup;
    // A group with no member and a role that nothing fills are `missing` findings.
    const filled = Object.entries(group.pools ?? {}).filter(([role]) =>
      members.some(({ roles }) => roles.get(role)?.places.length),
    );
    if (members.length === 0 || parts.some(({ absent }) => absent.length > 0)) return [];
    return [
      ...unused({ group: name }, group),
      ...filled.flatMap(([role, rules]) => unused({ group: name, role }, rules)),
    ];
  });
  const written = [baseline, ...Object.values(baseline.overrides ?? {})];
  const ofBaseline = fleet.snapshot.clusters.length > 0 ? written.flatMap((rules) => [rules, rules.pools ?? {}]) : [];
  return [...ofBaseline.flatMap((rules) => unused({}, rules)), ...ofGroups];
}

/** A `max` on a limit that is left out passes, although nothing limits the pool. */
function ofUnlimited({ expectations }: Facts): Notes {
  const idle = expectations.filter(
    ({ place, attribute, tests }) =>
      UNLIMITED.includes(attribute.path) &&
      tests?.some(({ operator }) => operator === 'max') &&
      tests.every((test) => holds({ attribute, reference: undefined }, test, undefined)) &&
      read(place, attribute) === undefined,
  );
  const byRule = groupedBy(idle, ({ origin, attribute }) => ruleName(origin, attribute.path));
  return [...byRule.values()].flatMap((same) =>
    same.slice(0, 1).map(({ origin: { group, role }, attribute: { path } }) => ({
      group,
      role,
      attribute: path,
      problem: 'compared nothing' as const,
      subject: 'max',
      message: `The \`max\` on ${shortName(path)} limits nothing in ${listed([...new Set(same.map(({ place }) => place.cluster.id))])}, where a pool leaves it out.`,
      advice: MAXIMUMS.includes(path) ? USE_TOTALS : 'Add a `min`, so that it must be set.',
    })),
  );
}

const AUTHORIZED_NETWORKS = 'master_authorized_networks_config';

/** A rule that forbids a network passes where authorized networks are off, although every address is let in there. */
function ofOpenNetworks({ expectations }: Facts): Notes {
  const idle = expectations.filter(
    ({ place: { cluster }, attribute, tests }) =>
      attribute.path === `${AUTHORIZED_NETWORKS}.cidr_blocks` &&
      tests?.every(({ operator }) => operator === 'not') &&
      !cluster.values[AUTHORIZED_NETWORKS] &&
      !cluster.unknown.has(AUTHORIZED_NETWORKS),
  );
  return [...groupedBy(idle, ({ origin }) => origin.group)].map(([group, same]) => ({
    group,
    attribute: `${AUTHORIZED_NETWORKS}.cidr_blocks`,
    problem: 'compared nothing',
    subject: 'not',
    message: `The \`not\` on authorized networks keeps nobody out of ${listed(same.map(({ place }) => place.cluster.id))}, where they are off.`,
    advice: `Expect \`${AUTHORIZED_NETWORKS}: true\` as well.`,
  }));
}

/** With a blind spot, what a rule is for may lie in what was not read. */
export function rulesThatComparedNothing(facts: Facts, hasBlindSpots: boolean): Notes {
  return [
    ...facts.groups.flatMap(ofSame),
    ...facts.groups.flatMap(ofOverriddenSame),
    ...ofUnlimited(facts),
    ...ofOpenNetworks(facts),
    ...(hasBlindSpots ? [] : ofExpect(facts)),
  ];
}

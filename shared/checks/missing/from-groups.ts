// Whether a group has the clusters, and its clusters the pools, that the matrix says.
import type { Facts } from '../../audit/check.ts';
import { at, fail, pass, type Result, unknown } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { counted, listed } from '../../base/text.ts';
import { namedClusters } from '../../matrix/needs.ts';
import type { PoolMatch } from '../../matrix/selectors.ts';
import { isLabelPattern, isPattern, matchesPool, picksCluster, selectsProject } from '../../matrix/select.ts';
import { unlisted } from '../../model/blind-spot.ts';
import type { Cluster } from '../../model/fleet.ts';
import { missingPools } from '../../ownership/owners.ts';
import { type Member, type Membership, originOf, ruleName } from '../../parity/members.ts';
import { NO_ADDRESS, retirementOf } from '../../parity/retiring.ts';

type Results = Result<'missing'>[];

/** A `describe` dump holds one cluster, so the group may have members that we cannot see. */
function checkSelectorSeesAll({ fleet }: Facts, { name, group: { select }, members }: Membership): Results {
  const project =
    select && fleet.partlyRead().find((each) => selectsProject(select, each) && !fleet.hasBlindSpot(each));
  if (!project) return [];
  const source = ruleName({ group: name }, 'select');
  const cluster = members[0]?.place.cluster.id ?? `${project}/*`;
  return [unknown({ group: name }, { source, cluster, group: name, cause: unlisted(project) })];
}

function checkEnoughClusters({
  name,
  group: { count, severity, lines = {} },
  members,
  absent,
}: Membership): Result<'missing'> {
  // A listed cluster that is absent has a finding of its own.
  if (members.length + absent.length >= (count ?? 1)) {
    // If `count` was deleted from the matrix, an earlier finding about it is no longer audited, rather than fixed.
    return pass({ group: name, subject: null, only: ({ declared }) => declared === null || count !== undefined });
  }
  return fail({
    severity,
    against: ['matrix'],
    group: name,
    rules: [lines.clusters, lines.select, lines.count],
    live: members.length,
    declared: count ?? null,
    message:
      count === undefined
        ? 'No cluster matches the selector.'
        : `The group has ${counted(members.length, 'cluster')}, and the matrix declares ${count}.`,
    advice: 'Look for a cluster that was deleted, lost its label, or is in a project that is not under `projects`.',
  });
}

/** A reference that picks no member leaves `same` without the standard that was meant. */
function checkHasReference({ name, group: { reference, severity, lines }, members, references }: Membership): Results {
  if (reference === undefined || !isPattern(reference) || references.length > 0 || members.length === 0) return [];
  return [
    fail({
      severity,
      against: ['matrix'],
      group: name,
      subject: reference,
      rules: [lines?.reference],
      message: `No cluster of the group ${isLabelPattern(reference) ? 'has the label' : 'matches'} ${reference}, so it has no reference, and its clusters follow their majority.`,
      advice: 'Label or name the cluster that the others should match, or leave these out with `select.exclude`.',
    }),
  ];
}

function checkOverridesApply({ matrix, fleet }: Facts, { name, group, members }: Membership): Results {
  const sections = [group, ...Object.values(group.pools ?? {})];
  const patterns = [...new Set(sections.flatMap(({ overrides = {} }) => Object.keys(overrides)))];
  if (patterns.length === 0) return [];
  // A named cluster that is absent has a finding of its own.
  const absent = namedClusters(matrix).filter((id) => fleet.presence(id) === 'absent');
  const clusters = [...members.map(({ place }) => place.cluster), ...absent.map((id) => ({ id }))];
  return patterns
    .filter((pattern) => !clusters.some((cluster) => picksCluster(pattern, cluster)))
    .map((pattern) =>
      fail({
        severity: 'warning',
        against: ['matrix'],
        group: name,
        subject: pattern,
        rules: sections.map(({ lines }) => lines?.[`overrides.${pattern}`]),
        message: `An override is for ${pattern}, which is not in the group.`,
        advice: 'Correct the override, or delete it.',
      }),
    );
}

/** A role that is optional everywhere, and filled nowhere, would otherwise pass in silence. */
function checkRolesAreUsed({ name, group, members }: Membership): Results {
  const doesWithout = ({ roles }: Member, role: string): boolean => {
    const filled = roles.get(role);
    return !filled || (filled.rules.optional === true && filled.places.length === 0 && !filled.uncertain);
  };
  return Object.keys(group.pools ?? {})
    .filter((role) => members.length > 0 && members.every((member) => doesWithout(member, role)))
    .map((role) =>
      fail({
        severity: 'warning',
        against: ['matrix'],
        group: name,
        role,
        subject: role,
        rules: [group.pools?.[role]?.lines?.['']],
        message: `No pool of any cluster fills the role ${role}, so its rules check nothing.`,
        advice: "Correct the role's `match`, or delete the role. Autopilot pools fill none.",
      }),
    );
}

function matchText({ name, labels, address }: PoolMatch): string {
  const parts = [
    name && `name ${name.join(' or ')}`,
    labels && `labels ${JSON.stringify(labels)}`,
    address && `address ${address.join(' or ')}`,
  ];
  return parts.filter(Boolean).join(' and ');
}

function poolsText(facts: Facts, cluster: Cluster): string {
  const names = cluster.pools.map((pool) =>
    retirementOf(facts, cluster, pool) ? `${pool.name} (retiring, so it fills none)` : pool.name,
  );
  return names.length > 0 ? `The cluster has ${listed(names, 5)}.` : 'The cluster has no pools.';
}

function checkRolesAreFilled(facts: Facts, membership: Membership, member: Member): Results {
  const { cluster } = member.place;
  return [...member.roles].flatMap(([role, { rules, places, uncertain }]): Results => {
    const origin = originOf(membership, member, role);
    const question = { cluster: cluster.id, subject: role };
    if (uncertain)
      return [unknown(question, { source: ruleName(origin, 'match'), group: origin.group, cause: NO_ADDRESS })];
    if (places.length > 0) return [pass(question)];
    if (rules.optional) return [];
    const match = rules.match ?? { name: [role] };
    // A pool deleted by hand is missing from its state and from its role. Naming the pool makes that one finding.
    const deleted = missingPools(facts, cluster).find(({ pool = '', values, address }) =>
      matchesPool(match, { name: pool, values }, address),
    );
    return [
      fail({
        severity: origin.severity,
        against: ['matrix'],
        group: origin.group,
        role,
        rules: [rules.lines?.['']],
        ...at(member.place),
        ...(deleted ? { pool: deleted.pool } : { subject: role }),
        message: `No pool fills the role ${role} (${matchText(match)}). ${poolsText(facts, cluster)}`,
        advice: "Build the pool, correct the role's `match`, or make the role `optional` for this cluster.",
      }),
    ];
  });
}

/** Every override, role and reference that has not failed is in use, or has been deleted. */
function passOtherSubjects(group: string): Result<'missing'> {
  return pass({ group, only: ({ subject }) => subject !== null });
}

function checkGroup(facts: Facts, membership: Membership): Results {
  const { name, unread, members } = membership;
  return [
    ...(unread > 0
      ? [unknown({ group: name })]
      : [checkEnoughClusters(membership), ...checkHasReference(membership), passOtherSubjects(name)]),
    ...members.flatMap((member) => checkRolesAreFilled(facts, membership, member)),
  ];
}

/** The rules of one entry of the matrix. With `per`, an override or a role need only be of use in one of its groups. */
function checkEntry(facts: Facts, groups: Membership[]): Results {
  const [first] = groups as [Membership];
  const whole = { ...first, name: first.declaredAs, members: groups.flatMap(({ members }) => members) };
  const unused =
    whole.unread > 0
      ? []
      : [...checkOverridesApply(facts, whole), ...checkRolesAreUsed(whole), passOtherSubjects(whole.name)];
  return [...checkSelectorSeesAll(facts, whole), ...groups.flatMap((group) => checkGroup(facts, group)), ...unused];
}

export function checkGroups(facts: Facts): Results {
  return [...groupedBy(facts.groups, ({ declaredAs }) => declaredAs).values()].flatMap((groups) =>
    checkEntry(facts, groups),
  );
}

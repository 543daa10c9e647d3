// Rules that had nothing to compare in this fleet. They passed, and that proves nothing.
import { read, shortName } from '../../attributes/catalogue.ts';
import type { Facts } from '../../audit/check.ts';
import type { Draft } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { listed } from '../../base/text.ts';
import type { Rules } from '../../matrix/schema.ts';
import { selects } from '../../matrix/select.ts';
import { type Origin, ruleName } from '../../parity/members.ts';
import { holds } from '../../parity/operators.ts';
import type { AuditedGroup } from '../../parity/rows.ts';
import { idleSame, MAXIMUMS, USE_TOTALS } from './idle-same.ts';

type Notes = Draft<'rule'>[];

/** Left out, these mean that there is no such limit, and not a limit of 0. */
const UNLIMITED = [...MAXIMUMS, 'node_config.kubelet_config.pod_pids_limit', 'node_config.max_run_duration'];

/** An `expect` that overrides, or rules that take precedence, have replaced in every place. */
function ofExpect({ matrix: { baseline = {} }, groups, expectations, fleet }: Facts): Notes {
  const applied = new Set(expectations.map(({ tests }) => tests));
  const unused = (origin: Origin, { expect = [] }: Rules): Notes =>
    expect
      .filter(({ tests }) => tests && !applied.has(tests))
      .map(({ attribute, rule }) => ({
        ...origin,
        rules: [rule],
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
    same.slice(0, 1).map(({ origin: { group, role }, attribute: { path }, rule }) => ({
      rules: [rule],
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
    rules: same.slice(0, 1).map(({ rule }) => rule),
    message: `The \`not\` on authorized networks keeps nobody out of ${listed(same.map(({ place }) => place.cluster.id))}, where they are off.`,
    advice: `Expect \`${AUTHORIZED_NETWORKS}: true\` as well.`,
  }));
}

/** A pager whose `select` has a typing mistake would look like a quiet fleet. */
function ofDestinations({ matrix: { notify = {} }, fleet }: Facts): Notes {
  return Object.entries(notify)
    .filter(([, { select }]) => select && !fleet.snapshot.clusters.some((cluster) => selects(select, cluster)))
    .map(([name]) => ({
      severity: 'warning',
      problem: 'compared nothing',
      subject: `notify.${name}`,
      message: `The \`select\` of notify.${name} matches no cluster, so it hears of no finding in any.`,
      advice: 'Correct the `select`, or remove it.',
    }));
}

/** With a blind spot, what a rule is for may lie in what was not read. */
export function rulesThatComparedNothing(facts: Facts, hasBlindSpots: boolean): Notes {
  return [
    ...facts.groups.flatMap((group) => idleSame(facts.table, group)),
    ...ofUnlimited(facts),
    ...ofOpenNetworks(facts),
    ...(hasBlindSpots ? [] : [...ofExpect(facts), ...ofDestinations(facts)]),
  ];
}

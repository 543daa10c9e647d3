// The `groups` of a first matrix, as text.
import { groupedBy } from '../../base/grouped.ts';
import { mapValues } from '../../base/map-values.ts';
import { clipped, counted, inert, listed } from '../../base/text.ts';
import { globOfAny, isPattern } from '../../matrix/select.ts';
import type { Cluster } from '../../model/fleet.ts';
import { flowYaml } from '../../waivers/writing.ts';
import { labelsOf, type Stage, STAGE_ORDER } from './naming.ts';
import type { Proposal } from './proposals.ts';
import { type DraftRole, rolesFor } from './roles.ts';

export const MOST_IN_A_COMMENT = 4;

/** Other YAML readers refuse a file that uses one anchor more often. */
const MOST_SHARING = 99;

type Entry = [key: string, value: unknown, comment: string];

export function line(depth: number, key: string, value?: unknown, comment?: string): string {
  const written = value === undefined ? '' : ` ${flowYaml(value)}`;
  return `${'  '.repeat(depth)}${flowYaml(key)}:${written}${comment ? ` # ${inert(clipped(comment, 120))}` : ''}`;
}

/** The patterns of the group's environments, by stage. */
export function stagesOf({ environments }: Proposal): [Stage, string[]][] {
  const byStage = groupedBy([...environments.values()], ({ stage }) => stage);
  return STAGE_ORDER.flatMap((stage) => {
    const patterns = [...new Set(byStage.get(stage)?.map(({ pattern }) => pattern))].sort();
    return patterns.length > 0 ? [[stage, patterns]] : [];
  });
}

function memberEntries({ clusters, select, per, why }: Proposal, isDiscovering: boolean): Entry[] {
  const ids = clusters.map(({ id }) => id);
  if (!select) return [['clusters', ids, why]];
  const selected: Entry = ['select', select, `${counted(ids.length, 'cluster')} today`];
  if (per) {
    const values = [...new Set(clusters.map((cluster) => labelsOf(cluster)[per] ?? ''))].sort();
    return [selected, ['per', per, `a group each for ${listed(values, 4)}`]];
  }
  // A fleet that is discovered is expected to grow.
  if (isDiscovering) return [selected];
  return [selected, ['count', ids.length, 'so that a lost cluster is noticed; raise it for a new one']];
}

function referenceEntry(reference: string): Entry {
  return ['reference', reference, 'the others must match production'];
}

function standbysOf(proposal: Proposal): string[] {
  return (proposal.holdsStandbys && proposal.reference && new Map(stagesOf(proposal)).get('standby')) || [];
}

/** What is particular to the group's own names and pools. */
function ownEntries({ variesBy, except, exceptInPools }: Proposal, roles: Record<string, DraftRole>): Entry[] {
  const why =
    exceptInPools.size > 0
      ? 'how single pools differ as a rule'
      : 'so that they are paired whatever their names, and the next one too';
  const entries: Entry[] = [
    ['varies_by', variesBy, 'names may contain these labels'],
    ['except', except.get('') ?? [], 'these differ throughout, so that is taken as meant'],
    ['pools', roles, why],
  ];
  return entries.filter(([, value]) => Object.keys(value as object).length > 0);
}

/** What follows from the environments, which several groups may have in common. */
function ruleLines(proposal: Proposal, roles: Record<string, DraftRole>): string[] {
  const { except, environments, reference } = proposal;
  const [stages, standbys] = [stagesOf(proposal), standbysOf(proposal)];
  const order = stages.map(([, patterns]) => (patterns.length > 1 ? patterns : patterns[0]));
  const hasEarlierStage = stages.length > 1 && stages[0]?.[0] !== 'production';
  const names = new Map([...environments.values()].map(({ pattern, name }) => [pattern, name]));
  const canGrow = mapValues(roles, () => ({ expect: { reachable_nodes: { min: 'reference' } } }));
  const overrides = [...new Set([...except.keys(), ...standbys])].sort().flatMap((pattern) => {
    const own = except.get(pattern)?.filter((name) => !except.get('')?.includes(name));
    const isStandby = standbys.includes(pattern) && Object.keys(roles).length > 0;
    const rules = { except: own?.length ? own : undefined, pools: isStandby ? canGrow : undefined };
    const why = isStandby
      ? 'it must be able to grow as far as production'
      : `how ${names.get(pattern) ?? pattern} differs as a rule`;
    return (rules.except ?? rules.pools) ? line(3, pattern, rules, why) : [];
  });
  return [
    ...(reference && isPattern(reference) ? [line(2, ...referenceEntry(reference))] : []),
    line(2, 'same', 'all', 'every setting, apart from their own names, ranges and zones'),
    ...(hasEarlierStage
      ? [line(2, 'promotion', { order, within: '14d' }, 'a change through Terraform may take this way')]
      : []),
    ...(overrides.length > 0 ? [line(2, 'overrides'), ...overrides] : []),
  ];
}

/** An entry for the applications that have one cluster. No other picks them, so a second would go unnoticed. */
function loneApplicationLines(proposals: Proposal[], lone: Cluster[]): string[] {
  const grouped = proposals.flatMap(({ clusters }) => clusters);
  return [...groupedBy(proposals, ({ label }) => label)].flatMap(([key, same]) => {
    if (!key) return [];
    const taken = new Set(grouped.map((cluster) => labelsOf(cluster)[key]));
    const values = lone.flatMap((cluster) => labelsOf(cluster)[key] || []).filter((value) => !taken.has(value));
    if (values.length === 0) return [];
    const select = { labels: { [key]: globOfAny(values.sort()) } };
    const variesBy = [...new Set(same.flatMap((each) => each.variesBy))];
    const group = { select, per: key, count: 1, same: 'all', varies_by: variesBy.length > 0 ? variesBy : undefined };
    return line(1, `lone-${key}s`, group, 'one cluster each today; a second is reported, so that you can regroup them');
  });
}

/** Groups whose rules are alike share them through an anchor, and take one line each. */
export function groupsLines(proposals: Proposal[], lone: Cluster[], isDiscovering: boolean): string[] {
  const groups = proposals.map((proposal) => {
    const roles = rolesFor(proposal, standbysOf(proposal).length > 0);
    const [members, own] = [memberEntries(proposal, isDiscovering), ownEntries(proposal, roles)];
    if (proposal.reference && !isPattern(proposal.reference)) members.push(referenceEntry(proposal.reference));
    return { proposal, members, own, rules: ruleLines(proposal, roles) };
  });
  const alike = [...groupedBy(groups.slice(0, MOST_SHARING), ({ rules }) => rules.join()).values()].filter(
    ([first, second]) => second && first && first.rules.length > 2,
  );
  const anchorOf = new Map(alike.flatMap((same, at) => same.map((each) => [each, `rules${at ? at + 1 : ''}`])));
  const shared = alike.flatMap((same) => {
    const [first] = same as [(typeof groups)[number]];
    const names = listed(
      same.map(({ proposal }) => proposal.name),
      MOST_IN_A_COMMENT,
    );
    const anchor = anchorOf.get(first);
    return [
      `x-${anchor}: &${anchor} # ${inert(`what ${names} have in common`)}`,
      ...first.rules.map((each) => each.slice(2)),
    ];
  });
  const lines = groups.flatMap((group) => {
    const { proposal, members, own, rules } = group;
    const anchor = anchorOf.get(group);
    const written = (entries: Entry[]): string[] => entries.map((entry) => line(2, ...entry));
    return anchor
      ? [
          line(1, proposal.name, Object.fromEntries([...members, ...own]), members[0]?.[2]).replace(
            '{',
            `{ <<: *${anchor},`,
          ),
        ]
      : [line(1, proposal.name), ...written(members), ...rules, ...written(own)];
  });
  return lines.length > 0 ? [...shared, line(0, 'groups'), ...lines, ...loneApplicationLines(proposals, lone)] : [];
}

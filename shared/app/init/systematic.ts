// Tells a difference that is the rule, such as a smaller staging, from an outlier.
import { findAttribute, shortName } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import { attributesInSet, SETS } from '../../matrix/sets.ts';
import type { Finding } from '../../model/finding.ts';
import { sidesOfTie, type TieSide } from '../../model/ties.ts';
import { type Environment, labelsOf } from './naming.ts';
import type { Proposal } from './proposals.ts';

/** One cluster that differs from its peers in what `name` stands for in `except`. */
interface Deviation {
  name: string;
  /** Its set, such as `size`, or else its name. */
  kind: string;
  cluster: string;
  group: string | null;
}

const SET_OF = new Map(
  Object.keys(SETS).flatMap((set) =>
    (attributesInSet(set, ['cluster', 'pool']) ?? []).map(({ path }) => [path, set] as const),
  ),
);

function namesInExcept({ attribute, keys }: Finding): string[] {
  const path = attribute ?? '';
  // `labels` alone would mean the cluster's labels as well as the nodes'.
  const name = findAttribute('cluster', shortName(path)) ? path : shortName(path);
  return keys?.length ? keys.map((key) => `${name}.${key}`) : [name];
}

function deviationsIn(findings: Finding[], lesser: ReadonlyMap<string, Environment>): Deviation[] {
  return findings
    .filter(({ kind, against }) => kind === 'divergence' && against.includes('peers') && !against.includes('state'))
    .flatMap((finding) => {
      // In a tie, the side that has production is taken for the usual one.
      const isUsual = ({ clusters }: TieSide): number => Number(clusters.some((id) => !lesser.has(id)));
      const sides = sidesOfTie(finding).toSorted((a, b) => isUsual(b) - isUsual(a));
      const clusters = finding.cluster ? [finding.cluster] : sides.slice(1).flatMap((side) => side.clusters);
      return namesInExcept(finding).flatMap((name) =>
        clusters.map((cluster) => ({
          name,
          kind: SET_OF.get(finding.attribute ?? '') ?? name,
          cluster,
          group: finding.group,
        })),
      );
    });
}

function distinct(deviations: Deviation[], part: 'cluster' | 'group'): number {
  return new Set(deviations.map((each) => each[part])).size;
}

/** It is usual for staging to be smaller, cheaper or newer, so less evidence is asked for a set than for an attribute. */
function isRuleInEnvironment(name: string, differing: number, clusters: number): boolean {
  return name in SETS ? 3 * differing >= clusters : differing >= 2 && 2 * differing >= clusters;
}

function isRuleInGroup(name: string, deviations: Deviation[], { clusters, per }: Proposal): boolean {
  const differing = distinct(deviations, 'cluster');
  if (differing >= 3 && (name === 'pools' ? 2 : 3) * differing > clusters.length) return true;
  const parts = per ? new Set(clusters.map((cluster) => labelsOf(cluster)[per])).size : 1;
  return distinct(deviations, 'group') >= 2 && 2 * distinct(deviations, 'group') >= parts;
}

/** What to add to `except`, by the pattern of an environment, or under '' for the whole group. */
export function systematicDifferences(proposal: Proposal, findings: Finding[]): [pattern: string, name: string][] {
  const lesser = new Map([...proposal.environments].filter(([, { stage }]) => stage !== 'production'));
  const members = groupedBy([...lesser.values()], ({ pattern }) => pattern);
  return [...groupedBy(deviationsIn(findings, lesser), ({ kind }) => kind)].flatMap(([kind, deviations]) => {
    const byEnvironment = [...groupedBy(deviations, ({ cluster }) => lesser.get(cluster)?.pattern ?? '')];
    return byEnvironment.flatMap(([pattern, same]) => {
      const own = members.get(pattern);
      const names = [...new Set(same.map(({ name }) => name))];
      const isRule = (name: string): boolean => {
        if (!own)
          return isRuleInGroup(
            name,
            same.filter((each) => each.name === name),
            proposal,
          );
        // A standby may idle small, but must be able to grow into production.
        if (own[0]?.stage === 'standby' && kind in SETS) return name === 'min_nodes_total';
        return isRuleInEnvironment(kind, distinct(same, 'cluster'), own.length);
      };
      return names.filter(isRule).map((name): [string, string] => [pattern, name]);
    });
  });
}

/** Whether, in some attribute, all the other clusters of a group agree against its only reference. */
export function hasOutvotedReference({ clusters, per, name }: Proposal, findings: Finding[]): boolean {
  const sizes = groupedBy(clusters, (cluster) => (per ? `${name}/${labelsOf(cluster)[per]}` : name));
  const differing = findings.filter(({ cluster, against }) => cluster !== null && against.join() === 'peers');
  const agreeing = groupedBy(differing, ({ group, attribute, live }) => JSON.stringify([group, attribute, live]));
  return [...agreeing.values()].some((same) => {
    const others = (sizes.get(same[0]?.group ?? '')?.length ?? 0) - 1;
    return others >= 2 && new Set(same.map(({ cluster }) => cluster)).size >= others;
  });
}

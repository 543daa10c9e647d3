// Tells a difference that is the rule, such as a smaller staging, from an outlier.
import { findAttribute, shortName } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import { attributesInSet, SETS } from '../../matrix/sets.ts';
import type { Finding } from '../../model/finding.ts';
import type { Cluster } from '../../model/fleet.ts';
import { sidesOfTie, type TieSide } from '../../model/ties.ts';
import { type Environment, labelsOf } from './naming.ts';
import type { Proposal } from './proposals.ts';

/** One cluster that differs from its peers in what `name` stands for in `except`. */
interface Deviation {
  name: string;
  /** Whether it is in a set, such as `size`. */
  isInSet: boolean;
  cluster: string;
  group: string | null;
}

const IN_SETS = new Set(
  Object.keys(SETS).flatMap((set) => (attributesInSet(set, ['cluster', 'pool']) ?? []).map(({ path }) => path)),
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
          isInSet: IN_SETS.has(finding.attribute ?? ''),
          cluster,
          group: finding.group,
        })),
      );
    });
}

function distinct(deviations: Deviation[], part: 'cluster' | 'group'): number {
  return new Set(deviations.map((each) => each[part])).size;
}

function isRuleInEnvironment(same: Deviation[], members: Environment[]): boolean {
  const { name, isInSet } = same[0] as Deviation;
  const differing = distinct(same, 'cluster');
  // A standby may idle small, but must be able to grow into production.
  if (members[0]?.stage === 'standby' && isInSet && name !== 'min_nodes_total') return false;
  // It is usual for staging to be smaller, cheaper or newer, so there a sole cluster is evidence enough.
  return 2 * differing > members.length && (isInSet || differing >= 2);
}

/** If all of the peers differ, they were outvoted by other environments, and may well agree with each other. */
function isRuleAmong(same: Deviation[], peers: Cluster[]): boolean {
  const differing = distinct(same, 'cluster');
  return 2 * differing >= peers.length && differing < peers.length && (differing >= 3 || distinct(same, 'group') >= 2);
}

/** What to add to `except`, by the pattern of an environment or an application, or under '' for the whole group. */
export function systematicDifferences(proposal: Proposal, findings: Finding[]): [pattern: string, name: string][] {
  const { clusters, environments, per } = proposal;
  const lesser = new Map([...environments].filter(([, { stage }]) => stage !== 'production'));
  const members = groupedBy([...lesser.values()], ({ pattern }) => pattern);
  const peers = clusters.filter(({ id }) => !lesser.has(id));
  const parts = groupedBy(peers, (cluster) => (per ? `${per}=${labelsOf(cluster)[per]}` : ''));
  const partOf = new Map([...parts].flatMap(([pattern, part]) => part.map(({ id }) => [id, pattern])));
  return [...groupedBy(deviationsIn(findings, lesser), ({ name }) => name)].flatMap(([name, deviations]) => {
    const inPeers = deviations.filter(({ cluster }) => !lesser.has(cluster));
    if (2 * distinct(inPeers, 'group') > parts.size && isRuleAmong(inPeers, peers)) return [['', name]];
    return [
      ...groupedBy(deviations, ({ cluster }) => lesser.get(cluster)?.pattern ?? partOf.get(cluster) ?? ''),
    ].flatMap(([pattern, same]): [string, string][] => {
      const own = members.get(pattern);
      const isRule = own ? isRuleInEnvironment(same, own) : isRuleAmong(same, parts.get(pattern) ?? []);
      return isRule ? [[pattern, name]] : [];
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

// Tells a difference that is the rule, such as a smaller staging, from an outlier.
import { findAttribute, POOLS, shortName } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import { attributesInSet, SETS } from '../../matrix/sets.ts';
import type { Finding } from '../../model/finding.ts';
import type { Cluster } from '../../model/fleet.ts';
import { sidesOfTie, type TieSide } from '../../model/ties.ts';
import { declaredPools, type Environment, labelsOf, partsOf, poolStem } from './naming.ts';
import type { Proposal } from './proposals.ts';

/** One cluster that differs from its peers in what `name` stands for in `except`. */
interface Deviation {
  name: string;
  /** Whether it is in a set, such as `size`. */
  isInSet: boolean;
  cluster: string;
  group: string | null;
  pool?: string;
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
      const places = Object.keys(finding.values ?? {});
      return namesInExcept(finding).flatMap((name) =>
        clusters.map((cluster) => ({
          name,
          isInSet: IN_SETS.has(finding.attribute ?? ''),
          cluster,
          group: finding.group,
          pool: finding.pool ?? places.find((place) => place.startsWith(`${cluster}/`))?.slice(cluster.length + 1),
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

export interface Systematic {
  /** Of an environment or an application, or '' for the whole group. */
  pattern: string;
  name: string;
  /** The stems of the pools that differ so. None if it is about the clusters, or about all of their pools. */
  stems: string[];
}

const stemsOf = (cluster: Cluster): string[] => declaredPools(cluster).map((pool) => poolStem(pool, cluster));

/** The pools that some clusters of one group have, and others lack. */
function stemsNotInAll({ clusters, per }: Proposal): string[] {
  const parts = [...partsOf(clusters, per).values()];
  const stems = parts.flatMap((part) => {
    const layouts = part.map(stemsOf).filter(({ length }) => length > 0);
    return layouts.flat().filter((stem) => !layouts.every((layout) => layout.includes(stem)));
  });
  return [...new Set(stems)];
}

/** The pools that deviate in half of the members that have them. The others' deviations are outliers. */
function stemsThatDiffer(same: Deviation[], members: Cluster[]): string[] {
  const byId = new Map(members.map((cluster) => [cluster.id, cluster]));
  const deviating = groupedBy(same, ({ cluster: id, pool }) => {
    const cluster = byId.get(id);
    return cluster && pool && poolStem({ name: pool }, cluster);
  });
  const all = [...groupedBy(members.flatMap(stemsOf), (stem) => stem)];
  const usual = all.filter(([stem, { length }]) => 2 * distinct(deviating.get(stem) ?? [], 'cluster') >= length);
  return usual.length < all.length ? usual.map(([stem]) => stem) : [];
}

/** What to except. */
export function systematicDifferences(proposal: Proposal, findings: Finding[]): Systematic[] {
  const { clusters, environments, per } = proposal;
  const lesser = new Map([...environments].filter(([, { stage }]) => stage !== 'production'));
  const members = groupedBy([...lesser.values()], ({ pattern }) => pattern);
  const peers = clusters.filter(({ id }) => !lesser.has(id));
  const parts = groupedBy(peers, (cluster) => (per ? `${per}=${labelsOf(cluster)[per]}` : ''));
  const partOf = new Map([...parts].flatMap(([pattern, part]) => part.map(({ id }) => [id, pattern])));
  const found = (pattern: string, same: Deviation[], among: Cluster[]): Systematic => {
    const { name } = same[0] as Deviation;
    return { pattern, name, stems: name === POOLS.path ? stemsNotInAll(proposal) : stemsThatDiffer(same, among) };
  };
  return [...groupedBy(deviationsIn(findings, lesser), ({ name }) => name).values()].flatMap((deviations) => {
    const inPeers = deviations.filter(({ cluster }) => !lesser.has(cluster));
    if (2 * distinct(inPeers, 'group') > parts.size && isRuleAmong(inPeers, peers)) return found('', inPeers, peers);
    return [
      ...groupedBy(deviations, ({ cluster }) => lesser.get(cluster)?.pattern ?? partOf.get(cluster) ?? ''),
    ].flatMap(([pattern, same]) => {
      const own = members.get(pattern);
      const among = own ? clusters.filter(({ id }) => lesser.get(id)?.pattern === pattern) : (parts.get(pattern) ?? []);
      return (own ? isRuleInEnvironment(same, own) : isRuleAmong(same, among)) ? found(pattern, same, among) : [];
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

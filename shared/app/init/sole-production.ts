// Where all the other members are smaller or excepted, a group's only production cluster has no peer. The baseline then holds it.
import { attributeAt, read, settingsOf } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import type { Finding } from '../../model/finding.ts';
import { type Cluster, type Snapshot, UNKNOWN, type Value } from '../../model/fleet.ts';
import { partsOf } from './naming.ts';
import type { Proposal } from './proposals.ts';

export interface SoleProduction {
  id: string;
  /** Picks it in an override, also if it is rebuilt in another location. */
  pattern: string;
  /** No peer has its capacity, and no `min` can be written, since today's is unknown or has drifted. */
  lacksFloor: boolean;
  /** What all the others are excepted from. */
  uncompared: string[];
  expect: Record<string, Value | { equals: null }>;
}

const CAPACITY = attributeAt('cluster', 'on_demand_vcpus');
const CHANNEL = attributeAt('cluster', 'release_channel.channel');
const EXCEPTS_CAPACITY = /^(?:max_nodes_total|machine_type|spot|preemptible|flex_start)\b/;
const CAPACITY_SETTINGS = new Set(settingsOf(CAPACITY).map(({ path }) => path));

function uncomparedIn({ environments, except, exceptInPools }: Proposal, others: Cluster[]): string[] {
  const [first = [], ...rest] = others.map(({ id }) => {
    const pattern = environments.get(id)?.pattern ?? '';
    const inPools = [...exceptInPools].flatMap(
      ([stem, own]) => own.get(pattern)?.map((name) => `${name} of ${stem}`) ?? [],
    );
    return [...(except.get(pattern) ?? []), ...inPools];
  });
  return first.filter((name) => rest.every((names) => names.includes(name)));
}

/** `findings` are the cluster's own. What was changed or added by hand is no standard. */
function soleOf(
  group: Proposal,
  cluster: Cluster,
  others: Cluster[],
  { compute, clusters }: Snapshot,
  findings: Finding[],
): SoleProduction {
  const drifted = findings.flatMap(({ against, attribute }) => (against.includes('state') ? (attribute ?? []) : []));
  const pools = cluster.pools.filter(
    ({ name }) => !findings.some(({ kind, pool }) => kind === 'unmanaged' && pool === name),
  );
  const [capacity, ...ofOthers] = [{ ...cluster, pools }, ...others].map((each) =>
    read({ cluster: each, compute }, CAPACITY),
  );
  const uncompared = uncomparedIn(group, others);
  const expect: SoleProduction['expect'] = {};
  const hasNoPeer = !ofOthers.includes(capacity) || uncompared.some((name) => EXCEPTS_CAPACITY.test(name));
  const isSteady = capacity !== UNKNOWN && !drifted.some((path) => CAPACITY_SETTINGS.has(path));
  if (hasNoPeer && isSteady && capacity) expect[CAPACITY.path] = { min: capacity };
  const channel = read({ cluster, compute }, CHANNEL);
  if (uncompared.includes(CHANNEL.path) && channel !== UNKNOWN && !drifted.includes(CHANNEL.path))
    expect[CHANNEL.path] = channel ?? { equals: null };
  const { id, project, name } = cluster;
  const hasNamesake = clusters.some((each) => each !== cluster && each.project === project && each.name === name);
  return {
    id,
    pattern: hasNamesake ? id : `${project}/*/${name}`,
    lacksFloor: hasNoPeer && !isSteady,
    uncompared: uncompared.filter((each) => !(each in expect)),
    expect,
  };
}

export function soleProductions(proposals: Proposal[], snapshot: Snapshot, findings: Finding[]): SoleProduction[] {
  const byCluster = groupedBy(findings, ({ cluster }) => cluster);
  return proposals.flatMap((group) => {
    const isProduction = ({ id }: Cluster): boolean =>
      !group.environments.has(id) || group.environments.get(id)?.stage === 'production';
    return [...partsOf(group.clusters, group.per).values()].flatMap((members) => {
      const [cluster, second] = members.filter(isProduction);
      const others = members.filter((each) => each !== cluster);
      return cluster && !second ? soleOf(group, cluster, others, snapshot, byCluster.get(cluster.id) ?? []) : [];
    });
  });
}

// The pools that have no maximum of their own to fall short of: GKE's own, and a new cluster's first.
import { hasPrivateNodes } from '../../attributes/pool-capacity.ts';
import type { Facts } from '../../audit/check.ts';
import { fail, pass, type Result, unknown } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { rounded } from '../../base/quantities.ts';
import { counted } from '../../base/text.ts';
import { headroomOf, type Limit } from '../../gke/headroom.ts';
import { POD_RANGE } from '../../gke/limits.ts';
import { isZone } from '../../gke/locations.ts';
import { clusterZones } from '../../gke/zones.ts';
import type { Finding } from '../../model/finding.ts';
import { type Cluster, type Compute, NOTHING_UNKNOWN, type Pool } from '../../model/fleet.ts';
import { DEFAULT_POOL } from '../../model/terraform.ts';
import { causeOfGap } from '../../parity/headroom-gaps.ts';

/** With any of these, GKE makes its next pool on other addresses. */
const MORE_RANGES = [
  'additional_pod_ranges_config.pod_range_names',
  'additional_ip_ranges_config',
  'auto_ipam_config.enabled',
];

/** Autopilot and auto-provisioning make pools as they need them. They stop at a limit that is used up for all of theirs. */
export function checkManaged(
  { fleet }: Facts,
  cluster: Cluster,
  compute: Compute,
  isAskedFor: boolean,
): Result<'headroom'>[] {
  const pools = cluster.pools.filter(({ gkeOwned }) => gkeOwned);
  const hasMoreRanges = MORE_RANGES.some((key) => cluster.values[`ip_allocation_policy.${key}`]);
  const limits = pools.flatMap((pool) => {
    const place = { cluster, pool, compute };
    return headroomOf(place, Infinity, hasPrivateNodes(place)).limits.filter(
      ({ kind }) => !(kind.isRange && hasMoreRanges),
    );
  });
  const question = { cluster: cluster.id, pool: null };
  const results = [...groupedBy(limits, ({ name }) => name)].flatMap(([name, same]): Result<'headroom'>[] => {
    const [{ shared, kind, gap, least }] = same as [Limit];
    if (shared && same.every((limit) => limit.shared && limit.shared.free.most < limit.shared.perNode)) {
      const [size, free] = [shared.size, shared.free.most].map((amount) => rounded(amount, 2));
      return [
        fail({
          ...question,
          subject: name,
          reachable: 0,
          message: `GKE cannot add a node to the pools that it manages. ${shared.title} has ${free} of its ${size}${kind.isRange ? ' addresses' : ''} free, and a node takes ${rounded(shared.perNode, 2)}.`,
          advice:
            name === POD_RANGE
              ? 'Add a range with `gcloud container clusters update --additional-pod-ipv4-ranges`.'
              : kind.advice({ cluster, compute }, name).replace(/,? or lower .*/, '.'),
        }),
      ];
    }
    if (!gap || least === Infinity || (shared && shared.free.least >= shared.perNode)) return [];
    const source = `headroom of the pools that GKE manages in project ${cluster.project}`;
    const obstacle = { source, cause: causeOfGap(fleet, { cluster, compute }, gap), isSkipped: true } as const;
    const only = ({ reachable, subject }: Finding): boolean => reachable === 0 && (!shared || subject === name);
    return isAskedFor ? [unknown({ ...question, only }, obstacle)] : [];
  });
  return [...results, ...limits.flatMap(({ name, shared }) => (shared ? [pass({ ...question, subject: name })] : []))];
}

/** GKE builds it before Terraform removes it and makes the others, so it must fit into what is free today. */
export function checkFirstPool({ plan }: Facts, cluster: Cluster): Result<'headroom'>[] {
  if (!plan || plan.live.get(cluster.id) || cluster.values.enable_autopilot) return [];
  const { compute } = plan.live.snapshot;
  const values = compute.planned?.firstPools[cluster.address ?? ''];
  if (!values) return [];
  const pool: Pool = {
    name: DEFAULT_POOL,
    values,
    unknown: NOTHING_UNKNOWN,
    changing: false,
    gkeOwned: false,
    plannedNodes: 0,
  };
  const nodes = Number(values.node_count) * (clusterZones(cluster).length || (isZone(cluster.location) ? 1 : 3));
  const place = { cluster, pool, compute };
  const [tightest] = headroomOf(place, nodes, hasPrivateNodes(place)).binding;
  if (!tightest || tightest.most >= nodes) return [];
  return [
    fail({
      cluster: cluster.id,
      pool: DEFAULT_POOL,
      subject: tightest.name,
      declared: nodes,
      reachable: tightest.most,
      message: `The new cluster starts with a pool of ${counted(nodes, 'node')}, even though Terraform then removes it, and there is room for ${tightest.most}. ${tightest.sum()}.`,
      advice: `Raise ${tightest.name}, or give the cluster a smaller \`node_config\` for that pool.`,
    }),
  ];
}

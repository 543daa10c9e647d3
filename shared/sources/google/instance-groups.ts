// How many nodes each pool has now. GKE does not say, so it is read from the pool's instance groups, one in each zone.
import { dig, type Raw, rawText } from '../../base/json.ts';
import type { Run } from '../../io/run.ts';
import type { Cluster, Pool } from '../../model/fleet.ts';
import { byText } from '../../model/ids.ts';
import { numberIn } from '../numbers.ts';
import { computeLister, PAGE_FIELDS } from './compute-client.ts';
import type { Dataset, LiveRead } from './dataset.ts';
import type { Listing } from './gke.ts';

const list = computeLister(
  async () =>
    (await import('@google-cloud/compute/build/src/v1/instance_group_managers_client.js')).InstanceGroupManagersClient,
  {
    InstanceGroupManagers: ['AggregatedList'],
    AggregatedListInstanceGroupManagersRequest: 'all',
    InstanceGroupManagerAggregatedList: PAGE_FIELDS,
    InstanceGroupManagersScopedList: 'all',
    InstanceGroupManager: ['selfLink', 'targetSize', 'currentActions'],
    InstanceGroupManagerActionsSummary: ['creating', 'creatingWithoutRetries'],
    Warning: ['code'],
  },
);

/** By `groupPath`. */
type GroupSizes = Map<string, { path: string; zone: string; size: number; creating: number }>;

/** A group's link from its project on. GKE and Compute may differ in the host, and in naming the group or its manager. */
function groupPath(link: string): string {
  return link.slice(link.indexOf('projects/')).replace('/instanceGroups/', '/instanceGroupManagers/');
}

function addGroup(sizes: GroupSizes, raw: Raw): void {
  const link = rawText(raw.selfLink);
  const zone = /\/zones\/([^/]+)\/instanceGroup/.exec(link)?.[1];
  const count = (...path: string[]): number => numberIn(dig(raw, path) ?? 0, `The ${path.at(-1)} of an instance group`);
  // The target includes the instances that do not exist yet.
  const creating = count('currentActions', 'creating') + count('currentActions', 'creatingWithoutRetries');
  if (zone) sizes.set(groupPath(link), { path: groupPath(link), zone, size: count('targetSize'), creating });
}

/** While GKE upgrades a fixed pool, a size within the surge settings is GKE's doing. */
function withoutSurge({ changing, values }: Pool, size: number): number {
  if (!changing || values.autoscaling) return size;
  const usual = Number(values.initial_node_count ?? 0);
  const swing = Math.max(
    ...['max_surge', 'max_unavailable'].map((key) => Number(values[`upgrade_settings.${key}`] ?? 0)),
  );
  return Math.abs(size - usual) <= swing ? usual : size;
}

/** Gives each pool its size. A group that was not listed leaves the size unknown, never zero. */
function attachSizes(clusters: Cluster[], sizes: GroupSizes): void {
  for (const pool of clusters.flatMap(({ pools }) => pools)) {
    const groups = (pool.instanceGroups ?? []).map((link) => sizes.get(groupPath(link)));
    pool.instanceGroups = undefined;
    if (groups.length === 0 || !groups.every((group) => group !== undefined)) continue;
    const byZone: Record<string, number> = {};
    const existing: Record<string, number> = {};
    // A blue-green upgrade has two groups in each zone, and ends with one.
    for (const { zone, size, creating } of groups.sort((a, b) => byText(a.zone, b.zone))) {
      byZone[zone] = Math.max(byZone[zone] ?? 0, withoutSurge(pool, size));
      existing[zone] = Math.max(existing[zone] ?? 0, withoutSurge(pool, size) - creating, size - creating);
    }
    const waiting = groups.flatMap(({ path, zone, creating: nodes }) => (nodes > 0 ? [{ path, zone, nodes }] : []));
    const short = Object.entries(byZone).reduce(
      (sum, [zone, size]) => sum + Math.max(0, size - (existing[zone] ?? 0)),
      0,
    );
    if (waiting.length > 0) pool.creating = { short, groups: waiting };
    const counts = Object.values(byZone);
    pool.nodesByZone = byZone;
    pool.values.node_count = Math.floor(counts.reduce((sum, count) => sum + count, 0) / counts.length);
  }
}

async function fetchGroups(run: Run, project: string, into: GroupSizes): Promise<void> {
  const byZone = await list(run, (client, options) =>
    client.aggregatedListAsync({ project, returnPartialSuccess: true }, options),
  );
  for (const [, { instanceGroupManagers }] of byZone)
    for (const group of instanceGroupManagers ?? []) addGroup(into, group as Raw);
}

async function readSizes({ run, wanted }: LiveRead, { project, clusters }: Listing): Promise<void> {
  // Autopilot's groups are not always listed.
  const isWorthAsking = ({ pools, values }: Cluster): boolean =>
    pools.length > 0 && (!values.enable_autopilot || wanted.datasets.includes(instanceGroups.name));
  const sizes: GroupSizes = new Map();
  try {
    if (clusters.some(isWorthAsking)) await fetchGroups(run, project, sizes);
  } finally {
    attachSizes(clusters, sizes);
  }
}

const readings = new WeakMap<Listing, Promise<void>>();

/** Gives a project's pools their sizes, once. */
export function sizesOf(read: LiveRead, listing: Listing): Promise<void> {
  const reading = readings.get(listing) ?? readSizes(read, listing);
  readings.set(listing, reading);
  return reading;
}

export const instanceGroups: Dataset = {
  name: 'instance groups',
  permission: 'compute.instanceGroupManagers.list',
  role: 'roles/compute.viewer',
  lostWithout: 'A resize in one zone, and nodes that cannot be created, will go unseen.',
  probe: (run, project) => fetchGroups(run, project, new Map()),
  fetchForProject: sizesOf,

  isInDump: ({ kind, selfLink }) =>
    kind === 'compute#instanceGroupManager' || rawText(selfLink).includes('/instanceGroupManagers/'),
  dumpReader(into) {
    const sizes: GroupSizes = new Map();
    return { add: (item) => addGroup(sizes, item), finish: () => attachSizes(into.clusters, sizes) };
  },
  // A snapshot keeps the sizes on the pools.
  snapshotFields: {},
};

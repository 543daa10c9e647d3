// Which cluster each of a plan's changes is in.
import { groupedBy } from '../base/grouped.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import type { ClusterRef } from '../model/ids.ts';
import type { PlacedChange, PlannedChange } from '../model/terraform.ts';
import { isComplete } from '../sources/terraform/resource.ts';

export const PARTS = ['project', 'location', 'name'] as const;

/** Finds the ids of the clusters that have the known parts of a reference. */
function finder(refs: ClusterRef[], fleet: FleetIndex): (known: Partial<ClusterRef>) => string[] {
  const indexes = new Map<string, Map<string, ClusterRef[]>>();
  return (known) => {
    const parts = PARTS.filter((part) => known[part]);
    const keyOf = (ref: Partial<ClusterRef>): string => parts.map((part) => ref[part]).join('/');
    const index = indexes.get(parts.join()) ?? groupedBy(refs, keyOf);
    indexes.set(parts.join(), index);
    return (index.get(keyOf(known)) ?? []).slice(0, 2).map((ref) => fleet.idOf(ref));
  };
}

/** What the plan does not know of a cluster yet is taken from the only one that fits: in the plan, or else live. */
export function placed(changes: PlannedChange[], fleet: FleetIndex): PlacedChange[] {
  const { projects, clusters } = fleet.snapshot;
  const onlyProject = projects.length === 1 ? projects[0] : undefined;
  const planned = changes
    .filter(({ level, after }) => level === 'cluster' && after)
    .map(({ cluster }) => ({ ...cluster, project: cluster.project ?? onlyProject }))
    .filter(isComplete);
  const [inPlan, inFleet] = [finder(planned, fleet), finder(clusters, fleet)];
  const idOf = ({ cluster, level }: PlannedChange): string | undefined => {
    if (isComplete(cluster)) return fleet.idOf(cluster);
    if (level === 'cluster' && !cluster.name) return undefined;
    // A name that is not known yet is that of a cluster which is still to be built.
    const ids = inPlan(cluster).length > 0 || !cluster.name ? inPlan(cluster) : inFleet(cluster);
    return ids.length === 1 ? ids[0] : undefined;
  };
  return changes.map((change) => ({ ...change, clusterId: idOf(change) }));
}

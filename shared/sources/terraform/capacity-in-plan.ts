// What a plan says of capacity besides its clusters and pools: the subnets that it makes, and a new cluster's first pool.
import { dig, isRecord, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { bootDiskFor, DEFAULT_MACHINE_TYPE } from '../../gke/defaults.ts';
import type { PlannedCapacity, Subnet, Values } from '../../model/fleet.ts';

function firstPoolOf(cluster: Raw): Values {
  const config = onlyBlock(cluster.node_config) ?? {};
  const machineType = rawText(config.machine_type).toLowerCase() || DEFAULT_MACHINE_TYPE;
  return {
    node_count: Number(cluster.initial_node_count ?? 1),
    'node_config.machine_type': machineType,
    'node_config.disk_type': rawText(config.disk_type) || rawText(bootDiskFor(machineType)),
    'node_config.disk_size_gb': Number(config.disk_size_gb) || 100,
    ...(Boolean(config.spot || config.preemptible) && { 'node_config.spot': true }),
  };
}

/** Adds what one document of `terraform show -json` holds. */
export function addCapacityIn(plan: unknown, into: PlannedCapacity): void {
  for (const { type, mode, address, change } of rawRecords(dig(plan, ['resource_changes']))) {
    const after = dig(change, ['after']);
    if (mode === 'data' || !isRecord(after) || !/create|update/.test(JSON.stringify(dig(change, ['actions']))))
      continue;
    if (type === 'google_compute_subnetwork' && after.ip_cidr_range) {
      const ranges = rawRecords(after.secondary_ip_range).map((each) => [each.range_name, rawText(each.ip_cidr_range)]);
      into.subnets.push({
        name: rawText(after.name),
        project: rawText(after.project),
        region: rawText(after.region),
        cidr: rawText(after.ip_cidr_range),
        ranges: Object.fromEntries(ranges) as Subnet['ranges'],
      });
    }
    if (type === 'google_container_cluster' && after.remove_default_node_pool && !dig(change, ['before']))
      into.firstPools[rawText(address)] = firstPoolOf(after);
  }
}

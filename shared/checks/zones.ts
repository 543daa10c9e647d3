// A zone in use is down or lacks the declared machine type, or the Terraform code counts zones that are not in use.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { at, fail, pass, type Result, unknown } from '../audit/result.ts';
import { rawText } from '../base/json.ts';
import { counted, listed } from '../base/text.ts';
import { isAiZone, isZone, regionOf } from '../gke/locations.ts';
import { isCustomType } from '../gke/machines.ts';
import { isOffered } from '../gke/refusals.ts';
import { zonesInUse } from '../gke/zones.ts';
import { declaredMachineTypes } from '../matrix/needs.ts';
import { type Finding, linkOf } from '../model/finding.ts';
import { type Cluster, type Compute, type Place, resourceOf, stringsOf } from '../model/fleet.ts';
import { type Membership, type Origin, originOf } from '../parity/members.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    zones: object;
  }
}

type Results = Result<'zones'>[];

const MACHINE_TYPE = 'node_config.machine_type';

function checkZonesUp(cluster: Cluster, { zones }: Compute): Results {
  const used = new Set([...zonesInUse(cluster), ...(isZone(cluster.location) ? [cluster.location] : [])]);
  const down = [...used].filter((name) => zones[name]?.up === false);
  const up = used.size - down.length;
  const remaining = `${up || 'none'} of the cluster's ${counted(used.size, 'zone')} ${up > 1 ? 'remain' : 'remains'}`;
  const advice =
    up > 0
      ? "Check that the other zones' limits can carry the load, and"
      : 'Move its load to another cluster, and check';
  return down.map((zone) => {
    const pools = cluster.pools
      .filter(({ values }) => stringsOf(values.node_locations).includes(zone))
      .map(({ name }) => name);
    const affected = [...(zone === cluster.location ? ['the control plane'] : []), ...pools];
    return fail({
      cluster: cluster.id,
      subject: zone,
      message: `Zone ${zone} is down. It holds ${listed(affected) || "the cluster's nodes"}; ${remaining}.`,
      advice: `${advice} https://status.cloud.google.com.`,
    });
  });
}

/** Code that multiplies by the length of a `google_compute_zones` list assumes nodes in every zone of the region. */
function checkZoneListings({ claims }: Facts, cluster: Cluster): Results {
  return (claims.get(cluster.id)?.cluster[0]?.state.zoneListings ?? []).flatMap((listing) => {
    const used = zonesInUse(cluster);
    const zones = listing.zones.filter((zone) => !isAiZone(zone));
    if (regionOf(listing.zones[0] ?? '') !== regionOf(cluster.location) || zones.length <= used.length) return [];
    return fail<'zones'>({
      severity: 'info',
      against: ['state'],
      cluster: cluster.id,
      live: used,
      state: zones,
      terraform: linkOf(listing),
      message: `${listing.address} lists ${zones.length} zones of ${regionOf(cluster.location)}, and the cluster uses ${used.length} (${used.join(', ')}).`,
      advice: `Anything multiplied by that list counts ${zones.length} zones where nodes run in ${used.length}. Count the pool's node_locations.`,
    });
  });
}

function checkCluster(facts: Facts, cluster: Cluster): Results {
  const { compute } = facts.fleet.snapshot;
  const question = { cluster: cluster.id, attribute: null };
  return [
    ...checkZonesUp(cluster, compute),
    ...(facts.plan ? [] : checkZoneListings(facts, cluster)),
    pass(question),
    // Nothing is known of a zone that Compute did not list.
    unknown({ ...question, only: ({ subject }) => subject !== null && !(subject in compute.zones) }),
  ];
}

function checkOffered(place: Place, machineType: string, origin?: Origin): Results {
  return stringsOf(resourceOf(place).values.node_locations).flatMap((zone) => {
    const question = { ...at(place), attribute: MACHINE_TYPE, subject: zone };
    const isThere = isOffered(place.compute, machineType, zone);
    if (isThere === undefined) return isCustomType(machineType) ? [] : unknown(question);
    if (isThere) return pass(question);
    const offered = place.compute.machineTypes[machineType]?.zones ?? [];
    const nearby = offered.filter((other) => regionOf(other) === regionOf(zone)).sort();
    return fail<'zones'>({
      ...question,
      severity: origin?.severity,
      against: ['matrix'],
      group: origin?.group,
      role: origin?.role,
      declared: machineType,
      rules: origin?.rules,
      message: `Zone ${zone} does not offer ${machineType}. In ${regionOf(zone)}, ${listed(nearby, 6) || 'no zone'} ${nearby.length > 1 ? 'do' : 'does'}.`,
      advice: 'Take the zone out of node_locations, or choose another machine type.',
    });
  });
}

function checkDeclaredTypes(membership: Membership): Results {
  return membership.members.flatMap((member) =>
    [...member.roles].flatMap(([role, { rules, places }]) =>
      declaredMachineTypes(rules).flatMap((machineType) =>
        places.flatMap((place) =>
          checkOffered(place, machineType, originOf(membership, member, role, [rules.lines?.expect])),
        ),
      ),
    ),
  );
}

/** A pool that a plan creates or changes must be able to get its machine type too. */
function checkPlannedTypes(cluster: Cluster, compute: Compute): Results {
  return cluster.pools
    .filter(({ address }) => address)
    .flatMap((pool) => checkOffered({ cluster, pool, compute }, rawText(pool.values[MACHINE_TYPE])));
}

function heading({ subject, attribute }: Finding): string {
  if (subject === null) return 'state counts other zones';
  return `zone ${subject} ${attribute ? 'lacks the machine type' : 'is down'}`;
}

function run(facts: Facts): Results {
  const { clusters, compute } = facts.fleet.snapshot;
  return [
    ...clusters.flatMap((cluster) => checkCluster(facts, cluster)),
    ...facts.groups.flatMap(checkDeclaredTypes),
    ...clusters.flatMap((cluster) => checkPlannedTypes(cluster, compute)),
  ];
}

export const zones: FleetCheck<'zones'> = {
  kind: 'zones',
  heading,
  severity: 'critical',
  // A fix that gives a pool its peer's machine type needs them too.
  datasets: ({ groups }) => (groups ? ['machine types'] : []),
  run,
};

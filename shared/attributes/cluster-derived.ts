import { rawText } from '../base/json.ts';
import { isZone, regionOf } from '../gke/locations.ts';
import { REVOCABLE } from '../gke/machines.ts';
import { minorVersion } from '../gke/versions.ts';
import { clusterZones, regionZones, zonesInUse } from '../gke/zones.ts';
import { type Place, type Reading, UNKNOWN } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import { minorVersionOf } from './pool-derived.ts';
import type { Derived } from './types.ts';

function word(meaning: string, read: (location: string) => string): Derived {
  return { type: 'word', meaning, from: [], read: ({ cluster }) => read(cluster.location) };
}

function ofRegion(type: Derived['type'], meaning: string, read: (zones: string[], place: Place) => Reading): Derived {
  return {
    type,
    meaning,
    from: [],
    needs: 'zones',
    read: (place) => {
      const zones = regionZones(place.cluster.location, place.compute);
      return zones ? read(zones, place) : UNKNOWN;
    },
    explain: ({ cluster, compute }) => {
      const offered = regionZones(cluster.location, compute) ?? [];
      return `${regionOf(cluster.location)} has ${offered.length} zones up and the cluster uses ${zonesInUse(cluster).length}`;
    },
  };
}

export const SAVE_SUPPORT =
  'With --live, add what `gcloud container clusters get-upgrade-info CLUSTER --format=json` prints.';

/** The Extended channel keeps a version until the end of its extended support. */
export function endOfSupport({ cluster: { values }, compute }: Place): string | undefined {
  const ends = compute.support?.[minorVersion(rawText(values.master_version))];
  return /^extended$/i.test(rawText(values['release_channel.channel'])) ? ends?.extended : ends?.standard;
}

const ON_DEMAND_VCPUS: Derived = {
  type: 'number',
  meaning:
    "The sum of its pools' `max_vcpus_total`. Spot, preemptible and flex-start pools do not count, nor do those that GKE manages.",
  from: [],
  fromPools: [...REVOCABLE, 'max_vcpus_total'],
  needs: 'machine types',
  read: (place, readPool) => {
    const { cluster } = place;
    let sum = 0;
    for (const pool of cluster.values.enable_autopilot ? [] : cluster.pools.filter(({ gkeOwned }) => !gkeOwned)) {
      const flags = REVOCABLE.map((path) => readPool({ ...place, pool }, path));
      if (flags.includes(true)) continue;
      const vcpus = readPool({ ...place, pool }, 'max_vcpus_total');
      if (flags.includes(UNKNOWN) || typeof vcpus !== 'number') return UNKNOWN;
      sum += vcpus;
    }
    return sum;
  },
  advice: () =>
    'Look for a pool that was cut, deleted, or moved to smaller or spot machines. If that was meant, change the rule.',
};

export const CLUSTER_DERIVED: Record<string, Derived> = {
  location: word('The region or zone of the control plane.', (location) => location),
  region: word('Its region.', regionOf),
  location_type: word('`zonal` or `regional`.', (location) => (isZone(location) ? 'zonal' : 'regional')),
  zone_count: {
    type: 'number',
    meaning: "The number of the cluster's zones. A pool may use others: see the pool's `zone_count`.",
    from: ['node_locations'],
    read: ({ cluster }) => clusterZones(cluster).length || UNKNOWN,
    explain: ({ cluster }) => clusterZones(cluster).join(', '),
  },
  region_zone_count: ofRegion('number', "The region's zones that are up, without AI zones.", (zones) => zones.length),
  unused_zones: ofRegion('list', 'Those of them in which no pool runs.', (zones, { cluster }) => {
    const used = zonesInUse(cluster);
    return zones.filter((zone) => !used.includes(zone));
  }),
  on_demand_vcpus: ON_DEMAND_VCPUS,
  in_fleet: {
    type: 'flag',
    meaning: 'Whether it is registered to a fleet, whichever that is.',
    from: ['fleet.project'],
    read: ({ cluster }) => (cluster.values['fleet.project'] ? true : undefined),
  },
  minor_version: minorVersionOf('master_version'),
  end_of_support: {
    type: 'date',
    meaning:
      "The day on which support for the control plane's minor version ends. In the Extended channel, extended support.",
    from: ['master_version', 'release_channel.channel'],
    needs: 'support dates',
    read: (place) => endOfSupport(place) ?? UNKNOWN,
  },
  pools: {
    type: 'list',
    meaning:
      "Its pools' roles or base names, without retiring pools and GKE's own. A base name appears once for each pool that has it.",
    from: [],
    read: ({ cluster, poolNames }) =>
      poolNames ??
      cluster.pools
        .filter((pool) => !pool.gkeOwned)
        .map((pool) => baseName(pool.name))
        .sort(),
  },
};

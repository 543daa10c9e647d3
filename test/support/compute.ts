// Zones, machine types and instance groups as the Compute API answers for them.
import { REGIONS, zonesOf } from './clusters.ts';

const BASE = 'https://www.googleapis.com/compute/v1/projects/any';

export function zone(name, status = 'UP') {
  const region = name.replace(/-[^-]+$/, '');
  return { kind: 'compute#zone', name, status, region: `${BASE}/regions/${region}`, selfLink: `${BASE}/zones/${name}` };
}

export const ZONES = [...Object.keys(REGIONS).flatMap(zonesOf), 'us-central1-ai1a'].map((name) => zone(name));

const MACHINES = {
  'e2-medium': { guestCpus: 2, memoryMb: 4096, isSharedCpu: true },
  'e2-standard-4': { guestCpus: 4, memoryMb: 16_384 },
  'n1-standard-8': { guestCpus: 8, memoryMb: 30_720 },
  'n2-standard-4': { guestCpus: 4, memoryMb: 16_384 },
  'n2-standard-8': { guestCpus: 8, memoryMb: 32_768 },
  'n2-highmem-8': { guestCpus: 8, memoryMb: 65_536 },
  'n2-highmem-16': { guestCpus: 16, memoryMb: 131_072 },
  'n4-standard-8': { guestCpus: 8, memoryMb: 32_768 },
  't2a-standard-8': { guestCpus: 8, memoryMb: 32_768, architecture: 'ARM64' },
  'g2-standard-8': {
    guestCpus: 8,
    memoryMb: 32_768,
    accelerators: [{ guestAcceleratorType: 'nvidia-l4', guestAcceleratorCount: 1 }],
  },
};

export const MACHINE_TYPES = ZONES.flatMap(({ name: zoneName }) =>
  Object.entries(MACHINES).map(([name, size]) => ({ kind: 'compute#machineType', name, zone: zoneName, ...size })),
);

/** `sizes` overrules a pool's initial size, by `POOL` or `POOL/ZONE`. `creating` is by `POOL/ZONE`. */
export function instanceGroupsOf(clusters, sizes = {}, creating = {}) {
  return clusters
    .flatMap(({ nodePools = [] }) => nodePools)
    .flatMap((pool) =>
      (pool.instanceGroupUrls ?? []).map((selfLink) => {
        const zoneUrl = selfLink.split('/').slice(0, -2).join('/');
        return {
          kind: 'compute#instanceGroupManager',
          name: selfLink.split('/').at(-1),
          zone: zoneUrl,
          selfLink,
          instanceGroup: selfLink.replace('instanceGroupManagers', 'instanceGroups'),
          currentActions: { creating: creating[`${pool.name}/${zoneUrl.split('/').at(-1)}`] ?? 0 },
          targetSize:
            sizes[`${pool.name}/${zoneUrl.split('/').at(-1)}`] ?? sizes[pool.name] ?? pool.initialNodeCount ?? 0,
        };
      }),
    );
}

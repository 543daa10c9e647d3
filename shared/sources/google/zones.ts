// Which zones each region has, and whether they are up.
import * as z from 'zod';
import { dig, type Raw, rawText } from '../../base/json.ts';
import { regionOf } from '../../gke/locations.ts';
import { clusterZones } from '../../gke/zones.ts';
import type { Run } from '../../io/run.ts';
import { Unreadable } from '../../model/blind-spot.ts';
import type { Compute } from '../../model/fleet.ts';
import { lastSegment } from '../../model/ids.ts';
import { fetchFromAnyProject, type Query } from './any-project.ts';
import { computeLister, PAGE_FIELDS } from './compute-client.ts';
import { type Dataset, failureOf } from './dataset.ts';

const list = computeLister(
  async () => (await import('@google-cloud/compute/build/src/v1/zones_client.js')).ZonesClient,
  {
    Zones: ['List'],
    ListZonesRequest: 'all',
    ZoneList: PAGE_FIELDS,
    Zone: ['name', 'status', 'region', 'deprecated'],
    DeprecationStatus: ['state'],
  },
);

function addZone(known: Compute['zones'], raw: Raw): void {
  const name = rawText(raw.name);
  if (['OBSOLETE', 'DELETED'].includes(rawText(dig(raw, ['deprecated', 'state'])))) return;
  known[name] = { region: lastSegment(rawText(raw.region)) || regionOf(name), up: raw.status !== 'DOWN' };
}

async function fetchZones(run: Run, project: string, into: Compute['zones']): Promise<void> {
  const items = await list(run, (client, options) => client.listAsync({ project }, options));
  // The client reads an error that comes with status 200 as an empty list, and every project has zones.
  if (items.length === 0)
    throw new Unreadable('unreadable', 'The answer is not a list of zones.', 'Check the endpoint and any proxy.');
  for (const item of items) addZone(into, item as Raw);
}

export const zones: Dataset = {
  name: 'zones',
  permission: 'compute.zones.list',
  role: 'roles/compute.viewer',
  lostWithout: 'A zone that is down will go unseen.',
  probe: (run, project) => fetchZones(run, project, {}),

  async fetchForFleet(read) {
    const found: Compute['zones'] = {};
    const query: Query = {
      key: 'all',
      isLacking: (cluster) => !clusterZones(cluster).some((zone) => zone in found),
      send: (project) => failureOf(zones, project, fetchZones(read.run, project, found)),
    };
    const failures = await fetchFromAnyProject(read, () => query, { startAtOnce: true });
    // A copy, so that a late answer cannot change what is being audited.
    read.compute.zones = { ...found };
    return failures;
  },

  isInDump: ({ kind, selfLink }) => kind === 'compute#zone' || /\/zones\/[^/]+$/.test(rawText(selfLink)),
  dumpReader: ({ compute }) => ({ add: (item) => addZone(compute.zones, item) }),
  snapshotFields: { zones: z.record(z.string(), z.object({ region: z.string(), up: z.boolean() })) },
};

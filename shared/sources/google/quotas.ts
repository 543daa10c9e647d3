// Each project's regional quotas, with their usage.
import * as z from 'zod';
import { type Raw, rawRecords, rawText } from '../../base/json.ts';
import { regionOf } from '../../gke/locations.ts';
import { isNodeQuota } from '../../gke/quotas.ts';
import type { Run } from '../../io/run.ts';
import type { Compute } from '../../model/fleet.ts';
import { projectInLink } from '../../model/ids.ts';
import { type Quota, type Quotas, quotaScope } from '../../model/quota.ts';
import { computeLister, PAGE_FIELDS } from './compute-client.ts';
import type { Dataset } from './dataset.ts';

declare module '../../model/fleet.ts' {
  interface Compute {
    quotas?: Quotas;
  }
}

const list = computeLister(
  async () => (await import('@google-cloud/compute/build/src/v1/regions_client.js')).RegionsClient,
  {
    Regions: ['List'],
    ListRegionsRequest: 'all',
    RegionList: PAGE_FIELDS,
    Region: ['name', 'quotas', 'quotaStatusWarning'],
    Quota: ['metric', 'limit', 'usage'],
    QuotaStatusWarning: ['code'],
  },
);

export const storedMetrics = z.record(z.string(), z.object({ limit: z.number(), usage: z.number().optional() }));
export const storedQuotas = z.record(z.string(), storedMetrics).optional();

/** Of a region or a project, by metric. */
export function quotasIn(holder: Raw, isKept: (metric: string) => boolean): Record<string, Quota> {
  const entries = rawRecords(holder.quotas).flatMap(({ metric, limit, usage }) =>
    isKept(rawText(metric)) && typeof limit === 'number'
      ? [[rawText(metric), { limit, ...(typeof usage === 'number' && { usage }) }] as const]
      : [],
  );
  return Object.fromEntries(entries);
}

function addRegion(compute: Compute, project: string, region: Raw): void {
  // When Google cannot look the quotas up, it still answers, with a warning and figures that mean nothing.
  const found = region.quotaStatusWarning ? {} : quotasIn(region, isNodeQuota);
  if (Object.keys(found).length > 0) (compute.quotas ??= {})[quotaScope(project, rawText(region.name))] = found;
}

function fetchRegions(run: Run, project: string): Promise<Raw[]> {
  return list(run, (client, options) => client.listAsync({ project }, options)) as Promise<Raw[]>;
}

export const quotas: Dataset = {
  name: 'quotas',
  permission: 'compute.regions.list',
  role: 'roles/compute.viewer',
  onRequest: true,
  lostWithout: 'Whether pools can reach their maximum will be a blind spot.',
  probe: fetchRegions,

  async fetchForProject({ run, wanted, compute }, { project, clusters }) {
    if (!wanted.datasets.includes(quotas.name) || (clusters.length === 0 && !wanted.forPlan)) return;
    const inUse = new Set(clusters.map(({ location }) => regionOf(location)));
    for (const region of await fetchRegions(run, project))
      if (wanted.forPlan || inUse.has(rawText(region.name))) addRegion(compute, project, region);
  },

  isInDump: ({ kind, selfLink }) => kind === 'compute#region' || /\/regions\/[^/]+$/.test(rawText(selfLink)),
  dumpReader: ({ compute }) => ({ add: (item) => addRegion(compute, projectInLink(item.selfLink) ?? '', item) }),
  snapshotFields: { quotas: storedQuotas },
};

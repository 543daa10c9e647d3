// Each project's regional quotas, with their usage.
import * as z from 'zod';
import { type Raw, rawRecords, rawText } from '../../base/json.ts';
import { regionOf } from '../../gke/locations.ts';
import { isNodeQuota } from '../../gke/quotas.ts';
import type { Run } from '../../io/run.ts';
import type { Compute } from '../../model/fleet.ts';
import { projectInLink } from '../../model/ids.ts';
import { type Quotas, quotaScope } from '../../model/quota.ts';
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

export const storedQuotas = z
  .record(z.string(), z.record(z.string(), z.object({ limit: z.number(), usage: z.number().optional() })))
  .optional();

function addRegion(compute: Compute, project: string, region: Raw): void {
  // When Google cannot look the quotas up, it still answers, with a warning and figures that mean nothing.
  if (region.quotaStatusWarning) return;
  const entries = rawRecords(region.quotas).flatMap(({ metric, limit, usage }) =>
    isNodeQuota(rawText(metric)) && typeof limit === 'number'
      ? [[rawText(metric), { limit, ...(typeof usage === 'number' && { usage }) }] as const]
      : [],
  );
  if (entries.length === 0) return;
  compute.quotas ??= {};
  compute.quotas[quotaScope(project, rawText(region.name))] = Object.fromEntries(entries);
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
    const standard = clusters.filter(({ pools }) => pools.some(({ gkeOwned }) => !gkeOwned));
    if (!wanted.datasets.includes(quotas.name) || (standard.length === 0 && !wanted.forPlan)) return;
    const inUse = new Set(standard.map(({ location }) => regionOf(location)));
    for (const region of await fetchRegions(run, project))
      if (wanted.forPlan || inUse.has(rawText(region.name))) addRegion(compute, project, region);
  },

  isInDump: ({ kind, selfLink }) => kind === 'compute#region' || /\/regions\/[^/]+$/.test(rawText(selfLink)),
  dumpReader: ({ compute }) => ({ add: (item) => addRegion(compute, projectInLink(item.selfLink) ?? '', item) }),
  snapshotFields: { quotas: storedQuotas },
};

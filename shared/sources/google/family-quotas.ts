// The limits for current machine families (N4, C4), GPUs (H100) and local SSDs. Only the Cloud Quotas API has them, and no usage.
import * as z from 'zod';
import { dig, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { localSsdsOf } from '../../gke/hardware.ts';
import { regionOf } from '../../gke/locations.ts';
import { familyQuotasFor } from '../../gke/quotas.ts';
import { answerAs, NAME, RECORD } from '../../io/answers.ts';
import { call } from '../../io/call.ts';
import { googleAuth } from '../../io/google-auth.ts';
import type { Run } from '../../io/run.ts';
import type { Compute } from '../../model/fleet.ts';
import { lastSegment, projectInLink } from '../../model/ids.ts';
import {
  FAMILY_QUOTAS,
  familyMetric,
  type FamilyQuota,
  OTHER_FAMILIES,
  type Quotas,
  quotaScope,
} from '../../model/quota.ts';
import type { Dataset } from './dataset.ts';
import { storedQuotas } from './quotas.ts';

declare module '../../model/fleet.ts' {
  interface Compute {
    familyQuotas?: Quotas;
  }
}

const SERVICE = 'cloudquotas.googleapis.com';
const QUOTA_INFO = z.object({ name: NAME, dimensionsInfos: z.array(RECORD).optional() });

function quotaIdOf(quota: FamilyQuota): string {
  return `${quota.replaceAll('_', '-')}-per-project-region`;
}

function addLimits(compute: Compute, project: string, info: Raw, isKept = (_region: string) => true): void {
  const quota = FAMILY_QUOTAS.find((each) => quotaIdOf(each) === lastSegment(rawText(info.name)));
  if (!quota) return;
  const entries = rawRecords(info.dimensionsInfos).map((entry) => {
    const { region, vm_family: machines, gpu_family: gpus } = (entry.dimensions ?? {}) as Raw;
    const family = rawText(machines ?? gpus);
    const regions = [region ?? entry.applicableLocations].flat().map(rawText).filter(isKept);
    return {
      family,
      regions,
      limit: Number(dig(entry, ['details', 'value']) ?? 0),
      rank: (region ? 2 : 0) + (family ? 1 : 0),
    };
  });
  // Google's order: a region's family, then the region, then the family, then the default. The weakest is read first.
  for (const { family, regions, limit } of entries.sort((a, b) => a.rank - b.rank)) {
    for (const name of Number.isNaN(limit) ? [] : regions) {
      const ofRegion = ((compute.familyQuotas ??= {})[quotaScope(project, name)] ??= {});
      if (!family)
        for (const metric of Object.keys(ofRegion)) if (metric.startsWith(`${quota}:`)) delete ofRegion[metric];
      ofRegion[familyMetric(quota, family || OTHER_FAMILIES)] = { limit };
    }
  }
}

async function fetchInfo(run: Run, project: string, quota: FamilyQuota): Promise<Raw> {
  const auth = await googleAuth(run.settings);
  const origin = run.settings.endpoints.cloudquotas?.origin ?? `https://${SERVICE}`;
  const url = `${origin}/v1/projects/${project}/locations/global/services/compute.googleapis.com/quotaInfos/${quotaIdOf(quota)}`;
  const { data } = await call(run, 'cloudquotas', (signal) => auth.request({ url, signal, retry: false }));
  return answerAs(QUOTA_INFO, data, 'a quota');
}

export const familyQuotas: Dataset = {
  name: 'family quotas',
  service: SERVICE,
  permission: 'cloudquotas.quotas.get',
  role: 'roles/cloudquotas.viewer',
  onRequest: true,
  lostWithout:
    'Whether pools of current machine families, such as N4 and C4, or with local SSDs can grow will be a blind spot.',
  probe: (run, project) => fetchInfo(run, project, 'CPUS_PER_VM_FAMILY'),

  async fetchForProject({ run, wanted, compute }, { project, clusters }) {
    if (!wanted.datasets.includes(familyQuotas.name)) return;
    const pools = clusters.flatMap((cluster) => cluster.pools);
    const inUse = pools.map(({ values }) => rawText(values['node_config.machine_type']));
    const needed = new Set([...inUse, ...wanted.machineTypes].flatMap(familyQuotasFor));
    if (wanted.forPlan || pools.some(({ values }) => localSsdsOf(values) > 0))
      needed.add('LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY');
    const regions = new Set(clusters.map(({ location }) => regionOf(location)));
    const isKept = (region: string): boolean => wanted.forPlan === true || regions.has(region);
    for (const quota of needed) addLimits(compute, project, await fetchInfo(run, project, quota), isKept);
  },

  isInDump: ({ name }) => rawText(name).includes('/quotaInfos/'),
  dumpReader(into) {
    const infos: Raw[] = [];
    return {
      add: (item) => void infos.push(item),
      finish() {
        // The API names the project by its number, which only the clusters can turn into an id.
        const ids = new Map(into.clusters.map(({ projectNumber, project }) => [projectNumber, project]));
        for (const info of infos) {
          const named = projectInLink(info.name) ?? '';
          addLimits(into.compute, ids.get(named) ?? named, info);
        }
      },
    };
  },
  snapshotFields: { familyQuotas: storedQuotas },
};

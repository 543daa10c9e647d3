export interface Quota {
  limit: number;
  /** Left out where Google gives only the limit. */
  usage?: number;
}

/** Quotas by `PROJECT/REGION`, then by metric. A region that is absent was not read, or Google had no figures. */
export type Quotas = Record<string, Record<string, Quota>>;

export function quotaScope(project: string, region: string): string {
  return `${project}/${region}`;
}

/** The quotas that have a limit for each family of machines or GPUs. */
export const FAMILY_QUOTAS = ['CPUS_PER_VM_FAMILY', 'GPUS_PER_GPU_FAMILY', 'LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY'] as const;
export type FamilyQuota = (typeof FAMILY_QUOTAS)[number];

/** Stands for every family that has no limit of its own. */
export const OTHER_FAMILIES = '*';

/** The name for one family's limit, such as `CPUS_PER_VM_FAMILY:N4`. */
export function familyMetric(metric: FamilyQuota, family: string): string {
  return `${metric}:${family.toUpperCase()}`;
}

// Which of Compute's quotas a node draws on, and how much.
import { rawText } from '../base/json.ts';
import { type Place, type Reading, resourceOf, UNKNOWN, type Values } from '../model/fleet.ts';
import { familyMetric, type FamilyQuota, OTHER_FAMILIES, type Quota, quotaScope } from '../model/quota.ts';
import { type Draw, type Gap, isGap, type PoolPlace } from './draw.ts';
import { localSsdsOf } from './hardware.ts';
import { regionOf } from './locations.ts';
import { familyOf, findMachine, gpusOf, REVOCABLE } from './machines.ts';

/** E2 has a metric of its own too, which Compute does not enforce. */
const ON_GENERAL_CPUS = ['e2', 'n1', 'f1', 'g1'];
const WITH_OWN_METRIC = ['n2', 'n2d', 't2d', 't2a', 'c2', 'c2d', 'c3', 'm1', 'm2', 'm3'];
const ON_GPU_QUOTA_ONLY = ['a2', 'a3', 'a4', 'a4x', 'g2', 'g4'];
const TPU_FAMILY = /^(?:ct\d|tpu)/;

const DISK_METRICS = new Map([
  ['pd-standard', 'DISKS_TOTAL_GB'],
  ['pd-balanced', 'SSD_TOTAL_GB'],
  ['pd-ssd', 'SSD_TOTAL_GB'],
  ['hyperdisk-balanced', 'HDB_TOTAL_GB'],
]);

/** The GPUs that have a regional metric. Later ones have a limit for each family, in the Cloud Quotas API. */
const GPUS_WITH_OWN_METRIC = ['K80', 'P4', 'P100', 'T4', 'V100', 'A100', 'A100_80GB', 'L4'];

const SPOT_LOCAL_SSD = 'PREEMPTIBLE_LOCAL_SSD_GB';

const SETTINGS = ['machine_type', 'disk_type', 'disk_size_gb', 'spot', 'preemptible', 'guest_accelerator'];

interface Demand {
  metric: string;
  /** Spot nodes use this one instead, once the project has been granted some of it. */
  spotMetric?: string;
  perNode: number;
}

function cpuMetric(family: string): string {
  if (ON_GENERAL_CPUS.includes(family)) return 'CPUS';
  return WITH_OWN_METRIC.includes(family) ? `${family.toUpperCase()}_CPUS` : familyMetric('CPUS_PER_VM_FAMILY', family);
}

/** `nvidia-tesla-t4` is T4 and `nvidia-h100-80gb` is H100. Only the A100 has a quota for each size of memory. */
function gpuModel(type: string): string {
  const model = type.toUpperCase().replace(/^NVIDIA-(?:TESLA-)?/, '');
  return (model.startsWith('A100') ? model : model.replace(/-\d+GB$/, '')).replaceAll('-', '_');
}

function gpuDemand(type: string, count: number): Demand {
  const model = gpuModel(type);
  const hasOwn = GPUS_WITH_OWN_METRIC.includes(model.replace(/_VWS$/, ''));
  return {
    metric: hasOwn ? `NVIDIA_${model}_GPUS` : familyMetric('GPUS_PER_GPU_FAMILY', `NVIDIA_${model}`),
    spotMetric: `PREEMPTIBLE_NVIDIA_${model}_GPUS`,
    perNode: count,
  };
}

function machineDemands({ compute }: Place, values: Values): (Demand | Gap)[] {
  const name = rawText(values['node_config.machine_type']).toLowerCase();
  const family = familyOf(name);
  if (TPU_FAMILY.test(family)) return [{ reason: 'TPU quotas are not read.' }];
  const reservation = rawText(values['node_config.reservation_affinity.consume_reservation_type']).toUpperCase();
  const isSoleTenant = values['node_config.node_group'] ?? values['node_config.sole_tenant_config.node_affinity'];
  if (reservation === 'SPECIFIC_RESERVATION' || isSoleTenant)
    return [{ reason: 'Its machines come from a reservation or from sole-tenant nodes, whose size is not read.' }];

  const machine = findMachine(name, compute);
  const gpus = gpusOf(values, machine).map(({ type, count }) => gpuDemand(type, count));
  if (ON_GPU_QUOTA_ONLY.includes(family) && gpus.length > 0) return gpus;
  if (!machine) return [...gpus, { reason: `The size of ${name} was not read.`, lacks: 'machine types' }];
  return [{ metric: cpuMetric(family), spotMetric: 'PREEMPTIBLE_CPUS', perNode: machine.vcpus }, ...gpus];
}

function diskDemand(values: Values): Demand | Gap {
  const metric = DISK_METRICS.get(rawText(values['node_config.disk_type']).toLowerCase());
  const size = values['node_config.disk_size_gb'];
  return metric && typeof size === 'number'
    ? { metric, perNode: size }
    : { reason: 'The quota for its boot disks is not known.' };
}

/** A local SSD has 375 GB, and 3,000 on Z3. The regional metric for them is deprecated. */
function localSsdDemands(values: Values): Demand[] {
  const family = familyOf(rawText(values['node_config.machine_type']).toLowerCase());
  const perNode = localSsdsOf(values) * (family === 'z3' ? 3000 : 375);
  const metric = familyMetric('LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY', family);
  return perNode > 0 ? [{ metric, spotMetric: SPOT_LOCAL_SSD, perNode }] : [];
}

function demandsOf(place: Place, isPrivate: Reading): (Demand | Gap)[] {
  const { values, unknown } = resourceOf(place);
  const unsettled = SETTINGS.find((key) => unknown.has(`node_config.${key}`));
  if (unsettled) return [{ reason: `Its ${unsettled} is not known.`, lacks: 'settings' }];
  const address: Demand | Gap =
    isPrivate === UNKNOWN
      ? { reason: 'Whether its nodes are private is not known.', lacks: 'settings' }
      : { metric: 'IN_USE_ADDRESSES', perNode: 1 };
  return [
    ...machineDemands(place, values),
    diskDemand(values),
    ...localSsdDemands(values),
    { metric: 'INSTANCES', perNode: 1 },
    ...(isPrivate === true ? [] : [address]),
  ];
}

export function scopeOf({ cluster }: Place): string {
  return quotaScope(cluster.project, regionOf(cluster.location));
}

function drawOn(scope: string, metric: string, perNode: number, { limit, usage }: Quota): Draw {
  return {
    name: metric.replace(/:.*/, ''),
    id: `${scope} ${metric}`,
    title: metric,
    size: limit,
    perNode,
    used: usage,
  };
}

function drawOf(place: Place, quotas: Record<string, Quota>, { metric, spotMetric, perNode }: Demand): Draw | Gap {
  const scope = scopeOf(place);
  const { values } = resourceOf(place);
  if (spotMetric && REVOCABLE.some((path) => values[path])) {
    const quota = quotas[spotMetric];
    if (!quota) return { reason: `Google lists no ${spotMetric} quota for ${scope}.` };
    if (quota.limit !== 0) return drawOn(scope, spotMetric, perNode, quota);
  }
  const known = isFamilyMetric(metric) ? place.compute.familyQuotas?.[scope] : quotas;
  const quota = known?.[metric] ?? known?.[metric.replace(/:.*/, `:${OTHER_FAMILIES}`)];
  if (quota) return drawOn(scope, metric, perNode, quota);
  const reason = `The ${metric} quota of ${scope} is not known.`;
  if (isFamilyMetric(metric)) return { reason, lacks: 'family quotas' };
  // Compute leaves Hyperdisk out of some regions' lists, and no permission changes that.
  return metric === 'HDB_TOTAL_GB' ? { reason } : { reason, lacks: 'quotas' };
}

function isFamilyMetric(metric: string): boolean {
  return metric.includes(':');
}

export function regionalDrawsOf(place: Place, isPrivate: Reading): (Draw | Gap)[] {
  const quotas = place.compute.quotas?.[scopeOf(place)];
  if (!quotas) return [{ reason: `The quotas of ${scopeOf(place)} are not known.`, lacks: 'quotas' }];
  return demandsOf(place, isPrivate).map((demand) => (isGap(demand) ? demand : drawOf(place, quotas, demand)));
}

/** A project without such a cap does not list it. */
export function globalDrawsOf(place: PoolPlace): (Draw | Gap)[] {
  const { project } = place.cluster;
  const quotas = place.compute.globalQuotas?.[project];
  if (!quotas)
    return [
      { reason: `The global quotas of ${project} are not known.`, lacks: 'global quotas', isLeftOut: quotas !== null },
    ];
  // The regional quotas already report a machine that is not known.
  return machineDemands(place, place.pool.values).flatMap((demand) => {
    if (isGap(demand)) return [];
    const metric = demand.metric.includes('GPUS') ? 'GPUS_ALL_REGIONS' : 'CPUS_ALL_REGIONS';
    return quotas[metric] ? [drawOn(project, metric, demand.perNode, quotas[metric])] : [];
  });
}

/** The quotas with a limit for each family that these machines may draw on. */
export function familyQuotasFor(machineType: string): FamilyQuota[] {
  const family = familyOf(machineType.toLowerCase());
  if (ON_GPU_QUOTA_ONLY.includes(family)) return ['a2', 'g2'].includes(family) ? [] : ['GPUS_PER_GPU_FAMILY'];
  return family && !TPU_FAMILY.test(family) && isFamilyMetric(cpuMetric(family)) ? ['CPUS_PER_VM_FAMILY'] : [];
}

/** Whether nodes can draw on it. A region has more than a hundred quotas, and the others are not kept. */
export function isNodeQuota(metric: string): boolean {
  const others = ['INSTANCES', 'IN_USE_ADDRESSES', SPOT_LOCAL_SSD, ...DISK_METRICS.values()];
  return others.includes(metric) || (/[CG]PUS$/.test(metric) && !metric.startsWith('COMMITTED_'));
}

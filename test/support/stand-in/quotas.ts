// What capacity and health read: quotas of regions, projects and families, subnets, groups' errors and support dates.
import { REGIONS, zonesOf } from '../clusters.ts';
import { notFound, page } from './http.ts';

const USUAL = {
  CPUS: 2400,
  E2_CPUS: 8,
  N2_CPUS: 2400,
  T2A_CPUS: 2400,
  PREEMPTIBLE_CPUS: 0,
  COMMITTED_CPUS: 0,
  DISKS_TOTAL_GB: 200_000,
  SSD_TOTAL_GB: 200_000,
  IN_USE_ADDRESSES: 575,
  INSTANCES: 6000,
  SUBNETWORKS: 275,
  NVIDIA_T4_GPUS: 64,
  NVIDIA_L4_GPUS: 64,
  PREEMPTIBLE_NVIDIA_T4_GPUS: 0,
};

/** `region('acme', 'us-east1', { N2_CPUS: [96, 24] })`: a limit, or a limit and its usage. */
export function region(project, name, quotas = {}) {
  const base = `https://www.googleapis.com/compute/v1/projects/${project}`;
  return {
    kind: 'compute#region',
    name,
    status: 'UP',
    selfLink: `${base}/regions/${name}`,
    zones: zonesOf(name).map((zone) => `${base}/zones/${zone}`),
    quotas: Object.entries({ ...USUAL, ...quotas }).map(([metric, figures]) => {
      const [limit, usage = 0] = [figures].flat();
      return { metric, limit, usage };
    }),
  };
}

/** `limits` is by `FAMILY`, for every region, or by `FAMILY/REGION`. A limit of 0 is left out, as in any protocol buffer. */
export function quotaInfo(project, quotaId, limits) {
  const dimension = quotaId.startsWith('GPUS') ? 'gpu_family' : 'vm_family';
  const entries = Object.entries(limits).map(([key, limit]) => {
    const [family, name] = key.split('/');
    return {
      dimensions: { [dimension]: family, ...(name && { region: name }) },
      details: limit ? { value: JSON.stringify(limit) } : {},
      applicableLocations: name ? [name] : Object.keys(REGIONS),
    };
  });
  return {
    name: `projects/${project}/locations/global/services/compute.googleapis.com/quotaInfos/${quotaId}`,
    quotaId,
    dimensionsInfos: [...entries, { details: {}, applicableLocations: Object.keys(REGIONS) }],
  };
}

export function projectInfo(project, quotas = {}) {
  const metrics = Object.entries({ NETWORKS: [5, 1], ...quotas });
  return {
    kind: 'compute#project',
    name: project,
    selfLink: `https://www.googleapis.com/compute/v1/projects/${project}`,
    quotas: metrics.map(([metric, [limit, usage]]) => ({ metric, limit, usage })),
  };
}

/** The subnet that a test cluster in that region has. */
export function subnet(project, name, changes = {}) {
  const selfLink = `https://www.googleapis.com/compute/v1/projects/${project}/regions/${name}/subnetworks/${name}`;
  return { kind: 'compute#subnetwork', name, selfLink, ipCidrRange: '10.0.0.0/20', ...changes };
}

export function quotaRoutes(standIn) {
  // By `PROJECT/REGION`, as `region` takes them; and for all projects, as `quotaInfo` takes them.
  Object.assign(standIn, { quotas: {}, familyLimits: {} });
  // By project; by `PROJECT/REGION`; by `POOL/ZONE`; by zone; and by minor version.
  Object.assign(standIn, { globalQuotas: {}, subnets: {}, creating: {}, groupErrors: {}, supportEnds: {} });
  return [
    [
      /^\/compute\/v1\/projects\/([^/]+)$/,
      (_request, project) => ({ body: projectInfo(project, standIn.globalQuotas[project]) }),
    ],
    [
      /^\/compute\/v1\/projects\/([^/]+)\/aggregated\/subnetworks$/,
      (_request, project) => {
        const inRegion = (name) => ({ subnetworks: [subnet(project, name, standIn.subnets[`${project}/${name}`])] });
        return {
          body: { items: Object.fromEntries(Object.keys(REGIONS).map((name) => [`regions/${name}`, inRegion(name)])) },
        };
      },
    ],
    [
      /\/zones\/([^/]+)\/instanceGroupManagers\/[^/]+-grp\/listErrors$/,
      (_request, zone) => ({ body: { items: standIn.groupErrors[zone] } }),
    ],
    [
      /^\/v1\/projects\/([^/]+)\/locations\/[^/]+\/clusters\/([^/]+):fetchClusterUpgradeInfo$/,
      (_request, project, name) => {
        const version = standIn.projects.get(project)?.find((each) => each.name === name)?.currentMasterVersion;
        if (!version) return notFound('The cluster');
        const [standard, extended] = standIn.supportEnds[version.slice(0, 4)] ?? ['2040-01-31', '2040-11-30'];
        return {
          body: {
            endOfStandardSupportTimestamp: standard,
            endOfExtendedSupportTimestamp: extended,
            patchTargetVersion: version,
          },
        };
      },
    ],
    [
      /^\/compute\/v1\/projects\/([^/]+)\/regions$/,
      ({ query }, project) => {
        const regions = Object.keys(REGIONS).map((name) => region(project, name, standIn.quotas[`${project}/${name}`]));
        return { body: page(regions, query, standIn.pageSize) };
      },
    ],
    [
      /^\/v1\/projects\/([^/]+)\/locations\/global\/services\/compute\.googleapis\.com\/quotaInfos$/,
      (_request, project) => {
        const ids = ['CPUS-PER-VM-FAMILY-per-project-region', 'LOCAL-SSD-TOTAL-GB-PER-VM-FAMILY-per-project-region'];
        const limits = [standIn.familyLimits, { N4: 0 }];
        return { body: { quotaInfos: ids.map((id, at) => quotaInfo(project, id, limits[at])) } };
      },
    ],
    [
      /^\/v1\/projects\/([^/]+)\/locations\/global\/services\/compute\.googleapis\.com\/quotaInfos\/([^/]+)$/,
      (_request, project, quotaId) => ({ body: quotaInfo(project, quotaId, standIn.familyLimits) }),
    ],
  ];
}

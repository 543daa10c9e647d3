import { CATALOGUE } from '../../attributes/catalogue.ts';
import { MOVED_BLOCKS } from '../../attributes/cluster-exceptions.ts';
import { dig, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { Unreadable } from '../../model/blind-spot.ts';
import { type Cluster, NOTHING_UNKNOWN, type Pool } from '../../model/fleet.ts';
import {
  byText,
  clusterId,
  type ClusterRef,
  isProjectNumber,
  parseClusterPath,
  projectInLink,
} from '../../model/ids.ts';
import { recordsIn } from '../shapes.ts';
import { apiReader, reportedBy } from './api-values.ts';
import { authorityExpiry, healthOf } from './health.ts';

const CHANGING = ['PROVISIONING', 'RECONCILING', 'STOPPING'];
const poolValues = apiReader(CATALOGUE.pool.fields);
const clusterValues = apiReader(CATALOGUE.cluster.fields);
const movedValues = apiReader(CATALOGUE.cluster.fields.filter(({ key }) => MOVED_BLOCKS.includes(key)));

function groupsOf({ instanceGroupUrls }: Raw): string[] {
  return Array.isArray(instanceGroupUrls)
    ? instanceGroupUrls.map(rawText).filter((link) => link.includes('/zones/'))
    : [];
}

function poolOf(raw: Raw, cluster: ClusterRef, autopilot: boolean): Pool {
  const name = rawText(raw.name);
  const instanceGroups = groupsOf(raw);
  const hasTwoSetsOfGroups = Array.isArray(raw.locations) && instanceGroups.length > raw.locations.length;
  return {
    name,
    values: poolValues(raw, { cluster, pool: { name } }),
    unknown: NOTHING_UNKNOWN,
    reported: reportedBy(raw, 'pool'),
    changing: CHANGING.includes(rawText(raw.status)) || hasTwoSetsOfGroups,
    gkeOwned: autopilot || dig(raw, ['autoscaling', 'autoprovisioned']) === true,
    instanceGroups,
    health: healthOf(raw),
    podRangeUsage: Number(dig(raw, ['networkConfig', 'podIpv4RangeUtilization'])) || undefined,
  };
}

/** Links may hold the project's number. Its id is preferred, wherever that can be found. */
function projectsOf(raw: Raw, askedFor?: string): string[] {
  const groups = groupsOf(rawRecords(raw.nodePools)[0] ?? {});
  const endpoint = rawText(dig(raw, ['controlPlaneEndpointsConfig', 'dnsEndpointConfig', 'endpoint']));
  const found = [
    askedFor,
    parseClusterPath(raw.selfLink)?.project,
    projectInLink(groups[0]),
    /-(\d+)\./.exec(endpoint)?.[1],
  ];
  return found.filter((project) => project !== undefined);
}

/** One cluster of a GKE answer or a gcloud dump. */
export function clusterOf(raw: Raw, askedFor?: string): Cluster {
  const link = parseClusterPath(raw.selfLink);
  const projects = projectsOf(raw, askedFor);
  const project = projects.find((candidate) => !isProjectNumber(candidate)) ?? projects[0];
  const [location, name] = [rawText(raw.location) || link?.location, rawText(raw.name)];
  if (!project || !location || !name) {
    throw new Unreadable(
      'unreadable',
      'A cluster in it has no selfLink, location or name.',
      'Save it whole, with no projection.',
    );
  }
  const ref = { project, location, name };
  const { masterAuthorizedNetworksConfig, privateClusterConfig } = raw;
  const values = clusterValues(raw.location ? raw : { ...raw, location }, { cluster: ref });
  const pools = recordsIn(raw.nodePools, `nodePools in cluster ${name}`).map((pool) =>
    poolOf(pool, ref, values.enable_autopilot === true),
  );
  return {
    ...ref,
    id: clusterId(ref),
    projectNumber: projects.find(isProjectNumber),
    health: healthOf(raw),
    authorityExpires: authorityExpiry(raw),
    changing: CHANGING.includes(rawText(raw.status)),
    values,
    reported: reportedBy(raw, 'cluster'),
    olderValues: movedValues({ masterAuthorizedNetworksConfig, privateClusterConfig }, { cluster: ref }),
    unknown: NOTHING_UNKNOWN,
    pools: pools.sort((a, b) => byText(a.name, b.name)),
  };
}

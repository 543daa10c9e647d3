// The subnets that nodes take their addresses from. Under a Shared VPC they are in another project.
import * as z from 'zod';
import { dig, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { subnetOf } from '../../gke/pod-ranges.ts';
import type { Run } from '../../io/run.ts';
import type { Compute, Subnet } from '../../model/fleet.ts';
import { projectInLink } from '../../model/ids.ts';
import { computeLister, PAGE_FIELDS } from './compute-client.ts';
import { type Dataset, failureOf } from './dataset.ts';

const list = computeLister(
  async () => (await import('@google-cloud/compute/build/src/v1/subnetworks_client.js')).SubnetworksClient,
  {
    Subnetworks: ['AggregatedList'],
    AggregatedListSubnetworksRequest: 'all',
    SubnetworkAggregatedList: PAGE_FIELDS,
    SubnetworksScopedList: 'all',
    Subnetwork: ['selfLink', 'ipCidrRange', 'secondaryIpRanges', 'utilizationDetails'],
    SubnetworkSecondaryRange: ['rangeName', 'ipCidrRange'],
    SubnetworkUtilizationDetails: ['ipv4Utilizations'],
    SubnetworkUtilizationDetailsIPV4Utilization: 'all',
    Warning: ['code'],
  },
);

const CIDR = /^[\d.]+\/\d+$/;

function addSubnet(compute: Compute, raw: Raw, isKept = (_link: string) => true): void {
  const [link, cidr] = [/projects\/.+/.exec(rawText(raw.selfLink))?.[0], rawText(raw.ipCidrRange)];
  if (!link || !CIDR.test(cidr) || !isKept(link)) return;
  // The primary range is the one without a name.
  const use = rawRecords(dig(raw, ['utilizationDetails', 'ipv4Utilizations'])).find(({ rangeName }) => !rangeName);
  const free = Number(use?.totalFreeIp ?? Number.NaN);
  const ranges = rawRecords(raw.secondaryIpRanges).map((range) => [
    rawText(range.rangeName),
    rawText(range.ipCidrRange),
  ]);
  const subnet: Subnet = { cidr, ranges: Object.fromEntries(ranges) as Subnet['ranges'], ...(free >= 0 && { free }) };
  (compute.subnets ??= {})[link] = subnet;
}

async function fetchSubnets(run: Run, project: string): Promise<Raw[]> {
  const request = { project, returnPartialSuccess: true, views: 'WITH_UTILIZATION' };
  const byRegion = await list(run, (client, options) => client.aggregatedListAsync(request, options));
  return byRegion.flatMap(([, { subnetworks }]) => (subnetworks ?? []) as Raw[]);
}

export const subnets: Dataset = {
  name: 'subnets',
  permission: 'compute.subnetworks.list',
  role: 'roles/compute.networkViewer',
  onRequest: true,
  lostWithout: 'Whether subnets have addresses for more nodes will not be checked.',
  probe: fetchSubnets,

  async fetchForFleet({ run, wanted, listings, compute }) {
    if (!wanted.datasets.includes(subnets.name)) return [];
    const byHost = new Map<string, Promise<Raw[]>>();
    const failures = [...listings.values()].map(async (listing) => {
      const { project, clusters } = await listing;
      const links = clusters.flatMap((cluster) => cluster.pools.flatMap((pool) => subnetOf(cluster, pool) ?? []));
      for (const link of links) (compute.subnets ??= {})[link] ??= null;
      const hosts = new Set([
        ...links.flatMap((link) => projectInLink(link) ?? []),
        ...(wanted.forPlan ? [project] : []),
      ]);
      const addFrom = async (host: string): Promise<void> => {
        const fetching = byHost.get(host) ?? fetchSubnets(run, host);
        byHost.set(host, fetching);
        for (const raw of await fetching)
          addSubnet(compute, raw, (link) => wanted.forPlan === true || links.includes(link));
      };
      return Promise.all([...hosts].map((host) => failureOf(subnets, host, addFrom(host))));
    });
    const all = (await Promise.all(failures)).flat().filter((failure) => failure !== undefined);
    return [...new Map(all.map((failure) => [failure.source, failure])).values()];
  },

  isInDump: ({ selfLink }) => rawText(selfLink).includes('/subnetworks/'),
  dumpReader: ({ compute }) => ({ add: (item) => addSubnet(compute, item) }),
  snapshotFields: {
    subnets: z
      .record(
        z.string(),
        z
          .object({
            cidr: z.string().regex(CIDR),
            ranges: z.record(z.string(), z.string()),
            free: z.number().optional(),
          })
          .nullable(),
      )
      .optional(),
  },
};

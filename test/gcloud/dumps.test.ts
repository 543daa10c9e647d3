// What the real gcloud prints is audited with --live, and must give the report that reading the API gives.
import { expect, test } from 'vitest';
import { gist, useStandIn } from '../support/audits.ts';
import { cluster, FIXED, withConfig } from '../support/clusters.ts';
import { shellFor } from '../support/gcloud.ts';
import { cli, scratch } from '../support/processes.ts';
import { acceptBatches } from '../support/stand-in/gcloud.ts';

const standIn = useStandIn();

const MATRIX = `version: 1
projects: [acme]
checks: { headroom: warning, health: warning }
groups:
  edge: { select: { names: [east, west] }, reference: acme/us-east1/east, same: all }`;

const LISTS = {
  clusters: 'container clusters list',
  zones: 'compute zones list',
  machines: 'compute machine-types list',
  groups: 'compute instance-groups managed list',
  regions: 'compute regions list',
  project: 'compute project-info describe',
  subnets: 'compute networks subnets list',
  support: 'container clusters get-upgrade-info east --location=us-east1',
  families: 'quotas info list --service=compute.googleapis.com',
};

test.each(['json', 'yaml'])('dumps in %s give the same report as the API', async (format) => {
  const stockout = { status: 'RUNNING_WITH_ERROR', conditions: [{ code: 'GCE_STOCKOUT', message: 'No machines.' }] };
  standIn.clusters = [
    cluster('acme/us-east1/east', { pools: { main: {}, fixed: FIXED } }),
    cluster('acme/us-west1/west', { pools: { main: stockout, fixed: FIXED } }),
    withConfig('acme/europe-west1/new', { machineType: 'n4-standard-8' }),
  ];
  // gcloud needs each item's link, which the audit does not read.
  standIn.machineTypes = standIn.machineTypes.map((type) => ({
    ...type,
    selfLink: `https://www.googleapis.com/compute/v1/projects/acme/zones/${type.zone}/machineTypes/${type.name}`,
  }));
  standIn.sizes = { 'fixed/us-west1-a': 2 };
  standIn.quotas = { 'acme/us-west1': { N2_CPUS: [96, 56] } };
  standIn.familyLimits = { N4: 24 };
  standIn.subnets = { 'acme/us-east1': { ipCidrRange: '10.0.0.0/28' } };
  standIn.globalQuotas = { acme: { CPUS_ALL_REGIONS: [9000, 0] } };
  const cwd = scratch({ 'parity.yaml': MATRIX, 'live/.keep': '' });
  acceptBatches(standIn);
  const shell = shellFor(standIn);
  for (const [name, list] of Object.entries(LISTS))
    await shell(`gcloud ${list} --project=acme --format=${format} > live/${name}.${format}`, cwd);

  const audit = async (args, env) =>
    JSON.parse((await cli(['audit', '--format=json', '--now=2027-01-04', ...args], { cwd, env })).stdout);
  const [saved, live] = [await audit(['--live=live']), await audit([], standIn.env)];
  expect(gist(saved)).toEqual([
    'divergence west/fixed max_nodes_total (peers)',
    'divergence west/fixed min_nodes_total (peers)',
    'headroom east/main node subnet',
    'headroom new/main CPUS_PER_VM_FAMILY',
    'headroom west/main N2_CPUS',
    'health west/main',
  ]);
  expect(saved.findings).toEqual(live.findings);
  expect(saved.skipped).toEqual(live.skipped);
});

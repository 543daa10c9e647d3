// Writes the example fleet and the tests' state fixtures. The states are real Terraform's; run .ci/tools first.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cluster, FIXED } from '../test/support/clusters.ts';
import { instanceGroupsOf, MACHINE_TYPES, ZONES } from '../test/support/compute.ts';
import { ROOT } from '../test/support/processes.ts';
import { StandIn } from '../test/support/stand-in/index.ts';
import { projectInfo, region, subnet } from '../test/support/stand-in/quotas.ts';
import { providerVersions, Workspace } from '../test/support/terraform.ts';

const standIn = await new StandIn().start();

function save(path, content, indent = 2) {
  mkdirSync(dirname(join(ROOT, path)), { recursive: true });
  writeFileSync(join(ROOT, path), `${JSON.stringify(content, null, indent)}\n`);
}

function stateOf(applied, more, version) {
  standIn.clusters = [applied];
  return new Workspace(standIn, version).import([applied], more);
}

const worker = { machineType: 'n2-highmem-8', diskType: 'pd-ssd', diskSizeGb: 250, imageType: 'UBUNTU_CONTAINERD' };
const build = (config) =>
  cluster('acme-ci/us-central1/build', {
    pools: { 'pool1-20261102101500123400000001': { config: { ...worker, ...config } } },
  });
const trusted = cluster('acme-ci-trusted/us-central1/trusted', {
  pools: {
    'trusted-pool1-20260430093000456700000001': {
      config: { machineType: 'n1-standard-8', diskType: 'pd-standard', diskSizeGb: 250 },
    },
  },
});
const big = { ...worker, machineType: 'n2-highmem-16' };
const batch = (old) =>
  cluster('acme-data/us-east1/batch', {
    pools: {
      'pool2-20260821140000789000000001': { config: big, ...old },
      'pool3-20261218160000321000000001': { config: big },
    },
  });
const db = cluster('acme-data/us-central1/db', {
  pools: { storage: { autoscaling: { minNodeCount: 2, maxNodeCount: 2 }, initialNodeCount: 2 } },
});
const edge = ['acme-edge/us-central1/primary', 'acme-edge/us-east1/standby'].map((id) =>
  cluster(id, { pools: { serving: { autoscaling: { maxNodeCount: 30 } } } }),
);
const REGION_ZONES = 'data "google_compute_zones" "available" {\n  project = "acme-data"\n  region = "us-central1"\n}';

standIn.zones = ZONES.filter(({ name }) => /^us-(?:central1|east1)-.$/.test(name));
for (const [applied, more] of [
  [build({})],
  [trusted],
  [batch({})],
  [db, REGION_ZONES],
  ...edge.map((each) => [each]),
]) {
  save(`examples/fleet/states/${applied.name}.tfstate`, await stateOf(applied, more));
}
save('examples/fleet/live/acme-ci.json', [build({ loggingConfig: { variantConfig: { variant: 'DEFAULT' } } })]);
save('examples/fleet/live/acme-ci-trusted.json', [trusted]);
save('examples/fleet/live/acme-data.json', [batch(FIXED), db]);
save('examples/fleet/live/acme-edge.json', edge);
save('examples/fleet/live/instance-groups.json', instanceGroupsOf(edge));
const inUse = { SSD_TOTAL_GB: [200_000, 300], IN_USE_ADDRESSES: [575, 3], INSTANCES: [6000, 3] };
save('examples/fleet/live/regions.json', [
  region('acme-edge', 'us-central1', { ...inUse, N2_CPUS: [2400, 24] }),
  region('acme-edge', 'us-east1', { ...inUse, N2_CPUS: [96, 24] }),
]);
save('examples/fleet/live/project.json', projectInfo('acme-edge'));
save(
  'examples/fleet/live/subnets.json',
  ['us-central1', 'us-east1'].map((name) => subnet('acme-edge', name)),
);
save('examples/fleet/live/zones.json', standIn.zones);
const isInExample = ({ name, zone }) =>
  /^n[12]-.*-(?:8|16)$/.test(name) && standIn.zones.some((each) => each.name === zone);
save('examples/fleet/live/machine-types.json', MACHINE_TYPES.filter(isInExample));

const plain = cluster('acme/us-central1/web');
for (const version of providerVersions())
  save(`test/fixtures/provider-${version[0]}.tfstate`, await stateOf(plain, '', version), 0);
standIn.stop();

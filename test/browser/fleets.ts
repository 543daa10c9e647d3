// Fleets to look at: a small one with a week behind it, a large one, and a partly blind one.
import { auditOf, NOW } from '../support/audits.ts';
import { cluster, REGIONS, withConfig } from '../support/clusters.ts';
import { MACHINE_TYPES, ZONES } from '../support/compute.ts';
import { stateOf } from '../support/states.ts';

export const HOUR = 3_600_000;
export const ago = (hours) => new Date(NOW - hours * HOUR).toISOString();
const regions = Object.keys(REGIONS);

export const [EAST, WEST, BUILD, TRUSTED] = [
  'acme-shop/us-east1/shop-east',
  'acme-shop/us-west1/shop-west',
  'acme-ci/us-central1/build',
  'acme-ci/us-central1/trusted',
];

export const change = (hours, id, pool, attribute, before, after, principal) => ({
  at: ago(hours),
  event: 'changed',
  cluster: id,
  pool,
  attribute,
  before,
  after,
  changed_by: principal && { principal, at: ago(hours + 0.1), method: 'UpdateNodePool', certain: true },
});

const PAST = {
  begins: ago(168),
  interval: HOUR / 4,
  moreChanges: false,
  trend: [
    [168, 0, 1, 1, 0],
    [120, 1, 2, 1, 0],
    [104, 0, 1, 1, 0],
    [70, 0, 0, 1, 1],
    [64, 0, 0, 1, 0],
    [30, 3, 1, 1, 0],
    [5, 4, 2, 1, 0],
  ].map(([hours, critical, warning, info, blind_spots]) => ({ at: ago(hours), critical, warning, info, blind_spots })),
  changes: [
    change(64, EAST, 'serving', 'node_config.machine_type', 'n2-standard-8', 'n2-highmem-8', 'terraform@acme.example'),
    change(5, TRUSTED, 'workers', 'node_config.machine_type', 'n2-standard-8', 'n1-standard-8', 'oncall@acme.example'),
  ],
};

/** Drift by hand, a pool short of a zone, a rollout, a pool that GKE is changing, and one that cannot reach its maximum. */
export async function smallFleet() {
  const ci = (id, workers = {}, system = {}) => cluster(id, { pools: { workers, system } });
  const shop = (id, serving = {}) => cluster(id, { pools: { serving } });
  const coded = [
    shop(EAST, { config: { machineType: 'n2-highmem-8' } }),
    shop(WEST, { locations: ['us-west1-a', 'us-west1-b'] }),
    cluster('acme-data/europe-west1/warehouse', { pools: { batch: { autoscaling: { maxNodeCount: 500 } } } }),
    cluster('acme-data/europe-west1/reports'),
    ci(BUILD),
  ];
  const audit = await auditOf({
    live: [
      ...coded,
      ci(
        TRUSTED,
        { config: { machineType: 'n1-standard-8' } },
        { status: 'RECONCILING', config: { imageType: 'UBUNTU_CONTAINERD' } },
      ),
    ],
    states: stateOf([...coded, ci(TRUSTED)]),
    matrix: `name: acme
groups:
  ci: { clusters: [${BUILD}, ${TRUSTED}], reference: ${BUILD}, same: all }
  shop: { clusters: [${EAST}, ${WEST}], reference: ${EAST}, same: all, pools: { serving: {} } }
  data: { select: { projects: [acme-data] }, checks: { headroom: warning } }
projects: [acme-data]
rollouts:
  - { name: bigger-nodes, group: shop, role: serving, from: { machine_type: n2-standard-8 }, to: { machine_type: n2-highmem-8 }, by: 2027-01-15, reason: The cache outgrew its memory }`,
    dumps: { zones: ZONES, machines: MACHINE_TYPES, regions: [quotas('acme-data', 'europe-west1')] },
  });
  // As a deployed audit has them, and not as the temporary files of this one.
  for (const finding of audit.report.findings) {
    if (finding.terraform) finding.terraform.source = 'gs://acme-tf/gke.tfstate';
    if (finding.pool === 'workers') finding.changed_by = PAST.changes[1].changed_by;
  }
  return { ...audit, past: PAST };
}

function quotas(project, name) {
  return {
    kind: 'compute#region',
    name,
    selfLink: `https://www.googleapis.com/compute/v1/projects/${project}/regions/${name}`,
    quotas: ['CPUS', 'N2_CPUS', 'SSD_TOTAL_GB', 'DISKS_TOTAL_GB', 'IN_USE_ADDRESSES', 'INSTANCES'].map((metric) => ({
      metric,
      limit: metric === 'N2_CPUS' ? 2400 : 1e6,
      usage: 48,
    })),
  };
}

/** Two hundred clusters, all in each of the groups. Two are odd, and one of those is waived. */
export function largeFleet(groups = 1) {
  const live = Array.from({ length: 200 }, (_item, at) =>
    withConfig(`acme-${at % 10}/${regions[at % 12]}/edge-${at}`, {
      spot: at === 150,
      diskSizeGb: at === 199 ? 50 : 100,
    }),
  );
  const others = Array.from({ length: groups - 1 }, (_item, at) => `  team-${at}: { select: {} }\n`);
  const waivers = 'waivers: [{ attribute: disk_size_gb, reason: Smaller on purpose, until: 2027-02-01 }]';
  return auditOf({ live, matrix: `groups:\n  edge: { select: {}, same: all }\n${others.join('')}${waivers}` });
}

/** One project is unread, and so are the zones. `name` is a group's name and a label's value. */
export function blindFleet(name = 'web') {
  const [web, db] = ['acme/us-central1/web', `acme/us-east1/${'db'.repeat(20)}`];
  return auditOf({
    live: [withConfig(web, { labels: { note: name } }), cluster(db)],
    states: stateOf([cluster(web), cluster(db)]),
    dumps: {},
    matrix: `groups:
  ${JSON.stringify(name)}: { clusters: [${web}, unread/us-east1/far], same: all }
  db: { clusters: [${db}] }
  remote: { clusters: [unread/us-west1/farther] }`,
  });
}

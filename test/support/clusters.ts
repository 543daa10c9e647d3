// Clusters as the GKE API answers for them.
import { createHash } from 'node:crypto';

export const VERSION = '1.34.2-gke.1200000';

/** A self-signed certificate whose key was never kept. It expires in May 2054. */
export const AUTHORITY = btoa(`-----BEGIN CERTIFICATE-----
MIIBezCCASGgAwIBAgIUBPQFRl1aZyFnbpUlTiQiaXw3my4wCgYIKoZIzj0EAwIw
EjEQMA4GA1UEAwwHZXhhbXBsZTAgFw0yNjEyMzEwOTUyMDFaGA8yMDU0MDUxODA5
NTIwMVowEjEQMA4GA1UEAwwHZXhhbXBsZTBZMBMGByqGSM49AgEGCCqGSM49AwEH
A0IABCbLiGvo81qjzKw5HUI10EarB2Jiqt/6x3LkTrywggVkfhvxyIEfZ1o6o5QP
DQ1zudRbvG4vsuaiEe1wcyeBaWSjUzBRMB0GA1UdDgQWBBQhzlIaYxZboAJOecVS
ihU9Yp8LkDAfBgNVHSMEGDAWgBQhzlIaYxZboAJOecVSihU9Yp8LkDAPBgNVHRMB
Af8EBTADAQH/MAoGCCqGSM49BAMCA0gAMEUCID3yJtFVHP9uM7mtK5R++G3KnQnz
aYLnCz7hyAy4aF54AiEAm6bB9pRADNHhzfkTUXmgXG8gPFvN8IRcjdSN5Vpht/Q=
-----END CERTIFICATE-----
`);

export const REGIONS = {
  'us-central1': 'abcf',
  'us-east1': 'bcd',
  'us-east4': 'abc',
  'us-west1': 'abc',
  'us-west2': 'abc',
  'europe-west1': 'bcd',
  'europe-west2': 'abc',
  'europe-west3': 'abc',
  'europe-west4': 'abc',
  'asia-east1': 'abc',
  'asia-south1': 'abc',
  'asia-northeast1': 'abc',
};

export const zonesOf = (region) => (REGIONS[region] ?? '').split('').map((letter) => `${region}-${letter}`);

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Deep for objects. `undefined` removes a key. */
export function merge(base, changes) {
  const merged = { ...base };
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined) delete merged[key];
    else merged[key] = isObject(value) && isObject(base[key]) ? merge(base[key], value) : value;
  }
  return merged;
}

const digest = (text) => createHash('sha256').update(text).digest('hex');

export const FIXED = { autoscaling: undefined };

function poolOf(cluster, id, name, changes) {
  const [project, location] = id.split('/');
  const locations = changes.locations ?? cluster.locations;
  const pool = {
    name,
    config: {
      machineType: 'n2-standard-8',
      diskSizeGb: 100,
      diskType: 'pd-balanced',
      imageType: 'COS_CONTAINERD',
      serviceAccount: `gke-nodes@${project}.iam.gserviceaccount.com`,
      oauthScopes: ['https://www.googleapis.com/auth/cloud-platform'],
      metadata: { 'disable-legacy-endpoints': 'true' },
      resourceLabels: { 'goog-gke-node-pool-provisioning-model': changes.config?.spot ? 'spot' : 'on-demand' },
      shieldedInstanceConfig: { enableIntegrityMonitoring: true },
      workloadMetadataConfig: { mode: 'GKE_METADATA' },
      kubeletConfig: { insecureKubeletReadonlyPortEnabled: false, maxParallelImagePulls: 2 },
      windowsNodeConfig: {},
      effectiveCgroupMode: 'EFFECTIVE_CGROUP_MODE_V2',
    },
    initialNodeCount: 1,
    locations,
    autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount: 6, locationPolicy: 'BALANCED' },
    management: { autoRepair: true, autoUpgrade: true },
    maxPodsConstraint: { maxPodsPerNode: '110' },
    networkConfig: {
      podRange: cluster.ipAllocationPolicy.clusterSecondaryRangeName,
      podIpv4CidrBlock: cluster.clusterIpv4Cidr,
      subnetwork: cluster.networkConfig.subnetwork,
    },
    podIpv4CidrSize: 24,
    upgradeSettings: { maxSurge: 1, strategy: 'SURGE' },
    version: VERSION,
    status: 'RUNNING',
    etag: digest(`${id}/${name}`).slice(0, 32),
    selfLink: `${cluster.selfLink}/nodePools/${name}`,
    instanceGroupUrls: locations.map(
      (zone) =>
        `https://www.googleapis.com/compute/v1/projects/${project}/zones/${zone}/instanceGroupManagers/gke-${cluster.name.slice(0, 15)}-${name.slice(0, 15)}-${digest(`${location}${cluster.name}${name}${zone}`).slice(0, 8)}-grp`,
    ),
  };
  const merged = merge(pool, changes);
  return merge(merged, {
    config: { bootDisk: { diskType: merged.config.diskType, sizeGb: String(merged.config.diskSizeGb) } },
  });
}

/** `cluster('acme/us-east1/web', { pools: { serving: { config: { spot: true } } } })`. */
export function cluster(id, { pools = { main: {} }, ...changes } = {}) {
  const [project, location, name] = id.split('/');
  const isZonal = !(location in REGIONS);
  const region = isZonal ? location.slice(0, -2) : location;
  const number = 100_000_000_000 + (Number.parseInt(digest(project).slice(0, 9), 16) % 1e11);
  const podRange = `10.${(Number.parseInt(digest(id).slice(0, 2), 16) % 60) * 4 + 4}.0.0/14`;
  const base = {
    name,
    location,
    zone: location,
    locations: isZonal ? [location] : zonesOf(region).slice(0, 3),
    selfLink: `https://container.googleapis.com/v1/projects/${project}/${isZonal ? 'zones' : 'locations'}/${location}/clusters/${name}`,
    id: digest(id),
    status: 'RUNNING',
    createTime: '2026-03-02T10:00:00+00:00',
    initialClusterVersion: VERSION,
    currentMasterVersion: VERSION,
    currentNodeVersion: VERSION,
    releaseChannel: { channel: 'REGULAR' },
    endpoint: '192.0.2.10',
    masterAuth: { clusterCaCertificate: AUTHORITY, clientCertificateConfig: {} },
    network: 'main',
    subnetwork: region,
    networkConfig: {
      network: `projects/${project}/global/networks/main`,
      subnetwork: `projects/${project}/regions/${region}/subnetworks/${region}`,
      datapathProvider: 'ADVANCED_DATAPATH',
      defaultSnatStatus: {},
      serviceExternalIpsConfig: {},
    },
    clusterIpv4Cidr: podRange,
    servicesIpv4Cidr: '10.0.16.0/20',
    ipAllocationPolicy: {
      useIpAliases: true,
      clusterIpv4CidrBlock: podRange,
      servicesIpv4CidrBlock: '10.0.16.0/20',
      clusterSecondaryRangeName: `gke-${name}-pods-${digest(id).slice(0, 8)}`,
      stackType: 'IPV4',
      podCidrOverprovisionConfig: {},
    },
    controlPlaneEndpointsConfig: {
      dnsEndpointConfig: { endpoint: `gke-${digest(id).slice(0, 36)}-${number}.${location}.gke.goog` },
      ipEndpointsConfig: {
        enabled: true,
        enablePublicEndpoint: true,
        publicEndpoint: '192.0.2.10',
        privateEndpoint: '10.0.0.2',
        authorizedNetworksConfig: {},
      },
    },
    privateClusterConfig: { publicEndpoint: '192.0.2.10', privateEndpoint: '10.0.0.2' },
    masterAuthorizedNetworksConfig: {},
    addonsConfig: { gcePersistentDiskCsiDriverConfig: { enabled: true }, networkPolicyConfig: { disabled: true } },
    autopilot: {},
    autoscaling: { autoscalingProfile: 'BALANCED' },
    binaryAuthorization: {},
    databaseEncryption: { state: 'DECRYPTED' },
    defaultMaxPodsConstraint: { maxPodsPerNode: '110' },
    legacyAbac: {},
    loggingService: 'logging.googleapis.com/kubernetes',
    loggingConfig: { componentConfig: { enableComponents: ['SYSTEM_COMPONENTS', 'WORKLOADS'] } },
    monitoringService: 'monitoring.googleapis.com/kubernetes',
    monitoringConfig: {
      componentConfig: { enableComponents: ['SYSTEM_COMPONENTS', 'POD', 'DEPLOYMENT'] },
      managedPrometheusConfig: { enabled: true },
    },
    maintenancePolicy: {
      resourceVersion: 'e3b0c442',
      window: { dailyMaintenanceWindow: { startTime: '02:00', duration: 'PT4H0M0S' } },
    },
    nodePoolDefaults: { nodeConfigDefaults: { loggingConfig: { variantConfig: { variant: 'DEFAULT' } } } },
    notificationConfig: { pubsub: {} },
    securityPostureConfig: { mode: 'BASIC' },
    shieldedNodes: { enabled: true },
    workloadIdentityConfig: { workloadPool: `${project}.svc.id.goog` },
    labelFingerprint: 'a9dc16a7',
    etag: digest(`etag ${id}`).slice(0, 32),
  };
  const merged = merge(base, changes);
  const nodePools = Object.entries(pools).map(([poolName, poolChanges]) => poolOf(merged, id, poolName, poolChanges));
  return {
    ...merged,
    nodePools,
    nodeConfig: nodePools[0]?.config,
    instanceGroupUrls: nodePools.flatMap((pool) => pool.instanceGroupUrls),
  };
}

export function idOf({ selfLink, location, name }) {
  return `${selfLink.split('/')[5]}/${location}/${name}`;
}

/** A cluster whose only pool, `main`, has these changes. */
export const withPool = (id, changes, rest = {}) => cluster(id, { ...rest, pools: { main: changes } });
export const withConfig = (id, config, rest) => withPool(id, { config }, rest);

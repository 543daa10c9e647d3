// The policies and protections that nearly all of the fleet has, so that a release which drops one everywhere is noticed.
import { findAttribute, read } from '../../attributes/catalogue.ts';
import type { Attribute, Level } from '../../attributes/types.ts';
import { groupedBy } from '../../base/grouped.ts';
import { expectationsOf } from '../../matrix/attributes.ts';
import { type Cluster, type Place, resourceOf, type Snapshot, UNKNOWN, type Value } from '../../model/fleet.ts';
import { managedPlaces } from '../../ownership/owners.ts';
import { holds } from '../../parity/operators.ts';
import { labelsOf, lesserPattern } from './naming.ts';
import type { Proposal } from './proposals.ts';

type Rules = Record<Level, Record<string, Value | null>>;

export interface DraftBaseline extends Rules {
  /** By the pattern of an environment or an application that does without some, those rules as null. */
  lifted: Map<string, Rules>;
}

/** Each with the value that protects. */
const PROTECTIONS: Record<Level, Record<string, Value>> = {
  cluster: {
    master_authorized_networks_config: true,
    'master_authorized_networks_config.cidr_blocks': { not: { includes: [{ cidr_block: '0.0.0.0/0' }] } },
    'private_cluster_config.enable_private_nodes': true,
    'private_cluster_config.enable_private_endpoint': true,
    'workload_identity_config.workload_pool': { matches: '*.*' },
    enable_shielded_nodes: true,
    enable_legacy_abac: false,
    'binary_authorization.evaluation_mode': 'PROJECT_SINGLETON_POLICY_ENFORCE',
    'binary_authorization.enabled': true,
    'security_posture_config.mode': { one_of: ['BASIC', 'ENTERPRISE'] },
    'logging_config.enable_components': { includes: ['SYSTEM_COMPONENTS'] },
    'database_encryption.state': 'ENCRYPTED',
    'network_policy.enabled': true,
    'anonymous_authentication_config.mode': 'LIMITED',
    'confidential_nodes.enabled': true,
  },
  pool: {
    'management.auto_repair': true,
    'management.auto_upgrade': true,
    'workload_metadata_config.mode': 'GKE_METADATA',
    'shielded_instance_config.enable_secure_boot': true,
    'shielded_instance_config.enable_integrity_monitoring': true,
    'kubelet_config.insecure_kubelet_readonly_port_enabled': false,
    boot_disk_kms_key: { matches: '*/cryptoKeys/*' },
    service_account: { not: 'default' },
  },
};

/** An organisation decides these once, and the usual value is the rule. */
const POLICIES: Record<Level, string[]> = {
  cluster: ['release_channel.channel', 'datapath_provider'],
  pool: ['image_type'],
};

const FEWEST_CLUSTERS = 4;
const NEARLY_ALL = 0.85;

type Family = [pattern: string, clusters: Cluster[]];

/** The clusters that may differ on purpose, by a pattern for them: each environment but production, and each application. */
function familiesIn(proposals: Proposal[]): Record<'environments' | 'applications', Family[]> {
  const by = (patternOf: (proposal: Proposal, cluster: Cluster) => string | undefined): Family[] => {
    const patterns = new Map(
      proposals.flatMap((each) => each.clusters.map((cluster) => [cluster, patternOf(each, cluster)] as const)),
    );
    return [...groupedBy([...patterns.keys()], (cluster) => patterns.get(cluster) ?? '')].filter(([key]) => key);
  };
  return {
    environments: by(({ environments }, { id }) => lesserPattern(environments.get(id))),
    applications: by(({ per }, cluster) => per && `${per}=${labelsOf(cluster)[per]}`),
  };
}

/** The families that do without a protection, if nearly all the other clusters have it. */
function exempted(families: ReturnType<typeof familiesIn>, all: Cluster[], strays: Set<Cluster>): Family[] | undefined {
  const isStray = (cluster: Cluster): boolean => strays.has(cluster);
  const doesWithout = ([, set]: Family): boolean => set.length > 1 && 2 * set.filter(isStray).length > set.length;
  const outside = (clusters: Cluster[], sets: Family[]): Cluster[] => {
    const inside = new Set(sets.flatMap(([, set]) => set));
    return clusters.filter((cluster) => !inside.has(cluster));
  };
  // What most of the fleet lacks can still be the rule in production.
  const isRare = 2 * strays.size >= all.length;
  const environments = families.environments.filter((each) => (isRare ? each[1].some(isStray) : doesWithout(each)));
  const applications = families.applications.filter(([key, set]) => doesWithout([key, outside(set, environments)]));
  const bound = outside(all, [...environments, ...applications]);
  const count = isRare ? outside(all, environments).length : all.length;
  const left = bound.filter(isStray).length;
  const mostStrays = count >= FEWEST_CLUSTERS ? Math.max(1, count * (1 - NEARLY_ALL)) : 0;
  return left <= mostStrays && 2 * (bound.length - left) > count ? [...environments, ...applications] : undefined;
}

function commonest(attribute: Attribute, places: Place[]): Value | undefined {
  const [value] =
    [...groupedBy(places, (place) => read(place, attribute))].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  return value === UNKNOWN || !value ? undefined : value;
}

export function baselineOf(snapshot: Snapshot, proposals: Proposal[]): DraftBaseline {
  const baseline: DraftBaseline = { cluster: {}, pool: {}, lifted: new Map() };
  const families = familiesIn(proposals);
  for (const level of ['cluster', 'pool'] as const) {
    const places = snapshot.clusters
      .flatMap((cluster) => managedPlaces(cluster, snapshot))
      .filter(({ pool }) => !pool === (level === 'cluster'));
    const all = [...new Set(places.map(({ cluster }) => cluster))];
    for (const name of [
      ...Object.keys(PROTECTIONS[level]),
      ...(all.length >= FEWEST_CLUSTERS ? POLICIES[level] : []),
    ]) {
      const attribute = findAttribute(level, name) as Attribute;
      const value = PROTECTIONS[level][name] ?? commonest(attribute, places);
      if (value === undefined || places.some((place) => read(place, attribute) === UNKNOWN)) continue;
      const tests = expectationsOf({ [name]: value }, { level, inOverride: false, complain: () => {} })[0]?.tests ?? [];
      const has = (place: Place): boolean =>
        (!attribute.governedBy || Boolean(resourceOf(place).values[attribute.governedBy])) &&
        tests.every((test) =>
          holds({ attribute, reference: undefined, place }, test, read(place, attribute) as Value | undefined),
        );
      const strays = new Set(places.filter((place) => !has(place)).map(({ cluster }) => cluster));
      const meant = exempted(families, all, strays);
      if (!meant || (meant.length > 0 && POLICIES[level].includes(name))) continue;
      baseline[level][name] = value;
      for (const [pattern] of meant) {
        const lifted = baseline.lifted.get(pattern) ?? { cluster: {}, pool: {} };
        lifted[level][name] = null;
        baseline.lifted.set(pattern, lifted);
      }
    }
  }
  return baseline;
}

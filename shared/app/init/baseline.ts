// The policies and protections that nearly all of the fleet has, so that a release which drops one everywhere is noticed.
import { findAttribute, read } from '../../attributes/catalogue.ts';
import type { Attribute, Level } from '../../attributes/types.ts';
import { groupedBy } from '../../base/grouped.ts';
import { expectationsOf } from '../../matrix/attributes.ts';
import { type Cluster, type Place, type Snapshot, UNKNOWN, type Value } from '../../model/fleet.ts';
import { managedPlaces } from '../../ownership/owners.ts';
import { holds } from '../../parity/operators.ts';
import { labelsOf } from './naming.ts';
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
    'private_cluster_config.enable_private_nodes': true,
    'private_cluster_config.enable_private_endpoint': true,
    'workload_identity_config.workload_pool': { matches: '*.*' },
    enable_shielded_nodes: true,
    enable_legacy_abac: false,
    'binary_authorization.evaluation_mode': 'PROJECT_SINGLETON_POLICY_ENFORCE',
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

/** The clusters that may differ on purpose, by a pattern for them: each environment but production, and each application. */
function families(proposals: Proposal[]): [pattern: string, clusters: Cluster[]][] {
  const members = proposals.flatMap(({ clusters, per, environments }) =>
    clusters.flatMap((cluster) => {
      const { pattern, stage } = environments.get(cluster.id) ?? {};
      const isLesser = pattern && stage !== 'production' && stage !== 'standby';
      return [isLesser && pattern, per && `${per}=${labelsOf(cluster)[per]}`].flatMap((each) =>
        each ? { each, cluster } : [],
      );
    }),
  );
  return [...groupedBy(members, ({ each }) => each)].flatMap(([pattern, same]) =>
    same.length > 1 ? [[pattern, same.map(({ cluster }) => cluster)]] : [],
  );
}

function commonest(attribute: Attribute, places: Place[]): Value | undefined {
  const [value] =
    [...groupedBy(places, (place) => read(place, attribute))].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  return value === UNKNOWN || !value ? undefined : value;
}

export function baselineOf(snapshot: Snapshot, proposals: Proposal[]): DraftBaseline {
  const baseline: DraftBaseline = { cluster: {}, pool: {}, lifted: new Map() };
  const sets = families(proposals);
  for (const level of ['cluster', 'pool'] as const) {
    const places = snapshot.clusters
      .flatMap((cluster) => managedPlaces(cluster, snapshot))
      .filter(({ pool }) => !pool === (level === 'cluster'));
    const count = new Set(places.map(({ cluster }) => cluster)).size;
    for (const name of [...Object.keys(PROTECTIONS[level]), ...(count >= FEWEST_CLUSTERS ? POLICIES[level] : [])]) {
      const attribute = findAttribute(level, name) as Attribute;
      const value = PROTECTIONS[level][name] ?? commonest(attribute, places);
      if (value === undefined || places.some((place) => read(place, attribute) === UNKNOWN)) continue;
      const tests = expectationsOf({ [name]: value }, { level, inOverride: false, complain: () => {} })[0]?.tests ?? [];
      const has = (place: Place): boolean =>
        tests.every((test) =>
          holds({ attribute, reference: undefined, place }, test, read(place, attribute) as Value | undefined),
        );
      const strays = new Set(places.filter((place) => !has(place)).map(({ cluster }) => cluster));
      const holding = count - strays.size;
      const meant = sets.filter(([, set]) => 2 * set.filter((cluster) => strays.has(cluster)).length > set.length);
      for (const [, set] of meant) for (const cluster of set) strays.delete(cluster);
      const mostStrays = count >= FEWEST_CLUSTERS ? Math.max(1, count * (1 - NEARLY_ALL)) : 0;
      if (strays.size > mostStrays || 2 * holding <= count || (meant.length > 0 && POLICIES[level].includes(name)))
        continue;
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

// The values that most of the fleet has. `init` writes them as the baseline, and tells outliers by them.
import { attributeAt, findAttribute, read, shortName } from '../../attributes/catalogue.ts';
import type { Attribute, Level } from '../../attributes/types.ts';
import { groupedBy } from '../../base/grouped.ts';
import { type Cluster, type Place, resourceOf, type Snapshot, UNKNOWN, type Value } from '../../model/fleet.ts';
import { managedPlaces } from '../../ownership/owners.ts';
import { labelsOf } from './naming.ts';
import type { Proposal } from './proposals.ts';

export type BaselineValues = Record<Level, Record<string, Value>>;

/** Settings that an organisation decides once for all its clusters. */
const POLICIES: Record<Level, string[]> = {
  cluster: [
    'release_channel.channel',
    'enable_shielded_nodes',
    'private_cluster_config.enable_private_nodes',
    'datapath_provider',
  ],
  pool: [
    'management.auto_repair',
    'management.auto_upgrade',
    'image_type',
    'workload_metadata_config.mode',
    'shielded_instance_config.enable_secure_boot',
  ],
};

const FEWEST_CLUSTERS = 4;
const NEARLY_ALL = 0.85;

/** The sets of clusters that may differ from the fleet on purpose: each application, and each environment. */
function families(proposals: Proposal[]): Cluster[][] {
  const applications = proposals.flatMap(({ clusters, per }) =>
    per ? [...groupedBy(clusters, (cluster) => labelsOf(cluster)[per]).values()] : [clusters],
  );
  const environments = proposals.flatMap(({ clusters, environments: byId }) => [
    ...groupedBy(clusters, ({ id }) => byId.get(id)?.name).values(),
  ]);
  return [...applications, ...environments].filter((family) => family.length > 1);
}

/** The value that all but a few stray clusters have. A setting that is off nearly everywhere is no policy. */
function sharedValue(attribute: Attribute, places: Place[], sets: Cluster[][]): Value | undefined {
  const byValue = groupedBy(places, (place) => read(place, attribute));
  const [value] = [...byValue].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  if (!value || value === UNKNOWN || byValue.has(UNKNOWN)) return undefined;
  const strays = new Set(
    [...byValue].flatMap(([other, same]) => (other === value ? [] : same.map(({ cluster }) => cluster))),
  );
  const clusters = new Set(places.map(({ cluster }) => cluster)).size;
  const isMeant = sets.some((set) => 2 * set.filter((cluster) => strays.has(cluster)).length > set.length);
  return clusters >= FEWEST_CLUSTERS && !isMeant && strays.size <= Math.max(1, clusters * (1 - NEARLY_ALL))
    ? value
    : undefined;
}

export function baselineOf(snapshot: Snapshot, proposals: Proposal[]): BaselineValues {
  const places = snapshot.clusters.flatMap((cluster) => managedPlaces(cluster, snapshot));
  const sets = families(proposals);
  const valuesAt = (level: Level): Record<string, Value> => {
    const ofLevel = places.filter(({ pool }) => (pool ? 'pool' : 'cluster') === level);
    return Object.fromEntries(
      POLICIES[level].flatMap((name) => {
        const attribute = findAttribute(level, name) ?? attributeAt(level, name);
        const value = sharedValue(attribute, ofLevel, sets);
        return value === undefined ? [] : [[shortName(attribute.path), value]];
      }),
    );
  };
  return { cluster: valuesAt('cluster'), pool: valuesAt('pool') };
}

/** Gives, of some clusters, the one whose settings the rest of the fleet shares most. The first wins a tie. */
export function mostTypical(snapshot: Snapshot): (candidates: Cluster[]) => Cluster {
  const settingsOf = (cluster: Cluster): string[] =>
    managedPlaces(cluster, snapshot).flatMap((place) =>
      Object.entries(resourceOf(place).values).map((entry) => JSON.stringify(entry)),
    );
  const uses = new Map<string, number>();
  for (const setting of snapshot.clusters.flatMap((cluster) => [...new Set(settingsOf(cluster))]))
    uses.set(setting, (uses.get(setting) ?? 0) + 1);
  return (candidates) => {
    const settings = candidates.map((cluster) => new Set(settingsOf(cluster)));
    // A setting counts for a cluster if most of the fleet has it, and against it if not.
    const scores = settings.map((own) =>
      [...own].reduce((sum, setting) => sum + (uses.get(setting) ?? 0) / snapshot.clusters.length - 0.5, 0),
    );
    return candidates[scores.indexOf(Math.max(...scores))] as Cluster;
  };
}

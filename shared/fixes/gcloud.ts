// The gcloud command that gives a setting its wanted value. GKE takes one group of settings in each call.
import { isDeepStrictEqual } from 'node:util';
import { join } from 'shlex';
import { rawText } from '../base/json.ts';
import { inert } from '../base/text.ts';
import { SANDBOX_KEY } from '../gke/hardware.ts';
import type { Fix } from '../model/fix.ts';
import { mapOf, type Place, recordsOf, resourceOf, stringsOf, type Values } from '../model/fleet.ts';

interface Command {
  /** The settings that it sets. */
  paths: string[];
  /** Undefined where gcloud has no way to say the wanted values. */
  flags: (wanted: Values, live: Values) => string[] | undefined;
  /** A `clusters` command, in place of the pool's or the cluster's `update`. */
  verb?: 'upgrade' | 'resize';
}

const TAINT_EFFECTS = new Map([
  ['NO_SCHEDULE', 'NoSchedule'],
  ['PREFER_NO_SCHEDULE', 'PreferNoSchedule'],
  ['NO_EXECUTE', 'NoExecute'],
]);

/** gcloud splits a list at commas, and reads `^` at its start as the choice of another separator. */
function listFlag(flag: string, items: string[]): string[] | undefined {
  return items.some((item) => /,|^\^/.test(item)) ? undefined : [`--${flag}=${items.join()}`];
}

/** gcloud splits each pair at its first `=`, and keeps one value for each key. */
function pairsFlag(flag: string, pairs: [key: string, value: string][]): string[] | undefined {
  const keys = new Set(pairs.map(([key]) => key));
  if (keys.size < pairs.length || [...keys].some((key) => key.includes('='))) return undefined;
  return listFlag(
    flag,
    pairs.map(([key, value]) => `${key}=${value}`),
  );
}

function list(path: string, flag: string): Command {
  return { paths: [path], flags: (wanted) => listFlag(flag, stringsOf(wanted[path])) };
}

function map(path: string, flag: string): Command {
  const pairsIn = (values: Values): [string, string][] =>
    Object.entries(mapOf(values[path])).filter(([key]) => key !== SANDBOX_KEY);
  return { paths: [path], flags: (wanted) => pairsFlag(flag, pairsIn(wanted)) };
}

function onOff(path: string, flag: string): Command {
  return { paths: [path], flags: (wanted) => [`--${wanted[path] ? '' : 'no-'}${flag}`] };
}

/** One of a few words. `unset` is what GKE uses when the setting is left out. */
function choice(path: string, flag: string, words: Record<string, string>, unset = ''): Command {
  const flags = (wanted: Values): string[] | undefined => {
    const word = (rawText(wanted[path]) || unset).toUpperCase();
    return Object.hasOwn(words, word) ? [`--${flag}=${words[word]}`] : undefined;
  };
  return { paths: [path], flags };
}

const asWritten = (...words: string[]): Record<string, string> => Object.fromEntries(words.map((word) => [word, word]));

const MACHINE_FLAGS = {
  'node_config.machine_type': 'machine-type',
  'node_config.disk_type': 'disk-type',
  'node_config.disk_size_gb': 'disk-size',
};

function machineFlags(wanted: Values, live: Values): string[] | undefined {
  const changed = Object.entries(MACHINE_FLAGS).filter(([path]) => wanted[path] !== live[path]);
  if (changed.some(([path]) => !wanted[path])) return undefined;
  return changed.map(([path, flag]) => `--${flag}=${rawText(wanted[path]) || `${Number(wanted[path])}GB`}`);
}

function autoscalingFlags(wanted: Values, live: Values): string[] | undefined {
  if (!wanted.autoscaling) return live.autoscaling ? ['--no-enable-autoscaling'] : undefined;
  const count = (values: Values, limit: string): number => Number(values[`autoscaling.${limit}_node_count`] ?? 0);
  const isTotal = count(wanted, 'total_max') > 0;
  const [used, unused] = isTotal ? ['total_', ''] : ['', 'total_'];
  const [fewest, most] = [count(wanted, `${used}min`), count(wanted, `${used}max`)];
  if (most === 0 || fewest > most || count(wanted, `${unused}min`) + count(wanted, `${unused}max`) > 0)
    return undefined;
  // gcloud sends back the limits that the pool has, and GKE refuses per-zone limits beside total ones.
  const limits = count(live, `${unused}max`) > 0 ? [used, unused] : [used];
  const policy = rawText(wanted['autoscaling.location_policy']);
  return [
    '--enable-autoscaling',
    ...limits
      .flatMap((kind) => [`${kind}min`, `${kind}max`])
      .map((limit) => `--${limit.replace('_', '-')}-nodes=${count(wanted, limit)}`),
    ...(policy === rawText(live['autoscaling.location_policy'])
      ? []
      : [`--location-policy=${policy.toUpperCase() || 'BALANCED'}`]),
  ];
}

function taintFlags(wanted: Values): string[] | undefined {
  const taints = recordsOf(wanted['node_config.taint']).filter(({ key }) => key !== SANDBOX_KEY);
  const effects = taints.map(({ effect }) => TAINT_EFFECTS.get(rawText(effect).toUpperCase()));
  if (effects.includes(undefined)) return undefined;
  return pairsFlag(
    'node-taints',
    taints.map(({ key, value }, at) => [rawText(key), `${rawText(value)}:${effects[at]}`]),
  );
}

/** Without a version, gcloud would also upgrade the pool to the control plane's. */
function upgradeFlags(wanted: Values, live: Values): string[] | undefined {
  const [version, image] = [rawText(wanted.version), rawText(wanted['node_config.image_type'])];
  if (!version.includes('-gke.') || !image) return undefined;
  return [
    ...(image === live['node_config.image_type'] ? [] : [`--image-type=${image}`]),
    `--cluster-version=${version}`,
  ];
}

/** The surge flags alone leave a blue-green pool blue-green. */
function surgeFlags(wanted: Values, live: Values): string[] | undefined {
  const isSurge = (values: Values): boolean => /^(?:surge)?$/i.test(rawText(values['upgrade_settings.strategy']));
  const [surge, unavailable] = ['surge', 'unavailable'].map((key) =>
    Number(wanted[`upgrade_settings.max_${key}`] ?? 0),
  );
  if (!isSurge(wanted) || (!surge && !unavailable)) return undefined;
  const flags = [`--max-surge-upgrade=${surge}`, `--max-unavailable-upgrade=${unavailable}`];
  return isSurge(live) ? flags : ['--enable-surge-upgrade', ...flags];
}

const POOL_COMMANDS: Command[] = [
  { paths: Object.keys(MACHINE_FLAGS), flags: machineFlags },
  {
    paths: [
      'autoscaling',
      'autoscaling.location_policy',
      ...['min', 'max', 'total_min', 'total_max'].map((limit) => `autoscaling.${limit}_node_count`),
    ],
    flags: autoscalingFlags,
  },
  {
    paths: ['node_count'],
    verb: 'resize',
    flags: (wanted) => (wanted.autoscaling ? undefined : [`--num-nodes=${Number(wanted.node_count ?? 0)}`]),
  },
  { paths: ['node_config.image_type', 'version'], verb: 'upgrade', flags: upgradeFlags },
  {
    paths: ['node_locations'],
    flags: ({ node_locations: zones }) => (zones ? listFlag('node-locations', stringsOf(zones)) : undefined),
  },
  map('node_config.labels', 'node-labels'),
  map('node_config.resource_labels', 'labels'),
  { paths: ['node_config.taint'], flags: taintFlags },
  list('node_config.tags', 'tags'),
  onOff('management.auto_repair', 'enable-autorepair'),
  onOff('management.auto_upgrade', 'enable-autoupgrade'),
  { paths: ['strategy', 'max_surge', 'max_unavailable'].map((key) => `upgrade_settings.${key}`), flags: surgeFlags },
  choice('node_config.workload_metadata_config.mode', 'workload-metadata', asWritten('GKE_METADATA', 'GCE_METADATA')),
  choice('node_config.logging_variant', 'logging-variant', asWritten('DEFAULT', 'MAX_THROUGHPUT'), 'DEFAULT'),
  onOff('node_config.gvnic.enabled', 'enable-gvnic'),
];

/** Without `None`, which GKE refuses to new customers and is ending for all. */
const CHANNELS = { RAPID: 'rapid', REGULAR: 'regular', STABLE: 'stable', EXTENDED: 'extended' };
const PROFILES = { BALANCED: 'balanced', OPTIMIZE_UTILIZATION: 'optimize-utilization' };

/** `--update-labels` replaces all of a cluster's labels, and cannot be empty. */
function clusterLabelFlags(wanted: Values, live: Values): string[] | undefined {
  const labels = Object.entries(mapOf(wanted.resource_labels));
  return labels.length > 0
    ? pairsFlag('update-labels', labels)
    : listFlag('remove-labels', Object.keys(mapOf(live.resource_labels)));
}

const CLUSTER_COMMANDS: Command[] = [
  { paths: ['resource_labels'], flags: clusterLabelFlags },
  choice('release_channel.channel', 'release-channel', CHANNELS),
  choice('cluster_autoscaling.autoscaling_profile', 'autoscaling-profile', PROFILES, 'BALANCED'),
  onOff('vertical_pod_autoscaling.enabled', 'enable-vertical-pod-autoscaling'),
  onOff('cost_management_config.enabled', 'enable-cost-allocation'),
  onOff('enable_shielded_nodes', 'enable-shielded-nodes'),
];

function targetOf({ cluster, pool }: Place, verb: Command['verb']): string[] {
  if (!pool) return ['clusters', 'update', cluster.name];
  return verb
    ? ['clusters', verb, cluster.name, `--node-pool=${pool.name}`]
    : ['node-pools', 'update', pool.name, `--cluster=${cluster.name}`];
}

/**
 * `wanted` holds every setting of the cluster or pool as it should be. Findings whose settings share a call thus get
 * the same command, and running one cannot undo another.
 */
export function gcloudFix(place: Place, path: string, wanted: Values): Pick<Fix, 'gcloud'> {
  const live = resourceOf(place).values;
  const command = (place.pool ? POOL_COMMANDS : CLUSTER_COMMANDS).find(({ paths }) => paths.includes(path));
  const isChange = command?.verb === 'resize' || command?.paths.some((at) => !isDeepStrictEqual(wanted[at], live[at]));
  const flags = isChange ? command?.flags(wanted, live) : undefined;
  if (!command || !flags) return {};
  const { name, location, project } = place.cluster;
  const words = [...targetOf(place, command.verb), `--location=${location}`, `--project=${project}`, ...flags];
  // A name that begins with a dash would be read as a flag, and a control character cannot be shown as it is.
  if ([name, place.pool?.name].some((word) => word?.startsWith('-')) || words.some((word) => inert(word) !== word))
    return {};
  return { gcloud: join(['gcloud', 'container', ...words]) };
}

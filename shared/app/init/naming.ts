// What a fleet's labels and names say about each cluster: its environment, and the application that it serves.
import { anonymous } from '../../attributes/own-names.ts';
import { regionOf } from '../../gke/locations.ts';
import { type Cluster, mapOf } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';

const PRODUCTION = /^(?:prod|production|prd|live)$/;
const BEFORE_PRODUCTION =
  /^(?:stag(?:e|ing)|stg|pre-?prod|non-?prod|dev(?:elopment)?|test(?:ing)?|qa|uat|sandbox|sbx|perf)$/;
const SAYS_NOTHING =
  /^(?:\d*|gke|k8s|cluster|main|primary|secondary|standby|us|eu|asia|(?:east|west|north|south|central)\d*)$/;

export interface Environment {
  name: string;
  /** Picks the environment's clusters in an override: KEY=VALUE, or a glob over ids. */
  pattern: string;
  isProduction: boolean;
}

export function labelsOf({ values }: Cluster): Record<string, string> {
  return mapOf(values.resource_labels);
}

function isEnvironment(word: string): boolean {
  return PRODUCTION.test(word) || BEFORE_PRODUCTION.test(word);
}

/** The label that most often holds a word such as prod or staging. */
export function environmentLabel(clusters: Cluster[]): string | undefined {
  const uses = new Map<string, number>();
  for (const [key, value] of clusters.flatMap((cluster) => Object.entries(labelsOf(cluster))))
    if (isEnvironment(value)) uses.set(key, (uses.get(key) ?? 0) + 1);
  return [...uses].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** The name with all but its environment's word replaced by wildcards. */
function environmentIn(name: string): { word: string; glob: string } | undefined {
  const words = name.split('-');
  const at = words.findLastIndex(isEnvironment);
  const word = words[at];
  if (!word) return undefined;
  return { word, glob: `${at > 0 ? '*-' : ''}${word}${at < words.length - 1 ? '-*' : ''}` };
}

export function environmentOf(cluster: Cluster, label?: string): Environment | undefined {
  const value = label === undefined ? undefined : labelsOf(cluster)[label];
  if (value) return { name: value, pattern: `${label}=${value}`, isProduction: PRODUCTION.test(value) };
  const inName = environmentIn(cluster.name);
  const found = inName ?? environmentIn(cluster.project);
  return (
    found && {
      name: found.word,
      pattern: inName ? found.glob : `${found.glob}/*`,
      isProduction: PRODUCTION.test(found.word),
    }
  );
}

function stemOf(name: string, { location }: Cluster): string {
  const words = name.replace(location, '').replace(regionOf(location), '').split('-');
  return words.filter((word) => !isEnvironment(word) && !SAYS_NOTHING.test(word)).join('-');
}

/** The cluster's name, or else its project's, without environments, places and numbers. */
export function applicationInName(cluster: Cluster): string {
  return stemOf(cluster.name, cluster) || stemOf(cluster.project, cluster);
}

/** The names of the cluster's pools, as its twin in another place or environment would have them too. */
export function layoutOf(cluster: Cluster): string[] {
  if (cluster.values.enable_autopilot) return ['<autopilot>'];
  return cluster.pools.map(({ name }) =>
    anonymous(baseName(name), { cluster })
      .split('-')
      .filter((word) => !isEnvironment(word))
      .join('-'),
  );
}

/** The clusters that have at least half of the pools that are usual among them all. */
export function withUsualLayout(clusters: Cluster[]): Cluster[] {
  const layouts = clusters.map((cluster) => new Set(layoutOf(cluster)));
  const uses = new Map<string, number>();
  for (const name of layouts.flatMap((layout) => [...layout])) uses.set(name, (uses.get(name) ?? 0) + 1);
  const usual = [...uses].flatMap(([name, count]) => (2 * count > clusters.length ? [name] : []));
  return clusters.filter(
    (_cluster, at) => usual.length > 0 && 2 * usual.filter((name) => layouts[at]?.has(name)).length >= usual.length,
  );
}

// What a fleet's labels and names say about each cluster: its environment, and the application that it serves.
import { groupedBy } from '../../base/grouped.ts';
import { regionOf } from '../../gke/locations.ts';
import { globOfAny, isLabelPattern } from '../../matrix/select.ts';
import { type Cluster, mapOf, type Pool } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';

/** In the order in which changes reach them. Each pattern has the spellings of one environment. */
const STAGES = {
  development: [/^dev(?:elopment)?$/, /^(?:sandbox|sbx)$/],
  test: [/^test(?:ing)?$/, /^qa$/, /^perf$/, /^non[-_]?(?:prod|production|prd)$/],
  staging: [/^(?:stag(?:e|ing)|stg)$/, /^pre[-_]?(?:prod|production|prd)$/, /^uat$/],
  production: [/^(?:prod|production|prd|live)$/],
  standby: [/^(?:dr|standby|failover|secondary)$/],
};
const SPELLINGS = Object.values(STAGES).flat();
export type Stage = keyof typeof STAGES;
export const STAGE_ORDER = Object.keys(STAGES) as Stage[];

const SAYS_NOTHING = /^(?:\d*|gke|k8s|cluster|main|primary|us|eu|asia|(?:east|west|north|south|central)\d*)$/;
/** What Google's console and its Terraform module call a cluster or a pool that nobody named. */
export const DEFAULT_NAME = /^(?:(?:autopilot-|standard-|my-first-)?cluster-\d+|default(?:-node)?-pool)$/;

export interface Environment {
  name: string;
  /** Picks the environment's clusters in an override: KEY=VALUE, or a glob over ids. */
  pattern: string;
  /** None for a label's value that says nothing known. */
  stage?: Stage;
}

/** The pattern of an environment that may be less than production. A standby may not. */
export function lesserPattern({ pattern, stage }: Partial<Environment> = {}): string | undefined {
  return stage === 'production' || stage === 'standby' ? undefined : pattern;
}

export function labelsOf({ values }: Cluster): Record<string, string> {
  return mapOf(values.resource_labels);
}

/** The groups that `per` makes of the clusters, by the label's value. Without it they are one. */
export function partsOf(clusters: Cluster[], per = ''): Map<string | undefined, Cluster[]> {
  return groupedBy(clusters, (cluster) => labelsOf(cluster)[per]);
}

/** `pre-prod` and `non-prod` are one word each. */
function wordsOf(name: string): string[] {
  return name.match(/(?:pre|non)-(?:prod|production|prd)\b|[^-]+/g) ?? [];
}

function stageOf(word: string): Stage | undefined {
  return STAGE_ORDER.find((stage) => STAGES[stage].some((spellings) => spellings.test(word)));
}

function isEnvironment(word: string): boolean {
  return stageOf(word) !== undefined;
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
  const words = wordsOf(name);
  const at = words.findLastIndex(isEnvironment);
  const word = words[at];
  if (!word) return undefined;
  return { word, glob: `${at > 0 ? '*-' : ''}${word}${at < words.length - 1 ? '-*' : ''}` };
}

/** A standby often has production's label, so there its name counts first. */
export function environmentOf(cluster: Cluster, label?: string): Environment | undefined {
  const inName = environmentIn(cluster.name);
  const found = inName ?? environmentIn(cluster.project);
  const named = found && {
    name: found.word,
    pattern: inName ? found.glob : `${found.glob}/*`,
    stage: stageOf(found.word),
  };
  const value = label === undefined ? undefined : labelsOf(cluster)[label];
  if (!value || (named?.stage === 'standby' && stageOf(value) === 'production')) return named;
  return { name: value, pattern: `${label}=${value}`, stage: stageOf(value) };
}

/** By cluster id. Values of the label that are spellings of one word, such as prod and production, are one environment. */
export function environmentsOf(clusters: Cluster[], label?: string): [string, Environment][] {
  const found = clusters.flatMap((cluster): [string, Environment][] => {
    const environment = environmentOf(cluster, label);
    return environment ? [[cluster.id, environment]] : [];
  });
  const values = [...new Set(found.flatMap(([, { name, pattern }]) => (isLabelPattern(pattern) ? name : [])))].sort();
  return found.map(([id, environment]) => {
    const spellings = SPELLINGS.find((each) => each.test(environment.name));
    const same = isLabelPattern(environment.pattern) ? values.filter((value) => spellings?.test(value)) : [];
    return [id, same.length > 1 ? { ...environment, pattern: `${label}=${globOfAny(same)}` } : environment];
  });
}

/** Such as `use1` or `ew4`. */
function isShortFor(region: string, word: string): boolean {
  return /^[a-z]{2,7}\d+$/.test(word) && new RegExp(`^${word.split('').join('.*')}$`).test(region);
}

function stemOf(name: string, { location }: Cluster): string {
  const words = wordsOf(name.replace(location, '').replace(regionOf(location), ''));
  const isPlace = (word: string): boolean => SAYS_NOTHING.test(word) || isShortFor(regionOf(location), word);
  return words.filter((word) => !isEnvironment(word) && !isPlace(word)).join('-');
}

/** The cluster's name, or else its project's, without environments, places and numbers. */
export function applicationInName(cluster: Cluster): string {
  const inProject = stemOf(cluster.project, cluster);
  if (DEFAULT_NAME.test(cluster.name)) return inProject && `${inProject}-${cluster.name}`;
  return stemOf(cluster.name, cluster) || inProject;
}

/** What ends the name of a pool that is one of a series, as in `pool3`, `core-b` or `workers-2026-03-01`. */
export const GENERATION = /(?:-?v?(?<!\d)\d{1,2}|(?<=-)\d{3,}(?:-\d\d){0,2}|(?<=-)(?:[a-d]|blue|green|old|new))$/;

/** A pool's name as its twin in another place, environment or generation would have it too. */
export function poolStem({ name }: Pick<Pool, 'name'>, cluster: Cluster): string {
  const own = [cluster.name, cluster.project, cluster.location].flatMap((each) => each.split('-'));
  const base = baseName(name).replace(cluster.location, '').replace(regionOf(cluster.location), '');
  const words = wordsOf(base.replace(GENERATION, '')).filter((word) => !isEnvironment(word));
  return words.filter((word) => !own.includes(word)).join('-') || 'nodes';
}

export function declaredPools({ pools }: Cluster): Pool[] {
  return pools.filter(({ gkeOwned }) => !gkeOwned);
}

export function layoutOf(cluster: Cluster): string[] {
  if (cluster.values.enable_autopilot) return ['<autopilot>'];
  return [...new Set(declaredPools(cluster).map((pool) => poolStem(pool, cluster)))].sort();
}

/** The clusters that have at least half of the pools that are usual among them all. */
export function withUsualLayout(clusters: Cluster[], layout = layoutOf): Cluster[] {
  const layouts = clusters.map((cluster) => new Set(layout(cluster)));
  const uses = new Map<string, number>();
  for (const name of layouts.flatMap((each) => [...each])) uses.set(name, (uses.get(name) ?? 0) + 1);
  const usual = [...uses].flatMap(([name, count]) => (2 * count > clusters.length ? [name] : []));
  return clusters.filter(
    (_cluster, at) => usual.length > 0 && 2 * usual.filter((name) => layouts[at]?.has(name)).length >= usual.length,
  );
}

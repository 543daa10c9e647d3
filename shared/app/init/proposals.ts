// Proposes groups: by the application in a label, else by the one in the names, else by likeness.
import { groupedBy } from '../../base/grouped.ts';
import type { Selector } from '../../matrix/selectors.ts';
import { selects } from '../../matrix/select.ts';
import type { Cluster } from '../../model/fleet.ts';
import { lookalikes, renamedPools, type Seen } from './lookalikes.ts';
import {
  applicationInName,
  type Environment,
  environmentLabel,
  environmentOf,
  labelsOf,
  withUsualLayout,
} from './naming.ts';

/** One entry under `groups`. */
export interface Proposal {
  name: string;
  clusters: Cluster[];
  /** Picks exactly these clusters, where labels or names do. */
  select?: Selector;
  per?: string;
  variesBy?: string;
  reference?: { pattern: string; why: string };
  /** What a role matches, where one pool goes by several names. */
  renamed?: string | string[];
  /** The environment of each cluster. Empty if they are all in one. */
  environments: Map<string, Environment>;
  /** What differs as a rule: by the pattern of an environment, or under '' in the whole group. */
  except: Map<string, string[]>;
}

type Outline = Pick<Proposal, 'name' | 'clusters' | 'select' | 'per' | 'renamed'>;

/** In order of preference. */
const APPLICATION_LABELS = [
  'app',
  'application',
  'service',
  'workload',
  'fleet',
  'product',
  'system',
  'purpose',
  'team',
];
const MOST_RENAMED = 12;

/** Looking for a selector reads the whole fleet, so only this many of the largest groups get one. */
const MOST_SELECTORS = 50;

function areAlike(parts: Cluster[][]): boolean {
  const compared = parts.filter((part) => part.length > 1);
  return compared.length > 0 && compared.flatMap(withUsualLayout).length >= 0.7 * compared.flat().length;
}

function picksExactly(select: Selector, clusters: Cluster[], fleet: Cluster[]): boolean {
  const wanted = new Set(clusters);
  return fleet.every((cluster) => selects(select, cluster) === wanted.has(cluster));
}

function byLabel(
  key: string,
  left: Cluster[],
  fleet: Cluster[],
  earlier: Outline[],
  envLabel?: string,
): Outline | undefined {
  const labelled = left.filter((cluster) => labelsOf(cluster)[key]);
  const parts = [...groupedBy(labelled, (cluster) => labelsOf(cluster)[key] ?? '')];
  if (!areAlike(parts.map(([, part]) => part))) return undefined;
  const isInProduction = (cluster: Cluster): boolean => environmentOf(cluster, envLabel)?.isProduction === true;
  // Production is the reference in every part, so a part without it is left to another group.
  const needsProduction = parts.some(([, part]) => part.some(isInProduction) && !part.every(isInProduction));
  const kept = parts.filter(([, part]) => !needsProduction || part.some(isInProduction));
  const dropped = parts.filter((part) => !kept.includes(part)).map(([value]) => value);
  const clusters = kept.flatMap(([, part]) => part);
  const only = kept.length === 1 ? kept[0]?.[0] : undefined;
  const labels = { [key]: only ?? '*' };
  const selectors = [
    { labels },
    { labels, exclude: { labels: { [key]: dropped.length > 1 ? `{${dropped.join()}}` : dropped.join() } } },
    ...earlier.map(({ select }) => ({ labels, exclude: { labels: select?.labels } })),
  ];
  const select = selectors.find((each) => picksExactly(each, clusters, fleet));
  if (!select) return undefined;
  return only ? { name: only, clusters, select } : { name: `${key}s`, clusters, select, per: key };
}

function commonPrefix(names: string[]): string {
  const [first = [], ...others] = names.map((name) => name.split('-'));
  const end = first.findIndex((word, at) => others.some((words) => words[at] !== word));
  return (end < 0 ? first : first.slice(0, end)).join('-');
}

function globFor(names: string[]): string[] {
  const prefix = commonPrefix(names);
  return prefix ? [names.every((name) => name === prefix) ? prefix : `${prefix}-*`] : [];
}

function selectorFor(clusters: Cluster[], fleet: Cluster[], envLabel?: string): Selector | undefined {
  const labels = Object.entries(labelsOf(clusters[0] as Cluster)).filter(
    ([key, value]) => value && key !== envLabel && !key.startsWith('goog-'),
  );
  const candidates: Selector[] = [
    ...globFor(clusters.map(({ name }) => name)).map((glob) => ({ names: [glob] })),
    ...globFor(clusters.map(({ project }) => project)).map((glob) => ({ projects: [glob] })),
    // Last, because a label can be changed, which would take its cluster out of the group.
    ...labels.map(([key, value]) => ({ labels: { [key]: value } })),
  ];
  return clusters.length > 2 ? candidates.find((select) => picksExactly(select, clusters, fleet)) : undefined;
}

function byLikeness(clusters: Cluster[], seen: Seen): Outline {
  const [first] = clusters as [Cluster];
  const name =
    commonPrefix(clusters.map((each) => each.name)) ||
    commonPrefix(clusters.map(({ project }) => project)) ||
    first.name;
  const renamed = renamedPools(clusters, seen);
  if (renamed.length <= MOST_RENAMED) return { name, clusters, renamed: renamed.length > 0 ? renamed : undefined };
  return { name, clusters, renamed: clusters.every(({ pools }) => pools.length === 1) ? '*' : undefined };
}

function outlines(seen: Seen, envLabel?: string): Outline[] {
  const fleet = seen.snapshot.clusters;
  const labelled: Outline[] = [];
  const without = (taken: Outline[]): Cluster[] => {
    const grouped = new Set(taken.flatMap(({ clusters }) => clusters));
    return fleet.filter((cluster) => !grouped.has(cluster));
  };
  for (const key of APPLICATION_LABELS.filter((each) => each !== envLabel)) {
    const outline = byLabel(key, without(labelled), fleet, labelled, envLabel);
    if (outline) labelled.push(outline);
  }
  const named = [...groupedBy(without(labelled), applicationInName)]
    .map(([name, clusters]) => ({ name, clusters: withUsualLayout(clusters) }))
    .filter(({ name, clusters }) => name !== '' && clusters.length > 1);
  const alike = lookalikes(without([...labelled, ...named]), seen).map((clusters) => byLikeness(clusters, seen));
  const others = [...named, ...alike]
    .sort((a, b) => b.clusters.length - a.clusters.length)
    .map((each, at) => ({
      ...each,
      select: at < MOST_SELECTORS ? selectorFor(each.clusters, fleet, envLabel) : undefined,
    }));
  return [...labelled, ...others];
}

function withEnvironments(outline: Outline, envLabel?: string): Proposal {
  const found = outline.clusters.flatMap((cluster) => {
    const environment = environmentOf(cluster, envLabel);
    return environment ? [[cluster.id, environment] as const] : [];
  });
  const environments = new Map(new Set(found.map(([, { name }]) => name)).size > 1 ? found : []);
  const patterns = [...environments.values()].map(({ pattern }) => pattern);
  const production = [...environments].filter(([, { isProduction }]) => isProduction);
  const [pattern = '', another] = new Set(production.map(([, each]) => each.pattern));
  const isLabel = pattern.includes('=') && another === undefined;
  const onlyCluster = production.length === 1 && !outline.per ? production[0]?.[0] : undefined;
  const reference = isLabel ? pattern : onlyCluster;
  return {
    ...outline,
    environments,
    variesBy: patterns.some((each) => each.includes('=')) ? envLabel : undefined,
    reference: reference === undefined ? undefined : { pattern: reference, why: 'the others must match production' },
    except: new Map(),
  };
}

/** Every cluster is in one proposal, perhaps alone. */
export function proposeGroups(seen: Seen): Proposal[] {
  const envLabel = environmentLabel(seen.snapshot.clusters);
  const uses = new Map<string, number>();
  return outlines(seen, envLabel).map((outline) => {
    const count = (uses.get(outline.name) ?? 0) + 1;
    uses.set(outline.name, count);
    return withEnvironments({ ...outline, name: count > 1 ? `${outline.name}.${count}` : outline.name }, envLabel);
  });
}

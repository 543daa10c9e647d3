// Proposes groups: by the application in a label, else by the one in the names, else by the Terraform code that built them.
import { findAttribute } from '../../attributes/catalogue.ts';
import { anonymous } from '../../attributes/own-names.ts';
import type { Level } from '../../attributes/types.ts';
import type { Checked } from '../../audit/run-checks.ts';
import { groupedBy } from '../../base/grouped.ts';
import type { Selector } from '../../matrix/selectors.ts';
import { globOfAny, selects } from '../../matrix/select.ts';
import type { Cluster, Value, Values } from '../../model/fleet.ts';
import { baseName } from '../../model/generated-names.ts';
import {
  applicationInName,
  DEFAULT_NAME,
  type Environment,
  environmentLabel,
  environmentOf,
  environmentsOf,
  GENERATION,
  labelsOf,
  layoutOf,
  declaredPools,
  partsOf,
  withUsualLayout,
} from './naming.ts';
import { referenceFor } from './reference.ts';

export type Exceptions = Map<string, string[]>;

/** One entry under `groups`. */
export interface Proposal {
  name: string;
  clusters: Cluster[];
  /** What says that they are peers. */
  why: string;
  /** Picks exactly these clusters, where labels or names do. */
  select?: Selector;
  /** The label that names its application. */
  label?: string;
  per?: string;
  variesBy: string[];
  reference?: string;
  /** Its standbys must be able to grow as far as the reference. */
  holdsStandbys: boolean;
  /** The environment of each cluster. Empty if they are all in one. */
  environments: Map<string, Environment>;
  /** What differs as a rule: by the pattern of an environment or an application, or under '' in the whole group. */
  except: Exceptions;
  /** The same for single pools, by their stem. Each of those gets a role. */
  exceptInPools: Map<string, Exceptions>;
}

type Seen = Pick<Checked, 'snapshot' | 'claims'>;
type Outline = Pick<Proposal, 'name' | 'clusters' | 'select' | 'label' | 'per' | 'why'>;

/** In order of preference. */
const APPLICATION_LABELS = ['app', 'application', 'service', 'workload', 'fleet', 'product', 'system', 'purpose'];
/** Labels that say who owns a cluster or pays for it, and Google's own. */
const NO_EVIDENCE =
  /^goog-|team|owner|squad|contact|department|business|cost|billing|budget|(?:managed|created)[-_]?by/;
/** Looking for a selector reads the whole fleet, so only this many of the largest groups get one. */
const MOST_SELECTORS = 50;

function areAlike(parts: Cluster[][]): boolean {
  const compared = parts.filter((part) => part.length > 1);
  return (
    compared.length > 0 && compared.flatMap((part) => withUsualLayout(part)).length >= 0.7 * compared.flat().length
  );
}

function picksExactly(select: Selector, clusters: Cluster[], fleet: Cluster[]): boolean {
  const wanted = new Set(clusters);
  return fleet.every((cluster) => selects(select, cluster) === wanted.has(cluster));
}

function byLabel(key: string, left: Cluster[], fleet: Cluster[], earlier: Outline[], envLabel?: string): Outline[] {
  const labelled = left.filter((cluster) => labelsOf(cluster)[key]);
  const parts = [...groupedBy(labelled, (cluster) => labelsOf(cluster)[key] ?? '')];
  if (!areAlike(parts.map(([, part]) => part))) return [];
  const isInProduction = (cluster: Cluster): boolean => environmentOf(cluster, envLabel)?.stage === 'production';
  // Production is the reference in every part, so a part without it gets a group of its own.
  const needsProduction = parts.some(([, part]) => part.some(isInProduction) && !part.every(isInProduction));
  const kept = parts.filter(([, part]) => part.length > 1 && (!needsProduction || part.some(isInProduction)));
  const dropped = parts.filter((part) => !kept.includes(part));
  const clusters = kept.flatMap(([, part]) => part);
  const only = kept.length === 1 ? kept[0]?.[0] : undefined;
  const labels = { [key]: only ?? '*' };
  const selectors = [
    { labels },
    { labels, exclude: { labels: { [key]: globOfAny(dropped.map(([value]) => value)) } } },
    ...earlier.map(({ select }) => ({ labels, exclude: { labels: select?.labels } })),
  ];
  const select = selectors.find((each) => picksExactly(each, clusters, fleet));
  if (!select || clusters.length === 0) return [];
  const common = { label: key, why: `by their ${key} label` };
  const withoutProduction = dropped
    .filter(([, part]) => part.length > 1)
    .map(([name, part]) => ({
      ...common,
      name,
      clusters: part,
      select: [{ labels: { [key]: name } }].find((each) => picksExactly(each, part, fleet)),
    }));
  return [
    { ...common, clusters, select, ...(only ? { name: only } : { name: `${key}s`, per: key }) },
    ...withoutProduction,
  ];
}

function commonPrefix(names: string[]): string {
  const [first = [], ...others] = names.map((name) => name.split('-'));
  const end = first.findIndex((word, at) => others.some((words) => words[at] !== word));
  return (end < 0 ? first : first.slice(0, end)).join('-');
}

function globsFor(names: string[]): string[] {
  const prefix = commonPrefix(names);
  return prefix ? [...new Set(names.map((name) => (name === prefix ? prefix : `${prefix}-*`)))].sort() : [];
}

function selectorFor(clusters: Cluster[], fleet: Cluster[], envLabel?: string): Selector | undefined {
  const labels = Object.entries(labelsOf(clusters[0] as Cluster)).filter(
    ([key, value]) => value && key !== envLabel && !NO_EVIDENCE.test(key),
  );
  const names = globsFor(clusters.map(({ name }) => (DEFAULT_NAME.test(name) ? '' : name)));
  const others: Selector[] = [
    { projects: globsFor(clusters.map(({ project }) => project)) },
    // Last, because a label can be changed, which would take its cluster out of the group.
    ...labels.map(([key, value]) => ({ labels: { [key]: value } })),
  ];
  // Two clusters may share a project or a label by chance.
  const candidates = [{ names }, ...(clusters.length > 2 ? others : [])];
  return candidates.find((select) => picksExactly(select, clusters, fleet));
}

/** Two clusters with one pool each. Many modules call their cluster `this`, so it also takes numbered pools or kindred names. */
function areTwins(clusters: Cluster[]): boolean {
  if (clusters.length !== 2 || clusters.some((each) => declaredPools(each).length !== 1)) return false;
  const areNumbered = clusters.flatMap(declaredPools).every(({ name }) => GENERATION.test(baseName(name)));
  return areNumbered || commonPrefix(clusters.map(applicationInName)) !== '';
}

/** A state does not say where a module came from, but its copies give their cluster's resource one name. */
function byCode(clusters: Cluster[], { claims }: Seen): Outline[] {
  const namedPools = (cluster: Cluster): string[] =>
    cluster.values.enable_autopilot ? [] : layoutOf(cluster).filter((stem) => !DEFAULT_NAME.test(stem));
  const codeOf = (cluster: Cluster): string => {
    const { address = '', source } = claims.get(cluster.id)?.cluster[0]?.record ?? {};
    const block = address.replace(/\[.*?\]/g, '');
    // With no pool that somebody named, only instances of one block are evident copies.
    if (namedPools(cluster).length === 0) return block === address ? '' : `unnamed ${block} ${source}`;
    if (block.startsWith('module.')) return `module ${block.split('.').at(-1)}`;
    // Outside a module a name such as `main` says little, so it counts only in one state or in kindred projects.
    return block && `${block} ${block === address ? cluster.project.split('-', 2).join('-') : source}`;
  };
  const sets = [...groupedBy(clusters.filter(codeOf), codeOf)].flatMap(([code, same]) => {
    // One module often builds several applications, and their pools tell those apart.
    const usual = new Set(withUsualLayout(same, namedPools));
    const parts = [...groupedBy(same, (cluster) => usual.has(cluster) || layoutOf(cluster).join()).values()];
    return code.startsWith('module ') && areTwins(same) ? [same] : parts.filter(({ length }) => length > 1);
  });
  return sets.map((set) => ({
    name:
      commonPrefix(set.map(({ name }) => name)) ||
      commonPrefix(set.map(({ project }) => project)) ||
      (set[0] as Cluster).name,
    clusters: set,
    why: 'built by the same Terraform code',
  }));
}

function outlines(seen: Seen, envLabel?: string): Outline[] {
  const fleet = seen.snapshot.clusters;
  const labelled: Outline[] = [];
  const without = (taken: Outline[]): Cluster[] => {
    const grouped = new Set(taken.flatMap(({ clusters }) => clusters));
    return fleet.filter((cluster) => !grouped.has(cluster));
  };
  for (const key of APPLICATION_LABELS.filter((each) => each !== envLabel))
    labelled.push(...byLabel(key, without(labelled), fleet, labelled, envLabel));
  // Where a label names the applications, two of those are no peers, though one module built both.
  const hasApplication = (cluster: Cluster): boolean => labelled.some(({ label = '' }) => labelsOf(cluster)[label]);
  const named = [...groupedBy(without(labelled), applicationInName)]
    .map(([name, clusters]) => ({ name, clusters: withUsualLayout(clusters), why: 'by their names' }))
    .filter(({ name, clusters }) => name !== '' && clusters.length > 1);
  const unsorted = without([...labelled, ...named]).filter((cluster) => !hasApplication(cluster));
  const others = [...named, ...byCode(unsorted, seen)]
    .sort((a, b) => b.clusters.length - a.clusters.length)
    .map((each, at) => ({
      ...each,
      select: at < MOST_SELECTORS ? selectorFor(each.clusters, fleet, envLabel) : undefined,
    }));
  return [...labelled, ...others];
}

/** The labels that tell peers apart, and whose values are in their other names too. */
function labelsInNames({ clusters, per }: Outline): string[] {
  const values = new Map<string, Set<string>>();
  for (const cluster of clusters) {
    const { resource_labels: _labels, ...others } = cluster.values;
    const named = (own: Values, level: Level): Value[] =>
      Object.entries(own).flatMap(([path, value]) => (findAttribute(level, path)?.holdsNames ? [value] : []));
    const text = JSON.stringify([
      named(others, 'cluster'),
      declaredPools(cluster).map((pool) => [pool.name, named(pool.values, 'pool')]),
    ]);
    for (const [key, value] of Object.entries(labelsOf(cluster))) {
      const isNew = /[a-z]/.test(value) && !anonymous(value, { cluster }).includes('<');
      if (key !== per && isNew && anonymous(text, { cluster: { ...cluster, name: value } }).includes('<cluster>'))
        values.set(key, (values.get(key) ?? new Set<string>()).add(value));
    }
  }
  const differsWithin = (key: string): boolean =>
    [...partsOf(clusters, per).values()].some((part) => new Set(part.map((each) => labelsOf(each)[key])).size > 1);
  return [...values].flatMap(([key, seen]) => (seen.size > 1 && differsWithin(key) ? key : []));
}

function withEnvironments(outline: Outline, { claims }: Seen, envLabel?: string): Proposal {
  const found = environmentsOf(outline.clusters, envLabel);
  const hasStandby = found.some(([, { stage }]) => stage === 'standby');
  const environments = new Map(hasStandby || new Set(found.map(([, { name }]) => name)).size > 1 ? found : []);
  const labelled = [...environments.values()].filter(({ pattern }) => pattern.includes('='));
  const group = { ...outline, environments, holdsStandbys: hasStandby };
  return {
    ...group,
    variesBy: [
      ...new Set([
        ...(envLabel && new Set(labelled.map(({ name }) => name)).size > 1 ? [envLabel] : []),
        ...labelsInNames(outline),
      ]),
    ],
    reference: referenceFor(group, claims),
    except: new Map(),
    exceptInPools: new Map(),
  };
}

/** A cluster with no evident peer is in none. */
export function proposeGroups(seen: Seen): Proposal[] {
  const envLabel = environmentLabel(seen.snapshot.clusters);
  const uses = new Map<string, number>();
  return outlines(seen, envLabel).map((outline) => {
    const count = (uses.get(outline.name) ?? 0) + 1;
    uses.set(outline.name, count);
    return withEnvironments(
      { ...outline, name: count > 1 ? `${outline.name}.${count}` : outline.name },
      seen,
      envLabel,
    );
  });
}

// Which clusters and pools a rule speaks of.
import picomatch from 'picomatch';
import { isSameOrHidden, plainLabels } from '../attributes/hidden.ts';
import { regionOf } from '../gke/locations.ts';
import type { Cluster, Pool, Reading, Values } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import type { PoolMatch, Selector } from './selectors.ts';

const compiled = new Map<string, RegExp>();

/** `*` also crosses slashes, and letter case is ignored. */
export function matchesGlob(glob: string, text: string): boolean {
  if (!/[*?[{]/.test(glob)) return glob.toLowerCase() === text.toLowerCase();
  let pattern = compiled.get(glob);
  if (!pattern) {
    pattern = picomatch.makeRe(glob, { bash: true, dot: true, nocase: true, nonegate: true });
    compiled.set(glob, pattern);
  }
  return pattern.test(text);
}

/** The glob that matches just these. */
export function globOfAny(texts: string[]): string {
  return texts.length > 1 ? `{${texts.join()}}` : texts.join();
}

function matchesAny(globs: string[] | undefined, ...texts: string[]): boolean {
  return globs?.some((glob) => texts.some((text) => matchesGlob(glob, text))) ?? true;
}

export function matchesLabel(glob: string, value: string): boolean {
  return matchesGlob(glob, value) || isSameOrHidden(glob, value);
}

function hasLabels(wanted: Record<string, string> = {}, labels: Reading): boolean {
  const map = plainLabels(labels);
  return Object.entries(wanted).every(([key, glob]) => Object.hasOwn(map, key) && matchesLabel(glob, map[key] ?? ''));
}

/** A glob without a slash is about the cluster's name alone. */
export function matchesCluster(pattern: string, id: string): boolean {
  return pattern === id || matchesGlob(pattern, pattern.includes('/') ? id : id.slice(id.lastIndexOf('/') + 1));
}

export function isLabelPattern(pattern: string): boolean {
  return pattern.includes('=');
}

/** A glob or KEY=VALUE may pick any number of clusters, and names none. */
export function isPattern(text: string): boolean {
  return /[*?{=]/.test(text);
}

/** Whether an id, a glob or KEY=VALUE picks the cluster. Without its values, no label picks it. */
export function picksCluster(pattern: string, { id, values }: { id: string; values?: Values }): boolean {
  if (!isLabelPattern(pattern)) return matchesCluster(pattern, id);
  const [key = '', value = ''] = pattern.split('=');
  return hasLabels({ [key]: value }, values?.resource_labels);
}

/** Whether the selector could pick a cluster in this project. */
export function selectsProject({ projects, exclude }: Selector, project: string): boolean {
  const { projects: excluded, ...narrowing } = exclude ?? {};
  const isLeftOut = excluded !== undefined && Object.keys(narrowing).length === 0 && matchesAny(excluded, project);
  return matchesAny(projects, project) && !isLeftOut;
}

/** Whether a group is the one that the matrix names, or one that `per` made of it. */
export function isInGroup(group: string | null | undefined, named: string): boolean {
  return group === named || group?.startsWith(`${named}/`) === true;
}

export function selects(
  selector: Selector,
  cluster: Pick<Cluster, 'project' | 'location' | 'name' | 'values'>,
): boolean {
  const { project, location, name, values } = cluster;
  return (
    selectsProject(selector, project) &&
    matchesAny(selector.names, name) &&
    matchesAny(selector.locations, location, regionOf(location)) &&
    hasLabels(selector.labels, values.resource_labels) &&
    !(selector.exclude && selects(selector.exclude, cluster))
  );
}

/** In an address, brackets and quotes are Terraform's and not a glob's. Without them it covers every instance. */
function matchesAddress(globs: string[], address: string): boolean {
  const plain = (text: string): string => text.replace(/\["?/g, '<').replace(/"?\]/g, '>');
  return matchesAny(globs.map(plain), plain(address), plain(address.replace(/\[[^\]]*\]$/, '')));
}

export function matchesPool(
  match: PoolMatch,
  { name, values }: Pick<Pool, 'name' | 'values'>,
  address?: string,
): boolean {
  return (
    matchesAny(match.name, name, baseName(name)) &&
    hasLabels(match.labels, values['node_config.labels']) &&
    (!match.address || (address !== undefined && matchesAddress(match.address, address)))
  );
}

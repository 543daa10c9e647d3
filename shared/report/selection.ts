// Which groups and clusters someone means by `--group` and `--cluster`.
import { BadQuery } from '../base/errors.ts';
import { clipped, inert } from '../base/text.ts';
import { suggestion } from '../matrix/nearest.ts';
import { isInGroup } from '../matrix/select.ts';
import { lastSegment } from '../model/ids.ts';

interface Members {
  name: string;
  clusters: string[];
}

/** The groups and clusters that can be asked for. */
export interface Directory {
  /** Short names by cluster id. */
  names: Record<string, string>;
  groups: Members[];
  clusters: string[];
}

export interface Narrowing {
  group?: string;
  cluster?: string;
}

export function groupsByCluster(groups: Members[]): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const { name, clusters } of groups)
    for (const id of clusters) if (!found.get(id)?.push(name)) found.set(id, [name]);
  return found;
}

const quoted = (name: string): string => `"${inert(clipped(name, 100))}"`;

export function isClusterNamed({ names }: Directory, id: string, wanted: string): boolean {
  return [id, lastSegment(id), names[id]?.toLowerCase()].includes(wanted.toLowerCase());
}

/** `apps` also stands for the groups that `per` makes of it, such as `apps/shop`. */
function groupsNamed({ groups }: Directory, wanted: string): Members[] {
  const found = groups.filter(({ name }) => isInGroup(name, wanted));
  if (found.length > 0) return found;
  const names = [...new Set(groups.map(({ name }) => name))];
  throw new BadQuery(`there is no such group: ${quoted(wanted)}${inert(suggestion(wanted, names))}`);
}

function clustersNamed(directory: Directory, wanted: string): string[] {
  const { clusters, names } = directory;
  const found = clusters.filter((id) => isClusterNamed(directory, id, wanted));
  if (found.length > 0) return found;
  const valid = wanted.includes('/') ? clusters : clusters.map((id) => names[id] ?? lastSegment(id));
  throw new BadQuery(
    `no cluster of that id or name was seen: ${quoted(wanted)}${inert(suggestion(wanted, [...new Set(valid)]))}`,
  );
}

/** Refuses what selects nothing, since an empty answer would read as "all is well". */
export function select(
  directory: Directory,
  { group, cluster }: Narrowing,
): { groups: Set<string>; clusters: Set<string> } {
  const groups = group === undefined ? directory.groups : groupsNamed(directory, group);
  const members = new Set(group === undefined ? directory.clusters : groups.flatMap(({ clusters }) => clusters));
  const clusters =
    cluster === undefined ? members : new Set(clustersNamed(directory, cluster).filter((id) => members.has(id)));
  if (cluster !== undefined && group !== undefined && clusters.size === 0)
    throw new BadQuery(`cluster ${quoted(cluster)} is not in group ${quoted(group)}`);
  const kept = groups.filter((each) => cluster === undefined || each.clusters.some((id) => clusters.has(id)));
  return { groups: new Set(kept.map(({ name }) => name)), clusters };
}

export function narrowingText({ group, cluster }: Narrowing): string {
  return [group !== undefined && `group ${group}`, cluster !== undefined && `cluster ${cluster}`]
    .filter(Boolean)
    .join(', ');
}

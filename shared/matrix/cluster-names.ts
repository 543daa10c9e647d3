import { isRecord, rawText } from '../base/json.ts';
import { parseClusterId } from '../model/ids.ts';
import { suggestion } from './nearest.ts';
import { Invalid, nameOf, quoted } from './parts.ts';
import { isLabelPattern, isPattern } from './select.ts';

/** Cluster ids by short name, both in lower case. */
export type ClusterNames = Map<string, string>;

export function clusterNamesOf(clusters: unknown): ClusterNames {
  return new Map(
    Object.entries(isRecord(clusters) ? clusters : {}).map(([name, id]) => [
      name.toLowerCase(),
      rawText(id).trim().toLowerCase(),
    ]),
  );
}

export function clusterIdOf(raw: unknown, names: ClusterNames): string {
  const name = nameOf(raw).toLowerCase();
  const id = names.get(name) ?? (parseClusterId(name) && name);
  if (id) return id;
  throw new Invalid(
    `${quoted(raw)} is neither a name under "clusters" nor project/location/name${suggestion(name, [...names.keys()])}`,
  );
}

/** An id, a glob over ids, or KEY=VALUE for the clusters that have that label. */
export function clusterPatternOf(raw: unknown, names: ClusterNames): string {
  const name = nameOf(raw).toLowerCase();
  if (names.has(name) || !isPattern(name)) return clusterIdOf(raw, names);
  if (isLabelPattern(name) && !/^[^\s=]+=[^\s=]*$/.test(name))
    throw new Invalid(`${quoted(raw)} must be one label, written KEY=VALUE with no spaces`);
  return name;
}

/** Among the members of one group, a cluster's own name will do too. */
export function memberPatternOf(raw: unknown, names: ClusterNames): string {
  const name = nameOf(raw).toLowerCase();
  return !names.has(name) && /^[a-z0-9][a-z0-9-]*$/.test(name) ? name : clusterPatternOf(raw, names);
}

/** The id for a short name, and any other pattern as it is. */
export function resolvedName(written: string, names: ClusterNames): string {
  return names.get(written.toLowerCase()) ?? written.toLowerCase();
}

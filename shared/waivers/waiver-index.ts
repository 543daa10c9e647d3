// Finds the few waivers that could match a finding, so that time does not grow with findings times waivers.
import { findAttribute } from '../attributes/catalogue.ts';
import { plainLabels } from '../attributes/hidden.ts';
import type { Waiver } from '../matrix/schema.ts';
import { isLabelPattern, picksCluster } from '../matrix/select.ts';
import { placeName } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import type { Values } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import { lastSegment, projectOf } from '../model/ids.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';

export type Located = Partial<
  Pick<Finding, 'id' | 'group' | 'role' | 'cluster' | 'pool' | 'subject' | 'attribute' | 'values'>
>;

const ANY = '';

function isLiteral(pattern: string): boolean {
  return !/[*?[{]/.test(pattern);
}

/** The finding's cluster with its settings. A deleted cluster has those of its state, or those from before the plan. */
export function clusterOf({ fleet, claims, plan }: FleetFacts, { cluster }: Located): { id: string; values?: Values } {
  const id = cluster ?? '';
  return { id, values: (fleet.get(id) ?? plan?.live.get(id) ?? claims.get(id)?.cluster[0]?.record)?.values };
}

/** The clusters, names, label or project that a pattern is limited to. Empty if it could match anywhere. */
function clusterKeys({ fleet }: FleetFacts, pattern: string): string[] {
  if (isLabelPattern(pattern)) return isLiteral(pattern) ? [`label ${pattern}`] : [];
  if (isLiteral(pattern)) return [`cluster ${fleet.resolve(pattern)}`];
  const alternatives = /^\{([\w./:,-]+)\}$/.exec(pattern)?.[1];
  if (alternatives && !alternatives.includes('..')) return alternatives.split(',').map((each) => `cluster ${each}`);
  if (/\/[\w-]+$/.test(pattern)) return [`cluster ${lastSegment(pattern)}`];
  return pattern.includes('/') && isLiteral(projectOf(pattern)) ? [`project ${projectOf(pattern)}`] : [];
}

/** A waiver is filed under the narrowest place that it names. */
function placesOfWaiver(facts: FleetFacts, { id, cluster, pool, subject, group, role, values }: Waiver): string[] {
  if (values) return Object.keys(values).map((name) => `place ${name}`);
  if (id !== undefined) return [`id ${id.toLowerCase()}`];
  const clusters = cluster === undefined ? [] : clusterKeys(facts, cluster);
  if (clusters.length > 0) return clusters;
  if (cluster !== undefined) return [`glob ${facts.fleet.resolve(cluster)}`];
  if (pool !== undefined && isLiteral(pool)) return [`pool ${pool.toLowerCase()}`];
  if (subject !== undefined) return [`subject ${subject}`];
  if (group !== undefined) return [`group ${group}`];
  return [role === undefined ? ANY : `role ${role}`];
}

function placesOfFinding(facts: FleetFacts, finding: Located): string[] {
  const { id, cluster, pool, subject, group, role, values = {} } = finding;
  const labels = Object.entries(plainLabels(clusterOf(facts, finding).values?.resource_labels));
  // A waiver for `apps` covers the groups that `per` makes of it, such as `apps/shop`.
  const groups = [group, ...[...(group ?? '').matchAll(/\//g)].map(({ index }) => group?.slice(0, index))];
  return [
    ...labels.map(([key, value]) => `label ${key}=${value}`.toLowerCase()),
    ANY,
    `id ${id}`,
    ...(cluster ? [placeName(cluster, pool)] : Object.keys(values)).map((name) => `place ${name}`),
    ...(cluster ? [`cluster ${cluster}`, `cluster ${lastSegment(cluster)}`, `project ${projectOf(cluster)}`] : []),
    ...[pool, pool && baseName(pool), role].flatMap((name) => (name ? `pool ${name.toLowerCase()}` : [])),
    `subject ${subject}`,
    ...groups.map((name) => `group ${name}`),
    `role ${role}`,
  ];
}

/** One key of a map is filed under the map, because a waiver for either can cover a finding about the other. */
function wholePath(path: string): string {
  return (findAttribute('pool', path) ?? findAttribute('cluster', path))?.entry?.of.path ?? path;
}

export class WaiverIndex {
  readonly #facts: FleetFacts;
  readonly #waivers: Waiver[];
  /** Positions in the matrix's list, by attribute and then by place. */
  readonly #positions = new Map<string, Map<string, number[]>>();
  readonly #wholePaths = new Map<string, string>();
  /** The cluster patterns that could match anywhere. Each is tried once on a cluster, and not on each of its findings. */
  readonly #globs: string[];
  readonly #globsByCluster = new Map<string, string[]>();

  constructor(facts: FleetFacts) {
    this.#facts = facts;
    this.#waivers = facts.matrix.waivers ?? [];
    const patterns = new Set(
      this.#waivers.flatMap(({ cluster }) => (cluster === undefined ? [] : facts.fleet.resolve(cluster))),
    );
    this.#globs = [...patterns].filter((pattern) => clusterKeys(facts, pattern).length === 0);
    for (const [position, waiver] of this.#waivers.entries()) {
      for (const path of waiver.attribute?.map((each) => each.entry?.of.path ?? each.path) ?? [ANY]) {
        const byPlace = this.#positions.get(path) ?? new Map<string, number[]>();
        this.#positions.set(path, byPlace);
        for (const place of placesOfWaiver(facts, waiver))
          if (!byPlace.get(place)?.push(position)) byPlace.set(place, [position]);
      }
    }
  }

  #globsOf(finding: Located): string[] {
    const cluster = clusterOf(this.#facts, finding);
    const places =
      this.#globsByCluster.get(cluster.id) ??
      this.#globs.filter((glob) => picksCluster(glob, cluster)).map((glob) => `glob ${glob}`);
    this.#globsByCluster.set(cluster.id, places);
    return places;
  }

  /** Every waiver that matches the finding, and perhaps a few more, in the matrix's order. */
  candidates(finding: Located): Waiver[] {
    if (this.#waivers.length === 0) return [];
    const path = finding.attribute ?? ANY;
    const whole = this.#wholePaths.get(path) ?? wholePath(path);
    this.#wholePaths.set(path, whole);
    const filed = [ANY, whole].flatMap((each) => this.#positions.get(each) ?? []);
    if (filed.length === 0) return [];
    const positions = [...placesOfFinding(this.#facts, finding), ...this.#globsOf(finding)].flatMap((place) =>
      filed.flatMap((byPlace) => byPlace.get(place) ?? []),
    );
    return [...new Set(positions)].sort((a, b) => a - b).map((position) => this.#waivers[position] as Waiver);
  }
}

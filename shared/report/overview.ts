// The values that the HTML report sets out beside its findings.
import { attributeAt, findAttribute, read } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import type { Checked } from '../audit/run-checks.ts';
import { groupedBy } from '../base/grouped.ts';
import { rawText } from '../base/json.ts';
import { clipped } from '../base/text.ts';
import { regionOf } from '../gke/locations.ts';
import { regionZones, zonesInUse } from '../gke/zones.ts';
import type { Finding } from '../model/finding.ts';
import { type Cluster, type Compute, type Place, type Pool, stringsOf, UNKNOWN } from '../model/fleet.ts';
import type { Membership } from '../parity/members.ts';
import type { Row } from '../parity/peers.ts';
import type { AuditedGroup } from '../parity/rows.ts';
import { pathsInRollouts, remarkOn, type Uncompared, uncomparedIn } from './outcomes.ts';
import type { Report } from './report.ts';
import type { Directory } from './selection.ts';
import { type Asking, type Takeover, takeoversOf } from './takeover.ts';

export interface PlaceValues {
  cluster: string;
  pool: string | null;
  /** One for each of the section's attributes. */
  values: string[];
}

/** The commonest values of one attribute, each with how many have it. */
export interface Tally {
  values: [value: string, count: number][];
  others: number;
}

export interface Section {
  /** The role or base name; null for the clusters' own attributes. */
  label: string | null;
  /** Where the role has several rows, this one's name. */
  row?: string;
  attributes: string[];
  /** One for each attribute. Where its values differ, what the table made of that besides findings. */
  remarks?: string[];
  /** With `tallies`, only the places that have a finding, and without their values. */
  columns: PlaceValues[];
  /** In a large group, one for each attribute. */
  tallies?: Tally[];
}

export interface GroupOverview {
  name: string;
  reference: string | null;
  clusters: string[];
  /** Some of what could not be read may be a member. */
  mayHaveMore?: boolean;
  /** How many members a narrowed report leaves out. */
  leftOut?: number;
  sections: Section[];
  /** For each other member, whether it could take over from the reference. A large group has no `sums`. */
  takeovers?: Takeover[];
}

/** The optional fields here and in `ZoneMap` are not in what the first release stored. */
export interface PoolSummary {
  name: string;
  zones: string[];
  machine?: string;
  spot?: boolean;
  nodes?: string;
  disk?: string;
  version?: string;
}

/** A cluster's pools, and which of its region's zones they use. */
export interface ZoneMap {
  cluster: string;
  region: string;
  zones: string[];
  /** False when the region's zones were not read, and `zones` has only those in use. */
  wholeRegion?: boolean;
  down: string[];
  version?: string;
  channel?: string;
  uncompared?: Uncompared;
  pools: PoolSummary[];
}

export interface Overview {
  /** Short names by cluster id. */
  names: Record<string, string>;
  groups: GroupOverview[];
  zoneMaps: ZoneMap[];
}

/** A larger group's values are counted, and not listed cluster by cluster. */
export const MOST_COLUMNS = 4;
const MOST_VALUES = 4;

/** In a matrix with more groups, only those with a finding of their own get their values set out. */
const MOST_GROUPS_IN_FULL = 50;

const ALWAYS_SHOWN: Record<Level, string[]> = {
  cluster: ['location_type', 'zone_count', 'minor_version', 'release_channel.channel'],
  pool: ['machine_type', 'disk_type', 'disk_size_gb', 'image_type', 'spot']
    .map((key) => `node_config.${key}`)
    .concat('zone_count', 'min_nodes_total', 'max_nodes_total'),
};

function cellText(place: Place, attribute: Attribute): string {
  const value = read(place, attribute);
  return value === UNKNOWN ? 'unknown' : valueText(shown(attribute, value));
}

export function talliesOf({ attributes, columns }: Section): Tally[] {
  return attributes.map((_path, at) => {
    const counts = [...groupedBy(columns, ({ values }) => values[at] ?? '')]
      .map(([value, same]): [string, number] => [value, same.length])
      .sort(([, a], [, b]) => b - a);
    return { values: counts.slice(0, MOST_VALUES), others: Math.max(0, counts.length - MOST_VALUES) };
  });
}

/** `found` has divergences and rollouts by cluster id, or under `group NAME` if they are about a whole group. */
function sectionOf({ table }: Checked, group: AuditedGroup, row: Row, found: Map<string, Finding[]>): Section {
  const { label, name, peers } = row;
  const level = label === undefined ? 'cluster' : 'pool';
  const findingsAt = (cluster: string, pool: string | null): Finding[] =>
    found.get(cluster)?.filter((finding) => finding.pool === pool) ?? [];
  const ofGroup = [...new Set([group.name, group.declaredAs])].flatMap((each) => found.get(`group ${each}`) ?? []);
  const findings = [
    ...peers.flatMap(({ place }) => findingsAt(place.cluster.id, place.pool?.name ?? null)),
    ...ofGroup.filter((finding) => finding.row === name),
  ];
  const rules = label === undefined ? group.group : group.group.pools?.[label];
  const attributes = new Set([
    ...ALWAYS_SHOWN[level],
    ...(rules?.expect ?? []).map(({ attribute }) => attribute.path),
    ...(rules?.same === 'all' ? [] : (rules?.same ?? [])).map(({ path }) => path),
    ...findings.flatMap(({ attribute }) => attribute ?? []),
    ...(ofGroup.some(({ kind }) => kind === 'rollout') ? pathsInRollouts(table, group, row) : []),
  ]);
  const known = [...attributes].flatMap((path) => findAttribute(level, path) ?? []);
  const columns = peers.map(({ place }) => ({
    cluster: place.cluster.id,
    pool: place.pool?.name ?? null,
    values: known.map((attribute) => clipped(cellText(place, attribute), 200)),
  }));
  const differs = (at: number): boolean => columns.some(({ values }) => values[at] !== columns[0]?.values[at]);
  const section = {
    label: label ?? null,
    row: name === label ? undefined : name,
    attributes: known.map(({ path }) => path),
    remarks: known.map((attribute, at) => (differs(at) ? remarkOn(table.columns(group, row, attribute)) : '')),
    columns,
  };
  if (group.members.length <= MOST_COLUMNS) return section;
  const odd = columns.filter(({ cluster, pool }) => findingsAt(cluster, pool).length > 0);
  return { ...section, columns: odd.map((column) => ({ ...column, values: [] })), tallies: talliesOf(section) };
}

function groupOverview(membership: Membership, sections: Section[]): GroupOverview {
  const clusters = new Set([
    ...membership.members.map(({ place }) => place.cluster.id),
    ...membership.absent,
    ...membership.unreadListed,
  ]);
  return {
    name: membership.name,
    reference: membership.references[0]?.place.cluster.id ?? null,
    clusters: [...clusters],
    mayHaveMore: membership.unread > 0,
    sections,
  };
}

function takeoversIn({ references: [reference], members }: Membership, asking: Asking): Takeover[] | undefined {
  const all =
    reference &&
    takeoversOf(
      asking,
      reference,
      members.filter(({ isReference }) => !isReference),
    );
  return members.length > MOST_COLUMNS ? all?.map((each) => ({ ...each, sums: undefined })) : all;
}

function poolSummary(place: Place & { pool: Pool }): PoolSummary {
  const { name, values } = place.pool;
  const text = (path: string): string => cellText(place, attributeAt('pool', path));
  const [least, most] = [text('min_nodes_total'), text('max_nodes_total')];
  return {
    name,
    zones: stringsOf(values.node_locations),
    machine: text('node_config.machine_type'),
    spot: values['node_config.spot'] === true,
    nodes: least === most ? most : `${least} to ${most}`,
    disk: `${text('node_config.disk_size_gb')} GB ${text('node_config.disk_type')}`,
    version: rawText(values.version),
  };
}

function zoneMap(cluster: Cluster, compute: Compute, offered?: string[], uncompared?: Uncompared): ZoneMap {
  const zones = [...new Set([...(offered ?? []), ...zonesInUse(cluster)])].sort();
  return {
    cluster: cluster.id,
    region: regionOf(cluster.location),
    zones,
    wholeRegion: offered !== undefined,
    down: zones.filter((zone) => compute.zones[zone]?.up === false),
    version: rawText(cluster.values.master_version),
    channel: rawText(cluster.values['release_channel.channel']),
    uncompared,
    pools: cluster.pools.filter(({ gkeOwned }) => !gkeOwned).map((pool) => poolSummary({ cluster, pool, compute })),
  };
}

export function overviewOf(checked: Checked, names: Record<string, string> = {}, now = Date.now()): Overview {
  const { clusters, compute } = checked.snapshot;
  const found = [...checked.findings, ...checked.waived].filter(({ kind }) => ['divergence', 'rollout'].includes(kind));
  const byPlace = groupedBy(found, ({ cluster, group }) => cluster ?? `group ${group}`);
  const diverged = new Set(found.map(({ group }) => group));
  const sectionsOf = (group: AuditedGroup): Section[] =>
    checked.groups.length <= MOST_GROUPS_IN_FULL || diverged.has(group.name)
      ? group.rows.filter(({ peers }) => peers.length > 0).map((row) => sectionOf(checked, group, row, byPlace))
      : [];
  const uncompared = uncomparedIn(checked);
  const locations = new Set(clusters.map(({ location }) => location));
  const offered = new Map([...locations].map((location) => [location, regionZones(location, compute)]));
  const byId = Object.fromEntries(Object.entries(names).map(([name, id]) => [id, name]));
  const asking = { fleet: checked.fleet, now, names: byId };
  return {
    names: byId,
    groups: checked.groups.map((group) => ({
      ...groupOverview(group, sectionsOf(group)),
      takeovers: takeoversIn(group, asking),
    })),
    zoneMaps: clusters.map((cluster) =>
      zoneMap(cluster, compute, offered.get(cluster.location), uncompared.get(cluster.id)),
    ),
  };
}

/** A cluster that has been deleted, but still has a finding in a group, counts as one of its members. */
export function directoryOf({ names, groups, zoneMaps }: Overview, { findings, waived }: Report): Directory {
  const all = [...findings, ...waived];
  const byGroup = groupedBy(all, ({ group }) => group);
  const clustersOf = (some: Finding[] = []): string[] => some.flatMap(({ cluster }) => cluster ?? []);
  const members = groups.map(({ name, clusters }) => ({
    name,
    clusters: [...new Set([...clusters, ...clustersOf(byGroup.get(name))])],
  }));
  const clusters = new Set([...zoneMaps.map(({ cluster }) => cluster), ...clustersOf(all)]);
  for (const group of groups) for (const id of group.clusters) clusters.add(id);
  return { names, groups: members, clusters: [...clusters] };
}

// The clusters or pools that have certain values, as a table.
import { attributeNames, findAttribute, findAttributes, read, shortName } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import type { Attribute, Level } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import { UsageError } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';
import { clipped, inert } from '../base/text.ts';
import { suggestion } from '../matrix/nearest.ts';
import { matchesGlob } from '../matrix/select.ts';
import type { Shown } from '../model/finding.ts';
import { type Place, type Snapshot, UNKNOWN } from '../model/fleet.ts';
import { alignedTable, csvTable } from './table.ts';

interface InventoryColumn {
  path: string;
  read(place: Place): Shown | typeof UNKNOWN;
  /** The dataset that it cannot be worked out without. */
  needs?: string;
}

interface Condition {
  column: InventoryColumn;
  glob: string;
  negated: boolean;
}

export interface InventoryQuery {
  level: Level;
  conditions: Condition[];
  columns: InventoryColumn[];
}

export interface Inventory {
  places: Place[];
  /** Those for which a condition could be neither met nor ruled out. */
  undecided: Place[];
}

const USUAL_COLUMNS: Record<Level, string[]> = {
  cluster: ['master_version', 'release_channel.channel', 'zone_count', 'pools'],
  pool: ['machine_type', 'min_nodes_total', 'max_nodes_total', 'zone_count', 'version'],
};

const IDENTITY: InventoryColumn[] = [
  { path: 'cluster', read: ({ cluster }) => cluster.id },
  { path: 'pool', read: ({ pool }) => pool?.name ?? null },
  { path: 'project', read: ({ cluster }) => cluster.project },
  { path: 'name', read: ({ cluster, pool }) => (pool ?? cluster).name },
];

function columnOf(attribute: Attribute): InventoryColumn {
  return {
    path: attribute.path,
    needs: attribute.derived?.needs,
    read(place) {
      const value = read(attribute.level === 'cluster' ? { ...place, pool: undefined } : place, attribute);
      return value === UNKNOWN ? value : shown(attribute, value);
    },
  };
}

/** A pool's row may also have its cluster's attributes. A block's name stands for all that is in it. */
function columnsNamed(level: Level, name: string): InventoryColumn[] {
  const identity = IDENTITY.filter(({ path }) => path === name);
  if (identity.length > 0) return identity;
  const levels: Level[] = level === 'pool' ? ['pool', 'cluster'] : ['cluster'];
  for (const each of levels) {
    const exact = findAttribute(each, name);
    const found = exact ? [exact] : findAttributes(each, name);
    if (found.length > 0) return found.map(columnOf);
  }
  const quoted = `"${inert(clipped(name, 100))}"`;
  if (findAttributes('pool', name).length > 0)
    throw new UsageError(`${quoted} is an attribute of pools; use \`gke-parity list pools\``);
  const valid = [...IDENTITY.map(({ path }) => path), ...levels.flatMap(attributeNames)];
  throw new UsageError(`unknown attribute ${quoted}${suggestion(shortName(name), valid)}`);
}

function conditionOf(level: Level, text: string): Condition {
  const [, name, operator, glob = ''] = /^([^=]+?)(!?=)=?(.*)$/s.exec(text) ?? [];
  if (!name)
    throw new UsageError(`--where takes ATTRIBUTE=GLOB, such as machine_type=n2-*, not "${inert(clipped(text, 100))}"`);
  const [column, other] = columnsNamed(level, name.trim()) as [InventoryColumn, InventoryColumn?];
  if (other) throw new UsageError(`"${name}" is a block; name what is in it, such as "${shortName(column.path)}"`);
  return { column, glob: glob.trim(), negated: operator === '!=' };
}

export function inventoryQuery(level: Level, where: string[], names?: string[]): InventoryQuery {
  const conditions = where.map((text) => conditionOf(level, text));
  const named = (names ?? USUAL_COLUMNS[level]).flatMap((name) => columnsNamed(level, name));
  const wanted = [...IDENTITY.slice(0, 2), ...named, ...(names ? [] : conditions.map(({ column }) => column))];
  return { level, conditions, columns: [...new Map(wanted.map((column) => [column.path, column])).values()] };
}

/** A list or a map matches if one of its items does. What is unset matches only the empty glob. */
function matches(glob: string, value: Shown): boolean {
  if (Array.isArray(value))
    return value.length === 0
      ? glob === ''
      : value.some((item) => matchesGlob(glob, valueText(item)) || matches(glob, item));
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, item]) => `${key}=${valueText(item)}`);
    return matches(glob, entries);
  }
  return value === null || value === '' ? glob === '' : matchesGlob(glob, String(value));
}

export function inventoryOf({ clusters, compute }: Snapshot, { level, conditions }: InventoryQuery): Inventory {
  const inventory: Inventory = { places: [], undecided: [] };
  const all = clusters.flatMap((cluster): Place[] =>
    level === 'pool' ? cluster.pools.map((pool) => ({ cluster, pool, compute })) : [{ cluster, compute }],
  );
  for (const place of all) {
    const verdicts = conditions.map(({ column, glob, negated }) => {
      const value = column.read(place);
      return value === UNKNOWN ? value : matches(glob, value) !== negated;
    });
    if (!verdicts.includes(false)) inventory[verdicts.includes(UNKNOWN) ? 'undecided' : 'places'].push(place);
  }
  return inventory;
}

export function renderInventory(
  places: Place[],
  { level, columns }: InventoryQuery,
  format: 'text' | 'json' | 'csv',
): string {
  if (format === 'json') {
    const entry = (place: Place, column: InventoryColumn): [string, Shown] => {
      const value = column.read(place);
      return [column.path, value === UNKNOWN ? null : value];
    };
    const rows = places.map((place) => Object.fromEntries(columns.map((column) => entry(place, column))));
    return `${JSON.stringify(rows, null, 2)}\n`;
  }
  const kept = columns.filter(({ path }) => level === 'pool' || path !== 'pool');
  const cell = (value: Shown | typeof UNKNOWN): string => {
    if (value === UNKNOWN) return 'unknown';
    return format === 'csv' && (value === null || value === '') ? '' : valueText(value);
  };
  const rows = places.map((place) => kept.map((column) => cell(column.read(place))));
  if (format === 'csv') return csvTable([kept.map(({ path }) => path), ...rows]);
  return alignedTable([kept.map(({ path }) => shortName(path)), ...rows]);
}

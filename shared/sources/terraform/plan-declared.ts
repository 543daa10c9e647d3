// The values that a resource's code declares, where a plan shows them for certain.
import { CATALOGUE } from '../../attributes/catalogue.ts';
import { ALIASES } from '../../attributes/not-compared.ts';
import type { Named } from '../../attributes/own-names.ts';
import type { Attribute, Level } from '../../attributes/types.ts';
import { isRecord, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { isZone } from '../../gke/locations.ts';
import type { DeclaredSetting } from '../../model/terraform.ts';
import { type Dialect, valueOf } from '../values.ts';
import type { Block, Constant, PlanCode } from './plan-code.ts';
import { HIDDEN, rawAt } from './plan-values.ts';

const CODE: Dialect = { spellsOutEverything: true, pick: (field, block) => block[field.key] };

const ENUM = /^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*$/;
const WORDS: Record<string, RegExp> = {
  machine_type: /^(?:[a-z]+\d[a-z0-9]*-(?:[a-z]+-\d|micro|small|medium)|custom-\d)/i,
  disk_type: /^(?:pd|hyperdisk)-/i,
  image_type: /^(?:cos|ubuntu|windows)_/i,
  service_account: /@.*gserviceaccount\.com$/,
  min_cpu_platform: /^(?:Intel|AMD) /i,
};

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

/**
 * A plan shows `var.x` and `"${var.x}-a"` alike, so what a reference leads to counts only if the attribute can have it.
 * `!var.x` is as good a flag as `var.x`, so there the variable must be named for the setting.
 */
function isValidFor({ type, key, path, children }: Attribute, { value, through = '' }: Constant): boolean {
  switch (type) {
    case 'flag': {
      const words = path
        .split(/[._]/)
        .filter((word) => !['node', 'config', 'enable', 'enabled', 'disabled'].includes(word));
      const isInverted = through.includes('disable') !== key.includes('disable');
      return typeof value === 'boolean' && !isInverted && words.some((word) => through.includes(word));
    }
    case 'number':
      return /^\d+$/.test(typeof value === 'number' ? String(value) : rawText(value));
    case 'word':
      return isText(value) && (WORDS[key] ?? ENUM).test(value);
    case 'list':
    case 'scopes':
      return Array.isArray(value) && value.every((item) => isText(item) && (key !== 'node_locations' || isZone(item)));
    case 'map':
      return isRecord(value) && Object.values(value).every(isText);
    case 'blocks': {
      const isItem = (item: unknown): boolean =>
        isRecord(item) && Object.keys(item).every((name) => children.some((child) => child.key === name));
      return Array.isArray(value) && value.every(isItem);
    }
    default:
      return false;
  }
}

/** Provider 5 has GPUs as a list of objects, with null for what the code leaves out. */
function withoutNulls(item: unknown): unknown {
  return isRecord(item) ? Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null)) : item;
}

/** A repeated block with only its constants in it. What is left out is not compared. */
function constantsIn(block: Raw): Raw {
  const entries = Object.entries(block).flatMap(([key, inner]) => {
    if (Array.isArray(inner)) return [[key, rawRecords(inner).map(constantsIn)]];
    return isRecord(inner) && inner.constant_value ? [[key, inner.constant_value]] : [];
  });
  return Object.fromEntries(entries) as Raw;
}

/** An empty value mostly leaves the setting to GKE, and a module often turns a variable's 0 into null. */
function meansNone({ type, key }: Attribute, { value, through }: Constant): boolean {
  if (value === false) return true;
  const isCount = type === 'number' && /_count$|^max_surge$|^max_unavailable$/.test(key);
  return !through && ((isCount && value === 0) || (key === 'tags' && Array.isArray(value)));
}

function settingOf(attribute: Attribute, constant: Constant, named: Named): DeclaredSetting[] {
  // A zonal cluster's own zone is not among its `node_locations` in a plan.
  const isOwnZone = (item: unknown): boolean => attribute.level === 'cluster' && item === named.cluster.location;
  const raw = Array.isArray(constant.value)
    ? constant.value.filter((item) => !isOwnZone(item)).map(withoutNulls)
    : constant.value;
  const value = valueOf(attribute, raw, CODE, named);
  return value !== undefined || meansNone(attribute, constant)
    ? [{ path: attribute.path, value, through: constant.through }]
    : [];
}

/** Visits the attributes in a resource's code or in its values. `path` is as it is written, which may be an alias. */
function walk(
  level: Level,
  block: unknown,
  visit: (attribute: Attribute, content: unknown, path: string) => DeclaredSetting[],
  prefix = '',
): DeclaredSetting[] {
  return Object.entries(onlyBlock(block) ?? {}).flatMap(([key, content]) => {
    const path = prefix + key;
    const attribute = CATALOGUE[level].byPath.get(ALIASES[level][path] ?? path);
    if (attribute && !attribute.switchedBy && !attribute.derived) return visit(attribute, content, path);
    return Array.isArray(content) ? walk(level, content, visit, `${path}.`) : [];
  });
}

export function declaredIn(
  expressions: unknown,
  level: Level,
  named: Named,
  code: PlanCode,
  block: Block,
): DeclaredSetting[] {
  return walk(level, expressions, (attribute, expression) => {
    const constant: Constant | undefined = Array.isArray(expression)
      ? // A block whose `count` is 0, or not a constant, may stand for no GPU at all.
        {
          value: rawRecords(expression)
            .filter((each) => !each.count || 'count' in constantsIn(each))
            .map(constantsIn),
        }
      : code.constantOf(expression, block);
    return !constant || (constant.through && !isValidFor(attribute, constant))
      ? []
      : settingOf(attribute, constant, named);
  });
}

/** The values of a resource as it is written, less the defaults that the provider adds. A block that the plan's code lacks is dynamic. */
export function writtenIn(asWritten: Raw, expressions: unknown, level: Level, named: Named): DeclaredSetting[] {
  return walk(level, asWritten, (attribute, value, path) => {
    const dot = path.lastIndexOf('.');
    const block = dot < 0 ? expressions : rawAt(expressions, path.slice(0, dot));
    const isSet = !block || block === HIDDEN || attribute.type === 'blocks' || rawAt(expressions, path) !== undefined;
    // A block with a `count` of 0 stands for no GPU at all.
    const items = attribute.type === 'blocks' ? rawRecords(value).filter(({ count }) => count !== 0) : value;
    return isSet ? settingOf(attribute, { value: items }, named).map((setting) => ({ ...setting, isExact: true })) : [];
  });
}

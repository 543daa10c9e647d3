// The part of reading that the API and states have in common: one raw value into the model's form.
import { hide } from '../attributes/hidden.ts';
import type { Named } from '../attributes/own-names.ts';
import { zeroOf } from '../attributes/shown.ts';
import type { Field } from '../attributes/types.ts';
import { isRecord, type Raw, rawRecords } from '../base/json.ts';
import { fullScope } from '../gke/scopes.ts';
import type { Value, Values } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import { numberIn } from './numbers.ts';
import { wrongShape } from './shapes.ts';

/** How one kind of document, an API answer or a state, holds a field. */
export interface Dialect {
  pick(field: Field, block: Raw): unknown;
  /** Whether a field that the document leaves out is unknown to it, and not merely unset. */
  spellsOutEverything: boolean;
}

function textOf(raw: unknown): string {
  return typeof raw === 'object' || raw === undefined ? '' : `${raw as string}`;
}

export function fieldName({ path }: Field, { cluster, pool }: Named): string {
  return `${path} in ${pool ? `pool ${pool.name} of ` : ''}cluster ${cluster.name}`;
}

function flagOf(field: Field, raw: unknown, named: Named): true | undefined {
  if (raw === true || raw === 'true') return true;
  if (raw === 'false') return undefined;
  throw wrongShape(fieldName(field, named), 'true or false');
}

function listOf(field: Field, raw: unknown, named: Named): string[] {
  const items = Array.isArray(raw) ? raw.map(textOf) : [];
  if (field.hiddenExcept) return items.map((item) => hide(item, named));
  return (field.type === 'scopes' ? [...new Set(items.map(fullScope))] : items).sort();
}

function mapOf({ hiddenExcept }: Field, raw: unknown, named: Named): Values {
  const map: Values = {};
  if (!isRecord(raw)) return map;
  for (const key of Object.keys(raw).sort())
    map[key] = hiddenExcept?.includes(key) === false ? hide(textOf(raw[key]), named) : textOf(raw[key]);
  return map;
}

/** The items of a repeated block keep the state's spelling, zeros included: a key that is absent is unknown. */
function blocksOf(field: Field, raw: unknown, dialect: Dialect, named: Named): Values[] {
  const items = rawRecords(isRecord(raw) ? [raw] : raw).map((block) => {
    const item: Values = {};
    for (const child of field.children) {
      const inner = dialect.pick(child, block);
      if (inner === undefined && dialect.spellsOutEverything) continue;
      item[child.key] = valueOf(child, inner, dialect, named) ?? zeroOf(child);
    }
    return item;
  });
  return field.ordered || items.length < 2 ? items : items.sort((a, b) => byText(JSON.stringify(a), JSON.stringify(b)));
}

function unlessEmpty<Items extends Value[] | Values>(items: Items): Items | undefined {
  return (Array.isArray(items) ? items : Object.keys(items)).length > 0 ? items : undefined;
}

/** Undefined for every spelling of nothing: null, false, 0, "", [] and {}. */
export function valueOf(field: Field, raw: unknown, dialect: Dialect, named: Named): Value | undefined {
  if (!raw) return undefined;
  switch (field.type) {
    case 'flag':
      return flagOf(field, raw, named);
    case 'number':
      return numberIn(raw, fieldName(field, named)) || undefined;
    case 'list':
    case 'scopes':
      return unlessEmpty(listOf(field, raw, named));
    case 'map':
      return unlessEmpty(mapOf(field, raw, named));
    case 'block':
    case 'blocks':
      return unlessEmpty(blocksOf(field, raw, dialect, named));
    default:
      return raw === field.unset ? undefined : textOf(raw) || undefined;
  }
}

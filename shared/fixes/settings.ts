// From the values that a cluster or a pool should have, to the command and the code that set them.
import { attributeAt } from '../attributes/catalogue.ts';
import { isHidden } from '../attributes/hidden.ts';
import { covers } from '../attributes/traits.ts';
import type { Attribute } from '../attributes/types.ts';
import type { Fix } from '../model/fix.ts';
import { mapOf, type Place, recordsOf, resourceOf, stringsOf, type Value, type Values } from '../model/fleet.ts';
import { cautionOn } from './cautions.ts';
import { gcloudFix } from './gcloud.ts';
import { terraformCode } from './terraform.ts';

/** The value that an attribute should have. Undefined means unset. */
export interface Want {
  attribute: Attribute;
  value: Value | undefined;
  /** For a block that is switched on, the settings to take the block's contents from. */
  from?: Values;
}

/** GKE has no call that changes these in an existing pool. */
const NEEDS_NEW_POOL = [
  ...['service_account', 'oauth_scopes', 'spot', 'preemptible', 'metadata', 'min_cpu_platform', 'boot_disk_kms_key']
    .concat(['shielded_instance_config', 'reservation_affinity', 'sandbox_config', 'local_ssd_count', 'node_group'])
    .map((key) => `node_config.${key}`),
  'max_pods_per_node',
  'placement_policy',
  'network_config.pod_range',
  'network_config.pod_ipv4_cidr_block',
];

const TOTALS = new Map([
  ['min_nodes_total', 'min'],
  ['max_nodes_total', 'max'],
]);

function hasHidden(value: Value | undefined): boolean {
  return typeof value === 'object'
    ? Object.values(value).some(hasHidden)
    : typeof value === 'string' && isHidden(value);
}

/** The matrix takes a word in any case, and Google in one. */
function inCaseOf(live: Value | undefined, word: string): string {
  if (typeof live !== 'string') return word;
  if (live === live.toLowerCase()) return word.toLowerCase();
  return live === live.toUpperCase() ? word.toUpperCase() : word;
}

/** A call replaces a whole map or list, so the entries that GKE put there are sent back with the wanted ones. */
function withGkes(attribute: Attribute, wanted: Value | undefined, live: Value | undefined): Value | undefined {
  const isGkes = (key: unknown, item: unknown): boolean =>
    typeof key === 'string' && Boolean(attribute.gkeOwns?.(key) || attribute.gkeAdds?.(key, item));
  if (attribute.type === 'map') {
    const own = Object.entries(mapOf(wanted)).filter(([key]) => !attribute.gkeOwns?.(key));
    return Object.fromEntries([...Object.entries(mapOf(live)).filter(([key, item]) => isGkes(key, item)), ...own]);
  }
  if (attribute.key !== 'taint') return wanted;
  const taints = recordsOf(wanted).map((taint): Values => ({ value: '', ...taint }));
  const added = recordsOf(live).filter(({ key, value }) => isGkes(key, value));
  return [...taints, ...added.filter(({ key }) => !taints.some((taint) => taint.key === key))];
}

function put(values: Values, path: string, value: Value | undefined): void {
  const isEmpty = typeof value === 'object' && Object.keys(value).length === 0;
  if (value && !isEmpty) values[path] = value;
  else delete values[path];
}

function applySetting(values: Values, { attribute, value, from }: Want): void {
  const { path, entry } = attribute;
  if (entry) {
    const others = Object.entries(mapOf(values[entry.of.path])).filter(([key]) => key !== entry.key);
    put(values, entry.of.path, Object.fromEntries(value === undefined ? others : [...others, [entry.key, value]]));
  } else if (attribute.switchedBy) {
    for (const inner of Object.keys({ ...values, ...from })) if (covers(path, inner)) put(values, inner, from?.[inner]);
    put(values, path, value);
  } else {
    const isWord = attribute.type === 'word' && typeof value === 'string';
    put(values, path, isWord ? inCaseOf(values[path], value) : withGkes(attribute, value, values[path]));
  }
}

/** Sets a limit over all zones in the way that the pool writes its limits, or as a total where it does not divide. */
function applyTotal(values: Values, end: string, total: number): void {
  const zones = stringsOf(values.node_locations).length;
  const isPerZone = !values['autoscaling.total_max_node_count'];
  if (zones === 0) return;
  if (isPerZone && total % zones === 0)
    return put(values, values.autoscaling ? `autoscaling.${end}_node_count` : 'node_count', total / zones);
  if (!values.autoscaling) return;
  for (const each of isPerZone ? ['min', 'max'] : []) {
    put(values, `autoscaling.total_${each}_node_count`, Number(values[`autoscaling.${each}_node_count`] ?? 0) * zones);
    put(values, `autoscaling.${each}_node_count`, undefined);
  }
  put(values, `autoscaling.total_${end}_node_count`, total);
}

/** The place's settings with all that is wanted of it. Whole maps go before their keys, and totals after zones. */
export function wantedValues(place: Place, wants: Want[]): Values {
  const values = { ...resourceOf(place).values };
  const order = ({ attribute }: Want): number => Number(!attribute.switchedBy) + Number(Boolean(attribute.entry));
  for (const want of wants.filter(({ attribute }) => !attribute.derived).sort((a, b) => order(a) - order(b)))
    applySetting(values, want);
  for (const { attribute, value } of wants) {
    const end = TOTALS.get(attribute.path);
    if (end) applyTotal(values, end, Number(value ?? 0));
  }
  return values;
}

/** The setting that stands behind an attribute, if one does. */
function settingOf(place: Place, attribute: Attribute, wanted: Values): Attribute | undefined {
  const end = TOTALS.get(attribute.path);
  if (!end) return attribute.derived ? undefined : (attribute.entry?.of ?? attribute);
  const live = resourceOf(place).values;
  const total = 'autoscaling.total_max_node_count';
  const limit = `autoscaling.${wanted[total] ? 'total_' : ''}${end}_node_count`;
  const path = wanted.autoscaling ? limit : 'node_count';
  if (!wanted[total] !== !live[total] || wanted.autoscaling !== live.autoscaling)
    return attributeAt('pool', 'autoscaling');
  return wanted[path] === live[path] ? undefined : attributeAt('pool', path);
}

function disruptionOf({ level, path, recreatesNodes }: Attribute): Fix['disruption'] {
  if (level === 'pool' && NEEDS_NEW_POOL.some((block) => covers(block, path))) return 'needs a new pool';
  return recreatesNodes ? 'replaces nodes' : undefined;
}

/** `wanted` comes from `wantedValues`. There is no fix for a value that is hidden. */
export function fixFor(place: Place, attribute: Attribute, wanted: Values): Fix | undefined {
  const setting = settingOf(place, attribute, wanted);
  if (!setting || hasHidden(wanted[setting.path])) return undefined;
  const command = gcloudFix(place, setting.path, wanted);
  const terraform = terraformCode(setting, wanted);
  const disruption = disruptionOf(setting);
  if (!command.gcloud && !terraform) return undefined;
  const note = cautionOn(place, setting.path, wanted);
  return { ...command, ...(terraform && { terraform }), ...(disruption && { disruption }), ...(note && { note }) };
}

/** The code that keeps a change made by hand. */
export function keepingCode(place: Place, attribute: Attribute, recorded: Values): string | undefined {
  const { values } = resourceOf(place);
  const setting = settingOf(place, attribute, recorded);
  // Terraform has one size for all zones, so it cannot keep a pool that was resized in only some.
  const isUneven = setting?.path === 'node_count' && new Set(Object.values(place.pool?.nodesByZone ?? {})).size > 1;
  return !setting || isUneven || hasHidden(values[setting.path]) ? undefined : terraformCode(setting, values);
}

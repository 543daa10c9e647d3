import { attributeAt, read, shortName } from '../attributes/catalogue.ts';
import { SAVE_SUPPORT } from '../attributes/cluster-derived.ts';
import { machineOf } from '../attributes/pool-derived.ts';
import type { Attribute } from '../attributes/types.ts';
import { rawText } from '../base/json.ts';
import { listed } from '../base/text.ts';
import type { Cause } from '../model/blind-spot.ts';
import { type Place, resourceOf, UNKNOWN } from '../model/fleet.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { causeOfGap, headroomGap } from './headroom-gaps.ts';

const GCLOUD_LISTS = {
  zones: 'zones',
  'machine types': 'machine-types',
  'instance groups': 'instance-groups managed',
};

/** A fixed pool's size is usually taken from `initial_node_count`. If its instance groups were refused, that is only a guess. */
export function isUnknown({ fleet }: FleetFacts, place: Place, attribute: Attribute): boolean {
  if (read(place, attribute) === UNKNOWN) return true;
  if (attribute.derived?.needs !== 'instance groups' || place.pool?.nodesByZone) return false;
  return fleet.failedRead('instance groups', place.cluster.project) !== undefined;
}

/** The settings that keep this attribute from being known until a plan is applied. */
export function waitsForApply(place: Place, attribute: Attribute): string[] {
  const { unknown } = resourceOf(place);
  const isFromPlan = (place.pool?.address ?? place.cluster.address) !== undefined;
  if (!isFromPlan || unknown.size === 0 || read(place, attribute) !== UNKNOWN) return [];
  return (attribute.derived?.from ?? [attribute.entry?.of.path ?? attribute.path]).filter((path) => unknown.has(path));
}

export function untilApplied({ cluster, pool }: Place, names: string[]): Cause {
  const address = pool?.address ?? cluster.address;
  const what = pool ? `pool ${pool.name} in ${cluster.id}` : cluster.id;
  return {
    code: 'cannot-evaluate',
    resource: pool ? `${address}, pool ${pool.name}` : address,
    reason: `The plan does not know ${listed(names, 8)} of ${what} (${address}) until the apply.`,
    advice: 'Set it in the Terraform code to a value that is known at plan time, or first apply what it depends on.',
  };
}

/** Why a rule about this attribute cannot be evaluated here, and what would let it. */
export function whyUnknown(facts: FleetFacts, place: Place, attribute: Attribute): Cause {
  const { fleet } = facts;
  for (const input of attribute.derived?.fromPools?.map((path) => attributeAt('pool', path)) ?? []) {
    const pool = place.cluster.pools.find(
      (each) => !each.gkeOwned && read({ ...place, pool: each }, input) === UNKNOWN,
    );
    if (pool) return whyUnknown(facts, { ...place, pool }, input);
  }
  const cause = (reason: string, advice: string): Cause => ({ code: 'cannot-evaluate', reason, advice });
  const waiting = waitsForApply(place, attribute);
  if (waiting.length > 0) return untilApplied(place, waiting.map(shortName));
  const inputs = attribute.derived?.from.map((path) => attributeAt(attribute.level, path)) ?? [attribute];
  const lacking = inputs.find((input) => read(place, input) === UNKNOWN);
  const needs = attribute.derived?.needs;
  const isResized = place.pool && !place.pool.nodesByZone && (place.pool.address ?? place.cluster.address);
  if (needs === 'instance groups' && isResized) return untilApplied(place, ['the number of nodes']);
  if (needs === 'quotas') return causeOfGap(fleet, place, headroomGap(place));
  if (needs === 'support dates') {
    const { reason = '', advice } = fleet.failedRead(needs) ?? {};
    return cause(`The end of support for its version is not known. ${reason}`.trim(), advice ?? SAVE_SUPPORT);
  }
  const machineType = rawText(resourceOf(place).values['node_config.machine_type']);
  const lacksCompute = needs !== undefined && (needs !== 'machine types' || (machineType !== '' && !machineOf(place)));

  if (lacksCompute) {
    const failed = fleet.failedRead(needs);
    const which = needs === 'machine types' ? ` for ${machineType}` : '';
    const reason = `It needs Compute's ${needs}, and there is no such data${which}. ${failed?.reason ?? ''}`.trim();
    return cause(
      reason,
      failed?.advice ?? `With --live, add what \`gcloud compute ${GCLOUD_LISTS[needs]} list --format=json\` prints.`,
    );
  }
  const name = shortName((lacking ?? attribute).path);
  if (attribute.inEffect && resourceOf(place).reported)
    return cause(`GKE does not say what ${name} is. ${attribute.inEffect.why}`, 'Set it in the Terraform code.');
  if (attribute.path.startsWith('disk_iops')) {
    const disk = rawText(resourceOf(place).values['node_config.disk_type']);
    return cause(
      `Google's tables give no IOPS for ${disk} on ${machineType}.`,
      'Expect disk_type and disk_size_gb in its place.',
    );
  }
  return cause(`The data that was read does not say what ${name} is.`, 'Audit the live fleet, or a newer snapshot.');
}

// The fixes for one cluster's or pool's differences. They are worked out together, so that none undoes another.
import { read } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import type { Facts } from '../audit/check.ts';
import type { Difference } from '../audit/difference.ts';
import { refusalsOf } from '../gke/refusals.ts';
import type { Fix } from '../model/fix.ts';
import { mapOf, type Place, resourceOf, UNKNOWN, type Values } from '../model/fleet.ts';
import { breaksState, readRecorded } from '../ownership/drift.ts';
import type { AppliedExpectation } from '../parity/expectations.ts';
import { retirementOf } from '../parity/retiring.ts';
import { columnFor } from '../parity/window.ts';
import type { Covered } from '../waivers/matching.ts';
import { fixFor, keepingCode, type Want, wantedValues } from './settings.ts';
import { meets, wantOf } from './wanted.ts';

const CHANGE_THE_CODE = 'Terraform manages it, so the command alone would show as drift until the code matches.';
const NO_ONE_VALUE =
  'To undo the drift, set it back to the value in the state. No command is given, since no one value is known to end the whole finding.';

function withValues(place: Place, values: Values): Place {
  return place.pool
    ? { ...place, pool: { ...place.pool, values, nodesByZone: undefined } }
    : { ...place, cluster: { ...place.cluster, values } };
}

/** Whether the fixed place has the wanted value, and keeps the rules on the same setting that it keeps now. */
function isSound(place: Place, fixed: Place, { attribute, value }: Want, rules: AppliedExpectation[]): boolean {
  const after = read(fixed, attribute);
  if (attribute.derived && (after === UNKNOWN || !alike(attribute, after, value))) return false;
  const setting = (attribute.entry?.of ?? attribute).path;
  return rules.every((rule) => {
    const { derived, entry } = rule.attribute;
    const follows =
      derived?.from.includes(setting) ??
      columnFor(entry?.of ?? rule.attribute) === columnFor(attribute.entry?.of ?? attribute);
    return (
      !follows || meets(rule, fixed, read(fixed, rule.attribute)) || !meets(rule, place, read(place, rule.attribute))
    );
  });
}

/** The want, less the keys that a waiver accepts as they are. */
function sparing(place: Place, want: Want | undefined, keys: string[]): Want | undefined {
  if (!want || keys.length === 0) return want;
  const kept = Object.entries(mapOf(read(place, want.attribute))).filter(([key]) => keys.includes(key));
  const others = Object.entries(mapOf(want.value)).filter(([key]) => !keys.includes(key));
  return { ...want, value: Object.fromEntries([...others, ...kept]) };
}

/** Takes out of `wants` what GKE would refuse. That may leave another want refused, as a disk without its machine. */
function withoutRefused(
  place: Place,
  wants: Map<Difference, Want | undefined>,
  now: number,
  refused = new Map<Difference, string>(),
): { fixed: Place; refused: Map<Difference, string> } {
  const fixed = withValues(
    place,
    wantedValues(
      place,
      [...wants.values()].filter((want) => want !== undefined),
    ),
  );
  const known = refused.size;
  for (const { paths, reason } of refusalsOf(fixed, place, now)) {
    for (const [difference, want] of wants) {
      if (!want || !paths.includes((want.attribute.entry?.of ?? want.attribute).path)) continue;
      wants.set(difference, undefined);
      refused.set(difference, reason);
    }
  }
  return refused.size === known ? { fixed, refused } : withoutRefused(place, wants, now, refused);
}

/** `waived` has each difference, with how much of it is waived. No command may change what a waiver accepts. */
export function fixesOf(
  facts: Facts,
  waived: Map<Difference, Covered>,
  rules: AppliedExpectation[],
): Map<Difference, Fix> {
  const fixes = new Map<Difference, Fix>();
  const differences = [...waived.keys()];
  const place = differences[0]?.place;
  // GKE makes its own pools anew, and takes no change to them.
  if (!place || place.pool?.gkeOwned) return fixes;
  const owned = facts.plan ? undefined : facts.owners.get(resourceOf(place));
  // With too few zones, the totals are wrong because of that, and other limits are not the cure.
  const lacksZones = differences.some(({ attribute }) => attribute.path === 'zone_count');
  // A pool that is on its way out must not be set to grow again.
  const isRetiring = place.pool && retirementOf(facts, place.cluster, place.pool);
  const wants = new Map<Difference, Want | undefined>();
  for (const [difference, covered] of waived) {
    const { derived, path } = difference.attribute;
    const hasNoCure = (lacksZones && derived) || (isRetiring && path === 'autoscaling');
    if (covered !== 'all')
      wants.set(difference, hasNoCure ? undefined : sparing(place, wantOf(facts, difference, rules, owned), covered));
  }
  const { fixed, refused } = withoutRefused(place, wants, facts.now);
  const wanted = resourceOf(fixed).values;

  for (const [difference, want] of wants) {
    const { attribute, matrix, peers } = difference;
    const fix: Fix = (want && isSound(place, fixed, want, rules) && fixFor(place, attribute, wanted)) || {};
    if (facts.plan) {
      // What a plan would do is mended in the code, before the apply.
      delete fix.gcloud;
      delete fix.note;
    } else if (owned && (difference.state || breaksState(place, attribute, owned))) {
      fix.keep = keepingCode(place, attribute, owned.record.values);
      if (!matrix && !peers) fix.terraform = fix.keep;
      else if (fix.keep && !fix.gcloud && !fix.terraform) fix.note ??= NO_ONE_VALUE;
    }
    const recorded = readRecorded(place, attribute, owned);
    if (fix.gcloud && recorded !== UNKNOWN && !alike(attribute, recorded, want?.value))
      fix.note = [fix.note, CHANGE_THE_CODE].filter(Boolean).join(' ');
    if (refused.has(difference)) fix.note = `The wanted value cannot be set as things are. ${refused.get(difference)}`;
    if (fix.gcloud ?? fix.terraform ?? fix.keep ?? fix.note) fixes.set(difference, fix);
  }
  return fixes;
}

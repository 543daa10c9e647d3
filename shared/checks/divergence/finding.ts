// Words the differences as findings: one for a place and an attribute, however many rules it breaks.
import { read, readAsWritten, shortName } from '../../attributes/catalogue.ts';
import { alike, differingKeys } from '../../attributes/compare.ts';
import { shown, shownBlock } from '../../attributes/shown.ts';
import { declaredText, valueText } from '../../attributes/value-text.ts';
import type { Facts } from '../../audit/check.ts';
import type { Difference } from '../../audit/difference.ts';
import { homesOf, located } from '../../audit/findings.ts';
import { at, type Draft } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { listed } from '../../base/text.ts';
import { fixesOf } from '../../fixes/fixes.ts';
import type { Against, Finding, Shown } from '../../model/finding.ts';
import { mapOf, rank, resourceOf, type Severity, UNKNOWN, type Value } from '../../model/fleet.ts';
import { asRecord, breaksState, measuresSize, type Owner, readRecorded } from '../../ownership/drift.ts';
import type { Origin } from '../../parity/members.ts';
import { type Covered, waivedPart } from '../../waivers/matching.ts';
import { withDigests } from '../../waivers/pins.ts';

/** Drift from state is about the value as it is written. The other rules are about the value in effect. */
function liveOf({ place, attribute, matrix, peers }: Difference): Value | undefined {
  const value = matrix || peers ? read(place, attribute) : readAsWritten(place, attribute);
  return value === UNKNOWN ? undefined : value;
}

function keysOf(difference: Difference, owned?: Owner): string[] | undefined {
  const { place, attribute, state, matrix, peers } = difference;
  if (attribute.type !== 'map' || matrix) return undefined;
  const drifted = state
    ? differingKeys(attribute, liveOf(difference), owned?.record.values[attribute.path], asRecord(place))
    : [];
  return [...new Set([...drifted, ...(peers?.keys ?? [])])].sort();
}

function shownLive(difference: Difference): Shown {
  const { place, attribute } = difference;
  if (attribute.switchedBy) return shownBlock(attribute, resourceOf(place));
  const byZone = attribute.path === 'node_count' ? place.pool?.nodesByZone : undefined;
  return byZone && new Set(Object.values(byZone)).size > 1 ? byZone : shown(attribute, liveOf(difference));
}

function shownState(difference: Difference, owned?: Owner): Shown {
  const { place, attribute } = difference;
  const recorded = readRecorded(place, attribute, owned);
  if (recorded === UNKNOWN || !owned) return null;
  return attribute.switchedBy ? shownBlock(attribute, owned.record) : shown(attribute, recorded, liveOf(difference));
}

function severityOf({ state, origins, attribute }: Difference): Severity {
  const severities = [
    ...(state ? [attribute.severity] : []),
    ...origins.map(({ severity }) => severity ?? attribute.severity),
  ];
  return severities.reduce((worst, severity) => (rank(severity) > rank(worst) ? severity : worst));
}

function adviceFor({ plan }: Facts, difference: Difference, owned?: Owner): string {
  const { place, attribute, matrix } = difference;
  const rule = matrix ? 'the matrix' : 'the peers';
  const orAllow = matrix ? 'change the matrix' : 'give this cluster an override with `except`';
  if (place.pool?.gkeOwned)
    return "GKE made this pool with auto-provisioning's defaults as they were then. Correct those if they are wrong, and delete the pool, so that GKE makes a new one.";
  const moved = matrix ? undefined : difference.peers?.hasMoved;
  if (plan && moved === 'out of its promotion')
    return `Make this change in the first wave of the group's \`promotion\` first or, if it is for this cluster alone, ${orAllow}.`;
  if (plan) return `Correct the Terraform code before the apply or, if this is meant, ${orAllow}.`;
  if (difference.state || breaksState(place, attribute, owned)) {
    const isUnseen = /(?:taint|^resource_labels)$/.test(attribute.path)
      ? ' (it leaves alone keys that the code does not have)'
      : '';
    const recreates = attribute.recreatesNodes ? ', and may recreate nodes' : '';
    return `Changed outside Terraform. The next apply will probably undo it${isUnseen}${recreates}. Put the change in the code, or revert it.`;
  }
  const recorded = readRecorded(place, attribute, owned);
  const isAsRecorded = recorded !== UNKNOWN && alike(attribute, liveOf(difference), recorded);
  if (attribute.type === 'version' && recorded !== UNKNOWN && !isAsRecorded)
    return `It was upgraded after the state was written, probably by GKE. Bring the versions into line or, if this is meant, ${orAllow}.`;
  if (moved && isAsRecorded) {
    const cause =
      moved === 'alone' ? 'its peers were not' : "it did not start in the first wave of the group's `promotion`";
    const more =
      moved === 'alone' ? ' If changes reach these clusters one after another, give the group a `promotion`.' : '';
    return `It was changed through Terraform, and ${cause}. Take the change back, make it in the others too, or ${orAllow}.${more}`;
  }
  if (!isAsRecorded) return `Change it to match ${rule} or, if this is meant, ${orAllow}.`;
  return `Live and state agree against ${rule}: the code differs, was never applied, or \`ignore_changes\` hides it. Correct the code or, if this is meant, ${orAllow}.`;
}

function messageFor(
  { attribute, state, matrix, peers }: Difference,
  values: Pick<Finding, 'live' | 'state' | 'peers' | 'keys' | 'detail'>,
  planned: boolean,
): string {
  const text = (value: Shown): string => {
    if (!attribute.switchedBy) return valueText(value, values.keys);
    return value ? 'on' : 'off';
  };
  const others = [
    state && `state has ${text(values.state)}`,
    matrix && `the matrix declares ${declaredText(matrix.declared)}`,
    peers && `${peers.whose} ${text(values.peers)}`,
  ];
  const now = `${shortName(attribute.path)} ${planned ? 'would be' : 'is'} ${text(values.live)}${values.detail ? ` (${values.detail})` : ''}`;
  return `${now}; ${listed(others.filter((part) => typeof part === 'string'))}.`;
}

function draftOf(
  facts: Facts,
  groupOrder: Map<string, number>,
  difference: Difference,
  owned?: Owner,
): Draft<'divergence'> {
  const { place, attribute, origins, matrix, peers } = difference;
  const keys = keysOf(difference, owned);
  const values = {
    live: shownLive(difference),
    state: facts.plan ? null : shownState(difference, owned),
    declared: matrix ? matrix.declared : null,
    peers: peers ? shown(attribute, peers.value, liveOf(difference)) : null,
    detail: attribute.derived?.explain?.(place) || undefined,
    ...(keys && { keys }),
    live_digests: withDigests(liveOf(difference)),
  };
  // The finding belongs to the first group in the matrix whose rule it breaks. The baseline comes last.
  const position = ({ group }: Origin): number => groupOrder.get(group ?? '') ?? groupOrder.size;
  const [origin] = origins.toSorted((a, b) => position(a) - position(b));
  const isSize =
    [attribute.path, ...(attribute.derived?.from ?? [])].includes('node_count') &&
    !place.pool?.values.autoscaling &&
    place.pool;
  return {
    against: (['matrix', 'peers', 'state'] as Against[]).filter((side) => difference[side]),
    severity: severityOf(difference),
    group: origin?.group,
    role: origin?.role,
    ...at(place),
    attribute: attribute.path,
    ...values,
    ...(isSize && { through: measuresSize(isSize) ? 'instance_groups' : 'initial_node_count' }),
    row: peers?.row,
    rules: origins.flatMap(({ rules = [] }) => rules),
    message: messageFor(difference, values, false),
    ifIntroduced: facts.plan && messageFor(difference, values, true),
    advice: attribute.derived?.advice?.(place) ?? adviceFor(facts, difference, owned),
  };
}

function merged([first, ...others]: Difference[]): Difference {
  return others.reduce(
    (sum, next) => ({ ...next, ...sum, origins: [...sum.origins, ...next.origins] }),
    first as Difference,
  );
}

/** If every key in which a map differs has a finding of its own, those replace the finding about the whole map. */
function withoutRepeatedMaps(differences: Difference[], owned?: Owner): Difference[] {
  let kept = differences;
  for (const map of differences) {
    const keys = keysOf(map, owned) ?? [];
    const entries = kept.filter(
      ({ attribute }) => attribute.entry?.of === map.attribute && keys.includes(attribute.key),
    );
    if (entries.length === 0 || entries.length < keys.length) continue;
    const inheriting = (entry: Difference): Difference => {
      const { key } = entry.attribute;
      const parts = map.peers?.parts.map(({ place, value }) => ({ place, value: mapOf(value)[key] })) ?? [];
      const part = parts.find(({ value }) => value !== undefined) ?? parts[0];
      const peers =
        part && map.peers?.keys?.includes(key)
          ? { ...map.peers, keys: undefined, value: part.value, parts: [part] }
          : undefined;
      return { ...entry, state: breaksState(entry.place, entry.attribute, owned), peers: entry.peers ?? peers };
    };
    kept = kept.filter((each) => each !== map).map((each) => (entries.includes(each) ? inheriting(each) : each));
  }
  return kept;
}

export function draftsOf(facts: Facts, differences: Difference[]): Draft<'divergence'>[] {
  const groupOrder = new Map(facts.groups.map(({ name }, index) => [name, index]));
  const homes = facts.matrix.waivers && homesOf(facts);
  const waivedIn = (draft: Draft<'divergence'>): Covered =>
    homes ? waivedPart(facts, { ...draft, ...located(homes, 'divergence', draft) }) : [];
  const byResource = groupedBy(differences, ({ place }) => resourceOf(place));
  let count = 0;
  const concerned = facts.expectations.filter(({ place }) => byResource.has(resourceOf(place)));
  const rulesOn = groupedBy(concerned, ({ place }) => resourceOf(place));
  return [...byResource].flatMap(([resource, ofPlace]) => {
    const byAttribute = [...groupedBy(ofPlace, ({ attribute }) => attribute.path).values()].map(merged);
    const owned = facts.owners.get(resource);
    const reported = withoutRepeatedMaps(byAttribute, owned);
    count += reported.length;
    facts.auditSize.foresee('findings', count);
    const drafts = new Map(reported.map((difference) => [difference, draftOf(facts, groupOrder, difference, owned)]));
    const waived = new Map([...drafts].map(([difference, draft]) => [difference, waivedIn(draft)]));
    const fixes = fixesOf(facts, waived, rulesOn.get(resource) ?? []);
    return [...drafts].map(([difference, draft]) =>
      fixes.has(difference) ? { ...draft, fix: fixes.get(difference) } : draft,
    );
  });
}

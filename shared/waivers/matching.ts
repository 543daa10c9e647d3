// Which findings the matrix's waivers accept.
import { findAttribute, POOLS } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import { shown, shownBlock } from '../attributes/shown.ts';
import type { Attribute } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import { valueFor } from '../matrix/attributes.ts';
import { hasPassed } from '../matrix/dates.ts';
import { isDigestPin } from '../matrix/operands.ts';
import { Invalid } from '../matrix/parts.ts';
import type { Waiver } from '../matrix/schema.ts';
import { isInGroup, matchesGlob, picksCluster } from '../matrix/select.ts';
import { levelOf, placeName } from '../model/finding-key.ts';
import type { Finding, Shown, WaivedFinding } from '../model/finding.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import { mapOf, resourceOf, type Value } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import type { Flaw } from '../parity/cells.ts';
import type { Peer } from '../parity/peers.ts';
import type { Judging } from '../parity/table.ts';
import { isAboveFloor, type Pinnable, pins, valueToPin, withDigests } from './pins.ts';
import { clusterOf, type Located, WaiverIndex } from './waiver-index.ts';

/** The parts of a finding that a waiver can match. */
type Waivable = Located & Pinnable & Pick<Finding, 'keys'> & Partial<Pick<Finding, 'kind'>>;

/** All of a finding, or some keys of its map, which may be none. */
export type Covered = 'all' | string[];

/** Each run of the checks has its own fleet index, and so gets its own index of waivers. */
const indexes = new WeakMap<FleetIndex, WaiverIndex>();

function candidates(facts: FleetFacts, finding: Located): Waiver[] {
  const index = indexes.get(facts.fleet) ?? new WaiverIndex(facts);
  indexes.set(facts.fleet, index);
  return index.candidates(finding);
}

/** Whether the waiver's value, read as a value of the attribute, means the same as the live one. */
function meansTheSame(attribute: Attribute, value: unknown, live: Shown): boolean {
  try {
    const accepted = valueFor(attribute, value) as Value | undefined;
    if (attribute.type === 'bytes') return shown(attribute, accepted) === live;
    return alike(
      attribute,
      attribute.switchedBy ? Boolean(live) : (live ?? undefined),
      withDigests(accepted) ?? accepted,
    );
  } catch (error) {
    // The name may stand for a block, whose attributes differ in type.
    if (error instanceof Invalid) return false;
    throw error;
  }
}

/** The value may be written as the product pins it, as a report prints it, or as an `expect` would have it. */
function acceptsValue(waiver: Waiver, attribute: Attribute | undefined, finding: Waivable, key?: string): boolean {
  const { value } = waiver;
  if (value === undefined) return true;
  const partOf = (whole: Shown): Shown => (key === undefined ? whole : (mapOf(whole ?? undefined)[key] ?? null));
  const live = partOf(valueToPin(finding));
  if (pins(value, live) || isAboveFloor(value, finding)) return true;
  if (isDigestPin(value)) return false;
  const printed = valueText(partOf(finding.live ?? null));
  if (typeof value === 'string' && (attribute ? value === printed : value.toLowerCase() === printed.toLowerCase()))
    return true;
  return attribute !== undefined && meansTheSame(attribute, value, live);
}

function matchesPlace(facts: FleetFacts, waiver: Waiver, finding: Waivable): boolean {
  const { id, group, role, cluster, pool, kind, subject } = waiver;
  const poolNames = [finding.pool, finding.pool && baseName(finding.pool), finding.role];
  return (
    (id === undefined || id.toLowerCase() === finding.id) &&
    (kind === undefined || kind === finding.kind) &&
    (group === undefined || isInGroup(finding.group, group)) &&
    (role === undefined || role === finding.role) &&
    (subject === undefined || subject === finding.subject) &&
    (cluster === undefined || picksCluster(facts.fleet.resolve(cluster), clusterOf(facts, finding))) &&
    (pool === undefined || poolNames.some((name) => name && matchesGlob(pool, name)))
  );
}

/** The finding's live value by place: in its own, or in each of a tie's. */
function placesIn(finding: Waivable): [name: string, part: Waivable][] {
  const { cluster: id, pool, values = {} } = finding;
  if (id) return [[placeName(id, pool), finding]];
  return Object.entries(values).map(([name, live]) => [
    name,
    { ...finding, live, live_digests: undefined, values: undefined },
  ]);
}

/** A waiver with `values` holds each cluster to its own: in the tie, and in its own finding once there is a majority. */
function coverageByPlace(facts: FleetFacts, { values = {}, ...waiver }: Waiver, finding: Waivable): Covered {
  const places = placesIn(finding);
  const named = places.filter(([name]) => Object.hasOwn(values, name));
  const sides = new Set(named.map(([, { live }]) => JSON.stringify(live)));
  const parts = places.flatMap(([name, part]): Covered[] => {
    if (Object.hasOwn(values, name)) return [coverage(facts, { ...waiver, value: values[name] }, part)];
    // A member that the waiver does not name may join one of its sides.
    return sides.has(JSON.stringify(part.live)) ? [] : [[]];
  });
  const narrower = parts.filter((part) => part !== 'all');
  if (parts.length > 0 && narrower.length === 0) return 'all';
  return narrower[0]?.filter((key) => narrower.every((keys) => keys.includes(key))) ?? [];
}

function coverage(facts: FleetFacts, waiver: Waiver, finding: Waivable): Covered {
  if (waiver.values) return coverageByPlace(facts, waiver, finding);
  if (!matchesPlace(facts, waiver, finding)) return [];
  const level = finding.role ? 'pool' : levelOf(finding);
  if (!waiver.attribute) {
    const attribute = waiver.value === undefined ? undefined : findAttribute(level, finding.attribute ?? '');
    return acceptsValue(waiver, finding.cluster ? attribute : undefined, finding) ? 'all' : [];
  }
  const named = waiver.attribute.filter((attribute) => attribute.level === level);
  const whole = named.find(
    ({ path, type }) => path === finding.attribute || (type === 'map' && finding.attribute?.startsWith(`${path}.`)),
  );
  if (whole) return acceptsValue(waiver, whole.path === finding.attribute ? whole : undefined, finding) ? 'all' : [];
  return named
    .filter(({ entry, key }) => entry && entry.of.path === finding.attribute && finding.keys?.includes(key))
    .filter((entry) => acceptsValue(waiver, entry, finding, entry.key))
    .map(({ key }) => key);
}

function isInForce({ now }: FleetFacts, { until }: Waiver): boolean {
  return until === undefined || !hasPassed(until, now);
}

function locatedAt({ place, origin: { group, role } }: Peer, { path }: Attribute) {
  return { group, role, cluster: place.cluster.id, pool: place.pool?.name, attribute: path };
}

/** Whether a waiver makes a peer's value an exception for its own cluster, which other peers need not match. */
function waiverOnCell(
  facts: FleetFacts,
  peer: Peer,
  attribute: Attribute,
  value: Value | undefined,
  key?: string,
): Flaw | undefined {
  const [{ place, member }, where] = [peer, locatedAt(peer, attribute)];
  const waivers = candidates(facts, where).filter(
    (waiver) => (waiver.cluster ?? waiver.values) && isInForce(facts, waiver),
  );
  if (waivers.length === 0) return undefined;
  const finding: Waivable = {
    ...where,
    kind: 'divergence',
    live: attribute.switchedBy ? shownBlock(attribute, resourceOf(place)) : shown(attribute, value),
    live_digests: withDigests(value),
    keys: key === undefined ? undefined : [key],
  };
  const reaches = (waiver: Waiver): boolean => coverage(facts, waiver, finding).length > 0;
  // A side of a waived tie is no standard, whatever value it has moved to.
  const holdsTie = ({ values, ...rest }: Waiver): boolean =>
    values !== undefined && Object.hasOwn(values, placeName(where.cluster, where.pool)) && reaches(rest);
  if (waivers.some(holdsTie)) return 'waived tie';
  // A waiver of a whole map, or of `pools`, does not say which part it is for. A reference stays the standard of each.
  const mustNamePart = member.isReference && (key !== undefined || attribute === POOLS);
  const reachesPart = (waiver: Waiver): boolean =>
    reaches(waiver) && !(mustNamePart && coverage(facts, waiver, finding) === 'all');
  return waivers.some(reachesPart) ? 'waiver' : undefined;
}

/** How much of a finding the waivers in force accept. */
export function waivedPart(facts: FleetFacts, finding: Waivable): Covered {
  const inForce = candidates(facts, finding).filter((waiver) => isInForce(facts, waiver));
  const parts = inForce.map((waiver) => coverage(facts, waiver, finding));
  return parts.includes('all') ? 'all' : parts.flat();
}

export function waiversOnCells(facts: FleetFacts): Pick<Judging, 'waiverOn' | 'isSwitchWaived'> {
  return {
    waiverOn: (...asked) => waiverOnCell(facts, ...asked),
    isSwitchWaived(peer, toggle) {
      const live = Boolean(resourceOf(peer.place).values[toggle.path]);
      return waivedPart(facts, { ...locatedAt(peer, toggle), kind: 'divergence', live }) === 'all';
    },
  };
}

export interface WaiverUse {
  /** The waivers that match a finding, in force or not. */
  used: Set<Waiver>;
  /** The open findings that each expired waiver would have covered. */
  expired: Map<Waiver, Finding[]>;
}

/** Several waivers for single keys can cover a map's finding between them. */
function isWhollyCovered({ keys }: Finding, parts: Covered[]): boolean {
  return parts.includes('all') || keys?.every((key) => parts.flat().includes(key)) === true;
}

export function applyWaivers(
  facts: FleetFacts,
  findings: Finding[],
  use: WaiverUse = { used: new Set(), expired: new Map() },
): { open: Finding[]; waived: WaivedFinding[]; use: WaiverUse } {
  const open: Finding[] = [];
  const waived: WaivedFinding[] = [];
  for (const finding of findings) {
    const matches = candidates(facts, finding)
      .map((waiver) => ({ waiver, covered: coverage(facts, waiver, finding) }))
      .filter(({ covered }) => covered.length > 0);
    for (const { waiver } of matches) use.used.add(waiver);
    const inForce = matches.filter(({ waiver }) => isInForce(facts, waiver));
    const parts = inForce.map(({ covered }) => covered);
    if (inForce[0] && isWhollyCovered(finding, parts)) {
      const { reason, owner = null, until = null } = inForce[0].waiver;
      waived.push({ ...finding, waiver: { reason, owner, until } });
      continue;
    }
    open.push(finding);
    for (const { waiver } of finding.severity === 'info' ? [] : matches) {
      if (!isInForce(facts, waiver) && !use.expired.get(waiver)?.push(finding)) use.expired.set(waiver, [finding]);
    }
  }
  return { open, waived, use };
}

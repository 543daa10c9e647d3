// The one value that would end a difference. Where rules allow many values, or contradict each other, there is none.
import { read } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import { renamed } from '../attributes/own-names.ts';
import type { Attribute } from '../attributes/types.ts';
import type { Difference } from '../audit/difference.ts';
import type { RulesOn } from '../audit/rules-on.ts';
import { regionOf } from '../gke/locations.ts';
import { REFERENCE } from '../matrix/types.ts';
import { mapOf, type Place, type Reading, resourceOf, stringsOf, UNKNOWN, type Value } from '../model/fleet.ts';
import { breaksState, type Owner, readRecorded } from '../ownership/drift.ts';
import { holds } from '../parity/operators.ts';
import type { Want } from './settings.ts';

type Maybe = Value | undefined;
type Rule = RulesOn['expectations'][number];

/** Enough peers to tell what they have in common, without a walk over a large group for each finding. */
const PEERS_ASKED = 5;

export function meets(rule: Rule, place: Place, value: Reading): boolean {
  const { attribute, tests, references, beside } = rule;
  if (value === UNKNOWN) return true;
  const standards = references.length > 0 ? references.map((each) => read(each, attribute)) : [undefined];
  return standards.some(
    (reference) =>
      reference !== UNKNOWN &&
      (tests ?? []).every((test) => holds({ attribute, reference, place, beside }, test, value)),
  );
}

/** A peer's value as this place would have it: its own project in an account, its own name in a label. */
function inOwnNames(value: Maybe, from: Place, to: Place): Maybe {
  if (typeof value === 'string') return renamed(value, from, to);
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => inOwnNames(item, from, to) as Value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [renamed(key, from, to), inOwnNames(item, from, to) as Value]),
  );
}

function fromPeers({ place, attribute, peers }: Difference, start: Maybe): Reading {
  if (!peers?.place) return UNKNOWN;
  const theirs = [attribute, ...attribute.children].some(({ holdsNames }) => holdsNames)
    ? inOwnNames(peers.value, peers.place, place)
    : peers.value;
  // An account that Google generated for the peer has no counterpart that can be worked out.
  if (JSON.stringify(theirs)?.includes('<account>')) return UNKNOWN;
  if (attribute.type !== 'map' || !peers.keys) return theirs;
  // Only the keys that differ are changed. Others may be excepted, or be this cluster's own.
  const keys = new Set(peers.keys.flatMap((key) => [key, renamed(key, peers.place as Place, place)]));
  return Object.fromEntries([
    ...Object.entries(mapOf(start)).filter(([key]) => !keys.has(key)),
    ...Object.entries(mapOf(theirs)).filter(([key]) => keys.has(key)),
  ]);
}

function including({ type }: Attribute, value: Maybe, items: Maybe): Maybe {
  if (type === 'map') return { ...mapOf(value), ...mapOf(items) };
  const all = [value, items].flatMap((list) => (Array.isArray(list) ? list : []));
  return [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
}

/** Only `equals` and `includes` say what to set. */
function fromRule({ attribute, tests, references: [reference] }: Rule, start: Reading): Reading {
  let value = start;
  for (const test of tests ?? []) {
    if (test.operator !== 'equals' && test.operator !== 'includes') continue;
    const operand = test.operand === REFERENCE ? (reference ? read(reference, attribute) : UNKNOWN) : test.operand;
    if (operand === UNKNOWN) return UNKNOWN;
    if (test.operator === 'equals') value = operand;
    else if (value !== UNKNOWN) value = including(attribute, value, operand);
  }
  return value;
}

/** Whether a change by hand has made the place like its peers, so that putting it back would make it differ. */
function matchesPeersNow({ place, attribute }: Difference, rules: RulesOn, isSound: (peer: Place) => boolean): boolean {
  const live = read(place, attribute);
  return rules.peerSets.some(({ peerSet, self }) => {
    if (self.isReference || !self.comparison.attributes.has(attribute.path)) return false;
    const others = peerSet.peers.slice(0, PEERS_ASKED).filter((peer) => peer !== self && isSound(peer.place));
    const agrees = (peer: Place): boolean => {
      const theirs = read(peer, attribute);
      return live !== UNKNOWN && theirs !== UNKNOWN && alike(attribute, live, theirs);
    };
    return others.length > 0 && others.every((peer) => agrees(peer.place));
  });
}

export function wantOf(
  difference: Difference,
  rules: RulesOn,
  ownerOf: (place: Place) => Owner | undefined,
): Want | undefined {
  const { place, attribute, peers, matrix } = difference;
  const owned = ownerOf(place);
  const hasDrifted = difference.state || breaksState(place, attribute, owned);
  const isSound = (peer: Place): boolean => !breaksState(peer, attribute, ownerOf(peer));
  if (!peers && !matrix && matchesPeersNow(difference, rules, isSound)) return undefined;

  // The matrix has the last word over peers, and peers over state.
  let value = hasDrifted ? readRecorded(place, attribute, owned) : read(place, attribute);
  if (peers) value = fromPeers(difference, value === UNKNOWN ? undefined : value);
  const onAttribute = rules.expectations.filter((rule) => rule.attribute.path === attribute.path);
  if (matrix)
    for (const rule of onAttribute) if (value === UNKNOWN || !meets(rule, place, value)) value = fromRule(rule, value);
  const wanted = value;
  if (wanted === UNKNOWN || !onAttribute.every((rule) => meets(rule, place, wanted))) return undefined;

  const region = regionOf(place.cluster.location);
  if (attribute.path === 'node_locations' && stringsOf(wanted).some((zone) => regionOf(zone) !== region))
    return undefined;
  const contents = hasDrifted ? owned?.record : peers?.place && resourceOf(peers.place);
  return { attribute, value: wanted, from: wanted ? contents?.values : undefined };
}

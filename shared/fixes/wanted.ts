// The one value that would end a difference. Where rules allow many values, or contradict each other, there is none.
import { read } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import { inOwnNames } from '../attributes/own-names.ts';
import type { Attribute } from '../attributes/types.ts';
import type { Facts } from '../audit/check.ts';
import type { Difference } from '../audit/difference.ts';
import { regionOf } from '../gke/locations.ts';
import { REFERENCE } from '../matrix/types.ts';
import { mapOf, type Place, type Reading, resourceOf, stringsOf, UNKNOWN, type Value } from '../model/fleet.ts';
import { breaksState, type Owner, readRecorded } from '../ownership/drift.ts';
import type { Cell } from '../parity/cells.ts';
import type { AppliedExpectation } from '../parity/expectations.ts';
import { holds } from '../parity/operators.ts';
import { compares } from '../parity/peers.ts';
import type { Want } from './settings.ts';

type Maybe = Value | undefined;
type Rule = AppliedExpectation;

export function meets(rule: Rule, place: Place, value: Reading): boolean {
  const { attribute, tests, references = [], beside } = rule;
  if (value === UNKNOWN) return true;
  const standards = references.length > 0 ? references.map((each) => read(each, attribute)) : [undefined];
  return standards.some(
    (reference) =>
      reference !== UNKNOWN &&
      (tests ?? []).every((test) => holds({ attribute, reference, place, beside }, test, value)),
  );
}

function fromPeers({ place, attribute }: Difference, peers: NonNullable<Difference['peers']>, start: Maybe): Reading {
  const holdsNames = [attribute, ...attribute.children].some((field) => field.holdsNames);
  const values = peers.parts.map((part) => (holdsNames ? inOwnNames(part.value, part.place, place) : part.value));
  // An account that Google generated for the peer, or one of its several zones, has no counterpart that can be worked out.
  if (/<(?:account|zone)>/.test(JSON.stringify(values))) return UNKNOWN;
  if (attribute.type !== 'map') return values[0];
  // Only the keys that differ are changed. Others may be excepted, or be this cluster's own.
  const kept = Object.entries(mapOf(start)).filter(([key]) => !peers.keys?.includes(key));
  return Object.fromEntries([...kept, ...values.flatMap((value) => Object.entries(mapOf(value)))]);
}

function including({ type }: Attribute, value: Maybe, items: Maybe): Maybe {
  if (type === 'map') return { ...mapOf(value), ...mapOf(items) };
  const all = [value, items].flatMap((list) => (Array.isArray(list) ? list : []));
  return [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
}

/** Only `equals` and `includes` say what to set. */
function fromRule({ attribute, tests, references: [reference] = [] }: Rule, start: Reading): Reading {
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
function matchesPeersNow({ table, owners }: Facts, { place, attribute }: Difference): boolean {
  const isSound = ({ peer }: Cell): boolean => !breaksState(peer.place, attribute, owners.get(resourceOf(peer.place)));
  return table.seatsOf(resourceOf(place)).some(({ group, row, peer }) => {
    if (peer.member.isReference || !compares(peer, attribute)) return false;
    return table.columns(group, row, attribute).every((column) => {
      const outcome = table.cellIn(column, peer)?.outcome;
      // Where the standard's first cells have drifted too, the change was made all round.
      return (
        outcome?.is === 'excepted' || (outcome?.is === 'agrees' && outcome.standard.cells.slice(0, 2).some(isSound))
      );
    });
  });
}

/** `rules` are the expectations of the difference's place. */
export function wantOf(facts: Facts, difference: Difference, rules: Rule[], owned?: Owner): Want | undefined {
  const { place, attribute, peers, matrix } = difference;
  const hasDrifted = difference.state || breaksState(place, attribute, owned);
  if (!peers && !matrix && matchesPeersNow(facts, difference)) return undefined;

  // The matrix has the last word over peers, and peers over state.
  let value = hasDrifted ? readRecorded(place, attribute, owned) : read(place, attribute);
  if (peers) {
    const theirs = fromPeers(difference, peers, value === UNKNOWN ? undefined : value);
    // Drift is certain whatever is unread, so peers that may be outvoted are enough if the state says the same.
    const isAsRecorded = hasDrifted && value !== UNKNOWN && theirs !== UNKNOWN && alike(attribute, value, theirs);
    value = peers.isCertain || isAsRecorded ? theirs : UNKNOWN;
  }
  const onAttribute = rules.filter((rule) => rule.attribute.path === attribute.path);
  if (matrix)
    for (const rule of onAttribute) if (value === UNKNOWN || !meets(rule, place, value)) value = fromRule(rule, value);
  const wanted = value;
  if (wanted === UNKNOWN || !onAttribute.every((rule) => meets(rule, place, wanted))) return undefined;

  const region = regionOf(place.cluster.location);
  if (attribute.path === 'node_locations' && stringsOf(wanted).some((zone) => regionOf(zone) !== region))
    return undefined;
  const contents = hasDrifted ? owned?.record : peers?.parts[0] && resourceOf(peers.parts[0].place);
  return { attribute, value: wanted, from: wanted ? contents?.values : undefined };
}

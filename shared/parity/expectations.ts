// Every `expect` of the matrix, paired with each cluster or pool that it applies to.
import { read } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { baseName } from '../gke/generated-names.ts';
import { RECURRING_PARTS } from '../gke/maintenance-windows.ts';
import { baselineRulesFor } from '../matrix/rules.ts';
import { subjectsOf } from '../matrix/subjects.ts';
import { type Expectation, REFERENCE } from '../matrix/types.ts';
import { type Place, resourceOf, type Values } from '../model/fleet.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { managedPlaces } from '../ownership/owners.ts';
import { type Membership, type Origin, originOf } from './members.ts';
import { preferNamesakes } from './namesakes.ts';
import { usesReference } from './operators.ts';
import { retirementOf } from './retiring.ts';

export interface AppliedExpectation extends Expectation {
  place: Place;
  origin: Origin;
  /** What `reference` stands for. Undefined if the reference or its pool is unread or missing, which is reported apart. */
  references?: Place[];
  /** The references have several values, and none of them is that of a majority. */
  isTie?: boolean;
  /** For a part of a maintenance window, all the parts that are expected of this place. */
  beside?: Values;
}

type Standard = Pick<AppliedExpectation, 'references' | 'isTie'>;

/** Where a reference has several pools in the role, a pool is held against the one with its name, if there is one. */
function referencePlaces({ references }: Membership, place: Place, role?: string): Place[] | undefined {
  if (references.length === 0) return undefined;
  if (role === undefined) return references.map((each) => each.place);
  const filled = references.flatMap(({ roles }) => roles.get(role) ?? []);
  const places = filled.flatMap((each) => preferNamesakes(place, each.places, (pool) => pool));
  return places.length === 0 && filled.some(({ rules }) => !rules.optional) ? undefined : places;
}

/** Of several references, one place for each of the values that most of them have. */
function mostUsual(places: Place[], attribute: Attribute): Standard {
  const byValue = [...groupedBy(places, (place) => JSON.stringify(read(place, attribute))).values()];
  const clustersIn = (same: Place[]): number => new Set(same.map(({ cluster }) => cluster)).size;
  const most = Math.max(...byValue.map(clustersIn));
  const references = byValue.flatMap((same) => (clustersIn(same) === most ? same.slice(0, 1) : []));
  return { references, isTie: references.length > 1 && 2 * most <= clustersIn(places) };
}

function ofGroup(membership: Membership): AppliedExpectation[] {
  const standards = new Map<string, Standard>();
  const rolesWithSeveral = new Set<string | undefined>(
    membership.references.flatMap(({ roles }) => [...roles].flatMap(([role, { places }]) => (places[1] ? role : []))),
  );
  const standardFor = ({ attribute, tests }: Expectation, place: Place, role?: string): Standard => {
    if (!tests?.some(usesReference)) return {};
    const key = `${role} ${attribute.path} ${rolesWithSeveral.has(role) ? baseName(place.pool?.name ?? '') : ''}`;
    if (!standards.has(key)) {
      const references = referencePlaces(membership, place, role);
      const isShared = references && membership.references.length > 1;
      standards.set(key, isShared ? mostUsual(references, attribute) : { references });
    }
    return standards.get(key) ?? {};
  };
  return membership.members.flatMap((member) => {
    const applied = (place: Place, expect: Expectation[] = [], role?: string): AppliedExpectation[] =>
      expect.map((each) => ({
        ...each,
        place,
        origin: originOf(membership, member, role),
        ...standardFor(each, place, role),
      }));
    return [
      ...applied(member.place, member.rules.expect),
      ...[...member.roles].flatMap(([role, { rules, places }]) =>
        places.flatMap((place) => applied(place, rules.expect, role)),
      ),
    ];
  });
}

/** A group's or a role's own `expect` on the same attribute, or on the same keys of a map, wins over the baseline's. */
function isOverruled(rule: Expectation, own: Expectation[]): boolean {
  return subjectsOf(rule).every(({ path, entry }) =>
    own.some(
      (each) =>
        each.attribute.path === path ||
        subjectsOf(each).some((subject) => subject.path === path || subject.path === entry?.of.path),
    ),
  );
}

function ofBaseline(facts: FleetFacts, ofGroups: AppliedExpectation[]): AppliedExpectation[] {
  const { baseline } = facts.matrix;
  if (!baseline) return [];
  const { snapshot } = facts.fleet;
  const own = groupedBy(ofGroups, ({ place }) => resourceOf(place));
  return snapshot.clusters.flatMap((cluster) => {
    const rules = baselineRulesFor(baseline, cluster);
    return managedPlaces(cluster, snapshot).flatMap((place) => {
      if (place.pool && retirementOf(facts, cluster, place.pool)) return [];
      const { expect = [], severity } = rules[place.pool ? 'pool' : 'cluster'];
      const ofPlace = own.get(resourceOf(place)) ?? [];
      return expect
        .filter((each) => !isOverruled(each, ofPlace))
        .map((each) => ({ ...each, place, origin: { severity } }));
    });
  });
}

function plainValues(expectations: Expectation[]): Values {
  const values: Values = {};
  for (const { attribute, tests } of expectations)
    for (const test of tests ?? [])
      if (test.operator === 'equals' && test.operand && test.operand !== REFERENCE)
        values[attribute.path] = test.operand;
  return values;
}

/** A window's start, end and rule have a meaning only together. The parts from a rule's own group count first. */
function withWholeWindows(expectations: AppliedExpectation[]): AppliedExpectation[] {
  const isPart = ({ attribute }: Expectation): boolean => RECURRING_PARTS.includes(attribute.path);
  const byCluster = groupedBy(expectations.filter(isPart), ({ place }) => place.cluster);
  return expectations.map((each) => {
    if (!isPart(each)) return each;
    const parts = byCluster.get(each.place.cluster) ?? [];
    const own = parts.filter(({ origin }) => origin.group === each.origin.group);
    return { ...each, beside: plainValues([...parts, ...own]) };
  });
}

export function expectationsOf(facts: FleetFacts, groups: Membership[]): AppliedExpectation[] {
  const ofGroups = groups.flatMap(ofGroup);
  return withWholeWindows([...ofGroups, ...ofBaseline(facts, ofGroups)]);
}

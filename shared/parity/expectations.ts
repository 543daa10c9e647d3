// Every `expect` of the matrix, paired with each cluster or pool that it applies to.
import { attributeAt, read } from '../attributes/catalogue.ts';
import { FROM_DEFAULTS } from '../attributes/traits.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { RECURRING_PARTS } from '../gke/maintenance-windows.ts';
import { baselineRulesFor } from '../matrix/rules.ts';
import { subjectsOf } from '../matrix/subjects.ts';
import { type Expectation, REFERENCE, type Test } from '../matrix/types.ts';
import { type Place, resourceOf, UNKNOWN, type Values } from '../model/fleet.ts';
import { breaksState, undone } from '../ownership/drift.ts';
import type { FleetFacts } from '../ownership/fleet-facts.ts';
import { managedPlaces } from '../ownership/owners.ts';
import { ALONE, type Cell, isOpen, UNKNOWN_VALUE } from './cells.ts';
import { classesOf, leadOf } from './classes.ts';
import type { Origin } from './members.ts';
import { usesReference } from './operators.ts';
import type { Peer, Row } from './peers.ts';
import { retirementOf } from './retiring.ts';
import type { AuditedGroup } from './rows.ts';

export interface AppliedExpectation extends Expectation {
  place: Place;
  origin: Origin;
  /** What `reference` stands for. Undefined if the reference or its pool is unread or missing, which is reported apart. */
  references?: Place[];
  /** None of them is the standard, so a value that passes against only some is not judged. */
  isTie?: boolean;
  /** For a part of a maintenance window, all the parts that are expected of this place. */
  beside?: Values;
}

type Compared = Pick<AppliedExpectation, 'references' | 'isTie'>;

/** A reference that was changed by hand counts as its state has it. */
function withoutDrift({ owners }: FleetFacts, { place }: Peer, attribute: Attribute): Place {
  const owner = owners.get(resourceOf(place));
  return owner && breaksState(place, attribute, owner) ? undone(place, owner) : place;
}

/** The references in the row, by their vote. A pool that has none there is held against all of theirs in its role. */
function referencesIn(facts: FleetFacts, { rows, references }: AuditedGroup, row: Row, attribute: Attribute): Compared {
  const isReference = ({ member }: Peer): boolean => member.isReference;
  const inRow = row.peers.filter(isReference);
  const peers = inRow[0]
    ? inRow
    : rows.flatMap((each) => (each.role === row.role && row.role ? each.peers.filter(isReference) : []));
  const mayLackRole = references.every(
    ({ roles }) => (roles.get(row.role ?? '')?.rules ?? { optional: true }).optional,
  );
  if (peers.length === 0) return { references: references.length > 0 && mayLackRole ? [] : undefined };
  const cells = peers.map((peer): Cell => {
    const place = withoutDrift(facts, peer, attribute);
    const value = read(place, attribute);
    return {
      peer: { ...peer, place },
      value: value === UNKNOWN ? undefined : value,
      outcome: value === UNKNOWN ? UNKNOWN_VALUE : ALONE,
    };
  });
  const classes = classesOf(attribute, cells.filter(isOpen), () => true);
  const isTie = classes.length > 1 && (leadOf(classes) === 0 || !inRow[0]);
  const standing = classes[0] ? classes.slice(0, isTie ? undefined : 1).flatMap((each) => each.cells) : cells;
  const distinct = new Map(standing.toReversed().map(({ value, peer }) => [JSON.stringify(value), peer.place]));
  return { references: [...distinct.values()].reverse(), isTie };
}

function ofGroup(facts: FleetFacts, group: AuditedGroup): AppliedExpectation[] {
  return group.rows.flatMap((row) => {
    const byPath = new Map<string, Compared>();
    const compared = ({ attribute, tests }: Expectation): Compared => {
      if (!tests?.some(usesReference)) return {};
      const found = byPath.get(attribute.path) ?? referencesIn(facts, group, row, attribute);
      byPath.set(attribute.path, found);
      return found;
    };
    return row.peers.flatMap(({ member, place, origin }) => {
      const rules = place.pool ? member.roles.get(row.role ?? '')?.rules : member.rules;
      return (rules?.expect ?? []).map((each) => ({ ...each, place, origin, ...compared(each) }));
    });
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

/** The pools that GKE made with auto-provisioning's defaults. Each keeps those that it was made with. */
function poolsFromDefaults(place: Place): Place[] {
  const { pools, values } = place.cluster;
  return values.enable_autopilot ? [] : pools.filter(({ gkeOwned }) => gkeOwned).map((pool) => ({ ...place, pool }));
}

function isTakenFromDefaults({ attribute }: Expectation): boolean {
  return [...FROM_DEFAULTS.values()].includes(attribute.path);
}

/** A rule on one of those defaults is a rule on these pools too. One that is about the reference, or asks for none, is not. */
function onPoolsFromDefaults(expectation: AppliedExpectation): AppliedExpectation[] {
  const { attribute, tests, place } = expectation;
  const path = FROM_DEFAULTS.get(attribute.path);
  const isAboutDefault = (test: Test): boolean =>
    usesReference(test) || ('operand' in test && test.operand === undefined);
  if (path === undefined || tests?.some(isAboutDefault)) return [];
  return poolsFromDefaults(place).map((each) => ({
    ...expectation,
    attribute: attributeAt('pool', path),
    place: each,
  }));
}

function ofBaseline(facts: FleetFacts, ofGroups: AppliedExpectation[]): AppliedExpectation[] {
  const { baseline } = facts.matrix;
  if (!baseline) return [];
  const { snapshot } = facts.fleet;
  const own = groupedBy(ofGroups, ({ place }) => resourceOf(place));
  return snapshot.clusters.flatMap((cluster) => {
    const rules = baselineRulesFor(baseline, cluster);
    return [...managedPlaces(cluster, snapshot), ...poolsFromDefaults({ cluster, compute: snapshot.compute })].flatMap(
      (place) => {
        if (place.pool && retirementOf(facts, cluster, place.pool)) return [];
        const { expect = [], severity } = rules[place.pool ? 'pool' : 'cluster'];
        const ofPlace = own.get(resourceOf(place)) ?? [];
        return expect
          .filter((each) => !isOverruled(each, ofPlace) && (!place.pool?.gkeOwned || isTakenFromDefaults(each)))
          .map((each) => ({ ...each, place, origin: { severity } }));
      },
    );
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

export function expectationsIn(facts: FleetFacts, groups: AuditedGroup[]): AppliedExpectation[] {
  const ofGroups = groups.flatMap((group) => ofGroup(facts, group));
  const written = withWholeWindows([...ofGroups, ...ofBaseline(facts, ofGroups)]);
  return [...written, ...written.flatMap(onPoolsFromDefaults)];
}

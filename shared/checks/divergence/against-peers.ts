// The rule `same`: each cluster or pool against its peers.
import { isBetweenPeers, read, shortName } from '../../attributes/catalogue.ts';
import { pathsThatVary } from '../../attributes/compare.ts';
import type { Attribute } from '../../attributes/types.ts';
import type { Facts } from '../../audit/check.ts';
import { combined, type Compared, type Difference } from '../../audit/difference.ts';
import { at, fail, pass, type Question, reportedElsewhere, type Result, unknown } from '../../audit/result.ts';
import { baseName } from '../../gke/generated-names.ts';
import { RECURRENCE, RECURRING_START, ruleWithDay, windowOf } from '../../gke/maintenance-windows.ts';
import { matchesPool } from '../../matrix/select.ts';
import type { Finding } from '../../model/finding.ts';
import { type Reading, type Resource, resourceOf, stringsOf, UNKNOWN } from '../../model/fleet.ts';
import { missingPools, unmanagedPlaces } from '../../ownership/owners.ts';
import { ruleName } from '../../parity/members.ts';
import { closestTo } from '../../parity/namesakes.ts';
import { byBaseName, clusterCount, type Comparison, type Peer, type PeerSet } from '../../parity/peer-sets.ts';
import { duringRollout, sideWhereOff } from '../../parity/rollout-values.ts';
import { whyUnknown } from '../../parity/unknowns.ts';
import { withoutBridges } from './bridged.ts';
import { type Choice, mismatchesOfMixedPools } from './mixed-pools.ts';
import { type PeerFacts, standardFor } from './standard.ts';
import { agree, isOneMinorApart, keysBetween, type Vote } from './value-groups.ts';

/**
 * The cluster's set of pools, as it is compared with its peers'. An unfilled role, a missing pool and an unmanaged pool
 * have findings of their own, so they must not make this set differ as well.
 */
function poolsToCompare(facts: Facts, { place: { cluster }, roles: declared }: Peer, names: Reading): string[] {
  const roles = Object.entries(declared);
  const fillsRole = (name: string): boolean =>
    roles.some(([role, { match }]) => matchesPool(match ?? { name: [role] }, { name, values: {} }));
  const unmanaged = unmanagedPlaces(facts, cluster).flatMap(({ pool }) => (pool ? baseName(pool.name) : []));
  const missing = missingPools(facts, cluster).flatMap(({ pool = '' }) => (fillsRole(pool) ? [] : baseName(pool)));
  // Several pools may share a base name, so each unmanaged pool takes away one entry only.
  const live = stringsOf(names).filter((name) => !roles.some(([role]) => role === name));
  for (const base of unmanaged) if (live.includes(base)) live.splice(live.indexOf(base), 1);
  return [...live, ...missing].sort();
}

/** A difference is a finding of the peer that differs or, with no majority, of the whole group. Both get an answer. */
function questions({ label }: PeerSet, peers: Peer[], attribute?: Attribute): Question[] {
  const common = { against: 'peers', attribute: attribute?.path } as const;
  return [
    ...peers.slice(0, 1).map(({ origin }) => ({ ...common, group: origin.group, subject: label ?? null })),
    ...peers.map(({ place }) => ({ ...common, ...at(place) })),
  ];
}

function unknownFor(peerSet: PeerSet, peers: Peer[], attribute?: Attribute): Result<'divergence'>[] {
  return questions(peerSet, peers, attribute).map((question) => unknown(question));
}

/** A window's rule may take its day from the first date. If that date is not compared, the rule must name the day. */
function withDayNamed(vote: Vote): Vote {
  const { place, comparison } = vote.peer;
  if (!vote.value || vote.rollout || comparison.attributes.has(RECURRING_START)) return vote;
  const window = windowOf(place.cluster.values);
  return { ...vote, value: (window && ruleWithDay(window)) ?? vote.value };
}

/** The peers' values, and the peers whose value is unknown. */
function votesOf(facts: Facts, peers: Peer[], attribute: Attribute): { votes: Vote[]; abstaining: Peer[] } {
  const votes: Vote[] = [];
  const abstaining: Peer[] = [];
  for (const peer of peers) {
    const { place, comparison } = peer;
    if (!comparison.attributes.has(attribute.path) || (comparison.all && !isBetweenPeers(attribute, place))) continue;
    // During a rollout the old value counts as the new one, so only a third value stands out.
    const side = sideWhereOff(facts, place, attribute) ?? 'to';
    const moved = duringRollout(facts, place, attribute, side);
    const value = moved ? moved.value : read(place, attribute);
    if (value === UNKNOWN) abstaining.push(peer);
    else
      votes.push({
        peer,
        rollout: side === 'to' ? moved?.rollout : undefined,
        value: attribute.path === 'pools' ? poolsToCompare(facts, peer, value) : value,
      });
  }
  return { votes: attribute.path === RECURRENCE ? votes.map(withDayNamed) : votes, abstaining };
}

/** An unknown value never differs. But if a rule names an attribute whose dataset was not read, or whose value in effect cannot be told, that is a blind spot. */
function abstentions(facts: Facts, peerSet: PeerSet, peers: Peer[], attribute: Attribute): Result<'divergence'>[] {
  const blind = peers
    .filter(({ comparison }) => !comparison.all && (attribute.derived?.needs ?? attribute.inEffect))
    .map(({ place, origin }) =>
      unknown(
        { ...at(place), against: 'peers', attribute: attribute.path },
        {
          source: ruleName(origin, shortName(attribute.path)),
          group: origin.group,
          cause: whyUnknown(facts, place, attribute),
        },
      ),
    );
  return [...unknownFor(peerSet, peers, attribute), ...blind];
}

function differenceOf(attribute: Attribute, vote: Vote, usual: Vote, whose: string): Difference {
  const { place, origin, comparison } = vote.peer;
  const isNote = comparison.all && (attribute.noteBetweenPeers || isOneMinorApart(attribute, vote, usual));
  const value = attribute.path === 'pools' ? usual.peer.place.poolNames : usual.value;
  return {
    place,
    attribute,
    origins: [isNote ? { ...origin, severity: 'info' } : origin],
    peers: {
      value,
      whose: usual.rollout ? `after rollout ${usual.rollout}, ${whose}` : whose,
      place: usual.peer.place,
      keys: keysBetween(attribute, vote, usual),
    },
  };
}

/** `outliers` are the peers that differ, or all of them if there is no standard. */
type Judged = Compared & { outliers: Peer[]; choice?: Choice };

const NOTHING_DIFFERS: Judged = { results: [], differences: [], outliers: [] };

function judge(facts: PeerFacts, peerSet: PeerSet, attribute: Attribute, cast: Vote[]): Judged {
  const judgeAgain = (passed: Vote[]): Judged => {
    const sides = withoutBridges(attribute, passed);
    return sides.length > 0 ? judge(facts, peerSet, attribute, sides) : NOTHING_DIFFERS;
  };
  const [first] = cast;
  if (!first || cast.every((vote) => agree(attribute, vote, first))) return judgeAgain(cast);

  const peers = cast.map(({ peer }) => peer);
  const [standard, votes] = standardFor(facts, peerSet, attribute, cast);
  const [usual] = standard.votes;
  if (!usual) {
    // Either there is no majority, or every value breaks another rule and has a finding for that.
    const tie = standard.tie ? [fail<'divergence'>(standard.tie)] : [];
    const results =
      peerSet.unread > 0
        ? unknownFor(peerSet, peers, attribute)
        : [...tie, ...questions(peerSet, peers, attribute).map(reportedElsewhere)];
    return { results, differences: [], outliers: peers };
  }
  const odd = new Set(votes.filter((vote) => !standard.votes.some((each) => agree(attribute, vote, each))));
  const outliers = [...odd].map(({ peer }) => peer);
  const references = clusterCount(peers.filter(({ isReference }) => isReference));
  const differences = [...odd]
    .filter(({ peer }) => peer.judged && (!peer.isReference || references > 1))
    .map((vote) => {
      const closest = closestTo(vote.peer.place, standard.votes, ({ peer }) => peer.place);
      return differenceOf(attribute, vote, closest ?? usual, standard.whose);
    });
  // An earlier "no majority" of the group now lives on in the outliers' own findings.
  const results = questions(peerSet, outliers, attribute).slice(0, 1).map(reportedElsewhere);
  const passed = votes.filter((vote) => !odd.has(vote));
  const isChoice = standard.votes.length > 1;
  const again = isChoice ? judgeNamesakes(facts, peerSet, attribute, passed) : judgeAgain(passed);
  const failedAgain = new Set(again.outliers);
  const choice = { attribute, standards: standard.votes, votes: passed.filter(({ peer }) => !failedAgain.has(peer)) };
  return {
    ...combined([{ results, differences }, again]),
    outliers: [...outliers, ...again.outliers],
    ...(isChoice && { choice }),
  };
}

/** With several standards, the pools that pass are meant to differ from each other, but not from their namesakes. */
function judgeNamesakes(facts: PeerFacts, peerSet: PeerSet, attribute: Attribute, passed: Vote[]): Judged {
  const namesakes = [...byBaseName(peerSet.peers).values()];
  if (namesakes.length < 2) return NOTHING_DIFFERS;
  const voteOf = new Map(passed.map((vote) => [vote.peer, vote]));
  const judged = namesakes.flatMap((peers) => {
    const votes = peers.flatMap((peer) => voteOf.get(peer) ?? []);
    return clusterCount(votes.map(({ peer }) => peer)) > 1 ? judge(facts, { ...peerSet, peers }, attribute, votes) : [];
  });
  return { ...combined(judged), outliers: judged.flatMap(({ outliers }) => outliers) };
}

/** Nearly every attribute is the very same in all peers, and then needs no vote. */
function isSameInAll({ rolloutsOn }: Facts, peers: Peer[], attribute: Attribute): boolean {
  const first = peers[0] && read(peers[0].place, attribute);
  return (
    first !== UNKNOWN &&
    attribute.path !== 'pools' &&
    attribute.path !== RECURRENCE &&
    peers.every(({ place }) => read(place, attribute) === first && !rolloutsOn.has(resourceOf(place)))
  );
}

function compareVotes(facts: PeerFacts, peerSet: PeerSet, peers: Peer[], attribute: Attribute): Judged {
  const { votes: cast, abstaining } = votesOf(facts, peers, attribute);
  const unread = abstentions(facts, peerSet, abstaining, attribute);
  const isAlone = cast.length === 1 && peers.some(({ place }) => read(place, attribute) === UNKNOWN);
  const references = clusterCount(peers.filter(({ isReference }) => isReference));
  const lacksStandard =
    abstaining.some(({ isReference }) => isReference) &&
    (references === 1 || !cast.some(({ peer }) => peer.isReference));
  const judged =
    isAlone || lacksStandard
      ? { ...NOTHING_DIFFERS, results: unknownFor(peerSet, peers, attribute) }
      : judge(facts, peerSet, attribute, cast);
  return { ...judged, results: [...unread, ...judged.results] };
}

function compareAttribute(facts: PeerFacts, peerSet: PeerSet, peers: Peer[], attribute: Attribute): Judged {
  if (isSameInAll(facts, peers, attribute)) return NOTHING_DIFFERS;
  const off = new Set(peers.filter(({ place }) => sideWhereOff(facts, place, attribute)));
  const judged = compareVotes(
    facts,
    peerSet,
    peers.filter((peer) => !off.has(peer)),
    attribute,
  );
  if (!attribute.derived || clusterCount([...off]) < 2) return judged;
  // While a rollout switches autoscaling, the fixed pools' sizes can still be compared with each other.
  const amongOff = compareVotes(facts, { ...peerSet, peers: [...off] }, [...off], attribute);
  return { ...judged, ...combined([judged, amongOff]), outliers: [...judged.outliers, ...amongOff.outliers] };
}

/** The compared attributes that are not plainly the same in all peers. Switches come before what they govern. */
function attributesThatVary(peers: Peer[]): Attribute[] {
  const [first = {}, ...others] = peers.map(({ place }) => resourceOf(place).values);
  const varying = new Set<string>();
  for (const values of others) for (const path of pathsThatVary(values, first)) varying.add(path);
  if (varying.has(RECURRING_START)) varying.add(RECURRENCE);
  const compared = [...new Set(peers.map(({ comparison }) => comparison.attributes))].reduce(
    (all, more) => new Map([...all, ...more]),
  );
  return [...compared.values()]
    .filter(({ path, derived, inEffect, entry }) => derived ?? inEffect ?? varying.has(entry?.of.path ?? path))
    .sort((a, b) => Number(!a.switchedBy) - Number(!b.switchedBy));
}

function compares({ attributes }: Comparison, { attribute }: Finding): boolean {
  const isKeyOf = ({ type, path }: Attribute): boolean => type === 'map' && attribute?.startsWith(`${path}.`) === true;
  return attributes.has(attribute ?? '') || [...attributes.values()].some(isKeyOf);
}

/** Every compared attribute passes, unless another result says otherwise. */
function passes(peerSet: PeerSet): Result<'divergence'>[] {
  const { peers } = peerSet;
  const [ofGroup, ...ofPeers] = questions(peerSet, peers);
  return [
    pass({ ...ofGroup, only: (earlier) => peers.some(({ comparison }) => compares(comparison, earlier)) }),
    ...peers.map(({ comparison }, index) =>
      pass({ ...ofPeers[index], only: (earlier) => compares(comparison, earlier) }),
    ),
  ];
}

function comparePeerSet(facts: PeerFacts, peerSet: PeerSet): Compared[] {
  const { peers, unread, lacksReference } = peerSet;
  const clusters = clusterCount(peers);
  // Without the reference, or with half of the clusters unread, nobody can say which value is right.
  if (lacksReference || (clusters <= unread && !peers.some(({ isReference }) => isReference)))
    return [{ results: unknownFor(peerSet, peers), differences: [] }];
  if (clusters < 2) return [];

  const compared: Compared[] = [{ results: passes(peerSet), differences: [] }];
  const choices: Choice[] = [];
  const outliersBySwitch = new Map<string, Set<Peer>>();
  for (const attribute of attributesThatVary(peers)) {
    // Autoscaling switched off is one finding, and not one more for each limit that went with it.
    const governedBy = attribute.within ?? attribute.derived?.from.find((path) => outliersBySwitch.has(path));
    const reported = outliersBySwitch.get(governedBy ?? '') ?? new Set();
    const outcome = compareAttribute(
      facts,
      peerSet,
      reported.size === 0 ? peers : peers.filter((peer) => !reported.has(peer)),
      attribute,
    );
    facts.auditSize.add('differences from peers', outcome.differences.length);
    compared.push(outcome);
    if (outcome.choice) choices.push(outcome.choice);
    if (reported.size > 0)
      compared.push({ results: questions(peerSet, [...reported], attribute).map(reportedElsewhere), differences: [] });
    if (attribute.switchedBy) outliersBySwitch.set(attribute.path, new Set(outcome.outliers));
  }
  const differences = mismatchesOfMixedPools(peerSet, choices).map(({ attribute, vote, closest }) => {
    const { cluster, pool } = closest.peer.place;
    return differenceOf(attribute, vote, closest, `its closest peer, ${pool?.name} in ${cluster.name}, has`);
  });
  return [...compared, { results: [], differences }];
}

export function compareWithPeers(facts: Facts, fromMatrix: Difference[]): Compared {
  const breaksMatrix = new Map<Resource, Attribute[]>();
  for (const { place, attribute } of fromMatrix)
    breaksMatrix.set(resourceOf(place), [...(breaksMatrix.get(resourceOf(place)) ?? []), attribute]);
  const peerSets = facts.groups.flatMap((group) => group.peerSets);
  const peerFacts = { ...facts, breaksMatrix };
  return combined(peerSets.flatMap((peerSet) => comparePeerSet(peerFacts, peerSet)));
}

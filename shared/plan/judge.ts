// Audits the fleet before and after a plan, to tell which findings the plan brings about and which it ends.
import { isDeepStrictEqual } from 'node:util';
import { findAttribute, read } from '../attributes/catalogue.ts';
import type { Check } from '../audit/check.ts';
import { worstFirst } from '../audit/findings.ts';
import { type Checked, type Inputs, runChecks, seatOf } from '../audit/run-checks.ts';
import { groupedBy } from '../base/grouped.ts';
import { dig } from '../base/json.ts';
import { questionKey } from '../model/finding-key.ts';
import { type Finding, linkOf } from '../model/finding.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { type Cluster, type Place, rank } from '../model/fleet.ts';
import type { PlacedChange } from '../model/terraform.ts';
import type { PlanFacts } from '../ownership/fleet-facts.ts';
import type { Plans } from '../sources/terraform/plan.ts';
import { bearingOn } from './bearing.ts';
import { forgottenForGood, withoutForgotten } from './forgotten.ts';
import { placed } from './placed.ts';
import { plannedFleet, unplacedIn } from './planned-fleet.ts';
import { withPlannedUsage } from './planned-usage.ts';

export interface JudgedPlan extends Checked {
  /** The findings of today's fleet that the plan ends. */
  resolved: Finding[];
}

/** Whether the plan gives a place another value of the attribute. */
function isMoved(place: Place, path: string | null, live: FleetIndex): boolean {
  const attribute = findAttribute(place.pool ? 'pool' : 'cluster', path ?? '');
  const cluster = live.get(place.cluster.id);
  const pool = cluster?.pools.find(({ name }) => name === place.pool?.name);
  if (!attribute || !cluster || (place.pool && !pool)) return true;
  const names = ({ pools }: Cluster): string[] => pools.map(({ name }) => name).sort();
  return path === 'pools'
    ? !isDeepStrictEqual(names(cluster), names(place.cluster))
    : !isDeepStrictEqual(read({ ...place, cluster, pool }, attribute), read(place, attribute));
}

/**
 * Finds the change that a finding comes from: its pool's, or else its cluster's, or else any in its cluster. Where the plan
 * leaves that value alone, as in a tie or when it changes the reference, it is a peer's.
 */
function changeFinder(
  changes: PlacedChange[],
  after: Checked,
  live: FleetIndex,
): (finding: Finding) => PlacedChange | undefined {
  const byCluster = groupedBy(changes, ({ clusterId }) => clusterId);
  const changeIn = (
    cluster: string | null,
    pool: string | null,
    attribute?: string | null,
  ): PlacedChange | undefined => {
    const inCluster = (cluster && byCluster.get(cluster)) || [];
    return (
      inCluster.find(({ poolBefore, poolAfter }) => attribute === 'pools' && poolBefore !== poolAfter) ??
      inCluster.find(({ poolAfter }) => poolAfter === pool) ??
      inCluster.find(({ poolBefore }) => poolBefore === pool) ??
      inCluster.find(({ level }) => level === 'cluster' || pool === null)
    );
  };
  return (finding) => {
    const { kind, cluster, pool, attribute } = finding;
    const own = changeIn(cluster, pool, attribute);
    if (kind !== 'divergence' && (own || kind !== 'rollout')) return own;
    const peers = (seatOf(after, finding)?.row.peers ?? [])
      .toSorted((a, b) => Number(b.member.isReference) - Number(a.member.isReference))
      .map(({ place }) => place);
    const changeAt = (place: Place): PlacedChange | undefined =>
      changeIn(place.cluster.id, place.pool?.name ?? null, attribute);
    const here = peers.find((place) => place.cluster.id === cluster && (place.pool?.name ?? null) === pool);
    if (own && (!here || isMoved(here, attribute, live))) return own;
    const ahead = Object.keys(finding.ahead_by ?? {}).map((id) => changeIn(id, null));
    const movers = peers.filter((place) => changeAt(place) && isMoved(place, attribute, live));
    return [...ahead, ...movers.map(changeAt), own, ...peers.map(changeAt)].find(Boolean);
  };
}

/** What is wrong in the finding's own place. Of a map or a list, that is each key or item that differs from the peers. */
function wrongParts(finding: Finding): unknown[] {
  const { cluster, live, live_digests, declared, peers, keys } = finding;
  const value = live_digests ?? live;
  if (finding.kind !== 'divergence' || cluster === null) return [[value, declared, peers]];
  if (keys) return keys.map((key) => [key, dig(value, [key])]);
  if (declared !== null || live_digests || !Array.isArray(live) || !Array.isArray(peers)) return [[value]];
  const without = (items: unknown[], others: unknown[]): unknown[] =>
    items.filter((item) => !others.some((other) => isDeepStrictEqual(item, other)));
  const items = [
    ...without(live, peers).map((extra) => ({ extra })),
    ...without(peers, live).map((lacking) => ({ lacking })),
  ];
  // The same items can differ in their order or their number.
  return items.length > 0 ? items : [[value]];
}

function addsWrongPart(finding: Finding, earlier: Finding): boolean {
  const known = new Set(wrongParts(earlier).map((part) => JSON.stringify(part)));
  return wrongParts(finding).some((part) => !known.has(JSON.stringify(part)));
}

/**
 * The findings that the fleet has already. Each earlier finding stands for one, so a replacement carries an old
 * mistake over, and a new pool beside an old one with the same mistake is a new mistake.
 */
function carriedOver(checks: readonly Check[], findings: Finding[], before: Finding[]): Set<Finding> {
  const earlier = groupedBy(before, questionKey);
  const byKind = new Map(checks.map((check) => [check.kind, check]));
  const takesOne = (finding: Finding, fits: (each: Finding) => boolean): boolean => {
    const isNew = byKind.get(finding.kind)?.isNewSince ?? addsWrongPart;
    const same = earlier.get(questionKey(finding)) ?? [];
    const at = same.findIndex(
      (each) => fits(each) && rank(each.severity) >= rank(finding.severity) && !isNew(finding, each),
    );
    return at >= 0 && same.splice(at, 1).length > 0;
  };
  const inSamePool = new Set(findings.filter((finding) => takesOne(finding, ({ pool }) => pool === finding.pool)));
  return new Set(findings.filter((finding) => inSamePool.has(finding) || takesOne(finding, () => true)));
}

function asEarlier(finding: Finding): Finding {
  return {
    ...finding,
    severity: 'info',
    introduced: false,
    advice: `This plan does not cause it, so it does not fail the plan. In an audit it is ${finding.severity}.`,
  };
}

/** The fix would repeat a peer's change here, and that change may be the mistake. */
function leftBehind(
  finding: Finding,
  after: Checked,
  change?: PlacedChange,
): { advice: string; fix: undefined } | undefined {
  const id = change?.clusterId;
  if (finding.kind !== 'divergence' || !id || !finding.cluster || id === finding.cluster) return undefined;
  const peer = seatOf(after, finding)?.row.peers.find(({ place }) => place.cluster.id === id);
  const advice = `This plan changes ${peer?.member.isReference ? 'the reference' : 'its peer'} ${id}, and leaves this cluster behind. Undo that or, if it is meant, make the same change here, or give this cluster an override with \`except\`.`;
  return { advice, fix: undefined };
}

/** A finding is resolved if it is fixed or gone, or has become a mere note. */
function resolvedBy(after: Checked, before: Checked): Finding[] {
  const staying = groupedBy([...after.findings, ...after.waived], questionKey);
  return before.findings.filter((earlier) => {
    const same = staying.get(questionKey(earlier));
    if (same) return earlier.severity !== 'info' && same.every(({ severity }) => severity === 'info');
    return ['fixed', 'deleted'].includes(after.resolution(earlier));
  });
}

/** A report that is narrowed to a group must still show the members that the plan destroys. */
function withDestroyedMembers(after: Checked, before: Checked): Checked['groups'] {
  const staying = new Set(after.snapshot.clusters.map(({ id }) => id));
  const members = new Map(
    before.groups.map(({ name, members: all }) => [name, all.map(({ place }) => place.cluster.id)]),
  );
  return after.groups.map((group) => {
    const destroyed = members.get(group.name)?.filter((id) => !staying.has(id)) ?? [];
    return { ...group, absent: [...new Set([...group.absent, ...destroyed])] };
  });
}

/** Findings that the fleet has already become notes, so that only what the plan introduces can fail it. */
export function judgePlan(checks: readonly Check[], inputs: Inputs, plans: Plans, followsStates: boolean): JudgedPlan {
  const live = new FleetIndex(inputs.snapshot);
  const changes = placed(plans.changes, live);
  const before = runChecks(checks, {
    ...inputs,
    plan: { changes: [], kept: [], forgotten: [], live, liveGroups: new Map() },
  });
  const liveGroups = groupedBy(
    before.groups.flatMap((group) =>
      group.members.map(({ place, rules }) => ({ id: place.cluster.id, name: group.name, severity: rules.severity })),
    ),
    ({ id }) => id,
  );
  const forgotten = forgottenForGood(plans, live);
  const plan: PlanFacts = { changes, kept: plans.kept, forgotten, live, liveGroups };
  const after = runChecks(checks, {
    ...inputs,
    states: withoutForgotten(inputs.states, forgotten, live),
    snapshot: withPlannedUsage(live.snapshot, plannedFleet(live, changes)),
    plan,
    earlier: (clusters) => [
      { clusters: new Map(clusters.flatMap(({ id }) => live.get(id) ?? []).map((each) => [each.id, each])) },
    ],
  });

  const old = carriedOver(checks, after.findings, before.findings);
  const changeBehind = changeFinder(changes, after, live);
  const planFiles = new Set<unknown>([...changes, ...plans.kept, ...forgotten].map(({ source }) => source));
  const findings = after.findings.map((finding): Finding => {
    if (old.has(finding)) return asEarlier(finding);
    const isPlaced = finding.kind !== 'divergence' && planFiles.has(finding.terraform?.source);
    const change = isPlaced ? undefined : changeBehind(finding);
    const message = after.bases.get(finding.id)?.ifIntroduced ?? finding.message;
    const terraform = change ? linkOf(change) : finding.terraform;
    return { ...finding, message, introduced: true, terraform, ...leftBehind(finding, after, change) };
  });

  const changed = new Set([
    ...changes.flatMap(({ clusterId }) => clusterId ?? []),
    ...forgotten.map(({ cluster }) => live.idOf(cluster)),
  ]);
  const hasBearing = bearingOn(changed, [...before.groups, ...after.groups], inputs.matrix, followsStates);
  const spots = groupedBy(after.blindSpots, hasBearing);
  return {
    ...after,
    groups: withDestroyedMembers(after, before),
    findings: findings.sort(worstFirst),
    resolved: resolvedBy(after, before),
    blindSpots: [...plans.blindSpots, ...unplacedIn(after.snapshot, changes), ...(spots.get(true) ?? [])],
    skipped: [...after.skipped, ...(spots.get(false) ?? [])],
  };
}

// A pool that cannot reach its maximum, because a quota or its pod range runs out first.
import { headroomAt, mostNodes } from '../../attributes/pool-capacity.ts';
import type { Facts, FleetCheck } from '../../audit/check.ts';
import { settingFor } from '../../audit/optional-checks.ts';
import { at, fail, type Obstacle, pass, reportedElsewhere, type Result, unknown } from '../../audit/result.ts';
import { counted, listed } from '../../base/text.ts';
import { adviceOn, firstGap, type Limit, POD_RANGE, UNMEASURED } from '../../gke/headroom.ts';
import { podRangeOf } from '../../gke/pod-ranges.ts';
import { takenByOtherClusters } from '../../gke/usage.ts';
import { asksFor, attributesIn } from '../../matrix/needs.ts';
import type { Matrix } from '../../matrix/schema.ts';
import type { Finding } from '../../model/finding.ts';
import type { Cluster, Compute, Place } from '../../model/fleet.ts';
import { causeOfGap, HEADROOM_DATASETS, headroomGap } from '../../parity/headroom-gaps.ts';
import { retirementOf } from '../../parity/retiring.ts';
import { checkTogether, type Measured } from './together.ts';

declare module '../../model/finding.ts' {
  interface FieldsByKind {
    headroom: {
      /** The most nodes that it can have. This is not `live`, since it moves with usage and that is no news. */
      reachable?: number;
    };
  }
}

function shortfall(facts: Facts, { place, headroom }: Measured, tightest: Limit): Result<'headroom'> {
  const { maximum, most, binding } = headroom;
  const next = binding.filter((limit) => limit !== tightest && limit.most < maximum);
  const afterThat = listed(next.map((limit) => `${limit.name} stops it at ${limit.most}`));
  const reach = `${facts.plan ? 'could' : 'can'} reach ${tightest.least < most ? 'at most ' : ''}${most}`;
  return fail({
    ...at(place),
    subject: tightest.name,
    declared: maximum,
    reachable: most,
    message: `It ${reach} of its ${counted(maximum, 'node')}. ${tightest.sum}.${afterThat && ` After that, ${afterThat}.`}`,
    advice: adviceOn(place, tightest),
  });
}

/** Data that could be supplied is a blind spot. What Google does not publish is only listed as not checked. */
function obstacleAt({ fleet }: Facts, place: Place, gap = headroomGap(place)): Obstacle {
  const cause = causeOfGap(fleet, place, gap);
  // A fixed pool does not grow and nearly always has its nodes, so it does not make an audit incomplete.
  if (gap === UNMEASURED)
    return { source: `headroom of fixed pools in project ${place.cluster.project}`, cause, isSkipped: true };
  return gap.lacks
    ? { source: `headroom in project ${place.cluster.project}`, cause }
    : { source: `headroom of ${place.cluster.id}, pool ${place.pool?.name}`, cause, isSkipped: true };
}

function checkPool(facts: Facts, measured: Measured, isAskedFor: boolean): Result<'headroom'>[] {
  const { place, headroom } = measured;
  const { maximum, binding } = headroom;
  const [tightest] = binding;
  const where = at(place);
  if (!tightest) return [pass(where)];
  // An earlier finding about another limit is settled if that limit is now known to be wide enough.
  const isSettled = ({ subject }: Finding): boolean =>
    headroom.limits.some(({ name, least }) => name === subject && least >= maximum);
  const isShort = ({ subject }: Finding): boolean =>
    binding.some(({ name, most }) => name === subject && most < maximum);
  const results: Result<'headroom'>[] = [pass({ ...where, only: isSettled })];
  if (tightest.most < maximum)
    results.push(shortfall(facts, measured, tightest), reportedElsewhere({ ...where, only: isShort }));
  const inDoubt = binding.filter(({ most }) => most >= maximum);
  if (inDoubt.length === 0 || !isAskedFor) return results;

  const gap = firstGap(inDoubt) ?? headroomGap(place);
  // A limit that can never be known must not keep an earlier finding open.
  const isInDoubt = (earlier: Finding): boolean => gap.lacks !== undefined && !isSettled(earlier) && !isShort(earlier);
  return [...results, unknown({ ...where, only: isInDoubt }, obstacleAt(facts, place, gap))];
}

/**
 * Whether all pools at their maximum would fit in the smallest range, and no other cluster shares it. Most clusters
 * need no more arithmetic than this.
 */
function hasAmpleRanges(cluster: Cluster, compute: Compute): boolean {
  let needed = 0;
  let free = Infinity;
  for (const pool of cluster.pools) {
    const [range, nodes] = [podRangeOf(cluster, pool), mostNodes({ cluster, pool, compute })];
    if (!range || nodes === undefined || takenByOtherClusters({ cluster, compute }, pool, range)) return false;
    needed += nodes * range.perNode;
    free = Math.min(free, range.addresses * (1 - (pool.podRangeUsage ?? 0)));
  }
  return needed <= free;
}

function run(facts: Facts): Result<'headroom'>[] {
  const { clusters, compute } = facts.fleet.snapshot;
  const settingAt = settingFor(facts, 'headroom');
  const results: Result<'headroom'>[] = [];
  const measured: Measured[] = [];
  for (const cluster of clusters) {
    const setting = settingAt({ cluster: cluster.id });
    if (setting === undefined && !compute.quotas && hasAmpleRanges(cluster, compute)) {
      results.push(pass({ cluster: cluster.id, subject: POD_RANGE }));
      continue;
    }
    for (const pool of setting === 'off' ? [] : cluster.pools) {
      if (pool.gkeOwned || retirementOf(facts, cluster, pool)) continue;
      const place = { cluster, pool, compute };
      const headroom = headroomAt(place);
      if (headroom) {
        measured.push({ place, headroom });
        results.push(...checkPool(facts, { place, headroom }, setting !== undefined));
      } else results.push(unknown(at(place), setting && obstacleAt(facts, place)));
    }
  }
  return [...results, ...checkTogether(measured)];
}

function needsQuotas(matrix: Matrix): boolean {
  return asksFor(matrix, 'headroom') || attributesIn(matrix).some(({ derived }) => derived?.needs === 'quotas');
}

function heading({ pool, subject }: Finding): string {
  if (pool === null) return 'pools cannot all grow at once';
  return `${subject === POD_RANGE ? 'the pod range' : subject} limits growth`;
}

/** A plan makes a shortfall worse if the pool then reaches fewer nodes, or is to have more. */
function isNewSince({ reachable = 0, declared }: Finding, earlier: Finding): boolean {
  return reachable < (earlier.reachable ?? 0) || Number(declared) > Number(earlier.declared);
}

export const headroom: FleetCheck<'headroom'> = {
  kind: 'headroom',
  heading,
  severity: 'info',
  optional: true,
  datasets: (matrix) => (needsQuotas(matrix) ? HEADROOM_DATASETS : []),
  isNewSince,
  run,
};

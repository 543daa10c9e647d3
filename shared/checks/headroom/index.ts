// A pool that cannot reach its maximum, because a quota, a range of addresses or its cluster's limit runs out first.
import { headroomAt } from '../../attributes/pool-capacity.ts';
import type { Facts, FleetCheck } from '../../audit/check.ts';
import { settingFor } from '../../audit/optional-checks.ts';
import { at, fail, type Obstacle, pass, reportedElsewhere, type Result, unknown } from '../../audit/result.ts';
import { counted, listed } from '../../base/text.ts';
import { firstGap, isOptional, type Limit, UNMEASURED } from '../../gke/headroom.ts';
import { NODE_SUBNET } from '../../gke/limits.ts';
import { asksFor, attributesIn } from '../../matrix/needs.ts';
import type { Matrix } from '../../matrix/schema.ts';
import type { Finding } from '../../model/finding.ts';
import type { Place } from '../../model/fleet.ts';
import { causeOfGap, HEADROOM_DATASETS, headroomGap } from '../../parity/headroom-gaps.ts';
import { retirementOf } from '../../parity/retiring.ts';
import { checkFirstPool, checkManaged } from './managed.ts';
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
    message: `It ${reach} of its ${counted(maximum, 'node')}. ${tightest.sum()}.${afterThat && ` After that, ${afterThat}.`}`,
    advice: tightest.kind.advice(place, tightest.name),
  });
}

/** Data that could be supplied is a blind spot. What Google does not publish is only listed as not checked. */
function obstacleAt({ fleet }: Facts, place: Place, gap = headroomGap(place)): Obstacle | undefined {
  const cause = causeOfGap(fleet, place, gap);
  // A fixed pool does not grow and nearly always has its nodes, so it does not make an audit incomplete.
  if (gap === UNMEASURED)
    return { source: `headroom of fixed pools in project ${place.cluster.project}`, cause, isSkipped: true };
  // The report already lists a read that failed.
  if (isOptional(gap) && fleet.failedRead(gap.lacks ?? '') && !gap.isLeftOut) return undefined;
  if (isOptional(gap)) return { source: `${gap.lacks} for headroom`, cause, isSkipped: true };
  return gap.lacks
    ? { source: `headroom in project ${place.cluster.project}`, cause }
    : { source: `headroom of ${place.cluster.id}, pool ${place.pool?.name}`, cause, isSkipped: true };
}

function checkPool(facts: Facts, measured: Measured, isAskedFor: boolean, hasRule: boolean): Result<'headroom'>[] {
  const { place, headroom } = measured;
  const { maximum, binding } = headroom;
  const [tightest] = binding;
  const where = at(place);
  // A limit that was left out may be the one that an earlier finding was about.
  const isLeftOut = ({ subject }: Finding): boolean =>
    headroom.leftOut.some(({ lacks }) =>
      lacks === 'subnets' ? subject === NODE_SUBNET : subject?.endsWith('_ALL_REGIONS'),
    );
  const results: Result<'headroom'>[] = (isAskedFor || hasRule ? headroom.leftOut : []).map((gap) =>
    unknown({ ...where, only: isLeftOut }, obstacleAt(facts, place, gap)),
  );
  if (!tightest) return [...results, pass({ ...where, only: (earlier) => !isLeftOut(earlier) })];
  // An earlier finding about another limit is settled if that limit is now known to be wide enough.
  const isSettled = ({ subject }: Finding): boolean =>
    headroom.limits.some(({ name, least }) => name === subject && least >= maximum);
  const isShort = ({ subject }: Finding): boolean =>
    binding.some(({ name, most }) => name === subject && most < maximum);
  results.push(pass({ ...where, only: isSettled }));
  if (tightest.most < maximum)
    results.push(shortfall(facts, measured, tightest), reportedElsewhere({ ...where, only: isShort }));
  const inDoubt = binding.filter(({ most }) => most >= maximum);
  if (inDoubt.length === 0 || !isAskedFor) return results;

  const gap = firstGap(inDoubt) ?? headroomGap(place);
  // A limit that can never be known must not keep an earlier finding open.
  const isInDoubt = (earlier: Finding): boolean => gap.lacks !== undefined && !isSettled(earlier) && !isShort(earlier);
  return [...results, unknown({ ...where, only: isInDoubt }, obstacleAt(facts, place, gap))];
}

function run(facts: Facts): Result<'headroom'>[] {
  const { clusters, compute } = facts.fleet.snapshot;
  const settingAt = settingFor(facts, 'headroom');
  const results: Result<'headroom'>[] = [];
  const measured: Measured[] = [];
  const hasRule = hasRuleOnReach(facts.matrix);
  for (const cluster of clusters) {
    const setting = settingAt({ cluster: cluster.id });
    if (setting === 'off') continue;
    results.push(...checkManaged(facts, cluster, compute, setting !== undefined), ...checkFirstPool(facts, cluster));
    for (const pool of cluster.pools) {
      if (pool.gkeOwned || retirementOf(facts, cluster, pool)) continue;
      const place = { cluster, pool, compute };
      const headroom = headroomAt(place);
      if (headroom) {
        measured.push({ place, headroom });
        results.push(...checkPool(facts, { place, headroom }, setting !== undefined, hasRule));
      } else results.push(unknown(at(place), setting && obstacleAt(facts, place)));
    }
  }
  return [...results, ...checkTogether(measured)];
}

function hasRuleOnReach(matrix: Matrix): boolean {
  return attributesIn(matrix).some(({ derived }) => derived?.needs === 'quotas');
}

function heading({ reachable, subject }: Finding): string {
  if (reachable === undefined) return 'pools cannot all grow at once';
  return `${/^[a-z]/.test(subject ?? '') ? `the ${subject}` : subject} limits growth`;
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
  datasets: (matrix) => (asksFor(matrix, 'headroom') || hasRuleOnReach(matrix) ? HEADROOM_DATASETS : []),
  isNewSince,
  run,
};

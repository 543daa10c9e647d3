// Could one cluster carry what another runs now, and what that one could grow to?
import { headroomAt } from '../attributes/pool-capacity.ts';
import { machineOf } from '../attributes/pool-derived.ts';
import { groupedBy } from '../base/grouped.ts';
import { rawText } from '../base/json.ts';
import { formatBytes, MIB, rounded } from '../base/quantities.ts';
import { counted, listed } from '../base/text.ts';
import { misfits } from '../checks/fit.ts';
import { faultOf } from '../checks/health.ts';
import type { Gap, PoolPlace } from '../gke/draw.ts';
import { firstGap, type Headroom, NO_SIZES } from '../gke/headroom.ts';
import { gpusOf } from '../gke/machines.ts';
import { type Bounds, nodesNow } from '../gke/usage.ts';
import type { RoleRules } from '../matrix/schema.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import { type Place, stringsOf } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import type { Member } from '../parity/members.ts';
import { unlikeSettings, WITHOUT_GUARANTEE } from './unlike-nodes.ts';

export interface Answer {
  verdict: 'yes' | 'no' | 'cannot tell';
  /** For a no, the tightest limit. Otherwise what is missing, or nothing. */
  reason?: string;
}

export interface Takeover {
  /** The cluster that would take over. */
  cluster: string;
  question: string;
  /** For what the other runs now, and for what it could grow to. */
  now: Answer;
  grown: Answer;
  /** The sum behind the answers, one sentence for each row of pools. */
  sums?: string[];
}

interface Sized {
  place: PoolPlace;
  now: Bounds;
  reach?: Headroom & { maximum: number };
  /** One node's vCPUs, MiB and GPUs. Undefined if its machine type was not read. */
  node?: number[];
}

interface Row {
  name: string;
  from: Sized[];
  to: Sized[];
  rules?: RoleRules;
}

type Load = (pool: Sized) => Bounds;

/** `share` is how much of the load could be carried, so the least is the tightest. */
type Objection = Answer & { share: number };

const no = (reason: string, share = 0): Objection => ({ verdict: 'no', reason, share });
const unsure = (reason: string): Objection => ({ verdict: 'cannot tell', reason, share: Infinity });
const total = (amounts: number[]): number => amounts.reduce((sum, amount) => sum + amount, 0);
const typeOf = ({ place }: Sized): string => rawText(place.pool.values['node_config.machine_type']);

const runsNow: Load = ({ now }) => now;
const reachOf: Load = ({ reach }) => reach ?? { least: 0, most: Infinity };

/** A pool keeps its nodes when its maximum or its quota is lowered. */
const orToday =
  (load: Load): Load =>
  (pool) => ({ least: Math.max(load(pool).least, pool.now.least), most: Math.max(load(pool).most, pool.now.least) });
const couldReach = orToday(({ reach }) => ({ least: reach?.most ?? 0, most: reach?.most ?? Infinity }));

function sized(place: Place): Sized {
  const { pool } = place as PoolPlace;
  const machine = machineOf(place);
  const gpus = total(gpusOf(pool.values, machine).map(({ count }) => count));
  const node = machine && [machine.vcpus, machine.memoryMib, gpus];
  return { place: place as PoolPlace, now: nodesNow(pool), reach: headroomAt(place), node };
}

/** Roles first, then pools of one base name. What is left on each side is one row. */
function rowsOf(from: Member, to: Member, size: (place: Place) => Sized): Row[] {
  const rowOf = (name: string, left: Place[] = [], right: Place[] = [], rules?: RoleRules): Row[] => {
    const [own, others] = [left, right].map((side) => side.filter(({ pool }) => !pool?.gkeOwned).map(size));
    return own?.length ? [{ name, from: own, to: others ?? [], rules }] : [];
  };
  const [left, right] = [from, to].map(({ others }) => groupedBy(others, ({ pool }) => baseName(pool?.name ?? ''))) as [
    Map<string, Place[]>,
    Map<string, Place[]>,
  ];
  const only = (side: typeof left, other: typeof left): [string, Place[]][] =>
    [...side].filter(([name]) => !other.has(name));
  const [leftOver, spare] = [only(left, right), only(right, left)];
  return [
    ...[...from.roles].flatMap(([role, { places }]) =>
      rowOf(role, places, to.roles.get(role)?.places, to.roles.get(role)?.rules),
    ),
    ...[...left].flatMap(([name, places]) => (right.has(name) ? rowOf(name, places, right.get(name)) : [])),
    ...rowOf(
      listed(leftOver.map(([name]) => name)),
      leftOver.flatMap(([, places]) => places),
      spare.flatMap(([, places]) => places),
    ),
  ];
}

/** Fills the pools in turn. Gives the nodes that each then has, and the share of the load that they carry. */
function filled(
  { from, to }: Row,
  load: (pool: Sized) => number,
  end: keyof Bounds,
): { nodes: number[]; share: number } {
  // Machines of one type can be counted without knowing their size.
  const nodeOf = ({ node }: Sized): number[] => node ?? [1, 0, 0];
  const asked = [0, 1, 2].map((at) => total(from.map((pool) => load(pool) * (nodeOf(pool)[at] ?? 0) || 0)));
  let left = asked;
  const nodes = to.map((pool) => {
    const needed = Math.max(0, ...nodeOf(pool).map((amount, at) => (amount ? Math.ceil((left[at] ?? 0) / amount) : 0)));
    const taken = Math.min(needed, pool.reach?.[end] ?? (end === 'most' ? Infinity : 0));
    left = left.map((amount, at) => amount - (taken * (nodeOf(pool)[at] ?? 0) || 0));
    return taken;
  });
  return { nodes, share: Math.min(1, ...asked.map((amount, at) => (amount ? 1 - (left[at] ?? 0) / amount || 0 : 1))) };
}

function amountText(pools: Sized[], load: Load): string {
  const [least, most] = [total(pools.map((pool) => load(pool).least)), total(pools.map((pool) => load(pool).most))];
  if (most === Infinity) return 'an unknown number of nodes';
  const [cpus, mib = 0, gpus] = [0, 1, 2].map((at) =>
    total(pools.map((pool) => load(pool).most * (pool.node?.[at] ?? Number.NaN))),
  );
  const parts = cpus
    ? ` (${cpus} vCPUs, ${formatBytes(mib * MIB)} of memory${gpus ? `, ${counted(gpus, 'GPU')}` : ''})`
    : '';
  return `${least < most ? 'at most ' : ''}${counted(most, 'node')}${parts}`;
}

function fitObjections({ name, from, to, rules }: Row): Objection[] {
  const workloads = Object.entries(rules?.fits ?? {}).flatMap(([title, workload]) =>
    workload ? [{ title, workload }] : [],
  );
  // `fits` says what a node must offer, and not whether Google will supply it.
  const [only, lack] =
    workloads.length > 0
      ? [WITHOUT_GUARANTEE, 'such nodes may not be there when they are needed']
      : [undefined, 'the matrix has no `fits` to say what must run on them'];
  // Each pool is held against the one that is most like it.
  const unlike = from.flatMap(
    (own) => to.map(({ place }) => unlikeSettings(own.place, place, only)).sort((a, b) => a.length - b.length)[0] ?? [],
  );
  const doubts =
    unlike.length > 0 ? [`The ${name} nodes differ in ${listed([...new Set(unlike)], 8)}, and ${lack}.`] : [];
  const misfitting = workloads.flatMap(({ title, workload }) => {
    const found = to.map(({ place }) => misfits(place, workload, rules?.overhead)[0]);
    if (found.includes(undefined)) return [];
    return found.every((misfit) => typeof misfit === 'string')
      ? no(`${title} does not fit on any ${name} node: ${found[0]}.`)
      : unsure(`Whether ${title} fits on a ${name} node cannot be told.`);
  });
  return [...doubts.map(unsure), ...misfitting];
}

/** Pools that share a quota or a range must all grow at once. */
function jointObjections(claims: { pool: Sized; nodes: number }[], isCertain: boolean): Objection[] {
  const draws = claims.flatMap(({ pool, nodes }) => {
    const growth = nodes - pool.now[isCertain ? 'most' : 'least'];
    return growth > 0
      ? (pool.reach?.limits ?? []).flatMap(({ shared }) => (shared ? [{ ...shared, growth, pool }] : []))
      : [];
  });
  return [...groupedBy(draws, ({ id }) => id).values()].flatMap(([first, ...others]) => {
    if (!first || others.length === 0) return [];
    const needed = rounded(total([first, ...others].map(({ growth, perNode }) => growth * perNode)), 2);
    const free = rounded(first.free[isCertain ? 'most' : 'least'], 2);
    if (needed <= free) return [];
    const names = listed([first, ...others].map(({ pool }) => pool.place.pool.name));
    return isCertain
      ? no(`${first.title} has ${free} free, and ${names} would together need ${needed} more.`, free / needed)
      : unsure(`${first.title} may not have the ${needed} more that ${names} would together need.`);
  });
}

export interface Asking {
  fleet: FleetIndex;
  now: number;
  /** Short names by cluster id. */
  names: Record<string, string>;
  /** Set where the matrix does not decide what is read. */
  readsAll?: boolean;
}

function gapText({ fleet, readsAll }: Asking, { cluster }: Place, { reason, lacks }: Gap): string {
  const failed = lacks && fleet.failedRead(lacks, lacks === 'subnets' ? undefined : cluster.project);
  const isOnRequest = lacks?.endsWith('quotas') || lacks === 'subnets';
  const how = readsAll
    ? 'Add that to the files in --live.'
    : 'An audit reads that once `checks.headroom` is set, and --live takes it as a file.';
  return failed || isOnRequest ? `${reason} ${failed ? failed.reason : how}` : reason;
}

function healthObjections(asking: Asking, place: Place, name: string): Objection[] {
  const fault = faultOf(place, asking.fleet, asking.now);
  if (fault) return [no(`${name}: ${fault}`)];
  const { status } = (place.pool ?? place.cluster).health ?? {};
  if (status === 'STOPPING' || status === 'PROVISIONING') return [no(`${name} is ${status}.`)];
  const down = stringsOf(place.pool?.values.node_locations).find((zone) => place.compute.zones[zone]?.up === false);
  if (down) return [unsure(`${name} has nodes in ${down}, which is down.`)];
  if (place.pool?.creating) return [unsure(`${name} is still waiting for nodes.`)];
  if (!status) return [unsure(`The status of ${name} was not read.`)];
  return status === 'RUNNING' ? [] : [unsure(`${name} is ${status}, which does not say whether it works.`)];
}

function rowObjections(asking: Asking, row: Row, load: Load, [a, b]: string[]): Objection[] {
  const { name, from, to } = row;
  const isLoaded = (end: keyof Bounds): boolean => from.some((pool) => load(pool)[end] > 0);
  if (!isLoaded('most')) return [];
  const unread = [...from, ...to].find(({ node }) => !node);
  if (to.length > 0 && unread && [...from, ...to].some((pool) => typeOf(pool) !== typeOf(unread)))
    return [unsure(`The size of ${typeOf(unread)} was not read.`)];
  const found = [
    ...to.flatMap(({ place }) => healthObjections(asking, place, `Pool ${place.pool.name} of ${b}`)),
    ...(to.length > 0 ? fitObjections(row) : [no(`${b} has no pool for ${name}.`)]),
  ];
  // Nothing is certain to stand against a load that may be none.
  const doubt = `${a} may run no nodes for ${name}, as its size was not read. If it runs any:`;
  const objections = isLoaded('least') ? found : found.map(({ reason }) => unsure(`${doubt} ${reason}`));
  if (to.length === 0) return objections;
  const best = filled(row, (pool) => load(pool).least, 'most');
  const worst = filled(row, (pool) => load(pool).most, 'least');
  if (best.share < 1) {
    const limits = to.map(({ reach, place }) => {
      const [tightest] = reach?.binding ?? [];
      return reach && tightest && reach.most < reach.maximum
        ? `${tightest.sum()}.`
        : `That is all that the settings of ${place.pool.name} allow.`;
    });
    const lack = `For ${name}, ${a} needs ${amountText(from, load)}, and ${b} can reach ${amountText(to, reachOf)}.`;
    return [...objections, no([lack, ...new Set(limits)].join(' '), best.share)];
  }
  const gaps = to.flatMap(({ place, reach, now }, at) => {
    const inDoubt =
      worst.share < 1 ? firstGap(reach?.binding.filter(({ least, most }) => least < most) ?? []) : undefined;
    const gap = inDoubt ?? ((worst.nodes[at] ?? 0) > now.least ? reach?.leftOut[0] : undefined);
    return gap ? [gapText(asking, place, gap)] : [];
  });
  const isOwnLoadKnown = from.every((pool) => load(pool).least === load(pool).most);
  if (worst.share < 1 && (gaps.length === 0 || !isOwnLoadKnown))
    gaps.unshift(gapText(asking, (from[0] as Sized).place, NO_SIZES));
  return [...objections, ...gaps.map(unsure)];
}

function answerOf(asking: Asking, [from, to]: Member[], rows: Row[], load: Load, names: string[]): Answer {
  const claims = (own: keyof Bounds, end: keyof Bounds): { pool: Sized; nodes: number }[] =>
    rows.flatMap((row) =>
      filled(row, (pool) => load(pool)[own], end).nodes.map((nodes, at) => ({ pool: row.to[at] as Sized, nodes })),
    );
  const [mayMakePools, makesPools] = [from, to].map((member) => {
    const values = member?.place.cluster.values;
    return values?.cluster_autoscaling || values?.enable_autopilot;
  });
  const { pools = [], values = {} } = from?.place.cluster ?? {};
  const hasManaged =
    pools.some(({ gkeOwned }) => gkeOwned) || (load === runsNow ? values.enable_autopilot : mayMakePools);
  const objections = [
    ...(to ? healthObjections(asking, to.place, names[1] ?? '') : []),
    ...rows.flatMap((row) =>
      row.to.length === 0 && makesPools
        ? [unsure(`${names[1]} has no pool for ${row.name}, and GKE may make one.`)]
        : rowObjections(asking, row, load, names),
    ),
    ...jointObjections(claims('least', 'most'), true),
    ...jointObjections(claims('most', 'least'), false),
    ...(hasManaged
      ? [unsure(`GKE makes pools for ${names[0]} as its pods need them, so their size is not known ahead.`)]
      : []),
  ];
  const tightest = objections.reduce<Objection | undefined>(
    (worst, each) => (worst && worst.share <= each.share ? worst : each),
    undefined,
  );
  return tightest ? { verdict: tightest.verdict, reason: tightest.reason } : { verdict: 'yes' };
}

/** For each of the others, whether it could take over from `from`. Its own load is not added. */
export function takeoversOf(asking: Asking, from: Member, others: Member[]): Takeover[] {
  const known = new Map<Place, Sized>();
  const size = (place: Place): Sized => known.get(place) ?? (known.set(place, sized(place)).get(place) as Sized);
  return others.map((to) => {
    const clusters = [from, to].map(({ place }) => place.cluster);
    const isAmbiguous = clusters[0]?.name === clusters[1]?.name;
    const names = clusters.map(({ id, name }) => asking.names[id] ?? (isAmbiguous ? id : name));
    const [a, b] = names;
    const rows = rowsOf(from, to, size);
    return {
      cluster: to.place.cluster.id,
      question: `Could ${b} take over from ${a}?`,
      now: answerOf(asking, [from, to], rows, runsNow, names),
      grown: answerOf(asking, [from, to], rows, couldReach, names),
      sums: rows.map(
        ({ name, from: own, to: theirs }) =>
          `${name}: ${a} runs ${amountText(own, runsNow)} and could grow to ${amountText(own, orToday(reachOf))}. ${b} can reach ${amountText(theirs, reachOf)}.`,
      ),
    };
  });
}

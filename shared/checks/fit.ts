// A workload that fits on none of its role's nodes: its pods will stay Pending.
import { attributeAt, rangeOf, read } from '../attributes/catalogue.ts';
import { isSameOrHidden } from '../attributes/hidden.ts';
import { machineOf } from '../attributes/pool-derived.ts';
import type { Attribute } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import type { Facts, FleetCheck } from '../audit/check.ts';
import { at, fail, pass, type Result, unknown } from '../audit/result.ts';
import { rawText } from '../base/json.ts';
import { formatBytes, GIB, rangeText, rounded } from '../base/quantities.ts';
import { listed } from '../base/text.ts';
import { certainTaints, gpusForOneContainer } from '../gke/hardware.ts';
import { roleRulesIn } from '../matrix/needs.ts';
import type { Resources, Workload } from '../matrix/schema.ts';
import type { Toleration } from '../matrix/types.ts';
import type { Cause } from '../model/blind-spot.ts';
import { linkOf } from '../model/finding.ts';
import { type Place, recordsOf, resourceOf, UNKNOWN, type Values } from '../model/fleet.ts';
import { tooCloseToTell } from '../parity/estimated.ts';
import { type FilledRole, type Origin, originOf, ruleName } from '../parity/members.ts';
import { whyUnknown } from '../parity/unknowns.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    /** Why it does not fit, each reason once and without the pools' names. */
    fit: { reasons: string[] };
  }
}

const DAEMONSETS = { cpu: 0.3, memory: 1.5 * GIB };
const CPU = attributeAt('pool', 'allocatable_cpu');
const MEMORY = attributeAt('pool', 'allocatable_memory');
const ARCHITECTURE = attributeAt('pool', 'architecture');
const MOST_NODES = attributeAt('pool', 'max_nodes_total');
const GPUS = attributeAt('pool', 'node_config.guest_accelerator');
const TAINTS = attributeAt('pool', 'node_config.taint');

/** A sentence that says why a workload does not fit, or what keeps that from being told. Undefined when it fits. */
type Misfit = string | Attribute | Cause | undefined;

function room(place: Place, attribute: Attribute, needed: number | undefined, overhead: number): Misfit {
  if (!needed) return undefined;
  const allocatable = rangeOf(place, attribute);
  if (!allocatable) return attribute;
  const left = { low: rounded(allocatable.low - overhead, 3), high: rounded(allocatable.high - overhead, 3) };
  if (left.low >= needed) return undefined;
  const [what, show] = attribute === CPU ? ['CPU', String] : ['memory', formatBytes];
  if (left.high >= needed)
    return tooCloseToTell(place, attribute, allocatable, `${show(needed)} plus ${show(overhead)} overhead`);
  const sum = `${rangeText(allocatable, show)} allocatable - ${show(overhead)} overhead = ${rangeText(left, show)}`;
  return `it needs ${show(needed)} of ${what}, and has an estimated ${sum}`;
}

function gpus(place: Place, { gpu = 0, gpu_type: type }: Workload): Misfit {
  const attached = recordsOf(resourceOf(place).values['node_config.guest_accelerator']);
  const all = attached.length > 0 ? attached : (machineOf(place)?.gpus ?? []);
  if (all.length === 0 && (gpu || type) && read(place, GPUS) === UNKNOWN) return GPUS;
  const ofType = all.filter((each) => !type || rawText(each.type) === type.toLowerCase());
  const count = ofType.reduce((sum, each) => sum + Number(each.count), 0);
  const usable = ofType.reduce((sum, each) => sum + gpusForOneContainer(each), 0);
  const needed = Math.max(gpu, Number(Boolean(type)));
  const limit = usable === count ? `a node has ${count}` : `GPU sharing lets a container have ${usable}`;
  return usable >= needed ? undefined : `it needs ${needed} ${type ?? 'GPU'}, and ${limit}`;
}

function architecture(place: Place, { architecture: needed }: Workload): Misfit {
  const actual = read(place, ARCHITECTURE);
  if (!needed || actual === needed) return undefined;
  return actual === UNKNOWN ? ARCHITECTURE : `it needs ${needed}, and the nodes are ${rawText(actual)}`;
}

function taints(place: Place, { tolerations = [], gpu, gpu_type, architecture: needed }: Workload): Misfit {
  const present = read(place, TAINTS);
  if (present === UNKNOWN) return TAINTS;
  // GKE adds these tolerations to a pod that asks for a GPU or for Arm nodes.
  const implied: Toleration[] = [
    ...(gpu || gpu_type ? [{ key: 'nvidia.com/gpu', effect: 'NO_SCHEDULE' }] : []),
    ...(needed === 'arm64' ? [{ key: 'kubernetes.io/arch', effect: 'NO_SCHEDULE' }] : []),
  ];
  const isTolerated = (taint: Values): boolean =>
    [...tolerations, ...implied].some((toleration) =>
      Object.entries(toleration).every(([part, value]) => isSameOrHidden(rawText(taint[part]), rawText(value))),
    );
  const written = recordsOf(present);
  const added = certainTaints(resourceOf(place).values).filter(({ key }) => !written.some((each) => each.key === key));
  const blocking = [...written, ...added].filter(
    (taint) => taint.effect !== 'PREFER_NO_SCHEDULE' && !isTolerated(taint),
  );
  return blocking.length > 0 ? `it does not tolerate ${valueText(blocking)}` : undefined;
}

export function misfits(place: Place, workload: Workload, ofRole: Resources = {}): Exclude<Misfit, undefined>[] {
  const overhead = { ...DAEMONSETS, ...ofRole, ...workload.overhead };
  const found = [
    room(place, CPU, workload.cpu, overhead.cpu),
    room(place, MEMORY, workload.memory, overhead.memory),
    gpus(place, workload),
    architecture(place, workload),
    taints(place, workload),
    read(place, MOST_NODES) === 0 ? 'the pool cannot have any node' : undefined,
  ].filter((misfit) => misfit !== undefined);
  // One sure reason why it does not fit is enough, whatever else is unknown.
  return found.some((misfit) => typeof misfit === 'string')
    ? found.filter((misfit) => typeof misfit === 'string')
    : found;
}

function checkWorkload(
  facts: Facts,
  origin: Origin,
  cluster: string,
  { rules, places, uncertain }: FilledRole,
  [name, workload]: [string, Workload],
): Result<'fit'> {
  const question = { cluster, subject: name };
  const tried = places.map((place) => ({ place, found: misfits(place, workload, rules.overhead) }));
  if (tried.some(({ found }) => found.length === 0)) return pass(question);
  const unsure = tried.find(({ found }) => typeof found[0] === 'object');
  if (unsure) {
    const doubt = unsure.found[0] as Attribute | Cause;
    const cause = 'code' in doubt ? doubt : whyUnknown(facts, unsure.place, doubt);
    return unknown(question, { source: ruleName(origin, name), group: origin.group, cause });
  }
  // The check for missing pools reports a role that is, or may be, unfilled.
  if (uncertain || places.length === 0) return unknown(question);
  const sentences = tried.map(({ place, found }) => {
    const machine = rawText(resourceOf(place).values['node_config.machine_type']);
    return `On ${place.pool?.name} (${machine}) ${listed(found as string[], 6)}.`;
  });
  const [owned] = places.flatMap((place) => facts.owners.get(resourceOf(place)) ?? []);
  return fail({
    ...question,
    ...origin,
    against: ['matrix'],
    reasons: [...new Set(tried.flatMap(({ found }) => found as string[]))],
    terraform: owned && linkOf(owned.record),
    ...(places.some((place) => at(place).changing) && { changing: true }),
    message: `${name} does not fit on any ${origin.role} node. ${sentences.slice(0, 3).join(' ')}`,
    advice: 'Its pods will stay Pending. Give the role nodes with room for it, or correct the workload in the matrix.',
  });
}

function run(facts: Facts): Result<'fit'>[] {
  const results: Result<'fit'>[] = [];
  for (const membership of facts.groups) {
    for (const member of membership.members) {
      for (const [role, filled] of member.roles) {
        for (const [name, workload] of Object.entries(filled.rules.fits ?? {})) {
          const origin = originOf(membership, member, role, [filled.rules.lines?.[`fits.${name}`]]);
          if (workload) results.push(checkWorkload(facts, origin, member.place.cluster.id, filled, [name, workload]));
        }
      }
    }
  }
  return results;
}

export const fit: FleetCheck<'fit'> = {
  kind: 'fit',
  heading: ({ subject }) => `${subject} does not fit`,
  severity: 'critical',
  datasets: (matrix) => (roleRulesIn(matrix).some(({ fits }) => fits) ? ['machine types'] : []),
  perRole: true,
  isNewSince: ({ reasons = [] }, earlier) => reasons.some((reason) => !earlier.reasons?.includes(reason)),
  run,
};

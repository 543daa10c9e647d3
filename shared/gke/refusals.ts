// What GKE would refuse, or could make no node with. It fails a plan, and is never offered as a fix.
import { rawText } from '../base/json.ts';
import { listed } from '../base/text.ts';
import { type Compute, mapOf, type Place, recordsOf, stringsOf, type Values } from '../model/fleet.ts';
import { isSandboxed, LOCAL_SSDS, localSsdsOf, SANDBOX_KEY } from './hardware.ts';
import { familyOf } from './machines.ts';
import { compareVersions, minorSkew, minorVersion } from './versions.ts';

interface Change {
  place: Place;
  /** The settings of the pool, or of the cluster itself. */
  values: Values;
  /** Undefined for one that is new. */
  was?: Values;
  now: number;
}

interface Rule {
  subject: string;
  level: 'cluster' | 'pool';
  /** Its own settings that can bring it about. */
  paths: string[];
  /** A sentence where it applies. A setting that is not known never makes it apply. */
  reason: (change: Change) => string | false | undefined;
}

export interface Refusal extends Pick<Rule, 'subject' | 'paths'> {
  reason: string;
}

export const NOT_OFFERED = 'machine type in its zones';
export const NO_CHANNEL_ENDS = '2027-06-14';
const MOST_SKEW = 2;

const MACHINE = 'node_config.machine_type';
const DISK = 'node_config.disk_type';
const GPUS = 'node_config.guest_accelerator';
const CHANNEL = 'release_channel.channel';
const METADATA = 'node_config.workload_metadata_config.mode';
const WORKLOAD_POOL = 'workload_identity_config.workload_pool';

const wordAt = (values: Values | undefined, path: string): string => rawText(values?.[path]).toLowerCase();

/** The boot disks that families cannot use, from the machine tables of GKE's autoscaler. */
const WRONG_DISKS: [families: RegExp, disks: RegExp][] = [
  [/^(?:[a-z]4[a-z]?|ct6e|tpu7x?)$/, /^pd-/],
  [/^(?:e2|n1|n2d?|t2[ad]|c2d?|a2|g2)$/, /^hyperdisk-/],
  [/^(?:c3d?|a3|g2|h3|z3)$/, /^pd-standard$/],
];

export function hasChannel(cluster: Values | undefined): boolean {
  return !['', 'unspecified'].includes(wordAt(cluster, CHANNEL));
}

/** Undefined where Compute's list does not say. If no zone at all has the type, the list may have been filtered. */
export function isOffered(
  { machineTypes, machineTypeZones }: Compute,
  type: string,
  zone: string,
): boolean | undefined {
  const offered = Object.hasOwn(machineTypes, type) ? machineTypes[type]?.zones : undefined;
  return offered && machineTypeZones.includes(zone) ? offered.includes(zone) : undefined;
}

/** Why GKE does not support a pool's version under its control plane, if it does not. */
export function skewOf({ cluster, pool }: Place): string | undefined {
  const [own, master] = [rawText(pool?.values.version), rawText(cluster.values.master_version)];
  if (!own || !master || compareVersions(own, master) > 0 || minorSkew(own, master) <= MOST_SKEW) return undefined;
  return `A pool on ${minorVersion(own)} is ${minorSkew(own, master)} minor versions behind a control plane on ${minorVersion(master)}, and GKE supports ${MOST_SKEW}.`;
}

function ofMachine(subject: string, paths: string[], cannot: (family: string, values: Values) => string | false): Rule {
  const reason = ({ values }: Change): string | false => {
    const family = familyOf(wordAt(values, MACHINE));
    const what = family !== '' && cannot(family, values);
    return what && `${family.toUpperCase()} machines cannot ${what}.`;
  };
  return { subject, level: 'pool', paths: [MACHINE, ...paths], reason };
}

const RULES: Rule[] = [
  ofMachine('boot disk', [DISK], (family, values) => {
    const disk = wordAt(values, DISK);
    return WRONG_DISKS.some(([families, disks]) => families.test(family) && disks.test(disk)) && `boot from ${disk}`;
  }),
  ofMachine(
    'GPUs',
    [GPUS],
    (family, values) => recordsOf(values[GPUS]).length > 0 && !/^(?:n1|[ag]\d)/.test(family) && 'have GPUs',
  ),
  ofMachine(
    'local SSDs',
    LOCAL_SSDS,
    (family, values) => localSsdsOf(values) > 0 && /^(?:e2|t2[ad]|n4[ad]?)$/.test(family) && 'have local SSDs',
  ),
  {
    subject: NOT_OFFERED,
    level: 'pool',
    paths: [MACHINE, 'node_locations'],
    reason: ({ place, values }) => {
      const type = wordAt(values, MACHINE);
      const lacking = stringsOf(values.node_locations).filter((zone) => isOffered(place.compute, type, zone) === false);
      return lacking.length > 0 && `${type} is not offered in ${listed(lacking)}.`;
    },
  },
  {
    subject: 'version',
    level: 'pool',
    paths: ['version'],
    reason: ({ place, values }) => {
      const [own, master] = [rawText(values.version), rawText(place.cluster.values.master_version)];
      return compareVersions(own, master) > 0
        ? `A pool on ${own} cannot be newer than its control plane, on ${master}.`
        : skewOf(place);
    },
  },
  {
    subject: 'auto-upgrade',
    level: 'pool',
    paths: ['management.auto_upgrade'],
    reason: ({ place, values, was }) =>
      (!was || was['management.auto_upgrade'] === true) &&
      !values['management.auto_upgrade'] &&
      !place.pool?.unknown.has('management.auto_upgrade') &&
      hasChannel(place.cluster.values) &&
      'Auto-upgrade cannot be switched off in a release channel.',
  },
  {
    subject: 'workload metadata',
    level: 'pool',
    paths: [METADATA],
    reason: ({ place: { cluster }, values, was }) =>
      wordAt(values, METADATA) === 'gke_metadata' &&
      wordAt(was, METADATA) !== 'gke_metadata' &&
      !cluster.values[WORKLOAD_POOL] &&
      !cluster.unknown.has(WORKLOAD_POOL) &&
      'GKE_METADATA needs Workload Identity on the cluster.',
  },
  {
    subject: 'sandbox label',
    level: 'pool',
    paths: ['node_config.labels'],
    // GKE has put the label on a sandboxed pool that exists, and the provider then leaves it alone.
    reason: ({ values, was }) =>
      !(was && isSandboxed(was)) &&
      Object.hasOwn(mapOf(values['node_config.labels']), SANDBOX_KEY) &&
      "A request cannot name the sandbox's label, which GKE sets by itself.",
  },
  {
    subject: 'version',
    level: 'cluster',
    paths: ['master_version'],
    reason: ({ values, was }) => {
      const [from, to] = [was, values].map((each) => minorVersion(wordAt(each, 'master_version'))) as [string, string];
      const skips = compareVersions(to, from) > 0 && minorSkew(from, to) > 1;
      return skips && `A control plane goes up one minor version at a time, so not from ${from} to ${to}.`;
    },
  },
  {
    subject: 'release channel',
    level: 'cluster',
    paths: [CHANNEL],
    reason: ({ place, values, was, now }) =>
      now >= Date.parse(NO_CHANNEL_ENDS) &&
      hasChannel(was) &&
      !hasChannel(values) &&
      !place.cluster.unknown.has(CHANNEL) &&
      `Since ${NO_CHANNEL_ENDS}, every cluster is in a release channel.`,
  },
];

/** What stands against changing a cluster or pool from `before`, or creating it. What was so before does not count. */
export function refusalsOf(after: Place, before: Place | undefined, now: number): Refusal[] {
  const was = before && (before.pool ?? before.cluster).values;
  const reasonAt = (place: Place, rule: Rule): ReturnType<Rule['reason']> =>
    rule.reason({ place, values: (place.pool ?? place.cluster).values, was, now });
  return RULES.flatMap((rule) => {
    const reason = rule.level === (after.pool ? 'pool' : 'cluster') && reasonAt(after, rule);
    const isNew = reason && !(before && reasonAt(before, rule) === reason);
    return isNew ? [{ subject: rule.subject, paths: rule.paths, reason }] : [];
  });
}

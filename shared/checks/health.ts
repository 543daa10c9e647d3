// A cluster or pool that is broken, or soon will be, whatever its settings are.
import { endOfSupport, SAVE_SUPPORT } from '../attributes/cluster-derived.ts';
import type { Facts, FleetCheck } from '../audit/check.ts';
import { settingFor } from '../audit/optional-checks.ts';
import { at, type Draft, fail, pass, type Result, skipped, unknown } from '../audit/result.ts';
import { DAY, HOUR } from '../base/clock.ts';
import { rawText } from '../base/json.ts';
import { clipped, counted, listed } from '../base/text.ts';
import { skewOf } from '../gke/refusals.ts';
import { minorVersion } from '../gke/versions.ts';
import { asksFor } from '../matrix/needs.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import { NOT_CREATED, type Place, resourceOf } from '../model/fleet.ts';
import { lastSegment } from '../model/ids.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    health: object;
  }
}

const BROKEN = ['ERROR', 'DEGRADED', 'RUNNING_WITH_ERROR'];
const MOST_CONDITIONS = 3;
const NOTICE = 60 * DAY;

/** A group that cannot create a node tries again within minutes, so an older error is of an earlier scale-up. */
const ERROR_LIFE = 2 * HOUR;

const ADVICE: [code: RegExp, advice: string][] = [
  [/STOCKOUT|POOL_EXHAUSTED/, 'The zone has run out of these machines. Add a zone, or a pool of another machine type.'],
  [
    /QUOTA_EXCEEDED/,
    'Ask Google for more of the quota. `checks: { headroom: warning }` reports this before it happens.',
  ],
  [/IP_SPACE_EXHAUSTED/, 'The subnet or the pod range is full. Widen the subnet, or add a pool on another range.'],
  [/KMS_KEY/, "Enable or restore the key, and check that GKE's service agent may use it."],
  [/SERVICE_ACCOUNT/, 'Restore the service account, and its roles.'],
];

function adviceOn(said: string[]): string | undefined {
  return ADVICE.find(([code]) => said.some((text) => code.test(text)))?.[1];
}

interface Context {
  fleet: FleetIndex;
  now: number;
  /** Whether the matrix sets `checks.health` here. */
  isAskedFor: boolean;
}

type Trouble = Pick<Draft<'health'>, 'live' | 'message' | 'advice' | 'severity'>;

/** Without a cause, nothing is said: the next run will tell. With one it is not checked, or a blind spot if `isBlind`. */
interface Doubt {
  cause?: (names: string) => Cause;
  isBlind?: boolean;
}

function doubt(reason: (names: string) => string, advice: string, isBlind = false): Doubt {
  return { cause: (names) => ({ code: 'cannot-evaluate', reason: reason(names), advice }), isBlind };
}

function status({ cluster, pool }: Place, { isAskedFor }: Context): Trouble | Doubt | undefined {
  const { status: live, conditions = [] } = (pool ?? cluster).health ?? {};
  const lacking = (): string => 'The saved file does not have the status of every cluster and pool.';
  if (!live) return doubt(lacking, 'Audit the live fleet, or take a new snapshot.', isAskedFor);
  // While GKE works on it, the status does not say whether it is still broken.
  if (!BROKEN.includes(live)) return live === 'RUNNING' ? undefined : {};
  const said = conditions.slice(0, MOST_CONDITIONS).map((condition) => clipped(condition, 400));
  return {
    live,
    message: [`The ${pool ? 'pool' : 'cluster'} is ${live}.`, ...said].join(' '),
    advice:
      adviceOn(said) ??
      '`gcloud container operations list` shows what last failed. Mend that, and repeat the operation.',
  };
}

function blueGreen({ pool }: Place, { now }: Context): Trouble | Doubt | undefined {
  if (!pool?.health) return {};
  const { blueGreenEnds = '' } = pool.health;
  if (!(now - Date.parse(blueGreenEnds) > DAY)) return undefined;
  const due = blueGreenEnds.slice(0, 10);
  return {
    live: `due on ${due}`,
    message: `Its blue-green upgrade was due to delete the old nodes on ${due}, and has not ended.`,
    advice:
      'Both sets of nodes are paid for. Finish it with `gcloud container node-pools complete-upgrade`, or roll it back.',
  };
}

function notCreated(
  { cluster, pool, compute }: Place,
  { fleet, now, isAskedFor }: Context,
): Trouble | Doubt | undefined {
  if (!pool?.creating) return pool?.nodesByZone ? undefined : {};
  const seenAt = Date.parse(fleet.snapshot.observedAt ?? '') || now;
  const groups = pool.creating.groups.map((group) => ({ ...group, error: compute.creationErrors?.[group.path] }));
  const failing = groups.filter(({ error }) => error && seenAt - Date.parse(error.at) < ERROR_LIFE);
  const short = failing.length > 0 ? failing : groups.filter(({ error }) => error === undefined);
  // The groups have no errors, so this is an ordinary scale-up.
  if (!short[0]) return {};
  const nodes = counted(
    short.reduce((sum, group) => sum + group.nodes, 0),
    'node',
  );
  const where = `${nodes} in ${listed([...new Set(short.map(({ zone }) => zone))])}`;
  const { error, path, zone } = short[0];
  const command = `\`gcloud compute instance-groups managed list-errors ${lastSegment(path)} --zone=${zone} --project=${cluster.project}\``;
  if (error)
    return {
      live: error.code,
      message: `Compute keeps failing to create ${where}. ${error.code}: ${error.message}`,
      advice: adviceOn([error.code]) ?? `${command} shows every attempt.`,
    };
  // Where Google refuses the errors, only time can tell a failure, and the alert waits. Saved files show one instant.
  const failed = fleet.failedRead('errors of instance groups', cluster.project);
  return {
    severity: failed || isAskedFor ? undefined : 'info',
    message: `Compute has yet to create ${where}. The errors that would tell a failure from a scale-up were not read.`,
    advice: [`${command} shows them.`, failed?.advice].filter(Boolean).join(' '),
  };
}

function isNear(day: string, now: number): string | undefined {
  const left = Date.parse(day) - now;
  if (!(left <= NOTICE)) return undefined;
  return left > 0 ? `ends on ${day.slice(0, 10)}` : `ended on ${day.slice(0, 10)}`;
}

function authority({ cluster: { authorityExpires } }: Place, { now }: Context): Trouble | Doubt | undefined {
  if (!authorityExpires)
    return doubt(
      (names) => `There is no certificate authority that can be read for ${names}, so its expiry is not known.`,
      'Audit the live fleet, or save the clusters with `masterAuth.clusterCaCertificate` as GKE gives it.',
    );
  const when = isNear(authorityExpires, now);
  if (!when) return undefined;
  return {
    live: authorityExpires.slice(0, 10),
    message: `The validity of its certificate authority ${when}. After that, nodes and clients cannot reach the control plane.`,
    advice: 'Rotate it with `gcloud container clusters update --start-credential-rotation`, which replaces every node.',
  };
}

function skew(place: Place): Trouble | undefined {
  const message = skewOf(place);
  if (!message) return undefined;
  const { values } = resourceOf(place);
  return {
    live: minorVersion(rawText(values.version)),
    message,
    advice: 'Upgrade the pool. Until then GKE cannot upgrade the control plane.',
  };
}

function support(place: Place, { fleet, now, isAskedFor }: Context): Trouble | Doubt | undefined {
  const ends = endOfSupport(place);
  // The report already lists a read that failed.
  if (!ends && (fleet.failedRead('support dates') || !(isAskedFor || place.compute.support))) return {};
  if (!ends) return doubt((names) => `The end of support is not known for ${names}.`, SAVE_SUPPORT);
  const when = isNear(ends, now);
  if (!when) return undefined;
  return {
    live: ends,
    message: `Support for ${minorVersion(rawText(place.cluster.values.master_version))} ${when}. GKE then upgrades the cluster, whatever its maintenance exclusions say.`,
    advice: 'Upgrade it at a time of your own choosing.',
  };
}

interface Symptom {
  subject: string | null;
  heading?: string;
  level?: 'cluster' | 'pool';
  /** Undefined where all is well. */
  find: (place: Place, context: Context) => Trouble | Doubt | undefined;
}

const SYMPTOMS: Symptom[] = [
  { subject: null, find: status },
  { subject: 'blue-green upgrade', heading: 'blue-green upgrade is overdue', level: 'pool', find: blueGreen },
  { subject: NOT_CREATED, heading: 'nodes were not created', level: 'pool', find: notCreated },
  { subject: 'version skew', heading: 'pool is too far behind its control plane', level: 'pool', find: skew },
  { subject: 'certificate authority', heading: 'certificate authority expires', level: 'cluster', find: authority },
  { subject: 'end of support', heading: 'support for the version ends', level: 'cluster', find: support },
];

/** What keeps a cluster or pool from taking more load today, if anything is known to. */
export function faultOf(place: Place, fleet: FleetIndex, now: number): string | undefined {
  const context = { fleet, now, isAskedFor: false };
  const hasExpired = !place.pool && Date.parse(place.cluster.authorityExpires ?? '') <= now;
  const found = [status, notCreated, ...(hasExpired ? [authority] : [])].map((find) => find(place, context));
  return found.flatMap((each) => (each && 'message' in each && each.live ? each.message : []))[0];
}

function checkPlace(place: Place, context: Context): Result<'health'>[] {
  const results: Result<'health'>[] = [pass(at(place))];
  for (const { subject, level, find } of SYMPTOMS) {
    const found = level === (place.pool ? 'cluster' : 'pool') ? undefined : find(place, context);
    if (!found) continue;
    const question = { ...at(place), subject };
    const source = subject ?? 'check health';
    if ('message' in found) results.push(fail({ ...question, ...found }));
    else if (found.cause && found.isBlind) results.push(unknown(question, { source, cause: found.cause('') }));
    else results.push(unknown(question), ...(found.cause ? [skipped(place, source, found.cause)] : []));
  }
  return results;
}

function run(facts: Facts): Result<'health'>[] {
  const { fleet, now } = facts;
  const { clusters, compute } = fleet.snapshot;
  // A plan changes settings. How the fleet is doing today has no bearing on it.
  if (facts.plan) return [];
  const settingAt = settingFor(facts, 'health');
  // The pools that GKE manages count too: a quota or a key that breaks them is the user's to mend.
  return clusters.flatMap((cluster) => {
    const context = { fleet, now, isAskedFor: settingAt({ cluster: cluster.id }) !== undefined };
    return [undefined, ...cluster.pools].flatMap((pool) => checkPlace({ cluster, pool, compute }, context));
  });
}

export const health: FleetCheck<'health'> = {
  kind: 'health',
  heading: ({ pool, subject }) =>
    SYMPTOMS.find((each) => each.subject === subject)?.heading ?? `${pool ? 'pool' : 'cluster'} is unhealthy`,
  severity: 'warning',
  optional: true,
  datasets: (matrix) => (matrix.checks?.health !== 'off' || asksFor(matrix, 'health') ? ['support dates'] : []),
  run,
};

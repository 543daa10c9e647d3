// A cluster or pool that GKE itself says is broken, whatever its settings are.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { settingFor } from '../audit/optional-checks.ts';
import { at, fail, type Obstacle, pass, type Result, unknown } from '../audit/result.ts';
import { DAY } from '../base/clock.ts';
import { clipped } from '../base/text.ts';
import type { Health, Place } from '../model/fleet.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    health: object;
  }
}

const BROKEN = ['ERROR', 'DEGRADED', 'RUNNING_WITH_ERROR'];
const BLUE_GREEN = 'blue-green upgrade';
const MOST_CONDITIONS = 3;

const ADVICE: [code: RegExp, advice: string][] = [
  [/STOCKOUT/, 'The zone has run out of these machines. Add a zone, or a pool of another machine type.'],
  [
    /QUOTA_EXCEEDED/,
    'Ask Google for more of the quota. `checks: { headroom: warning }` reports this before it happens.',
  ],
  [/KMS_KEY/, "Enable or restore the key, and check that GKE's service agent may use it."],
  [/SERVICE_ACCOUNT/, 'Restore the service account, and its roles.'],
];

const NO_STATUS: Obstacle = {
  source: 'check health',
  cause: {
    code: 'cannot-evaluate',
    reason: 'The saved file does not have the status of every cluster and pool.',
    advice: 'Audit the live fleet, or take a new snapshot.',
  },
};

function checkStatus(place: Place, { status, conditions = [] }: Health): Result<'health'> {
  const question = { ...at(place), subject: null };
  // While GKE works on it, the status does not say whether it is still broken.
  if (!BROKEN.includes(status)) return status === 'RUNNING' ? pass(question) : unknown(question);
  const said = conditions.slice(0, MOST_CONDITIONS).map((condition) => clipped(condition, 400));
  return fail({
    ...question,
    live: status,
    message: [`The ${place.pool ? 'pool' : 'cluster'} is ${status}.`, ...said].join(' '),
    advice:
      ADVICE.find(([code]) => said.some((condition) => code.test(condition)))?.[1] ??
      '`gcloud container operations list` shows what last failed. Mend that, and repeat the operation.',
  });
}

function checkBlueGreen(place: Place, { blueGreenEnds = '' }: Health, now: number): Result<'health'> {
  const question = { cluster: place.cluster.id, pool: place.pool?.name, subject: BLUE_GREEN };
  const isOverdue = now - Date.parse(blueGreenEnds) > DAY;
  if (!isOverdue) return pass(question);
  const due = blueGreenEnds.slice(0, 10);
  return fail({
    ...question,
    live: `due on ${due}`,
    message: `Its blue-green upgrade was due to delete the old nodes on ${due}, and has not ended.`,
    advice:
      'Both sets of nodes are paid for. Finish it with `gcloud container node-pools complete-upgrade`, or roll it back.',
  });
}

function run(facts: Facts): Result<'health'>[] {
  const { clusters, compute } = facts.fleet.snapshot;
  // A plan changes settings. How the fleet is doing today has no bearing on it.
  if (facts.plan) return [];
  const settingAt = settingFor(facts, 'health');
  // The pools that GKE manages count too: a quota or a key that breaks them is the user's to mend.
  return clusters.flatMap((cluster) =>
    [undefined, ...cluster.pools].flatMap((pool) => {
      const place = { cluster, pool, compute };
      const { health } = pool ?? cluster;
      if (!health) return unknown(at(place), settingAt(at(place)) ? NO_STATUS : { ...NO_STATUS, isSkipped: true });
      return [checkStatus(place, health), ...(place.pool ? [checkBlueGreen(place, health, facts.now)] : [])];
    }),
  );
}

export const health: FleetCheck<'health'> = {
  kind: 'health',
  heading: ({ pool, subject }) => (subject ? `${subject} is overdue` : `${pool ? 'pool' : 'cluster'} is unhealthy`),
  severity: 'warning',
  optional: true,
  run,
};

// Audits in this process, through the same readers as the command.
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { audit } from '../../shared/app/audit.ts';
import { loadMatrix } from '../../shared/app/matrix.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { startRun } from '../../shared/io/run.ts';
import { readSettings } from '../../shared/io/settings.ts';
import { MACHINE_TYPES, ZONES } from './compute.ts';
import { scratch } from './processes.ts';
import { StandIn } from './stand-in/index.ts';

export const NOW = Date.parse('2027-01-04T09:00:00Z');

/** A stand-in for this test file, emptied before each test. */
export function useStandIn() {
  const standIn = new StandIn();
  beforeAll(async () => {
    const { GCE_METADATA_HOST, METADATA_SERVER_DETECTION } = (await standIn.start()).env;
    Object.assign(process.env, { GCE_METADATA_HOST, METADATA_SERVER_DETECTION });
  });
  beforeEach(() => standIn.reset());
  afterAll(() => standIn.stop());
  return standIn;
}

/** A clock whose waits take no time. */
export function fakeClock(time = NOW) {
  const clock = { time, now: () => clock.time, sleep: async (milliseconds) => void (clock.time += milliseconds) };
  return clock;
}

export function runAt(now = NOW, env = {}) {
  return { ...startRun(readSettings(env), () => {}, now), clock: fakeClock(now) };
}

const numbered = (prefix, items) => Object.fromEntries([items].flat().map((item, at) => [`${prefix}${at}.json`, item]));

/**
 * Audits saved files, or with `env` the stand-in. `live` is a list of clusters, `matrix` is YAML without its version
 * line, and `dumps` are more files for --live.
 */
export async function auditOf({
  live,
  states = [],
  plans = [],
  asWritten = [],
  code,
  matrix,
  dumps = { zones: ZONES, machines: MACHINE_TYPES },
  projects,
  now,
  env,
}) {
  const files = {
    ...(live && { 'live/clusters.json': live }),
    ...Object.fromEntries(Object.entries(dumps).map(([name, dump]) => [`live/${name}.json`, dump])),
    ...numbered('states/', states),
    ...numbered('plans/', plans),
    ...numbered('as-written/', asWritten),
    'parity.yaml': `version: 1\n${matrix}`,
  };
  const folder = scratch(files);
  const under = (prefix) => Object.keys(files).flatMap((name) => (name.startsWith(prefix) ? [join(folder, name)] : []));
  const run = runAt(now, env);
  const loaded = matrix === undefined ? NO_MATRIX : await loadMatrix(run, join(folder, 'parity.yaml'));
  return audit(run, loaded, {
    projects,
    live: env ? [] : under('live/'),
    states: under('states/'),
    plans: under('plans/'),
    asWritten: under('as-written/'),
    code: code && { dir: code },
  });
}

export const reportOf = async (inputs) => (await auditOf(inputs)).report;

/** Each finding above info as `KIND CLUSTER/POOL WHAT (AGAINST)`, and each blind spot as `blind CODE`. */
export function gist({ findings, blind_spots }) {
  const lines = findings
    .filter(({ severity }) => severity !== 'info')
    .map(({ kind, cluster, group, pool, attribute, subject, against }) => {
      const place = [cluster?.split('/')[2] ?? `group:${group}`, pool].filter(Boolean).join('/');
      return [
        kind,
        place,
        attribute?.replace('node_config.', ''),
        subject,
        kind === 'divergence' && `(${against.join(' ')})`,
      ]
        .filter(Boolean)
        .join(' ');
    });
  return [...lines.sort(), ...blind_spots.map(({ code }) => `blind ${code}`)];
}

export const gistOf = async (inputs) => gist(await reportOf(inputs));

// Runs `init` on a fleet, and audits with the matrix that it wrote.
import { parse } from 'yaml';
import { gist, NOW, reportOf, runAt } from './audits.ts';
import { scratch } from './processes.ts';
import { stateOf } from './states.ts';
import { NO_MATRIX } from '../../shared/sources/matrix-file.ts';
import { firstMatrix } from '../../shared/app/init/first-matrix.ts';
import { readFleet } from '../../shared/app/audit.ts';
import { join } from 'node:path';

/** With `managed`, each of those clusters has a state. */
export async function init(live, under = [], { managed = [], dumps = {} } = {}) {
  const states = managed.map((each) => stateOf(each));
  const files = {
    'live/clusters.json': live,
    ...Object.fromEntries(Object.entries(dumps).map(([name, dump]) => [`live/${name}.json`, dump])),
  };
  const folder = scratch({ ...files, ...Object.fromEntries(states.map((state, at) => [`${at}.tfstate`, state])) });
  const sources = { live: [join(folder, 'live')], states: states.length > 0 ? [join(folder, '*.tfstate')] : [] };
  const found = await readFleet(runAt(), NO_MATRIX, sources);
  const { text } = firstMatrix({ ...found, now: NOW, under, projects: [], statePatterns: [] });
  const report = (fleet, now, more) => reportOf({ live: fleet, matrix: text.replace(/^version.*/, ''), now, ...more });
  return { text, report, audit: async (...args) => gist(await report(...args)), ...parse(text, { merge: true }) };
}

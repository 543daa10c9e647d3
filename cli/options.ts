// From flags to a run, a matrix and sources.
import { existsSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Sources } from '../shared/app/audit.ts';
import { loadMatrix } from '../shared/app/matrix.ts';
import { UsageError } from '../shared/base/errors.ts';
import { inert } from '../shared/base/text.ts';
import { STANDARD_INPUT } from '../shared/io/inputs.ts';
import { type Run, startRun } from '../shared/io/run.ts';
import { readSettings } from '../shared/io/settings.ts';
import { timesMeant } from '../shared/matrix/dates.ts';
import { PROJECT_ID } from '../shared/model/ids.ts';
import type { Format } from '../shared/report/render.ts';
import { type LoadedMatrix, NO_MATRIX } from '../shared/sources/matrix-file.ts';
import { addressMistake } from '../shared/sources/terraform/backends/index.ts';
import { cleanups } from './exit.ts';
import { note, progressLine } from './terminal.ts';

export const DEFAULT_MATRIX = 'parity.yaml';

/** This entry is for Cloud Monitoring. In a terminal it would only repeat the report. */
const PAGING_EVENT = 'finding-announced';

export interface FleetOptions {
  matrix?: string;
  project?: string[];
  folder?: string[];
  organization?: string[];
  state?: string[];
  live?: string[];
  plan?: string[];
  asWritten?: string[];
  code?: string;
  now?: string;
}

function timeOf(text: string): number {
  const [time, other] = timesMeant(text);
  if (time === undefined || other !== undefined)
    throw new UsageError(`--now must be a time such as 2027-01-04T09:00:00Z, not ${inert(text)}`);
  return time;
}

export function runFor({ now }: FleetOptions, showsProgress = true): Run {
  const run = startRun(
    readSettings(),
    (_severity, event, message) => {
      if (event !== PAGING_EVENT) note(message);
    },
    now === undefined ? undefined : timeOf(now),
  );
  return { ...run, cleanups, progress: showsProgress ? progressLine() : undefined };
}

export function matrixPath(run: Run, { matrix, code = '.' }: FleetOptions): string | undefined {
  const usual = ['.', code].flatMap((dir) =>
    [DEFAULT_MATRIX, 'parity.yml', 'parity.json'].map((name) => join(dir, name)),
  );
  return matrix ?? run.settings.matrix ?? usual.find(existsSync);
}

export async function matrixFor(run: Run, options: FleetOptions): Promise<LoadedMatrix> {
  const path = matrixPath(run, options);
  return path === undefined ? NO_MATRIX : loadMatrix(run, path);
}

/** The ids in `--folder` or `--organization`, which may be written as `folders/ID` too. */
function idsOf(flag: 'folder' | 'organization', values: string[]): string[] {
  const ids = values.flatMap((value) => value.split(',')).map((id) => id.trim().replace(`${flag}s/`, ''));
  const bad = ids.find((id) => !/^\d+$/.test(id));
  if (bad !== undefined) throw new UsageError(`--${flag} must be a number such as 123456789012, not "${inert(bad)}"`);
  return ids;
}

export function sourcesFor(
  loaded: LoadedMatrix,
  {
    project = [],
    folder = [],
    organization = [],
    state = [],
    live = [],
    plan = [],
    asWritten = [],
    code,
  }: FleetOptions,
): Sources {
  const projects = project.flatMap((value) => value.split(',')).map((id) => id.trim().toLowerCase());
  const bad = projects.find((id) => !PROJECT_ID.test(id));
  if (bad !== undefined) throw new UsageError(`--project must be a project id, not "${inert(bad)}"`);
  const mistake = state.map(addressMistake).find(Boolean);
  if (mistake) throw new UsageError(`--state ${inert(mistake)}`);
  if (plan.length === 0 && (asWritten.length > 0 || code !== undefined))
    throw new UsageError('--as-written and --code go with --plan.');
  const files = [...state, ...live, ...plan, ...asWritten];
  if (files.includes('')) throw new UsageError('--state, --live and --plan need a file; one of them is empty');
  if (files.filter((file) => file === STANDARD_INPUT).length > 1)
    throw new UsageError('Standard input can be read only once.');
  if (loaded === NO_MATRIX && projects.length + folder.length + organization.length + files.length === 0) {
    throw new UsageError(
      'There is nothing to read. Give --folder, --project or --state, or run where parity.yaml is. `gke-parity demo` shows an example.',
    );
  }
  return {
    projects,
    folders: idsOf('folder', folder),
    organizations: idsOf('organization', organization),
    states: state,
    live,
    plans: plan,
    asWritten,
    code: code === undefined ? undefined : { dir: code },
  };
}

const FORMAT_BY_ENDING: Record<string, Format> = { '.json': 'json', '.html': 'html', '.md': 'markdown' };

export function formatFor<Own extends string>({
  format,
  output = '',
}: {
  format?: Own;
  output?: string;
}): Own | Format {
  return format ?? FORMAT_BY_ENDING[extname(output).toLowerCase()] ?? 'text';
}

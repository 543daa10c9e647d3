import { existsSync } from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { join } from 'shlex';
import { readFleet, wantedFor } from '../shared/app/audit.ts';
import { WITH_HEADROOM, firstMatrix } from '../shared/app/init/first-matrix.ts';
import { RunError, UsageError } from '../shared/base/errors.ts';
import { counted, inert } from '../shared/base/text.ts';
import { isRemote } from '../shared/io/addresses.ts';
import { STANDARD_INPUT } from '../shared/io/inputs.ts';
import { blindSpotText } from '../shared/report/text.ts';
import { NO_MATRIX } from '../shared/sources/matrix-file.ts';
import { scopeOf } from '../shared/sources/scope.ts';
import { EXIT } from './exit.ts';
import { DEFAULT_MATRIX, type FleetOptions, runFor, sourcesFor } from './options.ts';
import { aside, emit, note, wantsColour } from './terminal.ts';

export async function initCommand(options: FleetOptions & { output: string; force?: boolean }): Promise<number> {
  const { output, force, project, folder, organization, state = [], live = [] } = options;
  if (output !== '-' && !force && existsSync(output)) {
    throw new UsageError(
      `${inert(output)} is already there. Add --force to overwrite it, or --output to write elsewhere.`,
    );
  }
  if (!(project ?? folder ?? organization) && state.length + live.length === 0)
    throw new UsageError('Say where the fleet is, with --project, --folder, --organization, --state or --live.');
  const run = runFor(options);
  const sources = sourcesFor(NO_MATRIX, options);
  const { snapshot, states } = await readFleet(run, NO_MATRIX, sources, wantedFor(WITH_HEADROOM));
  const blindSpots = [...snapshot.blindSpots, ...states.blindSpots];
  aside(blindSpotText(blindSpots, wantsColour(process.stderr)));
  if (blindSpots.length > 0)
    throw new RunError('Nothing was written, since a matrix of half a fleet would leave the other half unwatched.');
  if (snapshot.clusters.length === 0) throw new RunError('Nothing was written, since there is no cluster there.');

  const besideMatrix = (glob: string): string =>
    isRemote(glob) ? glob : relative(dirname(output), glob).split(sep).join('/') || '.';
  const statePatterns = state.filter((glob) => glob !== STANDARD_INPUT).map(besideMatrix);
  const { whole: projects, discovery } = scopeOf({}, sources);
  const found = { snapshot, states, statePatterns, projects, under: discovery?.under ?? [], now: run.startedAt };
  const { text, groups, waivers } = firstMatrix(found);
  await emit(text, output);
  note(
    `${counted(snapshot.clusters.length, 'cluster')}, ${counted(groups, 'group')}, and ${counted(waivers, 'waiver')} for what differs today.`,
  );
  const flags = [
    ...(output === DEFAULT_MATRIX ? [] : ['--matrix', output]),
    ...live.flatMap((glob) => ['--live', glob]),
  ];
  if (output !== '-') note(`Read ${output}, then run: ${join(['gke-parity', 'audit', ...flags])}`);
  return EXIT.clean;
}

import { readFleet, wantedFor } from '../shared/app/audit.ts';
import { isoTime } from '../shared/base/clock.ts';
import { counted } from '../shared/base/text.ts';
import { blindSpotText } from '../shared/report/text.ts';
import { usualDatasets } from '../shared/sources/google/datasets.ts';
import { snapshotText } from '../shared/sources/snapshot-file.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, matrixFor, runFor, sourcesFor } from './options.ts';
import { aside, emit, note, wantsColour } from './terminal.ts';

export async function snapshotCommand(options: FleetOptions & { output?: string }): Promise<number> {
  const run = runFor(options);
  const loaded = await matrixFor(run, options);
  // More of Compute's data is taken than this matrix needs, since the matrix that will judge this snapshot may not be written yet.
  const needed = wantedFor(loaded.matrix);
  const wanted = { ...needed, datasets: usualDatasets(needed.datasets).map(({ name }) => name) };
  const { snapshot, states } = await readFleet(run, loaded, sourcesFor(loaded, options), wanted);
  await emit(snapshotText(snapshot, isoTime(run.startedAt)), options.output);
  const blindSpots = [...snapshot.blindSpots, ...states.blindSpots];
  aside(blindSpotText(blindSpots, wantsColour(process.stderr)));
  note(`Saved ${counted(snapshot.clusters.length, 'cluster')} of ${counted(snapshot.projects.length, 'project')}.`);
  return blindSpots.length > 0 ? EXIT.incomplete : EXIT.clean;
}

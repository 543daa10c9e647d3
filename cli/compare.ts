import { patterns, readFleet, type Sources } from '../shared/app/audit.ts';
import { RunError, UsageError } from '../shared/base/errors.ts';
import { inert, listed } from '../shared/base/text.ts';
import { findInputs } from '../shared/io/inputs.ts';
import type { Run } from '../shared/io/run.ts';
import { suggestion } from '../shared/matrix/nearest.ts';
import type { Group } from '../shared/matrix/schema.ts';
import { selects } from '../shared/matrix/select.ts';
import { FleetIndex } from '../shared/model/fleet-index.ts';
import type { Cluster, Snapshot } from '../shared/model/fleet.ts';
import { parseClusterId, projectOf } from '../shared/model/ids.ts';
import { HEADROOM_DATASETS } from '../shared/parity/headroom-gaps.ts';
import type { Member } from '../shared/parity/members.ts';
import { asMembers, sideBySide } from '../shared/parity/side-by-side.ts';
import { renderComparison, renderTakeover } from '../shared/report/comparison.ts';
import { takeoversOf } from '../shared/report/takeover.ts';
import { blindSpotText } from '../shared/report/text.ts';
import type { LoadedMatrix } from '../shared/sources/matrix-file.ts';
import { withAllHidden } from '../shared/sources/secrets.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, matrixFor, runFor } from './options.ts';
import { emit, note, wantsColour } from './terminal.ts';

function find(name: string, snapshot: Snapshot, shortNames: string[]): Cluster {
  const id = new FleetIndex(snapshot).resolve(name);
  const found = snapshot.clusters.filter((cluster) => cluster.id === id || cluster.name === name);
  if (found[0] && found.length === 1) return found[0];
  if (found.length > 1)
    throw new UsageError(
      `${inert(name)} could be ${listed(found.map((cluster) => cluster.id))}; write project/location/name`,
    );
  if (snapshot.blindSpots.length > 0) throw new RunError(blindSpotText(snapshot.blindSpots, false).trimEnd());
  throw new UsageError(
    `There is no cluster ${inert(name)}${suggestion(name, [...shortNames, ...snapshot.clusters.map((cluster) => cluster.id)])}`,
  );
}

/** The matrix's states say which values are sensitive. While one is unread, any may be. */
async function readMarked(run: Run, loaded: LoadedMatrix, sources: Sources): Promise<Snapshot> {
  const { snapshot, states } = await readFleet(run, { ...loaded, matrix: {} }, sources, {
    datasets: HEADROOM_DATASETS,
    machineTypes: [],
  });
  const [unread] = states.blindSpots;
  if (!unread) return snapshot;
  note(`Labels, tags and other free text are hidden, since ${unread.source} could not be read. ${unread.reason}`);
  return withAllHidden(snapshot);
}

/** One cluster as it is in each of two saved files. */
async function inTwoFiles(run: Run, loaded: LoadedMatrix, live: string[], id: string): Promise<[Cluster, Cluster]> {
  const inputs = await Promise.all(patterns(live).map((pattern) => findInputs(run, pattern, '*.{json,yaml,yml}')));
  const versions: Cluster[] = [];
  for (const { source } of inputs.flat()) {
    const snapshot = await readMarked(run, loaded, { live: [source] });
    versions.push(...snapshot.clusters.filter((cluster) => cluster.id === id));
  }
  if (versions.length !== 2)
    throw new UsageError(`To compare ${inert(id)} with itself, give --live just two files that hold it.`);
  return versions as [Cluster, Cluster];
}

export async function compareCommand(options: FleetOptions & { all?: boolean }, ...typed: string[]): Promise<number> {
  const run = runFor(options);
  const isId = (name: string): boolean => parseClusterId(name) !== undefined;
  const loaded = await matrixFor(run, options);
  const { clusters: shortNames = {}, groups = {} } = loaded.matrix;
  const names = typed.map((name) => (Object.hasOwn(shortNames, name) && shortNames[name]) || name.toLowerCase());
  if (!options.live && !names.every(isId))
    throw new UsageError('Name each cluster as project/location/name, or by its short name in the matrix.');

  const sources = options.live ? { live: options.live } : { projects: names.map(projectOf) };
  const snapshot = await readMarked(run, loaded, sources);
  let [a, b] = names.map((name) => find(name, snapshot, Object.keys(shortNames))) as [Cluster, Cluster];
  // Where saved files disagree about a cluster, the merged fleet has only the last one's version.
  const disputed = snapshot.blindSpots.filter(({ scope }) => scope.clusters?.some((id) => id === a.id || id === b.id));
  if (disputed.length > 0 && a !== b) throw new RunError(blindSpotText(disputed, false).trimEnd());
  if (disputed.length > 0) [a, b] = await inTwoFiles(run, loaded, options.live ?? [], a.id);
  else if (a === b) note(`Both names are ${inert(a.id)}. To see how it has changed, give --live two snapshots of it.`);
  const isIn = ({ clusters = [], select, reference }: Group, cluster: Cluster): boolean =>
    [...clusters, reference].includes(cluster.id) || (select !== undefined && selects(select, cluster));
  const shared = Object.values(groups).find((group) => isIn(group, a) && isIn(group, b));
  const pairs = sideBySide(snapshot, [a, b], run.startedAt, shared);
  const { text, differences } = renderComparison(pairs, { all: options.all, colour: wantsColour() });
  const [from, to] = asMembers(snapshot, [a, b], run.startedAt, shared) as [Member, Member];
  const byId = Object.fromEntries(Object.entries(shortNames).map(([name, id]) => [id, name]));
  const asking = { fleet: new FleetIndex(snapshot), now: run.startedAt, names: byId, readsAll: true };
  await emit([text, ...takeoversOf(asking, from, a.id === b.id ? [] : [to]).map(renderTakeover)].join('\n'));
  return differences > 0 ? EXIT.findings : EXIT.clean;
}

import { readFleet } from '../shared/app/audit.ts';
import { UsageError } from '../shared/base/errors.ts';
import { counted, inert, listed } from '../shared/base/text.ts';
import { HEADROOM_DATASETS } from '../shared/parity/headroom-gaps.ts';
import { inventoryOf, inventoryQuery, renderInventory } from '../shared/report/inventory.ts';
import { blindSpotText } from '../shared/report/text.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, matrixFor, runFor, sourcesFor } from './options.ts';
import { tableFormat, type TableOptions } from './table-format.ts';
import { aside, emit, note, wantsColour } from './terminal.ts';

interface ListOptions extends FleetOptions, TableOptions {
  where?: string[];
  columns?: string[];
}

export async function listCommand(options: ListOptions, what = ''): Promise<number> {
  const level = (['cluster', 'pool'] as const).find((each) => [each, `${each}s`].includes(what.toLowerCase()));
  if (!level) throw new UsageError(`list takes "clusters" or "pools", not "${inert(what)}"`);
  const names = options.columns?.flatMap((text) => text.split(',')).flatMap((name) => name.trim() || []);
  const query = inventoryQuery(level, options.where ?? [], names);
  const run = runFor(options);
  const loaded = await matrixFor(run, options);
  const datasets = [...query.columns, ...query.conditions.map(({ column }) => column)].flatMap(({ needs }) =>
    needs === 'quotas' ? HEADROOM_DATASETS : (needs ?? []),
  );
  const { snapshot, states } = await readFleet(run, loaded, sourcesFor(loaded, options), {
    datasets,
    machineTypes: [],
  });
  const { places, undecided } = inventoryOf(snapshot, query);
  await emit(renderInventory(places, query, tableFormat(options)), options.output);

  const blindSpots = [...snapshot.blindSpots, ...states.blindSpots];
  aside(blindSpotText(blindSpots, wantsColour(process.stderr)));
  if (undecided.length > 0) {
    const where = undecided.map(({ cluster, pool }) => (pool ? `${cluster.id} ${pool.name}` : cluster.id));
    note(`Left out ${counted(undecided.length, level)} whose value for --where is not known: ${listed(where)}.`);
  }
  note(
    `${counted(places.length, level)} in ${counted(new Set(places.map(({ cluster }) => cluster.project)).size, 'project')}.`,
  );
  return blindSpots.length + undecided.length > 0 ? EXIT.incomplete : EXIT.clean;
}

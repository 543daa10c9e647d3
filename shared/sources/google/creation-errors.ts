// Why an instance group that is short of nodes fails to create them. Only such groups are asked.
import * as z from 'zod';
import { groupedBy } from '../../base/grouped.ts';
import { dig, type Raw, rawText } from '../../base/json.ts';
import { clipped } from '../../base/text.ts';
import { answerAs, googlePage, RECORD } from '../../io/answers.ts';
import type { Run } from '../../io/run.ts';
import type { Cluster, Compute } from '../../model/fleet.ts';
import { getFromCompute } from './clients.ts';
import { type Dataset, unlessAbsent } from './dataset.ts';
import { sizesOf } from './instance-groups.ts';

declare module '../../model/fleet.ts' {
  interface Compute {
    /** The latest for each group, by its path. Null for a group that has none. */
    creationErrors?: Record<string, { at: string; code: string; message: string } | null>;
  }
}

const PAGE = googlePage('items', { items: z.array(RECORD) });

async function fetchErrors(run: Run, group: string, pageToken?: string): Promise<Raw[]> {
  const answer = await getFromCompute(run, `${group}/listErrors`, { pageToken });
  const { items = [], nextPageToken } = answerAs(PAGE, answer, 'a list of errors');
  return nextPageToken ? [...items, ...(await fetchErrors(run, group, nextPageToken))] : items;
}

function addErrors(compute: Compute, group: string, errors: Raw[]): void {
  const [latest] = errors
    .filter((each) => rawText(dig(each, ['instanceActionDetails', 'action']) ?? 'CREATING').startsWith('CREATING'))
    .map(({ timestamp, error }) => ({
      at: rawText(timestamp),
      code: rawText(dig(error, ['code'])),
      message: clipped(rawText(dig(error, ['message'])), 400),
    }))
    .sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
  (compute.creationErrors ??= {})[group] = latest ?? null;
}

function shortGroups(clusters: Cluster[]): string[] {
  return clusters.flatMap(({ pools }) =>
    pools.flatMap(({ creating }) => creating?.groups.map(({ path }) => path) ?? []),
  );
}

/** An error names its instance and not its group. GKE's instance `NAME-x7k2` is in the group `NAME-grp`. */
function groupOf(error: Raw): string {
  const link = rawText(dig(error, ['instanceActionDetails', 'instance']));
  return link.slice(link.indexOf('projects/')).replace(/instances\/(.+)-\w+$/, 'instanceGroupManagers/$1-grp');
}

export const creationErrors: Dataset = {
  name: 'errors of instance groups',
  permission: 'compute.instanceGroupManagers.get',
  role: 'roles/compute.viewer',
  lostWithout: 'An ordinary scale-up will look like nodes that cannot be created, until it ends.',
  probe: (run, project) =>
    unlessAbsent(fetchErrors(run, `projects/${project}/zones/us-central1-a/instanceGroupManagers/gke-parity-probe`)),

  async fetchForProject(read, listing) {
    // The dataset of instance groups reports its own failure.
    await sizesOf(read, listing).catch(() => {});
    const groups = shortGroups(listing.clusters);
    await Promise.all(groups.map(async (group) => addErrors(read.compute, group, await fetchErrors(read.run, group))));
  },

  isInDump: (item) => 'instanceActionDetails' in item,
  dumpReader({ compute }) {
    const errors: Raw[] = [];
    return {
      add: (item) => void errors.push(item),
      finish() {
        for (const [group, own] of groupedBy(errors, groupOf)) addErrors(compute, group, own);
      },
    };
  },
  snapshotFields: {
    creationErrors: z
      .record(z.string(), z.object({ at: z.string(), code: z.string(), message: z.string() }).nullable())
      .optional(),
  },
};

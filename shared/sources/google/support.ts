// When each minor version's support ends. GKE tells it for a cluster, and it is the same for all on that version.
import * as z from 'zod';
import { isRecord, type Raw, rawText } from '../../base/json.ts';
import { minorVersion } from '../../gke/versions.ts';
import type { Run } from '../../io/run.ts';
import { decode, parseJson } from '../../io/text-file.ts';
import type { Cluster, Compute } from '../../model/fleet.ts';
import { fetchFromAnyProject } from './any-project.ts';
import { getFromGke } from './clients.ts';
import { type Dataset, failureOf, unlessAbsent } from './dataset.ts';

const minorOf = ({ values }: Cluster): string => minorVersion(rawText(values.master_version));

async function fetchInfo(
  run: Run,
  { project, location, name }: Pick<Cluster, 'project' | 'location' | 'name'>,
): Promise<Raw> {
  const path = `projects/${project}/locations/${location}/clusters/${name}:fetchClusterUpgradeInfo`;
  const answer = parseJson(decode(Buffer.concat(await getFromGke(run, path))));
  return isRecord(answer) ? answer : {};
}

function endsIn(info: Raw): NonNullable<Compute['support']>[string] {
  const dayOf = (time: unknown): string | undefined => /^\d{4}-\d\d-\d\d/.exec(rawText(time))?.[0];
  return { standard: dayOf(info.endOfStandardSupportTimestamp), extended: dayOf(info.endOfExtendedSupportTimestamp) };
}

export const support: Dataset = {
  name: 'support dates',
  service: 'container.googleapis.com',
  permission: 'container.clusters.get',
  role: 'roles/container.clusterViewer',
  lostWithout: "The end of a version's support will not be checked.",
  probe: (run, project) => unlessAbsent(fetchInfo(run, { project, location: 'us-central1', name: 'gke-parity-probe' })),

  async fetchForFleet(read) {
    if (!read.wanted.datasets.includes(support.name)) return [];
    const found: NonNullable<Compute['support']> = {};
    const isLacking = (cluster: Cluster): boolean => minorOf(cluster) !== '' && !found[minorOf(cluster)];
    const failures = await fetchFromAnyProject(read, (listed) => ({
      key: String(listed.length),
      isLacking,
      async send(project) {
        const lacking = listed.flatMap(({ clusters }) => clusters.filter(isLacking));
        // The last cluster on a version is asked, so the project whose turn it is comes last.
        const inTurn = [...lacking, ...lacking.filter((cluster) => cluster.project === project)];
        const asked = [...new Map(inTurn.map((cluster) => [minorOf(cluster), cluster]))].map(([minor, cluster]) =>
          failureOf(
            support,
            cluster.project,
            fetchInfo(read.run, cluster).then((info) => (found[minor] = endsIn(info))),
          ),
        );
        return (await Promise.all(asked)).find(Boolean);
      },
    }));
    // A copy, so that a late answer cannot change what is being audited.
    read.compute.support = { ...found };
    return [...new Map(failures.map((failure) => [failure.source, failure])).values()];
  },

  isInDump: (item) => 'endOfStandardSupportTimestamp' in item,
  // The answer names neither its cluster nor its version, but a patch is always of the same minor version.
  dumpReader: ({ compute }) => ({
    add: (item) => void ((compute.support ??= {})[minorVersion(rawText(item.patchTargetVersion))] = endsIn(item)),
  }),
  snapshotFields: {
    support: z
      .record(z.string(), z.object({ standard: z.string().optional(), extended: z.string().optional() }))
      .optional(),
  },
};

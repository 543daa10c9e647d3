// The caps on a project's CPUs and GPUs over all regions. Google gives them to some projects, mostly new ones.
import * as z from 'zod';
import { type Raw, rawRecords, rawText } from '../../base/json.ts';
import { answerAs, RECORD } from '../../io/answers.ts';
import type { Run } from '../../io/run.ts';
import type { Compute } from '../../model/fleet.ts';
import { projectInLink } from '../../model/ids.ts';
import type { Quota } from '../../model/quota.ts';
import { getFromCompute } from './clients.ts';
import type { Dataset } from './dataset.ts';
import { quotasIn, storedMetrics } from './quotas.ts';

declare module '../../model/fleet.ts' {
  interface Compute {
    /** By project, then by metric. Null where Google was asked and did not give them. */
    globalQuotas?: Record<string, Record<string, Quota> | null>;
  }
}

const PROJECT = z.object({ quotas: z.array(RECORD).optional() });

async function fetchProject(run: Run, project: string): Promise<Raw> {
  // The whole answer would have the project's metadata too.
  return answerAs(PROJECT, await getFromCompute(run, `projects/${project}`, { fields: 'quotas' }), 'a project');
}

/** Every project has some quotas, so an answer with none is no answer. */
function addProject(compute: Compute, project: string, raw: Raw): void {
  const isAnswer = rawRecords(raw.quotas).length > 0;
  (compute.globalQuotas ??= {})[project] = isAnswer ? quotasIn(raw, (metric) => metric.endsWith('_ALL_REGIONS')) : null;
}

export const globalQuotas: Dataset = {
  name: 'global quotas',
  permission: 'compute.projects.get',
  role: 'roles/compute.viewer',
  onRequest: true,
  lostWithout: 'The caps on CPUs and GPUs over all regions will not be checked.',
  probe: fetchProject,

  async fetchForProject({ run, wanted, compute }, { project, clusters }) {
    if (!wanted.datasets.includes(globalQuotas.name) || (clusters.length === 0 && !wanted.forPlan)) return;
    addProject(compute, project, {});
    addProject(compute, project, await fetchProject(run, project));
  },

  isInDump: ({ kind }) => kind === 'compute#project',
  dumpReader: ({ compute }) => ({
    add: (item) => addProject(compute, rawText(item.name) || (projectInLink(item.selfLink) ?? ''), item),
  }),
  snapshotFields: { globalQuotas: z.record(z.string(), storedMetrics.nullable()).optional() },
};

// A cluster that has left the audit, its group or its label's rules, though the matrix did not change. No other check would miss it.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { fail, pass, type Result } from '../audit/result.ts';
import { listed } from '../base/text.ts';
import type { Finding } from '../model/finding.ts';
import { projectOf } from '../model/ids.ts';
import type { Departure } from '../model/memory.ts';
import { backIn, labelsIn } from '../parity/roster.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    /** For a cluster that stays in its groups: the KEY=VALUE of the matrix that picked it before. */
    departure: { labels?: string[] };
  }
}

const RELABELLED = 'labels';

function reported({ roster }: Facts, { cluster, group, home, labels }: Departure, now: string[]): Result<'departure'> {
  if (labels)
    return fail<'departure'>({
      cluster,
      group: home,
      subject: RELABELLED,
      labels,
      message: `Its labels have changed, so it is judged as ${listed(now) || 'any other cluster'} and no longer as ${listed(labels) || 'any other cluster'}.`,
      advice: 'Other exceptions now apply to it, or another turn. If that is not meant, correct its labels.',
    });
  const others = listed(roster.clusters[cluster] ?? []);
  if (group === undefined)
    return fail({
      cluster,
      group: home,
      message: `Its project ${projectOf(cluster)} is no longer audited, though the matrix has not changed.`,
      advice:
        'The project was moved, relabelled or deleted, or the state that named it is gone. To go on auditing it, list it under `projects`.',
    });
  return fail({
    cluster,
    group,
    subject: group,
    message: `It is no longer in the group ${group}, though the matrix has not changed. It is now in ${others || 'no group'}.`,
    advice: "The group's rules no longer apply to it. If that is not meant, correct its labels.",
  });
}

function run(facts: Facts): Result<'departure'>[] {
  const { fleet, roster } = facts;
  const [labelsOf, isBack] = [labelsIn(roster.picked), backIn(fleet, roster)];
  const only = ({ cluster, subject, labels }: Finding): boolean =>
    isBack({ cluster: cluster ?? '', group: subject ?? undefined, labels });
  return [...roster.departures.map((each) => reported(facts, each, labelsOf(each.cluster))), pass({ only })];
}

export const departure: FleetCheck<'departure'> = {
  kind: 'departure',
  heading: ({ subject, labels }) =>
    labels ? 'cluster has other rules' : `cluster left ${subject ? 'its group' : 'the audit'}`,
  severity: 'warning',
  run,
};

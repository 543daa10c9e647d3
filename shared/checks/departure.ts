// A cluster that has left the audit, or its group, though the matrix did not change. No other check would miss it.
import type { Facts, FleetCheck } from '../audit/check.ts';
import { fail, pass, type Result } from '../audit/result.ts';
import { listed } from '../base/text.ts';
import type { Finding } from '../model/finding.ts';
import { projectOf } from '../model/ids.ts';
import type { Departure } from '../model/memory.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    departure: object;
  }
}

function reported({ roster }: Facts, { cluster, group, home }: Departure): Result<'departure'> {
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
  const { clusters, departures } = facts.roster;
  const isBack = ({ cluster, subject }: Finding): boolean =>
    facts.fleet.presence(cluster ?? '') === 'live' &&
    (subject === null || !!clusters[cluster ?? '']?.includes(subject));
  return [...departures.map((each) => reported(facts, each)), pass({ only: isBack })];
}

export const departure: FleetCheck<'departure'> = {
  kind: 'departure',
  heading: ({ subject }) => `cluster left ${subject ? 'its group' : 'the audit'}`,
  severity: 'warning',
  run,
};

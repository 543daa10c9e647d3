// Who made each change in the history. The audit log is asked as it is for drift, and never twice about one change.
import { MINUTE } from '../base/clock.ts';
import type { Change } from '../model/change.ts';
import type { ChangedBy, Finding } from '../model/finding.ts';

/** A change is logged when it is asked for, and shows in GKE only when its operation has got far enough. */
const LONGEST_OPERATION = 120 * MINUTE;

const KIND_OF = { created: 'unmanaged', deleted: 'missing', left: 'departure', changed: 'divergence' } as const;

type LookUp = (findings: Finding[], lastRun?: number) => Promise<Map<string, ChangedBy>>;

function keyOf({ kind, cluster, pool, attribute }: Pick<Finding, 'kind' | 'cluster' | 'pool' | 'attribute'>): string {
  return JSON.stringify([kind, cluster, pool, attribute]);
}

/** The drift that this change would be, had it been made outside Terraform. */
function asDrift({ event, cluster, pool, attribute, before, after }: Change): Finding {
  const place = { kind: KIND_OF[event], cluster, pool, attribute };
  const blank = {
    group: null,
    role: null,
    subject: null,
    declared: null,
    peers: null,
    terraform: null,
    message: '',
    advice: '',
  };
  return { ...place, ...blank, id: keyOf(place), against: ['state'], severity: 'info', live: after, state: before };
}

export async function withAuthors(
  changes: Change[],
  findings: Finding[],
  lastRun?: string,
  lookUp?: LookUp,
): Promise<Change[]> {
  const since = lastRun === undefined ? 0 : Date.parse(lastRun);
  const authors = new Map(
    findings.flatMap((finding) => (finding.changed_by ? [[keyOf(finding), finding.changed_by]] : [])),
  );
  const drifts = changes.map(asDrift);
  const unnamed = drifts.filter(({ id }) => !authors.has(id));
  for (const [id, author] of unnamed.length > 0 && lookUp ? await lookUp(unnamed, since) : []) authors.set(id, author);
  return changes.map((change, at) => {
    const author = authors.get(drifts[at]?.id ?? '');
    if (!author) return change;
    const age = since - Date.parse(author.at);
    if (age <= 0) return { ...change, changed_by: author };
    // An entry from before the last run is a slow operation's, or an earlier change's, which would blame the wrong person.
    return author.certain && age < LONGEST_OPERATION
      ? { ...change, changed_by: { ...author, certain: false } }
      : change;
  });
}

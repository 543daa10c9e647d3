// Acknowledges a finding, an incident, a cluster or a group in the store, for the command and for the on-demand function.
import { acknowledged, alertsNamed, isCoveredBy, outlasts } from '../alerts/acknowledge.ts';
import { findingsIn, isProblem, labelOf } from '../alerts/alert.ts';
import { DAY, isoTime } from '../base/clock.ts';
import { UsageError } from '../base/errors.ts';
import { groupedBy } from '../base/grouped.ts';
import { counted, inert, listed } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { Run } from '../io/run.ts';
import { isPlaceholder } from '../matrix/cross-checks.ts';
import { namedClusters } from '../matrix/needs.ts';
import { durationOf, Invalid } from '../matrix/parts.ts';
import type { Matrix } from '../matrix/schema.ts';
import { isInGroup } from '../matrix/select.ts';
import { type Narrowing, select } from '../report/selection.ts';
import { readLedger, withLease } from '../store/lease.ts';
import type { Acknowledgement, AdvanceAck, Alert, Ledger } from '../store/ledger.ts';
import { ABSENT, type Store } from '../store/store.ts';

const MAX_DAYS = 90;
const MAX_REASON_LENGTH = 500;

/** It names one of `id`, `cluster` and `group`. */
export interface AckRequest extends Narrowing {
  id?: string;
  /** A duration, such as 12h. */
  for: string;
  reason: string;
  by?: string;
}

export interface AckResult extends AdvanceAck {
  findings: { id: string; label: string }[];
  /** What it leaves out, and what became of other acknowledgements, in sentences. */
  remarks: string[];
}

function lengthOf(text: string): number {
  try {
    const length = durationOf(text);
    if (length > 0 && length <= MAX_DAYS * DAY) return length;
    throw new Invalid(`must be more than 0, and at most ${MAX_DAYS}d. To accept a finding for longer, add a waiver`);
  } catch (error) {
    throw error instanceof Invalid ? new UsageError(`\`for\` ${error.message}.`) : error;
  }
}

/** The clusters and groups are those of the last audit, and those that the matrix names. */
function placeOf(
  { memory }: Ledger,
  matrix: Matrix,
  { cluster, group }: Narrowing,
): Pick<AdvanceAck, 'clusters' | 'group'> {
  const seen = memory?.roster.clusters ?? {};
  const names = Object.fromEntries(Object.entries(matrix.clusters ?? {}).map(([name, id]) => [id, name]));
  const groups = [...new Set([...Object.values(seen).flat(), ...Object.keys(matrix.groups ?? {})])].map((name) => ({
    name,
    clusters: [],
  }));
  const known = [...new Set([...Object.keys(seen), ...namedClusters(matrix)])];
  const clusters = [...select({ names, groups, clusters: known }, { cluster, group }).clusters];
  if (clusters.length > 1)
    throw new UsageError(`${inert(cluster ?? '')} could be ${listed(clusters)}; write project/location/name`);
  return group === undefined ? { clusters } : { group };
}

function ackText({ by, until, reason }: Acknowledgement): string {
  return `${by ? `by ${by} ` : ''}until ${timeText(until)} (${reason})`;
}

/** What a page lists for the place, though it is not the place's own: blind spots, and findings about a cluster's groups. */
function leftBeside({ open, memory }: Ledger, { clusters = [] }: Partial<AdvanceAck>, covered: Set<Alert>): Alert[] {
  const groups = clusters.flatMap((id) => memory?.roster.clusters[id] ?? []);
  const isListed = ({ about }: Alert): boolean =>
    isProblem(about) || (about.cluster === null && groups.some((name) => isInGroup(name, about.group ?? '')));
  return Object.values(open).filter(
    (alert) => alert.about.severity !== 'info' && !covered.has(alert) && isListed(alert),
  );
}

/** One that is made in advance replaces any for the same place, so that it can be ended early. */
function withAck(ledger: Ledger, matrix: Matrix, request: AckRequest, ack: Acknowledgement): [Ledger, AckResult] {
  const place = request.id === undefined ? placeOf(ledger, matrix, request) : undefined;
  const isCovered = (alert: Alert): boolean =>
    findingsIn([alert]).some((finding) => isCoveredBy({ ...ack, ...place }, finding, ledger.memory?.roster));
  const alerts = place ? Object.values(ledger.open).filter(isCovered) : alertsNamed(ledger, request.id ?? '');
  const isReplaced = ({ clusters, group }: AdvanceAck): boolean =>
    !!place && group === place.group && clusters?.[0] === place.clusters?.[0];
  const acks = ledger.acks ?? [];
  const staying = alerts.flatMap((alert) => (alert.ack && outlasts(alert, ack) ? ackText(alert.ack) : []));
  const left = place ? leftBeside(ledger, place, new Set(alerts)).filter((alert) => !outlasts(alert, ack)) : [];
  const remarks = [
    ...(left.length > 0
      ? [
          `This does not cover: ${listed(left.map(({ about }) => `${labelOf(about)} (${about.id})`))}. Acknowledge each by its id.`,
        ]
      : []),
    ...acks
      .filter((each) => isReplaced(each) && outlasts({ ack: each }, ack))
      .map((each) => `This shortens the one ${ackText(each)}.`),
    ...[...groupedBy(staying, String)].map(
      ([text, same]) => `${counted(same.length, 'finding stays', 'findings stay')} acknowledged ${text}.`,
    ),
  ];
  const next = {
    ...acknowledged(ledger, alerts, ack),
    ...(place && { acks: [...acks.filter((each) => !isReplaced(each)), { ...ack, ...place }] }),
  };
  return [
    next,
    { ...ack, ...place, findings: alerts.map(({ about }) => ({ id: about.id, label: labelOf(about) })), remarks },
  ];
}

/** `matrix` is left out when there is none at hand. */
export async function acknowledge(
  run: Run,
  store: Store,
  matrix: Matrix | undefined,
  request: AckRequest,
): Promise<AckResult> {
  const ack = { until: isoTime(run.startedAt + lengthOf(request.for)), reason: request.reason.trim(), by: request.by };
  if ([request.id, request.cluster, request.group].filter((each) => each !== undefined).length !== 1)
    throw new UsageError('ack needs one of an id, `cluster` and `group`.');
  if (ack.reason === '' || isPlaceholder(ack.reason) || ack.reason.length > MAX_REASON_LENGTH)
    throw new UsageError(`\`reason\` must say who is on it or why, in at most ${MAX_REASON_LENGTH} characters.`);
  // A wrong name is refused before taking the lease, which would write a ledger into a mistyped store.
  const { ledger, generation } = await readLedger(run, store);
  withAck(ledger, matrix ?? {}, request, ack);
  if (generation === ABSENT) throw new UsageError(`${store.location} has no ledger. Check the store's address.`);
  return withLease(run, store, matrix, async (leased) => {
    const [next, result] = withAck(leased.ledger, matrix ?? {}, request, ack);
    leased.ledger = next;
    await leased.save();
    return result;
  });
}

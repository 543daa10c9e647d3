// Gathers all that is known of one finding.
import { findAttribute, POOLS, read, settingsOf } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { valueText } from '../attributes/value-text.ts';
import { type Checked, seatOf } from '../audit/run-checks.ts';
import { RunError, UsageError } from '../base/errors.ts';
import { groupedBy } from '../base/grouped.ts';
import { clipped, counted, inert } from '../base/text.ts';
import { type Run, withShare } from '../io/run.ts';
import type { Change } from '../model/change.ts';
import { levelOf, placeName } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import { UNKNOWN } from '../model/fleet.ts';
import type { Seat } from '../parity/table.ts';
import type { ExplainedFinding, PeerValue, RuleLine } from '../report/explanation.ts';
import { heading, placeText } from '../report/finding-text.ts';
import type { Report } from '../report/report.ts';
import type { LoadedMatrix } from '../sources/matrix-file.ts';
import type { Store } from '../store/store.ts';
import { waiverFor, waiverLine } from '../waivers/writing.ts';
import type { Audit } from './audit.ts';
import { changesInStore, NoHistory } from './changes.ts';

const MOST_CANDIDATES = 10;
const MOST_CHANGES = 10;
const HISTORY_SHOWN = '90d';
const HISTORY_SHARE = 0.5;

function findingAt({ findings, waived, blind_spots: blindSpots }: Report, id: string): Finding {
  // The text report shows an id in brackets, and they are easily copied with it.
  const start = id.replace(/[[\]\s]/g, '').toLowerCase();
  if (start === '') throw new UsageError("Give the start of a finding's id.");
  const matches = [...findings, ...waived].filter(({ id }) => id.startsWith(start));
  const [only, other] = matches;
  if (only && !other) return only;
  const quoted = `"${inert(clipped(start, 40))}"`;
  if (other) {
    const lines = matches
      .slice(0, MOST_CANDIDATES)
      .map((each) => inert(`  ${each.id}  ${heading(each)} in ${placeText(each)}`));
    throw new UsageError(
      [`${matches.length} findings have an id that begins with ${quoted}. Give more of it.`, ...lines].join('\n'),
    );
  }
  const spot = blindSpots.find(({ id }) => id.startsWith(start));
  if (spot) throw new RunError(inert(`${spot.id} is a blind spot: ${spot.source}. ${spot.reason} ${spot.advice}`));
  const none = `No finding of this audit has an id that begins with ${quoted}.`;
  if (blindSpots.length > 0)
    throw new RunError(
      `${none} It may be hidden by ${counted(blindSpots.length, 'blind spot')}; \`audit\` lists them.`,
    );
  throw new UsageError(
    `${none} It may be fixed, or come from other sources or another matrix. A finding on who moved needs the same --store.`,
  );
}

/** The finding, and those that follow from it. */
export function findingsToWaive(report: Report, id: string): Finding[] {
  const finding = findingAt(report, id);
  if ('waiver' in finding)
    throw new UsageError(`${finding.id} is waived already. To renew its waiver, change the \`until\`.`);
  if (finding.kind === 'waiver') throw new UsageError(`${finding.id} is about a waiver. Renew or delete that one.`);
  const effects = groupedBy(report.findings, ({ caused_by: cause }) => cause);
  const withEffects = (cause: Finding): Finding[] => [cause, ...(effects.get(cause.id) ?? []).flatMap(withEffects)];
  return withEffects(finding);
}

/** The finding's attribute in each cluster or pool of its row, with what the table made of it. */
function peerValues({ table }: Checked, finding: Finding, seat?: Seat): PeerValue[] {
  const attribute = findAttribute(levelOf(finding), finding.attribute ?? '');
  if (!attribute || !seat || seat.row.peers.length < 2) return [];
  const columns = table.columns(seat.group, seat.row, attribute);
  return seat.row.peers.map((peer) => {
    const { place, member } = peer;
    const cells = columns.flatMap((column) => table.cellIn(column, peer) ?? []);
    const value = attribute === POOLS ? cells[0]?.whole : read(place, attribute);
    const outcome = cells[0]?.outcome;
    return {
      cluster: place.cluster.id,
      pool: place.pool?.name ?? null,
      value: value === UNKNOWN ? 'unknown' : valueText(shown(attribute, value), finding.keys),
      reference: member.isReference,
      excepted_at: outcome?.is === 'excepted' ? outcome.by?.line : undefined,
    };
  });
}

function rulesOf({ bases }: Checked, { id }: Finding, { file, text }: NonNullable<LoadedMatrix['source']>): RuleLine[] {
  const lines = text.split(/\r?\n/);
  const byPath = new Map(bases.get(id)?.rules?.flatMap((rule) => (rule ? [[rule.path, rule] as const] : [])));
  return [...byPath.values()]
    .sort((a, b) => a.line - b.line)
    .map((rule) => ({ file, ...rule, text: lines[rule.line - 1]?.trim() ?? '' }));
}

/** The changes in the finding's own place and, against peers, in theirs. A pool goes by its base name, since it may have been replaced. */
async function recordedChanges(run: Run, store: Store, finding: Finding, seat?: Seat): Promise<Change[]> {
  const named = findAttribute(levelOf(finding), finding.attribute ?? '');
  const peers = finding.against.includes('peers') ? (seat?.row.peers ?? []) : [];
  const places = new Set([
    placeName(finding.cluster ?? '', finding.pool),
    ...peers.map(({ place }) => placeName(place.cluster.id, place.pool?.name)),
  ]);
  const isOfPools = named?.derived?.fromPools !== undefined;
  const settings = isOfPools
    ? settingsOf(named).map(({ path }) => path)
    : (named?.derived?.from ?? (named && [(named.entry?.of ?? named).path]));
  const log = await changesInStore(withShare(run, HISTORY_SHARE), store, { since: HISTORY_SHOWN }).catch(
    (error: unknown) => {
      if (error instanceof NoHistory) return undefined;
      throw error;
    },
  );
  const bearsOnIt = (change: Change): boolean =>
    places.has(placeName(change.cluster, named === POOLS || isOfPools ? null : change.pool)) &&
    (change.attribute === null || (settings?.includes(change.attribute) ?? true));
  return (log?.changes ?? []).filter(bearsOnIt).slice(-MOST_CHANGES);
}

export async function explain(
  run: Run,
  { source }: LoadedMatrix,
  { report, checked }: Audit,
  start: string,
  store?: Store,
): Promise<ExplainedFinding> {
  const finding = findingAt(report, start);
  const seat = seatOf(checked, finding);
  const isWaivable = !('waiver' in finding) && finding.kind !== 'waiver';
  return {
    version: 1,
    finding,
    rules: source ? rulesOf(checked, finding, source) : [],
    peers: peerValues(checked, finding, seat),
    changes: store ? await recordedChanges(run, store, finding, seat) : null,
    waiver: isWaivable ? waiverLine(waiverFor([finding]), run.startedAt) : null,
  };
}

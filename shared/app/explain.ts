// Gathers all that is known of one finding.
import { findAttribute, read } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { valueText } from '../attributes/value-text.ts';
import type { Checked } from '../audit/run-checks.ts';
import { RunError, UsageError } from '../base/errors.ts';
import { clipped, counted, inert } from '../base/text.ts';
import { type Run, withShare } from '../io/run.ts';
import { ruleLines } from '../matrix/rule-lines.ts';
import { picksCluster } from '../matrix/select.ts';
import type { Change } from '../model/change.ts';
import type { Finding } from '../model/finding.ts';
import { type Place, UNKNOWN } from '../model/fleet.ts';
import type { ExplainedFinding, PeerValue } from '../report/explanation.ts';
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

function findingAt({ findings, waived, blind_spots: blindSpots }: Report, start: string): Finding {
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
  throw new UsageError(`${none} It may be fixed, or come from other sources or another matrix.`);
}

/** The finding's attribute in each cluster or pool that shares a peer set with its place. */
function peerValues({ groups }: Checked, finding: Finding): PeerValue[] {
  const { cluster, pool, subject, keys } = finding;
  const isPool = cluster === null ? subject !== null : pool !== null;
  const attribute = findAttribute(isPool ? 'pool' : 'cluster', finding.attribute ?? '');
  if (!attribute) return [];
  const isSelf = (place: Place): boolean => place.cluster.id === cluster && (place.pool?.name ?? null) === pool;
  const peerSet = groups
    .filter(({ name }) => name === finding.group)
    .flatMap(({ peerSets }) => peerSets)
    .find(({ label = null, peers }) =>
      cluster === null ? label === subject : peers.some(({ place }) => isSelf(place)),
    );
  return (peerSet && peerSet.peers.length > 1 ? peerSet.peers : []).map(({ place, isReference }) => {
    const value = read(place, attribute);
    return {
      cluster: place.cluster.id,
      pool: place.pool?.name ?? null,
      value: value === UNKNOWN ? 'unknown' : valueText(shown(attribute, value), keys),
      reference: isReference,
    };
  });
}

async function recordedChanges(run: Run, store: Store, { cluster, pool, attribute }: Finding): Promise<Change[]> {
  const named = findAttribute(pool === null ? 'cluster' : 'pool', attribute ?? '');
  const settings = named?.derived?.from ?? (named && [(named.entry?.of ?? named).path]);
  const log = await changesInStore(withShare(run, HISTORY_SHARE), store, { since: HISTORY_SHOWN }).catch(
    (error: unknown) => {
      if (error instanceof NoHistory) return undefined;
      throw error;
    },
  );
  const bearsOnIt = (change: Change): boolean =>
    change.cluster === cluster &&
    change.pool === pool &&
    (change.attribute === null || (settings?.includes(change.attribute) ?? true));
  return (log?.changes ?? []).filter(bearsOnIt).slice(-MOST_CHANGES);
}

export async function explain(
  run: Run,
  { matrix, source }: LoadedMatrix,
  { report, checked }: Audit,
  start: string,
  store?: Store,
): Promise<ExplainedFinding> {
  const finding = findingAt(report, start);
  const cluster = checked.snapshot.clusters.find(({ id }) => id === finding.cluster) ?? { id: finding.cluster ?? '' };
  const applies = (key: string): boolean => picksCluster(matrix.clusters?.[key] ?? key, cluster);
  const rules = source ? ruleLines(source.text, finding, applies).map((rule) => ({ file: source.file, ...rule })) : [];
  const isWaivable = !('waiver' in finding) && finding.kind !== 'waiver';
  return {
    version: 1,
    finding,
    rules,
    peers: peerValues(checked, finding),
    changes: store ? await recordedChanges(run, store, finding) : null,
    waiver: isWaivable ? waiverLine(waiverFor([finding]), run.startedAt) : null,
  };
}

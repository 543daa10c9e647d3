// Work under way that explains a finding: a Terraform apply, a GKE operation, or GKE's own upgrade.
// An explained finding stays in the report and in the exit status. Only its announcement waits (alerts/waits.ts).
import { findAttribute, POOLS, read } from '../attributes/catalogue.ts';
import { groupedBy } from '../base/grouped.ts';
import { rawText } from '../base/json.ts';
import { compareVersions, minorSkew } from '../gke/versions.ts';
import { columnKey, levelOf } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import { type Cluster, NOT_CREATED, type Place, type Pool, resourceOf } from '../model/fleet.ts';
import { APPLY_LIMIT, isApply, type StateLock } from '../model/terraform.ts';
import { sidesOfTie } from '../model/ties.ts';
import type { AppliedExpectation } from '../parity/expectations.ts';
import { usesReference } from '../parity/operators.ts';
import type { Facts } from './check.ts';
import type { Basis } from './result.ts';

export type Explanation =
  { by: 'apply'; lockedAt: number; who?: string } | { by: 'operation'; isVersionOrSize: boolean } | { by: 'upgrade' };

const VERSIONS = ['version', 'master_version', 'minor_version'];

/** An apply causes these for a moment. It does not take a zone down, or make a date pass. */
const CAUSED_BY_APPLIES: string[] = ['divergence', 'missing', 'unmanaged', 'fit', 'departure'];

/** Pools are upgraded if they ask for it. A control plane in no channel, whose pools all opt out, is upgraded by hand. */
function upgradesItself({ cluster, pool }: Pick<Place, 'cluster' | 'pool'>): boolean {
  const asksForIt = ({ values }: Pool): boolean => values['management.auto_upgrade'] === true;
  if (pool) return asksForIt(pool);
  const channel = rawText(cluster.values['release_channel.channel']).toUpperCase();
  return !['', 'UNSPECIFIED'].includes(channel) || cluster.pools.some(asksForIt);
}

/** The versions that a finding's own is held against. Empty if the matrix names one itself. */
function othersVersions({ against, attribute, peers }: Finding, rules: AppliedExpectation[]): unknown[] {
  const ofPeers = against.includes('peers') ? [peers] : [];
  if (!against.includes('matrix')) return ofPeers;
  const own = rules.filter((rule) => rule.attribute.path === attribute);
  if (!own.every(({ tests }) => tests?.every(usesReference))) return [];
  return [...ofPeers, ...own.flatMap((rule) => rule.references?.map((each) => read(each, rule.attribute)) ?? [])];
}

function isUpgrade(finding: Finding, places: Pick<Place, 'cluster' | 'pool'>[], rules: AppliedExpectation[]): boolean {
  if (finding.against.includes('state') || !VERSIONS.includes(finding.attribute ?? '')) return false;
  const tie = sidesOfTie(finding);
  const values = tie.length > 0 ? tie.map(({ value }) => value) : [finding.live, ...othersVersions(finding, rules)];
  const versions = values.map(rawText).sort(compareVersions);
  const [oldest = '', newest = ''] = [versions[0], versions.at(-1)];
  if (versions.length < 2 || oldest === '' || minorSkew(oldest, newest) > 1) return false;
  // In a tie, the clusters that are ahead have nothing left to do.
  const ahead = new Set(tie.find(({ value }) => value === newest)?.clusters);
  const waiting = places.filter(({ cluster }) => !ahead.has(cluster.id));
  return waiting.length > 0 && waiting.every(upgradesItself);
}

/** Returns a function from a finding to all that explains it, with a lock of any age. */
export function explainer(
  { fleet, states, owners, plan, expectations, groups }: Facts,
  findings: Finding[],
  bases: ReadonlyMap<string, Basis>,
): (finding: Finding) => Explanation[] {
  const applying = states.read.filter(({ lock }) => lock && isApply(lock));
  const locksBySource = new Map(applying.map(({ source, lock }) => [source, lock]));
  const locksByCluster = new Map(
    applying.flatMap(({ resources, lock }) => resources.map(({ cluster }) => [fleet.idOf(cluster), lock] as const)),
  );

  const versionRules = groupedBy(
    expectations.filter(({ attribute }) => VERSIONS.includes(attribute.path)),
    ({ place }) => resourceOf(place),
  );

  const placesOf = (finding: Finding): { cluster: Cluster; pool?: Pool }[] => {
    const tied = bases.get(finding.id)?.tied;
    if (tied) return tied;
    const cluster = fleet.get(finding.cluster ?? '');
    return cluster ? [{ cluster, pool: cluster.pools.find(({ name }) => name === finding.pool) }] : [];
  };

  /** A pool in a state of its own is changed by that state or by its cluster's, and by no other pool's. */
  const locksOn = ({ cluster, pool }: Pick<Place, 'cluster' | 'pool'>): (StateLock | undefined)[] => {
    const owner = pool && owners.get(pool);
    if (!owner) return [locksByCluster.get(cluster.id)];
    return [owner, owners.get(cluster)].map((each) => locksBySource.get(each?.record.source ?? ''));
  };

  const ownLocks = (finding: Finding, places = placesOf(finding)): StateLock[] =>
    (places.length > 0 ? places.flatMap(locksOn) : [locksByCluster.get(finding.cluster ?? '')]).filter(
      (lock) => lock !== undefined,
    );

  // A pipeline applies one change to one cluster after another. Those that it has done, or has yet to do, differ from
  // their peers for as long as it is changing the same setting in another.
  const locksBySetting = new Map(
    findings
      .filter(({ kind, cluster }) => kind === 'divergence' && locksByCluster.has(cluster ?? ''))
      .flatMap((finding) => ownLocks(finding).map((lock) => [columnKey(finding), lock] as const)),
  );
  // A cluster has two pools for a moment while one replaces the other, which can leave any peer without a match.
  const locksByGroup = new Map(
    (applying.length > 0 ? groups : []).map(({ name, members }) => [
      name,
      members.flatMap(({ place }) => locksByCluster.get(place.cluster.id) ?? []),
    ]),
  );
  const peersLocks = (finding: Finding): StateLock[] => {
    if (applying.length === 0 || finding.kind !== 'divergence' || finding.against.join() !== 'peers') return [];
    if (finding.attribute === POOLS.path) return locksByGroup.get(finding.group ?? '') ?? [];
    const inputs = findAttribute(levelOf(finding), finding.attribute ?? '')?.derived?.from ?? [];
    return [finding.attribute, ...inputs].flatMap(
      (path) => locksBySetting.get(columnKey({ ...finding, attribute: path })) ?? [],
    );
  };

  return (finding) => {
    if (plan) return [];
    const places = placesOf(finding);
    const locks = [...ownLocks(finding, places), ...peersLocks(finding)];
    const explanations: Explanation[] = [];
    for (const lock of CAUSED_BY_APPLIES.includes(finding.kind) ? new Set(locks) : [])
      explanations.push({ by: 'apply', lockedAt: lock.created, who: lock.who });
    const isTie = finding.cluster === null;
    if (finding.changing || (isTie && places.some(({ cluster, pool }) => (pool ?? cluster).changing))) {
      const isVersionOrSize =
        finding.through !== undefined || [...VERSIONS, 'node_count', 'nodes_total'].includes(finding.attribute ?? '');
      explanations.push({ by: 'operation', isVersionOrSize });
    }
    // Nodes that are still to come are an ordinary scale-up, until that has taken too long.
    const isAboutNodes = finding.subject === NOT_CREATED || finding.attribute === 'nodes_total';
    if (isAboutNodes && places.some(({ pool }) => pool?.creating))
      explanations.push({ by: 'operation', isVersionOrSize: false });
    const rules = isTie ? [] : places.flatMap(({ cluster, pool }) => versionRules.get(pool ?? cluster) ?? []);
    if (finding.kind === 'divergence' && isUpgrade(finding, places, rules)) explanations.push({ by: 'upgrade' });
    return explanations;
  };
}

/** The usual advice blames a person or the code. It would mislead about an upgrade, or about an apply that died. */
function adviceFor({ advice, against }: Finding, explanations: Explanation[], hasStaleLock: boolean): string {
  if (explanations.some(({ by }) => by === 'upgrade'))
    return 'GKE upgrades a fleet over days. If this lasts, look for a maintenance exclusion or a paused upgrade on the clusters that are behind, or upgrade them yourself.';
  return hasStaleLock && against.includes('state')
    ? `An apply may have died before it wrote the state. If so, run \`terraform force-unlock\` and apply again. If not: ${advice}`
    : advice;
}

/** Sets `explained_by` to the first explanation that still holds. */
export function withExplanation(finding: Finding, explanations: Explanation[], now: number): Finding {
  if (explanations.length === 0) return finding;
  const isStale = (each: Explanation): boolean => each.by === 'apply' && now - each.lockedAt >= APPLY_LIMIT;
  const current = explanations.find((each) => !isStale(each));
  const advice = adviceFor(finding, explanations, explanations.some(isStale));
  return { ...finding, advice, ...(current && { explained_by: current.by }) };
}

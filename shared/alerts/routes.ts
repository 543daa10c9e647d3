// Which incident a finding belongs to, and the channel, threshold and timing of that incident.
import type { Checked } from '../audit/run-checks.ts';
import { DAY } from '../base/clock.ts';
import type { Matrix, SlackSettings } from '../matrix/schema.ts';
import { selects } from '../matrix/select.ts';
import type { Finding } from '../model/finding.ts';
import { type Cluster, NOTHING_UNKNOWN, type Severity } from '../model/fleet.ts';
import { parseClusterId, projectOf } from '../model/ids.ts';
import type { Tracked } from '../store/ledger.ts';

export interface Route {
  channel?: string;
  min_severity: Severity;
  for: number;
  remind: number;
  upgrade_grace: number;
}

const DEFAULTS = { min_severity: 'warning', for: 0, remind: DAY, upgrade_grace: 14 * DAY } as const;

export const BLIND_SPOTS = 'blind spots';
const BROKEN_MATRIX = 'broken matrix';
const OVER_LIMIT = 'audit over its limit';

/** The incidents of a run that has no report. */
export const NO_AUDIT = [BROKEN_MATRIX, OVER_LIMIT];

function topicOf({ kind, group, cluster, subject }: Finding): string {
  if (kind === 'blind-spot') return BLIND_SPOTS;
  if (kind === 'broken-matrix') return BROKEN_MATRIX;
  if (kind === 'over-limit') return OVER_LIMIT;
  if (kind === 'rollout') return `rollout ${subject}`;
  if (group !== null) return `group ${group}`;
  return cluster === null ? 'the matrix' : `project ${projectOf(cluster)}`;
}

/** An incident's key is its topic, such as `group edge`. One of `slack.routes` makes it `to #payments: group edge`. */
export function incidentOf({ finding, routed_to }: Pick<Tracked, 'finding' | 'routed_to'>): string {
  return routed_to === undefined ? topicOf(finding) : `to ${routed_to}: ${topicOf(finding)}`;
}

export interface IncidentKey {
  topic: string;
  routedTo?: string;
  group?: string;
  project?: string;
  rollout?: string;
}

export function parseKey(key: string): IncidentKey {
  const [, routedTo, topic = key] = /^to (.+?): (.*)$/s.exec(key) ?? [];
  const named = (type: string): string | undefined =>
    topic.startsWith(`${type} `) ? topic.slice(type.length + 1) : undefined;
  return { topic, routedTo, group: named('group'), project: named('project'), rollout: named('rollout') };
}

/** The matrix's own channel or, if it has none, that of the first group or route that has one. */
export function defaultChannel({ slack, groups = {} }: Matrix): string | undefined {
  return (
    slack?.channel ??
    Object.values(groups).find((group) => group.slack?.channel)?.slack?.channel ??
    slack?.routes?.[0]?.channel
  );
}

/** A group made by `per`, such as apps/shop, has the settings of `apps`. */
function groupSettings({ groups }: Matrix, name?: string | null): SlackSettings | undefined {
  if (name === undefined || name === null) return undefined;
  return (groups?.[name] ?? groups?.[name.replace(/\/[^/]*$/, '')])?.slack;
}

/**
 * Returns a function from a finding to the channel that `slack.routes` gives it, if that is not the default one. A
 * finding about a whole group follows a route only when all of the group's clusters do.
 */
export function router(
  matrix: Matrix,
  { snapshot, groups, claims }: Checked,
): (finding: Finding) => string | undefined {
  const routes = matrix.slack?.routes ?? [];
  if (routes.length === 0) return () => undefined;
  const channelOf = (cluster: Cluster): string | undefined =>
    routes.find(({ select }) => selects(select, cluster))?.channel;
  const byCluster = new Map(snapshot.clusters.map((cluster) => [cluster.id, channelOf(cluster)]));
  const byGroup = new Map(
    groups.map(({ name, members }) => {
      const channels = new Set(members.map(({ place }) => byCluster.get(place.cluster.id)));
      return [name, channels.size === 1 ? [...channels][0] : undefined];
    }),
  );
  /** A cluster that is missing goes by the labels in its state, or else by its group. */
  const ofMissing = (id: string, group: string | null): string | undefined => {
    const ref = parseClusterId(id);
    const values = claims.get(id)?.cluster[0]?.record.values ?? {};
    const recorded = ref && { ...ref, id, values, unknown: NOTHING_UNKNOWN, changing: false, pools: [] };
    return (recorded && channelOf(recorded)) ?? byGroup.get(group ?? '');
  };
  const fallback = defaultChannel(matrix);
  return ({ cluster, group }) => {
    if (groupSettings(matrix, group)?.channel) return undefined;
    const ofCluster = (id: string): string | undefined =>
      byCluster.has(id) ? byCluster.get(id) : ofMissing(id, group);
    const channel = cluster === null ? byGroup.get(group ?? '') : ofCluster(cluster);
    return channel === fallback ? undefined : channel;
  };
}

/** A rollout's key does not name its group, so that is given as `group`. */
export function routeOf(matrix: Matrix, incident: string, group?: string | null): Route {
  const key = parseKey(incident);
  return {
    ...DEFAULTS,
    channel: defaultChannel(matrix),
    ...matrix.slack,
    ...groupSettings(matrix, key.group ?? group),
    ...(key.routedTo !== undefined && { channel: key.routedTo }),
    // Problems of the audit itself are always announced, whatever `min_severity` says.
    ...((incident === BLIND_SPOTS || NO_AUDIT.includes(incident)) && { min_severity: 'warning' }),
  };
}

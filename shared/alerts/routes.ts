// Which of the matrix's routes and destinations select a finding, and the settings that follow from that.
import type { Checked } from '../audit/run-checks.ts';
import { DAY } from '../base/clock.ts';
import type { Matrix, SlackSettings } from '../matrix/schema.ts';
import { selects } from '../matrix/select.ts';
import type { Finding } from '../model/finding.ts';
import { type Cluster, NOTHING_UNKNOWN, rank, type Severity } from '../model/fleet.ts';
import { parseClusterId } from '../model/ids.ts';
import type { Alert } from '../store/ledger.ts';
import { findingOf, isProblem } from './alert.ts';
import type { Timing } from './waits.ts';

/** The parts of a matrix that say who is told. */
export type Routes = Pick<Matrix, 'name' | 'slack' | 'groups' | 'notify'>;

export interface Route extends Timing {
  min_severity: Severity;
  remind: number;
}

type Routing = Pick<Alert, 'route' | 'selected_by'>;

const DEFAULTS: Route = { min_severity: 'warning', for: 0, remind: DAY, upgrade_grace: 14 * DAY };

/** The matrix's own channel or, if it has none, that of the first group or route that has one. */
export function defaultChannel({ slack, groups = {} }: Routes): string | undefined {
  const settings = [slack, ...Object.values(groups).map((group) => group.slack), ...(slack?.routes ?? [])];
  return settings.find((each) => each?.channel)?.channel;
}

/** A group made by `per`, such as apps/shop, has the settings of `apps`. */
export function groupSettings({ groups }: Routes, name?: string | null): SlackSettings | undefined {
  if (!groups || name === undefined || name === null) return undefined;
  return (groups[name] ?? groups[name.replace(/\/[^/]*$/, '')])?.slack;
}

/** A whole group follows a route only when all of its clusters do, and goes to any destination that selects one of them. */
function ofAll(routings: Routing[]): Routing {
  const [route, ...others] = routings.map((each) => each.route);
  const hasOneChannel = others.every((other) => other?.channel === route?.channel);
  const names = [...new Set(routings.flatMap((each) => each.selected_by ?? []))];
  return {
    route: others.every((other) => other === route) ? route : hasOneChannel ? { channel: route?.channel } : undefined,
    selected_by: names.length > 0 ? names : undefined,
  };
}

/** The route has a channel only if that takes the finding elsewhere than it would go without. */
export function router(matrix: Matrix, { snapshot, groups, claims }: Checked): (finding: Finding) => Routing {
  const routes = (matrix.slack?.routes ?? []).map(({ select, ...settings }) => ({ select, settings }));
  const selective = Object.entries(matrix.notify ?? {}).flatMap(([name, { select }]) =>
    select ? { name, select } : [],
  );
  if (routes.length + selective.length === 0) return () => ({});
  const ofCluster = (cluster: Cluster): Routing => {
    const names = selective.filter(({ select }) => selects(select, cluster)).map(({ name }) => name);
    const route = routes.find(({ select }) => selects(select, cluster))?.settings;
    return { route, selected_by: names.length > 0 ? names : undefined };
  };
  const byCluster = new Map(snapshot.clusters.map((cluster) => [cluster.id, ofCluster(cluster)]));
  const byGroup = new Map(
    groups.map(({ name, members }) => [name, ofAll(members.map(({ place }) => byCluster.get(place.cluster.id) ?? {}))]),
  );
  /** A cluster that is missing goes by the labels in its state, or else by its group. */
  const ofMissing = (id: string, ofGroup: Routing): Routing => {
    const ref = parseClusterId(id);
    const values = claims.get(id)?.cluster[0]?.record.values;
    const own = ref
      ? ofCluster({ ...ref, id, values: values ?? {}, unknown: NOTHING_UNKNOWN, changing: false, pools: [] })
      : {};
    return { route: own.route ?? ofGroup.route, selected_by: (values ? own : ofAll([own, ofGroup])).selected_by };
  };
  const fallback = defaultChannel(matrix);
  return ({ cluster, group }) => {
    const ofGroup = byGroup.get(group ?? '') ?? {};
    const routing = cluster === null ? ofGroup : (byCluster.get(cluster) ?? ofMissing(cluster, ofGroup));
    const { channel = fallback, ...settings } = routing.route ?? {};
    const isElsewhere = channel !== fallback && !groupSettings(matrix, group)?.channel;
    return isElsewhere ? routing : { ...routing, route: Object.keys(settings).length > 0 ? settings : undefined };
  };
}

/** Each setting is the group's, or else the route's, or else the matrix's. */
export function routeOf(routes: Routes, alert: Pick<Alert, 'about' | 'route'>): Route {
  return { ...DEFAULTS, ...routes.slack, ...alert.route, ...groupSettings(routes, findingOf(alert)?.group) };
}

/** Problems of the audit itself are always announced, whatever `min_severity` says. */
export function meetsThreshold(routes: Routes, alert: Pick<Alert, 'about' | 'route'>): boolean {
  return isProblem(alert.about) || rank(alert.about.severity) >= rank(routeOf(routes, alert).min_severity);
}

// Which of the matrix's routes and destinations select a finding, and the settings that follow from that.
import type { Checked } from '../audit/run-checks.ts';
import { DAY } from '../base/clock.ts';
import type { Matrix, SlackSettings } from '../matrix/schema.ts';
import type { Selector } from '../matrix/selectors.ts';
import { selects } from '../matrix/select.ts';
import type { Finding } from '../model/finding.ts';
import { type Cluster, rank, type Severity } from '../model/fleet.ts';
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

const DEFAULTS = { min_severity: 'warning', for: 0, upgrade_grace: 14 * DAY } as const;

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
  /** A destination goes by the labels in the state too, since a change by hand may have removed them. */
  const ofCluster = (id: string, live?: Cluster): Routing => {
    const ref = parseClusterId(id);
    const recorded = claims.get(id)?.cluster[0]?.record.values;
    const known = [live?.values, recorded].flatMap((values) => (ref && values ? { ...ref, values } : []));
    // A cluster that is gone and in no state may have had any label.
    const isSelected = (select: Selector): boolean =>
      known.length > 0 || !ref
        ? known.some((cluster) => selects(select, cluster))
        : selects({ ...select, labels: undefined }, { ...ref, values: {} });
    const names = selective.filter(({ select }) => isSelected(select)).map(({ name }) => name);
    const cluster = known[0] ?? (ref && { ...ref, values: {} });
    const route = routes.find(({ select }) => cluster && selects(select, cluster))?.settings;
    return { route, selected_by: names.length > 0 ? names : undefined };
  };
  const byCluster = new Map(snapshot.clusters.map((cluster) => [cluster.id, ofCluster(cluster.id, cluster)]));
  const byGroup = new Map(
    groups.flatMap(({ name, members }) =>
      members.length > 0 ? [[name, ofAll(members.map(({ place }) => byCluster.get(place.cluster.id) ?? {}))]] : [],
    ),
  );
  const ofNoCluster: Routing = { selected_by: selective.length > 0 ? selective.map(({ name }) => name) : undefined };
  const ofMissing = (id: string, ofGroup: Routing): Routing => {
    const own = ofCluster(id);
    return { ...own, route: own.route ?? ofGroup.route };
  };
  const fallback = defaultChannel(matrix);
  return ({ cluster, group, labels, waves = [] }) => {
    // A rollout of all the groups that `per` makes goes by its own clusters.
    const moving = waves.flatMap((wave) => Object.values(wave).flat()).map((id) => byCluster.get(id) ?? {});
    const ofGroup = byGroup.get(group ?? '') ?? (moving.length > 0 ? ofAll(moving) : ofNoCluster);
    // The labels that a cluster has just been given must not decide who hears of that.
    const routing = cluster === null || labels ? ofGroup : (byCluster.get(cluster) ?? ofMissing(cluster, ofGroup));
    const { channel = fallback, ...settings } = routing.route ?? {};
    const isElsewhere = channel !== fallback && !groupSettings(matrix, group)?.channel;
    return isElsewhere ? routing : { ...routing, route: Object.keys(settings).length > 0 ? settings : undefined };
  };
}

/** Each setting is the group's, or else the route's, or else the matrix's. */
export function routeOf(routes: Routes, alert: Pick<Alert, 'about' | 'route'>): Route {
  const remind = alert.about.severity === 'critical' ? DAY : 7 * DAY;
  return { ...DEFAULTS, remind, ...routes.slack, ...alert.route, ...groupSettings(routes, findingOf(alert)?.group) };
}

/** Problems of the audit itself are always announced, whatever `min_severity` says. */
export function meetsThreshold(routes: Routes, alert: Pick<Alert, 'about' | 'route'>): boolean {
  return isProblem(alert.about) || rank(alert.about.severity) >= rank(routeOf(routes, alert).min_severity);
}

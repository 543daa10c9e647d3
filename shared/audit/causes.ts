// Links a finding to the one that it follows from, so that people see one resize or one lost zone as one item.
import { isDeepStrictEqual } from 'node:util';
import { findAttribute } from '../attributes/catalogue.ts';
import { groupedBy } from '../base/grouped.ts';
import { clusterZones } from '../gke/zones.ts';
import { levelOf, placeKey } from '../model/finding-key.ts';
import type { Finding } from '../model/finding.ts';
import type { FleetIndex } from '../model/fleet-index.ts';
import { columnFor, WINDOW, WINDOW_SETTINGS } from '../parity/window.ts';

const ZONES = ['node_locations', 'zone_count'];

/** The attributes that this finding's value is worked out from, the most basic first. */
function inputsOf(finding: Finding): string[] {
  const { attribute } = finding;
  if (attribute === 'unused_zones') return ZONES;
  const named = findAttribute(levelOf(finding), attribute ?? '');
  // The settings of one maintenance window are one item.
  if (named && columnFor(named) === WINDOW)
    return WINDOW_SETTINGS.slice(0, WINDOW_SETTINGS.indexOf(named)).map(({ path }) => path);
  const from = named?.derived?.from ?? [];
  return [
    ...from,
    // Peers in different regions are compared by these two, in place of their zones and their size in each zone.
    ...(from.includes('node_locations') ? ['zone_count'] : []),
    ...(from.includes('autoscaling.max_node_count') ? ['max_nodes_total'] : []),
    ...(finding.through && from.length > 0 ? ['nodes_total'] : []),
  ].filter((path) => path !== attribute);
}

/** The attributes of the cluster that this finding about one of its pools merely follows. */
function clusterInputsOf({ cluster: id, pool: name, attribute }: Finding, fleet: FleetIndex): string[] {
  const cluster = fleet.get(id ?? '');
  const pool = cluster?.pools.find((each) => each.name === name);
  if (!cluster || !pool) return [];
  if (attribute === 'version' || attribute === 'minor_version')
    return pool.values.version === cluster.values.master_version ? ['master_version', 'minor_version'] : [];
  const hasClusterZones = isDeepStrictEqual(pool.values.node_locations, clusterZones(cluster));
  return ZONES.includes(attribute ?? '') && hasClusterZones ? ZONES : [];
}

/** Sets `caused_by` on each divergence that follows from another of these findings. */
export function withCauses(findings: Finding[], fleet: FleetIndex): Finding[] {
  const byPlace = groupedBy(
    findings.filter(({ kind }) => kind === 'divergence'),
    placeKey,
  );
  const shortfalls = new Map(findings.flatMap((each) => (each.kind === 'headroom' ? [[placeKey(each), each]] : [])));
  const firstOf = (place: string, paths: string[]): Finding | undefined =>
    paths.flatMap((path) => byPlace.get(place)?.find(({ attribute }) => attribute === path) ?? [])[0];
  const causeOf = (finding: Finding): Finding | undefined =>
    (finding.attribute === 'reachable_nodes' ? shortfalls.get(placeKey(finding)) : undefined) ??
    firstOf(placeKey(finding), inputsOf(finding)) ??
    firstOf(placeKey({ ...finding, pool: null }), clusterInputsOf(finding, fleet));
  return findings.map((finding) => {
    const cause = finding.kind === 'divergence' ? causeOf(finding) : undefined;
    return cause ? { ...finding, caused_by: cause.id } : finding;
  });
}

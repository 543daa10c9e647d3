// Drift: a live value that is not the one in Terraform state.
import { findAttribute } from '../../attributes/catalogue.ts';
import type { Attribute } from '../../attributes/types.ts';
import type { Facts } from '../../audit/check.ts';
import type { Compared } from '../../audit/difference.ts';
import { at, pass, type Question, reportedElsewhere, type Result, skipped, unknown } from '../../audit/result.ts';
import type { Cause } from '../../model/blind-spot.ts';
import type { Finding } from '../../model/finding.ts';
import { type Place, type Pool, resourceOf, UNKNOWN } from '../../model/fleet.ts';
import { measuresSize, type Owner, readRecorded } from '../../ownership/drift.ts';
import { managedPlaces } from '../../ownership/owners.ts';

/** If a block such as autoscaling was switched on or off, that is the one finding, and its settings get none. */
function isBehindDriftedSwitch({ within, path }: Attribute, { drifted }: Owner): boolean {
  const governedBy = within ?? (path === 'node_count' ? 'autoscaling' : undefined);
  return drifted.some((attribute) => attribute.path === governedBy);
}

/** Every attribute that the state records was compared. These results say so without listing each one. */
function comparedAttributes(place: Place, owned: Owner): Result<'divergence'>[] {
  const where = (test: (attribute: Attribute) => boolean): Question => ({
    ...at(place),
    against: 'state',
    only: (earlier) => {
      const attribute = findAttribute(place.pool ? 'pool' : 'cluster', earlier.attribute ?? '');
      return attribute !== undefined && readRecorded(place, attribute, owned) !== UNKNOWN && test(attribute);
    },
  });
  const unread = resourceOf(place).unknown;
  return [
    pass(where(() => true)),
    ...(owned.drifted.length > 0 ? [reportedElsewhere(where((each) => isBehindDriftedSwitch(each, owned)))] : []),
    ...(unread.size > 0 ? [unknown(where(({ path }) => unread.has(path)))] : []),
  ];
}

function unsettled(names: string): Cause {
  return {
    code: 'passed-over',
    reason: `The state has no settled record of these, or GKE now manages them as auto-provisioned pools: ${names}.`,
    advice: 'Run `terraform plan` to see how they differ.',
  };
}

export function compareWithState({ fleet: { snapshot }, states, owners, claims, plan }: Facts): Compared {
  const unreadStates = new Set(states.blindSpots.map(({ source }) => source));
  const isFromUnreadState = ({ terraform }: Finding): boolean => unreadStates.has(terraform?.source ?? '');
  const wasMeasured = ({ through }: Finding): boolean => through === 'instance_groups';
  const { results, differences }: Compared = { results: [], differences: [] };
  for (const place of snapshot.clusters.flatMap((cluster) => managedPlaces(cluster, snapshot))) {
    const { cluster, pool } = place;
    const owned = owners.get(resourceOf(place));
    if (owned) results.push(...comparedAttributes(place, owned));
    const isInState = ({ name, gkeOwned }: Pool): boolean =>
      gkeOwned && claims.get(cluster.id)?.pools.has(name) === true;
    const uncompared = [...(owned?.record.ownsOnly ? [pool] : []), ...(pool ? [] : cluster.pools.filter(isInState))];
    for (const each of plan ? [] : uncompared)
      results.push(skipped({ cluster, pool: each }, 'resources not compared with state', unsettled));
    if (unreadStates.size > 0)
      results.push(unknown({ ...at(place), against: 'state', only: owned && isFromUnreadState }));
    // Without the instance groups, we cannot tell whether a wrong size that they showed earlier has been fixed.
    if (pool && !pool.values.autoscaling && !measuresSize(pool))
      results.push(unknown({ ...at(place), only: wasMeasured }));
    for (const attribute of owned?.drifted ?? []) differences.push({ place, attribute, origins: [], state: true });
  }
  return { results, differences };
}

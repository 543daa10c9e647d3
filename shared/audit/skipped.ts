// What an audit read and did not compare. It fails nothing, and the report lists it under `skipped`.
import { groupedBy } from '../base/grouped.ts';
import { listed } from '../base/text.ts';
import { selects } from '../matrix/select.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import type { Cluster } from '../model/fleet.ts';
import type { State } from '../model/terraform.ts';
import { labelOf, type Membership } from '../parity/members.ts';
import type { Result } from './result.ts';

const MOST_NAMED = 40;
const MOST_PLACES = 8;

/** One entry for each source of the results that skip a cluster or a pool. */
export function skippedIn(results: Result[]): BlindSpot[] {
  const bySource = groupedBy(
    results.filter((result) => result.outcome === 'skipped'),
    ({ source }) => source,
  );
  return [...bySource].flatMap(([source, same]) => {
    const names = new Set(same.map(({ question: { cluster, pool } }) => [cluster, pool].filter(Boolean).join('/')));
    const clusters = [...new Set(same.flatMap(({ question }) => question.cluster ?? []))];
    return same.slice(0, 1).map(({ cause }) => blindSpot(source, { clusters }, cause(listed([...names], MOST_PLACES))));
  });
}

/** One entry for the clusters that are in no group, and that lack a label which a selector asks for. They may have lost it. */
export function clustersInNoGroup(groups: Membership[], clusters: Cluster[]): BlindSpot[] {
  const grouped = new Set(groups.flatMap(({ members }) => members.map(({ place }) => place.cluster)));
  const selectors = [...new Set(groups.flatMap(({ group }) => (group.select?.labels ? [group.select] : [])))];
  const lacking = (cluster: Cluster): string[] =>
    selectors
      .filter((selector) => selects({ ...selector, labels: undefined }, cluster))
      .flatMap(({ labels = {} }) => Object.keys(labels))
      .filter((key) => labelOf(cluster, key) === '');
  const left = clusters.filter((cluster) => !grouped.has(cluster) && lacking(cluster).length > 0);
  if (left.length === 0) return [];
  const ids = left.map(({ id }) => id);
  return [
    blindSpot(
      'clusters in no group',
      { clusters: ids },
      {
        code: 'passed-over',
        reason: `No group's rules were applied to ${listed(ids, MOST_NAMED)}, for lack of a label that a selector asks for: ${listed([...new Set(left.flatMap(lacking))])}.`,
        advice: 'Label them, or leave them out with `select.exclude`.',
      },
    ),
  ];
}

/** One entry for all the settings in states that the catalogue does not know. It never quotes a value. */
export function settingsTooNew(states: State[]): BlindSpot[] {
  const names = new Set<string>();
  const sources = new Set<string>();
  for (const { resources, source } of states) {
    for (const record of resources.flatMap((each) => [each, ...(each.inlinePools ?? [])])) {
      for (const path of record.unknownSettings ?? []) names.add(`${path} (${record.pool ? 'pool' : 'cluster'})`);
      if (record.unknownSettings) sources.add(source);
    }
  }
  if (names.size === 0) return [];
  return [
    blindSpot(
      'settings unknown to gke-parity',
      { states: [...sources] },
      {
        code: 'unsupported-format',
        reason: `Set in Terraform state and not compared: ${listed([...names].sort(), MOST_NAMED)}.`,
        advice: 'Upgrade gke-parity. Until then, only `terraform plan` shows a change by hand to these.',
      },
    ),
  ];
}

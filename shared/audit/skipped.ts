// What an audit read and did not compare. It fails nothing, and the report lists it under `skipped`.
import { CATALOGUE, read, shortName } from '../attributes/catalogue.ts';
import type { Attribute } from '../attributes/types.ts';
import { groupedBy } from '../base/grouped.ts';
import { listed } from '../base/text.ts';
import { selects } from '../matrix/select.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import { type Cluster, type Place, resourceOf, UNKNOWN } from '../model/fleet.ts';
import type { State } from '../model/terraform.ts';
import { labelOf, type Membership } from '../parity/members.ts';
import type { PeerSet } from '../parity/peer-sets.ts';

const MOST_NAMED = 40;

const MAY_BE_UNTOLD = Object.values(CATALOGUE).flatMap(({ attributes }) =>
  attributes.filter(({ inEffect, derived, betweenPeers }) => inEffect ?? (derived && betweenPeers)),
);

function untoldIn({ peers }: PeerSet): { attribute: Attribute; cluster: string }[] {
  const ofAll = peers.filter(({ comparison }) => comparison.all);
  const comparisons = [...new Set(ofAll.map(({ comparison }) => comparison))];
  return MAY_BE_UNTOLD.flatMap((attribute) => {
    const { path } = attribute;
    const comparing = comparisons.filter(({ attributes }) => attributes.get(path) === attribute);
    if (comparing.length === 0) return [];
    const compared =
      comparing.length === comparisons.length
        ? ofAll
        : ofAll.filter(({ comparison }) => comparing.includes(comparison));
    const untold = compared.filter(({ place }) => read(place, attribute) === UNKNOWN);
    if (untold.length === compared.length) return [];
    // What a plan leaves open is unknown for another reason, and is the plan's to report.
    const isOpen = (place: Place): boolean =>
      attribute.derived
        ? (place.pool?.address ?? place.cluster.address) !== undefined
        : resourceOf(place).unknown.has(path);
    return untold.flatMap(({ place }) => (isOpen(place) ? [] : { attribute, cluster: place.cluster.id }));
  });
}

/** One entry for each attribute whose value in effect `same: all` could tell for some peers and not for others. */
export function valuesNotCompared(peerSets: PeerSet[]): BlindSpot[] {
  return [...groupedBy(peerSets.flatMap(untoldIn), ({ attribute }) => attribute)].map(([attribute, places]) => {
    const clusters = [...new Set(places.map(({ cluster }) => cluster))];
    return blindSpot(
      `${shortName(attribute.path)} between peers`,
      { clusters },
      {
        code: 'cannot-evaluate',
        reason:
          `What was read does not say which value is in effect in ${listed(clusters)}. ${attribute.inEffect?.why ?? ''}`.trim(),
        advice: attribute.derived
          ? 'Audit the live fleet, or a whole dump of it.'
          : 'Set it in the Terraform code. If you audited an old snapshot, take a new one.',
      },
    );
  });
}

/** One entry for the clusters that are in no group, and that lack a label which a selector asks for. They may have lost it. */
export function clustersNotCompared(groups: Membership[], clusters: Cluster[]): BlindSpot[] {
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
        advice: 'Label them, or leave them out with `select.exclude`. Set `count` to be alerted when a member goes.',
      },
    ),
  ];
}

/** One entry for all the settings in states that the catalogue does not know. It never quotes a value. */
export function settingsNotCompared(states: State[]): BlindSpot[] {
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

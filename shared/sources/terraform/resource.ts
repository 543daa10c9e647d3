import type { Level } from '../../attributes/types.ts';
import { type Raw, rawRecords, rawText } from '../../base/json.ts';
import { type ClusterRef, isProjectNumber, parseClusterPath, projectInLink } from '../../model/ids.ts';

export const LEVELS = new Map<unknown, Level>([
  ['google_container_cluster', 'cluster'],
  ['google_container_node_pool', 'pool'],
]);

export const ZONES_TYPE = 'google_compute_zones';
export const SHUFFLE_TYPE = 'random_shuffle';
export const COMPOSER_TYPE = 'google_composer_environment';
export const MEMBERSHIP_TYPE = 'google_gke_hub_membership';

export function isOfInterest(type: unknown): boolean {
  return (
    LEVELS.has(type) ||
    type === ZONES_TYPE ||
    type === SHUFFLE_TYPE ||
    type === COMPOSER_TYPE ||
    type === MEMBERSHIP_TYPE
  );
}

/** The cluster that a resource is, or belongs to, as far as its attributes say. */
export function clusterRefOf(attributes: Raw, level: Level): Partial<ClusterRef> {
  const paths = [attributes.id, attributes.self_link, attributes.cluster].flatMap(
    (path) => parseClusterPath(path) ?? [],
  );
  const groupUrl = [attributes, ...rawRecords(attributes.node_pool)].flatMap(
    (each) => each.instance_group_urls ?? [],
  )[0];
  const projects = [
    ...paths.map(({ project }) => project),
    rawText(attributes.project),
    projectInLink(groupUrl) ?? '',
  ].filter(Boolean);
  return {
    project: projects.find((project) => !isProjectNumber(project)) ?? projects[0],
    location: paths[0]?.location ?? (rawText(attributes.location || attributes.zone || attributes.region) || undefined),
    name: paths[0]?.name ?? (rawText(level === 'pool' ? attributes.cluster : attributes.name) || undefined),
  };
}

export function isComplete(ref: Partial<ClusterRef>): ref is ClusterRef {
  return Boolean(ref.project && ref.location && ref.name);
}

// What an audit covers. Every command and `doctor` ask here, so that they agree.
import { mapValues } from '../base/map-values.ts';
import { matchesByAddress, namedProjects } from '../matrix/needs.ts';
import type { Matrix } from '../matrix/schema.ts';
import { matchesGlob } from '../matrix/select.ts';
import type { Discovery } from '../model/discovery.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import type { Snapshot } from '../model/fleet.ts';
import { type ClusterRef, projectOf, stableId } from '../model/ids.ts';
import type { PlanSources } from './terraform/plan.ts';

/** What the caller asks to be read, besides what the matrix names. */
export interface Sources extends PlanSources {
  projects?: string[];
  /** By number alone, as are `organizations`. */
  folders?: string[];
  organizations?: string[];
  states?: string[];
  live?: string[];
  /** The projects that have open findings in the ledger. */
  withOpenFindings?: string[];
}

export interface AuditScope {
  /** Every project that the matrix or the caller names, if only in a cluster's id. */
  named: string[];
  /** The projects that are named as such, whose every cluster must be seen. */
  whole: string[];
  /** Where to look for more projects. */
  discovery?: Discovery;
  /** With no project named and none to discover, the audit covers those that the states, plans and saved files speak of. */
  followsInputs: boolean;
  /** Then it also covers these, so that a state which disappears cannot take its project's findings out of sight. */
  withOpenFindings: string[];
  /** A plan brings its own view of the state, so states are read with it only for peers, their marks, and addresses. */
  readsStates: boolean;
}

export function scopeOf(matrix: Matrix, sources: Sources): AuditScope {
  const whole = [...(matrix.projects ?? []), ...(sources.projects ?? [])];
  const named = [...new Set([...namedProjects(matrix), ...whole])];
  const under = [
    ...(matrix.discover?.under ?? []),
    ...(sources.folders ?? []).map((id) => `folders/${id}`),
    ...(sources.organizations ?? []).map((id) => `organizations/${id}`),
  ];
  const discovery = under.length > 0 ? { ...matrix.discover, under: [...new Set(under)] } : undefined;
  const followsInputs = named.length === 0 && !discovery;
  const readsStates = !sources.plans?.length || matchesByAddress(matrix) || matrix.groups !== undefined;
  return {
    named,
    whole,
    discovery,
    followsInputs,
    withOpenFindings: sources.withOpenFindings ?? [],
    readsStates,
  };
}

/** Whether a project passes the filters. Saved files do not have a project's labels, so without `labels` it passes those. */
export function isDiscovered(discovery: Discovery, project: string, labels?: Record<string, string>): boolean {
  const matches = (glob: string): boolean => matchesGlob(glob, project);
  const hasLabel = ([key, glob]: [string, string]): boolean =>
    !labels || (Object.hasOwn(labels, key) && matchesGlob(glob, labels[key] ?? ''));
  return (
    (discovery.projects?.some(matches) ?? true) &&
    !discovery.exclude?.some(matches) &&
    Object.entries(discovery.labels ?? {}).every(hasLabel)
  );
}

/** With saved files, the projects that they speak of stand for the discovered ones. */
export function withSavedAsDiscovered(scope: AuditScope, saved: Snapshot): AuditScope {
  const { discovery, named, whole } = scope;
  const found = saved.projects.filter((project) => discovery && isDiscovered(discovery, project));
  return { ...scope, named: [...new Set([...named, ...found])], whole: [...whole, ...found] };
}

/** The projects to read from Google, besides discovered ones. `inTerraform` holds the clusters of the states and plans. */
export function liveProjects(scope: AuditScope, inTerraform: ClusterRef[]): string[] {
  return scope.followsInputs
    ? [...new Set([...inTerraform.map(({ project }) => project), ...scope.withOpenFindings])]
    : scope.named;
}

/** The projects to take from saved files. A snapshot names its own, and the states add none to those. */
export function savedProjects(
  scope: AuditScope,
  saved: Snapshot & { namesProjects: boolean },
  inTerraform: ClusterRef[],
): string[] {
  if (!scope.followsInputs) return scope.named;
  const index = new FleetIndex(saved);
  const others = saved.namesProjects
    ? []
    : [...inTerraform.map((ref) => projectOf(index.idOf(ref))), ...scope.withOpenFindings];
  return [...new Set([...saved.projects, ...others])];
}

/** A digest of all that says which clusters are audited, and in which groups. */
export function selectionOf(
  { projects, discover, terraform, groups = {}, ...matrix }: Matrix,
  sources: Sources,
): string {
  const members = mapValues(groups, ({ clusters, select, per }) => [clusters, select, per]);
  const given = [sources.projects, sources.folders, sources.organizations, sources.states].map((each = []) => each);
  return stableId(
    JSON.stringify([
      projects,
      discover,
      terraform,
      namedProjects({ ...matrix, groups }),
      members,
      given,
      !sources.live?.length,
    ]),
  );
}

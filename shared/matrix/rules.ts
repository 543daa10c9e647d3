// The rules that hold for one cluster, once its overrides are merged in.
import type { Attribute, Level } from '../attributes/types.ts';
import type { Cluster } from '../model/fleet.ts';
import type { Baseline, Group, RoleRules, Rules } from './schema.ts';
import { picksCluster } from './select.ts';
import { subjectsOf } from './subjects.ts';
import type { Expectation, Overrides } from './types.ts';

function applying<Kept>(overrides: Overrides<Kept> = {}, cluster: Cluster): Kept[] {
  const patterns = Object.keys(overrides).filter((pattern) => picksCluster(pattern, cluster));
  // An override for the cluster itself has the last word over a glob or a label.
  const isOwn = (pattern: string): number => Number(pattern === cluster.id || pattern === cluster.name);
  return patterns.sort((a, b) => isOwn(a) - isOwn(b)).flatMap((pattern) => overrides[pattern] ?? []);
}

function mergedExpectations(base: Expectation[] = [], override: Expectation[] = []): Expectation[] {
  const kept = base.filter(({ attribute }) => !override.some((each) => each.attribute.path === attribute.path));
  return [...kept, ...override].filter(({ tests }) => tests !== null);
}

function merged<Kept extends RoleRules>(base: Kept, override: RoleRules): Kept {
  // A cluster with an expectation of its own is meant to differ from its peers there.
  const deliberate: Attribute[] = (override.expect ?? []).flatMap((each) => (each.tests ? subjectsOf(each) : []));
  const fits = { ...base.fits };
  for (const [name, workload] of Object.entries(override.fits ?? {}))
    fits[name] = workload && {
      ...fits[name],
      ...workload,
      overhead: { ...fits[name]?.overhead, ...workload.overhead },
    };
  return {
    ...base,
    ...override,
    expect: mergedExpectations(base.expect, override.expect),
    except: [...(base.except ?? []), ...(override.except ?? []), ...deliberate],
    overhead: { ...base.overhead, ...override.overhead },
    fits,
    lines: { ...base.lines, ...override.lines, '': base.lines?.[''] },
  };
}

/** The keys of the group's and its roles' overrides that pick the cluster. */
export function overridesFor(group: Group, cluster: Cluster): string[] {
  return [group, ...Object.values(group.pools ?? {})]
    .flatMap(({ overrides = {} }) => Object.keys(overrides))
    .filter((pattern) => picksCluster(pattern, cluster));
}

export function groupRulesFor(group: Group, cluster: Cluster): Rules {
  return applying(group.overrides, cluster).reduce<Rules>(merged, group);
}

export function roleRulesFor(group: Group, role: string, cluster: Cluster): RoleRules {
  const base = group.pools?.[role] ?? {};
  const fromGroup = applying(group.overrides, cluster).flatMap(({ pools }) => pools?.[role] ?? []);
  return [...fromGroup, ...applying(base.overrides, cluster)].reduce<RoleRules>(merged, base);
}

export function baselineRulesFor(baseline: Baseline, cluster: Cluster): Record<Level, Rules> {
  const overrides = applying(baseline.overrides, cluster);
  const ofCluster = overrides.reduce<Rules>(merged, baseline);
  const ofPools = overrides.flatMap(({ pools }) => pools ?? []).reduce<Rules>(merged, baseline.pools ?? {});
  return { cluster: ofCluster, pool: { severity: ofCluster.severity, ...ofPools } };
}

/** Every set of rules that is written for a role, in any cluster. */
export function allRoleRules(group: Group): RoleRules[] {
  const inOverrides = Object.values(group.overrides ?? {}).flatMap(({ pools }) => Object.values(pools ?? {}));
  return [
    ...Object.values(group.pools ?? {}).flatMap((role) => [role, ...Object.values(role.overrides ?? {})]),
    ...inOverrides,
  ];
}

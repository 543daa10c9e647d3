// What must be read before a matrix can be judged.
import type { Attribute } from '../attributes/types.ts';
import type { Kind } from '../model/finding.ts';
import { parseClusterId, projectOf } from '../model/ids.ts';
import { allRoleRules } from './rules.ts';
import type { Matrix, RoleRules, Rules } from './schema.ts';
import { isPattern } from './select.ts';

export function roleRulesIn(matrix: Matrix): RoleRules[] {
  return Object.values(matrix.groups ?? {}).flatMap(allRoleRules);
}

export function namedClusters(matrix: Matrix): string[] {
  const inGroups = Object.values(matrix.groups ?? {}).flatMap(({ clusters = [], reference = [] }) =>
    clusters.concat(reference).filter((id) => !isPattern(id)),
  );
  return [...new Set([...Object.values(matrix.clusters ?? {}), ...inGroups])];
}

export function namedProjects(matrix: Matrix): string[] {
  const retiring = (matrix.retire ?? []).flatMap(({ cluster = '' }) => (parseClusterId(cluster) ? [cluster] : []));
  return [...new Set([...(matrix.projects ?? []), ...[...namedClusters(matrix), ...retiring].map(projectOf)])];
}

export function declaredMachineTypes({ expect = [] }: RoleRules): string[] {
  const tests = expect.flatMap(
    ({ attribute, tests }) => (attribute.path === 'node_config.machine_type' && tests) || [],
  );
  return tests.flatMap((test) =>
    test.operator === 'equals' && typeof test.operand === 'string' ? [test.operand.toLowerCase()] : [],
  );
}

/** The pool attributes that an `expect`, a `same` or a rollout names. */
export function attributesIn(matrix: Matrix): Attribute[] {
  const { baseline = {}, rollouts = [] } = matrix;
  const ofBaseline = [baseline, ...Object.values(baseline.overrides ?? {})].flatMap(({ pools }) => pools ?? []);
  const inRules = [...roleRulesIn(matrix), ...ofBaseline].flatMap(({ expect = [], same = [] }: Rules) => [
    ...expect.map(({ attribute }) => attribute),
    ...(same === 'all' ? [] : same),
  ]);
  return [...inRules, ...rollouts.flatMap(({ moves }) => moves.map(({ attribute }) => attribute))];
}

/** The machine types that the matrix names, which may be in use nowhere. */
export function machineTypesIn(matrix: Matrix): string[] {
  const inRollouts = (matrix.rollouts ?? [])
    .flatMap(({ moves }) => moves.filter(({ attribute }) => attribute.path === 'node_config.machine_type'))
    .flatMap(({ from, to }) => [from, to].filter((name) => typeof name === 'string'));
  return [...roleRulesIn(matrix).flatMap(declaredMachineTypes), ...inRollouts.map((name) => name.toLowerCase())];
}

/** Whether `checks` gives an optional check a severity, for the whole fleet or for any group. */
export function asksFor({ checks, groups = {} }: Matrix, kind: Kind): boolean {
  return [checks, ...Object.values(groups).map((group) => group.checks)].some(
    (each) => (each?.[kind] ?? 'off') !== 'off',
  );
}

export function matchesByAddress(matrix: Matrix): boolean {
  return [...roleRulesIn(matrix).map(({ match }) => match), ...(matrix.retire ?? []).map(({ pool }) => pool)].some(
    (match) => match?.address,
  );
}

export function hasRules({ groups = {}, retire = [], rollouts = [], baseline, checks }: Matrix): boolean {
  return (
    (baseline ?? checks) !== undefined ||
    rollouts.length > 0 ||
    retire.length > 0 ||
    Object.values(groups).some(
      ({ same, expect, pools, count, overrides, checks: own }) => same ?? expect ?? pools ?? count ?? overrides ?? own,
    )
  );
}

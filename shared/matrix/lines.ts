// Gives each rule of a parsed matrix the line that it is written on, so that a finding can keep it.
import { dig, isRecord, type Raw } from '../base/json.ts';
import { type ClusterNames, resolvedName } from './cluster-names.ts';
import type { Path } from './parts.ts';
import type { Matrix, Rules } from './schema.ts';
import { subjectsOf } from './subjects.ts';
import type { RuleRef, Written } from './types.ts';

type Section = Written & Pick<Rules, 'expect' | 'except'> & { overrides?: object; pools?: object };

export function attachLines(matrix: Matrix, raw: Raw, names: ClusterNames, lineOf: (path: Path) => number): void {
  const refTo = (path: Path): RuleRef => ({ path: path.join('.'), line: lineOf(path) });
  const keysOf = (node: unknown): string[] => (isRecord(node) ? Object.keys(node) : []);
  const attach = (section: unknown, written: unknown, path: Path): void => {
    if (!isRecord(section)) return;
    const { expect = [], except = [], overrides, pools } = section as Section;
    const lines: Written['lines'] = { '': refTo(path) };
    section.lines = lines;
    for (const key of keysOf(written)) lines[key] = refTo([...path, key]);
    for (const map of ['fits', 'checks'])
      for (const key of keysOf(dig(written, [map]))) lines[`${map}.${key}`] = refTo([...path, map, key]);
    for (const each of expect) {
      each.rule = refTo([...path, 'expect', ...each.keys]);
      // An override's `expect` takes its cluster out of the comparison too.
      if (path.includes('overrides'))
        for (const subject of subjectsOf(each)) lines[`except.${subject.path}`] = each.rule;
    }
    for (const attribute of except) lines[`except.${attribute.path}`] = lines.except;
    const inner = (parent: unknown, map: string, key: string, parsedKey = key): void =>
      attach(dig(parent, [parsedKey]), dig(written, [map, key]), [...path, map, key]);
    for (const key of keysOf(dig(written, ['overrides']))) {
      lines[`overrides.${resolvedName(key, names)}`] = refTo([...path, 'overrides', key]);
      inner(overrides, 'overrides', key, resolvedName(key, names));
    }
    if (path[0] === 'baseline') attach(pools, dig(written, ['pools']), [...path, 'pools']);
    else for (const role of keysOf(pools)) inner(pools, 'pools', role);
  };
  attach(matrix, raw, []);
  attach(matrix.baseline, raw.baseline, ['baseline']);
  for (const [name, group] of Object.entries(matrix.groups ?? {}))
    attach(group, dig(raw, ['groups', name]), ['groups', name]);
  for (const list of ['rollouts', 'retire', 'waivers'] as const)
    for (const [at, entry] of (matrix[list] ?? []).entries()) entry.lines = { '': refTo([list, at]) };
}

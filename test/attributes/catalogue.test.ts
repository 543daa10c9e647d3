import { expect, test } from 'vitest';
import { CATALOGUE } from '../../shared/attributes/catalogue.ts';
import { CLUSTER_EXCEPTIONS } from '../../shared/attributes/cluster-exceptions.ts';
import { IN_EFFECT, WHEN_UNSET } from '../../shared/attributes/in-effect.ts';
import { POOL_EXCEPTIONS } from '../../shared/attributes/pool-exceptions.ts';
import { SPELLINGS } from '../../shared/attributes/spellings.ts';
import {
  CHANGES_IN_PLACE,
  HOLD_NAMES,
  NOT_BETWEEN_PEERS,
  RECREATES_NODES,
  SEVERITY_ROWS,
} from '../../shared/attributes/traits.ts';

const pathsIn = (fields) => fields.flatMap(({ path, children }) => [path, ...pathsIn(children)]);
const pathsOf = (level) => [...pathsIn(CATALOGUE[level].fields), ...CATALOGUE[level].byPath.keys()];

test.each([
  ['pool', POOL_EXCEPTIONS],
  ['cluster', CLUSTER_EXCEPTIONS],
])('every %s exception is for a field that exists, and gives its reason', (level, exceptions) => {
  const paths = pathsOf(level);
  expect(Object.keys(exceptions).filter((path) => !paths.includes(path) || !exceptions[path].why)).toEqual([]);
});

test('every trait is of a field that exists', () => {
  const paths = [...pathsOf('pool'), ...pathsOf('cluster')];
  const named = [
    ...SEVERITY_ROWS.flatMap(([, blocks]) => blocks),
    ...RECREATES_NODES,
    ...CHANGES_IN_PLACE,
    ...NOT_BETWEEN_PEERS,
    ...HOLD_NAMES,
    ...[WHEN_UNSET, SPELLINGS, IN_EFFECT.pool, IN_EFFECT.cluster].flatMap(Object.keys),
  ];
  expect(named.filter((path) => !paths.includes(path))).toEqual([]);
});

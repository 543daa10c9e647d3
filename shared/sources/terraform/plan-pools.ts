// The pools that a cluster's own resource manages: its `node_pool` blocks, or else `default-pool`.
import { isDeepStrictEqual } from 'node:util';
import { dig, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { DEFAULT_POOL } from '../../model/terraform.ts';
import { HIDDEN, type Versions } from './plan-values.ts';
import { marksOfInlinePool } from './sensitive.ts';

/** A cluster's `node_config`, `node_version` and `initial_node_count` describe its default pool. */
function asDefaultPool(cluster: unknown, isNew: boolean): Raw {
  const at = (key: string): unknown => dig(cluster, [key]);
  return {
    node_config: at('node_config'),
    version: at('node_version'),
    ...(isNew && { initial_node_count: at('initial_node_count') }),
  };
}

function defaultPool(
  { recorded, before, after, unknown, expressions, marks = [] }: Versions,
  isNew: boolean,
): Versions {
  const named = (cluster?: Raw): Raw | undefined => cluster && { name: DEFAULT_POOL, ...asDefaultPool(cluster, isNew) };
  return {
    ...(!isNew && { recorded: named(recorded), before: named(before) }),
    after: after?.remove_default_node_pool ? undefined : named(after),
    unknown: asDefaultPool(unknown, isNew),
    marks: marks.filter(([first]) => first === 'node_config'),
    expressions: expressions === HIDDEN ? HIDDEN : asDefaultPool(expressions, isNew),
  };
}

/** Providers before 6, which have no `terraform_labels`, plan a change to `node_config` in place and send only the image. */
function asSent(cluster: Versions): Versions {
  const { before, after } = cluster;
  if (!after || !('label_fingerprint' in after) || 'terraform_labels' in after) return cluster;
  const node_config = [{ ...onlyBlock(before?.node_config), image_type: onlyBlock(after.node_config)?.image_type }];
  return { ...cluster, after: { ...after, node_config } };
}

function listedPools(cluster: Versions, isNew: boolean): Versions[] {
  const [unknowns, blocks] = [cluster.unknown, cluster.expressions].map((each) => rawRecords(dig(each, ['node_pool'])));
  return rawRecords(cluster.after?.node_pool).map((after, at) => {
    const earlier = (version?: Raw): Raw | undefined =>
      isNew ? undefined : rawRecords(version?.node_pool).find(({ name }) => name === after.name);
    return {
      recorded: earlier(cluster.recorded),
      before: earlier(cluster.before),
      after,
      unknown: unknowns?.[at],
      marks: marksOfInlinePool(cluster.marks ?? [], at, rawText(after.name)),
      // Dynamic blocks are not shown, and shift the others.
      expressions: blocks?.length === rawRecords(cluster.after?.node_pool).length ? blocks[at] : HIDDEN,
    };
  });
}

/** `isNew` is for a cluster that is created or replaced, and so has none of its earlier pools. */
export function ownPools(cluster: Versions, isNew: boolean): Versions[] {
  const { before, after } = cluster;
  if (!after || after.enable_autopilot) return [];
  const listed = listedPools(cluster, isNew);
  if (isNew) {
    const pools = listed.length > 0 ? listed : [defaultPool(cluster, true)];
    return pools.filter((pool) => pool.after && !(after.remove_default_node_pool && pool.after.name === DEFAULT_POOL));
  }
  const names = new Set(listed.map((pool) => pool.after?.name));
  const dropped = rawRecords(Array.isArray(after.node_pool) && before?.node_pool).filter(
    ({ name }) => !names.has(name),
  );
  // Under `skip_node_pool_refresh` the list is empty, whatever pools there are.
  const mayHavePool = names.size === 0 || names.has(DEFAULT_POOL);
  const isKeptRemoved = before?.remove_default_node_pool && after.remove_default_node_pool;
  return [
    ...listed,
    ...dropped.map((pool) => ({ before: pool })),
    ...(isKeptRemoved || !mayHavePool ? [] : [defaultPool(asSent(cluster), false)]),
  ];
}

export function isChanged({ before, after }: Versions): boolean {
  return !isDeepStrictEqual(before, after);
}

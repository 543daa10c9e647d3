// One cluster or pool in a plan, and what its code says of it.
import { isDeepStrictEqual } from 'node:util';
import type { Named } from '../../attributes/own-names.ts';
import { covers } from '../../attributes/traits.ts';
import { isRecord, onlyBlock, rawText } from '../../base/json.ts';
import type { ClusterRef } from '../../model/ids.ts';
import {
  type DeclaredSetting,
  IGNORED_ON_PURPOSE,
  type KeptResource,
  type PlannedChange,
} from '../../model/terraform.ts';
import type { Declaration } from './code/index.ts';
import type { AsWritten } from './plan-as-written.ts';
import type { PlanCode, ResourceBlock } from './plan-code.ts';
import { declaredIn, writtenIn } from './plan-declared.ts';
import { HIDDEN, plannedSettings, rawAt, type Versions } from './plan-values.ts';
import { isComplete } from './resource.ts';
import { sensitivePaths } from './sensitive.ts';

/** One entry of `resource_changes`. */
export interface Entry
  extends Pick<PlannedChange, 'source' | 'address' | 'level' | 'cluster' | 'replaces' | 'forcedBy'> {
  /** A `moved` block gives it a new address, and roles may match by address. */
  isMoved: boolean;
  versions: Versions;
  code: PlanCode;
  block: ResourceBlock;
}

/** What it takes to find a resource's settings in the code. */
export interface CodedResource extends Declaration, Pick<Entry, 'level' | 'cluster'> {
  /** The pool's name or, until that is known, the one that it replaces. */
  pool?: string;
  /** `ignore_changes` applies to it. */
  isKept: boolean;
  isDeleted: boolean;
  plannedAt: (path: string) => unknown;
  isSecret: (path: string) => boolean;
}

export function namedBy({ project = '?', location = '?', name = '?' }: Partial<ClusterRef>, pool?: string): Named {
  return { cluster: { project, location, name }, pool: pool === undefined ? undefined : { name: pool } };
}

function secretsIn({ marks = [] }: Versions): (path: string) => boolean {
  // A registry's address may hold a password.
  const secret = [
    ...(sensitivePaths(marks) ?? []),
    'node_config.containerd_config',
    'node_pool_defaults.node_config_defaults.containerd_config',
  ];
  return (path) => secret.some((mark) => covers(mark, path) || covers(path, mark));
}

export function codedOf({ address, level, cluster, replaces, versions, block }: Entry): CodedResource {
  const { before, after } = versions;
  return {
    address,
    inline: block.inline,
    level,
    cluster,
    pool: (level === 'pool' && rawText(after?.name ?? before?.name)) || undefined,
    isKept: before !== undefined && !replaces,
    isDeleted: !after,
    plannedAt: (path) => rawAt(after, path),
    isSecret: secretsIn(versions),
  };
}

/** Whether `ignore_changes` may hide a setting that only a second plan would show. */
function mayHide({ versions: { asWritten, expressions }, code, block }: Entry): boolean {
  if (asWritten || block.inline !== undefined || expressions === HIDDEN) return false;
  return code.files?.ignoredIn(block)?.some((path) => !IGNORED_ON_PURPOSE.includes(path)) ?? true;
}

export function keptOf(entry: Entry, { why }: AsWritten): KeptResource[] {
  const { source, address, level, cluster, replaces, versions, code, block } = entry;
  const { before, after, expressions, asWritten } = versions;
  if (!before || !after || replaces || !isComplete(cluster)) return [];
  const pool = level === 'pool' ? rawText(after.name) : undefined;
  const named = namedBy(cluster, pool);
  const isSecret = secretsIn(versions);
  // What this plan changes is not being ignored. But `ignore_changes` may name one key of a map whose others change.
  const mayBeIgnored = ({ path, value, through }: DeclaredSetting): boolean =>
    isDeepStrictEqual(rawAt(before, path), rawAt(after, path)) || (!through && isRecord(value));
  const found = asWritten
    ? writtenIn(asWritten, expressions, level, named)
    : declaredIn(expressions, level, named, code, block);
  const declared = found.filter((setting) => !isSecret(setting.path) && mayBeIgnored(setting));
  const planned = declared.length > 0 ? plannedSettings(after, named, before) : undefined;
  const settings = declared.flatMap((setting) =>
    planned?.unknown.has(setting.path) ? [] : [{ ...setting, planned: planned?.values[setting.path] }],
  );
  const sensitive = sensitivePaths(versions.marks ?? []);
  const isPlaceholder = block.inline !== undefined && after.node_count === 0 && !onlyBlock(after.autoscaling);
  return [
    { source, address, cluster, pool, settings, sensitive, isPlaceholder, ...(mayHide(entry) && { unseen: { why } }) },
  ];
}

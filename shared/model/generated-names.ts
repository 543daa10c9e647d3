/**
 * Terraform's `name_prefix` adds a time and a hexadecimal counter, in a long form or a short one. Modules often add a
 * dash and four random hexadecimal digits, and Pulumi adds seven.
 */
const GENERATED_SUFFIX = /(?:-?\d{18}[0-9a-f]{8}|-?(?<!\d)\d{6}[0-9a-f]{3}|-[0-9a-f]{4}|-[0-9a-f]{7})$/;

/** GPU models whose names happen to be four hexadecimal digits. */
const GPU_MODEL = /-(?:a100|a800|b100|b200|b300)$/;

const SUFFIX_LEFT_OUT_OF_IDS = /(?:-?\d{26}|-?(?<!\d)\d{9}|-[0-9a-f]{4})$/;

function without(suffix: RegExp, poolName: string): string {
  return poolName.replace(suffix, '').replace(/-+$/, '') || poolName;
}

/** A pool's name without its generated suffix. It stays the same when the pool is replaced. */
export function baseName(poolName: string): string {
  return GPU_MODEL.test(poolName) ? poolName : without(GENERATED_SUFFIX, poolName);
}

/** The part of a pool's name that goes into finding ids. Ledgers and waivers hold those ids, so this rule is frozen. */
export function nameInIds(poolName: string): string {
  return without(SUFFIX_LEFT_OUT_OF_IDS, poolName);
}

// The attributes that a planned change sets.
import type { PlannedChange } from '../model/terraform.ts';
import { attributeAt, CATALOGUE } from './catalogue.ts';
import { alike, pathsThatVary } from './compare.ts';
import type { Attribute } from './types.ts';

export function changedBy({ level, before, after, computedLater }: PlannedChange): Attribute[] {
  if (!before || !after) return [];
  const { attributes, byPath } = CATALOGUE[level];
  const changed = pathsThatVary(before.values, after.values)
    .flatMap((path) => byPath.get(path) ?? [])
    .filter(({ path }) => !after.unknown.has(path) && !computedLater.includes(path))
    .filter(
      (attribute) => !alike(attribute, before.values[attribute.path], after.values[attribute.path], { recorded: true }),
    );
  // Terraform sends a switched block whole, so a change in it also switches it on.
  const blocks = new Set(changed.flatMap(({ within, switchedBy, path }) => within ?? (switchedBy ? path : [])));
  const inBlocks = blocks.size > 0 ? attributes.filter(({ within, path }) => blocks.has(within ?? path)) : [];
  return [...new Set([...changed, ...inBlocks])];
}

/** The attributes that change, or may change once their value is known. */
export function touchedBy(change: PlannedChange): Attribute[] {
  return [...changedBy(change), ...change.computedLater.map((path) => attributeAt(change.level, path))];
}

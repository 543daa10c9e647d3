// A plan that replaces a cluster or a pool holds it as the code writes it, since `ignore_changes` applies only to updates.
import { dig, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { LEVELS } from './resource.ts';
import { type Mark, marksInMask } from './sensitive.ts';

export interface AsWritten {
  resources: Map<string, { after: Raw; marks: Mark[] }>;
  /** Why a resource may be missing. Left out if there is no second plan. */
  why?: string;
}

export const NOT_REPLACED = 'The second plan does not replace them.';

/** Several plans may have one address, so the resource's id is part of it. */
export function asWrittenKey(address: unknown, before: unknown): string {
  return `${rawText(address)} ${rawText(dig(before, ['id']))}`;
}

function changesIn(plan: unknown, actions: RegExp): Raw[] {
  return rawRecords(dig(plan, ['resource_changes'])).filter(
    ({ type, mode, change }) => LEVELS.has(type) && mode !== 'data' && actions.test(String(dig(change, ['actions']))),
  );
}

export function addReplaced({ resources }: AsWritten, plan: unknown): void {
  for (const { address, change } of changesIn(plan, /create,delete|delete,create/)) {
    const [after, marks] = [onlyBlock(dig(change, ['after'])), marksInMask(dig(change, ['after_sensitive']))];
    if (after) resources.set(asWrittenKey(address, dig(change, ['before'])), { after, marks });
  }
}

/** The addresses of the clusters and pools that a plan keeps, and that have not been seen as written. */
export function stillUnseen({ resources }: AsWritten, plan: unknown): string[] {
  return changesIn(plan, /^(?:no-op|update)$/)
    .filter(({ address, change }) => !resources.has(asWrittenKey(address, dig(change, ['before']))))
    .map(({ address }) => rawText(address));
}

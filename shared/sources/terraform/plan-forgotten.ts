// What a plan's `removed` blocks take out of the state and leave running.
import { dig, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import type { ForgottenResource } from '../../model/terraform.ts';
import { clusterRefOf, isComplete, LEVELS } from './resource.ts';

export function forgottenIn(plan: Raw, source: string): ForgottenResource[] {
  return rawRecords(plan.resource_changes).flatMap(({ address, previous_address: movedFrom, type, change }) => {
    const [level, before] = [LEVELS.get(type), onlyBlock(dig(change, ['before']))];
    if (!level || !before || ![dig(change, ['actions'])].flat().includes('forget')) return [];
    const cluster = clusterRefOf(before, level);
    const pool = level === 'pool' ? rawText(before.name) : undefined;
    // After a `moved` block, the state still has it at its old address.
    return isComplete(cluster) ? [{ source, address: rawText(movedFrom ?? address), cluster, pool }] : [];
  });
}

// Which attributes of a resource Terraform marks as sensitive, as paths such as `node_config.labels.token`.
import { dig, isRecord } from '../../base/json.ts';

/** The steps to one marked value: keys of blocks and maps, and positions in lists. */
export type Mark = (string | number)[];

/** The provider repeats what was configured in these outputs, and the catalogue reads them under the configured name. */
const CONFIGURED_AS: Record<string, string> = {
  effective_labels: 'resource_labels',
  terraform_labels: 'resource_labels',
  effective_taints: 'taint',
};

const DEEPEST = 20;

/** From a state file's `sensitive_attributes`. A step is `{ value: NAME }`, or `{ value: { value: KEY } }` for an index. */
export function marksInState(paths: unknown): Mark[] {
  const stepOf = (step: unknown): string | number => {
    const key = dig(step, ['value', 'value']) ?? dig(step, ['value']);
    return typeof key === 'string' || typeof key === 'number' ? key : 0;
  };
  return Array.isArray(paths) ? paths.filter(Array.isArray).map((steps) => steps.map(stepOf)) : [];
}

/** From `terraform show -json`, which repeats a resource's structure with `true` at each marked value. */
export function marksInMask(mask: unknown, above: Mark = []): Mark[] {
  if (mask === true) return [above];
  if (above.length > DEEPEST) return [];
  const entries = Array.isArray(mask) ? [...mask.entries()] : Object.entries(isRecord(mask) ? mask : {});
  return entries.flatMap(([step, inner]) => marksInMask(inner, [...above, step]));
}

/** The marks of the pool at this position in a cluster's `node_pool` list. */
export function marksOfInlinePool(marks: Mark[], position: number, name: string): Mark[] {
  return marks.flatMap((mark): Mark[] => {
    const [first, second, ...rest] = mark;
    // The cluster's own `node_config` is that of its default pool.
    if (first === 'node_config') return name === 'default-pool' ? [mark] : [];
    if (first !== 'node_pool' || (second ?? position) !== position) return [];
    return [rest.length > 0 ? rest : ['node_config']];
  });
}

/** Positions are left out, so a mark on one item of a list covers the others too. */
export function sensitivePaths(marks: Mark[]): string[] | undefined {
  const paths = marks
    .filter(([first]) => first !== 'master_auth' && first !== 'node_pool')
    .map((mark) =>
      mark
        .filter((step) => typeof step === 'string')
        .map((step) => (Object.hasOwn(CONFIGURED_AS, step) ? CONFIGURED_AS[step] : step))
        .join('.'),
    );
  return paths.length > 0 ? paths : undefined;
}

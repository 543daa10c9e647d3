// The settings of one resource in a plan: which are known, which wait for the apply, and which the code leaves to GKE.
import { CATALOGUE } from '../../attributes/catalogue.ts';
import type { Named } from '../../attributes/own-names.ts';
import { covers } from '../../attributes/traits.ts';
import type { Field, Level } from '../../attributes/types.ts';
import { dig, isRecord, onlyBlock, type Raw } from '../../base/json.ts';
import type { Resource } from '../../model/fleet.ts';
import type { PlanCode, ResourceBlock } from './plan-code.ts';
import type { Mark } from './sensitive.ts';
import { stateResource } from './state-values.ts';

/** Stands for an expression that the plan does not show, as in a dynamic block. */
export const HIDDEN = Symbol('hidden');

/** A resource, or one of a cluster's inline pools, as a plan has it. */
export interface Versions {
  /** Before the plan's refresh. */
  recorded?: Raw;
  before?: Raw;
  after?: Raw;
  /** The shape of `after`, with true for each value that is left out because it is not known. */
  unknown?: unknown;
  expressions?: unknown;
  /** What Terraform marks as sensitive, before or after. */
  marks?: Mark[];
  /** The same resource in a plan that replaces it, where `ignore_changes` does not apply. */
  asWritten?: Raw;
}

/** Terraform's other names for a setting. */
const SAME_SETTING: Record<string, string> = {
  'node_config.boot_disk.size_gb': 'node_config.disk_size_gb',
  'node_config.boot_disk.disk_type': 'node_config.disk_type',
  min_master_version: 'master_version',
};

function blocksIn(fields: Field[]): string[] {
  return fields.flatMap(({ type, path, children }) => [...(type === 'block' ? [path] : []), ...blocksIn(children)]);
}

/** A block that is unknown as a whole is one that the code leaves out. */
const BLOCKS = new Set(Object.values(CATALOGUE).flatMap(({ fields }) => blocksIn(fields)));

/** The settings that hold whatever text the user likes. */
const TEXTS = new Set(
  Object.values(CATALOGUE).flatMap(({ attributes }) =>
    attributes
      .filter(({ type, holdsNames }) => holdsNames || ['text', 'link', 'map', 'blocks'].includes(type))
      .map(({ path }) => path),
  ),
);

/** The value at an attribute's path, where each block is a list of one. */
export function rawAt(raw: unknown, path: string): unknown {
  return path.split('.').reduce((parent, key) => onlyBlock(parent)?.[key], raw);
}

/** A boot disk has two spellings, and a plan changes only the one that the code uses. */
function bootDiskOf(attributes: Raw, before?: Raw): Raw {
  const settings = Object.entries({ disk_size_gb: 'size_gb', disk_type: 'disk_type' }).flatMap(([key, newer]) => {
    const [value, old] = [attributes, before].map((each) => rawAt(each, `node_config.boot_disk.${newer}`));
    const isInUse = before ? value !== old : rawAt(attributes, `node_config.${key}`) === undefined;
    return value && isInUse ? [[key, value]] : [];
  });
  return Object.fromEntries(settings) as Raw;
}

/** Provider 5 plans to remove these blocks when the code has none, and then sends nothing. */
function blocksThatStay(config: Raw, before?: Raw): Raw {
  const old = onlyBlock(before?.node_config) ?? {};
  const removed = ['kubelet_config', 'linux_node_config'].filter(
    (key) => Array.isArray(config[key]) && !onlyBlock(config[key]) && onlyBlock(old[key]),
  );
  return Object.fromEntries(removed.map((key) => [key, old[key]]));
}

/** The `effective_` attributes are outputs, which a plan leaves stale or unknown, so they are passed over. */
export function plannedSettings(attributes: Raw, named: Named, before?: Raw): Resource {
  const config = onlyBlock(attributes.node_config);
  const nodeConfig = config && {
    node_config: [
      { ...config, ...bootDiskOf(attributes, before), ...blocksThatStay(config, before), effective_taints: undefined },
    ],
  };
  // `terraform_labels` has the provider's default labels too.
  const labels = isRecord(attributes.terraform_labels)
    ? { ...attributes.terraform_labels, ...onlyBlock(attributes.resource_labels) }
    : undefined;
  // Node auto-provisioning is off unless the code or Autopilot switches it on.
  const scaling = onlyBlock(attributes.cluster_autoscaling);
  const provisioning = scaling && {
    cluster_autoscaling: [{ enabled: attributes.enable_autopilot === true, ...scaling }],
  };
  return stateResource({ ...attributes, effective_labels: labels, ...nodeConfig, ...provisioning }, named);
}

/**
 * The paths that the code sets to a value which is not known yet. A plan marks a setting that the code leaves out in
 * just the same way, so only the expression tells the two apart.
 */
export function waitingPaths(
  { unknown, before, expressions }: Versions,
  code: PlanCode,
  block: ResourceBlock,
): string[] {
  const paths: string[] = [];
  const mayWait = (expression: unknown, path: string): boolean => {
    if (!expression || (expression === HIDDEN && BLOCKS.has(path))) return false;
    const isText = path.startsWith('name') || [...TEXTS].some((text) => covers(text, path) || covers(path, text));
    return (
      code.waitsInFiles(block, path) ??
      (expression === HIDDEN ? code.hiddenCodeMayWait(block, isText) : code.mayWait(expression, block, isText))
    );
  };
  const visit = (marks: unknown, old: unknown, expression: unknown, path: string): void => {
    if (marks === true) {
      // GKE has no default for `autoscaling`, and the provider never forgets a value that an update leaves alone.
      if (mayWait(expression, path) || path === 'autoscaling' || old !== undefined)
        paths.push(SAME_SETTING[path] ?? path);
    } else if (Array.isArray(marks)) {
      for (const [at, each] of marks.entries()) {
        const inner: unknown = Array.isArray(expression) ? expression[at] : expression;
        visit(each, Array.isArray(old) ? old[at] : undefined, inner ?? HIDDEN, path);
      }
    } else if (isRecord(marks)) {
      const isWhole = expression === HIDDEN || dig(expression, ['references']) !== undefined;
      for (const [key, each] of Object.entries(marks))
        visit(each, dig(old, [key]), isWhole ? expression : dig(expression, [key]), path ? `${path}.${key}` : key);
    }
  };
  visit(unknown, before, expressions, '');
  return paths;
}

/** The attributes that are at, under or around these paths. A switched block only says whether it is on. */
export function attributesAt(level: Level, paths: string[]): string[] {
  return paths.flatMap((waiting) =>
    CATALOGUE[level].attributes
      .filter(
        ({ path, derived, switchedBy }) =>
          !derived && (covers(waiting, path) || (switchedBy ? waiting === `${path}.enabled` : covers(path, waiting))),
      )
      .map(({ path }) => path),
  );
}

/** The settings that the provider will send as off, where leaving them out would mean something else. */
export function switchedOff(level: Level, after: Raw): string[] {
  const isOff = (raw: unknown, type: string): boolean =>
    raw === false || raw === 'FALSE' || raw === 'DEFAULT' || (raw === null && type === 'flag');
  return CATALOGUE[level].attributes
    .filter(({ inEffect, path, type }) => inEffect && isOff(rawAt(after, path), type))
    .map(({ path }) => path);
}

import type { Level } from '../../attributes/types.ts';
import { dig, isRecord, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { Unreadable } from '../../model/blind-spot.ts';
import { clusterId, type ClusterRef, parseClusterPath } from '../../model/ids.ts';
import type { Recorded, State } from '../../model/terraform.ts';
import { numberIn } from '../numbers.ts';
import { recordsIn } from '../shapes.ts';
import type { Reduce } from './document.ts';
import {
  clusterRefOf,
  COMPOSER_TYPE,
  isComplete,
  isOfInterest,
  LEVELS,
  MEMBERSHIP_TYPE,
  SHUFFLE_TYPE,
  ZONES_TYPE,
} from './resource.ts';
import { type Mark, marksInMask, marksInState, marksOfInlinePool, sensitivePaths } from './sensitive.ts';
import { stateResource } from './state-values.ts';
import { unknownSettings } from './unknown-settings.ts';

const PULL = 'terraform state pull | gke-parity audit --state -';

interface Instance {
  mode: unknown;
  type: unknown;
  address: string;
  attributes: unknown;
  marks: Mark[];
  deposed: boolean;
  tainted: boolean;
  /** Set, in place of the attributes, if it was reduced as it was read. */
  records?: Recorded[];
}

const reduced = new WeakMap<object, Recorded[]>();

function instanceInState({ module, mode, type, name }: Raw, instance: Raw): Instance {
  const { index_key: key, attributes, deposed, status, sensitive_attributes } = instance;
  const address = [module, mode === 'data' && mode, type, name].map(rawText).filter(Boolean).join('.');
  return {
    mode,
    type,
    address: key === undefined ? address : `${address}[${JSON.stringify(key)}]`,
    attributes,
    marks: marksInState(sensitive_attributes),
    deposed: Boolean(deposed),
    tainted: status === 'tainted',
  };
}

function instanceInShow({ mode, type, address, values, deposed_key, tainted, sensitive_values }: Raw): Instance {
  return {
    mode,
    type,
    address: rawText(address),
    attributes: values,
    marks: marksInMask(sensitive_values),
    deposed: Boolean(deposed_key),
    tainted: tainted === true,
  };
}

function instancesOfState(document: Raw): Instance[] {
  return recordsIn(document.resources, '`resources`')
    .filter(({ type }) => isOfInterest(type))
    .flatMap((resource) =>
      recordsIn(resource.instances, `\`instances\` of ${instanceInState(resource, {}).address}`).map((instance) => ({
        ...instanceInState(resource, instance),
        records: reduced.get(instance),
      })),
    );
}

function instancesOfShow(root: unknown): Instance[] {
  const modules = rawRecords([root]);
  for (const module of modules) modules.push(...recordsIn(module.child_modules, '`child_modules`'));
  return modules
    .flatMap((module) => recordsIn(module.resources, '`resources`'))
    .filter(({ type }) => isOfInterest(type))
    .map((resource) => ({ ...instanceInShow(resource), records: reduced.get(resource) }));
}

function instancesOf(document: unknown): Instance[] {
  const raw = isRecord(document) ? document : {};
  if (raw.encrypted_data) {
    throw new Unreadable(
      'encrypted',
      'OpenTofu has encrypted it.',
      `Pipe it in decrypted: ${PULL.replace('terraform', 'tofu')}`,
    );
  }
  if (raw.planned_values || raw.resource_changes)
    throw new Unreadable('unsupported-format', 'It is a plan.', 'Pass it with --plan.');
  if (raw.format_version) return instancesOfShow(dig(raw, ['values', 'root_module']));
  if (raw.version === 4) return instancesOfState(raw);
  if (raw.backend) {
    throw new Unreadable(
      'unsupported-format',
      "It holds a backend's settings, not a state.",
      `Name the state in the bucket, or run: ${PULL}`,
    );
  }
  if (typeof raw.version === 'number' && raw.version < 4 && raw.modules) {
    const advice = 'Apply or refresh it once with Terraform 0.12 or later, or list it under terraform.exclude.';
    throw new Unreadable('unsupported-format', 'It is in the format from before Terraform 0.12.', advice);
  }
  if (typeof raw.version === 'number' && raw.lineage) {
    throw new Unreadable(
      'unsupported-format',
      `It is in state format ${raw.version}, and only 4 is known.`,
      'Upgrade gke-parity.',
    );
  }
  throw new Unreadable(
    'unsupported-format',
    'It is JSON, but not a Terraform state.',
    'Clusters from gcloud go with --live. If a glob caught it, narrow that, or list it under terraform.exclude.',
  );
}

function poolId(cluster: ClusterRef, name?: string): string {
  return `${clusterId(cluster)}/${name}`;
}

function recordedOf(instance: Instance, source: string, overruled?: Set<string>): Recorded[] {
  const { type, address, attributes, deposed, tainted } = instance;
  const level = LEVELS.get(type);
  if (!level) return [];
  if (instance.records) {
    // A part of the address may have come after the instance.
    const placed = (each: Recorded): Recorded => ({
      ...each,
      address,
      inlinePools: each.inlinePools?.filter(({ cluster, pool }) => !overruled?.has(poolId(cluster, pool))).map(placed),
    });
    return instance.records.map(placed);
  }
  if (!isRecord(attributes)) {
    const advice = 'Refresh it once with a current Terraform.';
    throw new Unreadable(
      'unsupported-format',
      `${address} is still in the flat format from before Terraform 0.12.`,
      advice,
    );
  }
  const cluster = clusterRefOf(attributes, level);
  const pool = level === 'pool' ? rawText(attributes.name) : undefined;
  if (!isComplete(cluster) || pool === '') {
    if (tainted) return [];
    throw new Unreadable('unreadable', `${address} has no project, location or name.`, 'Refresh the state.');
  }
  const ownsOnly = deposed || (tainted && !attributes.version && !attributes.master_version);
  const record = (raw: Raw, name?: string, marks = instance.marks): Recorded => {
    const named = { cluster, pool: name === undefined ? undefined : { name } };
    // Under this flag the provider stops refreshing a pool's size, so the state no longer knows it.
    const isSizeFrozen = raw.ignore_node_count_changes === true || attributes.ignore_node_count_changes === true;
    const known = isSizeFrozen ? { ...raw, node_count: undefined, initial_node_count: undefined } : raw;
    return {
      ...stateResource(known, named),
      unknownSettings: unknownSettings(raw, name === undefined ? 'cluster' : 'pool'),
      sensitive: sensitivePaths(marks),
      source,
      address,
      cluster,
      pool: name,
      ownsOnly,
    };
  };
  if (pool) return [record(attributes, pool)];
  const inlinePools = recordsIn(attributes.node_pool, `node_pool in ${address}`).flatMap((inline, position) => {
    const name = rawText(inline.name);
    if (overruled?.has(poolId(cluster, name))) return [];
    return [record(inline, name, marksOfInlinePool(instance.marks, position, name))];
  });
  // This flag empties the list, but the cluster still owns the default pool that it made.
  if (attributes.skip_node_pool_refresh === true) inlinePools.push({ ...record({}, 'default-pool'), ownsOnly: true });
  return [{ ...record(attributes), inlinePools, removesDefaultPool: attributes.remove_default_node_pool === true }];
}

/** A pool's own resource overrules its copy in the cluster's `node_pool` list, so that copy is not read. */
function resourcesOf(instances: Instance[], source: string): Recorded[] {
  const managed = (level: Level): Instance[] =>
    instances.filter(({ mode, type }) => mode !== 'data' && LEVELS.get(type) === level);
  const pools = managed('pool').flatMap((instance) => recordedOf(instance, source));
  const overruled = new Set(pools.map(({ cluster, pool }) => poolId(cluster, pool)));
  return [...managed('cluster').flatMap((instance) => recordedOf(instance, source, overruled)), ...pools];
}

/** Turns each cluster and pool of a large state into its record as soon as it is read. As JSON it is ten times the size. */
export function reducer(source: string, onRecord: () => void): Reduce {
  return (item, path) => {
    const [top, , resource] = path;
    const isInState = path.length === 4 && top?.key === 'resources' && resource?.key === 'instances';
    const isInShow =
      top?.key === 'values' &&
      path.at(-2)?.key === 'resources' &&
      path.every(({ key }, at) => at === 0 || key !== 'values');
    if (!isRecord(item) || !(isInState || isInShow)) return item;
    const instance = isInState ? instanceInState(resource.value as Raw, item) : instanceInShow(item);
    if (instance.mode !== 'managed' || !LEVELS.has(instance.type)) return item;
    const stub = { mode: instance.mode, type: instance.type, address: item.address, index_key: item.index_key };
    try {
      reduced.set(stub, recordedOf(instance, source));
    } catch (error) {
      // Whether that matters is only known once the whole state is read.
      if (error instanceof Unreadable) return item;
      throw error;
    }
    onRecord();
    return stub;
  };
}

function membershipOf({ mode, type, attributes, deposed }: Instance): NonNullable<State['memberships']> {
  if (mode === 'data' || type !== MEMBERSHIP_TYPE || deposed) return [];
  const cluster = parseClusterPath(onlyBlock(onlyBlock(dig(attributes, ['endpoint']))?.gke_cluster)?.resource_link);
  const project = rawText(dig(attributes, ['project']));
  return cluster && project ? [{ cluster, project }] : [];
}

/** A state file, or what `terraform show -json` prints for one. */
export function stateOf(document: unknown, source: string): State {
  const instances = instancesOf(document);
  // A list that its module shuffles is there to pick zones from, and is not counted.
  const listIn = ({ address, attributes }: Instance, key: string): string =>
    `${address.split(/(?:data\.)?(?:google_compute_zones|random_shuffle)\./)[0]} ${JSON.stringify(dig(attributes, [key]))}`;
  const shuffled = new Set(instances.filter(({ type }) => type === SHUFFLE_TYPE).map((each) => listIn(each, 'input')));
  const zoneListings = instances
    .filter((each) => each.type === ZONES_TYPE && !shuffled.has(listIn(each, 'names')))
    .map(({ address, attributes }) => {
      const names = dig(attributes, ['names']);
      const region = rawText(dig(attributes, ['region']));
      return { source, address, region, zones: Array.isArray(names) ? names.map(rawText) : [] };
    });
  return {
    source,
    lineage: rawText(dig(document, ['lineage'])) || undefined,
    serial: numberIn(dig(document, ['serial']) ?? 0, 'Its serial'),
    resources: resourcesOf(instances, source),
    zoneListings,
    memberships: instances.flatMap(membershipOf),
    composerClusters: instances
      .filter(({ mode, type }) => mode !== 'data' && type === COMPOSER_TYPE)
      .flatMap(({ attributes }) => parseClusterPath(onlyBlock(dig(attributes, ['config']))?.gke_cluster) ?? []),
  };
}

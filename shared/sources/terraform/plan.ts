// Reads what `terraform show -json` prints for a plan.
import { isDeepStrictEqual } from 'node:util';
import type { Named } from '../../attributes/own-names.ts';
import { covers } from '../../attributes/traits.ts';
import type { Level } from '../../attributes/types.ts';
import { dig, isRecord, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { findInputs, inputCause, type Pattern, readInput } from '../../io/inputs.ts';
import type { Run } from '../../io/run.ts';
import { refuseOver } from '../../io/text-file.ts';
import { type BlindSpot, blindSpot, Unreadable } from '../../model/blind-spot.ts';
import type { ClusterRef } from '../../model/ids.ts';
import {
  type DeclaredSetting,
  type ForgottenResource,
  type KeptResource,
  type PlannedChange,
  UNNAMED_POOL,
} from '../../model/terraform.ts';
import { recordsIn, wrongShape } from '../shapes.ts';
import { DOCUMENT_LIMIT, parseDocuments } from './document.ts';
import { type Block, PlanCode } from './plan-code.ts';
import { declaredIn } from './plan-declared.ts';
import { forgottenIn } from './plan-forgotten.ts';
import { isChanged, ownPools } from './plan-pools.ts';
import {
  attributesAt,
  HIDDEN,
  plannedSettings,
  rawAt,
  switchedOff,
  type Versions,
  waitingPaths,
} from './plan-values.ts';
import { clusterRefOf, isComplete, LEVELS } from './resource.ts';
import { marksInMask, sensitivePaths } from './sensitive.ts';

export interface Plans {
  changes: PlannedChange[];
  /** The clusters and pools that stay, changed or not. */
  kept: KeptResource[];
  forgotten: ForgottenResource[];
  blindSpots: BlindSpot[];
}

/** One entry of `resource_changes`. */
interface Entry extends Pick<PlannedChange, 'source' | 'address' | 'level' | 'cluster' | 'replaces' | 'forcedBy'> {
  /** A `moved` block gives it a new address, and roles may match by address. */
  isMoved: boolean;
  versions: Versions;
  code: PlanCode;
  block: Block;
}

const HOW_TO_SHOW = 'Run `terraform plan -out=plan.tfplan`, and pass what `terraform show -json plan.tfplan` prints.';
const MACHINE_TYPE = 'node_config.machine_type';
const PARTS = ['project', 'location', 'name'] as const;

function planIn(document: unknown): Raw {
  const raw = isRecord(document) ? document : {};
  if (raw.errored)
    throw new Unreadable('unreadable', 'Terraform could not finish this plan.', "Mend the plan's errors first.");
  if (raw.planned_values || raw.resource_changes) return raw;
  if (raw['@level'])
    throw new Unreadable('unsupported-format', 'It is the log that `terraform plan -json` prints.', HOW_TO_SHOW);
  const isState = raw.lineage ?? raw.resources ?? raw.format_version;
  throw isState
    ? new Unreadable(
        'unsupported-format',
        'It is a state, not a plan.',
        `Pass it with --state. For a plan: ${HOW_TO_SHOW}`,
      )
    : new Unreadable('unsupported-format', 'It is not a plan.', HOW_TO_SHOW);
}

function namedBy({ project = '?', location = '?', name = '?' }: Partial<ClusterRef>, pool?: string): Named {
  return { cluster: { project, location, name }, pool: pool === undefined ? undefined : { name: pool } };
}

/** A replacement whose name is not known yet, as with a random suffix, goes by the name that it replaces. */
function poolNameAfter({ before, after }: Versions, waiting: string[]): string | undefined {
  if (!after) return undefined;
  const name = rawText(after.name) || rawText(after.name_prefix);
  const isUnnamed = waiting.includes('name') || waiting.includes('name_prefix');
  return name || rawText(before?.name) || (isUnnamed ? UNNAMED_POOL : 'terraform-');
}

function changeOf({ versions, code, block, isMoved: _isMoved, ...entry }: Entry): PlannedChange {
  const { level, cluster, replaces } = entry;
  const { recorded, before, after } = versions;
  const updated = replaces ? undefined : before;
  const waiting = waitingPaths({ ...versions, before: updated }, code, block);
  // Hardly anyone leaves the machine type to GKE, so without the code that is not assumed.
  if (after && versions.expressions === HIDDEN && level === 'pool' && rawAt(after, MACHINE_TYPE) === undefined)
    waiting.push(MACHINE_TYPE);
  const names = level === 'pool' && {
    poolBefore: before && rawText(before.name),
    poolAfter: poolNameAfter(versions, waiting),
  };
  const [was, willBe] = [names ? names.poolBefore : undefined, names ? names.poolAfter : undefined].map((name) =>
    namedBy(cluster, name),
  ) as [Named, Named];
  const settingsBefore = before && plannedSettings(before, was);
  const leastVersion = rawText(after?.min_master_version);
  return {
    ...entry,
    ...names,
    recorded: recorded && recorded !== before ? plannedSettings(recorded, was) : settingsBefore,
    before: settingsBefore,
    after: after && plannedSettings(after, willBe, updated),
    sensitive: sensitivePaths(versions.marks ?? []),
    computedLater: attributesAt(level, waiting),
    switchedOff: after ? switchedOff(level, after) : [],
    ...(leastVersion && leastVersion !== updated?.min_master_version && { leastVersion }),
  };
}

/** A cluster's entry, and one for each pool that the same resource manages. */
function withOwnPools(entry: Entry): Entry[] {
  const { level, versions, replaces } = entry;
  const pools = level === 'cluster' ? ownPools(versions, replaces || !versions.before) : [];
  return [
    entry,
    ...pools.map((pool): Entry => ({ ...entry, level: 'pool', versions: pool, replaces: false, forcedBy: [] })),
  ];
}

function keptOf({ source, address, level, cluster, replaces, versions, code, block }: Entry): KeptResource[] {
  const { before, after, expressions } = versions;
  if (!before || !after || replaces || !isComplete(cluster)) return [];
  const pool = level === 'pool' ? rawText(after.name) : undefined;
  const named = namedBy(cluster, pool);
  const sensitive = sensitivePaths(versions.marks ?? []);
  // A registry's address may hold a password.
  const secret = [
    ...(sensitive ?? []),
    'node_config.containerd_config',
    'node_pool_defaults.node_config_defaults.containerd_config',
  ];
  const isSecret = (path: string): boolean => secret.some((mark) => covers(mark, path) || covers(path, mark));
  // What this plan changes is not being ignored. But `ignore_changes` may name one key of a map whose others change.
  const mayBeIgnored = ({ path, value, through }: DeclaredSetting): boolean =>
    isDeepStrictEqual(rawAt(before, path), rawAt(after, path)) || (!through && isRecord(value));
  const declared = declaredIn(expressions, level, named, code, block).filter(
    (setting) => !isSecret(setting.path) && mayBeIgnored(setting),
  );
  const planned = declared.length > 0 ? plannedSettings(after, named, before) : undefined;
  const settings = declared.flatMap((setting) =>
    planned?.unknown.has(setting.path) ? [] : [{ ...setting, planned: planned?.values[setting.path] }],
  );
  return [{ source, address, cluster, pool, settings, sensitive }];
}

/** A new resource that names no project gets its provider's. */
function providerProject(plan: Raw): string | undefined {
  const providers = rawRecords(Object.values(onlyBlock(dig(plan, ['configuration', 'provider_config'])) ?? {}));
  const projects = new Set(
    providers.map((provider) => rawText(dig(provider, ['expressions', 'project', 'constant_value']))).filter(Boolean),
  );
  return projects.size === 1 ? [...projects][0] : undefined;
}

function forcedBy(change: unknown): string[] {
  const paths = dig(change, ['replace_paths']);
  return (Array.isArray(paths) ? paths : []).map((path) =>
    [path]
      .flat()
      .filter((step) => typeof step === 'string')
      .join('.'),
  );
}

function isChange(change: unknown): boolean {
  if (!isRecord(change) || !Array.isArray(change.actions) || change.actions.length === 0) return false;
  const areKnown = change.actions.every((action) =>
    /^(?:create|read|update|delete|forget|no-op)$/.test(rawText(action)),
  );
  return areKnown && [change.before, change.after].every((side) => isRecord(side ?? {}));
}

function entriesOf(plan: Raw, source: string): Entry[] {
  const code = new PlanCode(plan);
  const project = providerProject(plan);
  const drift = new Map(
    rawRecords(plan.resource_drift).map(({ address, change }) => [address, dig(change, ['before'])]),
  );
  const ofLevel = (level: Level): Raw[] =>
    recordsIn(plan.resource_changes, '`resource_changes`').filter(
      ({ mode, type }) => mode !== 'data' && LEVELS.get(type) === level,
    );
  const clusters = new Map<string, Partial<ClusterRef>>();

  const entriesAt = (
    level: Level,
    { address: rawAddress, previous_address: movedFrom, change, deposed }: Raw,
  ): Entry[] => {
    const address = rawText(rawAddress);
    if (!isChange(change)) throw wrongShape(`The change of ${address}`, 'as Terraform writes one');
    const actions = JSON.stringify(dig(change, ['actions']));
    // What Terraform forgets stays as it is.
    if (!/create|update|delete|no-op/.test(actions)) return [];
    const before = actions.includes('forget') ? undefined : onlyBlock(dig(change, ['before']));
    const after = deposed ? undefined : onlyBlock(dig(change, ['after']));
    const block = code.blockOf(address);
    const expressions = block.code.expressions ?? HIDDEN;
    const [was, willBe] = [before, after].map((attributes) => attributes && clusterRefOf(attributes, level));
    // A pool that waits for its cluster's id has the provider's project until then, which may not be the cluster's.
    const waitsForCluster = level === 'pool' && after && !willBe?.name;
    const referred = waitsForCluster ? code.clusterAddresses(dig(expressions, ['cluster']), block) : [];
    const [target, ...others] = new Set(referred.flatMap((each) => clusters.get(each) ?? []));
    const cluster = (others.length === 0 && target) || {
      project: waitsForCluster ? was?.project : (willBe?.project ?? was?.project ?? project),
      location: willBe?.location ?? was?.location,
      name: willBe?.name ?? (level === 'pool' || !after ? was?.name : undefined),
    };
    if (level === 'cluster' && after) clusters.set(address, cluster);
    const replaces = actions.includes('create') && actions.includes('delete');
    const isMoved = level === 'pool' && Boolean(movedFrom);
    const common = { source, address, level, replaces, isMoved, forcedBy: forcedBy(change), code, block };
    const marks = ['before_sensitive', 'after_sensitive'].flatMap((side) => marksInMask(dig(change, [side])));
    const made = { after, unknown: dig(change, ['after_unknown']), expressions, marks };
    // A replacement under another name or in another place is one resource gone and another made.
    if (was && after && PARTS.some((part) => was[part] !== cluster[part])) {
      return [
        { ...common, cluster: was, versions: { before, marks } },
        { ...common, cluster, versions: made },
      ];
    }
    return [{ ...common, cluster, versions: { ...made, before, recorded: onlyBlock(drift.get(address)) ?? before } }];
  };
  return (['cluster', 'pool'] as const)
    .flatMap((level) => ofLevel(level).flatMap((each) => entriesAt(level, each)))
    .flatMap(withOwnPools);
}

/** A file that cannot be read is a blind spot, and does not keep the others from being judged. */
export async function readPlans(run: Run, patterns: Pattern[]): Promise<Plans> {
  const entries: Omit<Plans, 'blindSpots'>[] = [];
  const blindSpots: BlindSpot[] = [];
  const failed = (source: string, error: unknown): never[] => {
    blindSpots.push(blindSpot(source, {}, inputCause(error, source)));
    return [];
  };
  for (const pattern of patterns) {
    for (const input of await findInputs(run, pattern, '*.json').catch((error: unknown) =>
      failed(pattern.glob, error),
    )) {
      try {
        refuseOver(DOCUMENT_LIMIT, input.size);
        const plans = (await readInput(run, input, (bytes) => parseDocuments(bytes, HOW_TO_SHOW))).map(planIn);
        for (const [at, plan] of plans.entries()) {
          const source = plans.length > 1 ? `${input.source}, plan ${at + 1}` : input.source;
          const ofPlan = entriesOf(plan, source);
          const changed = ofPlan.filter(
            ({ replaces, isMoved, versions }) => replaces || isMoved || isChanged(versions),
          );
          entries.push({
            changes: changed.map(changeOf),
            kept: ofPlan.flatMap(keptOf),
            forgotten: forgottenIn(plan, source),
          });
        }
      } catch (error) {
        failed(input.source, error);
      }
    }
  }
  return {
    changes: entries.flatMap(({ changes }) => changes),
    kept: entries.flatMap(({ kept }) => kept),
    forgotten: entries.flatMap(({ forgotten }) => forgotten),
    blindSpots,
  };
}

// Reads what `terraform show -json` prints for a plan.
import type { Named } from '../../attributes/own-names.ts';
import type { Level } from '../../attributes/types.ts';
import { UsageError } from '../../base/errors.ts';
import { dig, isRecord, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { findInputs, type Input, inputCause, readInput } from '../../io/inputs.ts';
import type { Run } from '../../io/run.ts';
import { refuseOver } from '../../io/text-file.ts';
import { type BlindSpot, blindSpot, Unreadable } from '../../model/blind-spot.ts';
import type { PlannedCapacity } from '../../model/fleet.ts';
import type { ClusterRef } from '../../model/ids.ts';
import { type ForgottenResource, type KeptResource, type PlannedChange, UNNAMED_POOL } from '../../model/terraform.ts';
import { recordsIn, wrongShape } from '../shapes.ts';
import { addCapacityIn } from './capacity-in-plan.ts';
import type { Code, CodeSource } from './code/index.ts';
import { DOCUMENT_LIMIT, parseDocuments } from './document.ts';
import { addReplaced, type AsWritten, asWrittenKey, NOT_REPLACED } from './plan-as-written.ts';
import { PlanCode } from './plan-code.ts';
import { codedOf, type CodedResource, type Entry, keptOf, namedBy } from './plan-entry.ts';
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
import { clusterRefOf, LEVELS } from './resource.ts';
import { marksInMask, sensitivePaths } from './sensitive.ts';

export interface Plans {
  changes: PlannedChange[];
  /** The clusters and pools that stay, changed or not. */
  kept: KeptResource[];
  forgotten: ForgottenResource[];
  capacity: PlannedCapacity;
  blindSpots: BlindSpot[];
  /** The plan's code, if it was given, and every cluster and pool in the plan. */
  coded?: { code: Code; resources: CodedResource[] };
}

export interface PlanSources {
  plans?: string[];
  /** Plans that replace the clusters and pools, and so show them as the code writes them. */
  asWritten?: string[];
  code?: CodeSource;
  /** The plans that `gke-parity plan` has made, in place of any files. */
  made?: { source: string; plan: unknown; asWritten: AsWritten };
}

const HOW_TO_SHOW = 'Run `terraform plan -out=plan.tfplan`, and pass what `terraform show -json plan.tfplan` prints.';
const MACHINE_TYPE = 'node_config.machine_type';
const PARTS = ['project', 'location', 'name'] as const;

export function planIn(document: unknown, mayHaveFailed = false): Raw {
  const raw = isRecord(document) ? document : {};
  if (raw.errored && !mayHaveFailed)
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

/** A replacement whose name is not known yet, as with a random suffix, goes by the name that it replaces, and a new pool by its prefix. */
function poolNameAfter(
  { versions: { before, after, expressions }, code, block }: Entry,
  waiting: string[],
): string | undefined {
  if (!after) return undefined;
  const name = rawText(after.name) || rawText(after.name_prefix);
  const isUnnamed = waiting.includes('name') || waiting.includes('name_prefix');
  const prefix = (!name && code.namePrefix(dig(expressions, ['name']), block)) || '';
  const old = rawText(before?.name);
  return name || (old.startsWith(prefix) && old) || prefix || (isUnnamed ? UNNAMED_POOL : 'terraform-');
}

function changeOf(whole: Entry): PlannedChange {
  const { versions, code, block, isMoved: _isMoved, ...entry } = whole;
  const { level, cluster, replaces } = entry;
  const { recorded, before, after } = versions;
  const updated = replaces ? undefined : before;
  const waiting = waitingPaths({ ...versions, before: updated }, code, block);
  // Hardly anyone leaves the machine type to GKE, so without the code that is not assumed.
  if (after && versions.expressions === HIDDEN && level === 'pool' && rawAt(after, MACHINE_TYPE) === undefined)
    waiting.push(MACHINE_TYPE);
  const names = level === 'pool' && {
    poolBefore: before && rawText(before.name),
    poolAfter: poolNameAfter(whole, waiting),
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
  const written = pools.length > 0 ? ownPools({ after: versions.asWritten }, true) : [];
  const entryOf = (pool: Versions): Entry => {
    const inline = rawText((pool.after ?? pool.before)?.name);
    // `default-pool` is both in the list and, last, in the cluster's own `node_config`. The code writes one of the two.
    const same = pools.filter(({ after }) => after?.name === inline);
    const isWritten = pool === same.at(onlyBlock(versions.asWritten?.node_pool) ? 0 : -1);
    const asWritten = isWritten ? written.find(({ after }) => after?.name === inline)?.after : undefined;
    return {
      ...entry,
      level: 'pool',
      block: { ...entry.block, inline },
      versions: { ...pool, asWritten },
      replaces: false,
      forcedBy: [],
    };
  };
  return [entry, ...pools.map(entryOf)];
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

function entriesOf(plan: Raw, source: string, written: AsWritten, files?: Code): Entry[] {
  const code = new PlanCode(plan, files);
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
    const replaced = written.resources.get(asWrittenKey(address, before));
    marks.push(...(replaced?.marks ?? []));
    const made = { after, unknown: dig(change, ['after_unknown']), expressions, marks };
    // A replacement under another name or in another place is one resource gone and another made.
    if (was && after && PARTS.some((part) => was[part] !== cluster[part])) {
      return [
        { ...common, cluster: was, versions: { before, marks } },
        { ...common, cluster, versions: made },
      ];
    }
    return [
      {
        ...common,
        cluster,
        versions: { ...made, before, asWritten: replaced?.after, recorded: onlyBlock(drift.get(address)) ?? before },
      },
    ];
  };
  return (['cluster', 'pool'] as const)
    .flatMap((level) => ofLevel(level).flatMap((each) => entriesAt(level, each)))
    .flatMap(withOwnPools);
}

/** Hands on the plans of each file. One that cannot be read is a blind spot, and does not keep the others from being judged. */
async function eachFile(
  run: Run,
  globs: string[],
  use: (source: string, documents: unknown[]) => unknown,
): Promise<BlindSpot[]> {
  const blindSpots: BlindSpot[] = [];
  const failed =
    (source: string) =>
    (error: unknown): never[] => {
      if (error instanceof UsageError) throw error;
      blindSpots.push(blindSpot(source, {}, inputCause(error, source)));
      return [];
    };
  const read = async (input: Input): Promise<unknown> => {
    refuseOver(DOCUMENT_LIMIT, input.size);
    return use(input.source, await readInput(run, input, (bytes) => parseDocuments(bytes, HOW_TO_SHOW)));
  };
  for (const glob of globs) {
    const inputs = await findInputs(run, { glob, from: '.' }, '*.json').catch(failed(glob));
    for (const input of inputs) await read(input).catch(failed(input.source));
  }
  return blindSpots;
}

export async function readPlans(
  run: Run,
  { plans: files = [], asWritten = [], code: dir, made }: PlanSources,
): Promise<Plans> {
  const written = made?.asWritten ?? { resources: new Map(), why: asWritten.length > 0 ? NOT_REPLACED : undefined };
  const unread = await eachFile(run, asWritten, (_source, documents) => {
    // Under `prevent_destroy` Terraform fails, and still saves the values.
    for (const document of documents) addReplaced(written, planIn(document, true));
  });
  const read: Omit<Plans, 'blindSpots' | 'capacity'>[] = [];
  const capacity: PlannedCapacity = { subnets: [], firstPools: {} };
  const add = async (file: string, documents: unknown[]): Promise<void> => {
    for (const [at, plan] of documents.map((each) => planIn(each)).entries()) {
      if (dir && read.length > 0)
        throw new UsageError('--code goes with one plan. Check each folder by itself to get its lines.');
      const source = documents.length > 1 ? `${file}, plan ${at + 1}` : file;
      const code = dir && (await (await import('./code/index.ts')).readCode(dir, onlyBlock(plan.variables) ?? {}));
      const entries = entriesOf(plan, source, written, code);
      addCapacityIn(plan, capacity);
      read.push({
        changes: entries
          .filter(({ replaces, isMoved, versions }) => replaces || isMoved || isChanged(versions))
          .map(changeOf),
        kept: entries.flatMap((entry) => keptOf(entry, written)),
        forgotten: forgottenIn(plan, source),
        coded: code && { code, resources: entries.map(codedOf) },
      });
    }
  };
  if (made) await add(made.source, [made.plan]);
  const blindSpots = [...unread, ...(made ? [] : await eachFile(run, files, add))];
  return {
    changes: read.flatMap(({ changes }) => changes),
    kept: read.flatMap(({ kept }) => kept),
    forgotten: read.flatMap(({ forgotten }) => forgotten),
    coded: read[0]?.coded,
    capacity,
    blindSpots,
  };
}

// Reads what `terraform show -json` prints for a plan.
import type { Named } from '../../attributes/own-names.ts';
import type { Level } from '../../attributes/types.ts';
import { UsageError } from '../../base/errors.ts';
import { dig, isRecord, onlyBlock, type Raw, rawRecords, rawText } from '../../base/json.ts';
import { findInputs, inputCause, type Pattern, readInput } from '../../io/inputs.ts';
import type { Run } from '../../io/run.ts';
import { refuseOver } from '../../io/text-file.ts';
import { type BlindSpot, blindSpot, Unreadable } from '../../model/blind-spot.ts';
import type { ClusterRef } from '../../model/ids.ts';
import { type ForgottenResource, type KeptResource, type PlannedChange, UNNAMED_POOL } from '../../model/terraform.ts';
import { recordsIn, wrongShape } from '../shapes.ts';
import type { Code, CodeSource } from './code/index.ts';
import { DOCUMENT_LIMIT, parseDocuments } from './document.ts';
import { addReplaced, type AsWritten, asWrittenKey, NOT_REPLACED } from './plan-as-written.ts';
import { PlanCode } from './plan-code.ts';
import { type CodedResource, codedOf, type Entry, keptOf, namedBy } from './plan-entry.ts';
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

function planIn(document: unknown, mayHaveFailed = false): Raw {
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
    const asWritten = written.find(({ after }) => after?.name === inline)?.after;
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

async function* plansIn(
  run: Run,
  patterns: Pattern[],
  failed: (source: string, error: unknown) => never[],
): AsyncGenerator<[string, unknown]> {
  for (const pattern of patterns) {
    for (const input of await findInputs(run, pattern, '*.json').catch((error: unknown) =>
      failed(pattern.glob, error),
    )) {
      const read = async (): Promise<unknown[]> => {
        refuseOver(DOCUMENT_LIMIT, input.size);
        return readInput(run, input, (bytes) => parseDocuments(bytes, HOW_TO_SHOW));
      };
      const documents = await read().catch((error: unknown) => failed(input.source, error));
      for (const [at, document] of documents.entries())
        yield [documents.length > 1 ? `${input.source}, plan ${at + 1}` : input.source, document];
    }
  }
}

/** A file that cannot be read is a blind spot, and does not keep the others from being judged. */
export async function readPlans(
  run: Run,
  { plans: files = [], asWritten = [], code: codeSource, made }: PlanSources,
): Promise<Plans> {
  const plans: Plans = { changes: [], kept: [], forgotten: [], blindSpots: [] };
  const failed = (source: string, error: unknown): never[] => {
    if (error instanceof UsageError) throw error;
    plans.blindSpots.push(blindSpot(source, {}, inputCause(error, source)));
    return [];
  };
  const each = async (globs: string[], use: (source: string, document: unknown) => unknown): Promise<void> => {
    for await (const [source, document] of plansIn(
      run,
      globs.map((glob) => ({ glob, from: '.' })),
      failed,
    ))
      await Promise.resolve()
        .then(() => use(source, document))
        .catch((error: unknown) => failed(source, error));
  };
  const written: AsWritten = made?.asWritten ?? {
    resources: new Map(),
    why: asWritten.length > 0 ? NOT_REPLACED : undefined,
  };
  // Under `prevent_destroy` Terraform fails, and still saves the values.
  await each(asWritten, (_source, document) => addReplaced(written, planIn(document, true)));
  const add = async (source: string, document: unknown): Promise<void> => {
    const plan = planIn(document);
    if (plans.coded) throw new UsageError('--code goes with one plan. Check each folder by itself to get its lines.');
    const code =
      codeSource && (await (await import('./code/index.ts')).readCode(codeSource, onlyBlock(plan.variables) ?? {}));
    const entries = entriesOf(plan, source, written, code);
    const changed = entries.filter(({ replaces, isMoved, versions }) => replaces || isMoved || isChanged(versions));
    const found = { changes: changed.map(changeOf), kept: entries.flatMap((entry) => keptOf(entry, written)) };
    plans.changes = plans.changes.concat(found.changes);
    plans.kept = plans.kept.concat(found.kept);
    plans.forgotten.push(...forgottenIn(plan, source));
    if (code) plans.coded = { code, resources: entries.map(codedOf) };
  };
  await (made ? add(made.source, made.plan).catch((error: unknown) => failed(made.source, error)) : each(files, add));
  return plans;
}

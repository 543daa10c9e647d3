// Read, check, report: the one path that every trigger takes.
import { type Checked, runChecks } from '../audit/run-checks.ts';
import { isoTime, SECOND } from '../base/clock.ts';
import { rawText } from '../base/json.ts';
import { CHECKS, datasetsFor } from '../checks/index.ts';
import { DEFAULT_MACHINE_TYPE } from '../gke/defaults.ts';
import { withFleet } from '../gke/usage.ts';
import { type Recalled, withoutStoredSecrets } from '../history/recall.ts';
import { shownAddress } from '../io/addresses.ts';
import { AuditSize } from '../io/audit-size.ts';
import type { Pattern } from '../io/inputs.ts';
import { type Run, withShare } from '../io/run.ts';
import { hasRules, machineTypesIn } from '../matrix/needs.ts';
import type { Matrix } from '../matrix/schema.ts';
import { blindSpot } from '../model/blind-spot.ts';
import type { Snapshot } from '../model/fleet.ts';
import type { ClusterRef } from '../model/ids.ts';
import type { Memory } from '../model/memory.ts';
import type { States } from '../model/terraform.ts';
import { projectsOfOlderCopies, statesInUse, withoutPastProjects } from '../ownership/states-in-use.ts';
import { concernedBy } from '../plan/bearing.ts';
import { judgePlan } from '../plan/judge.ts';
import { located } from '../plan/located.ts';
import { overviewOf } from '../report/overview.ts';
import type { Presentable } from '../report/render.ts';
import { reportOf } from '../report/report.ts';
import { readSaved, savedSnapshot } from '../sources/dumps.ts';
import type { Wanted } from '../sources/google/dataset.ts';
import { readLive } from '../sources/google/live.ts';
import { keysBeingApplied, marksIn } from '../sources/marks.ts';
import type { LoadedMatrix } from '../sources/matrix-file.ts';
import {
  liveProjects,
  savedProjects,
  scopeOf,
  selectionOf,
  type Sources,
  withSavedAsDiscovered,
} from '../sources/scope.ts';
import { Secrets, withoutSecrets } from '../sources/secrets.ts';
import { type Plans, readPlans } from '../sources/terraform/plan.ts';
import { isComplete } from '../sources/terraform/resource.ts';
import { readStates } from '../sources/terraform/states.ts';
import { discover, filteredOut } from './discover.ts';

export type { Sources };

export interface Fleet {
  snapshot: Snapshot;
  states: States;
  plans?: Plans;
  secrets: Secrets;
  /** The clusters in which an apply under way has set a value that may be sensitive. */
  withheld: Set<string>;
}

export interface Audit extends Presentable {
  checked: Checked;
  memory: Memory;
  withheld: Set<string>;
}

/** Reading may take this much of the time, so that a run can still report and alert on what it has. */
const READING_SHARE = 0.7;

/** The checks stop at this share of the time, so that the run can still say that they did. */
const CHECKS_END = 0.9;

/** However short the deadline, the checks get this long. */
const LEAST_FOR_CHECKS = 5 * SECOND;

/** Where states or folders name the projects, one that stalls must leave time to read the projects of the others. */
const FINDING_SHARE = 0.75;

const NOTHING_TO_AUDIT = blindSpot(
  'the fleet',
  {},
  {
    code: 'no-data',
    reason: 'No project is named, and no state that was read holds a GKE resource.',
    advice: 'Name the projects under `projects` in the matrix, or with --project.',
  },
);

const NO_MATRIX_READ = blindSpot(
  'the matrix',
  {},
  {
    code: 'no-data',
    reason: 'No matrix was found, so the plan was held to no rule and no peer.',
    advice: "Put parity.yaml in the working folder or in the code's, or give --matrix.",
  },
);

const NOTHING_TO_COMPARE = blindSpot(
  'the matrix',
  {},
  {
    code: 'no-data',
    reason: 'Nothing was compared, since there is no state, no rule and no `checks`.',
    advice: 'Run where parity.yaml is, add --state, or write a matrix with `gke-parity init`.',
  },
);

export function patterns(globs: string[] = []): Pattern[] {
  return globs.map((glob) => ({ glob, from: '.' }));
}

export function wantedFor(matrix: Matrix): Wanted {
  return { datasets: datasetsFor(matrix), machineTypes: machineTypesIn(matrix) };
}

function machineTypesPlanned(plans?: Plans): string[] {
  const pools = plans?.changes.filter(({ level }) => level === 'pool') ?? [];
  const types = pools.flatMap(({ after }) =>
    after ? rawText(after.values['node_config.machine_type']) || DEFAULT_MACHINE_TYPE : [],
  );
  return [...new Set(types.map((type) => type.toLowerCase()))];
}

export async function readFleet(
  whole: Run,
  loaded: LoadedMatrix,
  sources: Sources,
  wanted: Wanted = wantedFor(loaded.matrix),
  recalling?: Promise<Recalled>,
): Promise<Fleet> {
  const run = withShare(whole, READING_SHARE);
  const scope = scopeOf(loaded.matrix, sources);
  const plans = sources.plans?.length ? await readPlans(run, sources) : undefined;
  const planned = wanted.datasets.includes('quotas') ? plans?.capacity : undefined;
  const statePatterns =
    scope.readsStates || plans?.forgotten.length ? [...loaded.states, ...patterns(sources.states)] : [];
  const statesComeFirst = scope.followsInputs && !sources.live?.length;
  const readingStates = readStates(
    statesComeFirst ? withShare(run, FINDING_SHARE) : run,
    statePatterns,
    loaded.exclude,
  );
  // What a plan leaves as it is matters only as a peer.
  const inPlans = [
    ...(plans?.changes ?? []),
    ...(plans?.forgotten ?? []),
    ...((loaded.matrix.groups && plans?.kept) ?? []),
  ];
  const inTerraform = async (): Promise<ClusterRef[]> =>
    [...(await readingStates).read.flatMap(({ resources }) => resources), ...inPlans]
      .map(({ cluster }) => cluster)
      .filter(isComplete);

  const fromFiles = async (files: string[]): Promise<Snapshot> => {
    const saved = await readSaved(run, patterns(files));
    const covered = withSavedAsDiscovered(scope, saved);
    const snapshot = savedSnapshot(saved, savedProjects(covered, saved, await inTerraform()), covered.whole);
    return { ...snapshot, blindSpots: [...snapshot.blindSpots, ...filteredOut(saved, scope.discovery)] };
  };
  const fromGoogle = async (): Promise<Snapshot> => {
    const projects = liveProjects(scope, statesComeFirst ? await inTerraform() : []);
    const found = await discover(withShare(run, FINDING_SHARE), scope.discovery);
    const perhapsPast = statesComeFirst ? projectsOfOlderCopies(await readingStates, projects) : [];
    const firstTypes = Object.values(planned?.firstPools ?? {}).map((pool) =>
      rawText(pool['node_config.machine_type']),
    );
    const machineTypes = [...wanted.machineTypes, ...machineTypesPlanned(plans), ...firstTypes];
    const live = await readLive(
      run,
      [...projects, ...perhapsPast],
      { ...wanted, machineTypes, forPlan: plans !== undefined },
      found.projects,
    );
    const snapshot = withoutPastProjects(live, await readingStates, perhapsPast);
    const skipped = [...snapshot.skipped, ...(found.skipped ?? [])];
    return { ...snapshot, skipped, blindSpots: [...snapshot.blindSpots, ...found.blindSpots] };
  };
  // Awaited together: a failure of the states that nobody awaits yet would end the process.
  const [snapshot, read] = await Promise.all([
    sources.live?.length ? fromFiles(sources.live) : fromGoogle(),
    readingStates,
  ]);
  const states = { ...statesInUse(read, snapshot), addresses: statePatterns.map(({ glob }) => shownAddress(glob)) };
  const isUnexplained = snapshot.blindSpots.length + states.blindSpots.length === 0 && !plans;
  if (snapshot.projects.length === 0 && isUnexplained) snapshot.blindSpots.push(NOTHING_TO_AUDIT);
  const { memory } = (await recalling) ?? {};
  const plain = { snapshot, states, changes: plans?.changes ?? [] };
  const unsure = keysBeingApplied(plain, memory?.roster);
  // A group's name must not change for as long as an apply lasts.
  const naming = Object.values(loaded.matrix.groups ?? {}).map(({ per }) => `resource_labels.${per}`);
  for (const [place, paths] of unsure)
    unsure.set(
      place,
      paths.filter((path) => !naming.includes(path)),
    );
  const secrets = new Secrets(marksIn(plain, plans?.kept ?? [], memory?.marks), unsure);
  const withheld = new Set([...unsure.keys()].map((place) => place.split('/', 3).join('/')));
  const { changes, ...hidden } = withoutSecrets(plain, secrets);
  if (planned) hidden.snapshot.compute.planned = planned;
  return {
    ...hidden,
    snapshot: withFleet(hidden.snapshot),
    plans: plans && { ...plans, changes },
    secrets,
    withheld,
  };
}

export async function audit(
  run: Run,
  loaded: LoadedMatrix,
  sources: Sources = {},
  recalling?: Promise<Recalled>,
): Promise<Audit> {
  const { matrix } = loaded;
  const auditSize = new AuditSize(run.settings.heap);
  const fleet = await readFleet({ ...run, auditSize }, loaded, sources, undefined, recalling);
  const { snapshot, states, plans, secrets, withheld } = fleet;
  const checksEnd = run.startedAt + (run.endsAt - run.startedAt) * CHECKS_END;
  auditSize.startChecks(run.clock, Math.max(checksEnd, run.clock.now() + LEAST_FOR_CHECKS));
  const past = withoutStoredSecrets((await recalling) ?? {}, secrets);
  const inputs = {
    snapshot,
    states,
    matrix,
    now: run.startedAt,
    auditSize,
    ...past,
    selection: selectionOf(matrix, sources),
  };
  const judged = plans && located(judgePlan(CHECKS, inputs, plans, scopeOf(matrix, sources).followsInputs), plans);
  const checked = judged ?? runChecks(CHECKS, inputs);
  if (plans && !loaded.source) checked.skipped.unshift(NO_MATRIX_READ);
  if (!plans && !states.given && !hasRules(matrix) && checked.blindSpots.length === 0)
    checked.blindSpots.push(NOTHING_TO_COMPARE);
  const report = reportOf(checked, {
    audited_at: isoTime(run.startedAt),
    observed_at: snapshot.observedAt,
    name: matrix.name,
    plan: plans && true,
    concerns: plans && concernedBy(plans, checked),
    resolved: judged?.resolved,
  });
  // A new cluster counts as seen only once its apply has ended.
  for (const id of withheld) if (!past.memory?.roster.clusters[id]) delete checked.memory.roster.clusters[id];
  const memory = { version: 1, marks: secrets.marks, ...checked.memory } as const;
  const code = plans?.coded?.code.folders.texts;
  return {
    report,
    checked,
    memory,
    withheld,
    code,
    overview: () => overviewOf(checked, matrix.clusters, run.startedAt),
  };
}

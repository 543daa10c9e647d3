// The scheduled function on its bad days, each at a usual size and at ten times that, with 1Gi and the default deadline.
import assert from 'node:assert/strict';
import { plantedIn, type Size } from './fleet.ts';
import { growth, type Row, type Scheduled, serve } from './measure.ts';

const number = (count: number): string => count.toLocaleString('en');
const fleetOf = (clusters: number): Size => ({ projects: clusters / 10, clustersEach: 10 });

/** Successive runs of one new instance. */
async function runsOf(size: Size, ...runs: { fixed?: boolean }[]): Promise<Scheduled[]> {
  const fleet = await serve(size);
  const instance = await fleet.scheduled();
  try {
    const measured: Scheduled[] = [];
    for (const each of runs) measured.push(await instance.run(each));
    return measured;
  } finally {
    instance.stop();
    fleet.stop();
  }
}

function assertFound({ status, outcome: { message, counts } }: Scheduled, findings: number): void {
  assert.equal(status, 200, message);
  assert.doesNotMatch(message, /blind spot/);
  assert.equal((counts?.warning ?? 0) + (counts?.critical ?? 0), findings, message);
}

export async function benchEverythingDiffers(row: Row): Promise<void> {
  let usual: Scheduled[] = [];
  for (const clusters of [500, 5000]) {
    const findings = clusters * 10;
    const runs = await runsOf({ ...fleetOf(clusters), byHand: true }, {}, {}, { fixed: true });
    const [first, unchanged, fixed] = runs as [Scheduled, Scheduled, Scheduled];
    assertFound(first, findings);
    assert.match(first.said.join(), new RegExp(`${findings} findings in group edge`));
    assertFound(unchanged, findings);
    assert.deepEqual(unchanged.said, []);
    assertFound(fixed, 0);
    assert.match(fixed.said.join(), new RegExp(`Resolved: group edge \\(${findings} fixed\\)`));
    const works = [`${number(clusters)} clusters with ${number(findings)} findings`, 'the next run', 'all fixed'];
    for (const [at, run] of runs.entries()) row(`${at > 0 ? '… ' : ''}${works[at]}`, run, growth(run, usual[at]));
    usual = runs;
  }
}

/** Measures the first run at each size. `check` makes sure that it did the work. */
async function compare(row: Row, sizes: [string, Size][], check: (run: Scheduled, size: Size) => void): Promise<void> {
  let usual: Scheduled | undefined;
  for (const [work, size] of sizes) {
    const [run] = (await runsOf(size, {})) as [Scheduled];
    check(run, size);
    row(work, run, growth(run, usual));
    usual = run;
  }
}

export function benchWaivers(row: Row): Promise<void> {
  const sizes = [100, 1000].map((waivers): [string, Size] => [
    `2,000 clusters with 20,000 findings and ${number(waivers)} waivers`,
    { ...fleetOf(2000), byHand: true, waivers },
  ]);
  return compare(row, sizes, (run, { waivers = 0 }) => assertFound(run, 20_000 - 5 * waivers));
}

export function benchGroups(row: Row): Promise<void> {
  const sizes = [200, 2000].map((clusters): [string, Size] => [
    `${number(clusters)} clusters in ${clusters / 4} overlapping groups of 40`,
    { ...fleetOf(clusters), groups: { count: clusters / 4, projectsEach: 4 } },
  ]);
  return compare(row, sizes, (run, size) => {
    assertFound(run, plantedIn(size));
    assert.match(run.said.join(), /findings? in group team-/);
  });
}

export function benchRollout(row: Row): Promise<void> {
  const sizes = [200, 2000].map((clusters): [string, Size] => [
    `A rollout that is halfway through ${number(clusters)} clusters`,
    { ...fleetOf(clusters), rollout: true },
  ]);
  return compare(row, sizes, (run, size) => {
    assertFound(run, plantedIn(size));
    assert.match(run.said.join(), new RegExp(`${size.projects * 5} of ${size.projects * 10}`));
  });
}

/** The second run gets an answer only if the first gave its lease back. */
export async function benchOverLimit(row: Row): Promise<void> {
  const size = { ...fleetOf(2000), groups: { count: 500, projectsEach: 200 } };
  const [first, second] = (await runsOf(size, {}, {})) as [Scheduled, Scheduled];
  for (const { outcome } of [first, second]) assert.match(outcome.message, /^The audit is too large/);
  assert.match(first.said.join(), /Nothing is being audited.*too large/);
  assert.deepEqual(second.said, []);
  row('2,000 clusters, all in each of 500 groups', first, 'over the limit, and Slack is told');
}

export function benchOneState(row: Row): Promise<void> {
  const sizes = [500, 5000].map((clusters): [string, Size] => [
    `${number(clusters)} clusters in one state`,
    { ...fleetOf(clusters), oneState: true },
  ]);
  return compare(row, sizes, (run, size) => assertFound(run, plantedIn(size)));
}

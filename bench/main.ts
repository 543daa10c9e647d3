// `npm run bench`, or `npm run bench PART...` for some of the parts below. Terraform comes from .ci/tools.
import assert from 'node:assert/strict';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { cli, ROOT } from '../test/support/processes.ts';
import {
  benchEverythingDiffers,
  benchGroups,
  benchOneState,
  benchOverLimit,
  benchRollout,
  benchWaivers,
} from './bad-days.ts';
import { benchHistory, benchLongHistory } from './history.ts';
import { benchInit } from './init.ts';
import { growth, type Measured, serve, timed } from './measure.ts';
import { ORGANIZATION } from './organization.ts';
import { benchPlan } from './plan.ts';

const PARTS =
  'small large huge organization state differs waivers groups rollout limits plan init history year start'.split(' ');

const wanted = process.argv.slice(2);
assert.ok(
  wanted.every((part) => PARTS.includes(part)),
  `The parts are: ${PARTS.join(' ')}`,
);
const isWanted = (part: string): boolean => wanted.length === 0 || wanted.includes(part);
const times = (a = 0, b = 1): string => `${(a / b).toFixed(1)}x`;

function row(work: string, { seconds, cpuSeconds, megabytes, requests }: Measured, remark = ''): void {
  console.log(
    `| ${work} | ${seconds.toFixed(2)} | ${cpuSeconds?.toFixed(2) ?? ''} | ${megabytes ?? ''} | ${requests ?? ''} | ${remark} |`,
  );
}

console.log(
  `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB\n`,
);
console.log('| Work | Seconds | CPU s | Peak MB | Requests | Remark |\n|---|---|---|---|---|---|');

if (isWanted('year')) await benchLongHistory(row);

if (isWanted('small')) {
  const fleet = await serve({ projects: 10, clustersEach: 10 });
  const terraform = await fleet.terraform(1);
  row('100 clusters, `terraform plan -refresh-only`', terraform);
  const cold = await fleet.cold(5);
  row('100 clusters, a new process', cold, `${times(terraform.seconds, cold.seconds)} faster`);
  const warm = await fleet.warm(9);
  row('100 clusters, a warm function', warm, `${times(terraform.seconds, warm.seconds)} faster`);
  fleet.stop();
}

if (isWanted('large') || isWanted('huge')) {
  const fleet = await serve({ projects: 200, clustersEach: 10 });
  const warm = await fleet.warm(3);
  for (const [work, measured] of [
    ['warm', warm],
    ['warm, every state changed', await fleet.warm(3, { changed: true })],
  ] as const) {
    const floor = await fleet.floor(measured.lines);
    row(
      `2,000 clusters, ${work}`,
      measured,
      `${times(measured.seconds, floor.seconds)} the floor of ${floor.seconds.toFixed(2)} s`,
    );
  }
  row('2,000 clusters, a new process', await fleet.cold(1));
  const scheduled = await fleet.warm(3, { scheduled: true });
  row('2,000 clusters, warm, scheduled: also stores and alerts', scheduled);
  fleet.stop();

  if (isWanted('huge')) {
    const tenfold = await serve({ projects: 2000, clustersEach: 10 }, 4);
    const huge = await tenfold.warm(1, { scheduled: true });
    const first = `its first run took ${huge.firstSeconds.toFixed(0)} s`;
    row('20,000 clusters, warm, scheduled, with 4Gi', huge, `${growth(huge, scheduled)}; ${first}`);
    tenfold.stop();
  }
}

if (isWanted('organization')) {
  const fleet = await serve(ORGANIZATION);
  const work = '1,000 projects in 100 folders, with 1,000 clusters';
  row(`${work}, a new process`, await fleet.cold(1));
  const warm = await fleet.warm(3);
  row(
    `${work}, warm`,
    warm,
    `${warm.lines.filter((line) => line.includes('/v3/')).length} of the requests find the projects`,
  );
  fleet.stop();
}

if (isWanted('state')) {
  for (const [content, size] of [
    ['200 MB of other resources', { padding: 200 }],
    ['70 MB of outputs', { outputs: 70 }],
  ] as const) {
    const fleet = await serve({ projects: 10, clustersEach: 10, ...size });
    row(`100 clusters and a state with ${content}, a new process`, await fleet.cold(1));
    fleet.stop();
  }
}

if (isWanted('state')) await benchOneState(row);
if (isWanted('differs')) await benchEverythingDiffers(row);
if (isWanted('waivers')) await benchWaivers(row);
if (isWanted('groups')) await benchGroups(row);
if (isWanted('rollout')) await benchRollout(row);
if (isWanted('limits')) await benchOverLimit(row);

if (isWanted('plan')) await benchPlan(row);

if (isWanted('init')) await benchInit(row);

if (isWanted('history')) await benchHistory(row);

for (const args of isWanted('start') ? [['--help'], ['validate'], ['demo']] : []) {
  row(`\`${args.join(' ')}\``, await timed(5, () => cli(args, { cwd: join(ROOT, 'examples/fleet') })));
}

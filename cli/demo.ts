import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { auditorFor } from '../shared/app/auditor.ts';
import { loadMatrix } from '../shared/app/matrix.ts';
import { dryRun } from '../shared/app/notify.ts';
import { renderTakeover } from '../shared/report/comparison.ts';
import { type Format, render } from '../shared/report/render.ts';
import { EXIT } from './exit.ts';
import { formatFor, runFor } from './options.ts';
import { emit, wantsColour } from './terminal.ts';

const FLEET = join(dirname(createRequire(import.meta.url).resolve('gke-parity/package.json')), 'examples', 'fleet');

/** The example's dates are fixed, and so is its day. */
const DEMO_TIME = '2027-01-04T09:00:00Z';

function introduction(): string {
  return `An audit of the example fleet in ${FLEET}, as of ${DEMO_TIME.slice(0, 10)}. Nothing is read from Google or sent to Slack.\n`;
}

function closing(): string {
  const command = process.env.npm_lifecycle_event === 'start' ? 'npx gke-parity' : 'gke-parity';
  return `Not reported, and rightly: GKE has begun to spell out logging_variant = DEFAULT for the build cluster, which changes nothing.

For your own fleet, after \`gcloud auth application-default login\`:

  ${command} audit --state 'gs://YOUR-STATE-BUCKET/**/*.tfstate'   # drift, with no set-up
  ${command} init --project YOUR-PROJECT                          # a first parity matrix
`;
}

export async function demoCommand({ format, output }: { format?: Format; output?: string }): Promise<number> {
  const run = runFor({ now: DEMO_TIME });
  const file = output && output !== '-' ? resolve(output) : undefined;
  // The report names its states relative to the working folder.
  process.chdir(FLEET);
  const { result, wouldSend } = await dryRun(
    run,
    auditorFor(run, await loadMatrix(run, 'parity.yaml'), { live: ['live'] }),
  );
  const report = render(result, formatFor({ format, output }), !file && wantsColour());
  const edge = result.overview().groups.find(({ name }) => name === 'edge');
  const takeovers = (edge?.takeovers ?? []).map(renderTakeover);
  await emit(
    format || file
      ? report
      : [introduction(), report, ...takeovers, 'What Slack would get:\n', wouldSend, closing()].join('\n'),
    file,
  );
  return EXIT.clean;
}

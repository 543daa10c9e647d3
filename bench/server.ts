// The stand-in in a process of its own, at 50 ms a request.
import { StandIn } from '../test/support/stand-in/index.ts';
import { matrixOf, projectAt, type Size } from './fleet.ts';
import { organize } from './organization.ts';

const size: Size = JSON.parse(process.argv[2] ?? '');
const standIn = await new StandIn().start();
standIn.latency = 50;
standIn.buckets.put('gs://parity/parity.yaml', matrixOf(size));
if (size.discovered) organize(standIn);
const answers = new Map<string, Buffer>();
const onceFixed = new Map<string, Buffer>();
const resources: object[] = [];
for (let at = 0; at < size.projects; at++) {
  const { project, applied, live, state } = projectAt(size, at);
  standIn.projects.set(project, live);
  if (size.oneState) resources.push(...JSON.parse(state).resources);
  else standIn.buckets.put(`gs://tf/${project}/default.tfstate`, state);
  answers.set(project, Buffer.from(JSON.stringify({ clusters: live })));
  if (size.byHand) onceFixed.set(project, Buffer.from(JSON.stringify({ clusters: applied })));
}
if (size.oneState) standIn.buckets.put('gs://tf/all/default.tfstate', JSON.stringify({ version: 4, resources }));
// Written out beforehand, so that the server takes little of the two cores from what is measured.
standIn.fail(/locations\/-\/clusters/, ({ path }) => {
  const body = answers.get(path.split('/')[3]);
  return body && { body };
});

process.on('message', (message) => {
  if (message === 'touch') for (const uri of standIn.buckets.names('gs://tf/')) standIn.buckets.touch(uri);
  if (message === 'fix') for (const [project, answer] of onceFixed) answers.set(project, answer);
  if (message === 'slack') process.send?.(standIn.slack.history.splice(0).map(({ text }) => text));
  else process.send?.(standIn.requests.splice(0).map(({ line }) => line));
});
process.on('disconnect', () => process.exit());
process.send?.({ origin: standIn.origin, env: standIn.env });

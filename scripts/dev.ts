// Serves both functions against the stand-in with the example fleet, and prints what Slack receives.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageText } from '../shared/alerts/slack/preview.ts';
import { ROOT, startFunction } from '../test/support/processes.ts';
import { StandIn } from '../test/support/stand-in/index.ts';

const FLEET = join(ROOT, 'examples/fleet');
const standIn = await new StandIn().start();
standIn.clusters = readdirSync(join(FLEET, 'live'))
  .filter((name) => name.startsWith('acme'))
  .flatMap((name) => JSON.parse(readFileSync(join(FLEET, 'live', name), 'utf8')));
standIn.quotas = { 'acme-edge/us-east1': { N2_CPUS: [96, 24] } };
standIn.slack.onChange = (message) =>
  console.log(messageText(`Slack got ${message.method} in ${message.channel}`, message));

const env = { ...standIn.env, GKE_PARITY_MATRIX: join(FLEET, 'parity.yaml'), GKE_PARITY_STORE: 'gs://store' };
const port = Number(process.env.PORT ?? 8080);
const [onDemand, scheduled] = await Promise.all([
  startFunction('onDemandAudit', env, { port }),
  startFunction('scheduledAudit', env, { port: port + 1 }),
]);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());
process.on('exit', () => [onDemand, scheduled].map((served) => served.stop()));

await fetch(scheduled.url, { method: 'POST' });
console.log(`The report:       ${onDemand.url}/
A scheduled run:  curl -X POST ${scheduled.url}
Each run reads examples/fleet/parity.yaml afresh. Ctrl-C stops both.`);

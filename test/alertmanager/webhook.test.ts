// Real Alertmanager is given the alerts that the webhook got, and its own webhook's body must be the same.
import { spawn } from 'node:child_process';
import { afterAll, expect, test, vi } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { freePort, scratch, stopServer } from '../support/processes.ts';
import { Timeline } from '../support/timeline.ts';

const standIn = useStandIn();
const SOON = { timeout: 30_000, interval: 50 };
let child;
afterAll(() => stopServer(child));

async function startAlertmanager() {
  const config = {
    route: {
      receiver: 'tickets',
      group_by: ['alertname', 'incident', 'matrix'],
      group_wait: '1s',
      group_interval: '1s',
    },
    receivers: [
      { name: 'tickets', webhook_configs: [{ url: `${standIn.origin}/api/hook/real`, send_resolved: true }] },
    ],
  };
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    '--config.file=config.json',
    '--storage.path=.',
    `--web.listen-address=${address}`,
    '--cluster.listen-address=',
  ];
  child = spawn('prometheus-alertmanager', flags, { cwd: scratch({ 'config.json': config }), stdio: 'ignore' });
  await vi.waitFor(async () => expect((await fetch(`http://${address}/-/ready`)).ok).toBe(true), SOON);
  return `http://${address}/api/v2/alerts`;
}

/** Leaves out the values that each sender makes up, and keeps their form. */
function comparable({ alerts, groupKey, externalURL, ...rest }) {
  const timeless = alerts.map(({ startsAt, endsAt, fingerprint, ...alert }) => ({
    ...alert,
    startsAt: Date.parse(startsAt),
    endsAt: Date.parse(endsAt),
    fingerprint: /^[0-9a-f]{16}$/.test(fingerprint),
  }));
  timeless.sort((a, b) => a.labels.finding_id.localeCompare(b.labels.finding_id));
  return { ...rest, alerts: timeless, groupKey: typeof groupKey, externalURL: URL.canParse(externalURL) };
}

test("the body is Alertmanager's when an incident fires, changes and resolves", async () => {
  const api = await startAlertmanager();
  const env = { GKE_PARITY_NOTIFY_TICKETS: `${standIn.origin}/api/hook/ours` };
  const timeline = new Timeline(standIn, { more: 'name: acme\nnotify: { tickets: { type: webhook } }' }, env);
  timeline.clock.time = Date.now() - 2 * 3_600_000;
  const { hooked } = standIn.receivers;
  const statuses = [];
  for (const config of [{ spot: true, imageType: 'X' }, { spot: true }, {}]) {
    timeline.byHand(config);
    await timeline.run();
    const [ours] = hooked.splice(0);
    const alerts = ours.alerts.map(({ labels, annotations, startsAt, endsAt, generatorURL, status }) => ({
      labels,
      annotations,
      startsAt,
      generatorURL,
      endsAt: status === 'resolved' ? endsAt : undefined,
    }));
    const headers = { 'content-type': 'application/json' };
    expect((await fetch(api, { method: 'POST', headers, body: JSON.stringify(alerts) })).status).toBe(200);
    await vi.waitFor(() => expect(hooked).toHaveLength(1), SOON);
    expect(comparable(ours)).toEqual(comparable(hooked.pop()));
    statuses.push([ours.status, ...ours.alerts.map(({ status }) => status)]);
  }
  expect(statuses).toEqual([
    ['firing', 'firing', 'firing'],
    ['firing', 'firing', 'resolved'],
    ['resolved', 'resolved'],
  ]);
});

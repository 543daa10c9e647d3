import { describe, expect, test } from 'vitest';
import { acknowledge } from '../../shared/app/ack.ts';
import { openStore } from '../../shared/store/store.ts';
import { runAt, useStandIn } from '../support/audits.ts';
import { command } from '../support/commands.ts';
import { startFunction } from '../support/processes.ts';
import { HOURS, LEDGER, STORE } from '../support/timeline.ts';
import { DAYS, Edge, withMachine, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const REMINDER = like(/^broadcast .*Reminder/);
const REASON = 'Reverting it tonight';

async function opened() {
  const edge = new Edge(standIn);
  edge.change('east', withMachine('e2-medium'));
  const [{ id }] = (await edge.run()).report.findings;
  // The stand-in's bucket counts writes by the timeline's clock, which stands still for another process.
  standIn.buckets.throttleBy = undefined;
  return { edge, id };
}

const ack = (edge, id, length) =>
  acknowledge(runAt(edge.clock.time, edge.env), openStore(STORE), undefined, { id, for: length, reason: REASON });

describe('ack', () => {
  test('shows in the message and the report, and stops reminders until its time is up', async () => {
    const { edge, id } = await opened();
    const now = new Date(edge.clock.time).toISOString();
    const { exit, stdout } = await command(['ack', id.slice(0, 6), '--for', '3d', '--reason', REASON, '--now', now], {
      env: edge.env,
    });
    expect([exit, stdout]).toEqual([0, like(/Acknowledged 1 finding until 2027-01-07 09:15 UTC/)]);
    const { said, report } = await edge.run();
    expect([said, report.status, report.findings[0].acknowledged.reason]).toEqual([
      [like(/^edit/)],
      'diverged',
      REASON,
    ]);
    expect(edge.message).toContain(`Acknowledged until 2027-01-07 09:15 UTC: ${REASON}`);
    expect([await edge.said({ after: 2 * DAYS }), await edge.posts(DAYS)]).toEqual([[], [REMINDER]]);
    expect(edge.message).not.toContain('Acknowledged');
  });

  test('ends when the value changes', async () => {
    const { edge, id } = await opened();
    await ack(edge, id, '30d');
    edge.change('east', withMachine('e2-small'));
    expect([await edge.posts(), await edge.posts(DAYS)]).toEqual([[like(/Changed: machine_type/)], [REMINDER]]);
  });

  test("covers no other finding, unless it is given the message's id", async () => {
    const { edge, id } = await opened();
    await ack(edge, id, '30d');
    edge.change('west', withMain({ autoscaling: { maxNodeCount: 9 } }));
    expect(await edge.posts()).toEqual([like(/New, critical: autoscaling/)]);
    const [reminder] = await edge.posts(DAYS);
    expect(reminder).toMatch(/Still open, critical: autoscaling.max_node_count differs in acme\/us-east1\/west/);
    expect(reminder).not.toContain('east, pool');
    await ack(edge, /gke-parity ack (\w+)/.exec(edge.message)[1], '7d');
    expect(await edge.posts(2 * DAYS)).toEqual([]);
  });

  test('of a cause covers what follows from it', async () => {
    const edge = new Edge(standIn);
    edge.change('west', withMain({ autoscaling: { maxNodeCount: 9 } }));
    await edge.run();
    standIn.buckets.throttleBy = undefined;
    const { findings } = await ack(edge, /gke-parity ack (\w+)/.exec(edge.message)[1], '7d');
    expect([findings.length, await edge.posts(2 * DAYS)]).toEqual([2, []]);
  });

  test('refuses bad input with exit 2 and a held lease with exit 3, and writes nothing', async () => {
    const { edge, id } = await opened();
    const ledger = JSON.parse(standIn.buckets.text(LEDGER));
    ledger.open[`${id.slice(0, 4)}zzzz`] = ledger.open[id];
    ledger.lease = { holder: 'another', until: '2027-01-04T09:20:00.000Z' };
    standIn.buckets.put(LEDGER, ledger);
    const attempt = (which, length) =>
      command(['ack', which, '--for', length, '--reason', REASON, '--now', '2027-01-04T09:16:00Z'], { env: edge.env });
    expect(
      await Promise.all([
        attempt('nothing', '1h'),
        attempt(id.slice(0, 4), '1h'),
        attempt(id, 'soon'),
        attempt(id, '1h'),
      ]),
    ).toMatchObject([
      { exit: 2, stderr: like(/No open finding/) },
      { exit: 2, stderr: like(/ambiguous/) },
      { exit: 2, stderr: like(/must be a duration/) },
      { exit: 3, stderr: like(/holds the lease/) },
    ]);
    expect(JSON.parse(standIn.buckets.text(LEDGER))).toEqual(ledger);
  });

  test('is served as POST /ack', async () => {
    const edge = new Edge(standIn);
    edge.clock.time = Date.now() - HOURS;
    edge.change('east', withMachine('e2-medium'));
    const [{ id }] = (await edge.run()).report.findings;
    standIn.buckets.throttleBy = undefined;
    const served = await startFunction('onDemandAudit', edge.env);
    const ask = (query, method = 'POST') => fetch(`${served.url}/ack?${query}`, { method });
    try {
      const refused = [
        await ask(`id=${id}&for=3d&reason=x`, 'GET'),
        await ask('id=nothing&for=3d&reason=x'),
        await ask(`id=${id}&for=3d`),
      ];
      expect(refused.map(({ status }) => status)).toEqual([405, 400, 400]);
      expect(await (await ask(`id=${id}&for=3d&reason=On+it`)).json()).toMatchObject({
        reason: 'On it',
        findings: [{ id }],
      });
    } finally {
      served.stop();
    }
    expect(await edge.posts(2 * DAYS)).toEqual([]);
  });
});

describe('ack in advance', () => {
  const announce = (edge, ...flags) => {
    standIn.buckets.throttleBy = undefined;
    return command(['ack', ...flags, '--reason', 'Drill', '--now', new Date(edge.clock.time).toISOString()], {
      env: edge.env,
    });
  };

  test.each([
    [['--cluster', 'east'], [like(/^post.*1 finding/)]],
    [['--group', 'edge'], []],
  ])('with %j makes new alerts there wait until its end, and no others', async (flags, meanwhile) => {
    const edge = new Edge(standIn);
    await edge.run();
    expect(await announce(edge, ...flags, '--for', '4h', '--by', 'the-oncall')).toMatchObject({
      exit: 0,
      stdout: like(/wait until .* 13:15 UTC/),
    });
    for (const name of ['east', 'west']) edge.change(name, withMachine('e2-medium'));
    const { said, report } = await edge.run();
    expect(said).toEqual(meanwhile);
    expect(report.status).toBe('diverged');
    expect(report.findings[0]).toMatchObject({
      waits_until: like(/^2027-01-04T13:15/),
      acknowledged: { by: 'the-oncall' },
    });
    expect((await edge.posts(4 * HOURS))[0]).toMatch(/2 findings/);
    expect(edge.message).toContain('announced with');
  });

  test('says what becomes of one that lasts longer, and refuses a name that it does not know', async () => {
    const { edge, id } = await opened();
    await ack(edge, id, '30d');
    expect((await announce(edge, '--cluster', 'east', '--for', '9d')).stdout).toMatch(
      /1 finding stays acknowledged until 2027-02-03/,
    );
    expect((await announce(edge, '--cluster', 'east', '--for', '1m')).stdout).toMatch(
      /This shortens the one .*until 2027-01-13/,
    );
    expect((await edge.run()).report.findings[0].acknowledged.until).toMatch(/^2027-02-03/);
    expect(
      await Promise.all([
        announce(edge, '--cluster', 'eats', '--for', '1h'),
        announce(edge, id, '--group', 'edge', '--for', '1h'),
      ]),
    ).toMatchObject([
      { exit: 2, stderr: like(/east/) },
      { exit: 2, stderr: like(/one of/) },
    ]);
  });
});

describe('a :zzz: reaction', () => {
  const looks = () => standIn.count(/reactions\.get/);

  test('is looked for only when a reminder is due, and stops reminders for a week', async () => {
    const { edge } = await opened();
    standIn.slack.incidents[0].reactions = ['eyes', 'zzz'];
    expect([await edge.posts(HOURS), looks()]).toEqual([[], 0]);
    expect([await edge.posts(DAYS), await edge.posts(HOURS), looks()]).toEqual([[], [], 1]);
    expect(edge.message).toContain('paused the reminders until 2027-01-11 09:15 UTC');
    expect([await edge.posts(5 * DAYS), await edge.posts(DAYS), await edge.posts(DAYS)]).toEqual([
      [],
      [REMINDER],
      [REMINDER],
    ]);
  });

  test('stops no news, and reminders come back when it is removed', async () => {
    const { edge } = await opened();
    standIn.slack.incidents[0].reactions = ['zzz'];
    await edge.run({ after: DAYS });
    edge.change('west', withMain({ config: { spot: true } }));
    expect(await edge.posts()).toEqual([like(/^broadcast .*New, critical: spot/s)]);
    standIn.slack.incidents[0].reactions = ['eyes'];
    expect(await edge.posts(DAYS)).toEqual([REMINDER]);
  });

  test('is done without where the bot lacks the scope, which doctor points out', async () => {
    const { edge } = await opened();
    standIn.slack.incidents[0].reactions = ['zzz'];
    standIn.slack.scopes = 'chat:write';
    expect(await edge.run({ after: DAYS })).toMatchObject({ status: 200, said: [like(/^edit/), REMINDER] });
    const { stdout } = await command(['doctor'], { env: edge.env });
    expect(stdout).toContain('lacks the scope reactions:read');
  });
});

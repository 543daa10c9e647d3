import { expect, test } from 'vitest';
import { fixBlocks } from '../../shared/alerts/slack/fix-blocks.ts';
import { useStandIn } from '../support/audits.ts';
import { Timeline } from '../support/timeline.ts';

const standIn = useStandIn();

test("fixes go in the incident's thread, once, and never to the channel", async () => {
  const timeline = new Timeline(standIn);
  timeline.byHand({ diskSizeGb: 200 });
  await timeline.run();
  await timeline.run();
  const [incident] = standIn.slack.incidents;
  expect(incident.all).not.toContain('gcloud');
  expect(standIn.slack.fixes).toMatchObject([{ thread: incident.ts, broadcast: false }]);
  expect(standIn.slack.fixes[0].all).toMatch(
    /gcloud container node-pools update main .*--disk-size=100GB.*disk_size_gb = 200/,
  );

  timeline.byHand({ diskSizeGb: 200, tags: ['x'] });
  await timeline.run();
  expect(standIn.slack.fixes).toHaveLength(1);
  expect(standIn.slack.replies[0].all).toContain('--tags=');
  expect(standIn.slack.replies[0].all).not.toContain('--disk-size');
});

test('an alert is delivered, and not repeated, when its fixes cannot be', async () => {
  const timeline = new Timeline(standIn);
  standIn.fail(/chat.postMessage/, ({ body }) => body.includes('thread_ts') && { status: 500 });
  timeline.byHand({ diskSizeGb: 200 });
  expect(await timeline.run()).toMatchObject({ said: [expect.stringMatching(/^post/)], status: 200 });
  expect(timeline.logs.map(({ event }) => event)).toContain('fixes-unsent');
  expect(await timeline.said()).toEqual([]);
});

test('a command that Slack would alter or cut is not shown', () => {
  const textOf = (gcloud) =>
    fixBlocks([{ about: { id: 'abc', kind: 'conflict', cluster: 'a/b/c', pool: null, fix: { gcloud } } }])[0].text.text;
  expect(textOf("gcloud '<!channel> & x'")).toContain("```\ngcloud '&lt;!channel&gt; &amp; x'\n```");
  for (const command of ['gcloud ```', `gcloud ${'x'.repeat(2000)}`, 'gcloud @here'])
    expect(textOf(command)).toMatch(/\nSee `gke-parity explain abc`.$/);
});
